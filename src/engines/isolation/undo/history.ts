// One session's turns that changed files, with their undo and redo. Its folder has a numbered folder for each turn.
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type BytePath, toBytePath, toText } from '../../../base/os/byte-path.js';
import { withCancellation } from '../../../base/runtime/cancellation.js';
import { UnderpinError } from '../../../base/runtime/errors.js';
import { ifPresent, tolerating } from '../../../base/runtime/system-error.js';
import { listPaths } from '../errors.js';
import { isFolderPath, Tree } from '../tree.js';
import { withLock } from '../views/records.js';
import { newId, readStored, writeStored } from '../views/stored.js';
import { CommandRecorder, type RecorderPlace, takeInChanges } from './command-recorder.js';
import { NO_ACCESS } from './contents.js';
import { fileChanges, type LoggedTurn, sumUp } from './logged-turn.js';
import { finishRestoring, restore } from './restore.js';
import { type LoggedChange, readKept, readLog, TurnLog, type TurnName } from './turn-log.js';
import { TurnRecorder } from './turn-recorder.js';
import { recoverWrites } from './write-recorder.js';

export interface HistoryLimits {
  /** Past either, a session's oldest turns are dropped. `bytes` is also the most that one turn keeps. */
  bytes: number;
  turns: number;
}

export interface HistoryPlace extends RecorderPlace {
  session: string;
  folder: string;
  /** Exists only during an undo or a redo, or after one was killed. */
  scratch: string;
  limits: HistoryLimits;
  guardedIn?: GuardedIn;
  whileHalted?: Halter;
}

/** Runs work that writes in a root, while no sandbox does. It gives the work what to tell the user of that. */
export type Halter = (root: string, work: (notes: string[]) => Promise<void>) => Promise<void>;

/** Gives a function that tells the files of a root which a sandbox may not write, by their absolute paths. */
export type GuardedIn = (root: string) => (path: string) => boolean;

export type Direction = 'undo' | 'redo';

/** Names a turn by its number or its id. */
export type TurnChoice = Partial<TurnName>;

/** With no turn, an undo takes the last one that is not undone, and a redo the one that was undone last. */
export interface RestoreRequest extends TurnChoice {
  /** What an undo does with the changes that may be someone else's. By default they are a conflict. */
  uncertain?: 'include' | 'skip';
}

/** An undo or a redo that has happened. */
export interface Restored extends TurnName {
  id: string;
  direction: Direction;
  files: { path: string; action: 'created' | 'changed' | 'deleted' }[];
  notes: string[];
  skipsUncertain: boolean;
}

interface State {
  /** In the order in which they were undone. */
  undone: { turn: number; skipsUncertain: boolean }[];
  /** What the model has yet to be told. */
  untold: Restored[];
  /** The size of each turn's folder, once the turn has ended. */
  bytes: Record<number, number>;
  /** The last turn that was dropped to keep within the limits. */
  dropped: number;
}

const WITHHELD = 'Not written, since other programs may run them and a confined command may have made them';

export class UndoHistory {
  readonly root: string;
  private readonly place: HistoryPlace;

  constructor(place: HistoryPlace) {
    this.place = place;
    this.root = place.root;
  }

  logOf(name: TurnName): TurnLog {
    return new TurnLog(this.folderOf(name.turn), name, this.place.limits.bytes);
  }

  /** Starts to record a turn. It gets a later number if an earlier turn has that one. */
  record({ turn, turnId }: TurnName): TurnRecorder {
    const log = this.logOf({ turn: Math.max(turn, (this.numbers().at(-1) ?? 0) + 1), turnId });
    return new TurnRecorder(this.place, this.place.session, log, () => this.prune());
  }

  /** Drops the oldest turns that are past the limits. */
  private prune(): void {
    const { folder, limits } = this.place;
    const state = readState(folder);
    const turns = this.numbers();
    // A command that was aborted may log its changes after its turn was measured.
    for (const turn of turns.slice(-2)) delete state.bytes[turn];
    for (const turn of turns) state.bytes[turn] ??= sizeOf(this.folderOf(turn));
    let total = turns.reduce((sum, turn) => sum + state.bytes[turn], 0);
    const dropped: number[] = [];
    while (turns.length > 1 && (total > limits.bytes || turns.length > limits.turns)) {
      state.dropped = turns.shift() as number;
      dropped.push(state.dropped);
      total -= state.bytes[state.dropped];
      delete state.bytes[state.dropped];
    }
    writeState(folder, { ...state, undone: state.undone.filter(({ turn }) => turn > state.dropped) });
    for (const turn of dropped) rmSync(this.folderOf(turn), { recursive: true, force: true });
  }

