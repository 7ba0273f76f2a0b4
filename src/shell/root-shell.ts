import { toBytePath } from '../os/byte-path.js';
import type { Bytes } from './bytes.js';
import { Descriptors } from './io/descriptors.js';
import { ProgramGroup } from './programs/program-group.js';
import { importEnvironment, realFolder } from './state/environment.js';
import type { Run, Session } from './state/session.js';
import { ShellState } from './state/shell-state.js';
import { Task } from './task.js';

export function newRun(): Run {
  return {
    task: new Task(),
    programs: new ProgramGroup(),
    input: undefined,
    usedBash: false,
    cpu: { user: 0, system: 0 },
  };
}

export function toEnvironment(variables: Record<string, string | undefined>): Map<Bytes, Bytes> {
  const environment = new Map<Bytes, Bytes>();
  for (const [name, value] of Object.entries(variables)) {
    if (value !== undefined) environment.set(toBytePath(name), toBytePath(value));
  }
  return environment;
}

/** A shell with no parent, and with no descriptor open yet. */
export function newRootShell(
  settings: Omit<Session, 'shells' | 'jobs'>,
  environment: Record<string, string | undefined>,
  cwd: string,
): ShellState {
  const shell = new ShellState(newRun(), new Descriptors(), { ...settings, shells: new Map(), jobs: new Set() });
  importEnvironment(shell, toEnvironment(environment), realFolder(toBytePath(cwd)));
  return shell;
}
