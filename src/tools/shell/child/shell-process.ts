// One child process that runs a shell, as its parent sees it: its runs, its jobs, its questions to the index, and its end.
import type { Readable } from 'node:stream';
import { HAS_POSIX_PROCESSES } from '../../../base/os/platform.js';
import { type PipedProgram, startWithPipes } from '../../../base/os/processes/run-program.js';
import { type Cancellation, withCancellation } from '../../../base/runtime/cancellation.js';
import { UnderpinError } from '../../../base/runtime/errors.js';
import { helperEnvironment } from '../../../base/runtime/helpers/helper-process.js';
import { scriptCommand } from '../../../base/runtime/own-scripts.js';
import { type Deferred, deferred, endsWithin } from '../../../base/runtime/waiting.js';
import type { TreeIndex } from '../../../engines/files/tree-index.js';
import { MARKER_NAME, ProcessFamily, reportSession } from '../../../engines/process/family.js';
import type { AdoptJob } from '../../../engines/shell/private-options.js';
import { guardAgainstOrphans } from '../../../engines/shell/programs/orphan-guard.js';
import { framed, receive } from '../../../engines/workspace/sharing/protocol.js';
import {
  type ActMessage,
  type FromChild,
  fromChild,
  REPLY_DESCRIPTOR,
  type RunRequest,
  type ShellSetup,
  type ToChild,
  type Variables,
} from './messages.js';

/** A child that takes longer to obey has stalled. Ending a job's programs may take 4 s. */
const OBEY_MS = 5000;
const START_MS = 60_000;
const KEPT_ERROR_LENGTH = 500;

/** Starts the child's command, as it is or in a sandbox. */
export type Launch = (argv: string[], env: Variables) => PipedProgram;

export interface ProcessOptions {
  setup: ShellSetup;
  ask: TreeIndex['ask'];
  launch?: Launch;
}

export interface RunListeners {
  onOutput(text: string): unknown;
  adopt?: AdoptJob;
}

export interface RunEnd {
  exitCode?: number;
  workingDir: string;
  engine: 'embedded' | 'bash';
  stopsAtFailure: boolean;
}

interface RemoteJob {
  onOutput(text: string): void;
  ended: Deferred<number | undefined>;
}

export class ShellProcess {
  /** Rejects if the shell cannot start. */
  readonly ready: Promise<unknown>;
  /** Resolves once it has ended, with all that it started. */
  readonly ended: Promise<void>;
  /** Why it has ended or is ending, in words that follow "The shell". */
  cause: string | undefined;
  /** @internal Is told what the shell writes and runs. */
  onAct: ((message: ActMessage) => void) | undefined;
  readonly #child: PipedProgram;
  readonly #ask: TreeIndex['ask'];
  readonly #jobs = new Map<number, RemoteJob>();
  readonly #stops = new Map<number, Deferred>();
  readonly #gone = new AbortController();
  /** The start, and then the run under way. */
  #pending: (Partial<RunListeners> & { end: Deferred<RunEnd | undefined> }) | undefined;
  #inherited: Variables | undefined;
  #lastId = 0;

