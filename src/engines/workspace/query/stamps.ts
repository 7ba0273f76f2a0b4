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
  const changed: Folder[] = [];
  let [version, count] = [0, 0];
  for (const folder of foldersOf(top)) {
    if (folder.version > version) version = folder.version;
    if (since && folder.version <= since.version && folder.written <= since.writes) continue;
    changed.push(folder);
    count += stampsIn(folder);
  }
  // One array for all, since making one for each folder takes longer than filling it.
  const all = new Float64Array(count).fill(Number.NaN);
  let end = 0;
  const folders = changed.map((folder) => {
    end += stampsIn(folder);
    return stamped(folder, top, files.stamps, all.subarray(end - stampsIn(folder), end));
  });
  return { folders, cursor: { version, round, writes: files.writes } };
}

function stampsIn({ listing }: Folder): number {
  return (listing.length - listing.subfolders.length) * STAMP_LENGTH;
}

function stamped(folder: Folder, top: Folder, known: Float64Array, stamps: Float64Array): StampedFolder {
  const { listing, path, ownStamps, ownMarkers } = folder;
  let names = '';
  let namesFrom = 0;
  for (let index = 0, at = 0; index < listing.length; index++) {
    if (listing.typeAt(index) === FileType.Dir) {
      names += listing.names.slice(namesFrom, listing.startOf(index));
      namesFrom = listing.startOf(index + 1);
      continue;
    }
    const from = listing.fileAt(index) * STAMP_LENGTH;
    for (let field = 0; from >= 0 && field < STAMP_LENGTH; field++) stamps[at + field] = known[from + field];
    at += STAMP_LENGTH;
  }
  return {
    path: path.slice(top.path.length),
    names: names + listing.names.slice(namesFrom),
    stamps,
    subfolders: listing.subfolders.map(({ name }) => `${name}/`),
    ctimeMs: ownStamps?.[Stamp.Ctime] ?? Number.NaN,
    hasIgnoreFile: ownMarkers?.includes('.ignore'),
  };
}
