// The regular expressions of `[[ =~ ]]` and `sed`.
import { compileGnuPattern } from '../../regex/posix/compile.js';
import { GnuMatcher } from '../../regex/posix/gnu-matcher.js';
import { parsePosix } from '../../regex/posix/parse.js';
import type { PosixSyntax } from '../../regex/posix/reader.js';
import { type Kernel, KernelBuffer, kernel } from '../../runtime/kernel.js';
import { RecentValues } from '../../runtime/recent-values.js';
import type { Bytes } from '../bytes.js';

/** Up to here, a loop copies a text faster than a call into Buffer's native code. */
const SHORT_TEXT = 32;

const compiled = new RecentValues<PosixRegex>();
const buffer = new KernelBuffer();
const loaded = { text: '', address: 0, owner: undefined as Kernel | undefined };

/** A bad pattern throws `INVALID_PATTERN` in GNU's words. One too large, or too slow on a text, `LIMIT_EXCEEDED`. */
export function compilePosixRegex(pattern: Bytes, syntax: PosixSyntax): PosixRegex {
  const { extended, ignoreCase, utf8, dialect, multiline } = syntax;
  const key = `${extended} ${ignoreCase} ${utf8} ${dialect} ${multiline} ${pattern}`;
  return compiled.get(key, () => new PosixRegex(pattern, syntax));
}

export class PosixRegex {
  /** Not counting the whole match. */
  readonly groupCount: number;
  private readonly matcher: GnuMatcher;

  constructor(pattern: Bytes, syntax: PosixSyntax) {
    const parsed = parsePosix(pattern, syntax);
    this.groupCount = parsed.groupCount;
    const rules = { ...parsed, utf8: syntax.utf8, longest: true };
    this.matcher = new GnuMatcher(compileGnuPattern(rules, { perLine: false }).pattern);
  }

  test(text: Bytes): boolean {
    const start = load(text);
    return this.matcher.test(start, start + text.length);
  }

  /** The spans of the leftmost-longest match at or after `from`, and of its groups. */
  exec(text: Bytes, from = 0): ([number, number] | undefined)[] | undefined {
    const start = load(text);
    const slots = from <= text.length && this.matcher.find(start, start + text.length, start + from, true);
    if (!slots) return undefined;
    return Array.from({ length: this.groupCount + 1 }, (_, group) =>
      slots[group * 2] < 0 ? undefined : [slots[group * 2] - start, slots[group * 2 + 1] - start],
    );
  }
}

/** Calls in a row on one text copy it once. */
function load(text: Bytes): number {
  if (loaded.owner === kernel() && loaded.text === text) return loaded.address;
  const address = buffer.reserve(text.length);
  const { bytes } = kernel();
  if (text.length > SHORT_TEXT) bytes.write(text, address, 'latin1');
  else for (let index = 0; index < text.length; index++) bytes[address + index] = text.charCodeAt(index);
  loaded.text = text;
  loaded.address = address;
  loaded.owner = kernel();
  return address;
}
