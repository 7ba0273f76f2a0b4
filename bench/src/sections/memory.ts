import { runProbe } from '../measure/program.js';
import { median } from '../measure/statistics.js';
import { repeat } from '../measure/timing.js';
import { samplePatterns } from '../patterns.js';
import type { OneSearch } from '../probes/one-search.js';
import { code, count, megabytes, milliseconds, table } from '../report/markdown.js';
import type { Section } from '../section.js';

export const memory: Section = async ({ rounds, corpus }) => {
  const rows: string[][] = [];
  let highest = 0;
  for (const pattern of samplePatterns) {
    const runs = await repeat(rounds, () => runProbe<OneSearch>('one-search', pattern, corpus.path));
    const peak = Math.max(...runs.map((run) => run.peakBytes));
    highest = Math.max(highest, peak);
    rows.push([
      code(pattern),
      count(runs[0].matches),
      milliseconds(median(runs.map((run) => run.ms))),
      megabytes(peak),
    ]);
  }
  return {
    title: 'Memory of a fresh process that searches the whole tree',
    body: table(['query', 'lines', 'first call', 'highest peak resident'], rows),
    targets: [{ goal: 'Peak resident memory: under 250 MB', measured: megabytes(highest), met: highest < 250e6 }],
    mismatches: [],
  };
};
