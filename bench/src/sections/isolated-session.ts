// What an isolated session costs on the Linux source, beside a plain copy of the tree and a scan by ripgrep.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load as loadRipgrep } from '../contenders/ripgrep.js';
import { withHost } from '../measure/host-process.js';
import { withIndexFolder } from '../measure/index-runs.js';
import { median } from '../measure/statistics.js';
import { repeat, timed } from '../measure/timing.js';
import { rareLiteral } from '../patterns.js';
import { milliseconds, table } from '../report/markdown.js';
import type { Section } from '../section.js';
import { runSetupCommand } from '../setup/cache.js';
import { turnsOf } from './undo.js';

const MERGED_FILES = 10;
const [OURS, THEIRS] = ['// from the user\n', '// from the session\n'];

export const isolatedSession: Section = ({ rounds, corpus, ripgrep }) =>
  withIndexFolder(async (folder) => {
    const root = join(folder, 'tree');
    const rg = loadRipgrep(ripgrep.path);
    const copyMs = (await timed(async () => runSetupCommand(folder, 'cp', '-a', corpus.path, root))).ms;
    const scanMs = median((await repeat(rounds, () => rg.grep(rareLiteral, root))).map(({ ms }) => ms));
    const sources = (await rg.listFiles(root)).value.filter((path) => path.endsWith('.c')).sort();
    const files = sources
      .slice(0, MERGED_FILES)
      .map((path) => ({ path, text: readFileSync(join(root, path), 'utf8') }));

    const { startMs, commandMs, listMs, applyMs, deleteMs } = await withHost(folder, async (_begin, peer) => {
      const start = await timed(() => peer.request('session.create', { root, isolated: true, permissionMode: 'auto' }));
      const session = start.value;
      const remove = () => peer.request('session.delete', { ...session, force: true });
      try {
        const view = (await peer.request('session.get', session)).session.viewRoot as string;
        // Undo looks at every file before it, while the view's index is still being made.
        const { ms: commandMs, value } = await turnsOf(peer, session.sessionId, true).turn([
          ['bash', { command: ':' }],
        ]);
        if (value.length > 0) throw new Error(value[0]);
        for (const { path, text } of files) {
          writeFileSync(join(root, path), OURS + text);
          appendFileSync(join(view, path), THEIRS);
        }
        const listMs = (await timed(() => peer.request('session.unapplied', session))).ms;
        const applyMs = (await timed(() => peer.request('session.apply', session))).ms;
        return { startMs: start.ms, commandMs, listMs, applyMs, deleteMs: (await timed(remove)).ms };
      } catch (error) {
        await remove();
        throw error;
      }
    });

    const row = (name: string, ms: number) => [
      name,
      milliseconds(ms),
      (ms / copyMs).toFixed(2),
      (ms / scanMs).toFixed(1),
    ];
    const unmerged = files.filter(({ path, text }) => readFileSync(join(root, path), 'utf8') !== OURS + text + THEIRS);
    return {
      title: 'An isolated session',
      body: table(
        ['step', 'time', 'in copies by `cp -a`', 'in scans by ripgrep'],
        [
          row('start', startMs),
          row('the first command, at once', commandMs),
          row('list the unapplied work', listMs),
          row('apply, merging ten files', applyMs),
          row('delete', deleteMs),
        ],
      ),
      targets: [],
      mismatches: unmerged.map(({ path }) => `An apply did not merge ${path}`),
    };
  });
