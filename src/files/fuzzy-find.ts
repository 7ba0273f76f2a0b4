import { FileType } from '../os/file-reader.js';
import { checkOptions, count, flag, required, text } from '../runtime/arguments.js';
import { withCancellation } from '../runtime/cancellation.js';
import { quoted, UnderpinError } from '../runtime/errors.js';
import { problemNotes, textPathsOf, visitEntries } from './entries.js';
import { FuzzyQuery } from './fuzzy-score.js';
import { libraryRules, WALK_OPTION_RULES, type WalkOptions } from './library-rules.js';
import { resolveFolder } from './search-root.js';

const MAX_QUERY_LENGTH = 1000;

export interface FuzzyFindOptions extends WalkOptions {
  query: string;
  /** Default: 100. */
  maxResults?: number;
  /** Share the scan with other calls. */
  cache?: boolean;
}

export interface FuzzyFindMatch {
  /** A folder's ends with `/`. */
  path: string;
  isDirectory: boolean;
  /** Higher is better. Scores compare only within one result. */
  score: number;
}

export interface FuzzyFindResult {
  matches: FuzzyFindMatch[];
  /** Counts those past `maxResults` too. */
  totalMatches: number;
  notes: string[];
  timedOut: boolean;
}

/** Finds files and folders by some letters of their names, best first. */
export async function fuzzyFind(options: FuzzyFindOptions): Promise<FuzzyFindResult> {
  checkOptions(options, { ...WALK_OPTION_RULES, query: required(text), maxResults: count(), cache: flag });
  if (options.query.length > MAX_QUERY_LENGTH) {
    throw new UnderpinError(
      'LIMIT_EXCEEDED',
      `The query ${quoted(options.query)} has more than ${MAX_QUERY_LENGTH} characters`,
    );
  }
  return withCancellation(options, async (cancellation) => {
    const rules = { ...libraryRules(resolveFolder(options.path), options), followLinks: true };
    const query = new FuzzyQuery(options.query);
    const limit = options.maxResults ?? 100;
    const request = {
      label: 'fuzzyFind',
      rules,
      filesOnly: false,
      detail: false,
      cache: options.cache,
      acceptEmpty: query.isEmpty,
    };
    let matches: FuzzyFindMatch[] = [];
    let totalMatches = 0;
    let scoreToBeat = 0;

    const { problems } = await visitEntries(request, cancellation, (batch) => {
      textPathsOf(batch).forEach((path, index) => {
        const isDirectory = batch.types[index] === FileType.Dir;
        const score = query.score(path, isDirectory);
        if (score > 0) totalMatches++;
        if (score > scoreToBeat) matches.push({ path: isDirectory ? `${path}/` : path, isDirectory, score });
      });
      if (matches.length > 2 * limit) {
        matches = bestFirst(matches, limit);
        scoreToBeat = matches.at(-1)?.score ?? Infinity;
      }
      return totalMatches;
    });

    const notes = problemNotes(problems);
    if (totalMatches === 0 && !query.isEmpty && !cancellation.timedOut) {
      notes.push(`No name has the letters of ${quoted(options.query)} in that order.`);
    }
    return { matches: bestFirst(matches, limit), totalMatches, notes, timedOut: cancellation.timedOut };
  });
}

/** The sort is stable, so equal scores stay in path order. */
function bestFirst(matches: FuzzyFindMatch[], limit: number): FuzzyFindMatch[] {
  return matches.sort((a, b) => b.score - a.score).slice(0, limit);
}
