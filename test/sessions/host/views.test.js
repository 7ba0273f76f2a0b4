import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { before, test } from 'node:test';
import { underpin } from '../../support/cli.js';
import { UNDISTURBED } from '../../support/hide-processes.js';
import { Host, Session } from '../../support/host.js';
import { until } from '../../support/processes.js';
import { makeTree, writeFiles } from '../../support/tree.js';

const home = makeTree();
const env = { HOME: home, XDG_DATA_HOME: home };
const COMMIT = 'git -c user.name=u -c user.email=u@example.com commit -qam';
const read = (...path) => readFileSync(join(...path), 'utf8');

let host;
before(async () => {
  host = await Host.start({ env, flags: UNDISTURBED });
});

function repository(files) {
  const root = makeTree(files);
  execFileSync('sh', ['-c', `git init -qb main && git add . && ${COMMIT} first`], { cwd: root });
  return root;
}

/** A session with no open turn. `work(script)` runs a turn of one command, and gives its output. */
async function attachTo(sessionId, on = host) {
  const { session: stored } = await on.request('session.get', { sessionId });
  const session = new Session(on, sessionId, stored.root);
  return Object.assign(session, {
    view: stored.viewRoot,
    end: () => session.request('session.endTurn', { status: 'completed' }),
    async work(script, options) {
      const { text, isError } = await (await session.begin(options)).bash(script);
      await session.end();
      assert.ok(!isError, text);
      return text.replace(/\[This is a new shell.*/, '').trim();
    },
    ask: (method, params) => on.request(`session.${method}`, { sessionId, ...params }),
  });
}

async function isolated(root, on = host) {
  const { sessionId } = await on.request('session.create', { root, permissionMode: 'auto', isolated: true });
  return attachTo(sessionId, on);
}

test('an ignored file that a tool wrote is named by an apply, and keeps a delete from losing it', async () => {
  const root = repository({ '.gitignore': 'out\n', 'pkg/a': '' });
  const session = await isolated(join(root, 'pkg'));
  await (await session.begin()).call('write', { path: 'out/report.md', content: 'work' });
  await session.end();
  await session.work('echo built > out/bundle.js');
  assert.deepEqual(await session.ask('apply'), { files: [], branches: [], ignored: ['pkg/out/report.md'] });
  await assert.rejects(session.ask('delete'), { code: 'UNAPPLIED_WORK', message: /the ignored pkg\/out\/report.md$/ });
  writeFiles(root, { 'pkg/out/report.md': 'work' });
  await session.ask('delete');
});

test('sessions on one project see only their own work, and their edits to different lines merge', async () => {
  const root = repository({ 'a.txt': '1\n2\n3\n', gone: '' });
  const [one, two, three] = await Promise.all([isolated(root), isolated(root), isolated(root)]);
  await one.work('sed -i s/1/first/ a.txt; rm gone; echo new > made');
  await two.work('sed -i s/3/second/ a.txt');
  await three.work('sed -i s/1/third/ a.txt; echo x > other');
  assert.deepEqual([read(root, 'a.txt'), existsSync(join(root, 'made'))], ['1\n2\n3\n', false]);

  assert.deepEqual((await one.ask('apply')).files, [
    { path: 'a.txt', status: 'modified' },
    { path: 'gone', status: 'deleted' },
    { path: 'made', status: 'added' },
  ]);
  const found = await two.request('workspace.search', { kind: 'text', query: 'first|second' });
  assert.deepEqual(
    found.matches.map(({ line }) => line),
    ['second'],
  );
  assert.deepEqual((await two.ask('apply')).files, [{ path: 'a.txt', status: 'modified', merged: true }]);
  await assert.rejects(three.ask('apply'), { code: 'CONFLICT', message: /"a\.txt"/ });
  assert.deepEqual([read(root, 'a.txt'), readdirSync(root).sort()], ['first\n2\nsecond\n', ['.git', 'a.txt', 'made']]);
  assert.deepEqual(await one.ask('apply'), { files: [], branches: [] });

  await one.work('echo newer > made');
  await one.ask('undo');
  assert.deepEqual([read(one.view, 'made'), read(root, 'made')], ['new\n', 'new\n']);
});

test('in a subfolder git works, the environment leads into the view, and the project counts as outside', async () => {
  const top = repository({ 'app/a': 'a', 'app/AGENTS.md': 'Old', '.gitignore': 'scratch\n' });
  const session = await isolated(join(top, 'app'));
  const terminal = { env: { PATH: process.env.PATH, VIRTUAL_ENV: join(top, 'venv') } };
  const printed = await session.work('echo Newer > AGENTS.md; git log --format=%s; echo $VIRTUAL_ENV', terminal);
  assert.equal(printed, `first\n${join(dirname(session.view), 'venv')}`);
  assert.match((await session.request('tools.list')).instructions, /Newer/);
  await session.begin();
  assert.equal(await session.asks('write', { path: 'b', content: '' }), false);
  assert.equal(await session.asks('write', { path: join(top, 'app/a'), content: '' }), true);
  for (const method of ['apply', 'discard']) await assert.rejects(session.ask(method), { code: 'TURN_OPEN' });
  await assert.rejects(session.ask('delete'), { code: 'UNAPPLIED_WORK' });

  writeFiles(top, { 'scratch/a': 'a' });
  const ignored = await isolated(join(top, 'scratch'));
  await ignored.work('echo b > a');
  await ignored.ask('apply');
  assert.equal(read(top, 'scratch/a'), 'b\n');
});

test("a session's diff names the files that it lacks and an apply would write", async () => {
  const session = await isolated(join(repository({ 'app/a': 'a' }), 'app'));
  const unlisted = async (of, query) => {
    const { notes } = await of.ask('changes', query);
    return notes.flatMap((note) => /^An apply also changes (.*?), which/.exec(note)?.[1] ?? []);
  };
  await (await session.begin()).call('write', { path: 'b', content: 'b' });
  await session.end();
  assert.deepEqual(await unlisted(session), []);
  writeFiles(dirname(session.view), { above: 'x' });
  assert.deepEqual([await unlisted(session), await unlisted(session, { turn: 1 })], [['above'], []]);
  assert.deepEqual(await unlisted(await attachTo((await session.ask('fork')).sessionId)), ['above, app/b']);
  await session.ask('apply');
  await session.ask('undo');
  assert.deepEqual(await unlisted(session), ['app/b']);
  rmSync(dirname(session.view), { recursive: true });
  assert.match((await session.ask('changes')).notes.at(-1), /^What an apply would change is not known.*is gone/);
});

test("`underpin iso` in a project takes a session's view only if it is named", async () => {
  const root = repository({ a: 'a' });
  const session = await isolated(root);
  writeFiles(session.view, { a: 'work' });
  const iso = (...args) => underpin(['iso', ...args], { cwd: root, env });
  assert.match(iso('apply').stderr, /has no view/);
  assert.equal(iso('stop', '--all').status, 0);
  assert.equal(iso('diff', '--name-status', session.view).stdout, 'M\ta\n');
});

test('a discard starts again from the project as it is, and the model is told once', async () => {
  const root = makeTree({ a: 'old' });
  const session = await isolated(root);
  await session.work('echo mine > a');
  rmSync(session.view, { recursive: true });
  await assert.rejects(session.begin(), { message: /is gone.*discard/ });
  await assert.rejects(session.ask('delete'), { code: 'UNAPPLIED_WORK' });
  await session.ask('discard');
  await session.work('echo mine > a');
  const { message } = await session.ask('discard');
  assert.equal(existsSync(session.view), false);
  writeFiles(root, { a: 'newer' });
  assert.equal(await session.work('cat a'), 'newer');
  assert.deepEqual((await session.ask('get')).messages.slice(1), [message]);
  assert.deepEqual((await session.ask('changes')).files, []);

  const plain = await host.session('auto', root);
  await assert.rejects(plain.request('session.apply'), { code: 'INVALID_PARAMS', message: /not isolated/ });
  await assert.rejects(isolated(dirname(host.dataDir)), { code: 'INVALID_PARAMS', message: /Underpin's own/ });
});

test('a deletion is refused while files or commits would be lost', async () => {
  const root = repository({ a: '1' });
  execFileSync('sh', ['-c', `git switch -qc theirs && echo t > a && ${COMMIT} t && git switch -q main`], { cwd: root });
  const [session, untouched] = await Promise.all([isolated(root), isolated(root)]);
  await session.work(`git switch -qc side && echo 2 > a && ${COMMIT} second`);
  await assert.rejects(session.ask('delete'), { code: 'UNAPPLIED_WORK', message: /: a$/ });
  await session.work('git switch -q main');
  await assert.rejects(session.ask('delete'), { code: 'UNAPPLIED_WORK', message: /: commits in side$/ });
  await session.ask('delete', { force: true });
  await untouched.ask('delete');
  assert.deepEqual([session.view, untouched.view].map(dirname).filter(existsSync), []);
});

test("a fork has its parent's unapplied work in a view of its own, and outlives it", async () => {
  const root = repository({ a: '1\n2\n3\n', gone: '', 'dir/x': 'x' });
  const parent = await isolated(root);
  await parent.work('sed -i s/1/parent/ a; rm -r gone dir; echo file > dir; mkdir new; ln -s "$PWD/a" new/link');
  writeFiles(root, { a: '1\n2\nuser\n' });
  const fork = await attachTo((await parent.ask('fork')).sessionId);
  assert.deepEqual(await fork.ask('unapplied'), await parent.ask('unapplied'));
  assert.ok((await fork.ask('get')).messages.at(-1).content.includes(fork.view));
  await fork.work('sed -i --follow-symlinks s/2/fork/ new/link');
  assert.deepEqual([read(parent.view, 'a'), read(root, 'a')], ['parent\n2\n3\n', '1\n2\nuser\n']);
  await parent.ask('delete', { force: true });
  assert.equal(await fork.work('git log --format=%s'), 'first');
  await fork.ask('apply');
  assert.deepEqual([read(root, 'new/link'), read(root, 'dir')], ['parent\nfork\nuser\n', 'file\n']);
});

/** A host that is killed as it renames a file to a path with this ending, or with the `call` rm, deletes one. */
function doomedHost(ending, { call = 'rename', ...options } = {}) {
  const dies = `
    const fs = require('fs');
    for (const [owner, name] of [[fs, '${call}Sync'], [fs.promises, '${call}']]) {
      const real = owner[name];
      owner[name] = (...args) => {
        if (args.some((arg) => String(arg).endsWith(${JSON.stringify(ending)}))) process.kill(process.pid, 'SIGKILL');
        return real(...args);
      };
    }
    require('module').syncBuiltinESMExports();`;
  return Host.start({ env, flags: ['--require', join(makeTree({ 'dies.cjs': dies }), 'dies.cjs')], ...options });
}

test('a kill before a new session is stored leaves no view', async () => {
  const own = { XDG_DATA_HOME: makeTree() };
  const views = () => readdirSync(join(own.XDG_DATA_HOME, 'underpin-views'));
  const first = await doomedHost('.jsonl', { env: own });
  await assert.rejects(isolated(makeTree({ a: '' }), first), /The host ended/);
  assert.equal(views().length, 1);
  await (await Host.start({ env: own, dataDir: first.dataDir })).stop();
  assert.deepEqual(existsSync(join(own.XDG_DATA_HOME, 'underpin-views')) ? views() : [], []);
});

test("the transcript is the last of a session's files to be deleted, so a kill strands none", async () => {
  const doomed = await doomedHost('.jsonl', { call: 'rm' });
  const session = await isolated(makeTree(), doomed);
  await session.work('echo secret > a');
  await assert.rejects(session.ask('delete', { force: true }), /The host ended/);
  const left = readdirSync(doomed.dataDir, { recursive: true }).filter((path) => path.includes(session.sessionId));
  assert.deepEqual([left, existsSync(session.view)], [[join('sessions', `${session.sessionId}.jsonl`)], false]);
});

test('the view outlives a kill in an apply, which is rolled back, and a damaged header', async () => {
  const root = makeTree({ a: 'old', b: 'old' });
  const first = await doomedHost(join(root, 'b'));
  const session = await isolated(root, first);
  await session.work('printf new > a; printf new > b');
  await assert.rejects(session.ask('apply'), /The host ended/);
  assert.deepEqual([read(root, 'a'), read(root, 'b')], ['new', 'old']);

  const transcript = join(first.dataDir, 'sessions', `${session.sessionId}.jsonl`);
  assert.match(read(transcript), /^\{"version":2,/);
  writeFileSync(transcript, read(transcript).replace('"root"', '"rot'));
  rmSync(join(first.dataDir, 'index.sqlite'));
  const again = await attachTo(session.sessionId, await Host.start({ env, dataDir: first.dataDir }));
  await again.ask('update', { permissionMode: 'auto' });
  await until(() => readdirSync(root).length === 2);
  assert.deepEqual([read(root, 'a'), await again.work('cat a b; pwd')], ['old', `newnew${session.view}`]);
  await again.ask('apply');
  assert.equal(read(root, 'a') + read(root, 'b'), 'newnew');
});

test("an ordinary user's view has read-only folders, lacks ignored files that they cannot read, and can be deleted", {
  skip: process.getuid?.() === 0 && 'needs an ordinary user',
}, async (t) => {
  const root = repository({ '.gitignore': 'data\n', 'locked/a': '1\n', b: '1\n2\n3\n' });
  writeFiles(root, { 'data/secret': '', 'data/closed/c': '', 'data/open': '' });
  execFileSync('sh', ['-c', 'chmod 0 data/secret data/closed; chmod -R a-w locked b'], { cwd: root });
  t.after(() => execFileSync('chmod', ['-R', 'u+rwx', root]));
  const session = await isolated(root);
  assert.equal(await session.work('ls data; find locked b -perm -200'), 'closed\nopen');
  await session.work('chmod u+w locked; rm -f locked/a; chmod a-w locked');
  await session.ask('undo');
  assert.equal(read(session.view, 'locked/a'), '1\n');
  await session.work(`sed -i s/1/view/ b; ${COMMIT} second`);
  execFileSync('sed', ['-i', 's/3/project/', join(root, 'b')]);
  assert.deepEqual((await session.ask('apply')).files, [{ path: 'b', status: 'modified', merged: true }]);
  await session.ask('delete', { force: true });
  assert.equal(existsSync(dirname(session.view)), false);
});
