import assert from 'node:assert/strict';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { underpin } from '../../support/cli.js';
import { makeTree } from '../../support/tree.js';

const cwd = makeTree({
  '.gitignore': 'out.txt\n',
  'a.txt': 'one two three',
  'docs/b.txt': 'one two '.repeat(5).trim(),
  'docs/image.bin': 'a\0b',
  'empty/': '',
  'out.txt': 'one',
});

for (const [command, stdout, input] of [
  ['tokens a.txt', '3 a.txt\n'],
  ['tokens a.txt docs', ' 3 a.txt\n10 docs/b.txt\n13 total\n'],
  ['tokens', ' 3 a.txt\n10 docs/b.txt\n13 total\n'],
  ['tokens --no-ignore', ' 3 a.txt\n10 docs/b.txt\n 1 out.txt\n14 total\n'],
  ['tokens docs/image.bin', '3 docs/image.bin\n'],
  ['tokens empty', '0 total\n'],
  ['tokens', '0\n', ''],
  ['tokens', '8\n', 'お誕生日おめでとう'],
  ['tokens -e cl100k_base', '9\n', 'お誕生日おめでとう'],
  ['tokens - a.txt', '1 -\n3 a.txt\n4 total\n', 'one'],
  ['tokens a.txt --json', '{"encoding":"o200k_base","files":[{"path":"a.txt","tokens":3}],"total":3}\n'],
]) {
  test(`underpin ${command}${input === undefined ? '' : ` < "${input}"`}`, () => {
    assert.deepEqual(underpin(command.split(' '), { cwd, input }), { status: 0, stdout, stderr: '' });
  });
}

test('a path that fails is named, and the others are counted', () => {
  const folder = makeTree({ huge: '', run: 'a'.repeat(17_000_000), fine: 'one' });
  truncateSync(join(folder, 'huge'), 300 << 20);
  const { status, stdout, stderr } = underpin(['tokens', 'absent', 'huge', 'run', 'fine'], { cwd: folder });
  assert.deepEqual([status, stdout], [2, '1 fine\n']);
  assert.match(stderr, /"absent" does not exist\n.*"huge" is larger than 256 MiB\n.*"run": .*16,000,000/);
});

test('an unknown encoding is refused with the choices', () => {
  const { status, stderr } = underpin(['tokens', '-e', 'gpt2', 'a.txt'], { cwd });
  assert.equal(status, 2);
  assert.match(stderr, /o200k_base, cl100k_base/);
});

test('a BOM and UTF-16 make no difference', () => {
  const little = Buffer.from('\ufeffone two three', 'utf16le');
  const cwd = makeTree({ be: Buffer.from(little).swap16(), bom: '\ufeffone two three', le: little });
  assert.equal(underpin(['tokens', '.', '-'], { cwd, input: little }).stdout, ' 3 be\n 3 bom\n 3 le\n 3 -\n12 total\n');
});
