import { differences } from '../measure/differences.js';
import { timeOutputLines } from '../measure/program.js';
import { race } from '../measure/timing.js';
import { samplePatterns } from '../patterns.js';
import { underpinBin } from '../product.js';
import { code, milliseconds, ratio, table } from '../report/markdown.js';
import type { Section } from '../section.js';

export const commandLine: Section = async ({ rounds, corpus, ripgrep }) => {
  const rows: string[][] = [];
  const mismatches: string[] = [];
  for (const pattern of samplePatterns) {
    const args = ['-n', '-e', pattern, '.'];
    const entrants = [
      () => timeOutputLines({ command: process.execPath, args: [underpinBin, 'grep', ...args], cwd: corpus.path }),
      () => timeOutputLines({ command: ripgrep.path, args, cwd: corpus.path }),
    ];
    const [ours, theirs] = await race(rounds, entrants, ([actual, expected]) => {
      mismatches.push(...differences(`The command line on ${code(pattern)}`, actual, expected));
    });
    rows.push([code(pattern), milliseconds(ours), milliseconds(theirs), ratio(ours / theirs)]);
  }
  return {
    title: 'The command line, from spawn to exit',
    body: table(['query', '`underpin grep`', '`rg`', 'ratio'], rows),
    targets: [],
    mismatches,
  };
};
