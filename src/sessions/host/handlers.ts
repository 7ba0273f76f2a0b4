// The host's request handlers. Each shows what it waits behind in the scheduler; the others never wait.

import { packageVersion } from '../../base/package-files.js';
import { type ErrorCode, UnderpinError } from '../../base/runtime/errors.js';
import { getWorkProfile } from '../../base/runtime/work-profile.js';
import { listTools } from '../../tools/table.js';
import { RpcError, type RpcErrorCode } from '../protocol/errors.js';
import { type HostMethods, hostMethods } from '../protocol/host-methods.js';
import { dispatcher, type Handlers, requireVersion } from '../protocol/methods.js';
import type { Dispatch } from '../protocol/peer.js';
import type { ToolCalls } from './calls/tool-calls.js';
import { requireSandboxFor } from './confinement.js';
import type { McpSessions } from './mcp/mcp-sessions.js';
import type { PermissionRequests } from './permissions/requests.js';
import type { Scheduler } from './scheduler.js';
import { Searches } from './searches.js';
import type { SessionContext, SessionContexts } from './session-contexts.js';
import type { NewSession, SessionStore } from './store/session-store.js';
import type { SessionUndo } from './undo/session-undo.js';
import type { SessionViews } from './views/session-views.js';

export interface HostParts {
  store: SessionStore;
  scheduler: Scheduler;
  permissions: PermissionRequests;
  calls: ToolCalls;
  contexts: SessionContexts;
  views: SessionViews;
  mcp: McpSessions;
  undo: SessionUndo;
}

/** The requests that name no session keep an order among themselves. */
const NO_SESSION = '';
/** A search may have much to index first, so nothing else waits behind one. */
const SEARCHES = 'searches';
const IMPORTS = 'imports';

