// The types that callers of a toolbox work with.
import type { Workspace } from '../engines/workspace/open-workspace.js';
import type { FileDiff, ToolResult } from './details.js';

/** The most that a call can do: read files, also change them, or run any program. */
export type Risk = 'read' | 'write' | 'execute';

export interface ToolListing {
  name: string;
  description: string;
  risk: Risk;
  /** JSON Schema. */
  inputSchema: { type: 'object'; properties?: Record<string, object>; required?: string[]; [keyword: string]: unknown };
}

/** A tool that a caller of `openToolbox` adds. */
export interface CustomTool {
  name: string;
  description: string;
  risk: Risk;
  /** A JSON Schema whose `type` is `object`. Arguments are checked against it before `run` gets them. */
  inputSchema: object;
  /** What it throws becomes a result with `isError`. */
  run(
    // biome-ignore lint/suspicious/noExplicitAny: only the caller's own schema says what the arguments are.
    args: any,
    call: { signal: AbortSignal; onOutput?: RunOptions['onOutput'] },
  ): CustomResult | Promise<CustomResult>;
}

type CustomResult = Partial<ToolResult> & { text: string };

export interface ToolboxOptions {
  /** The working folder: the default `path`, and what printed paths are relative to. */
  cwd: string;
  /** The index that searches use. Its root may be wider than `cwd` and `roots`. */
  workspace: Workspace;
  /** Closing the toolbox closes the workspace too. */
  ownsWorkspace?: boolean;
  /** The caller's own tools, by name. */
  customTools?: Map<string, CustomTool>;
  /** File tools refuse a path outside these folders, and drop results there. Default: no limit. */
  roots?: string[];
  /** Folders that count as outside even within a root. */
  excluded?: string[];
  /** File tools refuse a file that usually holds secrets, and searches name it without its lines. Default: false. */
  guardSecrets?: boolean;
  /** Where `bash` saves output that overflows. Its files can always be read. Default: a private temporary folder. */
  overflowDir?: string;
  /** Closing leaves that temporary folder, for a conversation that may go on without this toolbox. */
  keepOverflow?: boolean;
  /** Exported variables of the shell, on top of the process's own. */
  shellEnv?: Record<string, string>;
  /** Makes the script that the shell runs for a command. Results and jobs still name the command itself. */
  wrapCommand?: (script: string) => string;
  /** An earlier shell served this conversation, so the first command says that its state is gone. */
  replacesShell?: boolean;
  /** Runs the shell in a child process, so that no script can stall or kill this one. Default: false. */
  shellInChild?: boolean;
  /** Commands run in the sandbox, which may write `roots` or else the working folder, and file tools keep its limits. */
  confine?: boolean;
  /** The hosts that confined commands may reach, as `example.com` or `*.example.com`. */
  allowedHosts?: string[];
  /** The caller asks the user when a command wants more than the sandbox allows, so the model is told how to ask. */
  canAskUser?: boolean;
  /**
   * The folder that `cwd` stands for, if that is in a view. Its trust records hold for the view too.
   * @internal
   */
  projectRoot?: string;
}

export interface RunOptions {
  signal?: AbortSignal;
  /** Cancels the call after this long, as `signal` would. */
  timeoutMs?: number;
  /** Gets a command's output as it comes. A returned promise holds the output back. */
  onOutput?: (chunk: string) => unknown;
  /** Exported variables for this command only. */
  env?: Record<string, string>;
  /** The environment that the shell inherits, in place of the process's. The shell's own state stays. */
  inherited?: Record<string, string>;
  /** The user allowed this call's path, although it is outside the roots. */
  allowOutside?: boolean;
  /** The user allowed this call's file, although it usually holds secrets. */
  allowSecret?: boolean;
  /**
   * This call's command runs in the sandbox, even without the toolbox's `confine`. The caller checks file tools itself,
   * but a write does not reach hard links beyond the sandbox.
   */
  confine?: boolean;
  /** The user allowed what this call's command asks for: its `hosts`, or to run `outsideSandbox`. */
  allowBeyondSandbox?: boolean;
  /** Whether the user has allowed a host's name for longer than a call. The last one given serves jobs too. */
  isHostGranted?: (name: string) => boolean;
  /** grep ends when its page is full, without counting the rest, as suits a search box. */
  skipsTotals?: boolean;
  /** Gets all that a write has planned, in a preview and in a run, before anything is written. It may throw to stop it. */
  review?: (writes: PlannedWrite[]) => void;
  /** Gets the result that a run would give, when a preview finds that the call cannot succeed. */
  onFailure?: (result: ToolResult) => void;
}

/** A file's change. It is written only if the file still has `before`, or without that, still does not exist. */
export interface PlannedWrite {
  /** Relative to the working folder. */
  path: string;
  before?: Uint8Array;
  after: Uint8Array;
}

/** A call whose arguments are valid, before it runs. */
export interface PreparedCall {
  name: string;
  /** The arguments under the tool's own names, which are the ones to show to a user. */
  args: Record<string, unknown>;
  /** The risk of this call, which may be less than the tool's: `ast_edit` without `apply` only reads. */
  risk: Risk;
  /** For `bash`: the script, the time it may take, and whether it starts a job. For a job's input: the text, and the job. */
  command?: {
    script: string;
    timeoutMs: number;
    isJob?: boolean;
    inputTo?: number;
    /** If the call is confined, it needs permission to run outside, or to type into a job that does. */
    outsideSandbox?: boolean;
    /** If the call is confined, it needs permission to reach these. */
    hosts?: string[];
  };
  /** For a file tool: the file or folder that it names, absolute and resolved through links. */
  target?: { path: string; isOutside: boolean; isSecret?: boolean };
  /** For a write: what it would change now. Nothing is written. It is empty if the call would fail. */
  preview(options?: RunOptions | null): Promise<FileDiff[]>;
  /** Runs the call. It never rejects: a failure or an abort is a result with `isError`. It fails if `target` now resolves elsewhere. */
  run(options?: RunOptions | null): Promise<ToolResult>;
}
