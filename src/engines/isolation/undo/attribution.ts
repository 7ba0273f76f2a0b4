// Decides whose each change is that appears while a command runs. No system tells an ordinary user which process wrote a
// file, so this compares the time of the change with what the shell, its programs and the other processes were doing.
import { setImmediate } from 'node:timers/promises';
import type { BytePath } from '../../../base/os/byte-path.js';
import { pause } from '../../../base/runtime/waiting.js';
import type { Act, ShellActivity } from '../../files/shell-activity.js';
import type { TreeIndex } from '../../files/tree-index.js';
import { foldersAbove, isFolderPath, Tree } from '../tree.js';
import { type Family, isStartedBy, ProcessSamples, sum, type Work } from './process-samples.js';
import { Rivals } from './rivals.js';
import { CLOCK_LAG_MS, DIRTY_MS, type Sighting, Sightings } from './sightings.js';
import type { TreeCopy } from './tree-copy.js';

/** A shorter command is neither sampled nor looked at, and so pays nothing. */
const FIRST_MS = 10;
/** Sampling and looking each rest 20 times as long as they took, within these bounds, and 4 times where they are slow. */
const REST = { times: 20, leastTimes: 4, firstMs: 20, leastMs: 50, mostMs: 100 };
/** A child's writes are counted for its parent only once that has waited for it. */
const COUNTING_LAG_MS = 20;
/** On a loaded machine, a program can be stopped for this long between a file's stamp and the count of its write. */
const STALL_MS = 250;
/** A short command has too few samples to show which processes are always busy. A doubt gets more, for this long. */
const SETTLING = { ms: 250, restMs: 20 };
/**
 * A program is brief if it ends this soon, or sleeps through all but a few samples. Someone else is unlikely to change a
 * file just while it is at work.
 */
const BRIEF = { cpuMs: 200, ms: 1000, wakings: 4, rounds: 10 };
/** A deletion this close to the command's writes in the folder is part of the same work. */
const NEAR_MS = 250;
/** Orders the shell's writes within one millisecond. */
const STEP_MS = 0.002;

export type Author = 'command' | 'uncertain' | 'other';

export interface CommandCall {
  /** The script, or the tool's name. */
  label?: string;
  /** That of the shell which runs it. Without it, this process and all of its children count as the command. */
  activity?: ShellActivity;
  /** It types in a job or waits for one, which may be an earlier turn's. */
  isOnJob?: boolean;
  /** For a call in a sandbox: gives the absolute paths written there since it last did, if they are known. */
  takeWrites?(): Set<BytePath> | undefined;
}

/** What went on at the time of a change. */
interface Moment {
  /** The command's programs that had begun and not ended. */
  programs: Act[];
  /** What the command's processes did, and what the others did. */
  own: Work[];
  others: Work[];
}

/** For each folder's copy: the files that commands' programs wrote in the last `DIRTY_MS`, with the ctimes that they left. */
const programWrites = new WeakMap<TreeCopy, Map<BytePath, number>>();

export class Attribution {
  private readonly copy: TreeCopy;
  private readonly calls: (CommandCall & { act?: Act; from: number; leave?(): void })[] = [];
  private readonly programs = new Set<Act>();
  private readonly launches = new Set<Act>();
  private readonly programPids = new Set<number>();
  private readonly family: Family = { pids: new Set(), marks: new Map() };
  /** The jobs of earlier turns, which are neither the command nor its rivals. */
  private readonly olderJobs = new Set<number>();
  /** The shell's own writes, by their paths from the root without a last `/`, and by inode for files with several names. */
  private readonly writes = new Map<BytePath | number, { from: number; act: Act }[]>();
  /** What `mv` has brought from outside the copy, and when that was made. */
  private readonly arrivals = new Map<BytePath, number>();
  /** When the command wrote files here, in steps of `NEAR_MS`. */
  private readonly writingTimes = new Set<number>();
  /** These three hold for one round of judging. */
  private rivals = new Rivals(undefined);
  private readonly moments = new Map<string, Moment>();
  private readonly briefness = new Map<Act, boolean>();
  /** All that the calls have written, by absolute paths, as long as a sandbox can tell. */
  private confinedWrites: Set<BytePath> | undefined = new Set();
  private readonly startedAt = Date.now();
  private readonly timers = new Set<NodeJS.Timeout>();
  private sightings: Sightings;
  private samples: ProcessSamples | undefined;
  private lastWriteAt = 0;
  private isStopped = false;
  private looking: AbortController | undefined;

