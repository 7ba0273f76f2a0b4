// The page says what is so.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeTree } from '../../support/tree.js';
import { atEnd, FILES, gate, openSession, pageTest, script } from '../stage.js';

pageTest('forks during a turn and at a message of your own are clean, and told apart', async () => {
  const { tab, page } = await openSession({ root: makeTree(), title: 'Trunk' });
  await tab.send(script('Grow', { text: ['Growing', gate().wait] }));
  await tab.sees('Growing');
  const isClean = async (name) => {
    await page.getByRole('heading', { name, exact: true }).waitFor();
    await tab.sees('Forked here.');
    assert.doesNotMatch(await tab.log.textContent(), /interrupted/i);
  };
  await tab.choose('Fork');
  await isClean('Trunk (fork)');
  await tab.send('Branch');
  await tab.finishes('Done.');
  const own = tab.log.getByRole('article').filter({ hasText: 'Branch' });
  await own.hover();
  await own.getByLabel('Fork from here').click();
  await isClean('Trunk (fork 2)');
  assert.deepEqual(await tab.messages(), ['Grow', 'Branch']);
});

pageTest('an edit that cannot succeed fails unasked, unless its failure would tell of a guarded file', async () => {
  const { tab } = await openSession({ root: makeTree({ ...FILES, '.env': 'KEY=1\n' }) });
  const edit = (path) => ({ calls: [{ name: 'edit', args: { path, edits: [{ oldText: 'absent', newText: 'x' }] } }] });
  await tab.send(script('Edit in vain', edit('src/main.ts'), edit('.env')));
  await tab.request.waitFor();
  assert.match(await tab.card(/^Edit src.main.ts/).getAttribute('class'), /failed/);
  assert.equal(await tab.request.locator('.permission-subject').textContent(), 'path.envedits−absent+x');
  await tab.answer('Deny');
  await tab.finishes('Done.');
});

pageTest('the index says which folder it counts, and names a folder that has moved', async () => {
  const repository = makeTree(FILES);
  execFileSync('git', ['init', '-q', repository]);
  const root = join(repository, 'src');
  const { tab, page } = await openSession({ root });
  const pill = page.getByRole('button', { name: /^Index: / });
  await pill.click();
  await tab.dialog.getByText('The counts are for all of it').waitFor();
  assert.deepEqual(await tab.dialog.locator('dd .literal').allTextContents(), [root, repository]);
  await page.keyboard.press('Escape');

  renameSync(root, `${root}-moved`);
  const gone = `The folder "${root}" does not exist`;
  await pill.click();
  await tab.dialog.getByText(gone).waitFor();
  assert.doesNotMatch(await tab.dialog.textContent(), /Searches work/);
  await page.keyboard.press('Escape');
  await tab.button('Search the project').click();
  atEnd(() => tab.button('Close the search').click());
  await page.keyboard.type('greet');
  await tab.sees(gone);
  await tab.field.focus();
});

pageTest('a read shows numbered lines, and its notes are not code', async () => {
  const root = makeTree();
  writeFileSync(join(root, 'list.txt'), 'one\r\n[two]\r\n\r\nfour\r\n');
  const { tab } = await openSession({ root });
  await tab.send(script('Read some', { calls: [{ name: 'read', args: { path: 'list.txt', offset: 2, limit: 2 } }] }));
  await tab.finishes('Done.');
  const card = tab.card(/^Read/);
  await card.click();
  assert.deepEqual(await card.locator('.numbered-line').allTextContents(), ['2[two]', '3']);
  assert.equal(await card.locator('.result-notes').textContent(), 'Lines 2-3 of 4.');
});
