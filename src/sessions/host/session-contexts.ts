// Opens and closes each session's context: its tools and shell, over the workspace of its root.

import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheFolder, configFolder, dataFolder } from '../../base/os/app-folders.js';
import { throughLinks } from '../../base/os/paths.js';
import { quoted, UnderpinError } from '../../base/runtime/errors.js';
import { environmentInView } from '../../engines/isolation/redirect/environment.js';
import { openWorkspace, type Workspace } from '../../engines/workspace/open-workspace.js';
import { openToolbox } from '../../tools/open-toolbox.js';
import { AllowedFolders } from '../../tools/paths/allowed-folders.js';
import { whilePaused } from '../../tools/sandbox/gate-locks.js';
import { OverflowFolder } from '../../tools/shell/overflow-folder.js';
import type { Toolbox } from '../../tools/toolbox.js';
import { RpcError } from '../protocol/errors.js';
import type { ToolList } from '../protocol/host-methods.js';
import { eraseInputHistory } from '../protocol/input-history.js';
import type { ToolResult } from '../protocol/records.js';
import { withoutSecrets } from '../protocol/secrets.js';
import { workFolderOf } from '../protocol/view-work.js';
import type { Notify } from './output.js';
import { ProjectContext } from './project-context.js';
import type { SessionStore } from './store/session-store.js';
import type { SessionViews } from './views/session-views.js';

/** How many roots stay open, each with an index in memory and a watcher. */
const MAX_OPEN_ROOTS = 16;

export interface SessionContext {
  /** The session's root, which for an isolated one is in its view. The workspace's may be wider. */
  root: string;
  /** A handle of the session's own. Handles with one root share their index. */
  workspace: Workspace;
  toolbox: Toolbox;
  /** What counts as inside the root. */
  allowedFolders: AllowedFolders;
}

export class SessionContexts {
  private readonly dataDir: string;
  private readonly store: SessionStore;
  private readonly notify: Notify;
  private readonly views: SessionViews;
  /** The open contexts by session, from the least to the most recently used. */
  private readonly contexts = new Map<string, { opening: Promise<SessionContext>; indexRoot?: string }>();
  private readonly users = new Map<string, number>();
  /** The environment of the terminal that began each session's latest turn. It is never stored. */
  private readonly environments = new Map<string, Record<string, string>>();
  private readonly closings = new Set<Promise<void>>();
  private isClosed = false;

  constructor(dataDir: string, store: SessionStore, notify: Notify, views: SessionViews) {
    this.views = views;
    this.dataDir = dataDir;
    this.store = store;
    this.notify = notify;
  }

  /**
   * Returns a session's context, opening it if need be. A failure is not kept, so a root that comes back works again.
   */
  async open(sessionId: string): Promise<SessionContext> {
    const root = this.requireUsable(sessionId);
    if (!root) throw new RpcError('FORBIDDEN', `Session ${sessionId} has no root: it was on a damaged line`);
    const entry = this.contexts.get(sessionId) ?? { opening: this.make(sessionId, root), indexRoot: undefined };
    this.contexts.delete(sessionId);
    this.contexts.set(sessionId, entry);
    const context = await entry.opening.catch((error) => {
      if (this.contexts.get(sessionId) === entry) this.contexts.delete(sessionId);
      throw error;
    });
    if (entry.indexRoot === undefined) {
      entry.indexRoot = context.workspace.root;
      await this.closeSurplus();
    }
    return context;
  }

  /** Throws once the host is stopping or the session is deleted. Gives the folder that the session works in. */
  requireUsable(sessionId: string): string {
    if (this.isClosed) throw new RpcError('UNAVAILABLE', 'The host is stopping');
    return workFolderOf(this.store.session(sessionId));
  }

  /** Runs work during which the session's context is not closed to make room for another. */
  async keep<T>(sessionId: string, work: () => Promise<T>): Promise<T> {
    this.users.set(sessionId, (this.users.get(sessionId) ?? 0) + 1);
    try {
      return await work();
    } finally {
      const left = (this.users.get(sessionId) ?? 1) - 1;
      if (left > 0) this.users.set(sessionId, left);
      else this.users.delete(sessionId);
    }
  }

  /** Sets the environment of a new turn's commands. Without `env` they get the host's own. */
  setEnvironment(sessionId: string, env: Record<string, string> | undefined): void {
    const view = this.store.viewOf(sessionId);
    if (view) this.environments.set(sessionId, environmentInView(view, env ? withoutSecrets(env) : process.env));
    else if (env) this.environments.set(sessionId, withoutSecrets(env));
    else this.environments.delete(sessionId);
  }

  environmentOf(sessionId: string): Record<string, string> | undefined {
    return this.environments.get(sessionId);
  }

