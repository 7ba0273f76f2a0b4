// File operations through Linux's system calls.
import { constants } from 'node:fs';
import { constants as system } from 'node:os';
import { type BytePath, toBytePath } from '../byte-path.js';
import type { Entry, FileSystem, FolderHandle, Kind, LookupBase, NewTime, Status } from '../interface.js';
import type { Libc } from '../libc.js';
import { portableFileSystem } from '../portable/file-system.js';
import { AT_FDCWD, AT_SYMLINK_NOFOLLOW, O_CLOEXEC, STATX_BASIC_STATS, TMPFS } from './constants.js';

const AT_REMOVEDIR = 0x200;
const AT_NO_AUTOMOUNT = 0x800;
const RENAME_NOREPLACE = 1;
const SEEK_DATA = 3;
const PATH_MAX = 4096;
/** Up to here, a loop copies a path faster than a call into Buffer's native code. */
const SHORT_PATH = 32;
const SECOND = 1_000_000_000n;
const SPECIAL_TIMES = { now: (1n << 30n) - 1n, keep: (1n << 30n) - 2n };
/** The file systems on which the order of inodes gains nothing, by their `statfs` types: tmpfs, NFS and CIFS. */
const INDIFFERENT_TO_INODE_ORDER = [TMPFS, 0x6969, 0xff534d42];

/** The most that an extended attribute, or a list of them, can take. */
const RESULT_BYTES = 64 << 10;
/** How much of a listing is read at once: about a millisecond's worth of entries. */
const LISTING_BYTES = 32 << 10;

/** Binds the calls, and throws if the C library lacks one. */
export function linuxFileSystem({ koffi, bind, checked }: Libc): FileSystem {
  const openat = bind('int openat(int, uintptr_t, int)');
  const close = bind('int close(int)');
  const getdents = bind('long getdents64(int, uintptr_t, size_t)');
  const statx = bind('int statx(int, uintptr_t, int, uint32_t, uintptr_t)');
  const fstatfs = bind('int fstatfs(int, uintptr_t)');
  const unlinkat = bind('int unlinkat(int, uintptr_t, int)');
  const utimensat = bind('int utimensat(int, uintptr_t, uintptr_t, int)');
  const renameat2 = bind('int renameat2(int, uintptr_t, int, uintptr_t, uint32_t)');
  const lseek = bind('long lseek(int, long, int)');
  const copyFileRange = bind('long copy_file_range(int, int64_t *, int, int64_t *, size_t, uint32_t)');
  const listxattr = bind('long listxattr(uintptr_t, uintptr_t, size_t)');
  const llistxattr = bind('long llistxattr(uintptr_t, uintptr_t, size_t)');
  const getxattr = bind('long getxattr(uintptr_t, uintptr_t, uintptr_t, size_t)');
  const setxattr = bind('int setxattr(uintptr_t, uintptr_t, uintptr_t, size_t, int)');
  const removexattr = bind('int removexattr(uintptr_t, uintptr_t)');
  const accountLookups = {
    user: bind('int getpwuid_r(uint32_t, uintptr_t, uintptr_t, size_t, uintptr_t)'),
    group: bind('int getgrgid_r(uint32_t, uintptr_t, uintptr_t, size_t, uintptr_t)'),
  };

  // One buffer serves all calls: room for a result, and then for two paths.
  const bytes = Buffer.allocUnsafeSlow(RESULT_BYTES + 2 * PATH_MAX);
  const words = new Uint32Array(bytes.buffer);
  const longs = new BigInt64Array(bytes.buffer);
  const result = Number(koffi.address(bytes));

  function pathPointer(path: BytePath, slot = 0): number {
    const start = RESULT_BYTES + slot * PATH_MAX;
    // The system refuses a path that fills its slot, before reading past it.
    const length = Math.min(path.length, PATH_MAX);
    if (length > SHORT_PATH) bytes.write(path, start, length, 'latin1');
    else for (let index = 0; index < length; index++) bytes[start + index] = path.charCodeAt(index);
    if (length < PATH_MAX) bytes[start + length] = 0;
    return result + start;
  }

  class LinuxBase implements LookupBase {
    protected readonly descriptor: number;

    constructor(descriptor: number) {
      this.descriptor = descriptor;
    }

    openFolder(name: BytePath, follow: boolean): FolderHandle {
      const flags = constants.O_DIRECTORY | O_CLOEXEC | (follow ? 0 : constants.O_NOFOLLOW);
      return new LinuxFolder(checked(openat(this.descriptor, pathPointer(name), flags)));
    }

    status(name: BytePath, follow: boolean): Status | undefined {
      const flags = AT_NO_AUTOMOUNT | (follow ? 0 : AT_SYMLINK_NOFOLLOW);
      const outcome = statx(this.descriptor, pathPointer(name), flags, STATX_BASIC_STATS, result);
      if (outcome < 0 && koffi.errno() === system.errno.ENOENT) return undefined;
      checked(outcome);
      return parseStatx(words, longs);
    }

    remove(name: BytePath, isFolder: boolean): void {
      checked(unlinkat(this.descriptor, pathPointer(name), isFolder ? AT_REMOVEDIR : 0));
    }
  }

  class LinuxFolder extends LinuxBase implements FolderHandle {
    read(entries: Entry[]): boolean {
      const size = getdents(this.descriptor, result, LISTING_BYTES);
      // A folder that has been deleted is empty.
      if (size === 0 || (size < 0 && koffi.errno() === system.errno.ENOENT)) return false;
      parseDirents(bytes, words, checked(size), entries);
      return true;
    }

    favoursInodeOrder(): boolean {
      return fstatfs(this.descriptor, result) !== 0 || !INDIFFERENT_TO_INODE_ORDER.includes(words[0]);
    }

    close(): void {
      close(this.descriptor);
    }
  }

  const rangeArguments = (from: number, to: number, offset: number, length: number): unknown[] => {
    return [from, [offset], to, [offset], length, 0];
  };

  return Object.assign(new LinuxBase(AT_FDCWD), {
    setTimes(path, follow, accessed, modified) {
      longs.set([...timespec(accessed), ...timespec(modified)]);
      checked(utimensat(AT_FDCWD, pathPointer(path), result, follow ? 0 : AT_SYMLINK_NOFOLLOW));
    },
    renameWithoutReplacing(from, to) {
      const outcome = renameat2(AT_FDCWD, pathPointer(from), AT_FDCWD, pathPointer(to, 1), RENAME_NOREPLACE);
      // Some file systems do not know the flag.
      if (outcome < 0 && koffi.errno() === system.errno.EINVAL) portableFileSystem.renameWithoutReplacing(from, to);
      else checked(outcome);
    },
    makeNode(path, { kind, mode, major, minor }) {
      // glibc exports `mknod` only from 2.33.
      const mknodat = bind('long syscall(long, long, uintptr_t, long, long)');
      const device = deviceNumber(major, minor);
      checked(mknodat(process.arch === 'x64' ? 259 : 33, AT_FDCWD, pathPointer(path), (kind << 12) | mode, device));
    },
    copyRange: (...range) => copyFileRange(...rangeArguments(...range)),
    copyRangeOffThread: (...range) =>
      new Promise((resolve) => {
        const done = (error: unknown, count: number): void => resolve(error ? -1 : count);
        (copyFileRange as ReturnType<ReturnType<Libc['koffi']['load']>['func']>).async(
          ...rangeArguments(...range),
          done,
        );
      }),
    nextData(descriptor, offset) {
      const found = lseek(descriptor, offset, SEEK_DATA);
      if (found >= 0) return found;
      return koffi.errno() === system.errno.ENXIO ? undefined : offset;
    },
    attributes(path, follow) {
      const list = follow ? listxattr : llistxattr;
      const pointer = pathPointer(path);
      // Most files have none, and the kernel allocates as much as it is offered.
      const size = list(pointer, 0, 0) > 0 ? list(pointer, result, RESULT_BYTES) : 0;
      return size > 0 ? bytes.toString('latin1', 0, size - 1).split('\0') : [];
    },
    copyAttribute(from, to, name) {
      const size = checked(getxattr(pathPointer(from), pathPointer(name, 1), result, RESULT_BYTES));
      checked(setxattr(pathPointer(to), pathPointer(name, 1), result, size, 0));
    },
    removeAttribute(path, name) {
      checked(removexattr(pathPointer(path), pathPointer(name, 1)));
    },
    accountName(of, id) {
      // A pointer to the record, the record, whose first field points to the name, and room for its strings.
      const failure = accountLookups[of](id, result + 8, result + 128, RESULT_BYTES - 128, result);
      if (failure !== 0 || longs[0] === 0n) return portableFileSystem.accountName(of, id);
      return toBytePath(koffi.decode(bytes, 8, 'const char *'));
    },
  } satisfies Omit<FileSystem, keyof LookupBase>);
}

