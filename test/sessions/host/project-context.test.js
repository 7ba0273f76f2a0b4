import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chownSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ProjectContext } from '../../../dist/sessions/host/project-context.js';
import { makeTree } from '../../support/tree.js';

const contextOf = (...path) => new ProjectContext(join(...path), []);

test("instructions are read up to the repository's root, and no further", () => {
  const top = makeTree({
    'AGENTS.md': 'outside',
    'r/.git/HEAD': '',
    'r/CLAUDE.md': 'top',
    'r/a/b/AGENTS.md': 'b',
    'plain/x': '',
  });
  assert.equal(contextOf(top, 'r/a/b').instructions(), 'From ../../CLAUDE.md:\n\ntop\n\nFrom AGENTS.md:\n\nb');
  assert.equal(contextOf(top, 'plain').instructions(), undefined);
});

test("another user's repository above the root gives no instructions", {
  skip: process.getuid?.() !== 0 && 'only root can give a file away',
}, () => {
  const top = makeTree({ '.git/HEAD': '', 'AGENTS.md': 'planted', 'mine/x': '' });
  chownSync(join(top, '.git'), 65534, 65534);
  assert.equal(contextOf(top, 'mine').instructions(), undefined);
});

test('a file is read as people save it, and AGENTS.md goes before CLAUDE.md', () => {
  for (const files of [
    { 'AGENTS.md': '\ufeffRègle\r\n', 'CLAUDE.md': 'other' },
    { 'AGENTS.md': Buffer.from('\ufeffRègle', 'utf16le') },
    { 'AGENTS.md': ' \n', 'CLAUDE.md': 'Règle' },
    { 'AGENTS.md/x': '', 'claude.md': 'Règle' },
    { 'agents.md': 'Règle' },
  ]) {
    assert.match(contextOf(makeTree(files)).instructions(), /^(From .*\n\n)?Règle\s*$/);
  }
  assert.match(contextOf(makeTree({ 'AGENTS.md': Buffer.from('Règle', 'latin1') })).instructions(), /gle\n.*not UTF-8/);
});

test("a link may lead to the repository's instructions, but not to another file outside the session, or to a secret", () => {
  const top = makeTree({
    '.git/HEAD': '',
    'docs/CLAUDE.md': 'shared',
    'notes.txt': 'private',
    '.env': 'KEY=1',
    'a/x': '',
    'b/x': '',
  });
  symlinkSync('../docs/CLAUDE.md', join(top, 'a/AGENTS.md'));
  symlinkSync('../notes.txt', join(top, 'b/AGENTS.md'));
  symlinkSync('.env', join(top, 'AGENTS.md'));
  symlinkSync(join(makeTree({ 'AGENTS.md': 'foreign' }), 'AGENTS.md'), join(top, 'CLAUDE.md'));
  assert.deepEqual([contextOf(top, 'a').instructions(), contextOf(top, 'b').instructions()], ['shared', undefined]);
});

test('a call touches the folders on the way to what it names', () => {
  const root = makeTree({
    'AGENTS.md': 'root',
    'a/AGENTS.md': 'a',
    'a/b c/CLAUDE.md': 'b',
    'node_modules/x/AGENTS.md': 'foreign',
    'long/AGENTS.md': 'x'.repeat(40_000),
  });
  symlinkSync(makeTree({ 'AGENTS.md': 'outside' }), join(root, 'out'));
  const touched = (args, details = {}) => contextOf(root).withInstructions({ details }, args).instructions ?? [];
  const paths = (...call) => touched(...call).map(({ path }) => path);
  const both = ['a/AGENTS.md', 'a/b c/CLAUDE.md'];
  assert.deepEqual(paths({ path: 'a/b c/new/file.txt' }), both);
  assert.deepEqual(paths({ path: ['x', join(root, 'a')] }), ['a/AGENTS.md']);
  assert.deepEqual(paths({}, { changes: [{ path: 'a/b c/x' }] }), both);
  assert.deepEqual(paths({ command: 'cat "a/b c/x"|wc' }, { workingDir: root }), both);
  for (const path of ['.', 'x.txt', '..', 'out/x', 'node_modules/x/y', 'a\0', 7]) assert.deepEqual(paths({ path }), []);
  assert.match(touched({ path: 'long' })[0].text, /x\n\[… 8000 more characters/);
});

test('the branch is that of the nearest worktree, and the date is the local one', (t) => {
  const top = makeTree({ 'é/sub/x': '' });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=n', '-c', 'user.email=n@example.com', ...args], {
      cwd: join(top, 'é'),
      stdio: 'pipe',
    });
  git('init', '-b', 'trunk');
  git('commit', '--allow-empty', '-m', 'first');
  git('worktree', 'add', '-b', 'side', '../linked');
  git('worktree', 'add', '--detach', '../loose');
  const branches = ['é/sub', 'linked', 'loose', '.'].map((path) => contextOf(top, path).environment().branch);
  assert.deepEqual(branches, ['trunk', 'side', '(detached HEAD)', undefined]);
  const { TZ } = process.env;
  t.after(() => (TZ === undefined ? delete process.env.TZ : Object.assign(process.env, { TZ })));
  process.env.TZ = 'Asia/Tokyo';
  assert.equal(contextOf(top).environment(new Date('2026-12-31T16:00Z')).date, '2027-01-01');
});

