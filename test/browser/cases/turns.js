import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../../support/processes.js';
import { makeTree } from '../../support/tree.js';
import { createSession, FILES, gate, newTab, openSession, pageTest, script, stage } from '../stage.js';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

pageTest('a reply streams as Markdown, with its thinking folded and its code coloured', async () => {
  const { tab, page } = await openSession();
  const rest = gate();
  const text = [
    'Some **bold** &amp; more.\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n```ts\nconst ',
    rest.wait,
    'x = 1;\n```\nEnd.',
  ];
  await tab.send(script('Show Markdown', { thinking: 'First line\n\nSecond line', text }));
  await tab.log.locator('.code-keyword', { hasText: 'const' }).waitFor();
  assert.equal(await tab.log.locator('p:has(strong)').textContent(), 'Some bold & more.');
  assert.deepEqual(await tab.log.getByRole('cell').allTextContents(), ['1', '2']);
  assert.equal(await tab.log.getByText('Second line').count(), 0);
  const table = await tab.log.getByRole('table').elementHandle();

  rest.open();
  await tab.finishes('End.');
  assert.equal(await table.evaluate((element) => element.isConnected), true, 'storing the reply keeps its elements');
  await tab.button('Copy code').click();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), 'const x = 1;');
  await page.getByRole('button', { name: /^Thought/ }).click();
  await tab.sees('Second line');
  assert.match(await page.locator('.composer-bar').textContent(), /scripted120 tokens/);
});

pageTest('tool calls are cards that open on matches, images, errors and live output', async () => {
  const root = makeTree({ ...FILES, 'dot.png': Buffer.from(PIXEL, 'base64') });
  const { tab } = await openSession({ root, permissionMode: 'auto' });
  const command = "printf '\\033[31mfirst\\033[0m\\n'; until [ -e go ]; do sleep 0.1; done; echo second; exit 3";
  const calls = [
    { name: 'grep', args: { pattern: 'gr.et\\(' } },
    { name: 'read', args: { path: 'dot.png' } },
    { name: 'read', args: { file_path: 'absent.txt' } },
    { name: 'deploy', args: { count: 2, target: 'staging' } },
  ];
  await tab.send(script('Use tools', { calls }, { calls: [{ name: 'bash', args: { command } }] }));
  const output = tab.card(/^Run/).locator('.card-scroll');
  await output.getByText('first').waitFor();
  assert.equal(await output.textContent(), 'first\n');
  writeFileSync(join(root, 'go'), '');
  await tab.finishes('Done.');

  // It has failed, so it stays open.
  await tab.card(/^Run .* exit 3/).waitFor();
  assert.match(await output.textContent(), /^first\nsecond\n/);
  const search = tab.card(/^Search .* 2 matches/);
  await search.click();
  assert.deepEqual(await search.locator('.file-heading .literal').allTextContents(), [
    'src/greeting.ts',
    'src/main.ts',
  ]);
  assert.deepEqual(await search.locator('mark').allTextContents(), ['greet(', 'greet(']);
  await tab.card(/^Read dot.png/).click();
  await until(() => tab.log.locator('img').evaluate((image) => image.naturalWidth === 1));
  assert.match(await tab.card(/^Read absent.txt/).getAttribute('class'), /failed/);
  // A tool with no view of its own shows its name, its first text argument and its result.
  await tab.card(/^deploy staging/).click();
  assert.match(
    await tab
      .card(/^deploy/)
      .locator('.card-scroll')
      .textContent(),
    /^There is no tool/,
  );
});

pageTest('stopping keeps the reply so far', async () => {
  const { tab } = await openSession();
  await tab.send(script('Go on for ever', { text: ['So far', gate().wait] }));
  await tab.sees('So far');
  await tab.button('Stop').click();
  await tab.finishes('Stopped.');
  assert.equal(await tab.page.locator('textarea:focus').count(), 1);
  assert.deepEqual(await tab.messages(), ['Go on for ever', 'So far']);
});

pageTest('a retry voids the reply so far, and a failure gives its cause', async () => {
  const { tab } = await openSession();
  const [cut, refusal] = [gate(), gate()];
  const refused = refusal.wait().then(() => ({ status: 400, error: 'No such model here' }));
  await tab.send(script('Fail twice', { text: ['Void words', cut.wait], cut: true }, refused));
  await tab.sees('Void words');
  cut.open();
  await tab.sees(/Trying again \(1 of 3\)/);
  assert.deepEqual(await tab.messages(), ['Fail twice']);
  refusal.open();
  await tab.finishes(/The turn failed: .*No such model here/);
});

pageTest('a late reply stays in its own session', async () => {
  const other = await createSession({ title: 'Bystander' });
  const { tab, sessionId } = await openSession({ title: 'Talker' });
  const rest = gate();
  await tab.send(script('Talk slowly', { text: ['Early. ', rest.wait, 'Late.'] }));
  await tab.sees('Early.');
  await tab.sidebar.getByRole('link', { name: 'Bystander' }).click();
  assert.equal(tab.sessionId, other);
  await tab.send('Quick one');
  await tab.finishes('Done.');
  await tab.sidebar.getByRole('link', { name: 'Talker Running' }).waitFor();
  rest.open();
  await tab.sidebar.getByRole('link', { name: 'Talker now' }).waitFor();
  assert.deepEqual(await tab.messages(), ['Quick one', 'Done.']);
  await tab.open(sessionId);
  await tab.finishes('Late.');
  assert.deepEqual(await tab.messages(), ['Talk slowly', 'Early. Late.']);
});

pageTest('a second tab needs no token, and stays in step', async () => {
  const { tab, page } = await openSession({ title: 'Shared' });
  const rest = gate();
  const calls = [{ name: 'bash', args: { command: 'true' } }];
  await tab.send(script('In both', { text: ['One ', rest.wait, 'two'], calls }));
  await tab.sees('One');
  const second = await newTab(page.url());
  await second.log.getByText('One').waitFor();
  await second.sidebar.getByRole('link', { name: 'Shared Running' }).waitFor();
  rest.open();
  await tab.request.waitFor();
  await second.answer('Allow');
  for (const each of [tab, second]) {
    await each.finishes('Done.');
    assert.deepEqual(await each.messages(), ['In both', 'One two', 'Done.']);
    assert.equal(await each.request.count(), 0);
  }
  await second.page.getByLabel('Permission mode').selectOption('auto');
  await until(async () => (await page.getByLabel('Permission mode').inputValue()) === 'auto');
  await stage.client.request('session.delete', { sessionId: tab.sessionId });
  for (const each of [tab, second]) await each.sees('This session does not exist');
});
