// Writes logged changes to a folder, forwards or backwards, as a view's apply does: all of them or none.
// The wanted files are laid out in a scratch folder, which stands in for the view.
import { chmodSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type BytePath, toBytePath, toFsPath } from '../../../base/os/byte-path.js';
import type { Cancellation } from '../../../base/runtime/cancellation.js';
import { failedWith, tolerating } from '../../../base/runtime/system-error.js';
import { AppliedVersions } from '../apply/applied-versions.js';
import { planSteps } from '../apply/apply.js';
import { type ApplyTarget, recoverApply } from '../apply/journal.js';
import { writeAll } from '../apply/transaction.js';
import type { ViewChange } from '../changes/find-changes.js';
import { areEqual } from '../changes/versions.js';
import { removeIfEmpty, removeTree } from '../file-operations.js';
import { isFolderPath, parentFolderOf, Tree, type Version, versionAt } from '../tree.js';
import { withLock } from '../views/records.js';
import { newId, readStored, writeStoredDurably } from '../views/stored.js';
import { claimWrites } from './command-recorder.js';
import { isLinkMode, NO_ACCESS, permissionsOf } from './contents.js';
import type { Kept, LoggedChange } from './turn-log.js';

const OWNER_ACCESS = 0o700;

type ContentReader = (path: BytePath, hash: string) => Buffer;

export interface Restoration<Outcome> {
  root: string;
  /** A folder that is the caller's alone, and does not exist. `finishRestoring` must follow, also after a kill. */
  scratch: string;
  /** One for each path at most. */
  changes: LoggedChange[];
  read: ContentReader;
  /** Is told of the conflicts before anything is written, and may throw. It returns what `finishRestoring` is to get. */
  decide(conflicts: BytePath[]): Outcome;
}

/** What is stored before the first write, so that another process can roll back, or do what follows the commit. */
interface Pending<Outcome> {
  view: ApplyTarget;
  folders: LoggedChange[];
  outcome: Outcome;
}

export async function restore<Outcome>(restoration: Restoration<Outcome>, cancellation: Cancellation): Promise<void> {
  const { root, scratch, changes, read } = restoration;
  const view = { id: newId(), original: root, path: scratch, store: scratch, hasOtherCopies: true };
  const files = await layOut(changes, scratch, read, cancellation);
  // The command to undo may have deleted the root itself.
  mkdirSync(root, { recursive: true });
  const claim = await claimWrites(root);
  try {
    const tree = new Tree(root);
    for (const { path } of changes) for (let at = path; at; at = parentFolderOf(at)) claim.paths.add(tree.root + at);
    await withLock('apply', cancellation, async () => {
      const { steps, conflicts } = await planSteps(files, tree, cancellation, areIdentical);
      const folders = foldersToSet(tree, changes);
      const pending: Pending<Outcome> = { view, folders, outcome: restoration.decide(conflicts) };
      await writeStoredDurably(pendingIn(scratch), pending);
      setModes(root, folders, (mode) => [mode, mode | OWNER_ACCESS]);
      const exact = [...steps.values()].map((step) => ({ ...step, mode: step.after?.stats.mode }));
      await writeAll(view, exact, (id) => new AppliedVersions(view).save(id), cancellation);
      restoreFolders(root, folders);
    });
  } finally {
    await claim.release();
  }
}

/** Rolls back a restoration that did not commit, or else hands its outcome to `save`. It can be killed and repeated. */
export async function finishRestoring<Outcome>(
  scratch: string,
  save: (outcome: Outcome) => void,
  { wasKilled }: { wasKilled: boolean },
): Promise<void> {
  if (!existsSync(scratch)) return;
  const pending = readStored<Pending<Outcome>>(pendingIn(scratch));
  if (pending) {
    await recoverApply(pending.view);
    if (new AppliedVersions(pending.view).lastApply) {
      if (wasKilled) restoreFolders(pending.view.original, pending.folders);
      save(pending.outcome);
    } else setModes(pending.view.original, pending.folders, (mode) => [mode | OWNER_ACCESS, mode]);
    await removeTree(toBytePath(pendingIn(scratch)));
  }
  await removeTree(toBytePath(scratch));
}

