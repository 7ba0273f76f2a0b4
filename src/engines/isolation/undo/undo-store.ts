// The folder in which undo keeps everything: `sessions` has the histories, `copies` the copies of the trees, and
// `restoring` each undo or redo that is under way. docs/internals/undo.md describes them.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { toBytePath } from '../../../base/os/byte-path.js';
import { ifPresent } from '../../../base/runtime/system-error.js';
import { removeTree } from '../file-operations.js';
import { CommandRecorder, type RecorderPlace, rootsWithCommands } from './command-recorder.js';
import { type GuardedIn, type Halter, type HistoryLimits, settleRestoring, UndoHistory } from './history.js';
import { copiesIn, removeCopy } from './tree-copy.js';

const LIMITS: HistoryLimits = { bytes: 2 * 2 ** 30, turns: 500 };

export interface UndoStoreOptions {
  folder: string;
  /** Folders that are never recorded, such as the one that holds this store: absolute, with links resolved. */
  excluded: string[];
  /** Whether a session still exists. Nothing is recovered for one that does not. */
  hasSession(session: string): boolean;
  limits?: HistoryLimits;
  guardedIn?: GuardedIn;
  whileHalted?: Halter;
  whilePaused?: RecorderPlace['whilePaused'];
}

/** Whether changes are recorded for a terminal with these variables. */
export function isUndoOn(env: Record<string, string | undefined>): boolean {
  return !env.UNDERPIN_NO_UNDO;
}

/** A session's name must be usable as a file's name. */
export class UndoStore {
  private readonly options: UndoStoreOptions;
  private readonly copies: string;

  constructor(options: UndoStoreOptions) {
    this.options = options;
    this.copies = join(options.folder, 'copies');
  }

  /** `root` is absolute, with links resolved. */
  historyOf(session: string, root: string): UndoHistory {
    const { limits = LIMITS, guardedIn, whileHalted } = this.options;
    return new UndoHistory({
      ...this.placeOf(root),
      ...this.foldersOf(session),
      session,
      limits,
      guardedIn,
      whileHalted,
    });
  }

  /** Rolls back or completes each undo and redo that a kill interrupted. */
  async recoverRestores(): Promise<void> {
    const sessions = ifPresent(() => readdirSync(join(this.options.folder, 'restoring'))) ?? [];
    for (const session of sessions) await settleRestoring(this.foldersOf(session));
  }

  /** Logs what the commands that a kill interrupted have changed. It walks their trees, so it can take long. */
  async recoverCommands(): Promise<void> {
    for (const root of rootsWithCommands(this.copies)) await CommandRecorder.of(this.placeOf(root)).recover();
  }

  async removeHistory(session: string): Promise<void> {
    await removeTree(toBytePath(this.foldersOf(session).folder));
  }

  hasCopies(root: string): boolean {
    return copiesIn(this.copies, root).length > 0;
  }

  /** Deletes the copies of a tree, except those that another process is using. */
  async removeCopies(root: string): Promise<void> {
    await CommandRecorder.closeAll(this.copies, root);
    for (const folder of copiesIn(this.copies, root)) await removeCopy(folder);
  }

  close(): Promise<void> {
    return CommandRecorder.closeAll(this.copies);
  }

  private placeOf(root: string): RecorderPlace {
    const { excluded, hasSession, whilePaused } = this.options;
    return {
      copies: this.copies,
      root,
      excluded,
      whilePaused,
      logOf: ({ session, turn, turnId }) =>
        hasSession(session) ? this.historyOf(session, root).logOf({ turn, turnId }) : undefined,
    };
  }

  private foldersOf(session: string): { folder: string; scratch: string } {
    const { folder } = this.options;
    return { folder: join(folder, 'sessions', session), scratch: join(folder, 'restoring', session) };
  }
}
