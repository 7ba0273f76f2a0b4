// The rules for Windows' paths and command lines, which are plain text. test/platforms/windows.js runs them on Windows.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { batchLine, joinedArguments, splitCommandLine } from '../../../../dist/base/os/windows/command-line.js';
import { splitWindowsList, windowsPath } from '../../../../dist/base/os/windows/paths.js';
import { checkProperty } from '../../../support/property.js';

const words = fc.array(fc.string({ unit: fc.constantFrom(...'a \t"\\&|<>^()%!=,;'), maxLength: 8 }), { maxLength: 4 });

test('a command line splits into the arguments that it was joined from', () => {
  checkProperty(
    fc.property(words, (args) =>
      assert.deepEqual(splitCommandLine(joinedArguments({ args, isVerbatim: false })), args),
    ),
    500,
  );
});

test("nothing that cmd.exe acts on lies outside the quotes of a batch file's line", () => {
  checkProperty(
    fc.property(words, (args) => {
      fc.pre(!args.join().includes('%='));
      const outside = batchLine('C:\\a&b\\x.cmd', args, '@node x.js %*', {}).replace(/"[^"]*"/g, '');
      assert.match(outside, /^[a \\]*$/);
    }),
    500,
  );
});

test('an argument that quotes cannot protect is refused', () => {
  const run = (script, ...args) => batchLine('x.cmd', args, script, { Path: 'p' });
  for (const args of [['a\nb'], ['\r'], ['%PATH%'], ['%x%path%'], ['%path:a=', 'b%'], ['%cd%'], ['%=C:%']])
    assert.throws(() => run('x %*', ...args), { code: 'EINVAL' }, String(args));
  for (const script of ['echo %~1', 'if "%1"==""', 'x "%*"', 'set A=%*', 'x %* %~f2'])
    assert.throws(() => run(script, 'a&b'), { code: 'EINVAL' }, script);
  assert.throws(() => run('', 'a'.repeat(9000)), { code: 'E2BIG' });
  assert.equal(run('"%~dp0node" %*', '100%', 'a%20b%20', 'a&b'), '"x.cmd" "100%" "a%20b%20" "a&b"');
});

test("Git Bash's paths and lists are respelt", () => {
  const paths = {
    '/c': 'C:/',
    '/d/a b': 'D:/a b',
    'c:\\x\\y': 'C:/x/y',
    '/cd/x': '/cd/x',
    '\\\\host\\share': '//host/share',
  };
  for (const [given, wanted] of Object.entries(paths)) assert.equal(windowsPath(given), wanted);
  const list = 'C:/a/bin:/d/b:bin:C:\\Windows;;"C:\\x;y";D:\\z';
  assert.deepEqual(splitWindowsList(list), ['C:/a/bin', '/d/b', 'bin', 'C:\\Windows', 'C:\\x;y', 'D:\\z']);
});
