import { quoted, UnderpinError } from '../runtime/errors.js';
import { ALL_BYTES, ALL_CHARACTERS, type CodePointSet, CR, subtract } from './code-point-set.js';
import { MAX_NESTING, MAX_RANGES, tooLarge } from './limits.js';
import { foldAsciiCase, foldCase } from './unicode.js';

/** By their letters in `(?imsUuxR)`. */
export type Flags = Readonly<Record<'i' | 'm' | 's' | 'U' | 'u' | 'x' | 'R', boolean>>;

export class PatternSyntaxError extends UnderpinError {
  readonly reason: string;

  constructor(pattern: string, position: number, reason: string) {
    super('INVALID_PATTERN', `The pattern ${quoted(pattern)} is invalid at character ${position + 1}: ${reason}`);
    this.reason = reason;
  }
}

/** A position in a pattern, the flags in force there, and what the parsers have noticed so far. */
export class PatternReader {
  readonly pattern: string;
  position = 0;
  flags: Flags;
  hasLiteral = false;
  hasUppercaseLiteral = false;
  hasCarriageReturn = false;
  private depth = 0;
  private ranges = 0;
  private readonly folded = new Map<CodePointSet | number, CodePointSet>();

  constructor(pattern: string, flags: Flags) {
    this.pattern = pattern;
    this.flags = flags;
  }

  get atEnd(): boolean {
    return this.position >= this.pattern.length;
  }

  sees(text: string): boolean {
    return this.pattern.startsWith(text, this.position);
  }

  take(text: string): boolean {
    const seen = this.sees(text);
    if (seen) this.position += text.length;
    return seen;
  }

  /** `expression` must be sticky. */
  takeMatch(expression: RegExp): RegExpExecArray | null {
    expression.lastIndex = this.position;
    const match = expression.exec(this.pattern);
    if (match) this.position = expression.lastIndex;
    return match;
  }

  takePoint(): number {
    const point = this.pattern.codePointAt(this.position) as number;
    this.position += point > 0xffff ? 2 : 1;
    // Half a surrogate pair becomes U+FFFD in UTF-8, in the text as in the pattern.
    return point >= 0xd800 && point <= 0xdfff ? 0xfffd : point;
  }

  /** Passes over what `(?x)` ignores. */
  skipSpace(): void {
    if (this.flags.x) this.takeMatch(/(?:\p{White_Space}|#[^\n]*)*/uy);
  }

  nested<T>(parse: () => T): T {
    if (++this.depth > MAX_NESTING) throw tooLarge('levels of nesting', MAX_NESTING);
    const result = parse();
    this.depth--;
    return result;
  }

  noteLiteral(point: number): void {
    this.hasLiteral = true;
    this.hasCarriageReturn ||= point === CR;
    this.hasUppercaseLiteral ||= point <= 0x10ffff && /\p{Uppercase}/u.test(String.fromCodePoint(point));
  }

  /** The set with its other cases, if case is ignored here. */
  fold(set: CodePointSet): CodePointSet {
    if (!this.flags.i) return set;
    if (!this.flags.u) return foldAsciiCase(set);
    const key = set.length === 2 && set[0] === set[1] ? set[0] : set;
    const folded = this.folded.get(key) ?? this.counted(foldCase(set));
    this.folded.set(key, folded);
    return folded;
  }

  negate(set: CodePointSet): CodePointSet {
    return this.counted(subtract(this.flags.u ? ALL_CHARACTERS : ALL_BYTES, set));
  }

  /** Bounds the work on classes: `\W` is two characters of pattern but hundreds of ranges. */
  counted(set: CodePointSet): CodePointSet {
    this.ranges += set.length / 2;
    if (this.ranges > MAX_RANGES) throw tooLarge('ranges in its classes', MAX_RANGES);
    return set;
  }

  fail(reason: string, position = this.position): never {
    throw new PatternSyntaxError(this.pattern, Math.min(position, this.pattern.length - 1), reason);
  }
}
