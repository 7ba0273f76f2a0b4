// `flock` on a folder or a file. Unlike the POSIX locks that SQLite takes, it stays when its process closes another descriptor
// of the same file.
import { closeSync, openSync } from 'node:fs';
import { constants } from 'node:os';
import { type Libc, withLibc } from '../libc.js';

const LOCK_EX = 2;
const LOCK_NB = 4;
const LOCK_UN = 8;

/**
 * Locks a folder, and returns the function that unlocks it, or undefined if someone else has the lock. Where there is
 * no `flock`, it succeeds without locking.
 */
export function flockFolder(path: string): (() => void) | undefined {
  const bind = ({ bind, koffi }: Libc) => ({ flock: bind('int flock(int fd, int operation)'), errno: koffi.errno });
  const libc = withLibc(bind, process.platform === 'darwin' ? 'darwin' : 'linux');
  if (!libc) return () => {};
  const fd = openSync(path, 'r');
  if (libc.flock(fd, LOCK_EX | LOCK_NB) < 0 && libc.errno() === constants.errno.EWOULDBLOCK) {
    closeSync(fd);
    return undefined;
  }
  return () => {
    // Closing alone would not unlock while a child that is between its fork and its exec shares the descriptor.
    libc.flock(fd, LOCK_UN);
    closeSync(fd);
  };
}
