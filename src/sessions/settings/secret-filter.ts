// Finds secrets in a text, also where they are encoded, and hides them. The likelier a secret is to be an ordinary word
// too, the more the text around it must say that it is the secret.

export const HIDDEN = '[secret]';

/** Where a secret is hidden: `anywhere`, as a whole `word`, or only as the `value` of a password or the like. */
type Reach = 'anywhere' | 'word' | 'value';
type Range = [start: number, end: number];

/** The passwords that development databases come with. They guard nothing, and source code is full of these words. */
const DEFAULT_PASSWORD =
  /^(pass(word)?|secret|token|changeme|admin|root|user|guest|test|dev|example|default|none|null|true|false|postgres(ql)?|mysql|redis|mongo|neo4j|elastic|minioadmin|rabbitmq|clickhouse)$/i;
const PLAIN_WORDS = /^(\d+|\p{L}+([ _.-]\p{L}+)*)$/u;
const WORD_CHARACTER = /[\p{L}\p{N}_]/u;
const BEFORE_VALUE =
  /((key|token|secret|pass(word|wd|phrase)?|pwd|pin|pat|auth(orization)?|credentials?)["']? ?(=>?|:|(?<="),)\s{0,8}|(token|password|bearer|basic|-key|-secret|-pass) )["']?$/i;
const AFTER_VALUE = /^\.?($|[\s"'`,;&}\\])/;
const CONTEXT_CHARS = 40;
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
const ENCODED_RUN = /[\w+/-]{2,}(?:(?<=[\w+/-]{60})\r?\n[\w+/-]+){0,1000}={0,2}/g;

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
  private readonly weak: { secret: string; cores: string[] }[] = [];

  /** `own` are those of the server that wrote the texts, which is likely to mean the secret by such a word. */
  constructor(secrets: Iterable<string>, own: string[] = []) {
    for (const secret of new Set([...secrets, ...own])) {
      const reach = reachOf(secret, own.includes(secret));
      if (!reach) continue;
      this.forms.set(secret, reach).set(secret.replaceAll(' ', '+'), reach);
      const encoded = encodingsOf(Buffer.from(secret));
      if (reach !== 'value' && Buffer.byteLength(secret) >= MIN_ENCODED_BYTES) this.encoded.push(...encoded);
      else this.weak.push({ secret, cores: encoded.map(({ core }) => core).filter(Boolean) });
    }
  }

  get isEmpty(): boolean {
    return this.forms.size === 0;
  }

  count(text: string): number {
    return this.ranges(text).length;
  }

  text(text: string): string {
    return hide(text, this.ranges(text), [0, text.length]);
  }

  /** Copies JSON, with each string filtered. */
  json<Value>(value: Value): Value {
    if (this.isEmpty || value === undefined) return value;
    return JSON.parse(JSON.stringify(value, (_, part) => (typeof part === 'string' ? this.text(part) : part)));
  }

  /** Filters a text that comes in chunks. An end that may begin a secret is held back, until a call with no chunk. */
  stream(): (chunk?: string) => string {
    const forms = [...this.forms.keys()];
    const longest = forms.reduce((most, { length }) => Math.max(most, length), 0);
    let [shown, held] = ['', ''];
    return (chunk) => {
      const text = shown + held + (chunk ?? '');
      const ranges = this.ranges(text);
      let cut = text.length;
      if (chunk !== undefined) {
        // No encoding takes more room than this.
        const first = Math.max(shown.length, text.length - 15 * longest);
        const mayBegin = (end: string) => forms.some((form) => form.startsWith(end));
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
    if (this.isEmpty) return [];
    const merged: Range[] = [];
    for (const range of this.find(text, MAX_ESCAPINGS).sort((a, b) => a[0] - b[0])) {
      const last = merged.at(-1);
      if (last && range[0] < last[1]) last[1] = Math.max(last[1], range[1]);
      else merged.push(range);
    }
    return merged;
  }

  private find(text: string, escapings: number): Range[] {
    const escaped = (escapings > 0 ? ESCAPES : []).flatMap(([pattern, read]) => {
      const plain = rewritten(text, pattern, read);
      return plain.text === text ? [] : this.find(plain.text, escapings - 1).map(plain.original);
    });
    return [...this.spelt(text), ...this.inEncodings(text), ...escaped];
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

  private inEncodings(text: string): Range[] {
    // Base64 and hex come in lines or groups, and an address has its own alphabet for base64.
    const joined = rewritten(text, /[\s:]+/g, () => '');
    const standard = joined.text.replaceAll('-', '+').replaceAll('_', '/');
    const ranges = this.encoded.flatMap(({ core, before, after }) =>
      occurrences(standard, core).map(([start, end]): Range => {
        const last = Math.min(end + after, standard.length);
        const padding = after && (/^=*/.exec(standard.slice(last, last + 2)) as string[])[0].length;
        return joined.original([Math.max(0, start - before), last + padding]);
      }),
    );
    const weak = this.weak.filter(({ cores }) => cores.some((core) => standard.includes(core)));
    for (const { 0: run, index } of weak.length > 0 ? text.matchAll(ENCODED_RUN) : []) {
      const holdsOne = (['base64', 'hex'] as const).some((encoding) => {
        const decoded = Buffer.from(run, encoding).toString().trim();
        if (/[^\P{C}\s]|\ufffd/u.test(decoded) || (encoding === 'hex' && /[^\da-f]/i.test(run))) return false;
        const isOne = ({ secret }: { secret: string }) =>
          (decoded === secret && secret.length > 2) || decoded.endsWith(`:${secret}`);
        return weak.some(isOne) || this.spelt(decoded).length > 0;
      });
      if (holdsOne) ranges.push([index, index + run.length]);
    }
    return ranges;
  }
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

function occurrences(text: string, part: string): Range[] {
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
