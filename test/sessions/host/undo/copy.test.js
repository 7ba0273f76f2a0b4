// The first copy of a folder leaves to git's packs what they hold.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { SETTLING_MS } from '../../../../dist/base/os/file-stamp.js';
import { UndoStore } from '../../../../dist/engines/isolation/undo/undo-store.js';
import { hideProcesses } from '../../../support/hide-processes.js';
import { Host } from '../../../support/host.js';
import { makeTree, writeFiles } from '../../../support/tree.js';
import { snapshot, UndoSession } from './rig.js';

hideProcesses();

const NOISE_BYTES = 200_000;
const REPACK = 'git repack -qad';
const WIDEN_OFFSETS = 'cd .git/objects/pack && rm *.idx && git index-pack --index-version=2,64 *.pack';
const IDENTITY = '-c user.name=u -c user.email=u@example.com';

/** A repository with deltas, more ids than one read of an index takes, and files that differ from their blobs. */
function repository(init, repack) {
  const noise = randomBytes(NOISE_BYTES);
  const root = makeTree({
    '.gitattributes': 'mixed text\nswapped filter=swap\n',
    mixed: 'a\r\nb\n',
    swapped: 'ab',
    empty: '',
    ...Object.fromEntries([0, 1, 2].map((n) => [`noise/${n}`, Buffer.concat([noise, Buffer.alloc(n * 9, n), noise])])),
    ...Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`many/${n}`, `${n}`])),
  });
  execSync(
    `git init -q ${init} && git config filter.swap.clean 'tr ab ba' && ln -s mixed link && chmod 640 noise/0 &&
    git add . && git ${IDENTITY} commit -qm first && ${repack}`,
    { cwd: root, stdio: 'pipe' },
  );
  writeFiles(root, { 'many/0': 'uncommitted', large: '' });
  // A small tree is simply copied.
  truncateSync(join(root, 'large'), 16 << 20);
  return root;
}

function recording(t, root) {
  const folder = makeTree();
  const store = new UndoStore({ folder, excluded: [], hasSession: () => true });
  t.after(() => store.close());
  const history = store.historyOf('s', root);
  let turn = 0;
  return {
    // The work blocks this thread, so nothing is sampled, and one that takes a second is uncertain.
    undo: () => history.restore('undo', { uncertain: 'include' }),
    copiedBytes() {
      const [contents] = readdirSync(folder, { recursive: true }).filter((path) => path.endsWith('/contents'));
      return statSync(join(folder, contents)).size;
    },
    async command(work) {
      const recorder = history.record({ turn: ++turn, turnId: `t${turn}` });
      await recorder.beginCommand(() => undefined);
      work();
      await recorder.endCommand(false);
      await recorder.end(false);
    },
  };
}

const DESTROY = 'rm -r noise many/?? many/0 link empty; echo x | tee mixed > swapped';

for (const [name, init, repack] of [
  ['SHA-1, with deltas by offset and wide offsets', '', `${REPACK} && ${WIDEN_OFFSETS}`],
  ['SHA-256, with deltas by id', '--object-format=sha256', `git config repack.useDeltaBaseOffset false && ${REPACK}`],
]) {
  test(`packed files are not copied, and come back although the repository is gone: ${name}`, async (t) => {
    const root = repository(init, repack);
    const [start, { command, undo, copiedBytes }] = [snapshot(root), recording(t, root)];
    await command(() => execSync(`rm -rf .git; ${DESTROY}`, { cwd: root }));
    assert.ok(copiedBytes() < NOISE_BYTES / 2);
    await undo();
    assert.deepEqual(snapshot(root), start);
    await command(() => {});
    assert.ok(copiedBytes() > NOISE_BYTES, 'the links to a pack that git has dropped are given up');
  });
}

test('a copy is made again if many files changed between commands, but never if a command changed them', async (t) => {
  const files = (text) => Object.fromEntries(Array.from({ length: 501 }, (_, n) => [n, text]));
  const root = makeTree({ ...files(''), noise: randomBytes(NOISE_BYTES) });
  const { command, undo, copiedBytes } = recording(t, root);
  await command(() => {});
  writeFiles(root, { ...files('mine'), noise: '' });
  const start = snapshot(root);
  await command(() => writeFiles(root, files('theirs')));
  assert.ok(copiedBytes() < NOISE_BYTES / 2);
  await undo();
  assert.deepEqual(snapshot(root), start);
});

test('a new host takes in what changed while none ran, and still covers what the workspace hides', async () => {
  const root = makeTree({
    '.gitignore': 'rules/a\n',
    'edited/a': '1',
    'rules/a': '1',
    'rules/b': '1',
    'same/a': '1',
    'hiding/.ignore': 'a\n',
    'hiding/a': '1',
    'app/node_modules/a': '1',
    'env/pyvenv.cfg': '',
    'env/a': '1',
  });
  // Until stamps have settled, every folder is looked at anyway.
  await setTimeout(SETTLING_MS);
  const first = await Host.start();
  const earlier = await UndoSession.create(first, root);
  await earlier.turn(':');
  await first.stop();
  writeFiles(root, { '.gitignore': '', 'edited/a': '2', 'hiding/a': '2', 'app/node_modules/a': '2', 'env/a': '2' });
  const start = snapshot(root);
  const session = earlier.on(await Host.start({ dataDir: first.dataDir }));
  await session.turn('echo 3 | tee */a app/node_modules/a');
  await session.undo();
  assert.deepEqual(snapshot(root), start);
});

test('a damaged pack gives no wrong content, and is not relied on again', async (t) => {
  const root = repository('', REPACK);
  const { command, undo } = recording(t, root);
  const packs = join(root, '.git/objects/pack');
  const index = join(
    packs,
    readdirSync(packs).find((name) => name.endsWith('.idx')),
  );
  // Each id now leads to another's object.
  const bytes = readFileSync(index);
  const count = bytes.readUInt32BE(1028);
  const offsets = bytes.subarray(1032 + count * 24, 1032 + count * 28);
  offsets.reverse().swap32();
  chmodSync(index, 0o644);
  writeFileSync(index, bytes);
  await command(() => writeFiles(root, { 'many/1': 'x', 'many/2': 'x', 'many/0': 'x' }));
  assert.match((await undo()).notes.join(), /"many\/[12]"/);
  assert.match(readFileSync(join(root, 'many/1'), 'utf8'), /^[x1]$/);
  const start = snapshot(root);
  await command(() => execSync(DESTROY, { cwd: root }));
  await undo();
  assert.deepEqual(snapshot(root), start);
});
