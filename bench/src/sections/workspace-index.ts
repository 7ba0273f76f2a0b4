import { statSync } from 'node:fs';
import { join } from 'node:path';
import { placeAndTextOf } from '../contenders/contender.js';
import type { Indexed } from '../contenders/indexed.js';
import { load as loadRipgrep } from '../contenders/ripgrep.js';
import { differences } from '../measure/differences.js';
import { indexBytesIn, withIndexFolder, withOpened } from '../measure/index-runs.js';
import { geometricMean, median } from '../measure/statistics.js';
import { race, repeat, type Timed, takeTurns } from '../measure/timing.js';
import { selectivePatterns } from '../patterns.js';
import { code, count, megabytes, milliseconds, ratio, table } from '../report/markdown.js';
import type { Bench, Section } from '../section.js';
import { prepareScaledTree } from '../setup/scaled-trees.js';

interface Opening {
  ms: number;
  files: number;
  memory: number;
}

async function opening(contender: Indexed, { ms, value }: Timed<number>): Promise<Opening> {
  return { ms, files: value, memory: await contender.addedMemory() };
}

/** Builds an index, then opens it again in another process. */
function buildAndReopen<T>(tree: string, useReopened: (contender: Indexed) => Promise<T>) {
  return withIndexFolder(async (folder) => {
    const built = await withOpened('workspace', tree, folder, opening);
    return withOpened('workspace', tree, folder, async (contender, timing) => ({
      built,
      reopened: await opening(contender, timing),
      indexBytes: indexBytesIn(folder),
      used: await useReopened(contender),
    }));
  });
}

async function filesOf({ ripgrep, corpus }: Bench): Promise<string[]> {
  return (await loadRipgrep(ripgrep.path).listFiles(corpus.path)).value;
}

/** Brings the tree into the page cache. */
async function warm({ ripgrep }: Bench, tree: string): Promise<void> {
  await loadRipgrep(ripgrep.path).grep(selectivePatterns[0], tree);
}

export const workspaceIndex: Section = async (bench) => {
  const { path } = bench.corpus;
  const textBytes = (await filesOf(bench)).reduce((sum, file) => sum + statSync(join(path, file)).size, 0);
  const runs = { built: [] as Opening[], reopened: [] as Opening[], fff: [] as Opening[] };
  let indexBytes = 0;
  const runOurs = async (): Promise<void> => {
    const run = await buildAndReopen(path, async () => {});
    runs.built.push(run.built);
    runs.reopened.push(run.reopened);
    indexBytes = run.indexBytes;
  };
  const runFff = async (): Promise<void> => void runs.fff.push(await withOpened('fff', path, '', opening));
  for (let round = 0; round < bench.rounds; round++) {
    await warm(bench, path);
    await takeTurns(round, [runOurs, runFff]);
  }
  const [built, reopened, fff] = Object.values(runs).map((all) => ({
    files: all[0].files,
    ms: median(all.map(({ ms }) => ms)),
    memory: median(all.map(({ memory }) => memory)),
  }));
  const row = (name: string, { files, ms, memory }: Opening) => [
    name,
    count(files),
    milliseconds(ms),
    megabytes(memory),
  ];
  const rows = [row('workspace, first index', built), row('workspace, reopened', reopened), row('fff', fff)];
  const share = `${((100 * indexBytes) / textBytes).toFixed(1)}%`;
  return {
    title: 'Building and reopening an index',
    body: `${table(['opening', 'files', 'time until ready', 'resident memory added'], rows)}\n\nThe index takes ${megabytes(indexBytes)} on disk, for ${megabytes(textBytes)} of files.`,
    targets: [
      { goal: "First index, time over fff's: under 1.0", measured: ratio(built.ms / fff.ms), met: built.ms < fff.ms },
      { goal: "Index size: at most 10% of the files'", measured: share, met: indexBytes <= textBytes / 10 },
      {
        goal: "Memory added, over fff's: under 1.0",
        measured: ratio(built.memory / fff.memory),
        met: built.memory < fff.memory,
      },
      {
        goal: 'Reopening, speed-up over building: at least 5',
        measured: ratio(built.ms / reopened.ms),
        met: built.ms >= 5 * reopened.ms,
      },
    ],
    mismatches: [],
  };
};

export const workspaceScaling: Section = async (bench) => {
  const files = await filesOf(bench);
  const rows: string[][] = [];
  const mismatches: string[] = [];
  for (const scale of [0.1, 1, 10]) {
    console.error(`  ${scale} times the tree`);
    const tree = prepareScaledTree(bench.corpus, files, scale);
    await warm(bench, tree);
    const { built, reopened, indexBytes, used } = await buildAndReopen(tree, async (ours) => {
      const [ripgrepTimes, times]: number[][] = [[], []];
      for (const pattern of selectivePatterns) {
        const expected = await loadRipgrep(bench.ripgrep.path).grep(pattern, tree);
        const check = ([found]: (typeof expected.value)[]) =>
          mismatches.push(
            ...differences(
              `${code(pattern)} at scale ${scale}`,
              found.map(placeAndTextOf),
              expected.value.map(placeAndTextOf),
            ),
          );
        ripgrepTimes.push(expected.ms);
        times.push(...(await race(bench.rounds, [() => ours.grep(pattern)], check)));
      }
      const fuzzy = median((await repeat(bench.rounds * 2, () => ours.fuzzyFind('sched'))).map(({ ms }) => ms));
      return [geometricMean(times), geometricMean(ripgrepTimes), fuzzy];
    });
    const times = [built.ms, reopened.ms, ...used].map(milliseconds);
    rows.push([
      `${scale}`,
      count(built.files),
      ...times,
      ...[indexBytes, built.memory, reopened.memory].map(megabytes),
    ]);
  }
  const header = [
    'scale',
    'files',
    'build',
    'reopen',
    'selective query',
    'ripgrep',
    '`fuzzyFind`',
    'index',
    'memory, built',
    'memory, reopened',
  ];
  return {
    title: 'A workspace on a tenth of the tree, and on ten copies',
    body: table(header, rows),
    targets: [],
    mismatches,
  };
};
