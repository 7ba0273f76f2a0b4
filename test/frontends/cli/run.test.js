// One `underpin serve` is the orchestrator for most of these, since starting its children is what takes time.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { connectLocally } from '../../../dist/base/os/local-socket.js';
import { tolerating } from '../../../dist/base/runtime/system-error.js';
import { StandardStreams } from '../../../dist/frontends/cli/run/display.js';
import { RunOutput } from '../../../dist/frontends/cli/run/output.js';
import { catchOneSignal } from '../../../dist/frontends/cli/run/session.js';
import { PtySession } from '../../../dist/index.js';
import { snapshot } from '../../sessions/host/undo/rig.js';
import { clientOn } from '../../sessions/orchestrator/client.js';
import { binPath } from '../../support/cli.js';
import { startProxy } from '../../support/cutting-proxy.js';
import { PNG } from '../../support/images.js';
import { startModelServer } from '../../support/model-server.js';
import { descendantsOf, isRunning, until } from '../../support/processes.js';
import { startServe } from '../../support/serve.js';
import { makeTree } from '../../support/tree.js';
import { bash, gate, never, start, startPromptedModel, storeLongSession } from './run-rig.js';

const model = await startPromptedModel();
const dataDir = makeTree();
const longSession = await storeLongSession(dataDir);
const server = await startServe({ model, dataDir, cwd: makeTree({ 'sub/a.txt': '' }) });
const client = server.connect();
after(() => Promise.all([server.stop(), model.close()]));

const here = ['--data-dir', server.dataDir];
const startRun = (t, args, options) =>
  start(t, ['run', ...args, ...here, ...model.flags], { cwd: makeTree(), ...options });
const run = (...args) => startRun(...args).ended;
const statusesOf = async (sessionId) =>
  (await client.request('session.get', { sessionId })).turns.map(({ status }) => status);

