// Each of these runs in a child process, as a failure of the addon would end it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runScript } from '../../../support/child.js';
import { seeded } from '../../../support/property.js';

/** What `astMatch` and `summarizeCode` make of a source, which is given as an expression. */
function attempt(lang, source, pattern = `'f($A)'`) {
  return runScript(`
    const [lang, source] = ['${lang}', ${source}];
    const why = (error) => error.code + ' ' + error.message;
    const search = underpin.astMatch({ lang, source, patterns: [${pattern}] });
    const outline = (async () => underpin.summarizeCode({ lang, code: source }))();
    report(await Promise.all([search.then((r) => r.totalMatches, why), outline.then((r) => r.parsed, why)]));`);
}

const PYTHON_STAIRS = (steps) =>
  `Array.from({ length: ${steps} }, (_, i) => ' '.repeat(i) + 'if a:').join('\\n') + ' f("s")'`;

for (const [lang, source, reason] of [
  ['ts', `'a;'.repeat(6 << 20)`, /larger than 10 MiB/],
  ['ts', `'f('.repeat(100000)`, /more than 10,000 brackets/],
  ['py', PYTHON_STAIRS(600), /more than 250 depths of indentation/],
  ['py', `'if a:\\n b\\n' + ' # c\\n'.repeat(50000)`, /comment lines in a row/],
  ['html', `'<a>'.repeat(100000)`, /more than 2,000 tags/],
  ['html', `'<!-- '.repeat(100000)`, /comments that never end/],
  ['c', `'/*a'.repeat(100000)`, /comments that never end/],
]) {
  test(`refuses ${lang}: ${reason.source}`, () => {
    for (const answer of attempt(lang, source)) assert.match(answer, new RegExp(`^LIMIT_EXCEEDED .*${reason.source}`));
  });
}

for (const [title, lang, source, matches] of [
  ['brackets up to the limit', 'ts', `'f('.repeat(9999) + 'a' + ')'.repeat(9999)`, 9999],
  ['indentation up to the limit', 'py', PYTHON_STAIRS(251), 1],
  ['a long chain of operators', 'ts', `'f(1)' + '+a'.repeat(50000)`, 1],
  ['globs that look like comments', 'js', `'f("a/*");'.repeat(500)`, 500],
  ['NUL bytes and lone surrogates', 'ts', `'f("\\\\0\\ud800");\\0\\udc00\\0'`, 1],
]) {
  test(`parses ${title}`, () => assert.deepEqual(attempt(lang, source), [matches, true]));
}

test('compares deep subtrees without overflowing the stack', () => {
  const equation = (terms) => `['a' + '+a'.repeat(${terms}), 'a' + '+a'.repeat(${terms})].join('==')`;
  assert.equal(attempt('ts', equation(40000), `'$A == $A'`)[0], 1);
});

test('refuses a deep or huge pattern', () => {
  assert.match(attempt('ts', `'a'`, `'('.repeat(5000) + 'a' + ')'.repeat(5000)`)[0], /^LIMIT_EXCEEDED .*250 levels/);
  assert.match(attempt('ts', `'a'`, `'a'.repeat(20001)`)[0], /^LIMIT_EXCEEDED .*20,000 characters/);
});

test('any string of tokens is a pattern or an invalid one', () => {
  const outcomes = runScript(`
    const { default: fc } = await import(${JSON.stringify(import.meta.resolve('fast-check'))});
    const tokens = ['$A', '$$$', '$$$B', '$$C', '$', 'f', 'if ', ...'(){}[],;:<>"#/*.= \\n\\0µ§', '\\ud800', '\\ufeff'];
    const cases = fc.record({
      pattern: fc.array(fc.constantFrom(...tokens), { minLength: 1, maxLength: 7 }).map((parts) => parts.join('')),
      lang: fc.constantFrom('ts', 'tsx', 'html', 'css', 'py', 'go', 'rs', 'java', 'c'),
      strictness: fc.constantFrom(...Object.values(underpin.AstMatchStrictness)),
      selector: fc.constantFrom(null, null, null, null, null, 'identifier', 'ERROR', '(', '\\0'),
    });
    const outcomes = new Set();
    for (const { pattern, ...options } of fc.sample(cases, ${JSON.stringify(seeded(600))})) {
      const call = underpin.astMatch({ ...options, source: 'f(f, {}); [f]; <f>', patterns: [pattern], includeMeta: true });
      outcomes.add(await call.then(() => 'ran', (error) => error.code ?? error.stack));
    }
    report([...outcomes].sort());`);
  assert.deepEqual(outcomes, ['INVALID_PATTERN', 'ran']);
});

test('a process can exit while a worker parses', () => {
  const timedOut = runScript(`
    const options = { lang: 'ts', patterns: ['f($A)'] };
    await underpin.astMatch({ ...options, source: '' });
    report((await underpin.astMatch({ ...options, source: 'f(1);'.repeat(100000), timeoutMs: 20 })).timedOut);
    process.exit(0);`);
  assert.equal(timedOut, true);
});
