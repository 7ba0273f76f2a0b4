import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { stepsOf } from '../../../dist/sessions/agent/history.js';
import { shorten, tokensOf } from '../../../dist/sessions/agent/shorten.js';
import { isSummaryRequest } from '../../support/model-server.js';
import { checkProperty } from '../../support/property.js';
import { result, startRig } from './sidecar-rig.js';

const MODEL = { provider: 'openai-compatible', api: 'openai-completions', id: 'm' };
let ids = 0;
const stored =
  (role) =>
  (content, turnId = 't', more = {}) => ({ id: `m${++ids}`, turnId, role, content, ...more });
const [user, assistant, tool] = ['user', 'assistant', 'tool'].map(stored);
const text = (value) => ({ type: 'text', text: value });
const call = (callId, args = {}) => ({ type: 'toolCall', callId, providerId: 'p', name: 'read', args });
const answer = (callId, output, turnId) => tool({ ...result(output), callId, name: 'read' }, turnId);

/** A sidecar whose model refuses to summarise, so that a long history is shortened. `requests` has the other requests. */
async function startShortening(t, script) {
  const requests = [];
  const { turn } = await startRig(t, (body) => {
    if (isSummaryRequest(body)) return { status: 403 };
    requests.push(body);
    return typeof script === 'function' ? script(body) : script[requests.length - 1];
  });
  return { turn, requests };
}

const shorteningNotices = (all) => all('notice').filter(({ text }) => !/summaris/i.test(text));

/** What the model gets between the system prompt and the new message. */
async function sentFor(t, history, model) {
  const { turn, requests } = await startShortening(t, ['ok']);
  assert.equal((await turn({ history, model })).end.status, 'completed');
  return requests[0].messages.slice(1, -1);
}

const brief = (messages) => messages.map(({ role, content }) => [role, content]);

/** Every provider wants this. */
function assertPaired(messages) {
  assert.equal(messages[0].role, 'user');
  const seen = new Set();
  let owed = [];
  for (const message of messages) {
    if (message.role === 'toolResult') {
      assert.equal(message.toolCallId, owed.shift());
      continue;
    }
    assert.deepEqual(owed, []);
    assert.ok(message.content.length > 0);
    if (message.role === 'assistant')
      owed = message.content.filter(({ type }) => type === 'toolCall').map(({ id }) => id);
    for (const id of owed) {
      assert.match(id, /^[\w.:|+/=-]+$/);
      assert.ok(!seen.has(id) && seen.add(id));
    }
  }
  assert.deepEqual(owed, []);
}

test('results go back to their calls, unanswered calls get one, and orphans go', async (t) => {
  const sent = await sentFor(t, [
    answer('gone', 'orphan', 'a'),
    assistant({ parts: [call('1'), call('2')] }, 'a'),
    user('second', 'b'),
    answer('2', 'late', 'a'),
    assistant({ parts: [call('2')] }, 'b'),
    answer('2', '', 'b'),
  ]);
  assert.deepEqual(brief(sent), [
    ['user', '[The earlier part of this conversation is left out.]'],
    ['assistant', null],
    ['tool', 'The call was interrupted; it may have run.'],
    ['tool', 'late'],
    ['user', 'second'],
    ['assistant', null],
    ['tool', '(no output)'],
  ]);
});

test('an unfinished reply keeps its text, and a final one replaces its checkpoint', async (t) => {
  const checkpoint = assistant({ parts: [text('Hal')] }, 'a', { partial: true });
  const sent = await sentFor(t, [
    user('one', 'a'),
    checkpoint,
    user('two', 'b'),
    assistant({ parts: [text('Cut')], stopReason: 'aborted' }, 'b'),
    { ...checkpoint, partial: false, content: { parts: [text('Half and half')] } },
    user('three', 'c'),
    assistant({ parts: [{ type: 'thinking', text: 'only' }] }, 'c', { partial: true }),
  ]);
  assert.deepEqual(
    sent.map(({ content }) => content),
    ['one', 'Half and half', 'two', 'Cut', 'three'],
  );
});

