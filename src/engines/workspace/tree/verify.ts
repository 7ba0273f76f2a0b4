// Checks known folders by their stamps alone, which takes a fraction of the time of listing them and applying ignore rules.
import type { BytePath } from '../../../base/os/byte-path.js';
import { STAMP_LENGTH, Stamp, sameStamp } from '../../../base/os/file-stamp.js';
import { placesWithoutFolderTimes } from '../../../base/os/volumes.js';
import type { Cancellation } from '../../../base/runtime/cancellation.js';
import { UnderpinError } from '../../../base/runtime/errors.js';
import { Job } from '../../../base/runtime/pool.js';
import { timed } from '../../../base/runtime/profiler.js';
import { tryInline } from '../../../base/runtime/time-limits.js';
import { runBatches } from './batches.js';
import { type Changes, Rescan } from './changes.js';
import { FileState, type FileTable, FileWatch } from './file-table.js';
import { type Folder, foldersOf, STAMPED_NAMES } from './folder.js';
import { Merger } from './merge.js';
import { type StampTask, start } from './stamp-job.js';
import type { Watches } from './watches.js';

const ENTRIES_PER_TASK = 4096;
/** This many are stamped on the calling thread, so that a small tree needs no worker. */
const FEW_ENTRIES = 1024;
/** The cost of opening and closing a folder, counted in entries. */
const FOLDER_SIZE = 4;
/** The first so many of `STAMPED_NAMES`, each ending with NUL. */
const OWN_NAMES = [0, 1, 2].map((count) => `${STAMPED_NAMES.slice(0, count).join('\0')}\0`);

/** Buffers for stamps, kept between sweeps: a worker lets go of shared memory only when it next collects garbage. */
const spare: Float64Array[] = [];

interface Tree {
  rootPath: BytePath;
  root: Folder;
  files: FileTable;
  watches: Watches;
}

interface StampRequest {
  /** Each ends with NUL. */
  names: BytePath;
  /** Takes a stamp for each name from `at`, and returns where the next folder's begin. */
  take(stamps: Float64Array, at: number): number;
}

/** A query's request to check the polled folders that bear on its answer. */
export interface Sweep {
  /** A path from the root, or a folder behind a link. */
  top: BytePath | Folder;
  /** True if it needs the files' stamps too, and not only the folders'. */
  seesWrites: boolean;
}

interface Check {
  background: boolean;
  /** Whether a folder's files are stamped. */
  withFiles(folder: Folder): boolean;
  /** Called just before a folder is stamped. */
  prepare?(folder: Folder): void;
}

/** Checks a stored tree: watches each folder, finds the changed files, and adds to `changes` the folders that must be listed. */
export async function verifyTree(tree: Tree, changes: Changes, cancellation: Cancellation): Promise<void> {
  const prepare = (folder: Folder): void => {
    tree.watches.watch(folder);
    folder.isUnlisted = false;
  };
  await checkFolders(
    tree,
    foldersOf(tree.root),
    { background: true, withFiles: () => true, prepare },
    changes,
    cancellation,
  );
}

/** Does the same for the folders whose events cannot be relied on: the polled ones, or all after missed events. */
export async function sweep(
  tree: Tree,
  { sweeps, hasMissedEvents }: { sweeps: Sweep[]; hasMissedEvents: boolean },
  changes: Changes,
  cancellation: Cancellation,
): Promise<void> {
  /** Whether each folder's files are wanted. */
  const wanted = new Map<Folder, boolean>();
  if (hasMissedEvents) for (const folder of foldersOf(tree.root)) wanted.set(folder, true);
  const asked = new Map<Sweep['top'], boolean>();
  for (const { top, seesWrites } of sweeps) asked.set(top, seesWrites || asked.get(top) === true);
  for (const [top, seesWrites] of asked) {
    const isAround = ({ path }: Folder): boolean =>
      typeof top !== 'string' || path.startsWith(top) || top.startsWith(path);
    for (const first of typeof top === 'string' ? tree.watches.polled.keys() : [top]) {
      if (first.isRemoved || !isAround(first)) continue;
      for (const folder of foldersOf(first, isAround))
        if (folder.isPolled && !wanted.get(folder))
          wanted.set(folder, seesWrites && folder.path.startsWith(top as BytePath));
    }
  }
  if (wanted.size === 0) return;
  const check = { background: false, withFiles: (folder: Folder) => wanted.get(folder) as boolean };
  const merger = await checkFolders(tree, [...wanted.keys()], check, changes, cancellation);
  if (!tree.root.isPolled) merger.invalidateHardLinks();
}

async function checkFolders(
  tree: Tree,
  folders: Folder[],
  check: Check,
  changes: Changes,
  cancellation: Cancellation,
): Promise<Merger> {
  const merger = new Merger(tree.files, tree.watches);
  const timeless = timelessPlaces(tree.rootPath, folders);
  await stampFolders(tree, folders, check, cancellation, (folder) => {
    const { listing } = folder;
    check.prepare?.(folder);
    const withFiles = check.withFiles(folder);
    const own = folder.ownMarkers?.includes('.gitignore') ? 2 : 1;
    return {
      names: withFiles ? OWN_NAMES[own] + listing.fileNames : OWN_NAMES[own],
      take(stamps, at) {
        const rescan = rescanFor(folder, stamps, at, timeless);
        if (rescan !== undefined) changes.add(folder, rescan);
        if (withFiles) merger.compareStamps(listing, stamps, at + own * STAMP_LENGTH);
        return at + (own + (withFiles ? listing.length : 0)) * STAMP_LENGTH;
      },
    };
  });
  return merger;
}