  /** `onDoubts` is told of the changes that seem not to be the command's as they appear, for the case of a kill. */
  constructor(copy: TreeCopy, index: () => TreeIndex | undefined, onDoubts: (paths: BytePath[]) => void) {
    this.copy = copy;
    this.sightings = new Sightings(copy);
    this.repeat(async () => this.sample());
    this.repeat(async () => {
      const { sightings } = this;
      this.looking ??= new AbortController();
      const files = (await sightings.look(index(), this.looking.signal)).filter((path) => !isFolderPath(path));
      const judge = () => {
        if (this.isStopped || sightings !== this.sightings) return;
        const authors = this.judgeAll(files, (path) => [sightings.lastOf(path)]);
        onDoubts(files.filter((path) => authors.get(path) !== 'command'));
      };
      // By then there is a sample of that moment.
      if (files.length > 0) setTimeout(judge, REST.mostMs).unref();
    });
  }

  /** Follows a call that is about to start. Several can run side by side. */
  enter(call: CommandCall, turnStartedAt: number): void {
    const { activity, takeWrites } = call;
    if (this.calls.length === 0) takeWrites?.();
    const from = Date.now();
    const act = activity ? undefined : { pid: process.pid, from };
    if (act) this.take(act);
    const leave = activity?.follow((one) => {
      if (one.pid !== undefined && one.from < turnStartedAt && !call.isOnJob) this.olderJobs.add(one.pid);
      else this.take(one);
    });
    this.calls.push({ ...call, act, from, leave });
    // A job may hold a file open that the sandbox has told of before.
    if (!takeWrites || (this.calls.length === 1 && this.programs.size + this.olderJobs.size > 0))
      this.confinedWrites = undefined;
  }

  /** The calls have ended. Their changes can still be judged. */
  stop(): void {
    this.isStopped = true;
    this.looking?.abort();
    for (const timer of this.timers) clearTimeout(timer);
    for (const { act } of this.calls) if (act) act.until ??= Date.now();
  }

  close(): void {
    this.stop();
    for (const { leave } of this.calls) leave?.();
  }

  /** Lets changes to these ignored files be judged too. */
  watch(paths: BytePath[]): void {
    for (const path of paths) this.sightings.watch(path);
  }

  /** Starts afresh from the copy, after an update. */
  followCopy(): void {
    this.sightings = new Sightings(this.copy, this.sightings);
  }

  /** Judges the changes that an update has found, before the copy takes them in. */
  async authorsOf(paths: BytePath[]): Promise<Map<BytePath, Author>> {
    if (paths.length === 0) return new Map();
    const tree = new Tree(this.copy.place.root);
    for (const path of paths) this.sightings.lookAgain(path, tree);
    for (const deadline = Date.now() + SETTLING.ms; ; await pause(SETTLING.restMs)) {
      if (!this.isStopped) await this.hearFromShell();
      if (!this.isStopped || this.samples) this.sample();
      const authors = this.withFolders(this.judgeAll(paths, (path) => this.sightings.allOf(path)));
      if (this.samples && Date.now() <= deadline && [...authors.values()].includes('uncertain')) continue;
      this.keepProgramWrites(paths.filter((path) => authors.get(path) === 'command' && !this.writes.has(path)));
      return authors;
    }
  }

  /** When a file was made that `mv` brought from a place outside the copy, even if it has been rewritten since. */
  ageIfMovedIn(path: BytePath): number | undefined {
    const place = placesOf(path).findLast((one) => this.arrivals.has(one));
    if (place === undefined || isFolderPath(path)) return undefined;
    const writtenAt = place === path ? 0 : (this.sightings.lastOf(path).state?.mtimeMs ?? 0);
    return Math.max(this.arrivals.get(place) as number, writtenAt);
  }

  /** The paths that the shell itself has written. */
  writtenPaths(): BytePath[] {
    return [...this.writes.keys()].filter((key) => typeof key === 'string');
  }

  /** The call during which a path last changed. */
  labelOf(path: BytePath): string | undefined {
    const { until } = this.sightings.lastOf(path);
    return (this.calls.findLast(({ from }) => from <= until) ?? this.calls[0])?.label;
  }

