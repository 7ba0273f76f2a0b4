// Shares a walk among the workers, and gives back their results in path order.
// Each slice returns its unfinished work, which is split and put back in its place. The earliest work goes first,
// so a caller that has enough can stop, and one that is slow holds the walk back.
import type { Cancellation } from '../runtime/cancellation.js';
import type { Job } from '../runtime/pool.js';
import { type Frame, splitFrames } from './frames.js';
import type { SliceTask, WalkReport } from './walker.js';

const SLICE_MS = 25;
/** While another worker has nothing to do, a slice ends soon so that its work can be shared. */
const SHARING_SLICE_MS = 2;
/** Results that wait for earlier ones, or for the caller. Past this, only the earliest work goes on. */
const MAX_WAITING_BYTES = 16 << 20;
const SLICE_OVERHEAD_BYTES = 16 << 10;

export interface Slice<Output> extends WalkReport {
  output: Output;
  /** About how much memory the output takes. */
  bytes: number;
}

export type WalkJob<Output> = Pick<Job<unknown, SliceTask, Slice<Output>>, 'run' | 'width'>;

interface Segment<Output> {
  /** Until it is sent to a worker. */
  frames?: Frame[];
  slice?: Slice<Output>;
}

/** After a timeout it yields the slices that were finished, with gaps. After an abort it throws. */
export async function* walkInOrder<Output>(
  job: WalkJob<Output>,
  frames: readonly Frame[],
  cancellation: Cancellation,
): AsyncGenerator<Slice<Output>> {
  const toSegments = (work: readonly Frame[]): Segment<Output>[] =>
    splitFrames(work, job.width).map((piece) => ({ frames: piece }));
  const segments = toSegments(frames);
  let running = 0;
  let waitingBytes = 0;
  let failure: { error: unknown } | undefined;
  let closed = false;
  let wake = (): void => {};

  function startWork(): void {
    while (running < job.width && !closed && !cancellation.stopped) {
      const [segment, following] = firstTwoUnsent(segments);
      if (!segment || (waitingBytes > MAX_WAITING_BYTES && segment !== segments[0])) return;
      const budgetMs = ++running < job.width && !following ? SHARING_SLICE_MS : SLICE_MS;
      job.run({ frames: segment.frames as Frame[], budgetMs }).then(
        (slice) => finish(segment, slice),
        (error) => {
          failure = { error };
          wake();
        },
      );
      segment.frames = undefined;
    }
  }

  function finish(segment: Segment<Output>, slice: Slice<Output> | undefined): void {
    running--;
    if (!slice || slice.interrupted) cancellation.expire();
    if (slice) {
      segment.slice = slice;
      waitingBytes += slice.bytes + SLICE_OVERHEAD_BYTES;
      segments.splice(segments.indexOf(segment) + 1, 0, ...toSegments(slice.rest));
    }
    startWork();
    wake();
  }

  const removeListener = cancellation.onStop(() => wake());
  try {
    while (segments.length > 0) {
      cancellation.throwIfAborted();
      if (failure) throw failure.error;
      const { slice } = segments[0];
      if (slice || (cancellation.stopped && running === 0)) segments.shift();
      else
        await new Promise<void>((resolve) => {
          wake = resolve;
          startWork();
        });
      if (!slice) continue;
      waitingBytes -= slice.bytes + SLICE_OVERHEAD_BYTES;
      startWork();
      yield slice;
    }
  } finally {
    closed = true;
    removeListener();
  }
}

function firstTwoUnsent<Output>(segments: readonly Segment<Output>[]): Segment<Output>[] {
  const unsent: Segment<Output>[] = [];
  for (const segment of segments) if (segment.frames && unsent.push(segment) === 2) break;
  return unsent;
}
