// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings hold code with interpolations
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { withCancellation } from '../../../../dist/base/runtime/cancellation.js';
import { symbolsOfFiles } from '../../../../dist/engines/code/symbols/file-symbols.js';
import { SYMBOL_RULES } from '../../../../dist/engines/code/symbols/rules/table.js';
import { start } from '../../../../dist/engines/code/symbols/symbols-job.js';
import { loadGrammar } from '../../../../dist/engines/code/syntax/grammars.js';
import { LANGUAGES } from '../../../../dist/engines/code/syntax/languages.js';
import { listSymbols } from '../../../../dist/index.js';
import { checkProperty } from '../../../support/property.js';
import { BROKEN_SAMPLES, SAMPLES } from './samples.js';

const read = (path, text, name) => start({ folder: '', name })([{ path, text }])[0];

const listed = ({ kind, container, name, startLine, endLine, isDeclaration }) =>
  `${kind} ${container ? `${container}.` : ''}${name} ${startLine}${endLine > startLine ? `-${endLine}` : ''}${isDeclaration ? ' declared' : ''}`;

for (const { path, code, symbols, imports = '' } of [...SAMPLES, ...BROKEN_SAMPLES]) {
  test(`the symbols and imports of ${path}, however its lines end`, () => {
    const file = read(path, code);
    assert.deepEqual(file.symbols.map(listed), symbols.split(/,\s+/));
    const imported = file.imports.map(
      ({ module, name, alias }) => `${module}${name ? `#${name}` : ''}${alias ? ` as ${alias}` : ''}`,
    );
    assert.equal(imported.join(', '), imports);
    for (const variant of [code.replaceAll('\n', '\r\n'), `\ufeff${code}`, code.trimEnd()]) {
      assert.deepEqual(read(path, variant), file);
    }
  });
}

test('every shipped language has rules, and they name only kinds of node that a grammar has', () => {
  const languages = LANGUAGES.filter(({ builtIn, shipped, variants }) => (builtIn || shipped) && !variants);
  assert.equal(languages.length, 24);
  for (const { name, symbols } of languages) {
    const { definitions, imports, calls, only } = SYMBOL_RULES[symbols];
    const grammars = languages.filter((language) => language.symbols === symbols).map(loadGrammar);
    for (const kind of Object.keys({ ...definitions, ...imports, ...calls, ...only })) {
      assert.ok(
        grammars.some(({ addon, id }) => addon.kind(id, kind) !== 0),
        `${name} lacks ${kind}`,
      );
    }
  }
});

test('signatures, doc comments and visibility', () => {
  const cases = [
    [
      'a.ts',
      '/**\n * Doc.\n */\n@sealed({ a: 1 })\nexport class A<T> extends B {\n}',
      'export class A<T> extends B',
      1,
      true,
    ],
    [
      'a.ts',
      'export {};\n// Apart.\n\nconst f = async (\n  a: 1, // one\n  b = "//",\n) => {\n};',
      'const f = async (a: 1, b = "//") =>',
      undefined,
      false,
    ],
    ['a.ts', 'function f() {}\nexport { f };', 'function f()', undefined, true],
    ['a.py', '# Doc.\n@cached\ndef _f(a,\n       b) -> int:\n    pass', 'def _f(a, b) -> int', 1, false],
    ['a.c', 'g(); /* Of g. */\nstatic int\nf(void)\n{\n}', 'static int f(void)', undefined, false],
    ['a.rs', '//! Crate.\n/// Doc.\n#[inline]\npub fn f<T>(a: T) -> T {\n}', 'pub fn f<T>(a: T) -> T', 2, true],
    ['a.ex', '@doc """\nDoc.\n"""\n@spec f(1) :: 1\ndef f(a) do\nend', 'def f(a)', 1, true],
    ['a.go', 'package a\n// Doc.\nfunc f() {}', 'func f()', 2, false],
    ['a.java', '@A // not private\n/* b */ @B\npublic class C {\n}', 'public class C', undefined, true],
    ['a.py', '@cached  # why\n@other\ndef f():\n    pass', 'def f()', undefined, true],
  ];
  for (const [path, code, ...expected] of cases) {
    const [{ signature, docLine, isExported }] = read(path, code).symbols;
    assert.deepEqual([signature, docLine, isExported], expected, code);
  }
});

