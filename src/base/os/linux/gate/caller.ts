// A thread that waits for the gate: its call's arguments, and the files that its paths lead to.
import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { constants } from 'node:os';
import { systemError } from '../../../runtime/system-error.js';
import { type BytePath, MAX_PATH_BYTES } from '../../byte-path.js';
import { cString } from '../../posix/calls.js';
import { AT_FDCWD } from '../constants.js';
import type { Native } from './native.js';

export const O_PATH = 0x200000;
const MAX_LINKS = 40;
const PAGE_BYTES = 4096n;
/** Where `struct seccomp_notif` has each value. */
const NOTIFICATION = { id: 0, pid: 8, nr: 16, args: 32 };
const DESCRIPTOR_LINK = /^\/proc\/[^/]+\/(task\/\d+\/)?fd\/\d+$/;

const scratch = Buffer.alloc(MAX_PATH_BYTES);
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

  string(index: number): BytePath {
    const bytes = this.bytes(index, MAX_PATH_BYTES);
    const end = bytes.indexOf(0);
    if (end < 0) throw systemError('ENAMETOOLONG');
    return bytes.toString('latin1', 0, end);
  }

  /** A field of the thread's status, as it is written there. */
  status(name: 'Umask' | 'Tgid'): string {
    return /\d+/.exec(this.#read('status').split(`\n${name}:`)[1])?.[0] as string;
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
    const ahead = namesIn(given[0] === '/' ? given : `${this.#folderOf(folder)}/${given}`);
    let current = '';
    for (let links = 0; ahead.length > 0; ) {
      let name = ahead.pop() as string;
      const isLast = ahead.length === 0;
      if (current === '/proc') name = this.#inProcesses(name);
      const next = `${current}/${name}`;
      if (isLast && !followsLast) current = next;
      else if (name === '..') current = current.slice(0, Math.max(0, current.lastIndexOf('/')));
      else if (name !== '.') {
        const target = this.#linkAt(next, isLast);
        if (target === undefined) current = next;
        else {
          const nameless = isLast && DESCRIPTOR_LINK.test(next) && this.#holdIfNameless(next);
          if (nameless) return nameless;
          if (++links > MAX_LINKS) throw systemError('ELOOP');
          if (target[0] === '/') current = '';
          ahead.push(...namesIn(target));
        }
      }
    }
    const path = current || '/';
    return { path, argument: cString(given.endsWith('/') ? `${path}/` : path) };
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

  #folderOf(descriptor: number): BytePath {
    const path = this.#linkAt(`/proc/${this.thread}/${descriptor === AT_FDCWD ? 'cwd' : `fd/${descriptor}`}`, true);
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
    if ((stats.isFile() || stats.isDirectory() || stats.isSymbolicLink()) && stats.nlink > 0) return undefined;
    const path = `/proc/self/fd/${descriptor}`;
    return { path, argument: cString(path), isNameless: true };
  }
}

/** The last comes first. */
function namesIn(path: BytePath): string[] {
  return path.split('/').filter(Boolean).reverse();
}
