// Deep and long texts for parsers: some tokens repeated, a middle, and other tokens repeated as often.
import fc from 'fast-check';
import { seeded } from './property.js';

/** A shape is `{ before, open, middle, close, length }`. The pairs are tried as they are, and mixed with the tokens. */
export function shapesOf({ pairs, tokens, lengths }) {
  const token = fc.constantFrom(...tokens, ...pairs.flat());
  const phrase = (maxLength) => fc.array(token, { maxLength }).map((parts) => parts.join(''));
  return fc
    .record({
      pair: fc.oneof(fc.constantFrom(...pairs), fc.tuple(phrase(3), phrase(2))),
      before: fc.oneof(fc.constant(''), phrase(2)),
      middle: fc.oneof(fc.constant('a'), phrase(2)),
      length: fc.constantFrom(...lengths),
    })
    .map(({ pair: [open, close], ...rest }) => ({ ...rest, open, close }));
}

/** A text of about the shape's length. */
export function textOf({ before, open, middle, close, length }) {
  const times = Math.floor(length / Math.max(1, open.length + close.length));
  return before + open.repeat(times) + middle + close.repeat(times);
}

/** Seeded like `checkProperty`. Shrinking is left out, since each try can take seconds. */
export function sampleShapes(alphabet, runs) {
  return fc.sample(shapesOf(alphabet), seeded(runs));
}
