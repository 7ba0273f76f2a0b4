// Becomes a data folder's orchestrator, or finds the process that is.
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { resolve } from 'node:path';
import { type Duplex, duplexPair } from 'node:stream';
import { connectLocally } from '../../base/os/local-socket.js';
import { startDetached } from '../../base/os/processes/run-program.js';
import { RUN_AS_RUNTIME } from '../../base/runtime/own-scripts.js';
import { pause } from '../../base/runtime/waiting.js';
import type { ClientMethods } from '../protocol/client-methods.js';
import { type FolderLock, lockFolder } from '../protocol/data-folder.js';
import { RpcError } from '../protocol/errors.js';
import { PROTOCOL_VERSION } from '../protocol/limits.js';
import { linePeer, readLines } from '../protocol/lines.js';
import { withoutSecrets } from '../protocol/secrets.js';
import type { OpenTransport } from '../protocol/transports.js';
import type { CloseOptions, Orchestrator, OrchestratorOptions } from './orchestrator.js';
import { TIMEOUTS, type Timeouts } from './timeouts.js';

export interface AttachOptions extends Omit<OrchestratorOptions, 'timeouts'> {
  timeouts?: Partial<Timeouts>;
  /** An orchestrator that has to be started gets a process of its own, so that this one can leave or be suspended. */
  detached?: boolean;
}

type ElectionOptions = AttachOptions & OrchestratorOptions;

export interface Attachment {
  /** A new connection that speaks `clientMethods`, a line at a time. It takes over if the orchestrator has died. */
  connect(): Promise<Duplex>;
  /** Ends the connections. If this process is the orchestrator, it waits for the other clients, and then stops. */
  close(options?: CloseOptions): Promise<void>;
}

/**
 * This process's role: it is the orchestrator, or holds a connection that keeps another process's from leaving. If it
 * started that process, `left` resolves once the process has stopped, or stays only for others.
 */
type Role =
  | { orchestrator: Orchestrator; keepAlive?: undefined; left?: undefined }
  | { orchestrator?: undefined; keepAlive: Socket; left?: Promise<void> };

const RETRY_MS = 25;
/** What a connection meets while the orchestrator is starting or leaving. */
const NOT_LISTENING: ReadonlySet<string | undefined> = new Set([
  'ENOENT',
  'ECONNREFUSED',
  'ECONNRESET',
  'EAGAIN',
  'UNAVAILABLE',
]);

/** Attaches this process to a data folder's orchestrator, starting one if there is none. Rejects with an `RpcError`. */
export async function attach({ dataDir, timeouts, ...rest }: AttachOptions): Promise<Attachment> {
  const options = { ...rest, dataDir: resolve(dataDir), timeouts: { ...TIMEOUTS, ...timeouts } };
  const connections = new Set<Duplex>();
  let role: Role | undefined = await elect(options);
  let election: Promise<Role> | undefined;
  let closing: Promise<void> | undefined;

  function refuseIfClosed(): void {
    if (closing) throw new RpcError('UNAVAILABLE', 'The attachment is closed');
  }

  function reelect(): Promise<Role> {
    role = undefined;
    election ??= elect(options)
      .then((taken) => (role = taken))
      .finally(() => (election = undefined));
    return election;
  }

  async function open(): Promise<Duplex> {
    for (let isFirstTry = true; ; isFirstTry = false) {
      refuseIfClosed();
      const { orchestrator, keepAlive } = role && !role.keepAlive?.destroyed ? role : await reelect();
      if (orchestrator) return connectInProcess(orchestrator);
      try {
        return await connectLocally(options.dataDir);
      } catch (error) {
        if (!isFirstTry) throw unreachable(options.dataDir, error);
        keepAlive.destroy();
      }
    }
  }

  async function close(closeOptions?: CloseOptions): Promise<void> {
    for (const connection of connections) connection.destroy();
    await election?.catch(() => {});
    // The orchestrator closes its end in turn, and so no longer counts this process when it is told to leave.
    if (role?.left) role.keepAlive.end();
    else role?.keepAlive?.destroy();
    await role?.left;
    await role?.orchestrator?.close(closeOptions);
  }

  return {
    async connect() {
      const connection = await open();
      if (closing) connection.destroy();
      refuseIfClosed();
      connections.add(connection.once('close', () => connections.delete(connection)));
      return connection;
    },
    close: (closeOptions) => (closing ??= close(closeOptions)),
  };
}

/**
 * Starts `underpin orchestrator`, and joins it. That prints a line once it is attached. At the end of its input it stops,
 * or prints another line and stays for its clients.
 */
