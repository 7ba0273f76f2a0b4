// Keeps sandboxes still while an undo or an apply writes in their folders. A write gate is paused. A sandbox without one
// has its jobs ended, if it is this process's.
import { overlap } from '../../base/os/paths.js';
import { UnderpinError } from '../../base/runtime/errors.js';
import { deferred } from '../../base/runtime/waiting.js';
import { whilePaused } from './gate-locks.js';

export interface Haltable {
  roots: string[];
  isGated: boolean;
  hasCommand(): boolean;
  /** Resolves to whether there were any. */
  endJobs(): Promise<boolean>;
}

const JOBS_ENDED = 'The background jobs in the sandbox were ended first, since they could mislead the writes.';

const anyOverlap = (some: string[], others: string[]) =>
  some.some((one) => others.some((other) => overlap(one, other)));

export const sandboxes = new Set<Haltable>();
const halts = new Set<{ folders: string[]; ended: Promise<void> }>();

/** Stills the sandboxes on these folders, and holds back their commands until `work` is done. It gets notes for the user. */
export async function whileHalted<T>(where: string | string[], work: (notes: string[]) => Promise<T>): Promise<T> {
  const folders = [where].flat();
  const affected = [...sandboxes].filter(({ roots, isGated }) => !isGated && anyOverlap(roots, folders));
  if (affected.some((sandbox) => sandbox.hasCommand()))
    throw new UnderpinError(
      'CONFLICT',
      'A confined command is running in that folder, so no file was touched. Try again',
    );
  const ended = deferred();
  const halt = { folders, ended: ended.promise };
  halts.add(halt);
  try {
    const hadJobs = await Promise.all(affected.map((sandbox) => sandbox.endJobs()));
    return await whilePaused(folders, () => work(hadJobs.includes(true) ? [JOBS_ENDED] : []));
  } finally {
    halts.delete(halt);
    ended.resolve();
  }
}

/** What a command in these folders must wait for, if anything. */
export function haltOn(roots: string[]): Promise<void> | undefined {
  return [...halts].find(({ folders }) => anyOverlap(folders, roots))?.ended;
}
