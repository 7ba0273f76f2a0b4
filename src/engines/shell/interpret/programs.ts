// Finds a real program on PATH, and runs it to its end.

import { statSync } from 'node:fs';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { MAX_PATH_BYTES, toFsPath } from '../../../base/os/byte-path.js';
import { splitPathList } from '../../../base/os/paths.js';
import { SIGNAL_NUMBERS, STARTS_RELATIVE_PATHS } from '../../../base/os/platform.js';
import { findPrograms, isExecutableFile, isPath } from '../../../base/os/processes/path-search.js';
import { signalProcess } from '../../../base/os/processes/signals.js';
import { systemErrorCode } from '../../../base/runtime/errors.js';
import { noteLaunch } from '../../files/shell-activity.js';
import { MARKER_NAME } from '../../process/family.js';
import type { Bytes } from '../bytes.js';
import { errorText } from '../errors.js';
import type { RunningProgram } from '../programs/program-group.js';
import { exportEnvironment, importEnvironment } from '../state/environment.js';
import { ShellState } from '../state/shell-state.js';
import { describeSignal, signalNumber } from '../state/signals.js';
import type { Overrides } from '../utilities/utility.js';
import { complain, printError } from './messages.js';
import { forkShell, runToExit } from './subshell.js';

export const CANNOT_RUN = 126;
export const NOT_FOUND = 127;

const { SIGINT, SIGPIPE, SIGTERM } = SIGNAL_NUMBERS;

export async function runProgram(
  shell: ShellState,
  path: Bytes,
  argv: readonly Bytes[],
  overrides: Overrides = {},
): Promise<number> {
  const { task = shell.task, descriptors = shell.descriptors } = overrides;
  const refusal = descriptors.get(0) === shell.run.input && shell.run.refuseProgram?.(argv);
  if (refusal) return complain(shell, `${argv[0]}: ${refusal}`).then(() => CANNOT_RUN);
  const environment = overrides.environment ?? exportEnvironment(shell).set('_', path);
  let program: RunningProgram;
  await task.maybeYield();
  const cwd = overrides.cwd ?? shell.realCwd;
  const { interrupts } = shell.run;
  const launched = noteLaunch([MARKER_NAME, shell.run.programs.marker]);
  try {
    program = await shell.run.programs.start({
      // A script gets this as its `$0`.
      path: STARTS_RELATIVE_PATHS ? path : shell.resolve(path, cwd),
      argv,
      environment,
      cwd,
      descriptors,
      umask: shell.umask,
      limits: [...shell.limits].map(([limit, value]) => `${limit} ${value}`),
      ignoredSignals: [...shell.traps].flatMap(([name, action]) => (action === '' && signalNumber(name)) || []),
      attached: shell.session.isAttached,
    });
    launched(program);
  } catch (error) {
    launched();
    await task.maybeYield();
    const code = systemErrorCode(error);
    if (code === 'ENOEXEC') {
      // It has no `#!` line, or on Windows one that names a shell which is not there.
      const runFile = (child: ShellState) => child.interpreter.runScriptFile(child, path, argv.slice(1));
      const status = await runInNewShell(shell, { task, descriptors, cwd, environment }, runFile);
      if (status === 128 + SIGINT && shell.run.interrupts > interrupts) await followInterrupt(shell, interrupts);
      return status;
    }
    if (overrides.onUnstartable) overrides.onUnstartable(error);
    else await reportFailure(shell, shell.resolve(path, cwd), path, error);
    return code === 'ENOENT' ? NOT_FOUND : CANNOT_RUN;
  }
  const { onLaunch } = shell;
  onLaunch?.(program);
  // When the whole run ends, its program group does the signalling.
  const leave = task.onKill((signal) => shell.run.task.isKilled || signalGroup(program, signal));
  if (task.isKilled) program.signal(SIGTERM);
  const isAwaited = Number(!onLaunch);
  shell.run.awaitedPrograms += isAwaited;
  shell.programs = [...shell.programs, program];
  try {
    const { status, signal, cpu } = await shell.task.wait(program.exited);
    // The program may have signalled the shell, which must know that before its next command.
    if (shell.pidProxy) await shell.task.wait(shell.pidProxy.sync());
    if (signal === SIGINT && shell.session.isAttached && !onLaunch) await followInterrupt(shell, interrupts);
    shell.run.cpu.user += cpu?.user ?? 0;
    shell.run.cpu.system += cpu?.system ?? 0;
    if (signal && overrides.onSignal) overrides.onSignal(signal);
    else if (signal && signal !== SIGINT && signal !== SIGPIPE && !onLaunch && task === shell.task) {
      const cause = describeSignal(signal);
      await (signal === SIGTERM
        ? printError(shell, `${cause}\n`)
        : complain(shell, `${String(program.pid).padStart(5)} ${cause.padEnd(24)}${argv.join(' ')}`));
    }
    return status;
  } finally {
    leave();
    shell.run.awaitedPrograms -= isAwaited;
    shell.programs = shell.programs.filter((other) => other !== program);
  }
}

