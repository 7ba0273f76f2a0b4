// Calls libc directly: a listing makes no object for each entry, and a file is opened by its name in an open folder.
import { constants, lstatSync } from 'node:fs';
import { checkpoint } from '../../runtime/checkpoint.js';
import { KernelBuffer, kernel } from '../../runtime/kernel.js';
import { type BytePath, toFsPath } from '../byte-path.js';
import { STAMP_LENGTH, Stamp } from '../file-stamp.js';
import {
  type FileReader,
  type FileType,
  fileTypeOf,
  type Listing,
  OPEN_FILE_FLAGS,
  type OpenFolder,
} from '../interface.js';
import type { Libc } from '../libc.js';
import {
  AT_FDCWD,
  AT_SYMLINK_NOFOLLOW,
  DISK_FILE_SYSTEMS,
  O_CLOEXEC,
  STATFS_BYTES,
  STATX_BASIC_STATS,
} from './constants.js';

const AT_EMPTY_PATH = 0x1000;
const ENOENT = 2;

// struct statx, in 32-bit words
const STATX_BYTES = 256;
const STATX_LINKS = 4;
const STATX_MODE = 7;
const STATX_INODE = 8;
const STATX_SIZE = 10;
const STATX_CTIME = 24;
const STATX_MTIME = 28;

const UNKNOWN_TYPE = 0 as FileType;

const LISTING_BYTES = 32 << 10;
const records = new KernelBuffer();
const sortTable = new KernelBuffer();
const sorted = new KernelBuffer();
/** Room for a `struct statfs`, or for a path and its terminator. */
const argument = new KernelBuffer();
const status = new KernelBuffer();

type Call = ReturnType<Libc['bind']>;

/** The constructor throws if one of the functions is missing. */
export class LinuxReader implements FileReader {
  readonly close: (descriptor: number) => void;
  private readonly koffi: Libc['koffi'];
  private readonly checked: Libc['checked'];
  private readonly openat: Call;
  private readonly pread: Call;
  private readonly getdents: Call;
  private readonly fstatfs: Call;
  private readonly statx: Call;
  private memory: Buffer | undefined;
  private memoryAddress = Number.NaN;

  constructor({ koffi, bind, checked }: Libc) {
    this.koffi = koffi;
    this.checked = checked;
    this.openat = bind('int openat(int, uintptr_t, int)');
    this.pread = bind('long pread(int, uintptr_t, size_t, long)');
    this.getdents = bind('long getdents64(int, uintptr_t, size_t)');
    this.fstatfs = bind('int fstatfs(int, uintptr_t)');
    this.statx = bind('int statx(int, uintptr_t, int, uint32_t, uintptr_t)');
    this.close = bind('int close(int)');
  }

  openFolder(path: BytePath): OpenFolder {
    return new LinuxFolder(this, path);
  }

  read(descriptor: number, address: number, length: number, position: number): number {
    return this.checked(this.pread(descriptor, this.pointer(address, length), length, position));
  }

  open(folder: number, path: BytePath, flags: number): number {
    return this.checked(this.openat(folder, this.pathPointer(path), flags | O_CLOEXEC));
  }

  /** Writes the stamp of an open file, or with `name`, of that entry in an open folder. Returns its mode. */
  stamp(descriptor: number, stamps: Float64Array, at: number, name: BytePath = ''): number {
    const address = status.reserve(STATX_BYTES);
    const path = this.pathPointer(name);
    this.checked(
      this.statx(
        descriptor,
        path,
        AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
        STATX_BASIC_STATS,
        this.pointer(address, STATX_BYTES),
      ),
    );
    copyStamp(address, stamps, at);
    return kernel().words[(address >> 2) + STATX_MODE] & 0xffff;
  }

  stampPath(path: BytePath, stamps: Float64Array, at: number): void {
    const address = status.reserve(STATX_BYTES);
    const name = this.pathPointer(path);
    if (this.statx(AT_FDCWD, name, 0, STATX_BASIC_STATS, this.pointer(address, STATX_BYTES)) === 0)
      copyStamp(address, stamps, at);
    else stamps.fill(this.koffi.errno() === ENOENT ? 0 : Number.NaN, at, at + STAMP_LENGTH);
  }

