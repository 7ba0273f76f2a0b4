// Serves the Agent Client Protocol on standard input and output, as a client of the orchestrator.
import { isAbsolute } from 'node:path';
import { Readable, Writable } from 'node:stream';
import {
  type AgentConnection,
  agent,
  type ClientCapabilities,
  type McpServer,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk';
import { throughLinksIfPossible } from '../../base/os/paths.js';
import { packageVersion } from '../../base/package-files.js';
import { quoted, UnderpinError } from '../../base/runtime/errors.js';
import { findModel } from '../../sessions/agent/model-choice.js';
import type { ModelChoice } from '../../sessions/protocol/agent-methods.js';
import type { Handshake } from '../../sessions/protocol/client-connection.js';
import { NO_MODEL_HELP, RpcError } from '../../sessions/protocol/errors.js';
import { MAX_LINE_BYTES } from '../../sessions/protocol/limits.js';
import type { McpServers } from '../../sessions/protocol/mcp.js';
import { SessionClient } from '../../sessions/protocol/session-client.js';
import type { OpenTransport } from '../../sessions/protocol/transports.js';
import { AVAILABLE_COMMANDS, commandIn } from './commands.js';
import { promptOf } from './content.js';
import { type Editor, EditorSession } from './editor-session.js';
import { MODE_OPTION, type ModeState, modeState, parseMode } from './modes.js';

const SESSIONS_PER_PAGE = 100;
const INTERNAL_ERROR = -32603;
const INVALID_PARAMS = -32602;

export interface AcpOptions {
  open: OpenTransport;
  /** Gives the model and the settings. It is asked for each session, so that a change of the settings needs no restart. */
  handshake(): Promise<Handshake>;
  /** Stops it, as the end of input does. */
  signal: AbortSignal;
}

interface OpenRequest {
  cwd: string;
  mcpServers?: McpServer[];
  /** Absent for a new session. */
  sessionId?: string;
}

/** Resolves once the editor has gone, and the turns that it began have ended. */
export async function serveAcp(options: AcpOptions): Promise<void> {
  const sessions = new OpenSessions(options);
  let capabilities: ClientCapabilities = {};
  const open = (request: OpenRequest, replays = false) =>
    sessions.open({ peer: connection.client, capabilities }, request, replays);

  const app = agent({ name: 'underpin' })
    .onRequest('initialize', ({ params }) => {
      capabilities = params.clientCapabilities ?? {};
      return {
        protocolVersion: PROTOCOL_VERSION,
        agentInfo: { name: 'underpin', title: 'Underpin', version: packageVersion() },
        agentCapabilities: {
          loadSession: true,
          promptCapabilities: { image: true, embeddedContext: true },
          mcpCapabilities: { http: true, sse: true },
          sessionCapabilities: { list: {}, resume: {}, close: {}, delete: {} },
        },
        authMethods: [],
      };
    })
    .onRequest('session/new', ({ params }) => explained(() => open(params)))
    .onRequest('session/load', ({ params }) => explained(() => open(params, true)))
    .onRequest('session/resume', ({ params }) => explained(() => open(params)))
    .onRequest('session/list', ({ params }) => explained(() => sessions.list(params.cwd, params.cursor)))
    .onRequest('session/close', ({ params }) => explained(() => sessions.close(params.sessionId)))
    .onRequest('session/delete', ({ params }) => explained(() => sessions.delete(params.sessionId)))
    .onRequest('session/set_mode', ({ params }) =>
      explained(() => sessions.get(params.sessionId).setMode(parseMode(params.modeId))),
    )
    .onRequest('session/set_config_option', ({ params: { sessionId, configId, value } }) =>
      explained(async () => {
        if (configId !== MODE_OPTION) throw new RpcError('INVALID_PARAMS', `There is no option ${quoted(configId)}`);
        const mode = parseMode(value);
        await sessions.get(sessionId).setMode(mode);
        return { configOptions: modeState(mode).configOptions };
      }),
    )
    .onRequest('session/prompt', ({ params, signal }) =>
      explained(async () => {
        const session = sessions.get(params.sessionId);
        const prompt = promptOf(params.prompt);
        return { stopReason: await (commandIn(prompt)?.(session, signal) ?? session.prompt(prompt, signal)) };
      }),
    )
    .onNotification('session/cancel', ({ params }) => sessions.find(params.sessionId)?.cancel());

  const input = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>;
  const connection: AgentConnection = app.connect(
    ndJsonStream(Writable.toWeb(process.stdout), input, { maxMessageBytes: MAX_LINE_BYTES }),
  );
  options.signal.addEventListener('abort', () => connection.close());
  await connection.closed.catch(() => {});
  await sessions.closeAll();
}

class OpenSessions {
  private readonly options: AcpOptions;
  private readonly sessions = new Map<string, EditorSession>();
  private isClosed = false;

  constructor(options: AcpOptions) {
    this.options = options;
  }

  find(sessionId: string): EditorSession | undefined {
    return this.sessions.get(sessionId);
  }

  get(sessionId: string): EditorSession {
    const session = this.sessions.get(sessionId);
    if (!session) throw RequestError.sessionNotFound(sessionId);
    return session;
  }

  async open(editor: Editor, request: OpenRequest, replays: boolean): Promise<ModeState & { sessionId: string }> {
    const { cwd: root } = request;
    if (!isAbsolute(root)) throw new RpcError('INVALID_PARAMS', `cwd must be absolute, not ${quoted(root)}`);
    const own = await this.options.handshake();
    if (!own.model) throw new RpcError('NO_MODEL', NO_MODEL_HELP);
    const mcpServers = { ...own.mcpServers, ...serversOf(request.mcpServers ?? []) };
    const client = new SessionClient({ open: this.options.open, handshake: { ...own, root, mcpServers } });
    try {
      const sessionId = request.sessionId ?? (await client.request('session.create', { root })).sessionId;
      const { session } = await client.request('session.get', { sessionId, limit: 0 }).catch((error: RpcError) => {
        throw error.code === 'NOT_FOUND' ? RequestError.sessionNotFound(sessionId) : error;
      });
      // The user would watch one folder while the agent changed another.
      if (session.root !== throughLinksIfPossible(root)) {
        throw new RpcError('INVALID_PARAMS', `The session works in ${session.root}, and not in ${root}`);
      }
      await this.close(sessionId);
      const opened = new EditorSession(editor, client, session, await windowOf(own.model));
      await opened.follow({ replays });
      if (this.isClosed) throw new RpcError('UNAVAILABLE', 'The editor has gone');
      // Two requests may have opened it at once.
      void this.close(sessionId);
      this.sessions.set(sessionId, opened);
      // An editor drops the updates of a session whose id it has not been told yet.
      setImmediate(() => {
        opened.send({ sessionUpdate: 'available_commands_update', availableCommands: AVAILABLE_COMMANDS });
        if (!session.viewRoot) return;
        const cure = `Its work reaches the project with: underpin sessions apply ${sessionId}`;
        opened.updates.notice(`This session is isolated in ${session.viewRoot}. ${cure}`);
      });
      return { sessionId, ...modeState(opened.session.permissionMode) };
    } catch (error) {
      client.close();
      throw error;
    }
  }

  async list(cwd: string | null | undefined, cursor: string | null | undefined) {
    if (cursor && !/^\d+$/.test(cursor)) throw new RpcError('INVALID_PARAMS', `${quoted(cursor)} is not a cursor`);
    const root = cwd && throughLinksIfPossible(cwd);
    const all = await this.briefly((client) => client.request('session.list', {}));
    const matching = all.sessions.filter((session) => (root ? session.root === root : session.root !== ''));
    const end = Number(cursor ?? 0) + SESSIONS_PER_PAGE;
    return {
      sessions: matching.slice(end - SESSIONS_PER_PAGE, end).map(({ sessionId, root, title, updatedAt }) => {
        return { sessionId, cwd: cwd || root, title: title || undefined, updatedAt: new Date(updatedAt).toISOString() };
      }),
      nextCursor: end < matching.length ? String(end) : undefined,
    };
  }

  async delete(sessionId: string): Promise<void> {
    await this.briefly((client) => client.request('session.delete', { sessionId })).catch((error: RpcError) => {
      if (error.code !== 'NOT_FOUND') throw error;
    });
    await this.close(sessionId);
  }

  async close(sessionId: string): Promise<void> {
    const session = this.sessions.get(sessionId);
    this.sessions.delete(sessionId);
    await session?.close();
  }

  async closeAll(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.sessions.keys()].map((sessionId) => this.close(sessionId)));
  }

  /** For a request that needs no open session, and so no model. */
  private briefly<Result>(work: (client: SessionClient) => Promise<Result>): Promise<Result> {
    const client = new SessionClient({ open: this.options.open });
    return work(client).finally(() => client.close());
  }
}

function serversOf(servers: McpServer[]): McpServers {
  const byName = (pairs: { name: string; value: string }[]) =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  const entries = servers.map((server) =>
    'url' in server
      ? [server.name, { type: server.type, url: server.url, headers: byName(server.headers) }]
      : [server.name, { command: server.command, args: server.args, env: byName(server.env) }],
  );
  return Object.fromEntries(entries);
}

/** The window of a server of the user's own is known only if the user gave it. */
async function windowOf({ contextWindow, provider, id }: ModelChoice): Promise<number | undefined> {
  return contextWindow ?? (provider ? (await findModel(provider, id)).model.contextWindow : undefined);
}

/** Editors show an error's message, where the SDK would put only "Internal error". */
async function explained<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof RpcError || error instanceof UnderpinError)) throw error;
    throw new RequestError(error.code === 'INVALID_PARAMS' ? INVALID_PARAMS : INTERNAL_ERROR, error.message);
  }
}
