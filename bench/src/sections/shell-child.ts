import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { openWorkspace } from '../../../dist/index.js';
import { openToolbox } from '../../../dist/tools.js';
import { withIndexFolder } from '../measure/index-runs.js';
import { race, timed } from '../measure/timing.js';
import { code, table } from '../report/markdown.js';
import type { Section } from '../section.js';

const MAX_ADDED_MS = 1;
const CALLS_PER_ROUND = 100;
const COMMANDS = ['true', 'echo one two | wc -w', '/bin/echo one', 'echo one > file'];

export const shellChild: Section = ({ rounds }) =>
  withIndexFolder(async (cacheDir) => {
    const root = join(cacheDir, 'tree');
    mkdirSync(root, { recursive: true });
    const workspace = await openWorkspace(root, { cacheDir });
    const toolboxes = await Promise.all(
      [false, true].map((shellInChild) => openToolbox(root, { workspace, shellInChild })),
    );
    await openToolbox(root, { workspace, confine: true }).then(
      (confined) => toolboxes.push(confined),
      (error) => {
        if (error.code !== 'SANDBOX_UNAVAILABLE') throw error;
      },
    );
    const mismatches: string[] = [];
    const times: number[][] = [];
    try {
      for (const command of COMMANDS) {
        const entrants = toolboxes.map((toolbox) => () => timed(() => toolbox.run('bash', { command })));
        const [here, inChild, ...confined] = await race(rounds * CALLS_PER_ROUND, entrants, ([first, ...others]) => {
          if (others.some(({ text }) => text !== first.text))
            mismatches.push(`${code(command)} printed something else in a child`);
        });
        times.push([here, inChild, inChild - here, ...confined]);
      }
    } finally {
      await Promise.all(toolboxes.map((toolbox) => toolbox.close()));
      await workspace.close();
    }
    const precisely = (ms: number) => `${ms.toFixed(2)} ms`;
    const mostAdded = Math.max(...times.map(([, , added]) => added));
    const goal = `What a shell's own process adds to a short command: at most ${MAX_ADDED_MS} ms`;
    return {
      title: "A session's shell in a child process",
      body: table(
        ['command', 'in the process', 'in a child', 'added', ...(toolboxes.length > 2 ? ['confined'] : [])],
        times.map((row, at) => [code(COMMANDS[at]), ...row.map(precisely)]),
      ),
      targets: [{ goal, measured: precisely(mostAdded), met: mostAdded <= MAX_ADDED_MS }],
      mismatches,
    };
  });
