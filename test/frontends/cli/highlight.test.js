import assert from 'node:assert/strict';
import { test } from 'node:test';
import { underpin } from '../../support/cli.js';
import { makeTree } from '../../support/tree.js';

const cwd = makeTree({ 'a.py': 'pass\r\n', 'Dockerfile.dev': '# c', 'go.txt': 'pass', 'long.py': 'a'.repeat(3000) });
const run = (args, options) => underpin(['highlight', ...args], { cwd, env: { NO_COLOR: '' }, ...options });
const keyword = (text) => `\x1b[35m${text}\x1b[39m`;

test('the file’s name or --lang gives the language', () => {
  assert.deepEqual(run(['a.py']), { status: 0, stdout: `${keyword('pass')}\r\n`, stderr: '' });
  assert.equal(run(['Dockerfile.dev']).stdout, '\x1b[90m# c\x1b[39m');
  assert.equal(run(['go.txt', '--lang', 'python']).stdout, keyword('pass'));
  assert.equal(run(['-l', 'py'], { input: '\ufeffpass' }).stdout, keyword('pass'));
});

test('NO_COLOR leaves the text plain', () => {
  assert.equal(run(['a.py'], { env: { NO_COLOR: '1' } }).stdout, 'pass\r\n');
});

test('what is left plain is explained', () => {
  const unknown = run(['go.txt']);
  assert.deepEqual([unknown.status, unknown.stdout], [0, 'pass']);
  assert.match(unknown.stderr, /--lang/);
  assert.match(run(['long.py']).stderr, /Lines of over 2,000 characters/);
});

test('--list names the languages', () => {
  assert.match(run(['--list']).stdout, /^julia$/m);
});

for (const [args, message] of [
  [['absent.py'], /"absent.py" does not exist/],
  [['.'], /"." is a folder/],
  [['a.py', '-l', 'nonesuch'], /no language "nonesuch"/],
  [[], /Name a file/],
]) {
  test(`underpin highlight ${args.join(' ')} fails`, () => {
    const { status, stdout, stderr } = run(args);
    assert.deepEqual([status, stdout], [2, '']);
    assert.match(stderr, message);
  });
}
