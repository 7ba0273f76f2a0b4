// Turns with the real host and the real sidecar, against a scripted model.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { NO_MODEL_HELP } from '../../../dist/sessions/protocol/errors.js';
import { has } from '../../support/needs.js';
import { isRunning, until } from '../../support/processes.js';
import { makeTree } from '../../support/tree.js';
import { textOf } from './client.js';
import { linesIn, openScriptedFolder, pidPrinted, waitingCommand } from './folder.js';

const KEY = 'sk-test-0123456789abcdef';
const root = makeTree({ 'a.txt': 'alpha\n' });
const never = () => new Promise(() => {});
const bash = (command, id) => ({ name: 'bash', args: { command }, id });
/** By the text of the latest prompt: the replies still to give. */
const scripts = new Map();
process.env.OPENAI_API_KEY = KEY;
const { server, model, folder, client } = await openScriptedFolder(
  ({ messages }) => {
    const { content } = messages.findLast(({ role }) => role === 'user');
    return scripts.get(content[0].text ?? content)?.shift() ?? 'Done.';
  },
  { apiKey: KEY },
);

function start(sessionId, replies, more) {
  const text = `Prompt ${scripts.size}`;
  scripts.set(text, replies);
  return client.start(sessionId, text, more);
}

test('with no model a turn is refused with help, and no sidecar starts', async () => {
  const other = await folder.connect({});
  const sessionId = await other.newSession(root);
  await assert.rejects(other.start(sessionId), { code: 'NO_MODEL', message: NO_MODEL_HELP });
  assert.deepEqual((await other.stored(sessionId)).turns, []);
  assert.deepEqual(folder.pids('agent'), []);
});

test('a turn streams in order, is stored, and gives the session its title', async () => {
  const sessionId = await client.newSession(root);
  scripts.set('\n  What is\tin a.txt?\nThanks', [
    { text: ['Let me ', 'look.'], calls: [{ name: 'read', args: { path: 'a.txt' } }] },
    { text: ['It says ', 'alpha.'] },
  ]);
  await client.run(sessionId, '\n  What is\tin a.txt?\nThanks');
  const events = client.events.filter((event) => event.sessionId === sessionId);
  assert.deepEqual(
    events.map(({ type, status, text, message }) => status ?? text ?? message?.role ?? type),
    [
      'synced',
      'running',
      'user',
      'Let me ',
      'look.',
      'assistant',
      'tool',
      'It says ',
      'alpha.',
      'assistant',
      'completed',
    ],
  );
  const { session, messages, turns } = await client.stored(sessionId);
  assert.deepEqual(client.messagesOf(sessionId), messages);
  assert.match(textOf(messages[2]), /alpha/);
  assert.deepEqual(turns, [{ turnId: messages[0].turnId, status: 'completed' }]);
  assert.equal(session.title, 'What is in a.txt?');
  await client.run(sessionId, 'Another');
  assert.equal((await client.stored(sessionId)).session.title, 'What is in a.txt?');
  assert.match(JSON.stringify(server.requests.at(-1).messages), /Let me look.*alpha.*It says alpha.*Another/);
});

test('each connection has its own model and root, from its first handshake', async () => {
  const other = await folder.connect({ model: { ...model, id: 'other' }, root });
  await other.request('app.handshake', { protocolVersion: 1, model, root: '/' });
  const { version, ...info } = await other.request('app.info');
  assert.deepEqual(info, { model: 'other', root });
  await other.run(await other.newSession(root));
  await client.run(await client.newSession(root));
  assert.deepEqual(
    server.requests.slice(-2).map((request) => request.model),
    ['other', 'm'],
  );
});

