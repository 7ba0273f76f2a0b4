// The gate's thread. It takes the calls that seccomp reports one at a time, so nothing in the sandbox can change a path
// between its check and its use.
import { constants } from 'node:os';
import { FolderLock } from '../../locks/folder-locks.js';
import { O_CLOEXEC } from '../constants.js';
import { callNumbers, type GatedCall } from '../syscall-filter.js';
import { Caller } from './caller.js';
import { GATE_DESCRIPTORS } from './init.js';
import { bindNative } from './native.js';
import { type GateRules, type Handover, type Outcome, requestHandlers } from './requests.js';

/** The requests of `ioctl` on a listener. */
const [RECV, SEND, ID_VALID, ADDFD, SET_FLAGS] = [0xc0502100, 0xc0182101, 0x40082102, 0x40182103, 0x40082104];
const NOTIFICATION_BYTES = 80;
const [FLAG_CONTINUE, FLAG_SETFD, FLAG_SYNC_WAKE_UP] = [1, 1, 1];
const POLLIN = 1;
/** How often a call that would block, or that came during a pause, is tried again. */
const RETRY_MS = 5;
/** The first wait for the lock. Another gate holds it for about this long. */
const TURN_MS = 0.05;
const FAILED_STATUS = 70;

/** Never returns. It changes nothing while another process has locked one of its folders in the file at `GATE_DESCRIPTORS.lock`. */
export function serveGate(listener: number, rules: GateRules): never {
  const native = bindNative();
  const { ioctl, checked } = native;
  const numbers: Partial<Record<GatedCall, number>> = callNumbers();
  const handlers = new Map(
    Object.entries(requestHandlers(native, rules)).map(([name, handler]) => [numbers[name as GatedCall], handler]),
  );
  /** `struct seccomp_notif_resp` or `struct seccomp_notif_addfd`. Both begin with the call's id. */
  const message = Buffer.alloc(24);
  const about = ({ id }: Caller) => {
    message.fill(0).writeBigUInt64LE(id);
    return message;
  };
  const lock = new FolderLock(GATE_DESCRIPTORS.lock, rules.tops, 'exclusive');
  /** The calls that wait for their turn, and those that would block. */
  const [queued, blocked]: Caller[][] = [[], []];

  function receive(): void {
    const notification = Buffer.alloc(NOTIFICATION_BYTES);
    if (ioctl(listener, RECV, notification) === 0) queued.push(new Caller(notification, native));
  }

  function hasCallWithin(milliseconds: number): boolean {
    const timeout = BigInt64Array.of(0n, BigInt(Math.round(milliseconds * 1e6)));
    return native.ppoll(Int32Array.of(listener, POLLIN), 1, timeout, null) > 0;
  }

  /** It gives up the lock, which it must have. */
  function perform(caller: Caller): Outcome {
    try {
      // The caller may have been killed while it waited, and another have its id.
      checked(ioctl(listener, ID_VALID, about(caller)));
      rules.checkTops();
      const outcome = (handlers.get(caller.call) as (caller: Caller) => Outcome)(caller);
      if (outcome === 'later') caller.throwIfSignalled();
      return outcome;
    } finally {
      lock.unlock();
    }
  }

  function handOver(caller: Caller, { descriptor, closesOnExec, as }: Handover): number {
    const fields = [as ? FLAG_SETFD : 0, descriptor, as ?? 0, closesOnExec ? O_CLOEXEC : 0];
    about(caller);
    for (const [index, value] of fields.entries()) message.writeUInt32LE(value, 8 + index * 4);
    return checked(ioctl(listener, ADDFD, message));
  }

  function answer(caller: Caller): void {
    let [value, error, flags] = [0, 0, 0];
    try {
      const outcome = perform(caller);
      if (outcome === 'later') return void blocked.push(caller);
      if (outcome === 'continue') flags = FLAG_CONTINUE;
      else if (outcome) value = handOver(caller, outcome);
    } catch (failure) {
      error = (failure as NodeJS.ErrnoException).errno || -constants.errno.EIO;
    } finally {
      // Before the caller goes on, since a program cannot be run while anyone has it open for writing.
      caller.release();
    }
    about(caller).writeUInt32LE(value, 8);
    message.writeInt32LE(error, 16);
    message.writeUInt32LE(flags, 20);
    // It fails only if the caller has been killed.
    ioctl(listener, SEND, message);
  }

  Error.stackTraceLimit = 0;
  // From Linux 6.6 on, the caller and this thread then hand one processor back and forth.
  native.ioctlValue(listener, SET_FLAGS, FLAG_SYNC_WAKE_UP);
  try {
    for (let retriedAt = 0, waitMs = 0; ; ) {
      if (queued.length + blocked.length === 0) receive();
      // Until a call is received, any signal interrupts it, which programs do not expect of `mkdir`. So that comes first.
      for (let timeout = queued.length > 0 ? waitMs : RETRY_MS; hasCallWithin(timeout); timeout = 0) receive();
      if (blocked.length > 0 && performance.now() - retriedAt >= RETRY_MS) {
        retriedAt = performance.now();
        queued.push(...blocked.splice(0));
      }
      if (queued.length === 0) continue;
      waitMs = lock.tryLock() ? 0 : Math.min(waitMs * 2 || TURN_MS, RETRY_MS);
      if (waitMs === 0) answer(queued.shift() as Caller);
    }
  } finally {
    // Without this thread every change in the sandbox would wait for ever.
    native.exit(FAILED_STATUS);
  }
}
