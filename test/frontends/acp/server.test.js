import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { everythingOverHttp } from '../../support/http-mcp-server.js';
import { everything, faulty } from '../../support/mcp-servers.js';
import { startModelServer } from '../../support/model-server.js';
import { needs } from '../../support/needs.js';
import { isRunning, until } from '../../support/processes.js';
import { scratchEnv } from '../../support/serve.js';
import { makeTree, writeFiles } from '../../support/tree.js';
import { bash, gate, never, start } from '../cli/run-rig.js';
import { startEditor } from './editor.js';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const LINES = Array.from({ length: 20 }, (_, at) => `line ${at + 1}\r\n`).join('');

const replies = [];
const model = await startModelServer(() => replies.shift() ?? 'Done.');
const settings = { model: 'm', baseUrl: model.baseUrl, contextWindow: 100_000, vision: true, thinking: 'high' };
const home = makeTree();
const setSettings = (value) => writeFiles(home, { '.config/underpin/settings.json': JSON.stringify(value) });
setSettings(settings);
const options = { env: scratchEnv(home), args: ['--data-dir', join(home, 'data')] };
const editor = await startEditor(options);
after(async () => {
  assert.equal(await editor.stop(), 0);
  await model.close();
});

test('a reply streams, with the model and the thinking level of the settings', async () => {
  const { protocolVersion, agentCapabilities } = editor.greeting;
  assert.deepEqual([protocolVersion, agentCapabilities.loadSession], [1, true]);
  const session = await editor.open(makeTree());
  const rest = gate();
  replies.push({ thinking: 'Hmm.', text: ['Hel', rest.opened, 'lo'] });
  const answered = session.prompt('Greet me');
  await session.shown(/Hel/);
  await assert.rejects(session.prompt('Again'), /still answering/);
  rest.open();
  assert.equal(await answered, 'end_turn');
  assert.deepEqual([session.text(), session.text('agent_thought_chunk')], ['Hello', 'Hmm.']);
  assert.deepEqual(session.of('user_message_chunk'), []);
  assert.deepEqual(session.of('usage_update'), [{ sessionUpdate: 'usage_update', used: 120, size: 100_000 }]);
  assert.equal(model.requests.at(-1).reasoning_effort, 'high');
  await session.shown(/"title":"Greet me"/);

  replies.push({ text: 'So', finishReason: 'length' }, { status: 400, error: 'No such model' });
  assert.equal(await session.prompt('Go on'), 'max_tokens');
  await assert.rejects(session.prompt('And?'), /The turn failed: .*No such model/);
});

