import { addOmissions, type Omissions, pathsOf, problemNotes, visitEntries } from '../files/entries.js';
import { globsOfType } from '../files/file-types.js';
import { type Frame, framesOf } from '../files/frames.js';
import { libraryRules, WALK_OPTION_RULES, type WalkOptions } from '../files/library-rules.js';
import { cacheIsOn } from '../files/scan-cache.js';
import { resolveRoot, type SearchRoot, unreadablePath } from '../files/search-root.js';
import { readGlob, withoutRepeatedFolder } from '../files/user-glob.js';
import { callback, checkArgument, checkOptions, count, flag, text } from '../runtime/arguments.js';
import { type Cancellation, withCancellation } from '../runtime/cancellation.js';
import { quoted } from '../runtime/errors.js';
import { recordWork } from '../runtime/profiler.js';
import { noteOnIgnoredHits } from './ignored-hits.js';
import {
  libraryPattern,
  libraryScanOptions,
  SEARCH_OPTION_RULES,
  type SearchOptions,
  timeoutFor,
} from './library-query.js';
import { type GrepMatch, MatchCollector } from './match-collector.js';
import { everythingIn, searchFiles } from './search-files.js';
import type { SearchSetup } from './search-job.js';

const DEFAULT_MAX_FILE_BYTES = 256 << 20;

export interface GrepOptions extends SearchOptions, WalkOptions {
  /** Search only the files that match. Without `/` it matches at any depth; with `!` first, it leaves them out. */
  glob?: string;
  /** One of ripgrep's type names, such as `ts`. */
  type?: string;
  /** Default: true. */
  hidden?: boolean;
  /** Share the scan of the tree with other calls. */
  cache?: boolean;
  maxCountPerFile?: number;
  /** Default: 256 MiB. */
  maxFileBytes?: number;
}

export interface GrepResult {
  matches: GrepMatch[];
  /** Matching lines. A lower bound when `limitReached`. */
  totalMatches: number;
  filesWithMatches: number;
  filesSearched: number;
  limitReached: boolean;
  skippedOversized: number;
  skipped: { binary: number; oversized: number; unreadable: number };
  /** Any repair made to the input and, if nothing matched, the likely reason. */
  notes: string[];
  timedOut: boolean;
}

const OPTION_RULES = {
  ...SEARCH_OPTION_RULES,
  ...WALK_OPTION_RULES,
  glob: text,
  type: text,
  cache: flag,
  maxCountPerFile: count(),
  maxFileBytes: count(),
};

/** What a pass over the files met, beside the matches. */
interface Tally extends Omissions {
  searched: number;
  hadHits: boolean;
  binary: number;
  oversized: number;
}

/** Searches a folder or a file on the workers. Matches are in order of path, then line. */
export async function grep(
  options: GrepOptions,
  onMatch?: ((error: Error | null, match: GrepMatch) => void) | null,
): Promise<GrepResult> {
  checkOptions(options, OPTION_RULES);
  checkArgument('onMatch', onMatch, callback);
  const pattern = libraryPattern(options, 'grep');
  return withCancellation({ signal: options.signal, timeoutMs: timeoutFor(options, pattern) }, async (cancellation) => {
    const root = resolveRoot(options.path);
    const glob = options.glob ? readGlob(options.glob, root.spellings) : undefined;
    const scan = {
      ...libraryScanOptions(options),
      maxPerFile: options.maxCountPerFile ?? Infinity,
      maxFileBytes: options.maxFileBytes ?? DEFAULT_MAX_FILE_BYTES,
    };
    const collector = new MatchCollector(options, scan, (match) => {
      if (!onMatch) return;
      cancellation.throwIfAborted();
      onMatch(null, match);
    });
    const rules = {
      ...libraryRules(root, { ...options, hidden: options.hidden ?? true }, options.glob ?? ''),
      glob: glob?.query,
      types: options.type ? globsOfType(options.type) : undefined,
    };
    let setup: SearchSetup = {
      label: 'grep',
      rules,
      pattern: pattern.compiled,
      options: scan,
      wantedMatches: collector.wanted,
    };
    const notes = [...pattern.repairs, ...(glob?.notes ?? [])];
    const cache = root.fileName === undefined && options.cache === true && cacheIsOn();

    let tally = await searchOnce(root, setup, cache, collector, cancellation);
    const shortened =
      glob && metNoFile(tally) && !cancellation.stopped && withoutRepeatedFolder(glob.query, root.spellings);
    if (shortened) {
      setup = { ...setup, rules: { ...rules, glob: shortened.query } };
      tally = await searchOnce(root, setup, cache, collector, cancellation);
      if (!metNoFile(tally)) notes.push(...shortened.notes);
    }

    const { totalMatches, filesWithMatches, limitReached } = collector;
    if (totalMatches === 0 && !limitReached && !cancellation.timedOut) {
      notes.push(...pattern.doubts, ...explainNoMatch(options, root, tally));
      notes.push(...(await noteOnIgnoredHits(setup, tally.ignored, options.signal)));
    }
    notes.push(...collector.notes, ...problemNotes(tally.problems));
    return {
      matches: collector.matches,
      totalMatches,
      filesWithMatches,
      filesSearched: Math.max(tally.searched, filesWithMatches),
      limitReached,
      skippedOversized: tally.oversized,
      skipped: { binary: tally.binary, oversized: tally.oversized, unreadable: tally.problems.length },
      notes,
      timedOut: cancellation.timedOut,
    };
  });
}

