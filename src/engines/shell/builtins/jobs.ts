// The builtins for jobs and signals: `jobs`, `wait`, `disown`, `fg`, `bg`, `times`, `trap` and `kill`.

import { SIGNAL_NUMBERS } from '../../../base/os/platform.js';
import { signalProcess } from '../../../base/os/processes/signals.js';
import type { Bytes } from '../bytes.js';
import { errorText, ShellError } from '../errors.js';
import { setVariable } from '../expand/lvalues.js';
import { complain, print, printLines } from '../interpret/messages.js';
import { inMinutes } from '../interpret/pipelines.js';
import type { Job } from '../state/session.js';
import type { ShellState } from '../state/shell-state.js';
import { describeSignal, EVENTS, SIGNAL_NAMES, signalNumber, trapName } from '../state/signals.js';
import { inSingleQuotes } from '../text/quoting.js';
import { BAD_USAGE, type Builtin, forEachOperand, readFlags } from './builtin.js';

const UNKNOWN_JOB = 127;

function listedJobs(shell: ShellState): Job[] {
  return shell.jobs.filter((job) => job.number !== undefined);
}

/** Finds a job by `%1`, `%+`, `%-`, `%name` or `%?text`. */
function findJob(shell: ShellState, spec: Bytes, among = listedJobs(shell)): Job {
  const key = spec.replace(/^%/, '');
  let job: Job | undefined;
  if (/^[%+]?$/.test(key)) job = among.at(-1);
  else if (key === '-') job = among.at(-2) ?? among.at(-1);
  else if (/^\d+$/.test(key)) job = among.find(({ number }) => number === Number(key));
  else
    job = among.findLast(({ command }) => (key[0] === '?' ? command.includes(key.slice(1)) : command.startsWith(key)));
  if (!job) throw new ShellError(`${spec}: no such job`);
  return job;
}

/** Takes a job off the list. `wait` can still get its status by its id. */
function reap(job: Job): void {
  job.number = undefined;
  job.onReaped?.();
}

function describeJob(job: Job, all: Job[], withPid: boolean): Bytes {
  const { status } = job;
  const mark = job === all.at(-1) ? '+' : job === all.at(-2) ? '-' : ' ';
  let state = status === undefined ? 'Running' : status === 0 ? 'Done' : `Exit ${status}`;
  if (status !== undefined && status > 128 && status < 160) state = describeSignal(status - 128);
  const pid = withPid ? String(job.pid).padStart(5) : '';
  return `[${job.number}]${mark} ${pid} ${state.padEnd(24)}${job.command}${status === undefined ? ' &' : ''}`;
}

export async function jobs(shell: ShellState, args: readonly Bytes[]): Promise<number> {
  const { flags, operands } = readFlags(args, 'lnprs');
  // A subshell lists its parent's jobs, as in `$(jobs -p)` and `jobs | wc -l`.
  const all = shell.jobs.length > 0 ? listedJobs(shell) : shell.parentJobs.filter((job) => job.number !== undefined);
  const chosen = (operands.length > 0 ? operands.map((spec) => findJob(shell, spec, all)) : all).filter(
    (job) => !flags.has('s') && !(flags.has('r') && job.status !== undefined),
  );
  if (flags.has('p') || flags.has('l')) await Promise.all(chosen.map((job) => job.ensurePid()));
  await printLines(
    shell,
    chosen.map((job) => (flags.has('p') ? String(job.pid) : describeJob(job, all, flags.has('l')))),
  );
  if (!flags.has('p')) for (const job of chosen) if (job.status !== undefined && shell.jobs.includes(job)) reap(job);
  return 0;
}

