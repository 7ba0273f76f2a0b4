// The tokens of C, C++ and Dart between function bodies. One quick pass finds the comments, strings, directives and
// pairs of braces, so that a body is passed over in one step.
import { checkpoint } from '../../../../base/runtime/checkpoint.js';
import type { Span } from '../../syntax/nodes.js';

export interface Token extends Span {
  /** A string is `"`, and a group is its brackets: `()`, `[]`, `<>` or `{}`. */
  text: string;
  isWord?: boolean;
  /** The tokens between a group's parentheses. */
  inner?: Token[];
}

/** An `#if` with several branches, which end inside a statement, or open or close a brace for the code around them. */
export interface Fork extends Span {
  branches: Span[];
}

/** An `#if` that is being read. */
interface Condition extends Fork {
  depth: number;
  isZero: boolean;
  /** A branch opens or closes a brace for the code around it. */
  isUnpaired?: boolean;
  /** The last character of each branch's code. */
  endings: string[];
}

/** What the first pass finds. */
export interface Lexed {
  prose: Span[];
  directives: Span[];
  /** The end of each comment, string, directive and passed-over branch, by its start. */
  skips: Map<number, number>;
  /** The end of each pair of braces, by its start. It is empty if the braces do not pair up. */
  blocks: Map<number, number>;
  /** The starts of the directives that cut a statement short. Each is read as the token `#stop`. */
  stops?: Set<number>;
}

const C_MARK =
  /[{}]|\/\*[\s\S]*?(?:\*\/|$)|\/\/(?:\\\r?\n|[^\n])*|R"([^\s()\\]{0,16})\([\s\S]*?(?:\)\1"|$)|"(?:[^"\\\n]|\\\r?[\s\S])*"?|'(?<!\b\d\w*')(?:[^'\\\n]|\\.){1,10}'|#/g;
