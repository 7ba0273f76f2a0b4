import { UNDERPIN } from '../contenders/text-library.js';
import { runProbe } from '../measure/program.js';
import { median } from '../measure/statistics.js';
import { repeat, type Timed } from '../measure/timing.js';
import { code, megabytes, milliseconds, table } from '../report/markdown.js';
import type { Section } from '../section.js';
import { prepareNpmPeers } from '../setup/npm-peers.js';

const UNITS = ['a', ' ', '=', '中'];

export const tokenRuns: Section = async ({ rounds }) => {
  const countRun = (location: string, unit: string, copies: number) =>
    runProbe<Timed<number>>('count-run', location, unit, String(copies));
  const rows: string[][] = [];
  let slowest = 0;
  for (const unit of UNITS) {
    const short = await repeat(rounds, () => countRun(UNDERPIN, unit, 100_000));
    const long = await repeat(rounds, () => countRun(UNDERPIN, unit, 1_000_000));
    const [shortMs, longMs] = [short, long].map((runs) => median(runs.map((run) => run.ms)));
    slowest = Math.max(slowest, shortMs);
    const peak = Math.max(...long.map((run) => run.peakBytes));
    rows.push([code(JSON.stringify(unit)), milliseconds(shortMs), milliseconds(longMs), megabytes(peak)]);
  }
  // The time of pi-natives grows with the square of a run's length, so it gets one short run.
  const theirs = await countRun(prepareNpmPeers(), 'a', 100_000);
  const ours = await countRun(UNDERPIN, 'a', 100_000);
  return {
    title: 'Counting tokens in a run of one character',
    body: [
      table(['character', '100,000 copies', '1,000,000 copies', 'peak resident'], rows),
      `pi-natives takes ${milliseconds(theirs.ms)} for 100,000 copies of \`a\`.`,
    ].join('\n\n'),
    targets: [
      {
        goal: 'Tokens of 100,000 copies of a character: under 500 ms',
        measured: milliseconds(slowest),
        met: slowest < 500,
      },
    ],
    mismatches: ours.value === theirs.value ? [] : ['The token counts differ for a run of one letter'],
  };
};