  private keepProgramWrites(paths: BytePath[]): void {
    const added = paths.map((path) => [path, this.sightings.lastOf(path).state?.ctimeMs ?? 0] as const);
    const [all, since] = [[...(programWrites.get(this.copy) ?? []), ...added], Date.now() - DIRTY_MS];
    programWrites.set(this.copy, new Map(all.filter(([, ctimeMs]) => ctimeMs > since)));
  }

  private sample(): void {
    this.samples ??= ProcessSamples.since(this.startedAt, this.copy.place.root);
    this.samples?.take(this.family);
  }

  /** A change can be on disk while the shell's word of it is still in the pipe, or its program has yet to be named. */
  private async hearFromShell(): Promise<void> {
    // Only between two of these are the pipes sure to be read.
    await setImmediate();
    await setImmediate();
    const [launches, deadline] = [[...this.launches], Date.now() + BRIEF.ms];
    while (launches.some((act) => this.launches.has(act)) && Date.now() < deadline) await pause(1);
  }

  private withFolders(authors: Map<BytePath, Author>): Map<BytePath, Author> {
    // A folder goes with what changed in it, and with the command if any of that is the command's.
    const inside = new Map<BytePath, Author[]>();
    for (const [path, author] of authors) {
      if (isFolderPath(path) && author !== 'command') continue;
      for (const folder of foldersAbove(path)) inside.set(folder, [...new Set(inside.get(folder)).add(author)]);
    }
    for (const [folder, all] of inside) {
      if (!authors.has(folder) || authors.get(folder) === 'command') continue;
      authors.set(folder, all.includes('command') ? 'command' : all.includes('uncertain') ? 'uncertain' : 'other');
    }
    return authors;
  }

  private take(act: Act): void {
    if (act.pid === undefined && act.path === undefined) this.launches[act.until === undefined ? 'add' : 'delete'](act);
    if (act.pid !== undefined) {
      this.family.pids.add(act.pid);
      if (act.mark) this.family.marks.set(act.mark[1], act.mark[0]);
      this.programs.add(act);
      this.programPids.add(act.pid);
    }
    if (act.path === undefined || act.until !== undefined) return;
    const { found } = act;
    const from = Math.max(act.from, this.lastWriteAt + STEP_MS);
    const add = (key: BytePath | number) =>
      this.writes.get(key)?.push({ from, act }) ?? this.writes.set(key, [{ from, act }]);
    if (found && found.nlink > 1) add(found.ino);
    if (!`${act.path}/`.startsWith(this.copy.root)) return;
    const path = act.path.slice(this.copy.root.length);
    if (act.source) this.noteArrival(path, act.source);
    const last = this.writes.get(path)?.at(-1);
    // Nobody has touched the file since the shell last wrote it, as in a loop.
    if (last && found && found.ctimeMs === last.act.until) return void Object.assign(last, { act });
    if (found) this.sightings.addFound(path, found, from - STEP_MS / 2);
    this.lastWriteAt = from;
    add(path);
  }

  private noteArrival(path: BytePath, source: NonNullable<Act['source']>): void {
    const { copy } = this;
    const from = source.path.startsWith(copy.root) ? source.path.slice(copy.root.length) : undefined;
    // What the shell itself has put there is as old as what it came from.
    const isKnown =
      from !== undefined &&
      (copy.has(from) || copy.folderAt(`${from}/`) || placesOf(from).some((place) => this.writes.has(place)));
    const madeAt = isKnown ? this.arrivals.get(from) : source.madeAt;
    if (madeAt !== undefined) this.arrivals.set(path, madeAt);
  }

  /** A file that the command and someone else both changed is uncertain. */
  private judgeAll(paths: BytePath[], sightingsOf: (path: BytePath) => Sighting[]): Map<BytePath, Author> {
    this.rivals = new Rivals(this.samples);
    this.moments.clear();
    this.briefness.clear();
    const taken = this.confinedWrites && this.calls[0]?.takeWrites?.();
    if (!taken) this.confinedWrites = undefined;
    for (const path of taken ?? []) this.confinedWrites?.add(path);
    const seen = paths.map((path) => ({ path, sightings: sightingsOf(path) }));
    for (const { sightings } of seen)
      for (const one of sightings) if (one.bytes > 0) this.rivals.note(one, this.momentOf(one).others);
    const judged = seen.map(({ path, sightings }) => {
      const authors = sightings.filter(({ bytes }) => bytes > 0).map((one) => this.judgeWrite(path, one));
      return { path, authors, last: sightings[sightings.length - 1] };
    });
    // Programs empty or delete a file before they write it, so only its last change without bytes counts.
    for (const { path, authors, last } of judged) if (last.bytes === 0) authors.push(this.judgeBare(path, last));
    return new Map(judged.map(({ path, authors, last }) => [path, this.sumUp(path, authors, last)]));
  }

