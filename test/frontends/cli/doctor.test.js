import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { binPath, underpin } from '../../support/cli.js';
import { startHub } from '../../support/semantic.js';
import { makeTree } from '../../support/tree.js';

function doctor(args, env) {
  const options = { env: { ...process.env, UNDERPIN_CACHE_DIR: makeTree(), ...env } };
  return new Promise((resolve) => {
    execFile(process.execPath, [binPath, 'doctor', ...args], options, (error, stdout) =>
      resolve({ status: error?.code ?? 0, stdout }),
    );
  });
}

const statesOf = (stdout) => Object.fromEntries(JSON.parse(stdout).checks.map(({ name, state }) => [name, state]));

test('it tries each part, and neither downloads nor leaves anything', async (t) => {
  const [hub, tree, temporary] = [await startHub(t), makeTree({ 'a.txt': 'a' }), makeTree()];
  const { status, stdout } = await doctor([tree, '--json'], { UNDERPIN_MODEL: 'test/tiny', TMPDIR: temporary });
  const { model, cache, grammar, ...others } = statesOf(stdout);
  assert.deepEqual([status, model, cache, grammar], [0, 'off', 'ok', 'ok'], stdout);
  assert.deepEqual(Object.keys(others), ['search', 'freshness', 'tree', 'program', 'terminal', 'views', 'sandbox']);
  const left = readdirSync(temporary, { recursive: true }).filter((name) => !/^underpin-(\d+|private)$/.test(name));
  assert.deepEqual([hub.requests, readdirSync(tree), left], [[], ['a.txt'], []]);
});

test('it tells of slow paths, failures and crashes, without secrets', async (t) => {
  await startHub(t);
  const [home, key] = [makeTree(), 'sk-a-key-for-a-provider'];
  const crash = `if (process.argv[2]?.startsWith('["grammar"')) {
    require('fs').writeSync(2, 'at http://user:password@proxy.invalid with ' + process.env.OPENAI_API_KEY + ' in ' + process.env.HOME);
    process.kill(process.pid, 'SIGKILL');
  }`;
  const { status, stdout } = await doctor([makeTree(), '--download'], {
    HOME: home,
    PATH: home,
    OPENAI_API_KEY: key,
    UNDERPIN_NATIVE: '0',
    UNDERPIN_MODEL: 'test/tiny',
    UNDERPIN_CACHE_DIR: join(home, 'cache'),
    NODE_OPTIONS: `--require ${join(makeTree({ 'crash.cjs': crash }), 'crash.cjs')}`,
  });
  assert.equal(status, 1);
  assert.match(stdout, /^search +slow +.*without native calls: UNDERPIN_NATIVE is 0$/m);
  assert.match(stdout, /^freshness +slow +.*UNDERPIN_NATIVE is 0/m);
  assert.match(stdout, /^grammar +failed +its process ended .*: at http:\/\/proxy.invalid with \[key\] in ~$/m);
  assert.match(stdout, /^views +failed +.*git/m);
  assert.match(stdout, /^model +ok +made a vector with test\/tiny$/m);
  assert.ok(!stdout.includes(home), stdout);
});

test('a temporary folder that cannot be used is a finding, with its cure', async () => {
  const { status, stdout } = await doctor([makeTree()], { TMPDIR: join(makeTree(), 'missing') });
  assert.equal(status, 1);
  assert.match(stdout, /^temporary +failed +.*missing cannot be written \(no such file or directory\).* TMPDIR/m);
});

test('a path that is no folder is an error', () => {
  const { status, stderr } = underpin(['doctor', join(makeTree(), 'missing')]);
  assert.equal(status, 2);
  assert.match(stderr, /missing" is not a folder/);
});
