// Locks on folders, where each stands for all below it too. They are ranges of one file: a folder's range lies within its
// parent's, so the kernel finds the conflict between two that overlap, in any process. Outside Linux they lock nothing.
import { createHash } from 'node:crypto';
import { constants } from 'node:os';
import { type BytePath, caseless } from '../byte-path.js';
import { type Libc, withLibc } from '../libc.js';

const F_OFD_SETLK = 37;
const TYPES = { shared: 0, exclusive: 1, none: 2 };
/** Where `struct flock` has each value. */
const FLOCK = { bytes: 32, start: 8, length: 16 };
/**
 * An offset has 63 bits, and each name takes these. One pair of sibling folders in 128 so has the same range, and a very deep
 * folder that of an ancestor, which costs only a needless wait.
 */
const [OFFSET_BITS, NAME_BITS] = [63n, 7n];

let native: ReturnType<typeof bindCalls> | undefined;

function bindCalls({ bind, koffi }: Libc) {
  return { fcntl: bind('int fcntl(int fd, int command, void *lock)'), errno: koffi.errno };
}

export class FolderLock {
  readonly #descriptor: number;
  readonly #ranges: Buffer[];
  readonly #release = rangeOf('/', 'none');

  /** Each holder opens the file anew: for reading to share a lock, and otherwise for writing. */
  constructor(descriptor: number, folders: BytePath[], type: 'shared' | 'exclusive') {
    this.#descriptor = descriptor;
    this.#ranges = folders.map((folder) => rangeOf(folder, type));
    native ??= withLibc(bindCalls);
  }

  /** Locks all the folders, or none if another holds one. */
  tryLock(): boolean {
    const isHeld = (range: Buffer) => this.#set(range) < 0 && native?.errno() === constants.errno.EAGAIN;
    if (!this.#ranges.some(isHeld)) return true;
    this.unlock();
    return false;
  }

  /** Closing the file would not do while a child that is between its fork and its exec shares the descriptor. */
  unlock(): void {
    this.#set(this.#release);
  }

  #set(range: Buffer): number {
    return native?.fcntl(this.#descriptor, F_OFD_SETLK, range) ?? 0;
  }
}

function rangeOf(folder: BytePath, type: keyof typeof TYPES): Buffer {
  let [start, bits] = [0n, OFFSET_BITS];
  for (const name of caseless(folder).split('/')) {
    if (name === '' || bits === 0n) continue;
    bits -= NAME_BITS;
    start += BigInt.asUintN(Number(NAME_BITS), createHash('sha256').update(name).digest().readBigUInt64LE()) << bits;
  }
  const range = Buffer.alloc(FLOCK.bytes);
  range.writeInt16LE(TYPES[type]);
  range.writeBigInt64LE(start, FLOCK.start);
  // A length of zero reaches to the end.
  range.writeBigInt64LE(bits === OFFSET_BITS ? 0n : 1n << bits, FLOCK.length);
  return range;
}
