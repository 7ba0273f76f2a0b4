import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  realpathSync,
  rmSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isWithin, statOf } from '../../base/os/paths.js';
import { makePrivateFolderIn } from '../../base/os/private-folder.js';

const MAX_KEPT_BYTES = 1 << 30;
const ABANDONED_AFTER_MS = 7 * 24 * 3600_000;
const FOLDER_PREFIX = 'underpin-output-';
/** Nothing of another name is ever deleted. */
const FOLDER_NAME = new RegExp(`^${FOLDER_PREFIX}\\w{6}$`);
const USED_MARK = 'shell-used';
const FILE_NAME = /^bash-[\da-f]{8}\.log$/;

/** Holds the output that did not fit a result. */
export class OverflowFolder {
  readonly #chosen: string | undefined;
  #path: string | undefined;
  #isMarked = false;

  /** Without a path, it makes a temporary folder when it first needs one. */
  constructor(path: string | undefined) {
    this.#chosen = this.#path = path;
  }

  holds(path: string): boolean {
    return this.#path !== undefined && isWithin(path, this.#path);
  }

  /** Makes the folder if it is missing, and returns its path. */
  make(): string {
    if (this.#chosen) mkdirSync(this.#chosen, { recursive: true, mode: 0o700 });
    // Once the system has cleaned a temporary folder away, anyone can take its name.
    else if (!this.#path || !isOwnFolder(statOf(this.#path))) this.#path = newTemporaryFolder();
    return this.#path as string;
  }

  /** A new file that only this user can read. The caller closes `descriptor`. */
  create(): { path: string; descriptor: number } {
    const folder = this.make();
    makeRoom(folder);
    const path = join(folder, `bash-${crypto.randomUUID().slice(0, 8)}.log`);
    return { path, descriptor: openSync(path, 'wx', 0o600) };
  }

  get wasUsed(): boolean {
    return this.#chosen !== undefined && existsSync(join(this.#chosen, USED_MARK));
  }

  /**
   * Leaves a mark in a folder that the caller chose, which outlasts even a crash. The first call returns whether an earlier
   * shell had left one.
   */
  markAsUsed(): boolean {
    if (!this.#chosen || this.#isMarked) return false;
    this.#isMarked = true;
    if (this.wasUsed) return true;
    try {
      mkdirSync(this.#chosen, { recursive: true, mode: 0o700 });
      writeFileSync(join(this.#chosen, USED_MARK), '');
    } catch {
      // A full disk is no reason to lose a command's result.
    }
    return false;
  }

  /** A folder that the caller chose is the caller's to delete. */
  async removeIfTemporary(): Promise<void> {
    if (!this.#chosen && this.#path && isOwnFolder(statOf(this.#path))) await remove(this.#path);
  }
}

/** It also deletes those that were kept on purpose or left by a crash, once they are old. */
function newTemporaryFolder(): string {
  const parent = makePrivateFolderIn();
  const folder = realpathSync.native(mkdtempSync(join(parent, FOLDER_PREFIX)));
  for (const { path, stats } of [...new Set([parent, tmpdir()])].flatMap((one) => entriesOf(one, FOLDER_NAME)))
    if (isOwnFolder(stats) && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) void remove(path);
  return folder;
}

/** The folder is read anew, since a session's has the files of its earlier shells too. */
function makeRoom(folder: string): void {
  let bytes = 0;
  for (const { path, stats } of entriesOf(folder, FILE_NAME).sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
    bytes += stats.size;
    if (bytes > MAX_KEPT_BYTES) rmSync(path, { force: true });
  }
}

/** Lists the entries whose names match. A failure gives none, since it is no reason to lose a command's output. */
function entriesOf(folder: string, pattern: RegExp): { path: string; stats: Stats }[] {
  try {
    return readdirSync(folder).flatMap((name) => {
      const path = join(folder, name);
      const stats = pattern.test(name) && statOf(path);
      return stats ? { path, stats } : [];
    });
  } catch {
    return [];
  }
}

function isOwnFolder(stats: Stats | undefined): boolean {
  return stats?.isDirectory() === true && stats.uid === (process.getuid?.() ?? stats.uid);
}

/** Deletes a folder, and ignores a failure: the clean-up of old folders will try again. */
function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true }).catch(() => {});
}
