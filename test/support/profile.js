import { performance } from 'node:perf_hooks';
import { getWorkProfile } from '../../dist/index.js';

/** Runs `work`, and adds the profile's stacks from that time to its result. */
export async function profiled(work) {
  const start = performance.now();
  const result = await work();
  // The profile counts back from its own reading of the clock. A pause before that would move its window past the work.
  const [{ now }, end] = [performance, performance.now()];
  performance.now = () => end;
  try {
    return { result, stacks: getWorkProfile((end - start) / 1000).folded };
  } finally {
    performance.now = now;
  }
}
