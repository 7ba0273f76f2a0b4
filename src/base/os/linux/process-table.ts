// Linux's processes, from /proc.
import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from 'node:fs';
import { uptime } from 'node:os';
import { entriesOf, type ProcessEntry, type ProcessTable, valueIn } from '../interface.js';

/** USER_HZ is 100 wherever Node runs. */
const MS_PER_TICK = 10;
/** Fields of /proc/PID/stat, counted from the one after the name. */
const FIELD = { state: 0, parent: 1, group: 2, session: 3, threads: 17, started: 19, exitSignal: 35 };

const line = Buffer.alloc(1024);

export function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function find(pid: number): ProcessEntry | undefined {
  const fd = unlessGone(() => openSync(`/proc/${pid}/stat`, 'r'));
  if (fd === undefined) return undefined;
  const text = unlessGone(() => line.toString('latin1', 0, readSync(fd, line)));
  closeSync(fd);
  if (!text) return undefined;
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ', FIELD.exitSignal + 1);
  // A thread has a folder too, and a signal to its id would reach its whole process.
  if (fields[FIELD.exitSignal] === '-1') return undefined;
  return {
    pid,
    parent: Number(fields[FIELD.parent]),
    group: Number(fields[FIELD.group]),
    session: Number(fields[FIELD.session]),
    started: Number(fields[FIELD.started]) * MS_PER_TICK,
    // The first thread can end before the others.
    isZombie: 'ZX'.includes(fields[FIELD.state]) && Number(fields[FIELD.threads]) <= 1,
  };
}

/** All pids, highest first. Those are mostly the youngest. */
function pids(): number[] {
  return (unlessGone(() => readdirSync('/proc')) ?? []).map(Number).filter(Number.isInteger).reverse();
}

function strings(pid: number, file: string, encoding: BufferEncoding): string[] {
  const text = unlessGone(() => readFileSync(`/proc/${pid}/${file}`, encoding));
  return text ? text.replace(/\0$/, '').split('\0') : [];
}

export const procTable: ProcessTable = {
  list: () => entriesOf(pids(), find),
  pids,
  find,
  args: (pid) => strings(pid, 'cmdline', 'utf8'),
  variable: (pid, name) => valueIn(strings(pid, 'environ', 'latin1'), name),
  executable: (pid) => unlessGone(() => readlinkSync(`/proc/${pid}/exe`)),
  now: () => uptime() * 1000,
};
