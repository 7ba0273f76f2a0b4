// The queue, with the real host and the real sidecar, against a scripted model.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { until } from '../../support/processes.js';
import { makeTree } from '../../support/tree.js';
import { openFolder, openScriptedFolder } from './folder.js';

const KEY = 'sk-test-0123456789abcdef';
const root = makeTree({ 'a.txt': 'alpha\n' });
/** By the text of the latest user message: the reply to give once. Any other is `Done.` */
const replies = new Map();
let { server, model, folder, client } = await openScriptedFolder(
  ({ messages }) => {
    const { content } = messages.findLast(({ role }) => role === 'user');
    const text = content[0].text ?? content;
    const reply = replies.get(text) ?? 'Done.';
    replies.delete(text);
    return reply;
  },
  { apiKey: KEY },
);

const add = (sessionId, text, more, by = client) =>
  by.request('queue.add', { sessionId, messageId: text, text, ...more });
const queued = async (sessionId) =>
  (await client.request('queue.list', { sessionId })).messages.map(({ text, paused }) => (paused ? `(${text})` : text));
const isListedPaused = async (sessionId) =>
  (await client.request('session.list', {})).sessions.find((one) => one.sessionId === sessionId).queuePaused;
const answered = async (sessionId, text) => {
  const { turnId } = await until(() => client.messagesOf(sessionId).find(({ id }) => id === text));
  return client.end({ sessionId, turnId });
};
const filesOf = (sessionId) => join(folder.dataDir, 'queue', sessionId);

/** A new session whose first turn is held in the middle of its reply, until `release`. */
async function heldSession(rest = {}) {
  const sessionId = await client.newSession(root);
  let release;
  const held = new Promise((resolve) => (release = resolve));
  replies.set('first', { text: ['Working', () => held], ...rest });
  const { turnId } = await add(sessionId, 'first');
  await client.event({ turnId, type: 'delta' });
  return { sessionId, turnId, release };
}

test('messages run in order, each as a turn, after their sender has gone', async () => {
  const { sessionId, release } = await heldSession();
  const sender = await folder.connect();
  for (const text of ['second', 'dropped', 'third', 'second'])
    assert.deepEqual(await add(sessionId, text, {}, sender), {});
  sender.stream.destroy();
  const { message } = await client.request('queue.remove', { sessionId, messageId: 'dropped' });
  assert.equal(message.text, 'dropped');
  assert.deepEqual(await queued(sessionId), ['second', 'third']);
  assert.deepEqual(client.queues.at(-1), { sessionId, ...(await client.request('queue.list', { sessionId })) });
  for (const name of readdirSync(filesOf(sessionId))) {
    assert.ok(!readFileSync(join(filesOf(sessionId), name), 'utf8').includes(KEY));
  }

  release();
  const { turnId } = await answered(sessionId, 'third');
  assert.deepEqual(await add(sessionId, 'third'), { turnId });
  await assert.rejects(client.request('queue.remove', { sessionId, messageId: 'third' }), { code: 'NOT_FOUND' });
  assert.deepEqual(await client.outline(sessionId), [
    ...['user: first', 'assistant: Working'],
    ...['user: second', 'assistant: Done.'],
    ...['user: third', 'assistant: Done.'],
  ]);
  assert.equal((await client.stored(sessionId)).turns.length, 3);
  assert.equal(existsSync(filesOf(sessionId)), false);
});

test('a steering message joins the running turn after its tool results, ahead of the queue', async () => {
  const { sessionId, turnId, release } = await heldSession({ calls: [{ name: 'read', args: { path: 'a.txt' } }] });
  await add(sessionId, 'later');
  await add(sessionId, 'now', { steer: true });
  const asked = server.requests.length;
  release();
  await answered(sessionId, 'later');
  const { messages } = await client.stored(sessionId);
  const roles = messages.filter((message) => message.turnId === turnId).map(({ role }) => role);
  assert.deepEqual(roles, ['user', 'assistant', 'tool', 'user', 'assistant']);
  const sent = server.requests[asked].messages;
  assert.deepEqual([sent.at(-2).role, sent.at(-1).content], ['tool', 'now']);
  // The next turn sends the same start, so the provider's cache holds.
  assert.deepEqual(server.requests[asked + 1].messages.slice(0, sent.length), sent);
  assert.deepEqual(await add(sessionId, 'now', { steer: true }), { turnId });
});

