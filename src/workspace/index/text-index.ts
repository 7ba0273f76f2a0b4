// Says which blocks of which files could hold a match. It only rules out: a block that it cannot judge is a candidate.
import { Kernel } from '../../runtime/kernel.js';
import { timed } from '../../runtime/profiler.js';
import type { SpillFile } from '../store/spill-file.js';
import type { FileTable } from '../tree/file-table.js';
import { BLOCK_WORDS, Block, ColumnFinder, type Columns, MAX_COLUMNS } from './columns.js';
import type { GramQuery } from './gram-query.js';
import { LooseSignatures, type StoredSignatures } from './loose-signatures.js';
import { type Rows, Segment, type StoredSegment } from './segment.js';
import { joined, type SegmentDraft, segmentSpaceIn, sliced } from './segment-drafts.js';

const MAX_LOOSE_BYTES = 2 << 20;
/** A segment has a multiple of this many columns, so that two can be joined word by word. */
const COLUMN_STEP = 64;

export type BlockVisitor = (file: number, offset: number, length: number) => void;

export class TextIndex {
  /** Damage was found in the stored index, so it is worth saving again. */
  wasDamaged = false;
  private readonly files: FileTable;
  private readonly spill: SpillFile;
  /** Its own, since the thread's may be replaced between calls. */
  private readonly kernel = new Kernel();
  private readonly space = segmentSpaceIn(this.kernel);
  private readonly finder = new ColumnFinder(this.kernel);
  private readonly loose = new Map<number, LooseSignatures>();
  private segments: Segment[] = [];
  private looseBytes = 0;

  constructor(files: FileTable, spill: SpillFile) {
    this.files = files;
    this.spill = spill;
  }

  /** `block` has the fields of `Block`. It counts once its file has the same serial. */
  add(block: ArrayLike<number>, signature: Uint8Array): void {
    const loose = this.loose.get(signature.length) ?? new LooseSignatures(this.kernel, signature.length);
    this.loose.set(signature.length, loose);
    loose.add(block, signature);
    this.looseBytes += signature.length;
    if (loose.count === MAX_COLUMNS) this.slice(loose);
    if (this.looseBytes > MAX_LOOSE_BYTES)
      this.slice([...this.loose.values()].reduce((a, b) => (b.bytes > a.bytes ? b : a)));
  }

  /** The files of a segment that proves damaged become pending instead. */
  find(query: GramQuery, visit: BlockVisitor): void {
    for (const columns of [...this.segments, ...this.loose.values()]) {
      const { blocks } = columns;
      for (const column of this.finder.find(columns, query) ?? []) {
        const at = column * BLOCK_WORDS;
        if (this.isLive(blocks, column))
          visit(blocks[at + Block.File], blocks[at + Block.Offset], blocks[at + Block.Length]);
      }
    }
    this.dropDamaged();
  }

  private dropDamaged(): void {
    if (!this.segments.some((segment) => segment.isDamaged)) return;
    for (const segment of this.segments) {
      if (segment.isDamaged) for (const file of this.liveFiles(segment)) this.files.invalidate(file);
    }
    this.segments = this.segments.filter((segment) => !segment.isDamaged);
    this.wasDamaged = true;
  }

  /**
   * Drops the blocks of changed and deleted files, as far as it can, and slices what is worth a segment. Returns the
   * files that keep a mostly dead segment alive: indexing them again frees it. No file may be partly added.
   */
  compact(): Set<number> {
    for (const loose of this.loose.values()) {
      this.looseBytes -= loose.bytes;
      loose.keepOnly((column) => this.isLive(loose.blocks, column));
      this.looseBytes += loose.bytes;
      this.slice(loose);
    }
    const stragglers = new Set<number>();
    this.segments = this.segments.filter((segment) => {
      const live = this.liveFiles(segment);
      if (live.length * 2 < segment.count) for (const file of live) stragglers.add(file);
      return live.length > 0;
    });
    return stragglers;
  }

  storedSignatures(): StoredSignatures[] {
    return [...this.loose.values()].map((loose) => loose.toStored());
  }

  /** What `replaceSegments` can take in place of the present ones, once their rows have been stored. */
  joinedSegments(): SegmentDraft[] {
    return joined(this.space, this.segments);
  }

  replaceSegments(segments: StoredSegment[], rowsOf: (number: number) => Rows): void {
    this.dropDamaged();
    this.segments = segments.map((stored, number) => new Segment(this.space, stored, rowsOf(number)));
  }

  restoreSignatures(loose: StoredSignatures[]): void {
    for (const { signatureBytes, blocks, signatures } of loose) {
      for (let column = 0; column * BLOCK_WORDS < blocks.length; column++) {
        const signature = signatures.subarray(column * signatureBytes, (column + 1) * signatureBytes);
        this.add(blocks.subarray(column * BLOCK_WORDS, (column + 1) * BLOCK_WORDS), signature);
      }
    }
  }

  private slice(loose: LooseSignatures): void {
    const count = loose.count - (loose.count % COLUMN_STEP);
    if (count === 0) return;
    timed('workspace;index;slice', () => {
      const { stored, bands } = sliced(this.space, loose, count);
      this.segments.push(new Segment(this.space, stored, this.spill.append(bands)));
      this.looseBytes -= count * loose.signatureBytes;
      loose.keepOnly((column) => column >= count);
    });
  }

  private isLive(blocks: Uint32Array, column: number): boolean {
    const at = column * BLOCK_WORDS;
    return this.files.serials[blocks[at + Block.File]] === blocks[at + Block.Serial];
  }

  /** One for each live block. */
  private liveFiles({ blocks, count }: Columns): number[] {
    const live: number[] = [];
    for (let column = 0; column < count; column++) {
      if (this.isLive(blocks, column)) live.push(blocks[column * BLOCK_WORDS + Block.File]);
    }
    return live;
  }
}
