import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  utimesSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { test } from 'node:test';
import { countTokens } from '../../dist/index.js';
import { CommandOutput } from '../../dist/tools/shell/command-output.js';
import { OverflowFolder } from '../../dist/tools/shell/overflow-folder.js';
import { needs } from '../support/needs.js';
import { until } from '../support/processes.js';
import { numbered, openColdTools } from '../support/toolbox.js';
import { makeTree } from '../support/tree.js';

test('the shell keeps its state, and says that cd does not move the other tools', async (t) => {
  const { text, run, root } = await openColdTools(t, { 'sub/a': 'inner', a: 'outer' }, { shellEnv: { GIVEN: 'g' } });
  const [moved, next] = await Promise.all([
    text('bash', { command: 'cd sub; x=1; f() { echo "$x$GIVEN" "$(cat a)"; }' }),
    text('bash', { command: 'f' }),
  ]);
  const where = `[The shell is in ${root}/sub. The other tools' paths still start at ${root}]`;
  assert.deepEqual([moved, next], [`${where}\n[No output.]`, '1g inner\n']);
  assert.equal(await text('read', { path: 'a' }), 'outer');
  assert.deepEqual(await run('bash', { command: 'printf "\\e[31mbad\\e[0m" >&2; exit 3' }), {
    text: `bad\n${where}\n[Exit code 3.]`,
    details: { exitCode: 3, cancelled: false, timedOut: false, workingDir: join(root, 'sub') },
    isError: true,
  });
});

