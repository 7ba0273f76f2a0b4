// Starts programs with `posix_spawn`. Unlike the `fork` behind `child_process`, its cost does not grow with our memory.
import { systemError } from '../../runtime/system-error.js';
import type { BytePath } from '../byte-path.js';
import type { Child, Exit, Launch, Wait } from '../interface.js';
import { trySignal } from '../portable/signals.js';
import { cString, type PosixCalls } from './calls.js';

const POSIX_SPAWN_SETSIGDEF = 4;
const POSIX_SPAWN_SETSIGMASK = 8;
const O_RDONLY = 0;
const O_RDWR = 2;
const WNOHANG = 1;
/** Room for `posix_spawnattr_t`, `posix_spawn_file_actions_t`, `sigset_t` or `struct rusage`, in any C library. */
const OPAQUE_BYTES = 512;
const POINTER_BYTES = 8;
/** The status that is reported when something else in this process has reaped the child. */
const UNKNOWN_STATUS = 255;
/** A shell's status for a program that a signal ended is this plus the signal's number. */
const SIGNALLED_STATUS = 128;
/** The parts of a status from `wait4`. */
const SIGNAL_BITS = 0x7f;
const EXIT_CODE_SHIFT = 8;
const EXIT_CODE_BITS = 0xff;
/** `struct rusage` */
const RUSAGE = { ru_utime: 0, ru_stime: 16 };
/** `struct timeval` */
const TIMEVAL = { tv_sec: 0, tv_usec: 8 };

/** Starts a program. `terminal` is the path of a terminal to open as its descriptors 0 to 2. */
export type Spawn = (launch: Launch, terminal?: BytePath) => Child;

export function bindSpawn(calls: PosixCalls): Spawn {
  const { dialect, libc } = calls;
  const { bind, koffi } = libc;
  const spawn = bind('int posix_spawn(void *pid, void *path, void *actions, void *attributes, void *argv, void *envp)');
  const initActions = bind('int posix_spawn_file_actions_init(void *actions)');
  const destroyActions = bind('int posix_spawn_file_actions_destroy(void *actions)');
  const addDup2 = bind('int posix_spawn_file_actions_adddup2(void *actions, int from, int to)');
  const addClose = bind('int posix_spawn_file_actions_addclose(void *actions, int fd)');
  const addOpen = bind('int posix_spawn_file_actions_addopen(void *actions, int fd, void *path, int flags, int mode)');
  const addChdir = bind('int posix_spawn_file_actions_addchdir_np(void *actions, void *path)');
  const attached = makeAttributes(calls, 0);
  const detached = makeAttributes(calls, dialect.POSIX_SPAWN_SETSID);
  const actions = Buffer.alloc(OPAQUE_BYTES);
  const pid = new Int32Array(1);

  /** A null-terminated `char *[]`, followed in the same buffer by its strings. */
  function stringArray(strings: readonly BytePath[]): Buffer {
    const text = `${strings.join('\0')}\0`;
    const tableBytes = (strings.length + 1) * POINTER_BYTES;
    const block = Buffer.allocUnsafe(tableBytes + text.length);
    block.fill(0, 0, tableBytes).write(text, tableBytes, 'latin1');
    const table = new BigUint64Array(block.buffer, block.byteOffset, strings.length);
    let address = koffi.address(block) + BigInt(tableBytes);
    for (let index = 0; index < strings.length; index++) {
      table[index] = address;
      address += BigInt(strings[index].length + 1);
    }
    return block;
  }

  function addDescriptors(descriptors: ReadonlyMap<number, number>, kept: Set<number>): void {
    const sources = new Set(descriptors.values());
    // A source that is also a target is first moved to a number that is neither.
    const moved = new Map<number, number>();
    let spare = 2;
    for (const source of sources) {
      if (!descriptors.has(source)) continue;
      do spare++;
      while (sources.has(spare) || descriptors.has(spare));
      check(addDup2(actions, source, spare));
      moved.set(source, spare);
    }
    for (const [target, source] of descriptors) check(addDup2(actions, moved.get(source) ?? source, target));
    // macOS keeps every descriptor that an action names.
    for (const copy of moved.values()) check(addClose(actions, copy));
    dialect.closeOthers(actions, kept, Math.max(spare, ...kept));
  }

  return (launch, terminal) => {
    check(initActions(actions));
    try {
      check(addChdir(actions, cString(launch.cwd)));
      const kept = new Set(launch.descriptors.keys());
      // A sandbox's gate makes each open for writing, so only one for reading gives the program its controlling terminal.
      if (terminal) check(addOpen(actions, 1, cString(terminal), O_RDONLY, 0));
      for (const fd of terminal ? [0, 1, 2] : []) {
        check(fd === 0 ? addOpen(actions, 0, cString(terminal as BytePath), O_RDWR, 0) : addDup2(actions, 0, fd));
        kept.add(fd);
      }
      addDescriptors(launch.descriptors as ReadonlyMap<number, number>, kept);
      const attributes = launch.attached ? attached : detached;
      const [argv, environment] = [stringArray(launch.argv), stringArray(launch.environment)];
      check(spawn(pid, cString(launch.path), actions, attributes, argv, environment));
    } finally {
      destroyActions(actions);
    }
    return follow(calls, pid[0]);
  };
}