test('an edit asks with its diff, a denied command does not run, and a loaded session shows it all again', async (t) => {
  const root = makeTree({ 'a.txt': LINES });
  const path = join(root, 'a.txt');
  const session = await editor.open(root);
  const edit = { name: 'edit', args: { path: 'a.txt', edits: [{ oldText: 'line 10', newText: 'ten' }] } };
  const write = { name: 'write', args: { path: 'new.txt', content: 'no end' } };
  replies.push({ text: 'First. ', calls: [{ name: 'read', args: { path: 'a.txt', offset: 5 } }, edit, write] });
  replies.push({ calls: [bash('touch ran')] });
  session.answers.push('allow-session', 'deny');
  assert.equal(await session.prompt('Change it'), 'end_turn');

  const diff = { type: 'diff', path, oldText: LINES, newText: LINES.replace('line 10', 'ten') };
  const [read, edited, written, denied] = session.calls();
  assert.equal(session.requests.length, 2);
  assert.equal(session.requests[0].toolCall.toolCallId, edited.toolCallId);
  assert.deepEqual(session.requests[0].toolCall.content[1], diff);
  assert.match(session.requests[1].toolCall.content[1].content.text, /touch ran/);
  assert.deepEqual([read.kind, read.title, read.locations], ['read', 'read a.txt', [{ path, line: 5 }]]);
  assert.deepEqual([edited.status, edited.content[0], edited.locations], ['completed', diff, [{ path, line: 10 }]]);
  assert.deepEqual(written.content[0], { type: 'diff', path: join(root, 'new.txt'), oldText: null, newText: 'no end' });
  assert.deepEqual([denied.kind, denied.status, existsSync(join(root, 'ran'))], ['execute', 'failed', false]);
  assert.equal(readFileSync(path, 'utf8'), diff.newText);

  const second = await startEditor({ ...options, clientCapabilities: { session: { compaction: {} } } });
  t.after(() => second.stop());
  const loaded = second.sessionOf(session.sessionId);
  const { sessions } = await second.agent.request('session/list', { cwd: root });
  assert.deepEqual(
    sessions.map(({ sessionId, title }) => [sessionId, title]),
    [[session.sessionId, 'Change it']],
  );
  await assert.rejects(loaded.request('session/load', { cwd: home, mcpServers: [] }), /The session works in/);
  await loaded.request('session/load', { cwd: root, mcpServers: [] });
  assert.deepEqual([loaded.text('user_message_chunk'), loaded.text()], ['Change it', 'First. Done.']);
  const outline = (one) => one.calls().map(({ toolCallId, status, locations }) => [toolCallId, status, locations]);
  assert.deepEqual(outline(loaded), outline(session));
  assert.match(loaded.calls()[1].content[0].newText, /^line 7\r\n.*\nten\r\n.*line 13\r\n$/s);

  await loaded.prompt('/diff');
  assert.match(loaded.text(), /```diff\n.*\n\+ten\n/s);
  await loaded.prompt('/undo');
  assert.equal(readFileSync(path, 'utf8'), LINES);
  assert.match(loaded.text(), /undid|undone/i);
  await loaded.prompt('/redo');
  assert.equal(readFileSync(path, 'utf8'), diff.newText);
  await loaded.prompt('What did I ask?');
  assert.match(JSON.stringify(model.requests.at(-1).messages), /Change it/);
  await session.shown(/What did I ask/);

  // An editor that leaves takes its running command with it.
  await loaded.request('session/set_mode', { modeId: 'auto' });
  await session.shown(/"currentModeId":"auto"/);
  replies.push({ calls: [bash("sh -c 'echo pid $$; exec sleep 600'")] });
  loaded.prompt('Wait').catch(() => {});
  await loaded.shown(/pid \d+/);
  assert.equal(await second.stop(), 0);
  await until(() => !isRunning(Number(/pid (\d+)/.exec(JSON.stringify(loaded.updates))[1])));
});

test('a cancellation ends a reply and withdraws a question, and the next prompt may follow at once', async () => {
  const session = await editor.open(makeTree());
  replies.push({ text: ['Long', never] }, { calls: [bash('touch ran')] });
  const first = session.prompt('Talk');
  await session.shown(/Long/);
  await session.cancel();
  const second = session.prompt('Run');
  assert.equal(await first, 'cancelled');
  const { signal } = await until(() => session.requests[0]);
  await session.cancel();
  assert.equal(await second, 'cancelled');
  await until(() => signal.aborted);
  assert.deepEqual([session.text(), session.calls()[0].status], ['Long', 'failed']);

  const early = session.prompt('Never mind');
  await session.cancel();
  assert.equal(await early, 'cancelled');
});

test("images, mentions and the editor's MCP servers reach the model, in the mode of the settings", async () => {
  setSettings({ ...settings, mode: 'auto', mcpServers: { broken: { command: 'no-such-program' } } });
  const root = makeTree();
  const env = [{ name: 'API_TOKEN', value: 'the-editors-token' }];
  const session = await editor.open(root, [{ name: 'ref', ...everything, env }]).finally(() => setSettings(settings));
  assert.equal(session.opened.modes.currentModeId, 'auto');
  replies.push({ calls: ['get-env', 'get-tiny-image'].map((name) => ({ name: `mcp__ref__${name}`, args: {} })) });
  const uri = pathToFileURL(join(root, 'é b.js')).href;
  await session.prompt(
    'Compare',
    { type: 'resource_link', name: 'b', uri },
    ' with ',
    { type: 'resource', resource: { uri: `${uri}#L1:2`, text: 'unsaved ``` text' } },
    { type: 'image', mimeType: 'image/png', data: PIXEL },
  );
  const [text, image] = model.requests
    .at(-1)
    .messages.find(({ role }) => role === 'user')
    .content.slice(-2);
  const name = join(root, 'é b.js');
  assert.equal(
    text.text,
    `Compare ${name} with ${name}#L1:2\n\n${name}#L1:2:\n\`\`\`\`\nunsaved \`\`\` text\n\`\`\`\``,
  );
  assert.equal(image.image_url.url, `data:image/png;base64,${PIXEL}`);
  assert.match(model.requests.at(-1).messages[0].content, /The MCP server "ref" says of its tools:\n\n# Everything/);
  const [variables, picture] = session.calls();
  assert.match(variables.content[0].content.text, /"API_TOKEN": "\[secret\]"/);
  assert.equal(picture.content.at(-1).content.type, 'image');
  assert.match(session.text(), /> The MCP server "broken" is not running/);

  const { configOptions } = await session.request('session/set_config_option', { configId: 'mode', value: 'ask' });
  assert.equal(configOptions[0].currentValue, 'ask');
  replies.push({ calls: [{ name: 'mcp__ref__echo', args: { message: 'hi' } }] });
  session.answers.push('allow');
  await session.prompt('Echo');
  assert.match(session.requests[0].toolCall.content[1].content.text, /"message": "hi"/);
  assert.match(session.calls()[2].content[0].content.text, /Echo: hi/);

  replies.push('The gist.');
  assert.equal(await session.prompt('/compact keep the names'), 'end_turn');
  assert.match(session.text(), /summary in place of the older messages:\*\*\n\nThe gist\./);
  await session.prompt('/servers');
  assert.match(session.text(), /- ref: ready, tools: \d+/);
});

test("an MCP call's title says that it ran outside the sandbox, in confined alone", needs('a sandbox'), async () => {
  const session = await editor.open(makeTree(), [{ name: 'own', ...faulty(), env: [] }]);
  for (const modeId of ['ask', 'confined']) {
    await session.request('session/set_mode', { modeId });
    replies.push({ calls: [{ name: 'mcp__own__pid', args: {} }] });
    session.answers.push('allow');
    await session.prompt('Call');
  }
  assert.deepEqual(
    session.calls().map(({ title }) => title),
    ['mcp__own__pid', '[outside the sandbox] mcp__own__pid'],
  );
  await session.request('session/delete');
});

test("the editor's servers at an address get their headers, over both transports, also in a loaded session", async (t) => {
  const token = 'tok_4f9a8b7c6d5e4f3a2b1c';
  const { url } = await everythingOverHttp(t, token);
  const headers = [{ name: 'Authorization', value: `Bearer ${token}` }];
  const servers = [
    { type: 'http', name: 'web', url, headers },
    { type: 'sse', name: 'older', url: url.replace(/mcp$/, 'sse'), headers },
    { type: 'http', name: 'keyless', url, headers: [] },
  ];
  const root = makeTree();
  const session = await editor.open(root, servers);
  const echo = async (name) => {
    replies.push({ calls: [{ name: `mcp__${name}__echo`, args: { message: `hi ${btoa(token)}` } }] });
    session.answers.push('allow');
    await session.prompt('Echo');
    return session.calls().at(-1).content[0].content.text;
  };
  for (const name of ['web', 'older']) assert.match(await echo(name), /Echo: hi \[secret]/);
  assert.match(session.text(), /"keyless" is not running.*HTTP 401/);
  await session.request('session/load', { cwd: root, mcpServers: [{ ...servers[0], name: 'renamed' }] });
  assert.match(await echo('renamed'), /Echo: hi/);
  assert.ok(!model.requests.at(-1).tools.some((tool) => tool.function.name.startsWith('mcp__web__')));
  await session.request('session/delete');
});

test('a loaded session that is isolated says where its work goes', async (t) => {
  const cwd = makeTree({ a: '' });
  await start(t, ['run', 'Hello', '--isolated', ...options.args], { cwd, env: options.env }).ended;
  const [{ sessionId }] = (await editor.agent.request('session/list', { cwd })).sessions;
  const loaded = editor.sessionOf(sessionId);
  await loaded.request('session/load', { cwd, mcpServers: [] });
  await loaded.shown(/is isolated in .*underpin sessions apply/);
});

test('a request that cannot be met says why', async () => {
  const session = await editor.open(makeTree());
  await assert.rejects(session.prompt(' '), { code: -32602, message: /The prompt is empty/ });
  await assert.rejects(session.prompt({ type: 'audio', mimeType: 'audio/wav', data: '' }), /cannot have audio/);
  await assert.rejects(session.prompt({ type: 'image', mimeType: 'image/png', data: 'AAAA' }), /Image 1 is not a PNG/);
  await assert.rejects(session.request('session/set_mode', { modeId: 'yolo' }), /The modes are ask, /);
  await assert.rejects(editor.open('relative'), /cwd must be absolute/);
  await assert.rejects(editor.open(join(home, 'none')), /none/);
  await session.request('session/delete');
  await assert.rejects(session.prompt('Hello'), { code: -32002 });
  await assert.rejects(session.request('session/load', { cwd: home, mcpServers: [] }), { code: -32002 });
  setSettings({});
  await assert.rejects(editor.open(home), /No model is configured/);
  setSettings({ modle: 'm' });
  await assert.rejects(editor.open(home), /settings\.json: There is no setting "modle"/);
});
