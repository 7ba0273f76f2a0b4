// What is done while the connection is down.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../../support/processes.js';
import { makeTree } from '../../support/tree.js';
import { disconnect, gate, openSession, pageTest, reconnect, run, script, sessionsIn, stage } from '../stage.js';

const summaries = async (root) => (await sessionsIn(root)).map(({ title, permissionMode }) => [title, permissionMode]);

pageTest('a change that is tried offline fails at once, and does not run later', async () => {
  const root = makeTree();
  const { tab, page } = await openSession({ root, title: 'Kept' });
  const refused = (scope) => scope.getByText('nothing was changed').waitFor();
  await disconnect();
  for (const [open, verb] of [
    [() => tab.choose('Delete'), 'Delete'],
    [() => tab.choose('Rename').then(() => page.keyboard.type('Other')), 'Rename'],
    [() => page.keyboard.press('Control+Shift+O'), 'Create'],
  ]) {
    await open();
    await tab.dialog.getByRole('button', { name: verb }).click();
    await refused(tab.dialog);
    await tab.button('Cancel').click();
  }
  for (const change of [() => tab.choose('Fork'), () => page.getByLabel('Permission mode').selectOption('auto')]) {
    await change();
    await refused(page);
    await tab.button('Dismiss').click();
  }
  await tab.send('Never mind');
  await tab.button('Edit').click();
  await tab.send('Nor this');
  await tab.button('Discard').click();
  await reconnect();
  assert.deepEqual(await summaries(root), [['Kept', 'ask']]);
  assert.deepEqual(await tab.messages(), []);
});

pageTest('Cancel holds on a connection that has stalled but still looks open', async () => {
  const root = makeTree();
  const { tab } = await openSession({ root, title: 'Kept' });
  const release = await tab.stall();
  await tab.choose('Delete');
  await tab.dialog.getByRole('button', { name: 'Delete' }).click();
  await tab.button('Cancel').click();
  await release();
  await reconnect();
  assert.deepEqual(await summaries(root), [['Kept', 'ask']]);
});

pageTest('an Allow that waits for the connection can be taken back, and gives way to Deny and Stop', async () => {
  const root = makeTree();
  const { tab } = await openSession({ root });
  await tab.send(script('Make two', run('touch one'), run('touch two')));
  const allowOffline = async () => {
    await disconnect();
    await tab.answer('Allow');
    await tab.sees('Allow is pending');
  };
  await tab.request.waitFor();
  await allowOffline();
  await tab.button('Take back').click();
  await reconnect();
  await allowOffline();
  await tab.answer('Deny');
  await tab.sees('Deny is pending');
  await reconnect();
  await tab.request.locator('pre').getByText('touch two').waitFor();
  await allowOffline();
  await tab.button('Stop').click();
  await tab.sees('Stop is pending');
  await reconnect();
  await tab.finishes('Stopped.');
  assert.deepEqual(
    ['one', 'two'].filter((name) => existsSync(join(root, name))),
    [],
  );
});

pageTest('a Deny or a Stop that comes too late says so', async () => {
  const root = makeTree();
  const { tab, sessionId } = await openSession({ root });
  const rest = gate();
  await tab.send(script('Be quick', run('true'), { text: ['Nearly', rest.wait] }));
  await tab.request.waitFor();
  await disconnect();
  await tab.answer('Deny');
  await stage.client.request('session.update', { sessionId, permissionMode: 'auto' });
  await reconnect();
  await tab.sees('Deny came too late');

  await disconnect();
  await tab.button('Stop').click();
  rest.open();
  await until(async () => !(await sessionsIn(root))[0].running);
  await reconnect();
  await tab.sees('Stop came too late');
});
