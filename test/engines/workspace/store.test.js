import assert from 'node:assert/strict';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { openWorkspace } from '../../../dist/index.js';
import { runScript } from '../../support/child.js';
import { has, needs } from '../../support/needs.js';
import { profiled } from '../../support/profile.js';
import { makeTree, writeFiles } from '../../support/tree.js';
import {
  compareWithCold,
  filler,
  indexFilesIn,
  onlyOnLinux,
  openReady,
  places,
  settle,
} from '../../support/workspace.js';

const FILES = Object.fromEntries(
  Array.from({ length: 400 }, (_, n) => [`d${n % 7}/f${n}`, `${filler(n, 80)}word_${n % 4}_here\n`]),
);
const [root, otherRoot, changing] = [makeTree(FILES), makeTree({ ...FILES, 'd0/f0': '' }), makeTree(FILES)];
const merging = makeTree(FILES);
await settle();

const readsFiles = (stacks) => stacks.includes('workspace;index;read');
const opening = (tree, cacheDir) =>
  `await underpin.openWorkspace(${JSON.stringify(tree)}, { cacheDir: ${JSON.stringify(cacheDir)} })`;
const COUNT = "(await workspace.grep({ pattern: 'word_1_here' })).totalMatches";

async function savedIndex(t, tree = root, cacheDir = makeTree()) {
  await (await openReady(t, tree, cacheDir)).close();
  return { cacheDir, file: indexFilesIn(cacheDir)[0] };
}

async function expectRightAnswers(workspace) {
  for (let n = 0; n < 4; n++) assert.equal((await places(workspace, `word_${n}_here`)).length, 100);
  assert.ok(await compareWithCold(workspace, 'grep', { pattern: 'word_0_here' }));
}

test('an unchanged tree is reopened without reading a file or listing a folder', onlyOnLinux, async (t) => {
  const { cacheDir, file } = await savedIndex(t);
  assert.equal(readFileSync(file, 'latin1').slice(0, 16), 'underpin index 5');
  assert.equal(statSync(file).mode & 0o777, 0o600);
  const { result: workspace, stacks } = await profiled(() => openReady(t, root, cacheDir));
  assert.doesNotMatch(stacks, /workspace;(index;read|scan;list)/);
  await expectRightAnswers(workspace);
  assert.equal(readdirSync(root).length, 7);
});

function flip(file, from, step) {
  const bytes = readFileSync(file);
  for (let at = from < 0 ? bytes.length + from : from; at < bytes.length; at += step) bytes[at] ^= 0xff;
  writeFileSync(file, bytes);
}

function zeroPages(file) {
  const bytes = readFileSync(file);
  writeFileSync(file, bytes.fill(0, 28, Number(bytes.readBigUInt64LE(16))));
}

const DAMAGE = {
  empty: (file) => truncateSync(file, 0),
  'cut in its pages': (file) => truncateSync(file, 1000),
  'short of one byte': (file) => truncateSync(file, statSync(file).size - 1),
  'of a later version': (file) => flip(file, 15, Infinity),
  'wrong about where its catalogue is': (file) => flip(file, 17, Infinity),
  'changed in its catalogue': (file) => flip(file, -5000, Infinity),
  'zeroed in its pages': zeroPages,
  'some other file': (file) => writeFileSync(file, filler(1, 1000)),
  'another tree’s': async (file, t) => copyFileSync((await savedIndex(t, otherRoot)).file, file),
};

for (const [name, damage] of Object.entries(DAMAGE)) {
  test(`an index that is ${name} costs only time, and is replaced`, async (t) => {
    const { cacheDir, file } = await savedIndex(t);
    await damage(file, t);
    const workspace = await openReady(t, root, cacheDir);
    await expectRightAnswers(workspace);
    await workspace.ready();
    await workspace.close();
    const { stacks } = await profiled(async () => {
      const again = await openReady(t, root, cacheDir);
      await expectRightAnswers(again);
      await again.ready();
    });
    assert.ok(!readsFiles(stacks));
  });
}

for (const [name, damage] of Object.entries({
  zeroed: zeroPages,
  cut: (file) => truncateSync(file, 100),
  deleted: rmSync,
})) {
  test(`an index ${name} while it is open hides nothing`, async (t) => {
    const { cacheDir, file } = await savedIndex(t);
    const workspace = await openReady(t, root, cacheDir);
    damage(file);
    await expectRightAnswers(workspace);
  });
}

test('damage that a merge meets first hides nothing', async (t) => {
  const { cacheDir, file } = await savedIndex(t, merging);
  const workspace = await openReady(t, merging, cacheDir);
  zeroPages(file);
  // Most of the stored segment is then dead, so it is merged.
  writeFiles(merging, Object.fromEntries(Object.entries(FILES).slice(0, 300)));
  assert.match((await profiled(() => workspace.ready())).stacks, /workspace;index;merge/);
  await expectRightAnswers(workspace);
});

test('a cache folder that cannot be made costs only time, and the status says so', async (t) => {
  const workspace = await openReady(t, root, join(makeTree({ file: '' }), 'file'));
  assert.equal(workspace.status.state, 'ready');
  assert.match(workspace.status.message, /cannot be saved as .*: not a directory/);
  await expectRightAnswers(workspace);
});

