// Finds the constructs that the interpreter lacks, and runs text that has one in the system's bash.

import { readFileSync } from 'node:fs';
import type { Command, Redirect, SyntaxNode } from 'unbash';
import { toFsPath } from '../../../base/os/byte-path.js';
import { descriptorNamedBy } from '../../../base/os/own-process.js';
import { HAS_POSIX_PROCESSES } from '../../../base/os/platform.js';
import { type Bytes, toBuffer } from '../bytes.js';
import { Exit } from '../errors.js';
import { complain } from '../interpret/messages.js';
import { locateProgram, runProgram, statOf } from '../interpret/programs.js';
import { freeDescriptor } from '../interpret/subshell.js';
import type { Channel } from '../io/channel.js';
import { createPipe } from '../io/pipe.js';
import { exportEnvironment } from '../state/environment.js';
import type { ShellFunction, ShellState } from '../state/shell-state.js';
import { framesOf } from '../state/special-variables.js';
import { printFunction } from '../syntax/print.js';
import { type Script, walk } from '../syntax/script.js';
import type { Source } from '../syntax/source.js';
import { inSingleQuotes } from '../text/quoting.js';
import { driverFor, ECHOING, muted, UNMUTED } from './driver.js';
import { withTrapsAsWritten } from './exit-trap.js';
import { adoptChanges, UNJUDGED } from './state-transfer.js';

/** These builtins serve the line editor or a person at a terminal. */
export const BASH_ONLY_BUILTINS = ['bind', 'help', 'suspend'];

const BASH_ONLY_ARGUMENTS: Record<string, RegExp> = {
  set: /^-\w*r/,
  shopt: /^compat\d\d$/,
  compgen: /^-s$|^(binding|helptopic|hostname|service)$/,
  enable: /^-\w*[fd]/,
};

/** Most scripts have none of these words, even with their quotes removed, and need no closer look. */
const MAY_NEED_BASH = new RegExp(
  [...BASH_ONLY_BUILTINS, ...Object.keys(BASH_ONLY_ARGUMENTS), '/dev/(tcp|udp)'].join('|'),
);

