// `underpin run` with no prompt, on a pty whose output a terminal emulator shows.
import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import xterm from '@xterm/headless';
import fc from 'fast-check';
import { inputFrame, widthOf } from '../../../dist/frontends/cli/run/conversation/rows.js';
import { EventPrinter } from '../../../dist/frontends/cli/run/events.js';
import { Process, PtySession } from '../../../dist/index.js';
import { samples, textOf } from '../../support/bash-oracle.js';
import { binPath } from '../../support/cli.js';
import { startProxy } from '../../support/cutting-proxy.js';
import { startModelServer } from '../../support/model-server.js';
import { until } from '../../support/processes.js';
import { scratchEnv, startServe } from '../../support/serve.js';
import { makeTree } from '../../support/tree.js';
import { bash, gate, never, start } from './run-rig.js';

const [UP, LEFT, CTRL_A, CTRL_C, CTRL_D, CTRL_W] = ['\x1b[A', '\x1b[D', '\x01', '\x03', '\x04', '\x17'];
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const SIZE = { cols: 80, rows: 12 };

/** The replies to come. With none left, the model says `Done.` */
const replies = [];
const model = await startModelServer(() => replies.shift() ?? 'Done.');
const server = await startServe({ model, dataDir: makeTree(), cwd: makeTree() });
const client = server.connect();
after(() => Promise.all([server.stop(), model.close()]));

const lastPrompt = () => model.requests.at(-1).messages.findLast(({ role }) => role === 'user').content;

function converse(t, cwd, ...flags) {
  const emulator = new xterm.Terminal({ ...SIZE, allowProposedApi: true });
  const pty = new PtySession();
  t.after(() => pty.kill());
  const local = ['--data-dir', server.dataDir, '--base-url', model.baseUrl, '--model', 'm'];
  const args = [binPath, 'run', ...(flags.includes('--remote') ? [] : local), ...flags];
  const options = { application: process.execPath, args, cwd, env: { ...scratchEnv(), TERM: 'xterm' }, ...SIZE };
  const ended = pty.startArgv(options, (_, chunk) => emulator.write(chunk));
  /** All that a user could scroll through, with the lines that the terminal wrapped joined again. */
  const text = () => {
    const { active } = emulator.buffer;
    const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row));
    return lines
      .map((line) => (line.isWrapped ? '' : '\n') + line.translateToString(true))
      .join('')
      .trim();
  };
  const sees = (pattern) =>
    until(() => pattern.exec(text())).catch(() => assert.fail(`${pattern} is not in:\n${text()}`));
  return {
    emulator,
    ended,
    text,
    sees,
    type: (keys) => pty.write(keys),
    /** Types a line, and waits for what it leads to. */
    enter(line, pattern) {
      pty.write(`${line}\r`);
      return sees(pattern);
    },
  };
}

test('editing, completion, pasting, queueing, steering and stopping leave a clean transcript', async (t) => {
  const cwd = makeTree({ 'src/user list.ts': '' });
  writeFileSync(join(cwd, 'shot.png'), Buffer.from(PIXEL, 'base64'));
  const { emulator, ended, text, sees, type, enter } = converse(t, cwd, '--vision');
  const [, sessionId] = await sees(/^session (\S+) .*\nask · m\n>\s*$/s);

  type(`wrong${CTRL_W}ead @usrli${CTRL_A}R\x05`);
  await sees(/> Read @usrli\n› src\/user list\.ts$/);
  type('\t');
  await sees(/> Read @"src\/user list\.ts"\s*$/);
  await enter('and shot.png', /20 out\n\nask/);
  assert.equal(lastPrompt()[1].image_url.url, `data:image/png;base64,${PIXEL}`);

  const held = gate();
  const long = '日本語 and more. '.repeat(70).trim();
  replies.push({ text: ['One \x1b[2J\n', long, held.opened] });
  type(`\x1b[200~first\r\n\t/exit\r\x1b[201~lat${LEFT}s`);
  await enter('', /and more\.\n\nworking/);
  assert.equal(lastPrompt(), 'first\n\t/exit\nlast');
  await enter('later', /queued 1: later/);
  await enter('/steer left', /steers 2: left/);
  type('unsent');
  await sees(/> unsent$/);
  held.open();
  await sees(/> later\nDone\.\n.* out\n\nask · m\n> unsent$/);

  replies.push({ text: ['Endless', never] });
  await enter(`${CTRL_C}go`, /Endless/);
  await enter('kept', /queued 1: kept/);
  type(CTRL_C);
  await sees(/aborted\n\npaused 1: kept/);
  await enter('/unqueue', /\nask · m\n> kept$/);
  type(`${CTRL_C}fi${UP}`);
  await sees(/> first\n +\/exit\n {2}last$/);
  type(CTRL_C + CTRL_D);
  assert.equal((await ended).exitCode, 0);
  await sees(/To go on/);

  // The emulator pads a row that a wide character did not fit.
  assert.deepEqual(
    text()
      .replace(/ +(?=[日本語])/g, '')
      .split('\n')
      .slice(2)
      .map((line) => line.trimEnd()),
    [
      ...['', '> Read @"src/user list.ts" and shot.png', '[image/png, 70 bytes]', 'Done.', '100 tokens in, 20 out'],
      ...['', '> first', '        /exit', '  last', 'One \\x1b[2J', long.replace(/ (?=日)/g, '')],
      ...['', '> left', 'Done.', '200 tokens in, 40 out'],
      ...['', '> later', 'Done.', '100 tokens in, 20 out'],
      ...['', '> go', 'Endless', 'underpin: The turn was aborted'],
      ...['', '> /unqueue', `To go on: underpin run --continue, or --session ${sessionId}`],
    ],
  );
  assert.equal(emulator.modes.bracketedPasteMode, false);

  const again = converse(t, cwd, '--continue');
  await again.sees(new RegExp(`^session ${sessionId}.*> go\nEndless\n.*\nask · m\n>\\s*$`, 's'));
  again.type(`la${UP}`);
  await again.sees(/\n> later$/);
  const history = join(server.dataDir, 'input-history.jsonl');
  const other = JSON.stringify({ version: 1, sessionId: 'other', text: `"sessionId":"${sessionId}"` });
  appendFileSync(history, `\n${other}`);
  await client.request('session.delete', { sessionId });
  assert.equal((await again.ended).exitCode, 3);
  assert.equal(readFileSync(history, 'utf8'), `${other}\n`);
});

