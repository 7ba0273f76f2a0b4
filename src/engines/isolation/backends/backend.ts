// What a backend is, and what it is told of a view.
import { join } from 'node:path';
import type { BytePath } from '../../../base/os/byte-path.js';
import { type OperatingSystem, operatingSystem, whyNoNativeCalls } from '../../../base/os/platform.js';
import { mountOf, mountsInside, readMounts } from '../../../base/os/volumes.js';
import type { Cancellation } from '../../../base/runtime/cancellation.js';
import { quoted } from '../../../base/runtime/errors.js';

/** Where a view and its parts are. The paths are absolute, with links resolved. */
export interface ViewPaths {
  /** The view's unique id, which can be part of a file's name. */
  id: string;
  original: string;
  path: string;
  /** A private folder for whatever else the view needs. It is deleted after `stop`. */
  store: string;
}

export interface Backend {
  /** The backend's name on the command line. */
  name: string;
  /**
   * Where the files of the start are kept.
   * - `live`: nowhere but in the original. The view's changes are in `upperOf`.
   * - `snapshot`: in `baseOf`, with the inodes and ctimes that the view starts with.
   * - `copy`: in `baseOf`, as other files, or in the archives beside it. Ignored ones may be missing.
   */
  baseline: 'live' | 'snapshot' | 'copy';
  /** The view must be on the original's volume. */
  sharesBlocks?: boolean;
  /** Why this machine cannot run it, if it cannot. */
  probe(): string | undefined;
  /** Why it cannot serve this original, as far as that is quick to tell. */
  refuse?(original: string): string | undefined;
  /**
   * Mounts the view at its path if there is `remount`, and otherwise builds it in `draftOf`.
   * Returns what it left out.
   */
  start(view: ViewPaths, cancellation: Cancellation): Promise<BytePath[] | undefined> | Promise<void>;
  /** Undoes as much as `start` did. A view that is no mount is back in `draftOf` by then. */
  stop?(view: ViewPaths): Promise<void>;
  /** Mounts the view again unless it is mounted, as after a restart of the machine. */
  remount?(view: ViewPaths): Promise<void>;
  /** Drops what the mount remembers of the original. */
  refresh?(view: ViewPaths): Promise<void>;
  /**
   * Stores the changes that the view shows only through other hard links to these inodes.
   * Returns whether it had any.
   */
  storeHardLinks?(view: ViewPaths, inodes: Set<number>, cancellation: Cancellation): Promise<boolean>;
  /** Keeps the view as it is while `write` puts these files of it into the original. */
  duringApply?(view: ViewPaths, files: BytePath[], write: () => Promise<void>): Promise<void>;
}

export const draftOf = ({ store }: ViewPaths): string => join(store, 'draft');
export const baseOf = ({ store }: ViewPaths): string => join(store, 'base');
export const upperOf = ({ store }: ViewPaths): string => join(store, 'upper');

export function needsPlatform(name: OperatingSystem): string | undefined {
  return operatingSystem() === name ? undefined : `it needs ${name}`;
}

export function needsMounted(types: string[], name: string): string | undefined {
  const isMounted = readMounts().some(({ type }) => types.includes(type));
  return needsPlatform('Linux') ?? (isMounted ? undefined : `no ${name} is mounted`);
}

export function needsToBeOn(original: string, types: string[], name: string): string | undefined {
  return types.includes(mountOf(original)?.type ?? '') ? undefined : `${quoted(original)} is not on a ${name}`;
}

/** Refuses an original with a mount inside, since a snapshot or an overlay holds one file system. */
export function needsNoMountInside(original: string): string | undefined {
  const [inner] = mountsInside(original);
  return inner && `the view would lack what is mounted at ${quoted(inner.point)}`;
}

export function noSystemCalls(): string {
  return `it needs system calls through glibc, on x86-64 or arm64 (${whyNoNativeCalls()})`;
}
