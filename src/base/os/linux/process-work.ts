// How much each process has run and written, from its clock and from /proc.
import {
  constants,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  type Stats,
  statfsSync,
  statSync,
} from 'node:fs';
import type { Libc } from '../libc.js';
import { DISK_FILE_SYSTEMS, TMPFS } from './constants.js';
import { procTable, unlessGone } from './process-table.js';

/** A process with its totals so far. */
export interface ProcessWork {
  pid: number;
  /** Its parent first. They stay as they were when it was first seen, so an orphan keeps them. */
  ancestors: number[];
  session: number;
  /** As `ProcessEntry.started`. */
  started: number;
  /** The path of its program, as it was last seen. */
  program: string | undefined;
  cpuMs: number;
  /** The bytes that it passed to `write`, for whatever descriptor. Both counts include the children that it has waited for. */
  written: number;
  /** The bytes of files' pages that it made dirty. Both are `NaN` for another user's process, and for a zombie. */
  dirtied: number;
}

export interface WorkMeter {
  /** All processes. One that has not run since the last call is the same object. */
  read(): Map<number, ProcessWork>;
  /** Whether writes in this folder are sure to be counted as `dirtied`. */
  countsPagesIn(folder: string): boolean;
  workingFolder(pid: number): string | undefined;
  hasTerminal(pid: number): boolean;
  /** Whether it is a graphical program, for X11 or Wayland. */
  hasWindow(pid: number): boolean;
  openPaths(pid: number): string[];
  /** The files on a disk that it holds open to both read and write, as one does a database and not a log. */
  openStores(pid: number): (Pick<Stats, 'size' | 'mtimeMs'> & { path: string })[];
}

/** Toolkits load one of these to draw the pointer. A headless browser or an image library loads only the rest of X11. */
const POINTER_LIBRARY = /\/lib(Xcursor|xcb-cursor|wayland-cursor)[.-]/;
/** The mode of a link in /proc/PID/fd tells how the file was opened. */
const READ_WRITE = constants.S_IRUSR | constants.S_IWUSR;

/** The id of the clock that counts a process's time on the CPU, as `clock_getcpuclockid` gives it. */
const cpuClockOf = (pid: number): number => (~pid << 3) | 2;
const linkOf = (pid: number, name: string) => unlessGone(() => readlinkSync(`/proc/${pid}/${name}`));
const descriptorsOf = (pid: number) => unlessGone(() => readdirSync(`/proc/${pid}/fd`)) ?? [];

function countsPagesIn(path: string): boolean {
  const type = unlessGone(() => statfsSync(path).type >>> 0) ?? 0;
  return type !== TMPFS && DISK_FILE_SYSTEMS.has(type);
}

function storeAt(link: string) {
  if ((lstatSync(link).mode & READ_WRITE) !== READ_WRITE) return undefined;
  const stats = statSync(link);
  if (!stats.isFile() || !countsPagesIn(link)) return undefined;
  return { path: readlinkSync(link), size: stats.size, mtimeMs: stats.mtimeMs };
}

function writesOf(pid: number): Pick<ProcessWork, 'written' | 'dirtied'> {
  const text = unlessGone(() => readFileSync(`/proc/${pid}/io`, 'latin1')) ?? '';
  return { written: Number(/^wchar: (\d+)/m.exec(text)?.[1]), dirtied: Number(/^write_bytes: (\d+)/m.exec(text)?.[1]) };
}

/** Returns undefined if the kernel does not count writes. */
export function bindWorkMeter({ bind }: Libc): WorkMeter | undefined {
  if (Number.isNaN(writesOf(process.pid).dirtied)) return undefined;
  const readClock = bind('int clock_gettime(int, void *)');
  const time = new BigInt64Array(2);
  let last = new Map<number, ProcessWork>();

  function read(): Map<number, ProcessWork> {
    const all = new Map<number, ProcessWork>();
    const add = (pid: number): ProcessWork | undefined => {
      if (all.has(pid) || pid === 0 || readClock(cpuClockOf(pid), time) !== 0) return all.get(pid);
      const cpuMs = Number(time[0]) * 1e3 + Number(time[1]) / 1e6;
      const known = last.get(pid);
      if (known?.cpuMs === cpuMs) return all.set(pid, known).get(pid);
      const entry = procTable.find(pid);
      if (!entry) return undefined;
      const { parent, session = 0, started } = entry;
      const same = known?.started === started ? known : undefined;
      const ancestors = same?.ancestors ?? [parent, ...(add(parent)?.ancestors ?? [])];
      const program = linkOf(pid, 'exe') ?? same?.program;
      return all.set(pid, { pid, ancestors, session, started, program, cpuMs, ...writesOf(pid) }).get(pid);
    };
    for (const pid of procTable.pids?.() ?? []) add(pid);
    last = all;
    return all;
  }

  return {
    read,
    countsPagesIn,
    workingFolder: (pid) => linkOf(pid, 'cwd'),
    hasTerminal: (pid) => /^\/dev\/(pts|tty)/.test(linkOf(pid, 'fd/0') ?? ''),
    hasWindow: (pid) => POINTER_LIBRARY.test(unlessGone(() => readFileSync(`/proc/${pid}/maps`, 'latin1')) ?? ''),
    openPaths: (pid) => descriptorsOf(pid).flatMap((fd) => linkOf(pid, `fd/${fd}`) ?? []),
    openStores: (pid) => descriptorsOf(pid).flatMap((fd) => unlessGone(() => storeAt(`/proc/${pid}/fd/${fd}`)) ?? []),
  };
}
