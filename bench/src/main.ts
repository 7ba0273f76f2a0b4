// Prints Markdown on standard output and progress on standard error. Exits with 1 if the contenders' answers differ.

import { parseArgs } from 'node:util';
import { watchStolenTime } from './measure/stolen-time.js';
import { describeMachine } from './report/machine.js';
import { table } from './report/markdown.js';
import type { Bench, Section, Target } from './section.js';
import { agentTools } from './sections/agent-tools.js';
import { commandLine } from './sections/command-line.js';
import { extremes } from './sections/extremes.js';
import { highlighting } from './sections/highlighting.js';
import { importTime } from './sections/import-time.js';
import { interfaces } from './sections/interfaces.js';
import { isolatedSession } from './sections/isolated-session.js';
import { isolation } from './sections/isolation.js';
import { listing } from './sections/listing.js';
import { longSession } from './sections/long-session.js';
import { mcpTools } from './sections/mcp-tools.js';
import { memory } from './sections/memory.js';
import { outlines } from './sections/outlines.js';
import { queries } from './sections/queries.js';
import { responsiveness } from './sections/responsiveness.js';
import { runtimes } from './sections/runtimes.js';
import { semanticAblation, semanticQuality } from './sections/semantic-quality.js';
import { semanticScale } from './sections/semantic-scale.js';
import { semanticSpeed } from './sections/semantic-speed.js';
import { sessionStore } from './sections/session-store.js';
import { sessions } from './sections/sessions.js';
import { shell } from './sections/shell.js';
import { shellChild } from './sections/shell-child.js';
import { shellUtilities } from './sections/shell-utilities.js';
import { smallTree } from './sections/small-tree.js';
import { structural } from './sections/structural.js';
import { symbolRecall } from './sections/symbol-recall.js';
import { symbolReferences } from './sections/symbol-references.js';
import { firstSymbols, linuxSymbols } from './sections/symbol-speed.js';
import { symbolTokens } from './sections/symbol-tokens.js';
import { tokenRuns } from './sections/token-runs.js';
import { tokens } from './sections/tokens.js';
import { undo } from './sections/undo.js';
import { undoAuthors } from './sections/undo-authors.js';
import { workspaceIndex, workspaceScaling } from './sections/workspace-index.js';
import { workspaceNames } from './sections/workspace-names.js';
import { workspaceQueries } from './sections/workspace-queries.js';
import { workspaceSweep } from './sections/workspace-sweep.js';
import { workspaceWorktree } from './sections/workspace-worktree.js';
import { workspaceZoekt } from './sections/workspace-zoekt.js';
import { prepareCorpus } from './setup/corpus.js';
import { prepareRipgrep } from './setup/ripgrep.js';

const NOTABLE_STOLEN_PERCENT = 5;
const NEED_LABELS = ['semantic-quality', 'semantic-ablation', 'semantic-speed'];

const sections: Record<string, Section> = {
  queries,
  listing,
  'small-tree': smallTree,
  import: importTime,
  runtimes,
  memory,
  cli: commandLine,
  responsiveness,
  extremes,
  workspace: workspaceQueries,
  'workspace-zoekt': workspaceZoekt,
  'workspace-names': workspaceNames,
  'workspace-sweep': workspaceSweep,
  'workspace-index': workspaceIndex,
  'workspace-worktree': workspaceWorktree,
  'workspace-scaling': workspaceScaling,
  tokens,
  'token-runs': tokenRuns,
  highlighting,
  structural,
  outlines,
  'symbols-first': firstSymbols,
  'symbols-linux': linuxSymbols,
  'symbols-tokens': symbolTokens,
  'symbols-recall': symbolRecall,
  'symbols-references': symbolReferences,
  shell,
  'shell-utilities': shellUtilities,
  'semantic-quality': semanticQuality,
  'semantic-ablation': semanticAblation,
  'semantic-speed': semanticSpeed,
  'semantic-scale': semanticScale,
  isolation,
  sessions,
  undo,
  'undo-authors': undoAuthors,
  'isolated-session': isolatedSession,
  'agent-tools': agentTools,
  'shell-child': shellChild,
  'long-session': longSession,
  'mcp-tools': mcpTools,
  'session-store': sessionStore,
  interfaces,
};

const { names, rounds, seed, labelled } = readArguments();
const bench = { rounds, seed, labelled, corpus: prepareCorpus(), ripgrep: prepareRipgrep() };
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

function readArguments(): Pick<Bench, 'rounds' | 'seed' | 'labelled'> & { names: string[] } {
  try {
    const options = {
      rounds: { type: 'string', default: '5' },
      seed: { type: 'string', default: '1' },
      queries: { type: 'string' },
      checkouts: { type: 'string' },
    } as const;
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !Object.hasOwn(sections, name));
    if (unknown !== undefined) throw new Error(`There is no section "${unknown}".`);
    if (!/^[1-9]\d*$/.test(values.rounds))
      throw new Error(`--rounds takes a positive integer, not "${values.rounds}".`);
    const { queries, checkouts } = values;
    const labelled = queries && checkouts ? { queries, checkouts } : undefined;
    const canRun = (name: string): boolean => labelled !== undefined || !NEED_LABELS.includes(name);
    const lacking = positionals.find((name) => !canRun(name));
    if (lacking) throw new Error(`The section "${lacking}" needs --queries and --checkouts.`);
    const names = positionals.length > 0 ? positionals : Object.keys(sections).filter(canRun);
    return { names, rounds: Number(values.rounds), seed: values.seed, labelled };
  } catch (error) {
    console.error((error as Error).message);
    console.error(
      `Usage: npm run bench -- [--rounds N] [--seed TEXT] [--queries FOLDER --checkouts FOLDER] [${Object.keys(sections).join(' | ')}]...`,
    );
    process.exit(2);
  }
}