function timespec(time: NewTime): bigint[] {
  if (typeof time === 'string') return [0n, SPECIAL_TIMES[time]];
  const nanoseconds = ((time % SECOND) + SECOND) % SECOND;
  return [(time - nanoseconds) / SECOND, nanoseconds];
}

function deviceNumber(major: number, minor: number): number {
  return (minor & 0xff) + major * 0x100 + (minor >>> 8) * 0x100000;
}

/** Reads a `struct statx`. */
function parseStatx(words: Uint32Array, longs: BigInt64Array): Status {
  return {
    kind: ((words[7] >> 12) & 15) as Kind,
    mode: words[7] & 0o7777,
    links: words[4],
    user: words[5],
    group: words[6],
    inode: BigInt.asUintN(64, longs[4]),
    size: words[11] * 2 ** 32 + words[10],
    blocks: words[13] * 2 ** 32 + words[12],
    accessed: longs[8] * SECOND + BigInt(words[18]),
    changed: longs[12] * SECOND + BigInt(words[26]),
    modified: longs[14] * SECOND + BigInt(words[30]),
    major: words[32],
    minor: words[33],
    device: deviceNumber(words[34], words[35]),
  };
}

/** A `struct linux_dirent64` has its inode at 0, its length at 16, its kind at 18 and its name at 19. */
function parseDirents(bytes: Buffer, words: Uint32Array, size: number, entries: Entry[]): void {
  const text = bytes.toString('latin1', 0, size);
  for (let record = 0; record < size; ) {
    const end = record + (words[(record >> 2) + 4] & 0xffff);
    // Records are padded to 8 bytes, so the name's terminator is among the last 8.
    let nameEnd = Math.max(record + 19, end - 8);
    while (bytes[nameEnd] !== 0) nameEnd++;
    const inode = words[(record >> 2) + 1] * 2 ** 32 + words[record >> 2];
    entries.push({ name: text.slice(record + 19, nameEnd), kind: bytes[record + 18] as Kind, inode });
    record = end;
  }
}
