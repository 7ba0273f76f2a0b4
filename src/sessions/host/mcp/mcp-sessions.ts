// Keeps each session's MCP servers, and stops those of sessions that are no longer in use. Sessions share no server, since
// one may have state, as a browser does.
import { OverflowFolder } from '../../../tools/shell/overflow-folder.js';
import type { Toolbox } from '../../../tools/toolbox.js';
import { noteConfinedWork } from '../../../tools/trust-records.js';
import type { PreparedCall, ToolListing } from '../../../tools/types.js';
import { RpcError } from '../../protocol/errors.js';
import { MCP_PREFIX } from '../../protocol/limits.js';
import type { McpStatus } from '../../protocol/mcp.js';
import type { TurnKey } from '../../protocol/records.js';
import { withoutSecrets } from '../../protocol/secrets.js';
import { workFolderOf } from '../../protocol/view-work.js';
import { FILE_NAME, noteEdits, readProjectServers, revokeTrust, setTrust } from '../../settings/project-servers.js';
import type { Notify } from '../output.js';
import type { SessionContexts } from '../session-contexts.js';
import type { SessionStore } from '../store/session-store.js';
import { HIDDEN_NOTE, hidingSecrets, PlaceholderGuard } from './hiding.js';
import { type ClientServers, SessionServers } from './session-servers.js';

/** How long a session's servers stay after its last turn began, unless that still runs. */
export const IDLE_MS = 60 * 60_000;
/** How many sessions with no running turn keep their servers. */
const MAX_IDLE_SESSIONS = 8;
/** The tools that show only the file that their arguments name. */
const FILE_TOOLS = ['read', 'edit', 'write'];

interface Entry {
  servers: SessionServers;
  guard: PlaceholderGuard;
  turnId: string;
  idleTimer: NodeJS.Timeout;
}

export class McpSessions {
  private readonly store: SessionStore;
  private readonly contexts: SessionContexts;
  private readonly notify: Notify;
  /** From the least to the most recently used. */
  private readonly sessions = new Map<string, Entry>();
  private readonly closings = new Set<Promise<void>>();
  private isClosed = false;

  constructor(store: SessionStore, contexts: SessionContexts, notify: Notify) {
    this.store = store;
    this.contexts = contexts;
    this.notify = notify;
  }

  beginTurn({ sessionId, turnId }: TurnKey, client: ClientServers): void {
    const earlier = this.sessions.get(sessionId);
    const servers = this.isClosed ? undefined : this.serversOf(sessionId);
    if (!servers) return;
    clearTimeout(earlier?.idleTimer);
    const onIdle = () => (this.store.hasRunningTurn(sessionId) ? idleTimer.refresh() : this.remove(sessionId));
    const idleTimer: NodeJS.Timeout = setTimeout(onIdle, IDLE_MS).unref();
    this.sessions.delete(sessionId);
    const guard = earlier?.guard ?? new PlaceholderGuard(() => this.hasHidden(sessionId));
    this.sessions.set(sessionId, { servers, guard, turnId, idleTimer });
    servers.beginTurn(withoutKeys(client));
    const idle = [...this.sessions].filter(([id, entry]) => entry.servers.hasServers && !this.store.hasRunningTurn(id));
    for (const [id] of idle.slice(0, -MAX_IDLE_SESSIONS)) void this.remove(id);
  }

  /** The tools of the session's latest turn. The user is told of each server that is missing. */
  async tools(sessionId: string): Promise<ToolListing[]> {
    const entry = this.sessions.get(sessionId);
    if (!entry) return [];
    const { tools, notices } = await entry.servers.list();
    for (const text of notices) this.notify('turn.notice', { sessionId, turnId: entry.turnId, text });
    return tools;
  }

  instructions(sessionId: string): string | undefined {
    return this.sessions.get(sessionId)?.servers.instructions();
  }

