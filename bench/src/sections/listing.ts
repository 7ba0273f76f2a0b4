import { lineUpNames, withLineUp } from '../contenders/line-up.js';
import { differences } from '../measure/differences.js';
import { race } from '../measure/timing.js';
import { count, milliseconds, ratio, table } from '../report/markdown.js';
import type { Section } from '../section.js';

export const listing: Section = (bench) =>
  withLineUp(bench, async (contenders) => {
    const mismatches: string[] = [];
    let fileCounts: number[] = [];
    const entrants = contenders.map((contender) => () => contender.listFiles(bench.corpus.path));
    const times = await race(bench.rounds, entrants, (lists) => {
      fileCounts = lists.map((list) => list.length);
      const [ours, ripgrep] = lists;
      mismatches.push(...differences("Underpin's list of files", ours, ripgrep));
    });
    const [ours, ripgrep] = times;
    const rows = lineUpNames.map((name, i) => [
      name,
      count(fileCounts[i]),
      milliseconds(times[i]),
      ratio(times[i] / ripgrep),
    ]);
    return {
      title: 'Listing all files',
      body: table(['contender', 'files', 'time', 'over ripgrep'], rows),
      targets: [
        { goal: 'Listing, time over `rg --files`: under 1.0', measured: ratio(ours / ripgrep), met: ours < ripgrep },
      ],
      mismatches,
    };
  });
