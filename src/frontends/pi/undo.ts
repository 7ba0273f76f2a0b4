// Undo in Pi. Pi runs its own tools, so the changes are recorded from its events, whichever extension owns the tool.
import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder, dataFolder } from '../../base/os/app-folders.js';
import { throughLinks, throughLinksIfPossible } from '../../base/os/paths.js';
import { UnderpinError } from '../../base/runtime/errors.js';
import { hash } from '../../base/runtime/hash.js';
import { ifPresent } from '../../base/runtime/system-error.js';
import { type HasTreeIndex, TREE_INDEX } from '../../engines/files/tree-index.js';
import type { Direction, RestoreRequest, UndoHistory } from '../../engines/isolation/undo/history.js';
import type { TurnRecorder } from '../../engines/isolation/undo/turn-recorder.js';
import { isUndoOn, UndoStore } from '../../engines/isolation/undo/undo-store.js';
import type { WriteRecording } from '../../engines/isolation/undo/write-recorder.js';
import { newId, readStored, writeStored } from '../../engines/isolation/views/stored.js';
import { ReadingCommands } from '../../sessions/host/undo/reading-commands.js';
import { restoredMessage } from '../../tools/changes/text.js';
import type { RestoredTurn } from '../../tools/changes/types.js';
import { autorunFilesIn } from '../../tools/paths/autorun-files.js';
import { whilePaused } from '../../tools/sandbox/gate-locks.js';
import { whileHalted } from '../../tools/sandbox/halts.js';
import type { Events, Pi, PiContext } from './pi-api.js';
import { spellingsOf } from './pi-paths.js';
import type { Opened, PiSession } from './session.js';

const PI_READS = ['read', 'grep', 'find', 'ls'];
const PI_WRITES = ['edit', 'write'];
/** How long the history of a session that Pi does not save is kept, if Pi was killed. */
const UNSAVED_MS = 24 * 3600_000;

/** Ties a history to Pi's session, which can be deleted while no extension runs. */
interface Owner {
  root: string;
  sessionFile?: string;
}

interface RecordedTurn {
  recorder: TurnRecorder;
  /** How each call under way is recorded, by its id. */
  calls: Map<string, 'write' | 'command'>;
  /** Pi runs a message's calls side by side, so the writes that overlap are recorded as one. */
  writes?: Promise<WriteRecording>;
  opened?: Opened;
  hasJobs?: boolean;
}

export class PiUndo {
  readonly #pi: Pi;
  readonly #session: PiSession;
  readonly #shell = new ReadingCommands();
  readonly #folder = join(dataFolder(), 'pi-undo');
  readonly #store: UndoStore;
  readonly #hasOwnBash: () => boolean;
  #turn: RecordedTurn | undefined;
  #starting: Promise<void> | undefined;

