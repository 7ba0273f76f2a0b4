import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { faulty } from '../../support/mcp-servers.js';
import { startModelServer } from '../../support/model-server.js';
import { until } from '../../support/processes.js';
import { startServe } from '../../support/serve.js';
import { makeTree } from '../../support/tree.js';
import { start } from './run-rig.js';

const TOKEN = 'tok_4f9a8b7c6d5e4f3a2b1c';

test('`serve` and `run` read the settings, flags and variables win, and each client has its own servers', async (t) => {
  const model = await startModelServer(({ messages }) =>
    messages.at(-1).role === 'tool'
      ? 'Done.'
      : { calls: ['folder', 'die'].map((name) => ({ name: `mcp__mine__${name}`, args: {} })) },
  );
  t.after(() => model.close());
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the file's own syntax.
  const mine = { ...faulty(), env: { API_TOKEN: '${HF_TOKEN}' } };
  const settings = { model: 'filed', baseUrl: model.baseUrl, thinking: 'low', mode: 'auto', mcpServers: { mine } };
  const config = makeTree({
    'underpin/settings.json': JSON.stringify(settings),
    'more.json': JSON.stringify({ mcpServers: { more: faulty() } }),
  });
  const env = { XDG_CONFIG_HOME: config, HF_TOKEN: TOKEN };
  const server = await startServe({ env, cwd: makeTree({ 'notes.txt': `Bearer ${TOKEN}\n` }) });
  t.after(() => server.stop());
  const lastRequest = () => {
    const { model: name, reasoning_effort, tools } = model.requests.at(-1);
    return [name, reasoning_effort, tools.map((tool) => tool.function.name).filter((tool) => tool.endsWith('__pid'))];
  };

  const client = server.connect({ handshake: { token: server.token, mcpServers: { own: faulty() }, isRemote: false } });
  const { root, permissionMode } = await client.request('app.info', {});
  assert.equal(permissionMode, 'auto');
  await assert.rejects(client.request('session.create', { root, mcpServers: { own: faulty() } }), {
    code: 'FORBIDDEN',
  });
  const { sessionId } = await client.request('session.create', { root });
  const found = await client.request('workspace.search', { sessionId, kind: 'text', query: 'Bearer' });
  assert.match(JSON.stringify(found), /Bearer \[secret\]/);
  const events = [];
  client.follow(sessionId, 0, (event) => events.push(event));
  await until(() => events.length > 0);
  await client.request('queue.add', { sessionId, messageId: 'm', text: 'Try it' });
  await until(() => events.some(({ status }) => status === 'completed'));
  assert.deepEqual(lastRequest(), ['filed', 'low', ['mcp__mine__pid']]);
  assert.match(events.find(({ message }) => message?.role === 'tool').message.content.text, /cache.mcp-servers$/);
  const status = await client.request('mcp.list', { sessionId });
  assert.match(status.servers[0].error, /Out of luck with \[secret\]/);
  assert.ok(!JSON.stringify([found, events, status, model.requests]).includes(TOKEN));

  const flags = ['--data-dir', server.dataDir, '--mode', 'ask', '--thinking', 'off'];
  const args = ['run', 'Try it', ...flags, '--mcp-config', join(config, 'more.json')];
  const ran = await start(t, args, { cwd: root, env: { ...env, UNDERPIN_CHAT_MODEL: 'varied' } }).ended;
  assert.equal(ran.status, 0, ran.stderr);
  assert.match(ran.stderr, /^session \S+ \(ask\)/m);
  assert.deepEqual(lastRequest(), ['varied', 'none', ['mcp__mine__pid', 'mcp__more__pid']]);

  const broken = { XDG_CONFIG_HOME: makeTree({ 'underpin/settings.json': '{"model":' }) };
  const listed = await start(t, ['sessions', '--data-dir', server.dataDir], { env: broken }).ended;
  assert.ok(listed.stdout.includes(sessionId), listed.stderr);
});
