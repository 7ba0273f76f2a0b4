// Calls libc directly: a listing makes no object for each entry, and a file is opened by its name in an open folder.
import { constants, lstatSync } from 'node:fs';
import { createRequire } from 'node:module';
import { getSystemErrorName } from 'node:util';
import { kernel } from '../runtime/kernel.js';
import { type BytePath, isAscii, toFsPath } from './byte-path.js';
import {
  type FileReader,
  FileType,
  fileTypeOf,
  type Listing,
  OPEN_FILE_FLAGS,
  type OpenFolder,
} from './file-reader.js';

const AT_FDCWD = -100;
const O_CLOEXEC = 0o2000000;

// struct linux_dirent64
const RECORD_LENGTH = 16;
const RECORD_TYPE = 18;
const RECORD_NAME = 19;
const DT_UNKNOWN = 0;
const TYPES: Record<number, FileType | undefined> = { 4: FileType.Dir, 8: FileType.File, 10: FileType.Symlink };

/** ext2 to ext4, XFS, Btrfs, tmpfs, overlayfs, F2FS and ZFS. On /proc or FUSE, a short read can come mid-file. */
const DISK_FILE_SYSTEMS = new Set([0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0xf2f52010, 0x2fc12fc1]);

/** Throws if koffi or one of the functions is missing. */
export function createLinuxReader(): FileReader {
  const koffi = createRequire(import.meta.url)('koffi') as typeof import('koffi');
  const libc = koffi.load('libc.so.6');
  const openat = libc.func('int openat(int, const char *, int)');
  const pread = libc.func('long pread(int, uintptr_t, size_t, long)');
  const getdents = libc.func('long getdents64(int, uintptr_t, size_t)');
  const fstatfs = libc.func('int fstatfs(int, uintptr_t)');
  const close = libc.func('int close(int)');

  const scratch = Buffer.allocUnsafeSlow(64 << 10);
  const scratchAddress = Number(koffi.address(scratch));
  let mappedMemory: Buffer | undefined;
  let memoryAddress = 0;

  function checked(result: number): number {
    if (result >= 0) return result;
    const errno = -koffi.errno();
    const code = getSystemErrorName(errno);
    throw Object.assign(new Error(code), { code, errno });
  }

  function open(folder: number, path: BytePath, flags: number): number {
    return checked(openat(folder, isAscii(path) ? path : Buffer.from(`${path}\0`, 'latin1'), flags | O_CLOEXEC));
  }

  function openFolder(path: BytePath): OpenFolder {
    const folder = open(AT_FDCWD, path, constants.O_RDONLY | constants.O_DIRECTORY);
    let onDisk: boolean | undefined;
    return {
      list() {
        const listing: Listing = { names: [], types: [] };
        for (;;) {
          const size = checked(getdents(folder, scratchAddress, scratch.length));
          if (size === 0) return listing;
          addRecords(listing, path, scratch, size);
        }
      },
      openFile: (name) => open(folder, name, OPEN_FILE_FLAGS),
      shortReadMeansEnd() {
        onDisk ??= fstatfs(folder, scratchAddress) === 0 && DISK_FILE_SYSTEMS.has(scratch.readUInt32LE(0));
        return onDisk;
      },
      close: () => void close(folder),
    };
  }

  function read(descriptor: number, address: number, length: number, position: number): number {
    const memory = kernel().bytes;
    if (memory !== mappedMemory) {
      mappedMemory = memory;
      memoryAddress = Number(koffi.address(memory));
    }
    // Nothing below this call checks bounds.
    if (address <= 0 || address + length > memory.length)
      throw new RangeError('A read would leave the kernel’s memory');
    return checked(pread(descriptor, memoryAddress + address, length, position));
  }

  return { openFolder, read, close };
}

function addRecords(listing: Listing, folder: BytePath, records: Buffer, size: number): void {
  const text = records.toString('latin1', 0, size);
  for (let start = 0, end = 0; start < size; start = end) {
    end = start + records[start + RECORD_LENGTH] + (records[start + RECORD_LENGTH + 1] << 8);
    // Records are padded to 8 bytes, so the name's terminator is among the last 8.
    let nameEnd = Math.max(start + RECORD_NAME, end - 8);
    while (records[nameEnd] !== 0) nameEnd++;
    const name = text.slice(start + RECORD_NAME, nameEnd);
    const kind = records[start + RECORD_TYPE];
    const type = kind === DT_UNKNOWN ? lookUpType(folder + name) : TYPES[kind];
    if (!type || (type === FileType.Dir && (name === '.' || name === '..'))) continue;
    listing.names.push(name);
    listing.types.push(type);
  }
}

function lookUpType(path: BytePath): FileType | undefined {
  const stats = lstatSync(toFsPath(path), { throwIfNoEntry: false });
  return stats && fileTypeOf(stats);
}
