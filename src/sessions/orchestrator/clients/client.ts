// One client's connection to the orchestrator, with its handshake and backpressure.
import type { Duplex } from 'node:stream';
import { type Deferred, deferred } from '../../../base/runtime/waiting.js';
import type { Handshake } from '../../protocol/client-connection.js';
import type { ClientNotifications } from '../../protocol/client-methods.js';
import { RpcError } from '../../protocol/errors.js';
import { MAX_LINE_BYTES } from '../../protocol/limits.js';
import { linePeer } from '../../protocol/lines.js';
import type { McpServers } from '../../protocol/mcp.js';
import type { MethodTable } from '../../protocol/methods.js';
import type { Dispatch, Peer } from '../../protocol/peer.js';
import { secretsOf } from '../../settings/mcp-secrets.js';
import { SecretFilter } from '../../settings/secret-filter.js';

/** A client that has this much unread is dropped. It loses nothing: it can subscribe again. */
export const MAX_BACKLOG_BYTES = MAX_LINE_BYTES;

export class ConnectedClient {
  /** What the client gave in its first handshake. */
  handshake: (Handshake & { root: string }) | undefined;
  /** The MCP servers that it gave to single sessions, by session. */
  readonly sessionServers = new Map<string, McpServers>();
  readonly closed: Promise<void>;

  private readonly stream: Duplex;
  private readonly peer: Peer<MethodTable, ClientNotifications>;
  private drain: Deferred | undefined;
  private filter: SecretFilter | undefined;

  constructor(stream: Duplex, dispatchFor: (client: ConnectedClient) => Dispatch) {
    const dispatch = dispatchFor(this);
    this.stream = stream;
    this.peer = linePeer(stream, stream, (method, params) => this.serve(dispatch, method, params));
    this.closed = new Promise((resolve) => stream.once('close', () => resolve()));
    const wake = (): void => {
      this.drain?.resolve();
      this.drain = undefined;
    };
    stream.on('drain', wake).once('close', wake);
    stream.once('end', () => this.drop());
  }

  get isOpen(): boolean {
    return !this.stream.destroyed;
  }

  /** The MCP servers of its turns in a session. */
  mcpServersIn(sessionId: string): McpServers {
    return { ...this.handshake?.mcpServers, ...this.sessionServers.get(sessionId) };
  }

  /** Keeps the secrets of `serve`'s MCP servers from a remote client. The host knows them only while a session has them. */
  withoutSecrets<Value>(value: Value): Value {
    if (!this.handshake?.isRemote) return value;
    const servers = Object.values(this.handshake.mcpServers ?? {});
    this.filter ??= new SecretFilter(servers.flatMap(secretsOf));
    return this.filter.json(value);
  }

  /** Sends a notification to a client that has shaken hands. Throws `TOO_LARGE`. */
  notify<Name extends keyof ClientNotifications>(method: Name, params: ClientNotifications[Name]): void {
    this.dropIfStalled();
    if (this.handshake && this.isOpen) this.peer.notify(method, params);
  }

  /** Resolves once the client has read what it was sent, or has gone. */
  async drained(): Promise<void> {
    if (!this.stream.writableNeedDrain) return;
    this.drain ??= deferred();
    await this.drain.promise;
  }

  drop(): void {
    this.peer.close('The client has gone');
    this.stream.destroy();
  }

  private async serve(dispatch: Dispatch, method: string, params: unknown): Promise<unknown> {
    // Yields first, since a client in this process may call from inside a notification, while a change is half made.
    await undefined;
    try {
      if (!this.handshake && method !== 'app.handshake') {
        throw new RpcError('HANDSHAKE_REQUIRED', 'The first request must be app.handshake');
      }
      return await dispatch(method, params);
    } finally {
      this.dropIfStalled();
    }
  }

  private dropIfStalled(): void {
    if (this.stream.writableLength > MAX_BACKLOG_BYTES) this.drop();
  }
}
