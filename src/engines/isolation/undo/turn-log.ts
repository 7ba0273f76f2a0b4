// What one turn changed: a log that only grows, and beside it each content that the log names, in a file named by its hash.
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BytePath } from '../../../base/os/byte-path.js';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { hash } from '../../../base/runtime/hash.js';
import { ifPresent } from '../../../base/runtime/system-error.js';
import type { Entry } from './contents.js';

const VERSION = 1;

/** A file, link or folder as the log has it. A folder has no hash. */
export interface Kept {
  mode: number;
  hash?: string;
}

/** A file's change, or a folder's if the path ends with `/`. The root is `./`. */
export interface LoggedChange {
  path: BytePath;
  before?: Kept;
  after?: Kept;
  /** Someone else may have made it. */
  isUncertain?: boolean;
  /** For an uncertain change, the start of the command that was running. */
  during?: string;
  /** The file is older than the turn, and came from a place that is not recorded. */
  isMovedIn?: boolean;
  /** It appeared while only the sandbox was at work. */
  isConfined?: boolean;
}

/**
 * Why a change cannot be undone. `unkept`: the file is too large or unreadable. `full`: the turn changed too much.
 * `moved`: it has no place to go back to.
 */
export type Gap = 'ignored' | 'outside' | 'git' | 'unkept' | 'full' | 'moved';

/** A tool is about to write a file. If a kill keeps `written` from following, the disk tells whether it did. */
export interface PlannedChange {
  type: 'planned';
  path: BytePath;
  before?: Kept | Gap;
  /** What is to be written, if that is known. Its mode is not. */
  expected?: Kept | Gap;
  /** The folders above the file that are still to be made. */
  folders: BytePath[];
  at: number;
}

export type LogRecord =
  | ({ type: 'change' } & LoggedChange)
  | PlannedChange
  | { type: 'written'; path: BytePath }
  | { type: 'gap'; path: BytePath; why: Gap }
  /** Someone else changed it while a command ran. */
  | { type: 'left'; path: BytePath }
  /** A command of the turn changed something. */
  | { type: 'command' }
  /** Background jobs outlasted the turn. */
  | { type: 'jobs' }
  /** The changes of some call are missing. */
  | { type: 'failure'; reason: string };

export interface TurnName {
  /** Counts the session's turns from 1. */
  turn: number;
  turnId: string;
}

export class TurnLog {
  readonly folder: string;
  readonly name: TurnName;
  /** Whether anything has been stored through this object. */
  isBegun = false;
  /** No later than the turn's first change. */
  startedAt = Date.now();
  private room: number;

  /** Nothing is made on disk until there is something to store. Contents past `maxBytes` in all are not kept. */
  constructor(folder: string, name: TurnName, maxBytes: number) {
    this.folder = folder;
    this.name = name;
    this.room = maxBytes;
  }

  /** Stores an entry's content. Returns why not, if it cannot. */
  keep({ mode, read }: Entry): Kept | Gap {
    if (!read) return { mode };
    const content = read();
    if (!content) return 'unkept';
    const kept = { mode, hash: hashOf(content) };
    const file = join(this.folder, kept.hash);
    if (existsSync(file)) return kept;
    this.begin();
    if (content.length > this.room) return 'full';
    this.room -= content.length;
    writeFileSync(`${file}.tmp`, content, { mode: 0o600 });
    renameSync(`${file}.tmp`, file);
    return kept;
  }

  /** Stores a change's new side, and returns its record. That is a gap if either side could not be stored. */
  recordOf(path: BytePath, before: Kept | Gap | undefined, entry: Entry | undefined, isUncertain = false): LogRecord {
    if (typeof before === 'string') return { type: 'gap', path, why: before };
    const after = entry && this.keep(entry);
    if (typeof after === 'string') return { type: 'gap', path, why: after };
    return { type: 'change', path, before, after, ...(isUncertain && { isUncertain }) };
  }

  append(records: LogRecord[]): void {
    if (records.length === 0) return;
    this.begin();
    // Each record starts with its line's break, which also ends a line that a kill cut short.
    const text = records.map((record) => `\n${JSON.stringify(record)}`).join('');
    appendFileSync(logIn(this.folder), text);
  }

  private begin(): void {
    if (this.isBegun) return;
    const log = logIn(this.folder);
    if (!existsSync(log)) {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(`${log}.tmp`, JSON.stringify({ version: VERSION, ...this.name }), { mode: 0o600 });
      renameSync(`${log}.tmp`, log);
    }
    this.isBegun = true;
  }
}

export function hashOf(content: Uint8Array): string {
  return hash('sha256', content);
}

function logIn(folder: string): string {
  return join(folder, 'log.jsonl');
}

/** Reads a turn's log. A line that is damaged becomes a `failure`, since a change may be missing. */
export function readLog(folder: string): { turnId: string; records: LogRecord[] } | undefined {
  const text = ifPresent(() => readFileSync(logIn(folder), 'utf8'));
  if (text === undefined) return undefined;
  const [header, ...records] = text.split('\n').filter(Boolean).map(parseLine);
  const { version = VERSION, turnId = '' } = (header ?? {}) as { version?: number; turnId?: string };
  if (version !== VERSION)
    throw new UnderpinError('UNREADABLE', `${quoted(logIn(folder))} comes from another version of Underpin`);
  return { turnId, records };
}

function parseLine(line: string): LogRecord {
  try {
    const record = JSON.parse(line);
    if (record instanceof Object) return record;
  } catch {
    // Reported below, like a line that is no record.
  }
  return { type: 'failure', reason: 'a line of its log is damaged' };
}

/** Reads a stored content, and checks it against its name. */
export function readKept(folder: string, path: string, name: string): Buffer {
  const content = ifPresent(() => readFileSync(join(folder, name)));
  if (content && hashOf(content) === name) return content;
  throw new UnderpinError('UNREADABLE', `The saved content of ${quoted(path)} is missing or damaged`);
}

export function isSameKept(a: Kept | undefined, b: Kept | undefined): boolean {
  return a?.mode === b?.mode && a?.hash === b?.hash;
}

/**
 * Joins each path's changes, in the order of the paths. Where a change does not start from the one before, someone else
 * edited the file in between, and the two stay apart. What comes to nothing is left out.
 */
export function netChanges<Change extends LoggedChange>(changes: Change[]): Change[] {
  const byPath = new Map<BytePath, Change[]>();
  for (const change of changes) {
    const runs = byPath.get(change.path) ?? [];
    byPath.set(change.path, runs);
    const last = runs.at(-1);
    const isUncertain = last?.isUncertain || change.isUncertain;
    const isConfined = last?.isConfined || change.isConfined;
    const during = change.during ?? last?.during;
    const marks = { ...(isUncertain && { isUncertain }), ...(isConfined && { isConfined }), ...(during && { during }) };
    if (last && isSameKept(last.after, change.before))
      runs[runs.length - 1] = { ...change, before: last.before, ...marks };
    // After a kill, a change can be logged twice.
    else if (!last || !isSameKept(last.after, change.after)) runs.push(change);
  }
  return [...byPath.keys()]
    .sort()
    .flatMap((path) => (byPath.get(path) as Change[]).filter(({ before, after }) => !isSameKept(before, after)));
}
