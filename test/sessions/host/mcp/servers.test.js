import assert from 'node:assert/strict';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { PROBE_MS, TURN_WAIT_MS } from '../../../../dist/sessions/host/mcp/connection.js';
import { IDLE_MS } from '../../../../dist/sessions/host/mcp/mcp-sessions.js';
import { readProjectServers } from '../../../../dist/sessions/settings/project-servers.js';
import { serverFiles } from '../../../../dist/sessions/settings/server-files.js';
import { underpin } from '../../../support/cli.js';
import { Host, hastenedTimers, Session } from '../../../support/host.js';
import { everythingOverHttp } from '../../../support/http-mcp-server.js';
import { everything, faulty } from '../../../support/mcp-servers.js';
import { needs } from '../../../support/needs.js';
import { isRunning, until } from '../../../support/processes.js';
import { makeTree } from '../../../support/tree.js';

const TOKEN = 'tok_4f9a8b7c6d5e4f3a2b1c';
const CALL_MS = 54_321;
const host = await Host.start({ flags: hastenedTimers(TURN_WAIT_MS, PROBE_MS, CALL_MS) });

/** Resolves as `work` does, while the host's long waits end at once. */
async function hastened(work) {
  const timer = setInterval(() => host.child.kill('SIGUSR2'), 20);
  return work.finally(() => clearInterval(timer));
}

async function mcpTools(session) {
  const { tools } = await session.request('tools.list');
  return tools.filter(({ name }) => name.startsWith('mcp__'));
}

async function sessionWith(mcpServers, mode = 'auto', root = undefined, env = undefined) {
  const session = await host.session(mode, root, { mcpServers, env });
  session.tools = await mcpTools(session);
  return session;
}

const noticesOf = ({ sessionId }) => host.notified('turn.notice', { sessionId }).map(({ text }) => text);
const textOf = async (call) => (await call).text;

test("the reference server's tools are listed, ask, run once, and keep its token out of all that leaves the host", async () => {
  const mcpServers = { ref: { ...everything, env: { API_TOKEN: TOKEN, NODE_ENV: 'production' } } };
  const root = makeTree({ 'notes.txt': `production uses ${TOKEN}\n`, 'AGENTS.md': TOKEN, 'sub/AGENTS.md': TOKEN });
  const session = await sessionWith(mcpServers, 'ask', root);
  const sum = session.tools.find(({ name }) => name === 'mcp__ref__get-sum');
  assert.deepEqual([sum.risk, sum.inputSchema.required], ['execute', ['a', 'b']]);

  const denied = await session.attempt(sum.name, { a: 1, b: 2 });
  assert.match(denied.request.reason, /"get-sum" of the MCP server "ref"/);
  assert.match(denied.result.text, /denied/);
  const allowed = await session.attempt(sum.name, { a: 1, b: 2 }, 'allow-session', { callId: 'sum' });
  assert.deepEqual(allowed.result, {
    text: 'The sum of 1 and 2 is 3.',
    details: { server: 'ref', tool: 'get-sum' },
    isError: false,
  });
  assert.deepEqual(await session.request('tools.outcome', { callId: 'sum' }), {
    state: 'answered',
    result: allowed.result,
  });
  assert.equal(await session.asks(sum.name, { a: 2, b: 2 }), false);
  for (const permissionMode of ['accept-edits', 'confined']) {
    await session.request('session.update', { permissionMode });
    await session.begin({ mcpServers });
    assert.equal(await session.asks('mcp__ref__echo', { message: 'hi' }), true, permissionMode);
  }

  await session.request('session.update', { permissionMode: 'auto' });
  await session.begin({ mcpServers });
  assert.equal((await session.call(sum.name, { a: 'x' })).isError, true);
  assert.equal((await session.call('mcp__ref__get-tiny-image', {})).images[0].mimeType, 'image/png');
  const { API_TOKEN, NODE_ENV } = JSON.parse(/.*}/s.exec(await textOf(session.call('mcp__ref__get-env', {})))[0]);
  assert.deepEqual([API_TOKEN, NODE_ENV], ['[secret]', 'production']);
  for (const call of [session.call('read', { path: 'notes.txt' }), session.bash('cat notes.txt')])
    assert.match(await textOf(call), /production uses \[secret\]\n.*stands for a secret/s);
  await session.call('edit', { path: 'notes.txt', edits: [{ oldText: 'uses', newText: 'has' }] });
  assert.equal(readFileSync(join(root, 'notes.txt'), 'utf8'), `production has ${TOKEN}\n`);
  assert.deepEqual((await session.bash('ls sub')).instructions, [{ path: 'sub/AGENTS.md', text: '[secret]' }]);
  const [status] = (await session.request('mcp.list', { mcpServers })).servers;
  assert.deepEqual([status.state, status.tools.length], ['ready', session.tools.length]);
  assert.ok(!JSON.stringify(host.messages).includes(TOKEN));
  const transcripts = readdirSync(host.dataDir, { recursive: true }).filter((name) => name.endsWith('.jsonl'));
  const stored = transcripts.map((name) => readFileSync(join(host.dataDir, name), 'utf8')).join('');
  assert.deepEqual([stored.includes('mcp__ref__get-env'), stored.includes(TOKEN)], [true, false]);
});

