// Each language that ships, through everything that its entry in the table serves.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { astEdit, astGrep, astMatch, summarizeCode } from '../../../../dist/index.js';
import { openColdTools } from '../../../support/toolbox.js';
import { makeTree } from '../../../support/tree.js';

/** Each source has `g(a + 1)` in a body that folds. `patterns` gives the one match of each, or how it begins. */
const SAMPLES = {
  cpp: {
    source:
      'namespace n {\nclass A {\n  int f() const {\n    x = g(a + 1);\n    throw Err(std::move(x));\n  }\n};\n}\n',
    patterns: {
      'throw Err($$$);': 'throw Err(std',
      'std::move($A)': 'std::move(x)',
      'int f($$$) const { $$$ }': 'int f',
    },
    hidden: '4-5',
  },
  cs: {
    source:
      'public class A {\n  [Fact] public async Task F() {\n    x = g(a + 1);\n    foreach (var v in x) { await v; }\n  }\n}\n',
    patterns: {
      'foreach (var $V in $C) { $$$ }': 'foreach',
      'class $A': 'public class',
      'async Task $F($$$) { $$$ }': '[Fact]',
    },
    hidden: '3-4',
  },
  rb: {
    source: 'class A < B\n  def f(a)\n    x = g(a + 1)\n    raise Err, "no" if x\n  end\nend\n',
    patterns: { "raise $E, 'no'": 'raise Err', 'class $A < $B\n$$$\nend': 'class A', '$A if $B': 'raise Err' },
    hidden: '3-4',
  },
  php: {
    source:
      "<?php\nclass A {\n  public function f($a) {\n    $x = g(a + 1);\n    throw new Err($_GET['k'], $x['k']);\n  }\n}\n",
    patterns: {
      'throw new $E($$$);': 'throw new',
      '$A = $B': '$x = g',
      '$_GET[$K]': "$_GET['k']",
      'public function $F($$$) { $$$ }': 'public',
    },
    hidden: '4-5',
  },
  kt: {
    source: 'class A {\n  private fun f(a: Int) {\n    val x = g(a + 1)\n    throw Err(x)\n  }\n}\n',
    patterns: { 'throw Err($$$)': 'throw Err(x)', 'val $A = $B': 'val x', 'fun $F($$$) { $$$ }': 'private fun' },
    hidden: '3-4',
  },
  swift: {
    source: 'struct A {\n  func f(a: Int) throws {\n    let x = g(a + 1)\n    throw Abort(.gone, reason: x)\n  }\n}\n',
    patterns: { 'throw Abort($$$)': 'throw Abort(.gone', 'let $A = $B': 'let x', 'struct $A': 'struct A' },
    hidden: '3-4',
  },
  scala: {
    source: 'object A {\n  def f(a: Int): Int = {\n    val x = g(a + 1)\n    throw new Err(x)\n  }\n}\n',
    patterns: { 'throw new Err($$$)': 'throw new Err(x)', 'val $A = $B': 'val x' },
    hidden: '3-4',
  },
  dart: {
    source: 'class A {\n  int f(int a) {\n    x = g(a + 1);\n    return x.y.run(2).z;\n  }\n}\n',
    patterns: { 'return $A;': 'return x.y', '$A.run($B)': 'x.y.run(2)', 'class $A': 'class A' },
    hidden: '3-4',
  },
  ex: {
    source: 'defmodule A do\n  def f(a) do\n    x = g(a + 1)\n    raise Err, x\n  end\nend\n',
    patterns: { 'raise $E, $M': 'raise Err, x', 'def $F($$$) do\n$$$\nend': 'def f' },
    hidden: '3-4',
  },
  lua: {
    source: 'local m = {}\nfunction m.f(a)\n  local x = g(a + 1)\n  if not x then error("no") end\nend\n',
    patterns: { 'if not $A then $$$ end': 'if not x', "error('no')": 'error("no")' },
    hidden: '3-4',
  },
  hs: {
    source: 'import M\nf a = do\n  x <- g(a + 1)\n  print x\n  pure x\n',
    call: 'g ($A)',
    patterns: { '$A <- $B': 'x <- g', 'import $A': 'import M' },
    hidden: '3-4',
  },
  sh: {
    source: 'set -e\nf() {\n  g a+1\n  for v in "$@"; do exit 1; done\n}\n',
    call: 'g $A',
    patterns: { 'for $V in $$$; do $$$ done': 'for v', '$F() { $$$ }': 'f() {' },
    hidden: '3-4',
  },
  sql: {
    source: 'drop table u;\nSELECT\n  g(a + 1),\n  b\nFROM t;\n',
    patterns: { 'DROP TABLE $T': 'drop table u', 'select $$$ from t': 'SELECT' },
    hidden: '3-4',
  },
  vue: {
    source:
      '<template><p>é</p></template>\n<script setup lang="ts" generic="T extends A<B>">\nfunction f(a: T) {\n  x = g(a + 1);\n  throw x;\n}\n</script>\n',
    patterns: { 'throw $A': 'throw x' },
    hidden: '4-5',
  },
  svelte: {
    source:
      '<script module>let a</script>\r\n<script>\r\nfunction f() {\r\n  x = g(a + 1);\r\n  throw x;\r\n}\r\nlet a</script>\r\n<!-- <script>throw y</script> -->',
    patterns: { 'throw $A': 'throw x' },
    hidden: '4-5',
  },
};

