// What each platform implements: reading trees, file operations, watching, starting programs and listing processes.
// `linux/`, `darwin/` and `windows/` call the system directly, `posix/` is what the first two share, and `portable/`
// needs only Node. The modules beside this one choose among them at first use, and only those are imported from outside.
// Failures throw as they do in `node:fs`.
import { constants, type Stats } from 'node:fs';
import type { Socket } from 'node:net';
import type { BytePath } from './byte-path.js';

// Reading trees

export const FileType = { File: 1, Dir: 2, Symlink: 3 } as const;
export type FileType = (typeof FileType)[keyof typeof FileType];

/** A folder's entries, sorted by the bytes of their names. Devices, sockets and FIFOs are left out. */
export interface Listing {
  names: BytePath[];
  types: FileType[];
}

export interface OpenFolder {
  list(): Listing;
  openFile(name: BytePath): number;
  /** Writes an entry's stamp (see file-stamp.ts) into `stamps`, from index `at`. Returns its mode. */
  stamp(name: BytePath, stamps: Float64Array, at: number): number;
  /** True where a read that returns less than was asked has reached the end, which saves a call for each file. */
  shortReadMeansEnd(): boolean;
  close(): void;
}

/** The few calls that a walk makes for every folder and file. */
export interface FileReader {
  /** The path is absolute and ends with `/`. */
  openFolder(path: BytePath): OpenFolder;
  /** Reads straight into the WebAssembly kernel's memory, at `address`. */
  read(descriptor: number, address: number, length: number, position: number): number;
  /** Writes an open file's stamp into `stamps`, from index `at`. */
  stamp(descriptor: number, stamps: Float64Array, at: number): void;
  /** Writes the stamp of what a path leads to: zeros if nothing is there, and `NaN` if that cannot be told. */
  stampPath(path: BytePath, stamps: Float64Array, at: number): void;
  close(descriptor: number): void;
}

/**
 * Writes a stamp for each name into `stamps`, from index `at`, and returns the index after the last. An empty name, or an entry
 * that cannot be reached, gets `NaN`. The folder's path is absolute and ends with `/`, and each name ends with NUL.
 */
export type StampEntries = (folder: BytePath, names: BytePath, stamps: Float64Array, at: number) => number;

/**
 * The flags for opening a listed file. If it has since become a FIFO or a link, that neither blocks nor leaves the
 * tree.
 */
export const OPEN_FILE_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;

export function fileTypeOf(entry: Pick<Stats, 'isFile' | 'isDirectory' | 'isSymbolicLink'>): FileType | undefined {
  if (entry.isFile()) return FileType.File;
  if (entry.isDirectory()) return FileType.Dir;
  return entry.isSymbolicLink() ? FileType.Symlink : undefined;
}

// File operations

/** A file's type, as in the top four bits of its mode and in a folder's entries. */
export const Kind = { Unknown: 0, Fifo: 1, Character: 2, Folder: 4, Block: 6, File: 8, Link: 10, Socket: 12 } as const;
export type Kind = (typeof Kind)[keyof typeof Kind];

export interface Entry {
  name: BytePath;
  kind: Kind;
  /** Use it only for ordering. It is 0 where it is not known. */
  inode: number;
}

/** What `stat` gives, with times in nanoseconds. */
export interface Status {
  kind: Kind;
  /** The permission bits, without the kind. */
  mode: number;
  links: number;
  user: number;
  group: number;
  size: number;
  /** The space that it takes, in blocks of 512 bytes. */
  blocks: number;
  device: number;
  inode: bigint;
  /** The numbers of a device file. */
  major: number;
  minor: number;
  accessed: bigint;
  modified: bigint;
  changed: bigint;
}

export type NewTime = bigint | 'now' | 'keep';

/** What names are looked up from, as in `openat`: an open folder, or for absolute paths the file system itself. */
export interface LookupBase {
  openFolder(name: BytePath, follow: boolean): FolderHandle;
  /** Returns undefined if there is no such file. */
  status(name: BytePath, follow: boolean): Status | undefined;
  remove(name: BytePath, isFolder: boolean): void;
}

