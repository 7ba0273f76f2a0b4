// Records what each session's calls change, and serves `session.changes`, `session.undo` and `session.redo`.

import { join, resolve } from 'node:path';
import { cacheFolder, dataFolder } from '../../../base/os/app-folders.js';
import { toText } from '../../../base/os/byte-path.js';
import { throughLinks } from '../../../base/os/paths.js';
import { UnderpinError } from '../../../base/runtime/errors.js';
import { type HasTreeIndex, TREE_INDEX } from '../../../engines/files/tree-index.js';
import type { Direction, RestoreRequest, TurnChoice, UndoHistory } from '../../../engines/isolation/undo/history.js';
import type { TurnRecorder } from '../../../engines/isolation/undo/turn-recorder.js';
import { isUndoOn, UndoStore } from '../../../engines/isolation/undo/undo-store.js';
import { type ChangesQuery, describeChanges } from '../../../tools/changes/describe.js';
import { restoredMessage } from '../../../tools/changes/text.js';
import { autorunFilesIn } from '../../../tools/paths/autorun-files.js';
import { whilePaused } from '../../../tools/sandbox/gate-locks.js';
import { whileHalted } from '../../../tools/sandbox/halts.js';
import { counted } from '../../../tools/text/messages.js';
import type { PreparedCall, RunOptions } from '../../../tools/types.js';
import type { RestoreResult } from '../../protocol/change-methods.js';
import { RpcError } from '../../protocol/errors.js';
import {
  type Message,
  type SessionChanges,
  type ToolResult,
  type TurnKey,
  UNDO_PREFIX,
} from '../../protocol/records.js';
import { workFolderOf } from '../../protocol/view-work.js';
import type { SessionContext } from '../session-contexts.js';
import type { SessionStore } from '../store/session-store.js';
import { ReadingCommands } from './reading-commands.js';

interface RecordedTurn {
  turnId: string;
  recorder: TurnRecorder;
  context: SessionContext;
  /** It has started a background job, or typed in one. */
  hasJobs: boolean;
}

type OfSession<Params> = Params & { sessionId: string };

export class SessionUndo {
  private readonly sessions: SessionStore;
  private readonly store: UndoStore;
  private readonly warn: (message: string) => void;
  /** By session, from a turn's first call that may change files. */
  private readonly turns = new Map<string, RecordedTurn>();
  /** A context has one shell for all of its life. */
  private readonly shells = new WeakMap<SessionContext, ReadingCommands>();
  private recovering: Promise<void> | undefined;

  constructor(dataDir: string, sessions: SessionStore, warn: (message: string) => void) {
    this.sessions = sessions;
    this.warn = warn;
    this.store = new UndoStore({
      folder: join(dataDir, 'undo'),
      excluded: [dataDir, dataFolder(), cacheFolder()].map((folder) => throughLinks(folder)),
      hasSession: (sessionId) => this.rootIfAny(sessionId) !== undefined,
      guardedIn: autorunFilesIn,
      whileHalted,
      whilePaused,
    });
  }

  /** Finishes what a killed host left. Only a half-done undo is waited for, since it has left a tree half changed. */
  async recover(): Promise<void> {
    const report = (error: Error): void => {
      if (error.name !== 'AbortError') this.warn(`Undo could not recover from the last stop: ${error.message}`);
    };
    await this.store.recoverRestores().catch(report);
    this.recovering = this.store.recoverCommands().catch(report);
  }

  /** Runs a call, and records what it changes. */
  async run(key: TurnKey, context: SessionContext, call: PreparedCall, options: RunOptions): Promise<ToolResult> {
    if (!this.mayChangeFiles(key, context, call) || !isUndoOn(options.inherited ?? process.env))
      return call.run(options);
    const turn = this.turnOf(key, context);
    const { recorder } = turn;
    if (call.risk === 'write' && call.target) {
      const writes = await recorder.beginWrites();
      const review: RunOptions['review'] = (planned) => {
        options.review?.(planned);
        writes.plan(planned.map(({ path, after }) => ({ path: resolve(context.root, path), after })));
      };
      let hasFailed = true;
      try {
        const result = await call.run({ ...options, review });
        hasFailed = result.isError;
        return result;
      } finally {
        await writes.end(hasFailed);
      }
    }
    const index = () => (context.workspace as unknown as HasTreeIndex)[TREE_INDEX];
    const mode = this.sessions.permissionModeOf(key.sessionId, key.turnId);
    const isConfined = mode === 'confined' && !call.command?.outsideSandbox;
    await recorder.beginCommand(index, options.signal, {
      label: call.command?.script ?? call.name,
      isOnJob: call.name === 'job',
      isConfined,
      ...(['bash', 'job'].includes(call.name) && context.toolbox.shellEvidence(isConfined)),
    });
    try {
      const result = await call.run(options);
      turn.hasJobs ||= call.name === 'job' || (result.details as { jobId?: number }).jobId !== undefined;
      return result;
    } finally {
      await recorder.endCommand(this.turns.get(key.sessionId) === turn && (await hasRunningJobs(turn)));
    }
  }

  async endTurn({ sessionId, turnId }: TurnKey): Promise<void> {
    const turn = this.turns.get(sessionId);
    if (turn?.turnId !== turnId) return;
    this.turns.delete(sessionId);
    await turn.recorder.end(await hasRunningJobs(turn));
  }

