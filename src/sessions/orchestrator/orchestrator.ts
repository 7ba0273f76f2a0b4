// The orchestrator of one data folder. It supervises the host and the sidecar, owns the outbox, and serves clients.

import { once } from 'node:events';
import { homedir } from 'node:os';
import type { Duplex } from 'node:stream';
import { listenLocally } from '../../base/os/local-socket.js';
import { endsWithin, pause } from '../../base/runtime/waiting.js';
import type { AgentMethods } from '../protocol/agent-methods.js';
import { messageEvent } from '../protocol/client-methods.js';
import { type FolderLock, lockFolder } from '../protocol/data-folder.js';
import { RpcError } from '../protocol/errors.js';
import type { HostMethods, HostNotifications } from '../protocol/host-methods.js';
import { endOrphans } from '../protocol/orphans.js';
import type { Dispatch } from '../protocol/peer.js';
import { redact } from '../protocol/secrets.js';
import { Supervisor } from './children/supervisor.js';
import { Broadcaster } from './clients/broadcaster.js';
import { ConnectedClient } from './clients/client.js';
import { clientDispatch } from './clients/client-requests.js';
import { Outbox } from './outbox/outbox.js';
import { MessageQueue } from './queue/message-queue.js';
import type { Timeouts } from './timeouts.js';
import { sidecarDispatch, Turns } from './turns/turns.js';

export interface OrchestratorOptions {
  dataDir: string;
  /** The argv that starts the command line. */
  command: string[];
  warn(message: string): void;
  timeouts: Timeouts;
  /** A turn is about to start, so the sidecar loads beside the host and not after it. */
  expectsTurn?: boolean;
}

export interface CloseOptions {
  /** Called once, if other processes' clients are still there. */
  onWait?(): void;
  /** Stops the wait for them. Their turns are aborted, and one of them takes over. */
  signal?: AbortSignal;
}

export class Orchestrator {
  private readonly options: OrchestratorOptions;
  private readonly lock: FolderLock;
  private readonly outbox: Outbox;
  private readonly host: Supervisor<HostMethods>;
  private readonly sidecar: Supervisor<AgentMethods>;
  private readonly broadcaster: Broadcaster;
  private readonly turns: Turns;
  private readonly queue: MessageQueue;
  private readonly socketClients = new Set<ConnectedClient>();
  private stopListening = (): void => {};

  /** Starts listening at once; requests that need the host wait for it. `close` releases the lock. */
  static async start(options: OrchestratorOptions, lock: FolderLock): Promise<Orchestrator> {
    const { dataDir, timeouts, warn } = options;
    const outbox = await Outbox.open({
      dataDir,
      warn,
      saveMs: timeouts.saveMs,
      readyHost: () => self.host.ready(),
      onSaved: ({ sessionId, turnId, message }, seq) =>
        self.broadcaster.publish(sessionId, messageEvent({ ...message, seq, turnId })),
      onRefused: ({ sessionId, turnId }, text) => {
        // A turn from before a restart may have no subscriber to tell.
        if (!self.turns.find(turnId)) warn(text);
        self.broadcaster.publish(sessionId, { type: 'notice', turnId, text });
      },
    });
    const self: Orchestrator = new Orchestrator(options, lock, outbox);
    try {
      self.stopListening = await listenLocally(dataDir, (socket) => self.acceptSocket(socket));
    } catch (error) {
      await outbox.close();
      throw error;
    }
    self.wakeHost();
    // If it fails, the turn says why.
    if (options.expectsTurn) self.sidecar.ready().catch(() => {});
    self.queue.sweep().catch(({ message }: Error) => warn(message));
    return self;
  }

