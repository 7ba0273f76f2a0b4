// The main thread of a sandbox's first process. It starts the program under the gate's filter, and reaps orphans.
// As process 1 it takes no signal from the sandbox, and is everyone's ancestor, which Yama asks of one who reads memory.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Worker } from 'node:worker_threads';
import { ifPresent, tolerating } from '../../../runtime/system-error.js';
import { statusOfSignal } from '../../processes/run-program.js';
import { gateFilter, NEW_LISTENER, PR_SET_DUMPABLE, ungatedFilter } from '../syscall-filter.js';
import { bindNative, type Native } from './native.js';

/** What the process is given beside the program's four streams. Descriptor 4 is bubblewrap's. */
export const GATE_DESCRIPTORS = { channel: 5, setup: 6, log: 7, lock: 8 };

const SECCOMP_SET_MODE_FILTER = 1;
/** Without it, a signal could restart a call that the gate has already made. It came with Linux 5.19. */
const WAIT_KILLABLE_RECV = 32;
const [LAST_DESCRIPTOR, CLOSE_RANGE_CLOEXEC] = [0x7fffffff, 4];
const LAST_SIGNAL = 31;
const SIGNAL_BITS = 0x7f;

interface GatedProgram {
  argv: string[];
  env: NodeJS.ProcessEnv;
  /** The thread that calls `serveGate`. It is sent the listener, and answers once it has loaded. */
  server: Worker;
  /** Called before the program starts, unless this system can have no gate. */
  onGated(): void;
}

/** Ends this process with the program's status. */
export async function startBehindGate({ argv: [file, ...args], env, server, onGated }: GatedProgram): Promise<never> {
  const native = bindNative();
  // The others can then neither trace this process nor take its descriptors.
  native.checked(native.prctl(PR_SET_DUMPABLE, 0));
  const listener = installFilter(native);
  if (listener !== undefined) {
    onGated();
    server.postMessage(listener);
  }
  const { channel } = GATE_DESCRIPTORS;
  // Whoever started Underpin may have left descriptors open, which lead out of the sandbox.
  native.closeRange(channel + 1, LAST_DESCRIPTOR, CLOSE_RANGE_CLOEXEC);
  const stdio = [0, 1, 2, 3, 'ignore' as const, channel];
  const child = spawn(file, args, { env: { ...env, NODE_CHANNEL_FD: `${channel}` }, stdio, detached: true });
  child.on('exit', (status, signal) => native.exit(status ?? statusOfSignal(signal as NodeJS.Signals)));
  // Only a signal with a handler reaches process 1, and Node's for SIGUSR1 would open its debugger.
  for (let signal = 1; signal <= LAST_SIGNAL; signal++) native.signal(signal, null);
  await once(server, 'message');
  for (const status = new Int32Array(1); ; ) {
    if (native.waitpid(-1, status, 0) !== child.pid) continue;
    native.exit(status[0] & SIGNAL_BITS ? 128 + (status[0] & SIGNAL_BITS) : status[0] >> 8);
  }
}

/**
 * Filters this thread alone, and returns the listener. There is none under an older kernel, below another listener such as
 * WSL's, or where Yama lets nobody read another's memory.
 */
function installFilter({ seccomp, checked, koffi }: Native): number | undefined {
  const install = (filter: Buffer, flags: number) =>
    checked(
      seccomp(SECCOMP_SET_MODE_FILTER, flags, BigUint64Array.of(BigInt(filter.length / 8), koffi.address(filter))),
    );
  const scope = Number(ifPresent(() => readFileSync('/proc/sys/kernel/yama/ptrace_scope', 'utf8')) ?? 0);
  const listen = () => install(gateFilter(), NEW_LISTENER | WAIT_KILLABLE_RECV);
  const listener = scope < 2 ? tolerating(['EINVAL', 'EBUSY'], listen) : undefined;
  if (listener === undefined) install(ungatedFilter(), 0);
  return listener;
}
