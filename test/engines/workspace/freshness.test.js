// Each way in which a tree can change under an index, once and by name.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { runScript } from '../../support/child.js';
import { needs } from '../../support/needs.js';
import { profiled } from '../../support/profile.js';
import { openSemantic, pathsFor } from '../../support/semantic.js';
import { git, makeTree } from '../../support/tree.js';
import {
  compareWithCold,
  filler,
  onlyOnLinux,
  open,
  openReady,
  places,
  settle,
  shell,
} from '../../support/workspace.js';

const FILES = {
  'src/a.c': 'stone_age\n',
  'src/b.c': 'other_one\n',
  'src/.gitignore': '',
  '.ignore': '',
  'empty/': '',
  '.gitignore': '*.log\n',
  'x.log': 'brave_new\n',
};
const SAME_STAMP = 'touch -r src/a.c "$OUT/t"; echo brave_new | dd of=src/a.c conv=notrunc; touch -r "$OUT/t" src/a.c';

/** Name, change, and the files that then hold the new word. */
const CHANGES = [
  ['a file in an empty folder', 'echo brave_new > empty/n', ['empty/n']],
  ['a file in a folder just made', 'mkdir -p p/q/r; echo brave_new > p/q/r/n', ['p/q/r/n']],
  ['a save by rename', 'echo brave_new > src/.a.swp; mv src/.a.swp src/a.c', ['src/a.c']],
  ['a folder moved, then written to', 'mv src lib; echo brave_new > lib/a.c', ['lib/a.c']],
  ['a folder moved in from outside', 'mkdir -p "$OUT/d/e"; echo brave_new > "$OUT/d/e/n"; mv "$OUT/d" .', ['d/e/n']],
  ['a folder deleted and made again', 'rm -r src; mkdir src; echo brave_new > src/a.c', ['src/a.c']],
  ['git checkout', 'git checkout -q other', ['src/b.c']],
  ['git restore', 'git restore --source other src', ['src/b.c']],
  ['an edit to .gitignore', 'echo > .gitignore', ['x.log']],
  ['an edit to an empty .gitignore', 'echo brave_new > twin; echo c.c > src/.gitignore', ['twin']],
  ['an edit to .ignore', 'echo brave_new > twin; echo c.c > .ignore', ['twin']],
  ['a new .gitignore', 'echo brave_new > empty/n; echo n > empty/.gitignore', []],
  ['an edit to info/exclude', 'echo brave_new | tee n src/a.c; echo /n > .git/info/exclude', ['src/a.c']],
  [
    'a new excludes file in git’s settings',
    'echo brave_new > n; echo n > "$OUT/x"; git config core.excludesFile "$OUT/x"',
    [],
  ],
  ['a rewrite with the same size and modification time', SAME_STAMP, ['src/a.c']],
  ['a write through a new hard link', 'ln src/a.c empty/twin; echo brave_new > empty/twin', ['empty/twin', 'src/a.c']],
  ['a write through a hard link that then goes', 'echo brave_new > twin; rm twin', ['src/c.c']],
  ['a write through a new link outside the tree', 'ln src/a.c "$OUT/l"; echo brave_new > "$OUT/l"', ['src/a.c']],
  ['a write through an ignored link that then goes', 'ln src/a.c l.log; echo brave_new > l.log; rm l.log', ['src/a.c']],
  ['a file that git starts to track', 'git add -f x.log', ['x.log']],
  [
    'the root replaced',
    'cp -a "$PWD" "$OUT/new"; echo brave_new > "$OUT/new/src/a.c"; mv "$PWD" "$OUT/old"; mv "$OUT/new" "$PWD"',
    ['src/a.c'],
  ],
];

const trees = CHANGES.flatMap(() => [makeRepository(), makeRepository(), makeRepository()]);
await settle();

