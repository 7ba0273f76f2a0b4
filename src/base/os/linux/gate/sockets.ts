// Binds and connects a sandbox's sockets. A read-only mount does not keep a program from a Unix socket, so the gate lets it
// reach only those that the sandbox has made. Abstract names and all other addresses belong to its network namespace.
import { closeSync, constants, fstatSync, openSync, type Stats } from 'node:fs';
import { constants as system } from 'node:os';
import { basename, dirname } from 'node:path';
import { systemError } from '../../../runtime/system-error.js';
import { type BytePath, toFsPath } from '../../byte-path.js';
import { cString } from '../../posix/calls.js';
import { AT_FDCWD } from '../constants.js';
import { AF_UNIX } from '../syscall-filter.js';
import { type Caller, O_PATH } from './caller.js';
import type { Native } from './native.js';

const [F_GETFL, F_SETFL] = [3, 4];
const MAX_ADDRESS_BYTES = 128;
const MAX_NAME_BYTES = 107;
const WOULD_WAIT = [system.errno.EINPROGRESS, system.errno.EALREADY, system.errno.EAGAIN];

const identityOf = ({ dev, ino }: Stats) => `${dev} ${ino}`;
const pin = (path: BytePath) => openSync(toFsPath(path), O_PATH | constants.O_NOFOLLOW);
const addressOf = (path: BytePath) => Buffer.concat([Buffer.of(AF_UNIX, 0), cString(path)]);

export class Sockets {
  readonly #native: Native;
  /** The sandbox's own, by identity. Each is held open, so that no other file can get its inode. */
  readonly #own = new Map<string, number>();

  constructor(native: Native) {
    this.#native = native;
  }

  /** `make` checks a new name, and runs the call that makes it. */
  bind(caller: Caller, make: (path: BytePath, call: () => number) => void): undefined {
    const { bind, chdir, checked } = this.#native;
    const { socket, address, name } = this.#argumentsOf(caller);
    const bindTo = (bytes: Buffer) => bind(socket, bytes, bytes.length);
    if (!name) return void checked(bindTo(address));
    const { path } = caller.resolve(AT_FDCWD, name, false);
    checked(chdir(cString(dirname(path))));
    make(path, () => bindTo(addressOf(path.length > MAX_NAME_BYTES ? basename(path) : path)));
    for (const [identity, held] of this.#own)
      if (fstatSync(held).nlink === 0 && this.#own.delete(identity)) closeSync(held);
    const held = pin(path);
    this.#own.set(identityOf(fstatSync(held)), held);
  }

  connect(caller: Caller): 'later' | undefined {
    const { connect, fcntl, koffi } = this.#native;
    const { socket, address: given, name } = this.#argumentsOf(caller);
    const address = name ? this.#ownAddress(caller, name) : given;
    const attempt = () => (connect(socket, address, address.length) < 0 ? koffi.errno() : 0);
    const flags = fcntl(socket, F_GETFL, 0);
    const mustWait = (errno: number) => !(flags & constants.O_NONBLOCK) && WOULD_WAIT.includes(errno);
    // The gate must not wait. On the loopback a second try mostly has the result of the first.
    fcntl(socket, F_SETFL, flags | constants.O_NONBLOCK);
    let errno = attempt();
    if (mustWait(errno)) errno = attempt();
    fcntl(socket, F_SETFL, flags);
    if (mustWait(errno)) return 'later';
    if (errno) throw systemError(errno);
    return undefined;
  }

  #ownAddress(caller: Caller, name: BytePath): Buffer {
    const held = caller.hold(pin(caller.resolve(AT_FDCWD, name, true).path));
    const stats = fstatSync(held);
    if (!this.#own.has(identityOf(stats))) throw systemError(stats.isSocket() ? 'EPERM' : 'ECONNREFUSED');
    return addressOf(`/proc/self/fd/${held}`);
  }

  /** `name` is the path in a Unix socket's address, if it has one. */
  #argumentsOf(caller: Caller): { socket: number; address: Buffer; name: BytePath } {
    const { pidfdOpen, pidfdGetfd, checked } = this.#native;
    const owner = caller.hold(checked(pidfdOpen(Number(caller.status('Tgid')), 0)));
    const socket = caller.hold(checked(pidfdGetfd(owner, caller.int(0), 0)));
    const length = caller.int(2);
    if (length < 2 || length > MAX_ADDRESS_BYTES) throw systemError('EINVAL');
    const address = Buffer.from(caller.bytes(1, length));
    const name = address.readUInt16LE() === AF_UNIX ? address.toString('latin1', 2).split('\0')[0] : '';
    return { socket, address, name };
  }
}