export function hostHandlers({
  store,
  scheduler,
  permissions,
  calls,
  mcp,
  undo,
  contexts,
  views,
}: HostParts): Handlers<HostMethods> {
  const searches = new Searches();
  const stored =
    <Params extends object, Result>(handler: (params: Params) => Result | Promise<Result>) =>
    (params: Params) =>
      scheduler.runStorage((params as { sessionId?: string }).sessionId ?? NO_SESSION, () => handler(params));
  const sandboxTerms = (sessionId: string) => ({
    confined: store.session(sessionId).permissionMode === 'confined',
    canAskUser: true,
  });
  const inContext = <Result>(sessionId: string, work: (context: SessionContext) => Promise<Result>) =>
    scheduler.tools.hold(sessionId, () =>
      contexts.keep(sessionId, async () => {
        const context = await scheduler.inOrder(sessionId, () => contexts.open(sessionId));
        return work(context).catch((error) => {
          // If the context was closed under the work, the reason for that is the better error.
          contexts.requireUsable(sessionId);
          throw error;
        });
      }),
    );
  const leaveView = async (sessionId: string) => {
    await Promise.all([mcp.remove(sessionId), contexts.closeContext(sessionId)]);
  };

  return {
    'app.handshake': ({ protocolVersion }) => {
      requireVersion('host', protocolVersion);
      return { protocolVersion, version: packageVersion() };
    },

    'session.create': async (params) => {
      // Only this mode waits, so that other requests keep their order.
      if (params.permissionMode === 'confined') await requireSandboxFor('confined', () => params.root);
      const save = (made?: NewSession) => scheduler.runStorage(NO_SESSION, () => store.create(params, made));
      // No other request waits while the project is copied.
      return params.isolated ? scheduler.storage.hold(NO_SESSION, () => views.create(params.root, save)) : save();
    },
    'session.import': (params) =>
      scheduler.runStorage(IMPORTS, async () =>
        (await import('./import/import-session.js')).importSession(store, params),
      ),
    'session.list': stored(() => store.list()),
    'session.get': stored((params) => store.get(params)),
    'session.search': (params) => scheduler.runStorage(SEARCHES, () => store.search(params)),
    'session.fork': stored(async (params) => {
      // A kill may have kept an undo out of the transcript, and the fork gets only that.
      await undo.tellModel(params.sessionId);
      const fork = await views.fork(params.sessionId, (made) => store.fork(params, made));
      contexts.noteFork(params.sessionId, fork.sessionId);
      if (store.viewOf(fork.sessionId)) mcp.noteCopiedWork(params.sessionId, fork.sessionId);
      return fork;
    }),
    'session.update': stored(async (params) => {
      await requireSandboxFor(params.permissionMode, () => store.session(params.sessionId).root);
      await store.update(params);
      permissions.reconsider(params.sessionId);
      return {};
    }),
    'session.delete': stored(async (params) => {
      const root = undo.rootIfAny(params.sessionId);
      if (!params.force) await views.requireApplied(params.sessionId);
      const removeFiles = async () => {
        await contexts.remove(params.sessionId);
        await undo.remove(params.sessionId, root);
      };
      // The transcript goes last: after a kill in between, the session is still there to be deleted again.
      await views.remove(params.sessionId, () => leaveView(params.sessionId));
      if (root !== undefined && !store.hasRunningTurn(params.sessionId)) await removeFiles();
      await store.delete(params);
      calls.abortUnderWay(params);
      calls.forget(params.sessionId);
      permissions.forget(params.sessionId);
      await mcp.remove(params.sessionId);
      // Calls that were still under way may have written more.
      await removeFiles();
      return {};
    }),
    'session.checkDelete': stored(({ sessionId }) => views.requireApplied(sessionId).then(() => ({}))),
    'session.unapplied': ({ sessionId }) => scheduler.storage.hold(sessionId, () => views.unapplied(sessionId)),
    'session.apply': stored(({ sessionId, force }) => {
      views.requireIdle(sessionId);
      mcp.noteCopiedWork(sessionId);
      return views.apply(sessionId, force);
    }),
    'session.discard': stored(async ({ sessionId }) => {
      await undo.tellModel(sessionId);
      views.requireIdle(sessionId);
      await undo.remove(sessionId, undo.rootIfAny(sessionId));
      await views.remove(sessionId, () => leaveView(sessionId));
      return { message: await views.tellOfDiscard(sessionId) };
    }),
    'session.beginTurn': stored(async ({ env, mcpServers, ...params }) => {
      await views.ensure(params.sessionId);
      const { root, permissionMode } = store.session(params.sessionId);
      await requireSandboxFor(params.permissionMode ?? permissionMode, () => root);
      await undo.tellModel(params.sessionId);
      const begun = await store.beginTurn(params);
      if (!begun.duplicate) contexts.setEnvironment(params.sessionId, env);
      if (!begun.duplicate) mcp.beginTurn({ sessionId: params.sessionId, turnId: begun.turnId }, { env, mcpServers });
      return begun;
    }),
    'session.appendMessage': stored((params) => store.appendMessage(params)),
    'session.findMessage': stored((params) => store.findMessage(params)),
    'session.checkpoint': stored((params) => store.checkpoint(params)),
    'session.endTurn': stored(async (params) => {
      calls.abortUnderWay({ sessionId: params.sessionId, turnId: params.turnId });
      await undo.endTurn(params);
      return store.endTurn(params);
    }),
    // Diffs can take long, so a running turn's messages do not wait behind them.
    'session.changes': async (params) => {
      const { sessionId, turn, turnId, path, diffs = true } = params;
      const changes = await scheduler.runStorage(`changes ${sessionId}`, async () => undo.changes(params));
      if (!diffs || (turn ?? turnId ?? path) !== undefined) return changes;
      const unlisted = await scheduler.storage.hold(sessionId, () => views.notesOnUnlisted(sessionId, changes.files));
      return { ...changes, notes: [...changes.notes, ...unlisted] };
    },
    'session.undo': stored((params) => undo.restore('undo', params)),
    'session.redo': stored((params) => undo.restore('redo', params)),

    'tools.list': async ({ sessionId }) =>
      sessionId === undefined
        ? { tools: listTools().map(({ name, description, inputSchema }) => ({ name, description, inputSchema })) }
        : {
            tools: [...listTools(sandboxTerms(sessionId)), ...(await mcp.tools(sessionId))],
            serverInstructions: mcp.instructions(sessionId),
            ...mcp.hideSecrets(sessionId, await contexts.surroundings(sessionId)),
          },
    'tools.execute': async ({ name, args, ...key }) => {
      const result = await contexts.withInstructions(key.sessionId, args, await calls.execute(key, name, args));
      if (!('instructions' in result)) return result;
      return { ...result, instructions: mcp.hideSecrets(key.sessionId, result.instructions) };
    },
    'tools.abort': (scope) => {
      calls.abort(scope);
      return {};
    },
    'tools.outcome': stored((key) => calls.outcome(key)),
    'permissions.resolve': async ({ requestId, decision }) => {
      await permissions.resolve(requestId, decision);
      return {};
    },
    'grants.list': stored((owner) => permissions.grants.list(owner)),
    'grants.revoke': stored(({ grantId, ...owner }) => permissions.grants.revoke(owner, grantId).then(() => ({}))),

    'mcp.list': stored(({ sessionId, ...client }) => mcp.status(sessionId, client)),
    'mcp.trust': stored((params) => mcp.trust(params).then(() => ({}))),

    'workspace.open': ({ sessionId }) =>
      inContext(sessionId, async ({ root, workspace, toolbox }) => {
        toolbox.requireFolder();
        return { root, indexRoot: workspace.root, status: workspace.status };
      }),
    'workspace.search': (params) =>
      searches.run(params, (search, signal) =>
        inContext(params.sessionId, ({ toolbox }) =>
          scheduler.runSearch(
            params.sessionId,
            async () => mcp.hideSecrets(params.sessionId, await search(toolbox)),
            signal,
          ),
        ),
      ),
    // It only waits for the workspace, which does one such job at a time, so it takes no permit.
    'workspace.reindex': ({ sessionId }) =>
      inContext(sessionId, ({ workspace }) => workspace.reindex().then(() => ({}))),
    'profile.get': stored(({ lastSeconds }) => getWorkProfile(lastSeconds)),
  };
}

