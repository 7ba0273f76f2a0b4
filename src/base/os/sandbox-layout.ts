// What a sandbox is asked for, and what it gives, on every platform.
import type { Server } from 'node:net';
import type { PipedProgram } from './processes/run-program.js';

/** Where Linux shows every process, with its environment. A sandbox has one of its own. */
export const PROCESSES_FOLDER = '/proc';

/** Paths are absolute, with links resolved. The deepest entry above a file decides, and all else can only be read. */
export interface SandboxLayout {
  writable: string[];
  /** They exist, and can be neither changed nor moved. */
  readOnly: string[];
  /** They need not exist. */
  hidden: string[];
  /** The file to show in place of one that may hold secrets, where the system can do that. */
  standIns: Map<string, string>;
  /** Stands in for the others. Programs pass over empty settings, but stop at ones that they cannot read. */
  emptyFile: string;
}

export interface SandboxLaunch {
  argv: string[];
  env: NodeJS.ProcessEnv;
  layout: SandboxLayout;
  /** The one port of the machine's loopback that the program may reach, if it shares that. */
  proxyPort: number;
  /** The write gate's own command, where the system has one, with its rules and the descriptors of its log and its lock. */
  gate: { argv: string[]; env: NodeJS.ProcessEnv; rules: unknown; log: number; lock: number };
}

export interface SandboxedProgram {
  /** It has a pipe at descriptor 3. */
  child: PipedProgram;
  /** If one of these is made or replaced from outside, the sandbox no longer guards it. */
  fragilePaths: string[];
  /** The folders that have since been made beside hidden paths, where the sandbox shows only what was there at its start. */
  unseenFolders?(): string[];
  /** With a loopback of its own, the program must listen on the proxy's port, and send that server through Node's channel. */
  listener?: Promise<Server>;
  /** Whether the program has left others running. Undefined if the system cannot tell. */
  hasOtherProcesses(): boolean | undefined;
}

export interface SandboxSystem {
  hasOwnLoopback: boolean;
  /** Why no sandbox can start, and the cure, in sentences. */
  whyUnavailable(): Promise<string | undefined>;
  start(launch: SandboxLaunch): SandboxedProgram;
}
