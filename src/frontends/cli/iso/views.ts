// The `iso` commands that manage views.

import { sessionViewsFolder } from '../../../base/os/app-folders.js';
import { isWithin, realPathOf } from '../../../base/os/paths.js';
import { ENDING_SIGNALS } from '../../../base/os/processes/deferred-signals.js';
import { statusOfSignal } from '../../../base/os/processes/run-program.js';
import { UnderpinError } from '../../../base/runtime/errors.js';
import { failedWith } from '../../../base/runtime/system-error.js';
import { BACKENDS, isoResolve, KINDS } from '../../../engines/isolation/backends/table.js';
import * as calls from '../../../engines/isolation/calls.js';
import type { IsoDiff } from '../../../engines/isolation/types.js';
import { worktreeAround } from '../../../engines/isolation/views/places.js';
import { listRecords, moveOldRecords, stateOf, type ViewRecord } from '../../../engines/isolation/views/records.js';
import type { StartRequest } from '../../../engines/isolation/views/start.js';
import { columns } from '../format.js';
import { fail, warn, write } from '../terminal.js';

export interface IsoFlags {
  backend?: string;
  json?: boolean;
  nameStatus?: boolean;
  all?: boolean;
  abandoned?: boolean;
  folder?: string;
  apply?: boolean;
  keep?: boolean;
  merge?: boolean;
}

const LETTERS = ['A', 'M', 'D'];
const IN_CONFLICT = 1;

// The engine's warnings are printed like the command's own.
process.removeAllListeners('warning').on('warning', ({ message }) => warn(message));

export function startFor(
  folder: string | undefined,
  request: Partial<StartRequest>,
  flags: IsoFlags,
  signal?: AbortSignal,
) {
  const kinds = flags.backend ? KINDS.filter((kind) => BACKENDS[kind].name === flags.backend) : isoResolve().candidates;
  return calls.start(kinds, { ...request, original: folder ?? worktreeAround(realPathOf('.')) }, { signal });
}

export async function start(folder: string | undefined, path: string | undefined, flags: IsoFlags): Promise<void> {
  const record = await startFor(folder, { path, isKept: true }, flags);
  await write(flags.json ? `${JSON.stringify(describe(record))}\n` : `${record.path}\n`);
}

export async function list({ json }: IsoFlags): Promise<void> {
  await moveOldRecords();
  const views = records().map(describe);
  if (json) return write(`${JSON.stringify(views)}\n`);
  const rows = views.map((view) => [view.path, view.backend, view.state, view.startedAt, view.original]);
  if (rows.length > 0) await write(columns([['VIEW', 'BACKEND', 'STATE', 'STARTED', 'ORIGINAL'], ...rows]));
}

export async function diff(view: string | undefined, { json, nameStatus }: IsoFlags): Promise<void> {
  const result = await calls.diff(view ?? impliedView()).catch(reportConflict);
  if (!result) return;
  await write(json ? `${JSON.stringify(result)}\n` : nameStatus ? summaryOf(result) : patchOf(result));
}

export async function apply(view: string | undefined, { merge }: IsoFlags): Promise<void> {
  const signal = interruption();
  const result = await calls.apply(view ?? impliedView(), { signal, merge }).catch((error) => {
    if (!signal.aborted) return reportConflict(error);
    // Ctrl-C also ends a git that the apply is waiting for.
    const isInterruption = error === signal.reason || failedWith(error, 'ISO_UNAVAILABLE');
    if (!isInterruption) throw error;
    warn('Interrupted. Nothing was applied.');
  });
  if (result) await write(summaryOf(result));
}

/** Aborts at a signal that would end the process, and sets the exit status as a shell would give it. */
export function interruption(onSignal?: (name: NodeJS.Signals) => void): AbortSignal {
  const controller = new AbortController();
  for (const name of ENDING_SIGNALS) {
    process.on(name, () => {
      process.exitCode = statusOfSignal(name);
      controller.abort();
      onSignal?.(name);
    });
  }
  return controller.signal;
}

export async function stop(paths: string[], { all, abandoned }: IsoFlags): Promise<void> {
  if (paths.length === 0 && !all && !abandoned) {
    throw new UnderpinError('INVALID_ARGUMENT', 'Name a view to stop, or give --abandoned or --all');
  }
  const isChosen = (record: ViewRecord) => (all ? !isOfSession(record) : stateOf(record) === 'abandoned');
  const chosen = all || abandoned ? records().filter(isChosen) : [];
  // A later view may be a view of an earlier one.
  for (const path of [...paths, ...chosen.reverse().map((record) => record.path)]) {
    await calls.stop(path).catch((error) => {
      if (!(error instanceof UnderpinError)) throw error;
      fail(error.message);
    });
  }
}

export function patchOf({ files }: IsoDiff): string {
  return files.map((file) => file.diff).join('');
}

function summaryOf({ files }: IsoDiff): string {
  return files
    .map(({ op, path }) => `${LETTERS[op]}\t${/\p{Cc}/u.test(path) ? JSON.stringify(path) : path}\n`)
    .join('');
}

export function reportConflict(error: unknown): undefined {
  if (!(error instanceof UnderpinError) || error.code !== 'CONFLICT') throw error;
  warn(error.message);
  process.exitCode = IN_CONFLICT;
}

function records(): ViewRecord[] {
  return listRecords((problem) => warn(problem.message));
}

/** An isolated session's view holds work that `underpin sessions` checks before it applies or deletes it. */
function isOfSession({ path }: ViewRecord): boolean {
  return isWithin(path, realPathOf(sessionViewsFolder()));
}

function describe(record: ViewRecord) {
  const { path, original, kind, owner, createdAt, leftOut = [] } = record;
  const startedAt = new Date(createdAt).toISOString().replace(/\.\d+/, '');
  return { path, original, backend: BACKENDS[kind].name, state: stateOf(record), pid: owner, startedAt, leftOut };
}

function impliedView(): string {
  const [here, all] = [realPathOf('.'), records()];
  const around = all.findLast(({ path }) => isWithin(here, path));
  const found = around ? [around] : all.filter((record) => isWithin(here, record.original) && !isOfSession(record));
  if (found.length === 1) return found[0].path;
  const count = found.length === 0 ? 'no view' : `${found.length} views`;
  throw new UnderpinError('INVALID_ARGUMENT', `This folder has ${count}. Name one that \`underpin iso list\` shows`);
}
