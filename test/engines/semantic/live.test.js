import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { profiled } from '../../support/profile.js';
import { scaled } from '../../support/seed.js';
import { modelFiles, openSemantic, pathsFor, SYNONYMS, THINGS } from '../../support/semantic.js';
import { makeTree, writeFiles } from '../../support/tree.js';
import { chooser, filler, indexFilesIn, nextStatus, open, openReady, shell } from '../../support/workspace.js';

const model = makeTree(modelFiles());
const storedIn = (cacheDir) => indexFilesIn(cacheDir).find((path) => path.endsWith('.semantic'));
const manyFiles = (count, text) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`many/${at}.txt`, text(at)]));

/** Whether any file was chunked and embedded during the work. */
async function embeds(work) {
  return (await profiled(work)).stacks.includes('semantic;index;');
}

test('the first search starts the index and returns at once, and exact search is ready first', async (t) => {
  const cacheDir = makeTree();
  const workspace = await openReady(t, makeTree(THINGS), cacheDir);
  assert.equal(storedIn(cacheDir), undefined);
  const { message, ...result } = await workspace.semanticSearch({ query: 'dog' });
  assert.deepEqual(result, { status: 'indexing', retryable: true, root: workspace.root });
  assert.match(message, /being indexed/);
  assert.deepEqual(workspace.status, { state: 'indexing', files: 3, pending: 3 });
  assert.equal((await workspace.grep({ pattern: 'dog' })).totalMatches, 1);
  await nextStatus(workspace, ({ state }) => state === 'ready');
  assert.deepEqual(await pathsFor(workspace, 'dog'), ['b.txt']);
});

test('handles share the semantic index', async (t) => {
  const [root, cacheDir] = [makeTree(THINGS), makeTree()];
  const plain = await open(t, root, cacheDir);
  await (await openSemantic(t, root, { cacheDir })).close();
  assert.deepEqual(await pathsFor(plain, 'dog'), ['b.txt']);
});

test("a search sees another process's finished writes", async (t) => {
  const root = makeTree(THINGS);
  const workspace = await openSemantic(t, root, { model });
  shell(
    root,
    'mkdir d; mv b.txt d/e.txt; rm c.txt; touch -r a.txt .t; echo "start the dog" > a.txt; touch -r .t a.txt',
  );
  assert.deepEqual((await pathsFor(workspace, 'puppy cash automobile')).sort(), ['a.txt', 'd/e.txt']);
  shell(root, "echo a.txt > .gitignore; printf '\\n\\nfeed the hound\\n' > d/e.txt");
  const { results } = await workspace.semanticSearch({ query: 'puppy' });
  assert.deepEqual(
    results.map(({ path, startLine, text }) => [path, startLine, text]),
    [['d/e.txt', 3, 'feed the hound']],
  );
});

for (const native of ['1', '0']) {
  test(`after random changes, answers equal those of a new index (UNDERPIN_NATIVE=${native})`, async (t) => {
    process.env.UNDERPIN_NATIVE = native;
    t.after(() => delete process.env.UNDERPIN_NATIVE);
    const { below, pick } = chooser(Number(native));
    const words = [...SYNONYMS.flat(), 'readFile', 'retry', 'queue', 'class Lock', '\n\n'];
    const text = () => Array.from({ length: pick([1, 20, 700]) }, () => pick(words)).join(pick([' ', '\n']));
    const root = makeTree({ 'a/': '', 'b/': '' });
    const path = () => join(root, pick(['', 'a', 'b']), `${pick(['car', 'queue', 'x', 'y', 'z'])}.txt`);
    const write = () => writeFileSync(path(), text());
    const move = (from = path()) => {
      writeFileSync(from, text(), { flag: 'a' });
      renameSync(from, path());
    };
    const empty = (folder = join(root, pick(['a', 'b']))) => {
      rmSync(folder, { recursive: true });
      mkdirSync(folder);
    };
    const live = await openSemantic(t, root, { model });
    for (let round = 0; round < scaled(3); round++) {
      const query = `${pick(words)} ${pick(words)} retry`;
      for (let step = 0; step < 15; step++) {
        for (let count = below(3); count >= 0; count--)
          pick([write, write, write, write, move, empty, () => rmSync(path(), { force: true })])();
        // A pass in the background, which also merges segments, then runs beside the searches.
        const pass = below(3) === 0 && live.ready();
        await Promise.all([pathsFor(live, query), pathsFor(live, 'Lock'), pass]);
      }
      write();
      const answer = await live.semanticSearch({ query, limit: 100 });
      const fresh = await openSemantic(t, root, { model });
      const expected = await fresh.semanticSearch({ query, limit: 100 });
      await fresh.close();
      assert.deepEqual(answer, expected);
    }
  });
}

