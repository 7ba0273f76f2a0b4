// The handlers of the methods that a client may call. Most pass the request on to the host.

import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { packageVersion } from '../../../base/package-files.js';
import type { RestoreResult } from '../../protocol/change-methods.js';
import { clientMethods, messageEvent } from '../../protocol/client-methods.js';
import { RpcError } from '../../protocol/errors.js';
import type { HostMethods } from '../../protocol/host-methods.js';
import { dispatcher, type ParamsOf, requireVersion } from '../../protocol/methods.js';
import type { Dispatch } from '../../protocol/peer.js';
import { userContentOf } from '../../protocol/prompt-images.js';
import { withoutSecrets } from '../../protocol/secrets.js';
import type { HostSupervisor } from '../children/supervisor.js';
import type { MessageQueue } from '../queue/message-queue.js';
import type { Turns } from '../turns/turns.js';
import type { Broadcaster } from './broadcaster.js';
import type { ConnectedClient } from './client.js';
import { typedFolder } from './typed-folder.js';

export interface ClientServices {
  host: HostSupervisor;
  turns: Turns;
  queue: MessageQueue;
  broadcaster: Broadcaster;
  /** The root of a client that names none. */
  defaultRoot: string;
}

export function clientDispatch(
  { host, turns, queue, broadcaster, defaultRoot }: ClientServices,
  client: ConnectedClient,
): Dispatch {
  const relay =
    <Name extends keyof HostMethods>(method: Name) =>
    (params: ParamsOf<HostMethods[Name]>) =>
      host.request(method, params);
  /** For a method whose result shows the lines of files. */
  const relayFiltered =
    <Name extends keyof HostMethods>(method: Name) =>
    async (params: ParamsOf<HostMethods[Name]>) =>
      client.withoutSecrets(await host.request(method, params));
  const announced = (created: { sessionId: string }) => {
    broadcaster.publishChange({ sessionId: created.sessionId });
    return created;
  };
  const senderIn = (sessionId: string) => ({ ...client.handshake, mcpServers: client.mcpServersIn(sessionId) });
  const withRoot = <Owner extends { root?: string }>(owner: Owner): Owner => ({
    ...owner,
    root: owner.root && resolve(client.handshake?.root ?? defaultRoot, owner.root),
  });
  const restored = <Result extends Pick<RestoreResult, 'message'>>(sessionId: string, result: Result): Result => {
    if (result.message) broadcaster.publish(sessionId, messageEvent(result.message));
    announced({ sessionId });
    return result;
  };
  return dispatcher(clientMethods, {
    'app.handshake': ({ protocolVersion, token: _, root = defaultRoot, env, ...given }) => {
      requireVersion('orchestrator', protocolVersion);
      client.handshake ??= { ...given, root, env: env && withoutSecrets(env) };
      return { protocolVersion, version: packageVersion() };
    },
    'app.info': () => {
      const { model, root = defaultRoot, permissionMode } = client.handshake ?? {};
      const name = model?.provider ? `${model.provider}/${model.id}` : model?.id;
      return { model: name ?? null, version: packageVersion(), root, permissionMode };
    },
    'session.create': async ({ mcpServers, permissionMode = client.handshake?.permissionMode, ...params }) => {
      if (mcpServers && client.handshake?.isRemote) {
        throw new RpcError('FORBIDDEN', 'Only a local client may give MCP servers. Give them to `underpin serve`');
      }
      // The host's own folder is that of whichever terminal came first.
      const root = typedFolder(params.root, client.handshake?.root ?? defaultRoot);
      const created = await host.request('session.create', { ...params, root, permissionMode });
      if (mcpServers) client.sessionServers.set(created.sessionId, mcpServers);
      return announced(created);
    },
    'session.fork': async (params) => announced(await host.request('session.fork', params)),
    'session.update': async (params) => {
      await host.request('session.update', params);
      announced(params);
      return {};
    },
    'session.delete': async ({ sessionId, force }) => {
      await turns.deleteSession(sessionId, force);
      broadcaster.publishChange({ sessionId, deleted: true });
      await queue.erase(sessionId);
      return {};
    },
    'session.list': async (params) => {
      const { sessions } = await host.request('session.list', params);
      return {
        sessions: sessions.map((one) => ({
          ...one,
          ...(turns.isRunning(one.sessionId) && { running: true }),
          ...(queue.isPaused(one.sessionId) && { queuePaused: true }),
        })),
      };
    },
    'session.get': async (params) => {
      const page = await host.request('session.get', params);
      return { ...page, turns: turns.overlay(params.sessionId, page.turns) };
    },
    'session.changes': relay('session.changes'),
    'session.undo': async (params) => restored(params.sessionId, await host.request('session.undo', params)),
    'session.redo': async (params) => restored(params.sessionId, await host.request('session.redo', params)),
    'session.unapplied': relay('session.unapplied'),
    'session.apply': (params) =>
      host.request('session.apply', params).finally(() => announced({ sessionId: params.sessionId })),
    'session.discard': async (params) => restored(params.sessionId, await host.request('session.discard', params)),
    'session.import': async ({ path, permissionMode = client.handshake?.permissionMode, ...params }) => {
      const file = resolve(client.handshake?.root ?? defaultRoot, path);
      const imported = await host.request('session.import', { ...withRoot(params), path: file, permissionMode });
      imported.sessions.forEach(announced);
      return imported;
    },
    'session.search': relay('session.search'),
    'tools.list': relayFiltered('tools.list'),
    'permissions.resolve': relay('permissions.resolve'),
    'mcp.list': ({ sessionId }) =>
      host.request('mcp.list', { sessionId, env: client.handshake?.env, mcpServers: client.mcpServersIn(sessionId) }),
    'mcp.trust': relay('mcp.trust'),
    'grants.list': (params) => host.request('grants.list', withRoot(params)),
    'grants.revoke': (params) => host.request('grants.revoke', withRoot(params)),
    'workspace.open': relay('workspace.open'),
    'workspace.search': relayFiltered('workspace.search'),
    'workspace.reindex': relay('workspace.reindex'),
    'profile.get': relay('profile.get'),
    'turn.start': async ({ sessionId, ...prompt }) => ({
      accepted: true,
      turnId: await turns.start(
        sessionId,
        { ...prompt, env: client.handshake?.env, mcpServers: client.mcpServersIn(sessionId) },
        client.handshake?.model,
      ),
    }),
    'session.compact': async ({ sessionId, instructions, messageId = randomUUID() }) => {
      // The session's MCP servers would stop if this turn did not have them.
      const { model, env, mcpServers } = senderIn(sessionId);
      const prompt = { messageId, text: '', compact: { instructions }, env, mcpServers };
      return { turnId: await turns.start(sessionId, prompt, model) };
    },
    'turn.abort': (turn) => {
      turns.abort(turn);
      return {};
    },
    'queue.add': ({ sessionId, ...prompt }) => {
      // An empty prompt is refused now, and not when its turn comes.
      userContentOf(prompt);
      return queue.add(sessionId, prompt, senderIn(sessionId));
    },
    'queue.remove': ({ sessionId, messageId }) => queue.remove(sessionId, messageId),
    'queue.list': ({ sessionId }) => queue.list(sessionId),
    'queue.resume': ({ sessionId }) => queue.resume(sessionId, senderIn(sessionId)).then(() => ({})),
    'session.subscribe': async ({ sessionId, afterSeq }) => {
      await broadcaster.subscribe(client, sessionId, afterSeq);
      return {};
    },
    'session.unsubscribe': ({ sessionId }) => {
      broadcaster.unsubscribe(client, sessionId);
      return {};
    },
  });
}