  constructor({ setup, ask, launch = (argv, env) => startWithPipes(argv, env, 1) }: ProcessOptions) {
    const family = new ProcessFamily();
    const argv = scriptCommand(new URL('./shell-main.js', import.meta.url));
    const child = launch(argv, { ...helperEnvironment(), [MARKER_NAME]: family.marker });
    this.#child = child;
    this.#ask = ask;
    let errors = '';
    child.stdout.resume();
    child.stdin.on('error', () => {});
    child.stderr.on('data', (chunk) => (errors = (errors + chunk).slice(-KEPT_ERROR_LENGTH)));
    const replies = child.stdio[REPLY_DESCRIPTOR] as Readable;
    receive(replies, (message) => this.#receive(fromChild.parse(message)));
    // It has sent something that is no message, if it is not ending anyway.
    replies.on('error', () => {}).on('close', () => void this.#expect(this.ended));
    const exited = new Promise<string>((resolve) => {
      child.on('error', (error) => child.pid === undefined && resolve(`could not start: ${error.message}`));
      child.on('exit', (status, signal) => resolve(signal ? `was ended by ${signal}` : `ended with status ${status}`));
    });
    this.ended = exited.then(async (how) => {
      this.cause ??= how;
      this.#gone.abort();
      await family.end();
      const said = this.#lastId === 0 && errors.trim() ? `: ${errors.trim()}` : '.';
      this.#pending?.end.reject(new UnderpinError('WORKER_FAILED', `The shell ${this.cause}${said}`));
      for (const { ended } of this.#jobs.values()) ended.resolve(undefined);
      for (const stop of this.#stops.values()) stop.resolve();
      this.#jobs.clear();
    });
    // A child that has stalled would not notice that this process has died.
    if (HAS_POSIX_PROCESSES) guardAgainstOrphans(family, this.ended);
    this.#pending = { end: deferred() };
    this.ready = this.#pending.end.promise;
    this.#send({ type: 'setup', ...setup });
    void this.#expect(this.ready, START_MS);
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  get jobCount(): number {
    return this.#jobs.size;
  }

  /** Runs a command, after `ready` and the last run. It rejects if the child dies, or does not obey the cancellation. */
  async run(request: RunRequest, listeners: RunListeners, cancellation: Cancellation): Promise<RunEnd> {
    if (this.cause) throw new UnderpinError('WORKER_FAILED', `The shell ${this.cause}.`);
    const end = deferred<RunEnd | undefined>();
    this.#pending = { ...listeners, end };
    const wanted = request.inherited ?? undefined;
    const inherited = wanted === this.#inherited ? undefined : (wanted ?? null);
    this.#inherited = wanted;
    this.#send({ ...request, type: 'run', id: ++this.#lastId, inherited });
    const leave = cancellation.onStop(() => {
      this.#send({ type: 'abort' });
      void this.#expect(end.promise);
    });
    return (await end.promise.finally(leave)) as RunEnd;
  }

  /** Lets it end its jobs and exit. */
  async close(): Promise<void> {
    this.cause ??= 'was closed';
    this.#child.stdin.end();
    await this.#expect(this.ended);
    await this.ended;
  }

  kill(cause: string): Promise<void> {
    this.cause ??= cause;
    this.#child.kill('SIGKILL');
    return this.ended;
  }

  async #expect(obeyed: Promise<unknown>, limitMs = OBEY_MS): Promise<void> {
    if (!(await endsWithin(obeyed, limitMs))) await this.kill('stopped answering, and was ended');
  }

  #send(message: ToChild): void {
    if (this.#child.stdin.writable) this.#child.stdin.write(framed(message));
  }

  #receive(message: FromChild): void {
    const pending = this.#pending;
    switch (message.type) {
      case 'ready':
      case 'result':
      case 'error':
        if ((message.type === 'ready') !== (this.#lastId === 0) && message.type !== 'error') return;
        this.#pending = undefined;
        if (message.type !== 'error') pending?.end.resolve(message.type === 'result' ? message : undefined);
        else pending?.end.reject(new UnderpinError(message.code ?? 'WORKER_FAILED', message.text));
        return;
      case 'output': {
        const more = () => message.waits && this.#pending === pending && this.#send({ type: 'more' });
        return void Promise.resolve(pending?.onOutput?.(message.text)).then(more, more);
      }
      case 'job':
        if (pending?.adopt && !this.#jobs.has(this.#lastId)) this.#adopt(message.hasTerminal, pending.adopt);
        return;
      case 'jobOutput':
        return void this.#jobs.get(message.id)?.onOutput(message.text);
      case 'jobEnded':
        this.#jobs.get(message.id)?.ended.resolve(message.exitCode);
        return void this.#jobs.delete(message.id);
      case 'stopped':
        return void this.#stops.get(message.id)?.resolve();
      case 'session':
        return void reportSession(message.id, message.event);
      case 'act':
      case 'actEnded':
        return void this.onAct?.(message);
      case 'ask':
        return void this.#answer(message);
    }
  }

  #adopt(hasTerminal: boolean, adopt: AdoptJob): void {
    const id = this.#lastId;
    const ended = deferred<number | undefined>();
    const write = hasTerminal ? (text: string) => this.#send({ type: 'type', id, text }) : undefined;
    this.#jobs.set(id, { ended, onOutput: adopt({ ended: ended.promise, stop: () => this.#stop(id), write }) });
  }

  async #stop(id: number): Promise<void> {
    if (this.cause) return this.ended;
    const stopped = this.#stops.get(id) ?? deferred();
    this.#stops.set(id, stopped);
    this.#send({ type: 'stop', id });
    await this.#expect(stopped.promise);
    this.#stops.delete(id);
  }

  /** After a failure the child reads the disk itself, and reports the error if it meets it too. */
  async #answer({ id, kind, query }: Extract<FromChild, { type: 'ask' }>): Promise<void> {
    const ask = (cancellation: Cancellation) => this.#ask(kind, query as never, cancellation);
    const answer = await withCancellation({ signal: this.#gone.signal }, ask).catch(() => undefined);
    this.#send({ type: 'answer', id, answer });
  }
}