/**
 * Finds the writes to those files below `top` that still wait for a watch. Stamping them on the workers is several times
 * quicker than waiting until they have one.
 */
export function verifyUnwatched(tree: Tree, top: Folder, cancellation: Cancellation): Promise<void> {
  const { files } = tree;
  const isDue = (file: number): boolean => file >= 0 && files.watchIds[file] === FileWatch.Due;
  const folders = foldersOf(top, ({ isPolled }) => !isPolled).filter(({ listing, isPolled }) => {
    for (let index = 0; index < listing.length && !isPolled; index++) if (isDue(listing.fileAt(index))) return true;
    return false;
  });
  return stampFolders(tree, folders, { background: false, withFiles: () => true }, cancellation, ({ listing }) => ({
    names: listing.fileNames,
    take(stamps, first) {
      for (let index = 0; index < listing.length; index++) {
        const file = listing.fileAt(index);
        if (!isDue(file)) continue;
        const at = first + index * STAMP_LENGTH;
        // Only a file's first stamp is kept. A later one may be older than that of a check which overlaps this one.
        if (Number.isNaN(files.field(file, Stamp.Inode))) {
          files.invalidate(file);
          files.setStamp(file, stamps, at);
        } else if (!sameStamp(files.stamps, file * STAMP_LENGTH, stamps, at)) files.forgetStamp(file);
        else if (!files.settled[file] && files.states[file] !== FileState.Opaque) files.invalidate(file);
      }
      return first + listing.length * STAMP_LENGTH;
    },
  }));
}

/** Stamps entries of each folder on the workers. `requestFor` is called just before a folder's turn. */
async function stampFolders(
  { rootPath, watches }: Tree,
  folders: Folder[],
  { background, withFiles }: Check,
  cancellation: Cancellation,
  requestFor: (folder: Folder) => StampRequest,
): Promise<void> {
  const moduleUrl = new URL('./stamp-job.js', import.meta.url);
  const sizeOf = (folder: Folder): number => FOLDER_SIZE + (withFiles(folder) ? folder.listing.length : 0);
  // A mount that cannot be watched may wait for a network, which this thread must not.
  const isSmall = !watches.problem && folders.reduce((sum, folder) => sum + sizeOf(folder), 0) <= FEW_ENTRIES;
  const job = new Job<string, StampTask, true>(moduleUrl, rootPath, cancellation, { background, fansOut: !isSmall });
  await runBatches(folders, job.width, { sizeOf, taskSize: ENTRIES_PER_TASK }, async (batch, size) => {
    let stamps = spare.pop();
    if (!stamps || stamps.length < size * STAMP_LENGTH) {
      stamps = new Float64Array(new SharedArrayBuffer(Math.max(size, 1.5 * ENTRIES_PER_TASK) * STAMP_LENGTH * 8));
    }
    const requests = timed('workspace;verify;watch', () => batch.map(requestFor));
    const task = { folders: batch.map(({ path }) => path), names: requests.map(({ names }) => names), stamps };
    if (!(isSmall && tryInline(() => start(rootPath)(task)))) await job.run(task);
    if (cancellation.stopped) throw new UnderpinError('CLOSED', 'The scan was stopped');
    let at = 0;
    for (const { take } of requests) at = take(stamps, at);
    if (spare.length < job.width * 2 && size < 2 * ENTRIES_PER_TASK) spare.push(stamps);
  });
}

/** The paths from the root below which a folder's stamp says nothing of its entries. Links may lead to other mounts. */
function timelessPlaces(rootPath: BytePath, folders: Folder[]): BytePath[] {
  const places = placesWithoutFolderTimes(rootPath);
  for (const { isLinked, parent, name, path } of folders) {
    const target = isLinked && parent?.links.find((link) => link.name === name)?.target;
    if (target) places.push(...placesWithoutFolderTimes(target.realPath).map((place) => path + place));
  }
  return places;
}

function rescanFor(folder: Folder, stamps: Float64Array, at: number, timeless: BytePath[]): Rescan | undefined {
  const { ownStamps, ownMarkers, problems, path } = folder;
  if (!ownStamps || Number.isNaN(stamps[at + Stamp.Inode])) return Rescan.Rewatch;
  if (ownMarkers?.includes('.gitignore') && !sameStamp(ownStamps, STAMP_LENGTH, stamps, at + STAMP_LENGTH))
    return Rescan.Rewatch;
  // Whole seconds are the mark of FAT and of cloud storage, which need not touch a folder when an entry comes or goes.
  const isTimeless = stamps[at + Stamp.Ctime] % 1000 === 0 || timeless.some((place) => path.startsWith(place));
  return isTimeless || problems.length > 0 || !sameStamp(ownStamps, 0, stamps, at) ? Rescan.Entries : undefined;
}