test('a key reaches the provider, and no child, command, file or client', async () => {
  const sessionId = await client.newSession(root);
  const turn = await start(sessionId, [{ calls: [bash('env')] }, { status: 401, error: `Bad key ${KEY}` }]);
  const { status, error } = await client.end(turn);
  assert.equal(status, 'failed');
  assert.match(error, /Bad key/);
  assert.equal(server.requests.at(-1).headers.authorization, `Bearer ${KEY}`);
  const files = readdirSync(folder.dataDir, { recursive: true }).map((name) => join(folder.dataDir, name));
  const texts = [
    // Closing a lock's file would release the lock that this process holds.
    ...files.filter((path) => statSync(path).isFile() && !path.endsWith('.lock')),
    ...(has('/proc') ? ['host', 'agent'] : []).map((child) => `/proc/${folder.pid(child)}/environ`),
  ].map((path) => readFileSync(path, 'latin1'));
  texts.push(JSON.stringify([client.events, folder.warnings, await client.request('app.info')]));
  assert.deepEqual(
    texts.filter((text) => text.includes(KEY)),
    [],
  );
});

test('the same message sent twice, at once or later, is one turn', async () => {
  const sessionId = await client.newSession(root);
  const other = await folder.connect();
  const requests = server.requests.length;
  const send = (sender) => sender.start(sessionId, 'Once', { messageId: 'same' });
  const [turn, ...others] = await Promise.all([client, other, client].map(send));
  await client.end(turn);
  assert.deepEqual([...others, await send(other)], [turn, turn, turn]);
  assert.deepEqual(await client.outline(sessionId), ['user: Once', 'assistant: Done.']);
  assert.equal(server.requests.length, requests + 1);

  const next = await start(sessionId, [{ text: [never] }]);
  assert.deepEqual(await send(client), turn);
  await assert.rejects(client.start(sessionId), { code: 'TURN_OPEN' });
  await client.request('turn.abort', next);
  await client.end(next);
});

test("a relative root is taken from the connection's own", async () => {
  const own = makeTree({ 'sub/a.txt': '' });
  const other = await folder.connect({ root: own });
  assert.equal((await other.stored(await other.newSession('sub'))).session.root, join(own, 'sub'));
});

test("a turn's mode can tighten its session's, and cannot loosen it", async () => {
  for (const [ofSession, ofTurn] of [
    ['auto', 'ask'],
    ['ask', 'auto'],
  ]) {
    const sessionId = await client.newSession(root, { permissionMode: ofSession });
    const turn = await start(sessionId, [{ calls: [bash('true')] }], { permissionMode: ofTurn });
    const { request } = await client.event({ ...turn, type: 'permission' });
    await client.request('permissions.resolve', { requestId: request.requestId, decision: 'deny' });
    await client.end(turn);
  }
});

test("forty calls that wait for permission block neither their answers nor another session's reads", async () => {
  const read = (path) => ({ name: 'read', args: { path } });
  const outside = join(makeTree({ 'b.txt': 'beta\n' }), 'b.txt');
  const [waiting, other] = [await client.newSession(root), await client.newSession(root)];
  const turn = await start(waiting, [{ calls: Array(40).fill(read(outside)) }]);
  const questions = () => client.events.filter(({ type, turnId }) => type === 'permission' && turnId === turn.turnId);
  await until(() => questions().length === 40);
  await client.end(await start(other, [{ calls: [read('a.txt')] }]));
  assert.match((await client.outline(other))[2], /alpha/);
  for (const { request } of questions()) {
    await client.request('permissions.resolve', { requestId: request.requestId, decision: 'allow' });
  }
  await client.end(turn);
  assert.equal((await client.outline(waiting)).filter((line) => /beta/.test(line)).length, 40);
});

test('a reply with no text is pointed out', async () => {
  const turn = await start(await client.newSession(root), [{ thinking: 'Hm.', text: ' ' }]);
  assert.equal((await client.end(turn)).status, 'completed');
  assert.equal((await client.event({ ...turn, type: 'notice' })).text, "The model's reply has no text.");
});

