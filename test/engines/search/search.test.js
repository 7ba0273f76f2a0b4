import assert from 'node:assert/strict';
import { test } from 'node:test';
import { hasMatch, search } from '../../../dist/index.js';
import { until } from '../../support/processes.js';

test('gives matches with their context, and pages them', () => {
  assert.deepEqual(search('a\nx1\nx2\nb\nx3', { pattern: 'x', offset: 1, maxCount: 1, context: 1 }), {
    matches: [
      {
        lineNumber: 3,
        line: 'x2',
        ranges: [{ start: 0, end: 1 }],
        contextBefore: [{ lineNumber: 2, line: 'x1' }],
        contextAfter: [{ lineNumber: 4, line: 'b' }],
      },
    ],
    matchCount: 3,
    limitReached: true,
    notes: [],
    timedOut: false,
  });
});

test('counts without collecting', () => {
  const { matches, matchCount } = search('x x\nx\ny', { pattern: 'x', mode: 'count' });
  assert.deepEqual([matches, matchCount], [[], 2]);
});

test('takes a view into a larger array, and a pattern as bytes', () => {
  const view = new TextEncoder().encode('out in out').subarray(4, 6);
  assert.equal(search(view, { pattern: '^in$' }).matchCount, 1);
  assert.equal(hasMatch(view, Buffer.from('IN'), true), true);
  assert.equal(hasMatch(view, 'out'), false);
});

test('says that binary content was not searched', () => {
  const { matchCount, notes } = search('needle\0', { pattern: 'needle' });
  assert.equal(matchCount, 0);
  assert.match(notes[0], /NUL byte/);
});

test('a pattern that cannot be run is an error, never text', () => {
  for (const [pattern, message] of [
    ['foo(?=bar', /unclosed group/],
    ['(a)\\2', /no group 2/],
    ['(a)(?i:\\1)', /only if the whole pattern/],
    ['(?=(?-u:\\xFF))', /single bytes/],
  ]) {
    assert.match(search(pattern, { pattern }).error, message);
    assert.throws(() => hasMatch(pattern, pattern), { code: 'INVALID_PATTERN', message });
  }
});

test('a runaway RegExp times out with what it found, and the next call works', async () => {
  let timeoutMs = 100;
  // A busy machine can use up the time before the search has come to the runaway line.
  const { matches, timedOut } = await until(() => {
    timeoutMs *= 3;
    const result = search(`aa\n${'a'.repeat(60)}!\n`, { pattern: '^(a+)+\\1(?!!)(?=$)', timeoutMs });
    return result.matches.length > 0 && result;
  });
  assert.deepEqual([matches.map(({ line }) => line), timedOut], [['aa'], true]);
  assert.equal(hasMatch('aa', '(a)\\1'), true);
});

test('refuses content that is not text or bytes', () => {
  assert.throws(() => search(7, { pattern: 'a' }), { code: 'INVALID_ARGUMENT', message: /content must be/ });
  assert.throws(() => hasMatch('a'), { code: 'INVALID_ARGUMENT', message: /pattern must be/ });
});