/** Writes out both sides of the files' changes in a scratch folder. */
async function layOut(
  changes: LoggedChange[],
  scratch: string,
  read: ContentReader,
  cancellation: Cancellation,
): Promise<ViewChange[]> {
  mkdirSync(scratch, { recursive: true, mode: 0o700 });
  const write = (name: string, path: BytePath, kept: Kept | undefined): Version | undefined => {
    if (!kept?.hash) return undefined;
    const [location, content] = [toBytePath(join(scratch, name)), read(path, kept.hash)];
    if (isLinkMode(kept.mode)) symlinkSync(content, toFsPath(location));
    else {
      writeFileSync(toFsPath(location), content, { flag: 'wx', mode: 0o600 });
      chmodSync(toFsPath(location), permissionsOf(kept.mode));
    }
    return versionAt(location);
  };
  const files: ViewChange[] = [];
  for (const [index, { path, before, after }] of changes.entries()) {
    if (isFolderPath(path)) continue;
    // A number can neither clash with another path nor lead through a link that was laid out earlier.
    files.push({ path, before: write(`before-${index}`, path, before), after: write(`after-${index}`, path, after) });
    await cancellation.yieldOrThrow();
  }
  return files;
}

const pendingIn = (scratch: string): string => join(scratch, 'pending.json');

/** Compares whole modes too, where a view's apply looks only at the bit that git records. */
async function areIdentical(a: Version | undefined, b: Version | undefined, cancellation: Cancellation) {
  if (a?.stats.isFile() && a.stats.mode !== b?.stats.mode) return false;
  return areEqual(a, b, cancellation).catch((error) => {
    if (failedWith(error, ...NO_ACCESS)) return false;
    throw error;
  });
}

/** The folders' changes, parents first. A read-only folder that holds a change gets one that leaves it as it is. */
function foldersToSet(tree: Tree, changes: LoggedChange[]): LoggedChange[] {
  const folders = new Map(changes.filter(({ path }) => isFolderPath(path)).map((change) => [change.path, change]));
  for (const parent of new Set(changes.map(({ path }) => parentFolderOf(path)))) {
    const [path, mode = OWNER_ACCESS] = [parent || './', tolerating(NO_ACCESS, () => tree.folder(parent))?.mode];
    if ((mode & OWNER_ACCESS) !== OWNER_ACCESS && !folders.has(path))
      folders.set(path, { path, before: { mode }, after: { mode } });
  }
  return [...folders.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Opens the changed folders that are read-only, so that files can be moved in them, or closes them again. */
function setModes(root: string, folders: LoggedChange[], modesFor: (mode: number) => [from: number, to: number]): void {
  for (const { path, before } of folders) {
    if (!before || (before.mode & OWNER_ACCESS) === OWNER_ACCESS) continue;
    const [tree, [from, to]] = [new Tree(root), modesFor(before.mode)];
    const change = () => tree.folder(path)?.mode === from && chmodSync(toFsPath(tree.root + path), permissionsOf(to));
    tolerating([...NO_ACCESS, 'EROFS'], change);
  }
}

/** Makes, removes and sets the modes of folders. One that holds anything stays, and so does a mode that was set since. */
function restoreFolders(root: string, folders: LoggedChange[]): void {
  const attempt = (work: () => void) => tolerating([...NO_ACCESS, 'EEXIST', 'ENOENT', 'ENOTDIR', 'EROFS'], work);
  const location = (path: BytePath) => new Tree(root).root + path.slice(0, -1);
  for (const { path, after } of folders) {
    if (after) attempt(() => new Tree(root).folder(parentFolderOf(path)) && mkdirSync(toFsPath(location(path))));
  }
  for (const { path, before, after } of folders.toReversed()) {
    attempt(() => {
      const present = new Tree(root).folder(path);
      if (!present) return;
      if (!after) removeIfEmpty(location(path));
      else if (!before || (before.mode | OWNER_ACCESS) === present.mode)
        chmodSync(toFsPath(location(path)), permissionsOf(after.mode));
    });
  }
}
