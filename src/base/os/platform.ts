// What differs from one operating system to the next, each fact named for what it means to the code that asks.

import { existsSync, readFileSync } from 'node:fs';
import { constants, type SignalConstants } from 'node:os';
import { nativeTextPath } from './paths.js';

export { whyNoNativeCalls } from './libc.js';

export type OperatingSystem = 'Linux' | 'macOS' | 'Windows' | 'other';

const isLinux = process.platform === 'linux';
const MUSL_LOADER = `/lib/ld-musl-${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}.so.1`;
/** A system with glibc may have musl installed too. */
const isMusl =
  isLinux &&
  existsSync(MUSL_LOADER) &&
  existsSync('/proc/self/maps') &&
  /\/ld-musl-[^/]*$|-linux-musl\/libc\.so$/m.test(readFileSync('/proc/self/maps', 'latin1'));

const NAMES: Partial<Record<NodeJS.Platform, OperatingSystem>> = { linux: 'Linux', darwin: 'macOS', win32: 'Windows' };
const OS_TYPES: Partial<Record<NodeJS.Platform, string>> = {
  linux: isMusl ? 'linux-musl' : 'linux-gnu',
  win32: 'msys',
};

const isWindows = process.platform === 'win32';

/** The system's name, for messages and for tables of what each system offers. To branch, use one of the facts below. */
export function operatingSystem(): OperatingSystem {
  return NAMES[process.platform] ?? 'other';
}

/** Whether processes have groups, a umask and limits, and can be stopped or asked to end by a signal. */
export const HAS_POSIX_PROCESSES = !isWindows;

/** Whether a program can be started by a path from its working folder. macOS may start it and yet report `ENOENT`. */
export const STARTS_RELATIVE_PATHS = isLinux;

/** Whether disks usually take `Foo.ts` and `foo.ts` for one name. */
export const MAY_IGNORE_CASE = isWindows || process.platform === 'darwin';

/** Whether giving a file an earlier time moves its time of birth back too, as when an archive is unpacked. */
export const BACKDATES_BIRTH = process.platform === 'darwin';

/** Whether a character device can be opened as a stream that does not block. */
export const HAS_DEVICE_STREAMS = !isWindows;

/** Whether the system's own `grep`, `sed` and so on are expected to be GNU's, which the shell's utilities follow. */
export const HAS_GNU_UTILITIES = isLinux;

/** Whether they are BSD's, so that a script may spell a call as BSD does. */
export const HAS_BSD_UTILITIES = process.platform === 'darwin';

/** Whether a process's environment may be unreadable even for its owner, as that of macOS's own programs is. */
export const HIDES_ENVIRONMENTS = !isLinux && !isWindows;

const LINUX_SIGNALS = `HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU
  URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS`;

/** The number of each signal. Node has few of them on Windows, where the shell's own subshells still need all. */
export const SIGNAL_NUMBERS = isWindows
  ? (Object.fromEntries(LINUX_SIGNALS.split(/\s+/).map((name, index) => [`SIG${name}`, index + 1])) as SignalConstants)
  : constants.signals;

/** The numbers from SIGRTMIN to SIGRTMAX, which Node has no names for. */
export const REAL_TIME_SIGNALS = isMusl ? { first: 35, count: 30 } : { first: 34, count: isLinux ? 31 : 0 };

/** What bash gives as `$OSTYPE`. */
export const OS_TYPE = OS_TYPES[process.platform] ?? process.platform;

/** The program that runs a command line when the caller names no shell. */
export const DEFAULT_SHELL = isWindows ? 'cmd.exe' : 'sh';

/** Whether a variable of the environment is `PATH`, which Windows spells in any case. */
export function isPathVariable(name: string): boolean {
  return (isWindows ? name.toUpperCase() : name) === 'PATH';
}

/** The bytes that `xargs` and `find` put in one command: GNU's default, or on Windows what cmd.exe takes with quotes added. */
export const COMMAND_BYTES = isWindows ? 7 << 10 : 128 << 10;

/** The folder for temporary files when `TMPDIR` is not set. */
export function defaultTemporaryFolder(): string {
  return nativeTextPath('/tmp');
}
