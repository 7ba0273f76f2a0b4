// `case`, `[[ ]]` and `(( ))`.
import type {
  ArithmeticCommand,
  Case,
  SyntaxNode,
  TestBinaryExpression,
  TestCommand,
  TestExpression,
  Word,
} from 'unbash';
import { UnderpinError } from '../../runtime/errors.js';
import type { Bytes } from '../bytes.js';
import { collationOf } from '../collation.js';
import { compareFiles, type TestContext, testUnary } from '../conditions/operators.js';
import { patternFor } from '../expand/operators.js';
import { expandArithmetic, expandJoined, expandPattern, needsExpansion } from '../expand/pieces.js';
import { calculate, isSet } from '../expand/places.js';
import { compilePosixRegex } from '../patterns/posix-regex.js';
import { LimitExceeded, ShellError } from '../shell-error.js';
import { ShellArray } from '../state/arrays.js';
import { SET_OPTIONS } from '../state/options.js';
import type { ShellState } from '../state/shell-state.js';
import { piecesOf } from '../syntax/pieces.js';
import { isRecoverable } from '../unwinding.js';
import { runStatements } from './commands.js';
import { complain } from './messages.js';
import { settle } from './settle.js';
import { isTracing, trace } from './trace.js';
import { announce } from './traps.js';

const COMPARISONS: Record<string, (left: bigint, right: bigint) => boolean> = {
  '-eq': (left, right) => left === right,
  '-ne': (left, right) => left !== right,
  '-lt': (left, right) => left < right,
  '-le': (left, right) => left <= right,
  '-gt': (left, right) => left > right,
  '-ge': (left, right) => left >= right,
};
const BAD_REGEX = 2;

export function testContext(shell: ShellState): TestContext {
  return {
    resolve: (path) => shell.resolve(path),
    descriptors: shell.descriptors,
    isSet: (name) => isSet(shell, name),
    isNameref: (name) => Boolean(shell.variables.find(name)?.attributes.includes('n') && shell.setting(name)),
    isOptionOn: (name) => SET_OPTIONS.includes(name) && shell.options.has(name),
  };
}

function textOf(shell: ShellState, word: Word): Bytes | Promise<Bytes> {
  return settle(shell, expandJoined(shell, piecesOf(word)));
}

export async function runCase(shell: ShellState, node: Case): Promise<void> {
  shell.position = node.pos;
  if (await announce(shell, `case ${node.word.text} in `)) return;
  if (isTracing(shell)) await trace(shell, `case ${node.word.text} in`);
  const subject = await textOf(shell, node.word);
  let status = 0;
  let fallsThrough = false;
  for (const { pattern, body, terminator } of node.items) {
    if (!fallsThrough && !(await matchesAny(shell, subject, pattern))) continue;
    await runStatements(shell, body.commands);
    status = body.commands.length > 0 ? shell.status : 0;
    fallsThrough = terminator === ';&';
    if (shell.jump || (!fallsThrough && terminator !== ';;&')) break;
  }
  shell.status = status;
}

async function matchesAny(shell: ShellState, subject: Bytes, patterns: readonly Word[]): Promise<boolean> {
  for (const word of patterns) {
    if (patternFor(shell, await settle(shell, expandPattern(shell, piecesOf(word)))).test(subject)) return true;
  }
  return false;
}

/** A mistake in the arithmetic itself is reported, and gives `undefined`. */
export async function evaluateOrReport(shell: ShellState, node: SyntaxNode, text: Bytes): Promise<bigint | undefined> {
  shell.position = node.pos;
  const turn = announce(shell, `((${text}))`);
  if (turn && (await turn)) return 1n;
  const expanded = needsExpansion(text) ? await settle(shell, expandArithmetic(shell, text)) : text;
  if (isTracing(shell)) await trace(shell, `(( ${expanded} ))`);
  try {
    return calculate(shell, expanded);
  } catch (error) {
    if (!isRecoverable(error)) throw error;
    await complain(shell, `((: ${error.message}`);
    return undefined;
  }
}

export async function runArithmeticCommand(shell: ShellState, node: ArithmeticCommand): Promise<void> {
  shell.status = (await evaluateOrReport(shell, node, node.body)) ? 0 : 1;
}

