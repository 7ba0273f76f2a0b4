// BM25 of chunks and of whole files, from the same postings.
import type { Scope, Stretch } from './scope.js';

const CHUNK = { k1: 1.2, b: 0.4 };
/** A file repeats its subject more, and its length says less against it. */
const FILE = { k1: 2, b: 0.3 };

function rarity(total: number, having: number): number {
  return Math.log(1 + (total - having + 0.5) / (having + 0.5));
}

export class Bm25 {
  private readonly scope: Scope;
  /** For the term at hand: the files that have it, and how often each does. */
  private readonly holders: Int32Array;
  private readonly counts: Uint32Array;

  constructor(scope: Scope) {
    this.scope = scope;
    this.holders = new Int32Array(scope.fileSlots);
    this.counts = new Uint32Array(scope.fileSlots);
  }

  /** Adds a term's share to the scores. With `lengthWeight` 0, the length of a file does not count. */
  add(term: number, weight: number, files: Float32Array, chunks?: Float32Array, lengthWeight = FILE.b): void {
    const { scope, holders, counts } = this;
    const { fileWords } = scope;
    const stretches = scope.stretchesOf(term);
    let holderCount = 0;
    let chunkCount = 0;
    for (const { part, from, to } of stretches) {
      const { owners, postings } = part.segment;
      for (let entry = from; entry < to; entry++) {
        const file = part.firstFile + owners[postings.chunks[entry]];
        if (fileWords[file] === 0) continue;
        if (counts[file] === 0) holders[holderCount++] = file;
        counts[file] += postings.counts[entry];
        chunkCount++;
      }
    }
    const share = weight * rarity(scope.fileCount, holderCount);
    const perWord = (FILE.k1 * lengthWeight * scope.fileCount) / scope.wordCount;
    for (let at = 0; at < holderCount; at++) {
      const file = holders[at];
      files[file] += (share * counts[file]) / (counts[file] + FILE.k1 * (1 - lengthWeight) + perWord * fileWords[file]);
      counts[file] = 0;
    }
    if (chunks)
      for (const stretch of stretches) this.addToChunks(stretch, weight * rarity(scope.chunkCount, chunkCount), chunks);
  }

  private addToChunks({ part, from, to }: Stretch, share: number, scores: Float32Array): void {
    const { fileWords, chunkCount, wordCount } = this.scope;
    const { owners, wordCounts, postings } = part.segment;
    const perWord = (CHUNK.k1 * CHUNK.b * chunkCount) / wordCount;
    for (let entry = from; entry < to; entry++) {
      const chunk = postings.chunks[entry];
      const count = postings.counts[entry];
      if (fileWords[part.firstFile + owners[chunk]] === 0) continue;
      scores[part.firstChunk + chunk] +=
        (share * count) / (count + CHUNK.k1 * (1 - CHUNK.b) + perWord * wordCounts[chunk]);
    }
  }
}