const DIRECTIVE = /#(?:[^\n\\/"]+|\\\r?[\s\S]|\/\*[\s\S]*?(?:\*\/|$)|\/\/.*|"(?:[^"\\\n]|\\.)*"|[/"])*/y;
const CONDITIONAL = /#[ \t]*(?:(if[ \t]+0\b(?![ \t]*\|))|(if)|(el)|endif)/y;
const DART_MARK = /[{}]|\/\*|\/\/.*|(?:\br)?(?:'''|"""|'|")/g;
const TOKEN = /([A-Za-z_$\u00c0-\uffff][\w$\u0080-\uffff]*)|\d[\w.']*|::|->|=>|\S/g;

class Braces {
  readonly blocks = new Map<number, number>();
  readonly open: number[] = [];
  private hasStray = false;

  add(brace: string, index: number): void {
    if (brace === '{') this.open.push(index);
    else if (this.open.length === 0) this.hasStray = true;
    else this.blocks.set(this.open.pop() as number, index + 1);
  }

  get pairs(): Map<number, number> {
    return this.hasStray || this.open.length > 0 ? new Map() : this.blocks;
  }
}

/**
 * All branches of an `#if` are read, unless one leaves a brace open or closes one: the others would then do the same
 * again, so they are passed over. So is `#if 0`.
 */
export function lexC(text: string): Lexed & { forks: Fork[] } {
  const [prose, directives]: Span[][] = [[], []];
  const skips = new Map<number, number>();
  const braces = new Braces();
  const forks: Fork[] = [];
  const stops = new Set<number>();
  const conditions: Condition[] = [];
  let passedOver: { start: number; level: number } | undefined;
  let directiveEnd = 0;

  /** The last character of the code between the latest two directives, if there is any. */
  const endingBefore = (start: number): string => {
    let at = start;
    for (let last = prose.length - 1; ; at = prose[last--].start) {
      while (text.charCodeAt(at - 1) <= 32) at--;
      if (at <= directives[directives.length - 2].end) return '';
      if (last < 0 || prose[last].end < at) return text[at - 1];
    }
  };

  const endCondition = (condition: Condition): void => {
    const { branches, endings, isUnpaired } = condition;
    const open = branches.filter((_, at) => /[^;,{}]/.test(endings[at]));
    if (branches.length < 2 || (open.length === 0 && !isUnpaired)) return;
    // If one branch ends its statement, what another leaves open is assembly, or a macro that needs no semicolon.
    // But a body may follow the semicolon of an old-style head.
    const isEnded = /[;}]/.test(endings.join('')) && !/^\s*\{/.test(text.slice(directiveEnd, directiveEnd + 80));
    if (isUnpaired || !isEnded) forks.push(condition);
    else for (const { end } of open) stops.add(end);
  };

  const followCondition = (start: number): void => {
    CONDITIONAL.lastIndex = start;
    const [directive, zero, opens, branches] = CONDITIONAL.exec(text) ?? [];
    if (!directive) return;
    // `end` is where the latest branch starts, until the `#endif`.
    if (zero || opens)
      conditions.push({
        start,
        end: directiveEnd,
        branches: [],
        depth: braces.open.length,
        isZero: zero !== undefined,
        endings: [],
      });
    const [level, condition] = [conditions.length, conditions.at(-1)];
    if (!condition || opens) return;
    if (!zero) {
      if (!condition.isZero) {
        condition.branches.push({ start: condition.end, end: start });
        condition.isUnpaired ||= condition.depth !== braces.open.length;
        condition.endings.push(endingBefore(start));
      }
      condition.end = directiveEnd;
      if (!branches) endCondition(condition);
    }
    if (passedOver?.level === level && (!branches || condition.isZero)) {
      skips.set(passedOver.start, directiveEnd);
      passedOver = undefined;
      condition.isZero = false;
    } else if (zero || (branches && condition.depth !== braces.open.length)) {
      passedOver ??= { start, level };
    }
    if (!zero && !branches) conditions.pop();
  };

  C_MARK.lastIndex = 0;
  for (let mark = C_MARK.exec(text); mark; mark = C_MARK.exec(text)) {
    const { 0: written, index: start } = mark;
    if (written === '{' || written === '}') {
      if (start >= directiveEnd && !passedOver) braces.add(written, start);
    } else if (written !== '#') {
      prose.push({ start, end: C_MARK.lastIndex });
      skips.set(start, C_MARK.lastIndex);
    } else if (start >= directiveEnd) {
      DIRECTIVE.lastIndex = start;
      DIRECTIVE.test(text);
      directiveEnd = DIRECTIVE.lastIndex;
      directives.push({ start, end: directiveEnd });
      skips.set(start, directiveEnd);
      followCondition(start);
    }
  }
  return { prose, directives, skips, blocks: braces.pairs, forks, stops };
}

/** Dart's comments nest, and its strings hold code after a `$`. */
export function lexDart(text: string): Lexed {
  const prose: Span[] = [];
  const skips = new Map<number, number>();
  const braces = new Braces();
  /** The strings whose `${` is open, with the number of braces that were open before it. */
  const strings: { start: number; quote: string; depth: number }[] = [];

  const readString = (start: number, quote: string, from: number): number => {
    const isRaw = text[start] === 'r';
    const stop = new RegExp(
      `${quote}|$${quote.length === 1 ? '|\\n' : ''}${isRaw ? '' : '|\\\\[^]|\\$(?:\\{|\\w+)'}`,
      'g',
    );
    stop.lastIndex = from;
    for (let part = text[from - 1] === '}' ? from : start; ; ) {
      const { 0: found, index } = stop.exec(text) as RegExpExecArray;
      if (found[0] === '\\') continue;
      prose.push({ start: part, end: index });
      part = stop.lastIndex;
      if (found === '${') strings.push({ start, quote, depth: braces.open.length });
      else if (found[0] === '$') continue;
      else skips.set(start, part);
      return part;
    }
  };

  DART_MARK.lastIndex = 0;
  for (let mark = DART_MARK.exec(text); mark; mark = DART_MARK.exec(text)) {
    const { 0: written, index: start } = mark;
    const string = strings.at(-1);
    if (written === '}' && string?.depth === braces.open.length) {
      strings.pop();
      DART_MARK.lastIndex = readString(string.start, string.quote, start + 1);
    } else if (written === '{' || written === '}') {
      braces.add(written, start);
    } else if (written[0] === '/') {
      if (written === '/*') DART_MARK.lastIndex = endOfNestedComment(text, start);
      prose.push({ start, end: DART_MARK.lastIndex });
      skips.set(start, DART_MARK.lastIndex);
    } else {
      DART_MARK.lastIndex = readString(start, written.replace('r', ''), DART_MARK.lastIndex);
    }
  }
  return { prose, directives: [], skips, blocks: braces.pairs };
}

function endOfNestedComment(text: string, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  for (let open = 0, mark = marks.exec(text); mark; mark = marks.exec(text)) {
    open += mark[0] === '/*' ? 1 : -1;
    if (open === 0) return marks.lastIndex;
  }
  return text.length;
}

/** Reads tokens in order, without comments and directives. */
export class TokenReader {
  position = 0;
  private readonly text: string;
  private readonly lexed: Lexed;
  private count = 0;

  constructor(text: string, lexed: Lexed) {
    this.text = text;
    this.lexed = lexed;
  }

  peek(): Token | undefined {
    const { position } = this;
    const token = this.nextPlain();
    this.position = position;
    return token;
  }

  /** The next token, where all from `(` or `[` to its partner is one. */
  next(): Token | undefined {
    const token = this.nextPlain();
    if (token?.text !== '(' && token?.text !== '[') return token;
    const open = [groupFrom(token)];
    const [group] = open;
    while (open.length > 0) {
      const before = this.position;
      const inner = this.nextPlain();
      if (!inner || this.endsOpenGroup(inner)) {
        this.position = before;
        break;
      }
      if (inner.text === ')' || inner.text === ']') {
        (open.pop() as Token).end = inner.end;
        continue;
      }
      if (inner.text === '{') this.position = this.lexed.blocks.get(inner.start) ?? this.position;
      open[open.length - 1].inner?.push(inner);
      if (inner.text === '(' || inner.text === '[') open.push(groupFrom(inner));
    }
    group.end = this.position;
    return group;
  }

  /** A bracket that is never closed must not take the rest of the file. */
  private endsOpenGroup({ text, start }: Token): boolean {
    if (text === ';') return /^;\s*\n[^\s)#]/.test(this.text.slice(start, start + 10));
    return (text === '{' || text === '}') && this.text[start - 1] === '\n';
  }

  private nextPlain(): Token | undefined {
    if (++this.count % 4096 === 0) checkpoint();
    for (;;) {
      TOKEN.lastIndex = this.position;
      const found = TOKEN.exec(this.text);
      if (!found) {
        this.position = this.text.length;
        return undefined;
      }
      const { 0: text, 1: word, index: start } = found;
      const skipTo = this.lexed.skips.get(word?.endsWith('R') ? TOKEN.lastIndex - 1 : start);
      this.position = skipTo ?? TOKEN.lastIndex;
      if (skipTo === undefined) return { text, start, end: this.position, isWord: word !== undefined };
      if (text !== '/' && text !== '#') return { text: '"', start, end: skipTo };
      if (text === '#' && this.lexed.stops?.has(start)) return { text: '#stop', start, end: skipTo };
    }
  }
}

function groupFrom(opening: Token): Token {
  return Object.assign(opening, { text: opening.text === '(' ? '()' : '[]', inner: [] });
}
