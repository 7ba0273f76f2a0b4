// Prints Markdown on standard output and progress on standard error. Exits with 1 if the contenders' answers differ.
import { parseArgs } from 'node:util';
import { watchStolenTime } from './measure/stolen-time.js';
import { describeMachine } from './report/machine.js';
import { table } from './report/markdown.js';
import type { Section, Target } from './section.js';
import { commandLine } from './sections/command-line.js';
import { extremes } from './sections/extremes.js';
import { highlighting } from './sections/highlighting.js';
import { importTime } from './sections/import-time.js';
import { isolation } from './sections/isolation.js';
import { listing } from './sections/listing.js';
import { memory } from './sections/memory.js';
import { outlines } from './sections/outlines.js';
import { queries } from './sections/queries.js';
import { responsiveness } from './sections/responsiveness.js';
import { smallTree } from './sections/small-tree.js';
import { structural } from './sections/structural.js';
import { tokenRuns } from './sections/token-runs.js';
import { tokens } from './sections/tokens.js';
import { workspaceIndex, workspaceScaling } from './sections/workspace-index.js';
import { workspaceNames } from './sections/workspace-names.js';
import { workspaceQueries } from './sections/workspace-queries.js';
import { prepareCorpus } from './setup/corpus.js';
import { prepareRipgrep } from './setup/ripgrep.js';

const NOTABLE_STOLEN_PERCENT = 5;

const sections: Record<string, Section> = {
  queries,
  listing,
  'small-tree': smallTree,
  import: importTime,
  memory,
  cli: commandLine,
  responsiveness,
  extremes,
  workspace: workspaceQueries,
  'workspace-names': workspaceNames,
  'workspace-index': workspaceIndex,
  'workspace-scaling': workspaceScaling,
  tokens,
  'token-runs': tokenRuns,
  highlighting,
  structural,
  outlines,
  isolation,
};

const { names, rounds } = readArguments();
const bench = { rounds, corpus: prepareCorpus(), ripgrep: prepareRipgrep() };
const targets: Target[] = [];
const mismatches: string[] = [];

console.log(describeMachine(bench));
for (const name of names) {
  console.error(`Measuring ${name}…`);
  const stolenShare = watchStolenTime();
  const report = await sections[name](bench);
  console.log(`\n### ${report.title}\n\n${report.body}`);
  const stolen = Math.round(stolenShare() * 100);
  if (stolen >= NOTABLE_STOLEN_PERCENT) console.log(`\nThe host withheld ${stolen}% of the processor time.`);
  targets.push(...report.targets);
  mismatches.push(...report.mismatches);
}
if (targets.length > 0) {
  const rows = targets.map(({ goal, measured, met }) => [goal, measured, met ? 'met' : '**missed**']);
  console.log(`\n### Targets\n\n${table(['target', 'measured', 'verdict'], rows)}`);
}
if (mismatches.length > 0) {
  console.log(`\n### Wrong answers\n\n${[...new Set(mismatches)].map((text) => `- ${text}`).join('\n')}`);
  process.exitCode = 1;
}

function readArguments(): { names: string[]; rounds: number } {
  try {
    const options = { rounds: { type: 'string', default: '5' } } as const;
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !Object.hasOwn(sections, name));
    if (unknown !== undefined) throw new Error(`There is no section "${unknown}".`);
    if (!/^[1-9]\d*$/.test(values.rounds))
      throw new Error(`--rounds takes a positive integer, not "${values.rounds}".`);
    return { names: positionals.length > 0 ? positionals : Object.keys(sections), rounds: Number(values.rounds) };
  } catch (error) {
    console.error((error as Error).message);
    console.error(`Usage: npm run bench -- [--rounds N] [${Object.keys(sections).join(' | ')}]...`);
    process.exit(2);
  }
}