const RPC_CODES: Record<ErrorCode, RpcErrorCode> = {
  NOT_FOUND: 'NOT_FOUND',
  UNREADABLE: 'FORBIDDEN',
  UNWRITABLE: 'STORAGE_FAILED',
  INVALID_ARGUMENT: 'INVALID_PARAMS',
  INVALID_PATTERN: 'INVALID_PARAMS',
  LIMIT_EXCEEDED: 'TOO_LARGE',
  KERNEL_UNAVAILABLE: 'UNAVAILABLE',
  GRAMMAR_UNAVAILABLE: 'UNAVAILABLE',
  TERMINAL_UNAVAILABLE: 'UNAVAILABLE',
  ISO_UNAVAILABLE: 'UNAVAILABLE',
  SANDBOX_UNAVAILABLE: 'UNAVAILABLE',
  CLOSED: 'UNAVAILABLE',
  WORKER_FAILED: 'INTERNAL',
  CONFLICT: 'BUSY',
};

/** The most characters that waiting and running requests may hold. Past it the heap would run out. */
const MAX_HELD = 512 << 20;
/** A request up to this long is taken all the same, so that an abort or an answer is never refused. */
const SHORT_REQUEST = 1 << 15;

/** Serves nothing before the handshake, or once `stopping` is aborted. Every failure leaves with a stable code. */
export function hostDispatch(
  handlers: Handlers<HostMethods>,
  stopping: AbortSignal,
  warn: (message: string) => void,
): Dispatch {
  const dispatch = dispatcher(hostMethods, handlers);
  let hasShakenHands = false;
  let held = 0;
  return async (method, params, length = 0) => {
    held += length;
    try {
      if (stopping.aborted) throw new RpcError('UNAVAILABLE', 'The host is stopping');
      if (!hasShakenHands && method !== 'app.handshake') {
        throw new RpcError('HANDSHAKE_REQUIRED', 'The first request must be the handshake, app.handshake');
      }
      if (held > MAX_HELD && length > SHORT_REQUEST) {
        throw new RpcError('BUSY', 'Too many large requests are waiting. Try again when some have been answered');
      }
      // The handshake is done when this returns, in time for a request that came in the same chunk.
      const answer = dispatch(method, params);
      hasShakenHands = true;
      return await answer;
    } catch (error) {
      if (error instanceof UnderpinError) throw new RpcError(RPC_CODES[error.code], error.message);
      if (!(error instanceof RpcError)) warn(`${method} failed: ${(error as Error).stack}`);
      throw error;
    } finally {
      held -= length;
    }
  };
}