const inNamespace = needs('user namespaces');

for (const [name, options, reason] of [
  ['a full disk', () => 'size=16k', /no space left/],
  ['a disk that fills at the last step', (bytes) => `size=${bytes - 8192}`, /no space left/],
  ['a read-only cache folder', () => 'ro', /read-only|no such file/],
]) {
  test(`${name} costs only time`, inNamespace, async (t) => {
    const { size } = statSync((await savedIndex(t)).file);
    const cacheDir = makeTree();
    const { status, count, left } = runScript(
      `(await import('node:child_process')).execSync('mount -t tmpfs -o ${options(size)} none ${cacheDir}');
      const workspace = ${opening(root, cacheDir)};
      await workspace.ready();
      const [status, count] = [workspace.status, ${COUNT}];
      await workspace.close();
      report({ status, count, left: (await import('node:fs')).readdirSync('${cacheDir}', { recursive: true }).filter((name) => name !== 'workspaces') });`,
      { wrapper: ['unshare', '-Urm'] },
    );
    assert.deepEqual([status.state, count, left], ['ready', 100, []]);
    assert.match(status.message, reason);
  });
}

test('a kill during a save leaves the old index whole, and its remains are cleared later', onlyOnLinux, async (t) => {
  const { cacheDir, file } = await savedIndex(t, changing);
  const before = readFileSync(file);
  writeFiles(changing, Object.fromEntries(Object.entries(FILES).slice(0, 100)));
  const killedAtRename = `
    const fs = (await import('node:fs')).default;
    fs.renameSync = () => process.kill(process.pid, 'SIGKILL');
    (await import('node:module')).syncBuiltinESMExports();
    await (${opening(changing, cacheDir)}).ready();`;
  assert.throws(() => runScript(killedAtRename), /ended with null/);
  const [remains] = indexFilesIn(cacheDir).filter((path) => path !== file);
  assert.deepEqual(readFileSync(file), before);
  utimesSync(remains, 1, 1);
  await expectRightAnswers(await openReady(t, changing, cacheDir));
  assert.deepEqual(indexFilesIn(cacheDir), [file]);
});

test('two processes may have one root open, and either may save', async (t) => {
  const tree = makeTree(FILES);
  const cacheDir = makeTree();
  const workspace = await openReady(t, tree, cacheDir);
  const theirs = runScript(`
    const workspace = ${opening(tree, cacheDir)};
    const fs = await import('node:fs');
    for (let n = 0; n < 50; n++) fs.writeFileSync(workspace.root + '/new' + n, 'word_1_here');
    await workspace.ready();
    report(${COUNT});
    await workspace.close();`);
  assert.deepEqual([theirs, (await places(workspace, 'word_1_here')).length], [150, 150]);
  assert.doesNotMatch(workspace.status.message ?? '', has('Linux') ? /./ : /index|save/);
  assert.equal(indexFilesIn(cacheDir).length, 1);
});

test('the indexes used longest ago are cleared by size, and nothing else is', async (t) => {
  const { cacheDir, file } = await savedIndex(t);
  const [old, older, foreign] = [`${'a'.repeat(32)}.index`, `${'b'.repeat(32)}.index`, 'notes.index'].map(
    (name, age) => {
      const path = join(dirname(file), name);
      copyFileSync(file, path);
      utimesSync(path, 1000 - age, 1000 - age);
      return path;
    },
  );
  utimesSync(file, 1, 1);
  await savedIndex(t, root, cacheDir);
  process.env.UNDERPIN_CACHE_MAX_BYTES = `${Math.round(statSync(file).size * 3.5)}`;
  t.after(() => delete process.env.UNDERPIN_CACHE_MAX_BYTES);
  await savedIndex(t, otherRoot, cacheDir);
  assert.deepEqual([file, old, older, foreign].map(existsSync), [true, true, false, true]);
});

test('the cache is in UNDERPIN_CACHE_DIR, or else in the platform’s usual place', onlyOnLinux, async (t) => {
  const [named, xdg] = [makeTree(), makeTree()];
  t.after(() => ['UNDERPIN_CACHE_DIR', 'XDG_CACHE_HOME'].map((name) => delete process.env[name]));
  for (const [env, folder] of [
    [{ UNDERPIN_CACHE_DIR: '', XDG_CACHE_HOME: '' }, join(process.env.HOME, '.cache/underpin')],
    [{ XDG_CACHE_HOME: xdg }, join(xdg, 'underpin')],
    [{ UNDERPIN_CACHE_DIR: named }, named],
  ]) {
    Object.assign(process.env, env);
    const workspace = await openWorkspace(root);
    await workspace.ready();
    await workspace.close();
    assert.equal(indexFilesIn(folder).length, 1);
  }
});

test('a cache folder inside the tree does not keep it updating', onlyOnLinux, async (t) => {
  const tree = makeTree(FILES);
  mkdirSync(join(tree, 'cache'));
  const workspace = await openReady(t, tree, join(tree, 'cache'));
  await workspace.ready();
  assert.deepEqual(workspace.status, { state: 'ready', files: 401, pending: 0 });
});