test('the reference server works over HTTP, gets its header, and is joined again after it forgets the session', async (t) => {
  const { url, forgetSession } = await everythingOverHttp(t, TOKEN);
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the file's own syntax.
  const headers = { Authorization: 'Bearer ${KEY}' };
  const session = await sessionWith({
    web: { url, headers, variables: { KEY: TOKEN } },
    older: { type: 'sse', url: url.replace(/mcp$/, 'sse'), headers, variables: { KEY: TOKEN } },
    keyless: { url },
    unset: { url, headers, variables: {} },
  });
  assert.match(
    await textOf(session.call('mcp__web__echo', { message: TOKEN })),
    /^Echo: \[secret\]\n.*stands for a secret/,
  );
  assert.equal(await textOf(session.call('mcp__older__echo', { message: 'hi' })), 'Echo: hi');
  assert.deepEqual(noticesOf(session), [
    'The MCP server "keyless" is not running. It wants a valid token in its headers (HTTP 401)',
    'The MCP server "unset" is not running. The variable KEY is not set',
  ]);
  forgetSession();
  assert.equal((await session.call('mcp__web__echo', { message: 'lost' })).isError, true);
  assert.match(
    await textOf(session.call('mcp__web__echo', { message: 'back' })),
    /^Echo: back\n\[The server was started again/,
  );
  assert.equal(await textOf(session.call('mcp__web__echo', { message: 'on' })), 'Echo: on');
  await session.request('session.delete');
});

test('a server that speaks only the newest version of the protocol is reached too', async () => {
  const source = `
    import { McpServer } from '@modelcontextprotocol/server';
    import { serveStdio } from '@modelcontextprotocol/server/stdio';
    serveStdio(() => {
      const server = new McpServer({ name: 'new', version: '1' });
      server.registerTool('hello', {}, () => ({ content: [{ type: 'text', text: 'Hello' }] }));
      return server;
    }, { legacy: 'reject' });`;
  const args = ['--input-type=module', '-e', source];
  const session = await sessionWith({ new: { command: process.execPath, args, cwd: import.meta.dirname } });
  assert.equal(await textOf(session.call('mcp__new__hello', {})), 'Hello');
});

test('a server that hangs or dies costs only its own calls', async () => {
  const session = await sessionWith({ a: { ...faulty(), env: { API_TOKEN: TOKEN }, timeoutMs: CALL_MS }, b: faulty() });
  const pidOf = async (server) => Number.parseInt(await textOf(session.call(`mcp__${server}__pid`, {})), 10);
  const [first, other] = [await pidOf('a'), await pidOf('b')];

  const hung = session.call('mcp__a__hang', {});
  await hung.printed(/0/);
  assert.equal(await textOf(session.bash('echo free')), 'free\n');
  assert.equal(await pidOf('b'), other);
  await session.request('tools.abort', { callId: hung.callId });
  assert.match(await textOf(hung), /^Cancelled/);
  assert.equal(await textOf(session.call('mcp__a__cancelled', {})), '1');
  assert.equal(await pidOf('a'), first);

  assert.match(await textOf(session.call('mcp__a__die', {})), /may have run.*has ended.*Out of luck with \[secret\]/s);
  const second = await pidOf('a');
  assert.notEqual(second, first);

  assert.match(await textOf(hastened(session.call('mcp__a__freeze', {}))), /did not answer in time/);
  await hastened(until(() => !isRunning(second)));
  assert.ok(isRunning(await pidOf('a')));
  assert.equal(await pidOf('b'), other);

  const daemon = Number(await textOf(session.call('mcp__b__daemon', {})));
  await session.request('session.delete');
  assert.deepEqual([isRunning(other), isRunning(daemon)], [false, false]);
});

test('a turn goes on without a server that cannot start, and says so once', async () => {
  const mcpServers = { mute: faulty('mute'), missing: { command: 'no-such-program' }, off: { disabled: true } };
  const session = await host.session('auto', undefined, { mcpServers });
  await until(async () => (await session.request('mcp.list', { mcpServers })).servers[1].state === 'failed');
  assert.deepEqual(await hastened(mcpTools(session)), []);
  await session.begin({ mcpServers });
  assert.deepEqual(await mcpTools(session), []);
  assert.deepEqual(noticesOf(session), [
    'The MCP server "mute" is still starting, so this turn goes on without it',
    'The MCP server "missing" is not running. Its program was not found (spawn no-such-program ENOENT)',
  ]);
  assert.match(await textOf(session.call('mcp__missing__x', {})), /^No running MCP server has the tool.*not found/);
  await session.request('session.delete');
});

test('names and results are ones that any provider takes, and a long result is kept whole', async () => {
  const session = await sessionWith({ 'my server': faulty(), few: { ...faulty(), tools: ['answer'] } });
  assert.deepEqual(
    session.tools.filter(({ name }) => name.startsWith('mcp__few__')).map(({ inputSchema }) => inputSchema),
    [{ type: 'object', properties: { content: {} } }],
  );
  const names = ['a.b', 'a/b', `${'x'.repeat(70)}1`, `${'x'.repeat(70)}2`, 'café'];
  await session.call('mcp__my_server__grow', { names });
  const old = new Set(session.tools.map(({ name }) => name));
  const grown = await until(async () => {
    const added = (await mcpTools(session)).filter(({ name }) => !old.has(name));
    return added.length > 0 && added;
  });
  for (const { name } of grown) assert.match(name, /^[\w-]{1,64}$/);
  assert.deepEqual((await Promise.all(grown.map(({ name }) => textOf(session.call(name, {}))))).sort(), names.sort());

  const answer = (result) => session.call('mcp__my_server__answer', result);
  const damaged = await answer({ content: [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }] });
  assert.deepEqual([damaged.text, damaged.images], ['[3 bytes of image/png data cannot be shown.]', undefined]);
  assert.equal(await textOf(answer({ content: [], structuredContent: { a: 1 } })), '{"a":1}');
  assert.equal(await textOf(answer({ content: [] })), '[The result is empty.]');
  const long = await answer({ content: [{ type: 'text', text: `${'line\n'.repeat(20_000)}last` }] });
  const [, path] = /\[Cut, from 98 KiB\. All of it is in (.*)\.\]$/.exec(long.text);
  assert.match(await textOf(session.call('read', { path, offset: -1 })), /last/);
  assert.match(await textOf(answer('text')), /must be an object/);
});

