import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { beforeEach, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { FileType, fuzzyFind, glob, grep, invalidateFsScanCache, listWorkspace } from '../../../dist/index.js';
import { pathsOf } from '../../support/listing.js';
import { profiled } from '../../support/profile.js';
import { checkProperty } from '../../support/property.js';
import { git, makeTree } from '../../support/tree.js';
import { settle, shell } from '../../support/workspace.js';

beforeEach(() => {
  process.env.FS_SCAN_CACHE_TTL_MS = '600000';
  delete process.env.FS_SCAN_CACHE_MAX_ENTRIES;
  invalidateFsScanCache();
});

const list = async (path, options) => pathsOf(await glob({ pattern: '*', path, cache: true, ...options }));
const hasWalked = async (call) => /^\w+;walk/m.test((await profiled(call)).stacks);
const walks = (path, options) => hasWalked(() => list(path, options));

async function cachedFolder(options) {
  const path = makeTree({ 'sub/old': 'text' });
  await list(path, options);
  return path;
}

const CHANGES = {
  'a new file': 'echo text > top/deep/new',
  'a new file in an empty folder': 'echo text > top/empty/new',
  'a new file that leaves its folder’s time as it was': 'touch -r top $OUT/t; echo text > top/new; touch -r $OUT/t top',
  'a deleted file': 'rm top/deep/a',
  'a renamed folder': 'mv top/deep top/moved',
  'a file that becomes a folder': 'rm top/deep/a; mkdir top/deep/a',
  'the folder replaced': 'mv top old; mkdir top; echo text > top/new',
  'an edited ignore file': 'echo a >> top/deep/.gitignore',
  'an edited ignore file above': 'echo a > .gitignore',
  'a new ignore file above': 'echo a > .ignore',
  'an edit to info/exclude': 'echo a > .git/info/exclude',
  'a new setting of git': 'echo a > $OUT/x; git config core.excludesFile $OUT/x',
  'a file that git now tracks': 'git add -f top/b.log',
  'the repository gone': 'rm -rf .git',
  'a new file behind a link': 'touch $OUT/behind/new',
  'a link that no longer dangles': 'mkdir $OUT/later',
};

function makeChangingTree() {
  const files = { '.gitignore': '*.log', 'top/b.log': 'text', 'top/deep/a': 'text', 'top/deep/.gitignore': '' };
  const [root, outside] = [makeTree({ ...files, 'top/empty/': '' }), makeTree({ 'behind/': '' })];
  git(root, 'init');
  for (const name of ['behind', 'later']) symlinkSync(join(outside, name), join(root, 'top', name));
  return { root, outside };
}

const settledTrees = Object.keys(CHANGES).map(makeChangingTree);
await settle();

for (const [name, script] of Object.entries(CHANGES)) {
  test(`the next call sees ${name}`, async () => {
    for (const { root, outside } of [settledTrees.pop(), makeChangingTree()]) {
      const path = join(root, 'top');
      const ask = async (cache) => [
        pathsOf(await glob({ pattern: '*', path, cache })),
        pathsOf(await grep({ pattern: 'text', path, cache })),
        pathsOf(await fuzzyFind({ query: '', path, cache })),
      ];
      const before = await ask(true);
      assert.equal(await hasWalked(() => ask(true)), false);
      shell(root, `set -e; OUT=${outside}; ${script}`);
      const after = await ask(true);
      assert.notDeepEqual(after, before);
      assert.deepEqual(after, await ask(false));
    }
  });
}

test('times and sizes are never old', async () => {
  const path = makeTree({ a: '' });
  const size = async () => (await glob({ pattern: 'a', path, cache: true, sortByMtime: true })).matches[0].size;
  assert.equal(await size(), 0);
  shell(path, 'echo >> a');
  assert.equal(await size(), 1);
});

test('shares entries, not results, between globs and searches', async () => {
  const path = await cachedFolder({ hidden: true, pattern: 'none', maxResults: 1, fileType: FileType.File });
  shell(path, 'echo edited > sub/old');
  const { result, stacks } = await profiled(() => grep({ pattern: 'edited', path, cache: true }));
  assert.deepEqual(pathsOf(result), ['sub/old']);
  assert.doesNotMatch(stacks, /^grep;walk;list/m);
});

test('is neither read nor filled by a call that does not ask', async () => {
  assert.equal(await walks(await cachedFolder(), { cache: undefined }), true);
  const path = makeTree({ old: 'text' });
  await glob({ pattern: '*', path });
  await listWorkspace({ path });
  assert.equal(await walks(path), true);
});

test('knows a root by any of its spellings', async () => {
  const [path, link] = [await cachedFolder(), join(makeTree(), 'link')];
  symlinkSync(path, link);
  for (const spelling of [`${path}/`, `${path}/sub/..`, relative('.', path), link])
    assert.equal(await walks(spelling), false, spelling);
});

for (const options of [{ hidden: true }, { gitignore: false }, { includeNodeModules: true }]) {
  test(`keeps a separate scan for ${JSON.stringify(options)}`, async () => {
    const path = await cachedFolder();
    assert.deepEqual([await walks(path, options), await walks(path)], [true, false]);
  });
}

test('keeps a scan for its lifetime, and none while that is 0', async () => {
  const path = await cachedFolder();
  await setTimeout(20);
  assert.equal(await walks(path), false);
  process.env.FS_SCAN_CACHE_TTL_MS = '10';
  assert.equal(await walks(path), true);
  process.env.FS_SCAN_CACHE_TTL_MS = '0';
  assert.equal(await walks(await cachedFolder()), true);
});

test('rejects a setting that is not a number, by name', async () => {
  process.env.FS_SCAN_CACHE_TTL_MS = 'soon';
  await assert.rejects(list(makeTree()), { code: 'INVALID_ARGUMENT', message: /FS_SCAN_CACHE_TTL_MS.*soon/ });
});

test('drops the oldest scan past the limit, and all when it is invalidated', async () => {
  process.env.FS_SCAN_CACHE_MAX_ENTRIES = '2';
  const paths = [await cachedFolder(), await cachedFolder(), await cachedFolder()];
  assert.deepEqual([await walks(paths[2]), await walks(paths[1]), await walks(paths[0])], [false, false, true]);
  invalidateFsScanCache(paths[0]);
  assert.equal(await walks(paths[0]), true);
});

test('does not store a scan that was aborted or ran out of time', async () => {
  const path = makeTree({ old: '' });
  const controller = new AbortController();
  const aborted = list(path, { signal: controller.signal });
  controller.abort();
  await assert.rejects(aborted, { name: 'AbortError' });
  assert.equal((await glob({ pattern: '*', path, cache: true, timeoutMs: 0 })).timedOut, true);
  assert.deepEqual(await list(path), ['old']);
});

test('gives the same results as a walk', async () => {
  const folders = ['', 'a/', 'a/a/', 'a/b/', 'a.b/', 'b/a/', '.h/', 'a/node_modules/', 'out/', 'e\u0301/'];
  const files = folders.flatMap((folder) => ['x.ts', 'y.js', '.z', 'w.log'].map((name) => [folder + name, 'text\n']));
  const path = makeTree({ ...Object.fromEntries(files), '.gitignore': 'out/\n*.log\n', 'empty/': '' });
  symlinkSync('../a', join(path, 'b/link'));
  const name = fc.constantFrom(
    '*',
    '**',
    'a',
    'b',
    'a*',
    '*.ts',
    '{a,b}',
    '{a/b,b}',
    '.*',
    'node_modules',
    '\u00e9',
    '?',
  );
  const pattern = fc
    .tuple(
      fc.constantFrom('', '', '!', './'),
      fc.array(name, { minLength: 1, maxLength: 3 }),
      fc.constantFrom('', '', '/'),
    )
    .map(([start, names, end]) => start + names.join('/') + end);
  const options = fc.record(
    {
      hidden: fc.boolean(),
      gitignore: fc.boolean(),
      includeNodeModules: fc.boolean(),
      recursive: fc.boolean(),
      sortByMtime: fc.boolean(),
      fileType: fc.constantFrom(...Object.values(FileType)),
      maxResults: fc.nat(6),
      type: fc.constantFrom('ts', 'js'),
    },
    { requiredKeys: [] },
  );
  const property = fc.asyncProperty(
    pattern,
    fc.constantFrom('', 'a', 'ax', 'a/y'),
    options,
    async (pattern, query, options) => {
      for (const [call, own] of [
        [glob, { pattern }],
        [grep, { pattern: 'text', glob: pattern }],
        [fuzzyFind, { query }],
      ]) {
        // A note on ignored files is a guess from what the walk happened to pass.
        const run = async (cache) => ({ ...(await call({ ...options, ...own, path, cache })), notes: [] });
        assert.deepEqual(await run(true), await run(false));
      }
    },
  );
  await checkProperty(property, 120);
});
