import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { astEdit } from '../../../../dist/index.js';
import { SEED, scaled } from '../../../support/seed.js';
import { makeTree } from '../../../support/tree.js';

/** A program around a piece of code, at `§`. */
const PROGRAMS = {
  go: 'package p\nfunc m() { § }',
  rs: 'fn m() { § }',
  java: 'class C { void m() { § } }',
  c: 'void m() { § }',
  css: 'a { § }',
};

async function rewrite(extension, source, rewrites) {
  const path = join(makeTree({ [`a.${extension}`]: source }), `a.${extension}`);
  const { notes } = await astEdit({ path, rewrites, dryRun: false });
  return { after: readFileSync(path, 'utf8'), notes };
}

/** The extensions, the code, the template for `f($A)` or else the rewrites, and the new code if there is any. */
const CASES = [
  ['js ts tsx py go rs java c', 'x = f(a + b);', '$A * 2', 'x = (a + b) * 2;'],
  ['js ts tsx py go rs java c', 'x = y / f(a);', '$A * 2', 'x = y / (a * 2);'],
  ['js ts tsx py go rs java c', 'x = y / f(a + b) + f(a * b);', '$A * 2', 'x = y / ((a + b) * 2) + a * b * 2;'],
  ['js ts tsx py go rs java c', 'x = y + f(a - b);', '$A * 2', 'x = y + (a - b) * 2;'],
  ['js ts tsx py go rs java c', 'x = f(-a).n;', '$A', 'x = (-a).n;'],
  ['js ts tsx py go rs java c', 'g(f(a + b), "c");', '$A, "$A * 2"', 'g(a + b, "a + b * 2", "c");'],
  ['js go java c', 'x = f(-a);', '-$A', 'x = -(-a);'],
  ['js go rs java c', 'x = f(a && b) || f(a.b());', '!$A', 'x = !(a && b) || !a.b();'],
  ['js py', 'x = f(1)', '$A.n', 'x = (1).n'],
  ['js py', 'x = 2 * old', { old: 'a + b' }, 'x = 2 * (a + b)'],
  ['js', 'x = 2 * f(a);', '/* p */ $A + 1 /* q */', 'x = 2 * /* p */ (a + 1) /* q */;'],
  ['js', 'x = f(a, b + c);', { 'f($$$A)': '[$$$A * 2]' }, 'x = [a, (b + c) * 2];'],
  ['js', 'async () => f(a || b).c;', 'await $A', 'async () => (await (a || b)).c;'],
  ['js', 'x = f(g());', 'new $A()', 'x = new (g())();'],
  ['js', 'x = f({ a: 1 });', '() => $A', 'x = () => ({ a: 1 });'],
  ['js', 'f(function () {});', '$A()', '(function () {}());'],
  ['js', 'x = f(a || b);', '$A ?? c', 'x = (a || b) ?? c;'],
  ['js', 'x = f(-a);', '$A ** 2', 'x = (-a) ** 2;'],
  ['js', 'x = f(a?.b);', '$A.length', 'x = (a?.b).length;'],
  ['js', 'x = a?.b.old();', { '$A.old()': '$A.now()' }, 'x = a?.b.now();'],
  ['js', 'x = a.b.c;', { '$A.b': '$A?.b' }, 'x = a?.b.c;'],
  ['js', 'if (a) {\n  x = f(b +\n    c);\n}', '\n  $A * 2', 'if (a) {\n  x = \n    (b +\n      c) * 2;\n}'],
  ['ts', 'let x: Array<A | B>;', { 'let x: Array<$A>': 'let x: $A[]' }, 'let x: (A | B)[];'],
  ['ts', 'x = f(a as B);', '$A.c', 'x = (a as B).c;'],
  ['ts', 'x = f(a + b);', '$A<T>()', 'x = (a + b)<T>();'],
  ['ts', 'x = c + f(a * b)!;', '$A', 'x = c + (a * b)!;'],
  ['ts', 'x = f(a as T);', 'c ** $A', 'x = c ** (a as T);'],
  ['ts', 'x = f(a < b);', 'c < $A', 'x = c < (a < b);'],
  ['js rs java c', 'x = f(z = a);', 'c + $A', 'x = c + (z = a);'],
  ['rs', 'x = f(a as i32);', '$A.n', 'x = (a as i32).n;'],
  ['ts', 'x = f(a ?? b);', '$A as T', 'x = (a ?? b) as T;'],
  ['java c', 'x = f(z = a);', 'b ? c : $A', 'x = b ? c : (z = a);'],
  ['rs', 'x = f(a.n);', '$A()', 'x = (a.n)();'],
  ['js tsx', 'x = a && <B />;', { '<B />': 'c ? <D /> : null' }, 'x = a && (c ? <D /> : null);'],
  ['py', 'x = f(a ^ b)', '$A & c', 'x = (a ^ b) & c'],
  ['py', 'x = f(a < b)', '$A == c', 'x = (a < b) == c'],
  ['py', 'x = f(not a)', 'c == $A', 'x = c == (not a)'],
  ['py', 'x = a, b', { 'x = $A': 'g($A)' }, 'g((a, b))'],
  ['go', 'return a, b', { 'return $A': 'g($A)' }, 'g(a, b)'],
  ['rs', 'x = f(a + b);', 'vec![$A, $A * 2]', 'x = vec![a + b, (a + b) * 2];'],
  ['rs', 'g!(old * 2, old);', { old: 'a + b' }, 'g!((a + b) * 2, a + b);'],
  ['c', '\n#define M old * 2\n', { old: 'a + b' }, '\n#define M (a + b) * 2\n'],
  ['c java', 'x = f(a + b);', '(int) $A', 'x = (int) (a + b);'],
  ['css', 'b: f(1px + 2px);', 'calc($A * 2)', 'b: calc((1px + 2px) * 2);'],
  ['css', 'grid-area: f(1 / 2);', '3 / $A', 'grid-area: 3 / 1 / 2;'],
  ['html', '<b>a + b</b>', { '<b>$A</b>': '<i>$A</i> * 2' }, '<i>a + b</i> * 2'],
  ['js java c', 'f(a); b();', 'g($A); h()', 'g(a); h(); b();'],
  ['js java c', 'if (c) f(a);', 'g($A); h()'],
  ['js java c', 'if (c) f(a); else b();', 'if (d) g($A)'],
  ['js', 'while (c) { a(); b(); }', { 'while (c) { $$$A }': 'if (c) $$$A' }],
  ['js', 'x = y\nf(a + b)', '$A * 2'],
];