describe('with no terminal', () => {
  test('the reply goes to stdout and the rest to stderr, with no escapes, and `sessions` finds it', async (t) => {
    const cwd = makeTree({ 'AGENTS.md': 'Indent with tabs.\n', 'a.txt': 'needle \x1b[2J\n' });
    const prompt = model.script(
      'Où est \x1b[1m the quokka?',
      { status: 429, error: 'Slow \x1b[2J', headers: { 'retry-after': '0' } },
      { thinking: 'Hidden.', text: 'Looking.', calls: [{ name: 'grep', args: { pattern: 'needle' } }] },
      { text: ['It is \ud83d', '\ude00 \x1b]0;title\x07\x9b', 'here.\r\n'] },
    );
    const { status, stdout, stderr, sessionId } = await run(t, ['-'], {
      cwd,
      input: prompt,
      env: { UNDERPIN_API_KEY: 'own-key' },
    });
    assert.equal(stdout, 'Looking.\nIt is 😀 \\x1b]0;title\\x07\\x9bhere.\n');
    assert.ok(stderr.startsWith(`session ${sessionId} (ask) in ${cwd}\n`));
    assert.match(stderr, /Retry 1 of 3 in 0 s, after .*Slow \\x1b\[2J\n→ grep needle\n← grep: /);
    assert.ok(!stderr.includes('\x1b'));
    assert.equal(status, 0);
    const { messages, headers } = model.lastRequest(prompt);
    assert.match(messages[0].content, /Indent with tabs\.$/);
    assert.equal(headers.authorization, 'Bearer own-key');

    const sessions = (...args) => start(t, ['sessions', ...args]).ended;
    const [list, shown, json, found] = await Promise.all([
      sessions(...here),
      sessions(...here, 'show', sessionId.slice(0, -4)),
      sessions('show', sessionId, '--json', '--remote', server.link),
      sessions('search', 'the', 'quokka', ...here),
    ]);
    assert.match(list.stdout, new RegExp(`^SESSION .*\n${sessionId}  \\S+Z  ask +${cwd}  Où est`));
    assert.match(
      shown.stdout,
      /#1 user\nOù est \\x1b.*#2 assistant\nLooking\.\n→ grep needle\n#3 ← grep.*#4 assistant\nIt is/s,
    );
    const { hasMore, ...stored } = await client.request('session.get', { sessionId });
    assert.deepEqual(JSON.parse(json.stdout), stored);
    assert.match(found.stdout, new RegExp(`^${sessionId}  #1  .*quokka`));
    for (const { stdout } of [list, shown, json, found]) assert.doesNotMatch(stdout, /[^\P{Cc}\n]/u);
  });

  test('`sessions diff` prints a patch that git takes, and `undo` and `redo` say what they did', async (t) => {
    const cwd = makeTree({ 'a b.txt': 'one\r\ntwo\r\n', 'gone.txt': 'x', café: '' });
    const changes = `printf 'one\\r\\n2\\r\\n' > 'a b.txt'; rm gone.txt; echo new > café; chmod +x café; ln -s café link`;
    const prompt = model.script('Change these', { calls: [bash(changes)] }, { finishReason: 'content_filter' });
    const { sessionId } = await run(t, [prompt, '--mode', 'auto'], { cwd });
    const sessions = (action, ...flags) => start(t, ['sessions', action, sessionId, ...here, ...flags]).ended;
    const [end, patch] = [snapshot(cwd), await sessions('diff')];
    writeFileSync(join(cwd, 'gone.txt'), 'mine');
    // `chmod` and `ln` are programs, so an editor that is at work on this machine could make an undo ask.
    const undo = (...flags) => sessions('undo', '--uncertain', 'include', ...flags);
    const refused = await undo('--turn', '1');
    assert.equal(refused.status, 1);
    assert.match(refused.stderr, /no file was touched.*"gone.txt"/);
    rmSync(join(cwd, 'gone.txt'));
    assert.match((await undo()).stdout, /^Undid turn 1: 4 files\.\n {2}changed a b\.txt\n/);
    execFileSync('git', ['apply'], { cwd, input: patch.stdout, stdio: 'pipe' });
    assert.deepEqual(snapshot(cwd), end);
    assert.equal(JSON.parse((await sessions('redo', '--json')).stdout).turn, 1);
    assert.match((await sessions('show')).stdout, /← bash.*\n\[failed: .*\n\n#5 user\nI undid.*\n\n200 tokens in/s);
  });

  test('piped input joins the prompt after a dash, and is never dropped in silence', async (t) => {
    model.script('Review\n\nthe diff\n', 'Joined.');
    const piped = promisify(execFile)('sh', [
      '-c',
      'echo the diff | "$@"',
      'sh',
      ...[process.execPath, binPath, 'run', model.script('Alone', 'Unread.'), '--remote', server.link],
    ]);
    const [joined, unread, unquoted] = await Promise.all([
      run(t, ['Review', '-'], { input: 'the diff\n' }),
      piped,
      run(t, ['fix', 'the', 'bug']),
    ]);
    assert.deepEqual([joined.stdout, unread.stdout, unquoted.status], ['Joined.\n', 'Unread.\n', 2]);
    assert.match(unread.stderr, /^underpin: Standard input is not read\. .* - after the prompt/);
    assert.match(unquoted.stderr, /put it in quotes/);
  });

  test("--continue takes the folder's latest session, and --json prints the turn's events", async (t) => {
    const cwd = makeTree();
    const none = await run(t, ['hello', '--continue'], { cwd });
    assert.deepEqual([none.status, /no session to continue/.test(none.stderr)], [2, true]);
    const { sessionId } = await run(t, [model.script('earlier', 'One.')], { cwd });
    await client.request('session.create', { root: cwd });
    const prompt = model.script('as events', { text: ['T\x9b', 'wo.'] });
    const { status, stdout, stderr } = await run(t, [prompt, '--continue', '--json'], { cwd });
    assert.doesNotMatch(stdout, /[^\P{Cc}\n]/u);
    const events = stdout.trimEnd().split('\n').map(JSON.parse);
    assert.deepEqual(
      events.map((event) => [event.sessionId, event.status ?? event.text ?? event.message.role]),
      ['running', 'user', 'T\x9b', 'wo.', 'assistant', 'completed'].map((fact) => [sessionId, fact]),
    );
    assert.deepEqual([status, stderr.split('\n')[1]], [0, '100 tokens in, 20 out']);
  });

  test('with no prompt it takes a pipe, in which no name counts as an image, and else needs a terminal', async (t) => {
    model.script('see @missing.png\n', 'Read.');
    const argv = [process.execPath, binPath, 'run', '--remote', server.link];
    const [piped, bare] = await Promise.all([
      promisify(execFile)('sh', ['-c', 'echo see @missing.png | "$@"', 'sh', ...argv]),
      run(t, []),
    ]);
    assert.deepEqual([piped.stdout, bare.status], ['Read.\n', 2]);
    assert.match(bare.stderr, /A conversation needs a terminal/);
  });

  test('a prompt attaches only the project’s files after an @, and --image any image', async (t) => {
    const fetched = [];
    const web = createServer(({ url }, response) => fetched.push(url) && response.end(PNG)).listen(0, '127.0.0.1');
    const [seeing] = await Promise.all([startModelServer(() => 'Seen.'), once(web, 'listening')]);
    t.after(() => Promise.all([seeing.close(), web.close().closeAllConnections()]));
    const site = `http://127.0.0.1:${web.address().port}`;
    const outside = join(makeTree({ 'private.png': PNG }), 'private.png');
    const prompt = `The log has a.png, @gone.png, @link.png, @${outside} and @${site}/logged.png`;
    const cwd = makeTree({ 'a.png': PNG, 'b c.png': PNG });
    symlinkSync(outside, join(cwd, 'link.png'));
    const ask = (text, ...flags) =>
      start(t, ['run', text, ...here, '--base-url', seeing.baseUrl, '--model', 'm', '--vision', ...flags], { cwd })
        .ended;
    const [plain, missing] = await Promise.all([ask(prompt), ask(prompt, '--image', 'gone.png')]);
    assert.deepEqual([plain.status, seeing.requests.map(({ messages }) => messages.at(-1).content)], [0, [prompt]]);
    assert.match(plain.stderr, /"gone\.png" is not attached/);
    assert.deepEqual([missing.status, missing.sessionId], [2, undefined]);
    assert.match(missing.stderr, /Cannot load the image "gone\.png"/);
    await ask(`${prompt} See @a.png.`, '--image', 'b c.png', '--image', `${site}/asked`);
    assert.equal(seeing.requests[1].messages.at(-1).content.filter(({ type }) => type === 'image_url').length, 3);
    assert.deepEqual(fetched, ['/asked']);
  });

  test('`sessions show` has every turn of a long session', async (t) => {
    const show = (...flags) => start(t, ['sessions', 'show', longSession.sessionId, ...here, ...flags]).ended;
    const [text, json] = await Promise.all([show(), show('--json')]);
    assert.match(text.stdout, /#1 user\nPrompt 0\n\[failed: Error 0\]\n/);
    assert.deepEqual(
      JSON.parse(json.stdout).turns.map(({ turnId }) => turnId),
      longSession.turnIds,
    );
  });

  test('a request is denied, and the mode that it advises works on the same session', async (t) => {
    const cwd = makeTree();
    symlinkSync(join(makeTree({ secret: 'Not for the model.' }), 'secret'), join(cwd, 'AGENTS.md'));
    const first = model.script(
      'deny',
      { calls: [bash('touch made'), { name: 'read', args: { path: 'AGENTS.md' } }] },
      'Denied.',
    );
    const { status, stderr, sessionId } = await run(t, [first], { cwd });
    assert.match(stderr, /Denied bash.* --mode auto would allow it\.\n.*Denied read.* No --mode allows it/s);
    assert.deepEqual([status, existsSync(join(cwd, 'made'))], [0, false]);
    assert.doesNotMatch(JSON.stringify(model.lastRequest(first)), /Not for the model/);

    const second = model.script('allow', { calls: [bash('touch made')] }, 'Made.');
    const again = await run(t, [second, '--session', sessionId, '--mode', 'auto']);
    assert.match(again.stderr, /mode was ask, and is auto from now on/);
    assert.deepEqual([again.stdout, existsSync(join(cwd, 'made'))], ['Made.\n', true]);
    assert.equal(model.lastRequest(second).messages[1].content, 'deny');
  });

  test('with no terminal, auto is denied reading and editing a secret file, but not a command or a write', async (t) => {
    const cwd = makeTree({ '.env': 'KEY=old\n' });
    const calls = [
      { name: 'read', args: { path: '.env' } },
      { name: 'edit', args: { path: '.env', edits: [{ oldText: 'old', newText: 'edited' }] } },
      bash('cat .env'),
      { name: 'write', args: { path: '.env', content: 'KEY=new\n' } },
    ];
    const { stderr } = await run(t, [model.script('secrets', { calls }, 'Done.'), '--mode', 'auto'], { cwd });
    assert.deepEqual(stderr.match(/Denied \w+|KEY=\w+/g), ['Denied read', 'Denied edit', 'KEY=old']);
    assert.equal(readFileSync(join(cwd, '.env'), 'utf8'), 'KEY=new\n');
  });

  test("a provider's refusal fails the turn, without the key", async (t) => {
    const prompt = model.script('refuse', { status: 401, error: 'Wrong key sk-12345678' });
    const { status, stdout, stderr } = await run(t, [prompt], { env: { UNDERPIN_API_KEY: 'sk-12345678' } });
    assert.match(stderr, /The turn failed: .*401:? Wrong key \[key\]\nCheck the key in UNDERPIN_API_KEY/);
    assert.deepEqual([status, stdout], [1, '']);
  });

  test('a closed pipe aborts the turn, whose mode a second command cannot change', async (t) => {
    const closed = gate();
    const running = startRun(t, [model.script('pipe', { text: ['one', closed.opened, 'two', never] })]);
    await running.printed('stdout', /one/);
    const [, sessionId] = await running.printed('stderr', /session (\S+) /);
    const rival = await run(t, ['rival', '--session', sessionId, '--mode', 'auto']);
    assert.deepEqual([rival.status, rival.stderr], [2, `underpin: The session ${sessionId} is running another turn\n`]);
    running.child.stdout.destroy().once('close', closed.open);
    assert.equal((await running.ended).status, 141);
    assert.deepEqual(await statusesOf(sessionId), ['aborted']);
  });

  test("commands get this terminal's variables without its keys, and with --remote the server's", async (t) => {
    const env = { HOME: makeTree(), MINE: 'é', OPENAI_API_KEY: 'sk-0123456789' };
    const prompt = (text) => model.script(text, { calls: [bash('echo "[$MINE$OPENAI_API_KEY] $HOME"')] }, 'Done.');
    const local = await run(t, [prompt('my variables'), '--mode', 'auto'], { env });
    assert.ok(local.stderr.includes(`[é] ${env.HOME}`), local.stderr);
    const args = ['run', prompt('its variables'), '--session', local.sessionId, '--remote', server.link];
    const { stderr } = await start(t, args, { env }).ended;
    assert.ok(stderr.includes('[] /') && !stderr.includes(env.HOME), stderr);
  });

  test("commands get this terminal's umask", async (t) => {
    const prompt = model.script(
      'my umask',
      { calls: [bash('touch a; sh -c ": > b"; find a b -printf "%m "')] },
      'Done.',
    );
    const before = process.umask(0o077);
    const { ended } = startRun(t, [prompt, '--mode', 'auto']);
    process.umask(before);
    assert.match((await ended).stderr, /600 600/);
  });

  test('with no model it says how to configure one, and creates nothing', async (t) => {
    const dataDir = join(makeTree(), 'data');
    const { status, stderr } = await start(t, ['run', 'hello', '--data-dir', dataDir]).ended;
    assert.match(stderr, /No model is configured.*--model PROVIDER\/ID.*--base-url/s);
    assert.deepEqual([status, existsSync(dataDir)], [2, false]);
  });
});

test('a terminal is asked, sees the exact call, and aborts with Ctrl-C', async (t) => {
  const cwd = makeTree({ 'a.txt': 'old\n' });
  const typed = gate();
  const slow = 'seq 9; printf "1%%\\r2%%\\033[H"; until [ -e go ]; do sleep 0.02; done';
  const prompt = model.script(
    'ask me',
    {
      text: ['Starting.', typed.opened],
      calls: [bash('touch no # \x1b[2K\u202e\nAllow?'), { name: 'write', args: { path: 'a.txt', content: 'new\n' } }],
    },
    { calls: [bash('touch yes'), bash('touch yes'), bash('touch elsewhere'), bash(slow), bash('touch never')] },
  );
  const terminal = new PtySession();
  t.after(() => terminal.kill());
  let screen = '';
  const args = [binPath, 'run', prompt, ...here, ...model.flags];
  const done = terminal.startArgv({ application: process.execPath, args, cwd, env: { NO_COLOR: '1' } }, (_, chunk) => {
    screen += chunk.replaceAll('\r\n', '\n');
  });
  const next = async (pattern) => {
    const match = await until(() => pattern.exec(screen));
    screen = screen.slice(match.index + match[0].length);
    return match;
  };
  const question = async () =>
    (await next(/needs permission\..*\n((?:│ .*\n)+)(?:s and p grant .*\n)?Allow\? .*no: /))[1];

  const [, sessionId] = await next(/session (\S+) .*\nStarting\./);
  terminal.write('y\n');
  await next(/y\n/);
  typed.open();
  assert.equal(await question(), '│ touch no # \\x1b[2K\\u{202e}\n│ Allow?\n');
  terminal.write('what\n');
  await next(/Allow\? /);
  terminal.write('n\n');
  assert.match(await question(), /^│ a\.txt\n│ @@.*\n│ -old\n│ \+new\n$/);
  terminal.write('y\n');
  assert.equal(await question(), '│ touch yes\n');
  terminal.write('s\n');
  assert.equal(await question(), '│ touch elsewhere\n');
  const stop = client.follow(sessionId, 0, ({ type, request }) => {
    if (type !== 'permission') return;
    stop();
    client.request('permissions.resolve', { requestId: request.requestId, decision: 'allow' });
  });
  await next(/allowed elsewhere/);
  assert.equal(await question(), `│ ${slow}\n`);
  terminal.write('y\n');
  await next(/7l {2}5\n {2}6\n {2}7\n {2}8\n {2}9\n {2}2%\\x1b\[H\n/);
  writeFileSync(join(cwd, 'go'), '');
  await next(/\[6A.\[J← bash/);
  assert.equal(await question(), '│ touch never\n');
  terminal.write('\x03');

  assert.equal((await done).exitCode, 130);
  assert.deepEqual(await statusesOf(sessionId), ['aborted']);
  assert.deepEqual(
    ['no', 'yes', 'elsewhere', 'never'].filter((name) => existsSync(join(cwd, name))),
    ['yes', 'elsewhere'],
  );
  assert.equal(readFileSync(join(cwd, 'a.txt'), 'utf8'), 'new\n');
});

describe('with --remote', () => {
  test("a dropped connection loses and repeats nothing, and the folder and model are the server's", async (t) => {
    const proxy = await startProxy(server.port);
    t.after(() => proxy.close());
    const [first, second] = [gate(), gate()];
    const prompt = model.script(
      'remote',
      { text: ['one ', first.opened, 'two ', second.opened, 'three'], calls: [bash('echo ran >> log')] },
      { text: 'four', finishReason: 'length' },
    );
    const link = proxy.address(server.link).split('#')[0];
    const running = start(t, ['run', prompt, '--remote', link, '--mode', 'auto'], {
      env: { UNDERPIN_TOKEN: server.token },
    });
    await running.printed('stdout', /one/);
    proxy.cut();
    first.open();
    await running.printed('stdout', /two/);
    proxy.suspend();
    second.open();
    const [, sessionId] = await running.printed('stderr', /session (\S+) /);
    await until(async () => (await statusesOf(sessionId))[0] === 'completed');
    proxy.resume();
    const { status, stdout, stderr } = await running.ended;
    assert.deepEqual(
      [status, stdout, stderr.match(/→ bash|← bash|output limit/g)],
      [0, 'one two three\nfour\n', ['→ bash', '← bash', 'output limit']],
    );
    assert.equal(readFileSync(join(server.cwd, 'log'), 'utf8'), 'ran\n');
  });

  test('a second Ctrl-C leaves at once, though the server cannot be told', async (t) => {
    const proxy = await startProxy(server.port);
    t.after(() => proxy.close());
    const running = start(t, [
      'run',
      model.script('stuck', { text: ['one', never] }),
      '--remote',
      proxy.address(server.link),
    ]);
    await running.printed('stdout', /one/);
    proxy.silence();
    running.child.kill('SIGINT');
    await running.printed('stderr', /Ctrl-C again/);
    // Those that come at once count as the first one's echo.
    await until(() => !running.child.kill('SIGINT'));
    assert.equal((await running.ended).status, 'SIGINT');
  });

  test("--root is a folder of the server's, and SIGTERM aborts the turn", async (t) => {
    const prompt = model.script('terminate', { text: ['one', never] });
    const running = start(t, ['run', prompt, '--remote', server.link, '--root', 'sub']);
    await running.printed('stdout', /one/);
    running.child.kill('SIGTERM');
    const { status, stderr, sessionId } = await running.ended;
    assert.ok(stderr.startsWith(`session ${sessionId} (ask) in ${join(server.cwd, 'sub')}\n`), stderr);
    assert.deepEqual([status, await statusesOf(sessionId)], [143, ['aborted']]);
  });

  test('a wrong token is refused', async (t) => {
    const { status, stderr } = await start(t, ['run', 'hello', '--remote', `${server.link}x`]).ended;
    assert.match(stderr, /^underpin: .*token.*\n$/);
    assert.equal(status, 2);
  });
});

test('two commands work at once, the first leaves alone, and the second outlives a kill of every process', async (t) => {
  const [cwd, ownDataDir] = [makeTree(), makeTree()];
  const startOwn = (...args) => start(t, ['run', ...args, '--data-dir', ownDataDir, ...model.flags], { cwd });
  const both = gate();
  const first = startOwn(model.script('first', { text: ['one', both.opened] }));
  await first.printed('stdout', /one/);
  const command = "sh -c 'echo $$ >> pids; exec sleep 60'";
  const second = startOwn(model.script('second', { calls: [bash(command)] }), '--mode', 'auto');
  const pids = () => (existsSync(join(cwd, 'pids')) ? readFileSync(join(cwd, 'pids'), 'utf8') : '');
  const [, pid] = await until(() => /^(\d+)\n/.exec(pids()));
  const started = descendantsOf(first.child.pid);
  both.open();
  const left = await first.ended;
  assert.deepEqual([left.status, left.stdout], [0, 'one\n']);

  const witness = await clientOn(await connectLocally(ownDataDir), {});
  assert.equal((await witness.request('session.list')).sessions.filter(({ running }) => running).length, 1);

  // Stopped first, so that none can tidy up after another.
  const family = [second.child.pid, ...started];
  for (const signal of ['SIGSTOP', 'SIGKILL']) {
    for (const each of family) if (each !== Number(pid)) tolerating(['ESRCH'], () => process.kill(each, signal));
  }
  const { sessionId } = await second.ended;
  assert.ok(isRunning(pid));
  const last = gate();
  const third = startOwn(model.script('go on', { text: ['Recovered.', last.opened] }), '--session', sessionId);
  await third.printed('stdout', /Recovered/);
  const own = ['orchestrator', 'host'].map((name) => Number(readFileSync(join(ownDataDir, `${name}.pid`), 'utf8')));
  last.open();
  const { status, stdout } = await third.ended;
  assert.deepEqual(own.filter(isRunning), [], 'A command that is alone leaves nothing running');
  assert.deepEqual([status, stdout], [0, 'Recovered.\n']);
  const { messages } = model.lastRequest('go on');
  assert.deepEqual(
    messages.map(({ role }) => role),
    ['system', 'user', 'assistant', 'tool', 'user'],
  );
  assert.match(messages[3].content, /interrupted; may have run/);
  assert.deepEqual([pids(), isRunning(pid)], [`${pid}\n`, false]);
});

test('a child that is started after the folder has gone has a working folder', () => {
  const script = `
    const { startDetached } = await import('${new URL('../../../dist/base/os/processes/run-program.js', import.meta.url)}');
    process.getBuiltinModule('fs').rmdirSync(process.cwd());
    startDetached(process.execPath, ['-p', 'process.cwd()'], {}).stdout.pipe(process.stdout);`;
  const options = { cwd: makeTree(), encoding: 'utf8' };
  assert.equal(execFileSync(process.execPath, ['--input-type=module', '-e', script], options), '/\n');
});

test('a signal that is passed on a second time counts once, and no number of hang-ups ends the process', (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const listeners = new Map();
  t.mock.method(process, 'on', (name, listener) => listeners.set(name, listener));
  t.mock.method(process, 'off', (name) => listeners.delete(name));
  const caught = [];
  const release = catchOneSignal((name) => caught.push(name));
  listeners.get('SIGTERM')('SIGTERM');
  release();
  listeners.get('SIGTERM')('SIGTERM');
  t.mock.timers.tick(1000);
  assert.deepEqual([caught, [...listeners.keys()]], [['SIGTERM'], ['SIGHUP']]);
});

test('text that a retry or a reconnection brings again is printed once, and other text starts a line', (t) => {
  const printedBy = (steps) => {
    const write = t.mock.method(process.stdout, 'write', () => true);
    const output = new RunOutput(new StandardStreams(assert.fail));
    output.extend('m', 'one two');
    for (const [method, ...args] of steps) output[method]('m', ...args);
    write.mock.restore();
    return write.mock.calls.map((call) => call.arguments[0]).join('');
  };
  assert.equal(
    printedBy([['retract'], ['extend', 'one '], ['extend', 'two three'], ['finish', 'one two three']]),
    'one two three\n',
  );
  assert.equal(
    printedBy([['retract'], ['extend', 'one '], ['extend', 'more'], ['finish', 'one more']]),
    'one two\none more\n',
  );
  assert.equal(printedBy([['retract'], ['extend', 'one'], ['finish', 'one']]), 'one two\none\n');
  assert.equal(printedBy([['finish', 'one', true]]), 'one two\n');
});

test('an isolated session is run, applied, and deleted after a question', async (t) => {
  const cwd = makeTree({ a: '1\n2\n', '.gitignore': 'out\n' });
  const sessions = (...args) => start(t, ['sessions', ...args, ...here]).ended;
  const ignored = { name: 'write', args: { path: 'out', content: 'left' } };
  const edit = (word) =>
    model.script(`Write ${word}`, { calls: [bash(`sed -i '1s/.*/${word}/' a`), ignored] }, 'Done.');
  const { sessionId, stderr } = await run(t, [edit('first'), '--isolated', '--mode', 'auto'], { cwd });
  assert.match(
    stderr,
    /isolated in .*Not yet in the project: a\n.*sessions apply.*leaves in the view: the ignored out/s,
  );
  assert.ok(model.lastRequest('Write first').messages[0].content.includes(`copy of ${cwd}`));
  writeFileSync(join(cwd, 'a'), '1\nuser\n');
  assert.equal((await sessions('apply', sessionId)).stdout, 'merged   a\n');
  assert.equal(readFileSync(join(cwd, 'a'), 'utf8'), 'first\nuser\n');

  await run(t, [edit('second'), '--continue', '--isolated'], { cwd });
  writeFileSync(join(cwd, 'a'), 'mine\n');
  const [conflict, kept, plain] = await Promise.all([
    sessions('apply', sessionId),
    sessions('delete', sessionId),
    run(t, ['Go', '--session', longSession.sessionId, '--isolated']),
  ]);
  assert.deepEqual([conflict.status, kept.status, plain.status], [1, 1, 2]);
  assert.match(conflict.stderr + kept.stderr + plain.stderr, /"a".*\n.*not applied: a.*--force.*\n.*not isolated/);

  const terminal = new PtySession();
  t.after(() => terminal.kill());
  const args = [binPath, 'sessions', 'delete', sessionId, ...here];
  await terminal.startArgv({ application: process.execPath, args }, (_, chunk) => {
    if (chunk.includes('[y/N]')) terminal.write('y\r');
  });
  await assert.rejects(statusesOf(sessionId), { code: 'NOT_FOUND' });
});
