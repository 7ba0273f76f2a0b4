// Seeded calls of grep and sed, as lists of arguments, and the files that they read.
import assert from 'node:assert/strict';
import { test } from './needs.js';
import { scaled } from './seed.js';
import { sameAsBash } from './shell.js';
import { chooser } from './workspace.js';

export const FILES = {
  words: 'foo bar\nFoo_bar baz\n\nfoobar foo\n  a.b ab aab\nÉté été\nabab abba\nx-1 y22 foo\nlast bar\n',
  unended: 'ab\nfoo\n\nb a\nfoo a',
  crlf: '\ufefffoo\r\nbar\r\n\r\nfoo bar\r\n',
  nul: 'foo\0bar\nab\0\0foo a\nb\n',
  latin: Buffer.from('foo\ncaf\xe9 - foo\nbar\n\xff ab\n', 'latin1'),
  empty: '',
};

const ATOMS = [
  'a',
  'b',
  'o',
  'foo',
  'bar',
  'ab',
  'é',
  ' ',
  '.',
  '[a-c]',
  '[^a ]',
  '[[:upper:]]',
  '[0-9]',
  '\\w',
  '\\s',
];

function pattern(random, extended, depth = 0) {
  const { pick, below } = random;
  const mark = (text) => (extended ? text : text.replace(/[(){}|+?]/g, '\\$&'));
  const atom = () =>
    depth === 0 && below(5) === 0 ? mark('(') + pattern(random, extended, 1) + mark(')') : pick(ATOMS);
  const piece = () => atom() + mark(pick(['', '', '', '*', '+', '?', '{1,2}']));
  const anchor = (choices) => (depth === 0 && below(4) === 0 ? pick(choices) : '');
  const branch = () =>
    anchor(['^', '\\<', '\\b']) + Array.from({ length: 1 + below(2) }, piece).join('') + anchor(['$', '\\>']);
  return below(4) === 0 ? branch() + mark('|') + branch() : branch();
}

const PERL_PATTERNS = [
  '\\d+',
  'foo\\s\\K\\w+',
  '(?<=a)b+',
  'o+?',
  '\\w+(?= )',
  'a|ab',
  '(?i)FOO(?!b)',
  '(\\w)\\1',
  '[^\\s\\d]{3}',
];
const GREP_FLAGS = '-i -v -w -x -c -l -L -o -o -n -n -b -H -h -q -s -m1 -m2 -a -I -z -Z --color=always'.split(' ');

export function grepCall(random) {
  const { pick, below } = random;
  const flags = Array.from({ length: below(4) }, () => pick(GREP_FLAGS));
  const syntax = pick(['-G', '-G', '-E', '-E', '-F', '-P']);
  const patterns = {
    '-F': () => pick(['foo', 'a.b', 'É', '', 'ab\nabab']),
    '-P': () => pick(PERL_PATTERNS),
  };
  const next = patterns[syntax] ?? (() => pattern(random, syntax === '-E'));
  const given = ['-e', next(), ...(syntax !== '-P' && below(5) === 0 ? ['-e', next()] : [])];
  // To the C library, a stray byte beside a word boundary is a Latin-1 letter.
  const names = Object.keys(FILES).filter((name) => name !== 'latin' || !/\\[b<>]/.test(given.join()));
  const files = Array.from({ length: 1 + below(2) }, () => pick([...names, 'words', 'words', 'missing']));
  const takesContext = !files.includes('latin') && !flags.includes('-v') && below(4) === 0;
  const context = takesContext ? [pick(['-A1', '-B2', '-C1', '-1', '-A0'])] : [];
  return ['grep', syntax, ...flags, ...context, ...given, ...files];
}

const REPLACEMENTS = ['', 'X', '[&]', '&&', '\\n', '\\&\\t', 'é'];
const CASINGS = ['\\U&x\\E!', '\\u&', '\\L\\u&AB'];
const SIMPLE_COMMANDS = [
  ...'pdnNPhHgGxlz=',
  'q',
  'Q3',
  'l 5',
  'y/abé/éAc/',
  'a\\  after',
  'i before',
  'c\\\nnew\\\nlines',
  'r unended',
  'w out',
  'W out',
  'b',
  't',
  'T',
  'bend',
];

/** GNU's spoils bytes past ASCII when it changes case in the C locale, and may split a character at an empty match. */
export function sedCall(random, utf8) {
  const { pick, below } = random;
  const extended = below(2) === 0;
  const regex = () => pattern(random, extended);
  const point = () =>
    pick([() => 1 + below(5), () => '$', () => `/${regex()}/`, () => `/${regex()}/I`, () => `${below(3)}~2`])();
  const range = () => `${point()},${pick([point, point, () => `+${below(3)}`, () => `~${below(4)}`])()}`;
  const address = (mayBeRange) => {
    const chosen = pick([() => '', point, point, ...(mayBeRange ? [range, range, () => `0,/${regex()}/`] : [])])();
    return chosen + (chosen && below(5) === 0 ? '!' : '');
  };
  const substitution = () => {
    const flags = pick(['', 'g', 'g', '2', '2g', 'p', 'I']);
    const written = utf8 && /[g2]/.test(flags) ? regex().replace(/[*?]|\\\?/g, '') : regex();
    return `s/${written}/${pick(utf8 ? [...REPLACEMENTS, ...CASINGS] : REPLACEMENTS)}/${flags}`;
  };
  const command = () => {
    if (below(8) === 0) return `${address(true)}{\n${command()}\n${command()}\n}`;
    const text = below(3) > 0 ? pick(SIMPLE_COMMANDS) : substitution();
    return address(!/^q/i.test(text)) + text;
  };
  // After a command that adds a line, `D` could loop for ever.
  const window = below(8) === 0 ? ['$!N;/a.*\\n/{P;D}'] : [];
  const script = [...window, ...Array.from({ length: 1 + below(3) }, command), ':end'];
  const flags = [
    ...(extended ? ['-E'] : []),
    ...Array.from({ length: below(3) }, () => pick(['-n', '-n', '-s', '-i', '-i.bak', '-z'])),
  ];
  const files = Array.from({ length: 1 + below(2) }, () =>
    pick(['words', 'words', 'unended', 'unended', 'crlf', 'nul', 'empty', 'missing']),
  );
  return ['sed', ...flags, ...script.flatMap((part) => ['-e', part]), ...files];
}

/** Seeded commands for each locale. */
export function generatedScripts(makeCall, count) {
  const quoted = (argument) => `'${argument.replaceAll("'", `'\\''`)}'`;
  const total = scaled(count);
  return ['C', 'C.UTF-8'].map((locale, half) => {
    const calls = Array.from({ length: total }, (_, index) => makeCall(chooser(index * 2 + half), locale !== 'C'));
    return { locale, commands: calls.map((call) => call.map(quoted).join(' ')) };
  });
}

/** A test for each script: real programs and the in-process ones must agree. */
export function testScripts(scripts, options) {
  for (const [name, script] of Object.entries(scripts)) {
    test(name, async () => {
      const { output } = await sameAsBash(script, { inProcess: true, ...options });
      assert.notEqual(output, '');
    });
  }
}
