// Runs `underpin run`: connects, opens the session, runs one turn or a conversation, and returns the exit status.

import { existsSync, fstatSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { dataFolder } from '../../../base/os/app-folders.js';
import { throughLinks } from '../../../base/os/paths.js';
import { statusOfSignal } from '../../../base/os/processes/run-program.js';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { endsWithin } from '../../../base/runtime/waiting.js';
import type { ModelFlags } from '../../../sessions/agent/model-choice.js';
import type { Handshake } from '../../../sessions/protocol/client-connection.js';
import type { SessionEvent } from '../../../sessions/protocol/client-methods.js';
import { NO_MODEL_HELP, RpcError } from '../../../sessions/protocol/errors.js';
import type { PermissionMode, Session } from '../../../sessions/protocol/records.js';
import { terminalEnvironment } from '../../../sessions/protocol/secrets.js';
import type { SessionClient } from '../../../sessions/protocol/session-client.js';
import { findSession, withClient } from '../sessions/client.js';
import { defaultsFrom, type LocationFlags, type McpFlags, modelFrom } from '../sessions/flags.js';
import { imageNames, loadTurnImages } from '../sessions/images.js';
import { unappliedNote } from '../sessions/isolated.js';
import { oneLine, toJson } from '../sessions/text.js';
import { OutputClosed, warn } from '../terminal.js';
import { readText, STANDARD_INPUT } from '../text-input.js';
import { StandardStreams } from './display.js';
import { RunOutput } from './output.js';
import { TurnRunner } from './turn.js';

const FAILED = 1;
const UNWRITABLE = 2;
const INTERRUPTED = 3;
/** What a shell reports for a process that SIGPIPE ended. */
const BROKEN_PIPE = 141;
/** How long a conversation that is over waits for a server that has stopped answering. */
const LEAVING_MS = 5000;
/** How long a view's start may take before the user is told of it. */
const QUIET_COPY_MS = 2000;

export interface RunFlags extends ModelFlags, LocationFlags, McpFlags {
  session?: string;
  continue?: boolean;
  isolated?: boolean;
  json?: boolean;
  image?: string[];
  mode?: PermissionMode;
  root?: string;
}

export async function run(prompt: string | undefined, addsInput: boolean, flags: RunFlags): Promise<number> {
  const handshake = flags.remote === undefined ? await localHandshake(flags) : {};
  if (prompt !== undefined) return runTurn(prompt, addsInput, handshake, flags);
  if (isInputRedirected()) return runTurn(STANDARD_INPUT, false, handshake, flags);
  if (flags.json || flags.image)
    throw new UnderpinError('INVALID_ARGUMENT', `${flags.json ? '--json' : '--image'} needs a prompt`);
  if (process.stdin.isTTY && process.stdout.isTTY) return converse(handshake, flags);
  throw new UnderpinError(
    'INVALID_ARGUMENT',
    'A conversation needs a terminal. Give a prompt, or - for standard input',
  );
}

async function runTurn(prompt: string, addsInput: boolean, handshake: Handshake, flags: RunFlags): Promise<number> {
  const text = await promptText(prompt, addsInput);
  const ownRoot = flags.remote === undefined ? flags.root : undefined;
  const { images, names, notes } = await loadTurnImages(prompt, flags.image ?? [], ownRoot ?? '.');
  const [unattached] = [...imageNames(prompt, '.')].filter(([name, isMarked]) => isMarked && !names.includes(name));
  if (unattached && notes.length === 0)
    notes.push(`${quoted(unattached[0])} is not attached. --image attaches any image`);

  /** Aborts the turn. The abort's reason is the exit status. */
  const stop = new AbortController();
  const onFailure = (error: Error): void => {
    if (!stop.signal.aborted && !(error instanceof OutputClosed)) output.warn(error.message);
    stop.abort(error instanceof OutputClosed ? BROKEN_PIPE : UNWRITABLE);
  };
  const streams = new StandardStreams(onFailure, { showsReply: !flags.json });
  const output = new RunOutput(streams);
  const onEvent = flags.json ? (event: SessionEvent) => streams.printLine(toJson(event)) : undefined;
  return withClient(flags, handshake, async (client) => {
    const { session, afterSeq } = await openSession(client, flags, output);
    output.aside(names.map((name) => `attached ${oneLine(name, 4096)}`));
    for (const note of notes) output.warn(note);
    const release = catchOneSignal((name) => {
      stop.abort(statusOfSignal(name));
      if (name === 'SIGINT') output.warn('Aborting the turn. Ctrl-C again leaves at once');
    });
    const request = { sessionId: session.sessionId, afterSeq, text, images, permissionMode: flags.mode };
    const { status } = await new TurnRunner(client, output, stop.signal, onEvent).run(request).finally(release);
    output.aside(await unappliedNote(client, session));
    await output.close();
    return stop.signal.reason ?? (status === 'completed' ? 0 : status === 'failed' ? FAILED : INTERRUPTED);
  });
}

async function converse(handshake: Handshake, flags: RunFlags): Promise<number> {
  const { Conversation } = await import('./conversation/conversation.js');
  const { Screen } = await import('./conversation/screen.js');
  const screen = new Screen();
  const output = new RunOutput(screen);
  const work = async (client: SessionClient): Promise<number> => {
    const { session, model, isNew } = await openSession(client, flags, output);
    const { sessionId } = session;
    const stop = new AbortController();
    const release = catchOneSignal((name) => stop.abort(statusOfSignal(name)));
    const isLocal = flags.remote === undefined;
    const places = { historyFolder: resolve(flags.dataDir ?? dataFolder()), imageFolder: isLocal ? session.root : '.' };
    const options = { client, session, model, screen, output, isLocal, ...places, signal: stop.signal };
    const status = await new Conversation(options).run().finally(release);
    const page =
      client.state === 'open' &&
      (await client.request('session.get', { sessionId, limit: 0 }, LEAVING_MS).catch(() => {}));
    if (isNew && page && page.turns.length === 0) await client.request('session.delete', { sessionId });
    else if (page)
      output.aside([
        ...(await unappliedNote(client, session)),
        `To go on: underpin run --continue, or --session ${oneLine(sessionId)}`,
      ]);
    await output.close();
    return stop.signal.reason ?? status;
  };
  return withClient(flags, handshake, work, (message) => output.warn(message));
}

async function localHandshake(flags: RunFlags): Promise<Handshake> {
  const model = await modelFrom(flags);
  if (!model) throw new UnderpinError('INVALID_ARGUMENT', NO_MODEL_HELP);
  const root = resolve(flags.root ?? '.');
  if (existsSync(root) && statSync(root).isDirectory())
    return { ...(await defaultsFrom(flags)), model, root, env: terminalEnvironment() };
  throw new UnderpinError('NOT_FOUND', `The root ${quoted(root)} is not a folder`);
}

interface OpenedSession {
  session: Session;
  /** Its last message so far. */
  afterSeq: number;
  isNew: boolean;
  model: string;
}

async function openSession(client: SessionClient, flags: RunFlags, output: RunOutput): Promise<OpenedSession> {
  const info = await client.request('app.info', {});
  const { model } = info;
  if (model === null) throw new RpcError('NO_MODEL', `The server cannot run a turn. ${NO_MODEL_HELP}`);
  const announce = ({ sessionId, permissionMode, root, viewRoot }: Session) =>
    output.aside([
      `session ${oneLine(sessionId)} (${oneLine(permissionMode)}) in ${oneLine(root, 4096)}`,
      ...(viewRoot ? [`isolated in ${oneLine(viewRoot, 4096)}`] : []),
    ]);
  // An older server would have dropped the parameter.
  const requireIsolation = ({ sessionId, isolated }: Session): void => {
    if (flags.isolated && !isolated)
      throw new RpcError('INVALID_PARAMS', `The session ${sessionId} is not isolated, and only a new one can be`);
  };
  const { mode: permissionMode } = flags;
  const root = flags.remote === undefined ? resolve(flags.root ?? '.') : (flags.root ?? info.root);

  if (flags.session === undefined && !flags.continue) {
    const { isolated } = flags;
    const creating = client.request('session.create', { root, permissionMode, isolated });
    if (isolated && !(await endsWithin(creating, QUIET_COPY_MS))) output.aside(['Copying the project…']);
    const { session } = await client.request('session.get', { ...(await creating), limit: 0 });
    requireIsolation(session);
    announce(session);
    return { session, afterSeq: 0, isNew: true, model };
  }

  const folder = flags.remote === undefined ? throughLinks(root) : flags.root ? resolve(info.root, root) : root;
  const { session, turns, messages } = await findSession(client, flags.session ?? (await latestIn(client, folder)));
  const { sessionId } = session;
  requireIsolation(session);
  // A turn can only tighten its session's mode, so the flag changes the session's. That must not reach another's turn.
  if (permissionMode && permissionMode !== session.permissionMode) {
    if (turns.some(({ status }) => status === 'running')) {
      throw new RpcError('TURN_OPEN', `The session ${sessionId} is running another turn`);
    }
    await client.request('session.update', { sessionId, permissionMode });
    output.warn(`The session's mode was ${session.permissionMode}, and is ${permissionMode} from now on`);
    session.permissionMode = permissionMode;
  }
  announce(session);
  return { session, afterSeq: messages.at(-1)?.seq ?? 0, isNew: false, model };
}

/** The id of a folder's latest session. One that was only opened does not count, since there is nothing to continue. */
async function latestIn(client: SessionClient, folder: string): Promise<string> {
  const { sessions } = await client.request('session.list', {});
  for (const { sessionId } of sessions
    .filter(({ root }) => root === folder)
    .sort((a, b) => b.updatedAt - a.updatedAt)) {
    const { turns } = await client.request('session.get', { sessionId, limit: 0 });
    if (turns.length > 0) return sessionId;
  }
  throw new RpcError('NOT_FOUND', `There is no session to continue in ${folder}. \`underpin sessions\` lists them all`);
}

/** Returns the prompt. Standard input is read only on request: a pipe that was merely inherited may never end. */
async function promptText(prompt: string, addsInput: boolean): Promise<string> {
  let text = prompt;
  if (prompt === STANDARD_INPUT) text = await readText(STANDARD_INPUT);
  else if (addsInput) text = `${prompt}\n\n${await readText(STANDARD_INPUT)}`;
  else if (isInputRedirected()) warn('Standard input is not read. To send it too, add - after the prompt');
  if (text.trim() === '') throw new UnderpinError('INVALID_ARGUMENT', 'The prompt is empty');
  return text;
}

/** Whether a shell's `|` or `<` gave input. A program that starts this one usually gives it an unused socket. */
function isInputRedirected(): boolean {
  const stats = fstatSync(0);
  return stats.isFIFO() || (stats.isFile() && stats.size > 0);
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;
/** One signal may come twice: from the terminal, and from a shell, `npx` or `timeout` that passes it on. */
const ECHO_MS = 200;

/**
 * Gives the next signal that would end the process to `onSignal`. A later one ends it as usual, except for SIGHUP:
 * a terminal that closes sends several. Returns the way to stop waiting.
 */
export function catchOneSignal(onSignal: (name: NodeJS.Signals) => void): () => void {
  let isCaught = false;
  const release = (): void => {
    for (const name of STOP_SIGNALS) process.off(name, listener);
  };
  const listener = (name: NodeJS.Signals): void => {
    if (isCaught) return;
    isCaught = true;
    setTimeout(release, ECHO_MS).unref();
    onSignal(name);
  };
  for (const name of [...STOP_SIGNALS, 'SIGHUP']) process.on(name, listener);
  return () => {
    if (!isCaught) release();
  };
}
