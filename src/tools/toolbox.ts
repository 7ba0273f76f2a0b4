// Takes a tool call from its arguments to its result: it checks them, confines the path, and runs the tool.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { toBytePath, toText } from '../base/os/byte-path.js';
import { isWithin, statOf, throughLinks } from '../base/os/paths.js';
import { callback, cancellable, checkOptions, flag } from '../base/runtime/arguments.js';
import { Cancellation } from '../base/runtime/cancellation.js';
import { quoted, UnderpinError } from '../base/runtime/errors.js';
import type { CommandCall } from '../engines/isolation/undo/attribution.js';
import type { Workspace } from '../engines/workspace/open-workspace.js';
import { normalizeArguments, parseArguments, parseCustomArguments } from './arguments.js';
import { runCustomTool } from './custom-tools.js';
import type { ToolResult } from './details.js';
import { queueWrite } from './files/save.js';
import { AllowedFolders } from './paths/allowed-folders.js';
import { asWritten, relativeTo, resolveToolPath } from './paths/locate.js';
import { withNearestPaths } from './paths/nearest-paths.js';
import { SecretFiles } from './paths/secret-files.js';
import { whyNotWritable } from './sandbox/file-limits.js';
import { HardLinks, replaceWithCopy } from './sandbox/hard-links.js';
import { inTermsOf } from './search/notes.js';
import { ToolShell } from './shell/tool-shell.js';
import { listTools, type ToolDetails, type ToolName, toolNamed } from './table.js';
import { failureOf } from './text/messages.js';
import type { ToolContext } from './tool.js';
import { noteConfinedWork } from './trust-records.js';
import type { CustomTool, PreparedCall, Risk, RunOptions, ToolboxOptions, ToolListing } from './types.js';

const RUN_RULES = {
  ...cancellable,
  onOutput: callback,
  allowOutside: flag,
  allowSecret: flag,
  confine: flag,
  allowBeyondSandbox: flag,
  isHostGranted: callback,
};

/** The path that a call names, and what the call may do there. */
interface NamedPath {
  risk: Risk;
  /** `path` as the model wrote it. A command has none. */
  given?: string;
  /** Where that leads: absolute, with links resolved. */
  target: string;
}

/** The tools for one working folder, with one shell for all their commands. `openToolbox` makes one. */
export class Toolbox {
  readonly #cwd: string;
  readonly #workspace: Workspace;
  readonly #allowedFolders: AllowedFolders;
  readonly #shell: ToolShell;
  readonly #running = new Map<AbortController, Promise<unknown>>();
  readonly #keepsOverflow: boolean;
  readonly #guardsSecrets: boolean;
  readonly #ownsWorkspace: boolean;
  readonly #customTools: Map<string, CustomTool>;
  readonly #isConfined: boolean;
  /** What the sandbox may write, beside its own folders. */
  readonly #sandboxRoots: string[];
  readonly #hardLinks: HardLinks;
  readonly #canAskUser: boolean;
  readonly #projectRoot: string | undefined;
  #isClosed = false;

  constructor(options: ToolboxOptions) {
    const { cwd, workspace, roots, excluded = [], overflowDir, keepOverflow = false } = options;
    const real = (path: string): string => throughLinks(resolve(path));
    this.#cwd = real(cwd);
    this.#workspace = workspace;
    this.#ownsWorkspace = options.ownsWorkspace ?? false;
    this.#customTools = options.customTools ?? new Map();
    this.#keepsOverflow = keepOverflow;
    this.#guardsSecrets = options.guardSecrets ?? false;
    this.#allowedFolders = new AllowedFolders(roots?.map(real), excluded.map(real));
    this.#isConfined = options.confine ?? false;
    this.#sandboxRoots = roots?.map(real) ?? [this.#cwd];
    const isWritable = (path: string) => !this.#obstacleInSandbox(path, path, 'write');
    this.#hardLinks = new HardLinks(this.#sandboxRoots.map(toBytePath), (path) => isWritable(toText(path)));
    this.#canAskUser = options.canAskUser ?? false;
    this.#projectRoot = options.projectRoot;
    const folders = { cwd: this.#cwd, overflowDir: overflowDir && real(overflowDir) };
    this.#shell = new ToolShell(
      { ...options, ...folders },
      {
        roots: this.#sandboxRoots,
        excluded: this.#allowedFolders.excluded,
        allowedHosts: options.allowedHosts ?? [],
        canAsk: this.#canAskUser,
      },
    );
  }