test('content of other shapes, and lone surrogates, reach the model as text', async (t) => {
  const sent = await sentFor(t, [
    user({ question: 1 }),
    assistant('plain \ud800'),
    user([text('in blocks')]),
    assistant([text('a'), text('b')]),
    user(null),
    assistant({ parts: [call('1', { '\udc00': 'x\ud800' })] }),
  ]);
  assert.deepEqual(
    sent.slice(0, 5).map(({ content }) => content),
    ['{"question":1}', 'plain \ufffd', 'in blocks', 'ab', '(empty)'],
  );
  assert.equal(sent[5].tool_calls[0].function.arguments, '{"\ufffd":"x\ufffd"}');
});

test('thinking goes back only to its own model', async (t) => {
  const parts = (thought) => [{ type: 'thinking', text: thought, signature: 'reasoning_content' }, text('said')];
  const sent = await sentFor(t, [
    user('a'),
    assistant({ parts: parts('foreign'), model: { ...MODEL, provider: 'anthropic' } }),
    user('b'),
    assistant({ parts: parts('own'), model: MODEL }),
  ]);
  assert.deepEqual([sent[1], sent[3].reasoning_content], [{ role: 'assistant', content: 'said' }, 'own']);
});

test('an image goes only to a model with vision', async (t) => {
  const images = [{ data: 'aW1hZ2U=', mimeType: 'image/png' }];
  const history = [
    user('look'),
    assistant({ parts: [call('1')] }),
    tool({ ...result('a.png', { images }), callId: '1' }),
  ];
  assert.match(JSON.stringify(await sentFor(t, history, { vision: true })), /data:image\/png;base64,aW1hZ2U=/);
  assert.match((await sentFor(t, history))[2].content, /^a\.png\n.*image omitted/);
});

test('any stored history becomes one that providers take', () => {
  const anything = fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' });
  const callId = fc.constantFrom('1', '2', 7, undefined);
  const part = fc.oneof(
    anything,
    fc.record({ type: fc.constantFrom('text', 'thinking'), text: anything }),
    fc.record({
      type: fc.constant('toolCall'),
      callId,
      providerId: fc.constantFrom('p', 'p|q', '', ' ', 3),
      name: anything,
      args: anything,
    }),
  );
  const message = fc.record({
    id: fc.constantFrom(...'abcdefgh'),
    turnId: fc.constantFrom('t', 'u'),
    role: fc.constantFrom('user', 'assistant', 'tool', 'summary'),
    partial: fc.boolean(),
    content: fc.oneof(
      anything,
      fc.record({ parts: fc.array(part, { maxLength: 4 }), model: fc.constantFrom(MODEL, null, 5) }),
      fc.record({ callId, text: anything, images: anything }),
    ),
  });
  const property = fc.property(fc.array(message), (history) =>
    assertPaired(shorten(stepsOf(history, MODEL), 1e6).messages),
  );
  checkProperty(property, 300);
});

function workedTurns(count, outputChars, replyChars = 10) {
  return Array.from({ length: count }, (_, n) => [
    user(`ask ${n}`, `t${n}`),
    assistant({ parts: [call('1')] }, `t${n}`),
    answer('1', `out ${n} `.padEnd(outputChars, 'x'), `t${n}`),
    assistant({ parts: [text(`said ${n} `.padEnd(replyChars, 'y'))] }, `t${n}`),
  ]).flat();
}

test('old tool output goes first, and the user is told once', async (t) => {
  const { turn, requests } = await startShortening(t, [{ calls: [{ name: 'read', args: {} }] }, 'ok']);
  const { all } = await turn({ history: workedTurns(6, 4000), model: { contextWindow: 8192 } });
  const sent = requests[0].messages;
  assert.equal(sent.length, 26);
  assert.match(sent[3].content, /left out/);
  assert.match(sent.at(-3).content, /^out 5 x{3994}$/);
  assert.equal(shorteningNotices(all).length, 1);
  assert.match(shorteningNotices(all)[0].text, /shortened.*tool output.*transcript keeps everything/);
});

test('then whole old turns go', async (t) => {
  const sent = await sentFor(t, workedTurns(12, 100, 4000), { contextWindow: 8192 });
  assert.match(sent[0].content, /earlier part/);
  assert.match(sent[1].content, /^ask [6-9]$/);
  assert.equal(sent.length % 4, 1);
});

