import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { faulty } from '../../support/mcp-servers.js';
import { has } from '../../support/needs.js';
import { makeTree } from '../../support/tree.js';
import { createSession, FILES, gate, openSession, pageTest, run, script } from '../stage.js';

pageTest('an edit shows its diff, and reaches the disk once it is allowed', async () => {
  const root = makeTree(FILES);
  const { tab } = await openSession({ root });
  const args = { path: 'src/greeting.ts', edits: [{ oldText: 'Hello', newText: 'Howdy' }] };
  await tab.send(script('Say howdy', { calls: [{ name: 'edit', args }] }));
  const changed = (scope) => scope.locator('.numbered-line:is(.added, .removed)').allTextContents();
  const lines = ["2−  return 'Hello, ' + name;", "2+  return 'Howdy, ' + name;"];
  await tab.request.waitFor();
  assert.deepEqual(await changed(tab.request), lines);
  assert.equal(readFileSync(join(root, args.path), 'utf8'), FILES[args.path]);

  await tab.answer('Allow');
  await tab.finishes('Done.');
  assert.equal(readFileSync(join(root, args.path), 'utf8'), FILES[args.path].replace('Hello', 'Howdy'));
  await tab.card(/^Edit src.greeting.ts \+1 −1/).click();
  assert.deepEqual(await changed(tab.log), lines);
});

pageTest('Allow asks again, with the present diff, if the file has changed meanwhile', async () => {
  const root = makeTree();
  const path = join(root, 'notes.txt');
  const { tab } = await openSession({ root });
  await tab.send(
    script('Take notes', { calls: [{ name: 'write', args: { path: 'notes.txt', content: 'theirs\n' } }] }),
  );
  await tab.request.getByText('new file').waitFor();
  writeFileSync(path, 'mine\n');
  await tab.button('Allow').dblclick();
  await tab.request.getByText(/changed since/).waitFor();
  assert.deepEqual(await tab.request.locator('.numbered-line:is(.added, .removed)').allTextContents(), [
    '1−mine',
    '1+theirs',
  ]);
  assert.equal(await tab.request.getByText('new file').count(), 0);
  assert.equal(readFileSync(path, 'utf8'), 'mine\n');
  await tab.answer('Allow');
  await tab.finishes('Done.');
  assert.equal(readFileSync(path, 'utf8'), 'theirs\n');
});

pageTest('a command is shown exactly, and typing never allows it', async () => {
  const root = makeTree();
  const { tab, page } = await openSession({ root });
  const asking = gate();
  await tab.send(script('Touch it', { text: [asking.wait], ...run('touch made\n: \u202egnp.\u200b\u200b\r\u00a0x') }));
  await page.keyboard.type('my next ');
  asking.open();
  await tab.sees('Run this command of 2 lines?');
  assert.equal(await tab.request.locator('pre').first().textContent(), 'touch made\n: U+202Egnp.U+200B×2U+000DU+00A0x');
  await tab.button('Allow').click({ trial: true });

  await page.keyboard.type('ya 1\n');
  await page.keyboard.press('Control+Enter');
  await tab.button('Edit').click();
  await page.locator('textarea:focus', { hasText: 'my next ya 1' }).waitFor();
  await page.keyboard.press('Tab');
  await page.keyboard.type('aa');
  await page.keyboard.press('Shift+Tab');
  await page.keyboard.press('Shift+Tab');
  await page.keyboard.press('Space');
  await tab.finishes('Done.');
  assert.equal(existsSync(join(root, 'made')), false);
  assert.equal(await page.getByLabel('Permission mode').inputValue(), 'ask');
  assert.match(await tab.card(/^Run/).textContent(), /denied/i);
});

pageTest('a request says when some of it is out of sight', async () => {
  const { tab, page } = await openSession({ root: makeTree() });
  const subject = tab.request.locator('.permission-subject');
  const toEnd = () => subject.locator('.scroll-box-view').evaluate((view) => view.scrollTo(0, view.scrollHeight));
  const sign = (text) => subject.getByRole('status').getByText(text).waitFor();
  const write = (content) => ({ calls: [{ name: 'write', args: { path: 'new.txt', content } }] });
  const deny = async () => {
    const answered = await tab.request.elementHandle();
    await tab.answer('Deny');
    await answered.waitForElementState('hidden');
  };
  const replies = [
    run(`echo ${'word '.repeat(360)}&& rm README.md`),
    run(`echo ${'word '.repeat(4100)}&& rm README.md`),
    write('line\n'.repeat(500)),
    write('binary\0'),
    { calls: [{ name: 'bash', args: { command: 'true', timeout: 9000 } }] },
  ];
  await tab.send(script('Ask at length', ...replies));

  await sign('There is more below');
  await page.setViewportSize({ width: 844, height: 340 });
  await tab.settled();
  const stop = await tab.button('Stop').boundingBox();
  await page.setViewportSize({ width: 800, height: 700 });
  assert.ok(stop.y + stop.height <= 340, 'Stop stays in a low window');
  await toEnd();
  await sign('This is the end');
  await deny();

  await toEnd();
  await sign('Use Next or Show more');
  await tab.button('Next').click();
  await subject.getByText('rm README.md').waitFor();
  await deny();

  await sign('There is more below');
  await toEnd();
  await sign('Use Next or Show more');
  await deny();

  await tab.sees('The diff does not show all of this change');
  await deny();

  assert.equal(await subject.textContent(), 'truetimeout9000');
  await deny();
  await tab.finishes('Done.');
});

