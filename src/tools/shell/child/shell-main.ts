// The child process that runs one toolbox's shell. It serves its parent's messages, and ends when its input closes.
import { once } from 'node:events';
import { copyFileSync, mkdirSync, statSync, writeSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { UnderpinError } from '../../../base/runtime/errors.js';
import { type Deferred, deferred } from '../../../base/runtime/waiting.js';
import { type Act, ownActivity } from '../../../engines/files/shell-activity.js';
import { TREE_INDEX } from '../../../engines/files/tree-index.js';
import { observeSessions } from '../../../engines/process/family.js';
import {
  type AdoptJob,
  INHERITED,
  IS_SECRET,
  type JobHandle,
  ON_LEFT_RUNNING,
  ON_TERMINAL,
  REFUSE_PROGRAM,
} from '../../../engines/shell/private-options.js';
import { ShellSession } from '../../../engines/shell/shell-session.js';
import type { Workspace } from '../../../engines/workspace/open-workspace.js';
import { framed, receive } from '../../../engines/workspace/sharing/protocol.js';
import { SecretFiles } from '../../paths/secret-files.js';
import { refuseEditor } from '../unattended.js';
import type { FromChild, RunRequest, ShellSetup, ToChild, Variables } from './messages.js';

/** `REPLY_DESCRIPTOR`, whose module would load zod. */
const REPLIES: typeof import('./messages.js').REPLY_DESCRIPTOR = 3;
/** A job can be stopped after its end, since its children may outlive it. The parent forgets old ones too. */
const MAX_KEPT_JOBS = 1000;
/** How much of a run's output goes without backpressure, which spares a short command a round trip. */
const FREE_OUTPUT_LENGTH = 16 << 10;

const jobs = new Map<number, JobHandle>();
const questions = new Map<number, Deferred<unknown>>();
const acts = new WeakMap<Act, number>();
let setup: ShellSetup;
let shell: ShellSession | undefined;
let secrets: SecretFiles | undefined;
let inherited: Variables | undefined;
let delivery: Deferred | undefined;
let lastQuestion = 0;
let lastAct = 0;
/** The act that ended last, if the parent has yet to be told. */
let ended: Act | undefined;
let isFlushDue = false;

/** It blocks while the parent is behind, so that a job which writes without end fills no memory. */
function send(...messages: FromChild[]): void {
  if (ended) messages.unshift({ type: 'actEnded', id: acts.get(ended) as number, until: ended.until as number });
  ended = undefined;
  const bytes = Buffer.concat(messages.map(framed));
  try {
    for (let at = 0; at < bytes.length; ) at += writeSync(REPLIES, bytes, at);
  } catch {
    // The parent has gone, so the input is about to close.
  }
}

/** An end goes with the next message, so that a loop which writes one file again and again is told as one write. */
function passOn(act: Act): void {
  if (act.until !== undefined) {
    send();
    ended = act;
    if (!isFlushDue) setImmediate(flush);
    isFlushDue = true;
  } else if (ended && ended.path === act.path && ended.until === act.found?.ctimeMs && !act.source) {
    acts.set(act, acts.get(ended) as number);
    ended = undefined;
  } else {
    acts.set(act, ++lastAct);
    send({ type: 'act', id: lastAct, act });
  }
}

function flush(): void {
  isFlushDue = false;
  send();
}

/** Stands for the parent's workspace, of which the shell uses only the index. */
const workspace = {
  [TREE_INDEX]: {
    root: '',
    ask(kind: 'walk', query: unknown, cancellation: { onStop(listener: () => void): () => void }) {
      const [id, answer] = [++lastQuestion, deferred<unknown>()];
      questions.set(id, answer);
      send({ type: 'ask', id, kind, query });
      const leave = cancellation.onStop(() => answer.resolve(undefined));
      return answer.promise.finally(() => {
        leave();
        questions.delete(id);
      });
    },
  },
} as unknown as Workspace;

function adopt(id: number): AdoptJob {
  return (handle) => {
    jobs.set(id, handle);
    void handle.ended.then((exitCode) => {
      send({ type: 'jobEnded', id, exitCode });
      if (jobs.size > MAX_KEPT_JOBS) jobs.delete(id);
    });
    send({ type: 'job', id, hasTerminal: handle.write !== undefined });
    return (text) => send({ type: 'jobOutput', id, text });
  };
}

async function run(session: ShellSession, id: number, request: RunRequest): Promise<void> {
  const { command, cwd, env, terminal } = request;
  if (request.inherited !== undefined) inherited = request.inherited ?? undefined;
  if (setup.guardsSecrets) secrets = new SecretFiles(setup.cwd);
  const kind = terminal
    ? { [ON_TERMINAL]: { ...terminal, onStart: adopt(id) } }
    : { [REFUSE_PROGRAM]: refuseEditor, [ON_LEFT_RUNNING]: adopt(id) };
  let length = 0;
  const onChunk = (_error: unknown, text: string) => {
    length += text.length;
    delivery = length > FREE_OUTPUT_LENGTH ? deferred() : undefined;
    send({ type: 'output', text, waits: delivery !== undefined });
    return delivery?.promise;
  };
  try {
    const options = { command, cwd, env, [INHERITED]: inherited, ...kind };
    const { exitCode, workingDir, engine } = await session.run(options, onChunk, false);
    send({ type: 'result', exitCode, workingDir, engine, stopsAtFailure: session.stopsAtFailure });
  } catch (error) {
    const code = error instanceof UnderpinError ? error.code : undefined;
    send({ type: 'error', text: String((error as Error).message), code });
  }
}

/** The parent accepts the connections, from outside the sandbox. It closes Node's channel once it has the server. */
async function handOverListener(port: number): Promise<void> {
  const listener = createServer().listen(port, '127.0.0.1');
  await once(listener, 'listening');
  process.send?.('listener', listener);
  await once(process, 'disconnect');
  listener.close();
}

function copyIfNewer([from, to]: [string, string]): void {
  try {
    if (statSync(from).mtimeMs <= (statSync(to, { throwIfNoEntry: false })?.mtimeMs ?? -1)) return;
    mkdirSync(dirname(to), { recursive: true });
    copyFileSync(from, to);
  } catch {
    // The user does not have it either, so its program will fetch it.
  }
}

const HANDLERS: { [Type in ToChild['type']]: (message: Extract<ToChild, { type: Type }>) => unknown } = {
  async setup(message) {
    setup = message;
    if (setup.proxyPort) await handOverListener(setup.proxyPort);
    setup.copies?.forEach(copyIfNewer);
    const isSecret = (path: string) => secrets?.has(path) ?? false;
    shell = new ShellSession({ workspace, [IS_SECRET]: isSecret }, setup.environment, process.cwd());
    try {
      await shell.run({ command: 'unset OLDPWD', cwd: setup.cwd }, undefined, false);
      send({ type: 'ready' });
    } catch (error) {
      if (!(error instanceof UnderpinError)) throw error;
      send({ type: 'error', text: error.message, code: error.code });
    }
  },
  run: (message) => shell && run(shell, message.id, message),
  abort: () => shell?.stopRuns(),
  more: () => delivery?.resolve(),
  async stop({ id }) {
    await jobs.get(id)?.stop();
    send({ type: 'stopped', id });
  },
  type: ({ id, text }) => jobs.get(id)?.write?.(text),
  answer: ({ id, answer }) => questions.get(id)?.resolve(answer),
};

async function close(): Promise<void> {
  shell?.stopRuns();
  await shell?.idle();
  await Promise.all([shell?.close(), ...[...jobs.values()].map((job) => job.write && job.stop())]);
  process.exit();
}

observeSessions((id, event) => send({ type: 'session', id, event }));
ownActivity.follow(passOn);
// Node would open its debugger on this signal.
process.on('SIGUSR1', () => {});
receive(process.stdin, (message) => (HANDLERS[(message as ToChild).type] as (message: unknown) => void)(message));
process.stdin.on('error', () => {}).on('close', close);
