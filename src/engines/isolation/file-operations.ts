// Copies and deletes files and whole trees, whatever their names and modes.
import {
  chmodSync,
  closeSync,
  constants,
  lchownSync,
  lutimesSync,
  mkdirSync,
  openSync,
  readlinkSync,
  readSync,
  rmdirSync,
  type Stats,
  symlinkSync,
} from 'node:fs';
import { copyFile, open, rmdir, unlink } from 'node:fs/promises';
import { type BytePath, toFsPath } from '../../base/os/byte-path.js';
import { OPEN_FILE_FLAGS } from '../../base/os/file-reader.js';
import { failedWith, tolerating } from '../../base/runtime/system-error.js';
import { entriesAt, isFolderPath, statsAt, type Version } from './tree.js';

/** Deleting a file can wait for the disk, so files are deleted in batches. */
const REMOVALS_AT_ONCE = 32;

/** How systems refuse a hard link. Windows says `EISDIR` on a FAT volume. */
export const NO_HARD_LINK = [
  'EXDEV',
  'EPERM',
  'EACCES',
  'EMLINK',
  'ENOTSUP',
  'EOPNOTSUPP',
  'ENOSYS',
  'EINVAL',
  'EISDIR',
];

/** Copies a file with its mode, or a link, to a path that is free. */
export async function copyVersion(source: Version, target: BytePath): Promise<void> {
  const flags = constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE;
  if (source.stats.isFile()) return copyFile(toFsPath(source.location), toFsPath(target), flags);
  symlinkSync(readlinkSync(toFsPath(source.location), 'buffer'), toFsPath(target));
}

/** Reads a regular file in three calls, into `room`, which has a byte to spare. Returns undefined if its size has changed. */
export function readExactly(location: BytePath, size: number, room: Buffer): Buffer | undefined {
  const descriptor = openSync(toFsPath(location), OPEN_FILE_FLAGS);
  try {
    return readSync(descriptor, room, 0, size + 1, 0) === size ? room.subarray(0, size) : undefined;
  } finally {
    closeSync(descriptor);
  }
}

/** Waits until a file's content is on the disk. */
export async function syncFile(location: BytePath): Promise<void> {
  try {
    const file = await open(toFsPath(location));
    await file.datasync().finally(() => file.close());
  } catch (error) {
    // The file may be unreadable, and Windows syncs only through a descriptor that can write.
    if (!failedWith(error, 'EACCES', 'EPERM', 'EINVAL')) throw error;
  }
}

/** Gives a file this owner if the process is root. In a user namespace even root may be refused. */
export function copyOwner(target: BytePath, { uid, gid, mode }: Stats): void {
  if (process.geteuid?.() !== 0 || (uid === 0 && gid === 0)) return;
  tolerating(['EPERM', 'EINVAL'], () => lchownSync(toFsPath(target), uid, gid));
  // A change of owner clears the set-id bits.
  if (mode & 0o6000) chmodSync(toFsPath(target), mode);
}

export function copyTimes(target: BytePath, { atimeMs, mtimeMs }: Pick<Stats, 'atimeMs' | 'mtimeMs'>): void {
  // As a string, a time before 1970 is not taken to mean now.
  lutimesSync(toFsPath(target), String(atimeMs / 1000), String(mtimeMs / 1000));
}

export function makeFolders(location: BytePath): void {
  mkdirSync(toFsPath(location), { recursive: true });
}

/** Deletes a tree, following no link. Unlike `fs.rm`, it gets through the read-only folders that build tools leave. */
export async function removeTree(location: BytePath): Promise<void> {
  const stats = statsAt(location);
  if (!stats?.isDirectory()) return stats && removeFile(location);
  if ((stats.mode & 0o700) !== 0o700) chmodSync(toFsPath(location), 0o700);
  const entries = entriesAt(location).map((entry) => `${location}/${entry}`);
  for (const folder of entries.filter(isFolderPath)) await removeTree(folder.slice(0, -1));
  const files = entries.filter((entry) => !isFolderPath(entry));
  while (files.length > 0) await Promise.all(files.splice(-REMOVALS_AT_ONCE).map(removeFile));
  await rmdir(toFsPath(location)).catch(unlessGone);
}

function removeFile(location: BytePath): Promise<void> {
  return unlink(toFsPath(location)).catch(unlessGone);
}

function unlessGone(error: unknown): void {
  if (!failedWith(error, 'ENOENT')) throw error;
}

/** Removes a folder unless it holds anything. */
export function removeIfEmpty(location: BytePath): void {
  const kept = ['ENOENT', 'ENOTDIR', 'ENOTEMPTY', 'EEXIST', 'EBUSY', 'EACCES', 'EPERM'];
  tolerating(kept, () => rmdirSync(toFsPath(location)));
}
