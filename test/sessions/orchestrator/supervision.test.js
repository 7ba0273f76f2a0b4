import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { attach } from '../../../dist/sessions/orchestrator/attach.js';
import { TIMEOUTS } from '../../../dist/sessions/orchestrator/timeouts.js';
import { lockFolder } from '../../../dist/sessions/protocol/data-folder.js';
import { isRunning, until } from '../../support/processes.js';
import { makeTree } from '../../support/tree.js';
import { clientOn } from './client.js';
import { openFolder, watchedCommand } from './folder.js';
import { ANY_MODEL, startPuppet } from './puppet.js';

const THREE_RESTARTS = { restartDelaysMs: [1, 2, 4] };
const CRASH = 'echo "Out of cheese" >&2; exit 7';

test('a child that keeps crashing is restarted three times, and again once the window has passed', async (t) => {
  const children = watchedCommand();
  writeFileSync(children.scriptPath('host'), CRASH);
  const folder = await openFolder({ children, timeouts: THREE_RESTARTS, model: ANY_MODEL });
  t.after(() => folder.close());
  const client = await folder.connect();
  const refusal = {
    code: 'UNAVAILABLE',
    message: /^The host keeps failing\. After 3 restarts .* exited with status 7, and last wrote:\nOut of cheese$/,
  };
  await Promise.all([1, 2, 3].map(() => assert.rejects(client.request('session.list'), refusal)));
  rmSync(children.scriptPath('host'));
  await assert.rejects(client.request('session.list'), refusal);
  assert.equal(children.pids('host').length, 4);

  const now = performance.now.bind(performance);
  t.mock.method(performance, 'now', () => now() + 120_000);
  const sessionId = await client.newSession(makeTree());

  writeFileSync(children.scriptPath('agent'), CRASH);
  const { status, error } = await client.run(sessionId);
  assert.equal(status, 'failed');
  assert.match(error, /^The agent sidecar keeps failing.*\nOut of cheese$/);
  assert.equal(children.pids('agent').length, 4);
  assert.deepEqual(await client.outline(sessionId), ['user: Go']);

  folder.kill('host', 'SIGSTOP');
  const pending = client.request('session.list');
  await client.request('app.info');
  folder.kill('host');
  await assert.rejects(pending, { code: 'UNAVAILABLE', message: 'The host was ended by SIGKILL' });
});

test('a command that cannot be started is reported', async () => {
  const command = [join(makeTree(), 'missing')];
  const attachment = await attach({ dataDir: makeTree(), command, warn: assert.fail, timeouts: THREE_RESTARTS });
  const client = await clientOn(await attachment.connect(), {});
  await assert.rejects(client.request('session.list'), { message: /The host could not be started \(.*ENOENT\)/ });
  await attachment.close();
});

test('a host that holds the folder is waited for and named, and is no crash', async (t) => {
  const dataDir = makeTree();
  const lock = lockFolder(dataDir, 'host');
  const folder = await openFolder({ dataDir, timeouts: { restartDelaysMs: [], earlierHostMs: 2000 } });
  t.after(() => folder.close());
  const client = await folder.connect();
  await assert.rejects(client.request('session.list'), { code: 'LOCKED', message: new RegExp(`pid ${process.pid}`) });
  const listing = client.request('session.list');
  await client.request('app.info');
  lock.release();
  assert.deepEqual(await listing, { sessions: [] });
  assert.equal(folder.pids('host').length, 1);
});

test('a child is asked to exit by the end of its input, and killed only after the grace period', async () => {
  const children = watchedCommand();
  const note = join(makeTree(), 'asked');
  writeFileSync(children.scriptPath('host'), `while read -r line; do :; done; : > ${note}; exec sleep 60`);
  const folder = await openFolder({ children, timeouts: { exitGraceMs: 1500 } });
  await until(() => folder.pid('host'));
  await folder.close();
  assert.ok(existsSync(note));
  assert.ok(!isRunning(folder.pid('host')));
});

