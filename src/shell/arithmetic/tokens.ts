import type { Bytes } from '../bytes.js';
import { ShellError } from '../shell-error.js';
import { parseConstant, plainDecimal } from './numbers.js';

export interface Variable {
  readonly name: string;
  readonly subscript: Bytes | undefined;
}

/** `start` is where an error's "error token" begins. At the end it stays on the last token. */
export type Token = { readonly start: number; readonly end: number } & (
  | { readonly kind: 'number'; readonly value: bigint }
  | { readonly kind: 'variable'; readonly variable: Variable }
  | { readonly kind: 'operator' | 'assignment' | 'prefix' | 'postfix' | 'end'; readonly text: string }
);

export const BEFORE_FIRST: Token = { kind: 'end', text: '', start: 0, end: 0 };

const NAME = /[A-Za-z_]\w*/y;
const CONSTANT = /\d[\w#@]*/y;
const ASSIGNMENT = /(?:<<|>>|[-+*/%&^|])=|=(?!=)/y;
const OPERATOR = /[<>=!]=|<<|>>|&&|\|\||\*\*|[-+*/%&^|<>!~?:,()]/y;
const BEFORE_NAME = /[ \t\n]*[A-Za-z_]/y;

export function errorMessage(text: Bytes, problem: string, at: number): Bytes {
  return `${text.replace(/^[ \t]+/, '')}: ${problem} (error token is "${text.slice(at)}")`;
}

function matchAt(pattern: RegExp, text: Bytes, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? text.slice(at, pattern.lastIndex) : undefined;
}

/** The position of the `]` that closes the `[` at `open`, or -1. */
function subscriptEnd(text: Bytes, open: number): number {
  let depth = 0;
  let quote = '';
  for (let at = open; at < text.length; at++) {
    const character = text[at];
    if (character === '\\' && quote !== "'") at++;
    else if (quote) quote = character === quote ? '' : quote;
    else if (character === '"' || character === "'") quote = character;
    else if (character === '[') depth++;
    else if (character === ']' && --depth === 0) return at;
  }
  return -1;
}

function readVariable(text: Bytes, start: number, name: string): Token {
  const open = start + name.length;
  if (text[open] !== '[') return { kind: 'variable', variable: { name, subscript: undefined }, start, end: open };
  const close = subscriptEnd(text, open);
  if (close < 0) throw new ShellError(errorMessage(text, 'bad array subscript', start));
  return { kind: 'variable', variable: { name, subscript: text.slice(open + 1, close) }, start, end: close + 1 };
}

function readConstant(text: Bytes, start: number, constant: string): Token {
  const end = start + constant.length;
  const value = plainDecimal(constant) ?? parseConstant(constant);
  if (typeof value === 'string') throw new ShellError(errorMessage(text.slice(0, end), value, start));
  return { kind: 'number', value, start, end };
}

function readOperator(text: Bytes, start: number, previous: Token): Token {
  const sign = text[start];
  if ((sign === '+' || sign === '-') && text[start + 1] === sign) {
    if (previous.kind === 'variable') return { kind: 'postfix', text: sign, start, end: start + 2 };
    if (matchAt(BEFORE_NAME, text, start + 2)) return { kind: 'prefix', text: sign, start, end: start + 2 };
  }
  const assignment = matchAt(ASSIGNMENT, text, start);
  if (assignment) return { kind: 'assignment', text: assignment.slice(0, -1), start, end: start + assignment.length };
  const operator = matchAt(OPERATOR, text, start);
  if (operator) return { kind: 'operator', text: operator, start, end: start + operator.length };
  const followsOperand = previous.kind === 'number' || previous.kind === 'variable' || previous.kind === 'postfix';
  const problem = followsOperand ? 'invalid arithmetic operator' : 'operand expected';
  throw new ShellError(errorMessage(text, `syntax error: ${problem}`, start));
}

export function tokenAfter(text: Bytes, previous: Token): Token {
  let start = previous.end;
  while (text[start] === ' ' || text[start] === '\t' || text[start] === '\n') start++;
  if (start === text.length) return { kind: 'end', text: '', start: previous.start, end: start };
  const constant = matchAt(CONSTANT, text, start);
  if (constant) return readConstant(text, start, constant);
  const name = matchAt(NAME, text, start);
  return name ? readVariable(text, start, name) : readOperator(text, start, previous);
}