  changes({ sessionId, ...query }: OfSession<ChangesQuery>): Promise<SessionChanges> {
    this.requireTurn(sessionId, query);
    return describeChanges(this.historyOf(sessionId), { ...query, running: this.turns.get(sessionId)?.turnId });
  }

  /** The absolute paths that the session's turns have changed, but for those that are undone. */
  async changedPaths(sessionId: string): Promise<string[]> {
    const history = this.historyOf(sessionId);
    const { turns } = await history.read(this.turns.get(sessionId)?.turnId);
    const paths = turns.flatMap(({ isUndone, changes }) => (isUndone ? [] : changes.map(({ path }) => toText(path))));
    return [...new Set(paths)].map((path) => join(history.root, path));
  }

  /** The caller keeps the session from beginning a turn meanwhile. */
  async restore(direction: Direction, { sessionId, ...request }: OfSession<RestoreRequest>): Promise<RestoreResult> {
    this.requireTurn(sessionId, request);
    if (this.sessions.hasRunningTurn(sessionId))
      throw new RpcError('TURN_OPEN', 'The session is running a turn. Wait for its end, or stop it');
    const { turnId, turn, files, notes } = await this.historyOf(sessionId)
      .restore(direction, request)
      .catch((error) => {
        const isConflict = error instanceof UnderpinError && error.code === 'CONFLICT';
        throw isConflict ? new RpcError('CONFLICT', error.message) : error;
      });
    return { turnId, turn, files, notes, message: await this.tellModel(sessionId) };
  }

  /** Adds a message to the session's last turn for each undo and redo that has none yet. Returns the last of them. */
  async tellModel(sessionId: string): Promise<Message | undefined> {
    const root = this.rootIfAny(sessionId);
    if (!root) return undefined;
    let told: Message | undefined;
    try {
      await this.store.historyOf(sessionId, root).tell(async (restored) => {
        const turnId = this.sessions.turnIds(sessionId).at(-1) as string;
        const content = restoredMessage(restored.direction, restored);
        const message = { id: UNDO_PREFIX + restored.id, role: 'user' as const, content };
        const { seq } = await this.sessions.appendMessage({ sessionId, turnId, message });
        told = { ...message, seq, turnId };
      });
    } catch (error) {
      this.warn(`The model has not yet been told of an undo: ${(error as Error).message}`);
    }
    return told;
  }

  /** Returns the session's working folder, or undefined if the session cannot be read. */
  rootIfAny(sessionId: string): string | undefined {
    try {
      return this.rootOf(sessionId);
    } catch (error) {
      if (error instanceof RpcError) return undefined;
      throw error;
    }
  }

  /** Deletes a session's history, and the copy of its folder unless another session works there. */
  async remove(sessionId: string, root: string | undefined): Promise<void> {
    const turnId = this.turns.get(sessionId)?.turnId;
    if (turnId) await this.endTurn({ sessionId, turnId });
    await this.store.removeHistory(sessionId);
    if (!root || !this.store.hasCopies(root)) return;
    const { sessions } = await this.sessions.list();
    const isShared = sessions.some((other) => other.sessionId !== sessionId && workFolderOf(other) === root);
    if (!isShared) await this.store.removeCopies(root);
  }

  async close(): Promise<void> {
    await Promise.all([...this.turns].map(([sessionId, { turnId }]) => this.endTurn({ sessionId, turnId })));
    await this.store.close();
    await this.recovering;
  }

  private mayChangeFiles({ sessionId }: TurnKey, context: SessionContext, call: PreparedCall): boolean {
    const { name, risk, command } = call;
    // What changes while the model waits for one of the turn's jobs is that job's work.
    if (risk === 'read') return name === 'job' && this.turns.get(sessionId)?.recorder.followsJobs === true;
    if (name !== 'bash' || !command) return true;
    const shell = this.shells.get(context) ?? new ReadingCommands();
    this.shells.set(context, shell);
    return !shell.onlyReads(command.script);
  }

  private turnOf({ sessionId, turnId }: TurnKey, context: SessionContext): RecordedTurn {
    const known = this.turns.get(sessionId);
    if (known?.turnId === turnId) return known;
    const number = this.sessions.turnIds(sessionId).indexOf(turnId) + 1;
    const recorder = this.store.historyOf(sessionId, context.root).record({ turn: number, turnId });
    const turn = { turnId, recorder, context, hasJobs: false };
    this.turns.set(sessionId, turn);
    return turn;
  }

  private requireTurn(sessionId: string, { turn, turnId }: TurnChoice): void {
    const ids = this.sessions.turnIds(sessionId);
    if (turnId === undefined ? (turn ?? 0) <= ids.length : ids.includes(turnId)) return;
    throw new RpcError(
      'NOT_FOUND',
      `There is no turn ${turnId ?? turn}: the session has ${counted(ids.length, 'turn')}`,
    );
  }

  private historyOf(sessionId: string): UndoHistory {
    const root = this.rootOf(sessionId);
    if (!root) throw new RpcError('FORBIDDEN', `Session ${sessionId} has no root: it was on a damaged line`);
    if (throughLinks(root) !== root)
      throw new RpcError('FORBIDDEN', `The folder of session ${sessionId} now leads through a link to another`);
    return this.store.historyOf(sessionId, root);
  }

  private rootOf(sessionId: string): string {
    return workFolderOf(this.sessions.session(sessionId));
  }
}

async function hasRunningJobs({ hasJobs, context }: RecordedTurn): Promise<boolean> {
  return hasJobs && context.toolbox.hasBackgroundJobs().catch(() => false);
}