  /**
   * Reads the turns that changed anything, oldest first, and the number of the last one that was dropped.
   * `running` is the id of a turn that this process is recording. It is read as far as it has come.
   */
  async read(running?: string): Promise<{ turns: LoggedTurn[]; dropped: number }> {
    if (existsSync(this.place.scratch)) await settleRestoring(this.place);
    await CommandRecorder.of(this.place).recover();
    await takeInChanges(this.root);
    const { undone, dropped } = readState(this.place.folder);
    const turns = this.numbers().flatMap((turn) => {
      let log = turn > dropped ? readLog(this.folderOf(turn)) : undefined;
      if (
        log &&
        log.turnId !== running &&
        recoverWrites(this.root, this.logOf({ turn, turnId: log.turnId }), log.records)
      )
        log = readLog(this.folderOf(turn));
      if (!log) return [];
      return [{ turn, turnId: log.turnId, isUndone: undone.some((one) => one.turn === turn), ...sumUp(log.records) }];
    });
    return { turns: turns.filter(({ changes, notes }) => changes.length + notes.length > 0), dropped };
  }

  /** Reads a content that a turn's changes name. */
  contentOf(turn: number, path: BytePath, hash: string): Buffer {
    return readKept(this.folderOf(turn), toText(path), hash);
  }

  /** Undoes or redoes a turn: all of its changes, or none. No turn of the session may be running. */
  async restore(direction: Direction, request: RestoreRequest, signal?: AbortSignal): Promise<Restored> {
    const { root, scratch, folder } = this.place;
    const { turns } = await this.read();
    const state = readState(folder);
    const turn = choose(direction, request, turns, state);
    const undone = state.undone.find((one) => one.turn === turn.turn);
    const skipsUncertain = undone?.skipsUncertain ?? request.uncertain === 'skip';
    const all = [...turn.changes, ...turn.asides].sort((a, b) => (a.path < b.path ? -1 : Number(a.path > b.path)));
    const kept = all.filter(({ isUncertain }) => !(skipsUncertain && isUncertain));
    const wanted = direction === 'redo' ? kept : kept.map((one) => ({ ...one, before: one.after, after: one.before }));
    // A job can make such a file for a moment, before the sandbox renames it. Nothing guards what is written here.
    const isGuarded = this.place.guardedIn?.(root);
    const isWithheld = ({ path, after, isConfined }: LoggedChange) =>
      isConfined && after && isGuarded?.(join(root, toText(path)));
    const withheld = new Set(pathsOf(wanted.filter(isWithheld)));
    const changes = wanted.filter(({ path }) => !withheld.has(path));
    const uncertain = uncertainAmong(turn.changes);
    const restored: Restored = {
      ...{ id: newId(), direction, turn: turn.turn, turnId: turn.turnId, skipsUncertain },
      files: fileChanges(changes).map(fileOf),
      notes: [
        ...(skipsUncertain && uncertain.length > 0
          ? [`Left as they are: ${listPaths([...new Set(uncertain.map(({ path }) => path))])}.`]
          : []),
        ...(withheld.size > 0 ? [`${WITHHELD}: ${listPaths([...withheld])}.`] : []),
        ...(direction === 'undo' ? turn.notes : []),
      ],
    };
    const decide = (conflicts: BytePath[]): Restored => {
      // Where a path comes twice, someone else's edit lies between the turn's own.
      const paths = fileChanges(changes).map(({ path }) => path);
      const edited = [...new Set([...conflicts, ...paths.filter((path, at) => path === paths[at + 1])])].sort();
      const undecided = direction === 'undo' && !request.uncertain ? uncertain : [];
      if (edited.length + undecided.length > 0) throw conflict(direction, turn.turn, edited, undecided, new Tree(root));
      return restored;
    };
    const read = (path: BytePath, hash: string): Buffer => this.contentOf(turn.turn, path, hash);
    const write = () =>
      withCancellation({ signal }, (cancellation) =>
        withLock('undo', cancellation, async () => {
          try {
            await restore({ root, scratch, changes, read, decide }, cancellation);
          } catch (error) {
            throw explained(error, direction, turn.turn);
          } finally {
            await finishRestoring<Restored>(scratch, (outcome) => saveRestored(folder, outcome), { wasKilled: false });
          }
        }),
      );
    const { whileHalted = (_, work) => work([]) } = this.place;
    await whileHalted(root, (notes) => {
      restored.notes.push(...notes);
      return write();
    });
    return restored;
  }

  /** Hands over each undo and redo that the model has not been told of. After a kill, one may come twice. */
  async tell(listener: (restored: Restored) => unknown): Promise<void> {
    const { folder } = this.place;
    for (const restored of readState(folder).untold) {
      await listener(restored);
      const state = readState(folder);
      writeState(folder, { ...state, untold: state.untold.filter(({ id }) => id !== restored.id) });
    }
  }

  private folderOf(turn: number): string {
    return join(this.place.folder, String(turn));
  }

  private numbers(): number[] {
    const names = ifPresent(() => readdirSync(this.place.folder)) ?? [];
    return names
      .filter((name) => /^\d+$/.test(name))
      .map(Number)
      .sort((a, b) => a - b);
  }
}

