// Messages that are sent during a turn.
import assert from 'node:assert/strict';
import { until } from '../../support/processes.js';
import { disconnect, gate, openSession, pageTest, reconnect, script, stage, timesAsked } from '../stage.js';

/** Sends a message during a turn, and waits until the server has queued it. */
async function queue(tab, text, key = 'Enter') {
  await tab.fill(text);
  await tab.field.press(key);
  await tab.queued(text).waitFor();
}

pageTest('queued messages can be edited and discarded, and run in order with no page connected', async () => {
  const { tab, page } = await openSession();
  const rest = gate();
  await tab.send(script('First job', { text: ['Begun. ', rest.wait, 'Ended.'] }));
  await tab.sees('Begun.');
  for (const text of ['Second', 'Unwanted']) await queue(tab, text);
  await tab.queued('Unwanted').getByRole('button', { name: 'Discard' }).click();
  await tab.queued('Unwanted').waitFor({ state: 'detached' });
  await tab.queued('Second').getByRole('button', { name: 'Edit' }).click();
  await page.locator('textarea:focus', { hasText: 'Second' }).waitFor();
  await page.keyboard.type(' job');
  await tab.button('Queue').click();
  await tab.queued('Second job').waitFor();
  await queue(tab, script('Third job', 'All done.'));

  await disconnect();
  rest.open();
  await until(() => timesAsked('Third job') === 1);
  await reconnect();
  await tab.finishes('All done.');
  assert.deepEqual(await tab.messages(), [
    'First job',
    'Begun. Ended.',
    'Second job',
    'Done.',
    'Third job',
    'All done.',
  ]);
  await tab.queued('job').first().waitFor({ state: 'detached' });
});

pageTest('a message steers the running turn, by its key or from the queue', async () => {
  const { tab, sessionId } = await openSession();
  const rest = gate();
  await tab.send(script('Walk', { text: ['Walking.', rest.wait], calls: [{ name: 'ls', args: {} }] }));
  await tab.sees('Walking.');
  await queue(tab, 'Turn left', 'Alt+Enter');
  await queue(tab, script('Then right', 'Turned.'));
  await tab.button('Steer now').click();
  await tab.queued(/Then right.*Joins the turn/).waitFor();
  rest.open();
  await tab.finishes('Turned.');
  assert.deepEqual(await tab.messages(), ['Walk', 'Walking.', 'Turn left', 'Then right', 'Turned.']);
  assert.equal((await stage.client.request('session.get', { sessionId })).turns.length, 1);
});

pageTest('a message that another browser has just beaten is queued', async () => {
  const { tab, sessionId } = await openSession();
  const rest = gate();
  const release = await tab.stall(/queue\.add/);
  await tab.send(script('Runner-up', 'Second reply.'));
  const text = script('Winner', { text: ['First ', rest.wait, 'reply.'] });
  await stage.client.request('queue.add', { sessionId, messageId: 'winner', text });
  await release();
  await tab.queued('Runner-up').waitFor();
  rest.open();
  await tab.finishes('Second reply.');
  assert.deepEqual(await tab.messages(), ['Winner', 'First reply.', 'Runner-up', 'Second reply.']);
});

pageTest('a stop pauses the queue, and a new message is sent all the same', async () => {
  const { tab } = await openSession();
  await tab.send(script('Endless job', { text: ['Begun.', gate().wait] }));
  await tab.sees('Begun.');
  await queue(tab, script('Then commit', 'Committed.'));
  await tab.button('Stop').click();
  await tab.sees('The queue is paused');
  const mark = tab.sidebar.locator('[aria-current]').getByLabel('The queue is paused');
  await mark.waitFor();
  await tab.send('Another');
  await tab.finishes('Done.');
  assert.equal(timesAsked('Then commit'), 0);
  await tab.button('Resume').click();
  await tab.finishes('Committed.');
  await mark.waitFor({ state: 'detached' });
  assert.equal(await tab.page.locator('textarea:focus').count(), 1);
});
