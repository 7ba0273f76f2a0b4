import { constants } from 'node:os';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { bestTable } from '../os/processes/best-table.js';
import type { ProcessEntry } from '../os/processes/process-table.js';
import { trySignal } from '../os/processes/signals.js';

const { SIGTERM, SIGCONT, SIGSTOP, SIGKILL } = constants.signals;
const ENTRIES_PER_TURN = 100;
const LONGEST_PAUSE_MS = 50;
/** Against processes that cannot be stopped, and go on forking. */
const MAX_FREEZING_ROUNDS = 50;

/** Picks, from all the machine's processes, those whose trees are meant. */
export type FindRoots = (entries: ProcessEntry[]) => ProcessEntry[];

export interface Ending {
  /** Between SIGTERM and SIGKILL. If it is negative there is no SIGTERM. */
  graceMs: number;
  /** How long to wait after SIGKILL. */
  timeoutMs: number;
  signal?: AbortSignal;
}

export function identity({ pid, started }: ProcessEntry): string {
  return `${pid}@${started}`;
}

/** Parents come before their children. It never holds this process, nor what is reached only through it. */
export function withDescendants(roots: ProcessEntry[], entries: ProcessEntry[]): ProcessEntry[] {
  const children = new Map<number, ProcessEntry[]>();
  for (const entry of entries) {
    if (!children.get(entry.parent)?.push(entry)) children.set(entry.parent, [entry]);
  }
  const tree = new Set(roots);
  for (const entry of tree) {
    if (entry.pid === process.pid) tree.delete(entry);
    // On Windows an orphan keeps its parent's pid, which a younger process may have by now.
    else for (const child of children.get(entry.pid) ?? []) if (child.started >= entry.started) tree.add(child);
  }
  return [...tree];
}

/** Signals the process only if its pid is still its own. */
export function signalEntry(entry: ProcessEntry, signal: number): boolean {
  return bestTable().find(entry.pid)?.started === entry.started && trySignal(entry.pid, signal);
}

async function listInTurns(): Promise<ProcessEntry[]> {
  const entries: ProcessEntry[] = [];
  for (const entry of bestTable().list()) if (entries.push(entry) % ENTRIES_PER_TURN === 0) await setImmediate();
  return entries;
}

/** Follows trees while they are being ended: a process that was once in them stays so when its parent dies. */
class Pursuit {
  private readonly findRoots: FindRoots;
  private readonly known = new Set<string>();

  constructor(findRoots: FindRoots) {
    this.findRoots = findRoots;
  }

  async survivors(): Promise<ProcessEntry[]> {
    const entries = await listInTurns();
    const roots = [...this.findRoots(entries), ...entries.filter((entry) => this.known.has(identity(entry)))];
    const members = withDescendants(roots, entries);
    for (const member of members) this.known.add(identity(member));
    return members.filter((member) => !member.isZombie);
  }

  /** Whether all were gone in time. */
  async outlast(limitMs: number, signal: AbortSignal | undefined, each?: () => Promise<void>): Promise<boolean> {
    const deadline = performance.now() + limitMs;
    for (let pause = 1; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      await each?.();
      await setTimeout(Math.min(pause, Math.max(0, deadline - performance.now())));
      if ((await this.survivors()).length === 0) return true;
      signal?.throwIfAborted();
      if (performance.now() >= deadline) return false;
    }
  }

  /** A stopped process can neither fork nor orphan its children, so all are stopped before any is killed. */
  async kill(): Promise<void> {
    const frozen = new Map<string, ProcessEntry>();
    for (let round = 0; round < MAX_FREEZING_ROUNDS && process.platform !== 'win32'; round++) {
      const fresh = (await this.survivors()).filter((member) => !frozen.has(identity(member)));
      if (fresh.length === 0) break;
      for (const member of fresh) {
        frozen.set(identity(member), member);
        signalEntry(member, SIGSTOP);
      }
    }
    const doomed = process.platform === 'win32' ? await this.survivors() : [...frozen.values()];
    for (const member of doomed.reverse()) signalEntry(member, SIGKILL);
  }
}

/** Resolves to whether every process is gone. */
export async function endTrees(findRoots: FindRoots, { graceMs, timeoutMs, signal }: Ending): Promise<boolean> {
  const pursuit = new Pursuit(findRoots);
  if (graceMs >= 0 && process.platform !== 'win32') {
    const members = await pursuit.survivors();
    // Parents go first, or they would go on to their next command. A stopped process must run to handle the signal.
    for (const member of members) if (signalEntry(member, SIGTERM)) trySignal(member.pid, SIGCONT);
    if (await pursuit.outlast(graceMs, signal)) return true;
  }
  return pursuit.outlast(timeoutMs, signal, () => pursuit.kill());
}
