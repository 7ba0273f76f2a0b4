// What undo adds to a turn on the Linux source: the same turn runs in one host with recording on and off.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { HostMethods } from '../../../dist/sessions/protocol/host-methods.js';
import type { Peer } from '../../../dist/sessions/protocol/peer.js';
import { load as loadRipgrep } from '../contenders/ripgrep.js';
import { childEnvironment } from '../measure/environment.js';
import { withHost } from '../measure/host-process.js';
import { withIndexFolder } from '../measure/index-runs.js';
import { median } from '../measure/statistics.js';
import { race, repeat, type Timed, timed } from '../measure/timing.js';
import { rareLiteral } from '../patterns.js';
import { megabytes, milliseconds, table } from '../report/markdown.js';
import type { Section } from '../section.js';
import { runSetupCommand } from '../setup/cache.js';
import { prepareCommittedTree } from '../setup/committed-trees.js';

const CHANGED_FILES = 10;
const MAX_SHARE_OF_SCAN = 0.2;
const TURNS_PER_ROUND = 4;
const MAX_HOSTS = 3;
/** This share of a scan is within the noise of a turn's synced records. */
const NOISE = 0.005;
const LONG_MS = 600_000;

type Call = [name: string, args: object];

export const undo: Section = ({ rounds, corpus, ripgrep }) =>
  withIndexFolder(async (folder) => {
    const root = join(folder, 'tree');
    runSetupCommand(folder, 'cp', '-a', prepareCommittedTree(corpus, '.'), root);
    const rg = loadRipgrep(ripgrep.path);
    const sources = (await rg.listFiles(root)).value.filter((path) => path.endsWith('.c')).sort();
    const files = Array.from(
      { length: CHANGED_FILES },
      (_, i) => sources[Math.floor((i * sources.length) / CHANGED_FILES)],
    );
    // A scan that waits for the disk would flatter every ratio.
    runSetupCommand(folder, 'sync', '-f', root);
    await rg.grep(rareLiteral, root);
    const scanMs = median((await repeat(rounds, () => rg.grep(rareLiteral, root))).map(({ ms }) => ms));
    const contents = () => files.map((path) => readFileSync(join(root, path), 'utf8'));
    const append = (paths: string[]): Call => [
      'bash',
      { command: `echo // ${randomUUID()} | tee -a ${paths.join(' ')}` },
    ];
    const writing: Record<string, () => Call[]> = {
      'ten files, by one command': () => [append(files)],
      'ten files, by ten commands': () => files.map((path) => append([path])),
      'ten files, by `write`': () =>
        contents().map((text, i) => ['write', { path: files[i], content: `${text}// ${randomUUID()}\n` }]),
    };
    const reading = (): Call[] => [
      ['read', { path: files[0] }],
      ['bash', { command: `ls kernel | head; grep -c include ${files[0]}` }],
    ];
    const mismatches: string[] = [];
    const stored = join(folder, 'data', 'undo');

    const measured = await withHost(folder, async (begin, peer) => {
      await (await begin(root)).settled();
      const [on, off] = [await openSession(peer, root, true), await openSession(peer, root, false)];
      const compare = async (callsOf: () => Call[]) => {
        const entrants = [on, off].map((session) => async () => {
          const turn = await session.turn(callsOf());
          // The next recorded turn must not pay for taking in the unrecorded one's changes.
          if (session === off && callsOf !== reading) await on.turn([['bash', { command: ':' }]]);
          return turn;
        });
        const [withUndo, without] = await race(rounds * TURNS_PER_ROUND, entrants, (failures) => {
          mismatches.push(...failures.flat());
        });
        return { without, added: withUndo - without };
      };
      const read = await compare(reading);
      const readBytes = sizeOf(stored);
      await on.turn([append(files)]);
      const rows = [];
      for (const [name, callsOf] of Object.entries(writing)) rows.push({ name, ...(await compare(callsOf)) });
      const before = contents();
      await on.turn([append(files)]);
      const undoMs = (await timed(() => peer.request('session.undo', { sessionId: on.sessionId }))).ms;
      if (contents().join() !== before.join()) mismatches.push('An undo did not restore the ten files');
      return { read, readBytes, rows, undoMs };
    });
    /** What undo adds to the first command of a new host. With `isFirstEver`, the folder has no copy. */
    const firstCommand = (isFirstEver: boolean) => {
      if (isFirstEver) rmSync(stored, { recursive: true });
      return withHost(folder, async (begin, peer) => {
        await (await begin(root)).settled();
        const [on, off] = [await openSession(peer, root, true), await openSession(peer, root, false)];
        // This starts their shells, and puts the tree in the page cache, as it is for the scan.
        for (const session of [on, off]) await session.turn(reading());
        await rg.grep(rareLiteral, root);
        const before = contents();
        const { ms } = await on.turn([append(files)]);
        await peer.request('session.undo', { sessionId: on.sessionId });
        if (contents().join() !== before.join())
          mismatches.push('An undo of a first command did not restore its files');
        return ms - (await off.turn([append(files)])).ms;
      });
    };
    const firstCommands = async () => {
      const medianOf = async (isFirstEver: boolean) =>
        median(await repeat(Math.min(rounds, MAX_HOSTS), () => firstCommand(isFirstEver)));
      return { everMs: await medianOf(true), bytes: sizeOf(stored), restartMs: await medianOf(false) };
    };
    const repository = await firstCommands();
    rmSync(join(root, '.git'), { recursive: true });
    const plain = await firstCommands();

    const { read, readBytes, rows, undoMs } = measured;
    const share = (ms: number): string => (ms / scanMs).toFixed(3);
    const row = (name: string, ms: number, without?: number) => [
      name,
      without ? milliseconds(without) : '',
      `${ms.toFixed(1)} ms`,
      share(ms),
    ];
    const most = Math.max(...rows.map(({ added }) => added));
    const restartMs = Math.max(repository.restartMs, plain.restartMs);
    const body = table(
      ['turn', 'without undo', 'added', 'in scans by ripgrep'],
      [
        row('only reads', read.added, read.without),
        ...rows.map(({ name, added, without }) => row(name, added, without)),
        row("a new host's first command, in a repository", repository.restartMs),
        row('the same in a plain folder', plain.restartMs),
        row("a repository's first command ever, which hashes its files", repository.everMs),
        row("a plain folder's, which compresses them", plain.everMs),
      ],
    );
    return {
      title: 'Undo',
      body: `${body}\n\nA scan takes ${milliseconds(scanMs)}, and an undo of ten files ${milliseconds(undoMs)}. The copy takes ${megabytes(repository.bytes)} on disk for the repository, and ${megabytes(plain.bytes)} for the plain folder.`,
      targets: [
        {
          goal: `What undo adds to a turn that changes ten files, once the folder has its copy, in scans by ripgrep: under ${MAX_SHARE_OF_SCAN}`,
          measured: share(most),
          met: most < MAX_SHARE_OF_SCAN * scanMs,
        },
        {
          goal: "The same for a new host's first command",
          measured: share(restartMs),
          met: restartMs < MAX_SHARE_OF_SCAN * scanMs,
        },
        {
          goal: "The same for the folder's first command ever, in a repository and in a plain folder",
          measured: `${share(repository.everMs)}, ${share(plain.everMs)}`,
          met: Math.max(repository.everMs, plain.everMs) < MAX_SHARE_OF_SCAN * scanMs,
        },
        {
          goal: `What it adds to a turn that only reads: under ${NOISE} scans, and nothing stored`,
          measured: `${share(read.added)}, ${readBytes} bytes`,
          met: read.added < NOISE * scanMs && readBytes === 0,
        },
      ],
      mismatches,
    };
  });

