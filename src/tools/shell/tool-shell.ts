// A toolbox's shell, with what surrounds it: its environment, its jobs, and the folder for its long output.
import { once } from 'node:events';
import { toText } from '../../base/os/byte-path.js';
import { UnderpinError } from '../../base/runtime/errors.js';
import { ownActivity, ShellActivity } from '../../engines/files/shell-activity.js';
import { TREE_INDEX } from '../../engines/files/tree-index.js';
import {
  type AdoptJob,
  INHERITED,
  IS_SECRET,
  ON_LEFT_RUNNING,
  ON_TERMINAL,
  REFUSE_PROGRAM,
} from '../../engines/shell/private-options.js';
import { Shell, STOPS_AT_FAILURE } from '../../engines/shell/shell.js';
import type { ShellRunOptions, ShellRunResult } from '../../engines/shell/shell-options.js';
import type { Sandbox, SandboxOptions } from '../sandbox/sandbox.js';
import type { RunOptions, ToolboxOptions } from '../types.js';
import { ChildShell } from './child/child-shell.js';
import type { ProcessOptions } from './child/shell-process.js';
import { type BackgroundJob, Jobs } from './jobs.js';
import { LoginPath } from './login-path.js';
import { OverflowFolder } from './overflow-folder.js';
import { ROWS, TERMINAL_COLUMNS } from './screen.js';
import { TemporaryFiles } from './temporary-files.js';
import { refuseEditor, unattendedVariables } from './unattended.js';

const REPLACED =
  'This is a new shell, which started in the working folder. The variables, functions and jobs of the earlier one are gone.';

const SWITCHED =
  'The sandbox has a shell of its own, so the folder, variables and functions of the last command did not carry over.';

type Variables = Record<string, string | undefined>;

export interface ShellCommand extends Pick<RunOptions, 'env' | 'inherited'> {
  script: string;
  signal: AbortSignal;
  timeoutMs?: number;
  isSecret(path: string): boolean;
  /** Present if the call is confined. What it asks for has been allowed. */
  confinement?: { isOutside: boolean; hosts: string[]; isHostGranted?: RunOptions['isHostGranted'] };
}

export interface CommandOutcome extends ShellRunResult {
  /** The command left the shell in another folder than it found it in. */
  hasMoved: boolean;
  /** An earlier command's `set -e` is still on. */
  inheritsErrexit: boolean;
  /** What the command started and left running. */
  job?: BackgroundJob;
  /** Whether the command ran with the login shell's PATH. */
  hadLoginPath: boolean;
}

/** One shell. A toolbox has a second one in its sandbox, once a command is confined. */
interface Runner {
  shell: Shell | ChildShell;
  sandbox?: Sandbox;
  /** The shell compares environments by identity, so each is made once. */
  environments: WeakMap<object, Variables>;
  /** Where its last command left it. A child that has died since knows better. */
  workingDir: string;
  hadErrexit: boolean;
}

function runnerFor(shell: Runner['shell'], workingDir: string, sandbox?: Sandbox): Runner {
  return { shell, sandbox, workingDir, environments: new WeakMap(), hadErrexit: false };
}

function folderOf({ shell, workingDir }: Runner): string {
  return shell instanceof ChildShell ? shell.workingDir : workingDir;
}

export class ToolShell {
  readonly overflow: OverflowFolder;
  readonly jobs: Jobs;
  readonly activity: ShellActivity;
  readonly temporaryFiles = new TemporaryFiles();
  readonly #cwd: string;
  readonly #plain: Runner;
  readonly #openConfined: () => Promise<Runner>;
  readonly #wrapCommand: ToolboxOptions['wrapCommand'];
  readonly #environment: Variables;
  readonly #loginPath: LoginPath;
  #opening: Promise<Runner> | undefined;
  #confined: Runner | undefined;
  /** Whether the last call was confined. */
  #wasConfined: boolean | undefined;
  #hasSwitched = false;
  #started: Promise<unknown> | undefined;
  /** Set while a command waits for the login shell. Later commands wait too, to keep their order. */
  #lookup: Promise<unknown> | undefined;
  #isSecret: ShellCommand['isSecret'] | undefined;
  #replacesShell: boolean;

