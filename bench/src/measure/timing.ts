import { median } from './statistics.js';

export interface Timed<T> {
  ms: number;
  value: T;
}

export async function timed<T>(work: () => Promise<T>): Promise<Timed<T>> {
  const start = performance.now();
  const value = await work();
  return { ms: performance.now() - start, value };
}

/** Runs each entrant once, in an order that moves on with `round`, so that none always follows the same other. */
export async function takeTurns<T>(round: number, entrants: (() => Promise<T>)[]): Promise<T[]> {
  const results: T[] = [];
  for (let turn = 0; turn < entrants.length; turn++) {
    const index = (round + turn) % entrants.length;
    results[index] = await entrants[index]();
  }
  return results;
}

/**
 * Each entrant's median time over interleaved rounds, after one round of warm-up.
 * `inspect` sees the answers of every round.
 */
export async function race<T>(
  rounds: number,
  entrants: (() => Promise<Timed<T>>)[],
  inspect: (answers: T[]) => void,
): Promise<number[]> {
  const times: number[][] = [];
  for (let round = 0; round <= rounds; round++) {
    const results = await takeTurns(round, entrants);
    inspect(results.map((result) => result.value));
    if (round > 0) times.push(results.map((result) => result.ms));
  }
  return entrants.map((_, index) => median(times.map((round) => round[index])));
}

export async function repeat<T>(times: number, work: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < times) results.push(await work());
  return results;
}
