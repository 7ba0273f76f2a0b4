// Each kind of sign that a chunk or its file answers a query, by the numbers of a scope, from 0 to 1.
import type { Cancellation } from '../../runtime/cancellation.js';
import { timed } from '../../runtime/profiler.js';
import { Field, termIn } from '../index/terms.js';
import type { VectorStore } from '../index/vector-store.js';
import { Strength } from '../text/strength.js';
import { Bm25 } from './bm25.js';
import type { Query } from './query.js';
import type { Scope } from './scope.js';
import { WEIGHTS } from './weights.js';

export interface WordEvidence {
  chunks: Float32Array;
  files: Float32Array;
  defined: Float32Array;
  openings: Float32Array;
}

export interface MeaningEvidence {
  chunks: Float32Array;
  files: Float32Array;
}

export async function weighWords(scope: Scope, query: Query, cancellation: Cancellation): Promise<WordEvidence> {
  const bm25 = new Bm25(scope);
  const chunks = new Float32Array(scope.chunkSlots);
  const [files, defined, openings] = [0, 1, 2].map(() => new Float32Array(scope.fileSlots));
  for (const { term, weight } of query.words) {
    timed('semantic;query;words', () => {
      bm25.add(term, weight, files, chunks);
      bm25.add(termIn(Field.Defined, term), 1, defined);
      bm25.add(termIn(Field.Opening, term), 1, openings, undefined, 0);
    });
    if (cancellation.turnIsOver) await cancellation.yieldTurn();
  }
  for (const term of query.pairs) bm25.add(term, WEIGHTS.pair, files, chunks);
  for (const scores of [chunks, files, defined, openings]) rescale(scores, 0);
  return { chunks, files, defined, openings };
}

/** The share of the query that a file's name has, times the share of the name that the query has; and then its folders. */
export function weighPaths(scope: Scope, { words }: Query): Float32Array {
  const size = scope.fileSlots;
  const [ofQuery, ofName, ofFolders] = [0, 1, 2].map(() => new Float32Array(size));
  /** The last word, from 1, that each file has been credited for. */
  const credited = new Int32Array(size);
  const counted = new Set<number>();
  const total = words.reduce((sum, { weight }) => sum + weight, 0);
  for (const [place, { term, weight, abbreviations }] of words.entries()) {
    for (const field of [Field.Name, Field.Folder]) {
      for (const form of [term, ...abbreviations]) {
        const share = (weight / total) * (form === term ? 1 : WEIGHTS.abbreviation);
        const coversName = field === Field.Name && !counted.has(form);
        if (share === 0) continue;
        counted.add(form);
        scope.forEachEntry(termIn(field, form), (file, nameLength) => {
          if (coversName) ofName[file] += 1 / nameLength;
          if (credited[file] === place + 1) return;
          credited[file] = place + 1;
          (field === Field.Name ? ofQuery : ofFolders)[file] += share;
        });
      }
    }
  }
  for (let file = 0; file < size; file++)
    ofQuery[file] = ofQuery[file] * ofName[file] + WEIGHTS.folder * ofFolders[file];
  return ofQuery;
}

/** By chunk. A name that is spelt otherwise counts half. */
export function weighDefinitions(scope: Scope, { symbols }: Query): Map<number, number> {
  const found = new Map<number, number>();
  const note = (term: number, share: number): void =>
    scope.forEachEntry(term, (_file, strength, chunk) => {
      found.set(chunk, Math.max(found.get(chunk) ?? 0, (share * strength) / Strength.Type));
    });
  for (const { exact, folded } of symbols) {
    note(exact, 1);
    note(folded, 0.5);
  }
  return found;
}

/** Models differ in how alike they find unrelated texts, so 0 stands for the mean similarity. */
export async function weighMeaning(
  scope: Scope,
  store: VectorStore,
  vector: Int8Array,
  cancellation: Cancellation,
): Promise<MeaningEvidence> {
  const chunks = new Float32Array(scope.chunkSlots);
  const files = new Float32Array(scope.fileSlots);
  for (const { segment, firstFile, firstChunk } of scope.parts) {
    timed('semantic;query;vectors', () => {
      chunks.set(store.similarities(vector, segment.vectors, segment.owners.length), firstChunk);
      for (let place = 0, first = firstChunk; place < segment.files.length; place++) {
        const { chunkCount, vectorLength } = segment.files[place];
        if (scope.fileWords[firstFile + place] === 0) chunks.fill(0, first, first + chunkCount);
        files[firstFile + place] = vectorLength && sumOf(chunks, first, first + chunkCount) / vectorLength;
        first += chunkCount;
      }
    });
    if (cancellation.turnIsOver) await cancellation.yieldTurn();
  }
  // With one more in the count, a lone chunk is above the mean.
  rescale(chunks, Math.max(0, sumOf(chunks, 0, chunks.length) / (scope.chunkCount + 1)));
  rescale(files, Math.max(0, sumOf(files, 0, files.length) / (scope.fileCount + 1)));
  return { chunks, files };
}

function sumOf(values: Float32Array, from: number, to: number): number {
  let sum = 0;
  for (let at = from; at < to; at++) sum += values[at];
  return sum;
}

/** Makes the best 1, and 0 of all up to `floor`. */
function rescale(scores: Float32Array, floor: number): void {
  let best = floor;
  for (let at = 0; at < scores.length; at++) if (scores[at] > best) best = scores[at];
  const scale = best > floor ? 1 / (best - floor) : 0;
  for (let at = 0; at < scores.length; at++) {
    // The positive part, without a branch that half of all similarities would take.
    const excess = scores[at] - floor;
    scores[at] = (excess + Math.abs(excess)) * 0.5 * scale;
  }
}
