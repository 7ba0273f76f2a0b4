// Runs a script on this process's own standard streams and terminal, for `underpin sh`.

import { toBytePath } from '../../base/os/byte-path.js';
import { SIGNAL_NUMBERS } from '../../base/os/platform.js';
import { runScriptFile, runSource } from './interpret/script.js';
import { runWithExitTrap } from './interpret/subshell.js';
import { channelOfDescriptor } from './io/open.js';
import { newRootShell } from './root-shell.js';
import { Source } from './syntax/source.js';
import { keepingAlive } from './task.js';

export type AttachedScript = ({ command: string } | { file: string }) & { args: string[]; fallback: boolean };

/** The signals that the script receives. SIGUSR1 is missing because Node keeps it for its debugger. */
const FORWARDED = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGUSR2'] as const;

/** Runs the script and returns its status. With a command, the first of `args` is `$0`, as for `bash -c`. */
export async function runAttached(script: AttachedScript): Promise<number> {
  const settings = { workspace: undefined, mayFallBack: script.fallback, isAttached: true };
  const shell = newRootShell(settings, process.env, process.cwd());
  for (const descriptor of [0, 1, 2]) shell.descriptors.set(descriptor, channelOfDescriptor(descriptor));
  const { run } = shell;
  run.input = shell.descriptors.get(0);
  const args = script.args.map(toBytePath);
  const forward = (name: NodeJS.Signals): void => {
    if (name === 'SIGINT') run.interrupts++;
    // A program in the foreground has had the terminal's Ctrl-C too, and may mean to go on.
    const isLeftToProgram = name === 'SIGINT' && run.awaitedPrograms > 0 && !shell.traps.has(name);
    if (!isLeftToProgram) shell.receive(SIGNAL_NUMBERS[name]);
  };
  const start = (): Promise<void> => {
    if ('file' in script) return runScriptFile(shell, toBytePath(script.file), args);
    shell.name = args[0] ?? shell.name;
    shell.positional = args.slice(1);
    return runSource(shell, new Source(toBytePath(script.command)));
  };
  for (const name of FORWARDED) process.on(name, forward);
  try {
    const status = await keepingAlive(runWithExitTrap(shell, start));
    if (run.task.isKilled) await run.programs.endAll();
    if (run.fault !== undefined) throw run.fault;
    return status;
  } finally {
    for (const name of FORWARDED) process.off(name, forward);
    await shell.close();
  }
}