export async function wait(shell: ShellState, args: readonly Bytes[]): Promise<number> {
  const { flags, operands } = readFlags(args, 'fnp:');
  const chosen: (Job | undefined)[] = [];
  for (const operand of operands) {
    if (!/^(%|\d+$)/.test(operand)) throw new ShellError(`\`${operand}': not a pid or valid job spec`);
    try {
      const job =
        operand[0] === '%' ? findJob(shell, operand) : shell.jobs.findLast(({ pid }) => pid === Number(operand));
      if (!job) throw new ShellError(`pid ${operand} is not a child of this shell`);
      chosen.push(job);
    } catch (error) {
      await complain(shell, `wait: ${(error as ShellError).message}`);
      chosen.push(undefined);
    }
  }
  const awaited =
    operands.length > 0
      ? chosen.filter((job) => job !== undefined)
      : flags.has('n')
        ? listedJobs(shell)
        : [...shell.jobs].filter((job) => job.number !== undefined || job === shell.lastJob);
  if (flags.has('n') && awaited.length === 0) return UNKNOWN_JOB;

  const endings = awaited.map((job) => job.done.then(() => job));
  const trapped = new Promise<number>((resolve) => {
    shell.onTrappedSignal = resolve;
  });
  const ended = await shell.task
    .wait(Promise.race([flags.has('n') ? Promise.race(endings).then((job) => [job]) : Promise.all(endings), trapped]))
    .finally(() => {
      shell.onTrappedSignal = undefined;
    });
  if (typeof ended === 'number') return 128 + ended;
  ended.forEach(reap);
  if (operands.length === 0 && !flags.has('n')) {
    shell.jobs = shell.jobs.filter((job) => job.status === undefined);
    return 0;
  }
  const last = flags.has('n') ? ended[0] : chosen.at(-1);
  if (last && flags.has('p')) setVariable(shell, flags.get('p') as Bytes, String(last.pid));
  return last?.status ?? UNKNOWN_JOB;
}

export function disown(shell: ShellState, args: readonly Bytes[]): Promise<number> {
  const { flags, operands } = readFlags(args, 'ahr');
  const isEvery = operands.length === 0 && (flags.has('a') || flags.has('r'));
  const specs = isEvery ? listedJobs(shell).map((job) => `%${job.number}`) : operands.length > 0 ? operands : ['%%'];
  return forEachOperand(shell, 'disown', specs, (spec) => {
    const job = shell.jobs.find(({ pid }) => String(pid) === spec) ?? findJob(shell, spec);
    if (!flags.has('h')) shell.jobs = shell.jobs.filter((other) => other !== job);
  });
}

export function resuming(name: 'fg' | 'bg'): Builtin {
  return async (shell, args) => {
    if (!shell.options.has('monitor')) throw new ShellError('no job control');
    const job = findJob(shell, args[0] ?? '%%');
    job.signal(SIGNAL_NUMBERS.SIGCONT);
    if (name === 'bg') return 0;
    await printLines(shell, [job.command]);
    return wait(shell, [String(job.pid)]);
  };
}

export async function times(shell: ShellState): Promise<number> {
  const { user, system } = process.cpuUsage();
  const pairs = [
    [user / 1e6, system / 1e6],
    [shell.run.cpu.user, shell.run.cpu.system],
  ];
  await printLines(
    shell,
    pairs.map((pair) => pair.map((seconds) => inMinutes(seconds)).join(' ')),
  );
  return 0;
}

function invalidSignal(spelling: Bytes): ShellError {
  return new ShellError(`${spelling}: invalid signal specification`);
}

async function listSignals(shell: ShellState): Promise<number> {
  const entries = [...SIGNAL_NAMES].map(
    ([number, name], index) => `${String(number).padStart(2)}) ${name}${index % 5 === 4 ? '\n' : '\t'}`,
  );
  await print(shell, entries.join('').replace(/\t$/, '\t\n'));
  return 0;
}

