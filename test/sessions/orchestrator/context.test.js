// What the model is told, with the real host and the real sidecar.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { binPath } from '../../support/cli.js';
import { PNG } from '../../support/images.js';
import { isSummaryRequest } from '../../support/model-server.js';
import { until } from '../../support/processes.js';
import { makeTree } from '../../support/tree.js';
import { openScriptedFolder } from './folder.js';

const image = { mimeType: 'image/png', data: PNG.toString('base64') };
/** The replies to give next. After them, every request is answered. */
const replies = [];
const { server, model, folder, client } = await openScriptedFolder(
  (body) => replies.shift() ?? (isSummaryRequest(body) ? 'We chose quokkas.' : 'Done.'),
  { vision: true },
);

const lastSent = () => JSON.stringify(server.requests.at(-1).messages);
const rolesOf = async (sessionId) => (await client.stored(sessionId)).messages.map(({ role }) => role).join(' ');
const versionOf = (sessionId) =>
  JSON.parse(readFileSync(join(folder.dataDir, 'sessions', `${sessionId}.jsonl`), 'utf8').split('\n')[0]).version;
const compact = async (sessionId, more) => ({
  sessionId,
  ...(await client.request('session.compact', { sessionId, ...more })),
});

async function shown(sessionId) {
  const args = [binPath, 'sessions', 'show', sessionId, '--data-dir', folder.dataDir];
  return (await promisify(execFile)(process.execPath, args)).stdout;
}

async function fork(sessionId, atSeq) {
  const forked = await client.request('session.fork', { sessionId, atSeq });
  await client.follow(forked.sessionId);
  return forked.sessionId;
}

