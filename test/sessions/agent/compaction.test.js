import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isSummaryRequest } from '../../support/model-server.js';
import { result, startRig } from './sidecar-rig.js';

const WINDOW = 4096;
const model = { contextWindow: WINDOW };
const OVERFLOW = { status: 400, error: 'the request exceeds the available context size' };
const tokensIn = (body) => JSON.stringify([body.messages, body.tools]).length / 3.5;
const summariesIn = (history) => history.filter(({ role }) => role === 'summary').map(({ content }) => content);
const sentText = ({ messages }) => JSON.stringify(messages);
const notices = ({ all }) => all('notice').map(({ text }) => text);

function chat(count, chars = 600) {
  return Array.from({ length: count }, (_, n) => [
    { id: `u${n}`, turnId: `t${n}`, role: 'user', content: `ask ${n}.` },
    { id: `a${n}`, turnId: `t${n}`, role: 'assistant', content: `said ${n}. `.padEnd(chars, 'y') },
  ]).flat();
}

test('500 turns in a small window keep the first instruction, and only a summary breaks the prefix', async (t) => {
  const first = 'Never touch the folder légacy/.';
  // The summaries never repeat the instruction, so the test does not rest on what a model would write.
  const { turn, requests } = await startRig(t, (body) => {
    if (tokensIn(body) > WINDOW) return OVERFLOW;
    return isSummaryRequest(body) ? `Summary ${requests.length}.` : 'Done. '.repeat(40);
  });
  let history = [];
  for (let n = 0; n < 500; n++) {
    const environment = { date: `2027-01-${10 + Math.floor(n / 37)}`, platform: 'Linux', branch: `b${n >> 6}` };
    const done = await turn({ model, history, environment, text: n === 0 ? first : `Step ${n}.` });
    assert.equal(done.end.status, 'completed', done.end.error);
    const sent = sentText(requests.at(-1));
    assert.ok(sent.includes(first), `turn ${n}`);
    assert.equal(
      sent.match(/Today is [^.]*\. [^.]*\. [^.]*\./g).at(-1),
      `Today is ${environment.date}. The platform is Linux. The git branch is b${n >> 6}.`,
    );
    // The orchestrator reads no further back than this.
    const keptId = summariesIn(done.history).at(-1)?.firstKeptId;
    history = done.history.slice(
      Math.max(
        0,
        done.history.findIndex(({ id }) => id === keptId),
      ),
    );
  }
  const summaries = requests.filter(isSummaryRequest);
  assert.ok(summaries.length > 10 && summaries.length < 40, `${summaries.length} summaries`);
  assert.equal(requests.length, 500 + summaries.length);
  for (const [n, request] of requests.entries()) {
    if (n === 0 || isSummaryRequest(request)) continue;
    if (isSummaryRequest(requests[n - 1])) assert.ok(sentText(request).includes(`Summary ${n}.`));
    else assert.ok(sentText(request).startsWith(sentText(requests[n - 1]).slice(0, -1)), `request ${n}`);
    const roles = request.messages.map(({ role }) => role);
    assert.ok(roles.every((role, at) => role !== roles[at - 1]));
  }
  // Each prompt was read by exactly one summary, or is still sent.
  const read = [...summaries, requests.at(-1)].flatMap((request) => sentText(request).match(/Step \d+\./g));
  assert.deepEqual(
    read,
    Array.from({ length: 499 }, (_, n) => `Step ${n + 1}.`),
  );
  assert.ok(summaries.slice(1).every((request) => /<earlier-summary>\\nSummary \d+/.test(sentText(request))));
});

test('one long turn is summarised between its steps, and keeps its prompt and its files', async (t) => {
  let steps = 0;
  const { turn, requests } = await startRig(t, (body) => {
    if (isSummaryRequest(body)) return 'So far.';
    return ++steps > 12 ? 'Done.' : { calls: [{ name: 'read', args: { path: `${steps}.txt` } }] };
  });
  const execute = ({ args }) => result('x'.repeat(2500), { details: { path: args.path } });
  const { end, history } = await turn({ model, history: chat(1), text: 'Read them all.', execute });
  assert.equal(end.status, 'completed');
  assert.ok(summariesIn(history).length > 1);
  const [, notes, ...rest] = requests.at(-1).messages;
  assert.match(
    notes.content,
    /first message:\nask 0\..*So far\..*Files read:\n1\.txt, 2\.txt.*next steps:\nRead them all\.$/s,
  );
  assert.deepEqual(
    rest.slice(0, 2).map(({ role }) => role),
    ['assistant', 'tool'],
  );
  assert.ok(!requests.some((request) => sentText(request).includes('left out, to fit')));
});

test('a message that steers does not get the results or the prompt before it summarised unread', async (t) => {
  const read = { calls: [{ name: 'read', args: { path: 'a.txt' } }] };
  const text = `${'x'.repeat(1500)} the middle ${'x'.repeat(1500)}`;
  for (const isAfterCall of [true, false]) {
    let replies = 0;
    const { turn, requests } = await startRig(t, (body) => {
      if (isSummaryRequest(body)) return 'So far.';
      return isAfterCall && replies++ === 0 ? read : 'Done.';
    });
    const waiting = [{ id: 'steer', role: 'user', content: 'Be brief.' }];
    const steering = () => (isAfterCall && replies === 0 ? [] : waiting.splice(0));
    const prompt = isAfterCall ? 'Read it.' : text;
    const { history } = await turn({ model, history: chat(10), text: prompt, execute: () => result(text), steering });
    assert.equal(summariesIn(history).length, 1);
    const [before, last] = requests.at(-1).messages.slice(-2);
    assert.deepEqual([before.content, last.content], [text, 'Be brief.']);
  }
});