/** Each `§` is the name `word`. The letter before it says what it is: a call, import, type, other use, definition, or no use. */
const USES = {
  'a.ts': 'import { i§ } from "n§"; // n§\nlet a: t§ = c§<T>(`n§ ${o§} n§`, /n§/, { o§ }, x?.c§(), new c§, n§s, $n§);',
  'a.tsx': 'const a = <c§ b={o§} c="n§">n§</o§>;',
  'a.py': 'def d§(a: "t§", b: Literal["n§"]):\n    """n§"""\n    return f"n§ {c§():>{o§}}", a.o§  # n§',
  'a.c':
    '#include <n§.h>\n#define M(a) c§(a, "n§") /* n§ */\nint d§(struct t§ *a) { return \'"\' + a->o§ + "\\"n§"; }\n#if 0\nit\'s c§()\n#endif',
  'a.cpp': 'using a::i§;\nvoid f(t§ &a) { g(R"x(n§ " )x", 1\'000, o§, 2\'000); }',
  'a.go': 'package a\nfunc f(a t§) { a.c§(`n§`, "n§") } // n§',
  'a.rs': 'use a::i§;\nfn f() { println!("n§ {o§} {{n§}}", c§()); c§![1]; } /// n§',
  'a.java': 'class A extends t§ { void d§() { f(A::o§, "n§"); } }',
  'a.cs': 'class A { t§ F(t§ a) => c§($"n§ {o§}", @"n§"); }',
  'a.rb': 'def d§; end\na.c§ :o§, "n§ #{o§}", n§?\nb = <<~X\n  n§ #{o§}\nX',
  'a.php': 'n§ <?php c§("n§ $o§ {$a->c§()}", \'n§\'); # n§',
  'a.kt': 'fun f(a: t§) { c§ { "n§ $o§ ${c§()}" } }',
  'a.swift': 'func f(a: t§) { c§ { "n§ \\(o§)" } }',
  'a.scala': 'object A { def f(a: t§) = (a c§ s"n§ $o§") }',
  'a.dart': "t§ f() => c§('n§ $o§ ${g('n§', {1: o§})} n§', r'$n§'); /* /* */ n§ */",
  'a.ex': 'def d§(a), do: a |> c§ "n§ #{o§}" # n§',
  'spec.ex': '@spec t§(1) :: 1\ndef d§(a), do: c§(a)',
  'a.lua': 'a:c§ "n§" -- n§\nb = a.o§ .. [[n§]]',
  'a.hs': 'd§ :: Int\nd§ = c§ "n§" n§\' -- n§',
  'a.sh': "d§() { c§ \"n§ $o§ $(c§)\" 'n§'; n§-it; trap 'o§' EXIT; } # n§",
  'a.sql': "create function d§() as $$ select c§(), 'n§' $$; -- n§",
  'a.vue': '<template><c§ :a="o§" b="n§">n§ {{ c§() }}<!-- {{ n§ }} --></template>\n<script>\nc§()\n</script>',
  'broken.ts': 'function f( { if (c§(1) { ) o§ "n§" ',
};

for (const [path, marked] of Object.entries(USES)) {
  test(`the uses of a name in ${path}`, () => {
    const { uses } = read(path, marked.replace(/.§/g, 'word'), 'word');
    const expected = marked
      .split('\n')
      .flatMap((line, index) =>
        [...line.matchAll(/(.)§/g)]
          .map(({ 1: role, index: at }, before) => `${role} ${index + 1}:${at + before * 2 + 1}`)
          .filter((use) => use[0] !== 'n'),
      );
    const found = uses.map(
      ({ role, defines, lineNumber, column }) => `${defines === undefined ? role[0] : 'd'} ${lineNumber}:${column}`,
    );
    assert.deepEqual(found, expected);
  });
}