test('a provider that reuses a call id has each call run and answered', async () => {
  const place = makeTree();
  const sessionId = await client.newSession(place);
  const call = (word) => bash(`echo ${word} | tee -a runs`, 'call_0');
  await client.end(await start(sessionId, [{ calls: [call('one')] }, { calls: [call('two')] }]));
  assert.deepEqual(linesIn(join(place, 'runs')), ['one', 'two']);
  const results = client.messagesOf(sessionId).filter(({ role }) => role === 'tool');
  assert.deepEqual(
    results.map((message) => textOf(message).trim()),
    ['one', 'two'],
  );
});

test('U+2028, NUL and lone surrogates pass through unchanged', async () => {
  const text = 'a\u2028b\u2029c\0d\ud800e\udc00';
  const sessionId = await client.newSession(root, { title: 'Odd' });
  const turn = await client.start(sessionId, text);
  await client.end(turn);
  await client.end(await start(sessionId, [text]));
  const { messages } = await client.stored(sessionId);
  assert.deepEqual([messages[0], messages[3]].map(textOf), [text, text]);
  assert.deepEqual(client.messagesOf(sessionId), messages);
});

test('an abort during the reply keeps its text, and leaves other sessions running', async () => {
  const [first, second] = [await client.newSession(root), await client.newSession(root)];
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const stopped = await start(first, [{ text: ['So far', never] }]);
  const spared = await start(second, [{ text: ['One', () => held, ' two'] }]);
  for (const turn of [stopped, spared]) await client.event({ ...turn, type: 'delta' });
  await client.request('turn.abort', { ...spared, sessionId: first });
  await client.request('turn.abort', stopped);
  assert.equal((await client.end(stopped)).status, 'aborted');
  assert.equal((await client.outline(first))[1], 'assistant: So far');
  release();
  assert.equal((await client.end(spared)).status, 'completed');
  assert.equal((await client.outline(second))[1], 'assistant: One two');
});

test('an abort while permission is asked runs nothing', async () => {
  const place = makeTree();
  const sessionId = await client.newSession(place);
  const turn = await start(sessionId, [{ calls: [bash('echo ran > runs')] }], { permissionMode: 'ask' });
  const { request } = await client.event({ ...turn, type: 'permission' });
  await client.request('turn.abort', turn);
  assert.equal((await client.end(turn)).status, 'aborted');
  assert.equal((await client.event({ type: 'permission.resolved', requestId: request.requestId })).decision, 'deny');
  assert.deepEqual(
    client.messagesOf(sessionId).map(({ role }) => role),
    ['user', 'assistant', 'tool'],
  );
  assert.ok(!existsSync(join(place, 'runs')));
});

test('an abort during a command ends it, keeps its output, and the session goes on', async () => {
  const sessionId = await client.newSession(makeTree());
  const turn = await start(sessionId, [{ calls: [bash(waitingCommand())] }]);
  const pid = pidPrinted(await client.event({ ...turn, type: 'output' }));
  await client.request('turn.abort', turn);
  assert.equal((await client.end(turn)).status, 'aborted');
  assert.ok(!isRunning(pid));
  const { content } = client.messagesOf(sessionId).at(-1);
  assert.match(content.text, new RegExp(`pid ${pid}`));
  assert.equal(content.details.cancelled, true);
  assert.equal((await client.run(sessionId)).status, 'completed');
});

test('an abort after a call, during a retry, keeps the result and asks no more', async () => {
  const sessionId = await client.newSession(root);
  const turn = await start(sessionId, [
    { calls: [bash('echo kept')] },
    { status: 429, headers: { 'retry-after': '30' } },
  ]);
  await client.event({ ...turn, type: 'retry' });
  const late = await folder.connect();
  await late.follow(sessionId);
  assert.equal((await late.event({ type: 'retry' })).attempt, 1);
  const requests = server.requests.length;
  await client.request('turn.abort', turn);
  assert.equal((await client.end(turn)).status, 'aborted');
  assert.match((await client.outline(sessionId)).at(-1), /^tool: kept/);
  assert.equal(server.requests.length, requests);
});

