// Weighs the evidence for each chunk, and picks the best.
import { type IndexedFile, SPAN_LENGTH } from '../index/segment.js';
import { Strength } from '../text/strength.js';
import type { MeaningEvidence, WordEvidence } from './evidence.js';
import type { Query } from './query.js';
import type { Part, Scope } from './scope.js';
import { WEIGHTS } from './weights.js';

/** Past these, depth and size say no more of how central a file is. */
const MAX_FOLDER_LEVELS = 3;
const MAX_FILE_WORDS = 20_000;
/** A similarity counts as a match from this far between the mean and the best. */
const NOTABLE_MEANING = 0.5;

export type MatchKind = 'definition' | 'lexical' | 'path' | 'semantic';

export interface Evidence {
  words: WordEvidence;
  paths: Float32Array;
  definitions: Map<number, number>;
  meaning?: MeaningEvidence;
}

export interface Hit {
  file: IndexedFile;
  span: Uint32Array;
  score: number;
  matchedBy: MatchKind[];
}

interface Candidate {
  file: IndexedFile;
  number: number;
  part: Part;
  chunk: number;
  score: number;
}

export interface RankOptions {
  limit: number;
  /** Of the searched folder. */
  depth: number;
}

export function rank(scope: Scope, query: Query, evidence: Evidence, { limit, depth }: RankOptions): Hit[] {
  const own = chunkScores(query, evidence);
  const defining = query.isSymbol && WEIGHTS.symbol > 0 ? evidence.definitions : undefined;
  let candidates: Candidate[] = [];
  let definition: Candidate | undefined;
  let floor = Number.MIN_VALUE;
  scope.forEachFile((file, number, first, part) => {
    const shared = fileScore(number, evidence);
    const end = first + file.chunkCount;
    let best = first;
    for (let chunk = first + 1; chunk < end; chunk++) if (own[chunk] > own[best]) best = chunk;
    const defines = (defining?.get(best) ?? 0) > Strength.Mention / Strength.Type;
    // No prior is above 1.
    if (shared + own[best] < floor && !defines) return;
    const prior = priorOf(file, query, depth);
    const top = { file, number, part, chunk: best, score: (shared + own[best]) * prior };
    if (defines && (!definition || byScore(top, definition) < 0)) definition = top;
    if (top.score < floor) return;
    const others: number[] = [];
    for (let chunk = first; chunk < end; chunk++)
      if (chunk !== best && own[chunk] > 0 && (shared + own[chunk]) * prior * WEIGHTS.repeat >= floor)
        others.push(chunk);
    for (const [repeats, chunk] of [best, ...others.sort((a, b) => own[b] - own[a])].slice(0, limit).entries())
      candidates.push({ ...top, chunk, score: (shared + own[chunk]) * prior * WEIGHTS.repeat ** repeats });
    if (candidates.length < limit * 2) return;
    candidates = candidates.sort(byScore).slice(0, limit);
    floor = candidates[limit - 1].score;
  });
  const ranked = withFirst(candidates.sort(byScore), definition);
  return ranked.slice(0, limit).map((candidate) => hitOf(candidate, evidence));
}

function fileScore(file: number, { words, paths, meaning }: Evidence): number {
  return (
    WEIGHTS.fileWords * words.files[file] +
    WEIGHTS.definedWords * words.defined[file] +
    WEIGHTS.openingWords * words.openings[file] +
    WEIGHTS.path * paths[file] +
    (meaning ? WEIGHTS.fileMeaning * meaning.files[file] : 0)
  );
}

function chunkScores({ isSymbol }: Query, { words, meaning, definitions }: Evidence): Float32Array {
  const { chunkWords, chunkMeaning, symbol, symbolInSentence } = WEIGHTS;
  const scores = new Float32Array(words.chunks.length);
  for (let at = 0; at < scores.length; at++)
    scores[at] = chunkWords * words.chunks[at] + (meaning ? chunkMeaning * meaning.chunks[at] : 0);
  for (const [chunk, strength] of definitions) scores[chunk] += strength * (isSymbol ? symbol : symbolInSentence);
  return scores;
}

/** How likely a file is to be wanted, whatever its words: the project's own code, near the top, and with much in it. */
function priorOf({ role, depth, wordCount }: IndexedFile, { wantedRoles }: Query, searchedDepth: number): number {
  return (
    (wantedRoles.includes(role) ? 1 : WEIGHTS.sideFile) *
    WEIGHTS.perFolderLevel ** Math.min(depth - searchedDepth, MAX_FOLDER_LEVELS) *
    Math.min((wordCount || 1) / MAX_FILE_WORDS, 1) ** WEIGHTS.sizeExponent
  );
}

/** Ties do not depend on the order in which files were indexed. */
function byScore(a: Candidate, b: Candidate): number {
  return b.score - a.score || (a.file === b.file ? a.chunk - b.chunk : a.file.path < b.file.path ? -1 : 1);
}

/** A definition in a test or a deep header still comes before any use. */
function withFirst(ranked: Candidate[], first: Candidate | undefined): Candidate[] {
  if (!first) return ranked;
  return [{ ...first, score: ranked[0].score }, ...ranked.filter(({ chunk }) => chunk !== first.chunk)];
}

function hitOf({ file, number, part, chunk, score }: Candidate, { words, paths, definitions, meaning }: Evidence): Hit {
  const matchedBy: MatchKind[] = [];
  if (definitions.has(chunk)) matchedBy.push('definition');
  if (words.chunks[chunk] > 0) matchedBy.push('lexical');
  if (paths[number] > 0) matchedBy.push('path');
  if (meaning && (matchedBy.length === 0 || meaning.chunks[chunk] >= NOTABLE_MEANING)) matchedBy.push('semantic');
  // Only the imports of its file's opening are left.
  if (matchedBy.length === 0) matchedBy.push('lexical');
  const at = (chunk - part.firstChunk) * SPAN_LENGTH;
  return { file, span: part.segment.spans.subarray(at, at + SPAN_LENGTH), score, matchedBy };
}
