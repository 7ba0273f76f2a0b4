// `umask` and `ulimit`. They change what the shell gives its programs, never the embedding process.

import { canReadLimits, readLimit } from '../../../base/os/own-process.js';
import type { Bytes } from '../bytes.js';
import { ShellError } from '../errors.js';
import { collect, runInBash } from '../fallback/bash.js';
import { adoptLimits } from '../fallback/state-transfer.js';
import { printLines } from '../interpret/messages.js';
import { runProgram } from '../interpret/programs.js';
import { createPipe } from '../io/pipe.js';
import { systemBash } from '../programs/program-group.js';
import type { ShellState } from '../state/shell-state.js';
import { inSingleQuotes } from '../text/quoting.js';
import { applySymbolicMode } from '../utilities/files/modes.js';
import { readFlags } from './builtin.js';

export async function umask(shell: ShellState, args: readonly Bytes[]): Promise<number> {
  const { flags, operands } = readFlags(args, 'pS');
  const own = process.umask();
  const [mode] = operands;
  const mask = mode === undefined ? (shell.umask ?? own) : parseMask(mode, shell.umask ?? own);
  shell.umask = mask === own ? undefined : mask;
  const symbolic = [...'ugo'].map(
    (who) => `${who}=${[...'rwx'].filter((one) => ~mask & (applySymbolicMode(`${who}=${one}`, 0) as number)).join('')}`,
  );
  const prefix = flags.has('p') && mode === undefined ? `umask ${flags.has('S') ? '-S ' : ''}` : '';
  if (mode === undefined || flags.has('S')) {
    await printLines(shell, [prefix + (flags.has('S') ? symbolic.join(',') : mask.toString(8).padStart(4, '0'))]);
  }
  return 0;
}

function parseMask(mode: Bytes, current: number): number {
  if (/^\d/.test(mode)) {
    if (!/^0*[0-7]{1,4}$/.test(mode)) throw new ShellError(`${mode}: octal number out of range`);
    return Number.parseInt(mode, 8) & 0o777;
  }
  const bad = mode.split(',').find((clause) => !/^[ugoa]*[-+=][rwx]*$/.test(clause));
  if (bad !== undefined) throw new ShellError(`\`${bad}': invalid symbolic mode`);
  return ~(applySymbolicMode(mode, ~current) as number) & 0o777;
}

/** For each flag: its name and unit in bash, the bytes in that unit, and its name in the kernel's list. */
const RESOURCES: Record<string, [string, string, number, string]> = {
  R: ['real-time non-blocking time ', 'microseconds', 1, 'realtime timeout'],
  c: ['core file size', 'blocks', 1024, 'core file size'],
  d: ['data seg size', 'kbytes', 1024, 'data size'],
  e: ['scheduling priority', '', 1, 'nice priority'],
  f: ['file size', 'blocks', 1024, 'file size'],
  i: ['pending signals', '', 1, 'pending signals'],
  l: ['max locked memory', 'kbytes', 1024, 'locked memory'],
  m: ['max memory size', 'kbytes', 1024, 'resident set'],
  n: ['open files', '', 1, 'open files'],
  p: ['pipe size', '512 bytes', 1, ''],
  q: ['POSIX message queues', 'bytes', 1, 'msgqueue size'],
  r: ['real-time priority', '', 1, 'realtime priority'],
  s: ['stack size', 'kbytes', 1024, 'stack size'],
  t: ['cpu time', 'seconds', 1, 'cpu time'],
  u: ['max user processes', '', 1, 'processes'],
  v: ['virtual memory', 'kbytes', 1024, 'address space'],
  x: ['file locks', '', 1, 'file locks'],
};
const PIPE_BLOCKS = 8;

function limitOf(shell: ShellState, kind: 'S' | 'H', letter: string): number {
  const [, , unit, row] = RESOURCES[letter];
  if (letter === 'p') return PIPE_BLOCKS;
  const own = shell.limits.get(`-${kind} -${letter}`);
  const inherited = readLimit(row, kind === 'S' ? 'soft' : 'hard');
  return (own ?? inherited) === 'unlimited' ? Infinity : own ? Number(own) : Math.floor(Number(inherited) / unit);
}

