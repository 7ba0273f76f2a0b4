// Pauses the file changes of all sandboxes on a folder, in any process, while Underpin itself uses paths there. Otherwise a job
// that swapped a folder for a link at the right moment could have it read or write anywhere.
// Each set of roots has a file that names them. Its gates lock it for each change, and those who pause them share the lock.
import { createHash } from 'node:crypto';
import { closeSync, fstatSync, futimesSync, openSync, readdirSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cacheFolder } from '../../base/os/app-folders.js';
import { tryToShareLock } from '../../base/os/locks/flock.js';
import { isWithin } from '../../base/os/paths.js';
import { UnderpinError } from '../../base/runtime/errors.js';
import { ifPresent, tolerating } from '../../base/runtime/system-error.js';

const EXTENSION = '.lock';
const MAX_WAIT_MS = 30_000;

/** A file's name is the hash of what it holds. */
const rootsByName = new Map<string, string[]>();

export const overlap = (some: string[], others: string[]): boolean =>
  some.some((one) => others.some((other) => isWithin(one, other) || isWithin(other, one)));

/** It lies among the sandboxes' caches, and goes as they do. */
export function lockPathFor(roots: string[]): string {
  const name = createHash('sha256').update(roots.join('\0')).digest('hex').slice(0, 16);
  return join(cacheFolder(), 'sandbox', name + EXTENSION);
}

/** Opens the file for these roots, and makes it if need be. */
export function openLock(roots: string[]): number {
  const descriptor = openSync(lockPathFor(roots), 'a', 0o600);
  if (fstatSync(descriptor).size === 0) writeSync(descriptor, `${roots.join('\0')}\0`);
  futimesSync(descriptor, new Date(), new Date());
  return descriptor;
}

/** Resolves, once no gate on these folders is making a change, to the function that lets them go on. */
export async function pauseGates(folders: string[]): Promise<() => void> {
  const releases: (() => void)[] = [];
  const resume = () => {
    for (const release of releases.splice(0)) release();
  };
  try {
    for (const path of locksOn(folders)) releases.push(await share(path));
  } catch (error) {
    resume();
    throw error;
  }
  return resume;
}

export async function whilePaused<T>(folders: string[], work: () => T | Promise<T>): Promise<T> {
  const resume = await pauseGates(folders);
  try {
    return await work();
  } finally {
    resume();
  }
}

function locksOn(folders: string[]): string[] {
  const parent = join(cacheFolder(), 'sandbox');
  const names = ifPresent(() => readdirSync(parent));
  if (!names) return [];
  // A sandbox may start on these folders meanwhile. It cannot if this fails.
  tolerating(['EACCES', 'EROFS', 'ENOSPC'], () => closeSync(openLock(folders)));
  const rootsIn = (name: string) => {
    const roots =
      rootsByName.get(name) ?? ifPresent(() => readFileSync(join(parent, name), 'utf8').split('\0').slice(0, -1));
    if (roots?.length) rootsByName.set(name, roots);
    return roots ?? [];
  };
  const others = names.filter((name) => name.endsWith(EXTENSION) && overlap(rootsIn(name), folders));
  return [...new Set([lockPathFor(folders), ...others.map((name) => join(parent, name))])];
}

async function share(path: string): Promise<() => void> {
  for (const deadline = performance.now() + MAX_WAIT_MS; performance.now() < deadline; await sleep(1)) {
    const release = tolerating(['ENOENT'], () => tryToShareLock(path) ?? false) ?? (() => {});
    if (release) return release;
  }
  throw new UnderpinError('CONFLICT', 'A confined command keeps that folder busy, so no file was touched. Try again');
}
