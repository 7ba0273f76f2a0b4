// What a terminal does, through the C library or through node-pty.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { PtySession } from '../../../dist/index.js';
import { EVASIVE_SCRIPTS, isRunning, openDescriptorCount, ownChildren, until } from '../../support/processes.js';
import { scaled } from '../../support/seed.js';
import { makeTree } from '../../support/tree.js';

export function begin(command, options) {
  const run = { session: new PtySession(), output: '' };
  const onChunk = (_, chunk) => {
    run.output += chunk;
  };
  run.result = run.session.start({ command, ...options }, onChunk);
  run.shows = (text) => until(() => run.output.includes(text));
  return run;
}

export function testTerminals() {
  test('a command runs in a terminal, with its folder, environment and size', async () => {
    const cwd = makeTree();
    const run = begin('echo "$PWD $A" >/dev/tty; stty size; exit 3', { cwd, env: { A: 'é' }, cols: 91, rows: 17 });
    assert.deepEqual(await run.result, { exitCode: 3, cancelled: false, timedOut: false });
    assert.equal(run.output, `${cwd} é\r\n17 91\r\n`);
  });

  test('startArgv passes arguments as they are, and reports the pid first', async () => {
    let output = '';
    const options = { application: 'sh', args: ['-c', 'printf %s "$$ $0"', '$HOME; "x"'] };
    const append = (error, value) => {
      output += `${error ?? ''}${value} `;
    };
    await new PtySession().startArgv(options, append, append);
    assert.match(output, /^(\d+) \1 \$HOME; "x" $/);
  });

  test('the last output is never lost, and no character is split', async () => {
    const runs = Array.from({ length: scaled(8) }, () => begin('yes é€😀 | head -n 5000'));
    for (const run of runs) {
      await run.result;
      assert.ok(run.output === 'é€😀\r\n'.repeat(5000), `${run.output.length} characters came`);
    }
  });

  test('Ctrl-C and a new size are signals', async () => {
    const run = begin('trap "stty size" WINCH; echo ready; read line; exec cat');
    await run.shows('ready');
    run.session.resize(50, 10);
    run.session.write('\n');
    await run.shows('10 50');
    run.session.write('\x03');
    assert.equal((await run.result).exitCode, 130);
  });

  test('input can be written before the program has started', async () => {
    const run = begin('read a; echo "<$a>"');
    run.session.write('early\n');
    await run.result;
    assert.match(run.output, /<early>/);
  });

  test('kill, an abort and a timeout are told apart, and the session can be used again', async () => {
    const killed = begin('sleep 60');
    killed.session.kill();
    assert.deepEqual(await killed.result, { cancelled: true, timedOut: false });
    const again = (options) => killed.session.start({ command: 'sleep 60', ...options });
    assert.deepEqual(await again({ timeoutMs: 20 }), { cancelled: false, timedOut: true });
    assert.deepEqual(await again({ signal: AbortSignal.timeout(20) }), { cancelled: true, timedOut: false });
    assert.deepEqual(await again({ signal: AbortSignal.abort() }), { cancelled: true, timedOut: false });
  });

  test('an abort ends the processes that hide or resist', async () => {
    const controller = new AbortController();
    const command = `${EVASIVE_SCRIPTS.map((_, index) => `sh -c "$S${index}" &`).join(' ')} sleep 60`;
    const env = Object.fromEntries(EVASIVE_SCRIPTS.map((script, index) => [`S${index}`, script]));
    const run = begin(command, { env, signal: controller.signal });
    await until(() => run.output.match(/\d+\r\n/g)?.length === EVASIVE_SCRIPTS.length);
    const pids = run.output.match(/\d+/g);
    controller.abort();
    await run.result;
    assert.deepEqual(pids.filter(isRunning), []);
  });

  test('a run ends with its program, though another still holds the terminal', async () => {
    const run = begin('trap "" HUP; sleep 60 & echo $!');
    assert.equal((await run.result).exitCode, 0);
    process.kill(Number(/\d+/.exec(run.output)[0]));
  });

  test('a callback that throws ends the run, which rejects', async () => {
    const failing = new PtySession().start({ command: 'echo; sleep 60' }, () => assert.fail('from the callback'));
    await assert.rejects(failing, /from the callback/);
  });

  test('what cannot start is named, and nothing is left behind', async () => {
    const before = openDescriptorCount();
    const root = makeTree({ plain: '' });
    const failures = [
      [{ application: 'no-such-program' }, 'NOT_FOUND', /no-such-program/],
      [{ application: `${root}/missing` }, 'NOT_FOUND', /missing/],
      [{ application: `${root}/plain` }, 'UNREADABLE', /plain.*permission denied/],
      [{ application: 'sh', cwd: `${root}/nowhere` }, 'NOT_FOUND', /nowhere/],
      [{ application: 'sh', cwd: `${root}/plain` }, 'INVALID_ARGUMENT', /not a folder/],
    ];
    for (const [options, code, message] of failures) {
      await assert.rejects(new PtySession().startArgv(options), { code, message });
    }
    await begin('true').result;
    await until(() => openDescriptorCount() <= before);
    assert.deepEqual(ownChildren(), []);
  });
}
