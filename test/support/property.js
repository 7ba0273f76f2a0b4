import fc from 'fast-check';
import { SEED, scaled } from './seed.js';

/** The options of `fc.assert` and `fc.sample`. */
export function seeded(runs) {
  return { seed: SEED, numRuns: scaled(runs) };
}

export function checkProperty(property, runs) {
  return fc.assert(property, seeded(runs));
}
