// The views of isolated sessions: makes them, applies and discards their work, and keeps it from being deleted unasked.

import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { sessionViewsFolder } from '../../../base/os/app-folders.js';
import { isWithin, realPathOf } from '../../../base/os/paths.js';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { endsWithin } from '../../../base/runtime/waiting.js';
import type { IsoFileChange } from '../../../engines/isolation/types.js';
import { autorunFilesIn } from '../../../tools/paths/autorun-files.js';
import { whilePaused } from '../../../tools/sandbox/gate-locks.js';
import { whileHalted } from '../../../tools/sandbox/halts.js';
import { RpcError } from '../../protocol/errors.js';
import { COMMAND_MS } from '../../protocol/limits.js';
import { type Message, UNDO_PREFIX } from '../../protocol/records.js';
import { describeWork, type ViewFile, type ViewWork, workFolderOf } from '../../protocol/view-work.js';
import { type NewSession, realRoot, type SessionStore } from '../store/session-store.js';
import type { StoredView } from '../store/transcript/records.js';
import { type UnsavedView, UnsavedViews } from './unsaved-views.js';

const STATUSES = ['added', 'modified', 'deleted'] as const;

/** A host with no isolated session does not pay for loading these. */
const keptViews = () => import('../../../engines/isolation/views/kept-views.js');
const viewCalls = () => import('../../../engines/isolation/calls.js');

/** What undo knows of a session's work. */
interface RecordedWork {
  changedPaths(sessionId: string): Promise<string[]>;
}

type Save<T> = (made?: NewSession) => Promise<T>;

export class SessionViews {
  private readonly dataDir: string;
  private readonly store: SessionStore;
  private readonly undo: RecordedWork;
  private readonly options: { signal: AbortSignal };
  /** The starts under way, by the view's path. */
  private readonly starts = new Map<string, Promise<void>>();
  private readonly unsaved: UnsavedViews;
  private readonly recovered: Promise<void>;

  constructor(
    dataDir: string,
    store: SessionStore,
    undo: RecordedWork,
    stopping: AbortSignal,
    warn: (message: string) => void,
  ) {
    this.dataDir = dataDir;
    this.store = store;
    this.undo = undo;
    this.options = { signal: stopping };
    this.unsaved = new UnsavedViews(dataDir);
    const report = ({ message }: Error) => warn(message);
    this.recovered = this.recover(report).catch(report);
  }

  /** Makes a view for a new session, which `save` then stores. */
  async create<T>(root: string, save: Save<T>): Promise<T> {
    const original = await (await keptViews()).originalFor(realRoot(root), this.options);
    const inside = [sessionViewsFolder(), this.dataDir].map(realPathOf).find((folder) => isWithin(folder, original));
    if (inside) {
      const cause = `A session cannot work in a copy of ${quoted(original)}, which holds Underpin's own ${quoted(inside)}`;
      throw new RpcError('INVALID_PARAMS', `${cause}. Start it in a git repository or a folder that does not`);
    }
    return this.make(original, save);
  }

  /** Gives the fork of an isolated session a view: the project's present files, with the parent's unapplied changes. */
  fork<T>(parentId: string, save: Save<T>): Promise<T> {
    const view = this.store.viewOf(parentId);
    return view ? this.make(view.original, save, { view, folder: workFolderOf(this.store.session(parentId)) }) : save();
  }

  /** Makes the view anew if it was discarded. That can outlast a request, so it goes on after `BUSY` is thrown. */
  async ensure(sessionId: string): Promise<void> {
    const view = this.store.viewOf(sessionId);
    if (!view) return;
    await this.recovered;
    if (await this.reopen(view)) return;
    // A kill, or `iso stop`, may have kept a discard from saying so.
    await this.tellOfDiscard(sessionId);
    const start = this.starts.get(view.path) ?? this.start(view).finally(() => this.starts.delete(view.path));
    this.starts.set(view.path, start);
    if (await endsWithin(start, COMMAND_MS)) return start;
    throw new RpcError('BUSY', `${quoted(view.original)} is still being copied for this session. Try again later`);
  }

