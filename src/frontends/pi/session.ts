import { join } from 'node:path';
import { UnderpinError } from '../../base/runtime/errors.js';
import { openWorkspace, type Workspace } from '../../engines/workspace/open-workspace.js';
import type { ToolResult } from '../../tools/details.js';
import { openToolbox } from '../../tools/open-toolbox.js';
import { failureOf } from '../../tools/text/messages.js';
import type { Toolbox } from '../../tools/toolbox.js';
import type { PreparedCall, RunOptions } from '../../tools/types.js';
import { Footer } from './footer.js';
import type { PiContext } from './pi-api.js';
import { startingVariables, withPrefix } from './shell-environment.js';

export interface SessionOptions {
  /** Pi's own folder. */
  agentDir: string;
  semantic: boolean;
  /** Reads the setting `shellCommandPrefix`, which can be done only once the session has started. */
  commandPrefix(): string | undefined;
  /** Reads the settings of the sandbox, likewise. Undefined if commands are not confined. */
  sandbox(): { allowedHosts: string[] } | undefined;
  /** Asks the user about a command that wants more than the sandbox allows. */
  allows(call: PreparedCall, folder: string, context: PiContext): Promise<boolean>;
}

export interface Opened {
  workspace: Workspace;
  toolbox: Toolbox;
}

/** The workspace, the shell and the footer of one of Pi's sessions. */
export class PiSession {
  readonly #options: SessionOptions;
  #opening: Promise<Opened> | undefined;
  #footer: Footer | undefined;
  #sandbox: ReturnType<SessionOptions['sandbox']>;
  #isClosed = false;

  constructor(options: SessionOptions) {
    this.#options = options;
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** It is decided once, when the session starts. */
  get isConfined(): boolean {
    return this.#sandbox !== undefined;
  }

  /** Runs one of Underpin's tools. */
  async run(name: string, args: unknown, options: RunOptions, context: PiContext): Promise<ToolResult> {
    const { toolbox } = await this.open(context);
    return toolbox.prepare(name, args).then(async (call) => {
      if (!this.isConfined) return call.run(options);
      const allowBeyondSandbox = await this.#options.allows(call, toolbox.confinedShellFolder, context);
      return call.run({ ...options, allowBeyondSandbox });
    }, failureOf);
  }

  /** Opens in the background. A failure shows in the footer, and the next call tries again. */
  start(context: PiContext): void {
    this.#sandbox = this.#options.sandbox();
    if (context.hasUI) this.#footer = new Footer(context);
    this.open(context).catch(() => {});
  }

  async open(context: PiContext): Promise<Opened> {
    if (this.#isClosed) throw new UnderpinError('CLOSED', 'The session has ended');
    this.#opening ??= this.#openIn(context).catch((error: Error) => {
      this.#opening = undefined;
      this.#footer?.show({ state: 'error', files: 0, pending: 0, message: error.message });
      throw error;
    });
    return this.#opening;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#footer?.close();
    this.#footer = undefined;
    const opened = await this.#opening?.catch(() => undefined);
    await Promise.all([opened?.toolbox.close(), opened?.workspace.close()]);
  }

  async #openIn({ cwd, sessionManager, hasUI }: PiContext): Promise<Opened> {
    // A session that was resumed, forked or reloaded has had commands in another shell.
    const replacesShell = sessionManager.getBranch().some(({ message }) => message?.toolName === 'bash');
    const prefix = this.#options.commandPrefix();
    const wrapCommand = (script: string) => withPrefix(prefix, script);
    const workspace = await openWorkspace(cwd, { semantic: this.#options.semantic, share: true });
    workspace.on('status', (status) => this.#footer?.show(status));
    this.#footer?.show(workspace.status);
    const shellEnv = startingVariables(this.#options.agentDir);
    const excluded = ['auth.json', 'models.json', 'sessions'].map((name) => join(this.#options.agentDir, name));
    const sandbox = this.#sandbox && { ...this.#sandbox, confine: true, canAskUser: hasUI, excluded };
    const options = { workspace, shellEnv, replacesShell, wrapCommand, keepOverflow: true, ...sandbox };
    try {
      return { workspace, toolbox: await openToolbox(cwd, { ...options, roots: 'anywhere' }) };
    } catch (error) {
      await workspace.close();
      throw error;
    }
  }
}
