// The names, numbers and descriptions of signals.
import { REAL_TIME_SIGNALS, SIGNAL_NUMBERS } from '../../../base/os/platform.js';

const REAL_TIME = Array.from({ length: REAL_TIME_SIGNALS.count }, (_, index) => index);

function realTimeName(index: number): string {
  if (index < REAL_TIME.length / 2) return index === 0 ? 'SIGRTMIN' : `SIGRTMIN+${index}`;
  const fromLast = REAL_TIME.length - 1 - index;
  return fromLast === 0 ? 'SIGRTMAX' : `SIGRTMAX-${fromLast}`;
}

/** Signal names with their `SIG`, in order of number. */
export const SIGNAL_NAMES: ReadonlyMap<number, string> = new Map([
  ...Object.entries(SIGNAL_NUMBERS)
    .filter(([name]) => !['SIGIOT', 'SIGPOLL', 'SIGUNUSED'].includes(name))
    .map(([name, number]): [number, string] => [number, name])
    .sort(([a], [b]) => a - b),
  ...REAL_TIME.map((index): [number, string] => [REAL_TIME_SIGNALS.first + index, realTimeName(index)]),
]);

/** Parses a signal: a number, or a name in any case with or without its `SIG`. */
export function signalNumber(spelling: string): number | undefined {
  if (/^\s*\d+\s*$/.test(spelling)) {
    const number = Number(spelling);
    return number === 0 || SIGNAL_NAMES.has(number) ? number : undefined;
  }
  const name = spelling.toUpperCase().replace(/^(SIG)?/, 'SIG');
  return name === 'SIGEXIT' ? 0 : [...SIGNAL_NAMES].find(([, known]) => known === name)?.[0];
}

/** Returns whether the signal ends a shell that has no trap for it. */
export function isDeadly(signal: number): boolean {
  return !/^SIG(CHLD|CONT|URG|WINCH|STOP|TSTP|TTIN|TTOU|INFO)$/.test(SIGNAL_NAMES.get(signal) ?? '');
}

const DESCRIPTIONS: Record<string, string> = {
  SIGHUP: 'Hangup',
  SIGINT: 'Interrupt',
  SIGQUIT: 'Quit',
  SIGILL: 'Illegal instruction',
  SIGTRAP: 'Trace/breakpoint trap',
  SIGABRT: 'Aborted',
  SIGBUS: 'Bus error',
  SIGFPE: 'Floating point exception',
  SIGKILL: 'Killed',
  SIGUSR1: 'User defined signal 1',
  SIGSEGV: 'Segmentation fault',
  SIGUSR2: 'User defined signal 2',
  SIGPIPE: 'Broken pipe',
  SIGALRM: 'Alarm clock',
  SIGTERM: 'Terminated',
  SIGXCPU: 'CPU time limit exceeded',
  SIGXFSZ: 'File size limit exceeded',
};

export function describeSignal(signal: number): string {
  const name = SIGNAL_NAMES.get(signal) ?? `Signal ${signal}`;
  return DESCRIPTIONS[name] ?? name;
}

export const EVENTS = ['DEBUG', 'ERR', 'RETURN'];

export function trapName(spelling: string): string | undefined {
  if (EVENTS.includes(spelling.toUpperCase())) return spelling.toUpperCase();
  const number = signalNumber(spelling);
  return number === 0 ? 'EXIT' : SIGNAL_NAMES.get(number ?? 0);
}
