// Words, assignments and redirections, in bash's order, and then the function, builtin, utility or program.

import type { Assignment as AssignmentNode, Command, Word } from 'unbash';
import { type ArrayLiterals, runBuiltin, SPECIAL_BUILTINS } from '../builtins/builtin.js';
import { findBuiltin } from '../builtins/table.js';
import type { Bytes } from '../bytes.js';
import { type ArrayEntry, expandAssignment, performAssignment } from '../expand/assignments.js';
import type { Expanding } from '../expand/expanding.js';
import { assign, dereference, placeOf, ReadonlyError, read } from '../expand/places.js';
import { quickField, quickText } from '../expand/shortcuts.js';
import { expandWords } from '../expand/words.js';
import type { ShellState } from '../state/shell-state.js';
import type { Scope } from '../state/variables.js';
import { piecesOf } from '../syntax/pieces.js';
import { Exit } from '../unwinding.js';
import { runExternal } from './external.js';
import { callFunction } from './functions.js';
import { complain, printWarnings } from './messages.js';
import { withRedirections } from './redirections.js';
import { settle } from './settle.js';
import { after, type Step } from './step.js';
import { isTracing, trace, tracedWord } from './trace.js';
import { announce } from './traps.js';

const DECLARING = new Set(['declare', 'typeset', 'local', 'export', 'readonly']);

export function runSimpleCommand(shell: ShellState, node: Command): Step {
  const turn = announce(shell, node);
  if (turn || node.redirects.length > 0 || isTracing(shell)) return runInFull(shell, node, turn);
  const { name, prefix } = node;
  const argv = name && prefix.length === 0 ? quickArguments(shell, name, node.args) : undefined;
  if (argv) return after(runArgv(shell, argv, []), (status) => conclude(shell, status, argv[argv.length - 1]));

  const [only] = prefix;
  const isPlain = !name && prefix.length === 1 && only.type === 'Assignment' && !only.index;
  const value =
    isPlain && only.value.type === 'Word' ? quickText(shell, piecesOf(only.value, 'assignment')) : undefined;
  if (!isPlain || value === undefined) return runInFull(shell, node, turn);
  assign(shell, placeOf(shell, only.name), value, only.append);
  return conclude(shell, 0, '');
}

function conclude(shell: ShellState, status: number, lastArgument: Bytes): Step {
  shell.status = status;
  shell.lastArgument = lastArgument;
  return shell.warnings.length > 0 ? printWarnings(shell) : undefined;
}

function quickArguments(shell: ShellState, name: Word, args: Command['args']): Bytes[] | undefined {
  const argv: Bytes[] = [];
  for (let index = -1; index < args.length; index++) {
    const arg = index < 0 ? name : args[index];
    const field = arg.type === 'Word' ? quickField(shell, arg) : undefined;
    if (field === undefined) return undefined;
    argv.push(field);
  }
  return argv;
}

async function runInFull(shell: ShellState, node: Command, turn: Promise<unknown> | undefined): Promise<void> {
  if (turn && (await turn)) return;
  shell.substitutionStatus = undefined;
  const literals: ArrayEntry[][] = [];
  const argv = node.name ? await settle(shell, expandArguments(shell, node, literals)) : [];
  const assignments = node.prefix.filter((item) => item.type === 'Assignment');

  if (argv.length === 0) {
    for (const assignment of assignments) await assignNow(shell, assignment);
    const isDone = node.redirects.length === 0 || (await withRedirections(shell, node.redirects, async () => {}));
    if (isDone) shell.status = shell.substitutionStatus ?? 0;
    shell.lastArgument = '';
    return;
  }

  const isPosixSpecial = shell.options.has('posix') && SPECIAL_BUILTINS.has(argv[0]);
  let scope: Scope | undefined;
  const run = async (): Promise<void> => {
    if (scope) shell.variables.scopes.push(scope);
    try {
      shell.status = await runArgv(shell, argv, literals);
      if (shell.warnings.length > 0) await printWarnings(shell);
    } finally {
      if (scope) shell.variables.pop();
    }
  };
  if (isPosixSpecial) for (const assignment of assignments) await assignNow(shell, assignment);
  else if (assignments.length > 0) scope = await temporaryScope(shell, assignments);
  if (isTracing(shell)) await trace(shell, argv.map((word) => tracedWord(shell, word)).join(' '));
  if (node.redirects.length === 0) await run();
  else if (!(await withRedirections(shell, node.redirects, run, isBareExec(shell, argv))) && isPosixSpecial)
    throw new Exit(1);
  shell.lastArgument = argv[argv.length - 1];
}

