// The pool job that copies files into a new view and its base. A task that is run again finds its files there and
// fails, and the start with it.
import {
  closeSync,
  constants,
  copyFileSync,
  fchmodSync,
  openSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { type BytePath, toFsPath } from '../../../base/os/byte-path.js';
import { checkpoint } from '../../../base/runtime/checkpoint.js';
import { failedWith } from '../../../base/runtime/system-error.js';
import { type ArchivedRun, archiveOf } from '../changes/base-files.js';
import { copyOwner, copyTimes, readExactly } from '../file-operations.js';
import { nameOf, parentFolderOf, statsAt, Tree, type Version } from '../tree.js';
import { baseOf, draftOf, type ViewPaths } from './backend.js';

/** The system copies a larger file better, and the base gets it as a file. */
const SMALL_BYTES = 1 << 20;

export interface CopySetup {
  view: ViewPaths;
  /** Every file must be a reflink. */
  clones: boolean;
}

export interface Entry {
  path: BytePath;
  /** Whether the baseline gets a copy too. Git folders and ignored files are in no diff, so they need none. */
  isInBaseline: boolean;
}

export interface CopyTask {
  /** It names the task's archive. */
  number: number;
  files: Entry[];
}

export interface CopyResult {
  leftOut: BytePath[];
  runs: ArchivedRun[];
}

/** Copies a regular file and its mode to a path that is free. */
export type FileCopier = (source: Version, target: BytePath) => void;

/** Whether a failure is that of an ignored file that the user may not read, such as a container's data. */
export function canLeaveOut({ path, isInBaseline }: Entry, error: unknown): boolean {
  return !isInBaseline && !/(^|\/)\.git\//.test(path) && failedWith(error, 'EACCES');
}

export function start({ view, clones }: CopySetup, copier?: FileCopier): (task: CopyTask) => CopyResult {
  const [original, draft, base] = [view.original, draftOf(view), baseOf(view)].map((path) => new Tree(path).root);
  const flags = constants.COPYFILE_EXCL | (clones ? constants.COPYFILE_FICLONE_FORCE : constants.COPYFILE_FICLONE);
  const room = Buffer.allocUnsafe(SMALL_BYTES + 1);

  function copyWhole(source: Version, target: BytePath): void {
    checkpoint();
    const from = toFsPath(source.location);
    if (source.stats.isSymbolicLink()) symlinkSync(readlinkSync(from, 'buffer'), toFsPath(target));
    else if (copier) copier(source, target);
    else copyFileSync(from, toFsPath(target), flags);
  }

  /** Returns false for what cannot be copied. */
  function copy({ path, isInBaseline }: Entry, archive: Archive): boolean {
    const [location, target] = [original + path, draft + path];
    const stats = statsAt(location);
    if (!stats) return true;
    if (!stats.isFile() && !stats.isSymbolicLink()) return false;
    // Ignore rules are read from the base's own files.
    const isSmall = !clones && stats.isFile() && stats.size <= SMALL_BYTES && !path.endsWith('.gitignore');
    const content = isSmall ? readExactly(location, stats.size, room) : undefined;
    if (content) writeNew(target, content, stats.mode);
    else copyWhole({ location, stats }, target);
    copyOwner(target, stats);
    copyTimes(target, stats);
    if (isInBaseline && content) archive.add(path, content, stats.mode);
    // The original may have changed again by now.
    else if (isInBaseline) copyWhole({ location: target, stats }, base + path);
    return true;
  }

  return ({ number, files }) => {
    const archive = new Archive(view, number);
    const leftOut: BytePath[] = [];
    try {
      for (const file of files) {
        checkpoint();
        try {
          if (!copy(file, archive)) leftOut.push(file.path);
        } catch (error) {
          if (canLeaveOut(file, error)) leftOut.push(file.path);
          else if (!failedWith(error, 'ENOENT', 'ENOTDIR') || statsAt(original + file.path)) throw error;
        }
      }
    } finally {
      archive.close();
    }
    return { leftOut, runs: archive.runs };
  };
}

function writeNew(location: BytePath, content: Buffer, mode: number): void {
  const descriptor = openSync(toFsPath(location), 'wx', 0o600);
  try {
    writeFileSync(descriptor, content);
    fchmodSync(descriptor, mode);
  } finally {
    closeSync(descriptor);
  }
}

class Archive {
  readonly runs: ArchivedRun[] = [];
  private readonly path: string;
  private readonly number: number;
  private descriptor: number | undefined;
  private size = 0;

  constructor(view: ViewPaths, number: number) {
    this.path = archiveOf(view, number);
    this.number = number;
  }

  add(path: BytePath, content: Buffer, mode: number): void {
    this.descriptor ??= openSync(this.path, 'wx', 0o600);
    writeFileSync(this.descriptor, content);
    const folder = parentFolderOf(path);
    if (this.runs.at(-1)?.folder !== folder)
      this.runs.push({ folder, archive: this.number, offset: this.size, names: [], sizes: [], modes: [] });
    const { names, sizes, modes } = this.runs.at(-1) as ArchivedRun;
    names.push(nameOf(path));
    sizes.push(content.length);
    modes.push(mode);
    this.size += content.length;
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
  }
}