export function trap(shell: ShellState, args: readonly Bytes[]): Promise<number> {
  const { flags, operands } = readFlags(args, 'lp');
  if (flags.has('l')) return listSignals(shell);
  const forEachTrap = (spellings: readonly Bytes[], action: (name: string) => unknown): Promise<number> =>
    forEachOperand(shell, 'trap', spellings, async (spelling) => {
      const name = trapName(spelling);
      if (!name) throw invalidSignal(spelling);
      await action(name);
    });
  if (flags.has('p') || operands.length === 0) {
    const traps = shell.listedTraps ?? shell.traps;
    const names = operands.length > 0 ? operands : ['EXIT', ...SIGNAL_NAMES.values(), ...EVENTS];
    return forEachTrap(
      names,
      (name) =>
        traps.has(name) &&
        printLines(shell, [
          `trap -- ${inSingleQuotes(traps.get(name) as Bytes)} ${shell.options.has('posix') ? name.replace(/^SIG/, '') : name}`,
        ]),
    );
  }
  const [first] = operands;
  const onlyResets = trapName(first) !== undefined && (operands.length === 1 || /^\d+$/.test(first));
  if (operands.length === 1 && !onlyResets)
    throw new ShellError('usage: trap [-lp] [[arg] signal_spec ...]', BAD_USAGE);
  shell.listedTraps = undefined;
  return forEachTrap(onlyResets ? operands : operands.slice(1), (name) =>
    onlyResets || first === '-' ? shell.traps.delete(name) : shell.traps.set(name, first),
  );
}

function translateSignals(shell: ShellState, spellings: readonly Bytes[]): Promise<number> {
  if (spellings.length === 0 && shell.options.has('posix')) {
    return printLines(shell, [[...SIGNAL_NAMES.values()].map((name) => name.slice(3)).join(' ')]).then(() => 0);
  }
  if (spellings.length === 0) return listSignals(shell);
  return forEachOperand(shell, 'kill', spellings, (spelling) => {
    const isNumber = /^\d+$/.test(spelling);
    const number = signalNumber(isNumber && Number(spelling) > 128 ? String(Number(spelling) - 128) : spelling);
    if (number === undefined) throw invalidSignal(spelling);
    return printLines(shell, [isNumber ? (SIGNAL_NAMES.get(number)?.slice(3) ?? 'EXIT') : String(number)]);
  });
}

export async function kill(shell: ShellState, args: readonly Bytes[]): Promise<number> {
  if (args[0] === '-l' || args[0] === '-L') return translateSignals(shell, args.slice(1));
  const isSeparate = args[0] === '-s' || args[0] === '-n';
  const isJoined = !isSeparate && /^-[^-]/.test(args[0] ?? '');
  const spelling = isSeparate ? args[1] : isJoined ? args[0].replace(/^-(s(?=[A-Z])|n(?=\d))?/, '') : 'TERM';
  if (spelling === undefined) throw new ShellError(`${args[0]}: option requires an argument`);
  const signal = signalNumber(spelling);
  if (signal === undefined) throw invalidSignal(spelling);
  const rest = args.slice(isSeparate ? 2 : Number(isJoined));
  const targets = rest[0] === '--' ? rest.slice(1) : rest;
  if (targets.length === 0)
    throw new ShellError('usage: kill [-s sigspec | -n signum | -sigspec] pid | jobspec ...', BAD_USAGE);
  let anyReached = false;
  await forEachOperand(shell, 'kill', targets, (target) => {
    send(shell, target, signal);
    anyReached = true;
  });
  return anyReached ? 0 : 1;
}

/** Signals one target. `0` and `-$$` mean the shell and its jobs, never the embedding process's group. */
function send(shell: ShellState, target: Bytes, signal: number): void {
  const { session } = shell;
  if (target.startsWith('%')) {
    const job = findJob(shell, target);
    if (job.status !== undefined) throw new ShellError(`(${job.pid}) - No such process`);
    job.signal(signal);
    return;
  }
  if (!/^-?\d{1,10}$/.test(target)) throw new ShellError(`${target}: arguments must be process or job IDs`);
  const pid = Number(target);
  if (pid === 0 || pid === -shell.root.pid) {
    for (const job of session.jobs) job.signal(signal);
    for (const one of new Set([shell, shell.root])) one.receive(signal);
    return;
  }
  const job = [...session.jobs].find((one) => one.pid === pid);
  const other = [...session.shells.values()].find((one) => one.id === Math.abs(pid) || one.pid === Math.abs(pid));
  try {
    if (job) job.signal(signal);
    else if (other) other.receive(signal);
    else signalProcess(pid, signal);
  } catch (error) {
    throw new ShellError(`(${pid}) - ${errorText(error)}`);
  }
}
