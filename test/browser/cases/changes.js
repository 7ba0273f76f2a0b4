import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeTree } from '../../support/tree.js';
import { atEnd, createSession, openSession, pageTest, run, script, stage } from '../stage.js';

pageTest('the panel shows changes by turn and by file, undoes and redoes them, and names a conflict', async () => {
  const root = makeTree({ 'notes.txt': 'first\n' });
  const read = () => readFileSync(join(root, 'notes.txt'), 'utf8');
  const { tab, page } = await openSession({ root, permissionMode: 'auto' });
  const panel = page.getByRole('region', { name: 'Changes' });
  const turn = (number) => panel.getByRole('region', { name: `Turn ${number}` });
  const press = (number, name) => turn(number).getByRole('button', { name, exact: true }).click();
  await tab.button('Changes').click();
  await panel.and(page.locator(':focus')).getByText('No changes').waitFor();
  await tab.send(script('Change the notes', run('echo second > notes.txt; echo x > "<b>new"'), 'Changed once.'));
  await tab.finishes('Changed once.');
  await tab.send(script('Change them again', run('echo third > notes.txt'), 'Changed twice.'));
  await tab.finishes('Changed twice.');
  await turn(2).getByRole('button', { name: 'notes.txt changed' }).click();
  await turn(2).locator('.removed', { hasText: 'second' }).waitFor();
  await turn(1).getByRole('link', { name: 'Change the notes' }).click();
  await tab.log.locator('.found', { hasText: 'Change the notes' }).waitFor();

  await press(1, 'Undo');
  await turn(1).getByRole('alert').getByText('changed since: "notes.txt"').waitFor();
  assert.ok(existsSync(join(root, '<b>new')));
  await press(2, 'Undo');
  await tab.log.getByText('I undid the file changes of turn 2').waitFor();
  assert.equal(read(), 'second\n');

  await tab.button('By file').click();
  await panel.getByRole('button', { name: '<b>new added' }).waitFor();
  await panel.getByRole('button', { name: 'notes.txt changed' }).click();
  await panel.locator('.added', { hasText: 'second' }).waitFor();
  await tab.button('By turn').click();
  await press(2, 'Redo');
  await tab.log.getByText('I redid').waitFor();
  assert.equal(read(), 'third\n');
  await page.keyboard.press('Escape');
  await panel.waitFor({ state: 'detached' });

  await tab.send(script('What now?', 'Noted.'));
  await tab.finishes('Noted.');
  assert.match(JSON.stringify(stage.model.requests.at(-1).messages), /I undid.*I redid.*What now/);
});

pageTest("an isolated session's work is applied from the panel, and discarded after a question", async () => {
  const root = makeTree({ 'notes.txt': 'first\n' });
  const read = () => readFileSync(join(root, 'notes.txt'), 'utf8');
  const { sessionId } = await stage.client.request('session.create', { root, permissionMode: 'auto', isolated: true });
  atEnd(() => stage.client.request('session.delete', { sessionId, force: true }));
  const { tab } = stage;
  const panel = tab.page.getByRole('region', { name: 'Changes' });
  const unapplied = (hasText) => panel.getByRole('listitem').filter({ hasText }).waitFor();
  await tab.open(sessionId);
  await tab.send(script('Work apart', run('echo second > notes.txt; touch a b c d e "\u202egnp.sh"'), 'Worked apart.'));
  await tab.finishes('Worked apart.');
  await tab.button('Changes').click();
  await unapplied('notes.txt changed');
  await unapplied('U+202Egnp.sh added');
  assert.equal(read(), 'first\n');
  writeFileSync(join(root, '\u202egnp.sh'), 'mine');
  await tab.button('Apply').click();
  await panel
    .getByRole('alert')
    .getByText(/gnp\.sh.*Nothing was applied/)
    .waitFor();
  assert.doesNotMatch(await panel.textContent(), /\u202e/);
  rmSync(join(root, '\u202egnp.sh'));
  await tab.button('Apply').press('Enter');
  await panel.getByText('Applied 7 files').waitFor();
  await panel.locator('h3:focus').waitFor();
  assert.equal(read(), 'second\n');
  await tab.button('Undo').click();
  await unapplied('e deleted');
  await tab.button('Discard').click();
  await tab.dialog.getByRole('button', { name: 'Discard' }).click();
  await panel.getByText('No changes').waitFor();
  await panel.getByText('Nothing is left to apply.').waitFor();
  assert.equal(read(), 'second\n');

  await tab.send(script('Set it up', run('touch .envrc'), 'Set up.'));
  await tab.finishes('Set up.');
  await stage.client.request('session.update', { sessionId, permissionMode: 'accept-edits' });
  await tab.button('Close the changes').click();
  await tab.button('Changes').click();
  await unapplied('.envrc added');
  await tab.button('Apply').click();
  await tab.dialog.getByRole('listitem').getByText('.envrc').waitFor();
  await tab.dialog.getByRole('button', { name: 'Apply' }).click();
  await panel.getByText('Applied 1 file').waitFor();
  assert.ok(existsSync(join(root, '.envrc')));
  await tab.button('Close the changes').click();
});

pageTest('an undo asks about the files that may be another’s, and says which it left', async () => {
  const root = makeTree();
  const { tab, page } = await openSession({ root, permissionMode: 'auto' });
  const waiting = 'touch ours; echo begun; until [ -e theirs ]; do sleep 0.05; done';
  await tab.send(script('Wait for the other', run(waiting), 'Waited.'));
  await tab.log.getByText(/^begun/).waitFor();
  const other = await createSession({ root, permissionMode: 'auto' });
  const text = script('Work meanwhile', run('touch theirs'));
  await stage.client.request('queue.add', { sessionId: other, messageId: 'meanwhile', text });
  atEnd(() => stage.client.request('session.delete', { sessionId: other }));
  await tab.finishes('Waited.');
  await tab.button('Changes').click();
  await tab.button('Undo').click();
  await tab.button('Undo without the uncertain files').click();
  await page
    .getByRole('region', { name: 'Turn 1' })
    .getByText(/Left as they are: .*"theirs"/)
    .waitFor();
  assert.ok(existsSync(join(root, 'theirs')));
  await page.keyboard.press('Escape');
  await page.locator('textarea:focus').waitFor();
});
