import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { EVASIVE_SCRIPTS, isRunning, until } from '../support/processes.js';
import { numbered, openColdTools } from '../support/toolbox.js';
import { makeTree } from '../support/tree.js';

async function openJobs(t, ...settings) {
  const tools = await openColdTools(t, ...settings);
  const start = async (command) => (await tools.run('bash', { command, background: true })).details.jobId;
  /** Makes the call, and reads on until the text so far matches. */
  const readUntil = async (id, pattern, first = {}) => {
    let text = await tools.text('job', { id, wait: 20, ...first });
    await until(async () => {
      if (pattern.test(text)) return true;
      assert.match(text, /is running[^\n]*$/);
      text += await tools.text('job', { id, wait: 20 });
    });
    return text.replace(/\[Job \d+ is running[^\]]*\]/g, '');
  };
  return { ...tools, start, readUntil };
}

test("a job starts on a terminal with the shell's state, and changes none of it", async (t) => {
  const { text, start, readUntil, root } = await openJobs(t, { 'sub dir/a': '' });
  const big = 'big=$(printf "é%.0s" {1..80000})';
  await text('bash', {
    command: `cd sub*; x="it's"; list=(a b); export Y=1; f() { echo "$x \${list[1]}"; }; umask 027; ${big}; set -a`,
  });
  const id = await start(
    'f; pwd; umask; printenv Y; { env; set; } | grep -c __underpin; printf %s "$big" | wc -c | xargs; [ -t 1 ] && x=2; nope; exit $x',
  );
  assert.equal(
    await readUntil(id, /ended/),
    `it's b\n${root}/sub dir\n0027\n1\n0\n160000\nbash: line 1: nope: command not found\n[Job 1 ended with exit code 2.]`,
  );
  assert.equal(await text('job', { id: '1', wait: 600 }), '[Job 1 ended with exit code 2. No new output.]');
  assert.equal(await text('bash', { command: 'echo $x' }), "it's\n");
});

test('prompts are answered on the terminal, a password is not echoed, and Ctrl-C interrupts', async (t) => {
  const { start, readUntil, failure } = await openJobs(t);
  const id = await start(`read -p "Name: " a; read -sp "Key: " b </dev/tty; echo; sleep 0.4; echo "$a \${#b}"; cat`);
  assert.equal(await readUntil(id, /Name: /), 'Name: \n');
  assert.equal(await readUntil(id, /Key: /, { action: 'input', text: 'Zoë\n' }), 'Name: Zoë\nKey: \n');
  assert.equal(await readUntil(id, /Zoë/, { text: 'secret' }), 'Zoë 6\n');
  assert.match(await readUntil(id, /ended/, { text: '\x03' }), /exit code 130/);
  assert.match(await failure('job', { id, text: 'late' }), /ended with exit code 130, so nothing was typed/);
});

test('a server is read while it runs, and stop lets it shut down', async (t) => {
  const server = `const server = require('http').createServer((request, reply) => reply.end('hi', () => console.log(request.url)));
    server.listen(0, '127.0.0.1', () => console.log('port', server.address().port));
    process.on('SIGTERM', () => setTimeout(() => { console.log('bye'); process.exit(); }, 100));`;
  const { start, readUntil, text, toolbox } = await openJobs(t, { 'server.cjs': server });
  const id = await start(`'${process.execPath}' server.cjs`);
  const [, port] = /port (\d+)/.exec(await readUntil(id, /port \d+/));
  assert.equal(await (await fetch(`http://127.0.0.1:${port}/page`)).text(), 'hi');
  assert.equal(await readUntil(id, /page/), '/page\n');
  assert.match(await text('job', {}), /^Job 1 is running: .*server\.cjs$/);
  assert.ok(await toolbox.hasBackgroundJobs());
  assert.equal(await text('job', { id, action: 'stop' }), 'bye\n[Job 1 was stopped.]');
  assert.ok(!(await toolbox.hasBackgroundJobs()));
});

test('stop and close end every process of a job, however it has detached itself', async (t) => {
  const files = Object.fromEntries(EVASIVE_SCRIPTS.map((script, index) => [`${index}.sh`, script]));
  const { start, readUntil, text, toolbox } = await openJobs(t, files);
  const launch = async () => {
    const id = await start('for script in *.sh; do nohup sh $script 2>/dev/null | cat & done');
    const output = await readUntil(id, new RegExp(`(^\\d+$[^]*?){${EVASIVE_SCRIPTS.length}}`, 'm'));
    return { id, pids: output.match(/^\d+$/gm) };
  };
  const [stopped, closed] = await Promise.all([launch(), launch()]);
  await text('job', { id: stopped.id, action: 'stop' });
  assert.deepEqual([stopped.pids.filter(isRunning), closed.pids.filter(isRunning)], [[], closed.pids]);
  await toolbox.close();
  assert.deepEqual(closed.pids.filter(isRunning), []);
});