/** Rolls back or completes an undo or a redo whose process was killed. It waits for one that is still at work. */
export function settleRestoring({ folder, scratch }: Pick<HistoryPlace, 'folder' | 'scratch'>): Promise<void> {
  const save = (outcome: Restored): void => saveRestored(folder, outcome);
  return withLock('undo', undefined, () => finishRestoring(scratch, save, { wasKilled: true }));
}

function choose(direction: Direction, wanted: TurnChoice, turns: LoggedTurn[], state: State): LoggedTurn {
  const isCandidate = ({ changes, isIncomplete, isUndone }: LoggedTurn) =>
    !isUndone && (changes.length > 0 || isIncomplete);
  const named = turns.find(({ turnId }) => turnId === wanted.turnId)?.turn;
  if (wanted.turnId && !named) throw new UnderpinError('NOT_FOUND', 'That turn has no recorded changes');
  const number =
    named ?? wanted.turn ?? (direction === 'undo' ? turns.findLast(isCandidate) : state.undone.at(-1))?.turn;
  const turn = turns.find((one) => one.turn === number);
  if (number === undefined) throw new UnderpinError('NOT_FOUND', `There is nothing to ${direction}`);
  if (number <= state.dropped) throw new UnderpinError('NOT_FOUND', droppedNote(state.dropped));
  if (!turn) throw new UnderpinError('NOT_FOUND', `Turn ${number} has no recorded changes`);
  if (turn.isUndone === (direction === 'redo')) return turn;
  throw new UnderpinError('INVALID_ARGUMENT', `Turn ${number} is ${turn.isUndone ? 'already' : 'not'} undone`);
}

export function droppedNote(dropped: number): string {
  return `The changes up to turn ${dropped} were dropped, to keep the session's history within its limits.`;
}

function pathsOf(changes: LoggedChange[]): BytePath[] {
  return [...new Set(fileChanges(changes).map(({ path }) => path))];
}

/** A folder counts only if nothing in it has changed, since it goes with that otherwise. */
function uncertainAmong(changes: LoggedChange[]): LoggedChange[] {
  return changes.filter(
    ({ path, isUncertain }, at) => isUncertain && !(isFolderPath(path) && changes[at + 1]?.path.startsWith(path)),
  );
}

function fileOf({ path, before, after }: LoggedChange): Restored['files'][number] {
  return { path: toText(path), action: before ? (after ? 'changed' : 'deleted') : 'created' };
}

function conflict(
  direction: Direction,
  turn: number,
  edited: BytePath[],
  undecided: LoggedChange[],
  tree?: Tree,
): UnderpinError {
  const folders = new Set(edited.filter((path) => tolerating(NO_ACCESS, () => tree?.folder(`${path}/`))));
  const since = listPaths(edited.filter((path) => !folders.has(path)));
  const commands = [...new Set(undecided.map(({ during }) => during))];
  const doubts = commands.map((command) => {
    const paths = new Set(undecided.flatMap(({ path, during }) => (during === command ? path : [])));
    const when = command
      ? `\`${command}\` ran, and something else could write them too`
      : 'something else could write them';
    return `These changed while ${when}, so the change may not be this turn's: ${listPaths([...paths])}.`;
  });
  const causes = [
    since && `These files have been changed since: ${since}.`,
    folders.size > 0 &&
      `These are now folders with ignored or later files in them, which must be moved away first: ${listPaths([...folders])}.`,
    ...doubts,
    doubts.length > 0 && 'Choose whether to include or skip these uncertain files.',
  ];
  const error = new UnderpinError('CONFLICT', [refusal(direction, turn), ...causes].filter(Boolean).join(' '));
  return Object.assign(error, { paths: [...new Set([...edited, ...undecided.map(({ path }) => path)])].map(toText) });
}

function refusal(direction: Direction, turn: number): string {
  return `Turn ${turn} was not ${direction}ne, and no file was touched.`;
}

/** Puts a failed system call, or a conflict that the transaction found at the last moment, in the terms of an undo. */
function explained(error: unknown, direction: Direction, turn: number): unknown {
  const { errno, message, paths } = error as NodeJS.ErrnoException & { paths?: string[] };
  const start = refusal(direction, turn);
  if (paths && !message.startsWith(start)) return conflict(direction, turn, paths.map(toBytePath), []);
  return errno === undefined ? error : new UnderpinError('UNWRITABLE', `${start} ${message}`, { cause: error });
}

function saveRestored(folder: string, restored: Restored): void {
  const { id, direction, turn, skipsUncertain } = restored;
  if (!existsSync(folder)) return;
  const state = readState(folder);
  const others = state.undone.filter((one) => one.turn !== turn);
  const undone = direction === 'undo' ? [...others, { turn, skipsUncertain }] : others;
  writeState(folder, { ...state, undone, untold: [...state.untold.filter((one) => one.id !== id), restored] });
}

function readState(folder: string): State {
  return readStored<State>(join(folder, 'state.json')) ?? { undone: [], untold: [], bytes: {}, dropped: 0 };
}

function writeState(folder: string, state: State): void {
  writeStored(join(folder, 'state.json'), state);
}

function sizeOf(folder: string): number {
  return readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
}
