// Random patterns and texts over a small alphabet, so that matches are common.
import fc from 'fast-check';

const LETTERS = [
  'a',
  'b',
  'c',
  'A',
  'B',
  'k',
  's',
  'S',
  '0',
  '7',
  '_',
  ' ',
  '-',
  'é',
  'É',
  'ſ',
  '\u212a',
  'я',
  '中',
  '😀',
  '٣',
];

const CLASSES =
  String.raw`. \w \W \d \D \s \S [ab] [^a] [a-k] [^\w-] [\d_é] [a-z&&[^b]] [\w--\d] [a-c~~b-k] [[:upper:]] [[:^alpha:]] \p{Lu} \PL \p{Cyrillic} (?s:.) (?-u:\w) \x{e9} \n`.split(
    ' ',
  );
const LOOKS = String.raw`^ $ \A \z \b \B \< \> \b{start-half} \b{end-half} (?-u:\b) (?R:^) (?R:$) (?-m:$)`.split(' ');
const REPEATS = '* + ? *? +? ?? {2} {0,2} {1,3}? {2,} {0}'.split(' ');

export const letter = fc.oneof({ arbitrary: fc.constantFrom('a', 'b', 'c'), weight: 2 }, fc.constantFrom(...LETTERS));
export const word = (minLength, maxLength) => fc.string({ unit: letter, minLength, maxLength });

export const { pattern } = fc.letrec((tie) => ({
  pattern: fc.oneof(
    { maxDepth: 4, depthSize: 'medium' },
    fc.oneof(word(1, 4), word(1, 2), fc.constantFrom(...CLASSES), fc.constantFrom(...CLASSES, ...LOOKS)),
    { arbitrary: fc.array(tie('pattern'), { minLength: 2, maxLength: 4 }).map((items) => items.join('')), weight: 2 },
    fc
      .array(fc.oneof({ arbitrary: tie('pattern'), weight: 9 }, fc.constant('')), { minLength: 2, maxLength: 3 })
      .map((items) => `(?:${items.join('|')})`),
    fc.tuple(tie('pattern'), fc.constantFrom(...REPEATS)).map(([item, repeat]) => `(?:${item})${repeat}`),
    fc.tuple(fc.constantFrom('', '', '?i:', '?U:'), tie('pattern')).map(([flags, item]) => `(${flags}${item})`),
  ),
}));

/** Lists of words, which the prefilters and the sharing of prefixes are for. */
export const wordList = fc
  .tuple(
    fc.constantFrom('', '(?i)'),
    fc.oneof(
      ...[1, 2, 4, 12, 40].map((most) => fc.array(word(2, 6), { minLength: Math.ceil(most / 2), maxLength: most })),
    ),
  )
  .map(([flags, words]) => flags + words.join('|'));

const CHARACTERS = [...'aaaaaabbbbbbcccccc\n\n\n\r', '\r\n', ...LETTERS];

/** Spelled from random bytes, which is much quicker than drawing each character. */
export const text = fc
  .oneof(fc.uint8Array({ maxLength: 24 }), fc.uint8Array({ minLength: 150, maxLength: 400 }))
  .map((bytes) => Array.from(bytes, (byte) => CHARACTERS[byte % CHARACTERS.length]).join(''));
