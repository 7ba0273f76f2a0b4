// A shell in a child process, so that no script can stall or kill this one. It queues the runs, and starts a new child
// when the last has ended, so a child's death costs only the call that it was running.
import { Cancellation } from '../../../base/runtime/cancellation.js';
import { UnderpinError } from '../../../base/runtime/errors.js';
import { succeedsWithin } from '../../../base/runtime/waiting.js';
import type { EndAct, ShellActivity } from '../../../engines/files/shell-activity.js';
import { INHERITED, ON_LEFT_RUNNING, ON_TERMINAL } from '../../../engines/shell/private-options.js';
import { STOPS_AT_FAILURE } from '../../../engines/shell/shell.js';
import type { ChunkCallback, ShellRunOptions, ShellRunResult } from '../../../engines/shell/shell-options.js';
import type { ShellProcess } from './shell-process.js';

/** Each child takes tens of megabytes, so beyond this many the one that has been idle longest is closed. */
const MAX_IDLE_SHELLS = 32;

/** The shells that have a child and no run, from the least to the most recently used. */
const idleShells = new Set<ChildShell>();

/** Has a part in each run, once its turn has come. */
export interface RunWatcher {
  /** It may end the child, and the run then gets a new one. */
  beforeRun(): Promise<void>;
  watch<T>(run: () => Promise<T>): Promise<T>;
}

export class ChildShell {
  [STOPS_AT_FAILURE] = false;
  readonly #start: () => Promise<ShellProcess>;
  readonly #cwd: string;
  readonly #activity: ShellActivity;
  readonly #watcher: RunWatcher | undefined;
  #process: ShellProcess | undefined;
  #starting: Promise<ShellProcess> | undefined;
  #queue: Promise<void> = Promise.resolve();
  #workingDir: string;
  #wasReplaced = false;
  #isClosed = false;

  /** `start` makes a child whose shell begins in `cwd`. Only a shell in a sandbox has a `watcher`. */
  constructor(cwd: string, start: () => Promise<ShellProcess>, activity: ShellActivity, watcher?: RunWatcher) {
    this.#activity = activity;
    this.#watcher = watcher;
    this.#cwd = this.#workingDir = cwd;
    this.#start = start;
  }

  /** Where the next command starts. */
  get workingDir(): string {
    return this.#process?.cause ? this.#cwd : this.#workingDir;
  }

  /** Whether a new child has taken an earlier one's place since the last call. */
  takeReplaced(): boolean {
    const wasReplaced = this.#wasReplaced;
    this.#wasReplaced = false;
    return wasReplaced;
  }

  /** As `Shell.run`. The time that a child takes to start does not count. */
  async run(options: ShellRunOptions, onChunk?: ChunkCallback | null): Promise<ShellRunResult> {
    const { command, cwd, env, [INHERITED]: inherited, [ON_TERMINAL]: onTerminal } = options;
    const terminal = onTerminal && { columns: onTerminal.columns, rows: onTerminal.rows };
    const adopt = onTerminal?.onStart ?? options[ON_LEFT_RUNNING];
    const earlier = this.#queue;
    let cancellation: Cancellation | undefined;
    const running = (async () => {
      if (!this.#process) await this.#child();
      cancellation = new Cancellation(options);
      if (cancellation.stopped || !(await succeedsWithin(earlier, Infinity, cancellation))) return undefined;
      await this.#watcher?.beforeRun();
      const child = await this.#child();
      if (cancellation.stopped) return undefined;
      idleShells.delete(this);
      const listeners = { adopt, onOutput: (text: string) => onChunk?.(null, text) };
      const run = child.run.bind(child, { command, cwd, env, inherited, terminal }, listeners, cancellation);
      return (this.#watcher?.watch(run) ?? run()).finally(() => this.#becomeIdle());
    })();
    this.#queue = Promise.allSettled([earlier, running]).then(() => {});
    const end = await running.finally(() => cancellation?.close());
    if (end) [this.#workingDir, this[STOPS_AT_FAILURE]] = [end.workingDir, end.stopsAtFailure];
    const { exitCode, engine = 'embedded' } = end ?? {};
    const timedOut = exitCode === undefined && cancellation?.timedOut === true;
    const cancelled = exitCode === undefined && !timedOut;
    return { ...(exitCode !== undefined && { exitCode }), cancelled, timedOut, workingDir: this.workingDir, engine };
  }

  async liveBackgroundJobCount(): Promise<number> {
    return this.#process?.jobCount ?? 0;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#starting?.catch(() => {});
    await this.#process?.close();
    idleShells.delete(this);
  }

  async #child(): Promise<ShellProcess> {
    if (this.#isClosed) throw new UnderpinError('CLOSED', 'The shell is closed');
    if (this.#process && !this.#process.cause) return this.#process;
    this.#starting ??= this.#replace().finally(() => (this.#starting = undefined));
    return this.#starting;
  }

  async #replace(): Promise<ShellProcess> {
    await this.#process?.ended;
    const child = await this.#start();
    await child.ready.catch(async (error) => {
      await child.close();
      throw error;
    });
    this.#passOnActs(child);
    this.#wasReplaced ||= this.#process !== undefined;
    this.#process = child;
    [this.#workingDir, this[STOPS_AT_FAILURE]] = [this.#cwd, false];
    return child;
  }

  #passOnActs(child: ShellProcess): void {
    const ends = new Map<number, EndAct>();
    child.onAct = (message) => {
      ends.get(message.id)?.(message.type === 'actEnded' ? message.until : undefined);
      if (message.type === 'actEnded') return void ends.delete(message.id);
      // The pids in a sandbox mean nothing outside it.
      const pid = message.act.pid && this.#watcher ? child.pid : message.act.pid;
      ends.set(message.id, this.#activity.begin({ ...message.act, pid }));
    };
    void child.ended.then(() => {
      for (const end of ends.values()) end();
    });
  }

  #becomeIdle(): void {
    if (idleShells.add(this).size <= MAX_IDLE_SHELLS) return;
    const oldest = [...idleShells].find((shell) => shell.#process?.jobCount === 0);
    if (!oldest) return;
    idleShells.delete(oldest);
    void oldest.#process?.close();
  }
}
