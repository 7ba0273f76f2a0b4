import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { Process, Shell } from '../../../dist/index.js';
import { test } from '../../support/needs.js';
import { runEmbedded, runIn, sameAsBash } from '../../support/shell.js';
import { makeTree } from '../../support/tree.js';

test('a utility in the background has a real process id', async (t) => {
  const shell = new Shell();
  t.after(() => shell.close());
  for (const command of ['sleep 100', 'env A=1 sleep 100', 'timeout 100 sleep 100', 'tail -f /dev/null']) {
    const { output } = await runIn(shell, `${command} & echo $!`);
    assert.equal(Process.fromPid(Number(output))?.status(), 'running', command);
  }
});

test('close ends the children of a job that has been killed', async () => {
  const shell = new Shell();
  const command = `sh -c 'sleep 100 & echo $! > pid; wait' & until [ -s pid ]; do sleep 0.01; done; cat pid`;
  const child = Process.fromPid(Number((await runIn(shell, command, { cwd: makeTree() })).output));
  await shell.run({ command: 'kill $!; wait' });
  assert.equal(child.status(), 'running');
  await shell.close();
  assert.equal(child.status(), 'exited');
});

const UNTIL_READY = 'until [ -e ready ]; do sleep 0.01; done';

test('other programs know the id of any job, for as long as it lives', async () => {
  const jobs = [
    'cd . && read < gate &',
    '{ read < gate; } &',
    '(cat gate > /dev/null) &',
    'f() { read < gate; }; f &',
    'cat gate | cat > /dev/null &',
    'read < gate &',
    'coproc { read < gate; };',
  ];
  const look = 'ps -p $p > /dev/null; echo $?; env kill -0 $p 2> /dev/null; echo $?; [ -d /proc/$p ]; echo $?';
  for (const job of jobs) {
    await sameAsBash(`mkfifo gate; ${job} p=$!; ${look}; echo > gate; wait $p; echo $?; ${look}`);
  }
});

test('a signal from another program reaches a job, and its traps', async () => {
  const loop = 'touch ready; while :; do sleep 0.01; done';
  for (const [trap, signal] of [
    [':', 'TERM'],
    [':', 'KILL'],
    ['trap "echo bye" EXIT', 'HUP'],
    ['trap "echo caught; exit 3" USR1', 'USR1'],
  ]) {
    await sameAsBash(
      `exec 2> /dev/null; { ${trap}; ${loop}; } & ${UNTIL_READY}; env kill -${signal} $!; wait $!; echo $?`,
    );
  }
  await sameAsBash(
    `exec 2> /dev/null; { trap '' TERM; ${loop}; } & ${UNTIL_READY}; env kill $!; ps -p $! > /dev/null; echo $?; kill -9 $!`,
  );
});

test('$!, jobs -p, $BASHPID and $$ agree, and are real', async () => {
  await sameAsBash(
    '{ echo $BASHPID > id; touch ready; while :; do sleep 0.01; done; } & ' +
      `${UNTIL_READY}; echo $(($(< id) - $!)) $(($(jobs -p) - $!)); rm id; kill $!`,
  );
  await sameAsBash('trap "echo caught" USR1; sh -c "kill -USR1 $$"; echo after; ps -p $$,$BASHPID -o pid= | wc -l');
  await sameAsBash('mkdir a; : $$; cd a; /usr/bin/true; readlink /proc/$$/cwd; (echo $(($$ == BASHPID)))');
});

test('a job can be stopped and continued', async () => {
  const job = '{ until [ -e go ]; do sleep 0.01; done; echo job; } &';
  await sameAsBash(`${job} kill -STOP $!; touch go; sleep 0.1; echo first; kill -CONT $!; wait`);
});

test('no id outlives its job, a timeout or the session', async () => {
  const shell = new Shell();
  const ids = async (command, timeoutMs) => (await runIn(shell, command, { timeoutMs })).output.split(' ').map(Number);
  const [root, job] = await ids('while :; do sleep 1; done & echo $$ $!');
  const [timed] = await ids('while :; do sleep 1; done & echo $!; wait $!', 500);
  const isRunning = (pid) => Process.fromPid(pid)?.status() === 'running';
  await shell.run({ command: `wait ${timed}` });
  assert.deepEqual([root, job, timed].map(isRunning), [true, true, false]);
  await shell.close();
  assert.deepEqual([root, job].map(isRunning), [false, false]);
});

test('coprocesses that have ended give their descriptors back', async () => {
  const round = `coproc X { cat; }; echo "\${X[*]}"; kill $X_PID`;
  const descriptorsAfter = async () => {
    assert.equal((await runEmbedded(`for i in {1..70}; do ${round}; done`)).output, '63 60\n'.repeat(70));
    return readdirSync('/dev/fd').length;
  };
  assert.equal(await descriptorsAfter(), await descriptorsAfter());
  const untilReaped = 'while [[ $X_PID ]]; do sleep 0.01; done';
  await sameAsBash(`exec 2> /dev/null; ${round}; ${untilReaped}; echo "\${X_PID-unset} \${X-unset}"; ${round}`);
});

test('more pipes can be open than there are descriptors below 64', async () => {
  await sameAsBash(`cat ${'<(echo a) '.repeat(150)} | wc -l`);
  const script = `for i in {1..40}; do eval "coproc C$i { cat; }"; done; echo hi >&\${C40[1]}; read -u $C40; echo $REPLY`;
  assert.equal((await runEmbedded(script)).output, 'hi\n');
});

test('close ends what a job left behind, however many runs ago', async () => {
  const shell = new Shell();
  const { output } = await runIn(shell, `sh -c 'sleep 100 & echo $!' & wait; sleep 0.01 &`);
  for (let run = 0; run < 101; run++) await shell.run({ command: '{ read < <(sleep 100); } &' });
  const orphan = Process.fromPid(Number(output));
  assert.equal(orphan.status(), 'running');
  await shell.close();
  assert.equal(orphan.status(), 'exited');
});

test('pgrep -P and pkill -P find the programs of a job', async () => {
  const untilChild = 'until c=$(pgrep -P $p); do sleep 0.01; done';
  const server = `sh -c 'echo $$ > id; exec sleep 100'`;
  const scripts = [
    `{ cd . && ${server}; echo job $?; } & p=$!; until [ -s id ]; do sleep 0.01; done; echo $(($(pgrep -P $p) - $(< id))); rm id; pkill -P $p`,
    `{ sleep 100; echo job $?; } & p=$!; ${untilChild}; kill -HUP $c`,
    '{ sleep 100 | cat; echo job; } & p=$!; until [ $(pgrep -P $p | wc -l) = 2 ]; do sleep 0.01; done; pkill -9 -P $p',
    'mkfifo gate; { read < gate; } & p=$!; pgrep -P $p; echo $?; pkill -P $p; echo $?; echo > gate',
    'sleep 100 & p=$!; pkill -P $$',
  ];
  for (const script of scripts) await sameAsBash(`exec 2> /dev/null; ${script}; wait $p; echo $?`);
});
