// How often undo takes a save that was made during a program for the program's own, and how often it asks for nothing.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { PtySession } from '../../../dist/index.js';
import { withHost } from '../measure/host-process.js';
import { withIndexFolder } from '../measure/index-runs.js';
import { repeat } from '../measure/timing.js';
import { table } from '../report/markdown.js';
import type { Section } from '../section.js';
import { turnsOf } from './undo.js';

const TURNS_PER_ROUND = 4;
const PROGRAM_MS = 600;
const SAVE_AFTER_MS = 400;
const START_MS = 500;
const SAVED = 'saved';

interface Saver {
  name: string;
  args: string[];
  isInFolder: boolean;
  hasTerminal: boolean;
}

const SAVERS: Saver[] = [
  { name: 'a known editor', args: ['draws'], isInFolder: true, hasTerminal: true },
  { name: 'one that logs five lines a second', args: ['draws', 'logs'], isInFolder: true, hasTerminal: true },
  { name: 'a script in the folder', args: [], isInFolder: true, hasTerminal: false },
  { name: 'an unknown editor', args: ['draws'], isInFolder: false, hasTerminal: false },
];
/** What each program does every 10 ms. */
const PROGRAMS = {
  sleeps: '0',
  prints: 'console.log(text)',
  'writes files': 'fs.writeFileSync("made" + n++, text)',
};

export const undoAuthors: Section = ({ rounds }) =>
  withIndexFolder((folder) =>
    withHost(folder, async (_, peer) => {
      const [root, turns, mismatches] = [join(folder, 'tree'), rounds * TURNS_PER_ROUND, [] as string[]];
      mkdirSync(root);
      writeFileSync(join(root, SAVED), '');
      const { sessionId } = await peer.request('session.create', { root, permissionMode: 'auto' });
      const session = turnsOf(peer, sessionId, true);
      let number = 0;
      /** Runs a turn, and gives the changes that were recorded for it. */
      async function changesOf(step: string, meanwhile?: () => void) {
        const script = `let n = 0, text = "x".repeat(3000); setInterval(() => ${step}, 10); setTimeout(process.exit, ${PROGRAM_MS})`;
        const before = readFileSync(join(root, SAVED), 'utf8');
        const [{ value: failures }] = await Promise.all([
          session.turn([['bash', { command: `node -e '${script}'` }]]),
          setTimeout(SAVE_AFTER_MS).then(meanwhile),
        ]);
        mismatches.push(...failures);
        if (meanwhile && readFileSync(join(root, SAVED), 'utf8') === before) mismatches.push('A save was not made');
        return (await peer.request('session.changes', { sessionId, turn: ++number, diffs: false })).files;
      }
      const rows: string[][] = [];
      for (const saver of SAVERS) {
        const pid = await start(saver, root, folder);
        try {
          await setTimeout(START_MS);
          const counts: number[] = [];
          for (const step of Object.values(PROGRAMS)) {
            const all = await repeat(turns, () => changesOf(step, () => process.kill(pid, 'SIGUSR2')));
            counts.push(all.flat().filter(({ path, isUncertain }) => path === SAVED && !isUncertain).length);
          }
          const alone = await repeat(turns, () => changesOf(PROGRAMS['writes files']));
          counts.push(alone.filter((files) => files.some(({ isUncertain }) => isUncertain)).length);
          rows.push([saver.name, ...counts.map(String)]);
        } finally {
          process.kill(pid);
        }
      }
      const header = ['who saves', ...Object.keys(PROGRAMS).map((name) => `mistaken: it ${name}`), 'asks with no save'];
      return {
        title: "Undo: saves that are taken for a running program's",
        body: `${table(header, rows)}\n\nEach count is of ${turns} turns.`,
        targets: [],
        mismatches,
      };
    }),
  );

/** Resolves to the pid. */
async function start({ args: flags, isInFolder, hasTerminal }: Saver, root: string, folder: string): Promise<number> {
  const args = [fileURLToPath(new URL('../probes/saver.js', import.meta.url)), ...flags];
  const options = { cwd: isInFolder ? root : folder, env: { SAVED: join(root, SAVED), LOG: join(folder, 'log') } };
  if (hasTerminal)
    return new Promise((resolve, reject) => {
      const program = { ...options, application: process.execPath, args };
      new PtySession().startArgv(program, null, (_, pid) => resolve(pid)).catch(reject);
    });
  const child = spawn(process.execPath, args, { ...options, stdio: 'ignore' });
  await once(child, 'spawn');
  return child.pid as number;
}
