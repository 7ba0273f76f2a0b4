import { UNDERPIN } from '../contenders/text-library.js';
import { prepareNpmPeers } from '../setup/npm-peers.js';
import { runProbe } from './program.js';
import { takeTurns } from './timing.js';

/** Runs a probe in fresh processes, for Underpin and pi-natives in turn. Gives the runs of each. */
export async function sideBySide<T>(
  rounds: number,
  probe: string,
  ...args: string[]
): Promise<(T & { peakBytes: number })[][]> {
  const entrants = [UNDERPIN, prepareNpmPeers()].map((location) => () => runProbe<T>(probe, location, ...args));
  const runs: (T & { peakBytes: number })[][] = [[], []];
  for (let round = 0; round < rounds; round++) {
    for (const [entrant, run] of (await takeTurns(round, entrants)).entries()) runs[entrant].push(run);
  }
  return runs;
}
