import assert from 'node:assert/strict';
import { readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { IsoBackendKind, isolate } from '../../../dist/index.js';
import { profiled } from '../../support/profile.js';
import { git, makeTree, writeFiles } from '../../support/tree.js';
import { compareWithCold, filler, onlyOnLinux, openReady, places, settle } from '../../support/workspace.js';

const big = (word) => `${filler(1, 5000)}${word}\n${filler(2, 5000)}`;
const FILES = {
  'big.txt': big('needle'),
  'chunk.txt': `${'needle\n'.padEnd((64 << 10) - 1, 'x')}\n`,
  'data.bin': 'needle\0',
  'empty.txt': '',
  'src/a.txt': 'alpha needle\n',
  'src/b.txt': 'bravo needle\n',
  'src/filtered.txt': 'secret\n',
};

/** A repository whose index is stored in a cache folder. */
async function indexedRepository(t, cacheDir) {
  const root = makeTree(FILES);
  git(root, 'init');
  git(root, 'add', '.');
  git(root, 'commit', '-m', 'first');
  await settle();
  await (await openReady(t, root, cacheDir)).close();
  return root;
}

function addWorktree(origin, ...settings) {
  const path = join(makeTree(), 'worktree');
  git(origin, ...settings, 'worktree', 'add', '--detach', path);
  return path;
}

async function assertReadsNothing(t, root, cacheDir) {
  const { result: workspace, stacks } = await profiled(() => openReady(t, root, cacheDir));
  assert.doesNotMatch(stacks, /workspace;index;read/);
  assert.ok(await compareWithCold(workspace, 'grep', { pattern: 'needle' }));
  return workspace;
}

test('a new worktree or view indexes nothing again, and stores an index of its own', onlyOnLinux, async (t) => {
  const cacheDir = makeTree();
  process.env.UNDERPIN_CACHE_DIR = cacheDir;
  const origin = await indexedRepository(t, cacheDir);
  const worktree = addWorktree(origin);
  const view = await isolate(origin, { backend: IsoBackendKind.Rcopy });
  await settle();
  for (const root of [worktree, view.path]) await (await assertReadsNothing(t, root, cacheDir)).close();
  await view.dispose();
  assert.deepEqual(
    readdirSync(join(cacheDir, 'workspaces')).filter((name) => !name.endsWith('.index')),
    [],
  );
  rmSync(join(origin, 'src'), { recursive: true });
  const reopened = await assertReadsNothing(t, worktree, cacheDir);
  writeFiles(worktree, { 'src/a.txt': 'later\n' });
  assert.deepEqual(await places(reopened, 'later'), ['src/a.txt:1']);
});

test('a file that differs from the version indexed in the origin is read again', onlyOnLinux, async (t) => {
  const cacheDir = makeTree();
  const origin = await indexedRepository(t, cacheDir);
  // Git takes the filtered file for unchanged, and it has the same blob and size in both trees.
  writeFiles(origin, { '.git/info/attributes': 'filtered.txt filter=swap\n' });
  const filter = ['-c', 'filter.swap.smudge=sed s/secret/public/', '-c', 'filter.swap.clean=sed s/public/secret/'];
  const worktree = addWorktree(origin, ...filter);
  const { atime, mtime } = statSync(join(origin, 'big.txt'));
  writeFiles(worktree, { 'big.txt': big('thread'), 'new.txt': 'novel\n', '.ignore': 'chunk.txt\n' });
  utimesSync(join(worktree, 'big.txt'), atime, mtime);
  // These two are equal now, but not to what was indexed.
  for (const root of [origin, worktree]) writeFiles(root, { 'src/a.txt': 'omega needle\n' });
  rmSync(join(origin, 'src/b.txt'));
  rmSync(join(worktree, 'empty.txt'));
  await settle();
  const { result: workspace, stacks } = await profiled(() => openReady(t, worktree, cacheDir));
  assert.match(stacks, /workspace;reuse/);
  for (const pattern of ['needle', 'public', 'secret', 'thread', 'novel', 'omega', 'alpha', 'bravo'])
    assert.ok(await compareWithCold(workspace, 'grep', { pattern }));
  assert.deepEqual(await places(workspace, 'public'), ['src/filtered.txt:1']);
});
