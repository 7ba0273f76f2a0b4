import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { search } from '../../../dist/index.js';
import { captures, findAll, rustFindAll, withRust } from '../../support/engine.js';
import { pattern, text, word, wordList } from '../../support/patterns.js';
import { checkProperty } from '../../support/property.js';

const texts = fc.array(text, { minLength: 4, maxLength: 4 });

/** Rust lifts a common start out of alternatives even where that changes which one wins. A group prevents it. */
const unlifted = (source) => source.replaceAll('|', '|()');

test('finds the same matches as Rust', () => {
  checkProperty(
    fc.property(fc.oneof(pattern, pattern, wordList), texts, (source, samples) => {
      withRust(unlifted(source), (regex) => {
        for (const sample of samples) assert.deepEqual(findAll(source, sample), rustFindAll(regex, sample));
      });
    }),
    250,
  );
});

test('selects the lines that Rust matches one by one, with the same ranges', () => {
  checkProperty(
    fc.property(fc.oneof(pattern, wordList), texts, (source, samples) => {
      const content = samples.join('\n').replaceAll('\r', '');
      const lines = content.split('\n');
      if (lines.at(-1) === '') lines.pop();
      const expected = withRust(unlifted(source), (regex) =>
        lines.map((line, index) => [index + 1, regex.findAll(line).map(({ value }) => value)]),
      );
      const { matches } = search(content, { pattern: source });
      assert.deepEqual(
        matches.map(({ lineNumber, line, ranges }) => [
          lineNumber,
          ranges.map(({ start, end }) => line.slice(start, end)),
        ]),
        expected.filter(([, found]) => found.length > 0),
      );
    }),
    250,
  );
});

