// Gives the names and stamps in the folders that have changed, for a caller that keeps a copy of the tree.
import { FileType } from '../../../base/os/file-reader.js';
import { STAMP_LENGTH, Stamp } from '../../../base/os/file-stamp.js';
import type { Cancellation } from '../../../base/runtime/cancellation.js';
import { pause } from '../../../base/runtime/waiting.js';
import type { FileQueries, StampedFolder } from '../../files/tree-index.js';
import type { IndexHost } from '../index-runner.js';
import type { FileTable } from '../tree/file-table.js';
import { type Folder, foldersOf } from '../tree/folder.js';

/** How long a new workspace may take to read its stored tree. No update may start before it has. */
const OPENING_MS = 5000;
const RETRY_MS = 2;

type Stamps = FileQueries['stamps'];

/** Unlike a search, it waits for the tree however much has changed, since the caller's walk would stamp every file. */
export async function stampedFolders(
  { tree, signal }: IndexHost,
  { root, since }: Stamps['query'],
  cancellation: Cancellation,
): Promise<Stamps['answer'] | undefined> {
  if (!root.startsWith(tree.rootPath)) return undefined;
  const deadline = performance.now() + OPENING_MS;
  while (tree.roundClock === 0) {
    if (signal.aborted || performance.now() > deadline) return undefined;
    await pause(RETRY_MS);
  }
  const path = root.slice(tree.rootPath.length);
  try {
    await tree.update(path);
    const top = tree.find(path);
    if (!top) return undefined;
    await tree.updateContents(top, cancellation);
    if (signal.aborted || top.isRemoved || top.isUnlisted) return undefined;
    return changesBelow(top, tree.files, tree.roundClock, since);
  } catch {
    // The workspace reports its own failures, and the caller can walk.
    return undefined;
  }
}

function changesBelow(top: Folder, files: FileTable, round: number, since: Stamps['query']['since']): Stamps['answer'] {
  // An odd clock means that a round is under way. The top's version tells this tree from an earlier one.
  const isQuiet = round % 2 === 0 && since?.round === round && since.writes === files.writes;
  if (isQuiet && top.version <= since.version) return { folders: [], cursor: since };
  const changed: StampedFolder[] = [];
  let version = 0;
  for (const folder of foldersOf(top)) {
    if (!since || folder.version > since.version || folder.written > since.writes)
      changed.push(stamped(folder, top, files));
    if (folder.version > version) version = folder.version;
  }
  return { folders: changed, cursor: { version, round, writes: files.writes } };
}

function stamped({ listing, path, ownStamps, ownMarkers }: Folder, top: Folder, files: FileTable): StampedFolder {
  const stamps = new Float64Array((listing.length - listing.subfolders.length) * STAMP_LENGTH).fill(Number.NaN);
  let names = listing.subfolders.length === 0 ? listing.names : '';
  for (let index = 0, at = 0; index < listing.length; index++) {
    if (listing.typeAt(index) === FileType.Dir) continue;
    if (listing.subfolders.length > 0) names += `${listing.nameAt(index)}\0`;
    const from = listing.fileAt(index) * STAMP_LENGTH;
    for (let field = 0; from >= 0 && field < STAMP_LENGTH; field++) stamps[at + field] = files.stamps[from + field];
    at += STAMP_LENGTH;
  }
  const subfolders = listing.subfolders.map(({ name }) => `${name}/`);
  const [ctimeMs, hasIgnoreFile] = [ownStamps?.[Stamp.Ctime] ?? Number.NaN, ownMarkers?.includes('.ignore')];
  return { path: path.slice(top.path.length), names, stamps, subfolders, ctimeMs, hasIgnoreFile };
}
