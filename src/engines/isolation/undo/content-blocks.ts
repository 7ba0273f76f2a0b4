// Stores the contents of many files in compressed blocks. A file for each would take several times the time and space.
import { promisify } from 'node:util';
import { brotliCompress, brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { FrameFile } from './frames.js';

/** Reading one file back costs its whole block, which at this size is a fraction of a millisecond. */
export const BLOCK_BYTES = 128 << 10;
const BLOCKS_AT_ONCE = 4;
/** A turn comes back to the same files, and one that has just changed is compared again until its stamp settles. */
const CACHED_BYTES = 4 << 20;
const FAST = {
  params: { [constants.BROTLI_PARAM_QUALITY]: 0, [constants.BROTLI_PARAM_LGWIN]: 18 },
  chunkSize: 1 << 16,
};

const compress = promisify(brotliCompress);

export function compressBlock(bytes: Buffer): Buffer {
  return brotliCompressSync(bytes, FAST);
}

/** Hears where a content went: the position of its block, and its offset there. */
type OnStored = (block: number, offset: number) => void;

export class ContentBlocks {
  readonly file: FrameFile;
  private waiting: { content: Buffer; onStored: OnStored }[] = [];
  private waitingBytes = 0;
  private readonly writes: Promise<void>[] = [];
  /** The latest blocks by their position, oldest first. */
  private readonly cache = new Map<number, Buffer>();
  private cachedBytes = 0;

  constructor(path: string) {
    this.file = new FrameFile(path);
  }

  /** Queues a content. Returns a promise to wait for if too many blocks are being compressed. */
  add(content: Buffer, onStored: OnStored): Promise<void> | undefined {
    this.waiting.push({ content, onStored });
    this.waitingBytes += content.length;
    if (this.waitingBytes >= BLOCK_BYTES) this.writeBlock();
    return this.writes.length > BLOCKS_AT_ONCE ? this.writes.shift() : undefined;
  }

  /** Resolves once every queued content is stored. Nothing is left running if it rejects. */
  async flush(): Promise<void> {
    // For the last block, a trip to another thread would take longer than the work.
    if (this.waiting.length > 0) this.writeBlock(async (bytes) => compressBlock(bytes));
    for (const outcome of await Promise.allSettled(this.writes.splice(0)))
      if (outcome.status === 'rejected') throw outcome.reason;
  }

  /** Returns undefined if the block is damaged. */
  read(block: number, offset: number, length: number): Buffer | undefined {
    const cached = this.cache.get(block);
    const packed = cached ? undefined : this.file.read(block);
    const bytes = packed ? this.remember(block, brotliDecompressSync(packed, { chunkSize: BLOCK_BYTES * 2 })) : cached;
    return bytes?.subarray(offset, offset + length);
  }

  clear(): void {
    this.file.truncate(0);
    this.cache.clear();
    this.cachedBytes = 0;
  }

  private remember(block: number, bytes: Buffer): Buffer {
    for (const [oldest, { length }] of this.cache) {
      if (this.cachedBytes + bytes.length <= CACHED_BYTES) break;
      this.cache.delete(oldest);
      this.cachedBytes -= length;
    }
    this.cache.set(block, bytes);
    this.cachedBytes += bytes.length;
    return bytes;
  }

  private writeBlock(pack = (bytes: Buffer): Promise<Buffer> => compress(bytes, FAST)): void {
    const { waiting } = this;
    this.waiting = [];
    this.waitingBytes = 0;
    const bytes = Buffer.concat(waiting.map(({ content }) => content));
    const write = pack(bytes).then((packed) => {
      const block = this.file.append(packed);
      this.remember(block, bytes);
      let offset = 0;
      for (const { content, onStored } of waiting) {
        onStored(block, offset);
        offset += content.length;
      }
    });
    // Whoever waits for it gets the failure, but that may be later.
    write.catch(() => {});
    this.writes.push(write);
  }
}
