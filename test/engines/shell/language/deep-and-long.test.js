// A script of any depth or length runs, or is refused in words. It never breaks the session.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { Shell } from '../../../../dist/index.js';
import { checkProperty } from '../../../support/property.js';
import { SEED } from '../../../support/seed.js';
import { runEmbedded, runIn } from '../../../support/shell.js';
import { makeTree } from '../../../support/tree.js';
import { SHAPES, WRAPPERS } from './shapes.js';

/** With no programs to be found, every utility does its own work. */
const OPTIONS = { fallback: false, sessionEnv: { PATH: '/nonexistent' } };

async function assertSurvives(script, cwd) {
  const shell = new Shell(OPTIONS);
  const { exitCode, timedOut, output } = await runIn(shell, script, { cwd, timeoutMs: 60_000 });
  const start = `${script.slice(0, 60)}… (${script.length} bytes)`;
  assert.equal(timedOut, false, start);
  assert.ok(exitCode <= 1 || output !== '', `no message for ${start}`);
  assert.doesNotMatch(output, /RangeError|TypeError|call stack/, start);
  assert.equal((await shell.run({ command: 'exit 7' })).exitCode, script.includes('DEBUG') ? 0 : 7, start);
  await shell.close();
}

test('each construct, repeated or nested up to thousands of times', async () => {
  const cwd = makeTree();
  const sizes = fc.sample(fc.constantFrom(250, 260, 300, 600, 1500), { seed: SEED, numRuns: SHAPES.length });
  for (const [index, shape] of SHAPES.entries()) await assertSurvives(shape(sizes[index]), cwd);
});

test('constructs nested in one another at random', () => {
  const cwd = makeTree();
  const nestings = fc.array(fc.constantFrom(...WRAPPERS), { maxLength: 500, size: 'max' });
  const nest = (wrappers) => wrappers.reduce((script, [open, close]) => open + script + close, ':');
  return checkProperty(
    fc.asyncProperty(nestings, (wrappers) => assertSurvives(nest(wrappers), cwd)),
    15,
  );
});

test('what would take long to parse is refused at once, but long data is not', async () => {
  for (const [script, message] of [
    [':;'.repeat(300_000), /at most 500000 words and operators/],
    [`: ${'$( '.repeat(20_000)}`, /substitutions nest too deeply for their length/],
    [`: ${'{a,'.repeat(20_000)}${'}'.repeat(20_000)}`, /nested too deeply for its length/],
    ['x=1+; for i in {1..20}; do x=$x$x; done; : $(($x 1))', /expression may have at most 1048576 bytes/],
    [`${'env '.repeat(300)}true`, /commands nest more than 256 deep/],
    [`: ${'<<E '.repeat(5000)}\nE`, /at most 4096 here-documents/],
    [`basename ${'a'.repeat(200_000)}`, /Argument list too long/],
    [`wc -l <<'END'\n${'a $( b ; END c\n'.repeat(150_000)}END`, /^150000\n$/],
  ]) {
    assert.match((await runEmbedded(script, OPTIONS)).output, message);
  }
});
