// Lists, and the table that sends each kind of command to its own code. A command leaves its status in the shell.
import type { AndOr, CompoundList, If, PipelineNode, Redirected, Statement, Subshell } from 'unbash';
import type { ShellState } from '../state/shell-state.js';
import { runArithmeticCommand, runCase, runTestCommand } from './conditions.js';
import { defineFunction } from './functions.js';
import { runCoprocess, runInBackground } from './jobs.js';
import { runArithmeticFor, runFor, runSelect, runWhile } from './loops.js';
import { runPipeline } from './pipelines.js';
import { withRedirections } from './redirections.js';
import { runSimpleCommand } from './simple-command.js';
import { forkShell, runToExit } from './subshell.js';
import { afterFailure, runPendingTraps } from './traps.js';

export type Runnable = PipelineNode | AndOr | CompoundList;

type Runners = { [Node in Runnable as Node['type']]: (shell: ShellState, node: Node) => Promise<void> };

const RUNNERS: Runners = {
  AndOr: runAndOr,
  ArithmeticCommand: runArithmeticCommand,
  ArithmeticFor: runArithmeticFor,
  BraceGroup: (shell, { body }) => runStatements(shell, body.commands),
  Case: runCase,
  Command: runSimpleCommand,
  CompoundList: (shell, { commands }) => runStatements(shell, commands),
  Coproc: runCoprocess,
  For: runFor,
  Function: defineFunction,
  If: runIf,
  Pipeline: runPipeline,
  Redirected: runRedirected,
  Select: runSelect,
  Subshell: runSubshell,
  TestCommand: runTestCommand,
  While: runWhile,
};

/** These have a status of their own. The rest only pass on that of a command inside them. */
const JUDGED = new Set<Runnable['type']>(['Command', 'Subshell', 'ArithmeticCommand', 'TestCommand', 'Function']);

export async function runCommand(shell: ShellState, node: Runnable): Promise<void> {
  const { substitutionDescriptors } = shell;
  const substitutions = substitutionDescriptors.length;
  const wasTrapped = shell.traps.has('ERR');
  try {
    await RUNNERS[node.type](shell, node as never);
  } finally {
    while (substitutionDescriptors.length > substitutions) {
      shell.descriptors.set(substitutionDescriptors.pop() as number, undefined);
    }
  }
  if (JUDGED.has(node.type)) {
    shell.pipeStatus = [shell.status];
    if (shell.status !== 0) await afterFailure(shell, wasTrapped);
  }
  if (shell.pendingSignals.length > 0) await runPendingTraps(shell);
}

export async function runStatements(shell: ShellState, statements: readonly Statement[]): Promise<void> {
  for (const { command, background } of statements) {
    if (shell.jump || shell.options.has('noexec')) return;
    await (background ? runInBackground(shell, command) : runCommand(shell, command));
  }
}

/** Runs a command whose failure is an answer, and not a reason to stop. */
export async function succeeds(shell: ShellState, node: Runnable): Promise<boolean> {
  shell.testDepth++;
  try {
    await runCommand(shell, node);
  } finally {
    shell.testDepth--;
  }
  return shell.status === 0;
}

async function runAndOr(shell: ShellState, { commands, operators }: AndOr): Promise<void> {
  for (let index = 0; index < commands.length && !shell.jump; index++) {
    if (index > 0 && (shell.status === 0) !== (operators[index - 1] === '&&')) continue;
    await (index < operators.length ? succeeds : runCommand)(shell, commands[index]);
  }
}

async function runIf(shell: ShellState, node: If): Promise<void> {
  for (const { clause, then } of [node, ...node.elif]) {
    const holds = await succeeds(shell, clause);
    if (shell.jump) return;
    if (holds) return runStatements(shell, then.commands);
  }
  if (node.else) return runStatements(shell, node.else.commands);
  shell.status = 0;
}

async function runSubshell(shell: ShellState, { body, pos }: Subshell): Promise<void> {
  shell.position = pos;
  const child = forkShell(shell);
  shell.status = await runToExit(child, () => runStatements(child, body.commands));
  await shell.task.pace();
}

async function runRedirected(shell: ShellState, { command, redirects, pos }: Redirected): Promise<void> {
  shell.position = pos;
  if (!(await withRedirections(shell, redirects, () => runCommand(shell, command)))) await afterFailure(shell);
}
