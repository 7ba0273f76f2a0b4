// Samples what the machine's processes do while a command runs, to tell who was running and writing at a given moment.
// Only Linux counts that for an ordinary user.
import { basename, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isWithin, throughLinksIfPossible } from '../../../base/os/paths.js';
import { type ProcessWork, processTable, type WorkMeter, workMeter } from '../../../base/os/processes/process-table.js';
import { packageFile } from '../../../base/package-files.js';
import { partitionPoint } from '../../../base/runtime/binary-search.js';

/** An editor may save in any folder, wherever it was started. These match the path of its program. */
const EDITOR_NAME =
  /^(code(-insiders|-oss)?|codium|cursor|windsurf|antigravity|kiro|trae|positron|zed(-editor)?|lapce|[gn]?vim?|emacs|nano|pico|joe|jed|mg|ne|vis|zile|mc|(ms)?edit|hx|helix|micro|kak|kate|kwrite|kdevelop|qtcreator|rstudio|gedit|xed|pluma|mousepad|gnome-(text-editor|builder)|geany|sublime_text|obsidian|typora)([.-]|$)/i;
const EDITOR_FOLDER = /\/\.?(vscode|vscodium|cursor|windsurf|code)-server\/|jetbrains|\/jbr\/|android-studio|eclipse/i;
/** How long it is remembered what a process has to do with the folder. */
const STAKE_MS = 1000;
/** A file is a store in use if it is larger than a lock or the JVM's counters, and was written this recently. */
const STORE = { bytes: 32 * 1024, ms: 60_000 };

/**
 * What a process has to do with the folder. A person works there through an editor, or anything else on a terminal. A
 * launcher started Underpin, and may be an editor too. An agent is another host at work there. A program runs there or
 * names it.
 */
export type Stake = 'editor' | 'launcher' | 'agent' | 'program' | undefined;

/** What one process did between two samples. The counts of writes are `NaN` if they could not be read. */
export interface Work extends ProcessWork {
  stake: Stake;
  /** Counts the samples. */
  round: number;
  /** The time between the two. */
  spanMs: number;
  /** It is Underpin or was started by one, and has no stake. */
  isElsewhere: boolean;
}

/** What makes a process the command's: it is one of these or descends from one, or it has one of these variables. */
export interface Family {
  pids: Set<number>;
  /** The variables' names, by value. */
  marks: Map<string, string>;
}

export class ProcessSamples {
  /** Whether a write in the folder shows as `dirtied`. */
  readonly countsPages: boolean;
  private readonly root: string;
  private readonly meter: WorkMeter;
  private readonly slices: { from: number; until: number; work: Work[] }[] = [];
  private readonly byProcess = new Map<number, Work[]>();
  private readonly stakes = new Map<number, { stake: Stake; at: number }>();
  /** The answers of `actsLikeEditor`, by process and time. They are kept, since it may quit before the command ends. */
  private readonly likeEditors = new Map<string, boolean>();
  /** On the clock of the process table. Of a process that started later, all the work is known. */
  private readonly startedAt: number;
  private ancestors: number[] = [];
  private last: { at: number; all?: Map<number, ProcessWork> };

  private constructor(root: string, meter: WorkMeter, startedAt: number) {
    this.root = root;
    this.meter = meter;
    this.countsPages = meter.countsPagesIn(root);
    this.last = { at: startedAt };
    this.startedAt = processTable().now() - (Date.now() - startedAt) - 20;
  }

  /** Returns undefined where the system does not count. */
  static since(startedAt: number, root: string): ProcessSamples | undefined {
    const meter = workMeter();
    return meter && new ProcessSamples(root, meter, startedAt);
  }

  /** Keeps the work of the processes that may matter. It adds the daemons that it finds to the family. */
  take({ pids, marks }: Family): void {
    const [at, all, earlier] = [Date.now(), this.meter.read(), this.last.all ?? new Map<number, ProcessWork>()];
    this.ancestors = all.get(process.pid)?.ancestors ?? [];
    const names = [...new Set(marks.values())];
    const isMarked = (pid: number) => names.some((name) => marks.has(processTable().variable(pid, name) ?? ''));
    const gone = [...earlier.values()].filter(({ pid, started }) => all.get(pid)?.started !== started);
    // What a process did in its last moments is not known, or is counted for its parent.
    const done = gone.map(unknownWork);
    for (const now of all.values()) {
      const then = earlier.get(now.pid)?.started === now.started ? earlier.get(now.pid) : undefined;
      const isOlder = !then && now.started < this.startedAt;
      if (isOlder && isOurs(now)) done.push(unknownWork(now));
      if (isOlder || then === now) continue;
      if (!then && !isOurs(now) && isMarked(now.pid)) pids.add(now.pid);
      const reaped = gone.filter(({ ancestors }) => ancestors.find((pid) => all.has(pid)) === now.pid);
      const since = (count: 'written' | 'dirtied') =>
        Math.max(0, now[count] - reaped.reduce((sum, child) => sum + (child[count] || 0), then?.[count] || 0));
      done.push({
        ...now,
        cpuMs: now.cpuMs - (then?.cpuMs ?? 0),
        written: since('written'),
        dirtied: since('dirtied'),
      });
    }
    const work: Work[] = [];
    for (const one of done) {
      const [stake, isOwn] = [this.stakeOf(one), isStartedBy(one, pids)];
      if (!stake && !(one.dirtied > 0) && !isOwn && !isOurs(one)) continue;
      const isElsewhere = !stake && [one.pid, ...one.ancestors].some((pid) => this.usualStakeOf(pid) === 'agent');
      const kept = { ...one, stake, isElsewhere, round: this.slices.length, spanMs: at - this.last.at };
      work.push(kept);
      if (!this.byProcess.get(one.pid)?.push(kept)) this.byProcess.set(one.pid, [kept]);
    }
    this.slices.push({ from: this.last.at, until: Date.now(), work });
    this.last = { at, all };
  }