  /** Reads what the model is told of the session's project, without opening its workspace. */
  async surroundings(sessionId: string): Promise<Pick<ToolList, 'instructions' | 'environment' | 'copyOf'>> {
    const session = this.store.session(sessionId);
    const root = workFolderOf(session);
    // A root that was on a damaged line is empty, which as a path would be the host's own folder.
    if (!root) return {};
    const project = new ProjectContext(root, this.privateFolders());
    return whilePaused([root], () => ({
      instructions: project.instructions(),
      environment: project.environment(),
      copyOf: session.isolated ? session.root : undefined,
    }));
  }

  /** Adds to a call's result the instructions of the folders that it touched. One with no details never ran. */
  async withInstructions(sessionId: string, args: unknown, result: ToolResult): Promise<ToolResult> {
    const context = await this.contexts.get(sessionId)?.opening.catch(() => undefined);
    if (!context || Object.keys(result.details ?? {}).length === 0) return result;
    const project = new ProjectContext(context.root, context.allowedFolders.excluded);
    return whilePaused([context.root], () => project.withInstructions(result, args));
  }

  /** Ends the session's shell with its jobs, and deletes its overflow files and what was typed in it. */
  async remove(sessionId: string): Promise<void> {
    this.environments.delete(sessionId);
    await this.closeContext(sessionId);
    await rm(this.overflowDir(sessionId), { recursive: true, force: true });
    eraseInputHistory(this.dataDir, sessionId);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const sessionId of [...this.contexts.keys()]) void this.closeContext(sessionId);
    await Promise.all(this.closings);
  }

  private async make(sessionId: string, root: string): Promise<SessionContext> {
    await this.views.ensure(sessionId);
    const real = throughLinks(root);
    if (real !== root) {
      const cause = `The session's folder ${quoted(root)} now leads through a link to ${quoted(real)}`;
      throw new UnderpinError('UNREADABLE', `${cause}. To work there, start a new session.`);
    }
    const workspace = await openWorkspace(root, { semantic: true, share: true });
    try {
      const excluded = this.privateFolders();
      const overflowDir = this.overflowDir(sessionId);
      const toolbox = await openToolbox(root, {
        workspace,
        excluded,
        overflowDir,
        guardSecrets: true,
        shellInChild: true,
        canAskUser: true,
        projectRoot: this.store.session(sessionId).root,
      });
      const allowedFolders = new AllowedFolders(
        [root],
        excluded.map((folder) => throughLinks(folder)),
      );
      workspace.on('status', (status) => this.notify('workspace.status', { sessionId, root, status }));
      return { root, workspace, toolbox, allowedFolders };
    } catch (error) {
      await workspace.close();
      throw error;
    }
  }

  private privateFolders(): string[] {
    return [this.dataDir, dataFolder(), cacheFolder(), configFolder()];
  }

  /** A fork has its parent's commands in its history but not its shell, which its first command must say. */
  noteFork(parentId: string, forkId: string): void {
    const [parent, fork] = [parentId, forkId].map((id) => new OverflowFolder(this.overflowDir(id)));
    if (parent.wasUsed) fork.markAsUsed();
  }

  overflowDir(sessionId: string): string {
    return join(this.dataDir, 'overflow', sessionId);
  }

  /** Closes the roots that were used longest ago, but none that is in use or has a background job. */
  private async closeSurplus(): Promise<void> {
    const sessionsByRoot = new Map<string, string[]>();
    for (const [sessionId, { indexRoot }] of [...this.contexts].reverse()) {
      if (indexRoot && !sessionsByRoot.get(indexRoot)?.push(sessionId)) sessionsByRoot.set(indexRoot, [sessionId]);
    }
    for (const sessions of [...sessionsByRoot.values()].slice(MAX_OPEN_ROOTS)) {
      const jobs = await Promise.all(sessions.map((sessionId) => this.hasBackgroundJobs(sessionId)));
      // A model that had changed folder would run its turn's next command in the wrong one.
      const isInUse = (sessionId: string) => this.users.has(sessionId) || this.store.hasRunningTurn(sessionId);
      if (jobs.includes(true) || sessions.some(isInUse)) continue;
      for (const sessionId of sessions) void this.closeContext(sessionId);
    }
  }

  private async hasBackgroundJobs(sessionId: string): Promise<boolean> {
    const context = await this.contexts.get(sessionId)?.opening.catch(() => undefined);
    return context?.toolbox.hasBackgroundJobs() ?? false;
  }

  /** Ends the session's shell with its jobs, and closes its workspace. Its next call opens them again. */
  async closeContext(sessionId: string): Promise<void> {
    const entry = this.contexts.get(sessionId);
    if (!entry) return;
    this.contexts.delete(sessionId);
    const close = ({ toolbox, workspace }: SessionContext) => toolbox.close().finally(() => workspace.close());
    // A context that failed to open has nothing to close.
    const closing = entry.opening.then(close, () => {});
    this.closings.add(closing);
    await closing;
    this.closings.delete(closing);
  }
}