  /** `hasOwnBash`: whether Pi's `bash` is Underpin's. */
  constructor(pi: Pi, session: PiSession, hasOwnBash: () => boolean) {
    this.#hasOwnBash = hasOwnBash;
    this.#pi = pi;
    this.#session = session;
    this.#store = new UndoStore({
      folder: this.#folder,
      excluded: [dataFolder(), cacheFolder()].map(throughLinksIfPossible),
      hasSession: (name) => existsSync(this.#ownerFile(name)),
      guardedIn: autorunFilesIn,
      whileHalted,
      whilePaused,
    });
    // A handler of `tool_call` that throws would block the call.
    pi.on('tool_call', (event, context) => this.#begin(event, context).catch((error) => this.#warn(context, error)));
    pi.on('tool_execution_end', ({ toolCallId }) => this.#end(toolCallId));
    pi.on('agent_settled', () => this.#endTurn());
  }

  /** The id of the turn that is being recorded. */
  get running(): string | undefined {
    return this.#turn?.recorder.log.name.turnId;
  }

  /** Finishes what a killed Pi left, and deletes the histories of sessions that are gone. */
  start(context: PiContext): void {
    const start = async (history: UndoHistory): Promise<void> => {
      await this.#store.recoverRestores();
      if (!this.#session.isClosed) await this.#tellModel(history);
      await this.#removeOwnerless();
    };
    if (!existsSync(this.#folder)) return;
    this.#starting = start(this.historyOf(context)).catch((error) => this.#warn(context, error));
  }

  historyOf(context: PiContext): UndoHistory {
    return this.#store.historyOf(nameOf(context), throughLinks(context.cwd));
  }

  async restore(direction: Direction, request: RestoreRequest, context: PiContext): Promise<RestoredTurn> {
    if (!context.isIdle()) throw new UnderpinError('CONFLICT', 'A turn is running. Wait for its end, or stop it');
    const history = this.historyOf(context);
    await this.#starting;
    await this.#endTurn();
    const restored = await history.restore(direction, request);
    await this.#tellModel(history);
    return restored;
  }

  /** `isFinal`: the session will not be loaded again, unless Pi has saved it. */
  async close(context: PiContext, isFinal: boolean): Promise<void> {
    const name = nameOf(context);
    const isOver = isFinal && context.sessionManager.getSessionFile() === undefined;
    await this.#starting;
    await this.#endTurn();
    await this.#store.close();
    if (isOver && existsSync(this.#ownerFile(name))) await this.#removeOwnerless(name);
  }

  async #begin({ toolCallId, toolName, input }: Events['tool_call'], context: PiContext): Promise<void> {
    if (!isUndoOn(process.env) || !this.#mayChangeFiles(toolName, input)) return;
    await this.#starting;
    this.#turn ??= this.#beginTurn(context);
    const turn = this.#turn;
    if (PI_WRITES.includes(toolName) && typeof input.path === 'string') {
      turn.calls.set(toolCallId, 'write');
      turn.writes ??= turn.recorder.beginWrites();
      const paths = new Set(spellingsOf(input.path, context.cwd).map(throughLinksIfPossible));
      (await turn.writes).plan([...paths].map((path) => ({ path })));
      return;
    }
    turn.opened ??= await this.#session.open(context).catch(() => undefined);
    turn.calls.set(toolCallId, 'command');
    turn.hasJobs ||=
      toolName === 'job' || Boolean(input.background) || /(?<![&>|])&(?![&>])/.test(String(input.command));
    const index = () => (turn.opened?.workspace as HasTreeIndex | undefined)?.[TREE_INDEX];
    const isInOurShell = this.#hasOwnBash() && ['bash', 'job'].includes(toolName);
    const isConfined = this.#session.isConfined && !input.outsideSandbox;
    await turn.recorder.beginCommand(index, context.signal, {
      label: typeof input.command === 'string' ? input.command : toolName,
      isOnJob: toolName === 'job',
      isConfined,
      ...(isInOurShell && turn.opened?.toolbox.shellEvidence(isConfined)),
    });
  }

  async #end(toolCallId: string, turn = this.#turn): Promise<void> {
    const kind = turn?.calls.get(toolCallId);
    if (!turn?.calls.delete(toolCallId)) return;
    if (kind === 'command') return turn.recorder.endCommand(await hasRunningJobs(turn));
    if ([...turn.calls.values()].includes('write')) return;
    const { writes } = turn;
    turn.writes = undefined;
    await (await writes)?.end(false);
  }

  #beginTurn(context: PiContext): RecordedTurn {
    const { sessionManager } = context;
    const history = this.historyOf(context);
    mkdirSync(join(this.#folder, 'owners'), { recursive: true, mode: 0o700 });
    const owner: Owner = { root: history.root, sessionFile: sessionManager.getSessionFile() };
    writeStored(this.#ownerFile(nameOf(context)), owner);
    const prompts = sessionManager.getEntries().filter(({ message }) => message?.role === 'user');
    return { recorder: history.record({ turn: prompts.length, turnId: newId() }), calls: new Map() };
  }

  async #endTurn(): Promise<void> {
    const turn = this.#turn;
    if (!turn) return;
    this.#turn = undefined;
    for (const toolCallId of [...turn.calls.keys()]) await this.#end(toolCallId, turn);
    await turn.recorder.end(await hasRunningJobs(turn));
  }

  #mayChangeFiles(name: string, input: Record<string, unknown>): boolean {
    const tool = this.#pi.getAllTools().find((one) => one.name === name);
    if (PI_READS.includes(name) || tool?.annotations?.readOnlyHint) return false;
    if (name === 'ast_edit') return Boolean(input.apply);
    if (name === 'job') return input.text !== undefined || this.#turn?.recorder.followsJobs === true;
    if (name !== 'bash' || this.#pi.getSettings().shellCommandPrefix) return true;
    return !this.#shell.onlyReads(String(input.command));
  }

  #tellModel(history: UndoHistory): Promise<void> {
    return history.tell((restored) => {
      const content = restoredMessage(restored.direction, restored);
      this.#pi.sendMessage({ customType: 'underpin-undo', content, display: false });
    });
  }

  /** Deletes the history of `ended` and of each session that is gone, and the copies of folders that have no other. */
  async #removeOwnerless(ended?: string): Promise<void> {
    const [rootsLeft, rootsInUse] = [new Set<string>(), new Set<string>()];
    const names = ifPresent(() => readdirSync(join(this.#folder, 'owners'))) ?? [];
    for (const name of names.filter((one) => /^\w+$/.test(one))) {
      const file = this.#ownerFile(name);
      const owner = readStored<Owner>(file);
      if (!owner) continue;
      const isRecent = () => Date.now() - (ifPresent(() => statSync(file).mtimeMs) ?? 0) < UNSAVED_MS;
      const isAlive = name !== ended && (owner.sessionFile ? existsSync(owner.sessionFile) : isRecent());
      (isAlive ? rootsInUse : rootsLeft).add(owner.root);
      if (isAlive) continue;
      await this.#store.removeHistory(name);
      rmSync(file, { force: true });
    }
    for (const root of rootsLeft) if (!rootsInUse.has(root)) await this.#store.removeCopies(root);
  }

  #ownerFile(name: string): string {
    return join(this.#folder, 'owners', name);
  }

  #warn(context: PiContext, { message }: Error): void {
    if (!this.#session.isClosed) context.ui.notify(`Underpin: undo may be incomplete. ${message}`, 'warning');
  }
}

function nameOf({ sessionManager, cwd }: PiContext): string {
  return hash('sha256', `${sessionManager.getSessionId()}\0${throughLinksIfPossible(cwd)}`).slice(0, 32);
}

async function hasRunningJobs({ hasJobs, opened }: RecordedTurn): Promise<boolean> {
  return Boolean(hasJobs && (await opened?.toolbox.hasBackgroundJobs().catch(() => false)));
}
