// Expands a file's own macros, to learn which members a macro gives an enum. Nothing else is expanded.
import type { Span } from '../../syntax/nodes.js';
import type { Token } from './tokens.js';

export const DEFINE = /^#[ \t]*define[ \t]+([\p{L}\p{N}_$]+)(\([^)]*\))?/u;
const TOKEN = /\/\*[\s\S]*?\*\/|\/\/.*|\\\r?\n|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|##|[\p{L}\p{N}_$]+|\S)/gu;
const NAME = /^[\p{L}_$]/u;
/** Macros can grow exponentially, so a file may have this many steps of expansion for each of its characters. */
const STEPS_PER_CHARACTER = 4;
const MAX_DEPTH = 32;

/** A `#define`. Its span is that of its body. */
interface Macro extends Span {
  parameters?: string[];
}

export class Macros {
  private readonly text: string;
  private readonly directives: Span[];
  private readonly defined = new Map<string, Macro>();
  private nextDirective = 0;
  private steps: number;

  constructor(text: string, directives: Span[]) {
    this.text = text;
    this.directives = directives;
    this.steps = text.length * STEPS_PER_CHARACTER;
  }

  /** Whether a word is a macro that stands for a list, as `COLORS` in `#define COLORS X(RED) X(GREEN)` does. */
  isList({ text, start }: Token): boolean {
    this.defineUpTo(start);
    const macro = this.defined.get(text);
    return (
      macro !== undefined &&
      !macro.parameters &&
      /^\s*(?:\\\s+)*\w+\s*[(,]/.test(this.text.slice(macro.start, macro.end))
    );
  }

  /**
   * The names of the members that a macro's call stands for. Of another file's macro, the first of several arguments is
   * taken. A lone one is a part of a name, or the macro in `LIST(MAKE_MEMBER)`.
   */
  membersOf(call: Span): Token[] {
    this.defineUpTo(call.start);
    const tokens = this.expand(this.tokensIn(call), []);
    const members: Token[] = [];
    let isAtMember = true;
    for (let at = 0; at < tokens.length; at++) {
      const token = tokens[at];
      if (token.text === ',') isAtMember = true;
      else if (token.text === '(') at = argumentsAt(tokens, at).last;
      else if (isAtMember && tokens[at + 1]?.text === '(') {
        const { values } = argumentsAt(tokens, at + 1);
        if (values.length > 1 && values[0].length === 1) members.push(values[0][0]);
      } else if (isAtMember) {
        members.push(token);
        isAtMember = false;
      }
    }
    return members.filter(({ text }) => NAME.test(text) && !this.defined.get(text)?.parameters);
  }

  private defineUpTo(position: number): void {
    for (; this.directives[this.nextDirective]?.start < position; this.nextDirective++) {
      const { start, end } = this.directives[this.nextDirective];
      const [head, name, list] = DEFINE.exec(this.text.slice(start, end)) ?? [];
      const parameters = list?.replace(/(?<!\w)\.\.\./, '__VA_ARGS__').match(/\w+/g) ?? (list ? [] : undefined);
      if (head) this.defined.set(name, { start: start + head.length, end, parameters });
    }
  }

  private tokensIn({ start, end }: Span): Token[] {
    this.steps -= end - start;
    return [...this.text.slice(start, end).matchAll(TOKEN)].flatMap(({ 1: text, index }) =>
      text ? { text, start: start + index, end: start + index + text.length } : [],
    );
  }

  /** `active` are the macros being expanded, which C does not expand again. */
  private expand(tokens: Token[], active: string[], expanded: Token[] = []): Token[] {
    for (let at = 0; at < tokens.length && this.steps-- > 0; at++) {
      const { text } = tokens[at];
      const macro = active.includes(text) || active.length > MAX_DEPTH ? undefined : this.defined.get(text);
      if (!macro || (macro.parameters && tokens[at + 1]?.text !== '(')) {
        expanded.push(tokens[at]);
        continue;
      }
      const { values, last } = macro.parameters ? argumentsAt(tokens, at + 1) : { values: [], last: at };
      this.expand(this.substitute(macro, values), [...active, text], expanded);
      at = last;
    }
    return expanded;
  }

  /** A macro's body with the arguments in place, and the tokens around each `##` joined. */
  private substitute(macro: Macro, values: Token[][]): Token[] {
    const body: Token[] = [];
    let isJoining = false;
    for (const token of this.tokensIn(macro)) {
      const value = values[macro.parameters?.indexOf(token.text) ?? -1];
      for (const part of token.text === '##' ? [] : (value ?? [token])) {
        this.steps -= part.text.length;
        if (this.steps < 0) return [];
        const left = isJoining ? body.pop() : undefined;
        body.push(left ? { ...(value ? part : left), text: left.text + part.text } : part);
        isJoining = false;
      }
      isJoining = token.text === '##';
    }
    return body;
  }
}

/** The arguments after the `(` at `open`, and the index of its partner. */
function argumentsAt(tokens: Token[], open: number): { values: Token[][]; last: number } {
  const values: Token[][] = [[]];
  let last = open + 1;
  for (let depth = 0; last < tokens.length; last++) {
    const { text } = tokens[last];
    if (text === '(') depth++;
    if (text === ')' && depth-- === 0) break;
    if (text === ',' && depth === 0) values.push([]);
    else values[values.length - 1].push(tokens[last]);
  }
  return { values, last };
}