/** Names the first construct that needs bash, in the script or in a function of the session that it calls. */
export function missingFeature(shell: ShellState, { lines, source, error }: Script): Bytes | undefined {
  if (shell.functions.size === 0 && !MAY_NEED_BASH.test(source.text.replace(/\\\n|['"\\]/g, ''))) return undefined;
  const seen = new Set(shell.functions.keys());
  const unvisited = new Set(seen);
  let missing: Bytes | undefined;
  // A line with a syntax error never runs.
  const pending: SyntaxNode[] = (error ? lines.slice(0, -1) : lines).flatMap((line) => line.statements);
  const visit = (node: SyntaxNode): true => {
    if (node.type === 'Function') seen.add(node.name.value);
    else if (node.type === 'Redirect') missing ??= socketIn(node);
    else if (node.type === 'Command' && node.name) {
      const name = node.name.value;
      const called = unvisited.delete(name) && shell.functions.get(name);
      if (called) pending.push(called.body);
      else if (!seen.has(name)) missing ??= missingFromCommand(name, node.args);
    }
    return true;
  };
  for (const node of pending) walk(node, true, visit);
  return missing;
}

function socketIn({ target }: Redirect): Bytes | undefined {
  return /^\/dev\/(tcp|udp)(?=\/)/.exec(target?.value ?? '')?.[0];
}

const socketsOfFunctions = new WeakMap<ShellFunction, Bytes | undefined>();

/**
 * Runs the body of the function being called in bash, if it opens a socket, and otherwise returns undefined. The script
 * may have sourced the function, or named it by a variable, so that `missingFeature` could not know.
 */
export function runBodyInBash(shell: ShellState, definition: ShellFunction): Promise<number> | undefined {
  const { body, source } = definition;
  if (!socketsOfFunctions.has(definition)) {
    let found: Bytes | undefined;
    walk(body, true, (node) => {
      if (node.type === 'Redirect') found ??= socketIn(node);
      return true;
    });
    socketsOfFunctions.set(definition, found);
  }
  const missing = socketsOfFunctions.get(definition);
  if (missing === undefined) return undefined;
  const text = printFunction('', body, source.text).replace(/^.*\n/, '');
  return runScriptInBash(shell, source.inPlaceOf(body.pos, text), missing);
}

function missingFromCommand(name: Bytes, args: Command['args']): Bytes | undefined {
  if (!BASH_ONLY_BUILTINS.includes(name) && !Object.hasOwn(BASH_ONLY_ARGUMENTS, name)) return undefined;
  return missingFromWords([name, ...args.map((arg) => (arg.type === 'Word' ? arg.value : arg.text))]);
}

export function missingFromWords([name, ...args]: readonly Bytes[]): Bytes | undefined {
  if (BASH_ONLY_BUILTINS.includes(name)) return `the builtin ${name}`;
  if (!Object.hasOwn(BASH_ONLY_ARGUMENTS, name) || (name === 'shopt' && !/^-\w*s/.test(args[0] ?? '')))
    return undefined;
  const isFlag = (arg: Bytes, index: number): boolean => /^[-+]\w/.test(arg) || /^-\w*o$/.test(args[index - 1] ?? '');
  const flagsEnd = name === 'set' ? args.findIndex((arg, index) => !isFlag(arg, index)) : -1;
  const found = args.slice(0, flagsEnd < 0 ? undefined : flagsEnd).find((arg) => BASH_ONLY_ARGUMENTS[name].test(arg));
  return found && `${name} ${found}`;
}

const UNSUPPORTED = 2;
/** The state travels through descriptors up to here: above those of scripts, and below the driver's and bash's own. */
const HIGHEST_DESCRIPTOR = 250;

/** Options and traps that act on a command's failure. */
const ON_FAILURE = ['errexit', 'ERR'];

/** Runs one builtin in bash. This shell traces it and acts on its status. `missing` names the construct. */
export function runInBash(shell: ShellState, command: Bytes, missing: Bytes): Promise<number> {
  return runThroughBash(shell, { text: command, line: shell.line }, missing, [...ON_FAILURE, ...ECHOING, 'DEBUG']);
}

export function runScriptInBash(shell: ShellState, source: Source, missing: Bytes): Promise<number> {
  const { text, file } = source;
  const withheld = shell.testDepth > 0 ? [...ON_FAILURE] : [];
  if (file === undefined || !holds(shell, file, text))
    return runThroughBash(shell, { text, line: source.lineAt(0) }, missing, withheld);
  // Only a file that bash reads itself can find its own folder through `$BASH_SOURCE`.
  const sourcing = `builtin . -- ${inSingleQuotes(file)}`;
  const isTraced = shell.options.has('xtrace') && shell.descriptors.get(2);
  const command = isTraced ? muted(`${sourcing} ${UNMUTED} ${UNJUDGED}`) : `${sourcing} ${UNJUDGED}`;
  if (!file.includes('/')) withheld.push('sourcepath');
  return runThroughBash(shell, { text: command, line: shell.line, file }, missing, withheld);
}

function holds(shell: ShellState, file: Bytes, text: Bytes): boolean {
  const path = shell.resolve(file);
  const stats = descriptorNamedBy(path) === undefined ? statOf(shell, path) : undefined;
  return Boolean(stats?.isFile()) && stats?.size === text.length && readFileSync(toFsPath(path), 'latin1') === text;
}

/** Runs text in bash and adopts the changes. Bash is not given the options and traps in `withheld`. `file` is the one that the text sources. */
async function runThroughBash(
  shell: ShellState,
  { text, line, file }: { text: Bytes; line: number; file?: Bytes },
  missing: Bytes,
  withheld: string[],
): Promise<number> {
  const { mayFallBack } = shell.session;
  // The state travels through descriptors above 2, which a bash on Windows cannot inherit.
  const bash = mayFallBack && HAS_POSIX_PROCESSES ? locateProgram(shell, 'bash') : undefined;
  if (bash === undefined) {
    const lack = HAS_POSIX_PROCESSES ? 'there is no bash on PATH' : 'there is no fallback to bash on Windows';
    const reason = mayFallBack ? lack : 'the fallback to bash is switched off';
    await complain(shell, `${missing} is not built in, and ${reason}`);
    return UNSUPPORTED;
  }
  shell.run.usedBash = true;
  const isFile = file !== undefined;
  // A script file has a new shell to itself, so there is no state to carry either way.
  if (isFile && shell.frame?.depth === 0) {
    const environment = exportEnvironment(shell).set('SHLVL', String(Number(shell.setting('SHLVL')) - 1));
    return runProgram(shell, bash, ['bash', '--norc', '--', file, ...shell.positional], { environment });
  }
  const from = freeDescriptor(shell, HIGHEST_DESCRIPTOR);
  const closingFrom = freeDescriptor(shell, from - 1);
  const to = freeDescriptor(shell, closingFrom - 1);
  const isWhole = shell.source.text === '';
  // This shell runs the RETURN trap of the function or file that the text is in.
  if (shell.frame?.depth) withheld.push('RETURN');
  if (isWhole) withheld.push('EXIT');
  // Bash makes the frame of a sourced file itself.
  const frames = framesOf(shell).slice(isFile ? 1 : 0);
  const driver = driverFor(shell, { text, withheld, isWhole, line, frames, from, closingFrom, to });
  const reports = createPipe();
  const descriptors = shell.descriptors.copy().set(to, reports.writer);
  descriptors.set(from, readerOf(driver.setUp)).set(closingFrom, readerOf(driver.closing));
  const collector = collect(reports.reader);
  let status: number;
  try {
    const argv = ['bash', '--norc', '-c', driver.command, shell.name, ...shell.positional];
    status = await runProgram(shell, bash, argv, { descriptors });
  } finally {
    descriptors.close();
    collector.stop();
  }
  const kept = withheld.filter((name) => shell.options.has(name));
  const reported = withTrapsAsWritten(collector.text(), driver.beforeExit);
  const { ending, traps } = await adoptChanges(shell, reported, withheld);
  for (const name of kept) shell.options.add(name);
  // Bash has run these itself.
  if (isWhole) traps.delete('EXIT');
  if (isFile || ending === 'returned') traps.delete('RETURN');
  for (const [name, action] of traps) shell.traps.set(name, action);
  if (traps.size > 0) shell.listedTraps = undefined;
  const [kind, levels] = ending.split(' ');
  if (kind === 'exited') throw new Exit(status);
  if (kind === 'returned') shell.jump = { kind: 'return', levels: 0 };
  if (kind !== 'break' && kind !== 'continue') return status;
  shell.jump = { kind, levels: Number(levels) };
  return 0;
}

function readerOf(text: Bytes): Channel {
  const { reader, writer } = createPipe(toBuffer(text));
  writer.release();
  return reader;
}

/** Collects bash's reports as they come. It cannot wait for the end: a job of bash's may hold the pipe. */
export function collect(reader: Channel): { stop(): void; text(): Bytes } {
  let text = '';
  let isStopped = false;
  const drain = (): void => {
    for (let chunk = reader.take(); chunk?.length; chunk = reader.take()) text += chunk.toString('latin1');
  };
  void (async () => {
    for (await reader.readable(); !isStopped; await reader.readable()) drain();
  })();
  return {
    text: () => text,
    stop() {
      drain();
      isStopped = true;
      reader.release();
    },
  };
}
