import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { startRig } from './sidecar-rig.js';

const limited = (after) => ({ status: 429, error: 'Slow down', headers: { 'retry-after': after } });

describe('a failed request', { concurrency: true }, () => {
  test('waits as Retry-After says, and each reply has retries of its own', async (t) => {
    const past = new Date(0).toUTCString();
    const script = [limited('0.01'), limited(past), { calls: [{ name: 'read', args: {} }] }, limited('0'), 'ok'];
    const { turn } = await startRig(t, script);
    const { all, end } = await turn();
    assert.deepEqual(
      all('retry').map(({ attempt, maxAttempts, delayMs }) => [attempt, maxAttempts, delayMs]),
      [
        [1, 3, 10],
        [2, 3, 0],
        [1, 3, 0],
      ],
    );
    assert.match(all('retry')[0].error, /^http:\S+ 429:? Slow down$/);
    assert.deepEqual([end.status, all('tools.execute').length], ['completed', 1]);
  });

  test('is made four times in all, and then reported', async (t) => {
    const { turn, requests } = await startRig(t, () => ({ ...limited('0'), status: 503, error: 'Busy' }));
    const { end, replies } = await turn();
    assert.deepEqual([end.status, requests.length, replies], ['failed', 4, []]);
    assert.match(end.error, /503:? Busy\nIt was tried 4 times\.$/);
  });

  for (const [cause, reply, expected] of [
    ['a long wait', limited('3600'), /asks to wait 3600 s/],
    ['a spent quota', { status: 429, error: 'insufficient_quota' }, /insufficient_quota$/],
    ['a bad request', { status: 400, error: 'No such field' }, /400:? No such field$/],
    ['a wrong address', { status: 404, error: 'timeout.html not found' }, /usually ends with \/v1/],
    [
      'a wrong key',
      { status: 401, error: 'Bad key sk-secret-1' },
      /401:? Bad key \[key\]\nCheck the key in UNDERPIN_API_KEY\.$/,
    ],
  ]) {
    test(`is not made again after ${cause}`, async (t) => {
      const { turn, requests } = await startRig(t, () => reply);
      const { end } = await turn({ model: { apiKey: 'sk-secret-1' } });
      assert.deepEqual([end.status, requests.length], ['failed', 1]);
      assert.match(end.error, expected);
      assert.equal(requests[0].headers.authorization, 'Bearer sk-secret-1');
    });
  }

  test('starts a cut reply again, under the same id', async (t) => {
    const { turn, requests } = await startRig(t, [{ text: 'Half', cut: true }, 'Whole']);
    const { all, replies } = await turn();
    assert.deepEqual(
      all('retry').map(({ delayMs }) => delayMs),
      [2000],
    );
    assert.deepEqual(
      replies.map(({ parts }) => parts),
      [[{ type: 'text', text: 'Whole' }]],
    );
    assert.deepEqual([...new Set(all('delta').map(({ messageId }) => messageId))], [all('message')[0].message.id]);
    assert.deepEqual(requests[1].messages, requests[0].messages);
  });

  test('keeps the text of the last attempt', async (t) => {
    let streamed;
    const hasStreamed = new Promise((resolve) => (streamed = resolve));
    const { turn } = await startRig(t, [
      limited('0'),
      limited('0'),
      limited('0'),
      { text: ['Half', () => hasStreamed], cut: true },
    ]);
    const { end, replies } = await turn({ onEvent: ({ type }) => type === 'delta' && streamed() });
    assert.deepEqual(
      [end.status, replies[0].stopReason, replies[0].parts],
      ['failed', 'error', [{ type: 'text', text: 'Half' }]],
    );
  });

  test('has its tokens counted once, whether it is made again, fails the turn or is aborted', async (t) => {
    const broken = { text: 'Half', finishReason: 'network_error', promptTokens: 7, headers: { 'retry-after': '0' } };
    const filtered = { finishReason: 'content_filter', promptTokens: 11 };
    const held = { thinking: ' ', text: [() => new Promise(() => {})], earlyTokens: 13 };
    const { turn, requests } = await startRig(t, [broken, filtered, { ...filtered, text: 'Half' }, held, 'ok']);
    let history = [];
    const counts = async (abortAt) => {
      const done = await turn({ history, onEvent: ({ type }, abort) => type === abortAt && abort() });
      history = done.history;
      return done.all('message').map(({ message }) => [message.role, message.content.usage.input]);
    };
    assert.deepEqual(await counts(), [
      ['usage', 7],
      ['usage', 11],
    ]);
    assert.deepEqual(await counts(), [['assistant', 11]]);
    assert.deepEqual(await counts('delta'), [['assistant', 13]]);
    assert.deepEqual(await counts(), [['assistant', 100]]);
    assert.doesNotMatch(JSON.stringify(requests.at(-1).messages), /usage|cacheRead/);
  });

  test('stops waiting at an abort', { timeout: 50_000 }, async (t) => {
    const { turn, requests } = await startRig(t, [limited('60')]);
    const { end } = await turn({ onEvent: ({ type }, abort) => type === 'retry' && abort() });
    assert.deepEqual([end, requests.length], [{ type: 'end', status: 'aborted' }, 1]);
  });
});
