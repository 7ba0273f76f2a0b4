import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync, readlinkSync, rmSync, truncateSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { workItemsOf } from '../../../dist/engines/files/work-items.js';
import { grepWith } from '../../../dist/engines/search/grep.js';
import { grep } from '../../../dist/index.js';
import { copyPackage, runScript } from '../../support/child.js';
import { until } from '../../support/processes.js';
import { makeTree } from '../../support/tree.js';

const RUNAWAY = { pattern: '^(a+)+\\1(?!!)(?=$)', content: `${'a'.repeat(60)}!\n` };
const withoutProc = !existsSync('/proc/self/smaps') && 'needs /proc';

test('a file over 4 MiB is searched to its end', async () => {
  const path = makeTree({ 'big.log': `${'123456\n'.repeat(1_000_000)}needle\n` });
  assert.equal((await grep({ pattern: 'needle', path })).matches[0].lineNumber, 1_000_001);
});

test('a match or a CRLF that straddles two reads is seen whole', async () => {
  const files = Array.from({ length: 12 }, (_, shift) => [
    `f${shift}`,
    `${'x'.repeat((128 << 10) - shift)}\néneedle\r\n`,
  ]);
  const { matches } = await grep({ pattern: '^éneedle$', path: makeTree(Object.fromEntries(files)) });
  assert.deepEqual(
    matches.map(({ lineNumber, line }) => `${lineNumber}:${line}`),
    Array(12).fill('2:éneedle'),
  );
});

test('a NUL byte anywhere keeps a file out, even after a page of matches', async () => {
  const path = makeTree({ late: `${'needle\n'.repeat(300_000)}\0` });
  for (const options of [
    {},
    { maxCount: 1 },
    { maxCountPerFile: 1 },
    { mode: 'count' },
    { multiline: true, pattern: 'e\\n' },
  ]) {
    const { matches, skipped, limitReached } = await grep({ pattern: 'needle', path, ...options });
    assert.deepEqual([matches.length, skipped.binary, limitReached], [0, 1, false]);
  }
});

test('a NUL byte or a match is seen at every offset of a short file', async () => {
  const offsets = Array.from({ length: 150 }, (_, offset) => offset);
  const files = offsets.flatMap((offset) => [
    [`nul${offset}`, `${'e'.repeat(offset)}\0${'e'.repeat(149 - offset)}`],
    [`hit${offset}`, `${'e\n'.repeat(offset).slice(0, offset)}eeeeeeeeeeeeQZ`],
    [`miss${offset}`, 'e'.repeat(offset)],
  ]);
  const path = makeTree(Object.fromEntries(files));
  for (const pattern of ['eeeeeeeeeeeeQZ', '(?i)eqz', 'Q', '^e+QZ$']) {
    const { filesWithMatches, filesSearched, skipped } = await grep({ pattern, path });
    assert.deepEqual([filesWithMatches, filesSearched, skipped.binary], [150, 300, 150], pattern);
  }
});

test('a 100 MB line is searched', async () => {
  const path = makeTree({ long: Buffer.concat([Buffer.alloc(100e6, 'x'), Buffer.from('needle\nneedle\n')]) });
  const { matches } = await grep({ pattern: '[n-o]\\w{5}\\b', path, maxColumns: 8 });
  assert.deepEqual(
    matches.map(({ line }) => line),
    ['xxneedle', 'needle'],
  );
  const whole = await grep({ pattern: 'x', path });
  assert.deepEqual([whole.matches[0].line.length, whole.matches[0].ranges.length], [100e6 + 6, 10_000]);
  assert.match(whole.notes[0], /ranges stop at 10,000/);
  rmSync(path, { recursive: true });
});

test('of ten million matches, a million are collected and all are counted', async () => {
  const path = makeTree({ many: Buffer.alloc(20e6, 'a\n') });
  const { matches, limitReached, notes } = await grep({ pattern: 'a', path });
  assert.deepEqual([matches.length, matches.at(-1).lineNumber, limitReached], [1e6, 1e6, true]);
  assert.match(notes[0], /stopped at 1,000,000 matches/);
  assert.equal((await grep({ pattern: 'a', path, mode: 'count' })).totalMatches, 1e7);
});

test('a file over the default limit is counted, not read', async () => {
  const path = makeTree({ huge: 'needle\n'.repeat(30_000) });
  truncateSync(join(path, 'huge'), (256 << 20) + 1);
  const { skipped, notes } = await grep({ pattern: 'needle', path });
  assert.deepEqual(skipped, { binary: 0, oversized: 1, unreadable: 0 });
  assert.match(notes[0], /maxFileBytes/);
});