/** How long after a program's death by Ctrl-C this process may still notice the same Ctrl-C. */
const INTERRUPT_LAG_MS = 100;

/** After a program's death by SIGINT, ends the script if this process has had that signal too, and has no trap for it. */
async function followInterrupt({ root, run, task }: ShellState, interruptsAtStart: number): Promise<void> {
  // Signals are read after the timers.
  if (run.interrupts === interruptsAtStart) await task.wait(setTimeout(INTERRUPT_LAG_MS).then(() => setImmediate()));
  if (run.interrupts > interruptsAtStart && !root.traps.has('SIGINT')) root.receive(SIGINT);
}

/** Signals a program, and its process group if it leads one. */
function signalGroup(program: RunningProgram, signal: number): void {
  try {
    signalProcess(-program.pid, signal);
  } catch {
    program.signal(signal);
  }
}

async function reportFailure(shell: ShellState, absolute: Bytes, path: Bytes, error: unknown): Promise<void> {
  const isMissing = systemErrorCode(error) === 'ENOENT';
  const stats = statOf(shell, absolute);
  let reason = stats?.isDirectory() ? 'Is a directory' : errorText(error);
  if (isMissing && stats) {
    reason = statOf(shell, '.') ? 'cannot execute: required file not found' : 'the working folder no longer exists';
  }
  await complain(shell, `${path}: ${reason}`);
}

/** Runs `body` in a new shell, which gets only what a program would: the exported variables, descriptors and ignored signals. */
export function runInNewShell(
  shell: ShellState,
  given: Overrides,
  body: (child: ShellState) => Promise<void>,
): Promise<number> {
  const { task = shell.task, descriptors = shell.descriptors, cwd = shell.realCwd } = given;
  // Forking checks the limits on subshells.
  const launcher = forkShell(shell);
  const child = new ShellState(shell.run, descriptors.copy(), shell.session);
  child.subshellDepth = launcher.subshellDepth;
  launcher.close();
  child.restartTask(task);
  child.umask = shell.umask;
  child.limits = shell.limits;
  for (const [name, action] of shell.traps) if (action === '' && signalNumber(name)) child.traps.set(name, '');
  importEnvironment(child, given.environment ?? exportEnvironment(shell), cwd);
  shell.onLaunch?.();
  return runToExit(child, () => body(child));
}

export function searchPath(shell: ShellState, { environment }: Overrides): Bytes {
  return environment ? (environment.get('PATH') ?? '/bin:/usr/bin') : (shell.setting('PATH') ?? '');
}

/** Finds the program for `name`, in the hash table or on PATH. The path is spelt as PATH spells it. */
export function locateProgram(shell: ShellState, name: Bytes, overrides: Overrides = {}): Bytes | undefined {
  if (isPath(name)) return name;
  const known = overrides.environment ? undefined : shell.hashed.get(name);
  if (known && isExecutableFile(shell.lookupPath(known.path))) return known.path;
  const [found] = findPrograms(name, searchPath(shell, overrides), overrides.cwd ?? shell.folder.shortcut);
  return found;
}

/** Records a program in the table of `hash`, unless a local or temporary PATH found it. */
export function hashProgram(shell: ShellState, name: Bytes, path: Bytes): void {
  if (!shell.options.has('hashall') || shell.variables.scopeOf('PATH') !== shell.variables.global) return;
  shell.hashed.set(name, { path, hits: (shell.hashed.get(name)?.hits ?? 0) + 1 });
}

/** Finds a file on PATH that is not executable, so that running it can say why it fails. */
export function unrunnableFile(shell: ShellState, name: Bytes, path: Bytes): Bytes | undefined {
  return splitPathList(path)
    .map((folder) => `${folder || '.'}/${name}`)
    .find((file) => statOf(shell, file)?.isFile());
}

export function statOf(shell: ShellState, path: Bytes): ReturnType<typeof statSync> {
  if (path.length > MAX_PATH_BYTES) return undefined;
  try {
    return statSync(toFsPath(shell.lookupPath(path)), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