test('jobs end when their process is killed, also if they ignore the hang-up', async () => {
  const [toolbox, workspace] = ['tools/toolbox.js', 'engines/workspace/open-workspace.js'].map(
    (path) => new URL(`../../dist/${path}`, import.meta.url),
  );
  const command = `setsid sh -c 'trap "" HUP TERM; echo $$; exec sleep 60' & sh -c 'trap "" HUP; echo $$; exec sleep 60'`;
  const program = `const { Toolbox } = await import('${toolbox}'), { openWorkspace } = await import('${workspace}');
    const tools = new Toolbox({ cwd: process.cwd(), workspace: await openWorkspace(process.env.HOME) });
    await tools.run('bash', { command: ${JSON.stringify(command)}, background: true });
    const pids = [Number((await tools.run('bash', { command: 'nohup /bin/sleep 60 >/dev/null & echo $!' })).text.match(/^\\d+/m))];
    while (pids.length < 3) pids.push(...((await tools.run('job', { id: 1, wait: 20 })).text.match(/^\\d+$/gm) ?? []));
    console.log(pids.join(' '));`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', program], { cwd: makeTree() });
  const pids = String((await once(child.stdout, 'data'))[0])
    .trim()
    .split(' ');
  assert.ok(pids.every(isRunning));
  child.kill('SIGKILL');
  await until(() => !pids.some(isRunning));
});

test('long output keeps both ends, and all of it is in a file', async (t) => {
  const { start, run, text } = await openJobs(t);
  const id = await start('seq 30000');
  await until(async () => /ended/.test(await text('job', {})));
  const result = await run('job', { id });
  assert.match(result.text, /^1\n2\n.*\[Left out here: lines \d+-\d+\.\]\n.*\n30000\n\[The output has 30000 lines/s);
  assert.ok(readFileSync(result.details.fullOutputPath, 'utf8') === numbered(30_000, String));
});

test('what & leaves running is a job, whose output later commands only mention, once', async (t) => {
  const { text, failure, readUntil } = await openJobs(t);
  const command = '{ until [ -e go ]; do sleep 0.02; done; seq 900; touch done; sleep 60; } &';
  assert.match(await text('bash', { command }), /^\[No output yet\. It goes on as job 1, .*\]$/);
  assert.match(
    await text('bash', { command: 'touch go; until [ -e done ]; do sleep 0.02; done; sleep 0.05; echo mine' }),
    /^mine\n\[Job 1 \(\{ until.*\) is running\. Read its new output with the job tool\.\]$/,
  );
  assert.equal(await text('bash', { command: 'echo mine' }), 'mine\n');
  assert.equal(await readUntil(1, /900/), numbered(900, String));
  assert.match(await failure('job', { id: 1, text: 'y' }), /started with &, so it has no input/);
  assert.equal(await text('job', { id: 1, action: 'stop' }), '[Job 1 was stopped. No new output.]');
  assert.equal(await text('bash', { command: 'echo a & wait' }), 'a\n');

  // A program's own child is a job too, if it holds the output open.
  await text('bash', { command: "sh -c '(until [ -e end ]; do sleep 0.02; done; echo late) &'" });
  await text('write', { path: 'end', content: '' });
  assert.equal(await readUntil(2, /ended/), 'late\n[Job 2 has ended.]');
});

test('bad calls are explained, and a cancelled wait loses no output', async (t) => {
  const { text, failure, start, readUntil } = await openJobs(t);
  assert.match(await text('job', {}), /There are no jobs/);
  assert.match(await failure('job', { id: 7 }), /There is no job 7/);
  assert.match(await failure('job', { action: 'stop' }), /stop needs the id/);
  const id = await start('read a; echo "got $a"');
  assert.match(await failure('job', { id, action: 'input' }), /input needs text/);
  const signal = AbortSignal.timeout(20);
  assert.equal(await failure('job', { id, wait: 600 }, { signal }), 'Cancelled.');
  assert.match(await readUntil(id, /ended/, { action: 'input', text: '' }), /got \n/);
  await text('bash', { command: 'PATH=/nowhere' });
  assert.match(await failure('bash', { command: 'true', background: true }), /needs bash on PATH/);
});