test('the NFA captures the same groups as Rust', () => {
  const named = (source) => {
    let count = 0;
    return source.replace(/\((?!\?)/g, () => `(?<g${++count}>`);
  };
  checkProperty(
    fc.property(pattern, pattern, texts, (first, second, samples) => {
      const source = named(`(${first})(${second})?`);
      withRust(unlifted(source), (regex) => {
        for (const sample of samples) {
          const theirs = regex.captures(sample);
          const ours = captures(source, sample);
          assert.equal(ours !== undefined, theirs !== undefined);
          const expected = ours?.map((_, group) => (group === 0 ? theirs.get[0] : theirs.name[`g${group}`]));
          assert.deepEqual(
            ours,
            expected?.map((match) => match && [match.start, match.end]),
          );
        }
      });
    }),
    150,
  );
});

test('the NFA finds the longest of the leftmost matches', () => {
  const withoutLooks = pattern.filter((source) => !/[$^]|\\[AzbB<>]/.test(source));
  checkProperty(
    fc.property(withoutLooks, word(0, 8), (source, sample) => {
      const cuts = [0, ...[...sample].map((_, index, all) => Buffer.byteLength(all.slice(0, index + 1).join('')))];
      const spans = cuts.flatMap((start) =>
        cuts
          .filter((end) => end >= start)
          .reverse()
          .map((end) => [start, end]),
      );
      const expected = withRust(`\\A(?:${source})\\z`, (regex) =>
        spans.find(([start, end]) => regex.isMatch(Buffer.from(sample).toString('utf8', start, end))),
      );
      assert.deepEqual(captures(source, sample, true)?.[0], expected);
    }),
    200,
  );
  assert.deepEqual(captures('a|ab|abc', 'xabcd', true), [[1, 4]]);
  assert.deepEqual(captures('a|ab|abc', 'xabcd'), [[1, 2]]);
});

test('matching byte by byte finds what matching by character does', () => {
  checkProperty(
    fc.property(pattern, texts, (source, samples) => {
      // Only an empty match can fall inside a character.
      const full = (spans) => spans.filter(([start, end]) => end > start);
      for (const sample of samples) {
        assert.deepEqual(full(findAll(`${source}|(?-u:\\xFF)`, sample)), full(findAll(source, sample)));
      }
    }),
    30,
  );
});

test('RegExp is given a pattern with the same meaning', () => {
  // The two disagree on which of several ways to repeat nothing comes first, so only lines are compared.
  checkProperty(
    fc.property(pattern, texts, (source, samples) => {
      const lines = (written, timeoutMs) => search(samples.join('\n'), { pattern: written, timeoutMs });
      const backtracked = lines(`(?=${source})`, 200);
      fc.pre(!backtracked.timedOut);
      assert.equal(backtracked.error, undefined);
      assert.deepEqual(
        backtracked.matches.map(({ lineNumber }) => lineNumber),
        lines(source).matches.map(({ lineNumber }) => lineNumber),
      );
    }),
    150,
  );
});

test('bytes that are not UTF-8 match only a pattern that asks for bytes', () => {
  const latin1 = Buffer.from('caf\xe9 x', 'latin1');
  assert.deepEqual(findAll('caf.', latin1), []);
  assert.deepEqual(findAll('caf(?-u:.)', latin1), [[0, 4]]);
  assert.deepEqual(findAll('(?-u)\\xE9', latin1), [[3, 4]]);
  assert.deepEqual(findAll('\\bcaf\\b', latin1), [[0, 3]]);
  assert.deepEqual(findAll('(?-u:\\xC3)', 'é'), [[0, 1]]);
  for (const overlong of [
    [0xc0, 0x80],
    [0xe0, 0x80, 0x80],
    [0xed, 0xa0, 0x80],
    [0xf4, 0x90, 0x80, 0x80],
    [0xe4, 0xb8],
  ]) {
    assert.deepEqual(findAll('(?s).', Buffer.from(overlong)), []);
  }
});

test('stays right when the DFA has more states than its cache holds', () => {
  let seed = 7;
  const coin = () => {
    seed = (seed * 48271) % 0x7fffffff;
    return seed % 2 ? 'a' : 'b';
  };
  const lines = Array.from({ length: 3000 }, () => Array.from({ length: 200 }, coin).join(''));
  const expected = lines.flatMap((line, index) => (line.at(-21) === 'a' ? [[index + 1, 0, 200]] : []));
  const { matches } = search(lines.join('\n'), { pattern: '[ab]*a[ab]{20}$' });
  assert.deepEqual(
    matches.map(({ lineNumber, ranges }) => [lineNumber, ranges[0].start, ranges[0].end]),
    expected,
  );
});

test('patterns that make a backtracker explode are matched', () => {
  const content = `${'a'.repeat(200_000)}!`;
  for (const source of ['^(a+)+$', '^(a|aa)*$', '(a*)*b', '^(.*a){20}$', '(\\w+\\s?)+\\.']) {
    assert.deepEqual(search(content, { pattern: source }).matches, [], source);
  }
  assert.deepEqual(captures('^(a+)+!', content), [
    [0, 200_001],
    [0, 200_000],
  ]);
});

test('plain text, which is searched without automata, matches as it does with them', () => {
  const letters = fc.constantFrom('a', 'a', 'a', 'b', 'Q', ' ', '.', '\\', '(', '-');
  const needle = fc.string({ unit: letters, minLength: 1, maxLength: 40, size: 'max' });
  const short = fc.string({ unit: letters, minLength: 1, maxLength: 3 });
  const filler = fc.constantFrom('', 'a', '\n', '\r\n', 'é', 'x'.repeat(70));
  const pieces = fc.array(fc.tuple(fc.nat(45), fc.nat(3), filler), { maxLength: 12 });
  checkProperty(
    fc.property(fc.oneof(needle, short), pieces, fc.boolean(), (wanted, parts, multiline) => {
      const content = parts.map(([to, from, after]) => wanted.slice(from >> 1, to) + after).join('');
      const escaped = wanted.replace(/[.\\(]/g, '\\$&');
      const { matches } = search(content, { pattern: `(?:${escaped})`, multiline });
      assert.deepEqual(search(content, { pattern: escaped, multiline }).matches, matches);
      assert.deepEqual(search(content, { pattern: wanted, literal: true, multiline }).matches, matches);
      assert.equal(matches.length > 0, content.includes(wanted));
    }),
    300,
  );
});