const hiddenLines = (options) =>
  summarizeCode(options)
    .segments.flatMap(({ kind, startLine, endLine }) => (kind === 'elided' ? `${startLine}-${endLine}` : []))
    .join(' ');

for (const [extension, { source, call = 'g($A)', patterns, hidden }] of Object.entries(SAMPLES)) {
  test(`.${extension} files are searched, rewritten, outlined and checked`, async (t) => {
    const name = `a.${extension}`;
    const path = makeTree({ [name]: source });
    const { matches, parseErrors } = await astGrep({ path, patterns: [call], includeMeta: true });
    const line = source.split('\n').findIndex((text) => /\bg\W/.test(text)) + 1;
    const found = matches.map(({ startLine, metaVariables }) => [startLine, metaVariables.A.replaceAll(' ', '')]);
    assert.deepEqual([found, parseErrors], [[[line, 'a+1']], undefined]);
    for (const [pattern, start] of Object.entries(patterns)) {
      const { matches } = await astGrep({ path, patterns: [pattern] });
      assert.deepEqual(
        matches.map(({ text }) => text.slice(0, start.length)),
        [start],
        pattern,
      );
    }
    assert.equal(hiddenLines({ code: source, path: name }), hidden);
    const fromWindows = `\ufeff${source.trimEnd().replace(/\r?\n/g, '\r\n')}`;
    assert.equal(hiddenLines({ code: fromWindows, path: name }), hidden);
    const again = await astMatch({ source: fromWindows, lang: extension, patterns: [call, ...Object.keys(patterns)] });
    assert.deepEqual([again.totalMatches, again.parseErrors], [1 + Object.keys(patterns).length, undefined]);

    const template = extension === 'sh' ? 'h $A' : 'h($A * 2)';
    await astEdit({ path, rewrites: { [call]: template }, dryRun: false });
    const rewritten = source.replace('g(a + 1)', 'h((a + 1) * 2)').replace('g a', 'h a');
    assert.equal(readFileSync(join(path, name), 'utf8'), rewritten);

    const { text } = await openColdTools(t, {});
    assert.doesNotMatch(await text('write', { path: name, content: source }), /syntax/);
    const broken = await text('write', { path: name, content: source.replace(/\bg(?=\W)/, 'g((') });
    assert.equal(/syntax error/.test(broken), extension !== 'sql');
  });
}

