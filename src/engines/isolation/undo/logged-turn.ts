// Sums up a turn's log: its net changes, and in sentences what an undo cannot restore.
import type { BytePath } from '../../../base/os/byte-path.js';
import { listPaths } from '../errors.js';
import { foldersAbove, isFolderPath, parentFolderOf } from '../tree.js';
import { MAX_FILE_BYTES } from './contents.js';
import { type Gap, type Kept, type LoggedChange, type LogRecord, netChanges, type TurnName } from './turn-log.js';

export interface LoggedTurn extends TurnName {
  isUndone: boolean;
  /** By path. A path comes twice if someone else edited the file between two of the turn's changes. */
  changes: LoggedChange[];
  /** The files that were moved in over another, each as if the turn had deleted it from the place where an undo puts it. */
  asides: LoggedChange[];
  notes: string[];
  /** Some change is missing that undo normally covers. */
  isIncomplete: boolean;
}

const MAX_ASIDE_NAME_BYTES = 200;
const GAPS: Record<Gap, string> = {
  ignored: 'ignored files',
  outside: "files outside the session's folder",
  git: "git's own files",
  unkept: `files that are unreadable or over ${MAX_FILE_BYTES >> 20} MiB`,
  full: "files past the limit on one turn's saved contents",
  moved: 'files that were moved here from an ignored or outside place, and leaves them where they are now',
};
const COMMAND_NOTE =
  "Of a command's effects, undo does not cover ignored files, git's commits and index, or anything outside the folder.";
const ASIDE_NOTE =
  'Undo keeps each file that was moved over another from an ignored or outside place, under a new name';
const LEFT_NOTE = "Someone else changed these while a command ran, so those changes are not the turn's, and stay";
const JOBS_NOTE = 'A background job outlasted the turn. Undo does not cover what it changed after that.';

export function sumUp(records: LogRecord[]): Pick<LoggedTurn, 'changes' | 'asides' | 'notes' | 'isIncomplete'> {
  const gaps = new Map<BytePath, Gap>();
  const failures = new Set<string>();
  const logged: LoggedChange[] = [];
  const left = new Set<BytePath>();
  for (const record of records) {
    if (record.type === 'change') logged.push(record);
    if (record.type === 'left' && !isFolderPath(record.path)) left.add(record.path);
    if (record.type === 'failure') failures.add(`Some changes were not recorded: ${record.reason}.`);
    if (record.type === 'gap' && (record.why !== 'ignored' || !gaps.has(record.path)))
      gaps.set(record.path, record.why);
  }
  // An ignored file that a tool wrote is covered all the same.
  for (const { path } of logged) if (gaps.get(path) === 'ignored') gaps.delete(path);
  const asides: LoggedChange[] = [];
  for (const { net, arrived, place } of movedIn(logged)) {
    if (place === undefined) gaps.set(net.path, 'moved');
    else asides.push({ ...net, path: asideOf(place, net.path, arrived), before: arrived, after: undefined });
  }
  const notes = Object.entries(GAPS).flatMap(([why, words]) => {
    const paths = [...gaps.keys()].filter((path) => gaps.get(path) === why).sort();
    return paths.length > 0 ? [`Undo does not restore ${words}: ${listPaths(paths)}.`] : [];
  });
  if (asides.length > 0) notes.push(`${ASIDE_NOTE}: ${listPaths(asides.map(({ path }) => path))}.`);
  if (left.size > 0) notes.push(`${LEFT_NOTE}: ${listPaths([...left].sort())}.`);
  const has = (type: LogRecord['type']): boolean => records.some((record) => record.type === type);
  return {
    changes: netChanges(logged.filter(({ path }) => !gaps.has(path))),
    asides,
    notes: [...failures, ...notes, ...(has('jobs') ? [JOBS_NOTE] : []), ...(has('command') ? [COMMAND_NOTE] : [])],
    isIncomplete: failures.size > 0 || [...gaps.values()].some((why) => why !== 'ignored'),
  };
}

/**
 * The changes by which the turn moved in a file that no undo would put back. Undoing one would lose its only copy.
 * `place` is the path of a file that it, or a folder above it, has replaced.
 */
function movedIn(logged: LoggedChange[]): { net: LoggedChange; arrived: Kept; place?: BytePath }[] {
  const arrivals = logged.filter(({ isMovedIn }) => isMovedIn);
  if (arrivals.length === 0) return [];
  const net = netChanges(logged);
  const restored = new Set(net.map(({ before }) => before?.hash));
  // It may have been moved on since, by an ordinary rename.
  const atRisk = new Set(arrivals.flatMap(({ after }) => (after?.hash && !restored.has(after.hash) ? after.hash : [])));
  const arrived = new Map(
    logged.flatMap(({ path, after }) => (after?.hash && atRisk.has(after.hash) ? [[path, after] as const] : [])),
  );
  const former = new Set(net.flatMap(({ path, before }) => (before ? path : [])));
  return net.flatMap((change) => {
    const kept = change.after && arrived.get(change.path);
    if (!kept) return [];
    const places = [...foldersAbove(change.path).map((folder) => folder.slice(0, -1)), change.path];
    return { net: change, arrived: kept, place: places.find((path) => former.has(path)) };
  });
}

/** The hash keeps the name from being taken. */
function asideOf(place: BytePath, path: BytePath, { hash = '' }: Kept): BytePath {
  const folder = parentFolderOf(place);
  const name = path.slice(folder.length).replaceAll('/', '.');
  return `${folder}${name.length > MAX_ASIDE_NAME_BYTES ? 'file' : name}.moved-in-${hash.slice(0, 8)}`;
}

/** Leaves out the folders. */
export function fileChanges<Change extends LoggedChange>(changes: Change[]): Change[] {
  return changes.filter(({ path }) => !isFolderPath(path));
}
