import fc from 'fast-check';

const FRAGMENTS = [
  ...'aAzZsStTdDmM019 \t\r\n/\'".,-_@[`{\0\x7f',
  ...["'s", "'S", "'ſ", "'ll", "'lL", "'ve", "'RE", "'l", '’s', '  ', '\r\n', 'the', 'The', 'HTTP', '1234'],
  // Letters in lower, upper and title case, modifiers, letters without case, and marks.
  ...'éßяÉЯİ\u212aǅʰー中あ한ال𐐀𐐨𠀀\u0301\u093e\u20dd\ufe0f',
  // Numerals, and what only some engines take for white space.
  ...'٣²½Ⅷ𝟘\x0b\x0c\x1c\x85\xa0\u1680\u180e\u2003\u200b\u2028\u3000\ufeff',
  // Symbols, a letter that came after Unicode 16, and lone surrogates.
  ...['😀', '\u200d', '€', '\ufffd', '\u{10ffff}', '\ua7ce', '\ud83d', '\ude00'],
  ...['<|endoftext|>', '<|im_start|>', '<|fim_prefix|>', '<|endofprompt|>'],
];

/** Text made of what the encodings' patterns tell apart. */
export const awkwardText = fc.string({ unit: fc.constantFrom(...FRAGMENTS), maxLength: 30, size: 'max' });