test('a replacement keeps its place among operators and suffixes, and gets no parentheses that it does not need', async () => {
  const before = {
    'a.cs': 'class A { int x = g(1) * 2, y = g(1); }',
    'a.dart': 'var x = g(1).b, y = g(1);',
    'a.ex': 'x = g(1) * 2\ny = g(1)',
    'a.hs': 'x = g(1) * 2\ny = g(1)',
    'a.kt': 'val x = g(1).b\nval y = g(1)\n',
    'a.lua': 'x = g(1) * 2\ny = g(1)',
    'a.php': '<?php $x = g(1) * 2; $y = g(1);',
    'a.rb': 'x = g(1).b\ny = g(1)',
    'a.scala': 'val x = g(1) * 2\nval y = g(1)',
    'a.swift': 'let x = g(1).b\nlet y = g(1)',
  };
  const path = makeTree(before);
  await astEdit({ path, rewrites: { 'g($A)': '$A + h(3)' }, dryRun: false });
  for (const [name, source] of Object.entries(before)) {
    const one = '1 + h(3)';
    assert.equal(readFileSync(join(path, name), 'utf8'), source.replace('g(1)', `(${one})`).replace('g(1)', one));
  }
});

test('a Dart call that replaces an argument gets no parentheses', async () => {
  const { changes } = await astEdit({
    path: makeTree({ 'a.dart': 'var x = f(g(a.b));' }),
    rewrites: { 'g($A)': '$A.c()' },
  });
  assert.equal(changes[0].after, 'a.b.c()');
});

test('code is grouped as the language does it, where the grammar does not', async () => {
  for (const [lang, source, pattern, expected] of [
    ['swift', 'x = a + f(1).b(2); y = !f(3); z = .f(4)', 'f($A)', ['f(1)', 'f(3)']],
    ['swift', 'x = a + f(1).b(2)', '$A.b($B)', ['f(1).b(2)']],
    ['swift', 'x = !f(3); y = a + f(1)', '!$A', ['!f(3)']],
    ['swift', 'x = a + f(1)', '$A + f($B)', ['a + f(1)']],
    ['kotlin', 'val x = !a && b', '!$A', ['!a']],
    ['kotlin', 'val x = !a && b', '$A && $B', ['!a && b']],
    ['scala', 'val x = a + /* c */ b * c', '$A * $B', ['b * c']],
    ['scala', 'val x = a + b * c', '$A + $B * $C', ['a + b * c']],
    ['scala', 'val x = a :: b :: c max d', '$A :: $B', ['a :: b :: c', 'b :: c']],
    ['scala', 'x += a - b - c <= d', '$A - $B', ['a - b', 'a - b - c']],
    ['scala', 'val x = f(a || b && c); val y = f(a && b || c)', 'f($A && $B)', []],
    ['haskell', 'x = a * b + c', '$A * $B', ['a * b']],
    ['haskell', 'x = f . g $ a - b - c', '$A - $B', ['a - b', 'a - b - c']],
    ['haskell', 'x = - a `mod` b + c', '$A `mod` $B', ['a `mod` b']],
    ['haskell', 'x = - a ^ 2 + c', '- $A', ['- a ^ 2']],
  ]) {
    const { matches } = await astMatch({ lang, source, patterns: [pattern] });
    assert.deepEqual(
      matches.map(({ text }) => text),
      expected,
      pattern,
    );
  }
});

test('a rewrite follows the precedence of Scala and Haskell, and leaves alone what has an unknown one', async () => {
  const path = makeTree({
    'a.scala': 'val x = a + b * c\nval y = (a + b) * c - d\n',
    'a.hs': 'x = a * b + c\ny = a * b <+> c\nz = (a <+> b <+> c) * d\n',
  });
  const { notes } = await astEdit({ path, rewrites: { '$A * $B': '$B - $A' }, dryRun: false });
  assert.equal(readFileSync(join(path, 'a.scala'), 'utf8'), 'val x = a + (c - b)\nval y = (c - (a + b)) - d\n');
  assert.equal(readFileSync(join(path, 'a.hs'), 'utf8'), 'x = (b - a) + c\ny = a * b <+> c\nz = d - (a <+> b <+> c)\n');
  assert.match(notes.join(), /precedence of an operator there is not known: a\.hs:2\./);
});

