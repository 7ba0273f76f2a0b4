// When a query compares stamps and when it need not: with cookies as on Windows, and with no exact watcher at all.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { grepWith } from '../../../dist/engines/search/grep.js';
import { WorkspaceIndexer } from '../../../dist/engines/workspace/indexer.js';
import { underpin } from '../../support/cli.js';
import { profiled } from '../../support/profile.js';
import { makeTree } from '../../support/tree.js';
import { simulateWindowsWatcher } from '../../support/windows-watcher.js';
import { compareWithCold, onlyOnLinux, openReady, places, settle, shell } from '../../support/workspace.js';

const FILES = { 'src/long name.c': 'stone_age\n', 'src/b.c': 'stone_age\n', 'lib/c.c': 'stone_age\n' };
const repositories = Array.from({ length: 4 }, () => makeTree({ ...FILES, '.git/HEAD': '' }));
const plain = Array.from({ length: 4 }, () => makeTree(FILES));
await settle();

/** Changes the tree, and returns where the new word is found and whether that took a sweep. */
async function afterChange(workspace, script) {
  shell(workspace.root, script);
  const { result, stacks } = await profiled(() => places(workspace, 'brave_new'));
  assert.doesNotMatch(stacks, /^grep;walk;list/m);
  return [result, /^workspace;verify/m.test(stacks) ? 'swept' : 'told'];
}

test('with cookies a query does not sweep, and leaves nothing behind', onlyOnLinux, async (t) => {
  simulateWindowsWatcher(t);
  const workspace = await openReady(t, repositories.pop());
  assert.deepEqual(await afterChange(workspace, 'echo brave_new | tee src/b.c lib/n'), [
    ['lib/n:1', 'src/b.c:1'],
    'told',
  ]);
  assert.deepEqual(readdirSync(join(workspace.root, '.git')), ['HEAD']);
  assert.deepEqual(readdirSync(workspace.root).sort(), ['.git', 'lib', 'src']);
});

test('it sweeps once after an overflow', onlyOnLinux, async (t) => {
  simulateWindowsWatcher(t, { capacity: 8 });
  const workspace = await openReady(t, repositories.pop());
  assert.deepEqual(await afterChange(workspace, 'touch {1..9}; echo brave_new > src/b.c'), [['src/b.c:1'], 'swept']);
  assert.deepEqual(await afterChange(workspace, 'mv src/b.c lib'), [['lib/b.c:1'], 'told']);
});

test('it sweeps while cookies are late', onlyOnLinux, async (t) => {
  const simulation = simulateWindowsWatcher(t);
  const workspace = await openReady(t, repositories.pop());
  const release = simulation.hold();
  assert.deepEqual(await afterChange(workspace, 'echo brave_new > src/b.c'), [['src/b.c:1'], 'swept']);
  assert.match(workspace.status.sweeping, /late/);
  release();
  await workspace.ready();
  assert.deepEqual(await afterChange(workspace, 'mv src/b.c lib'), [['lib/b.c:1'], 'told']);
  assert.equal(workspace.status.sweeping, undefined);
});

test('an event may spell a path in another case, or by its short name', onlyOnLinux, async (t) => {
  const simulation = simulateWindowsWatcher(t);
  const workspace = await openReady(t, repositories.pop());
  simulation.respell = (name) => name.replace('src/b.c', 'SRC/B.c').replace('src/long name.c', 'src/LONGNA~1.C');
  assert.deepEqual(await afterChange(workspace, 'echo brave_new > src/b.c'), [['src/b.c:1'], 'told']);
  assert.deepEqual(await afterChange(workspace, 'echo brave_new > src/l*'), [
    ['src/b.c:1', 'src/long name.c:1'],
    'swept',
  ]);
});

test('it sweeps for as long as there is no .git folder for cookies', onlyOnLinux, async (t) => {
  const { counts } = simulateWindowsWatcher(t);
  const workspace = await openReady(t, plain.pop());
  assert.deepEqual(await afterChange(workspace, 'echo brave_new > src/b.c'), [['src/b.c:1'], 'swept']);
  assert.equal(counts.cookies, 0);
  assert.match(workspace.status.message, /no \.git folder.*, so each query checks the files/);
  shell(workspace.root, 'git init -q');
  await workspace.ready();
  assert.deepEqual(await afterChange(workspace, 'mv src/b.c lib'), [['lib/b.c:1'], 'told']);
  shell(workspace.root, 'rm -rf .git; mv lib/b.c .');
  assert.deepEqual(await places(workspace, 'brave_new'), ['b.c:1']);
});

function openUnwatched(t) {
  process.env.UNDERPIN_MAX_WATCHES = '0';
  t.after(() => delete process.env.UNDERPIN_MAX_WATCHES);
  return openReady(t, plain.pop());
}

test('a sweep lists a folder only if it has changed', onlyOnLinux, async (t) => {
  const workspace = await openUnwatched(t);
  shell(workspace.root, 'echo brave_new > src/b.c');
  const { result, stacks } = await profiled(() => places(workspace, 'brave_new'));
  assert.deepEqual(result, ['src/b.c:1']);
  assert.doesNotMatch(stacks, /^workspace;scan/m);
});

test('glob and fuzzyFind use the live list with nothing watched, also behind links', onlyOnLinux, async (t) => {
  const [workspace, outside] = [await openUnwatched(t), makeTree({ 'deep/old.c': '' })];
  for (const change of [`ln -s ${outside} lib/out`, `touch src/n.c ${outside}/deep/n.c`, `rm -r ${outside}/deep`]) {
    shell(workspace.root, change);
    assert.ok(await compareWithCold(workspace, 'fuzzyFind', { query: 'c' }), change);
    assert.ok(await compareWithCold(workspace, 'glob', { pattern: '**' }), change);
  }
});

test('queries that wait share a sweep, but none that began before them', onlyOnLinux, async (t) => {
  const { root } = await openUnwatched(t);
  const indexer = new WorkspaceIndexer(`${root}/`, join(makeTree(), 'index'));
  t.after(() => indexer.close());
  await indexer.ready();
  const search = async () => (await grepWith(indexer, { pattern: 'brave_new', path: root })).totalMatches;
  const before = indexer.tree.roundClock;
  const first = search();
  while (indexer.tree.roundClock === before) await setImmediate();
  // The workers finish that sweep while this thread waits for the shell.
  shell(root, 'sleep 0.1; echo brave_new > src/b.c');
  assert.deepEqual(await Promise.all(Array.from({ length: 8 }, search)), Array(8).fill(1));
  await first;
  // The clock ticks twice in a round, and the indexer may have run one of its own.
  assert.ok((indexer.tree.roundClock - before) / 2 <= 3);
});

test('the status says why queries sweep and why native calls are off', () => {
  const args = ['status', makeTree(FILES), '--cache-dir', makeTree()];
  const env = { ...process.env, UNDERPIN_NATIVE: '0' };
  const { sweeping, noNativeCalls, message } = JSON.parse(
    underpin([...args, '--json'], { env, encoding: 'utf8' }).stdout,
  );
  assert.equal(noNativeCalls, 'UNDERPIN_NATIVE is 0');
  assert.equal(message, `${sweeping}, so each query checks the files there. Native calls are off: ${noNativeCalls}.`);
  assert.ok(underpin(args, { env, encoding: 'utf8' }).stdout.includes(message));
});