  private sumUp(path: BytePath, authors: Author[], { state, bytes }: Sighting): Author {
    // A sandbox tells neither of folders, nor of a file's other names.
    const written = isFolderPath(path) || (state && state.nlink > 1) ? undefined : this.confinedWrites;
    const isWritten = this.writes.has(path) || placesOf(path).some((place) => written?.has(this.copy.root + place));
    if (written && !isWritten) return 'other';
    const isNamed = written && (bytes === 0 || written.has(this.copy.root + path));
    if (isNamed && authors.length === 1 && authors[0] === 'uncertain') return 'command';
    // The command's write may have been overwritten before it was seen.
    const all = new Set(isWritten ? [...authors, 'command' as const] : authors);
    return all.size === 1 ? [...all][0] : 'uncertain';
  }

  /** Judges a change for which bytes were written: it is of whoever was writing to a file at that moment. */
  private judgeWrite(path: BytePath, sighting: Sighting): Author {
    const known = this.judgeByShell(path, sighting);
    if (known) return known;
    const { rivals } = this;
    const { others } = this.momentOf(sighting);
    const countedBy = countingTimeOf(sighting);
    if (!this.wasWriting(path, sighting, sighting.until)) {
      if (others.some((one) => rivals.hasSaved(one, sighting))) return 'other';
      if (!this.wasWriting(path, sighting, countedBy)) return 'uncertain';
    }
    // The command may have overwritten a save that no look has shown.
    const from = sighting.old ? Math.min(sighting.from, sighting.unseenAt) : sighting.from;
    const around = this.momentOf({ ...sighting, from, until: countedBy }).others;
    if (rivals.mayHaveSaved(around, sighting)) return 'uncertain';
    const suspects = [...others, ...around.filter(({ stake }) => stake === 'launcher')];
    if (suspects.some((one) => rivals.mayHaveWritten(one, sighting))) return 'uncertain';
    this.writingTimes.add(Math.floor(sighting.until / NEAR_MS));
    return 'command';
  }

  /** Whether the command's processes wrote enough for a change. */
  private wasWriting(path: BytePath, sighting: Sighting, until: number): boolean {
    const { programs, own } = this.momentOf({ ...sighting, until });
    const { bytes, isInPlace } = sighting;
    const [written, dirtied] = [sum(own, 'written'), sum(own, 'dirtied')];
    const hasOnlyPrinted = dirtied === 0 && this.samples?.countsPages && !this.isContinued(path, sighting);
    // Only a part of an old file may have been written. A count that is not known is `NaN`, and so may be enough.
    const isTooLittle = hasOnlyPrinted || (written < bytes && dirtied < (isInPlace ? 1 : bytes));
    return !isTooLittle || programs.some((one) => one.until !== undefined && this.isUnseen(one));
  }

  /**
   * A page is counted once, so a program that goes on writing one file dirties none for a while. Nor does a script that
   * is run twice, which is believed if no one else may have saved the file.
   */
  private isContinued(path: BytePath, sighting: Sighting): boolean {
    const { isInPlace, old } = sighting;
    if (!isInPlace || !old || old.size === 0) return false;
    if (old.ctimeMs >= this.startedAt - CLOCK_LAG_MS) return true;
    if (programWrites.get(this.copy)?.get(path) !== old.ctimeMs || old.ctimeMs < sighting.from - DIRTY_MS) return false;
    const { others } = this.momentOf({ ...sighting, until: countingTimeOf(sighting) });
    return !others.some((one) => this.rivals.mayHaveRewritten(one, sighting));
  }

