import assert from 'node:assert/strict';
import { Shell } from '../../../../dist/index.js';
import { runScript } from '../../../support/child.js';
import { has, needs, test } from '../../../support/needs.js';
import { EVASIVE_SCRIPTS, isRunning, openDescriptorCount, ownChildren, until } from '../../../support/processes.js';
import { scaled } from '../../../support/seed.js';
import { runEmbedded, runIn, sameAsBash } from '../../../support/shell.js';
import { makeTree } from '../../../support/tree.js';

const SCRIPTS = [
  'echo hi | /bin/cat /dev/stdin',
  '/usr/bin/seq 5 | { read a; /bin/cat; }',
  'printf "a\\nb\\nc\\n" | while read l; do /usr/bin/true; echo $l; done',
  '{ echo 1; /bin/echo 2; echo 3; } | /bin/cat',
  '/usr/bin/yes | /usr/bin/head -n 1; echo "$PIPESTATUS"',
  'while :; do echo y; done | /usr/bin/head -n 1',
  'printf -v text %200000s; /usr/bin/wc -c <<<"$text"',
  '/bin/cat <(echo a) <(/bin/echo b)',
  '/usr/bin/seq 4 >f; { read a; /usr/bin/head -n 1; read b; echo $a $b; } <f',
  '/usr/bin/mkfifo p; echo through >p & read line <p; echo $line; wait; /bin/rm p',
  'umask 077; /usr/bin/touch f; ulimit -S -n 99; /bin/sh -c "ulimit -n"',
];

for (const script of SCRIPTS) test(`as in bash: ${script}`, () => sameAsBash(script));

test('a script is named as it was called', needs('Linux'), () =>
  sameAsBash(`mkdir d; printf '#!/bin/sh\\necho $0' > d/s; chmod +x d/s; d/s; PATH=d s; cd d; ./s; env ../d/s`),
);

test("an abort ends its run's whole tree, and spares an earlier run's job", async () => {
  const shell = new Shell({ fallback: false });
  const job = Number((await runIn(shell, `read pid < <(/bin/sh -c 'echo $$; exec sleep 60'); echo $pid`)).output);
  const controller = new AbortController();
  const env = Object.fromEntries(EVASIVE_SCRIPTS.map((script, index) => [`S${index}`, script]));
  const command = `${EVASIVE_SCRIPTS.map((_, index) => `/bin/sh -c "$S${index}"`).join(' & ')}; /bin/sleep 60`;
  let output = '';
  const result = await shell.run({ command, env, signal: controller.signal }, (_, chunk) => {
    output += chunk;
    if (output.match(/\d+\n/g).length === EVASIVE_SCRIPTS.length) controller.abort();
  });
  assert.equal(result.cancelled, true);
  assert.deepEqual(output.match(/^\d+$/gm).filter(isRunning), []);
  assert.ok(isRunning(job));
  await shell.close();
  assert.ok(!isRunning(job));
});

test('a timeout ends the waits for programs, pipes and FIFOs, and leaves nothing behind', async () => {
  const cwd = makeTree();
  await runEmbedded('/usr/bin/mkfifo unread unwritten', { cwd });
  const before = openDescriptorCount();
  const commands = [
    `/bin/sh -c 'trap "" TERM; sleep 60'`,
    '/usr/bin/yes | /bin/sleep 60',
    'while :; do echo y; done | /bin/sleep 60',
    `x=$(/bin/sh -c "${has('Linux') ? 'setsid' : ''} sleep 60 &")`,
    'while :; do /usr/bin/true; done',
    'echo >unread',
    'read <unwritten',
  ];
  for (const command of commands) assert.ok((await runEmbedded(command, { cwd, timeoutMs: 50 })).timedOut, command);
  await until(() => openDescriptorCount() <= before);
  assert.deepEqual(ownChildren(), []);
});

test('many runs leave no descriptor or zombie', async () => {
  const cwd = makeTree({ f: 'a\n' });
  const shell = new Shell({ fallback: false });
  const commands = [
    'echo a | /bin/cat',
    'x=$(/bin/cat <f)',
    '/usr/bin/true <<<a & wait',
    './missing <f',
    '/bin/cat <(:) >g',
  ];
  await runIn(shell, '/usr/bin/true');
  const before = openDescriptorCount();
  for (let run = 0; run < scaled(100); run++) await runIn(shell, commands[run % commands.length], { cwd });
  await until(() => openDescriptorCount() <= before);
  assert.deepEqual(ownChildren(), []);
  await shell.close();
});

test('Node stays alive while a run waits for a detached writer', () => {
  const output = runScript(`
    let output = '';
    const command = 'echo $(/bin/sh -c "(sleep 0.1; echo late) &")';
    await underpin.executeShell({ command }, (_, chunk) => { output += chunk; });
    report(output);`);
  assert.equal(output, 'late\n');
});
