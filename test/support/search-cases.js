// Situations in which search tools often go wrong, as data, so that every entry point can be held to the same answers.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { git, makeTree, writeFiles } from './tree.js';

const HIT = 'beacon\n';
const BOM = '\ufeff';
const withFiles = (files) => (root) => writeFiles(root, files);

/**
 * - `options.path`, if any, is relative to the tree.
 * - `expect` lists `path:line` for `grep` and paths for the others, in order.
 * - `line` and `lineIncludes` are about the first match.
 * - `note` must match one of the result's notes. Without it there must be none.
 */
export const searchCases = [
  {
    name: 'a subfolder’s ignore file hides folders of that name all the way down, but none outside it',
    build: withFiles({
      'app/.gitignore': 'out/\n',
      'app/main.c': HIT,
      'app/out/main.s': HIT,
      'app/ui/menu/out/menu.s': HIT,
      'out/report': HIT,
    }),
    call: 'grep',
    options: { pattern: 'beacon' },
    expect: ['app/main.c:1', 'out/report:1'],
  },
  {
    name: 'a backslash keeps the space at the end of an ignore rule',
    build: withFiles({ '.gitignore': 'memo\\ \n', memo: HIT, 'memo ': HIT }),
    call: 'grep',
    options: { pattern: 'beacon' },
    expect: ['memo:1'],
  },
  {
    name: 'a rooted rule from above the searched folder keeps its own root',
    build(root) {
      git(root, 'init');
      writeFiles(root, { '.ignore': '/data/*.csv\n', 'data/raw/may.csv': HIT, 'data/totals.csv': HIT });
    },
    call: 'grep',
    options: { pattern: 'beacon', path: 'data' },
    expect: ['raw/may.csv:1'],
  },
  {
    name: 'an ignore file still works with a byte order mark and a broken class in it',
    build: withFiles({ '.gitignore': `${BOM}*.bak\nx[0-\n*.swp\n`, 'io.bak': HIT, 'io.go': HIT, 'io.swp': HIT }),
    call: 'grep',
    options: { pattern: 'beacon' },
    expect: ['io.go:1'],
  },
  {
    name: 'info/exclude is shared with a second worktree',
    build(root) {
      git(root, 'init', 'first');
      git(join(root, 'first'), 'commit', '--allow-empty', '-m', 'Begin');
      git(join(root, 'first'), 'worktree', 'add', '../second');
      writeFiles(root, { 'first/.git/info/exclude': '*.pyc\n', 'second/run.py': HIT, 'second/run.pyc': HIT });
    },
    call: 'grep',
    options: { pattern: 'beacon', path: 'second' },
    expect: ['run.py:1'],
  },
  {
    name: 'a rule with ! makes an exception to the one before',
    build: withFiles({ '.gitignore': '*.env\n!sample.env\n', 'live.env': HIT, 'sample.env': HIT }),
    call: 'grep',
    options: { pattern: 'beacon' },
    expect: ['sample.env:1'],
  },
  {
    name: 'a carriage return is part of the line’s end, not of the line',
    build: withFiles({ 'setup.bat': 'cls\r\npause\r\nexit\r\n' }),
    call: 'grep',
    options: { pattern: '^pause$' },
    expect: ['setup.bat:2'],
    line: 'pause',
  },
  {
    name: 'the first line starts behind a byte order mark',
    build: withFiles({ 'people.csv': `${BOM}id,name\n` }),
    call: 'grep',
    options: { pattern: '^id,' },
    expect: ['people.csv:1'],
    line: 'id,name',
  },
  {
    name: 'little-endian UTF-16 is decoded before the search',
    build: withFiles({ 'keys.reg': Buffer.from(`${BOM}[keys]\r\n\r\nbeacon=1\r\n`, 'utf16le') }),
    call: 'grep',
    options: { pattern: 'beacon' },
    expect: ['keys.reg:3'],
    line: 'beacon=1',
  },
  {
    name: 'a byte that is not UTF-8 is shown as U+FFFD beside the match',
    build: withFiles({ 'old.txt': Buffer.from('se\xf1al: beacon\n', 'latin1') }),
    call: 'grep',
    options: { pattern: 'beacon' },
    expect: ['old.txt:1'],
    line: 'se\ufffdal: beacon',
  },
  {
    name: 'a line is not trimmed',
    build: withFiles({ 'poem.md': 'a beacon   \n' }),
    call: 'grep',
    options: { pattern: 'beacon' },
    expect: ['poem.md:1'],
    line: 'a beacon   ',
  },
  {
    name: 'case is ignored in Russian too',
    build: withFiles({ 'ru.po': 'Старый МАЯК\n' }),
    call: 'grep',
    options: { pattern: 'маяк', ignoreCase: true },
    expect: ['ru.po:1'],
  },
  {
    name: 'accented letters are word characters, and make no word boundary',
    build: withFiles({ 'fr.po': 'réfléchir\nfenêtre\ndéfenêtre\n' }),
    call: 'grep',
    options: { pattern: '\\bf\\w+e\\b' },
    expect: ['fr.po:2'],
  },
  {
    name: 'a name stored with combining marks is found by its usual spelling',
    build: withFiles({ 'man\u0303ana.txt': '', 'manana.txt': '' }),
    call: 'glob',
    options: { pattern: 'ma\u00f1ana.*' },
    expect: ['man\u0303ana.txt'],
  },
  {
    name: 'a pattern that would make a backtracking engine explode just fails',
    build: withFiles({ 'zeros.txt': `${'0'.repeat(60_000)}1\n` }),
    call: 'grep',
    options: { pattern: '^(0+)+$' },
    expect: [],
  },
  {
    name: 'the window on a very long line is placed around the match',
    build: withFiles({ 'bundle.js': `${'f();'.repeat(20_000)}beacon${';g()'.repeat(3000)}\n` }),
    call: 'grep',
    options: { pattern: 'beacon', maxColumns: 120 },
    expect: ['bundle.js:1'],
    lineIncludes: 'beacon',
  },
  {
    name: 'the last line of a 6 MB file is reached',
    build: (root) => writeFiles(root, { 'trace.txt': `${'tick tock\n'.repeat(600_000)}${HIT}` }),
    call: 'grep',
    options: { pattern: 'beacon' },
    expect: ['trace.txt:600001'],
  },
  {
    name: 'a named pipe without a writer is passed over',
    build(root) {
      execFileSync('mkfifo', [join(root, 'queue')]);
      writeFiles(root, { readme: HIT });
    },
    call: 'grep',
    options: { pattern: 'beacon' },
    expect: ['readme:1'],
  },
  {
    name: 'links that lead back up or to nothing add no fuzzy matches',
    build(root) {
      writeFiles(root, { 'lib/beacon.rb': '' });
      symlinkSync('..', join(root, 'lib/top'));
      symlinkSync('deleted', join(root, 'stale'));
    },
    call: 'fuzzyFind',
    options: { query: 'beacon' },
    expect: ['lib/beacon.rb'],
  },
  {
    name: 'an unbalanced parenthesis is taken literally, and the caller is told',
    build: withFiles({ 'main.py': 'render\npage.render(title)\n' }),
    call: 'grep',
    options: { pattern: 'render(' },
    expect: ['main.py:2'],
    note: /literal/,
  },
  {
    name: 'alternation in basic grep’s spelling is explained, not guessed at',
    build: withFiles({ 'pets.txt': 'cat\ndog\n' }),
    call: 'grep',
    options: { pattern: 'cat\\|dog' },
    expect: [],
    note: /\\\|/,
  },
  {
    name: 'backslashes turn a glob’s class into the brackets of a name',
    build: withFiles({ '(shop)/[sku]/page.vue': '', '(shop)/s/page.vue': '' }),
    call: 'glob',
    options: { pattern: '(shop)/\\[sku\\]/*.vue' },
    expect: ['(shop)/[sku]/page.vue'],
  },
  {
    name: 'a glob’s list of choices may lack its closing brace',
    build: withFiles({ 'list.c': '', 'list.h': '', 'list.o': '' }),
    call: 'glob',
    options: { pattern: '*.{c,h' },
    expect: ['list.c', 'list.h'],
    note: /unclosed brace/,
  },
  {
    name: 'the folder may be named both in the path and in the glob',
    build: withFiles({ 'lib/net.rs': HIT, 'lib/net.txt': HIT }),
    call: 'grep',
    options: { pattern: 'beacon', path: 'lib', glob: 'lib/*.rs' },
    expect: ['net.rs:1'],
    note: /repeats the searched folder/,
  },
];

/** Builds the case's tree and checks what `run(root, call, options)` resolves with: `{ matches, notes }`. */
export async function checkCase({ build, call, options, expect, line, lineIncludes, note }, run) {
  const root = makeTree();
  build(root);
  const { matches, notes } = await run(root, call, options);
  const places = matches.map(({ path, lineNumber }) => (call === 'grep' ? `${path}:${lineNumber}` : path));
  assert.deepEqual(places, expect);
  if (line !== undefined) assert.equal(matches[0].line, line);
  if (lineIncludes !== undefined) assert.ok(matches[0].line.includes(lineIncludes), matches[0].line);
  if (note) assert.match(notes.join('\n'), note);
  else assert.deepEqual(notes, []);
}