test('past the backlog, changed files are left out and counted until they are indexed', async (t) => {
  const root = makeTree({ ...THINGS, ...manyFiles(201, () => 'old dog\n') });
  const workspace = await openSemantic(t, root);
  writeFiles(root, { ...manyFiles(201, () => 'new zebra\n'), 'few/a.txt': 'zebra\n' });
  const [all, few] = await Promise.all([
    workspace.semanticSearch({ query: 'dog zebra' }),
    pathsFor(workspace, 'zebra', { path: 'few' }),
  ]);
  assert.deepEqual([all.pending, all.results.map(({ path }) => path), few], [202, ['b.txt'], ['few/a.txt']]);
  assert.equal(workspace.status.state, 'updating');
  await nextStatus(workspace, ({ state }) => state === 'ready');
  const { pending, results } = await workspace.semanticSearch({ query: 'zebra', limit: 1000 });
  assert.deepEqual([pending, results.length], [undefined, 202]);
});

test('a write that no watcher sees never gives old text', async (t) => {
  const [root, outside] = [makeTree(THINGS), makeTree()];
  shell(root, `ln b.txt ${outside}/link`);
  const workspace = await openSemantic(t, root);
  writeFileSync(join(outside, 'link'), '\nwash the dog\n');
  const { results } = await workspace.semanticSearch({ query: 'dog' });
  assert.deepEqual(
    results.map(({ startLine, text }) => [startLine, text]),
    [[2, 'wash the dog']],
  );
});

test('only files with new bytes are embedded again, also after a restart', async (t) => {
  const [root, cacheDir] = [makeTree({ ...THINGS, 'long.txt': filler(1, 2000) }), makeTree()];
  const first = await openSemantic(t, root, { model, cacheDir });
  utimesSync(join(root, 'long.txt'), 1, 1);
  assert.equal(await embeds(() => first.reindex()), false);
  await first.close();
  assert.equal(statSync(storedIn(cacheDir)).mode & 0o777, 0o600);
  const reopen = async () => {
    const workspace = await openSemantic(t, root, { model, cacheDir });
    return pathsFor(workspace, 'puppy').finally(() => workspace.close());
  };
  assert.equal(await embeds(async () => assert.deepEqual(await reopen(), ['b.txt'])), false);
  shell(root, 'rm b.txt; echo hound > long.txt');
  assert.equal(await embeds(async () => assert.deepEqual(await reopen(), ['long.txt'])), true);
});

test('a change of model embeds every file again', async (t) => {
  const [root, cacheDir] = [makeTree(THINGS), makeTree()];
  const other = makeTree(modelFiles([['car', 'puppy'], ['dog'], ['money']]));
  for (const [name, expected] of [
    ['none', []],
    [model, ['b.txt']],
    [other, ['a.txt']],
    ['none', []],
  ]) {
    const workspace = await openSemantic(t, root, { model: name, cacheDir });
    assert.deepEqual(await pathsFor(workspace, 'puppy'), expected);
    await workspace.close();
  }
});

test('an index that cannot be read is built again', async (t) => {
  const [root, cacheDir] = [makeTree(THINGS), makeTree()];
  await (await openSemantic(t, root, { model, cacheDir })).close();
  const flipped = (at) => (bytes) =>
    bytes.fill(bytes.at(at) ^ 1, (at + bytes.length) % bytes.length, ((at + bytes.length) % bytes.length) + 1);
  for (const damage of [
    () => '',
    (bytes) => bytes.subarray(0, -9),
    flipped(17),
    flipped(22),
    flipped(200),
    flipped(-8),
  ]) {
    writeFileSync(storedIn(cacheDir), damage(readFileSync(storedIn(cacheDir))));
    const isRebuilt = await embeds(async () => {
      const workspace = await openSemantic(t, root, { model, cacheDir });
      assert.equal((await pathsFor(workspace, 'puppy cash automobile')).length, 3);
      await workspace.close();
    });
    assert.ok(isRebuilt);
  }
});

test('an index that cannot be saved still answers, and the status says why', async (t) => {
  const workspace = await openSemantic(t, makeTree(THINGS), { cacheDir: join(makeTree({ file: '' }), 'file') });
  assert.deepEqual(await pathsFor(workspace, 'dog'), ['b.txt']);
  assert.match(workspace.status.message, /cannot be saved/);
});

test('closing cancels indexing, and the next start completes it', async (t) => {
  const [root, cacheDir] = [makeTree(manyFiles(300, (at) => `zebra\n${filler(at, 20)}`)), makeTree()];
  const first = await openSemantic(t, root, { cacheDir, wait: false });
  const waiting = assert.rejects(first.ready(), { code: 'CLOSED' });
  while (first.status.files === 0) await setImmediate();
  await Promise.all([first.close(), waiting]);
  assert.equal((await pathsFor(await openSemantic(t, root, { cacheDir }), 'zebra', { limit: 1000 })).length, 300);
});
