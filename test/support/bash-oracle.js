import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { skipWithout } from './needs.js';
import { seeded } from './property.js';
import { makeTree } from './tree.js';

const MARK = '\x01end of case\x02';

/** Text as the shell holds it, with one character for each byte. */
export const bytes = (text) => Buffer.from(text).toString('latin1');

/** A word that bash reads as these bytes. */
export function word(text) {
  return `$'${text.replace(/[^\w ]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`)}'`;
}

/** Seeded values, for cases that go to bash in one batch. TEST_SEED and TEST_SCALE apply. */
export function samples(arbitrary, count) {
  return fc.sample(arbitrary, seeded(count));
}

/** Up to `maxLength` of these pieces, joined. */
export function textOf(pieces, maxLength) {
  const piece = Array.isArray(pieces) ? fc.constantFrom(...pieces) : pieces;
  return fc.array(piece, { maxLength, size: 'max' }).map((parts) => parts.join(''));
}

/** What each snippet prints, errors included but not their place, when one bash runs them all in turn. */
export function askBash(snippets, { utf8 = true, cwd, prelude = '' } = {}) {
  skipWithout('GNU bash 5');
  const script = `exec 2>&1\n${prelude}\n${snippets.map((snippet) => `${snippet}\nprintf ${word(MARK)}\n`).join('')}`;
  const folder = makeTree({ script: Buffer.from(script, 'latin1') });
  const path = join(folder, 'script');
  const env = { PATH: process.env.PATH, LC_ALL: utf8 ? 'C.UTF-8' : 'C' };
  const output = execFileSync('bash', [path], { cwd: cwd ?? folder, env, encoding: 'latin1', maxBuffer: 1 << 30 });
  const answers = output
    .replaceAll(path, '<script>')
    .replace(/<script>: (?:eval: )?line \d+: /g, '')
    .split(MARK);
  assert.equal(answers.length, snippets.length + 1, 'bash did not run every case');
  return answers.slice(0, -1);
}

/** For each case, `ours` must give what the snippet from `toSnippet` prints in bash. */
export async function agreeWithBash(cases, toSnippet, ours, options) {
  const answers = askBash(cases.map(toSnippet), options);
  const differences = [];
  for (const [index, input] of cases.entries()) {
    const answer = await ours(input);
    if (answer !== answers[index]) differences.push({ input, ours: answer, bash: answers[index] });
  }
  const shortest = differences.map((item) => JSON.stringify(item)).sort((a, b) => a.length - b.length);
  assert.ok(
    shortest.length === 0,
    `${shortest.length} of ${cases.length} differ:\n${shortest.slice(0, 12).join('\n')}`,
  );
}
