// The one interface through which the engines ask a tree's indexes. Queries and answers are plain data, so the index
// can live in another process. A long answer has `pages`, which are computed as the caller takes them.
import type { BytePath } from '../../base/os/byte-path.js';
import type { Listing } from '../../base/os/file-reader.js';
import type { Rule } from '../../base/runtime/arguments.js';
import type { Cancellation } from '../../base/runtime/cancellation.js';
import type { Plan } from '../regex/plan.js';
import type { FuzzyFindMatch } from './fuzzy-ranking.js';
import type { EntryBatch, ListSetup } from './list-job.js';
import type { StretchTable } from './stretch-table.js';
import type { WalkRules } from './walk-rules.js';
import type { Omissions, Problem } from './walker.js';
import type { WorkItem } from './work-items.js';

/** The kinds of query that an index takes, each with its answer. */
export type QueryTable<Queries> = Record<keyof Queries, { query: unknown; answer: unknown }>;

export interface TreeIndex<Queries extends QueryTable<Queries> = FileQueries> {
  /**
   * The indexed folder, from which a call's paths lead: absolute, with links resolved, and ending with `/`. It is empty
   * if they lead from the working folder, as they do without an index.
   */
  readonly root: BytePath;
  /**
   * Answers with every change that was finished before the call. Resolves to undefined if the index cannot answer
   * now, and the caller then reads the disk itself.
   */
  ask<Kind extends keyof Queries>(
    kind: Kind,
    query: Queries[Kind]['query'],
    cancellation: Cancellation,
  ): Promise<Queries[Kind]['answer'] | undefined>;
}

/** The key under which a workspace holds its index. It is not part of the public API. */
export const TREE_INDEX = Symbol('tree index');

export interface HasTreeIndex {
  /** Undefined once the workspace is closed. */
  readonly [TREE_INDEX]: TreeIndex | undefined;
}

/** Checks an option that takes a workspace. */
export const workspaceRule: Rule = {
  expected: 'what openWorkspace returned',
  accepts: (value) => TREE_INDEX in Object(value) || typeof (value as { reindex?: unknown }).reindex === 'function',
};

/** Each `root` in a query is absolute, has its links resolved and ends with `/`. Paths in the answer lead from it. */
export interface FileQueries {
  /** The entries that a walk would list, in path order. */
  entries: { query: ListSetup; answer: Omissions & { pages: AsyncIterable<EntryBatch> | Iterable<EntryBatch> } };
  /** The best names for a fuzzy query. */
  fuzzy: { query: FuzzyQuerySetup; answer: FuzzyAnswer };
  /** Of the files that a walk would list, those that may hold a match, in path order. */
  candidates: { query: CandidateQuery; answer: Candidates };
  /**
   * Whole folder listings, for a caller that applies ignore rules of its own. With `text`, they leave out the files
   * that cannot match, and the folders that hold only such files. A folder that is not in the map must be read.
   */
  listings: { query: ListingQuery; answer: Map<BytePath, Listing> };
  /**
   * Advances a walk by any rules through those listings. It leaves the files that it found, and the folders that must be
   * read. Only this little has to reach a caller in another process.
   */
  walk: { query: WalkQuery; answer: Pick<CandidatePage, 'items' | 'stretches'> };
  /** A number for each watched folder, which changes whenever any entry comes or goes, even an ignored one. */
  folderVersions: { query: { root: BytePath }; answer: Map<BytePath, number> };
  /** The folders in which anything has changed since an earlier answer's `cursor`, or else all. Parents come first. */
  stamps: {
    /** A folder that is just as `known` gives it is left out, unless it has an `.ignore`. */
    query: { root: BytePath; since?: TreeCursor; known?: KnownFolders };
    answer: { folders: StampedFolder[]; cursor: TreeCursor };
  };
}

/** A moment in the life of a workspace's tree. */
export type TreeCursor = Record<'version' | 'round' | 'writes', number>;

/** What a caller has of a tree. A folder's `rows` has `rowLength` numbers for each name, which start with its stamp. */
export interface KnownFolders {
  rowLength: number;
  at(
    path: BytePath,
  ): (Pick<StampedFolder, 'names' | 'subfolders'> & { ctimeMs: number; rows: Float64Array }) | undefined;
}

/** What is not ignored in a folder. */
export interface StampedFolder {
  /** Empty, or ending with `/`. */
  path: BytePath;
  /** The files and links. Each name ends with NUL. */
  names: BytePath;
  /** A stamp for each name: `NaN` if it is not known. */
  stamps: Float64Array;
  /** Each ends with `/`. */
  subfolders: BytePath[];
  /** It has an `.ignore`, so the names lack some that git would not ignore. */
  hasIgnoreFile?: boolean;
}

export interface FuzzyQuerySetup {
  rules: WalkRules;
  query: string;
  limit: number;
}

export interface FuzzyAnswer {
  matches: FuzzyFindMatch[];
  totalMatches: number;
  problems: Problem[];
}

/** What a file must contain to be a candidate. */
export interface TextQuery {
  plan: Plan;
  /** True if a match lies within one line. */
  perLine: boolean;
}

export interface CandidateQuery extends TextQuery {
  rules: WalkRules;
  /** Which binary files are candidates. The index knows the content of only the small ones. */
  binary: 'none' | 'matching' | 'all';
  /** Larger files are always candidates, so that the caller can count them as skipped. */
  maxFileBytes: number;
  /** If the caller may stop after a few matches, the first pages are small. */
  wantedMatches?: number;
  /** The caller asks only whether any file was selected, so `ruledOut` may be too low, though not 0. */
  isUncounted?: boolean;
}

export interface Candidates extends Omissions {
  pages: AsyncIterable<CandidatePage> | Iterable<CandidatePage>;
}

export interface CandidatePage {
  items: WorkItem[];
  /** For some large files, the only parts that may match. */
  stretches?: StretchTable;
  /** How many files the index ruled out since the last page. */
  ruledOut?: { text: number; binary: number };
  /** True if there is so little to read, from a local disk, that handing it to a worker would take longer. */
  isSmall?: boolean;
}

export interface ListingQuery {
  root: BytePath;
  text?: TextQuery & {
    /** Keep binary files, whose content the index does not know. */
    withBinary: boolean;
    /** Keep the folders that hold links, since the caller follows them. */
    withLinks?: boolean;
  };
}

export interface WalkQuery extends Pick<ListingQuery, 'text'> {
  rules: WalkRules;
  items: WorkItem[];
}