  async unapplied(sessionId: string): Promise<ViewWork> {
    const view = this.requireView(sessionId);
    if (!(await this.reopen(view))) return { files: [], branches: [] };
    const written = await this.undo.changedPaths(sessionId);
    const { files, branches, ignored } = await (await keptViews()).unappliedIn(view, written, this.options);
    const isGuarded = this.guardOf(sessionId, view);
    return {
      files: files.map((file) => ({ ...describeFile(file), ...(isGuarded(file.path) && { guarded: true }) })),
      branches,
      ...(ignored.length > 0 && { ignored }),
    };
  }

  /**
   * Names the files that an apply would change and the session's diff lacks, since people read that diff before they
   * apply. It has only what the turns did in the session's folder: not a fork's inherited work, nor a job's.
   */
  async notesOnUnlisted(sessionId: string, diffed: { path: string }[]): Promise<string[]> {
    const view = this.store.viewOf(sessionId);
    if (!view) return [];
    const folder = workFolderOf(this.store.session(sessionId));
    const listed = new Set(diffed.map(({ path }) => join(folder, path)));
    try {
      const files = (await this.unapplied(sessionId)).files.filter(({ path }) => !listed.has(join(view.path, path)));
      if (files.length === 0) return [];
      const cure = `\`underpin iso diff\` in ${quoted(view.path)} prints all that it would write`;
      return [`An apply also changes ${describeWork({ files, branches: [] })}, which this diff lacks. ${cure}.`];
    } catch (error) {
      if (!(error instanceof UnderpinError)) throw error;
      return [`What an apply would change is not known. ${error.message}`];
    }
  }

  /** Resolves with the files that it applied, and what stays behind in the view. */
  async apply(sessionId: string, force = false): Promise<ViewWork> {
    const view = this.requireIdle(sessionId);
    const work = await this.unapplied(sessionId);
    if (work.files.length === 0) return work;
    // A job may have made more files since, so the apply's own list is the one to check.
    const review = (paths: string[]): void => {
      const guarded = force ? [] : paths.filter(this.guardOf(sessionId, view));
      if (guarded.length === 0) return;
      const names = describeWork({ files: guarded.map((path) => ({ path, status: 'modified' })), branches: [] });
      const cause = `Other programs may run these files without asking: ${names}`;
      throw new RpcError('CONFLICT', `Nothing was applied. ${cause}. Read them, and then force the apply.`);
    };
    try {
      const { apply } = await viewCalls();
      const write = () => apply(view.path, { ...this.options, merge: true, review });
      const { files } = await whileHalted([view.path, view.original], write);
      return { ...work, files: files.map(describeFile) };
    } catch (error) {
      throw error instanceof UnderpinError && error.code === 'CONFLICT'
        ? new RpcError('CONFLICT', error.message)
        : error;
    }
  }

  /** Throws unless the session can be deleted with no work lost. */
  async requireApplied(sessionId: string): Promise<void> {
    if (!this.store.viewOf(sessionId)) return;
    const refusal = (why: string) => new RpcError('UNAPPLIED_WORK', why);
    if (this.store.hasRunningTurn(sessionId)) throw refusal('The session is at work in its view');
    const work = await this.unapplied(sessionId).catch((error) => {
      if (!(error instanceof UnderpinError)) throw error;
      throw refusal(`The session may have work that was not applied. ${error.message}`);
    });
    const description = describeWork(work);
    if (description) throw refusal(`The session has work that was not applied: ${description}`);
  }

  /** Deletes the session's view, if it has one, once `leave` has ended what runs in it. */
  async remove(sessionId: string, leave: () => Promise<void>): Promise<void> {
    const view = this.store.viewOf(sessionId);
    if (!view) return;
    await leave();
    await this.recovered;
    await this.starts.get(view.path)?.catch(() => {});
    await (await keptViews()).stopKept(view);
  }

  tellOfDiscard(sessionId: string): Promise<Message | undefined> {
    const text = 'I discarded the work that was not applied. Your folder is a new copy of the project as it is now.';
    return this.tellModel(sessionId, text, 'discard');
  }

  /** Returns the session's view, unless a turn may be changing it. */
  requireIdle(sessionId: string): StoredView {
    const view = this.requireView(sessionId);
    if (!this.store.hasRunningTurn(sessionId)) return view;
    throw new RpcError('TURN_OPEN', 'The session is running a turn. Wait for its end, or stop it');
  }

