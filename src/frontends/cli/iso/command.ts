// The arguments of `underpin iso`. Its subcommands load the engine only when they run.
import { type Command, Option } from 'commander';
import { BACKENDS, isoProbe, isoResolve, KINDS } from '../../../engines/isolation/backends/table.js';
import { columns } from '../format.js';
import { write } from '../terminal.js';
import type { IsoFlags } from './views.js';

const views = () => import('./views.js');

export function addIsoCommand(program: Command): void {
  const iso = program.command('iso').description('work in a writable copy of a tree, and get its changes as a patch');
  const backendOption = (): Option =>
    new Option('-b, --backend <name>', 'use this backend only').choices(KINDS.map((kind) => BACKENDS[kind].name));
  iso
    .command('probe')
    .description('show which backends this machine can run')
    .option('--json', 'print them as JSON')
    .action(probe);
  iso
    .command('start')
    .description('start a view, and print its path')
    .argument('[folder]', 'the original (default: the git worktree around here, or else this folder)')
    .argument('[view]', 'a new or empty folder for the view (default: a new one)')
    .addOption(backendOption())
    .option('--json', 'describe the view as JSON')
    .action(async (folder, view, flags) => (await views()).start(folder, view, flags));
  iso
    .command('list')
    .description('list the views, also those that a killed process left behind')
    .option('--json', 'print them as JSON')
    .action(async (flags) => (await views()).list(flags));
  iso
    .command('diff')
    .description("print a view's changes as a patch for git apply")
    .argument('[view]', 'default: the view around here, or the only view of this tree')
    .option('--name-status', 'print only A, M or D and the path of each')
    .option('--json', 'print the files as JSON')
    .action(async (view, flags) => (await views()).diff(view, flags));
  iso
    .command('apply')
    .description("make a view's changes in its original, all or none")
    .argument('[view]', 'default: the view around here, or the only view of this tree')
    .option('--merge', 'merge a file that the original has changed too, unless the edits overlap')
    .action(async (view, flags) => (await views()).apply(view, flags));
  iso
    .command('stop')
    .description('discard views, with their changes')
    .argument('[views...]')
    .option('--abandoned', 'also every view whose process has ended without stopping it')
    .option('--all', "every view but isolated sessions'")
    .action(async (paths, flags) => (await views()).stop(paths, flags));
  iso
    .command('run')
    .description("run a command in a fresh view, and print its diff; the command's own output goes to stderr")
    .argument('<command...>')
    .passThroughOptions()
    .option('-C, --folder <folder>', 'the original (default: the git worktree around here, or else this folder)')
    .addOption(backendOption())
    .option('--apply', 'apply the changes if the command succeeds')
    .option('--keep', 'do not stop the view')
    .action(async (command, flags) => (await import('./run.js')).run(command, flags));
}

function probe({ json }: IsoFlags): Promise<void> {
  const probes = KINDS.map((kind) => ({ name: BACKENDS[kind].name, ...isoProbe(kind) }));
  if (json) return write(`${JSON.stringify(probes)}\n`);
  const order = isoResolve().candidates.map((kind) => BACKENDS[kind].name);
  const rows = probes.map(({ name, reason }) => [name, reason ? `unavailable: ${reason}` : 'available']);
  return write(`${columns(rows)}\nTried in this order: ${order.join(', ')}\n`);
}
