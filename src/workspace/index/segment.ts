// Signatures of one size, bit-sliced: a row for each hash, with a bit for each block. It never changes.
// The rows stay in a file, since a query reads only a few of them.
import { randomInt } from 'node:crypto';
import { readSync } from 'node:fs';
import type { Kernel } from '../../runtime/kernel.js';
import { BLOCK_WORDS, type Columns, MAX_COLUMNS, maskBytes } from './columns.js';
import type { LooseSignatures } from './loose-signatures.js';

const CHECKSUM_BYTES = 4;
/** The kernel slices this many bytes of each signature at a time. */
const BAND_BYTES = 64;
const BAND_ROWS = BAND_BYTES * 8;
const MAX_STRIDE = maskBytes(MAX_COLUMNS) + CHECKSUM_BYTES;

export interface StoredSegment {
  signatureBytes: number;
  blocks: Uint32Array;
  /** Of the rows' checksums. */
  seed: number;
}

/** Rows are in memory only if no file would take them. */
export type Rows = { descriptor: number; offset: number } | Buffer;

/** Kernel memory that an index's segments share. */
export interface SegmentSpace {
  kernel: Kernel;
  band: number;
}

export function segmentSpaceIn(kernel: Kernel): SegmentSpace {
  return { kernel, band: kernel.call.allocate(BAND_ROWS * MAX_STRIDE) };
}

export function sizeOfRows({ signatureBytes, blocks }: StoredSegment): number {
  return signatureBytes * 8 * (maskBytes(blocks.length / BLOCK_WORDS) + CHECKSUM_BYTES);
}

export class Segment implements Columns, StoredSegment {
  readonly signatureBytes: number;
  readonly blocks: Uint32Array;
  readonly seed: number;
  readonly count: number;
  rows: Rows;
  /** A row was unreadable or failed its checksum. Such a row rules nothing out. */
  isDamaged = false;
  private readonly space: SegmentSpace;
  private readonly rowBytes: number;

  constructor(space: SegmentSpace, { signatureBytes, blocks, seed }: StoredSegment, rows: Rows) {
    this.space = space;
    this.signatureBytes = signatureBytes;
    this.blocks = blocks;
    this.seed = seed;
    this.rows = rows;
    this.count = blocks.length / BLOCK_WORDS;
    this.rowBytes = maskBytes(this.count);
  }

  /** `store` must use each piece of the rows before it takes the next, and may go through them more than once. */
  static from(space: SegmentSpace, loose: LooseSignatures, store: (pieces: () => Iterable<Buffer>) => Rows): Segment {
    const { kernel, band } = space;
    const { signatureBytes, count, table } = loose;
    const seed = randomInt(2 ** 30);
    const stride = maskBytes(count) + CHECKSUM_BYTES;
    const rows = store(function* () {
      for (let offset = 0; offset < signatureBytes; offset += BAND_BYTES) {
        kernel.call.sliceSignatures(table, count, offset, band, stride);
        kernel.call.sealRows(band, BAND_ROWS, stride - CHECKSUM_BYTES, seed + offset * 8);
        yield kernel.bytes.subarray(band, band + BAND_ROWS * stride);
      }
    });
    return new Segment(space, { signatureBytes, blocks: loose.blocks.slice(0, count * BLOCK_WORDS), seed }, rows);
  }

  narrow(mask: number, hash: number): boolean {
    const { kernel, band } = this.space;
    const row = hash & (this.signatureBytes * 8 - 1);
    const stride = this.rowBytes + CHECKSUM_BYTES;
    const isRead = this.read(kernel.bytes, band, stride, row * stride);
    const outcome = isRead ? kernel.call.narrowByRow(mask, band, this.rowBytes, this.seed + row) : -1;
    this.isDamaged ||= outcome < 0;
    return outcome !== 0;
  }

  /** Copies part of the rows. Tells whether it could. */
  read(target: Buffer, at: number, length: number, position: number): boolean {
    const { rows } = this;
    if (rows instanceof Uint8Array) return rows.copy(target, at, position, position + length) === length;
    try {
      return readSync(rows.descriptor, target, at, length, rows.offset + position) === length;
    } catch {
      return false;
    }
  }
}
