// Loads and saves one workspace's index. Every failure here costs only time.
import { utimes } from 'node:fs/promises';
import { environmentCount } from '../../runtime/arguments.js';
import { quoted, systemErrorCode } from '../../runtime/errors.js';
import { timed } from '../../runtime/profiler.js';
import { describeSystemError } from '../../runtime/system-error.js';
import type { StoredSegment } from '../index/segment.js';
import { TextIndex } from '../index/text-index.js';
import type { LiveTree } from '../tree/live-tree.js';
import { restoreTree, storeTree } from '../tree/stored-tree.js';
import { clearOldIndexes, DEFAULT_CACHE_BYTES } from './cache-folder.js';
import { type IndexFile, readIndexFile, writeIndexFile } from './index-file.js';
import { SpillFile } from './spill-file.js';

/** Indexing fewer files again at the next start takes less than a save. The clock ticks about twice for each. */
const SHARE_WORTH_SAVING = 0.04;

export class IndexStore {
  readonly path: string;
  readonly index: TextIndex;
  /** Of the file that was loaded or saved last. */
  saved: { at: number; size: number } | undefined;
  /** Why the last save failed. */
  failure: string | undefined;
  savesEverything = false;
  private readonly tree: LiveTree;
  private readonly spill: SpillFile;
  private readonly maxCacheBytes = environmentCount('UNDERPIN_CACHE_MAX_BYTES') ?? DEFAULT_CACHE_BYTES;
  private file: IndexFile | undefined;
  private savedClock = 0;

  constructor(tree: LiveTree, path: string) {
    this.tree = tree;
    this.path = path;
    this.spill = new SpillFile(path);
    this.index = new TextIndex(tree.files, this.spill);
  }

  get isWorthSaving(): boolean {
    const { clock, count } = this.tree.files;
    const negligible = this.savesEverything ? 0 : count * SHARE_WORTH_SAVING;
    return !this.saved || this.index.wasDamaged || clock - this.savedClock > negligible;
  }

  /** Fills the tree and the index, which must be new. */
  async load(): Promise<void> {
    const stored = await readIndexFile(this.path, this.tree.rootPath);
    if (!stored) return;
    const { catalogue, ...file } = stored;
    timed('workspace;load', () => {
      restoreTree(this.tree, catalogue.tree);
      this.index.restoreSignatures(catalogue.loose);
      this.adopt(file, catalogue.segments, catalogue.savedAt, this.tree.files.clock);
    });
  }

  /** Puts it last in line to be cleared. */
  async markUsed(): Promise<void> {
    await utimes(this.path, new Date(), new Date()).catch(() => {});
  }

  /** Nothing may be added to the index meanwhile. */
  async save(signal: AbortSignal): Promise<void> {
    const { tree, index } = this;
    const { clock } = tree.files;
    const savedAt = Date.now();
    const catalogue = { root: tree.rootPath, savedAt, tree: storeTree(tree), loose: index.storedSignatures() };
    const drafts = index.joinedSegments();
    const old = this.file;
    try {
      const file = await writeIndexFile(this.path, catalogue, drafts, signal);
      index.wasDamaged = false;
      this.adopt(
        file,
        drafts.map((draft) => draft.stored),
        savedAt,
        clock,
      );
      this.failure = undefined;
      this.spill.close();
      await old?.handle.close();
    } catch (error) {
      if (signal.aborted) return;
      this.failure = `The index cannot be saved as ${quoted(this.path)}: ${describeSystemError(systemErrorCode(error))}`;
    }
    await clearOldIndexes(this.path, this.maxCacheBytes).catch(() => {});
  }

  async close(): Promise<void> {
    this.spill.close();
    await this.file?.handle.close();
  }

  private adopt(file: IndexFile, segments: StoredSegment[], savedAt: number, clock: number): void {
    this.file = file;
    this.index.replaceSegments(segments, (number) => ({ descriptor: file.handle.fd, offset: file.offsets[number] }));
    this.saved = { at: savedAt, size: file.size };
    this.savedClock = clock;
  }
}
