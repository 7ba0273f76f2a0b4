// Picks the processes outside a command that may have made a change. An editor's write always counts, since a needless
// question costs less than a reverted save. But on a busy machine some other process is always writing, and that tells
// nothing. So those count only if they did at that moment what they do not do all the time.
import { type ProcessSamples, sum, type Work } from './process-samples.js';
import type { Sighting } from './sightings.js';

const PAGE_BYTES = 4096;
/** What a process writes to wake one of its own threads. */
const WAKING_BYTES = 8;
const MOST_WAKINGS = 8;
/** A process is busy if more samples than this show it at work. An editor must also be so for this share of the time. */
const BUSY = { samples: 3, share: 1 / 4 };

/** The count that shows a process at work. */
type Sign = 'cpuMs' | 'written' | 'dirtied';

/** It serves for one round of judging. */
export class Rivals {
  private readonly samples: ProcessSamples | undefined;
  /** The work that has just the size of a file that changed then. It does not make a process busy. */
  private readonly fitting = new Set<Work>();
  /** The sizes of all the files that changed during a piece of work. */
  private readonly changedBytes = new Map<Work, number>();
  private readonly busy = new Map<string, boolean>();

  constructor(samples: ProcessSamples | undefined) {
    this.samples = samples;
  }

  /** Is told of each write, and of what the other processes did at its moment, before any is judged. */
  note(sighting: Sighting, others: Work[]): void {
    for (const work of others) {
      if (fits(work, sighting)) this.fitting.add(work);
      this.changedBytes.set(work, (this.changedBytes.get(work) ?? 0) + sizeOf(sighting));
    }
  }

  /**
   * Whether an editor may have saved the file, although the command was writing too. One save can be spread over
   * several samples. The counts of an editor that has quit are `NaN`, and so may be enough.
   */
  mayHaveSaved(around: Work[], sighting: Sighting): boolean {
    const editors = new Set(around.filter((one) => this.isEditor(one)).map(({ pid }) => pid));
    return [...editors].some((pid) => {
      const work = around.filter((one) => one.pid === pid);
      const isTooLittle = sum(work, 'written') < sighting.bytes;
      return !isTooLittle && (sum(work, 'dirtied') !== 0 || !this.samples?.countsPages);
    });
  }

  /** The same for any process, by one sample. */
  mayHaveWritten(work: Work, sighting: Sighting): boolean {
    const { stake, dirtied, written } = work;
    if (stake === 'agent') return written >= sighting.bytes && (dirtied > 0 || sighting.bytes < sizeOf(sighting));
    if (fits(work, sighting)) return !this.isBusy(work, 'written');
    return written >= sighting.bytes && this.wasSaving(work);
  }

  /** Whether it may have changed a file whose pages were dirty: by saving all of it, or with `>>` on a terminal. */
  mayHaveRewritten(work: Work, sighting: Sighting): boolean {
    const { stake, dirtied, written } = work;
    if (dirtied > 0 && written >= sizeOf(sighting)) return true;
    return stake === 'editor' && !(written < sighting.bytes) && !this.isBusy(work, 'written');
  }

  /** Whether a person saved the file through it, given that the command was not writing. */
  hasSaved(work: Work, sighting: Sighting): boolean {
    const { stake, dirtied, written } = work;
    if (stake !== 'editor' && stake !== 'launcher') return false;
    if (dirtied > 0) return written >= sighting.bytes && !this.isBusy(work, 'dirtied');
    return this.mayHaveWritten(work, sighting);
  }

  /** Whether it may have saved some file here. A script that wrote more than has changed was writing something else. */
  wasSaving(work: Work): boolean {
    const { stake, dirtied, written } = work;
    if (!(dirtied > 0)) return false;
    if (stake === 'agent' || this.isEditor(work)) return true;
    if (!stake) return false;
    const changed = this.changedBytes.get(work);
    const isLittle = changed !== undefined && written > 0 && written <= changed + MOST_WAKINGS * WAKING_BYTES;
    return isLittle && !this.isBusy(work, 'written');
  }

  /** Whether it may have deleted or renamed something. Scripts and servers wake too often for that to tell. */
  wasAwake(work: Work): boolean {
    return (work.stake === 'editor' || work.stake === 'agent') && !this.isBusy(work, 'cpuMs');
  }

  /** A program that only acts like an editor counts just while it writes to a file. */
  private isEditor(work: Work): boolean {
    const { stake, dirtied, written } = work;
    return stake === 'editor' || (dirtied > 0 && written > 0 && this.samples?.actsLikeEditor(work) === true);
  }

  private isBusy({ pid, stake }: Work, sign: Sign): boolean {
    if (stake === 'agent' || !this.samples) return false;
    const key = `${pid} ${stake} ${sign}`;
    if (!this.busy.has(key)) {
      const least = sign === 'written' ? WAKING_BYTES : 0;
      const times = this.samples.workOf(pid).filter((one) => one[sign] > least && !this.fitting.has(one));
      const share = sum(times, 'spanMs') / this.samples.spanMs;
      const isOften = times.length > (stake ? BUSY.samples : 0);
      this.busy.set(key, isOften && (stake !== 'editor' || share > BUSY.share));
    }
    return this.busy.get(key) === true;
  }
}

/** Whether it wrote just that much, to one file. */
function fits({ stake, written, dirtied }: Work, sighting: Sighting): boolean {
  const size = sizeOf(sighting);
  if (dirtied === 0) return stake !== undefined && written > WAKING_BYTES && [sighting.bytes, size].includes(written);
  const wakings = (written - size) / WAKING_BYTES;
  const isSize = Number.isInteger(wakings) && wakings >= 0 && wakings <= Math.min(size / 256, MOST_WAKINGS);
  return isSize && dirtied <= 2 * size + 2 * PAGE_BYTES;
}

function sizeOf({ state }: Sighting): number {
  return state?.size ?? 0;
}
