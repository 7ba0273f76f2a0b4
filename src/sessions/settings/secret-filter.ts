// Finds secrets in a text, also where they are encoded, and hides them. The likelier a secret is to be an ordinary word
// too, the more the text around it must say that it is the secret.
import { setImmediate } from 'node:timers/promises';

export const HIDDEN = '[secret]';

/** Where a secret is hidden: `anywhere`, as a whole `word`, or only as the `value` of a password or the like. */
type Reach = 'anywhere' | 'word' | 'value';
type Range = [start: number, end: number];
/** A secret that is hidden only where it follows this text. */
export type PlacedSecret = [before: string, secret: string];

/** The passwords that development databases come with. They guard nothing, and source code is full of these words. */
const DEFAULT_PASSWORD =
  /^(pass(word)?|secret|token|changeme|admin|root|user|guest|test|dev|example|default|none|null|true|false|postgres(ql)?|mysql|redis|mongo|neo4j|elastic|minioadmin|rabbitmq|clickhouse)$/i;
const PLAIN_WORDS = /^(\d+|\p{L}+([ _.-]\p{L}+)*)$/u;
const WORD_CHARACTER = /[\p{L}\p{N}_]/u;
const BEFORE_VALUE =
  /((key|token|secret|pass(word|wd|phrase)?|pwd|pin|pat|auth(orization)?|credentials?)["']? ?(=>?|:|(?<="),)\s{0,8}|(token|password|bearer|basic|-key|-secret|-pass) )["']?$/i;
const AFTER_VALUE = /^\.?($|[\s"'`,;&}\\])/;
export const CONTEXT_CHARS = 40;
/** No encoding makes a secret longer than this many times. */
const MAX_GROWTH = 15;
const SLICE_CHARS = 1 << 16;
/** How much of an encoded secret the first, quick look takes. */
const SIGN_CHARS = 12;
/** A shorter secret's base64 or hex may be part of anything. */
const MIN_ENCODED_BYTES = 6;
const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
/** How JSON or a string literal escapes a character, and how an address does. One may be inside the other, or itself. */
const ESCAPES: [pattern: RegExp, read: (written: string) => string][] = [
  [
    /\\(?:u[\da-f]{4}|x[\da-f]{2}|.)/gi,
    (written) =>
      written.length > 2
        ? String.fromCharCode(Number.parseInt(written.slice(2), 16))
        : (CONTROLS[written[1]] ?? written[1]),
  ],
  [
    /%[c-f][\da-f](?:%[89ab][\da-f]){1,3}|%[\da-f]{2}/gi,
    (written) => Buffer.from(written.replaceAll('%', ''), 'hex').toString(),
  ],
];
const MAX_ESCAPINGS = 2;
const ALPHABETS: Record<string, string> = { '+': '[+-]', '/': '[/_]' };
const RUN_CHARACTER = /[\w+/-]/;
const ENCODED_RUN = /[\w+/-]+(?:(?<=[\w+/-]{60})\r?\n[\w+/-]+){0,1000}={0,2}/y;

function reachOf(secret: string, isOwn: boolean): Reach | undefined {
  if (DEFAULT_PASSWORD.test(secret)) return isOwn ? 'value' : undefined;
  const isPlain = PLAIN_WORDS.test(secret);
  if (secret.length >= (isPlain ? 16 : 8)) return 'anywhere';
  if (/^(.{0,3}|\d{0,5})$/.test(secret)) return 'value';
  return isOwn || (!isPlain && secret.length >= 6) ? 'word' : 'value';
}

export class SecretFilter {
  private readonly forms = new Map<string, Reach>();
  /** The base64 and hex of the secrets that need no context, with whether each side has a character that is partly theirs. */
  private readonly encoded: { core: string; before: number; after: number }[] = [];
  /** The others are looked for in whatever decodes to text. */
  private readonly weak: string[] = [];
  private readonly placed: PlacedSecret[];
  /** Few texts have either, and the others are spared the closer look. */
  private readonly signs: { encoded?: RegExp; weak?: RegExp };
  private readonly plain: string[];
  private readonly longest: number;

  /** `own` are those of the server that wrote the texts, which is likely to mean the secret by such a word. */
  constructor(secrets: Iterable<string>, own: string[] = [], placed: PlacedSecret[] = []) {
    const weakForms: SecretFilter['encoded'] = [];
    for (const secret of new Set([...secrets, ...own])) {
      const reach = reachOf(secret, own.includes(secret));
      if (!reach) continue;
      this.forms.set(secret, reach).set(secret.replaceAll(' ', '+'), reach);
      const encoded = encodingsOf(Buffer.from(secret));
      if (reach !== 'value' && Buffer.byteLength(secret) >= MIN_ENCODED_BYTES) this.encoded.push(...encoded);
      else {
        this.weak.push(secret);
        weakForms.push(...encoded.filter(({ core }) => core));
      }
    }
    this.placed = placed;
    this.signs = { encoded: signOf(this.encoded), weak: signOf(weakForms) };
    this.plain = [...this.forms.keys(), ...placed.map(([, secret]) => secret)];
    this.longest = this.plain.reduce((most, { length }) => Math.max(most, length), 0);
  }

  get isEmpty(): boolean {
    return this.plain.length === 0;
  }

  count(text: string): number {
    return this.ranges(text).length;
  }

  text(text: string): string {
    return hide(text, this.ranges(text), [0, text.length]);
  }

  /** As `text`, for one that may be megabytes long. Other work runs between its slices. */
  async longText(text: string): Promise<string> {
    if (this.isEmpty) return text;
    const margin = CONTEXT_CHARS + MAX_GROWTH * this.longest;
    const found: Range[] = [];
    for (let from = 0; from < text.length; from += SLICE_CHARS) {
      if (from > 0) await setImmediate();
      const offset = Math.max(0, from - margin);
      for (const [start, end] of this.ranges(text.slice(offset, from + SLICE_CHARS + margin))) {
        if (offset + end > from && offset + start < from + SLICE_CHARS) found.push([offset + start, offset + end]);
      }
    }
    return hide(text, merged(found), [0, text.length]);
  }

  /** Gives JSON with each string filtered. */
  json<Value>(value: Value): Value {
    // One look at all the strings costs much less than one at each.
    if (this.isEmpty || this.count(stringsIn(value).join('\n"\n')) === 0) return value;
    return JSON.parse(JSON.stringify(value, (_, part) => (typeof part === 'string' ? this.text(part) : part)));
  }

  /** Filters a text that comes in chunks. An end that may begin a secret is held back, until a call with no chunk. */
  stream(): (chunk?: string) => string {
    const { plain, longest } = this;
    let [shown, held] = ['', ''];
    return (chunk) => {
      const text = shown + held + (chunk ?? '');
      const ranges = this.ranges(text);
      let cut = text.length;
      if (chunk !== undefined) {
        const first = Math.max(shown.length, text.length - MAX_GROWTH * longest);
        const mayBegin = (end: string) => plain.some((form) => form.startsWith(end));
        cut = Math.max(first, text.length - longest);
        while (cut < text.length && !mayBegin(text.slice(cut))) cut++;
        while (cut > first && /\S/.test(text[cut - 1])) cut--;
        cut = Math.max(shown.length, ranges.find(([start, end]) => start < cut && cut < end)?.[0] ?? cut);
      }
      const result = hide(text, ranges, [shown.length, cut]);
      [shown, held] = [text.slice(Math.max(0, cut - CONTEXT_CHARS), cut), text.slice(cut)];
      return result;
    };
  }

  /** In order, and none overlaps another. */
  private ranges(text: string): Range[] {
    return this.isEmpty ? [] : merged(this.find(text, MAX_ESCAPINGS));
  }

  private find(text: string, escapings: number): Range[] {
    const escaped = (escapings > 0 ? ESCAPES : []).flatMap(([pattern, read]) => {
      const plain = rewritten(text, pattern, read);
      return plain.text === text ? [] : this.find(plain.text, escapings - 1).map(plain.original);
    });
    return [...this.spelt(text), ...this.inPlace(text), ...this.inEncodings(text), ...this.inRuns(text), ...escaped];
  }

  private spelt(text: string): Range[] {
    return [...this.forms].flatMap(([form, reach]) =>
      occurrences(text, form).filter(([start, end]) => {
        if (reach === 'anywhere') return true;
        if (reach === 'word') return !WORD_CHARACTER.test((text[start - 1] ?? '') + (text[end] ?? ''));
        const [before, after] = [text.slice(Math.max(0, start - CONTEXT_CHARS), start), text.slice(end, end + 2)];
        return after[0] === '@' ? before.endsWith(':') : AFTER_VALUE.test(after) && BEFORE_VALUE.test(before);
      }),
    );
  }

  private inPlace(text: string): Range[] {
    return this.placed.flatMap(([before, secret]) =>
      occurrences(text, before + secret).map(([start, end]): Range => [start + before.length, end]),
    );
  }

  private inEncodings(text: string): Range[] {
    if (!this.signs.encoded || text.search(this.signs.encoded) < 0) return [];
    // Base64 and hex come in lines or groups, and an address has its own alphabet for base64.
    const joined = rewritten(text, /[\s:]+/g, () => '');
    const standard = joined.text.replaceAll('-', '+').replaceAll('_', '/');
    return this.encoded.flatMap(({ core, before, after }) =>
      occurrences(standard, core).map(([start, end]): Range => {
        const last = Math.min(end + after, standard.length);
        const padding = after && (/^=*/.exec(standard.slice(last, last + 2)) as string[])[0].length;
        return joined.original([Math.max(0, start - before), last + padding]);
      }),
    );
  }

  /** The runs of base64 or hex that decode to a text with a weak secret. */
  private inRuns(text: string): Range[] {
    const ranges: Range[] = [];
    let seen = 0;
    for (const sign of this.signs.weak ? text.matchAll(this.signs.weak) : []) {
      if (sign.index < seen) continue;
      let index = sign.index;
      while (index > seen && RUN_CHARACTER.test(text[index - 1])) index--;
      ENCODED_RUN.lastIndex = index;
      const [run] = ENCODED_RUN.exec(text) as string[];
      seen = index + run.length;
      const holdsOne = (['base64', 'hex'] as const).some((encoding) => {
        const decoded = Buffer.from(run, encoding).toString().trim();
        if (/[^\P{C}\s]|\ufffd/u.test(decoded) || (encoding === 'hex' && /[^\da-f]/i.test(run))) return false;
        const isOne = (secret: string) => (decoded === secret && secret.length > 2) || decoded.endsWith(`:${secret}`);
        return this.weak.some(isOne) || this.spelt(decoded).length > 0;
      });
      if (holdsOne) ranges.push([index, index + run.length]);
    }
    return ranges;
  }
}

/** Matches the start of any of these base64 or hex texts, in either alphabet and in any groups. */
function signOf(forms: { core: string }[]): RegExp | undefined {
  const letters = (core: string) => [...core.slice(0, SIGN_CHARS)].map((one) => ALPHABETS[one] ?? one);
  return forms.length > 0
    ? new RegExp(forms.map(({ core }) => letters(core).join('[\\s:]*')).join('|'), 'g')
    : undefined;
}

function stringsIn(value: unknown, found: string[] = []): string[] {
  if (typeof value === 'string') found.push(value);
  else if (value && typeof value === 'object') for (const part of Object.values(value)) stringsIn(part, found);
  return found;
}

function merged(ranges: Range[]): Range[] {
  const result: Range[] = [];
  for (const range of ranges.sort((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && range[0] < last[1]) last[1] = Math.max(last[1], range[1]);
    else result.push(range);
  }
  return result;
}

/** Base64 takes three bytes at a time, so it depends on how many came before. A core has only the secret's own bits. */
function encodingsOf(bytes: Buffer): SecretFilter['encoded'] {
  const base64 = [0, 1, 2].map((lead) => {
    const [start, end] = [(lead * 8) / 6, ((lead + bytes.length) * 8) / 6];
    const whole = Buffer.concat([Buffer.alloc(lead), bytes]).toString('base64');
    return {
      core: whole.slice(Math.ceil(start), Math.floor(end)),
      before: Math.ceil(start % 1),
      after: Math.ceil(end % 1),
    };
  });
  const hex = bytes.toString('hex');
  return [...base64, ...[hex, hex.toUpperCase()].map((core) => ({ core, before: 0, after: 0 }))];
}

/** Replaces a pattern's matches. `original` tells where a part of the new text was in the old. */
function rewritten(
  text: string,
  pattern: RegExp,
  replace: (match: string) => string,
): { text: string; original(range: Range): Range } {
  const result = text.replace(pattern, replace);
  let places: [starts: Uint32Array, ends: Uint32Array] | undefined;
  // Few texts have a secret, so this waits for one.
  const findPlaces = (): [Uint32Array, Uint32Array] => {
    const [starts, ends] = [new Uint32Array(result.length), new Uint32Array(result.length)];
    let [from, to] = [0, 0];
    const add = (start: number, end: number): void => {
      starts[to] = start;
      ends[to++] = end;
    };
    for (const { 0: match, index } of text.matchAll(pattern)) {
      for (; from < index; from++) add(from, from + 1);
      from += match.length;
      for (let left = replace(match).length; left > 0; left--) add(index, from);
    }
    for (; from < text.length; from++) add(from, from + 1);
    return [starts, ends];
  };
  return {
    text: result,
    original([start, end]) {
      places ??= findPlaces();
      return [places[0][start], places[1][end - 1]];
    },
  };
}

export function occurrences(text: string, part: string): Range[] {
  const found: Range[] = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length))
    found.push([at, at + part.length]);
  return found;
}

/** A part of a text, without what the ranges cover. */
function hide(text: string, ranges: Range[], [from, to]: Range): string {
  let [result, at] = ['', from];
  for (const [start, end] of ranges.filter(([start, end]) => end > from && start < to)) {
    result += text.slice(at, Math.max(at, start)) + HIDDEN;
    at = end;
  }
  return result + text.slice(at, Math.max(at, to));
}