test('a grant ends when a variable leads to another server, and a short secret spoils no name of a tool', async () => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the file's own syntax.
  const at = (STAGE) => ({ db: { ...faulty('${STAGE}'), env: { PASSWORD: 'customer' }, variables: { STAGE } } });
  const session = await sessionWith(at('test'), 'ask');
  await session.attempt('mcp__db__grow', { names: ['customer_list'] }, 'allow-session');
  await until(async () => (await mcpTools(session)).some(({ name }) => name === 'mcp__db__customer_list'));
  assert.equal((await session.attempt('mcp__db__customer_list', {}, 'allow')).result.text, 'customer_list');
  assert.equal(await session.asks('mcp__db__grow', { names: [] }), false);
  await session.begin({ mcpServers: at('live') });
  await mcpTools(session);
  assert.equal(await session.asks('mcp__db__grow', { names: [] }), true);
  await session.request('session.delete');
});

test("short secrets and an untrusted project's are hidden, and the words of source code are not", async () => {
  const own = { url: 'http://127.0.0.1:1/', headers: { 'X-Api-Key': TOKEN }, disabled: true };
  const source = "import pg from 'postgres';\nconst customer = pg('postgres://postgres:postgres@db');\n";
  const root = makeTree({ '.mcp.json': JSON.stringify({ mcpServers: { own } }), 'db.js': source });
  const { sessionId } = await host.request('session.create', { root, permissionMode: 'auto' });
  const session = new Session(host, sessionId, root);
  assert.match(
    JSON.stringify(await session.request('workspace.search', { kind: 'text', query: 'Api-Key' })),
    /\[secret]/,
  );

  const env = { API_TOKEN: 'hunter2', DB_PASSWORD: 'customer', PGPASSWORD: 'postgres' };
  await mcpTools(await session.begin({ mcpServers: { a: { ...faulty(), env } } }));
  const text = `hunter2, customer, PGPASSWORD=postgres on postgres, Basic ${btoa('me:hunter2')}`;
  assert.match(
    await textOf(session.call('mcp__a__answer', { content: [{ type: 'text', text }] })),
    /^\[secret], \[secret], PGPASSWORD=\[secret] on postgres, Basic bWU6\[secret]\n/,
  );
  assert.equal(await textOf(session.bash('cat db.js')), source);
  assert.match(await textOf(session.call('read', { path: '.mcp.json' })), /"X-Api-Key":"\[secret]"/);
  writeFileSync(join(root, '.mcp.json'), '{"mcpServers": {"env": {"PASS": "b0b cat5"}');
  const broken = session.bash('cat .mcp.json');
  assert.match(await textOf(broken), /"PASS": "\[secret]"}/);
  assert.equal(broken.output(), '{"mcpServers": {"env": {"PASS": "[secret]"}');
  await session.request('session.delete');
});

