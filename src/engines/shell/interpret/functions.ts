// Defines and calls shell functions, and keeps the call stack.
import type { Function as FunctionNode } from 'unbash';
import { SPECIAL_BUILTINS } from '../builtins/builtin.js';
import type { Bytes } from '../bytes.js';
import { FatalError, LimitExceeded, ShellError } from '../errors.js';
import { runBodyInBash } from '../fallback/bash.js';
import { MAX_CALL_DEPTH } from '../limits.js';
import { reserve, reserveHeld, sizeOfFunction, sizeOfWords } from '../state/memory.js';
import { SET_OPTIONS } from '../state/options.js';
import type { Frame, ShellFunction, ShellState } from '../state/shell-state.js';
import { leaveScope } from '../state/special-variables.js';
import { isName } from '../syntax/names.js';
import { complain } from './messages.js';
import { runExitTrapInPlace, runReturnTrap, runTrap } from './traps.js';

export async function defineFunction(shell: ShellState, { name, body, pos }: FunctionNode): Promise<void> {
  const attributes = shell.functions.get(name.text)?.attributes ?? '';
  shell.position = pos;
  shell.status = 1;
  if (shell.options.has('posix') && (!isName(name.text) || SPECIAL_BUILTINS.has(name.text)))
    throw new FatalError(`\`${name.text}': not a valid identifier`, 2);
  if (/[$`'"\\]/.test(name.text)) return complain(shell, `\`${name.text}': not a valid identifier`);
  if (attributes.includes('r')) return complain(shell, `${name.text}: readonly function`);
  const exported = shell.options.has('allexport') && !attributes.includes('x') ? 'x' : '';
  const definition = { body, source: shell.source, position: pos, attributes: attributes + exported };
  reserve(shell, sizeOfFunction(definition) + shell.source.text.length);
  shell.functions.set(name.text, definition);
  shell.status = 0;
}

export async function callFunction(
  shell: ShellState,
  definition: ShellFunction,
  argv: readonly Bytes[],
): Promise<number> {
  const allowed = Number(shell.setting('FUNCNEST'));
  if (allowed > 0 && (shell.frame?.depth ?? 0) >= allowed) {
    throw new ShellError(`${argv[0]}: maximum function nesting level exceeded (${allowed})`);
  }
  const { options, args: outerArgs, source, position, loopDepth } = shell;
  const args = argv.slice(1);
  const isTraced = options.has('functrace') || definition.attributes.includes('t');
  const hidden =
    shell.traps.size === 0
      ? []
      : [...(isTraced ? [] : ['DEBUG', 'RETURN']), ...(options.has('errtrace') ? [] : ['ERR'])];
  await inFrame(shell, { name: argv[0], file: definition.source.file ?? 'main', args }, hidden, async () => {
    shell.variables.push('function');
    shell.positional = args;
    shell.source = definition.source;
    shell.position = definition.body.pos;
    shell.loopDepth = 0;
    try {
      if (shell.traps.has('DEBUG')) await runTrap(shell, 'DEBUG');
      const inBash = runBodyInBash(shell, definition);
      if (inBash) shell.status = await inBash;
      else await shell.interpreter.runCommand(shell, definition.body);
      if (shell.traps.has('RETURN')) await runReturnTrap(shell);
      shell.jump = undefined;
    } catch (error) {
      await runExitTrapInPlace(shell, error);
      throw error;
    } finally {
      const saved = shell.frame?.savedOptions;
      for (const name of saved ? SET_OPTIONS : []) shell.options[saved?.has(name) ? 'add' : 'delete'](name);
      leaveScope(shell);
      shell.args = outerArgs;
      shell.loopDepth = loopDepth;
    }
    shell.source = source;
    shell.position = position;
  });
  return shell.status;
}

/** Runs a function's body or a sourced file, without the `hidden` traps of its caller. */
export async function inFrame(
  shell: ShellState,
  { name, file, args }: Pick<Frame, 'name' | 'file' | 'args'>,
  hidden: readonly string[],
  body: () => Promise<void>,
): Promise<void> {
  const { frame: caller, traps } = shell;
  const depth = (caller?.depth ?? 0) + 1;
  if (depth > MAX_CALL_DEPTH) throw new LimitExceeded(`${name}: calls nest more than ${MAX_CALL_DEPTH} deep`);
  const held = reserveHeld(shell, sizeOfWords(args));
  const saved = hidden.filter((trap) => traps.has(trap)).map((trap) => [trap, traps.get(trap) as Bytes]);
  for (const [trap] of saved) traps.delete(trap);
  shell.frame = { name, file, args, callSource: shell.source, callPosition: shell.position, caller, depth };
  try {
    // Awaiting unwinds the JavaScript stack, so that deep recursion cannot overflow it.
    await undefined;
    await body();
  } finally {
    shell.frame = caller;
    shell.heldBytes -= held;
    for (const [trap, action] of saved) if (!traps.has(trap)) traps.set(trap, action);
  }
}
