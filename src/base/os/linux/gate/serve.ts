// The gate's thread. It takes the calls that seccomp reports one at a time, so nothing in the sandbox can change a path
// between its check and its use.
import { constants } from 'node:os';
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
const [LOCK_EX, LOCK_NB, LOCK_UN] = [2, 4, 8];
const POLLIN = 1;
/** How often a call that would block, or that came during a pause, is tried again. */
const RETRY_MS = 5;
const FAILED_STATUS = 70;

/** Never returns. It changes nothing while another process holds the file at `GATE_DESCRIPTORS.lock`. */
export function serveGate(listener: number, rules: GateRules): never {
  const native = bindNative();
  const { ioctl, flock, checked } = native;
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
  let waiting: Caller[] = [];

  function perform(caller: Caller): Outcome {
    // Calls are received during a pause too. Until then any signal interrupts one, which programs do not expect of `mkdir`.
    if (flock(GATE_DESCRIPTORS.lock, LOCK_EX | LOCK_NB) < 0) return 'later';
    try {
      const outcome = (handlers.get(caller.call) as (caller: Caller) => Outcome)(caller);
      if (outcome === 'later') caller.throwIfSignalled();
      return outcome;
    } finally {
      flock(GATE_DESCRIPTORS.lock, LOCK_UN);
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
      if (outcome === 'later') return void waiting.push(caller);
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
    for (let retriedAt = 0; ; ) {
      if (waiting.length === 0 || native.poll(Int32Array.of(listener, POLLIN), 1, RETRY_MS) > 0) {
        const notification = Buffer.alloc(NOTIFICATION_BYTES);
        if (ioctl(listener, RECV, notification) === 0) answer(new Caller(notification, native));
      }
      if (waiting.length === 0 || performance.now() - retriedAt < RETRY_MS) continue;
      retriedAt = performance.now();
      const due = waiting.filter((caller) => ioctl(listener, ID_VALID, about(caller)) === 0);
      waiting = [];
      due.forEach(answer);
    }
  } finally {
    // Without this thread every change in the sandbox would wait for ever.
    native.exit(FAILED_STATUS);
  }
}
