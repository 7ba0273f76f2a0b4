// What the user looks for can be seen and reached, in any window.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { until } from '../../support/processes.js';
import { makeTree } from '../../support/tree.js';
import { createSession, openSession, pageTest, resize, script, sessionsIn, stage } from '../stage.js';

/** Whether the middle of an element is what a click there would hit. */
const isInSight = (locator) =>
  locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

/** The first marked text, if it is in sight. */
function markInSight() {
  const [range] = CSS.highlights.get('sought') ?? [];
  const { x, y, height } = range?.getBoundingClientRect() ?? {};
  return range && document.elementFromPoint(x + 2, y + height / 2)?.contains(range.startContainer) && String(range);
}

pageTest('a history hit far down a long message or output is in view and marked', async () => {
  const { page } = await openSession();
  for (const [query, marked] of [
    ['creme brulee', 'Crème brûlée'],
    ['wombat', 'wombat'],
    ['numbat', 'numbat'],
    ['bilby', 'bilby'],
  ]) {
    await page.keyboard.press('Control+k');
    await page.keyboard.type(query);
    await page.locator('[aria-busy=false] mark', { hasText: marked }).click();
    await until(async () => (await page.evaluate(markInSight)) === marked);
  }
});

pageTest('PageUp reaches the top from a button in a row that scrolls away', async () => {
  const { tab, page } = await openSession();
  await tab.open('middling');
  await tab.sees('Answer 60');
  await tab.button('Copy message').last().focus();
  await until(async () => {
    await page.keyboard.press('PageUp');
    await tab.settled();
    return tab.log.evaluate((log) => log.scrollTop === 0);
  });
  assert.equal(await page.locator('[role=log]:focus').count(), 1);
});

pageTest('in a low window, Stop, the conversation and all of a request can be reached', async () => {
  const { tab } = await openSession({ root: makeTree() });
  const content = `${'line\n'.repeat(40)}the last line\n`;
  await tab.send(script('Write it', { calls: [{ name: 'write', args: { path: 'new.txt', content } }] }));
  await tab.request.waitFor();
  for (const size of [
    [844, 340],
    [390, 400],
  ]) {
    await resize(...size);
    await tab.request.locator('.scroll-box-view').evaluate((view) => view.scrollTo(0, 0));
    assert.ok(await isInSight(tab.request.getByText('There is more below')));
    const last = tab.request.getByText('the last line');
    await last.evaluate((line) => line.scrollIntoView({ block: 'center' }));
    for (const wanted of [last, tab.button('Stop'), tab.button('Allow'), tab.button('Deny'), tab.field]) {
      assert.ok(await isInSight(wanted), `${wanted} at ${size}`);
    }
    assert.ok((await tab.log.boundingBox()).height >= 56, `the conversation at ${size}`);
  }
  await tab.button('Stop').click();
});

pageTest('Copy code is never covered, and neither a side panel nor a phone squeezes the text', async () => {
  const { tab, page } = await openSession();
  const cell = 'a sentence of some length that has to be read as one';
  const table = `| a | b | c | d |\n|-|-|-|-|\n|${`${cell}|`.repeat(4)}`;
  const pattern = 'a pattern that is too long for the card of a phone, but not for a desk';
  await tab.send(
    script(
      'Be wide',
      { calls: [{ name: 'grep', args: { pattern } }] },
      `${table}\n\n\`\`\`\n${'code\n'.repeat(60)}\`\`\`\n\nEnd.`,
    ),
  );
  await tab.finishes('End.');
  const copy = tab.button('Copy code');
  await copy.evaluate((button) => button.parentElement.scrollIntoView());
  await page.mouse.move(500, 300);
  await tab.settled();
  assert.ok(await isInSight(tab.button('Fork from here').last()));
  assert.ok(await isInSight(copy));

  await resize(780, 700);
  await tab.button('Search the project').click();
  assert.ok((await tab.log.boundingBox()).width >= 460);
  await tab.button('Sessions').click();
  await tab.sidebar.waitFor();
  assert.ok((await tab.log.boundingBox()).width >= 460);
  await resize(360, 700);
  assert.equal(await tab.sidebar.count(), 0, 'a window that narrows is not covered');
  assert.ok((await tab.log.getByRole('cell').first().boundingBox()).width >= 150);
  await tab.card(/^Search/).click();
  assert.ok(
    await tab.log
      .getByText(pattern)
      .first()
      .evaluate((text) => text.scrollWidth <= text.clientWidth),
  );
});

pageTest('a folder may be typed as in a shell, and folders of one name are told apart', async () => {
  const { tab, page } = await openSession();
  const tree = makeTree({ 'x/app/lib/': '', 'y/app/lib/': '' });
  await createSession({ root: join(tree, 'x/app/lib') });
  for (const [typed, root] of [
    ['~', stage.home],
    [`${join(tree, 'y/app/lib')} `, join(tree, 'y/app/lib')],
  ]) {
    await page.keyboard.press('Control+Shift+O');
    await tab.fill(typed, tab.dialog.getByLabel('Folder on the server'));
    await page.keyboard.press('Enter');
    await tab.dialog.waitFor({ state: 'detached' });
    assert.equal((await sessionsIn(root)).length, 1);
  }
  for (const name of ['x/app/lib', 'y/app/lib'])
    await tab.sidebar.getByRole('heading', { name, exact: true }).waitFor();
});
