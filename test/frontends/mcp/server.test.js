import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { after, describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { binPath, underpin } from '../../support/cli.js';
import { needs } from '../../support/needs.js';
import { isRunning, until } from '../../support/processes.js';
import { makeTree } from '../../support/tree.js';
import { projectWithServer } from '../../support/trusted-project.js';

const env = { ...process.env, UNDERPIN_MODEL: 'none', UNDERPIN_CACHE_DIR: makeTree() };
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const READ_TOOLS = ['ast_grep', 'find', 'fuzzy_find', 'grep', 'ls', 'outline', 'read', 'semantic_search', 'symbol'];
const clients = [];
after(() => Promise.all(clients.map((client) => client.close())));

/** `roots` is the client's list of folders, which a test may change. */
async function connect(args, { cwd = makeTree(), roots, version, variables, areBare } = {}) {
  const client = new Client(
    { name: 'test', version: '1' },
    {
      capabilities: roots && { roots: { listChanged: true } },
      versionNegotiation: version && { mode: { pin: version } },
    },
  );
  if (roots) {
    client.setRequestHandler('roots/list', () => ({
      roots: roots.map((root) => ({ uri: areBare ? root : pathToFileURL(root).href })),
    }));
  }
  const command = {
    command: process.execPath,
    args: [binPath, 'mcp', ...args],
    cwd,
    env: { ...env, ...variables },
    stderr: 'ignore',
  };
  await client.connect(new StdioClientTransport(command));
  clients.push(client);
  const call = async (name, args, options) => {
    const { content, isError } = await client.callTool({ name, arguments: args }, options);
    return { text: content[0].text, content, isError };
  };
  return { client, call };
}

describe('with named roots', async () => {
  const outside = makeTree({ 'secret.txt': 'needle of the outside\n' });
  const root = makeTree({
    'src/retry.js': 'export function retryWithBackoff() {\n  return "needle";\n}\n',
    'pixel.png': Buffer.from(PIXEL, 'base64'),
  });
  const second = makeTree({ 'lib/other.txt': 'needle of the second\n' });
  symlinkSync(outside, join(root, 'out'));
  const { client, call } = await connect([root, second], { roots: [outside] });

  test('only the read tools are listed, with schemas and annotations', async () => {
    const { tools } = await client.listTools();
    assert.deepEqual(tools.map(({ name }) => name).sort(), READ_TOOLS);
    for (const { annotations } of tools) {
      assert.deepEqual(annotations, { readOnlyHint: true, destructiveHint: false, openWorldHint: false });
    }
    assert.deepEqual(tools.find(({ name }) => name === 'grep').inputSchema.required, ['pattern']);
  });

  test('a tool that is not allowed does nothing, and names the flag', async () => {
    assert.match((await call('write', { path: 'new.txt', content: '' })).text, /--allow write/);
    assert.match((await call('bash', { command: 'touch new.txt' })).text, /--allow execute/);
    assert.equal(existsSync(join(root, 'new.txt')), false);
    await assert.rejects(call('nothing', {}), /There is no tool "nothing"/);
  });

  test("a search sees another process's last write, and names the roots that it left out", async () => {
    writeFileSync(join(root, 'fresh.txt'), 'fresh needle\n');
    const { text } = await call('grep', { pattern: 'needle' });
    assert.match(text, /fresh\.txt.*fresh needle.*src\/retry\.js/s);
    assert.doesNotMatch(text, /of the/);
    assert.ok(text.endsWith(`Give as path: ${second}]`));
  });

  test("another root's results have paths that the next call can use", async () => {
    const path = `../${basename(second)}/lib/other.txt`;
    const searches = { grep: { pattern: 'needle' }, find: { pattern: '*.txt' }, fuzzy_find: { query: 'other' } };
    for (const [name, args] of Object.entries(searches)) {
      assert.ok((await call(name, { ...args, path: second })).text.includes(path), name);
    }
    await until(async () => (await call('semantic_search', { query: 'needle', path: second })).text.includes(path));
    assert.match((await call('read', { path })).text, /needle of the second/);
  });

  test("a path outside is refused, through links too, and the client's roots add nothing", async () => {
    for (const folder of [outside, `../${basename(outside)}`, 'out']) {
      for (const result of [
        await call('read', { path: `${folder}/secret.txt` }),
        await call('grep', { pattern: 'needle', path: folder }),
        await call('ls', { path: folder }),
      ]) {
        assert.equal(result.isError, true);
        assert.match(result.text, /outside/);
        assert.doesNotMatch(result.text, /needle/);
      }
    }
    assert.doesNotMatch((await call('fuzzy_find', { query: 'secre' })).text, /secret\.txt/);
  });

  test('an image comes as an image, and a bad argument as a result for the model', async () => {
    const { content } = await call('read', { path: 'pixel.png' });
    assert.deepEqual(content[1], { type: 'image', data: PIXEL, mimeType: 'image/png' });
    const { text, isError } = await call('grep', { patern: 'x' });
    assert.equal(isError, true);
    assert.match(text, /pattern/);
  });
});

describe('with --allow write,execute', async () => {
  const root = makeTree({ 'sub/': '' });
  const { client, call } = await connect(['--allow', 'write,execute'], { cwd: root, roots: [root, makeTree()] });

  test('the other tools are listed as destructive', async () => {
    const others = (await client.listTools()).tools.filter(({ annotations }) => annotations.destructiveHint);
    assert.deepEqual(others.map(({ name }) => name).sort(), ['ast_edit', 'bash', 'edit', 'job', 'write']);
    assert.ok(others.every(({ annotations }) => !annotations.readOnlyHint));
  });

  test("writes reach the first root, also git's data, and the shell remembers", async () => {
    assert.match((await call('write', { path: '.git/info/exclude', content: '' })).text, /^Created/);
    await call('write', { path: 'sub/a.txt', content: 'one\n' });
    await call('edit', { path: 'sub/a.txt', edits: [{ oldText: 'one', newText: 'two' }] });
    await call('bash', { command: 'cd sub; name=a.txt' });
    assert.match((await call('bash', { command: 'cat $name' })).text, /^two/);
  });

  test('a command reports its output as progress, and a cancellation ends its processes', async () => {
    const controller = new AbortController();
    const reports = [];
    const options = { signal: controller.signal, onprogress: (report) => reports.push(report) };
    const running = call('bash', { command: `sh -c 'echo $$; exec sleep 60'` }, options);
    const pid = Number((await until(() => reports.find(({ message }) => message))).message);
    assert.ok(isRunning(pid));
    controller.abort();
    await assert.rejects(running);
    await until(() => !isRunning(pid));
    assert.match((await call('bash', { command: 'echo $name' })).text, /^a\.txt/);
  });

  test('the file of a long output can be read and searched, and goes with the server', async () => {
    const [, path] = /all of it in (.*)\]$/.exec((await call('bash', { command: 'seq 3000' })).text);
    assert.match((await call('read', { path, limit: 1 })).text, /^1\n/);
    assert.match((await call('grep', { path, pattern: '^77$' })).text, /\n77: 77$/);
    await client.close();
    await until(() => !existsSync(path));
  });
});