  /** The work that was done at about that time. A process can come several times. */
  between(from: number, until: number): Work[] {
    const { slices } = this;
    const first = partitionPoint(slices.length, (at) => slices[at].until < from);
    const end = partitionPoint(slices.length, (at) => slices[at].from <= until);
    return slices.slice(first, end).flatMap(({ work }) => work);
  }

  /** All that the samples have shown of a process. */
  workOf(pid: number): Work[] {
    return this.byProcess.get(pid) ?? [];
  }

  /**
   * Whether it has a window, and no store of its own that explains its writes, as a browser has its databases and a
   * terminal its scrollback. That takes milliseconds to read, so it is asked only of one that wrote as a file changed.
   */
  actsLikeEditor({ pid, round }: Work): boolean {
    const { until } = this.slices[round];
    const key = `${pid} ${Math.floor(until / STAKE_MS)}`;
    const hasStore = () =>
      this.meter
        .openStores(pid)
        .some(({ path, size, mtimeMs }) => size > STORE.bytes && mtimeMs > until - STORE.ms && !this.isInside(path));
    if (!this.likeEditors.has(key)) this.likeEditors.set(key, this.meter.hasWindow(pid) && !hasStore());
    return this.likeEditors.get(key) === true;
  }

  /** The time that the samples cover. */
  get spanMs(): number {
    return this.last.at - (this.slices[0]?.from ?? this.last.at);
  }

  private stakeOf({ pid, ancestors, program = '' }: ProcessWork): Stake {
    // An editor that slept until it saved and quit is gone when it is first asked about.
    const stake = this.usualStakeOf(pid) ?? (isEditor(program) ? 'editor' : undefined);
    if (stake !== 'agent') return stake;
    // Another host holds the folder open while it writes there, and so does its shell. A client never writes there.
    const isOwn = pid === process.pid || ancestors[0] === process.pid;
    return !isOwn && this.meter.openPaths(pid).some((path) => this.isInside(path)) ? stake : undefined;
  }

  private usualStakeOf(pid: number): Stake {
    const known = this.stakes.get(pid);
    if (known && known.at >= Date.now() - STAKE_MS) return known.stake;
    const program = processTable().executable(pid);
    // An editor that has saved and quit keeps its stake.
    const stake = program ? this.findStake(pid, program) : known?.stake;
    this.stakes.set(pid, { stake, at: Date.now() });
    return stake;
  }

  private findStake(pid: number, program: string): Stake {
    const [args, folder] = [processTable().args(pid), this.meter.workingFolder(pid)];
    if (pid === process.pid || (program === process.execPath && isUnderpin(args, folder))) return 'agent';
    if (isEditor(program)) return 'editor';
    if (this.isLauncher(pid)) return 'launcher';
    if (this.isInside(folder)) return this.meter.hasTerminal(pid) ? 'editor' : 'program';
    return args.some((arg) => `${arg}/`.includes(`${this.root}/`)) ? 'program' : undefined;
  }

  private isLauncher(pid: number): boolean {
    const at = this.ancestors.indexOf(pid);
    return pid > 1 && at >= 0 && this.ancestors.slice(0, at).every((nearer) => this.usualStakeOf(nearer) === 'agent');
  }

  private isInside(path: string | undefined): boolean {
    return path?.startsWith('/') === true && isWithin(path, this.root);
  }
}

export function isStartedBy(
  { pid, session, ancestors }: ProcessWork,
  programs: ReadonlySet<number | undefined>,
): boolean {
  return programs.has(pid) || programs.has(session) || ancestors.some((ancestor) => programs.has(ancestor));
}

export function sum(work: Work[], count: 'cpuMs' | 'written' | 'dirtied' | 'spanMs'): number {
  return work.reduce((total, one) => total + one[count], 0);
}

function unknownWork(process: ProcessWork): ProcessWork {
  return { ...process, cpuMs: 0, written: Number.NaN, dirtied: Number.NaN };
}

function isEditor(program: string): boolean {
  return EDITOR_NAME.test(basename(program)) || EDITOR_FOLDER.test(program);
}

function isOurs({ pid, ancestors }: ProcessWork): boolean {
  return pid === process.pid || ancestors.includes(process.pid);
}

function isUnderpin([, ...args]: string[], folder = '/'): boolean {
  const script = args.find((arg) => !arg.startsWith('-'));
  if (script === undefined) return false;
  const path = throughLinksIfPossible(resolve(folder, script));
  return ['bin', 'dist'].some((own) => isWithin(path, fileURLToPath(packageFile(own))));
}