export async function runTestCommand(shell: ShellState, node: TestCommand): Promise<void> {
  if (await announce(shell, node)) return;
  shell.status = await statusOf(shell, node.expression);
}

async function statusOf(shell: ShellState, node: TestExpression, negation = ''): Promise<number> {
  switch (node.type) {
    case 'TestGroup':
      return statusOf(shell, node.expression);
    case 'TestNot':
      if (node.negations.length % 2 === 0) return statusOf(shell, node.operand);
      return Number((await statusOf(shell, node.operand, '! ')) === 0);
    case 'TestLogical': {
      let status = 0;
      for (const operand of node.operands) {
        status = await statusOf(shell, operand);
        if ((status === 0) === (node.operator === '||')) break;
      }
      return status;
    }
    case 'TestUnary': {
      // A key that comes from an expansion is not expanded again.
      const isElement = node.operator === '-v' && /^\w+\[/.test(node.operand.text);
      const operand = await (isElement
        ? settle(shell, expandArithmetic(shell, node.operand.text))
        : textOf(shell, node.operand));
      if (isTracing(shell)) await trace(shell, `[[ ${negation}${node.operator} ${operand || "''"} ]]`);
      return Number(!testUnary(node.operator, operand, testContext(shell)));
    }
    default:
      return compare(shell, node, negation);
  }
}

async function compare(shell: ShellState, node: TestBinaryExpression, negation: string): Promise<number> {
  const { operator } = node;
  const isPattern = operator === '==' || operator === '=' || operator === '!=';
  const left = await textOf(shell, node.left);
  const pieces = piecesOf(node.right);
  const protect =
    operator === '=~' ? (text: Bytes): Bytes => text.replace(/./gs, (byte) => `\u0100${byte}`) : undefined;
  const expanded = await settle(shell, isPattern ? expandPattern(shell, pieces) : expandJoined(shell, pieces, protect));
  const right = protect ? withQuotedText(expanded) : expanded;
  if (isTracing(shell)) await trace(shell, `[[ ${negation}${left || "''"} ${operator} ${right || "''"} ]]`);

  if (isPattern) return Number(patternFor(shell, right, { extglob: true }).test(left) === (operator === '!='));
  if (operator === '=~') return matchRegex(shell, left, right);
  if (operator === '<' || operator === '>') {
    const [lesser, greater] = operator === '<' ? [left, right] : [right, left];
    const order = collationOf(shell.setting);
    return Number(!(typeof order === 'function' ? order(lesser, greater) < 0 : lesser < greater));
  }
  if (!(operator in COMPARISONS)) return Number(!compareFiles(operator, left, right, testContext(shell)));
  try {
    return Number(!COMPARISONS[operator](calculate(shell, left), calculate(shell, right)));
  } catch (error) {
    if (!isRecoverable(error)) throw error;
    await complain(shell, `[[: ${error.message}`);
    return 1;
  }
}

/** Each quoted byte has a mark before it. It gets a backslash if it is special, but not inside brackets. */
function withQuotedText(regex: string): Bytes {
  const tokens = /\u0100(.)|\\.|\[\^?\]?(?:\u0100.|\[:\w+:\]|[^\]])*\]/gs;
  return regex.replace(tokens, (token, quoted?: Bytes) =>
    quoted === undefined ? token.replaceAll('\u0100', '') : quoted.replace(/[\\.[()*+?{|^$]/, '\\$&'),
  );
}

function matchRegex(shell: ShellState, text: Bytes, regex: Bytes): number {
  try {
    const syntax = { extended: true, ignoreCase: shell.options.has('nocasematch'), utf8: shell.isUtf8 };
    const spans = compilePosixRegex(regex, syntax).exec(text);
    const groups = ShellArray.of(spans?.map((span) => (span ? text.slice(...span) : '')) ?? []);
    shell.variables.define('BASH_REMATCH', groups, 'a', shell.variables.global);
    return spans ? 0 : 1;
  } catch (error) {
    if (!(error instanceof UnderpinError)) throw error;
    if (error.code === 'INVALID_PATTERN') return BAD_REGEX;
    throw error.code === 'LIMIT_EXCEEDED' ? new LimitExceeded(error.message) : new ShellError(error.message);
  }
}