test('a turn goes on when its client drops, and another client answers its question', async () => {
  const leaver = await folder.connect();
  const sessionId = await leaver.newSession(root, { permissionMode: 'ask' });
  scripts.set('Stay', [{ calls: [bash('echo allowed')] }]);
  const turn = await leaver.start(sessionId, 'Stay');
  await leaver.event({ type: 'permission' });
  leaver.stream.destroy();
  assert.deepEqual((await client.follow(sessionId)).turns, [{ turnId: turn.turnId, status: 'running' }]);
  const { request } = await client.event({ ...turn, type: 'permission' });
  await client.request('permissions.resolve', { requestId: request.requestId, decision: 'allow' });
  assert.equal((await client.end(turn)).status, 'completed');
  assert.match((await client.outline(sessionId))[2], /^tool: allowed/);
});

test('deleting a running session stops its turn and its command', async () => {
  const sessionId = await client.newSession(makeTree());
  const turn = await start(sessionId, [{ calls: [bash(waitingCommand())] }]);
  const pid = pidPrinted(await client.event({ ...turn, type: 'output' }));
  const bystander = await folder.connect();
  await client.request('session.delete', { sessionId });
  assert.equal((await client.end(turn)).status, 'aborted');
  assert.ok(!isRunning(pid));
  await until(() => bystander.changes.length === 2);
  assert.deepEqual(bystander.changes, [
    { sessionId, running: false },
    { sessionId, deleted: true },
  ]);
  await assert.rejects(client.start(sessionId), { code: 'NOT_FOUND' });
  assert.ok(!existsSync(join(folder.dataDir, 'dead-letters.jsonl')));
});

test("a turn's commands get the environment of the terminal that began it, which is never stored", async () => {
  const { PATH } = process.env;
  const first = await folder.connect({ model, env: { PATH, MINE: 'first', ONLY: 'one', UNUSED: 'never-stored' } });
  const second = await folder.connect({ model, env: { PATH, MINE: 'second', ANTHROPIC_API_KEY: KEY } });
  const sessionId = await client.newSession(root);
  const print = `sh -c 'echo "$MINE/$ONLY/$UNDERPIN_MODEL/$ANTHROPIC_API_KEY"'; echo "$kept"; kept=yes`;
  const printed = async (terminal) => {
    const text = `Prompt ${scripts.size}`;
    scripts.set(text, [{ calls: [bash(print)] }]);
    await client.end(await terminal.start(sessionId, text));
    return textOf((await client.stored(sessionId)).messages.at(-2)).trim();
  };
  assert.equal(await printed(first), 'first/one//');
  assert.equal(await printed(second), 'second///\nyes');
  assert.equal(await printed(client), '//none/\nyes');
  for (const name of readdirSync(folder.dataDir, { recursive: true })) {
    const path = join(folder.dataDir, name);
    if (!name.endsWith('.lock') && statSync(path).isFile())
      assert.ok(!readFileSync(path).includes('never-stored'), name);
  }
});

test('deleting a session takes its lines out of the dead letters', async () => {
  const sessionId = await client.newSession(root);
  const message = { id: 'm', role: 'assistant', content: 'private words' };
  const torn = JSON.stringify({ add: { sessionId, turnId: 't', message } }).slice(0, -5);
  const line = (fields) => JSON.stringify({ at: '2027-01-01T00:00:00.000Z', ...fields });
  const own = line({ code: 'TOO_LARGE', reason: 'No', sessionId, turnId: 't', message });
  const kept = [
    '{"format":"underpin-dead-letters","version":1}',
    line({ sessionId: 'other', message: { content: { sessionId } } }),
    line({ damagedBase64: btoa('junk') }),
  ];
  const path = join(folder.dataDir, 'dead-letters.jsonl');
  writeFileSync(
    path,
    [kept[0], own, kept[1], line({ damagedBase64: btoa(torn) }), kept[2], own.slice(0, -5)].join('\n'),
  );
  await client.request('session.delete', { sessionId });
  assert.deepEqual(linesIn(path), kept);
});