function makeRepository() {
  const root = makeTree(FILES);
  shell(
    root,
    `echo twins_old > src/c.c; ln src/c.c twin; git init -q -b main; git add src/[ab].c .gitignore; git commit -qm one
    git checkout -qb other; echo brave_new > src/b.c; git commit -qam two; git checkout -q main`,
  );
  return root;
}

async function expectHits(workspace, files) {
  assert.deepEqual(
    await places(workspace, 'brave_new'),
    files.map((file) => `${file}:1`),
  );
  await workspace.ready();
  assert.ok(await compareWithCold(workspace, 'grep', { pattern: 'brave_new' }));
  assert.ok(await compareWithCold(workspace, 'glob', { pattern: '**', hidden: true }));
}

for (const [name, script, files] of CHANGES) {
  const change = (root) => shell(root, `set -e; OUT=${makeTree()}; ${script}`);

  test(`the next query sees ${name}`, async (t) => {
    const root = trees.pop();
    const workspace = await openReady(t, root);
    assert.deepEqual(await places(workspace, 'brave_new'), []);
    change(root);
    await expectHits(workspace, files);
    shell(root, 'mkdir -p src; echo later_word >> src/a.c');
    assert.equal((await places(workspace, 'later_word', { path: 'src', glob: 'a.c' })).length, 1);
  });

  test(`a sweep sees ${name}`, onlyOnLinux, async (t) => {
    process.env.UNDERPIN_MAX_WATCHES = '0';
    t.after(() => delete process.env.UNDERPIN_MAX_WATCHES);
    const workspace = await openReady(t, trees.pop());
    change(workspace.root);
    // A query for names stamps no file, and must leave the writes for the next one to find.
    await compareWithCold(workspace, 'glob', { pattern: '**', hidden: true });
    await expectHits(workspace, files);
  });

  test(`a reopened workspace sees ${name}`, onlyOnLinux, async (t) => {
    const [root, cacheDir] = [trees.pop(), makeTree()];
    await (await openReady(t, root, cacheDir)).close();
    change(root);
    await expectHits(await openReady(t, root, cacheDir), files);
  });
}

