import { constants } from 'node:os';
import type { Bytes } from '../../bytes.js';

import { Killed, Task } from '../../task.js';
import { flagReader } from '../flags.js';
import { quotedValue } from '../names.js';
import { type Call, Unsupported } from '../utility.js';
import { type Ending, isProgram, runCommand } from './command.js';
import { after, parseDuration } from './duration.js';

const readFlags = flagReader(['s|signal=', 'k|kill-after=', 'preserve-status', 'v|verbose'], { inOrder: true });

/** Those that end a command which does not handle them, as no in-process command does. */
const SIGNALS = ['HUP', 'INT', 'QUIT', 'ABRT', 'KILL', 'USR1', 'USR2', 'ALRM', 'TERM'] as const;
const TIMED_OUT = 124;

export async function timeout(call: Call): Promise<number> {
  const flags = readFlags(call.args);
  const [interval, ...argv] = flags.operands;
  if (argv.length === 0) throw new Unsupported('a missing operand');
  const ms = parseDuration(interval);
  const signalName = signalNamed(flags.value('s') ?? 'TERM');
  const signal = constants.signals[`SIG${signalName}`];
  // A task takes one signal only, and a program may outlive it.
  if (parseDuration(flags.value('k') ?? '0') > 0 && isProgram(call, argv[0])) throw new Unsupported('-k');

  const task = new Task(call.task);
  let notice: Promise<void> | undefined;
  let hasExpired = false;
  const expire = (): void => {
    hasExpired = true;
    if (flags.has('v')) notice = call.warn(`sending signal ${signalName} to command ${quotedValue(call, argv[0])}`);
    notice?.catch(() => {});
    task.kill(signal);
  };
  const cancel = ms > 0 ? after(ms, expire) : undefined;
  let ending: Ending;
  try {
    ending = await runCommand(call, argv, { task });
  } finally {
    cancel?.();
    task.close();
  }
  await (notice ?? call.task.pace());
  if (ending.obstacle) await call.warn(`failed to run command ${quotedValue(call, argv[0])}: ${ending.obstacle}`);
  if (hasExpired) return flags.has('preserve-status') || signalName === 'KILL' ? ending.status : TIMED_OUT;
  if (ending.signal) throw new Killed(ending.signal);
  return ending.status;
}

function signalNamed(text: Bytes): (typeof SIGNALS)[number] {
  const bare = text.toUpperCase().replace(/^SIG/, '');
  const found = SIGNALS.find((name) => name === bare || String(constants.signals[`SIG${name}`]) === text);
  if (!found) throw new Unsupported(`the signal ${text}`);
  return found;
}