test('clients hear how a turn ended even if no host can be started, and what was not saved waits', async (t) => {
  const shared = { dataDir: makeTree(), children: watchedCommand(), model: ANY_MODEL };
  const puppet = await startPuppet(shared.children);
  t.after(puppet.close);
  const folder = await openFolder({ ...shared, timeouts: { restartDelaysMs: [] } });
  const client = await folder.connect();
  const sessionId = await client.newSession(makeTree());
  const turn = await puppet.take(await client.start(sessionId));
  folder.kill('host');
  await turn.aborted();
  turn.say('m', 'Last words');
  turn.end('aborted');
  assert.equal((await client.end(turn.key)).status, 'interrupted');
  await folder.close();
  assert.match(readFileSync(join(shared.dataDir, 'outbox.jsonl'), 'utf8'), /Last words/);

  const next = await openFolder(shared);
  t.after(() => next.close());
  assert.deepEqual(await (await next.connect()).outline(sessionId), ['user: Go', 'assistant: Last words']);
});

test('a sidecar that ignores an abort loses the turn, and its late words never touch the next', async (t) => {
  const folder = await openFolder({ model: ANY_MODEL, timeouts: { abortGraceMs: 100 } });
  const puppet = await startPuppet(folder);
  t.after(() => folder.close().finally(puppet.close));
  const client = await folder.connect();
  const root = makeTree();
  const bystander = await puppet.take(await client.start(await client.newSession(root)));
  const sessionId = await client.newSession(root);
  const first = await puppet.take(await client.start(sessionId));
  first.delta('m1', 'Stubborn');
  await client.event({ ...first.key, type: 'delta' });
  await client.request('turn.abort', first.key);
  await first.aborted();
  const second = await puppet.take(await client.start(sessionId, 'Next'));
  assert.equal((await client.end(first.key)).status, 'aborted');
  first.delta('m2', 'Late');
  first.say('m2', 'Late');
  first.end('failed', 'Late');
  await client.request('turn.abort', first.key);
  second.say('m3', 'On time');
  second.end();
  assert.equal((await client.end(second.key)).status, 'completed');
  const expected = ['user: Go', 'assistant (partial): Stubborn', 'user: Next', 'assistant: On time'];
  assert.deepEqual(await client.outline(sessionId), expected);
  assert.ok(!JSON.stringify(client.events).includes('Late'));

  const pid = folder.pid('agent');
  await client.request('turn.abort', bystander.key);
  await client.end(bystander.key);
  await until(() => !isRunning(pid));
  assert.deepEqual(folder.warnings, []);
});

test('a child that hangs is killed and replaced, and one that answers is left alone', async (t) => {
  t.mock.timers.enable({ apis: ['setInterval'] });
  const folder = await openFolder({ model: ANY_MODEL });
  const puppet = await startPuppet(folder);
  t.after(() => folder.close().finally(puppet.close));
  const client = await folder.connect();
  const sessionId = await client.newSession(makeTree());
  const turn = await puppet.take(await client.start(sessionId));
  const { heartbeatMs, silentBeats } = TIMEOUTS;
  folder.kill('host', 'SIGSTOP');
  for (let beat = 0; beat <= silentBeats; beat++) {
    assert.deepEqual(folder.warnings, []);
    t.mock.timers.tick(heartbeatMs);
    // By the second answer, the sidecar has had the probe and its reply has been read.
    await turn.heard();
    await turn.heard();
  }
  await turn.aborted();
  turn.say('m', 'Last words');
  turn.end('aborted');
  assert.equal((await client.end(turn.key)).status, 'interrupted');
  assert.deepEqual(folder.warnings, ['The host answered nothing for 110 s, and was killed']);
  assert.deepEqual(await client.outline(sessionId), ['user: Go', 'assistant: Last words']);
  assert.deepEqual([folder.pids('host').length, folder.pids('agent').length], [2, 1]);
});
