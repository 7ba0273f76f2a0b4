// Creates a session's top-level shell, and joins the interpreter's modules together for it.
import { toBytePath } from '../../base/os/byte-path.js';
import { isPathVariable } from '../../base/os/platform.js';
import { BUILTINS } from './builtins/table.js';
import type { Bytes } from './bytes.js';
import { expandParts } from './expand/words.js';
import { runCommand } from './interpret/commands.js';
import { runScriptFile, runSubstitution, runText } from './interpret/script.js';
import { Descriptors } from './io/channel.js';
import { MAX_SESSION_BYTES } from './limits.js';
import { ProgramGroup } from './programs/program-group.js';
import { importEnvironment } from './state/environment.js';
import type { Interpreter, Run, Session } from './state/session.js';
import { ShellState } from './state/shell-state.js';
import { Task } from './task.js';

const INTERPRETER: Interpreter<ShellState> = {
  builtins: BUILTINS,
  runCommand,
  runText,
  runSubstitution,
  runScriptFile,
  expandParts,
};

export function newRun(): Run {
  return {
    task: new Task(),
    programs: new ProgramGroup(),
    input: undefined,
    usedBash: false,
    awaitedPrograms: 0,
    interrupts: 0,
    cpu: { user: 0, system: 0 },
  };
}

export function toEnvironment(variables: Record<string, string | undefined>): Map<Bytes, Bytes> {
  const environment = new Map<Bytes, Bytes>();
  for (const [name, value] of Object.entries(variables)) {
    if (value !== undefined) environment.set(isPathVariable(name) ? 'PATH' : toBytePath(name), toBytePath(value));
  }
  return environment;
}

/** Creates a shell with no parent, and with no descriptor open yet. */
export function newRootShell(
  settings: Omit<Session<ShellState>, 'interpreter' | 'shells' | 'jobs' | 'allowance' | 'documentBytes'>,
  environment: Record<string, string | undefined>,
  cwd: string,
): ShellState {
  const shell = new ShellState(newRun(), new Descriptors(), {
    ...settings,
    interpreter: INTERPRETER,
    shells: new Map(),
    jobs: new Set(),
    allowance: MAX_SESSION_BYTES,
    documentBytes: 0,
  });
  importEnvironment(shell, toEnvironment(environment), toBytePath(cwd));
  return shell;
}