test("a command that an earlier one's set -e stopped says so", async (t) => {
  const { text, failure } = await openColdTools(t);
  assert.equal(await failure('bash', { command: 'set -e; false' }), '[Exit code 1.]');
  assert.match(await failure('bash', { command: 'false; echo on' }), /^\[set -e is still on.*\n\[Exit code 1\.\]$/);
  assert.equal(await failure('bash', { command: 'set +e; false' }), '[Exit code 1.]');
  assert.equal(await text('bash', { command: 'false; echo on' }), 'on\n');
});

test('output streams, and is kept when the command is cancelled, times out or is closed', async (t) => {
  const { run, text, failure, toolbox } = await openColdTools(t);
  const command = 'echo early; sleep 100';
  const controller = new AbortController();
  const cancelled = await run('bash', { command }, { signal: controller.signal, onOutput: () => controller.abort() });
  assert.deepEqual(
    [cancelled.text, cancelled.isError, cancelled.details.cancelled],
    ['early\n[Cancelled.]', true, true],
  );
  assert.match(await failure('bash', { command, timeout: 0.05 }), /\[Timed out after 0\.05 s\. Give a larger timeout/);
  assert.equal(
    await text('bash', { command: 'echo on' }, { onOutput: () => Promise.reject(new Error('gone')) }),
    'on\n',
  );
  assert.equal(await failure('bash', { command }, { onOutput: () => void toolbox.close() }), 'early\n[Cancelled.]');
});

test('overflow keeps both ends, and saves all in a private file that only the read tools may use', async (t) => {
  const options = (root) => ({ roots: [root], overflowDir: undefined });
  const { run, text, failure, toolbox } = await openColdTools(t, {}, options);
  let streamed = '';
  const onOutput = (chunk) => {
    streamed += chunk;
  };
  const result = await run('bash', { command: 'seq 50000' }, { onOutput });
  const path = result.details.fullOutputPath;
  const note = `[The output has 50000 lines (282 KiB). Read or grep all of it in ${path}]`;
  const [gap, first, last] = /\[Left out here: lines (\d+)-(\d+)\.\]\n/.exec(result.text);
  assert.ok(first > 500 && last < 49_000);
  assert.ok(
    result.text === numbered(first - 1, String) + gap + numbered(50_000 - last, (n) => n + Number(last)) + note,
  );
  assert.ok(readFileSync(path, 'utf8') === numbered(50_000, String) && streamed === numbered(50_000, String));
  assert.deepEqual([statSync(path).mode & 0o777, statSync(dirname(path)).mode & 0o777], [0o600, 0o700]);
  assert.match(await text('read', { path, offset: 7, limit: 1 }), /^7\n/);
  assert.match(await text('grep', { path, pattern: '^123$' }), /\n123: 123$/);
  assert.match(await failure('write', { path, content: '' }), /outside/);
  assert.match(await failure('ls', { path: dirname(dirname(path)) }), /outside/);
  await toolbox.close();
  assert.ok(!existsSync(dirname(path)));
});

test('one enormous line overflows whole characters, also into an excluded folder', async (t) => {
  const options = (root) => ({ excluded: [join(root, 'data')], overflowDir: join(root, 'data/overflow') });
  const { run, text } = await openColdTools(t, {}, options);
  const { text: shown, details } = await run('bash', { command: "printf 'a\\0b\\n'; printf '€%.0s' {1..30000}; echo" });
  assert.match(shown, /^a␀b\n€{1000,}\n\[Left out here: \d+ KiB of line 2\.\]\n€{2500,}\n\[The output has 2 lines/);
  assert.match(await text('read', { path: details.fullOutputPath }), /^a␀b\n/);
  assert.match(await text('grep', { path: 'data/overflow', pattern: 'b$' }), /\n1: a␀b$/);
});

test('a result fits 10,000 tokens, however dense the output is', async (t) => {
  const bytes = Buffer.concat(Array.from({ length: 2000 }, (_, n) => createHash('sha256').update(`${n}`).digest()));
  const files = {
    base64: bytes.toString('base64').replace(/.{76}/g, '$&\n'),
    hex: bytes.toString('hex').slice(0, 30_000),
    numbers: bytes.join(' '),
    chinese: String.fromCharCode(...[...bytes.subarray(0, 9000)].map((byte) => 0x4e00 + byte * 80)),
    binary: bytes,
    code: readFileSync(new URL(import.meta.url), 'utf8').repeat(9),
  };
  const { text } = await openColdTools(t, files);
  for (const name of Object.keys(files)) {
    const shown = await text('bash', { command: `cat ${name}` });
    const tokens = countTokens(shown);
    assert.ok(tokens > 4000 && tokens <= 10_000 && Buffer.byteLength(shown) <= 40_000, `${name}: ${tokens} tokens`);
  }
});

test('a redrawn line appears in its last state, and does not push out earlier output', async (t) => {
  const { text } = await openColdTools(t);
  const command = String.raw`echo stale; printf '\rpart %d [####################]' {1..3000}; printf '\nend\n'`;
  assert.match(await text('bash', { command }), /^stale\npart 3000 \[#+\]\nend\n\[Redrawn lines are shown [^\n]*$/);
});

test('a timeout that was meant as milliseconds is taken as that', async (t) => {
  const { toolbox, text } = await openColdTools(t);
  const cases = { 600: 600, 1800: 1800, 86400: 86_400, 5000: 5, 12500: 12.5, 120000: 120, 3600000: 3600, 2000000: 2e6 };
  for (const [timeout, seconds] of Object.entries(cases))
    assert.equal((await toolbox.prepare('bash', { command: ':', timeout })).command.timeoutMs, seconds * 1000);
  assert.match(await text('bash', { command: 'echo', timeout: 120_000 }), /120000 was taken as milliseconds/);
});

test('a shell that takes the place of another says so once', async (t) => {
  const overflowDir = makeTree();
  const first = await openColdTools(t, {}, { overflowDir });
  assert.equal(await first.text('bash', { command: 'echo a' }), 'a\n');
  for (const options of [{ overflowDir }, { replacesShell: true }]) {
    const { text } = await openColdTools(t, {}, options);
    assert.match(await text('bash', { command: 'echo a' }), /^a\n\[This is a new shell/);
    assert.equal(await text('bash', { command: 'echo a' }), 'a\n');
  }
});

test(
  'ps knows the id of a list in the background, and the shell stays in a folder that is renamed',
  needs('Linux'),
  async (t) => {
    const { text } = await openColdTools(t, { 'app/old': '' });
    assert.match(await text('bash', { command: 'cd app && sleep 9 & ps -p $! >/dev/null && echo up; kill $!' }), /^up/);
    const command = 'cd app; mv "$PWD" "$PWD.bak"; mkdir "$PWD"; touch "$PWD/new"; ls';
    assert.match(await text('bash', { command }), /^old\n/);
  },
);

function setAge(path, days) {
  const seconds = Date.now() / 1000 - days * 86_400;
  utimesSync(path, seconds, seconds);
}

test("past 1 GiB the oldest output goes, also an earlier shell's, and nothing else", () => {
  const folder = makeTree({ 'notes.log': '' });
  setAge(join(folder, 'notes.log'), 9);
  const names = [6, 5, 4, 3, 2, 1].map((days) => {
    const { path, descriptor } = new OverflowFolder(folder).create();
    closeSync(descriptor);
    truncateSync(path, 256 << 20);
    setAge(path, days);
    return basename(path);
  });
  assert.deepEqual(readdirSync(folder).sort(), [...names.slice(1), 'notes.log'].sort());
});

test('a kept temporary folder outlives its toolbox, until one is made a week later', async (t) => {
  const { run, toolbox } = await openColdTools(t, {}, { overflowDir: undefined, keepOverflow: true });
  const { TMPDIR = '' } = process.env;
  process.env.TMPDIR = makeTree();
  t.after(() => Object.assign(process.env, { TMPDIR }));
  const kept = dirname((await run('bash', { command: 'seq 2001' })).details.fullOutputPath);
  await toolbox.close();
  const temporary = dirname(kept);
  for (const name of ['recent', 'of-mine']) mkdirSync(join(temporary, `underpin-output-${name}`));
  for (const name of readdirSync(temporary)) setAge(join(temporary, name), name.endsWith('recent') ? 6 : 8);
  assert.ok(existsSync(kept));
  const next = new OverflowFolder(undefined);
  closeSync(next.create().descriptor);
  await until(() => !existsSync(kept));
  await next.removeIfTemporary();
  assert.deepEqual(readdirSync(temporary).sort(), ['underpin-output-of-mine', 'underpin-output-recent']);
});

function collect(output) {
  for (let part = 0; part < 3; part++) output.add(numbered(5000));
  return output.finish();
}

test('the tail survives the limit on saving, and a folder that cannot be made', () => {
  const capped = collect(new CommandOutput(new OverflowFolder(makeTree()), 1 << 16));
  assert.match(capped.note, /Only the first 64 KiB could be saved \(that is the limit\)/);
  assert.equal(statSync(capped.path).size, 1 << 16);
  const unsaved = collect(new CommandOutput(new OverflowFolder(join(makeTree({ file: '' }), 'file/sub'))));
  assert.match(unsaved.note, /could not be saved: not a directory/);
  for (const { text } of [capped, unsaved]) assert.match(text, /^line 1\n.*\nline 5000\n$/s);
});

test('the tail survives a full disk', { skip: !existsSync('/dev/full') }, () => {
  const full = { create: () => ({ path: '/dev/full', descriptor: openSync('/dev/full', 'w') }) };
  const { text, note, path } = collect(new CommandOutput(full));
  assert.deepEqual([text.endsWith('line 5000\n'), path], [true, undefined]);
  assert.match(note, /could not be saved: no space left on device/);
});
