import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { openWorkspace, UnderpinError } from 'underpin';
import { openToolbox } from 'underpin/tools';
import { z } from 'zod';
import { needs } from '../support/needs.js';
import { makeTree } from '../support/tree.js';
import { projectWithServer } from '../support/trusted-project.js';

process.env.UNDERPIN_MODEL = 'none';

const custom = (name, run, inputSchema = { type: 'object' }) => ({
  name,
  description: '',
  risk: 'read',
  inputSchema,
  run,
});
const echo = (args) => ({ text: JSON.stringify(args) });

async function open(t, options, files = { 'a.txt': 'needle\n' }) {
  const toolbox = await openToolbox(makeTree(files), options);
  t.after(() => toolbox.close());
  return toolbox;
}

test('file tools stay in the folder, unless roots say otherwise', async (t) => {
  const other = makeTree({ 'b.txt': 'elsewhere\n' });
  const args = { path: join(other, 'b.txt') };
  const toolbox = await open(t);
  assert.equal((await toolbox.run('grep', { pattern: 'needle' })).text, 'a.txt\n1: needle');
  assert.match((await toolbox.run('read', args)).text, /outside the allowed folders/);
  assert.equal((await toolbox.prepare('read', args)).target.isOutside, true);
  for (const roots of [[other], 'anywhere'])
    assert.equal((await (await open(t, { roots })).run('read', args)).text, 'elsewhere\n');
});

test('a workspace that it was given stays open', async (t) => {
  const root = makeTree({ 'a.txt': 'needle\n' });
  const workspace = await openWorkspace(root);
  t.after(() => workspace.close());
  const toolbox = await openToolbox(root, { workspace });
  await Promise.all([toolbox.close(), toolbox.close()]);
  assert.match((await toolbox.run('ls', {})).text, /closed/);
  assert.equal((await workspace.grep({ pattern: 'needle' })).totalMatches, 1);
});

test("a run's options may be null, are checked, and can set a timeout", async (t) => {
  const toolbox = await open(t, { tools: [custom('hangs', () => new Promise(() => {}))] });
  assert.equal((await toolbox.run('ls', null, null)).text, 'a.txt');
  assert.match((await toolbox.run('ls', {}, { signal: new AbortController() })).text, /^signal must be an AbortSignal/);
  assert.deepEqual(await toolbox.run('hangs', {}, { timeoutMs: 1 }), {
    text: 'Timed out.',
    details: {},
    isError: true,
  });
  assert.equal(
    (await toolbox.run('bash', { command: 'while :; do :; done' }, { timeoutMs: 20 })).details.cancelled,
    true,
  );
  await assert.rejects(open(t, { shellEnv: { A: 1 } }), { code: 'INVALID_ARGUMENT', message: /^shellEnv must be/ });
});

test("the caller's tools are listed, checked and run like the others", async (t) => {
  const schema = z.toJSONSchema(z.strictObject({ count: z.int(), path: z.string().nullable().optional() }));
  const conditional = { type: 'object', not: { required: ['a'] } };
  const toolbox = await open(t, { tools: [custom('echo', echo, schema), custom('odd', echo, conditional)] });
  const listing = { name: 'echo', description: '', risk: 'read', inputSchema: { ...schema } };
  assert.deepEqual(toolbox.list().at(-2), listing);
  assert.deepEqual(await toolbox.run('echo', { count: 1 }), { text: '{"count":1}', details: {}, isError: false });
  assert.equal((await toolbox.run('echo', { count: 1, path: null })).text, '{"count":1,"path":null}');
  assert.equal((await toolbox.run('echo', { count: '1', path: '2' })).text, '{"count":1,"path":"2"}');
  assert.match((await toolbox.run('echo', {})).text, /^Bad arguments for echo: count is missing/);
  assert.equal((await toolbox.run('odd', { b: 1 })).text, '{"b":1}');
  assert.match((await toolbox.run('none', {})).text, /, echo, odd\.$/);
  const { risk, target, preview } = await toolbox.prepare('echo', { count: 1, path: '/' });
  assert.deepEqual([risk, target, await preview()], ['read', undefined, []]);
});

test("a caller's tool that throws, gives no text or ignores its signal cannot make run reject or hang", async (t) => {
  const signals = [];
  const toolbox = await open(t, {
    tools: [
      custom('throws', () => assert.fail('broken\nbadly')),
      custom('mute', async () => 'text'),
      custom('hangs', (_args, { signal }) => new Promise(() => signals.push(signal))),
    ],
  });
  assert.deepEqual(await toolbox.run('throws'), { text: 'broken\nbadly', details: {}, isError: true });
  assert.match((await toolbox.run('mute')).text, /must resolve to \{ text \}, not "text"/);
  const controller = new AbortController();
  const call = await toolbox.prepare('hangs', {});
  const [aborted, closed] = [call.run({ signal: controller.signal }), call.run()];
  controller.abort();
  assert.equal((await aborted).text, 'Cancelled.');
  await toolbox.close();
  assert.equal((await closed).text, 'Cancelled.');
  assert.deepEqual(
    signals.map((signal) => signal.aborted),
    [true, true],
  );
});

test('a bad folder, option or tool is an error that names it', async () => {
  const root = makeTree({ file: '' });
  const cases = [
    [undefined, {}, /folder must be a path/],
    [join(root, 'none'), {}, /none/],
    [join(root, 'file'), {}, /not a folder/],
    [root, { roots: root }, /roots must be a list/],
    [root, { workspace: root }, /workspace must be/],
    [root, { tools: [null] }, /tools\[0\]\.name must be/],
    [root, { tools: [{ ...custom('a', echo), risk: 'low' }] }, /tools\[0\]\.risk must be one of/],
    [root, { tools: [custom('a', echo, z.object({}))] }, /inputSchema must be a JSON Schema/],
    [root, { tools: [custom('grep', echo)] }, /already a tool named "grep"/],
    [root, { tools: [custom('a', echo), custom('a', echo)] }, /already a tool named "a"/],
  ];
  for (const [folder, options, message] of cases)
    await assert.rejects(
      openToolbox(folder, options),
      (error) => error instanceof UnderpinError && message.test(error.message),
    );
});

test("confined work ends the trust in the project's MCP servers", needs('a sandbox'), async (t) => {
  const { root, trust, isTrusted } = projectWithServer(process.env.HOME);
  const toolbox = await openToolbox(root, { confine: true });
  t.after(() => toolbox.close());
  trust();
  await toolbox.run('read', { path: 'lib.mjs' });
  assert.ok(isTrusted());
  await toolbox.run('write', { path: 'lib.mjs', content: '//' });
  assert.ok(!isTrusted());
});