test('a change behind more events than inotify’s queue holds is seen', onlyOnLinux, async (t) => {
  const root = makeTree({ 'a.c': 'stone_age\n', 'noise/a': '', 'noise/b': '' });
  const workspace = await openReady(t, root);
  const limit = Number(readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'));
  // Equal events in a row would be merged.
  shell(
    root,
    `exec 3>noise/a 4>noise/b; for ((i = 0; i < ${limit}; i++)); do echo >&3; echo >&4; done
    echo brave_new > a.c; mkdir late; echo brave_new > late/n`,
  );
  await expectHits(workspace, ['a.c', 'late/n']);
  shell(root, 'echo brave_new > late/m');
  await expectHits(workspace, ['a.c', 'late/m', 'late/n']);
});

test('changes during the first indexing are seen', onlyOnLinux, async (t) => {
  const text = filler(1, 400);
  const root = makeTree(Object.fromEntries(Array.from({ length: 1500 }, (_, n) => [`d${n % 30}/f${n}`, text])));
  const workspace = await open(t, root);
  const written = [];
  for (let n = 0; workspace.status.state === 'indexing' && n < 1500; n += 7) {
    shell(root, `echo brave_new > d${n % 30}/f${n}`);
    written.push(`d${n % 30}/f${n}`);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  assert.ok(written.length > 1);
  await expectHits(workspace, written.sort());
});

test('a query’s own callback may write, and the next query sees it', async (t) => {
  const root = makeTree({ a: 'stone_age\n' });
  const workspace = await openReady(t, root);
  await workspace.grep({ pattern: 'stone_age' }, () => shell(root, 'echo brave_new > a'));
  assert.deepEqual(await places(workspace, 'brave_new'), ['a:1']);
});

for (const [when, watches] of [['with watches to spare'], ['with no watch left for files', '1']]) {
  test(`each write through an outside hard link is seen, ${when}`, onlyOnLinux, async (t) => {
    if (watches) process.env.UNDERPIN_MAX_WATCHES = watches;
    t.after(() => delete process.env.UNDERPIN_MAX_WATCHES);
    const root = makeTree({ big: `${filler(1, 5000)}stone_age\n`, small: '' });
    const outside = join(makeTree(), 'twin');
    shell(root, `ln big ${outside}; touch small`);
    await settle();
    const workspace = await openSemantic(t, root);
    shell(root, `printf '\\n\\n' | dd of=${outside} conv=notrunc; echo brave_new >> ${outside}`);
    assert.equal((await workspace.glob({ pattern: '*', sortByMtime: true })).matches[0].path, 'big');
    assert.deepEqual(await places(workspace, 'stone_age|brave_new'), ['big:5003', 'big:5004']);
    await workspace.ready();
    shell(root, `echo later_word > ${outside}`);
    assert.deepEqual(await places(workspace, 'later_word'), ['big:1']);
    await workspace.ready();
    shell(root, `echo pelican > ${outside}`);
    assert.deepEqual(await pathsFor(workspace, 'pelican'), ['big']);
  });
}

test(
  'a large tree, whose files are watched late, sees such writes at once, and soon checks no file for it',
  onlyOnLinux,
  async (t) => {
    const root = makeTree(
      Object.fromEntries(Array.from({ length: 2600 }, (_, n) => [`a/d${n % 20}/f${n}`, 'stone_age\n'])),
    );
    const outside = makeTree();
    shell(root, `cp -al a b; cp -al a ${outside}; touch z`);
    await settle();
    const workspace = await openReady(t, root);
    shell(root, `ln z ${outside}/z; echo brave_new | tee ${outside}/z ${outside}/a/d7/f7`);
    const early = await profiled(() => places(workspace, 'brave_new'));
    assert.deepEqual(early.result, ['a/d7/f7:1', 'b/d7/f7:1', 'z:1']);
    assert.match(early.stacks, /verify;stamp/, 'it compares stamps, and does not wait for the watches');
    await workspace.ready();
    shell(root, `echo later_word > ${outside}/a/d9/f9`);
    const { result, stacks } = await profiled(() => places(workspace, 'later_word'));
    assert.deepEqual(result, ['a/d9/f9:1', 'b/d9/f9:1']);
    assert.doesNotMatch(stacks, /watch files|;walk;list/);
    shell(outside, 'echo third_word | tee a/d3/*');
    assert.equal((await places(workspace, 'third_word')).length, 260);
  },
);

test('a write through an outside link is seen behind more events than the queue holds', onlyOnLinux, async (t) => {
  const [root, outside] = [makeTree({ a: '', b: '', c: 'stone_age\n' }), makeTree()];
  const workspace = await openReady(t, root);
  const limit = Number(readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'));
  shell(
    outside,
    `ln ${root}/* .; exec 3>a 4>b; for ((i = 0; i < ${limit}; i++)); do echo >&3; echo >&4; done; echo brave_new > c`,
  );
  await expectHits(workspace, ['c']);
});

test('a folder that becomes part of a repository takes its rules', onlyOnLinux, async (t) => {
  const outer = makeTree({ '.gitignore': '*.log\n', 'inner/a.log': 'brave_new\n', 'inner/sub/b.log': 'brave_new\n' });
  const workspace = await openReady(t, join(outer, 'inner'));
  git(outer, 'init');
  await expectHits(workspace, []);
  await compareWithCold(workspace, 'grep', { pattern: 'brave_new', path: 'sub' });
});

const inNamespace = needs('user namespaces');

/** The script has a workspace on `root`, `sh` for changes, and `hits`. Its limits and mounts are its own. */
function runInNamespace(root, setUp, body) {
  const script = `
    const { execSync } = await import('node:child_process');
    const sh = (command) => execSync(command, { cwd: ${JSON.stringify(root)} });
    sh(${JSON.stringify(setUp)});
    const workspace = await underpin.openWorkspace(${JSON.stringify(root)}, { cacheDir: ${JSON.stringify(makeTree())} });
    const hits = async () => (await workspace.grep({ pattern: 'brave_new' })).matches.map(({ path }) => path);
    await workspace.ready();
    ${body}`;
  return runScript(script, { wrapper: ['unshare', '-Urm'] });
}

test('when the system’s watches run out it sweeps, says so, and watches again once it can', inNamespace, () => {
  const root = makeTree(Object.fromEntries([...'abcdef'].map((name) => [`${name}/file`, 'stone_age\n'])));
  const limit = (count) => `echo ${count} > /proc/sys/user/max_inotify_watches`;
  const { before, found, after } = runInNamespace(
    root,
    limit(3),
    `
    const before = workspace.status;
    sh('echo brave_new | tee a/file f/file f/new');
    const found = await hits();
    sh('${limit(100)}');
    const alive = setInterval(() => {}, 1000);
    const after = await new Promise((resolve) => workspace.on('status', (status) => status.state === 'ready' && resolve(status)));
    clearInterval(alive);
    report({ before, found, after });`,
  );
  assert.equal(before.state, 'degraded');
  assert.match(before.message, /limit on watches/);
  assert.deepEqual(found, ['a/file', 'f/file', 'f/new']);
  assert.deepEqual(after, { state: 'ready', files: 7, pending: 0 });
});

test('files give their watches back when the system has none left for a folder', inNamespace, () => {
  const root = makeTree(Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`f${n}`, 'stone_age\n'])));
  const outside = makeTree();
  const { found, state } = runInNamespace(
    root,
    `ln f29 ${outside}; echo 40 > /proc/sys/user/max_inotify_watches`,
    `
    sh('mkdir $(seq 30); echo brave_new > 30/n');
    await workspace.ready();
    sh('echo brave_new > ${outside}/f29');
    const found = await hits();
    await workspace.ready();
    report({ found, state: workspace.status.state });`,
  );
  assert.deepEqual([found, state], [['30/n', 'f29'], 'ready']);
});

