// Runs the programs that Underpin itself needs, such as git, with no shell. One that cannot be started fails as a call of
// `node:fs` does. The shell's own programs start through system.ts.
import type { ChildProcess, ChildProcessWithoutNullStreams } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { constants } from 'node:os';
import { parse } from 'node:path';
import { Readable } from 'node:stream';
import type { Cancellation } from '../../runtime/cancellation.js';
import { systemError, tolerating } from '../../runtime/system-error.js';
import { toBytePath, toText } from '../byte-path.js';
import { variable, windowsCommand } from '../windows/command-line.js';
import { findPrograms, isPath } from './path-search.js';

export interface RunProgramOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: Iterable<Buffer>;
  /** The program is killed when this stops. */
  cancellation?: Cancellation;
}

export interface Captured {
  /** The exit status, or null if a signal ended the program. */
  status: number | null;
  stdout: Buffer;
  stderr: Buffer;
}

/** On Windows, Node would start a program of that name in the working folder, which may be anyone's, and no batch file. */
function spawnArguments<Options extends Pick<RunProgramOptions, 'cwd' | 'env'>>(
  name: string,
  args: string[],
  options: Options,
): [string, string[], Options] {
  if (process.platform !== 'win32') return [name, args, options];
  const { cwd = '.', env = process.env } = options;
  const [found] = isPath(name)
    ? [toBytePath(name)]
    : findPrograms(toBytePath(name), toBytePath(variable(env, 'PATH') ?? ''), '/');
  if (found === undefined) throw Object.assign(systemError('ENOENT'), { syscall: `spawn ${name}` });
  const command = windowsCommand(toText(found), args, cwd, env);
  return [command.program, command.args, { ...options, windowsVerbatimArguments: command.isVerbatim }];
}

/** Gives a program its input, and collects its output. */
export async function runCapturing(
  program: string,
  args: string[],
  options: RunProgramOptions = {},
): Promise<Captured> {
  const { cwd, env, input = [], cancellation } = options;
  const { spawn } = await import('node:child_process');
  cancellation?.throwIfStopped();
  const child = spawn(...spawnArguments(program, args, { cwd, env, windowsHide: true }));
  const removeListener = cancellation?.onStop(() => child.kill());
  const [stdout, stderr]: Buffer[][] = [[], []];
  child.stdout.on('data', (chunk) => stdout.push(chunk));
  child.stderr.on('data', (chunk) => stderr.push(chunk));
  let failure: Error | undefined;
  child.on('error', (error) => {
    failure = error;
  });
  // A program that stops reading says why by its status.
  child.stdin.on('error', () => {});
  const source = Readable.from(input, { objectMode: false }).on('error', (error) => {
    failure = error;
    child.kill();
  });
  source.pipe(child.stdin);
  const status = await new Promise<number | null>((resolve) => child.on('close', resolve));
  removeListener?.();
  cancellation?.throwIfStopped();
  if (failure) throw failure;
  return { status, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr) };
}

export interface AttachedProgram {
  /** The exit status as a shell gives it. */
  status: Promise<number>;
  kill(signal: NodeJS.Signals): void;
}

/** Starts a program on descriptors of this process: its standard input, output and error, in that order. */
export function startAttached(
  program: string,
  args: string[],
  options: Pick<RunProgramOptions, 'cwd' | 'env'> & { stdio: number[] },
): AttachedProgram {
  let child: ChildProcess | undefined;
  return {
    status: new Promise((resolve, reject) => {
      child = process.getBuiltinModule('node:child_process').spawn(...spawnArguments(program, args, options));
      child.on('error', reject);
      child.on('exit', (status, signal) => resolve(status ?? statusOfSignal(signal as NodeJS.Signals)));
    }),
    kill: (signal) => void child?.kill(signal),
  };
}

/** The status that a shell gives a program which this signal ended. */
export function statusOfSignal(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/** Runs a program with no input or output, blocking this thread. Returns its status, which is null after a signal. */
export function runQuietlySync(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  timeoutMs: number,
): number | null {
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const { status, error } = spawnSync(
    ...spawnArguments(program, args, { env, stdio: 'ignore' as const, windowsHide: true, timeout: timeoutMs }),
  );
  if (error) throw error;
  return status;
}

export type PipedProgram = ChildProcessWithoutNullStreams;

/** Starts a program with pipes for its three streams. It has a process group of its own, so Ctrl-C does not reach it. */
export function startDetached(program: string, args: string[], env: NodeJS.ProcessEnv): PipedProgram {
  // A process that serves others may outlive its folder, and Node cannot start a thread in a deleted one.
  const cwd = tolerating(['ENOENT', 'EACCES'], () => realpathSync.native('.'))
    ? undefined
    : parse(process.execPath).root;
  return process
    .getBuiltinModule('node:child_process')
    .spawn(program, args, { env, cwd, detached: true, windowsHide: true });
}

/** As `startDetached`, with further pipes from descriptor 3 on, and then `others`. It holds on to no folder. */
export function startWithPipes(
  [program, ...args]: string[],
  env: NodeJS.ProcessEnv,
  morePipes: number,
  others: ('ipc' | 'pipe' | number)[] = [],
): PipedProgram {
  const stdio = [...Array<'pipe'>(3 + morePipes).fill('pipe'), ...others];
  // On Windows a detached child would leave the job object that ends it with this process.
  const options = { env, stdio, cwd: parse(process.execPath).root, detached: process.platform !== 'win32' };
  return process
    .getBuiltinModule('node:child_process')
    .spawn(program, args, { ...options, windowsHide: true }) as PipedProgram;
}
