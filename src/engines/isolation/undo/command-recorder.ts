// Finds the changes that appear while commands run, and logs each for the command that made it, or may have.
import { readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { BytePath } from '../../../base/os/byte-path.js';
import { overlap } from '../../../base/os/paths.js';
import { sharedPause } from '../../../base/runtime/cancellation.js';
import { ifPresent, tolerating } from '../../../base/runtime/system-error.js';
import type { TreeIndex } from '../../files/tree-index.js';
import { isGitName, Tree } from '../tree.js';
import { newId, readStored, writeStored } from '../views/stored.js';
import { Attribution, type Author } from './attribution.js';
import { NO_ACCESS } from './contents.js';
import type { CopyUpdate, FoundChange } from './copy-update.js';
import { CLOCK_LAG_MS } from './sightings.js';
import { type CopyPlace, copiesIn, TreeCopy } from './tree-copy.js';
import type { LogRecord, TurnLog, TurnName } from './turn-log.js';

/** A running command's marker is touched this often. After a kill, its time tells until when the changes were the command's. */
const HEARTBEAT_MS = 250;
/** How much of a command a message shows. */
const MAX_LABEL_LENGTH = 80;
const UNWRITABLE = ['ENOENT', 'EROFS', 'ENOSPC', 'EDQUOT', 'EIO', 'EACCES', 'EMFILE'];
const MARKER = /^running-\w+\.json$/;
/** An unused copy gives up its memory and its lock after this long. */
const IDLE_MS = 15 * 60_000;

/** What a marker holds: enough to go on with the turn's log in another process. */
export interface RunningCommand extends TurnName {
  session: string;
  root: string;
  isInBackground?: boolean;
  isConfined?: boolean;
  startedAt?: number;
  /** The files whose changes seemed not to be the command's. */
  doubts?: BytePath[];
}

export interface RecorderPlace extends CopyPlace {
  /** Returns the log of a command that a kill interrupted, unless its session is gone. */
  logOf(command: RunningCommand): TurnLog | undefined;
  /** Keeps confined jobs from swapping a folder for a link while files are read, which could put a hidden one in the copy. */
  whilePaused?(folders: string[], work: () => Promise<void>): Promise<void>;
}

/** The time from a command's start to its end. */
export interface Recording {
  session: string;
  log: TurnLog;
  recorder: CommandRecorder;
  marker: string;
  /** Gives the workspace's index while that is open. */
  index(): TreeIndex | undefined;
  heartbeat?: NodeJS.Timeout;
  /** Undefined while only its background jobs are running, for so long that a change may as well be the user's. */
  attribution?: Attribution;
  doubts: Set<BytePath>;
  /** All that runs is in the sandbox. */
  isConfined: boolean;
}

/** These are for the whole process, since one session's folder can lie in another's. */
const recorders = new Map<string, CommandRecorder>();
const recordings = new Set<Recording>();
/** The absolute paths that tools and undos are writing, which are no command's. */
const claims = new Set<Set<BytePath>>();

export class CommandRecorder {
  private readonly place: RecorderPlace;
  private readonly key: string;
  private readonly closing = new AbortController();
  private readonly idle = setTimeout(() => this.closeIfIdle(), IDLE_MS).unref();
  private copy: TreeCopy | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private queued = 0;

  private constructor(place: RecorderPlace, key: string) {
    this.place = place;
    this.key = key;
  }

  static of(place: RecorderPlace): CommandRecorder {
    const key = `${place.copies}\0${place.root}`;
    const recorder = recorders.get(key) ?? new CommandRecorder(place, key);
    recorders.set(key, recorder);
    return recorder;
  }

  /** Closes the recorders of this root, or of all. What they are recording is left as a kill would leave it. */
  static async closeAll(copies: string, root?: string): Promise<void> {
    const isChosen = ({ place }: CommandRecorder) => place.copies === copies && place.root === (root ?? place.root);
    await Promise.all([...recorders.values()].filter(isChosen).map((recorder) => recorder.close()));
  }

  /** Resolves once the copy is current, so that the command may start. */
  async begin(session: string, log: TurnLog, index: Recording['index'], isConfined: boolean): Promise<Recording> {
    await takeInChanges(this.place.root, this);
    return this.inOrder(async () => {
      this.copy ??= await this.open(index());
      if (this.ownRecordings().length === 0) this.copy.allowRenewal();
      await this.update(index());
      const marker = join(this.copy.folder, `running-${newId()}.json`);
      const touch = () => tolerating(UNWRITABLE, () => utimesSync(marker, new Date(), new Date()));
      const recording: Recording = { session, log, recorder: this, marker, index, isConfined, doubts: new Set() };
      this.attribute(recording);
      this.mark(recording);
      recording.heartbeat = setInterval(touch, HEARTBEAT_MS).unref();
      recordings.add(recording);
      return recording;
    });
  }

  /** Logs the changes so far, and takes those that follow for a background job's, or for a command's again. */
  async setBackground(recording: Recording, isInBackground: boolean, isConfined: boolean): Promise<void> {
    await this.catchUp();
    recording.attribution?.close();
    Object.assign(recording, { attribution: undefined, isConfined });
    if (!recordings.has(recording)) return;
    if (!isInBackground) this.attribute(recording);
    this.mark(recording);
  }

  /** Logs what has changed. A failure is logged too. */
  async end(recording: Recording): Promise<void> {
    await takeInChanges(this.place.root, this);
    await this.inOrder(async () => {
      if (!recordings.has(recording)) return;
      await this.update(recording.index()).catch(() => {});
      this.forget(recording);
      if (!this.closing.signal.aborted) rmSync(recording.marker, { force: true });
    });
  }

  /** Logs what the running commands have changed so far. */
  catchUp(): Promise<void> {
    return this.inOrder(async () => {
      const [first] = this.ownRecordings();
      if (first) await this.update(first.index()).catch(() => {});
    });
  }

  /** Logs what the commands of killed processes changed in this root. */
  recover(): Promise<void> {
    return this.inOrder(async () => {
      for (const folder of copiesIn(this.place.copies, this.place.root)) {
        if (folder === this.copy?.folder || markersIn(folder).length === 0) continue;
        const copy = await TreeCopy.openAt(this.place, folder);
        if (copy) await this.recoverCopy(copy, undefined).finally(() => copy.close());
      }
    });
  }

  /** Whether the copy has a file, which it does not if the file is ignored. */
  covers(path: BytePath): boolean {
    return this.copy?.has(path) ?? false;
  }

  overlaps(root: string): boolean {
    return overlap(this.place.root, root);
  }

  private async open(index: TreeIndex | undefined): Promise<TreeCopy> {
    const copy = await TreeCopy.open(this.place);
    try {
      await this.recoverCopy(copy, index);
      return copy;
    } catch (error) {
      await copy.close();
      throw error;
    }
  }

  private async recoverCopy(copy: TreeCopy, index: TreeIndex | undefined): Promise<void> {
    const markers = markersIn(copy.folder);
    if (markers.length === 0) return;
    const killed = markers.flatMap((marker) => {
      const command = readMarker(marker);
      const log = command && this.place.logOf(command);
      const endedAt = command?.isInBackground ? 0 : statSync(marker).mtimeMs + 2 * HEARTBEAT_MS;
      if (log) log.startedAt = command.startedAt ?? 0;
      return log ? [{ log, endedAt, isConfined: command.isConfined === true, doubts: new Set(command.doubts) }] : [];
    });
    const logs = killed.map(({ log }) => log);
    const logAll = async (update: CopyUpdate): Promise<void> => {
      for (const { log, endedAt, isConfined, doubts } of killed) {
        const authorOf = ({ path, ctimeMs }: FoundChange): Author =>
          markers.length > 1 || ctimeMs > endedAt || doubts.has(path) ? 'uncertain' : 'command';
        await logChanges({ log, isConfined }, update, authorOf);
      }
    };
    await this.reportingTo(logs, copy.update(index, this.closing.signal, logAll)).catch(() => {});
    this.closing.signal.throwIfAborted();
    for (const marker of markers) rmSync(marker);
  }

  private update(index: TreeIndex | undefined): Promise<void> {
    const copy = this.copy as TreeCopy;
    const [own, atStart, claimsAtStart] = [this.ownRecordings(), [...recordings], [...claims]];
    const logAll = async (update: CopyUpdate): Promise<void> => {
      const claimed = [...claimsAtStart, ...claims];
      const isClaimed = (path: BytePath) => claimed.some((paths) => paths.has(copy.root + path));
      const changes = update.changes.filter(({ path }) => !isClaimed(path));
      const ignored = update.ignored.filter((path) => !isClaimed(path));
      const [tree, changed] = [new Tree(this.place.root), new Set(changes.map(({ path }) => path))];
      const isIgnoredFile = (path: BytePath) =>
        !changed.has(path) && !isClaimed(path) && !copy.has(path) && tolerating(NO_ACCESS, () => tree.version(path));
      for (const recording of own) {
        const { session, attribution } = recording;
        const rivals = [...atStart, ...recordings].filter((other) => other.session !== session);
        const roots = rivals.flatMap(({ recorder }) => recorder.copy?.root ?? []);
        const isContested = (path: BytePath) => roots.some((root) => (copy.root + path).startsWith(root));
        const authors = await attribution?.authorsOf(changes.map(({ path }) => path));
        const authorOf = ({ path }: FoundChange) => (!isContested(path) && authors?.get(path)) || 'uncertain';
        // The copy does not notice that an ignored file was overwritten, but the shell knows its own writes.
        const overwritten = attribution?.writtenPaths().filter(isIgnoredFile) ?? [];
        await logChanges(recording, { changes, ignored: [...ignored, ...overwritten] }, authorOf);
      }
    };
    const logs = own.map(({ log }) => log);
    const { root, whilePaused = (_, work) => work() } = this.place;
    const updated = whilePaused([root], () => copy.update(index, this.closing.signal, logAll));
    return this.reportingTo(logs, updated).finally(() => {
      for (const { attribution } of own) attribution?.followCopy();
    });
  }

  private attribute(recording: Recording): void {
    const { doubts } = recording;
    recording.attribution = new Attribution(this.copy as TreeCopy, recording.index, (paths) => {
      const known = doubts.size;
      for (const path of paths) doubts.add(path);
      if (doubts.size > known) tolerating(UNWRITABLE, () => this.mark(recording));
    });
  }

  /** Notes an update's failure in the logs that depended on it. After a close, recovery will make up for it. */
  private reportingTo(logs: TurnLog[], update: Promise<void>): Promise<void> {
    return update.catch((error) => {
      if (!this.closing.signal.aborted) for (const log of logs) logFailure(log, error);
      throw error;
    });
  }

  private mark({ marker, session, log, attribution, isConfined, doubts }: Recording): void {
    const command = { session, root: this.place.root, ...log.name, startedAt: log.startedAt };
    writeStored(marker, {
      ...command,
      isInBackground: !attribution,
      isConfined,
      doubts: [...doubts],
    } satisfies RunningCommand);
  }

  private ownRecordings(): Recording[] {
    return [...recordings].filter(({ recorder }) => recorder === this);
  }

  private forget(recording: Recording): void {
    clearInterval(recording.heartbeat);
    recording.attribution?.close();
    recordings.delete(recording);
  }

  private inOrder<T>(work: () => Promise<T>): Promise<T> {
    this.queued++;
    const result = this.queue.then(work);
    this.queue = result.catch(() => {}).then(() => this.queued--);
    this.idle.refresh();
    return result;
  }

  private closeIfIdle(): void {
    if (this.queued > 0 || this.ownRecordings().length > 0) this.idle.refresh();
    else this.close().catch(() => {});
  }

  private async close(): Promise<void> {
    recorders.delete(this.key);
    this.closing.abort();
    await this.inOrder(async () => {
      for (const recording of this.ownRecordings()) this.forget(recording);
      await this.copy?.close();
      this.copy = undefined;
    });
    clearTimeout(this.idle);
  }
}

/**
 * Lets the caller write in a root without a running command getting those changes. It adds their absolute paths to
 * `paths` before it writes them, and calls `release` afterwards.
 */
export async function claimWrites(root: string): Promise<{ paths: Set<BytePath>; release(): Promise<void> }> {
  await takeInChanges(root);
  const paths = new Set<BytePath>();
  claims.add(paths);
  return { paths, release: () => takeInChanges(root).finally(() => claims.delete(paths)) };
}

/** Logs the changes so far of the commands that run in, around or below a root. */
export async function takeInChanges(root: string, except?: CommandRecorder): Promise<void> {
  const running = new Set([...recordings].map(({ recorder }) => recorder));
  for (const recorder of running) if (recorder !== except && recorder.overlaps(root)) await recorder.catchUp();
}

/** Logs that changes are missing. If the log cannot be written either, the process gets a warning. */
export function logFailure(log: TurnLog, error: unknown): void {
  const reason = error instanceof Error ? error.message : String(error);
  try {
    log.append([{ type: 'failure', reason }]);
  } catch {
    process.emitWarning(
      `The changes of turn ${log.name.turn} were not all saved for undo: ${reason}`,
      'UnderpinWarning',
    );
  }
}

async function logChanges(
  { log, isConfined, attribution }: Pick<Recording, 'log' | 'isConfined' | 'attribution'>,
  { changes: all, ignored }: Pick<CopyUpdate, 'changes' | 'ignored'>,
  authorOf: (change: FoundChange) => Author,
): Promise<void> {
  const changes = all.filter((change) => authorOf(change) !== 'other');
  const records: LogRecord[] = changes.length + ignored.length > 0 ? [{ type: 'command' }] : [];
  for (const change of all) if (authorOf(change) === 'other') records.push({ type: 'left', path: change.path });
  for (const path of ignored)
    records.push({ type: 'gap', path, why: path.split('/').some(isGitName) ? 'git' : 'ignored' });
  // Both sides lie in blocks, which are read quickest in order. So the earlier contents are all stored first.
  const befores: (ReturnType<TurnLog['keep']> | undefined)[] = [];
  for (const { before } of changes) {
    befores.push(before && log.keep(before));
    await sharedPause();
  }
  for (const [index, change] of changes.entries()) {
    const { path, after, birthMs = Infinity } = change;
    const isUncertain = authorOf(change) === 'uncertain';
    const record = log.recordOf(path, befores[index], after, isUncertain);
    const isMovedIn = (attribution?.ageIfMovedIn(path) ?? birthMs) < log.startedAt - CLOCK_LAG_MS;
    const during = isUncertain && shortened(attribution?.labelOf(path) ?? '');
    const marks = { ...(isMovedIn && { isMovedIn }), ...(isConfined && { isConfined }), ...(during && { during }) };
    records.push(record.type === 'change' ? { ...record, ...marks } : record);
    await sharedPause();
  }
  log.append(records);
}

function shortened(script: string): string {
  const line = script.trim().replace(/\s+/g, ' ');
  return line.length > MAX_LABEL_LENGTH ? `${line.slice(0, MAX_LABEL_LENGTH)}…` : line;
}

/** The roots in which some command is running, or was when its process was killed. */
export function rootsWithCommands(copies: string): Set<string> {
  return new Set(copiesIn(copies).flatMap((folder) => markersIn(folder).flatMap((at) => readMarker(at)?.root ?? [])));
}

/** A marker is not synced, so a power cut can leave it empty. */
function readMarker(marker: string): RunningCommand | undefined {
  return tolerating(['UNREADABLE'], () => readStored<RunningCommand>(marker));
}

function markersIn(folder: string): string[] {
  const names = ifPresent(() => readdirSync(folder)) ?? [];
  return names.filter((name) => MARKER.test(name)).map((name) => join(folder, name));
}
