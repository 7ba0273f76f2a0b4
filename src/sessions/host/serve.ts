// The host process: it locks the data folder, serves one connection, and stops without leaving anything running.

import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { endsWithin } from '../../base/runtime/waiting.js';
import { lockFolder } from '../protocol/data-folder.js';
import type { HostNotifications } from '../protocol/host-methods.js';
import { linePeer } from '../protocol/lines.js';
import type { MethodTable } from '../protocol/methods.js';
import { endOrphans, markCommands } from '../protocol/orphans.js';
import { ToolCalls } from './calls/tool-calls.js';
import { type HostParts, hostDispatch, hostHandlers } from './handlers.js';
import { McpSessions } from './mcp/mcp-sessions.js';
import { HostOutput, type Notify } from './output.js';
import { Grants } from './permissions/grants.js';
import { PermissionRequests } from './permissions/requests.js';
import { Scheduler } from './scheduler.js';
import { SessionContexts } from './session-contexts.js';
import { SessionStore } from './store/session-store.js';
import { SessionUndo } from './undo/session-undo.js';
import { SessionViews } from './views/session-views.js';

/** How long reads may go on once the host is stopping. */
const READS_MS = 1000;
/** How long the reader has to take the last replies. */
const DRAIN_MS = 5000;

export interface HostOptions {
  /** Absolute. */
  dataDir: string;
  input: Readable;
  output: Writable;
  /** Stops it, as the end of input does. */
  signal: AbortSignal;
  warn(message: string): void;
}

/** Runs the host until it stops. Throws `LOCKED` if another host holds the folder. */
export async function serveHost(options: HostOptions): Promise<void> {
  const { dataDir, warn } = options;
  const output = new HostOutput(options.output);
  const lock = lockFolder(dataDir, 'host');
  try {
    await endOrphans(dataDir);
    const store = await SessionStore.open(dataDir, warn);
    await serveStore(store, output, options);
    await store.close();
  } finally {
    lock.release();
  }
  await endsWithin(output.drained(), DRAIN_MS);
}

async function serveStore(store: SessionStore, output: HostOutput, options: HostOptions): Promise<void> {
  const { dataDir, input, signal, warn } = options;
  const undo = new SessionUndo(dataDir, store, warn);
  await undo.recover();
  const endCommands = markCommands(dataDir);
  const stopping = new AbortController();
  const notify: Notify = (method, params) => peer.notify(method, params);
  const scheduler = new Scheduler(() => output.backpressure());
  const permissions = new PermissionRequests(notify, new Grants(dataDir, (id) => store.session(id).root));
  const views = new SessionViews(dataDir, store, undo, stopping.signal, warn);
  const contexts = new SessionContexts(dataDir, store, notify, views);
  const mcp = new McpSessions(store, contexts, notify);
  const calls = new ToolCalls({ store, undo, mcp, scheduler, permissions, contexts, output, notify, warn });
  const parts = { views, store, undo, mcp, scheduler, permissions, calls, contexts };
  const dispatch = hostDispatch(hostHandlers(parts), stopping.signal, warn);
  const peer = linePeer<MethodTable, HostNotifications>(input, options.output, dispatch);

  const stop = () => stopping.abort();
  // These come after the peer's own listeners, so a last line without its LF is still served.
  for (const event of ['end', 'error', 'close']) input.on(event, stop);
  for (const event of ['error', 'close']) options.output.on(event, stop);
  signal.addEventListener('abort', stop);
  if (!signal.aborted) await once(stopping.signal, 'abort');
  stop();
  output.release();
  await windDown(parts, endCommands);
  await undo.close();
  await views.close();
}

async function windDown({ scheduler, permissions, calls, contexts, mcp }: HostParts, endCommands: () => Promise<void>) {
  calls.abortAll({ spareReads: true });
  permissions.close();
  await endsWithin(scheduler.tools.answered(), READS_MS);
  calls.abortAll({ spareReads: false });
  await Promise.all([contexts.close(), mcp.close()]);
  await Promise.all([endCommands(), scheduler.answered()]);
  // Each answer is a few promises away from being written.
  await setImmediate();
}