async function openSession(peer: Peer<HostMethods>, root: string, records: boolean) {
  return turnsOf(peer, (await peer.request('session.create', { root, permissionMode: 'auto' })).sessionId, records);
}

export function turnsOf(peer: Peer<HostMethods>, sessionId: string, records: boolean) {
  const env = { ...(childEnvironment as Record<string, string>), UNDERPIN_NO_UNDO: records ? '' : '1' };
  /** Times a whole turn. Its value is the text of each call that failed. */
  async function turn(calls: Call[]): Promise<Timed<string[]>> {
    // The index takes in the last turn's changes meanwhile.
    await setTimeout(50);
    return timed(async () => {
      const { turnId } = await peer.request('session.beginTurn', { sessionId, env });
      const failures: string[] = [];
      for (const [name, args] of calls) {
        const call = { sessionId, turnId, callId: randomUUID(), name, args };
        const { isError, text } = await peer.request('tools.execute', call, LONG_MS);
        if (isError) failures.push(`${name} failed: ${text}`);
      }
      await peer.request('session.endTurn', { sessionId, turnId, status: 'completed' });
      return failures;
    });
  }
  return { sessionId, turn };
}

/** Leaves out hard links, which take no more space. */
function sizeOf(folder: string): number {
  if (!statSync(folder, { throwIfNoEntry: false })) return 0;
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const all = paths.flatMap((path) => statSync(join(folder, path), { throwIfNoEntry: false }) ?? []);
  return all.reduce((sum, { size, nlink }) => sum + (nlink === 1 ? size : 0), 0);
}
