// Reads a file or link as undo keeps it.
import { closeSync, constants, openSync, readFileSync, readlinkSync } from 'node:fs';
import { toFsPath } from '../../../base/os/byte-path.js';
import { tolerating } from '../../../base/runtime/system-error.js';
import type { Version } from '../tree.js';

export const MAX_FILE_BYTES = 50 << 20;
export const NO_ACCESS = ['EACCES', 'EPERM', 'ENAMETOOLONG'];
/** Besides those, how a read fails if something else has just taken the path. */
export const UNREADABLE = [...NO_ACCESS, 'ENOENT', 'ENOTDIR', 'ELOOP', 'EINVAL', 'EISDIR', 'EAGAIN', 'EBUSY', 'ENXIO'];

/** A file, link or folder at one moment. `read` gives undefined if the content is not kept, and a folder has none. */
export interface Entry {
  /** With the type's bits. */
  mode: number;
  read?(): Buffer | undefined;
}

/** Returns a file's bytes or a link's target, or undefined for a file that is too large or cannot be read. */
export function keptContentOf({ location, stats }: Version): Buffer | undefined {
  if (stats.size > MAX_FILE_BYTES) return undefined;
  return tolerating(UNREADABLE, () => {
    if (stats.isSymbolicLink()) return readlinkSync(toFsPath(location), 'buffer');
    const descriptor = openSync(toFsPath(location), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      return readFileSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  });
}

export function isFileMode(mode: number): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFREG;
}

export function isLinkMode(mode: number): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFLNK;
}

export function permissionsOf(mode: number): number {
  return mode & ~constants.S_IFMT;
}
