import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { astEdit, astGrep, fuzzyFind, glob, grep, listWorkspace } from '../../../dist/index.js';
import { underpin } from '../../support/cli.js';
import { emptyFiles, inByteOrder, pathsOf, walkedFiles } from '../../support/listing.js';
import { profiled } from '../../support/profile.js';
import { checkProperty } from '../../support/property.js';
import { openSemantic, pathsFor } from '../../support/semantic.js';
import { runEmbedded } from '../../support/shell.js';
import { git, makeTree, writeFiles } from '../../support/tree.js';
import { compareWithCold, onlyOnLinux, openReady, shell } from '../../support/workspace.js';

/** What git tracks, and what it does not ignore. */
function keptByGit(folder, ...flags) {
  const paths = git(folder, 'ls-files', '-z', '-co', '--exclude-standard', ...flags).split('\0');
  return inByteOrder([...new Set(paths.slice(0, -1))]);
}

function makeRepository(files, script, ...flags) {
  const root = makeTree(files);
  git(root, 'init', ...flags);
  shell(root, `set -e; ${script}`);
  return root;
}

const CALL = 'oldName(1);\n';
const PROJECT = {
  '.gitignore': 'build/\n*.gen.js\n',
  'a.gen.js': CALL,
  'b.gen.js': CALL,
  'build/deep/kept.js': CALL,
  'build/deep/made.js': CALL,
  'build/other/made.js': CALL,
  'main.js': CALL,
};
const KEPT = ['a.gen.js', 'build/deep/kept.js', 'main.js'];
const makeProject = () => makeRepository(PROJECT, `git add -f ${KEPT.join(' ')}`);

test('every call finds a tracked file that a rule matches, and nothing else of its folder', async (t) => {
  const path = makeProject();
  const workspace = await openSemantic(t, path);
  for (const engine of [{ grep, glob, fuzzyFind }, workspace]) {
    assert.deepEqual(pathsOf(await engine.grep({ pattern: 'oldName', path })), KEPT);
    assert.deepEqual(pathsOf(await engine.glob({ pattern: '*.js', path })), KEPT);
    assert.deepEqual(pathsOf(await engine.fuzzyFind({ query: '.js', path })).sort(), KEPT);
  }
  assert.deepEqual((await pathsFor(workspace, 'oldName')).sort(), KEPT);
  const { entries } = await listWorkspace({ path });
  assert.deepEqual(pathsOf({ matches: entries }), ['a.gen.js', 'build', 'build/deep', 'build/deep/kept.js', 'main.js']);
  assert.deepEqual(pathsOf(await astGrep({ patterns: ['oldName($A)'], path })), KEPT);
  await astEdit({ rewrites: { 'oldName($A)': 'newName($A)' }, path, dryRun: false });
  assert.deepEqual(pathsOf(await grep({ pattern: 'newName', path, gitignore: false })), KEPT);
});

test('the command and the shell’s rg leave it out, as ripgrep does', async (t) => {
  const cwd = makeProject();
  assert.equal(underpin(['grep', '-l', 'oldName', '.'], { cwd }).stdout, './main.js\n');
  for (const workspace of [undefined, await openReady(t, cwd)]) {
    const { output } = await runEmbedded('rg -l oldName .', { cwd, workspace });
    assert.equal(output, './main.js\n');
  }
});

test('an ignored folder that the caller names shows all its files, tracked or not', async (t) => {
  const root = makeRepository({ ...PROJECT, 'build/deep/c.gen.js': '', 'build/d.gen.js': '' }, 'git add -f build/deep');
  const expected = ['deep/c.gen.js', 'deep/kept.js', 'deep/made.js', 'other/made.js'];
  assert.deepEqual(await walkedFiles(join(root, 'build')), expected);
  const workspace = await openReady(t, root);
  for (const path of ['build', 'build/deep']) await compareWithCold(workspace, 'glob', { pattern: '*', path });
});

test('.ignore still keeps a tracked file out', async () => {
  const root = makeProject();
  writeFiles(root, { '.ignore': 'main.js\nkept.js\n' });
  assert.deepEqual(await walkedFiles(root, { hidden: false }), ['a.gen.js']);
});

const FOLDERS = ['a', 'a.d', 'a0', 'out', 'é'];
const FILES = ['c', 'a-b', 'a.o', 'b.o', 'é.o', 'x'.repeat(200)];
const RULES = ['*.o', 'out/', '/a', 'a/*', '*', '!*/', '!b.o', '!out/', 'c', 'a*', '**/é/', '!c'];
const filePath = fc
  .tuple(fc.array(fc.constantFrom(...FOLDERS), { maxLength: 3 }), fc.constantFrom(...FILES))
  .map(([folders, name]) => [...folders, name].join('/'));
