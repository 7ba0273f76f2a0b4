import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { everything } from '../../support/mcp-servers.js';
import { makeTree } from '../../support/tree.js';
import { openSession, pageTest, run, script } from '../stage.js';

pageTest('a grant for the project holds in its other sessions, until it is revoked', async () => {
  const root = makeTree();
  const { tab, page } = await openSession({ root });
  await tab.send(script('Greet once', run('echo hi')));
  await tab.answer('Allow for this project');
  await tab.finishes('Done.');
  await openSession({ root });
  await tab.send(script('Greet again', run('echo hi')));
  await tab.finishes('Done.');

  await tab.choose('Grants');
  const grant = tab.dialog.getByRole('region', { name: 'For this project' }).getByRole('listitem');
  assert.match(await grant.textContent(), /echo hi/);
  await grant.getByRole('button', { name: 'Revoke' }).click();
  await tab.sees('Nothing is granted');
  await page.keyboard.press('Escape');
  await tab.send(script('Greet no more', run('echo hi')));
  await tab.request.waitFor();
  await tab.button('Stop').click();
});

pageTest("a project's MCP servers wait for trust, show their state, and their calls ask and have cards", async () => {
  const root = makeTree();
  // In the project, a new file that the command names would end the trust.
  const started = join(makeTree(), 'started');
  const broken = { command: 'touch', args: [started] };
  const configure = (mcpServers) => writeFileSync(join(root, '.mcp.json'), JSON.stringify({ mcpServers }));
  configure({ broken });
  const { tab, page } = await openSession({ root });
  await tab.sees('Nothing of it runs until you trust it');
  await tab.send('Before any trust');
  await tab.finishes('Done.');
  assert.match(
    await tab.log.textContent(),
    /do not start\. To review it, choose MCP servers in the session’s menu\.Done/,
  );
  await tab.button('Review').click();
  await tab.dialog.getByText(/broken: runs touch .*started/).waitFor();

  // What is trusted is what was shown.
  configure({ broken, all: everything });
  await page.evaluate(() => dispatchEvent(new Event('focus')));
  await tab.button('Show it').waitFor();
  assert.equal(await tab.button('Trust this file').isDisabled(), true);
  await tab.button('Show it').click();
  assert.equal(existsSync(started), false);
  await tab.button('Trust this file').click();
  await tab.button('Stop trusting').waitFor();
  await page.keyboard.press('Escape');

  await tab.send(script('Echo', { calls: [{ name: 'mcp__all__echo', args: { message: 'ping' } }] }, 'Echoed.'));
  await tab.request.getByText('Allow this call to all: echo?').waitFor();
  assert.equal(await tab.request.locator('.permission-subject').textContent(), 'messageping');
  await tab.answer('Allow');
  await tab.finishes('Echoed.');
  await tab.card(/^all: echo ping/).click();
  await tab.sees('Echo: ping');
  await tab.choose('MCP servers');
  for (const state of [/^ ?all of the project, ready\d+ tools/, /^ ?broken of the project, failed/]) {
    await tab.dialog.getByRole('listitem').filter({ hasText: state }).waitFor();
  }
  await tab.button('Stop trusting').click();
  await tab.button('Trust this file').waitFor();
  await page.keyboard.press('Escape');
  await tab.button('Not now').click();
  await tab.button('Review').waitFor({ state: 'detached' });
  await page.locator('textarea:focus').waitFor();
});
