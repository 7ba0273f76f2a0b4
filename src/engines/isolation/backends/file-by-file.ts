// Builds a view and its base one file at a time, for the backends that copy or clone files.
import { chmodSync, type Stats } from 'node:fs';
import { type BytePath, toFsPath } from '../../../base/os/byte-path.js';
import type { Cancellation } from '../../../base/runtime/cancellation.js';
import { Job } from '../../../base/runtime/pool.js';
import { tolerating } from '../../../base/runtime/system-error.js';
import { type ArchivedRun, saveArchiveTable } from '../changes/base-files.js';
import { copyOwner, copyTimes, makeFolders } from '../file-operations.js';
import { IgnoredFiles } from '../git/ignored-files.js';
import { findRepository } from '../git/repository.js';
import { entriesAt, isFolderPath, statsAt, Tree } from '../tree.js';
import { baseOf, draftOf, type ViewPaths } from './backend.js';
import {
  type CopyResult,
  type CopySetup,
  type CopyTask,
  canLeaveOut,
  type Entry,
  type FileCopier,
  start,
} from './copy-job.js';

const FILES_PER_TASK = 512;
/** A tree of one task and at most this size is copied sooner than a worker starts. */
const FEW_BYTES = 4 << 20;

interface CopyPlan {
  /** Each file shares the original's blocks: as a reflink, or through `copier`, which runs on this thread. */
  clones: boolean;
  copier?: FileCopier;
  /** Leaves each git folder empty, to be filled with one that borrows the original's objects. */
  borrowsObjects?: boolean;
}

/** Returns the paths that it left out: FIFOs, sockets, devices, and ignored files that cannot be read. */
export async function copyFileByFile(view: ViewPaths, plan: CopyPlan, cancellation: Cancellation): Promise<BytePath[]> {
  const [original, draft, base] = [view.original, draftOf(view), baseOf(view)].map((path) => new Tree(path));
  const ignored = new IgnoredFiles(original, original, cancellation);
  const folders: [BytePath, Stats][] = [];
  const leftOut: BytePath[] = [];

  function unlessLeftOut<T>(entry: Entry, read: (location: BytePath) => T): T | undefined {
    try {
      return read(original.root + entry.path);
    } catch (error) {
      if (!canLeaveOut(entry, error)) throw error;
      return void leftOut.push(entry.path);
    }
  }

  /** Makes the folders, and yields their files. */
  async function* tasks(): AsyncGenerator<CopyTask> {
    const waiting: Entry[] = [{ path: '', isInBaseline: true }];
    let task: CopyTask = { number: 0, files: [] };
    for (let entry = waiting.pop(); entry; entry = waiting.pop()) {
      await cancellation.yieldOrThrow();
      const { path: folder, isInBaseline } = entry;
      const stats = unlessLeftOut(entry, statsAt);
      if (!stats) continue;
      folders.push([folder, stats]);
      makeFolders(draft.root + folder);
      if (isInBaseline) makeFolders(base.root + folder);
      const isGitFolder = /(^|\/)\.git\/$/.test(folder) && findRepository(original.root + folder.slice(0, -5));
      if (plan.borrowsObjects && isGitFolder) continue;
      for (const name of unlessLeftOut(entry, entriesAt) ?? []) {
        const path = folder + name;
        const matters = isInBaseline && name !== '.git/' && (name === '.gitignore' || !(await ignored.has(path)));
        (isFolderPath(name) ? waiting : task.files).push({ path, isInBaseline: matters });
        if (task.files.length < FILES_PER_TASK) continue;
        yield task;
        task = { number: task.number + 1, files: [] };
      }
    }
    yield task;
  }

  const { id, path, store } = view;
  const setup = { view: { id, original: view.original, path, store }, clones: plan.clones };
  const job = new Job<CopySetup, CopyTask, CopyResult>(new URL('./copy-job.js', import.meta.url), setup, cancellation);
  const isSmall = ({ number, files }: CopyTask): boolean =>
    number === 0 &&
    files.length < FILES_PER_TASK &&
    files.reduce(
      (sum, file) => sum + (tolerating(['EACCES'], () => statsAt(original.root + file.path))?.size ?? 0),
      0,
    ) <= FEW_BYTES;
  const runs: ArchivedRun[] = [];
  // A failure in one loop ends the generator, and with it the others.
  const all = tasks();
  const loops = Array.from({ length: job.width * 2 }, async () => {
    for await (const task of all) {
      const result = plan.copier || isSmall(task) ? start(setup, plan.copier)(task) : await job.run(task);
      cancellation.throwIfStopped();
      leftOut.push(...(result as CopyResult).leftOut);
      runs.push(...(result as CopyResult).runs);
    }
  });
  await Promise.allSettled(loops);
  await Promise.all(loops);
  saveArchiveTable(view, runs);
  for (const [folder, stats] of folders.reverse()) {
    copyOwner(draft.root + folder, stats);
    copyTimes(draft.root + folder, stats);
    // The root must be writable to be moved into place.
    chmodSync(toFsPath(draft.root + folder), folder ? stats.mode : stats.mode | 0o700);
    await cancellation.yieldOrThrow();
  }
  return leftOut;
}
