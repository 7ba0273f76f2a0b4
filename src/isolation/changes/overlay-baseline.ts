// The baseline of an overlay. Its upper folder says what changed, and the original stands for the start where it can.
import type { BytePath } from '../../os/byte-path.js';
import { linuxVolumes } from '../../os/linux-volumes.js';
import { NO_SYSTEM_CALLS, upperOf } from '../backends/backend.js';
import { changedSince } from '../clock.js';
import { tolerating, unavailable } from '../errors.js';
import { foldersAbove, isFolderPath, isGitName, parentOf, Tree, type Version } from '../tree.js';
import type { ViewRecord } from '../views/records.js';
import { type Baseline, LOST, type StartingVersion, wholeTreeBaseline } from './baseline.js';
import { Census } from './census.js';
import { censusFinished } from './late-census.js';

/** A folder with one of these shows nothing of the original. */
const HIDING_ATTRIBUTES = ['trusted.overlay.opaque', 'user.overlay.opaque', 'user.fuseoverlayfs.opaque'];
/** A folder with this shows another of the original's folders. */
const MOVED_ATTRIBUTE = 'trusted.overlay.redirect';
/** How fuse-overlayfs marks a deleted name and a hiding folder, where it may not use a device or an attribute. */
const WHITEOUT_PREFIX = '.wh.';
const HIDING_FILE = '.wh..wh..opq';

type FolderState = 'merged' | 'moved' | 'hiding';

export function overlayBaseline(record: ViewRecord, view: Tree): Baseline {
  const [original, upper] = [new Tree(record.original), new Tree(upperOf(record))];
  const everything = wholeTreeBaseline(original, view);
  const volumes = linuxVolumes();
  if (!volumes) throw unavailable(`overlayfs: ${NO_SYSTEM_CALLS}`);
  const states = new Map<BytePath, FolderState>([['', 'merged']]);
  let census: Promise<Census | undefined> | undefined;

  const readState = (folder: BytePath): FolderState => {
    const has = (attribute: string): boolean => volumes.hasAttribute(upper.root + folder, attribute);
    // A file or a whiteout in the folder's place.
    if (!upper.folder(folder))
      return isWhiteout(folder.slice(0, -1)) || upper.version(folder.slice(0, -1))
        ? 'hiding'
        : stateOf(parentOf(folder));
    if (upper.stats(folder + HIDING_FILE) || HIDING_ATTRIBUTES.some(has)) return 'hiding';
    return has(MOVED_ATTRIBUTE) ? 'moved' : stateOf(parentOf(folder));
  };

  function stateOf(folder: BytePath): FolderState {
    const state = states.get(folder) ?? readState(folder);
    states.set(folder, state);
    return state;
  }

  function isWhiteout(path: BytePath): boolean {
    const marker = parentOf(path) + WHITEOUT_PREFIX + path.slice(parentOf(path).length);
    return (
      upper.stats(path)?.isCharacterDevice() || tolerating(['ENAMETOOLONG'], () => upper.stats(marker)) !== undefined
    );
  }

  function suspects(folder: BytePath): BytePath[] {
    if (stateOf(folder) !== 'merged') return everything.suspects(folder);
    const names = upper.names(folder).flatMap((listed) => {
      const name = isFolderPath(listed) ? listed.slice(0, -1) : listed;
      return name.startsWith(WHITEOUT_PREFIX) ? [name, name.slice(WHITEOUT_PREFIX.length)] : [name];
    });
    // A name may have been a file and be a folder, or the reverse.
    return [...new Set(names)]
      .filter((name) => name && !isGitName(name))
      .flatMap((name) => {
        const inner = `${folder}${name}/`;
        return original.folder(inner) || upper.folder(inner) ? [name, `${name}/`] : [name];
      });
  }

  const hasChanged = (folder: BytePath): boolean => {
    const stats = original.folder(folder);
    return stats !== undefined && changedSince(stats, record.startedAt);
  };

  async function versionOf(path: BytePath): Promise<StartingVersion> {
    const live = original.version(path);
    const isEdited = live !== undefined && changedSince(live.stats, record.startedAt);
    // No name comes, goes or moves without changing a folder above it.
    if (!foldersAbove(path).some(hasChanged)) return isEdited ? LOST : live;
    census ??= censusFinished(record.id).then(() => Census.load(record));
    const known = await census;
    if (!known) return LOST;
    const existed = mayHaveExisted(known, path, view.stats(path)?.birthtimeMs ?? 0);
    if (!live) return existed ? LOST : undefined;
    // Made in the original since, below a folder that the view hides: the view has done nothing to it.
    if (!existed && !presentVersionOf(path, false) && !isWhiteout(path)) return undefined;
    const folder = parentOf(path);
    return isEdited || known.listing(folder)?.inode !== original.folder(folder)?.ino ? LOST : live;
  }

  /** fuse-overlayfs can still find a deleted file by name: in a folder that was made anew, or after it was applied. */
  function presentVersionOf(path: BytePath, wasApplied: boolean): Version | undefined {
    const isGone = (wasApplied || stateOf(parentOf(path)) === 'hiding') && !upper.version(path);
    return isGone ? undefined : view.version(path);
  }

  return { tree: original, suspects, versionOf, presentVersionOf };
}

/** `madeAt` is when the view made its file. One that was made after a late listing replaced nothing that it missed. */
function mayHaveExisted(census: Census, path: BytePath, madeAt: number): boolean {
  for (const step of [...foldersAbove(path).slice(1), path]) {
    const folder = parentOf(step);
    if (!census.names(folder).has(step.slice(folder.length))) return madeAt < (census.listing(folder)?.lateAt ?? 0);
  }
  return true;
}
