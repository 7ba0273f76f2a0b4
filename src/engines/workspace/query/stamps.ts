// Gives the names and stamps in the folders that have changed, for a caller that keeps a copy of the tree.
import type { BytePath } from '../../../base/os/byte-path.js';
import { FileType } from '../../../base/os/file-reader.js';
import { STAMP_LENGTH, Stamp, sameStamp } from '../../../base/os/file-stamp.js';
import type { Cancellation } from '../../../base/runtime/cancellation.js';
import { pause } from '../../../base/runtime/waiting.js';
import type { FileQueries, KnownFolders, StampedFolder } from '../../files/tree-index.js';
import type { IndexHost } from '../index-runner.js';
import type { FileTable } from '../tree/file-table.js';
import { type Folder, type FolderListing, foldersOf } from '../tree/folder.js';

/** How long a new workspace may take to read its stored tree. No update may start before it has. */
const OPENING_MS = 5000;
const RETRY_MS = 2;

type Stamps = FileQueries['stamps'];

/** Unlike a search, it waits for the tree however much has changed, since the caller's walk would stamp every file. */
export async function stampedFolders(
  { tree, signal }: IndexHost,
  query: Stamps['query'],
  cancellation: Cancellation,
): Promise<Stamps['answer'] | undefined> {
  const { root } = query;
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
    return changesBelow(top, tree.files, tree.roundClock, query);
  } catch {
    // The workspace reports its own failures, and the caller can walk.
    return undefined;
  }
}

function changesBelow(
  top: Folder,
  files: FileTable,
  round: number,
  { since, known }: Stamps['query'],
): Stamps['answer'] {
  // An odd clock means that a round is under way. The top's version tells this tree from an earlier one.
  const isQuiet = round % 2 === 0 && since?.round === round && since.writes === files.writes;
  if (isQuiet && top.version <= since.version) return { folders: [], cursor: since };
  const changed: Folder[] = [];
  let [version, count] = [0, 0];
  for (const folder of foldersOf(top)) {
    if (folder.version > version) version = folder.version;
    if (since && folder.version <= since.version && folder.written <= since.writes) continue;
    if (known && isKnown(folder, top, files.stamps, known)) continue;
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

/** This spares a new process a record of each folder, which takes several times as long to make and to compare. */
function isKnown(folder: Folder, top: Folder, stamps: Float64Array, known: KnownFolders): boolean {
  const { listing, path, ownStamps } = folder;
  const old = known.at(path.slice(top.path.length));
  if (!old || old.ctimeMs !== ownStamps?.[Stamp.Ctime] || hasIgnoreFile(folder)) return false;
  const { subfolders } = listing;
  if (subfolders.length !== old.subfolders.length || fileNamesIn(listing) !== old.names) return false;
  for (let index = 0; index < subfolders.length; index++)
    if (`${subfolders[index].name}/` !== old.subfolders[index]) return false;
  return hasStamps(listing, stamps, old.rows, known.rowLength);
}

function hasStamps(listing: FolderListing, stamps: Float64Array, rows: Float64Array, rowLength: number): boolean {
  for (let index = 0, row = 0; index < listing.length; index++) {
    if (listing.typeAt(index) === FileType.Dir) continue;
    const file = listing.fileAt(index);
    if (file < 0 || !sameStamp(stamps, file * STAMP_LENGTH, rows, row)) return false;
    row += rowLength;
  }
  return true;
}

function stamped(folder: Folder, top: Folder, all: Float64Array, stamps: Float64Array): StampedFolder {
  const { listing, path } = folder;
  for (let index = 0, at = 0; index < listing.length; index++) {
    if (listing.typeAt(index) === FileType.Dir) continue;
    const from = listing.fileAt(index) * STAMP_LENGTH;
    for (let field = 0; from >= 0 && field < STAMP_LENGTH; field++) stamps[at + field] = all[from + field];
    at += STAMP_LENGTH;
  }
  return {
    path: path.slice(top.path.length),
    names: fileNamesIn(listing),
    stamps,
    subfolders: listing.subfolders.map(({ name }) => `${name}/`),
    hasIgnoreFile: hasIgnoreFile(folder),
  };
}

function fileNamesIn(listing: FolderListing): BytePath {
  let names = '';
  let from = 0;
  for (let index = 0; listing.subfolders.length > 0 && index < listing.length; index++) {
    if (listing.typeAt(index) !== FileType.Dir) continue;
    names += listing.names.slice(from, listing.startOf(index));
    from = listing.startOf(index + 1);
  }
  return names + listing.names.slice(from);
}

function hasIgnoreFile({ ownMarkers }: Folder): boolean {
  return ownMarkers?.includes('.ignore') === true;
}
