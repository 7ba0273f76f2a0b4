import assert from 'node:assert/strict';
import { rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { readName } from '../../../dist/engines/workspace/symbols/lookup.js';
import { Modules } from '../../../dist/engines/workspace/symbols/modules.js';
import { narrowC } from '../../../dist/engines/workspace/symbols/narrow-c.js';
import { countTokens, listSymbols } from '../../../dist/index.js';
import { reportOnSymbol } from '../../../dist/tools/symbols/symbol-report.js';
import { profiled } from '../../support/profile.js';
import { checkProperty } from '../../support/property.js';
import { makeTree, writeFiles } from '../../support/tree.js';
import { open, settle } from '../../support/workspace.js';

const placesOf = ({ matches }) => matches.map((one) => `${one.path}:${one.startLine ?? one.lineNumber}`);

async function openTree(t, files) {
  const root = makeTree(files);
  const workspace = await open(t, root);
  const defined = async (name, options) => placesOf(await workspace.definitions({ name, ...options }));
  const used = async (name, options) => placesOf(await workspace.references({ name, ...options }));
  return { root, workspace, defined, used };
}

test('the real definition comes before declarations, tests and vendored copies', async (t) => {
  const body = 'int checksum(int a) {\n  return a;\n}\n';
  const { workspace, defined } = await openTree(t, {
    'a/test/fake.c': body,
    'a/vendor/copy.c': body,
    'api.h': 'int checksum(int a);\n',
    'b.c': 'struct header {\n  int checksum;\n};\n',
    'src/deep/sum.c': `\ufeff/* checksum */\r\n${body.replaceAll('\n', '\r\n').trim()}`,
  });
  assert.deepEqual(await defined('checksum'), [
    'src/deep/sum.c:2',
    'b.c:2',
    'api.h:1',
    'a/test/fake.c:1',
    'a/vendor/copy.c:1',
  ]);
  assert.deepEqual(await workspace.definitions({ name: 'checksum', limit: 1 }), {
    matches: [
      {
        path: 'src/deep/sum.c',
        name: 'checksum',
        kind: 'function',
        startLine: 2,
        endLine: 4,
        signature: 'int checksum(int a)',
      },
    ],
    totalMatches: 5,
    partial: false,
    timedOut: false,
    notes: [],
  });
  assert.deepEqual(await defined('checksum', { kind: 'field' }), ['b.c:2']);
  assert.deepEqual(await defined('checksum', { path: 'a/vendor' }), ['a/vendor/copy.c:1']);
  assert.deepEqual(await defined('checksum', { path: 'api.h' }), ['api.h:1']);
  assert.deepEqual(await defined('check'), []);
});

test('symbols that share a name are ranked by imports and receiver, and the answer says so', async (t) => {
  const { workspace, defined, used } = await openTree(t, {
    'a.ts': 'export function load() {}\nexport class Cache {\n  get() {}\n  warm() { this.get(); }\n}\n',
    'b.ts': 'export function load() {}\nexport class Store {\n  get() {}\n  warm() { this.get(); }\n}\n',
    'c.ts': "import { load } from './a.js';\nload();\ncache.get();\nother.get();\n",
    'd.ts': "import { load } from './b.js';\nfunction main() {\n  load(); // load\n  userStore.get('load');\n}\n",
    'e.ts': "import * as ns from './b';\nns.load();\n",
  });
  assert.deepEqual(await defined('load'), ['b.ts:1', 'a.ts:1']);
  assert.deepEqual(await used('load'), ['d.ts:1', 'd.ts:3', 'e.ts:2', 'c.ts:1', 'c.ts:2']);
  assert.deepEqual((await used('a.load')).slice(0, 2), ['c.ts:1', 'c.ts:2']);
  assert.deepEqual(await defined('Store.get'), ['b.ts:3']);
  assert.deepEqual(await used('Store.get'), ['b.ts:4', 'd.ts:4', 'c.ts:4', 'a.ts:4', 'c.ts:3']);
  const { matches, totalMatches, notes } = await workspace.references({ name: 'load', limit: 2 });
  assert.deepEqual(matches[1], {
    path: 'd.ts',
    lineNumber: 3,
    line: '  load(); // load',
    role: 'call',
    container: 'main',
  });
  assert.deepEqual([matches.length, totalMatches], [2, 5]);
  assert.match(notes.join(), /matched by name/);
  const inherited = await workspace.definitions({ name: 'Child.get' });
  assert.deepEqual(inherited.matches, []);
  assert.match(inherited.notes.join(), /defined in "(Cache", "Store|Store", "Cache)"/);
});

test('a C file means the definition in the header that it includes', async (t) => {
  const { defined } = await openTree(t, {
    'a.c': '#define grab(n) n\nint a(void) { return grab(1); }\n',
    'fs/b.c': '#include <sys/mem.h>\nint b(void) { return grab(1); }\n',
    'include/sys/mem.h': 'static inline int grab(int n) { return n; }\n',
    'extra/include/sys/mem.h': 'static inline int grab(int n) { return 0; }\n',
  });
  assert.equal((await defined('grab'))[0], 'include/sys/mem.h:1');
});

test('references follow aliases through re-exports and default exports', async (t) => {
  const { defined, used } = await openTree(t, {
    'lib/core.ts': 'export function connect() {}\n',
    'lib/index.ts': "export { connect as dial } from './core.js';\n",
    'api.ts': "import { dial } from './lib';\nexport { dial as ring };\n",
    'all.ts': "export * from './api.js';\n",
    'app/one.ts': "import { ring as bell } from '../all.js';\nbell();\n",
    'app/two.ts': "import * as lib from '../lib/index.js';\nlib.dial();\nphone.dial();\n",
    'app/unrelated.ts': "import { ring } from 'bells';\nfunction dial() {}\ndial(ring);\n",
    'widget.js': 'export default function Widget() {}\n',
    'page.js': "import Thing from './widget.js';\nThing();\n",
    'old.cjs': 'function legacy() {}\nmodule.exports = legacy;\n',
    'user.cjs': "const run = require('./old.cjs');\nrun();\n",
    'pkg/__init__.py': 'from .impl import fetch as get\n',
    'pkg/impl.py': 'def fetch():\n    pass\n',
    'main.py': 'import pkg\nfrom pkg import get\nget()\npkg.get()\n{}.get(1)\n',
  });
  const inApp = ['app/one.ts:1', 'app/one.ts:2', 'app/two.ts:2'];
  assert.deepEqual(await used('connect'), ['api.ts:1', 'api.ts:2', ...inApp, 'lib/index.ts:1']);
  assert.deepEqual(await used('connect', { path: 'app' }), inApp);
  assert.deepEqual(await used('Widget'), ['page.js:1', 'page.js:2']);
  assert.deepEqual(await used('legacy'), ['old.cjs:2', 'user.cjs:1', 'user.cjs:2']);
  assert.deepEqual(await used('fetch'), ['main.py:2', 'main.py:3', 'main.py:4', 'pkg/__init__.py:1']);
  assert.deepEqual(await defined('Thing'), ['widget.js:1']);
  assert.deepEqual(await defined('get'), ['pkg/impl.py:1']);
});

test('an exported alias comes before a member of its name, and a private alias does not', async (t) => {
  const { defined } = await openTree(t, {
    'lib/core.ts': 'export function connect() {}\nexport function close() {}\n',
    'lib/index.ts': "export { connect as dial } from './core.js';\nimport { close as end } from './core.js';\n",
    'other.ts': 'export function connect() {}\n',
    'phone.ts': 'interface Phone {\n  dial: string;\n  end: number;\n}\n',
    'README.md': '# dial\n',
    'pkg/__init__.py': 'from .impl import fetch as get\n',
    'pkg/impl.py': 'def fetch():\n    pass\nclass Cache:\n    get = 1\n',
    'src/lib.rs': 'pub use crate::a::make as build;\n',
    'src/a.rs': 'pub fn make() {}\nstruct Job {\n    build: u8,\n}\n',
  });
  assert.deepEqual(await defined('dial'), ['lib/core.ts:1', 'phone.ts:2', 'README.md:1']);
  assert.deepEqual(await defined('Phone.dial'), ['phone.ts:2']);
  assert.deepEqual(await defined('end'), ['phone.ts:3']);
  assert.deepEqual(await defined('get'), ['pkg/impl.py:1', 'pkg/impl.py:4']);
  assert.deepEqual(await defined('build'), ['src/a.rs:1', 'src/a.rs:3']);
});

test("PHP's functions and types match in any letter case, and its variables and constants do not", async (t) => {
  const { defined, used } = await openTree(t, {
    'a.php': '<?php\nclass User {\n  function getId() {}\n  function user() {}\n  const MAX = 1;\n  public $name;\n}\n',
    'b.php': '<?php\nuse App\\USER as Person;\nnew USER();\nuSer::find();\nfunction f(uSER $a) {}\nnew Person;\n',
    'c.php': '<?php\n$a->GETID();\n$a->getid; $getid;\n$a->USER();\n$User; $a->User;\nA::max; max(1); $a->Name;\n',
  });
  for (const name of ['getId', 'GetID', 'user::getid']) {
    assert.deepEqual(await defined(name), ['a.php:3'], name);
    assert.deepEqual(await used(name).then((places) => places.slice(0, 1)), ['c.php:2'], name);
  }
  assert.deepEqual(await used('getId'), ['c.php:2']);
  assert.deepEqual([await defined('User'), await defined('user')], [['a.php:2'], ['a.php:4']]);
  const inB = (places) => places.filter((place) => place.startsWith('b'));
  assert.deepEqual(inB(await used('User')), ['b.php:2', 'b.php:3', 'b.php:4', 'b.php:5', 'b.php:6']);
  assert.deepEqual(await used('user'), ['c.php:4']);
  assert.deepEqual([await used('MAX'), await used('name'), await defined('NAME')], [[], [], []]);
});

test('a member that a list gives an enum is found, although only the list holds its name', async (t) => {
  const { defined } = await openTree(t, {
    'a.h': '#define ALL(X) X(RED)\n\n#define ONE(a) a,\n\nenum color { ALL(ONE) };\n',
    'b.c': '#define ERRORS C(BAD_NAME), C(BAD_CMD)\n\n#define C(a) a\n\nenum error { ERRORS };\n',
    'c.c': '#define SIZES X(SMALL) X(BIG)\n\n#define X(a) a, /* One. */\n\nenum size {\n  SIZES\n};\n',
  });
  assert.deepEqual(await defined('color::RED'), ['a.h:5']);
  assert.deepEqual(await defined('BAD_CMD'), ['b.c:5']);
  assert.deepEqual(await defined('BIG'), ['c.c:6']);
});

test('a file is parsed once, and again after any change', async (t) => {
  const { root, workspace, defined } = await openTree(t, { 'a.py': 'def aaa():\n  pass\n\n', 'b.py': 'aaa()\n' });
  await settle();
  assert.deepEqual(await defined('aaa'), ['a.py:1']);
  assert.match((await workspace.repoMap()).text, /1: def aaa/);
  assert.doesNotMatch(JSON.stringify(await profiled(() => defined('aaa'))), /symbols;/);
  const { atime, mtime } = statSync(join(root, 'a.py'));
  writeFiles(root, { 'a.py': '\ndef aaa():\n  pass\n' });
  utimesSync(join(root, 'a.py'), atime, mtime);
  assert.match(JSON.stringify(await profiled(() => defined('aaa'))), /symbols;/);
  assert.deepEqual(await defined('aaa'), ['a.py:2']);
  assert.match((await workspace.repoMap()).text, /2: def aaa/);
  rmSync(join(root, 'a.py'));
  assert.deepEqual([await defined('aaa'), (await workspace.repoMap()).text], [[], '']);
});

test('a map shows what other files use most, within its tokens, and leans toward its focus', async (t) => {
  const files = {
    'lib/log.ts': 'export function rarely() {}\nexport function logLine(text: string) {}\n',
    'lib/other.ts': 'export function logLine() {}\n',
    'billing/invoice.ts': 'export class Invoice {\n  total() {}\n}\n',
    'test/helper.ts': 'export function fixture() {}\n',
    'gen.ts': '// Code generated by a tool. DO NOT EDIT.\nexport function made() {}\n',
  };
  for (let n = 0; n < 30; n++)
    files[`app/m${n}.ts`] =
      `import { logLine } from '../lib/log.js';\nexport function step${n}() { logLine('rarely'); }\n`;
  const { workspace } = await openTree(t, files);
  assert.equal((await workspace.repoMap({ maxTokens: 16 })).text, 'lib/log.ts\n2: function logLine(text: string)');
  for (const maxTokens of [1, 40, 200, 5000]) {
    const { text, tokens } = await workspace.repoMap({ maxTokens });
    assert.ok(tokens <= maxTokens && tokens === countTokens(text), text);
    assert.doesNotMatch(text, /fixture|made/);
  }
  for (const focus of ['invoices', ['Invoice.total'], 'billing/'])
    assert.match((await workspace.repoMap({ maxTokens: 24, focus })).text, /^billing\/invoice.ts\n1: class Invoice/);
  assert.match((await workspace.repoMap({ path: 'lib', maxTokens: 16 })).text, /^lib\/log.ts\n2: /);
  assert.match((await workspace.repoMap({ path: 'test' })).text, /fixture/);
  assert.match((await workspace.repoMap({ focus: 'zebra' })).notes[0], /No name or path/);
});

test('a file that cannot be parsed is named, and bad input is refused', async (t) => {
  const { workspace } = await openTree(t, { 'a.js': `f(${'['.repeat(10_001)}`, 'b.js': 'f();\n', 'c.zig': 'f();\n' });
  const { matches, partial, notes } = await workspace.references({ name: 'f' });
  assert.deepEqual([matches.length, partial], [1, true]);
  assert.match(notes.join(), /"c.zig", in a language without symbols.*"a.js" nests/);
  for (const options of [{}, { name: ' ' }, { name: 'a\nb' }, { name: 'f', kind: 'x' }, { name: 'f', limit: -1 }])
    await assert.rejects(workspace.definitions(options), { code: 'INVALID_ARGUMENT' });
  await assert.rejects(workspace.references({ name: 'f', path: 'gone' }), { code: 'NOT_FOUND' });
  await assert.rejects(workspace.repoMap({ path: 'b.js' }), /not a folder/);
  await assert.rejects(workspace.repoMap({ signal: AbortSignal.abort() }), { name: 'AbortError' });
  assert.equal((await workspace.references({ name: '(.*[' })).totalMatches, 0);
  await workspace.close();
  await assert.rejects(workspace.repoMap(), { code: 'CLOSED' });
});

test('a common name gives its definition and a partial answer, once the time is up', async () => {
  const { reportOnSymbol } = await import('../../../dist/tools/symbols/symbol-report.js');
  const files = Object.fromEntries(Array.from({ length: 160 }, (_, n) => [`a${n}.js`, 'common();\n']));
  const base = makeTree({ ...files, 'z/z.js': 'function common() {}\n' });
  const { details } = await reportOnSymbol({ base, patienceMs: 0 }, { name: 'common' });
  assert.deepEqual([details.definitions[0].path, details.totalReferences, details.partial], ['z/z.js', 99, true]);
  assert.match(details.notes[0], /partial: "common" is in 161 files/);
});

test('a name is read as people write it', () => {
  const forms = [
    'A.b',
    'A::b',
    'A#b',
    'A->b',
    'x.A.b()',
    '(*A).b',
    'A<T>.b',
    'A.prototype.b',
    ' `A.b` ',
    'def A.b(x, y)',
    'A:b',
  ];
  for (const written of forms) assert.deepEqual(readName(written), { name: 'b', qualifier: 'A' }, written);
  for (const name of [
    '#secret',
    '$el',
    'valid?',
    'operator()',
    'operator<=>',
    'Getting started. Really',
    'type',
    '...',
  ])
    assert.equal(readName(name).name, name);
  assert.equal(readName('A.#secret').name, '#secret');
});

test('uses are found under the spellings that a language gives a name', async (t) => {
  const { defined, used, workspace } = await openTree(t, {
    'a.rb': 'def size=(n); end\n',
    'b.rb': 'a.size = 1\na.size ||= 2\na.size == 3\nsize = a.size\n# a.size = 4\n',
    'a.cs': 'class KeyAttribute {}\n',
    'b.cs':
      '[Key]\nclass B {\n  [Other(1), My.Key(2)] int a = b[Key];\n  int c = d[1, Key];\n  void F([Key] int e) {}\n}\n',
    'a.svelte': '<script>\n$: b = $count;\n</script>\n<p>{$count}</p>\n<p>$count {$counter}</p>\n',
    'store.js': 'const count = 1;\n$count();\n',
    'ui/a.vue':
      '<template>\n<user-card/>\n<user-card-list/>\n</template>\n<script>\nimport UserCard from "./UserCard.vue";\n</script>\n',
    'a.sql': 'CREATE TABLE Users (id int);\n',
    'b.sql': 'select * from users;\n',
  });
  assert.deepEqual(await used('size='), ['b.rb:1', 'b.rb:2']);
  assert.deepEqual(await used('KeyAttribute'), ['b.cs:1', 'b.cs:3', 'b.cs:5']);
  assert.deepEqual(await used('count'), ['a.svelte:2', 'a.svelte:4']);
  assert.deepEqual(await used('UserCard'), ['ui/a.vue:2', 'ui/a.vue:6']);
  assert.match((await workspace.definitions({ name: 'UserCard' })).notes[0], /component "ui\/UserCard.vue"/);
  for (const name of ['Users', 'users', 'USERS'])
    assert.deepEqual([await defined(name), await used(name)], [['a.sql:1'], ['b.sql:1']], name);
});

test('a name is found as its language writes it', async (t) => {
  const { defined, workspace } = await openTree(t, {
    'a.ex': 'defmodule A do\n  def cast(a), do: a\nend\n',
    'a.hs': '(<+>) = 1\n',
    'a.rs': 'macro_rules! ensure { () => {} }\nfn r#type() {}\n',
    'a.php': '<?php class P { public $prop; }\n',
    'a.sh': 'log::info() { :; }\n',
    'a.css': '.primary { color: red }\n',
    'a.md': '# Node.js\n',
    'a.rb': 'def save; end\n',
    'a.js': 'const el = 1;\n',
    'util.py': 'def cached(): pass\n',
    'main.py': 'import util as u\nu.cached()\n',
    'tokio/src/task.rs': 'pub fn spawn() {}\nimpl Command {\n  pub fn spawn() {}\n}\n',
    'lock.h': 'class Lock { Lock(); };\n',
    'lock.cc': 'Lock::Lock() {}\n',
  });
  const places = {
    'A.cast/1': 'a.ex:2',
    '(<+>)': 'a.hs:1',
    'ensure!': 'a.rs:1',
    'r#type': 'a.rs:2',
    'P::$prop': 'a.php:1',
    'log::info': 'a.sh:1',
    '.primary': 'a.css:1',
    'Node.js': 'a.md:1',
    '@cached': 'util.py:1',
    'u.cached': 'util.py:1',
    'tokio::spawn': 'tokio/src/task.rs:1',
  };
  for (const [name, place] of Object.entries(places)) assert.deepEqual(await defined(name), [place], name);
  for (const name of ['save!', '$el', 'v.cached']) assert.deepEqual(await defined(name), [], name);
  assert.deepEqual((await workspace.references({ name: 'Lock' })).notes, []);
});

test("a map indents what a row encloses, and leaves out Ruby's namespaces", async (t) => {
  const { workspace } = await openTree(t, {
    'a/Token.java': 'public enum Token {\n  NULL\n}\n',
    'b/a.rb': 'module Shop\n  class Cart\n    class Item\n      def price; end\n    end\n  end\nend\n',
  });
  assert.equal((await workspace.repoMap({ path: 'a' })).text, 'a/Token.java\n1: enum Token\n2:   NULL');
  assert.equal(
    (await workspace.repoMap({ path: 'b' })).text,
    'b/a.rb\n2: class Cart\n3:   class Item\n4:     def price',
  );
});

test('many documents that mention a name do not use up the time for its code', async () => {
  const files = { 'z/codes.h': 'enum {\n  E_OK = 0,\n};\nint a = E_OK;\n', 'z/codes.md': '## E_OK\r\n' };
  for (let n = 0; n < 200; n++) files[`docs/${n}.md`] = '# Result\nE_OK (0) means that all is well.\n';
  const { details } = await reportOnSymbol({ base: makeTree(files), patienceMs: 0 }, { name: 'E_OK' });
  assert.deepEqual(placesOf({ matches: details.definitions }), ['z/codes.h:2', 'z/codes.md:1']);
  assert.deepEqual([details.totalReferences, details.partial], [1, false]);
});

test('a macro that only wraps the function of its name comes after it', async (t) => {
  const { defined, used } = await openTree(t, {
    'a.h': '#define set(a) (check(a), set(a))\n',
    'lib/b.c': 'int (set)(int a) {\n  return a;\n}\n',
    'c.c': '#include "a.h"\nint f() { return set(1); }\n',
  });
  assert.deepEqual(
    [await defined('set'), await used('set')],
    [
      ['lib/b.c:1', 'a.h:1'],
      ['a.h:1', 'c.c:2'],
    ],
  );
});

test('an import leads to the file that it names, in each style', () => {
  const cases = [
    ['/p/src/a/b.ts', '../c.js', '/p/src/c.ts'],
    ['/p/src/a/b.ts', '..', '/p/src/index.ts'],
    ['/p/src/a/b.ts', '@/c', '/p/src/c.ts'],
    ['/p/pkg/sub/x.py', '..util', '/p/pkg/util.py'],
    ['/p/x.py', 'pkg', '/p/pkg/__init__.py'],
    ['/p/a.c', 'linux/fs.h', '/p/include/linux/fs.h'],
    ['/p/tools/a.c', 'linux/fs.h', '/p/tools/include/linux/fs.h'],
    ['/p/include/uapi/a.h', 'fs.h', '/p/include/uapi/fs.h'],
    ['/p/rs/a/b.rs', 'super::d::Item', '/p/rs/a/d.rs'],
    ['/p/X.java', 'com.x.UserStore', '/p/main/com/x/UserStore.java'],
    ['/p/x.ex', 'Shop.CartItem', '/p/lib/shop/cart_item.ex'],
  ];
  const paths = [...new Set(cases.map(([, , path]) => path))];
  const modules = new Modules(paths);
  const reached = (from, specifier) =>
    paths.filter((path) => modules.reach(new Set(modules.resolve(from, specifier)), path) === 3);
  for (const [from, specifier, path] of cases) assert.deepEqual(reached(from, specifier), [path], specifier);
  assert.deepEqual(reached('/p/x.py', 'numpy.util'), []);
});

test('emptying the parts of a C file that lack a name changes neither its symbols nor its lines', async () => {
  const name = fc.constantFrom('wanted', 'other', 'third');
  const part = fc.oneof(
    fc
      .tuple(name, name)
      .map(([a, b]) => `static int ${a}(void)\n{\n\tint x;\n\n\tif (x) {\n\t\t${b}('}', "{");\n\t}\n\n\treturn 0;\n}`),
    name.map((a) => `struct s {\n\tint x;\n\n\tint ${a};\n};`),
    name.map((a) => `#define ${a}(x) do { \\\n\tx; } while (0)`),
    name.map((a) => `/*\n};\n\n${a}\n*/`),
    name.map((a) => `#ifdef X\nint ${a};\n\n#else\nlong y;\n#endif`),
    name.map((a) => `int ${a}(a)\nint a;\n\n{\n\treturn a;\n}`),
    fc.constant('#include "a.h" /* an\n\nend; */'),
  );
  const file = fc.tuple(
    fc.array(fc.tuple(part, fc.constantFrom('\n', '\n\n')), { maxLength: 8 }),
    fc.constantFrom('\n', '\r\n'),
  );
  const wantedIn = async (code) =>
    (await listSymbols({ code, lang: 'c' })).symbols.filter((one) => one.name === 'wanted');
  const linesWithName = (code) => code.split('\n').map((line) => (line.includes('wanted') ? line : ''));
  await checkProperty(
    fc.asyncProperty(file, async ([parts, end]) => {
      const code = parts.flat().join('').replaceAll('\n', end);
      const narrowed = narrowC(code, 'wanted');
      assert.deepEqual(linesWithName(narrowed), linesWithName(code));
      assert.deepEqual(await wantedIn(narrowed), await wantedIn(code));
    }),
    60,
  );
  assert.equal(narrowC('int a(void)\n{\n}\n\nint wanted;\n', 'wanted'), '\n\n\n\nint wanted;\n');
});