const ignoreFile = fc.array(fc.constantFrom(...RULES), { maxLength: 4 }).map((rules) => rules.join('\n'));

for (const format of ['sha1', 'sha256']) {
  test(`keeps the files that git keeps, in each form of a ${format} index`, async () => {
    const root = makeRepository({}, 'git config splitIndex.maxPercentChange 100', `--object-format=${format}`);
    const property = fc.asyncProperty(
      fc.uniqueArray(fc.tuple(filePath, fc.nat(5)), { minLength: 20, maxLength: 40, selector: ([path]) => path }),
      fc.dictionary(fc.constantFrom('', 'a/', 'out/', 'a/a/'), ignoreFile, { minKeys: 1 }),
      fc.constantFrom(2, 4),
      fc.boolean(),
      async (files, rulesByFolder, version, isSplit) => {
        for (const name of [...FOLDERS, ...FILES, '.gitignore', '.git/index'])
          rmSync(join(root, name), { recursive: true, force: true });
        writeFiles(root, emptyFiles([...files.map(([path]) => path), 'a/']));
        for (const [folder, text] of Object.entries(rulesByFolder)) writeFiles(root, { [`${folder}.gitignore`]: text });
        const run = (command, ...fates) => {
          const paths = files.filter(([, fate]) => fates.includes(fate)).map(([path]) => path);
          return paths.length > 0 ? `git ${command} ${paths.join(' ')};` : '';
        };
        // An entry that is only intended has extended flags, which make version 2 into 3.
        shell(
          root,
          `set -e; ${run('add -f', 0, 1, 2)} git update-index --index-version ${version} --${isSplit ? '' : 'no-'}split-index
          ${run('rm -qf --cached', 1)} ${run('add -f --chmod=+x', 2, 3)} ${version === 2 && isSplit ? '' : run('add -fN', 4)}`,
        );
        assert.deepEqual(await walkedFiles(root), keptByGit(root));
        const isIgnored = shell(root, 'git check-ignore --no-index a || true') !== '';
        if (!isIgnored) assert.deepEqual(await walkedFiles(join(root, 'a')), keptByGit(join(root, 'a')));
      },
    );
    await checkProperty(property, 20);
  });
}

for (const version of [2, 4]) {
  test(`reads a large split index of version ${version}, with runs of deletions and a very long path`, async () => {
    const names = Array.from({ length: 6000 }, (_, n) => `out/${String(n).padStart(4, '0')}`);
    const root = makeRepository({ '.gitignore': 'out\n', ...emptyFiles(names.filter((_, n) => n % 61 === 0)) }, 'true');
    const blob = git(root, 'hash-object', '-w', '.gitignore').trim();
    const listed = (mode, paths) => paths.map((path) => `${mode} ${blob}\t${path}\n`).join('');
    const deleted = names.filter((_, n) => (n > 1000 && n < 2000) || (n > 4000 && n % 2 === 0));
    writeFiles(root, {
      '.git/added': listed(100644, [`${'long/'.repeat(1000)}name`, ...names]),
      '.git/deleted': listed(0, deleted),
    });
    shell(
      root,
      `set -e; git config splitIndex.maxPercentChange 100; git update-index --index-info < .git/added
      git update-index --index-version ${version} --split-index; git update-index --index-info < .git/deleted`,
    );
    const onDisk = new Set(await walkedFiles(root, { gitignore: false }));
    assert.deepEqual(
      await walkedFiles(root),
      keptByGit(root).filter((path) => onDisk.has(path)),
    );
  });
}

test('reads a sparse index', async () => {
  const root = makeRepository(
    { '.gitignore': '*.o\naway/\n', 'here/a.o': '', 'away/b.o': '', 'later/c.o': '' },
    `git add -f .; git commit -qm one; git sparse-checkout set --sparse-index here later
    mkdir away; touch away/made.o here/made.o`,
  );
  assert.match(readFileSync(join(root, '.git/index'), 'latin1'), /sdir/);
  assert.deepEqual(pathsOf(await glob({ pattern: '*', path: root })), ['here', 'here/a.o', 'later', 'later/c.o']);
});

test('reads the stages of a merge conflict, and a linked worktree’s own index', async () => {
  const linked = join(makeTree(), 'linked');
  const root = makeRepository(
    { '.gitignore': '*.o\n', 'a.o': '1', 'b.o': '' },
    `git add -f .gitignore a.o; git commit -qm one; git worktree add -qb side ${linked}
    echo 2 > a.o; git commit -qam two
    cd ${linked}; echo 3 | tee a.o b.o; git add -f .; git commit -qm three; git merge main || true`,
  );
  assert.deepEqual(await walkedFiles(root), ['.gitignore', 'a.o']);
  assert.deepEqual(await walkedFiles(linked), ['.gitignore', 'a.o', 'b.o']);
});