test('a huge message is cut in the middle', async (t) => {
  const { turn, requests } = await startRig(t, ['ok']);
  await turn({ text: `first ${'😀'.repeat(1_000_000)} last`, model: { contextWindow: 8192 } });
  const { content } = requests[0].messages.at(-1);
  assert.match(content, /^first 😀.*characters left out.*😀 last$/su);
  assert.ok(content.isWellFormed() && Buffer.byteLength(content) < 8192 * 3);
});

test('a shortened history fits, is paired, and keeps the latest prompt, message of the user and step', () => {
  const size = fc.oneof(fc.nat(50), fc.nat(3000), fc.nat(20_000));
  const step = fc.oneof(size, fc.tuple(size, fc.array(size, { maxLength: 3 })));
  const property = fc.property(
    fc.array(step, { minLength: 1, maxLength: 30, size: 'max' }),
    fc.integer({ min: 1500, max: 9000 }),
    (sizes, budget) => {
      let prompt = 0;
      const history = [0, ...sizes].flatMap((chars, n) => {
        // The other messages of the user steer.
        if (chars % 3 === 0) prompt = n;
        const turnId = `t${prompt}`;
        if (typeof chars === 'number') return user(`${n}:`.padEnd(chars, 'u'), turnId);
        const calls = chars[1].map((_, k) => call(`${n}.${k}`, { a: 'a'.repeat(chars[0]) }));
        return [
          assistant({ parts: [text(`${n}:`), ...calls] }, turnId),
          ...chars[1].map((length, k) => answer(`${n}.${k}`, 'o'.repeat(length), turnId)),
        ];
      });
      const { messages } = shorten(stepsOf(history, MODEL), budget);
      assertPaired(messages);
      assert.ok(tokensOf(messages) <= budget, `${tokensOf(messages)} tokens`);
      const numberOf = ({ content }) => Number.parseInt(content[0].text ?? content, 10);
      assert.equal(numberOf(messages.findLast(({ role }) => role !== 'toolResult')), sizes.length);
      assert.equal(
        numberOf(messages.findLast(({ role }) => role === 'user')),
        sizes.findLastIndex(Number.isInteger) + 1,
      );
      assert.ok(messages.some((message) => message.role === 'user' && numberOf(message) === prompt));
    },
  );
  checkProperty(property, 150);
});

test('a long turn keeps its prompt, what steered it and a notice of an undo, while its steps go', () => {
  const work = () => Array.from({ length: 9 }, () => assistant({ parts: [text('w'.repeat(3000))] }));
  const said = ['the task', 'use tabs', '[The user undid turn 1]', 'and hurry'];
  const history = [...workedTurns(2, 100), ...said.flatMap((words) => [user(words), ...work()])];
  const { messages } = shorten(stepsOf(history, MODEL), 4000);
  assert.deepEqual(messages.flatMap(({ role, content }) => (role === 'user' ? content : [])).slice(1), said);
});

test('most requests of a long session extend the one before', () => {
  const steps = stepsOf(workedTurns(60, 3000, 600), MODEL);
  const requests = steps.map((_, n) => JSON.stringify(shorten(steps.slice(0, n + 1), 16_000).messages).slice(0, -1));
  const changes = requests.filter((request, n) => n > 0 && !request.startsWith(requests[n - 1])).length;
  assert.ok(changes > 0 && changes < requests.length / 10, `${changes} of ${requests.length}`);
});

const OVERFLOW = { status: 400, error: 'the request exceeds the available context size' };

test('an overflow that the provider reports shortens the history, the same way in the next turn', async (t) => {
  const { turn, requests } = await startShortening(t, ({ messages }) =>
    JSON.stringify(messages).length > 15_000 ? OVERFLOW : 'ok',
  );
  const { end, all, history } = await turn({ history: workedTurns(20, 4000) });
  assert.deepEqual([end.status, all('retry').length, shorteningNotices(all).length], ['completed', 0, 1]);
  assert.ok(requests.length > 2);
  const accepted = requests.at(-1).messages;
  await turn({ history });
  assert.deepEqual(requests.at(-1).messages.slice(0, accepted.length), accepted);
});

test('an overflow that nothing cures fails the turn', async (t) => {
  const { turn, requests } = await startRig(t, () => OVERFLOW);
  const { end } = await turn({ history: workedTurns(3, 4000) });
  assert.match(end.error, /exceeds the available context size\n.*cannot be shortened further/);
  assert.ok(requests.length < 10);
});