test("a Swift enum goes on after an #if, and Rust's macros define macros and declare modules", () => {
  const swift = 'enum A {\n    #if canImport(B)\n    enum C {\n        case d\n    }\n    #endif\n    case e\n}\n';
  assert.deepEqual(read('a.swift', swift).symbols.map(listed), [
    'enum A 1-8',
    'enum A.C 3-5',
    'constant C.d 4',
    'constant A.e 7',
  ]);
  const rust =
    'doc! {macro_rules! select {\n    () => {};\n}}\ncfg! {\n    mod a;\n    // macro_rules! no\n}\nfn f() { a::select! { } }';
  const { symbols, uses } = read('a.rs', rust, 'select');
  assert.deepEqual(symbols.map(listed), ['macro select 1-3', 'module a 5 declared', 'function f 8']);
  assert.equal(uses[1].role, 'call');
});

test("a Kotlin interface for one function, and a prototype's object, hold their methods", () => {
  const symbolsOf = (path, code) => read(path, code).symbols.map(listed);
  assert.deepEqual(symbolsOf('a.kt', 'fun interface A {\n  fun run()\n}'), [
    'interface A 1-3',
    'method A.run 2 declared',
  ]);
  assert.deepEqual(symbolsOf('a.js', 'A.prototype = {\n  run() {},\n};'), [
    'variable A.prototype 1-3',
    'method A.run 2',
  ]);
});

test('each branch of an #if gives its head to the body that they share', () => {
  const cases = {
    '#ifdef W\nint wmain(w a) {\n#elif M\nint mmain() {\n#else\nint main(c a) {\n#endif\n}\nint after;':
      'function wmain 2-8, function mmain 4-8, function main 6-8, variable after 9',
    '#if 0\nint no()\n#elif W\nint wmain(w a) // Wide.\n#else\nint main(c a)\n#endif\n{\n}':
      'function wmain 4-9, function main 6-9',
    '#if A\nclass B : C {\n#else\nclass B {\n#endif\n  int d;\n};': 'class B 2-7, field B.d 6',
    '#if A\nnamespace a {\n#else\nnamespace c {\n#endif\n}': 'module a 2-6, module c 4-6',
    'void f() {\n#if A\n}\n#else\n}\nvoid g() {}\n#endif': 'function f 1-3, function g 6',
    'enum E {\n#if A\n  B\n#else\n  C\n#endif\n};': 'enum E 1-7, constant E.B 3, constant E.C 5',
    '#if A\nvoid f(int a)\n#else\nvoid f(a)\n  int a;\n#endif\n{\n}': 'function f 2-8',
    '#if A\nint a\n#else\nlong b\n#endif\n  = 1;': 'variable a 2-6, variable b 4-6',
    '#if A\nvoid f() {}\ninitcall(f)\n#else\nint g;\n#endif\nvoid h() {}': 'function f 2, variable g 5, function h 7',
    '#ifdef ASM\n.macro save a, b\n.endm\n#else\nstruct S {};\n#endif': 'struct S 5',
    '#if A\nint a\n#else\nint b\n#endif\n;\nnamespace n { struct S {}; }\nstruct S {\n  int c;\n} s;':
      'variable a 2-6, variable b 4-6, module n 7, struct n.S 7, variable s 8-10, struct S 8-10, field S.c 9',
  };
  for (const [code, expected] of Object.entries(cases)) {
    for (const variant of [code, code.replaceAll('\n', '\r\n')])
      assert.equal(read('a.cpp', variant).symbols.map(listed).join(', '), expected, code);
  }
  const [, heads, sameName] = Object.keys(cases);
  assert.deepEqual(
    read('a.c', heads).symbols.map(({ signature }) => signature),
    ['int wmain(w a)', 'int main(c a)'],
  );
  assert.deepEqual(
    read('a.cpp', sameName, 'B').uses.map(({ defines }) => defines),
    [0, 0],
  );
});

