// Makes a tree's copy from nothing, on all cores. It stores only the contents that neither a view's base nor git has.
import type { BytePath } from '../../../base/os/byte-path.js';
import { STAMP_LENGTH, Stamp } from '../../../base/os/file-stamp.js';
import type { Cancellation } from '../../../base/runtime/cancellation.js';
import { Job } from '../../../base/runtime/pool.js';
import type { StampedFolder } from '../../files/tree-index.js';
import { runBatches } from '../../workspace/tree/batches.js';
import { Tree } from '../tree.js';
import { isLinkMode, MAX_FILE_BYTES } from './contents.js';
import type { ContentsResult, ContentsSetup, ContentsTask } from './contents-job.js';
import { type CopiedFolder, namesIn, ROW_LENGTH, Row, Source } from './copied-folder.js';
import { type CopyStore, checkLimits } from './copy-store.js';
import type { ListedFolder, Survey } from './survey-job.js';

const FILES_PER_SURVEY = 2048;
/** Opening a file takes as long as hashing this many bytes. */
const FILE_COST = 8 << 10;
const TASK_COST = 8 << 20;
/** Less than this is copied in a moment, and is then safe from whatever happens to the repository. */
const MIN_BYTES_TO_BORROW = 16 << 20;

interface Unread {
  path: BytePath;
  rows: Float64Array;
  at: number;
}

const sizeOf = ({ rows, at }: Unread): number => rows[at + Stamp.Size];

/** Resolves to the folders to commit. A tree that is too large is refused before it is read. */
export async function firstCopy(
  store: CopyStore,
  root: string,
  lists: AsyncIterable<StampedFolder[]>,
  cancellation: Cancellation,
): Promise<Map<BytePath, CopiedFolder>> {
  const listed: ListedFolder[] = [];
  const totals = { bytes: 0, files: 0 };
  for await (const some of lists) {
    for (const { path, names, subfolders, stamps } of some) {
      listed.push({ path, names, subfolders });
      totals.files += stamps.length / STAMP_LENGTH;
    }
    checkLimits(totals);
  }
  const folders = new Map<BytePath, CopiedFolder>();
  const unread: Unread[] = [];
  const job = new Job<string, ListedFolder[], Survey>(new URL('./survey-job.js', import.meta.url), root, cancellation);
  const batching = { sizeOf: ({ names }: ListedFolder) => 4 + names.length / 16, taskSize: FILES_PER_SURVEY };
  await runBatches(listed, job.width, batching, async (batch) => {
    const survey = (await job.run(batch)) as Survey;
    cancellation.throwIfStopped();
    for (const [index, found] of survey.entries()) {
      if (!found) continue;
      const [{ inode, ...folder }, { path }] = [found, batch[index]];
      folders.set(path, folder);
      totals.bytes += folder.bytes;
      const isInBase = store.base?.judgeOf(path, inode);
      const { rows } = folder;
      for (const [number, name] of namesIn(folder).entries()) {
        const at = number * ROW_LENGTH;
        const size = rows[at + Stamp.Size];
        if (size > MAX_FILE_BYTES) continue;
        if (isInBase?.(name, rows[at + Stamp.Ctime])) rows.set([Source.ViewBase, 0, size], at + Row.Block);
        else unread.push({ path: path + name, rows, at });
      }
    }
    checkLimits(totals);
  });
  await storeContents(store, new Tree(root).root, unread, cancellation);
  return folders;
}

async function storeContents(store: CopyStore, root: BytePath, unread: Unread[], cancellation: Cancellation) {
  if (unread.reduce((sum, file) => sum + sizeOf(file), 0) >= MIN_BYTES_TO_BORROW) store.linkPacks(root);
  const [moduleUrl, setup] = [new URL('./contents-job.js', import.meta.url), { root, packs: store.packs.folder }];
  const job = new Job<ContentsSetup, ContentsTask, ContentsResult>(moduleUrl, setup, cancellation);
  const batching = { sizeOf: (file: Unread) => FILE_COST + sizeOf(file), taskSize: TASK_COST };
  await runBatches(unread, job.width, batching, async (batch) => {
    const sizes = batch.map((file) => (isLinkMode(file.rows[file.at + Row.Mode]) ? -1 : sizeOf(file)));
    const result = await job.run({ paths: batch.map(({ path }) => path), sizes });
    cancellation.throwIfStopped();
    const { blocks, places } = result as ContentsResult;
    const positions = blocks.map((block) => store.contents.file.append(block));
    for (const [index, { rows, at }] of batch.entries()) {
      const block = places[index * 3];
      rows.set([block < 0 ? block : positions[block], places[index * 3 + 1], places[index * 3 + 2]], at + Row.Block);
    }
  });
}