export interface FolderHandle extends LookupBase {
  /** Adds the next entries, `.` and `..` among them. Returns false at the end. */
  read(entries: Entry[]): boolean;
  /** Whether visiting its files in the order of their inodes is faster on this file system. */
  favoursInodeOrder(): boolean;
  close(): void;
}

/**
 * What the shell's file utilities need and `node:fs` lacks: a folder's own order, calls relative to an open folder, and
 * times to the nanosecond.
 */
export interface FileSystem extends LookupBase {
  setTimes(path: BytePath, follow: boolean, accessed: NewTime, modified: NewTime): void;
  /** Fails with `EEXIST` if `to` is there. */
  renameWithoutReplacing(from: BytePath, to: BytePath): void;
  /** Makes a FIFO, socket or device like `model`. */
  makeNode(path: BytePath, model: Status): void;
  /** Copies inside the kernel, at the same offset in both files. Returns the bytes copied: 0 or less if it did nothing. */
  copyRange(from: number, to: number, offset: number, length: number): number;
  copyRangeOffThread(from: number, to: number, offset: number, length: number): Promise<number>;
  /** Where data next begins in a file with holes, or `undefined` if there is no more. */
  nextData(descriptor: number, offset: number): number | undefined;
  /** The names of a file's extended attributes. */
  attributes(path: BytePath, follow: boolean): BytePath[];
  copyAttribute(from: BytePath, to: BytePath, name: BytePath): void;
  removeAttribute(path: BytePath, name: BytePath): void;
  accountName(of: 'user' | 'group', id: number): BytePath | undefined;
}

// Watching

/** A `content` change leaves a folder's listing as it is, and an `entry` change may not. */
export type ChangeKind = 'content' | 'entry';

export interface WatchEvents {
  /**
   * Reports a change. `name` is empty for the watched folder itself, and is a relative path if the watch is recursive.
   */
  changed(watch: number, name: BytePath, kind: ChangeKind): void;
  /** Reports that some changes were missed, as when the queue overflowed. */
  lost(): void;
  /** If present, it is called in place of `lost` when every watch is known to be still in place. */
  missed?(): void;
}

export interface Watch {
  /** Two paths that lead to the same folder may get the same id. */
  id: number;
  /** Whether `barrier` and `drain` deliver every change made in the folder. Events from other watches are only hints. */
  isExact: boolean;
}

export interface FolderWatcher {
  /** Whether watches are exact on any local disk. */
  readonly canBeExact: boolean;
  /** Why none of its events can be relied on at present. */
  readonly whyUnreliable?: string;
  /**
   * Watches a folder, whose path is absolute and ends with `/`. Returns undefined if a recursive watch already covers
   * it.
   */
  watch(path: BytePath): Watch | undefined;
  /**
   * Watches a file itself, to hear of writes through any of its hard links. Returns undefined if this watcher cannot.
   */
  watchFile(path: BytePath): number | undefined;
  unwatch(id: number): void;
  /** Delivers the queued events now. Otherwise they arrive a little later. */
  drain(): void;
  /**
   * Present where the queue cannot be drained. Resolves once every change that was finished before the call has been
   * delivered, or reported as missed. Returns no promise if there is nothing to wait for.
   */
  barrier?(): Promise<void> | undefined;
  /** With `inBackground` it does not wait for the system to free the watches. */
  close(options?: { inBackground: boolean }): void;
}

// Starting programs

export type Direction = 'read' | 'write';

/** A wait for one event. It keeps Node alive until `unref`. */
export interface Wait {
  unref(): void;
  cancel(): void;
}