test("a template's constraint defines nothing", () => {
  const { symbols } = read('a.cpp', 'template <class T> requires Small<T>\nstruct A { int b; };');
  assert.deepEqual(symbols.map(listed), ['struct A 1-2', 'field A.b 2']);
});

test("macros give an enum's members", () => {
  const doubling = Array.from({ length: 30 }, (_, at) => `#define M${at + 1}(a) M${at}(a##a) M${at}(a)\n`).join('');
  const cases = {
    '#define OPT(name, n) name = n\nenum E { OPT(A, B + 1), C, OPT(D, f(1, 2)) };': 'A C D',
    '#define ALL(X) X(A, 1) /* X(N, 0) */ \\\n X(B, 2)\n#define ONE(a, ...) E_##a,\nenum E { ALL(ONE) LAST };':
      'E_A E_B LAST',
    '#define ALL X(A) X(B)\nenum E {\n#define X(a) a##_1, a##_2,\n  ALL\n#undef X\n};': 'A_1 A_2 B_1 B_2',
    'enum E { OTHER(A, 1), OTHER(B, 2) = N, PASTE(IN), PASTE(OUT) = N, LIST(MAKE) C };': 'A B C',
    '#define A A\nenum E { A, B DEPRECATED(N) = 1 };': 'A B',
    [`#define M0(a)\n${doubling}enum E { M30(x) A };`]: 'A',
  };
  for (const [code, expected] of Object.entries(cases)) {
    const members = read('a.c', code).symbols.filter(({ kind, container }) => kind === 'constant' && container === 'E');
    assert.equal(members.map(({ name }) => name).join(' '), expected, code);
  }
});

test('the members of a class that is written as a function', () => {
  const code = `function A() {
  this.size = 0;
  this.size = 1;
}
A.options = { strict: true };
Error.stackTraceLimit = 5;
A.prototype.name;
A.prototype[Symbol.iterator] = function () {};
A.prototype['delete'] = function () {};
A.prototype[key] = function () {};
Object.defineProperty(A.prototype, 'length', { value: 1 });
Object.defineProperty(exports, '__esModule', { value: true });
function compile(B) {
  B.prototype.db = db;
  this.other = 1;
  Object.defineProperty(error, 'cause', { value: 1 });
}
class C {
  get ['async']() {}
}`;
  assert.deepEqual(read('a.js', code).symbols.map(listed), [
    'function A 1-4',
    'field A.size 2',
    'field A.options 5',
    'field A.name 7',
    'method A.[Symbol.iterator] 8',
    'method A.delete 9',
    'field A.length 11',
    'function compile 13-17',
    'field B.db 14',
    'class C 18-20',
    'method C.async 19',
  ]);
});

test('a constructor in Haskell has uses', () => {
  const { uses } = read('a.hs', 'data T = Leaf Int\nf = Leaf 1\ng = map Leaf\n', 'Leaf');
  assert.deepEqual(
    uses.map(({ role, defines }) => (defines === undefined ? role : 'defined')),
    ['defined', 'call', 'other'],
  );
});

test("Dart's functions inside bodies are symbols, and statements that look like them are not", () => {
  const code = `void main() {
  group('a', () {
    Future<List<int>> load(void Function(int) f) async {
      inner() {}
      if (a) {} else if (b) {}
      try {} on E catch (e) {}
      await for (final a in b) {}
      return switch (a) {
        Point(x: 1) => 1,
        const Point() => 2,
      };
    }
    /*
    void gone() {} */
  });
}`;
  assert.deepEqual(read('a.dart', code).symbols.map(listed), [
    'function main 1-16',
    'function main.load 3-12',
    'function load.inner 4',
  ]);
});