for (const [extensions, code, template, expected] of CASES) {
  test(`${JSON.stringify([code, template])} ${expected ? 'keeps its grouping' : 'is left alone'}`, async () => {
    for (const extension of extensions.split(' ')) {
      const program = (piece) => (PROGRAMS[extension] ?? '§').replace('§', piece);
      const rewrites = typeof template === 'string' ? { 'f($A)': template } : template;
      const { after, notes } = await rewrite(extension, program(code), rewrites);
      assert.equal(after, program(expected ?? code), `${extension}: ${after} ${notes}`);
      if (!expected) assert.match(notes[0], /^1 match was left alone, as the new code would group differently/);
    }
  });
}

/** Each operator as a form with a hole, `§`, for one operand. */
function formsOf(binary, others) {
  return [...binary.split(' ').flatMap((operator) => [`§ ${operator} b`, `c ${operator} §`]), ...others];
}

/** Random statements `place(fN(capture))`, their rewrites, and the same statements with every operand in parentheses. */
function sample(forms, statement) {
  const form = fc.constantFrom(...forms);
  // In `new f(a)` and, to the grammar, in `*f(a)` there is no call to match. An inner function cannot `await`.
  const isValid = (parts) => !/^(new|\[\*)/.test(parts[0]) && !/(=>|lambda|function).*await/.test(parts.join());
  const triples = fc.sample(fc.tuple(form, form, form).filter(isValid), {
    seed: SEED,
    numRuns: scaled(300),
  });
  const fill = (outer, inner) => outer.replace('§', () => inner);
  return {
    rewrites: Object.fromEntries(forms.map((template, index) => [`f${index}($A)`, fill(template, '$A')])),
    lines: triples.map(([place, template, capture]) => ({
      before: statement(fill(place, `f${forms.indexOf(template)}(${fill(capture, 'a')})`)),
      meant: statement(fill(place, `(${fill(template, `(${fill(capture, 'a')})`)})`)),
    })),
  };
}

async function rewriteLines(extension, { lines, rewrites }) {
  const { after, notes } = await rewrite(extension, lines.map(({ before }) => before).join('\n'), rewrites);
  const left = after.split('\n').flatMap((line, index) => (/\bf\d/.test(line) ? lines[index].meant : []));
  assert.deepEqual({ left, notes }, { left: [], notes: [] });
  return after.split('\n');
}

test('rewritten JavaScript gives the value that it would with every operand in parentheses', async () => {
  const forms = formsOf('+ - * / % ** << >>> < == & ^ | && || ??', [
    ...['-§', '+§', '!§', '~§', 'typeof §', 'void §', 'await §', 'z = §', 'z += §', '() => §', '[§]', '{ k: § }'],
    ...['§ ? b : c', 'b ? § : c', 'z ? b : §', '§.length', '§?.length', '§[0]', '§.toString()', '§()', 'new §'],
    ...['§ in Math', '§ instanceof Object', 'function () { return § }', 'String(§)'],
  ]);
  const cases = sample(forms, (code) => `r = ${code};`);
  const after = await rewriteLines('mjs', cases);
  // A function's text shows its parentheses, so here it converts to a fixed string.
  const evaluate = runInNewContext(`Function.prototype.toString = () => 'f';
    (code, values) => (async () => {}).constructor('a, b, c, z, r', code + 'return JSON.stringify([String(r), z])')(...values)`);
  const values = fc.sample(fc.array(fc.constantFrom(0, 2, 3, -5, 7, 'ab', null), { minLength: 4, maxLength: 4 }), {
    seed: SEED,
    numRuns: 8,
  });
  for (const [index, { meant }] of cases.lines.entries()) {
    for (const variables of values) {
      const [actual, expected] = await Promise.all(
        [after[index], meant].map((code) => evaluate(code, variables).catch(({ name }) => name)),
      );
      assert.equal(actual, expected, `${after[index]} is not ${meant}`);
    }
  }
});

test('rewritten Python has the syntax tree that it would with every operand in parentheses', async () => {
  const forms = formsOf('+ - * // @ ** << & ^ | < == in is and or', [
    ...['-§', '~§', 'not §', 'await §', 'lambda: §', '§ if b else c', 'b if § else c', 'b if c else §'],
    ...['§.n', '§[0]', '§()', '[§]', 'g(k=§)', '[i for i in §]', '[*§]'],
  ]);
  const cases = sample(forms, (code) => `async def m(): r = ${code}`);
  const after = await rewriteLines('py', cases);
  const compare = `import ast, json, sys
def dump(code):
    tree = ast.parse(code)
    # Python lists the operands of "a or b or c" in one node, and nests those of "(a or b) or c".
    for node in ast.walk(tree):
        while type(node) is ast.BoolOp and type(node.values[0]) is ast.BoolOp and node.values[0].op is node.op:
            node.values[:1] = node.values[0].values
    return ast.dump(tree)
for pair in json.load(sys.stdin):
    if dump(pair[0]) != dump(pair[1]): print(pair)`;
  const input = JSON.stringify(cases.lines.map(({ meant }, index) => [after[index], meant]));
  assert.equal(execFileSync('python3', ['-W', 'ignore', '-c', compare], { input, encoding: 'utf8' }), '');
});