async function searchOnce(
  root: SearchRoot,
  setup: SearchSetup,
  cache: boolean,
  collector: MatchCollector,
  cancellation: Cancellation,
): Promise<Tally> {
  const tally: Tally = { searched: 0, binary: 0, oversized: 0, hadHits: false, problems: [], ignored: [] };
  const candidates = cache ? await cachedCandidates(setup, tally, cancellation) : everythingIn(root);
  const isFile = root.fileName !== undefined;
  for await (const slice of searchFiles(setup, candidates, cancellation)) {
    const [problem] = slice.problems;
    if (problem && (isFile || problem.path === '')) throw unreadablePath(root.given, problem.code);
    addOmissions(tally, slice);
    tally.searched += slice.output.searched;
    tally.binary += slice.output.binary;
    tally.hadHits ||= slice.output.files.length > 0;
    tally.oversized += slice.output.oversized.length;
    await inTurns(collector.add(slice.output, isFile ? root.given : undefined), cancellation);
    if (collector.isComplete) break;
  }
  collector.endFile();
  return tally;
}

async function cachedCandidates(
  { rules }: SearchSetup,
  omissions: Omissions,
  cancellation: Cancellation,
): Promise<Frame[]> {
  const frames: Frame[] = [];
  const request = { label: 'grep', rules, filesOnly: true, detail: false, cache: true };
  addOmissions(
    omissions,
    await visitEntries(request, cancellation, (batch) => framesOf(pathsOf(batch), frames).length),
  );
  return frames;
}

async function inTurns(steps: Generator<void>, cancellation: Cancellation): Promise<void> {
  for (let done = false; !done; ) {
    const start = performance.now();
    do done = steps.next().done === true;
    while (!done && !cancellation.turnIsOver);
    recordWork('grep;results', performance.now() - start);
    if (cancellation.turnIsOver) await cancellation.yieldTurn();
  }
}

function metNoFile({ searched, binary, oversized, hadHits }: Tally): boolean {
  return searched + binary + oversized === 0 && !hadHits;
}

function explainNoMatch({ glob, type }: GrepOptions, root: SearchRoot, tally: Tally): string[] {
  if (root.fileName !== undefined && tally.binary > 0)
    return [`${quoted(root.given)} is binary, so it was not searched.`];
  if (tally.oversized > 0) return [`Files over maxFileBytes were not searched: ${tally.oversized}.`];
  if (!metNoFile(tally)) return [];
  const filters = [glob ? `glob ${quoted(glob)}` : '', type ? `type ${quoted(type)}` : ''].filter(Boolean);
  return [
    filters.length > 0
      ? `The ${filters.join(' with the ')} matched no file.`
      : `${quoted(root.given)} has no file to search.`,
  ];
}
