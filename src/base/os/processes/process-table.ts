// Lists the machine's processes.
import { bindDarwinTable } from '../darwin/process-table.js';
import type { ProcessTable } from '../interface.js';
import { withLibc } from '../libc.js';
import { procTable } from '../linux/process-table.js';
import { bindWorkMeter, type WorkMeter } from '../linux/process-work.js';
import { listedTable, ps } from '../portable/process-table.js';
import { windowsProcesses } from '../windows/process-table.js';
import { powerShell } from '../windows/processes.js';

export type { ProcessEntry, ProcessTable } from '../interface.js';
export type { ProcessWork, WorkMeter } from '../linux/process-work.js';

export const MAX_PID = 2 ** 31 - 1;

let chosen: ProcessTable | undefined;
let meter: WorkMeter | null | undefined;

export function processTable(): ProcessTable {
  if (process.platform === 'linux') return procTable;
  chosen ??=
    withLibc(bindDarwinTable, 'darwin') ??
    windowsProcesses() ??
    listedTable(process.platform === 'win32' ? powerShell : ps);
  return chosen;
}

/** Returns undefined where the system does not tell what other processes write. */
export function workMeter(): WorkMeter | undefined {
  if (meter === undefined) meter = withLibc(bindWorkMeter) ?? null;
  return meter ?? undefined;
}