test('steering during the last reply keeps the turn going', async () => {
  const { sessionId, turnId, release } = await heldSession();
  await add(sessionId, 'also', { steer: true });
  release();
  assert.equal((await answered(sessionId, 'also')).turnId, turnId);
  assert.deepEqual((await client.outline(sessionId)).slice(2), ['user: also', 'assistant: Done.']);
});

for (const [cause, end] of Object.entries({
  'a stop': (turn) => client.request('turn.abort', turn),
  "the host's death": () => folder.kill('host'),
})) {
  test(`${cause} pauses what waits, a new message still runs, and resuming runs the rest`, async () => {
    const { sessionId, turnId } = await heldSession();
    await add(sessionId, 'waits');
    await add(sessionId, 'steers', { steer: true });
    await end({ sessionId, turnId });
    await client.end({ sessionId, turnId });
    assert.equal(client.queues.at(-1).paused, true);
    assert.ok((await add(sessionId, 'new')).turnId);
    await answered(sessionId, 'new');
    assert.deepEqual(await queued(sessionId), ['(waits)', '(steers)']);
    assert.equal(await isListedPaused(sessionId), true);
    await client.request('queue.resume', { sessionId });
    assert.equal(await isListedPaused(sessionId), undefined);
    await answered(sessionId, 'waits');
    const asked = (await client.outline(sessionId)).filter((line) => line.startsWith('user'));
    assert.deepEqual(asked, ['user: first', 'user: new', 'user: steers', 'user: waits']);
  });
}

test('a full queue, an unknown session and a client with no model are refused, and deleting empties the queue', async () => {
  const { sessionId } = await heldSession();
  await Promise.all(Array.from({ length: 100 }, (_, n) => add(sessionId, `m${n}`)));
  await assert.rejects(add(sessionId, 'one more'), { code: 'TOO_LARGE', message: /at most 100 messages/ });
  await assert.rejects(add('../sessions', 'x'), { code: 'NOT_FOUND' });
  await assert.rejects(add(sessionId, 'x', {}, await folder.connect({})), { code: 'NO_MODEL' });
  await client.request('session.delete', { sessionId });
  assert.equal(existsSync(filesOf(sessionId)), false);
});

test('after a restart the queue is paused, less what was already sent, and bad files are reported', async (t) => {
  const { sessionId } = await heldSession();
  const newer = await client.newSession(root);
  await add(sessionId, 'kept');
  await folder.close();
  const plant = (id, name, text) => {
    mkdirSync(filesOf(id), { recursive: true });
    writeFileSync(join(filesOf(id), name), text);
  };
  // These lines are format 1, which every later version must read.
  const line = (text) => `{"format":"underpin-queued-message","version":1,"messageId":"${text}","text":"${text}"}\n`;
  plant(sessionId, '2.json', line('first'));
  plant(sessionId, '3.json', '{"format":"underpin-que');
  plant(sessionId, '10.json', `\uFEFF${line('stored').replace('\n', '\r\n')}`);
  plant(sessionId, '11.json.new', line('never acknowledged'));
  plant('deleted-session', '1.json', line('gone'));
  plant(newer, '1.json', '{"format":"underpin-queued-message","version":2}');

  folder = await openFolder({ model, dataDir: folder.dataDir });
  t.after(() => folder.close());
  client = await folder.connect();
  assert.equal(await isListedPaused(sessionId), true);
  await client.follow(sessionId);
  assert.deepEqual(await queued(sessionId), ['(kept)', '(stored)']);
  assert.match(folder.warnings.join(), /A queued message is damaged.*3\.json\.\d+\.damaged/);
  await assert.rejects(queued(newer), { code: 'NEWER_FORMAT' });
  await until(() => !existsSync(filesOf('deleted-session')));
  await client.request('queue.resume', { sessionId });
  await answered(sessionId, 'stored');
  const asked = (await client.outline(sessionId)).filter((entry) => entry.startsWith('user'));
  assert.deepEqual(asked, ['user: first', 'user: kept', 'user: stored']);
});