test('deleting a body without braces does not make the next statement the body', async () => {
  const body = '{\n  if (a) g(1)\n  b()\n}\n';
  const path = makeTree({ 'a.kt': `fun f() ${body}`, 'a.scala': `def f() = ${body}` });
  await astEdit({ path, rewrites: { 'g($A)': '' }, dryRun: false });
  for (const name of ['a.kt', 'a.scala']) assert.match(readFileSync(join(path, name), 'utf8'), /if \(a\) (;|g\(1\))\n/);
});

test('Markdown is outlined by its headings, and searched by its blocks', async () => {
  const code = '# A\n\ntext\n```sh\n# no heading\n```\n## B\nmore\n\nC\n-\n- item\n\n';
  assert.equal(hiddenLines({ code, lang: 'md' }), '2-6 8-9 12-13');
  const { matches } = await astMatch({ source: code, lang: 'md', patterns: ['## $A', '- $A'] });
  assert.deepEqual(
    matches.map(({ startLine }) => startLine),
    [7, 12],
  );
});

test('a search of a folder leaves prose alone, and does not list the rare languages that its pattern does not fit', async () => {
  const scripts = Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`${index}.ts`, 'new A(1)']));
  const path = makeTree({ ...scripts, 'a.md': 'A\n', 'a.sh': 'true' });
  const { totalMatches, notes } = await astGrep({ path, patterns: ['new A($B)', 'A'] });
  assert.deepEqual([totalMatches, notes], [20, []]);
  await assert.rejects(astGrep({ path, patterns: ['f(('] }), { code: 'INVALID_PATTERN' });
  assert.equal((await astGrep({ path, glob: '*.md', patterns: ['A'] })).totalMatches, 1);
});

test('a header is read as C++ only if its code is', async () => {
  const files = {
    'c.h': '/* like a::b, or\nclass A */\nstatic void f(int class) { g(class); }\n',
    'cpp.h': 'template <class T> class A {\n  void f() { g(std::move(x)); }\n};\n',
  };
  const languages = Object.entries(files).map(([path, code]) => summarizeCode({ path, code }).language);
  assert.deepEqual(languages, ['c', 'cpp']);
  const path = makeTree(files);
  const { totalMatches, parseErrors, notes } = await astGrep({ path, patterns: ['g($A)', 'std::move($A)'] });
  assert.deepEqual([totalMatches, parseErrors, notes], [3, undefined, []]);
});

test('a component counts as a file of its scripts’ language, and what its markup may hold is named', async () => {
  const script = (lang) => `<template>\n  <p>\n    {{ g(0) }}\n  </p>\n</template>\n<script${lang}>g(1)</script>\n`;
  const path = makeTree({
    'js.vue': script(''),
    'ts.vue': script(' lang=ts'),
    'data.svelte': script(' type="application/json"'),
  });
  const { matches, notes } = await astGrep({ path, lang: 'ts', patterns: ['g($A)'] });
  assert.deepEqual(
    matches.map(({ path, startLine, startColumn }) => [path, startLine, startColumn]),
    [['ts.vue', 6, 17]],
  );
  assert.match(notes.join('\n'), /^Only the scripts .*: ts\.vue:3\. /);
  assert.equal(hiddenLines({ code: script(''), lang: 'vue' }), '2-4');
});

test('valid code that a grammar lacks is not called a syntax error', async (t) => {
  const { text } = await openColdTools(t, { 'a.dart': 'class A {}\n', 'a.cc': 'struct A {};\n' });
  for (const [path, content] of [
    ['a.dart', 'final class A {}\nvar b = switch (c) { 1 => (d, e), _ => null };\n'],
    ['a.cc', 'struct A { Lock b GUARDED_BY(c) = 1; }; // :)\n'],
    ['a.php', '<?php [, $b] = $c; list(, , $d) = $c;\n'],
  ]) {
    assert.doesNotMatch(await text('write', { path, content }), /syntax/);
  }
});