test('a summary on request is told, stored, found and forked, and stands for the history', async () => {
  const sessionId = await client.newSession(makeTree());
  assert.equal((await client.end(await compact(sessionId))).status, 'completed');
  await client.event({ sessionId, type: 'notice', text: 'There is nothing new to summarise.' });
  for (const text of ['First rule', 'Second thing']) await client.run(sessionId, text);
  assert.equal(versionOf(sessionId), 1);

  const request = { instructions: 'Keep the animals', messageId: 'once' };
  const turn = await compact(sessionId, request);
  assert.equal((await client.end(turn)).status, 'completed');
  assert.match(lastSent(), /First rule.*Second thing.*Keep the animals/);
  assert.deepEqual(await compact(sessionId, request), turn);
  assert.equal(await rolesOf(sessionId), 'user assistant user assistant summary');
  assert.deepEqual(client.messagesOf(sessionId), (await client.stored(sessionId)).messages);
  const found = async (query) => (await client.request('session.search', { query })).hits.map(({ seq }) => seq);
  assert.deepEqual([await found('quokkas'), await found('First rule')], [[5], [1]]);

  assert.match(await shown(sessionId), /\n#5 summary\nWe chose quokkas\.\n\n300 tokens in, 60 out\n$/);

  const [whole, early] = [await fork(sessionId), await fork(sessionId, 4)];
  assert.deepEqual([sessionId, whole, early].map(versionOf), [2, 2, 1]);
  for (const each of [sessionId, whole, early]) {
    await client.run(each, 'Next');
    const has = ['First rule', 'quokkas', 'Second thing'].map((text) => lastSent().includes(text));
    assert.deepEqual(has, [true, each !== early, each === early]);
  }
});

test('an abort or a kill during a summary leaves the history whole, and a stored summary outlasts a kill', async () => {
  const sessionId = await client.newSession(makeTree());
  for (const text of ['One', 'Two']) await client.run(sessionId, text);
  const stops = {
    aborted: (turn) => client.request('turn.abort', turn),
    failed: () => folder.kill('agent'),
    interrupted: () => folder.kill('host'),
  };
  for (const [status, stop] of Object.entries(stops)) {
    replies.push({ text: ['Half', () => new Promise(() => {})] });
    const turn = await compact(sessionId);
    await until(() => replies.length === 0);
    await stop(turn);
    assert.equal((await client.end(turn)).status, status);
    assert.equal(await rolesOf(sessionId), 'user assistant user assistant');
  }
  // The kill comes between an automatic summary and the reply that needed it.
  const small = await folder.connect({ model: { ...model, contextWindow: 8192 } });
  for (const text of ['Three', 'Three again']) {
    replies.push('long '.repeat(1300));
    await client.run(sessionId, text);
  }
  replies.push('Part one.', { text: [() => new Promise(() => {})] });
  const turn = await small.start(sessionId, 'Four');
  await until(() => client.messagesOf(sessionId).some(({ role }) => role === 'summary') && replies.length === 0);
  folder.kill('host');
  await client.end(turn);
  await client.run(sessionId, 'Five');
  assert.match(lastSent(), /One.*Part one.*Four.*Five/);
  assert.doesNotMatch(lastSent(), /long long/);
});

test('images reach a model with vision, are stored, and are refused with the cause if they are bad', async () => {
  const sessionId = await client.newSession(makeTree());
  const refusals = [
    [[{ ...image, data: 'bm90IGFuIGltYWdl' }], /Image 1 is not a PNG/],
    [[image, { ...image, data: PNG.subarray(0, 50).toString('base64') }], /Image 2 is cut short/],
    [[{ ...image, data: `data:image/png;base64,${image.data}` }], /not base64/],
    [[{ ...image, data: Buffer.concat([PNG], 4 << 20).toString('base64') }], /over the limit of 3.75 MiB/],
    [Array(4).fill({ ...image, data: Buffer.concat([PNG], 3.2e6).toString('base64') }), /12 MiB together/],
    [Array(21).fill(image), /at most 20 images/],
    [[], /needs a text or an image/],
  ];
  for (const [images, message] of refusals) {
    await assert.rejects(client.start(sessionId, '', { images }), { code: 'INVALID_PARAMS', message });
  }
  assert.deepEqual((await client.stored(sessionId)).turns, []);

  await client.end(await client.start(sessionId, '', { images: [{ ...image, mimeType: 'image/jpg' }] }));
  assert.ok(lastSent().includes(`data:image/png;base64,${image.data}`));
  assert.deepEqual((await client.stored(sessionId)).messages[0].content, { text: '', images: [image] });
  assert.deepEqual([versionOf(sessionId), versionOf(await fork(sessionId))], [2, 2]);
  assert.deepEqual((await client.request('session.search', { query: image.data.slice(0, 12) })).hits, []);

  const blind = await folder.connect({ model: { ...model, vision: false } });
  const { turnId } = await blind.request('queue.add', { sessionId, messageId: 'q', text: 'See', images: [image] });
  assert.match((await client.event({ turnId, type: 'notice' })).text, /takes no images.*--vision/);
  assert.equal((await client.end({ sessionId, turnId })).status, 'completed');
  assert.match(lastSent(), /See.*image omitted/);
  assert.ok(!lastSent().includes(image.data));
  assert.match(await shown(sessionId), /#1 user\n\[image\/png, 73 bytes\]\n.*#3 user\nSee\n\[image/s);
});

test('instructions come from the root down and at first touch, and a new branch leaves the prefix as it was', async () => {
  const top = makeTree({
    'AGENTS.md': 'Top rule.',
    'app/CLAUDE.md': 'App rule.',
    'app/db/AGENTS.md': 'Db rule.',
    'app/db/a.sql': 'select 1\n',
    'app/ui/AGENTS.md': 'Ui rule.',
  });
  const git = (...args) => execFileSync('git', args, { cwd: top, stdio: 'pipe' });
  git('init', '-b', 'trunk');
  const sessionId = await client.newSession(join(top, 'app'));
  const from = server.requests.length;
  const read = { name: 'read', args: { path: 'db/a.sql' } };
  replies.push({ calls: [read, read] });
  await client.run(sessionId, 'One');
  const [system] = server.requests[from].messages;
  assert.match(
    system.content,
    /Today is \d{4}-\d\d-\d\d\. The platform is \w+.*branch is trunk.*Top rule.*App rule\.$/s,
  );
  assert.match(lastSent(), /select 1.*db\/AGENTS\.md.*Db rule/);

  git('symbolic-ref', 'HEAD', 'refs/heads/fix/é');
  replies.push({ calls: [read, { name: 'bash', args: { command: 'cd ui' } }] });
  await client.run(sessionId, 'Two');
  await client.run(sessionId, 'Three');
  assert.deepEqual(lastSent().match(/[A-Z]\w+ rule|branch is [^.]*/g), [
    ...['branch is trunk', 'Top rule', 'App rule', 'Db rule'],
    ...['branch is fix/é', 'Ui rule'],
  ]);
  const bodies = server.requests.slice(from).map(({ tools, messages }) => JSON.stringify([tools, messages]));
  for (let n = 1; n < bodies.length; n++) assert.ok(bodies[n].startsWith(bodies[n - 1].slice(0, -2)), `request ${n}`);
  assert.equal(client.messagesOf(sessionId).findLast(({ role }) => role === 'user').content, 'Three');

  // A summary takes the deeper rules out of sight, so the next touch brings them again.
  await client.end(await compact(sessionId));
  replies.push({ calls: [read] });
  await client.run(sessionId, 'Four');
  assert.deepEqual(lastSent().match(/[A-Z]\w+ rule|branch is [^.]*/g), [
    'branch is fix/é',
    'Top rule',
    'App rule',
    'Db rule',
  ]);
});
