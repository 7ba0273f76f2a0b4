// Random tests are seeded, so a run can be repeated. TEST_SEED picks another seed, and TEST_SCALE multiplies the runs.
// It imports no package, since some tests also run inside an installed Underpin.
export const SEED = Number(process.env.TEST_SEED ?? 1);

export function scaled(count) {
  return Math.ceil(count * Number(process.env.TEST_SCALE ?? 1));
}
