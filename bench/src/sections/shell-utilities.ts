import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Shell } from '../../../dist/index.js';
import { streamOutput } from '../measure/program.js';
import { race, type Timed, timed } from '../measure/timing.js';
import { code, milliseconds, ratio, table } from '../report/markdown.js';
import type { Section } from '../section.js';
import { cachedFolder, runSetupCommand } from '../setup/cache.js';

const inputBytes = 100_000_000;
const utilities = [
  'cat',
  'cat -n',
  'head -n 3000000',
  'tail -n 1000',
  'wc',
  'wc -l',
  'sort',
  'uniq -c',
  'cut -d, -f2',
  'tr a-z A-Z',
  'tee /dev/null',
  'nl',
  'sed s/int/long/g',
  'sed -n /TODO/p',
  'grep -c struct',
  'grep -n -i todo',
  'grep -v return',
  "grep -oE '[A-Z]+_[A-Z]+'",
  'xargs -d "\\n" basename -a --',
];
const feeds = [
  (utility: string): string => `${utility} < input`,
  (utility: string): string => `cat input | ${utility}`,
];

export const shellUtilities: Section = async ({ corpus, rounds }) => {
  const cwd = cachedFolder(`text-100mb-${corpus.version}`, (folder) => {
    const sources = `find "$0" -name '*.c' -print0 | sort -z | xargs -0 cat 2> /dev/null`;
    runSetupCommand(folder, 'sh', '-c', `${sources} | head -c ${inputBytes} > input`, corpus.path);
  });
  const shell = new Shell({ fallback: false });
  const checksummed = async (work: () => Promise<unknown>): Promise<Timed<string>> => {
    const { ms } = await timed(work);
    const value = execFileSync('cksum', ['output'], { cwd, encoding: 'utf8' });
    rmSync(join(cwd, 'output'));
    return { ms, value };
  };
  const mismatches: string[] = [];
  const rows: string[][] = [];
  let worst = 0;
  for (const utility of utilities) {
    const cells = [code(utility)];
    for (const feed of feeds) {
      const command = `export LC_ALL=C.UTF-8; ${feed(utility)} > output`;
      const entrants = [
        () => checksummed(() => shell.run({ command, cwd })),
        () => checksummed(() => streamOutput({ command: 'bash', args: ['-c', command], cwd }, () => {})),
      ];
      const [ours, gnu] = await race(Math.ceil(rounds / 2), entrants, ([own, real]) => {
        if (own !== real) mismatches.push(`The shell's output of ${code(feed(utility))} differs from GNU's`);
      });
      cells.push(milliseconds(ours), milliseconds(gnu), ratio(ours / gnu));
      worst = Math.max(worst, ours / gnu);
    }
    rows.push(cells);
  }
  await shell.close();
  return {
    title: "The shell's utilities on 100 MB",
    body: table(['utility', 'from a file', 'GNU', 'ratio', 'from a pipe', 'GNU', 'ratio'], rows),
    targets: [
      { goal: "Slowest utility on 100 MB, share of GNU's time: at most 2", measured: ratio(worst), met: worst <= 2 },
    ],
    mismatches,
  };
};
