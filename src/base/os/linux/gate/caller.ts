// A thread that waits for the gate: its call's arguments, and the files that its paths lead to.
import { closeSync, existsSync, fstatSync, lstatSync, openSync, readSync } from 'node:fs';
import { constants } from 'node:os';
import { resolve } from 'node:path';
import { systemError } from '../../../runtime/system-error.js';
import { type BytePath, MAX_PATH_BYTES, toFsPath } from '../../byte-path.js';
import { cString } from '../../posix/calls.js';
import { AT_FDCWD } from '../constants.js';
import type { Native } from './native.js';

export const O_PATH = 0x200000;
const MAX_LINKS = 40;
/** The kernel turns it into a restart of the call, or into EINTR, as the signal's handler has asked. */
const ERESTARTSYS = 512;
const PAGE_BYTES = 4096n;
/** Where `struct seccomp_notif` has each value. */
const NOTIFICATION = { id: 0, pid: 8, nr: 16, args: 32 };
/** The kernel adds it to the path of an open file whose name is gone. */
const REMOVED = ' (deleted)';
const DESCRIPTOR_LINK = /^\/proc\/[^/]+\/(task\/\d+\/)?fd\/\d+$/;

/** The value of an extended attribute is the longest argument. */
const scratch = Buffer.alloc(64 << 10);
const [local, remote] = [new BigUint64Array(2), new BigUint64Array(4)];

export interface Place {
  /** Absolute, with no link before its last name. */
  path: BytePath;
  /** The same for the kernel, with the slash that it may have ended in. */
  argument: Buffer;
  /** It is a pipe, a device or a deleted file behind a descriptor, and `path` is a link of this process's own to it. */
  isNameless?: boolean;
}

export class Caller {
  readonly id: bigint;
  readonly thread: number;
  readonly call: number;
  readonly #notification: Buffer;
  readonly #native: Native;
  readonly #held: number[] = [];

  constructor(notification: Buffer, native: Native) {
    this.id = notification.readBigUInt64LE(NOTIFICATION.id);
    this.thread = notification.readUInt32LE(NOTIFICATION.pid);
    this.call = notification.readInt32LE(NOTIFICATION.nr);
    this.#notification = notification;
    this.#native = native;
  }

  int(index: number): number {
    return this.#notification.readInt32LE(NOTIFICATION.args + index * 8);
  }

  long(index: number): bigint {
    return this.#notification.readBigUInt64LE(NOTIFICATION.args + index * 8);
  }

  /** Copies what an argument points to, as far as its memory goes. The next call of any caller overwrites the copy. */
  bytes(index: number, length: number): Buffer {
    const { readMemory, checked, koffi } = this.#native;
    const [address, wanted] = [this.long(index), BigInt(length)];
    const inPage = PAGE_BYTES - (address % PAGE_BYTES);
    const first = inPage < wanted ? inPage : wanted;
    local.set([koffi.address(scratch), wanted]);
    remote.set([address, first, address + first, wanted - first]);
    return scratch.subarray(0, checked(readMemory(this.thread, local, 1, remote, 2, 0)));
  }

  /** As `bytes`, for what must be whole. A null pointer stays one. */
  whole(index: number, length: number): Buffer | null {
    if (length > scratch.length) throw systemError('E2BIG');
    if (this.long(index) === 0n) return null;
    const bytes = this.bytes(index, length);
    if (bytes.length < length) throw systemError('EFAULT');
    return bytes;
  }

  string(index: number): BytePath {
    const bytes = this.bytes(index, MAX_PATH_BYTES);
    const end = bytes.indexOf(0);
    if (end < 0) throw systemError('ENAMETOOLONG');
    return bytes.toString('latin1', 0, end);
  }

