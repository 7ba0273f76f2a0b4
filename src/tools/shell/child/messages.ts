// The messages between a toolbox and the child process that runs its shell. They are framed as a shared workspace's are.
// A script may have taken the child over, so the parent checks all that it gets.
import { z } from 'zod';
import type { ErrorCode } from '../../../base/runtime/errors.js';

export type Variables = Record<string, string | undefined>;

/** The child reads its standard input, and writes to this descriptor, which its programs do not inherit. */
export const REPLY_DESCRIPTOR = 3;

export interface ShellSetup {
  cwd: string;
  /** The shell's whole environment. */
  environment: Variables;
  /** Searches name the files of secrets without their lines. */
  guardsSecrets: boolean;
  /** In a sandbox with a loopback of its own: the child listens here, and hands the server to its parent. */
  proxyPort?: number;
  /** Files to copy into a sandbox's caches. The child does it, since a script may have left links there. */
  copies?: [from: string, to: string][];
}

export interface RunRequest {
  command: string;
  cwd?: string;
  env?: Record<string, string>;
  /** Only if it is not the last run's. `null` stands for the environment that the shell began with. */
  inherited?: Variables | null;
  terminal?: { columns: number; rows: number };
}

/** One run is under way at a time. A job has the number of the run that began it. */
export type ToChild =
  | ({ type: 'setup' } & ShellSetup)
  | ({ type: 'run'; id: number } & RunRequest)
  | { type: 'abort' }
  /** The `output` that `waits` has been dealt with. */
  | { type: 'more' }
  | { type: 'stop'; id: number }
  | { type: 'type'; id: number; text: string }
  | { type: 'answer'; id: number; answer: unknown };

const [id, time, text, status] = [z.number(), z.number(), z.string(), z.number().optional()];

/** @internal */
export const fromChild = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('output'), text, waits: z.boolean() }),
  z.object({
    type: z.literal('result'),
    exitCode: status,
    workingDir: text,
    engine: z.enum(['embedded', 'bash']),
    stopsAtFailure: z.boolean(),
  }),
  z.object({
    type: z.literal('error'),
    text,
    code: z.custom<ErrorCode>((code) => typeof code === 'string').optional(),
  }),
  z.object({ type: z.literal('job'), id, hasTerminal: z.boolean() }),
  z.object({ type: z.literal('jobOutput'), id, text }),
  z.object({ type: z.literal('jobEnded'), id, exitCode: status }),
  z.object({ type: z.literal('stopped'), id }),
  z.object({ type: z.literal('session'), id, event: z.enum(['began', 'ended']) }),
  z.object({
    type: z.literal('act'),
    id,
    act: z.object({
      from: time,
      path: text.optional(),
      found: z.object({ ino: id, nlink: id, size: id, mtimeMs: time, ctimeMs: time, birthtimeMs: time }).optional(),
      source: z.object({ path: text, madeAt: time }).optional(),
      mark: z.tuple([text, text]).optional(),
      pid: id.optional(),
    }),
  }),
  z.object({ type: z.literal('actEnded'), id, until: time }),
  z.object({ type: z.literal('ask'), id, kind: z.enum(['walk', 'listings', 'folderVersions']), query: z.unknown() }),
]);

/** @internal */
export type FromChild = z.infer<typeof fromChild>;

/** @internal */
export type ActMessage = Extract<FromChild, { type: 'act' | 'actEnded' }>;
