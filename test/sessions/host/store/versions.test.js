import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { ScratchStore, say } from './scratch-store.js';

const linesOf = (session) => readFileSync(session.path, 'utf8').split('\n');
const versionOf = (session) => JSON.parse(linesOf(session)[0]).version;

const raise = (scratch, { sessionId }) =>
  scratch.store.transcripts.read(sessionId, (indexed) => scratch.store.transcripts.raiseVersion(indexed, 2));

test('a transcript that uses nothing new stays in version 1, and so does its fork', async () => {
  const session = await (await ScratchStore.open()).session([say('a')], { permissionMode: 'auto' });
  await session.call('update', { permissionMode: 'accept-edits' });
  assert.deepEqual([versionOf(session), versionOf(await session.fork())], [1, 1]);
});

test('the tokens of a failed request need version 2', async () => {
  const session = await (await ScratchStore.open()).session([say('a')]);
  await session.append({ id: 'b', role: 'usage', content: { usage: { input: 1 } } });
  assert.equal(versionOf(session), 2);
});

test('a raised version changes the header alone, and the running turn goes on', async () => {
  const scratch = await ScratchStore.open();
  const session = await scratch.session([say('a')], { title: 'one' });
  await scratch.store.recordStart(session.key('call'), 'bash');
  const [header, ...rest] = linesOf(session);
  await raise(scratch, session);
  await session.append(say('b'));
  assert.deepEqual(JSON.parse(linesOf(session)[0]), { ...JSON.parse(header), version: 2 });
  assert.deepEqual(linesOf(session).slice(1, -2), rest.slice(0, -1));
  assert.deepEqual([await session.summary(), await session.statuses()], ['1:a 2:b', ['running']]);
  assert.deepEqual([await scratch.found('text of'), scratch.warnings], [[2, 1], []]);
});

test('a raised version is stated even if the header was damaged', async () => {
  const scratch = await ScratchStore.open();
  const session = await scratch.session([say('a')]);
  await scratch.reopen(() => session.damage('"type":"session"'));
  await raise(scratch, session);
  assert.deepEqual([versionOf(session), await session.summary()], [2, '1:a']);
});