test('with no inotify instance to be had it sweeps', inNamespace, () => {
  const { status, found } = runInNamespace(
    makeTree({ a: 'stone_age\n' }),
    'echo 0 > /proc/sys/user/max_inotify_instances',
    `
    sh('echo brave_new > a');
    report({ found: await hits(), status: workspace.status });`,
  );
  assert.deepEqual([status.state, found], ['degraded', ['a']]);
});

test('a new mount is seen, and one of a kind that is not known to report changes is swept', inNamespace, () => {
  const steps = runInNamespace(
    makeTree({ 'a b/under': 'brave_new\n' }),
    'true',
    `
    const steps = [];
    for (const change of ['mount -t tmpfs none "a b"; echo brave_new > "a b/over"', 'mount -t ramfs none "a b"', 'echo brave_new > "a b/ram"', 'umount "a b"; umount "a b"']) {
      sh(change);
      const found = await hits();
      await workspace.ready();
      steps.push([found, workspace.status.state]);
    }
    report(steps);`,
  );
  assert.deepEqual(steps, [
    [['a b/over'], 'ready'],
    [[], 'degraded'],
    [['a b/ram'], 'degraded'],
    [['a b/under'], 'ready'],
  ]);
});

test('Node ends cleanly while a change is due to be reported', () => {
  const root = JSON.stringify(makeTree(FILES));
  const state = runScript(`
    const { writeFileSync } = await import('node:fs');
    const workspace = await underpin.openWorkspace(${root}, { cacheDir: ${JSON.stringify(makeTree())} });
    await workspace.ready();
    process.on('exit', () => writeFileSync(${root} + '/last', ''));
    report(workspace.status.state);`);
  assert.equal(state, 'ready');
});
