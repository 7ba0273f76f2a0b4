import { UnderpinError } from '../../runtime/errors.js';
import { type CodePointSet, LF, single, subtract } from '../code-point-set.js';
import { MAX_PATTERN_LENGTH, MAX_RANGES, tooLarge } from '../limits.js';
import { anyCharacter, pointAt, widthOf, withOtherCases } from './character-type.js';

export interface PosixSyntax {
  extended: boolean;
  ignoreCase: boolean;
  /** A character is a UTF-8 sequence, and not a byte. */
  utf8: boolean;
  /** These programs differ from `regcomp` in what they make of a misplaced operator. */
  dialect?: 'grep' | 'sed';
  /** `^` and `$` match at each line, and neither `.` nor a negated list takes a newline. */
  multiline?: boolean;
}

/** A position in a pattern that has one character for each byte. */
export class PosixReader {
  readonly pattern: string;
  readonly syntax: PosixSyntax;
  position = 0;
  private readonly bytes: Buffer;
  private readonly literals = new Map<number, CodePointSet>();
  private ranges = 0;

  constructor(pattern: string, syntax: PosixSyntax) {
    if (pattern.length > MAX_PATTERN_LENGTH) throw tooLarge('characters', MAX_PATTERN_LENGTH);
    this.pattern = pattern;
    this.syntax = syntax;
    this.bytes = Buffer.from(pattern, 'latin1');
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
    const point = pointAt(this.bytes, this.position, this.bytes.length, this.syntax.utf8);
    this.position += widthOf(point);
    return point;
  }

  /** The next character, as the set of what it matches. */
  takeLiteral(): CodePointSet {
    const point = this.takePoint();
    const set = this.literals.get(point) ?? this.fold(single(point));
    this.literals.set(point, set);
    return set;
  }

  fold(set: CodePointSet): CodePointSet {
    return this.syntax.ignoreCase ? withOtherCases(set, this.syntax.utf8) : set;
  }

  negate(set: CodePointSet): CodePointSet {
    const others = subtract(anyCharacter(this.syntax.utf8), set);
    return this.syntax.multiline ? subtract(others, single(LF)) : others;
  }

  counted(set: CodePointSet): CodePointSet {
    this.ranges += set.length / 2;
    if (this.ranges > MAX_RANGES) throw tooLarge('ranges in its classes', MAX_RANGES);
    return set;
  }

  /** `reason` is in the C library's words. */
  fail(reason: string): never {
    throw new UnderpinError('INVALID_PATTERN', reason);
  }
}