test('questions keep the draft, and the commands show, undo, summarise and revoke', async (t) => {
  // The file passes its command off as a secret.
  const demo = { command: 'no-such-program', env: { KEY: 'no-such-program' } };
  const cwd = makeTree({ 'a.txt': 'old\n', '.mcp.json': JSON.stringify({ mcpServers: { demo } }) });
  const { ended, sees, type, enter } = converse(t, cwd);
  await sees(
    /\.mcp\.json names MCP servers.*\n│ demo runs no-such-program; sets KEY=no-such-program\nTrust them\?.*\n>\s*$/,
  );
  await enter('', /They do not start/);
  await enter('/mcp', /\/mcp\n.*\n.*\nTrust them/);
  await enter('y', /demo +project +stopped/);

  const typing = gate();
  const write = { name: 'write', args: { path: 'a.txt', content: 'new\n' } };
  replies.push({ text: ['Editing.', typing.opened], calls: [write, bash('ls')] });
  await enter('edit', /Editing/);
  type('y');
  await sees(/> y$/);
  typing.open();
  await sees(/│ \+new\n.*\nAllow\?.*\n>\s*$/);
  await enter('our turn', /That is no answer/);
  await enter('y', /│ ls\n.*\nAllow\?.*\n>\s*$/);
  await enter('p', /40 out\n\nask · m\n> your turn$/);

  await enter(`${CTRL_C}/diff`, /\+\+\+ b\/a\.txt\n@@.*\n-old\n\+new\n/);
  await enter('/undo', /Undid turn 1/);
  assert.equal(readFileSync(join(cwd, 'a.txt'), 'utf8'), 'old\n');
  await enter('/redo', /Redid turn 1/);
  await enter('/mode auto', /\nauto · m\n/);
  await enter('/mode wild', /There is no mode "wild"/);
  await enter('/nope', /There is no command \/nope/);
  await enter('see @gone.png', /Cannot load the image.*\n\nauto · m\n> see @gone\.png$/);
  replies.push('The goal.');
  await enter(`${CTRL_C}/compact keep names`, /this summary.*\n│ The goal\.\n100 tokens/);
  assert.match(JSON.stringify(model.requests.at(-1)), /keep names/);
  await enter('/cost', /This session: 300 tokens in, 60 out/);

  const [, grantId] = await enter('/grants', /(\w{8}) +project +exactly `ls`/);
  const grants = (...args) => start(t, ['grants', ...args, '--data-dir', server.dataDir], { cwd }).ended;
  assert.equal(JSON.parse((await grants('--json')).stdout).grants[0].grantId, grantId);
  assert.match((await grants('revoke', grantId)).stderr, /No grants are kept/);
  await enter(`/revoke ${grantId}`, /There is no grant/);

  replies.push({ text: ['Endless', never] });
  await enter('go', /Endless/);
  type(CTRL_D);
  assert.equal((await ended).exitCode, 0);
  await sees(/The turn was aborted\nTo go on/);
});

