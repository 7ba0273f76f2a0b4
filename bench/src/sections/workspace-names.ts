import { FileType, fuzzyFind, glob } from '../../../dist/index.js';
import { differences } from '../measure/differences.js';
import { race, type Timed } from '../measure/timing.js';
import { code, count, milliseconds, ratio, table } from '../report/markdown.js';
import type { Section } from '../section.js';
import { withBothIndexes } from './workspace-queries.js';

const fuzzyQueries = ['ext4inode', 'main', 'sched', 'tcp_ipv4.c', 'drivers/net/e1000', 'kconfig', 'zzqq', 'a'];
const globs = ['**/*.rs', '**/*.c', '**/Kconfig', 'fs/**/*.h', '**/*test*.{c,h}'];
const globLimits = [100, 10_000];
/** The calls are so short that more rounds cost nothing. */
const ROUNDS_FACTOR = 3;

export const workspaceNames: Section = (bench) =>
  withBothIndexes(bench, async (ours, fff) => {
    const { path } = bench.corpus;
    const rows: string[][] = [];
    const mismatches: string[] = [];
    const measure = async (
      call: string,
      cold: { matches: { path: string }[] },
      entrants: (() => Promise<Timed<string[]>>)[],
    ): Promise<number> => {
      const expected = cold.matches.map((match) => match.path);
      const times = await race(bench.rounds * ROUNDS_FACTOR, entrants, ([found]) => {
        mismatches.push(...differences(`The workspace on ${call}`, found, expected));
      });
      rows.push([call, count(expected.length), ...times.map(milliseconds), ratio(times[0] / times[1])]);
      return times[0] / times[1];
    };
    const fuzzyRatios: number[] = [];
    for (const query of fuzzyQueries) {
      const entrants = [ours, fff].map((contender) => () => contender.fuzzyFind(query));
      fuzzyRatios.push(await measure(`fuzzy ${code(query)}`, await fuzzyFind({ query, path }), entrants));
    }
    const globRatios: number[] = [];
    for (const pattern of globs) {
      for (const maxResults of globLimits) {
        const cold = await glob({ pattern, path, maxResults, hidden: true, fileType: FileType.File });
        const entrants = [ours, fff].map((contender) => () => contender.glob(pattern, maxResults));
        globRatios.push(await measure(`glob ${code(pattern)}, up to ${count(maxResults)}`, cold, entrants));
        if (!cold.limitReached) break;
      }
    }
    const targetFor = (call: string, ratios: number[]) => {
      const worst = Math.max(...ratios);
      return {
        goal: `${code(call)}, time over fff's, worst query: at most 1.0`,
        measured: ratio(worst),
        met: worst <= 1,
      };
    };
    return {
      title: 'Finding files through a workspace',
      body: table(['call', 'paths', 'workspace', 'fff', 'ratio'], rows),
      targets: [targetFor('fuzzyFind', fuzzyRatios), targetFor('glob', globRatios)],
      mismatches,
    };
  });