  /** Prepares a call of an MCP tool, or one of the toolbox whose result shows no server's secret. */
  async prepare(sessionId: string, toolbox: Toolbox, name: string, args: unknown): Promise<PreparedCall> {
    const { servers, guard } = this.sessions.get(sessionId) ?? {};
    if (!servers || !guard) return toolbox.prepare(name, args);
    const filter = servers.filter(!FILE_TOOLS.includes(name) || JSON.stringify(args ?? '').includes(FILE_NAME));
    const isMcp = name.startsWith(MCP_PREFIX);
    const prepared = isMcp ? servers.prepare(name, args) : hidingSecrets(await toolbox.prepare(name, args), filter);
    await guard.check(prepared, filter);
    return prepared;
  }

  /** For the parts of the session's files that a search or the model is shown. */
  hideSecrets<Value>(sessionId: string, value: Value): Value {
    return this.serversOf(sessionId)?.filter(true).json(value) ?? value;
  }

  status(sessionId: string, client: ClientServers): McpStatus {
    return this.serversOf(sessionId)?.status(withoutKeys(client)) ?? { servers: [] };
  }

  async trust({ sessionId, trusted, digest }: { sessionId: string; trusted: boolean; digest?: string }): Promise<void> {
    const { root } = this.store.session(sessionId);
    if (trusted) {
      const view = this.store.viewOf(sessionId);
      const found = root ? readProjectServers(root, { view }) : undefined;
      if (!found) throw new RpcError('NOT_FOUND', "The session's project has no .mcp.json");
      if (digest !== undefined && digest !== found.project.digest) {
        throw new RpcError('INVALID_PARAMS', `${found.project.path} has changed since it was shown. Look at it again`);
      }
      setTrust(found, view);
    } else if (root) revokeTrust(root);
    for (const { servers } of this.sessions.values()) servers.refresh();
  }

  /** Call it before a session writes files that the user was not asked about. */
  noteEdits(sessionId: string, files: string[]): void {
    const session = this.store.session(sessionId);
    noteEdits(session.root, workFolderOf(session), files);
  }

  /** Call it before the work in a session's view reaches the project, or the view of its fork. */
  noteCopiedWork(sessionId: string, forkId?: string): void {
    const session = this.store.session(sessionId);
    const folder = forkId ? workFolderOf(this.store.session(forkId)) : session.root;
    if (this.store.usesSandbox(sessionId)) noteConfinedWork(session.root, folder);
    noteEdits(session.root, folder, { from: workFolderOf(session) });
  }

  async remove(sessionId: string): Promise<void> {
    const entry = this.sessions.get(sessionId);
    if (!entry) return;
    this.sessions.delete(sessionId);
    clearTimeout(entry.idleTimer);
    const closing = entry.servers.close();
    this.closings.add(closing);
    await closing;
    this.closings.delete(closing);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const sessionId of [...this.sessions.keys()]) void this.remove(sessionId);
    await Promise.all(this.closings);
  }

  /** Whether a result in the session's transcript has a secret hidden. The server may be gone, but the model remembers. */
  private async hasHidden(sessionId: string): Promise<boolean> {
    for (let afterSeq = 0; ; ) {
      const { messages } = await this.store.get({ sessionId, afterSeq });
      if (messages.length === 0) return false;
      if (messages.some(({ role, content }) => role === 'tool' && JSON.stringify(content).includes(HIDDEN_NOTE)))
        return true;
      afterSeq = messages[messages.length - 1].seq;
    }
  }

  private serversOf(sessionId: string): SessionServers | undefined {
    return this.sessions.get(sessionId)?.servers ?? this.make(sessionId);
  }

  /** Returns undefined for a session whose root was on a damaged line. */
  private make(sessionId: string): SessionServers | undefined {
    const { root } = this.store.session(sessionId);
    const overflow = new OverflowFolder(this.contexts.overflowDir(sessionId));
    const view = this.store.viewOf(sessionId);
    return root ? new SessionServers({ root, view, overflow }) : undefined;
  }
}

function withoutKeys({ mcpServers, env }: ClientServers): ClientServers {
  return { mcpServers, env: env && withoutSecrets(env) };
}
