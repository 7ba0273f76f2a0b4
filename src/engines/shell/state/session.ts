// What a shell shares with its subshells: the session, the current run and the jobs.
import type { AndOr, CompoundList, PipelineNode } from 'unbash';
import type { Workspace } from '../../workspace/open-workspace.js';
import type { Bytes } from '../bytes.js';
import type { Expansion } from '../expand/expansion.js';
import type { Segment } from '../expand/splitting.js';
import type { Channel } from '../io/channel.js';
import type { ProgramGroup, RunningProgram } from '../programs/program-group.js';
import type { LoweredPart, Substitution } from '../syntax/lowering.js';
import type { Script } from '../syntax/script.js';
import type { Source } from '../syntax/source.js';
import type { Awaitable, Task } from '../task.js';
import type { ArrayLiterals } from './arrays.js';

export type Runnable = PipelineNode | AndOr | CompoundList;

/**
 * The entry points of the interpreter's recursion. A command contains commands, and a word contains words and commands,
 * so the lower modules call back up through this table and need not import the upper ones. root-shell.ts fills it in.
 */
export interface Interpreter<Shell> {
  builtins: ReadonlyMap<Bytes, (shell: Shell, args: readonly Bytes[], literals: ArrayLiterals) => Awaitable<number>>;
  runCommand(shell: Shell, node: Runnable): Awaitable;
  runText(shell: Shell, source: Source): Promise<void>;
  runSubstitution(shell: Shell, script: Script, kind: Substitution['kind']): Promise<void>;
  runScriptFile(shell: Shell, path: Bytes, args: readonly Bytes[]): Promise<void>;
  expandParts(shell: Shell, parts: readonly LoweredPart[], quoted: boolean): Expansion<Segment[]>;
}

/** `Shell` is always `ShellState`, which cannot be imported here because it holds its session. */
export interface Session<Shell> {
  interpreter: Interpreter<Shell>;
  workspace: Workspace | undefined;
  /** Whether a search that walks a folder must keep this file's lines out of its output. */
  isSecret?: (path: Bytes) => boolean;
  mayFallBack: boolean;
  /** Its programs share the embedding process's terminal, as the command line's do. */
  isAttached: boolean;
  /** Every living shell and subshell, by its id. */
  shells: Map<number, Shell>;
  /** Every job that has not ended, whichever subshell started it. */
  jobs: Set<Job>;
  /** Bytes that may still be stored before its memory is measured again. */
  allowance: number;
  /** Bytes in the here-documents and here-strings that are open. */
  documentBytes: number;
}

/** One call of `Shell.run`. A background job stays with the run that started it. */
export interface Run {
  task: Task;
  programs: ProgramGroup;
  input: Channel | undefined;
  /** Returns the reason why a program must not start with `input` as its own. */
  refuseProgram?: (argv: readonly Bytes[]) => string | undefined;
  usedBash: boolean;
  /** Real programs that are running in the foreground. */
  awaitedPrograms: number;
  /** How often this process has had SIGINT, under `underpin sh`. */
  interrupts: number;
  /** What `onChunk` threw, or a bug of the interpreter's that a subshell ran into. The run rejects with it. */
  fault?: unknown;
  /** Processor seconds of the programs that have ended. */
  cpu: { user: number; system: number };
}

export interface Job {
  /** Its number in `jobs`. It is undefined for a process substitution, and after the job is reaped. */
  number: number | undefined;
  /** The id of its program if it is only one, and otherwise that of its subshell. */
  readonly pid: number;
  /** Await this before `pid` is shown to a script, so that other programs know the id. */
  ensurePid(): Promise<void> | undefined;
  /** Set if the job turned out to be a single program. */
  program?: RunningProgram;
  command: Bytes;
  run: Run;
  /** It is a `>(…)`, whose output belongs to the command that feeds it. */
  isOutputSubstitution: boolean;
  done: Promise<number>;
  status: number | undefined;
  signal(signal: number): void;
  /** Called when `wait` has taken its status. */
  onReaped?(): void;
}

export interface Coprocess {
  hasEnded(): boolean;
  /** The shell's ends of its pipes. */
  channels: readonly Channel[];
  /** Closes the channels, and unsets its variables. */
  dispose(): void;
}