  /** Waits for the starts that the host's stop has cut short. */
  async close(): Promise<void> {
    await Promise.allSettled([this.recovered, ...this.starts.values()]);
  }

  /** Adds a message to the session's last turn, as an undo does. Returns undefined if it has no turn, or has that message. */
  private async tellModel(sessionId: string, content: string, topic: string): Promise<Message | undefined> {
    const turnId = this.store.turnIds(sessionId).at(-1);
    if (turnId === undefined) return undefined;
    const message = { id: `${UNDO_PREFIX}${topic}:${turnId}`, role: 'user' as const, content };
    const { seq, duplicate } = await this.store.appendMessage({ sessionId, turnId, message });
    return duplicate ? undefined : { ...message, seq, turnId };
  }

  /** Returns whether the session has a view at present. One that was moved or deleted by hand is not replaced unasked. */
  private async reopen(view: StoredView): Promise<boolean> {
    const { isStarted, remountKept } = await keptViews();
    if (!isStarted(view)) return false;
    await remountKept(view);
    if (existsSync(view.path)) return true;
    const cure = 'Put it back, or start again from the project with `underpin sessions discard`';
    throw new UnderpinError('UNREADABLE', `The session's view ${quoted(view.path)} is gone. ${cure}`);
  }

  /** Tells the files that the session could not have written unasked in the project. A view's settings may name fewer. */
  private guardOf(sessionId: string, { original }: StoredView): (path: string) => boolean {
    if (this.store.session(sessionId).permissionMode === 'auto' && !this.store.usesSandbox(sessionId))
      return () => false;
    const isAutorun = autorunFilesIn(original);
    return (path) => isAutorun(join(original, path));
  }

  private requireView(sessionId: string): StoredView {
    const { root } = this.store.session(sessionId);
    const view = this.store.viewOf(sessionId);
    if (view) return view;
    throw new RpcError('INVALID_PARAMS', `The session is not isolated: it works in ${quoted(root)} itself`);
  }

  /** The view comes before the transcript, so that no kill leaves a fork without its parent's work. */
  private async make<T>(original: string, save: Save<T>, parent?: { view: StoredView; folder: string }): Promise<T> {
    await this.recovered;
    const sessionId = randomUUID();
    // Build tools often take the folder's name for the project's.
    const view = { path: join(realPathOf(sessionViewsFolder()), sessionId, basename(original) || 'root'), original };
    const unsaved = { sessionId, view, formerFolder: parent?.folder };
    this.unsaved.add(unsaved);
    try {
      await this.start(view, parent?.view);
      return await save({ sessionId, view });
    } finally {
      await this.settle(unsaved);
    }
  }

  /** A confined job that swapped a folder for a link meanwhile could have a hidden file copied into the view. */
  private async start(view: StoredView, parent?: StoredView): Promise<void> {
    const { startKept } = await keptViews();
    await whilePaused([view.original, ...(parent ? [parent.path] : [])], () => startKept(view, this.options, parent));
  }

  /** Deletes a new view if its session was not stored. Otherwise it tells a fork's model where it works now. */
  private async settle({ sessionId, view, formerFolder }: UnsavedView): Promise<void> {
    if (!this.store.viewOf(sessionId)) {
      await (await keptViews()).stopKept(view);
    } else if (formerFolder) {
      const text = `I forked this session. You now work in ${workFolderOf(this.store.session(sessionId))}, so do not use \
${formerFolder} any more. Your changes to files are there too, but not your commits, or ignored files that you made.`;
      await this.tellModel(sessionId, text, sessionId);
    }
    this.unsaved.remove(sessionId);
  }

  private async recover(report: (problem: Error) => void): Promise<void> {
    for (const unsaved of this.unsaved.list()) await this.settle(unsaved).catch(report);
    const folder = realPathOf(sessionViewsFolder());
    if (existsSync(folder)) await (await keptViews()).recoverViewsIn(folder, report);
  }
}

function describeFile({ path, op, merged }: IsoFileChange): ViewFile {
  return { path, status: STATUSES[op], ...(merged && { merged }) };
}