test("Haskell's equations stay with their signature after a syntax error", () => {
  const { symbols } = read('a.hs', 'a = (1 ]\nb :: Int\nb 1 = 1\nb x = x\nc y = y\n');
  assert.deepEqual(symbols.map(listed).slice(-2), ['function b 2-4', 'function c 5']);
});

test('a use tells its alias, its receiver and the symbol around it', () => {
  const code =
    'import { run as go } from "a";\nclass A {\n  m() {\n    go(); b.go();\n    this.jobs[0].run();\n    // Done.\n    run();\n  }\n}';
  const { uses, symbols } = read('a.ts', code, 'run');
  assert.deepEqual(
    uses.slice(2).map(({ alias, receiver, enclosing }) => [alias, receiver, symbols[enclosing].name]),
    [
      ['go', undefined, 'm'],
      [undefined, 'this.jobs[0]', 'm'],
      [undefined, undefined, 'm'],
    ],
  );
});

test('damaged code gives symbols that lie in the text and nest', () => {
  const damage = fc.tuple(
    fc.nat(),
    fc.nat(12),
    fc.constantFrom('', '{', '}', '(', ')', '"', '/*', '\n', '<', '#if 0\n', '😀'),
  );
  const property = fc.property(
    fc.constantFrom(...SAMPLES),
    fc.array(damage, { maxLength: 4 }),
    ({ path, code }, edits) => {
      const text = edits.reduce(
        (last, [at, length, added]) =>
          last.slice(0, at % last.length) + added + last.slice((at % last.length) + length),
        code,
      );
      const { symbols, skipped } = read(path, text, 'push');
      assert.equal(skipped, undefined);
      for (const [index, { name, startLine, endLine, depth }] of symbols.entries()) {
        assert.ok(name !== '' && startLine >= 1 && startLine <= endLine && endLine <= text.split('\n').length, text);
        assert.ok(depth <= (symbols[index - 1]?.depth ?? -1) + 1, text);
      }
    },
  );
  checkProperty(property, 400);
});

test('listSymbols takes a language, a path or a #! line, and refuses other text', async () => {
  const symbols = [{ name: 'f', kind: 'function', startLine: 2, endLine: 2, signature: 'f()' }];
  for (const options of [{ lang: 'shell' }, { path: 'a.sh' }, { path: 'bin/deploy' }]) {
    assert.deepEqual(await listSymbols({ code: '#!/usr/bin/env bash\nf() { :; }', ...options }), {
      language: 'bash',
      symbols,
    });
  }
  await assert.rejects(listSymbols({ code: 'a', path: 'a.txt' }), { code: 'INVALID_ARGUMENT', message: /a\.txt/ });
  await assert.rejects(listSymbols({ code: 'a', lang: 'cobol' }), { code: 'INVALID_ARGUMENT', message: /cobol/ });
  await assert.rejects(listSymbols({ code: '('.repeat(20_000), lang: 'ts' }), { code: 'LIMIT_EXCEEDED' });
});

test('a batch keeps its order, and names each file that it skips', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'underpin-symbols-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const files = { 'a.c': 'int f() {}', 'binary.py': 'a\0', script: '#!/usr/bin/python3\ndef f(): pass', notes: 'f' };
  for (const [path, content] of Object.entries(files)) writeFileSync(join(folder, path), content);
  const sources = [...Object.keys(files), 'gone.go'].map((path) => ({ path }));
  const seen = [];
  await withCancellation({}, async (cancellation) => {
    for await (const [{ path }, file] of symbolsOfFiles({ folder: `${folder}/`, sources, name: 'f' }, cancellation)) {
      seen.push([path, file.uses.length, file.skipped?.includes(path)]);
    }
  });
  assert.deepEqual(seen, [
    ['a.c', 1, undefined],
    ['binary.py', 0, true],
    ['script', 1, undefined],
    ['notes', 0, undefined],
    ['gone.go', 0, true],
  ]);
});
