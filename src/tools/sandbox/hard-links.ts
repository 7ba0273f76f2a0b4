// A write through a hard link changes the file's other names too, which may lie outside the sandbox or be guarded. Such a
// file gets a copy of its own first. The system cannot list a file's names, so those in the sandbox are counted.
import {
  type BigIntStats,
  constants,
  copyFileSync,
  fchmodSync,
  lstatSync,
  lutimesSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { basename, dirname } from 'node:path';
import { Draft, newDraftName } from '../../base/os/atomic-write.js';
import { type BytePath, caseless, toFsPath } from '../../base/os/byte-path.js';
import { copyMetadata } from '../../base/os/file-system.js';
import { tolerating } from '../../base/runtime/system-error.js';

const idOf = ({ dev, ino, birthtimeNs }: BigIntStats) => `${dev} ${ino} ${birthtimeNs}`;
/** A name that cannot be reached is not counted, and so passes for one outside. */
const ifReachable = <T>(call: () => T) => tolerating(['ENOENT', 'ENOTDIR', 'EACCES', 'ELOOP', 'ENAMETOOLONG'], call);
/** A number cannot hold the inodes of some file systems. */
const entryAt = (path: BytePath) => ifReachable(() => lstatSync(toFsPath(path), { bigint: true }));

export class HardLinks {
  readonly #folders: BytePath[];
  readonly #isWritable: (path: BytePath) => boolean;
  /** By file: where its names have been seen. Each is checked again before it counts. */
  readonly #seen = new Map<string, { names: Set<BytePath>; links: bigint }>();
  /** The files that had more names than the last search found. Without this, each file of a package store would cost a search. */
  readonly #shared = new Set<string>();

  /** `isWritable` tells the paths in these folders that are not guarded. */
  constructor(folders: BytePath[], isWritable: (path: BytePath) => boolean) {
    this.#folders = folders;
    this.#isWritable = isWritable;
  }

  /** Notes a name that was just linked or moved, with all below it, which saves a search. */
  add(path: BytePath): void {
    if (this.#seen.size > 0 || !entryAt(path)?.isDirectory()) this.#search(path);
  }

  /** Whether the file has a name that the sandbox may not write. `follows` is for a descriptor's link to it. */
  leadOut(path: BytePath, follows = false): boolean {
    const stats = (follows ? statSync : lstatSync)(toFsPath(path), { bigint: true });
    const id = idOf(stats);
    if (this.#areAllInside(stats)) return false;
    if (this.#shared.has(id)) return true;
    this.#seen.clear();
    this.#shared.clear();
    for (const folder of this.#folders) this.#search(folder, id);
    for (const [other, { names, links }] of this.#seen) if (names.size < links) this.#shared.add(other);
    return !this.#areAllInside(stats);
  }

  /** `wanted` is noted even with one name, since a descriptor may be open on another that is gone. */
  #search(path: BytePath, wanted?: string): void {
    const stats = entryAt(path);
    if (stats?.isDirectory()) {
      for (const name of ifReachable(() => readdirSync(toFsPath(path), 'latin1')) ?? [])
        this.#search(`${path}/${name}`, wanted);
    } else if (stats && (stats.nlink > 1 || idOf(stats) === wanted)) {
      const names = this.#seen.get(idOf(stats))?.names ?? new Set();
      this.#seen.set(idOf(stats), { names: names.add(path), links: stats.nlink });
    }
  }

  #areAllInside(file: BigIntStats): boolean {
    const names = this.#seen.get(idOf(file))?.names;
    if (!names || names.size < file.nlink) return false;
    // Two paths may be one name, through a mount or in another case.
    const entries = new Set<string>();
    for (const path of names) {
      const [folder, stats] = [dirname(path), entryAt(path)];
      // A link in a folder's place could lead to the very name that is outside.
      const isThere = stats && idOf(stats) === idOf(file) && realpathSync.native(toFsPath(folder), 'latin1') === folder;
      if (!isThere) names.delete(path);
      else if (this.#isWritable(path)) entries.add(`${entryAt(folder)?.ino}/${caseless(basename(path))}`);
    }
    return entries.size >= file.nlink;
  }
}

/** Puts a copy in the place of a file or a symbolic link, with its mode, attributes and times. */
export function replaceWithCopy(path: BytePath, keepsContent = true): void {
  const draftPath = `${dirname(path)}/${newDraftName()}`;
  const [from, to] = [toFsPath(path), toFsPath(draftPath)];
  const stats = lstatSync(from);
  const draft = stats.isFile() ? new Draft(to) : undefined;
  try {
    if (draft) {
      if (keepsContent) copyFileSync(from, to, constants.COPYFILE_FICLONE);
      // The content comes with its mode, and a read-only file takes no attributes.
      fchmodSync(draft.descriptor, 0o600);
      copyMetadata({ path, stats }, { path: draftPath, descriptor: draft.descriptor });
    } else symlinkSync(readlinkSync(from, 'buffer'), to);
    lutimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
    renameSync(to, from);
  } finally {
    draft?.finish();
    rmSync(to, { force: true });
  }
}