function isBareExec(shell: ShellState, argv: readonly Bytes[]): boolean {
  return /^(command )*exec( --)?$/.test(argv.slice(0, 4).join(' ')) && !shell.functions.has(argv[0]);
}

/** An assignment given to `declare` or its kin is not split. If its value is `(…)`, that goes to `literals`. */
function* expandArguments(shell: ShellState, { name, args }: Command, literals: ArrayEntry[][]): Expanding<Bytes[]> {
  const argv: Bytes[] = [];
  const isDeclaring = DECLARING.has(name?.text ?? '');
  for (const arg of name ? [name, ...args] : []) {
    if (arg.type === 'Word') yield* expandWords(shell, [arg], argv);
    else if (arg.value.type === 'ArrayValue' && !isDeclaring) argv.push(arg.text);
    else if (arg.value.type === 'Word' && arg.value.parts?.some((part) => part.type === 'BraceExpansion')) {
      for (const value of yield* expandWords(shell, [arg.value])) argv.push(headOf(arg) + value);
    } else {
      const isAssociative = argv.some((word) => /^-\w*A/.test(word));
      const { value } = yield* expandAssignment(shell, arg, isAssociative);

      if (typeof value !== 'string') literals[argv.length - 1] = value;
      argv.push(typeof value === 'string' ? headOf(arg) + value : arg.text);
    }
  }
  return argv;
}

/** Up to and with the `=`. */
function headOf({ text, pos, value }: AssignmentNode): Bytes {
  return text.slice(0, value.pos - pos);
}

function traceAssignment(shell: ShellState, node: AssignmentNode, value: unknown): Promise<void> {
  if (typeof value !== 'string') return trace(shell, node.text);
  return trace(shell, headOf(node) + (value && tracedWord(shell, value)));
}

async function assignNow(shell: ShellState, node: AssignmentNode): Promise<void> {
  const assignment = await settle(shell, expandAssignment(shell, node));
  if (isTracing(shell)) await traceAssignment(shell, node, assignment.value);
  await settle(shell, performAssignment(shell, assignment));
}

/** Each assignment sees those before it, but the command's redirections see none. */
async function temporaryScope(shell: ShellState, assignments: readonly AssignmentNode[]): Promise<Scope> {
  const { variables } = shell;
  const scope = variables.push('temporary');
  try {
    for (const node of assignments) {
      const isList = node.value.type === 'ArrayValue';
      const value = isList
        ? node.text.slice(node.value.pos - node.pos)
        : ((await settle(shell, expandAssignment(shell, node))).value as Bytes);
      const { name } = dereference(shell, { name: node.name, subscript: undefined });
      const outer = variables.find(name);
      if (node.index) await complain(shell, `\`${node.name}[${node.index.text}]': not a valid identifier`);
      else if (outer?.attributes.includes('r')) await complain(shell, new ReadonlyError(name).message);
      else if (name !== '') {
        if (isTracing(shell)) await traceAssignment(shell, node, value);
        variables.define(name, node.append ? read(shell, { name }) : undefined, 'x', scope);
        assign(shell, { name, scope }, value, node.append);
      }
    }
  } finally {
    variables.pop();
  }
  return scope;
}

function runArgv(shell: ShellState, argv: readonly Bytes[], literals: ArrayLiterals): Step<number> {
  const isHidden = shell.options.has('posix') && SPECIAL_BUILTINS.has(argv[0]);
  const definition = isHidden ? undefined : shell.functions.get(argv[0]);
  if (!definition) return runUnlessFunction(shell, argv, literals);
  shell.onLaunch?.();
  return callFunction(shell, definition, argv);
}

export function runUnlessFunction(
  shell: ShellState,
  argv: readonly Bytes[],
  literals: ArrayLiterals = [],
): Step<number> {
  const builtin = findBuiltin(shell, argv[0]);
  if (!builtin) return runExternal(shell, argv);
  if (argv[0] !== 'exec' && argv[0] !== 'command') shell.onLaunch?.();
  return runBuiltin(shell, builtin, argv, literals);
}