const spell = (limit: number): Bytes => (limit === Infinity ? 'unlimited' : String(limit));

export async function ulimit(shell: ShellState, args: readonly Bytes[]): Promise<number> {
  if (!canReadLimits()) return ulimitInBash(shell, args);
  const kinds = new Set<'S' | 'H'>();
  const requests: [letter: string, value?: Bytes][] = [];
  for (let rest = args; rest.length > 0; ) {
    const { flags, operands } = readFlags(rest, `aSH${Object.keys(RESOURCES).join('')}`);
    for (const letter of flags.keys()) {
      if (letter === 'S' || letter === 'H') kinds.add(letter);
      else requests.push(...(letter === 'a' ? Object.keys(RESOURCES) : [letter]).map((one): [string] => [one]));
    }
    if (requests.length === 0) requests.push(['f']);
    if (!flags.has('a')) requests[requests.length - 1][1] ??= operands[0];
    rest = operands.slice(1);
  }
  if (requests.length === 0) requests.push(['f']);
  for (const [letter, value] of requests) {
    if (value !== undefined) {
      setLimit(shell, letter, value, kinds.size > 0 ? [...kinds] : ['S', 'H']);
      continue;
    }
    const [name, unit] = RESOURCES[letter];
    const label = `${name.padEnd(20)} ${`(${unit && `${unit}, `}-${letter}) `.padStart(20)}`;
    const limit = limitOf(shell, kinds.has('H') && !kinds.has('S') ? 'H' : 'S', letter);
    await printLines(shell, [(requests.length > 1 ? label : '') + spell(limit)]);
  }
  return 0;
}

/** Lists the soft and the hard limits on descriptor 3, before and after the call. A NUL ends each listing. */
const TRY_LIMITS = `list() { ulimit -Sa; echo; ulimit -Ha; printf '\\0'; }
list >&3; ulimit "$@"; status=$?; exec >&3; list; exit $status`;

/**
 * Has the system's bash make the call under the shell's limits, and keeps what changed. Other systems have other
 * resources than Linux and refuse other values: macOS takes no small `-v`.
 */
async function ulimitInBash(shell: ShellState, args: readonly Bytes[]): Promise<number> {
  const bash = systemBash();
  if (!bash) return runInBash(shell, `ulimit ${args.map(inSingleQuotes).join(' ')}`, 'ulimit on this system');
  const { reader, writer } = createPipe();
  const descriptors = shell.descriptors.copy().set(3, writer);
  const collector = collect(reader);
  const argv = ['bash', '--norc', '-c', TRY_LIMITS, shell.name, ...args];
  const status = await runProgram(shell, bash, argv, { descriptors, environment: new Map() }).finally(() => {
    descriptors.close();
    collector.stop();
  });
  const [before, after] = collector.text().split('\0');
  adoptLimits(shell, before, after);
  return status;
}

function setLimit(shell: ShellState, letter: string, value: Bytes, kinds: ('S' | 'H')[]): void {
  const before = { S: limitOf(shell, 'S', letter), H: limitOf(shell, 'H', letter) };
  const limit = /^\d{1,15}$/.test(value)
    ? Number(value)
    : new Map([
        ['unlimited', Infinity],
        ['soft', before.S],
        ['hard', before.H],
      ]).get(value);
  if (limit === undefined) throw new ShellError(`${value}: invalid number`);
  const after = { ...before, ...Object.fromEntries(kinds.map((kind) => [kind, limit])) };
  const refusal =
    after.H > before.H
      ? 'Operation not permitted'
      : after.S > after.H || letter === 'p'
        ? 'Invalid argument'
        : undefined;
  if (refusal) throw new ShellError(`${RESOURCES[letter][0]}: cannot modify limit: ${refusal}`);
  // The soft limit comes first, since the hard one cannot go below it.
  shell.limits = new Map(shell.limits).set(`-S -${letter}`, spell(after.S)).set(`-H -${letter}`, spell(after.H));
}
