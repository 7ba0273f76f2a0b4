// Runs a script in the background on a terminal of its own, with a copy of a shell's state. It runs in the system's bash,
// because only the processes of one session can share a terminal, and this shell gives each program its own session.

import { StringDecoder } from 'node:string_decoder';
import { processSystem } from '../../../base/os/processes/system.js';
import { systemErrorCode, UnderpinError } from '../../../base/runtime/errors.js';
import { describeSystemError } from '../../../base/runtime/system-error.js';
import { noteLaunch } from '../../files/shell-activity.js';
import { MARKER_NAME, ProcessFamily } from '../../process/family.js';
import type { Bytes } from '../bytes.js';
import { describeState, RUN_TEXT } from '../fallback/state-transfer.js';
import { locateProgram } from '../interpret/programs.js';
import type { TerminalRequest } from '../private-options.js';
import { exportEnvironment } from '../state/environment.js';
import type { ShellState } from '../state/shell-state.js';
import { parse } from '../syntax/script.js';
import { inSingleQuotes } from '../text/quoting.js';
import { commandWithSettings } from './program-group.js';

/** The time between SIGTERM and SIGKILL, in which a server can shut down. */
const GRACE_MS = 2000;
/** The script and the state travel in variables, and Linux allows 128 KiB for each. */
const PART_BYTES = 100_000;

/** Ends every descendant. Bash runs it when the terminal hangs up, which means that this process has died. */
const ON_HANGUP = `trap '' HUP TERM; all=$(ps -A -o pid= -o ppid=); tree=" $$ " known=
while [ "$tree" != "$known" ]; do
  known=$tree
  while read -r pid parent; do
    [[ $tree = *" $parent "* && $tree != *" $pid "* ]] && tree="$tree$pid "
  done <<<"$all"
done
kill -TERM \${tree# $$} 0; sleep 1; kill -KILL \${tree# $$} 0`;

/**
 * The outer shell only supervises, so the script may set traps or call `exec`. The inner one waits for what the script
 * started with `&`, and on SIGTERM for the program in the foreground: once it exits, they would get SIGHUP.
 * It is one line, so that the script's lines keep their numbers.
 */
const SUPERVISOR = [
  'exec 3>&2 2>/dev/null',
  'trap : INT QUIT TERM',
  'trap "$__underpin_hangup" EXIT',
  `(${[
    "trap 'exit 143' TERM",
    `for __underpin_part in "\${!__underpin_part_@}"; do __underpin_state+=\${!__underpin_part}; done`,
    `unset __underpin_hangup "\${!__underpin_part@}"`,
    'eval "$__underpin_state"',
    'exec 2>&3 3>&-',
    RUN_TEXT,
    '__underpin_status=$?',
    'builtin wait',
    'builtin exit $__underpin_status',
  ].join('; ')})`,
  'status=$?',
  '[ -t 0 ] && trap - EXIT',
  'exit $status',
].join('; ');

export async function startTerminalJob(shell: ShellState, script: Bytes, request: TerminalRequest): Promise<void> {
  const bash = locateProgram(shell, 'bash');
  if (bash === undefined) throw new UnderpinError('NOT_FOUND', 'A job needs bash on PATH. Use & instead.');
  const family = new ProcessFamily();
  const variables = exportEnvironment(shell).set(MARKER_NAME, family.marker).set('__underpin_hangup', ON_HANGUP);
  // Bash quotes a line that has a syntax error.
  const tidying = parse(script).errors?.length
    ? ''
    : 'builtin unset __underpin_text __underpin_state BASH_EXECUTION_STRING; ';
  const state = [
    `__underpin_text=${inSingleQuotes(tidying + script)}`,
    describeState(shell, script, ['xtrace', 'verbose', 'monitor']),
    'builtin export TERM=xterm-256color; builtin unset COLUMNS LINES',
  ].join('\n');
  for (let at = 0; at < state.length; at += PART_BYTES)
    variables.set(`__underpin_part_${String(at).padStart(10, '0')}`, state.slice(at, at + PART_BYTES));

  const { columns, rows, onStart } = request;
  const cwd = shell.realCwd;
  const decoder = new StringDecoder();
  const launched = noteLaunch();
  try {
    const { path, argv } = commandWithSettings({
      path: shell.resolve(bash),
      argv: ['bash', '--norc', '-c', SUPERVISOR, shell.name, ...shell.positional],
      cwd,
      umask: shell.umask,
      limits: [...shell.limits].map(([limit, value]) => `${limit} ${value}`),
    });
    const environment = [...variables].map(([name, value]) => `${name}=${value}`);
    const launch = { path, argv, environment, cwd, columns, rows };
    const terminal = await processSystem().openTerminal(launch, (bytes) => onOutput(decoder.write(bytes)));
    family.add(terminal.child, true);
    launched(terminal.child);
    const onOutput = onStart({
      ended: terminal.finished.then(async () => (await terminal.child.exited).status),
      stop: () => family.end(GRACE_MS),
      write: (text) => terminal.write(Buffer.from(text)),
    });
  } catch (cause) {
    launched();
    const reason = describeSystemError(systemErrorCode(cause));
    throw new UnderpinError('UNREADABLE', `The job could not be started: ${reason}.`, { cause });
  }
}