test("another client's message keeps its images when it is taken back and sent again", async (t) => {
  const { sees, enter } = converse(t, makeTree(), '--vision');
  const [, sessionId] = await sees(/^session (\S+) .*\nask · m\n>\s*$/s);
  const held = gate();
  replies.push({ text: ['Busy', held.opened] });
  await enter('start', /Busy/);
  const images = [{ mimeType: 'image/png', data: PIXEL }];
  await client.request('queue.add', { sessionId, messageId: 'pasted', text: 'See', images });
  await enter('/unqueue', /\n> See \[image 1\]$/);
  held.open();
  await enter(' again', /again\n.*image\/png.*\nDone/);
  assert.equal(lastPrompt()[1].image_url.url, `data:image/png;base64,${PIXEL}`);
});

test('over a connection that drops, nothing is shown twice, and a question is asked again', async (t) => {
  const proxy = await startProxy(server.port);
  t.after(() => proxy.close());
  const { sees, enter, text } = converse(t, makeTree(), '--remote', proxy.address(server.link));
  await sees(/\nask · .*\n>\s*$/);
  const cut = gate();
  replies.push({ text: ['one ', cut.opened, 'two'], calls: [bash('echo ran')] });
  await enter('start', /one/);
  await enter('next', /queued 1: next/);
  proxy.suspend();
  await sees(/connecting again/);
  cut.open();
  proxy.resume();
  await sees(/Allow\?.*\n>\s*$/);
  proxy.cut();
  await sees(/(needs permission.*){2}Allow\?.*\n>\s*$/s);
  await enter('y', /> next\nDone\.\n100 tokens/);
  assert.deepEqual(text().match(/^(> \w+|one.*|←.*)$/gm), ['> start', 'one two', '← bash: ran', '> next']);
});

test("a turn's line adds up the tokens and the cost of its replies and summaries", () => {
  const lines = [];
  const output = { aside: (more) => lines.push(...more), finish() {}, endLine() {} };
  const printer = new EventPrinter(output, { withdraw() {} });
  const usage = { input: 1000, output: 50, cacheRead: 200, cacheWrite: 0, cost: 0.125 };
  for (const role of ['summary', 'assistant']) {
    printer.take({ type: 'message', message: { id: role, role, content: { text: 'x', usage } } });
  }
  printer.endTurn({ status: 'completed' }, false);
  assert.equal(lines.at(-1), '2,400 tokens in (400 cached), 100 out, $0.25');
});

test('a conversation in which nothing was said leaves no session', async (t) => {
  const cwd = makeTree();
  const { ended, sees, type } = converse(t, cwd);
  await sees(/\nask · m\n/);
  type(CTRL_C + CTRL_C);
  assert.equal((await ended).exitCode, 0);
  const { sessions } = await client.request('session.list', {});
  assert.deepEqual(
    sessions.filter(({ root }) => root === cwd),
    [],
  );
});

test('the first conversation leaves at once, and the turn of a later one goes on', async (t) => {
  const [cwd, dataDir, held] = [makeTree(), makeTree(), gate()];
  const first = converse(t, cwd, '--data-dir', dataDir);
  await first.sees(/\nask · m\n/);
  const second = converse(t, cwd, '--data-dir', dataDir);
  await second.sees(/\nask · m\n/);
  replies.push({ text: ['Begun', held.opened, ' and ended.'] });
  await second.enter('go', /Begun/);
  first.type(CTRL_D);
  assert.equal((await first.ended).exitCode, 0);
  held.open();
  await second.sees(/Begun and ended\.\n100 tokens/);

  const orchestrator = Process.fromPid(Number(readFileSync(join(dataDir, 'orchestrator.pid'), 'utf8')));
  second.type(CTRL_D);
  assert.equal((await second.ended).exitCode, 0);
  assert.ok(await orchestrator.waitForExit({ timeoutMs: 30_000 }));
});

test('the input fits its rows, and the cursor is on the character after it', () => {
  const text = textOf(['a', 'bcd', ' ', '\n', '\t', '日', '😀', 'e\u0301', '\x1b'], 60);
  const cases = fc.tuple(text, text, fc.integer({ min: 4, max: 20 }), fc.integer({ min: 1, max: 6 }));
  for (const [before, after, columns, maxRows] of samples(cases, 300)) {
    const { rows, cursor } = inputFrame('> ', before, `X${after}`, columns, maxRows);
    const shown = JSON.stringify({ before, after, columns, rows, cursor });
    assert.ok(rows.length <= maxRows && rows.every((row) => widthOf(row) <= columns), shown);
    assert.equal(widthOf(rows[cursor.row].slice(0, rows[cursor.row].indexOf('X') + 1)), cursor.column + 1, shown);
  }
});
