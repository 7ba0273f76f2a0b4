// How often undo takes a save that was made during a program for the program's own, and how often it asks for nothing.
import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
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
const WINDOW_MS = 30_000;
const SAVED = 'saved';
const DESKTOP_PROGRAMS = ['Xvfb', 'xdotool', 'l3afpad'];

interface Saver {
  save(): unknown;
  close(): unknown;
}

interface StandIn {
  name: string;
  args: string[];
  isInFolder: boolean;
  hasTerminal: boolean;
}

const STAND_INS: StandIn[] = [
  { name: 'a known editor', args: ['draws'], isInFolder: true, hasTerminal: true },
  { name: 'one that logs five lines a second', args: ['draws', 'logs'], isInFolder: true, hasTerminal: true },
  { name: 'a script in the folder', args: [], isInFolder: true, hasTerminal: false },
  { name: 'an unknown editor with no window', args: ['draws'], isInFolder: false, hasTerminal: false },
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
      async function changesOf(step: string, meanwhile?: () => unknown) {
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
      const savers = STAND_INS.map((one) => ({ name: one.name, start: () => startStandIn(one, root, folder) }));
      const missing = DESKTOP_PROGRAMS.filter((name) => spawnSync('sh', ['-c', 'command -v "$0"', name]).status !== 0);
      if (missing.length === 0)
        savers.push({ name: 'an unknown graphical editor', start: () => startGraphicalEditor(root, folder) });
      const rows: string[][] = [];
      for (const { name, start } of savers) {
        const saver = await start();
        try {
          await setTimeout(START_MS);
          const counts: number[] = [];
          for (const step of Object.values(PROGRAMS)) {
            const all = await repeat(turns, () => changesOf(step, saver.save));
            counts.push(all.flat().filter(({ path, isUncertain }) => path === SAVED && !isUncertain).length);
          }
          const alone = await repeat(turns, () => changesOf(PROGRAMS['writes files']));
          counts.push(alone.filter((files) => files.some(({ isUncertain }) => isUncertain)).length);
          rows.push([name, ...counts.map(String)]);
        } finally {
          saver.close();
        }
      }
      const header = ['who saves', ...Object.keys(PROGRAMS).map((name) => `mistaken: it ${name}`), 'asks with no save'];
      const note = missing.length > 0 ? ` No graphical editor was run, for lack of ${missing.join(', ')}.` : '';
      return {
        title: "Undo: saves that are taken for a running program's",
        body: `${table(header, rows)}\n\nEach count is of ${turns} turns.${note}`,
        targets: [],
        mismatches,
      };
    }),
  );

async function startStandIn(standIn: StandIn, root: string, folder: string): Promise<Saver> {
  const pid = await spawnStandIn(standIn, root, folder);
  return { save: () => process.kill(pid, 'SIGUSR2'), close: () => process.kill(pid) };
}

/** Resolves to the pid. */
async function spawnStandIn({ args: flags, isInFolder, hasTerminal }: StandIn, root: string, folder: string) {
  const args = [fileURLToPath(new URL('../probes/saver.js', import.meta.url)), ...flags];
  const options = { cwd: isInFolder ? root : folder, env: { SAVED: join(root, SAVED), LOG: join(folder, 'log') } };
  if (hasTerminal)
    return new Promise<number>((resolve, reject) => {
      const program = { ...options, application: process.execPath, args };
      new PtySession().startArgv(program, null, (_, pid) => resolve(pid)).catch(reject);
    });
  const child = spawn(process.execPath, args, { ...options, stdio: 'ignore' });
  await once(child, 'spawn');
  return child.pid as number;
}

/** Starts a real editor that Underpin does not know by name, outside the folder and on a display of its own. */
async function startGraphicalEditor(root: string, folder: string): Promise<Saver> {
  const display = spawn('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp'], { stdio: ['ignore', 'pipe', 'ignore'] });
  const [number] = await once(display.stdout, 'data');
  const env = { PATH: process.env.PATH, HOME: folder, DISPLAY: `:${Number(String(number))}` };
  const editor = spawn('l3afpad', [join(root, SAVED)], { cwd: folder, env, stdio: 'ignore' });
  const xdotool = (...args: string[]) => promisify(execFile)('xdotool', args, { env, timeout: WINDOW_MS });
  const close = () => [editor, display].map((child) => child.kill());
  try {
    await xdotool('search', '--sync', '--onlyvisible', '--name', SAVED, 'windowfocus', '--sync');
  } catch (error) {
    close();
    throw error;
  }
  return { save: () => xdotool('key', 'x', 'ctrl+s'), close };
}