test('a history of several windows is read in parts, and one of very many says what it leaves out', async (t) => {
  const { turn, requests } = await startRig(t, (body) =>
    tokensIn(body) > WINDOW ? OVERFLOW : `Part ${requests.length}.`,
  );
  const { history } = await turn({ model, history: chat(60) });
  const parts = requests.slice(0, -1);
  assert.ok(parts.length > 2 && parts.every(isSummaryRequest));
  assert.ok(parts.slice(1).every((part, n) => sentText(part).includes(`Part ${n + 1}.`)));
  assert.equal(requests.flatMap((request) => sentText(request).match(/said \d+\./g)).length, 60);
  assert.equal(summariesIn(history)[0].usage.output, 20 * parts.length);

  requests.length = 0;
  assert.match(notices(await turn({ model, history: chat(600) })).at(-1), /leaves out its middle/);
  assert.equal(requests.length, 17);
});

test("a window smaller than was assumed, or the provider's own count, also brings a summary", async (t) => {
  const { turn } = await startRig(t, (body) =>
    tokensIn(body) > WINDOW ? OVERFLOW : { text: 'ok', promptTokens: 3900 },
  );
  const unknown = await turn({ history: chat(30) });
  assert.deepEqual([unknown.end.status, summariesIn(unknown.history).length > 0], ['completed', true]);
  const { history } = await turn({ model, history: chat(3) });
  assert.deepEqual([summariesIn(history).length, summariesIn((await turn({ model, history })).history).length], [0, 1]);
});

for (const [name, reply, reason] of [
  ['an error', { status: 500, error: 'Overloaded' }, /Overloaded/],
  ['a lost connection', { text: 'Half', cut: true }, /./],
  ['no text', ' ', /wrote none/],
  ['a tool call', { calls: [{ name: 'read', args: {} }] }, /wrote none/],
  ['a cut-off text', { text: 'Half', finishReason: 'length' }, /output limit/],
]) {
  test(`after ${name} in place of a summary, the history is shortened`, async (t) => {
    const { turn, requests } = await startRig(t, [reply, { calls: [{ name: 'read', args: {} }] }, 'ok', reply]);
    const done = await turn({ model, history: chat(20) });
    assert.deepEqual([done.end.status, summariesIn(done.history), done.all('delta').length], ['completed', [], 1]);
    assert.deepEqual(requests.map(isSummaryRequest), [true, false, false]);
    assert.match(requests[1].messages[1].content, /earlier part of this conversation is left out/);
    assert.match(
      notices(done).join('\n'),
      /^Summarising.*\nThe history could not be summarised.*\nThe history is shortened/s,
    );
    assert.match(notices(done)[1], reason);
    const asked = await turn({ model, history: chat(2), compact: {} });
    assert.equal(asked.end.status, 'failed');
    assert.match(asked.end.error, /^The history could not be summarised/);
  });
}

test('the tokens of a summary that fails are counted, and are nothing new to summarise', async (t) => {
  const { turn, requests } = await startRig(t, ['The gist.', { text: 'Half', finishReason: 'length' }]);
  const { history } = await turn({ model, history: chat(2), compact: {} });
  const failed = await turn({ model, history: chat(2), compact: {} });
  const spent = failed.history.at(-1);
  assert.deepEqual(
    [spent.role, spent.content],
    ['usage', { usage: { input: 100, output: 20, cacheRead: 0, cacheWrite: 0 } }],
  );
  const again = await turn({ model, history: [...history, spent], compact: {} });
  assert.deepEqual([notices(again), requests.length], [['There is nothing new to summarise.'], 2]);
});

test('an abort during a summary stores nothing, and asks the model no more', async (t) => {
  let stop;
  const { turn, requests } = await startRig(t, () => ({
    text: ['Half', () => stop().then(() => new Promise(() => {}))],
  }));
  const onEvent = (_event, abort) => {
    stop = abort;
  };
  for (const compact of [undefined, {}]) {
    const { end, all } = await turn({ model, history: chat(20), onEvent, compact });
    assert.deepEqual([end.status, all('message'), all('notice').length], ['aborted', [], 1]);
  }
  assert.equal(requests.length, 2);
});

test("a summary of another program's shape, or one whose first kept message is gone, loses nothing", async (t) => {
  const { turn, requests } = await startRig(t, () => 'ok');
  const summary = (content) => ({ id: 's', turnId: 't1', role: 'summary', content });
  for (const content of [null, { text: 7 }, { text: 'Told.', firstKeptId: 'gone', files: { read: [1], changed: 2 } }]) {
    await turn({ history: [...chat(2), summary(content)] });
    assert.match(sentText(requests.at(-1)), /ask 0.*said 1/);
  }
});

test('images that would make a request too large bring a summary, however few tokens they are', async (t) => {
  const { turn, requests } = await startRig(t, () => 'ok');
  const images = Array(15).fill({ mimeType: 'image/png', data: 'aW1hZ2U=' });
  const history = [0, 1].map((n) => ({
    id: `u${n}`,
    turnId: `t${n}`,
    role: 'user',
    content: { text: `${n}`, images },
  }));
  await turn({ model: { vision: true, contextWindow: 1e6 }, history, text: { text: 'more', images } });
  assert.deepEqual(
    requests.map((request) => sentText(request).split('base64').length - 1),
    [0, 15],
  );
});

test('the user is told of images that the window has no room for', async (t) => {
  const { turn } = await startRig(t, ['ok']);
  const images = Array(3).fill({ mimeType: 'image/png', data: 'aW1hZ2U=' });
  const done = await turn({ model: { ...model, vision: true }, text: { text: 'See', images } });
  assert.match(notices(done)[0], /3 images are left out/);
});