  /** `cwd` and `overflowDir` are absolute, with links resolved. */
  constructor(options: ToolboxOptions, sandboxOptions: Omit<SandboxOptions, 'overflow'>) {
    const { cwd, workspace, shellEnv, overflowDir, replacesShell = false } = options;
    this.overflow = new OverflowFolder(overflowDir);
    this.jobs = new Jobs(this.overflow);
    this.#cwd = cwd;
    this.#replacesShell = replacesShell;
    this.#wrapCommand = options.wrapCommand;
    const sessionEnv = { ...unattendedVariables(process.env), ...shellEnv } as Record<string, string>;
    this.#environment = { ...process.env, ...sessionEnv };
    this.#loginPath = new LoginPath(this.#environment);
    const setup = { cwd, environment: this.#environment, guardsSecrets: options.guardSecrets ?? false };
    const ask: ProcessOptions['ask'] = async (...question) => workspace[TREE_INDEX]?.ask(...question);
    const start = async () => new (await import('./child/shell-process.js')).ShellProcess({ setup, ask });
    this.activity = options.shellInChild ? new ShellActivity() : ownActivity;
    const shell = options.shellInChild
      ? new ChildShell(cwd, start, this.activity)
      : new Shell({ workspace, sessionEnv, [IS_SECRET]: (path) => this.#isSecret?.(path) ?? false });
    this.#plain = runnerFor(shell, cwd);
    this.#openConfined = async () => {
      const { Sandbox } = await import('../sandbox/sandbox.js');
      const sandbox = await Sandbox.open({ ...sandboxOptions, overflow: this.overflow });
      const startConfined = () => sandbox.start({ setup, ask }, toText(workspace[TREE_INDEX]?.root ?? ''));
      this.#confined = runnerFor(new ChildShell(cwd, startConfined, this.activity, sandbox), cwd, sandbox);
      return this.#confined;
    };
  }

  /** The sandbox, once a command has been confined. */
  get sandbox(): Sandbox | undefined {
    return this.#confined?.sandbox;
  }

  /** Where the next command starts. One that leaves the sandbox starts where the shell in it is. */
  folderFor(isConfined: boolean): string {
    if (!isConfined) return folderOf(this.#plain);
    return this.#confined ? folderOf(this.#confined) : this.#cwd;
  }

  /** Where the next command starts, if it is confined as the last one was. */
  get workingDir(): string {
    return this.folderFor(this.#wasConfined ?? false);
  }

  /** Whether a shell that took this one's place would have to say so. */
  get wasUsed(): boolean {
    return this.#wasConfined !== undefined || this.#replacesShell;
  }

  async run(command: ShellCommand, onOutput: (chunk: string) => unknown): Promise<CommandOutcome> {
    const { script, inherited } = command;
    const runner = await this.#prepare(command);
    const loginPath = this.#loginPath.value;
    let job: BackgroundJob | undefined;
    const options = {
      ...this.#optionsOf(command, runner),
      [REFUSE_PROGRAM]: refuseEditor,
      [ON_LEFT_RUNNING]: this.#adopt(command, runner, (added) => (job = added)),
    };
    const record = runner.sandbox ? undefined : this.temporaryFiles.record(script);
    const onChunk = (_error: unknown, chunk: string) => {
      record?.addOutput(chunk);
      return onOutput(chunk);
    };
    const result = await this.#allowing(command, () => runner.shell.run(options, onChunk)).finally(() => record?.end());
    const isOutside = command.confinement?.isOutside;
    const hasMoved = !isOutside && result.workingDir !== runner.workingDir;
    const workingDir = isOutside ? this.folderFor(true) : result.workingDir;
    runner.workingDir = result.workingDir;
    const inheritsErrexit = runner.hadErrexit && runner.shell[STOPS_AT_FAILURE];
    runner.hadErrexit = runner.shell[STOPS_AT_FAILURE];
    return { ...result, workingDir, hasMoved, inheritsErrexit, job, hadLoginPath: Boolean(inherited ?? loginPath) };
  }

  /** Starts a job on a terminal, with a copy of the shell's state. Returns undefined if the call was cancelled first. */
  async startJob(command: ShellCommand): Promise<BackgroundJob | undefined> {
    const runner = await this.#prepare(command);
    this.jobs.checkRoom();
    let job: BackgroundJob | undefined;
    const onStart = this.#adopt(command, runner, (added) => (job = added));
    const terminal = { columns: TERMINAL_COLUMNS, rows: ROWS, onStart };
    const options = { ...this.#optionsOf(command, runner), [ON_TERMINAL]: terminal };
    await this.#allowing(command, () => runner.shell.run(options));
    return job;
  }

  /** For a command that missed a program and ran without the login shell's PATH: says what became of that. */
  async explainMissingProgram(): Promise<string | undefined> {
    const { value, failure } = await this.#loginPath.settled();
    const hasGrown = value !== undefined && value !== this.#environment.PATH;
    return hasGrown ? "The folders of the login shell's PATH have only now been added. Try again." : failure;
  }

  /** Returns a note the first time that it is called, if an earlier shell has served the conversation. */
  takeReplacementNote(): string | undefined {
    const { shell } = (this.#wasConfined && this.#confined) || this.#plain;
    const hasNewChild = shell instanceof ChildShell && shell.takeReplaced();
    const replacesShell = this.overflow.markAsUsed() || this.#replacesShell || hasNewChild;
    const note = replacesShell ? REPLACED : this.#hasSwitched ? SWITCHED : undefined;
    this.#replacesShell = this.#hasSwitched = false;
    return note;
  }

  async hasBackgroundJobs(): Promise<boolean> {
    const isRunning = this.jobs.list().some((job) => job.state === 'running');
    return isRunning || (await this.#plain.shell.liveBackgroundJobCount()) > 0;
  }

  async close(): Promise<void> {
    const confined = await this.#opening?.catch(() => undefined);
    const shells = [this.#plain.shell.close(), confined?.shell.close()];
    await Promise.all([this.#loginPath.close(), ...shells, this.jobs.stopTerminals()]);
    await confined?.sandbox?.close();
    this.jobs.discardOutput();
  }

  /** Gives the shell for a command, once that is ready. */
  async #prepare({ script, inherited, signal, confinement }: ShellCommand): Promise<Runner> {
    const runner = await (confinement && !confinement.isOutside ? this.#confinedRunner() : this.#plainRunner());
    this.#hasSwitched ||= this.#wasConfined === !confinement;
    this.#wasConfined = Boolean(confinement);
    // An environment that the caller gives comes from the user's terminal.
    this.#lookup ??= inherited ? undefined : this.#loginPath.prepareFor(script)?.then(() => (this.#lookup = undefined));
    if (this.#lookup && !signal.aborted) await Promise.race([this.#lookup, once(signal, 'abort')]);
    return runner;
  }

  async #plainRunner(): Promise<Runner> {
    const { shell } = this.#plain;
    if (shell instanceof ChildShell) return this.#plain;
    // A run of its own, since the first command may be cancelled before it begins.
    this.#started ??= shell.run({ command: 'unset OLDPWD', cwd: this.#cwd }).catch((error) => {
      this.#started = undefined;
      throw error;
    });
    await this.#started;
    return this.#plain;
  }

  /** A failure is not kept, so that its cure works at once. */
  #confinedRunner(): Promise<Runner> {
    this.#opening ??= this.#openConfined().catch((error) => {
      this.#opening = undefined;
      if (error instanceof UnderpinError) throw error;
      throw new UnderpinError('SANDBOX_UNAVAILABLE', `No sandbox can start. ${error.message}`, { cause: error });
    });
    return this.#opening;
  }

  /** Runs a command with what the user has allowed it beyond the sandbox. */
  #allowing<T>({ confinement }: ShellCommand, run: () => Promise<T>): Promise<T> {
    const { sandbox } = this;
    if (!sandbox) return run();
    if (!confinement || confinement.isOutside) return sandbox.whileOutside(run);
    if (confinement.isHostGranted) sandbox.proxy.isGranted = confinement.isHostGranted;
    return run().finally(sandbox.proxy.allow(confinement.hosts));
  }

  #optionsOf(
    { script, signal, timeoutMs, env, inherited, isSecret, confinement }: ShellCommand,
    runner: Runner,
  ): ShellRunOptions {
    this.#isSecret = isSecret;
    const command = this.#wrapCommand?.(script) ?? script;
    const cwd = confinement?.isOutside ? this.folderFor(true) : undefined;
    return { command, cwd, signal, timeoutMs, env, [INHERITED]: this.#environmentFor(inherited, runner) };
  }

  /** Undefined stands for the environment that the shell began with. */
  #environmentFor(inherited: Variables | undefined, { environments, sandbox }: Runner): Variables | undefined {
    const PATH = this.#loginPath.value;
    if (!inherited && PATH === undefined) return undefined;
    const key = inherited ?? this.#environment;
    if (!environments.has(key)) {
      const environment = { ...key, ...(inherited ? unattendedVariables(inherited) : { PATH }) };
      environments.set(key, sandbox?.environmentFrom(environment) ?? environment);
    }
    return environments.get(key);
  }

  #adopt(
    { script, confinement }: ShellCommand,
    { sandbox }: Runner,
    onAdded: (job: BackgroundJob) => unknown,
  ): AdoptJob {
    return (handle) => {
      const job = this.jobs.add(script, handle);
      job.isConfined = sandbox !== undefined;
      const record = sandbox ? undefined : this.temporaryFiles.record(script);
      // A job keeps its command's hosts until it ends.
      void handle.ended.then(sandbox?.proxy.allow(confinement?.hosts ?? []) ?? (() => record?.end()));
      onAdded(job);
      return (text) => {
        record?.addOutput(text);
        job.addOutput(text);
      };
    };
  }
}
