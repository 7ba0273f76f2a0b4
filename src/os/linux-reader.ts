// Calls libc directly: a listing makes no object for each entry, and a file is opened by its name in an open folder.
import { constants, lstatSync } from 'node:fs';
import { createRequire } from 'node:module';
import { getSystemErrorName } from 'node:util';
import { checkpoint } from '../runtime/checkpoint.js';
import { KernelBuffer, kernel } from '../runtime/kernel.js';
import { type BytePath, toFsPath } from './byte-path.js';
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
const STATFS_BYTES = 120;

// struct linux_dirent64
const RECORD_LENGTH = 16;
const RECORD_TYPE = 18;
const RECORD_NAME = 19;
const DT_UNKNOWN = 0;
const TYPES: Record<number, FileType | undefined> = { 4: FileType.Dir, 8: FileType.File, 10: FileType.Symlink };

/** ext2 to ext4, XFS, Btrfs, tmpfs, overlayfs, F2FS and ZFS. On /proc or FUSE, a short read can come mid-file. */
const DISK_FILE_SYSTEMS = new Set([0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0xf2f52010, 0x2fc12fc1]);

const LISTING_BYTES = 32 << 10;
const records = new KernelBuffer();
const sortTable = new KernelBuffer();
/** Room for a `struct statfs`, or for a path and its terminator. */
const argument = new KernelBuffer();

/** The constructor throws if koffi or one of the functions is missing. */
export class LinuxReader implements FileReader {
  private readonly koffi = createRequire(import.meta.url)('koffi') as typeof import('koffi');
  private readonly libc = this.koffi.load('libc.so.6');
  private readonly openat = this.libc.func('int openat(int, uintptr_t, int)');
  private readonly pread = this.libc.func('long pread(int, uintptr_t, size_t, long)');
  private readonly getdents = this.libc.func('long getdents64(int, uintptr_t, size_t)');
  private readonly fstatfs = this.libc.func('int fstatfs(int, uintptr_t)');
  readonly close: (descriptor: number) => void = this.libc.func('int close(int)');
  private memory: Buffer | undefined;
  private memoryAddress = Number.NaN;

  openFolder(path: BytePath): OpenFolder {
    return new LinuxFolder(this, path);
  }

  read(descriptor: number, address: number, length: number, position: number): number {
    return this.checked(this.pread(descriptor, this.pointer(address, length), length, position));
  }

  open(folder: number, path: BytePath, flags: number): number {
    const address = argument.reserve(path.length + 1);
    const { bytes } = kernel();
    for (let index = 0; index < path.length; index++) bytes[address + index] = path.charCodeAt(index);
    bytes[address + path.length] = 0;
    return this.checked(this.openat(folder, this.pointer(address, path.length + 1), flags | O_CLOEXEC));
  }

  /** Reads all of a folder's records into `records`, and returns their size. */
  readRecords(folder: number): number {
    for (let size = 0, capacity = LISTING_BYTES * 2; ; ) {
      if (size + LISTING_BYTES > capacity) capacity *= 2;
      const pointer = this.pointer(records.reserve(capacity, size) + size, LISTING_BYTES);
      const length = this.checked(this.getdents(folder, pointer, LISTING_BYTES));
      if (length === 0) return size;
      if (size > 0) checkpoint();
      size += length;
    }
  }

  isOnDisk(folder: number): boolean {
    const address = argument.reserve(STATFS_BYTES);
    if (this.fstatfs(folder, this.pointer(address, STATFS_BYTES)) !== 0) return false;
    return DISK_FILE_SYSTEMS.has(kernel().words[address >> 2] >>> 0);
  }

  /** The process's address for a stretch of the kernel's memory. Nothing after this checks bounds. */
  private pointer(address: number, length: number): number {
    const { bytes } = kernel();
    if (bytes !== this.memory) {
      this.memory = bytes;
      this.memoryAddress = Number(this.koffi.address(bytes));
    }
    if (!(address > 0 && address + length <= bytes.length)) throw new RangeError('Outside the kernel’s memory');
    return this.memoryAddress + address;
  }

  private checked(result: number): number {
    if (result >= 0) return result;
    const errno = -this.koffi.errno();
    const code = getSystemErrorName(errno);
    throw Object.assign(new Error(code), { code, errno });
  }
}

class LinuxFolder implements OpenFolder {
  private readonly reader: LinuxReader;
  private readonly path: BytePath;
  private readonly descriptor: number;
  private onDisk: boolean | undefined;

  constructor(reader: LinuxReader, path: BytePath) {
    this.reader = reader;
    this.path = path;
    this.descriptor = reader.open(AT_FDCWD, path, constants.O_RDONLY | constants.O_DIRECTORY);
  }

  list(): Listing {
    const size = this.reader.readRecords(this.descriptor);
    return parseRecords(this.path, records.reserve(size), size);
  }

  openFile(name: BytePath): number {
    return this.reader.open(this.descriptor, name, OPEN_FILE_FLAGS);
  }

  shortReadMeansEnd(): boolean {
    this.onDisk ??= this.reader.isOnDisk(this.descriptor);
    return this.onDisk;
  }

  close(): void {
    this.reader.close(this.descriptor);
  }
}

function parseRecords(folder: BytePath, start: number, size: number): Listing {
  // A record has at least 24 bytes, and the sort needs 8 for each.
  const table = sortTable.reserve(size >> 1) >> 2;
  const { bytes, words, call } = kernel();
  const endOf = (record: number): number =>
    record + bytes[record + RECORD_LENGTH] + (bytes[record + RECORD_LENGTH + 1] << 8);
  let count = 0;
  for (let record = start; record < start + size; record = endOf(record)) words[table + count++] = record + RECORD_NAME;
  call.sortStrings(table << 2, count);
  const text = bytes.toString('latin1', start, start + size);
  const listing: Listing = { names: [], types: [] };
  for (let index = 0; index < count; index++) {
    const record = words[table + index] - RECORD_NAME;
    // Records are padded to 8 bytes, so the name's terminator is among the last 8.
    let nameEnd = Math.max(record + RECORD_NAME, endOf(record) - 8);
    while (bytes[nameEnd] !== 0) nameEnd++;
    const name = text.slice(record + RECORD_NAME - start, nameEnd - start);
    const kind = bytes[record + RECORD_TYPE];
    const type = kind === DT_UNKNOWN ? lookUpType(folder + name) : TYPES[kind];
    if (!type || (type === FileType.Dir && (name === '.' || name === '..'))) continue;
    listing.names.push(name);
    listing.types.push(type);
  }
  return listing;
}

function lookUpType(path: BytePath): FileType | undefined {
  const stats = lstatSync(toFsPath(path), { throwIfNoEntry: false });
  return stats && fileTypeOf(stats);
}
