import assert from 'node:assert/strict';
import { join } from 'node:path';
import { startServe } from '../../support/serve.js';
import { makeTree, writeFiles } from '../../support/tree.js';
import { atEnd, createSession, newTab, openSession, pageTest, script, sessionsIn, stage } from '../stage.js';

pageTest('sessions are created, renamed, forked and deleted', async () => {
  const { tab, client } = stage;
  const { page } = tab;
  const root = join(makeTree({ 'orchard/': '' }), 'orchard');
  const stored = async () => {
    const { sessions } = await client.request('session.list', {});
    return sessions
      .filter((one) => one.root === root)
      .map(({ title, permissionMode }) => `${title}: ${permissionMode}`)
      .sort();
  };
  const heading = (name) => page.getByRole('heading', { level: 1, name, exact: true }).waitFor();

  await page.keyboard.press('Control+Shift+O');
  await tab.fill(join(root, 'absent'), tab.dialog.getByLabel('Folder on the server'));
  await page.keyboard.press('Enter');
  assert.match(await tab.dialog.getByRole('alert').textContent(), /absent/);
  await tab.fill(root, tab.dialog.getByLabel('Folder on the server'));
  await tab.dialog.getByLabel('Accept edits').check();
  await tab.button('Create').click();
  await tab.sees('What should change in orchard?');
  await page.locator('textarea:focus').waitFor();
  for (const [prompt, reply] of [
    ['Apples', 'Red'],
    ['Pears', 'Green'],
  ]) {
    await tab.send(script(prompt, reply));
    await tab.finishes(reply);
  }

  await tab.choose('Rename');
  await page.keyboard.type('Fruit\n');
  await heading('Fruit');
  const red = tab.log.getByRole('article').filter({ hasText: 'Red' });
  await red.hover();
  await red.getByLabel('Fork from here').click();
  await heading('Fruit (fork)');
  await tab.sees('Red');
  assert.deepEqual(await tab.messages(), ['Apples', 'Red']);

  await page.keyboard.press('Alt+ArrowDown');
  await heading('Fruit');
  await tab.choose('Fork');
  await heading('Fruit (fork 2)');
  await tab.sees('Green');
  assert.equal(await page.getByRole('region', { name: 'orchard' }).getByRole('link').count(), 3);

  await tab.button('Session actions').click();
  await page.locator('.menu :focus').waitFor();
  for (const key of ['ArrowUp', 'Enter']) await page.keyboard.press(key);
  await tab.sees('Delete this session?');
  await page.keyboard.press('Enter');
  await tab.dialog.waitFor({ state: 'detached' });
  assert.equal((await stored()).length, 3, 'Enter alone cancels');
  await tab.choose('Delete');
  await tab.dialog.getByRole('button', { name: 'Delete' }).click();
  await tab.sees('Pick a session');
  assert.deepEqual(await stored(), ['Fruit (fork): accept-edits', 'Fruit: accept-edits']);
});

pageTest('a new session gets the mode of the settings, also if its dialog opens before they have loaded', async () => {
  const HOME = makeTree({ '.config/underpin/settings.json': '{ "mode": "accept-edits" }' });
  const serve = await startServe({ env: { HOME } });
  const tab = await newTab(serve.link, {});
  atEnd(() => serve.stop());
  await tab.button('Start a session').waitFor();
  const release = await tab.stall(/session\.list/);
  // A link with a token makes the page connect anew.
  await tab.page.goto(serve.link);
  await tab.sees('Loading the sessions');
  await tab.button('New session').click();
  await tab.dialog.waitFor();
  assert.equal(await tab.dialog.getByRole('radio', { checked: true }).count(), 0);
  await release();
  await tab.dialog.getByRole('radio', { name: 'Accept edits', checked: true }).waitFor();
});

pageTest('a session is made isolated by a switch, and its unapplied work is deleted only with consent', async () => {
  const { tab } = stage;
  const root = makeTree();
  await tab.page.keyboard.press('Control+Shift+O');
  await tab.fill(root, tab.dialog.getByLabel('Folder on the server'));
  await tab.dialog.getByRole('switch', { name: 'Isolated' }).check();
  await tab.button('Create').click();
  await tab.dialog.waitFor({ state: 'detached' });
  await tab.sidebar.getByRole('link', { name: 'Untitled session isolated' }).waitFor();
  const [{ viewRoot }] = await sessionsIn(root);
  writeFiles(viewRoot, { 'work.txt': '' });

  await tab.choose('Delete');
  const confirm = () => tab.dialog.getByRole('button', { name: 'Delete' }).click();
  await confirm();
  await tab.sees('not applied: work.txt');
  await confirm();
  assert.equal((await sessionsIn(root)).length, 1);
  await tab.dialog.getByLabel('Delete its unapplied work too').check();
  await confirm();
  await tab.sees('Pick a session');
  assert.deepEqual(await sessionsIn(root), []);
});

pageTest('a late answer neither leaves the session that is open by then nor closes its dialog', async () => {
  const other = await createSession({ title: 'Elsewhere' });
  const { tab, page } = await openSession({ title: 'Origin' });
  const release = await tab.stall(/session\.(fork|update)/);
  await tab.choose('Fork');
  await tab.choose('Rename');
  await page.keyboard.type('Renamed late\n');
  await tab.sees('It can no longer be cancelled');
  assert.equal(await tab.button('Cancel').count(), 0);
  await page.keyboard.press('Escape');
  await tab.open(other);
  await page.keyboard.press('Control+/');
  await release();
  for (const title of ['Origin (fork)', 'Renamed late']) await tab.sees(title);
  await tab.settled();
  assert.deepEqual([tab.sessionId, await tab.dialog.count()], [other, 1]);
});

pageTest('the shortcuts are listed', async () => {
  const { page, dialog } = (await openSession()).tab;
  await page.keyboard.press('Control+/');
  assert.match(await dialog.textContent(), /Search all sessions(Ctrl|⌘) K/);
  await page.keyboard.press('Escape');
  await dialog.waitFor({ state: 'detached' });
});

pageTest('a shortcut right after Escape opens its dialog', async () => {
  const { tab } = await openSession();
  const { keyboard } = tab.page;
  await keyboard.press('Control+/');
  for (let round = 0; round < 10; round++) {
    const keys = ['Escape', 'Control', '/'];
    await Promise.all(keys.map((key) => keyboard.down(key)));
    for (const key of keys) await keyboard.up(key);
    await tab.settled();
    assert.equal(await tab.dialog.count(), 1);
  }
});
