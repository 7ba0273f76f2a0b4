// The page's pure modules, compiled from their source. These need no browser.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import fc from 'fast-check';
import { checkProperty } from '../support/property.js';
import { makeTree } from '../support/tree.js';

const MODULES = [
  'conversation/state',
  'conversation/rows',
  'markdown/blocks',
  'code/diff-lines',
  'tools/terminal-text',
];
const outfile = join(makeTree(), 'page.mjs');
buildSync({
  stdin: {
    contents: MODULES.map((name) => `export * from './${name}.ts';`).join(''),
    resolveDir: fileURLToPath(new URL('../../web/src', import.meta.url)),
  },
  bundle: true,
  format: 'esm',
  outfile,
});
const { EMPTY, blocksOf, diffLines, reduce, storedRows, withActivity, withoutControls } = await import(
  pathToFileURL(outfile)
);

const turnId = 't';
const running = { type: 'synced', turns: [{ turnId, status: 'running' }] };
const delta = (text, fields) => ({ type: 'delta', turnId, messageId: 'r', kind: 'text', text, ...fields });
const stored = (seq, id, content, fields) => ({ seq, id, turnId, role: 'assistant', content, ...fields });
const message = (...args) => ({ type: 'message', turnId, seq: args[0], message: stored(...args) });

function shown(...changes) {
  let state = EMPTY;
  for (const change of changes) {
    const [before, copy] = [state, structuredClone(state)];
    state = reduce(state, change);
    assert.deepEqual(before, copy, `${change.type} leaves the old state alone`);
  }
  return withActivity(storedRows(state), state.activity).map((row) => row.text ?? row.turn?.status ?? row.phase);
}

test('a reply grows by deltas, and its stored message takes its place', () => {
  const streamed = [running, delta('hm', { kind: 'thinking' }), delta('a'), delta('b')];
  assert.deepEqual(shown(...streamed), ['hm', 'ab']);
  assert.deepEqual(shown(...streamed, message(1, 'r', 'abc'), message(1, 'r', 'abc')), ['abc']);
  assert.deepEqual(
    shown(...streamed, running, { type: 'partial', turnId, messageId: 'r', content: 'abc' }, delta('d')),
    ['abcd'],
  );
  assert.deepEqual(shown(...streamed, { type: 'retry', turnId }, delta('z')), ['z']);
});

test('events of another turn, or of an unknown kind, change nothing', () => {
  const late = [
    delta('late', { turnId: 'old' }),
    { type: 'turn', turnId: 'old', status: 'aborted' },
    { type: 'toString' },
  ];
  assert.deepEqual(shown(running, delta('a'), ...late), ['a']);
});

test('a final message supersedes a partial one, whichever is loaded first', () => {
  const partial = [1, 'r', 'ha', { partial: true }];
  const rest = [message(2, 'u', 'next'), message(3, 'r', 'half')];
  assert.deepEqual(shown(message(...partial), ...rest), ['next', 'half']);
  assert.deepEqual(shown(...rest, { type: 'earlier', messages: [stored(...partial)], turns: [] }), ['next', 'half']);
});

test('an old turn keeps its ending, and a page never undoes a newer one', () => {
  const page = (status) => ({ type: 'earlier', messages: [stored(1, 'r', 'half')], turns: [{ turnId, status }] });
  const latest = { type: 'synced', turns: [{ turnId: 'later', status: 'completed' }] };
  assert.deepEqual(shown(latest, page('failed'), latest), ['half', 'failed']);
  assert.deepEqual(shown({ type: 'turn', turnId, status: 'aborted' }, page('running')), ['half', 'aborted']);
});

test('a notice, an early end and a cut reply are told in their places', () => {
  const cut = { parts: [{ type: 'text', text: 'two' }], stopReason: 'length' };
  const events = [message(1, 'a', 'one'), { type: 'notice', turnId, text: 'shortened' }, message(2, 'b', cut)];
  const limit = "The reply reached the model's output limit.";
  events.push({ type: 'notice', turnId, text: limit }, { type: 'turn', turnId, status: 'failed' });
  const summarising = { type: 'notice', turnId: 'next', text: 'summarising' };
  assert.deepEqual(shown(running, ...events, summarising), ['one', 'shortened', 'two', limit, 'failed', 'summarising']);
  assert.deepEqual(shown(summarising), ['summarising']);
  assert.deepEqual(shown(running, ...events, message(3, 'undo:1', 'undid')).slice(-2), ['failed', 'undid']);
});

test('Markdown that streams in gives the blocks of the whole text', () => {
  const piece = fc.constantFrom(
    ...[
      '\n',
      '\n',
      '\n\n',
      '\r\n',
      'word',
      ' ',
      '    ',
      '- ',
      '1. ',
      '> ',
      '# ',
      '```',
      '**',
      '---',
      '===',
      '| a |',
      '|-|',
      '<div>',
    ],
  );
  const property = fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), (pieces) => {
    let blocks;
    for (let count = 1; count <= pieces.length; count++) blocks = blocksOf(pieces.slice(0, count).join(''), blocks);
    assert.deepEqual(blocks?.tokens ?? [], blocksOf(pieces.join('')).tokens);
  });
  checkProperty(property, 100);
});

test('a block that a later line changes is read again', () => {
  const text = '**\n1. \n|-|**';
  assert.deepEqual(blocksOf(text, blocksOf(text.slice(0, -2))).tokens, blocksOf(text).tokens);
});

test('finished blocks are not read again', () => {
  const earlier = blocksOf('one\n\ntwo\n\nthree\n\nfo');
  assert.equal(blocksOf('one\n\ntwo\n\nthree\n\nfour', earlier).tokens[0], earlier.tokens[0]);
});

test('Markdown past the limits is left as text', () => {
  const wideTable = `${'|a'.repeat(5000)}\n${'|-'.repeat(5000)}\n${'a\n'.repeat(20_000)}`;
  for (const text of ['a'.repeat(100_001), `${'- '.repeat(1000)}a`, '>'.repeat(1000), wideTable]) {
    assert.equal(blocksOf(text), undefined);
  }
  assert.equal(blocksOf(`${'> '.repeat(20)}a`).tokens[0].type, 'blockquote');
});

test('a diff numbers its lines from its hunks', () => {
  const lines = diffLines('@@ -9,3 +20,2 @@\n a\n--- b\n-c\n+++ d\n\\ No newline at end of file\n');
  assert.deepEqual(
    lines.slice(1).map(({ kind, number, text }) => [kind, number, text]),
    [
      ['same', 20, 'a'],
      ['removed', 10, '-- b'],
      ['removed', 11, 'c'],
      ['added', 21, '++ d'],
      ['remark', undefined, '\\ No newline at end of file'],
    ],
  );
});

test("a command's output loses its terminal sequences and redrawn lines", () => {
  assert.equal(withoutControls('\x1b]0;title\x07\x1b[1;31mred\x1b(B\x1b[m\r\n10%\r100%\r\n'), 'red\n100%\n');
});

test('the page holds only the libraries that it needs', () => {
  const licenses = readFileSync(new URL('../../dist/web/licenses.txt', import.meta.url), 'utf8');
  const names = [...licenses.matchAll(/^## (\S+) - \d/gm)].map(([, name]) => name);
  assert.deepEqual(names.sort(), ['json-rpc-2.0', 'marked', 'react', 'react-dom', 'scheduler']);
});
