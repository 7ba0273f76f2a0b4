import { type Frame, framesOf, isWholeTree, rootFrame } from '../files/frames.js';
import { type Slice, walkInOrder } from '../files/parallel-walk.js';
import type { SearchRoot } from '../files/search-root.js';
import type { SliceTask } from '../files/walker.js';
import type { Cancellation } from '../runtime/cancellation.js';
import { Job } from '../runtime/pool.js';
import type { SearchOutput, SearchSetup } from './search-job.js';

/** Searches the candidates on the workers, and yields the results in path order. */
export function searchFiles(
  setup: SearchSetup,
  candidates: Frame[],
  cancellation: Cancellation,
): AsyncGenerator<Slice<SearchOutput>> {
  const moduleUrl = new URL('./search-job.js', import.meta.url);
  const job = new Job<SearchSetup, SliceTask, Slice<SearchOutput>>(moduleUrl, setup, cancellation, {
    uninterruptible: setup.pattern.backtracker !== undefined,
    spreads: isWholeTree(candidates),
  });
  return walkInOrder(job, setup.rules.root, candidates, cancellation);
}

/** A whole folder, or one file whatever the rules say of it. */
export function everythingIn({ fileName }: SearchRoot): Frame[] {
  return fileName === undefined ? [rootFrame()] : framesOf([fileName]);
}
