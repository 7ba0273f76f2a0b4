// Finds what a tool changes that names its files before it writes them. That needs no copy of the tree, and takes no
// other file's change for the tool's.
import { constants } from 'node:fs';
import { relative } from 'node:path';
import { type BytePath, toBytePath } from '../../../base/os/byte-path.js';
import { isWithin, withSlashes } from '../../../base/os/paths.js';
import { WorkingFolder } from '../../../base/os/working-folder.js';
import { tolerating } from '../../../base/runtime/system-error.js';
import { foldersAbove, isGitName, Tree, type Version } from '../tree.js';
import type { Author } from './attribution.js';
import { claimWrites, logFailure } from './command-recorder.js';
import { type Entry, keptContentOf, MAX_FILE_BYTES, NO_ACCESS } from './contents.js';
import { type Gap, hashOf, isSameKept, type LogRecord, type PlannedChange, type TurnLog } from './turn-log.js';

/** After a kill, a file that changed this much later than its write was planned may be someone else's work. */
const WRITE_MS = 2000;
/** Longer than the time between two samples of the processes. */
const HELD_MS = 1000;

type Judge = (paths: BytePath[]) => Promise<Map<BytePath, Author>>;

export interface WriteRecording {
  /** Saves the files that are about to be written. Each path is absolute, with links resolved. It never throws. */
  plan(files: { path: string; after?: Uint8Array }[]): void;
  /** Saves files that a command may change. Each path leads from the root. It never throws. */
  watch(paths: BytePath[], judge: Judge): void;
  /** The paths of the files that were saved. */
  readonly paths: ReadonlySet<BytePath>;
  /** Logs what was written. After a failure, a file counts only if it has the content that was planned. */
  end(hasFailed: boolean): Promise<void>;
}

export async function recordWrites(root: string, log: TurnLog): Promise<WriteRecording> {
  const claim = await claimWrites(root);
  // Another process's command learns from this that this process may be writing there.
  const held = tolerating([...NO_ACCESS, 'ENOENT', 'ENOTDIR', 'EMFILE'], () => WorkingFolder.enter(toBytePath(root)));
  const plans: PlannedChange[] = [];
  const paths = new Set<BytePath>();
  let authorsOf: Judge | undefined;
  const save = (recordsOf: (tree: Tree) => LogRecord[]): void => {
    try {
      const tree = new Tree(root);
      const records = recordsOf(tree).filter((record) => record.type !== 'planned' || !paths.has(record.path));
      for (const record of records) {
        if (record.type !== 'planned') continue;
        plans.push(record);
        paths.add(record.path);
        for (const path of [record.path, ...record.folders]) claim.paths.add(tree.root + path);
      }
      log.append(records);
    } catch (error) {
      logFailure(log, error);
    }
  };
  return {
    paths,
    plan: (files) => save((tree) => files.map(({ path, after }) => planOrGap(log, tree, root, path, after))),
    watch(watched, judge) {
      authorsOf = judge;
      save((tree) => watched.map((path) => planOf(log, tree, path)));
    },
    async end(hasFailed) {
      const tree = new Tree(root);
      try {
        const outcomes = plans.flatMap((plan) => outcomeOf(log, tree, plan, hasFailed ? 'failed' : 'ended'));
        const authors =
          authorsOf && (await authorsOf(outcomes.flatMap((one) => (one.type === 'change' ? one.path : []))));
        log.append(outcomes.map((record) => judged(record, authors)));
      } catch (error) {
        logFailure(log, error);
      }
      setTimeout(() => held?.release(), HELD_MS).unref();
      await claim.release();
    },
  };
}

/** Logs the outcome of the writes that a kill interrupted. Returns whether there were any. */
export function recoverWrites(root: string, log: TurnLog, records: LogRecord[]): boolean {
  const open = new Map<string, PlannedChange>();
  for (const record of records) {
    if (record.type === 'planned') open.set(record.path, record);
    if (record.type === 'written') open.delete(record.path);
  }
  const tree = new Tree(root);
  log.append([...open.values()].flatMap((plan) => outcomeOf(log, tree, plan, 'killed')));
  return open.size > 0;
}

function planOrGap(log: TurnLog, tree: Tree, root: string, absolute: string, after?: Uint8Array): LogRecord {
  if (!isWithin(absolute, root)) return { type: 'gap', path: toBytePath(absolute), why: 'outside' };
  const path = toBytePath(withSlashes(relative(root, absolute)));
  return path.split('/').some(isGitName) ? { type: 'gap', path, why: 'git' } : planOf(log, tree, path, after);
}

function planOf(log: TurnLog, tree: Tree, path: BytePath, after?: Uint8Array): PlannedChange {
  const version = tree.version(path);
  const folders = foldersAbove(path).filter((folder) => !tree.folder(folder));
  const before = version && log.keep(entryOf(version));
  const read = () => (after && after.length <= MAX_FILE_BYTES ? Buffer.from(after) : undefined);
  const expected = after && log.keep({ mode: version?.stats.mode ?? constants.S_IFREG | 0o644, read });
  return { type: 'planned', path, before, expected, folders, at: Date.now() };
}

function outcomeOf(log: TurnLog, tree: Tree, plan: PlannedChange, how: 'ended' | 'failed' | 'killed'): LogRecord[] {
  const { path, before, expected, folders } = plan;
  const version = tree.version(path);
  const made = folders.flatMap((folder) => {
    const stats = tree.folder(folder);
    return stats ? [log.recordOf(folder, undefined, { mode: stats.mode })] : [];
  });
  const written: LogRecord = { type: 'written', path };
  if (typeof before === 'string' || typeof expected === 'string') {
    const why = typeof before === 'string' ? before : (expected as Gap);
    return how === 'failed' ? [written] : [{ type: 'gap', path, why }, written];
  }
  if (expected) {
    // What is on disk may already be someone else's, such as a formatter's, so the plan says what the tool wrote.
    const content = how !== 'ended' && version && keptContentOf(version);
    if (how !== 'ended' && (!content || hashOf(content) !== expected.hash)) return [written];
    const after = { hash: expected.hash, mode: version?.stats.isFile() ? version.stats.mode : expected.mode };
    return [...made, { type: 'change', path, before, after }, written];
  }
  const changedAt = version?.stats.ctimeMs ?? Date.now();
  const isUncertain = how === 'killed' && changedAt > plan.at + WRITE_MS;
  const change = log.recordOf(path, before, version && entryOf(version), isUncertain);
  return change.type === 'change' && isSameKept(before, change.after) ? [written] : [...made, change, written];
}

function judged(record: LogRecord, authors: Map<BytePath, Author> | undefined): LogRecord {
  if (record.type !== 'change') return record;
  const author = authors?.get(record.path);
  if (author === 'other') return { type: 'left', path: record.path };
  return author === 'uncertain' ? { ...record, isUncertain: true } : record;
}

function entryOf(version: Version): Entry {
  return { mode: version.stats.mode, read: () => keptContentOf(version) };
}
