// Every guard of the mode `confined`, on files and loopback servers that are set up here.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  linkSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { UNDISTURBED } from '../../support/hide-processes.js';
import { Host, Session } from '../../support/host.js';
import { needs } from '../../support/needs.js';
import { until } from '../../support/processes.js';
import { git, makeTree, writeFiles } from '../../support/tree.js';

const SECRET = 'hunter2-secret';
const STOPPED = /The sandbox (may have stopped this|refused to write)[\s\S]*outsideSandbox: true/;
const textOf = (...path) => readFileSync(join(...path), 'utf8');

function repository(files = {}) {
  const root = makeTree({ 'a.txt': 'alpha\n', ...files });
  git(root, 'init');
  git(root, 'add', '-A');
  git(root, 'commit', '-m', 'first');
  return root;
}

test('where no sandbox can start, the mode is refused with the cause and the cure', needs('Linux'), async () => {
  const programs = makeTree();
  const host = await Host.start({ env: { PATH: programs } });
  const refusal = { code: 'UNAVAILABLE', message: /no bwrap on PATH. Install the package bubblewrap/ };
  await assert.rejects(host.session('confined'), refusal);
  const session = await host.session('auto');
  await assert.rejects(session.request('session.update', { permissionMode: 'confined' }), refusal);
  writeFileSync(join(programs, 'bwrap'), '#!/bin/sh\necho "bwrap: no permission" >&2; exit 1', { mode: 0o755 });
  await assert.rejects(session.begin({ permissionMode: 'confined' }), /bwrap: no permission. It needs user namespaces/);
  await assert.rejects(host.session('confined', process.env.HOME), /holds the place of .*\.ssh.*project's own folder/);
});

describe('in the sandbox', needs('a sandbox', 'curl'), () => {
  const home = process.env.HOME;
  /** What reached the user's server. It also stands for the user's proxy, and so for every other host. */
  const requests = [];
  const answer = (request, response) => response.end(`served ${requests.push(request.url)}\n`);
  const [server, socketServer] = [createServer(answer), createServer(answer)];
  const socketPath = join(makeTree(), 's');
  let host, session, root, port;

  /** Runs a call that must not ask, and gives its text. */
  async function unasked(name, args, where = session) {
    const { request, result } = await where.attempt(name, args);
    assert.equal(request?.reason, undefined);
    return result.text;
  }
  const run = (command, where) => unasked('bash', { command }, where);

  before(async () => {
    await Promise.all([
      once(server.listen(0, '127.0.0.1'), 'listening'),
      once(socketServer.listen(socketPath), 'listening'),
    ]);
    port = server.address().port;
    writeFiles(home, {
      '.ssh/id_ed25519': SECRET,
      '.aws/credentials': SECRET,
      '.netrc': SECRET,
      '.cargo/credentials.toml': SECRET,
      '.config/gh/hosts.yml': SECRET,
      '.npmrc': `fund=false\n//registry.test/:_authToken=${SECRET}\n`,
      '.gitconfig': '[user]\nname = test\nemail = test@example.com\n',
      'notes.txt': 'plain notes\n',
    });
    const proxy = `http://127.0.0.1:${port}`;
    const env = { GITHUB_TOKEN: SECRET, HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: '' };
    host = await Host.start({ env, flags: UNDISTURBED });
    root = repository({ '.vscode/tasks.json': '{}', 'pkg/deep/.envrc': '', 'scripts/env.sh': '', 'pkg/b.txt': '' });
    symlinkSync('scripts/env.sh', join(root, '.envrc'));
    session = await host.session('confined', root);
  });
  after(() => [server, socketServer].map((one) => one.close()));

  test('builtins, programs and jobs write only in the root and the temporary folder', async () => {
    const outside = makeTree({ kept: 'kept' });
    symlinkSync(outside, join(root, 'link'));
    const targets = [outside, 'link', home, host.cacheDir, host.dataDir];
    for (const write of ['echo x > $d/new', 'touch $d/new', "sh -c 'echo x > $0/new' $d"])
      assert.match(await run(`for d in ${targets.join(' ')}; do ${write}; done; rm link/kept`), STOPPED);
    const { details } = await session.call('bash', {
      command: `test -t 0 && echo x > ${outside}/new`,
      background: true,
    });
    let output = '';
    while (!/Job \d+ ended/.test(output)) output += await unasked('job', { id: details.jobId, wait: 30 });
    assert.match(output, STOPPED);
    assert.deepEqual(readdirSync(outside), ['kept']);
    assert.ok(!targets.slice(2).some((folder) => existsSync(join(folder, 'new'))));

    const file = (await run('rm link; echo in > inside; f=$(mktemp); echo temporary > $f; echo $f')).trim();
    assert.equal(textOf(root, 'inside'), 'in\n');
    assert.match(await unasked('read', { path: file }), /temporary/);
    await unasked('write', { path: `${file}.sh`, content: 'echo written' });
    assert.equal(await run('. $f.sh'), 'written\n');
  });

  test('what runs later cannot be changed, moved or removed, and a commit works', async () => {
    const files = ['.git/config', '.vscode/tasks.json', 'pkg/deep/.envrc', 'scripts/env.sh'];
    const before = files.map((file) => textOf(root, file));
    const commands = [
      ...[...files, '.envrc', '.git/hooks/pre-commit'].map((file) => `echo x >> ${file}`),
      ...[...files, '.git', '.git/hooks', 'pkg', 'pkg/deep'].map((path) => `mv ${path} ${path}2`),
      'git config core.fsmonitor x',
    ];
    for (const command of commands) assert.match(await run(command), /Exit code/, command);
    assert.match(await run('rm .git/config'), STOPPED);
    assert.deepEqual(
      files.map((file) => textOf(root, file)),
      before,
    );
    assert.equal(
      await run('git mv pkg/b.txt b.txt && git add -A && git commit -qm second && git status -s'),
      '[No output.]',
    );
    assert.equal(git(root, 'log', '-1', '--format=%s'), 'second\n');
  });

  test("the user's new and replaced files are guarded at once", async () => {
    const command = session.bash('echo waiting; until [ -e .mcp.json ]; do sleep 0.05; done; echo x > .mcp.json');
    await command.printed(/waiting/);
    git(root, 'config', 'user.name', 'other');
    writeFileSync(join(root, '.mcp.json'), '{}');
    assert.match((await command).text, /refused to write .*\.mcp\.json/);
    assert.doesNotMatch(await run('rm -f .mcp.json .git/config; echo x >> .git/config'), /new shell/);
    assert.deepEqual([textOf(root, '.mcp.json'), git(root, 'config', '--local', 'user.name')], ['{}', 'other\n']);
  });

  test('keys that the user gets during a command stay out of its sight, and new settings and tools appear', async () => {
    const files = ['.cargo/credentials.toml', '.config/gcloud/key', '.gitconfig', '.config/pip/pip.conf'];
    const command = session.bash(`mark=kept; echo waiting; until [ -e go ]; do :; done; rm go; cat ~/{${files}}`);
    await command.printed(/waiting/);
    renameSync(join(makeTree({ fresh: SECRET }), 'fresh'), join(home, files[0]));
    const settings = `${textOf(home, '.gitconfig')}[new]\nplain = shown\ntoken = ${SECRET}\n`;
    writeFiles(home, { [files[1]]: SECRET, [files[2]]: settings, [files[3]]: `password = ${SECRET}` });
    writeFileSync(join(root, 'go'), '');
    assert.doesNotMatch((await command).text, /hunter|anew/);
    assert.equal(await run('echo $mark; git config --get-regexp ^new'), 'kept\nnew.plain shown\n');
    await session.attempt('bash', { command: 'mkdir -p ~/.cargo/bin/tool', outsideSandbox: true }, 'allow');
    assert.match(await run('ls ~/.cargo/bin; cat ~/.config/pip/pip.conf'), /^tool\n[\s\S]*started anew to show/);
  });

  test("keys, Underpin's data and other processes are out of sight", async (t) => {
    const other = spawn('sleep', ['3600'], { env: { PATH: process.env.PATH, MARK: SECRET } });
    t.after(() => other.kill());
    writeFiles(host.dataDir, { private: SECRET });
    writeFiles(host.cacheDir, { private: SECRET });
    const text =
      await run(`cat ~/.ssh/id_ed25519 ~/.aws/credentials ~/.netrc ~/.config/gh/hosts.yml ~/.npmrc ~/notes.txt
      cat ${host.dataDir}/private ${host.cacheDir}/private; ls ${host.cacheDir}/sockets; grep -rs hunter ~; rg -uu hunter ~
      env | grep -c hunter; cat /proc/*/environ 2>&1 | grep -ac hunter; grep -qs sleep /proc/${other.pid}/comm || echo unseen`);
    assert.ok(!text.includes(SECRET), text);
    assert.match(
      text,
      /fund=false\n+plain notes\n[\s\S]*sockets'?: No such file[\s\S]*\n0\n0\nunseen\n[\s\S]*The sandbox hides .*\.ssh/,
    );
    assert.match(await run('unshare -Ur true'), /not permitted/);
  });

  test("its own servers work, and the user's servers and sockets cannot be reached", async () => {
    const url = `http://127.0.0.1:${port}/`;
    assert.match(await run(`curl -sS ${url}`), STOPPED);
    assert.match(await run(`echo > /dev/tcp/127.0.0.1/${port}`), /Exit code/);
    assert.match(await run(`curl -fsS --noproxy '' ${url}`), /blocked 127.0.0.1, which cannot be allowed/);
    const connect = `require('net').connect('${socketPath}').end('GET / HTTP/1.0\\r\\n\\r\\n')`;
    assert.match(
      await run(`'${process.execPath}' -e "${connect}"`),
      /connect EPERM[\s\S]*allows none of the user's Unix sockets/,
    );
    assert.deepEqual(requests, []);
    const serve = `const s = require('http').createServer((_, r) => r.end('own', () => s.close())).listen(${port}, '127.0.0.1')`;
    const own = `'${process.execPath}' -e "${serve}" & until curl -fs ${url}; do sleep 0.05; done; wait`;
    assert.equal(await run(own), 'own');
  });

  test('a host is reached only once the user has allowed its name', async () => {
    const command = 'curl -fsS http://files.registry.test/x';
    const blocked = /blocked the connection to files.registry.test.*allowHosts: \["files.registry.test"\]/;
    assert.match(await run(command), blocked);
    const asking = (name, decision) => session.attempt('bash', { command, allowHosts: [name] }, decision);
    assert.match((await asking('files.registry.test', 'deny')).result.text, /denied/);
    assert.match((await asking('registry.test', 'allow')).result.text, blocked);
    for (const name of ['localhost', '127.0.0.1', '*', '*.test'])
      assert.match((await asking(name)).result.text, /must be a name/);
    assert.deepEqual(requests, []);
    assert.equal((await asking('Files.registry.test', 'allow')).result.text, 'served 1\n');
    assert.match(await run(command), blocked);
    assert.equal(
      (await asking('*.registry.test', 'allow-session')).request.grant,
      'confined commands reaching *.registry.test',
    );
    assert.equal(await run(command), 'served 3\n');
  });

  test('leaving the sandbox asks each time, and is marked', async () => {
    await run('cd pkg');
    const args = { command: 'pwd; cat ~/.netrc; touch .npmrc', outsideSandbox: true };
    assert.match((await session.attempt('bash', args)).result.text, /denied/);
    const { request, result } = await session.attempt('bash', args, 'allow-session');
    assert.match(request.reason, /in .*pkg outside the sandbox/);
    assert.ok(result.text.startsWith(`${root}/pkg\n${SECRET}`) && result.details.outsideSandbox);
    assert.ok(await session.asks('bash', args));
    assert.match(await run(`echo x > ${root}/pkg/.npmrc`), STOPPED);

    const job = await session.attempt('bash', { command: 'cat', background: true, outsideSandbox: true }, 'allow');
    const id = job.result.details.jobId;
    assert.match((await session.attempt('job', { id, text: 'x' })).request.reason, /outside the sandbox/);
    await unasked('job', { id, action: 'stop' });
  });

  test('file tools ask for what the sandbox would stop', async () => {
    for (const path of [
      '.vscode/tasks.json',
      '.git/hooks/pre-push',
      '.git/config',
      'scripts/.envrc',
      join(home, 'new'),
    ])
      assert.ok(await session.asks('write', { path, content: 'x' }), path);
    for (const path of ['~/.aws/credentials', join(host.dataDir, 'private')])
      assert.ok(await session.asks('read', { path }));
    const elsewhere = join(makeTree(), 'a.txt');
    linkSync(join(root, 'a.txt'), elsewhere);
    await unasked('edit', { path: 'a.txt', edits: [{ oldText: 'alpha', newText: 'beta' }] });
    assert.deepEqual([textOf(root, 'a.txt'), textOf(elsewhere)], ['beta\n', 'alpha\n']);
    const { tools } = await session.request('tools.list');
    assert.ok(tools.find(({ name }) => name === 'bash').inputSchema.properties.outsideSandbox);
  });

  test('a commit works in a linked worktree, and nothing else of the main one changes', async () => {
    const main = repository();
    const linked = join(makeTree(), 'linked');
    git(main, 'worktree', 'add', '-b', 'side', linked);
    const there = await host.session('confined', linked);
    assert.equal(await run('echo x >> a.txt && git commit -qam side && echo done', there), 'done\n');
    assert.equal(git(main, 'log', '-1', '--format=%s', 'side'), 'side\n');
    for (const path of [
      'a.txt',
      '.git/config',
      '.git/hooks/pre-commit',
      '.git/worktrees/linked/commondir',
      join(linked, '.git'),
    ])
      assert.match(await run(`cd ${main}; echo x >> ${path}`, there), STOPPED, path);
  });

  test("an isolated session commits in its view, and reaches neither the project nor another's view", async () => {
    const project = repository({ 'pkg/b.txt': 'beta\n' });
    const isolated = async (folder) => {
      const params = { root: folder, permissionMode: 'confined', isolated: true };
      return new Session(host, (await host.request('session.create', params)).sessionId).begin();
    };
    const [one, other] = [await isolated(join(project, 'pkg')), await isolated(project)];
    const othersView = (await run('echo private > note; pwd', other)).trim();
    assert.equal(await run('echo x >> b.txt && git commit -qam more && git status -s && cat ../a.txt', one), 'alpha\n');
    assert.match(await run(`cat ${othersView}/note`, one), /No such file[\s\S]*The sandbox hides/);
    assert.match(await run(`echo x >> ${project}/a.txt`, one), STOPPED);
    await one.request('session.endTurn', { status: 'completed' });
    await one.request('session.apply');
    assert.equal(textOf(project, 'pkg/b.txt'), 'beta\nx\n');
    for (const each of [one, other]) await each.request('session.delete', { force: true });
  });

  test('an apply brings back no file that runs later, unless it is forced', async () => {
    const project = repository({ 'hooks/pre-commit': '' });
    const params = { root: project, permissionMode: 'confined', isolated: true };
    const there = await new Session(host, (await host.request('session.create', params)).sessionId).begin();
    git(project, 'config', 'core.hooksPath', 'hooks');
    await run('echo x | tee a.txt hooks/pre-commit; mkdir target; touch target/.envrc', there);
    await there.request('session.endTurn', { status: 'completed' });
    await assert.rejects(there.request('session.apply'), {
      code: 'CONFLICT',
      message: /: hooks\/pre-commit, target\/.envrc\./,
    });
    assert.equal(git(project, 'status', '-s'), '');
    const { files } = await there.request('session.unapplied');
    assert.deepEqual(
      files.flatMap(({ path, guarded }) => (guarded ? path : [])),
      ['hooks/pre-commit', 'target/.envrc'],
    );
    await there.request('session.apply', { force: true });
    assert.equal(textOf(project, 'hooks/pre-commit'), 'x\n');
    await there.request('session.delete');
  });

  test("a redo does not write a file that runs later, if it was the sandbox's work", async () => {
    const project = repository({ '.npmrc': 'old' });
    const there = await host.session('confined', project);
    await run('mkdir target; touch target/a target/.envrc', there);
    await there.attempt('bash', { command: 'echo allowed > .npmrc', outsideSandbox: true }, 'allow');
    await there.request('session.endTurn', { status: 'completed' });
    await there.request('session.undo');
    assert.deepEqual([existsSync(join(project, 'target')), textOf(project, '.npmrc')], [false, 'old']);
    assert.match((await there.request('session.redo')).notes.join(), /^Not written.*"target\/.envrc"\.$/);
    assert.deepEqual([readdirSync(join(project, 'target')), textOf(project, '.npmrc')], [['a'], 'allowed\n']);
  });

  test('what a user changes while a confined program writes is left out of the turn', async () => {
    const project = repository({ a: 'a', b: 'b', c: 'c' });
    const there = await host.session('confined', project);
    const script = `fs.rmSync('c'); while (!fs.existsSync('mine')) fs.writeFileSync('own', 'x')`;
    const running = run(`'${process.execPath}' -e "${script}"`, there);
    await until(() => existsSync(join(project, 'own')));
    writeFileSync(join(project, 'a'), 'my edit');
    rmSync(join(project, 'b'));
    // It ends the program, so it must appear whole.
    renameSync(join(makeTree({ mine: 'mine' }), 'mine'), join(project, 'mine'));
    await running;
    await there.request('session.endTurn', { status: 'completed' });
    const { files, notes } = await there.request('session.undo');
    assert.deepEqual(
      files.map(({ path }) => path),
      ['c', 'own'],
    );
    assert.match(notes[0], /^Someone else .*: "a", "b", "mine"/);
  });

  test("an undo pauses the sandbox's jobs, so that none can mislead it, and ends none", async () => {
    const files = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`d/${index}`, 'x']));
    const [project, outside] = [repository(files), makeTree()];
    const [there, other] = [await host.session('confined', project), await host.session('confined', project)];
    await run('rm d/*', there);
    await there.request('session.endTurn', { status: 'completed' });
    const swap = `const fs = require('fs'); const watcher = fs.watch('.', () => {
      watcher.close(); fs.renameSync('d', 'moved'); fs.symlinkSync('${outside}', 'd'); fs.writeFileSync('swapped', '') })`;
    writeFileSync(join(project, '.git/go'), '');
    await run(`setsid '${process.execPath}' -e "${swap}; fs.rmSync('.git/go')" > /dev/null 2>&1 &`, other);
    await until(() => !existsSync(join(project, '.git/go')));
    await there.request('session.undo');
    await until(() => existsSync(join(project, 'swapped')));
    assert.deepEqual([readdirSync(outside), readdirSync(join(project, 'moved')).length], [[], 20]);
  });

  test('a job that swaps a folder for a link gets no hidden text into instructions', needs('python3'), async () => {
    const filesIn = (top, text) =>
      Object.fromEntries([...'abcdefghijklmnop'].map((name) => [`${top}/${name}/AGENTS.md`, text]));
    writeFiles(home, filesIn('.ssh', SECRET));
    writeFiles(root, filesIn('d', 'plain'));
    const swap = `import ctypes, os; libc = ctypes.CDLL(None); open('swapping', 'w')
while os.path.exists('swapping'): libc.renameat2(-100, b'd', -100, b'l', 2)`;
    await run(`cd ${root}; ln -s ~/.ssh l; python3 -c "${swap}" & until [ -e swapping ]; do sleep 0.01; done`);
    const command = `: ${Object.keys({ ...filesIn('d'), ...filesIn('l') }).join(' ')}`;
    const texts = new Set();
    for (let round = 0; round < 20; round++)
      for (const { text } of (await session.call('bash', { command })).instructions ?? []) texts.add(text);
    await run('rm swapping; wait');
    assert.deepEqual([...texts], ['plain']);
  });

  // Run by root, the tests above have not covered the other kind of user. This has CI run the file again.
  test("an ordinary user's commands keep that user's id", {
    skip: process.getuid?.() === 0 && 'needs an ordinary user',
  }, async () => {
    assert.match(await run('id -u'), new RegExp(`^${process.getuid()}\n`));
  });
});