async function startOwnProcess(options: ElectionOptions): Promise<Role> {
  const { command, dataDir, expectsTurn, warn } = options;
  const [program, ...args] = [...command, 'orchestrator', '--data-dir', dataDir];
  if (expectsTurn) args.push('--expects-turn');
  const child = startDetached(program, args, { ...withoutSecrets(process.env), ...RUN_AS_RUNTIME });
  const gone = once(child, 'close').catch(() => {});
  const nextLine = () => Promise.race([once(child.stdout, 'data'), gone.then(() => undefined)]);
  // If it failed, the election meets the same cause, and names it.
  if (await nextLine()) readLines(child.stderr, (line) => line && warn(line.replace(/^underpin: /, '')));
  const left = nextLine().then(() => {
    for (const handle of [child, child.stdout as Socket, child.stderr as Socket]) handle.unref();
  });
  let role: Role | undefined;
  try {
    role = await elect({ ...options, detached: false });
    return role.keepAlive ? { ...role, left } : role;
  } finally {
    if (role?.keepAlive) role.keepAlive.once('close', () => child.stdin.destroy());
    else child.stdin.destroy();
  }
}

async function elect(options: ElectionOptions): Promise<Role> {
  const { dataDir, timeouts } = options;
  for (const deadline = Date.now() + timeouts.electionMs; ; await pause(RETRY_MS)) {
    const lock = tryLock(dataDir);
    if (!(lock instanceof RpcError)) {
      if (!options.detached) return { orchestrator: await becomeOrchestrator(options, lock) };
      lock.release();
      return startOwnProcess(options);
    }
    try {
      return { keepAlive: await openKeepAlive(dataDir, timeouts.electionMs) };
    } catch (error) {
      const { code } = error as RpcError;
      if (code !== 'TIMED_OUT' && !NOT_LISTENING.has(code)) throw unreachable(dataDir, error);
      if (code === 'TIMED_OUT' || Date.now() >= deadline) {
        throw new RpcError('LOCKED', `${lock.message}, and does not answer. It may be suspended`, { cause: error });
      }
    }
  }
}

function tryLock(dataDir: string): FolderLock | RpcError {
  try {
    return lockFolder(dataDir, 'orchestrator');
  } catch (error) {
    if (error instanceof RpcError && error.code === 'LOCKED') return error;
    throw error;
  }
}

async function becomeOrchestrator(options: OrchestratorOptions, lock: FolderLock): Promise<Orchestrator> {
  try {
    const { Orchestrator } = await import('./orchestrator.js');
    return await Orchestrator.start(options, lock);
  } catch (error) {
    lock.release();
    if (error instanceof RpcError) throw error;
    const message = `Cannot use ${options.dataDir}: ${(error as Error).message}`;
    throw new RpcError('STORAGE_FAILED', message, { cause: error });
  }
}

/** Connects and shakes hands. The answer shows that the orchestrator has counted the connection, and so will stay. */
async function openKeepAlive(dataDir: string, timeoutMs: number): Promise<Socket> {
  const socket = await connectLocally(dataDir);
  const peer = linePeer<ClientMethods>(socket, socket, () => {});
  socket.once('close', () => peer.close('The orchestrator has left'));
  try {
    await peer.request('app.handshake', { protocolVersion: PROTOCOL_VERSION }, timeoutMs);
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

function connectInProcess(orchestrator: Orchestrator): Duplex {
  const [near, far] = duplexPair();
  near.once('close', () => far.destroy());
  // As with a socket, the client hears of the end before the close.
  far.once('close', () => {
    near.push(null);
    setImmediate(() => near.destroy());
  });
  orchestrator.accept(far);
  return near.on('error', () => {});
}

function unreachable(dataDir: string, cause: unknown): RpcError {
  const code = cause instanceof RpcError ? cause.code : 'UNAVAILABLE';
  return new RpcError(code, `Cannot reach the orchestrator of ${dataDir}: ${(cause as Error).message}`, { cause });
}

/** Connects a `SessionClient` to the data folder's orchestrator, or to the next one if that has died. */
export function localTransport(attachment: Attachment): OpenTransport {
  return async ({ onText, onClose }) => {
    const stream = await attachment.connect();
    let cause: string | undefined;
    readLines(stream, (line) => line !== undefined && onText(line));
    stream.on('error', (error) => {
      cause = error.message;
    });
    stream.once('end', () => stream.destroy());
    stream.once('close', () => onClose(cause));
    return { send: (text) => void stream.write(`${text}\n`), close: () => void stream.destroy() };
  };
}
