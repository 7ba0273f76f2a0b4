import fc from 'fast-check';

/** Seeded, so a run can be repeated. TEST_SEED picks another seed, and TEST_SCALE multiplies the runs. */
export function checkProperty(property, runs) {
  return fc.assert(property, {
    seed: Number(process.env.TEST_SEED ?? 1),
    numRuns: Math.ceil(runs * Number(process.env.TEST_SCALE ?? 1)),
  });
}