pageTest('calls behind a request are waiting, and a denied edit shows its texts', async () => {
  const { tab } = await openSession({ root: makeTree(FILES) });
  const edit = { name: 'edit', args: { path: 'src/main.ts', edits: [{ oldText: 'world', newText: 'moon' }] } };
  const { calls } = run(`printf '%020000d' 0; until [ -e never ]; do sleep 0.1; done`, 'rm -rf build');
  await tab.send(script('Three calls', { calls: [edit, ...calls] }));
  const outcomes = () => tab.log.locator('.card-outcome').allTextContents();
  await tab.request.waitFor();
  assert.deepEqual(await outcomes(), ['needs permission', 'waiting', 'waiting']);
  await tab.answer('Deny');
  await tab.sees('Run this command?');
  await tab.card(/^Edit/).click();
  assert.deepEqual(await tab.log.locator('.numbered-line').allTextContents(), ['−world', '+moon']);
  await tab.answer('Allow');
  await tab.sees('Only the end of the output is shown');
  assert.deepEqual((await outcomes()).slice(1), ['running', 'waiting']);
  await tab.button('Stop').click();
  await tab.finishes('Stopped.');
});

pageTest('a request in the background is marked, and allowing for the session says what it grants', async () => {
  const other = await createSession();
  const { tab, page } = await openSession({ title: 'Asker' });
  const asking = gate();
  await tab.send(script('Twice', { text: ['Soon', asking.wait], ...run('echo hi') }, run('echo hi')));
  await tab.sees('Soon');
  await tab.open(other);
  asking.open();
  const link = tab.sidebar.getByRole('link', { name: 'Asker Needs permission' });
  await link.waitFor();
  assert.equal(await tab.request.count(), 0);
  await link.click();
  await tab.request.getByText(/for this session grants .*echo hi/).waitFor();
  assert.match(await page.title(), /^Permission needed/);

  await tab.button('Allow').click({ trial: true });
  for (const key of ['Control+j', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await tab.finishes('Done.');
  assert.equal(await tab.card(/^Run echo hi exit 0/).count(), 2);
});

pageTest('a job asks to start and to be typed into, and its cards say how it stands', async () => {
  const { tab } = await openSession({ root: makeTree() });
  const start = { name: 'bash', args: { command: 'read name; echo "hi $name"; cat', background: true } };
  const input = { name: 'job', args: { id: 1, action: 'input', text: 'Ann', wait: 20 } };
  await tab.send(script('Greet', { calls: [start] }, { calls: [input] }));
  await tab.request.getByText(/It starts a job/).waitFor();
  await tab.answer('Allow');
  await tab.request.getByText('Type this into the job?').waitFor();
  assert.equal(await tab.button('Allow for this session').count(), 0);
  await tab.answer('Allow');
  await tab.finishes('Done.');
  await tab.card(/^Run read name.* job 1/).waitFor();
  await tab.card(/^Job Ann job 1, running/).click();
  await tab.log.getByText(/hi Ann/).waitFor();
});

pageTest('a confined session runs a command unasked, and marks one that ran outside', async (t) => {
  if (!has('a sandbox')) return t.skip('needs a sandbox');
  const root = makeTree();
  const { tab } = await openSession({ root, permissionMode: 'confined' });
  const command = 'echo two; until [ -e go ]; do sleep 0.05; done';
  const outside = { calls: [{ name: 'bash', args: { command, outsideSandbox: true } }] };
  await tab.send(script('Both', run('echo one'), outside));
  await tab.sees('outside the sandbox, with all your rights');
  await tab.sees('Run this command outside the sandbox?');
  await tab.answer('Allow');
  await tab.card(/^Run echo two.* outside the sandbox running/).waitFor();
  writeFileSync(join(root, 'go'), '');
  await tab.finishes('Done.');
  assert.equal(await tab.log.locator('.card-mark').count(), 1);
  await tab.card(/^Run echo two.* outside the sandbox exit 0/).waitFor();
});

pageTest("a confined session marks an MCP server's call, also while it runs", async (t) => {
  if (!has('a sandbox')) return t.skip('needs a sandbox');
  const root = makeTree({ '.mcp.json': JSON.stringify({ mcpServers: { own: faulty() } }) });
  const { tab, page } = await openSession({ root, permissionMode: 'confined' });
  await tab.button('Review').click();
  await tab.button('Trust this file').click();
  await tab.button('Stop trusting').waitFor();
  await page.keyboard.press('Escape');
  await tab.send(
    script('Call', ...['pid', 'hang'].map((name) => ({ calls: [{ name: `mcp__own__${name}`, args: {} }] }))),
  );
  await tab.answer('Allow');
  await tab.card(/^own: pid outside the sandbox/).waitFor();
  await tab.card(/^own: hang needs permission/).waitFor();
  await tab.answer('Allow');
  await tab.card(/^own: hang outside the sandbox running/).waitFor();
  await tab.button('Stop').click();
  await tab.card(/^own: hang outside the sandbox Cancelled/).waitFor();
});