  /** A field of the thread's status, as it is written there. */
  status(name: 'Umask' | 'Tgid'): string {
    return fieldOf(this.#read('status'), name);
  }

  /** Ends a call that would block, if a signal has come. Only a fatal one wakes a thread that waits for the gate. */
  throwIfSignalled(): void {
    const status = this.#read('status');
    const [own, shared, blocked] = ['SigPnd', 'ShdPnd', 'SigBlk'].map((name) => BigInt(`0x${fieldOf(status, name)}`));
    if (own & ~blocked) throw systemError(ERESTARTSYS);
    if (!(shared & ~blocked) || Number(fieldOf(status, 'Tgid')) !== this.thread) return;
    // If another thread took the signal, the program would see the kernel's own error number.
    throw systemError(fieldOf(status, 'Threads') === '1' ? ERESTARTSYS : 'EINTR');
  }

  /** What `/dev/tty` stands for. A sandbox has only terminals of its own. */
  terminal(): BytePath {
    const fields = this.#read('stat');
    const device = Number(fields.slice(fields.lastIndexOf(')') + 2).split(' ')[4]);
    if (device === 0) throw systemError('ENXIO');
    return `/dev/pts/${(device & 0xff) | ((device >> 12) & 0xfff00)}`;
  }

  /** Follows a path as the thread would. The gate then uses the very text that it has checked, which holds no link. */
  resolve(folder: number, given: BytePath, followsLast: boolean): Place {
    if (given === '') throw systemError('ENOENT');
    const ahead = namesIn(given[0] === '/' ? given : joined(this.#folderOf(folder), given));
    let [current, endsInSlash] = ['', given.endsWith('/')];
    for (let links = 0; ahead.length > 0; ) {
      let name = ahead.pop() as string;
      const isLast = ahead.length === 0;
      if (current === '/proc') name = this.#inProcesses(name);
      const next = `${current}/${name}`;
      // This also fails if what comes before is no folder.
      const target = isLast && !followsLast ? undefined : this.#linkAt(next, isLast);
      if (target !== undefined) {
        const nameless = isLast && DESCRIPTOR_LINK.test(next) && this.#holdIfNameless(next);
        if (nameless) return nameless;
        if (++links > MAX_LINKS) throw systemError('ELOOP');
        if (target[0] === '/') current = '';
        endsInSlash ||= isLast && target.endsWith('/');
        ahead.push(...namesIn(target));
      } else if ((isLast && !followsLast) || (name !== '.' && name !== '..')) current = next;
      else if (name === '..') current = current.slice(0, Math.max(0, current.lastIndexOf('/')));
    }
    const path = current || '/';
    return { path, argument: cString(endsInSlash ? `${path}/` : path) };
  }

  /** The file that one of the thread's descriptors is open on. */
  behind(descriptor: number): Place {
    const link = this.#linkTo(descriptor);
    if (this.#linkAt(link, true) === undefined) throw systemError('EBADF');
    return this.resolve(AT_FDCWD, link, true);
  }

  /** Keeps a descriptor of the gate's until `release`. */
  hold(descriptor: number): number {
    this.#held.push(descriptor);
    return descriptor;
  }

  release(): void {
    for (const descriptor of this.#held.splice(0)) closeSync(descriptor);
  }

  #read(file: string): string {
    const descriptor = this.hold(openSync(`/proc/${this.thread}/${file}`, 'r'));
    return scratch.toString('latin1', 0, readSync(descriptor, scratch));
  }

  #linkTo(descriptor: number): BytePath {
    return `/proc/${this.thread}/${descriptor === AT_FDCWD ? 'cwd' : `fd/${descriptor}`}`;
  }

  #folderOf(descriptor: number): BytePath {
    const path = this.#linkAt(this.#linkTo(descriptor), true);
    if (path?.[0] !== '/') throw systemError(path ? 'ENOTDIR' : 'EBADF');
    return path;
  }

  /** The kernel would let the gate open its own memory and descriptors. */
  #inProcesses(name: string): string {
    if (name === 'self' || name === 'thread-self') return `${this.thread}`;
    if (/^\d+$/.test(name) && existsSync(`/proc/self/task/${name}`)) throw systemError('EACCES');
    return name;
  }

  #linkAt(path: BytePath, mayBeMissing: boolean): BytePath | undefined {
    const { readlink, checked, koffi } = this.#native;
    const length = readlink(cString(path), scratch, scratch.length);
    const errno = length < 0 && koffi.errno();
    if (errno === constants.errno.EINVAL || (mayBeMissing && errno === constants.errno.ENOENT)) return undefined;
    return scratch.toString('latin1', 0, checked(length));
  }

  /** It is held, since the thread's process could put another file at that descriptor. */
  #holdIfNameless(link: BytePath): Place | undefined {
    const descriptor = this.hold(openSync(link, O_PATH));
    const stats = fstatSync(descriptor);
    const path = `/proc/self/fd/${descriptor}`;
    const name = this.#linkAt(path, false) as BytePath;
    // The name by which it was opened may be gone while it has others, as after `O_TMPFILE` and `linkat`.
    const isStillThere = () => lstatSync(toFsPath(name), { throwIfNoEntry: false })?.ino === stats.ino;
    const hasName = stats.nlink > 0 && (!name.endsWith(REMOVED) || isStillThere());
    if (hasName && (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) return undefined;
    return { path, argument: cString(path), isNameless: true };
  }
}

/** A removed folder can still be left by `..`, as in `rm -r ../build; mkdir ../build`. */
function joined(folder: BytePath, relative: BytePath): BytePath {
  const [up] = (folder.endsWith(REMOVED) && /^(\.\.\/+)+/.exec(relative)) || [''];
  return `${up ? resolve(folder, up) : folder}/${relative.slice(up.length)}`;
}

function fieldOf(status: string, name: string): string {
  return /\w+/.exec(status.split(`\n${name}:`)[1])?.[0] as string;
}

/** The last comes first. */
function namesIn(path: BytePath): string[] {
  return path.split('/').filter(Boolean).reverse();
}
