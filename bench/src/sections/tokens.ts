import { isDeepStrictEqual } from 'node:util';
import { sideBySide } from '../measure/side-by-side.js';
import { median } from '../measure/statistics.js';
import type { Timed } from '../measure/timing.js';
import type { CountedFiles } from '../probes/count-files.js';
import { count, megabytes, milliseconds, ratio, table } from '../report/markdown.js';
import type { Section } from '../section.js';

export const tokens: Section = async ({ rounds, corpus }) => {
  const rows: string[][] = [];
  const mismatches: string[] = [];
  let worst = 0;
  for (const encoding of ['O200kBase', 'Cl100kBase']) {
    const contenders = await sideBySide<CountedFiles>(rounds, 'count-files', corpus.path, encoding);
    for (const [index, { name, bytes, value }] of contenders[0][0].workloads.entries()) {
      const results = contenders.map((runs) => runs.map((run) => run.workloads[index]));
      if (!results.flat().every((result) => isDeepStrictEqual(result.value, value))) {
        mismatches.push(`The ${encoding} token counts differ for ${name}`);
      }
      const [ours, theirs] = results.map((runs) => median(runs.map((run) => run.ms)));
      worst = Math.max(worst, ours / theirs);
      const total = value.reduce((sum, part) => sum + part, 0);
      rows.push([
        name,
        encoding,
        megabytes(bytes),
        count(total),
        milliseconds(ours),
        milliseconds(theirs),
        ratio(ours / theirs),
      ]);
    }
  }
  const firstCalls = await sideBySide<Timed<number>>(rounds, 'count-run', 'A short sentence.', '1');
  const firstRows = firstCalls.map((runs, index) => [
    ['Underpin', 'pi-natives'][index],
    milliseconds(median(runs.map((run) => run.ms))),
    megabytes(Math.max(...runs.map((run) => run.peakBytes))),
  ]);
  const tables = [
    table(['input', 'encoding', 'size', 'tokens', 'Underpin', 'pi-natives', 'ratio'], rows),
    table(['contender', 'first call, on one sentence', 'peak resident'], firstRows),
  ];
  return {
    title: 'Counting tokens',
    body: tables.join('\n\n'),
    targets: [
      { goal: 'Counting tokens, worst time over pi-natives: at most 2.0', measured: ratio(worst), met: worst <= 2 },
    ],
    mismatches,
  };
};