  /** Reads all of a folder's records into `records`, and returns their size. */
  readRecords(folder: number): number {
    for (let size = 0, capacity = LISTING_BYTES * 2; ; ) {
      if (size + LISTING_BYTES > capacity) capacity *= 2;
      const pointer = this.pointer(records.reserve(capacity, size) + size, LISTING_BYTES);
      const length = this.checked(this.getdents(folder, pointer, LISTING_BYTES));
      if (length === 0) return size;
      checkpoint();
      size += length;
    }
  }

  isOnDisk(folder: number): boolean {
    const address = argument.reserve(STATFS_BYTES);
    if (this.fstatfs(folder, this.pointer(address, STATFS_BYTES)) !== 0) return false;
    return DISK_FILE_SYSTEMS.has(kernel().words[address >> 2] >>> 0);
  }

  private pathPointer(path: BytePath): number {
    const address = argument.reserve(path.length + 1);
    const { bytes } = kernel();
    for (let index = 0; index < path.length; index++) bytes[address + index] = path.charCodeAt(index);
    bytes[address + path.length] = 0;
    return this.pointer(address, path.length + 1);
  }

  /**
   * Turns an address in the WebAssembly kernel's memory into a C pointer. This is the last check of bounds before the
   * call.
   */
  private pointer(address: number, length: number): number {
    const { bytes } = kernel();
    if (bytes !== this.memory) {
      this.memory = bytes;
      this.memoryAddress = Number(this.koffi.address(bytes));
    }
    if (!(address > 0 && address + length <= bytes.length)) throw new RangeError('Outside the kernel’s memory');
    return this.memoryAddress + address;
  }
}

/** Converts the `struct statx` at `address`. */
function copyStamp(address: number, stamps: Float64Array, at: number): void {
  const { words } = kernel();
  const first = address >> 2;
  stamps[at + Stamp.Inode] = (words[first + STATX_INODE + 1] >>> 0) * 2 ** 32 + (words[first + STATX_INODE] >>> 0);
  stamps[at + Stamp.Size] = signed64(words, first + STATX_SIZE);
  stamps[at + Stamp.Mtime] = milliseconds(words, first + STATX_MTIME);
  stamps[at + Stamp.Ctime] = milliseconds(words, first + STATX_CTIME);
  stamps[at + Stamp.Links] = words[first + STATX_LINKS];
}

function signed64(words: Int32Array, at: number): number {
  return words[at + 1] * 2 ** 32 + (words[at] >>> 0);
}

/** Converts a timestamp with the same rounding as `node:fs`, so that stamps from both compare equal. */
function milliseconds(words: Int32Array, at: number): number {
  return signed64(words, at) * 1e3 + words[at + 2] / 1e6;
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

  stamp(name: BytePath, stamps: Float64Array, at: number): number {
    return this.reader.stamp(this.descriptor, stamps, at, name);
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
  const table = sortTable.reserve(size >> 1);
  const output = sorted.reserve(size);
  const { bytes, words, call } = kernel();
  const count = call.listRecords(start, size, table, output);
  const namesEnd = output + 4 + words[output >> 2];
  const names = count === 0 ? [] : bytes.toString('latin1', output + 4, namesEnd).split('/');
  const types: FileType[] = [];
  for (let index = 0; index < count; index++) types.push(bytes[namesEnd + index] as FileType);
  return types.includes(UNKNOWN_TYPE) ? withTypesLookedUp(folder, names, types) : { names, types };
}

/** Some file systems list no types. */
function withTypesLookedUp(folder: BytePath, names: BytePath[], types: FileType[]): Listing {
  const listing: Listing = { names: [], types: [] };
  names.forEach((name, index) => {
    const stats = types[index] ? undefined : lstatSync(toFsPath(folder + name), { throwIfNoEntry: false });
    const type = stats ? fileTypeOf(stats) : types[index];
    if (!type) return;
    listing.names.push(name);
    listing.types.push(type);
  });
  return listing;
}
