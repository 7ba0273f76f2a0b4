// Connects a command to sessions: those of this machine's data folder, or those of a server.
import { dataFolder } from '../../../base/os/app-folders.js';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { underpinCommand } from '../../../base/runtime/own-scripts.js';
import { printable } from '../../../base/runtime/printable.js';
import type { Handshake } from '../../../sessions/protocol/client-connection.js';
import { RpcError } from '../../../sessions/protocol/errors.js';
import type { SessionPage } from '../../../sessions/protocol/host-methods.js';
import { SessionClient } from '../../../sessions/protocol/session-client.js';
import { tokenOf, webSocketTransport } from '../../../sessions/protocol/transports.js';
import { warn } from '../terminal.js';
import type { LocationFlags } from './flags.js';

const REFUSED = 2;

type Connected = { client: SessionClient; leave?(): Promise<void> };

/** Gives the exit status of `work`, or reports a refusal. It never waits for other clients. */
export async function withClient(
  flags: LocationFlags,
  handshake: Handshake,
  work: (client: SessionClient) => Promise<number>,
  onWarning = (message: string) => warn(printable(message)),
): Promise<number> {
  let connected: Connected | undefined;
  try {
    connected =
      flags.remote === undefined ? await local(flags.dataDir, handshake, onWarning) : await remote(flags.remote);
    return await work(connected.client);
  } catch (error) {
    if (!(error instanceof RpcError)) throw error;
    warn(printable(error.message));
    return REFUSED;
  } finally {
    connected?.client.close();
    await connected?.leave?.();
  }
}

async function local(
  dataDir: string | undefined,
  handshake: Handshake,
  onWarning: (message: string) => void,
): Promise<Connected> {
  if (dataDir === '') throw new UnderpinError('INVALID_ARGUMENT', '--data-dir is empty');
  const { attach, localTransport } = await import('../../../sessions/orchestrator/attach.js');
  const attachment = await attach({
    dataDir: dataDir ?? dataFolder(),
    command: underpinCommand(),
    warn: onWarning,
    expectsTurn: handshake.model !== undefined,
    detached: true,
  });
  return { client: new SessionClient({ open: localTransport(attachment), handshake }), leave: attachment.close };
}

async function remote(link: string): Promise<Connected> {
  if (!/^(https?|wss?):\/\//i.test(link) || !URL.canParse(link)) {
    const message = `--remote takes the link that \`underpin serve\` printed, not ${quoted(link.split('#')[0])}`;
    throw new UnderpinError('INVALID_ARGUMENT', message);
  }
  const token = tokenOf(link) || process.env.UNDERPIN_TOKEN;
  if (!token)
    throw new UnderpinError('INVALID_ARGUMENT', 'The link of --remote has no #token=…, and UNDERPIN_TOKEN is not set');
  const { WebSocket } = await import('ws');
  return { client: new SessionClient({ open: webSocketTransport(link, WebSocket), handshake: { token } }) };
}

/** The session with its last message. `name` is its id, or the beginning of only that one. */
export async function findSession(client: SessionClient, name: string): Promise<SessionPage> {
  const { sessions } = await client.request('session.list', {});
  const begun = sessions.map(({ sessionId }) => sessionId).filter((id) => name !== '' && id.startsWith(name));
  if (begun.length > 1 && !begun.includes(name)) {
    throw new RpcError('INVALID_PARAMS', `${begun.length} sessions begin with ${quoted(name)}. Give more of the id`);
  }
  // One that is not listed may still have something to say, such as that its format is newer.
  const sessionId = begun.length === 1 ? begun[0] : name;
  return client.request('session.get', { sessionId, beforeSeq: Number.MAX_SAFE_INTEGER, limit: 1 }).catch((error) => {
    if (error.code !== 'NOT_FOUND' && error.code !== 'INVALID_PARAMS') throw error;
    throw new RpcError('NOT_FOUND', `There is no session ${quoted(name)}. \`underpin sessions\` lists them`);
  });
}
