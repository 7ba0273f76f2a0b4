import { runProbe } from '../measure/program.js';
import { median } from '../measure/statistics.js';
import { repeat } from '../measure/timing.js';
import { samplePatterns } from '../patterns.js';
import type { Abort } from '../probes/abort.js';
import type { Stall } from '../probes/stall.js';
import { code, milliseconds, table } from '../report/markdown.js';
import type { Section } from '../section.js';

export const responsiveness: Section = async ({ rounds, corpus }) => {
  const rows: string[][] = [];
  let slowestAbort = 0;
  for (const pattern of samplePatterns) {
    const stalls = await repeat(rounds, () => runProbe<Stall>('stall', pattern, corpus.path));
    const searchMs = Math.min(...stalls.map((stall) => stall.searchMs));
    const aborts: Abort[] = [];
    for (let round = 1; round <= rounds; round++) {
      // Spread over the first half of the search, so that even a fast run is still under way.
      const delay = Math.round((searchMs / 2) * (round / rounds));
      aborts.push(await runProbe<Abort>('abort', pattern, corpus.path, String(delay)));
    }
    const untilIdle = aborts.map((abort) => abort.idleMs);
    slowestAbort = Math.max(slowestAbort, ...untilIdle);
    const columns = [stalls.map((stall) => stall.longestMs), aborts.map((abort) => abort.rejectedMs), untilIdle];
    rows.push([code(pattern), ...columns.map(medianAndWorst)]);
  }
  const header = ['query', 'longest main-thread stall', 'abort to rejection', 'abort to idle workers'];
  return {
    title: 'Responsiveness',
    body: `Median, with the worst in brackets.\n\n${table(header, rows)}`,
    targets: [{ goal: 'Slowest abort: within 100 ms', measured: milliseconds(slowestAbort), met: slowestAbort <= 100 }],
    mismatches: [],
  };
};

function medianAndWorst(times: number[]): string {
  return `${milliseconds(median(times))} (${milliseconds(Math.max(...times))})`;
}