test('enters an ignored submodule by its own rules and index, but no other ignored repository', async (t) => {
  const inner = (folder) => emptyFiles(['kept.o', 'made.o', 'new.c'].map((name) => `${folder}/${name}`));
  const root = makeRepository(
    { ...inner('vendor/lib'), ...inner('vendor/clone'), ...inner('top'), 'vendor/loose.c': '' },
    `for r in vendor/lib vendor/clone top; do
      (cd $r; git init -q; echo '*.o' > .gitignore; git add -f kept.o; git commit -qm one)
    done
    for r in vendor/lib top; do git submodule add -q ./$r $r; done
    git submodule -q absorbgitdirs; printf 'vendor/\\ntop\\n' > .gitignore`,
  );
  const expected = ['top/kept.o', 'top/new.c', 'vendor/lib/kept.o', 'vendor/lib/new.c'];
  assert.deepEqual(await walkedFiles(root, { hidden: false }), expected);
  const workspace = await openReady(t, root);
  for (const change of ['true', 'git -C vendor/lib add -f made.o', 'git rm -qf --cached top']) {
    shell(root, change);
    for (const path of [undefined, 'vendor', 'vendor/lib'])
      await compareWithCold(workspace, 'glob', { pattern: '*', path }, change);
  }
});

test('knows a tracked name in another case or with decomposed accents, if git is set to', async () => {
  const root = makeRepository(
    { '.gitignore': '*\n', 'Out/a': '', 'out/b': '', '\u00e9': '' },
    'git add -f Out out \u00e9; mv Out/a out/A; rmdir Out; mv \u00e9 e\u0301',
  );
  assert.deepEqual(await walkedFiles(root), ['out/b']);
  shell(root, 'git config core.ignoreCase true; git config core.precomposeUnicode true');
  assert.deepEqual(await walkedFiles(root), ['e\u0301', 'out/A', 'out/b']);
});

test('sees each change to an index that has no checksum', async () => {
  const root = makeRepository({ '.gitignore': '*\n', a: '', b: '' }, 'true');
  const indexes = ['a', 'b'].map((name) => {
    shell(root, `rm -f .git/index; git add -f ${name}`);
    const bytes = readFileSync(join(root, '.git/index'));
    return [name, bytes.fill(0, bytes.length - 20)];
  });
  for (const [name, bytes] of [...indexes, ...indexes, ...indexes]) {
    writeFileSync(join(root, '.git/index'), bytes);
    assert.deepEqual(await walkedFiles(root), [name]);
  }
});

test('says once that a damaged index could not be read, and never fails on one', async () => {
  const root = makeRepository({ ...PROJECT, 'src/c.gen.js': '' }, `git add -f ${KEPT.join(' ')}`);
  const index = join(root, '.git/index');
  const whole = readFileSync(index);
  writeFileSync(index, whole.subarray(0, 100));
  const result = await grep({ pattern: 'oldName', path: root });
  assert.deepEqual([pathsOf(result), result.skipped.unreadable], [['main.js'], 1]);
  assert.deepEqual(result.notes, ['".git/index" could not be read (damaged, or in an unknown format).']);

  writeFileSync(index, whole);
  git(root, 'update-index', '--index-version', '4', '--split-index');
  const forms = fc.constantFrom(whole, readFileSync(index));
  const property = fc.asyncProperty(forms, fc.nat(400), fc.nat(255), async (form, at, byte) => {
    const bytes = Buffer.from(form);
    bytes[at % bytes.length] = byte;
    bytes.write(`${at} ${byte}`, bytes.length - 20);
    writeFileSync(index, bytes);
    assert.ok((await walkedFiles(root)).includes('main.js'));
  });
  await checkProperty(property, 80);
});

test('a workspace follows the index, and lists no folder again for git status', onlyOnLinux, async (t) => {
  const [root, cacheDir] = [makeProject(), makeTree()];
  let workspace = await openReady(t, root, cacheDir);
  const found = async () => pathsOf(await workspace.grep({ pattern: 'oldName' }));
  shell(root, 'git add -f build/other; git rm -qf --cached a.gen.js');
  assert.deepEqual(await found(), ['build/deep/kept.js', 'build/other/made.js', 'main.js']);

  shell(root, 'touch main.js');
  await workspace.ready();
  shell(root, 'git status');
  const { stacks } = await profiled(() => workspace.ready());
  assert.match(stacks, /compare tracked files/);
  assert.doesNotMatch(stacks, /workspace;scan/);

  await workspace.close();
  shell(root, 'git rm -qrf --cached build; git add -f b.gen.js');
  workspace = await openReady(t, root, cacheDir);
  assert.deepEqual(await found(), ['b.gen.js', 'main.js']);
});