  /** Describes each tool for a model, with a JSON Schema that the caller may change. */
  list(): ToolListing[] {
    const custom = [...this.#customTools.values()].map(({ name, description, risk, inputSchema }) => {
      return { name, description, risk, inputSchema: JSON.parse(JSON.stringify(inputSchema)) };
    });
    return [...listTools({ confined: this.#isConfined, canAskUser: this.#canAskUser }), ...custom];
  }

  /** Checks a call without running it. It rejects with an `UnderpinError` whose message is for the model. */
  async prepare(name: string, input: unknown): Promise<PreparedCall> {
    const custom = this.#customTools.get(name);
    if (custom) return this.#prepareCustom(custom, input);
    const tool = toolNamed(name, this.#customTools.keys());
    const normalized = normalizeArguments(tool, input, this.#cwd);
    const args = parseArguments(tool, normalized);
    const risk = tool.riskOf?.(args) ?? tool.risk;
    const command = tool.command?.(args);
    if (command?.inputTo && this.#shell.jobs.list().some(({ id, isConfined }) => id === command.inputTo && !isConfined))
      command.outsideSandbox = true;
    // The paths of a list are checked one by one, by `withPath`.
    const given = command ? undefined : typeof args.path === 'string' ? args.path : '';
    const named = { risk, given, target: this.#locate(given, risk) };
    const explaining = <T>(call: ToolContext, work: Promise<T>) =>
      work.catch(async (error) => {
        if (!(error instanceof UnderpinError)) throw error;
        if (error.code === 'NOT_FOUND') this.requireFolder();
        throw await withNearestPaths(new UnderpinError(error.code, inTermsOf(call, error.message)), call);
      });
    const guarding = <T>(options: RunOptions, work: () => Promise<T>) =>
      tool.command ? work() : this.#whileSandboxPaused(named, options, work);
    const run = (options: RunOptions, signal: AbortSignal) =>
      guarding(options, () => {
        const call = this.#callFor(named, options, signal);
        const isConfined = this.#isConfined || options.confine;
        if (isConfined && risk !== 'read')
          for (const root of this.#sandboxRoots) noteConfinedWork(this.#projectRoot ?? root, root);
        if (isConfined && command) call.confinement = this.#confinementOf(command, options);
        else if (isConfined && risk === 'write') call.review = this.#separatingAfter(call.review);
        return explaining(call, tool.run(args, call));
      });
    const preview = (options: RunOptions, signal: AbortSignal) =>
      guarding(options, async () => {
        const call = this.#callFor(named, options, signal);
        return tool.preview ? explaining(call, tool.preview(args, call)) : [];
      });
    return {
      name: tool.name,
      args: normalized as Record<string, unknown>,
      risk,
      ...(command ? { command } : { target: this.#describe(named) }),
      preview: (runOptions) =>
        this.#track(runOptions, preview).catch((error) => {
          runOptions?.onFailure?.(failureOf(error));
          return [];
        }),
      run: (runOptions) =>
        this.#track(runOptions, async (options, signal) =>
          risk === 'write' ? queueWrite(named.target, signal, () => run(options, signal)) : run(options, signal),
        ).then((answer) => ({ ...answer, isError: answer.isError ?? false }), failureOf),
    };
  }

  /** Throws if the working folder is gone. Every path is then missing, and the folder is the one to name. */
  requireFolder(): void {
    if (existsSync(this.#cwd)) return;
    throw new UnderpinError('NOT_FOUND', `The folder ${quoted(this.#cwd)} does not exist. It was moved or deleted.`);
  }

  /** The folder in which the next command starts. */
  get shellFolder(): string {
    return this.#shell.folderFor(this.#isConfined);
  }

  /** The folder in which the next confined command starts, and one that asks to leave the sandbox. */
  get confinedShellFolder(): string {
    return this.#shell.folderFor(true);
  }

  /**
   * For a caller's own file tool: resolves a path, and says why the sandbox would not let it be read or written, in words
   * that follow its name.
   */
  checkSandboxPath(given: string, risk: 'read' | 'write'): { path: string; obstacle?: string } {
    const path = this.#locate(given, risk);
    const obstacle = this.#obstacleInSandbox(path, asWritten(this.#cwd, given), risk);
    const isShared = !obstacle && risk === 'write' && this.#hasLinksBeyondSandbox(path);
    return { path, obstacle: isShared ? 'has hard links that the sandbox may not write' : obstacle };
  }

  /** Whether a toolbox that takes this one's place needs `replacesShell`. */
  get hasUsedShell(): boolean {
    return this.#shell.wasUsed;
  }

  /** Checks and runs a call. It never rejects: a failure or an abort is a result with `isError`. */
  run<Name extends ToolName>(
    name: Name,
    args: unknown,
    options?: RunOptions | null,
  ): Promise<ToolResult<Partial<ToolDetails[Name]>>>;
  run(name: string, args: unknown, options?: RunOptions | null): Promise<ToolResult>;
  run(name: string, args: unknown, options?: RunOptions | null): Promise<ToolResult> {
    return this.prepare(name, args).then((call) => call.run(options), failureOf);
  }

  /**
   * What undo needs to tell a command's changes from those of others.
   * @internal
   */
  shellEvidence(isConfined: boolean): CommandCall {
    const takeWrites = () => this.#shell.sandbox?.takeWrites();
    return { activity: this.#shell.activity, ...(isConfined && { takeWrites }) };
  }

  /** Whether closing would end a background job. */
  hasBackgroundJobs(): Promise<boolean> {
    return this.#shell.hasBackgroundJobs();
  }

  /** Cancels the calls under way, waits for them, and ends the shell with its background jobs. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const controller of this.#running.keys()) controller.abort();
    await Promise.allSettled(this.#running.values());
    await this.#shell.close();
    if (!this.#keepsOverflow) await this.#shell.overflow.removeIfTemporary();
    if (this.#ownsWorkspace) await this.#workspace.close();
  }

  /** Prepares a call of a caller's own tool. It has no target, since the toolbox cannot know which files its arguments name. */
  #prepareCustom(tool: CustomTool, input: unknown): PreparedCall {
    const args = parseCustomArguments(tool, input);
    return {
      name: tool.name,
      args,
      risk: tool.risk,
      preview: async () => [],
      run: (options) =>
        this.#track(options, ({ onOutput }, signal) => runCustomTool(tool, args, signal, onOutput)).catch(failureOf),
    };
  }

  /** A file tool checks its path and then uses it, so no confined job may put a link in the way meanwhile. */
  async #whileSandboxPaused<T>(
    { risk, target }: NamedPath,
    { confine }: RunOptions,
    work: () => Promise<T>,
  ): Promise<T> {
    // The job may be another session's. A plain read is too quick to pay for that.
    if (risk === 'read' && !confine && !this.#isConfined && !this.#shell.sandbox) return work();
    return (await import('./sandbox/gate-locks.js')).whilePaused([...this.#sandboxRoots, target], work);
  }

  #hasLinksBeyondSandbox(path: string): boolean {
    const stats = statOf(path);
    const isLinked = stats?.isFile() && stats.nlink > 1 && this.#sandboxRoots.some((root) => isWithin(path, root));
    return Boolean(isLinked) && this.#hardLinks.leadOut(toBytePath(path));
  }

  /** Once a write has passed its review, each such file gets a copy of its own, as it would for a command. */
  #separatingAfter(review: RunOptions['review']): RunOptions['review'] {
    return (writes) => {
      review?.(writes);
      for (const file of writes.map(({ path }) => resolve(this.#cwd, path)))
        if (this.#hasLinksBeyondSandbox(file)) replaceWithCopy(toBytePath(file));
    };
  }

  /** What a confined command may do beyond the sandbox. Throws if it asks for more than the user has allowed. */
  #confinementOf(command: NonNullable<PreparedCall['command']>, options: RunOptions): ToolContext['confinement'] {
    const { outsideSandbox: isOutside = false, hosts = [] } = command;
    if ((isOutside || hosts.length > 0) && !options.allowBeyondSandbox) {
      const wish = isOutside ? 'to leave the sandbox' : `to reach ${hosts.join(', ')}`;
      throw new UnderpinError('CONFLICT', `It did not run, because the user has not allowed it ${wish}.`);
    }
    return { isOutside, hosts, isHostGranted: options.isHostGranted };
  }

  #obstacleInSandbox(path: string, written: string, risk: Risk): string | undefined {
    if (this.#isInSandboxTemporary(path) || (risk === 'read' && this.#shell.overflow.holds(path))) return undefined;
    if (this.#allowedFolders.excludes(path)) return 'is hidden by the sandbox';
    return risk === 'read' ? undefined : whyNotWritable(path, written, this.#sandboxRoots);
  }

  #isInSandboxTemporary(path: string): boolean {
    const folder = this.#shell.sandbox?.temporaryFolder;
    return folder !== undefined && isWithin(path, folder);
  }

  /** Adds the sandbox's part to the caller's review of a write. */
  #reviewFor({ given = '', target }: NamedPath, { review }: RunOptions): RunOptions['review'] {
    return (writes) => {
      review?.(writes);
      for (const { path } of writes) {
        const file = resolve(this.#cwd, path);
        const written = asWritten(this.#cwd, given) + file.slice(target.length);
        const obstacle = this.#isConfined && this.#obstacleInSandbox(file, written, 'write');
        if (obstacle) throw new UnderpinError('UNWRITABLE', `${quoted(path)} ${obstacle}. Nothing was written.`);
        this.#shell.sandbox?.trust(file);
      }
    };
  }

  #locate(given: string | undefined, risk: Risk): string {
    return given === undefined ? this.#cwd : resolveToolPath(this.#cwd, given, { forgiving: risk === 'read' });
  }

  #describe(named: NamedPath): PreparedCall['target'] {
    return { path: named.target, isOutside: this.#isOutside(named), ...(this.#isSecret(named) && { isSecret: true }) };
  }

  #secrets(): SecretFiles | undefined {
    return this.#guardsSecrets ? new SecretFiles(this.#cwd) : undefined;
  }

  #isSecret({ given, target }: NamedPath, secrets = this.#secrets()): boolean {
    if (!given || !secrets || this.#shell.overflow.holds(target)) return false;
    return secrets.isReachedBy(asWritten(this.#cwd, given), target);
  }

  #isOutside({ risk, given, target }: NamedPath): boolean {
    if (given === undefined || this.#allowedFolders.admits(target) || this.#isInSandboxTemporary(target)) return false;
    if (risk !== 'read') return true;
    if (this.#shell.overflow.holds(target)) return false;
    return this.#allowedFolders.excludes(target) || !this.#shell.temporaryFiles.has(target);
  }

  /** Builds what a tool is given. The path is checked anew, since a link may have changed while the call waited. */
  #callFor(named: NamedPath, options: RunOptions, signal: AbortSignal): ToolContext {
    const { allowOutside, allowSecret, onOutput, env, inherited, skipsTotals } = options;
    const review = this.#isConfined || this.#shell.sandbox ? this.#reviewFor(named, options) : options.review;
    const { risk, given, target } = named;
    const name = quoted(given || '.');
    if (this.#locate(given, risk) !== target)
      throw new UnderpinError('CONFLICT', `${name} leads elsewhere than when the call was made, so nothing was done.`);
    if (!allowOutside && this.#isOutside(named))
      throw new UnderpinError('INVALID_ARGUMENT', `${name} ${this.#allowedFolders.explainRefusal(target)}.`);
    const secrets = this.#secrets();
    if (!allowSecret && this.#isSecret(named, secrets))
      throw new UnderpinError('CONFLICT', `${name} usually holds secrets, and this call was not allowed to read it.`);
    const isSecret = (file: string) => file !== target && secrets?.has(file) === true;
    const [cwd, workspace, shell] = [this.#cwd, this.#workspace, this.#shell];
    const [path, allowedFolders] = [relativeTo(cwd, target), this.#allowedFolders.openedTo(target)];
    const withPath = (other: string) => this.#callWithPath(other, named, options, signal);
    const passedOn = { signal, onOutput, env, inherited, review, skipsTotals };
    return { cwd, target, path, allowedFolders, isSecret, withPath, workspace, shell, ...passedOn };
  }

  /** Builds the call for one path of a list. The user was not asked about it, so it must need no permission. */
  #callWithPath(given: string, { risk }: NamedPath, options: RunOptions, signal: AbortSignal): ToolContext {
    const named = { risk, given, target: this.#locate(given, risk) };
    const obstacle = this.#isOutside(named)
      ? this.#allowedFolders.explainRefusal(named.target)
      : this.#isSecret(named) && 'usually holds secrets';
    if (obstacle)
      throw new UnderpinError('INVALID_ARGUMENT', `${quoted(given)} ${obstacle}, so it cannot be in a list of paths.`);
    return this.#callFor(named, { ...options, allowOutside: false, allowSecret: false }, signal);
  }

  /** Checks a run's options, and gives the work a signal of its own, which a timeout and closing abort too. */
  async #track<T>(
    given: RunOptions | null | undefined,
    work: (options: RunOptions, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    if (this.#isClosed) throw new UnderpinError('CLOSED', 'The tools are closed.');
    const options = given ?? {};
    checkOptions(options, RUN_RULES);
    const controller = new AbortController();
    // The caller's reason is not passed on, since the result would show it to the model.
    if (options.signal?.aborted) controller.abort();
    controller.signal.throwIfAborted();
    const cancellation = new Cancellation(options);
    const stopListening = cancellation.onStop(() =>
      controller.abort(cancellation.timedOut ? new UnderpinError('LIMIT_EXCEEDED', 'Timed out.') : undefined),
    );
    try {
      const working = work(options, controller.signal);
      this.#running.set(controller, working);
      return await working;
    } finally {
      stopListening();
      cancellation.close();
      this.#running.delete(controller);
    }
  }
}