describe('with --allow write, in the folder that it started in', async () => {
  const root = makeTree({ 'hooks/': '', '.git/config': 'a', 'cache/models/mine.txt': 'needle' });
  execFileSync('git', ['init', '--quiet', '--bare', join(root, 'bare')]);
  symlinkSync('.git', join(root, 'alias'));
  symlinkSync('../hooks', join(root, '.git/hooks'));
  const variables = { UNDERPIN_CACHE_DIR: join(root, 'cache') };
  const { client, call } = await connect(['--allow', 'write'], { cwd: root, variables });

  test('the instructions say when to prefer the tools that are served, and name no other', () => {
    const instructions = client.getInstructions();
    assert.match(instructions, /^Prefer these tools to your built-in.*ast_edit.*semantic_search/s);
    assert.doesNotMatch(instructions, /bash/);
    assert.ok(instructions.length < 2000);
  });

  test("git's data can be read, but not written, however it is reached", async () => {
    for (const path of ['.git/hooks/pre-commit', 'alias/new', 'bare/hooks/update', 'sub/.git']) {
      assert.match((await call('write', { path, content: '' })).text, /git's own data.*--allow execute/);
      assert.ok(!existsSync(join(root, path)), path);
    }
    assert.match((await call('write', { file_path: '.git/hooks/a', content: '' })).text, /git's own data/);
    assert.equal((await call('edit', { path: '.git/config', oldText: 'a', newText: 'b' })).isError, true);
    assert.equal((await call('read', { path: '.git/config' })).text, 'a');
    assert.match((await call('write', { path: '.gitignore', content: '' })).text, /^Created/);
  });

  test('the cache folder counts as outside', async () => {
    assert.match((await call('write', { path: 'cache/models/a', content: '' })).text, /outside/);
    assert.match((await call('read', { path: 'cache/models/mine.txt' })).text, /outside/);
    assert.equal((await call('grep', { pattern: 'needle' })).text, 'No matches.');
    assert.doesNotMatch((await call('fuzzy_find', { query: 'cache' })).text, /cache\//);
  });
});

test('after a change of roots, the next command says that its shell is new', async () => {
  const roots = [makeTree()];
  const { client, call } = await connect(['--allow', 'execute'], { roots });
  assert.equal((await call('bash', { command: 'a=1; echo $a' })).text, '1\n');
  roots.push(makeTree());
  await client.sendRootsListChanged();
  assert.match((await call('bash', { command: 'echo "<$a>"' })).text, /^<>\n\[This is a new shell/);
});

for (const version of [undefined, '2026-07-28']) {
  test(`the client's roots are served, and followed as they change (${version ?? 'handshake'} protocol)`, async () => {
    const [first, second] = ['first', 'second'].map((name) =>
      join(makeTree({ [`é ${name}/a.txt`]: name }), `é ${name}`),
    );
    const roots = [join(first, 'gone'), first];
    const { client, call } = await connect([], { roots, version });
    const change = async (...folders) => {
      roots.splice(0, Infinity, ...folders);
      if (!version) await client.sendRootsListChanged();
    };
    assert.match((await call('read', { path: 'a.txt' })).text, /first/);
    await change(second);
    assert.match((await call('read', { path: 'a.txt' })).text, /second/);
    assert.equal((await call('read', { path: join(first, 'a.txt') })).isError, true);
    await change(join(first, 'gone'));
    assert.match((await call('ls', {})).text, /No folder is served/);
  });

  test(`a root may be a bare path, which is not read as a URL (${version ?? 'handshake'} protocol)`, async () => {
    const root = join(makeTree({ 'a%20b #c/a.txt': 'found' }), 'a%20b #c');
    const { call } = await connect([], { roots: ['relative', root], version, areBare: true });
    assert.equal((await call('read', { file_path: 'a.txt' })).text, 'found');
  });
}

test('the home folder is not served unless it is named, even if HOME is a link', async () => {
  const [cwd, HOME] = [makeTree(), join(makeTree(), 'home')];
  symlinkSync(cwd, HOME);
  const { call } = await connect([], { cwd, variables: { HOME } });
  assert.match((await call('ls', {})).text, /No folder is served/);
});

for (const [how, stop] of Object.entries({
  'its input closes': (child) => child.stdin.end(),
  'it gets SIGTERM': (child) => child.kill(),
})) {
  test(`it prints only protocol, and exits with its commands when ${how}`, async () => {
    const root = makeTree();
    const child = spawn(process.execPath, [binPath, 'mcp', '--allow', 'execute', root], { env });
    let output = '';
    child.stdout.on('data', (chunk) => (output += chunk));
    const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    const bash = (id, command) => send({ id, method: 'tools/call', params: { name: 'bash', arguments: { command } } });
    const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
    send({ id: 1, method: 'initialize', params });
    send({ method: 'notifications/initialized' });
    child.stdin.write('not JSON\n');
    const sleeper = `sh -c 'echo $$ >> pids; exec sleep 60'`;
    bash(2, `echo stray | tee /dev/stdout /dev/stderr; cat /dev/stdin; ${sleeper} &`);
    await until(() => output.includes('"id":2'));
    bash(3, sleeper);
    const file = join(root, 'pids');
    const pids = await until(
      () =>
        existsSync(file) &&
        readFileSync(file, 'utf8')
          .match(/^(\d+)\n(\d+)\n/)
          ?.slice(1),
    );
    stop(child);
    assert.deepEqual(await once(child, 'close'), [0, null]);
    assert.deepEqual(pids.filter(isRunning), []);
    for (const line of output.trimEnd().split('\n')) assert.equal(JSON.parse(line).jsonrpc, '2.0');
  });
}

test('a bad root or kind is an error that names it', () => {
  const root = makeTree({ file: '' });
  for (const [args, message] of [
    [[join(root, 'gone')], /"[^"]*gone" cannot be served/],
    [[join(root, 'file')], /it is not a folder/],
    [['--allow', 'all'], /Give write, execute or both/],
  ]) {
    const { status, stdout, stderr } = underpin(['mcp', ...args], { env });
    assert.deepEqual({ status, stdout }, { status: 2, stdout: '' });
    assert.match(stderr, message);
  }
});

test('--no-semantic leaves out the tool and its index', async () => {
  const cacheDir = makeTree();
  const { client, call } = await connect([makeTree({ 'a.txt': 'needle\n' }), '--no-semantic'], {
    variables: { UNDERPIN_CACHE_DIR: cacheDir },
  });
  assert.ok(!(await client.listTools()).tools.some(({ name }) => name === 'semantic_search'));
  assert.doesNotMatch(client.getInstructions(), /semantic/);
  await assert.rejects(call('semantic_search', { query: 'needle' }), /no tool/);
  const stored = () => readdirSync(cacheDir, { recursive: true });
  await until(() => stored().some((name) => name.endsWith('.index')));
  await call('grep', { pattern: 'needle' });
  await client.close();
  assert.deepEqual(
    stored().filter((name) => name.includes('semantic')),
    [],
  );
});

test('it warns when queries take a slow path', async (t) => {
  const options = { env: { ...env, UNDERPIN_NATIVE: '0' }, stdio: ['pipe', 'ignore', 'pipe'] };
  const server = spawn(process.execPath, [binPath, 'mcp', '--no-semantic', makeTree({ a: '' })], options);
  t.after(() => server.stdin.end());
  let warnings = '';
  server.stderr.on('data', (bytes) => {
    warnings += bytes;
  });
  await until(() => warnings.includes('so each query checks the files'));
  assert.equal(warnings.match(/Native calls are off: UNDERPIN_NATIVE is 0/g).length, 1);
});

test('--confine holds bash and the file tools to the sandbox, with no way to ask', needs('a sandbox'), async () => {
  const [root, second, outside] = [makeTree({ '.vscode/a.js': 'f(1);\n', 'b.js': 'f(2);\n' }), makeTree(), makeTree()];
  const { client, call } = await connect(['--confine', '--no-semantic', root, second]);
  const bash = (await client.listTools()).tools.find(({ name }) => name === 'bash');
  assert.deepEqual(Object.keys(bash.inputSchema.properties), ['command', 'timeout', 'background']);
  const { text } = await call('bash', { command: `touch made ${second}/made ${outside}/made` });
  assert.match(text, /Read-only.*The sandbox may have stopped this.*ask the user to run it/s);
  for (const wish of [{ outsideSandbox: true }, { allowHosts: ['registry.test'] }])
    assert.match((await call('bash', { command: `touch ${outside}/made`, ...wish })).text, /did not run/);
  assert.deepEqual(
    [root, second, outside].map((folder) => existsSync(join(folder, 'made'))),
    [true, true, false],
  );

  for (const path of ['.envrc', '.git/hooks/pre-commit'])
    assert.match((await call('write', { path, content: 'x' })).text, /sandbox.*Nothing was written/);
  const rewrite = { pattern: 'f($A)', rewrite: 'g($A)', path: '.vscode', apply: true };
  assert.match((await call('ast_edit', rewrite)).text, /the sandbox guards it/);
  assert.equal((await call('ast_edit', { ...rewrite, path: 'b.js' })).isError, false);
  assert.deepEqual(
    ['.vscode/a.js', 'b.js'].map((path) => readFileSync(join(root, path), 'utf8')),
    ['f(1);\n', 'g(2);\n'],
  );
});

test("work under --confine ends the trust in the project's MCP servers", needs('a sandbox'), async () => {
  const { root, trust, isTrusted } = projectWithServer(env.HOME);
  const { call } = await connect(['--confine', '--no-semantic', makeTree(), root]);
  trust();
  await call('read', { path: join(root, 'lib.mjs') });
  assert.ok(isTrusted());
  await call('bash', { command: `echo // >> ${root}/lib.mjs` });
  assert.ok(!isTrusted());
});
