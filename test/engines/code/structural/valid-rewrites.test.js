// Random rewrites of valid programs, judged by the languages' own compilers.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { astEdit } from '../../../../dist/index.js';
import { SEED, scaled } from '../../../support/seed.js';
import { makeTree, writeFiles } from '../../../support/tree.js';

const LIST_TEMPLATES = [
  'g($$$A, z)',
  'g(z, $$$A)',
  'g(y, $$$A, z)',
  '[$$$A, z]',
  '[z, $$$A]',
  '($$$A)',
  '$$$A',
  'g()',
  '',
];
const NODE_TEMPLATES = ['$A', '$A.k', 'g($A', 'await $A', 'z = $A', 'g($A)\nh()', 'return $A', '-$A ** 2', 'g($A,, z)'];

const PYTHON_CHECK = `import sys, warnings
warnings.simplefilter('ignore')
for path in sys.argv[1:]:
    try: compile(open(path, 'rb').read(), path, 'exec')
    except SyntaxError as error: print(error.msg, open(path, 'rb').read())`;

const LANGUAGES = {
  js: {
    items: [
      'a',
      '1',
      '"é, ;"',
      '...r',
      'a || b',
      '/* c1 */ a',
      'a // c2\n',
      '{ k: 1, }',
      '() => { /* c3 */ }',
      'a +\nb',
    ],
    places: [
      '§;',
      'x = §;',
      'x = [a, §, b];',
      'if (a) §; else b();',
      'h(§, 1);',
      'x = { k: § };',
      'function m() {\n  §\n}',
      'x = () => §;',
      '§; h();',
    ],
    templates: [
      '({ $$$A, z })',
      'g($$$A) // new',
      'let v = [$$$A]',
      '{ $$$A; z }',
      'g(...[$$$A],)',
      '($$$A) => 1',
      'const [$$$A]',
    ],
    /** One `node --check` reads all the programs, each as the body of a function. */
    check(paths) {
      const folder = makeTree({
        'all.cjs': paths.map((path) => `(function () {${readFileSync(path)}\n});\n`).join(''),
      });
      execFileSync(process.execPath, ['--check', join(folder, 'all.cjs')], { stdio: 'pipe' });
    },
  },
  py: {
    items: ['a', '1', '"é, ;"', '*r', 'k=1', '**o', 'a # c1\n', '[ # c2\n]', 'a +\nb', 'lambda: 1', 'v := 1'],
    places: [
      '§',
      'x = §',
      'x = [a, §, b]',
      'if a:\n  §\nelse:\n  b',
      'h(§, 1)',
      'def m():\n  §\n  b',
      '§; h()',
      'for i in §: pass',
      'class C:\n\t§',
    ],
    templates: [
      '{$$$A, z}',
      'g($$$A) # new',
      'g($$$A, k=2)',
      'lambda $$$A: 1',
      'if z:\n  g($$$A)',
      'g(\n  $$$A,\n)',
      'g($$$A)\n  h()',
    ],
    check(paths) {
      assert.equal(execFileSync('python3', ['-c', PYTHON_CHECK, ...paths], { encoding: 'utf8' }), '');
    },
  },
};

for (const [extension, { items, places, templates, check }] of Object.entries(LANGUAGES)) {
  test(`no rewrite of ${extension} breaks the syntax, drops a comment, or leaves a match unsaid`, async () => {
    // A subarray keeps the order of the items, which is one that Python allows.
    const ordered = items.toSorted((a, b) => /^(k=|\*\*)/.test(a) - /^(k=|\*\*)/.test(b));
    const statement = fc
      .tuple(fc.constantFrom(...places), fc.subarray(ordered, { maxLength: 3 }), fc.boolean())
      .map(([place, list, comma]) => place.replace('§', `f(${list.join(', ')}${comma && list.length ? ',' : ''})`));
    const program = fc
      .tuple(fc.array(statement, { minLength: 1, maxLength: 3 }), fc.boolean(), fc.boolean())
      .map(([lines, crlf, bom]) =>
        `${bom ? '\ufeff' : ''}${lines.join('\n')}\n`.replaceAll('\n', crlf ? '\r\n' : '\n'),
      );
    const rewrites = [
      ...[...LIST_TEMPLATES, ...templates].map((template) => ['f($$$A)', template]),
      ...NODE_TEMPLATES.map((template) => ['f($A)', template]),
      ['f($A, $$$B)', 'g($$$B, $A)'],
    ];
    const folder = makeTree();
    const written = [];
    let changes = 0;
    for (const [round, [pattern, template]] of rewrites.entries()) {
      const sources = fc.sample(program, { seed: SEED * 1000 + round, numRuns: scaled(6) });
      const path = join(folder, `${round}`);
      writeFiles(folder, Object.fromEntries(sources.map((text, index) => [`${round}/${index}.${extension}`, text])));
      const result = await astEdit({ path, rewrites: { [pattern]: template }, dryRun: false });
      changes += result.totalReplacements;
      for (const [index, before] of sources.entries()) {
        written.push(join(path, `${index}.${extension}`));
        const after = readFileSync(written.at(-1), 'utf8');
        const traits = (text) => [
          text.match(/c\d/g)?.sort(),
          text[0] === '\ufeff',
          /(?<!\r)\n/.test(text),
          /\r(?!\n)/.test(text),
        ];
        assert.deepEqual(traits(after), traits(before), JSON.stringify({ before, template, after }));
      }
      // The grammar cannot read a continued line that is indented less than its block, and says so.
      if (pattern !== 'f($$$A)' || result.parseErrors) continue;
      const left = result.notes.reduce((sum, note) => sum + Number(/^\d+(?= match)/.exec(note)?.[0] ?? 0), 0);
      assert.equal(
        result.totalReplacements + left,
        sources.join().match(/\bf\(/g).length,
        JSON.stringify([template, result.notes]),
      );
    }
    check(written);
    assert.ok(changes > written.length / 2, `only ${changes} changes`);
  });
}