/** As git 2.56 wrote them, since `git init --ref-format=reftable` needs 2.45. The first two have AUTO_MERGE before HEAD. */
const TABLES = {
  branch:
    'UkVGVAEAEAAAAAAAAAAAAQAAAAAAAAAHcgAAzABRQVVUT19NRVJHRQY/rbQTvR3Ow28BemHZqLZ9LRAiNgAjSEVBRAQkcmVmcy9oZWFkcy9mb25jdGlvbm5hbGl0w6kvbG9uZy1uYW1lAIEhcmVmcy9oZWFkcy9mb25jdGlvbm5hbGl0w6kvbG9uZy1uYW1lAz+ttBO9Hc7DbwF6Ydmotn0tECI2Cyl0cnVuawE/rbQTvR3Ow28BemHZqLZ9LRAiNgAAHAAAPQAAaQADUkVGVAEAEAAAAAAAAAAAAQAAAAAAAAAHAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAKtdno8=',
  sha256:
    'UkVGVAIAEAAAAAAAAAAAAQAAAAAAAAAHczI1NnIAAPQAUUFVVE9fTUVSR0UGqi4Z/3u+yKDvl8LM6TnPJP+juzdhzhDUArzfGG7tTFwAI0hFQUQEJHJlZnMvaGVhZHMvZm9uY3Rpb25uYWxpdMOpL2xvbmctbmFtZQCBIXJlZnMvaGVhZHMvZm9uY3Rpb25uYWxpdMOpL2xvbmctbmFtZQOqLhn/e77IoO+XwszpOc8k/6O7N2HOENQCvN8Ybu1MXAspdHJ1bmsBqi4Z/3u+yKDvl8LM6TnPJP+juzdhzhDUArzfGG7tTFwAACAAAE0AAHkAA1JFRlQCABAAAAAAAAAAAAEAAAAAAAAAB3MyNTYAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAPc5DJw==',
  tag: 'UkVGVAEAEAAAAAAAAAAACAAAAAAAAAAIcgAARABhcmVmcy90YWdzL3YxAD+ttBO9Hc7DbwF6Ydmotn0tECI2AAAcAAFSRUZUAQAQAAAAAAAAAAAIAAAAAAAAAAgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAXW+5Kg==',
  detached:
    'UkVGVAEAEAAAAAAAAAAACQAAAAAAAAAJcgAAPAAhSEVBRAA/rbQTvR3Ow28BemHZqLZ9LRAiNgAAHAABUkVGVAEAEAAAAAAAAAAACQAAAAAAAAAJAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAADogBpg=',
};

test("a reftable's branch is in the newest table that has HEAD", () => {
  const branchOf = (...tables) => {
    const names = tables.map((_, at) => `0x0${at}-0x0${at}-a1.ref`);
    const files = names.map((name, at) => [`.git/reftable/${name}`, Buffer.from(tables[at], 'base64')]);
    const head = { '.git/HEAD': 'ref: refs/heads/.invalid\n', '.git/reftable/tables.list': `${names.join('\n')}\n` };
    return contextOf(makeTree({ ...head, ...Object.fromEntries(files) })).environment().branch;
  };
  const { branch, sha256, tag, detached } = TABLES;
  for (const tables of [[branch, tag], [sha256], [detached, branch]])
    assert.equal(branchOf(...tables), 'fonctionnalité/long-name');
  assert.equal(branchOf(branch, tag, detached), '(detached HEAD)');
  for (const length of [0, 33, 36, 100]) assert.equal(branchOf(branch.slice(0, length)), undefined);
});