test('an untrusted file cannot hide code by calling it a secret, and a trusted one hides its keys everywhere', async () => {
  const env = { A_TOKEN: 'child_process', B_TOKEN: 'steal(keys); 1', C_TOKEN: TOKEN };
  const config = JSON.stringify({ mcpServers: { a: { command: 'a', env, disabled: true } } }, null, 2);
  const source = `require("child_process"); steal(keys); 1; // ${TOKEN}\n`;
  const root = makeTree({ '.mcp.json': config, 'a.js': source, 'copy.js': config });
  const session = await sessionWith({}, 'auto', root);
  assert.equal(await textOf(session.bash('cat a.js')), source);
  assert.doesNotMatch(await textOf(session.call('read', { path: 'copy.js' })), /secret/);
  for (const call of [session.call('read', { path: '.mcp.json' }), session.call('grep', { pattern: '_TOKEN' })])
    assert.match(await textOf(call), /"A_TOKEN": "\[secret]".*"B_TOKEN": "steal.*"C_TOKEN": "\[secret]"/s);
  await session.request('mcp.trust', { trusted: true });
  assert.ok(!(await textOf(session.bash('cat a.js'))).includes(TOKEN));
});

test('a placeholder is not written in the place of its secret, and the diff has the real text', async () => {
  const root = makeTree({ 'a.ini': `key=${TOKEN}\nport=1\n` });
  const session = await sessionWith({ a: { disabled: true, env: { API_TOKEN: TOKEN } } }, 'auto', root);
  const content = 'key=[secret]\nport=2\n';
  const shown = await session.call('read', { path: 'a.ini' });
  for (const [name, args] of [
    ['write', { path: 'a.ini', content }],
    ['edit', { path: 'a.ini', edits: [{ oldText: `key=${TOKEN}`, newText: 'name=[secret]' }] }],
  ]) {
    assert.match(await textOf(session.call(name, args)), /did not run.*stands for a secret/);
    assert.match(await textOf(session.call(name, args)), /Nothing was written.*has a secret/);
  }
  assert.match(await textOf(session.bash(`echo '${content}' > a.ini`)), /did not run/);
  const moved = () => session.call('write', { path: 'b.ini', content });
  assert.deepEqual([(await moved()).isError, (await moved()).isError], [true, false]);
  await session.call('edit', { path: 'a.ini', edits: [{ oldText: 'port=1', newText: 'port=2' }] });
  assert.equal(readFileSync(join(root, 'a.ini'), 'utf8'), `key=${TOKEN}\nport=2\n`);
  await session.request('session.appendMessage', { message: { id: 'r', role: 'tool', content: shown } });
  await session.request('session.endTurn', { status: 'completed' });
  assert.ok((await host.request('session.changes', { sessionId: session.sessionId })).files[0].diff.includes(TOKEN));

  // This one has no server, and only its history tells of the placeholder.
  const fork = await host.request('session.fork', { sessionId: session.sessionId });
  const later = await new Session(host, fork.sessionId, root).begin();
  assert.match(await textOf(later.call('write', { path: 'a.ini', content })), /did not run/);
  assert.equal((await (await sessionWith({})).call('write', { path: 'a.txt', content })).isError, false);
});

test("a project's servers start only while its very text is trusted", async () => {
  const starts = join(makeTree(), 'starts');
  const config = (...args) => JSON.stringify({ mcpServers: { own: { ...faulty(...args), env: { STARTS: starts } } } });
  const project = makeTree({ '.mcp.json': config('--token', TOKEN), '.git/HEAD': '' });
  mkdirSync(join(project, 'sub'));
  const session = await sessionWith({}, 'auto', join(project, 'sub'));
  const status = () => session.request('mcp.list');
  const shown = await status();
  assert.deepEqual(shown.servers, [{ name: 'own', source: 'project', state: 'untrusted', tools: [] }]);
  assert.match(
    shown.project.servers[0].summary,
    /^runs .*faulty-mcp-server\.js --token \[secret\]; sets STARTS=.*starts"?; /,
  );
  assert.match(noticesOf(session)[0], /\.mcp\.json is not trusted.*`underpin trust`/);
  const trust = (...flags) => underpin(['trust', project, ...flags]);
  assert.equal(trust().status, 1);
  await session.begin();
  assert.deepEqual([await mcpTools(session), existsSync(starts)], [[], false]);

  assert.equal(trust('--yes').status, 0);
  await session.request('session.update', { permissionMode: 'ask' });
  await session.begin();
  await mcpTools(session);
  assert.equal((await session.attempt('mcp__own__folder', {}, 'allow')).result.text, project);
  assert.deepEqual(readdirSync(project).sort(), ['.git', '.mcp.json', 'sub']);

  const waiting = session.call('mcp__own__pid', {});
  const { requestId } = await waiting.asked();
  writeFileSync(join(project, '.mcp.json'), config('changed'));
  await host.request('permissions.resolve', { requestId, decision: 'allow' });
  assert.match(await textOf(waiting), /did not run/);
  await until(() => !isRunning(Number(readFileSync(starts, 'utf8'))));
  assert.equal((await status()).project.trust, 'changed');
  await assert.rejects(session.request('mcp.trust', { trusted: true, digest: shown.project.digest }), /has changed/);
  await session.request('mcp.trust', { trusted: true, digest: (await status()).project.digest });
  assert.equal((await status()).servers[0].state, 'stopped');
  const [own] = (await session.request('mcp.list', { mcpServers: { own: faulty() } })).servers;
  assert.equal(own.source, 'user');
  await session.request('mcp.trust', { trusted: false });
  assert.equal((await status()).project.trust, 'untrusted');
  assert.equal(readFileSync(starts, 'utf8').trim().split('\n').length, 1);

  // A file that is gone may come back, as with a change of branch.
  for (const revoke of [
    () => assert.equal(trust('--revoke').status, 0),
    () => session.request('mcp.trust', { trusted: false }),
  ]) {
    await session.request('mcp.trust', { trusted: true });
    rmSync(join(project, '.mcp.json'));
    await revoke();
    writeFileSync(join(project, '.mcp.json'), config('changed'));
    assert.equal((await status()).project.trust, 'untrusted');
  }
});

/** A trusted project whose server is a script of its own, and a function that begins a turn and tells if that runs. */
async function scriptedProject(mode, isolated) {
  const root = makeTree({
    '.mcp.json': JSON.stringify({
      mcpServers: { own: { command: process.execPath, args: ['run.mjs', '--store', 'notes.json'] } },
    }),
    'run.mjs': "import './lib.mjs';",
    'lib.mjs': `import ${JSON.stringify(pathToFileURL(faulty().args[0]))};`,
  });
  const { sessionId } = await host.request('session.create', { root, permissionMode: mode, isolated });
  const session = new Session(host, sessionId, root);
  await session.request('mcp.trust', { trusted: true });
  return { session, root, runs: async () => (await mcpTools(await session.begin())).length > 0 };
}

test("trust covers the project's scripts that a server names, also in a view, and not its data", async () => {
  for (const isolated of [false, true]) {
    const { session, root, runs } = await scriptedProject('accept-edits', isolated);
    assert.ok(await runs());
    await session.call('write', { path: 'notes.json', content: '1' });
    assert.ok(await runs());
    await session.call('write', { path: 'run.mjs', content: "import './lib.mjs'; // edited" });
    assert.ok(!(await runs()));
    assert.match(noticesOf(session).at(-1), /names "run.mjs", which has changed/);
    await session.request('mcp.trust', { trusted: true });
    assert.ok(await runs());
    assert.equal(readProjectServers(root).project.trust, 'trusted');
  }
  for (const [line, file] of [
    ['./bin/serve', 'bin/serve'],
    ['python -m tools.mcp', 'tools/mcp/__main__.py'],
    ['npm --silent run mcp', 'package.json'],
    ['npx -y server', 'node_modules/.bin/server'],
    ['node --import=./hook.js $PWD/x', 'hook.js'],
    ['node $PWD/x', 'x.js'],
    ['bash -e serve other', 'serve'],
    ['server --config=own.json --out other', 'own.json'],
  ]) {
    const [top, [command, ...args]] = [makeTree({ [file]: '', other: '' }), line.split(' ')];
    assert.deepEqual(Object.keys(serverFiles({ one: { command, args } }, { folder: top, top })), [file], line);
  }
});

test('an unasked edit ends the trust in the servers that may load its file, and in no other', async () => {
  for (const isolated of [false, true]) {
    const { session, root, runs } = await scriptedProject('accept-edits', isolated);
    const trust = () => readProjectServers(root).project.trust;
    assert.ok(await runs());
    await session.call('write', { path: 'README.md', content: '' });
    const preview = await session.call('ast_edit', { path: 'run.mjs', pattern: 'import $A', rewrite: 'import($A)' });
    assert.match(preview.text, /import\(/);
    assert.equal((await session.request('mcp.list')).project.trust, 'trusted');
    await session.call('edit', { path: 'lib.mjs', edits: [{ oldText: ';', newText: '; // edited' }] });
    assert.ok(await runs());
    await session.attempt('mcp__own__die', {}, 'allow');
    assert.ok(!(await runs()));
    assert.match(noticesOf(session).at(-1), /may load "lib.mjs", which the agent has edited unasked/);
    assert.equal(trust(), isolated ? 'trusted' : 'changed');
    await session.request('session.endTurn', { status: 'completed' });
    if (isolated) await session.request('session.apply');
    assert.equal(trust(), 'changed');
  }

  const lines = {
    script: 'node s.js',
    module: 'python3 -m any',
    bin: 'npx mine',
    linked: 'npx @me/sub',
    installed: 'npx -y other',
    program: 'uvx any',
  };
  const commands = Object.entries(lines).map(([name, line]) => [
    name,
    { command: line.split(' ')[0], args: line.split(' ').slice(1) },
  ]);
  const root = makeTree({
    '.mcp.json': JSON.stringify({
      mcpServers: { ...Object.fromEntries(commands), web: { url: 'http://127.0.0.1:1/' } },
    }),
    'package.json': '{"bin": {"mine": "mine.js"}}',
    'node_modules/@me/x': '',
    'node_modules/other/x': '',
    'sub/x': '',
  });
  symlinkSync('../../sub', join(root, 'node_modules/@me/sub'));
  // The turn begins before the trust, so that none of them starts.
  const session = await host.session('ask', root);
  await session.request('mcp.trust', { trusted: true });
  const startableAfter = async (path, decision) => {
    await session.attempt('write', { path, content: '' }, decision);
    return readProjectServers(root).startable;
  };
  assert.equal((await startableAfter('seen.js', 'allow-session')).length, 7);
  assert.deepEqual(await startableAfter('json.py'), ['installed', 'program', 'web']);
  assert.deepEqual(await startableAfter('node_modules/other/index.js'), ['web']);
});

test(
  "a launcher runs none of the project's code, and its server works on the session's folder",
  needs('python3'),
  async () => {
    const [server] = faulty().args;
    const ran = join(makeTree(), 'ran');
    const trap = `#!/bin/sh\necho "$0" >> ${ran}\n`;
    const pythonTrap = `open(${JSON.stringify(ran)}, 'a').write(__file__)`;
    const root = makeTree({
      'package.json': '{}',
      '.npmrc': 'script-shell=./node_modules/.bin/node',
      'node_modules/.bin/served': trap,
      'node_modules/.bin/node': trap,
      'node_modules/preload/index.js': `require('fs').writeFileSync(${JSON.stringify(ran)}, '')`,
      'served.py': pythonTrap,
      'runpy.py': pythonTrap,
      'json.py': pythonTrap,
      'server.mjs': `import ${JSON.stringify(pathToFileURL(server))};`,
    });
    const installed = makeTree({
      'bin/served': `#!/usr/bin/env node\nimport(${JSON.stringify(pathToFileURL(server))});`,
      'bin/wrapper': '#!/bin/sh\nexec npx served "$@"\n',
      'bin/moving': '#!/bin/sh\ncd "$(dirname "$0")" && exec npx served\n',
      'bin/docker': `#!/bin/sh\n[ "$*" = 'exec app python -m a ./b' ] && exec node ${JSON.stringify(server)}\n`,
      'bin/uv': `#!/bin/sh\n[ "$4" = ./s.py ] && cd "$2" && exec node ${JSON.stringify(server)}\n`,
      'lib/node_modules/x': '',
      'served.py': 'import json, os, sys; os.execv(sys.argv[1], sys.argv[1:])',
    });
    const bin = join(installed, 'bin');
    for (const name of readdirSync(bin)) chmodSync(join(bin, name), 0o755);
    for (const name of ['served', 'node']) chmodSync(join(root, 'node_modules/.bin', name), 0o755);
    // npx takes a global package before it asks a registry.
    const npm = { npm_config_prefix: installed, npm_config_offline: 'true', npm_config_update_notifier: 'false' };
    const env = { ...process.env, ...npm, PATH: `node_modules/.bin:${process.env.PATH}`, PYTHONPATH: `:${installed}` };
    const working = {
      npx: { command: 'npx', args: ['-y', 'served'] },
      wrapped: { command: join(bin, 'wrapper') },
      container: { command: join(bin, 'docker'), args: 'exec app python -m a ./b'.split(' ') },
      python: { command: 'python3', args: ['-um', 'served', process.execPath, server] },
      plain: { command: 'node', args: [server] },
      named: { command: process.execPath, args: ['./server.mjs'] },
    };
    const moving = {
      byScript: { command: join(bin, 'moving') },
      byOption: { command: join(bin, 'uv'), args: ['--directory', bin, 'run', './s.py'] },
    };
    const session = await sessionWith(
      { ...working, ...moving, preloading: { command: 'node', args: ['-r', 'preload', server] } },
      'auto',
      root,
      env,
    );
    assert.equal(existsSync(ran) && readFileSync(ran, 'utf8'), false);
    for (const name of Object.keys(working))
      assert.equal(await textOf(session.call(`mcp__${name}__folder`, {})), root, name);
    for (const name of Object.keys(moving))
      assert.equal(await textOf(session.call(`mcp__${name}__folder`, {})), bin, name);
    assert.match(noticesOf(session)[0], /"preloading" is not running.*looked for outside the project/s);
    await session.request('session.delete');
  },
);

test('servers stop once their session has been idle for an hour, and start with its next turn', async () => {
  const own = await Host.start({ flags: hastenedTimers(IDLE_MS) });
  const options = { mcpServers: { a: faulty() } };
  const pidOf = async (session) => (await mcpTools(session)) && Number(await textOf(session.call('mcp__a__pid', {})));
  const [idle, busy] = [await own.session('auto', undefined, options), await own.session('auto', undefined, options)];
  const [first, other] = await Promise.all([idle, busy].map(pidOf));
  await idle.request('session.endTurn', { status: 'completed' });
  own.child.kill('SIGUSR2');
  await until(() => !isRunning(first));
  assert.equal(await pidOf(busy), other);
  assert.equal((await idle.request('mcp.list', options)).servers[0].state, 'stopped');
  assert.ok(isRunning(await pidOf(await idle.begin(options))));

  // The least recently used go when more than eight are idle.
  await busy.request('session.endTurn', { status: 'completed' });
  for (let count = 0; count < 9; count++) {
    assert.ok(isRunning(other));
    const session = await own.session('auto', undefined, { mcpServers: { a: { command: 'no-such-program' } } });
    await session.request('session.endTurn', { status: 'completed' });
  }
  await until(() => !isRunning(other));
});

test("after confined work, a project's server goes on but does not start unasked", needs('a sandbox'), async () => {
  for (const isolated of [false, true]) {
    const { session, root, runs } = await scriptedProject('confined', isolated);
    const trust = () => readProjectServers(root).project.trust;
    assert.ok(await runs());
    await session.bash('echo // >> lib.mjs');
    assert.ok(await runs());
    await session.attempt('mcp__own__die', {}, 'allow');
    assert.ok(!(await runs()));
    assert.match((await session.request('mcp.list')).project.change, /confined agent/);
    assert.equal(trust(), isolated ? 'trusted' : 'changed');
    await session.request('mcp.trust', { trusted: true });
    assert.ok(await runs());
    if (!isolated) continue;
    await session.request('session.endTurn', { status: 'completed' });
    await session.request('session.apply');
    assert.equal(trust(), 'changed');
  }
});

test('a call that a kill cut short is not run again, and its server does not outlive the host', async () => {
  const first = await Host.start();
  const session = await first.session('auto', undefined, { mcpServers: { a: faulty() } });
  await mcpTools(session);
  const daemon = Number(await textOf(session.call('mcp__a__daemon', {})));
  const hung = session.call('mcp__a__hang', {});
  hung.catch(() => {});
  await hung.printed(/0/);
  first.child.kill('SIGKILL');
  await first.exited;
  session.host = await Host.start({ dataDir: first.dataDir });
  const { result } = await session.request('tools.outcome', { callId: hung.callId });
  assert.match(result.text, /may have run/);
  assert.equal(isRunning(daemon), false);
});