  /** Judges a deletion, a rename or the like, which no counter shows: it is of whoever was running at that moment. */
  private judgeBare(path: BytePath, sighting: Sighting): Author {
    const known = this.judgeByShell(path, sighting);
    if (known) return known;
    const { programs, own, others } = this.momentOf(sighting);
    const hasRun = own.length > 0 || programs.some((one) => this.isUnseen(one));
    if (!hasRun || others.some((one) => this.rivals.wasSaving(one))) return 'uncertain';
    const isWriting = [-1, 0, 1].some((step) => this.writingTimes.has(Math.floor(sighting.until / NEAR_MS) + step));
    if (isWriting || programs.some((one) => this.isBrief(one))) return 'command';
    return others.some((one) => this.rivals.wasAwake(one)) ? 'uncertain' : 'command';
  }

  /** Judges by what the shell knows. Returns undefined if that leaves it open, and there are samples to ask. */
  private judgeByShell(path: BytePath, sighting: Sighting): Author | undefined {
    const { endedAfter, seenAt, state } = sighting;
    const isCause = ({ from, act }: { from: number; act: Act }) =>
      from <= seenAt && endedAfter <= (act.until ?? Infinity);
    if ([...placesOf(path), state?.ino ?? -1].some((key) => this.writes.get(key)?.findLast(isCause))) return 'command';
    const { programs, own } = this.momentOf(sighting);
    // A program may have left a daemon behind.
    const hasDaemon = own.some(({ pid, cpuMs }) => cpuMs > 0 && !this.programPids.has(pid));
    if (programs.length === 0 && !hasDaemon) return 'other';
    if (this.samples) return undefined;
    return programs.some((one) => this.isBrief(one)) ? 'command' : 'uncertain';
  }

  private momentOf(sighting: Sighting): Moment {
    const [from, until] = [Math.floor(sighting.from), Math.ceil(sighting.until)];
    const key = `${from} ${until}`;
    const known = this.moments.get(key);
    if (known) return known;
    const programs = [...this.programs].filter((one) => one.from <= until && from <= (one.until ?? Infinity));
    const moment: Moment = { programs, own: [], others: [] };
    for (const work of this.samples?.between(from, until + COUNTING_LAG_MS) ?? []) {
      if (isStartedBy(work, this.family.pids)) moment.own.push(work);
      else if (!work.isElsewhere && !isStartedBy(work, this.olderJobs)) moment.others.push(work);
    }
    this.moments.set(key, moment);
    return moment;
  }

  private isUnseen({ pid }: Act): boolean {
    return !this.samples?.workOf(pid as number).length;
  }

  private isBrief(program: Act): boolean {
    const { pid, from, until = Date.now() } = program;
    if (!this.briefness.has(program)) {
      const pids = new Set([pid]);
      const work = this.samples?.between(from, until).filter((one) => isStartedBy(one, pids)) ?? [];
      const rounds = new Set(work.map(({ round }) => round));
      const wakings = [...rounds].filter((round) => !rounds.has(round - 1)).length;
      const hasSlept = wakings > 0 && wakings <= BRIEF.wakings && rounds.size <= BRIEF.rounds;
      const cpuMs = sum(
        work.filter((one) => one.pid !== process.pid),
        'cpuMs',
      );
      this.briefness.set(program, cpuMs <= BRIEF.cpuMs && (until - from <= BRIEF.ms || hasSlept));
    }
    return this.briefness.get(program) === true;
  }

  /** A round that fails only leaves less to judge by. The update after the command reports what is wrong. */
  private repeat(work: () => Promise<void>, restMs = FIRST_MS): void {
    const round = async (): Promise<void> => {
      const started = performance.now();
      await work().catch(() => {});
      const took = performance.now() - started;
      const leastMs = Date.now() < this.startedAt + BRIEF.ms ? REST.firstMs : REST.leastMs;
      this.timers.delete(timer);
      if (!this.isStopped)
        this.repeat(work, Math.max(Math.min(took * REST.times, REST.mostMs), took * REST.leastTimes, leastMs));
    };
    const timer = setTimeout(round, restMs).unref();
    this.timers.add(timer);
  }
}

/** By when the write behind a change has been counted. */
function countingTimeOf({ until, seenAt }: Sighting): number {
  return Math.max(until, Math.min(seenAt, until + STALL_MS));
}

/** The keys of the writes that can have reached a path. */
function placesOf(path: BytePath): BytePath[] {
  return [...foldersAbove(path), path].map((place) => place.replace(/\/$/, ''));
}
