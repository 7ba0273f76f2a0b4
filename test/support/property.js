// Random tests are seeded, so a run can be repeated. TEST_SEED picks another seed, and TEST_SCALE multiplies the runs.
import fc from 'fast-check';

export const SEED = Number(process.env.TEST_SEED ?? 1);

export function scaled(count) {
  return Math.ceil(count * Number(process.env.TEST_SCALE ?? 1));
}

/** The options of `fc.assert` and `fc.sample`. */
export function seeded(runs) {
  return { seed: SEED, numRuns: scaled(runs) };
}

export function checkProperty(property, runs) {
  return fc.assert(property, seeded(runs));
}
