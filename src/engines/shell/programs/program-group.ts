// Starts real programs on the shell's channels, and ends all those of one run together.
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { nativeArgument, nativePathList } from '../../../base/os/paths.js';
import { HAS_POSIX_PROCESSES, SIGNAL_NUMBERS } from '../../../base/os/platform.js';
import { checkRunnable, isScriptOrBinary } from '../../../base/os/processes/path-search.js';
import { type Child, processSystem } from '../../../base/os/processes/system.js';
import { systemError } from '../../../base/runtime/system-error.js';
import { MARKER_NAME, ProcessFamily } from '../../process/family.js';
import type { Bytes } from '../bytes.js';
import { type Channel, CountedChannel, type Descriptors } from '../io/channel.js';
import type { Relay } from './relay.js';

interface ProgramRequest {
  path: Bytes;
  argv: readonly Bytes[];
  environment: ReadonlyMap<Bytes, Bytes>;
  cwd: Bytes;
  /** The program gets each at its number, and no others. The caller still closes them. */
  descriptors: Descriptors;
  umask?: number;
  /** The arguments of successive calls of `ulimit`, such as `-S -n 64`, in bash's units. */
  limits?: readonly string[];
  ignoredSignals?: readonly number[];
  /** Stays in the embedding process's session and group, so that /dev/tty and Ctrl-C work. */
  attached?: boolean;
}

export type RunningProgram = Child;

/** The programs of one run. */
export class ProgramGroup {
  private family: ProcessFamily | undefined;
  /** Counts the calls of `endAll`, which also stop the programs that are about to start. */
  private endings = 0;

  /** The value of `MARKER_NAME` in its programs. */
  get marker(): string {
    this.family ??= new ProcessFamily();
    return this.family.marker;
  }

  /** Starts a program. Rejects as `node:fs` does: with ENOENT, EACCES, ENOEXEC, E2BIG and the like. */
  async start(request: ProgramRequest): Promise<RunningProgram> {
    const { endings } = this;
    const { path, argv: words } = commandWithSettings(request);
    // Git Bash's switch, for an argument that names a path elsewhere, as in a container.
    const argv = request.environment.has('MSYS_NO_PATHCONV') ? words : words.map(nativeArgument);
    const { cwd, attached } = request;
    this.family ??= new ProcessFamily();
    const { family } = this;
    const environment = [`${MARKER_NAME}=${family.marker}`];
    for (const [name, value] of request.environment)
      if (name !== MARKER_NAME) environment.push(`${name}=${name === 'PATH' ? nativePathList(value) : value}`);

    return startWith(request.descriptors, async (descriptors) => {
      if (this.endings !== endings) throw systemError('ECANCELED');
      const child = await processSystem().spawn({ path, argv, environment, cwd, descriptors, attached });
      family.add(child, !attached);
      if (this.endings !== endings) child.signal(SIGNAL_NUMBERS.SIGKILL);
      return child;
    });
  }

  /** Makes `endAll` reach the processes that bear the mark of `other`. */
  adopt(other: ProgramGroup): void {
    if (!other.family) return;
    this.family ??= new ProcessFamily();
    this.family.adopt(other.family);
  }

  /** Ends every process that the group has started, with all their descendants. */
  async endAll(): Promise<void> {
    this.endings++;
    await this.family?.end();
  }
}

/** Starts a program with a real descriptor or a relay's socket for each of its channels. */
async function startWith(
  descriptors: Descriptors,
  spawn: (real: ReadonlyMap<number, number | Socket>) => Promise<Child>,
): Promise<Child> {
  const held = descriptors.copy();
  const relays = new Map<Channel, Relay>();
  const finishRelays = () => Promise.all([...relays.values()].map((relay) => relay.finish()));

  async function relayed(channel: Channel): Promise<Socket | number> {
    const relay = relays.get(channel) ?? (await (await import('./relay.js')).openRelay(channel));
    relays.set(channel, relay);
    return relay.socket;
  }

  try {
    const real = new Map<number, number | Socket>();
    for (const [number, channel] of held.entries()) {
      if (!(channel instanceof CountedChannel))
        throw new TypeError(`Descriptor ${number} cannot be given to a program`);
      real.set(number, (await channel.descriptorForProgram()) ?? (await relayed(channel)));
    }
    const child = await spawn(real);
    if (relays.size === 0) return child;
    for (const relay of relays.values()) relay.begin();
    return { ...child, exited: child.exited.finally(finishRelays) };
  } catch (error) {
    await finishRelays();
    throw error;
  } finally {
    held.close();
  }
}

const BASH_PATHS = ['/bin/bash', '/usr/bin/bash', '/usr/local/bin/bash'];

/** The bash that sets a program's limits, whatever PATH says. */
export const systemBash = (): Bytes | undefined => BASH_PATHS.find(existsSync);

const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** Converts a limit for `sh`, which counts file sizes in blocks of 512 bytes where bash uses 1024. */
function inPosixUnits(limit: string): string {
  return limit.replace(/(-[SH]*[fc] +)(\d+)/g, (_, flag, blocks) => `${flag}${BigInt(blocks) * 2n}`);
}

/** Wraps the command in a shell if it needs a umask, limit or ignored signal, which `posix_spawn` cannot set. */
export function commandWithSettings(request: Omit<ProgramRequest, 'environment' | 'descriptors'>): {
  path: Bytes;
  argv: readonly Bytes[];
} {
  const { argv, umask, limits = [], ignoredSignals = [] } = request;
  const needsNone = umask === undefined && limits.length === 0 && ignoredSignals.length === 0;
  if (needsNone || !HAS_POSIX_PROCESSES) return request;
  const path = checkRunnable(request);
  if (!isScriptOrBinary(path)) throw systemError('ENOEXEC');

  const bash = systemBash();
  const steps = limits.map(
    (limit) => `ulimit ${(bash ? limit : inPosixUnits(limit)).split(/ +/).map(quote).join(' ')}`,
  );
  if (umask !== undefined) steps.push(`umask ${umask.toString(8)}`);
  if (ignoredSignals.length > 0) steps.push(`trap '' ${ignoredSignals.join(' ')}`);
  steps.push(bash ? 'exec -a "$0" "$@"' : 'exec "$@"');
  const operands = [steps.join(' && '), argv[0], path, ...argv.slice(1)];
  // With these flags bash takes no start-up file, option or function from the environment.
  return { path: bash ?? '/bin/sh', argv: [...(bash ? ['bash', '--norc', '-p'] : ['sh']), '-c', ...operands] };
}
