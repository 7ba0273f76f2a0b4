import assert from 'node:assert/strict';
import { test } from 'node:test';
import { PtySession } from '../../../dist/index.js';
import { binPath, underpin } from '../../support/cli.js';
import { makeTree } from '../../support/tree.js';

test('-c has its own streams, arguments and status, and passes bytes unchanged', () => {
  const command = String.raw`read -r a; /bin/cat; printf '\xff%s' "$a" "$0" "$@"; echo error >&2; exit 3`;
  const result = underpin(['sh', '-c', command, 'name', '-x', 'b c'], { input: '1\n2\n', encoding: 'latin1' });
  assert.deepEqual(result, { status: 3, stdout: '2\n\xff1\xffname\xff-x\xffb c', stderr: 'error\n' });
});

test('a file gets its arguments, even with a BOM and no final newline', () => {
  const cwd = makeTree({ 'é.sh': '\ufeff#!/bin/bash\necho "$0" "$BASH_SOURCE" "$@"\nmissing-program' });
  assert.deepEqual(underpin(['sh', 'é.sh', '-c', '--help'], { cwd }), {
    status: 127,
    stdout: 'é.sh é.sh -c --help\n',
    stderr: 'é.sh: line 3: missing-program: command not found\n',
  });
});

test('with no file, the script is standard input', () => {
  assert.equal(underpin(['sh'], { input: 'echo $((6 * 7))' }).stdout, '42\n');
});

test('a file that cannot be run says why', () => {
  const cwd = makeTree({
    'crlf.sh': 'echo a\r\necho b',
    'mixed.sh': '#!/bin/bash\necho a\r\n',
    'wide.sh': Buffer.from('\ufeffecho a', 'utf16le'),
  });
  const reasons = {
    'missing.sh': [127, /"missing.sh" does not exist/],
    'crlf.sh': [2, /CRLF/],
    'mixed.sh': [2, /CRLF/],
    'wide.sh': [126, /binary/],
  };
  for (const [file, [expected, reason]] of Object.entries(reasons)) {
    const { status, stderr } = underpin(['sh', file], { cwd });
    assert.match(stderr, reason);
    assert.equal(status, expected);
  }
});

test('--no-fallback refuses what needs bash', () => {
  assert.match(underpin(['sh', '-c', 'help -s cd']).stdout, /^cd: /);
  assert.equal(underpin(['sh', '--no-fallback', '-c', 'help']).status, 2);
});

test('a script file that needs bash is not taken for a sourced one', () => {
  const script = `help > /dev/null; f() { echo "\${FUNCNAME[@]}" "$@"; }; f "$@"; (return 2> /dev/null) || exit 3`;
  const { status, stdout } = underpin(['sh', `${makeTree({ script })}/script`, 'a']);
  assert.deepEqual([status, stdout], [3, 'f main a\n']);
});

test('the script goes on after a Ctrl-C that only a program has had', () => {
  const command = `/bin/sh -c 'kill -INT $$'; echo on $?`;
  assert.deepEqual(underpin(['sh', '-c', command]), { status: 0, stdout: 'on 130\n', stderr: '' });
});

test('a second Ctrl-C ends the EXIT trap', () => {
  const command = `stuck() { /bin/sh -c 'kill -INT $PPID' & until ((SECONDS > 20)); do :; done; echo late; }
    trap stuck EXIT; /bin/sh -c 'kill -INT $PPID; kill -INT $$'`;
  assert.deepEqual(underpin(['sh', '-c', command]), { status: 130, stdout: '', stderr: '' });
});

test('Ctrl-C ends the script, with its EXIT trap, unless the running program handles it', async () => {
  const interrupted = async (command) => {
    const terminal = new PtySession();
    let output = '';
    const options = { application: process.execPath, args: [binPath, 'sh', '-c', command], timeoutMs: 30_000 };
    const { exitCode } = await terminal.startArgv(options, (_, text) => {
      output += text;
      if (output.endsWith('ready\r\n')) terminal.write('\x03');
    });
    return [exitCode, output.replace(/^.*\^C/s, '')];
  };
  const ending = (program) => `trap 'echo bye' EXIT; ${program}; echo on`;
  assert.deepEqual(await interrupted(ending('echo ready; read -r')), [130, 'bye\r\n']);
  assert.deepEqual(await interrupted(ending('/bin/sh -c "echo ready; read a"')), [130, 'bye\r\n']);
  const folder = makeTree({ script: '/bin/sh -c "echo ready; read a"' });
  assert.deepEqual(await interrupted(ending(`cd '${folder}'; chmod +x script; ./script`)), [130, 'bye\r\n']);
  const handling = `/bin/sh -c "trap 'sleep 0.5; exit 0' INT; echo ready; while :; do sleep 0.05; done"`;
  assert.deepEqual(await interrupted(ending(handling)), [0, 'on\r\nbye\r\n']);
});