test('files that vanish after they were listed are counted', async () => {
  const path = makeTree({ b: 'needle' });
  const items = workItemsOf(['a', 'b', 'c/d']);
  const index = { root: `${path}/`, ask: async () => ({ pages: [{ items }], problems: [], ignored: [] }) };
  const { matches, skipped, notes } = await grepWith(index, { pattern: 'needle', path });
  assert.deepEqual([matches.map((match) => match.path), skipped.unreadable], [['b'], 2]);
  assert.match(notes[0], /"a" could not be read/);
});

test('a file that grows, shrinks and vanishes meanwhile gives only lines that it had', async (t) => {
  const path = makeTree({ stable: 'needle\n' });
  const churn = `const fs = require('fs'), block = 'needle\\n' + 'hay\\n'.repeat(20000);
    console.log('ready');
    for (let n = 1; ; n++) n % 90 ? fs.appendFileSync('churn', block) : n % 180 ? fs.truncateSync('churn') : fs.rmSync('churn');`;
  const writer = spawn(process.execPath, ['-e', churn], { cwd: path });
  t.after(() => writer.kill() && once(writer, 'exit'));
  await once(writer.stdout, 'data');
  for (let round = 0; round < 30; round++) {
    const { matches } = await grep({ pattern: 'needle', path });
    assert.equal(matches.at(-1).path, 'stable');
    assert.deepEqual(
      matches.filter(({ line, lineNumber }) => line !== 'needle' || lineNumber % 20_001 !== 1),
      [],
    );
  }
});

test('an unreadable folder or file is counted, and is an error if it was asked for', () => {
  const path = makeTree({ 'closed/a': 'needle', locked: 'needle', open: 'needle' });
  const root = copyPackage();
  for (const folder of [dirname(path), path, root]) chmodSync(folder, 0o755);
  for (const name of ['closed', 'locked']) chmodSync(join(path, name), 0);
  const outcomes = runScript(
    `if (process.getuid() === 0) process.setuid(65534);
    const find = (name) => underpin.grep({ pattern: 'needle', path: ${JSON.stringify(path)} + name });
    report(await Promise.all(['', '/closed', '/locked'].map((name) => find(name).then((r) => [r.totalMatches, r.skipped.unreadable], (e) => e.code))));`,
    { root },
  );
  chmodSync(join(path, 'closed'), 0o755);
  assert.deepEqual(outcomes, [[1, 2], 'UNREADABLE', 'UNREADABLE']);
});

test('a file that comes in short reads is read to its end', { skip: withoutProc }, async () => {
  const lastName = /\[\w+\](?!.*\[\w+\])/s.exec(readFileSync('/proc/self/smaps', 'utf8'))[0];
  assert.equal((await grep({ pattern: lastName, literal: true, path: '/proc/self/smaps' })).totalMatches, 1);
});

test('a timeout resolves with what was found', async () => {
  const path = makeTree({ a: 'aa\n', b: `aaaa\n${RUNAWAY.content}` });
  let timeoutMs = 100;
  // A busy machine can use up the time before the search has come to the runaway line.
  const { matches, timedOut, notes } = await until(async () => {
    timeoutMs *= 3;
    const result = await grep({ pattern: RUNAWAY.pattern, path, timeoutMs });
    return result.matches.length >= 2 && result;
  });
  assert.deepEqual([matches.map(({ line }) => line), timedOut, notes], [['aa', 'aaaa'], true, []]);
  assert.equal((await grep({ pattern: 'a', path, timeoutMs: 0 })).timedOut, true);
});

test('an abort rejects with its reason and leaks no descriptor', { skip: withoutProc }, async () => {
  const path = makeTree({ a: RUNAWAY.content, b: Buffer.alloc(20e6, 'a\n') });
  const reason = new Error('no longer needed');
  const isReason = (error) => error === reason;
  await assert.rejects(grep({ pattern: 'a', path, signal: AbortSignal.abort(reason) }), isReason);
  const controller = new AbortController();
  let calls = 0;
  const abort = () => {
    calls++;
    controller.abort(reason);
  };
  await assert.rejects(grep({ pattern: 'a', path, signal: controller.signal }, abort), isReason);
  assert.equal(calls, 1);
  const signal = AbortSignal.timeout(400);
  await assert.rejects(grep({ pattern: RUNAWAY.pattern, path, signal, timeoutMs: Infinity }), { name: 'TimeoutError' });
  for (let tries = 0; tries < 200 && openUnder(path).length > 0; tries++) await setTimeout(50);
  assert.deepEqual(openUnder(path), []);
});

function openUnder(path) {
  const targets = readdirSync('/proc/self/fd').map((name) => `/proc/self/fd/${name}`);
  return targets.filter((link) => {
    try {
      return readlinkSync(link).startsWith(path);
    } catch {
      return false;
    }
  });
}