/** An open pipe, socket or device. No method blocks. */
export interface Stream {
  /** The descriptor to give to programs, which expect it to block. */
  readonly fd: number;
  /** Returns the number of bytes read: 0 at the end, and undefined if none have come yet. */
  read(into: Buffer, length: number): number | undefined;
  /** Copies the next bytes without consuming them. Returns 0 if there are none, or if it cannot. */
  peek?(into: Buffer, length: number): number;
  /** Returns the number of bytes that there was room for. */
  write(bytes: Buffer): number;
  /** Calls back once, when another try may succeed. Cancel it before `close`. */
  watch(direction: Direction, ready: () => void): Wait;
  close(): void;
}

export type PipeEnds = Record<Direction, Stream>;

export interface Launch {
  path: BytePath;
  argv: readonly BytePath[];
  /** Each is `NAME=value`. */
  environment: readonly BytePath[];
  cwd: BytePath;
  /** Maps each of the program's descriptors to one of ours. Sockets are used only where `openPipe` gives no pipes. */
  descriptors: ReadonlyMap<number, number | Socket>;
  /** Keeps the program in this process's session and group. */
  attached?: boolean;
}

export interface Exit {
  /** 128 + n after signal n. */
  status: number;
  signal?: number;
  /** Processor time, in seconds. */
  cpu?: { user: number; system: number };
}

export interface Child {
  pid: number;
  exited: Promise<Exit>;
  /** Does nothing once the program has ended. */
  signal(signal: number): void;
  unref(): void;
}

export interface TerminalLaunch extends Omit<Launch, 'descriptors' | 'attached'> {
  columns: number;
  rows: number;
}

export interface Terminal {
  child: Child;
  /** Resolves when the child has ended and all its output has been delivered. */
  finished: Promise<void>;
  /** Types into the terminal. What it has no room for yet is queued. */
  write(bytes: Buffer): void;
  resize(columns: number, rows: number): void;
}

/** What starting programs and talking to them needs from the operating system. */
export interface System {
  spawn(launch: Launch): Promise<Child>;
  /** Opens a pipe. Resolves to undefined where this platform cannot make real ones. */
  openPipe(): Promise<PipeEnds | undefined>;
  /** Opens a FIFO or a device without waiting for its other side. */
  openStream(path: BytePath, flags: number): Stream;
  /** Wraps a descriptor that someone else owns. Its flags are left alone, and it is never closed. */
  borrowStream(fd: number): Stream;
  /** Moves a file's offset. */
  seekBy?(fd: number, distance: number): void;
  /** Starts a program in a new terminal, which controls its session. `onOutput` must not keep the bytes. */
  openTerminal(launch: TerminalLaunch, onOutput: (bytes: Buffer) => void): Promise<Terminal>;
}

// Listing processes

export interface ProcessEntry {
  pid: number;
  parent: number;
  group?: number;
  session?: number;
  /** When it started, in milliseconds on the table's clock. With the pid, this identifies the process. */
  started: number;
  /** Whether it has ended and waits to be reaped. */
  isZombie: boolean;
}

/**
 * The machine's processes. For one that has gone or may not be inspected, the methods return undefined or an empty
 * list.
 */
export interface ProcessTable {
  /** Reads entries lazily, so that the caller can yield in the middle of a long list. */
  list(): Iterable<ProcessEntry>;
  /** Lists only the pids. It is present where that is far faster than `list`. */
  pids?(): number[];
  /** Lists without blocking. It is present where the list comes from another program. */
  listInBackground?(): Promise<ProcessEntry[]>;
  find(pid: number): ProcessEntry | undefined;
  args(pid: number): string[];
  /** An environment variable of the process, as it was when its program started. */
  variable(pid: number, name: string): BytePath | undefined;
  executable(pid: number): string | undefined;
  /** The present time on the clock of `started`. */
  now(): number;
}

export function* entriesOf(pids: number[], find: ProcessTable['find']): Iterable<ProcessEntry> {
  for (const pid of pids) {
    const entry = find(pid);
    if (entry) yield entry;
  }
}

export function valueIn(environment: string[], name: string): string | undefined {
  return environment.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** A locale of the C library. */
export interface OpenLocale {
  /** Compares two C strings. */
  collate(a: Buffer, b: Buffer): number;
  decimalPoint: string;
  thousandsSeparator: string;
}