  private constructor(options: OrchestratorOptions, lock: FolderLock, outbox: Outbox) {
    const { dataDir, command, timeouts, warn } = options;
    const keys = new Set<string>();
    this.options = options;
    this.lock = lock;
    this.outbox = outbox;
    this.host = new Supervisor<HostMethods>({
      name: 'The host',
      argv: [...command, 'host', '--data-dir', dataDir],
      timeouts,
      warn,
      dispatch: (method, params) => fromHost(method, params),
      beforeStart: (signal) => waitForEarlierHost(dataDir, timeouts.earlierHostMs, signal),
      prepare: async (child) => {
        await outbox.drain(child);
        this.broadcaster.onNewHost();
      },
      onDeath: (child) => {
        this.turns.onHostDeath(child);
        this.wakeHost();
      },
      cleanUp: async (child) => (child.hasExitedCleanly ? undefined : endOrphans(dataDir)),
    });
    this.sidecar = new Supervisor<AgentMethods>({
      name: 'The agent sidecar',
      argv: [...command, 'agent'],
      timeouts,
      warn,
      redact: (text) => redact(text, keys),
      dispatch: sidecarDispatch((turnId) => this.turns.find(turnId)),
      onDeath: (child) => this.turns.onSidecarDeath(child),
    });
    const { host, sidecar } = this;
    this.broadcaster = new Broadcaster({ host, snapshot: (...args) => this.turns.snapshot(...args) });
    this.queue = new MessageQueue({ dataDir, host, broadcaster: this.broadcaster, turns: () => this.turns, warn });
    this.turns = new Turns({ host, sidecar, outbox, queue: this.queue, keys, timeouts, broadcaster: this.broadcaster });
    const fromHost = hostNotifications(this.turns, this.broadcaster);
  }

  accept(stream: Duplex): ConnectedClient {
    const { host, turns, queue, broadcaster } = this;
    const client = new ConnectedClient(stream, (client) =>
      clientDispatch({ host, turns, queue, broadcaster, defaultRoot: homedir() }, client),
    );
    broadcaster.add(client);
    return client;
  }

  async close({ onWait, signal = new AbortController().signal }: CloseOptions = {}): Promise<void> {
    if (this.socketClients.size > 0 && !signal.aborted) {
      onWait?.();
      const givenUp = signal.aborted || once(signal, 'abort');
      while (this.socketClients.size > 0 && !signal.aborted)
        await Promise.race([givenUp, [...this.socketClients][0].closed]);
    }
    // In the same step as the last count: whoever connects later is refused, and waits for the lock.
    this.stopListening();
    try {
      await endsWithin(Promise.all([this.queue.close(), this.turns.close()]), 2 * this.options.timeouts.abortGraceMs);
      for (const client of this.broadcaster.clients) client.drop();
      await this.outbox.close();
      await Promise.all([this.sidecar.stop(), this.host.stop()]);
    } finally {
      this.lock.release();
    }
  }

  private acceptSocket(socket: Duplex): void {
    const client = this.accept(socket);
    this.socketClients.add(client);
    client.closed.then(() => this.socketClients.delete(client));
  }

  /** Starts the host ahead of need. If that fails, each request that needs the host says why. */
  private wakeHost(): void {
    this.host.ready().catch(() => {});
  }
}

type Listeners = { [Name in keyof HostNotifications]: (params: HostNotifications[Name]) => void };

/** Routes the host's notifications to clients. Those about a turn that has ended are dropped. */
function hostNotifications(turns: Turns, broadcaster: Broadcaster): Dispatch {
  const listeners: Listeners = {
    'permissions.request': (request) =>
      turns.find(request.turnId)?.publish({ type: 'permission', turnId: request.turnId, request }),
    'permissions.resolved': ({ turnId, requestId, decision }) =>
      turns.find(turnId)?.publish({ type: 'permission.resolved', turnId, requestId, decision }),
    'tools.output': ({ turnId, callId, chunk }) =>
      turns.find(turnId)?.publish({ type: 'output', turnId, callId, chunk }),
    'turn.notice': ({ turnId, text }) => turns.find(turnId)?.publish({ type: 'notice', turnId, text }),
    'workspace.status': (status) => broadcaster.publishStatus(status),
  };
  return (method, params) => Object.hasOwn(listeners, method) && listeners[method as keyof Listeners](params as never);
}

const POLL_MS = 25;

/** Waits for the host of a killed orchestrator to release the folder. Throws `LOCKED` if it stays. */
async function waitForEarlierHost(dataDir: string, ms: number, signal: AbortSignal): Promise<void> {
  for (const deadline = Date.now() + ms; !signal.aborted; await pause(POLL_MS, signal)) {
    try {
      lockFolder(dataDir, 'host').release();
      return;
    } catch (error) {
      if (!(error instanceof RpcError) || error.code !== 'LOCKED' || Date.now() >= deadline) throw error;
    }
  }
}
