// Tells the files that changed after a moment from those that changed before it, by their ctime.

import { rmSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

/** How long to wait for the file clock: more than any kernel's tick. A file server's clock may never catch up. */
const LONGEST_WAIT_MS = 20;
/** Some file systems count in steps of 1 or 2 s. */
const COARSE_STEP_MS = 2000;
/** Some systems give their uptime in whole seconds. */
const UPTIME_STEP_MS = 1100;

/** Returns a time that is later than the ctime of every change so far. */
export function nextTimestamp(): number {
  return Date.now() + 1;
}

export function bootTime(): number {
  return Math.round(Date.now() - uptime() * 1000);
}

/**
 * How far the clock has been set back since it gave this boot time.
 * Changes since then are stamped that much earlier.
 */
export function clockSetBackMs(bootedAt: number | undefined): number {
  const shift = bootedAt === undefined ? 0 : bootedAt - bootTime();
  return shift > UPTIME_STEP_MS ? shift + UPTIME_STEP_MS : 0;
}

export function changedSince({ ctimeMs }: Pick<Stats, 'ctimeMs'>, timestamp: number): boolean {
  return ctimeMs % 1000 === 0 ? ctimeMs + COARSE_STEP_MS > timestamp : ctimeMs >= timestamp;
}

/** Waits until a changed file gets a ctime from `timestamp` on. The clock that stamps files lags by up to a tick. */
export async function waitForFileClock(timestamp: number, scratchFolder: string): Promise<void> {
  const marker = join(scratchFolder, 'clock');
  while (Date.now() < timestamp + LONGEST_WAIT_MS) {
    writeFileSync(marker, '');
    const hasPassed = changedSince(statSync(marker), timestamp);
    rmSync(marker);
    if (hasPassed) return;
    await setTimeout(1);
  }
}