/** Throws for a failed `posix_spawn` function. They return the error's number, and do not set errno. */
function check(errno: number): void {
  if (errno !== 0) throw systemError(errno);
}

function makeAttributes({ libc: { bind }, dialect }: PosixCalls, sessionFlag: number): Buffer {
  const attributes = Buffer.alloc(OPAQUE_BYTES);
  const flags = POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | dialect.spawnFlags | sessionFlag;
  const [noSignals, allSignals] = [Buffer.alloc(OPAQUE_BYTES), Buffer.alloc(OPAQUE_BYTES, -1)];
  check(bind('int posix_spawnattr_init(void *attributes)')(attributes));
  check(bind('int posix_spawnattr_setsigmask(void *attributes, void *set)')(attributes, noSignals));
  check(bind('int posix_spawnattr_setsigdefault(void *attributes, void *set)')(attributes, allSignals));
  check(bind('int posix_spawnattr_setflags(void *attributes, short flags)')(attributes, flags));
  return attributes;
}

const waitStatus = new Int32Array(1);
const usage = Buffer.alloc(OPAQUE_BYTES);

/** Collects a child's status. Returns undefined while it runs. */
function reap(calls: PosixCalls, pid: number): Exit | undefined {
  const reaped = calls.wait4(pid, waitStatus, WNOHANG, usage);
  if (reaped <= 0) return reaped === 0 ? undefined : { status: UNKNOWN_STATUS };
  const seconds = (timeval: number) =>
    usage.readUInt32LE(timeval + TIMEVAL.tv_sec) + usage.readUInt32LE(timeval + TIMEVAL.tv_usec) / 1e6;
  const cpu = { user: seconds(RUSAGE.ru_utime), system: seconds(RUSAGE.ru_stime) };
  const signal = waitStatus[0] & SIGNAL_BITS;
  return signal === 0
    ? { status: (waitStatus[0] >> EXIT_CODE_SHIFT) & EXIT_CODE_BITS, cpu }
    : { status: SIGNALLED_STATUS + signal, signal, cpu };
}

function follow(calls: PosixCalls, pid: number): Child {
  const started = performance.now();
  let keepsAlive = true;
  let watch: Wait | undefined;
  const exited = new Promise<Exit>((resolve) => {
    const look = () => {
      const exit = reap(calls, pid);
      watch = exit ? undefined : calls.watch('exit', pid, started, look);
      if (exit) resolve(exit);
      else if (!keepsAlive) watch?.unref();
    };
    look();
  });
  return {
    pid,
    exited,
    // The pid cannot be reused until the child is reaped, and `watch` is set until then.
    signal: (signal) => void (watch && trySignal(pid, signal)),
    unref() {
      keepsAlive = false;
      watch?.unref();
    },
  };
}
