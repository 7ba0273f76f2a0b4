import assert from 'node:assert/strict';
import { commandLineOf, descendantsOf, until } from '../../support/processes.js';
import { createSession, gate, openSession, pageTest, script, stage, timesAsked } from '../stage.js';

pageTest('a cut connection and a reload in mid-turn lose and repeat nothing', async () => {
  const { tab, page, sessionId } = await openSession();
  const [second, third] = [gate(), gate()];
  const calls = [{ name: 'bash', args: { command: 'echo once' } }];
  const first = { text: ['One, ', second.wait, 'two.'], calls: [{ name: 'ls', args: {} }] };
  await tab.send(script('Count', first, { text: ['Three, ', third.wait, 'four.'], calls }));
  await tab.sees('One,');

  stage.proxy.suspend();
  await tab.sees('The server cannot be reached. Reconnecting');
  second.open();
  await until(() => timesAsked('Count') === 2);
  stage.proxy.resume();
  await tab.sees('Three,');
  assert.deepEqual(await tab.messages(), ['Count', 'One, two.', 'Three,']);

  await tab.fill('A draft');
  await page.reload();
  await tab.sees('Three,');
  assert.equal(tab.sessionId, sessionId);
  assert.equal(await tab.field.inputValue(), 'A draft');
  third.open();
  await tab.request.waitFor();
  stage.proxy.suspend();
  await tab.sees('Reconnecting');
  await tab.answer('Allow');
  stage.proxy.resume();
  await tab.finishes('Done.');
  assert.deepEqual(await tab.messages(), ['Count', 'One, two.', 'Three, four.', 'Done.']);
  assert.equal(await tab.log.locator('.card').count(), 2);
  assert.equal(timesAsked('Count'), 3);
});

pageTest('a message whose sending was cut is sent once', async () => {
  const { tab, page } = await openSession();
  stage.proxy.silence();
  await tab.send('Lost on the way');
  await tab.sees('Sending');
  stage.proxy.cut();
  await tab.finishes('Done.');

  stage.proxy.silence();
  await tab.send(script('Lost in a reload', 'Found.'));
  await tab.sees('Sending');
  const kept = await page.evaluate(() => JSON.stringify(localStorage));
  await page.reload();
  await tab.finishes('Found.');

  // As if the server had saved it, and only the answer had been lost.
  await page.evaluate((entries) => Object.assign(localStorage, JSON.parse(entries)) && null, kept);
  const elsewhere = JSON.stringify({ messageId: 'e', text: 'Left elsewhere', sentAt: Date.now() });
  await page.evaluate(
    (entry) => localStorage.setItem(...entry),
    [`underpin.1.unsent.${await createSession()}`, elsewhere],
  );
  await page.reload();
  await until(() => timesAsked('Left elsewhere') === 1);
  await tab.finishes('Found.');
  await tab.send(script('Afterwards', 'Still in order.'));
  await tab.finishes('Still in order.');
  const expected = ['Lost on the way', 'Done.', 'Lost in a reload', 'Found.', 'Afterwards', 'Still in order.'];
  assert.deepEqual(await tab.messages(), expected);
  assert.deepEqual([timesAsked('Lost on the way'), timesAsked('Lost in a reload')], [1, 1]);
});

pageTest('a message that has waited too long is sent only when the user says so', async () => {
  const { tab, page, sessionId } = await openSession();
  const leaveBehind = (unsent) =>
    page.evaluate(
      ([key, value]) => {
        localStorage.setItem(key, value);
        dispatchEvent(new Event('storage'));
      },
      [`underpin.1.unsent.${sessionId}`, JSON.stringify({ ...unsent, sentAt: 0 })],
    );
  await leaveBehind({ messageId: 'a', text: 'From yesterday' });
  await tab.sees('Not sent');
  assert.equal(timesAsked('From yesterday'), 0);
  await tab.button('Send again').click();
  await tab.finishes('Done.');
  await leaveBehind({ messageId: 'b', text: 'Second thoughts' });
  await tab.button('Edit').click();
  assert.equal(await tab.field.inputValue(), 'Second thoughts');
  assert.deepEqual(await tab.messages(), ['From yesterday', 'Done.']);
});

pageTest('a killed host interrupts the turn and its request, and the session goes on', async () => {
  const { tab } = await openSession();
  await tab.send(script('Before', { text: 'Saved words', calls: [{ name: 'bash', args: { command: 'true' } }] }));
  await tab.request.waitFor();
  const { pid } = stage.serve.child;
  const hostPid = descendantsOf(pid).find((child) => commandLineOf(child).includes(' host '));
  process.kill(Number(hostPid), 'SIGKILL');
  await tab.finishes(/^Interrupted/);
  assert.equal(await tab.request.count(), 0);
  await tab.send('After');
  await tab.finishes('Done.');
  assert.deepEqual(await tab.messages(), ['Before', 'Saved words', 'After', 'Done.']);
});
