import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { checkProperty } from '../../../support/property.js';
import { SEED } from '../../../support/seed.js';
import { ScratchStore, say } from './scratch-store.js';

async function storeOf(contents, role) {
  const scratch = await ScratchStore.open();
  await scratch.session(contents.map((content, at) => say(`m${at}`, content, role)));
  return scratch;
}

test('plain text is found in any script, whatever its case and accents', async () => {
  const scratch = await storeOf([
    '東京都の天気を調べてください',
    'Crème BRÛLÉE in der Straße',
    'ΟΔΟΣ Привет İstanbul',
    '한국어 검색 👩‍💻',
    'say "hi" AND (x* OR -y) NEAR/2 col:^z 100% a_b',
    'ｆｕｌｌ ｶﾀｶﾅ cafe\u0301',
    'before\0after \ud800 line\u2028next',
    'किताब',
  ]);
  for (const [seq, ...queries] of [
    [1, '天', '天気', '京都の', '調べて 東京'],
    [2, 'creme', 'brûlée', 'STRASSE', 'ulee in d'],
    [3, 'οδος', 'οδοσ', 'ПРИВ', 'istanbul', 'ив'],
    [4, '국', '검색', '💻'],
    [5, '"hi"', '"', 'AND', '(x*', '*', 'OR -y)', 'NEAR/2', 'col:^z', '%', '_'],
    [6, 'full', 'カタカナ', 'café'],
    [7, 'after', 'before\0after', '\ud800', 'line next'],
    [8, 'ताब'],
    [undefined, '', ' \n', '\0', 'creme OR 東京', 'cre*', '天東', '調へて', 'कताब', 'a%b', "'"],
  ]) {
    for (const query of queries) assert.deepEqual(await scratch.found(query), seq ? [seq] : [], query);
  }
});

test('words are searched, and metadata, signatures and images are not', async () => {
  const scratch = await ScratchStore.open();
  const parts = [
    { type: 'thinking', text: 'alpha', signature: 'hidden' },
    {
      type: 'toolCall',
      callId: 'hidden',
      providerId: 'hidden',
      namespace: 'hidden',
      name: 'grep',
      args: { signature: 'bravo' },
    },
  ];
  const images = [{ data: 'hidden', mimeType: 'image/hidden' }];
  await scratch.session([
    say(
      'hidden',
      { parts, model: { id: 'hidden' }, stopReason: 'hidden', providerThinkingLevel: 'hidden', prefixDigest: 'hidden' },
      'assistant',
    ),
    say('b', { callId: 'hidden', name: 'hidden', text: 'charlie', images, details: { state: 'hidden' } }, 'tool'),
    say('c', [{ hidden: { type: 'delta', data: ['echo'], model: 'foxtrot' } }, 'data:image/png;base64,hidden']),
  ]);
  const queries = ['alpha', 'bravo', 'grep', 'charlie', 'delta', 'echo', 'foxtrot', 'hidden', 'thinking'];
  assert.deepEqual(await Promise.all(queries.map((query) => scratch.found(query))), [
    [1],
    [1],
    [1],
    [2],
    [3],
    [3],
    [3],
    [],
    [],
  ]);
});

test('the whole phrase comes before scattered words, then the newest, up to a hundred', async () => {
  const scratch = await storeOf(['red fox', ...Array(101).fill('fox that is red')]);
  const found = await scratch.found('red fox');
  assert.deepEqual([found.length, ...found.slice(0, 3)], [100, 1, 102, 101]);
});

test('a snippet is the text around the match, as written and on one line', async () => {
  const scratch = await storeOf([`${'ß한😀'.repeat(500)}The\n\nÉclair ${'😀'.repeat(500)}`, 'short']);
  const [{ snippet }] = (await scratch.store.search({ query: 'eclair' })).hits;
  assert.match(snippet, /^…[ß한😀]{20,40}The Éclair 😀{40,60}…$/u);
  assert.equal((await scratch.store.search({ query: 'hor' })).hits[0].snippet, 'short');
});

test('every stretch of a long message is found, however far apart its words are', async () => {
  const text = Array.from({ length: 9000 }, (_, at) => `w${at}é`).join('');
  const scratch = await storeOf([text]);
  assert.deepEqual([await scratch.found('w8999e w0e'), await scratch.found('w8999e w9000')], [[1], []]);
  const start = fc.oneof(fc.nat(text.length - 1), fc.integer({ min: (1 << 14) - 600, max: (1 << 14) + 600 }));
  await checkProperty(
    fc.asyncProperty(start, fc.integer({ min: 1, max: 2000 }), async (at, length) => {
      assert.deepEqual(await scratch.found(text.slice(at, at + length)), [1]);
    }),
    20,
  );
});

test('a search finds exactly the messages that hold its words', async () => {
  const texts = fc.string({ unit: fc.constantFrom(...'abé界😀"* '), maxLength: 12 });
  const contents = fc.sample(texts, { seed: SEED, numRuns: 60 });
  const scratch = await storeOf(contents);
  await checkProperty(
    fc.asyncProperty(texts, async (text) => {
      const query = [...text].slice(0, 4).join('');
      const holds = (content) => query.trim() && query.split(' ').every((word) => content.includes(word));
      const expected = contents.flatMap((content, at) => (holds(content) ? at + 1 : []));
      assert.deepEqual(
        (await scratch.found(query)).sort((a, b) => a - b),
        expected,
      );
    }),
    100,
  );
});

test('other sessions are served while a long message is indexed', async () => {
  const scratch = await storeOf([`${'many words '.repeat(200_000)}needle`]);
  const other = await scratch.session();
  let isDone = false;
  const search = scratch.found('needle').finally(() => {
    isDone = true;
  });
  for (const id of 'abc') {
    await new Promise(setImmediate);
    await other.append(say(id));
  }
  assert.equal(isDone, false);
  assert.deepEqual(await search, [1]);
});
