// Pauses the file changes of all sandboxes on a folder, in any process, while Underpin itself uses paths there. Otherwise a job
// that swapped a folder for a link at the right moment could have it read or write anywhere.
// A gate locks its sandbox's folders for each change, so gates that overlap take turns. Those who pause them share the lock.
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cacheFolder } from '../../base/os/app-folders.js';
import { toBytePath } from '../../base/os/byte-path.js';
import { FolderLock } from '../../base/os/locks/folder-locks.js';
import { UnderpinError } from '../../base/runtime/errors.js';
import { tolerating } from '../../base/runtime/system-error.js';

const MAX_WAIT_MS = 30_000;

export const lockPath = (): string => join(cacheFolder(), 'sandbox.lock');

/** Makes the file if need be. Until then no sandbox has been asked for, and a pause has nothing to do. */
export function openLock(): number {
  mkdirSync(dirname(lockPath()), { recursive: true, mode: 0o700 });
  return openSync(lockPath(), 'a+', 0o600);
}

/** Resolves, once no gate on these folders is making a change, to the function that lets them go on. */
export async function pauseGates(folders: string[]): Promise<() => void> {
  const descriptor = tolerating(['ENOENT', 'ENOTDIR', 'EACCES'], () => openSync(lockPath(), 'r'));
  if (descriptor === undefined) return () => {};
  const lock = new FolderLock(descriptor, folders.map(toBytePath), 'shared');
  let isOpen = true;
  const resume = () => {
    if (!isOpen) return;
    isOpen = false;
    lock.unlock();
    closeSync(descriptor);
  };
  for (const deadline = performance.now() + MAX_WAIT_MS; performance.now() < deadline; await sleep(1))
    if (lock.tryLock()) return resume;
  resume();
  throw new UnderpinError('CONFLICT', 'A confined command keeps that folder busy, so no file was touched. Try again');
}

export async function whilePaused<T>(folders: string[], work: () => T | Promise<T>): Promise<T> {
  const resume = await pauseGates(folders);
  try {
    return await work();
  } finally {
    resume();
  }
}
