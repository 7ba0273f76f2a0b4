// Images in a prompt, summaries and cost.
import assert from 'node:assert/strict';
import { until } from '../../support/processes.js';
import { atEnd, chromiumTest, gate, openSession, pageTest, script, stage } from '../stage.js';

/** Drops or pastes files, each a picture of some size, or without one a text. */
function give(tab, how, files) {
  return tab.field.evaluate(
    async (field, [how, files]) => {
      const transfer = new DataTransfer();
      for (const { name, width, height } of files) {
        const canvas = new OffscreenCanvas(width ?? 1, height ?? 1);
        canvas.getContext('2d');
        transfer.items.add(new File([width ? await canvas.convertToBlob() : 'text'], name, { type: 'image/png' }));
      }
      const event = new Event(how, { bubbles: true, cancelable: true });
      field.dispatchEvent(Object.assign(event, { clipboardData: transfer, dataTransfer: transfer }));
    },
    [how, files],
  );
}

const widthsIn = (scope) => scope.locator('img').evaluateAll((all) => all.map((image) => image.naturalWidth).join());
const shows = (scope, widths) => until(async () => (await widthsIn(scope)) === widths.join());

pageTest('images are pasted or dropped, outlast a reload, reach the model and are shown', async () => {
  const { tab, page } = await openSession();
  const composer = page.locator('.composer');
  await give(tab, 'paste', [{ name: 'a.png', width: 30, height: 20 }]);
  await give(tab, 'drop', [
    { name: 'notes.png' },
    { name: 'b.png', width: 40, height: 20 },
    { name: 'panorama.png', width: 9000, height: 10 },
  ]);
  await tab.sees('notes.png is not an image');
  await shows(composer, [30, 40, 2560]);
  await tab.button('Remove image 2').click();
  await page.reload();
  await shows(composer, [30, 2560]);
  await tab.send('Look at these');
  await tab.finishes('Done.');
  await shows(tab.log, [30, 2560]);
  await shows(composer, []);
  const { content } = stage.model.requests.at(-1).messages.findLast(({ role }) => role === 'user');
  assert.equal(content.filter(({ type }) => type === 'image_url').length, 2);
  await tab.button('Image 1').click();
  await shows(tab.dialog, [30]);
});

chromiumTest('an image from the real clipboard needs no text, and comes back with its queued message', async () => {
  const { tab, page } = await openSession();
  await tab.send(script('Keep busy', { text: ['Busy.', gate().wait] }));
  await tab.sees('Busy.');
  await page.evaluate(async () => {
    const canvas = new OffscreenCanvas(12, 12);
    canvas.getContext('2d');
    await navigator.clipboard.write([new ClipboardItem({ 'image/png': await canvas.convertToBlob() })]);
  });
  await page.keyboard.press('Control+v');
  await tab.button('Queue').click();
  await tab.queued('With 1 image').getByRole('button', { name: 'Edit' }).click();
  await shows(page.locator('.composer'), [12]);
});

pageTest('a draft names an image only once another tab can read it', async () => {
  const { tab, page, sessionId } = await openSession();
  const release = await page.evaluateHandle(() => {
    const { put } = IDBObjectStore.prototype;
    const held = Promise.withResolvers();
    IDBObjectStore.prototype.put = function (...args) {
      IDBObjectStore.prototype.put = put;
      const [request, late] = [put.apply(this, args), {}];
      request.onsuccess = () => held.promise.then(() => late.onsuccess());
      window.isWriting = true;
      return late;
    };
    return held.resolve;
  });
  await give(tab, 'paste', [{ name: 'a.png', width: 30, height: 20 }]);
  await until(() => page.evaluate(() => window.isWriting));
  await tab.sees('Reading…');
  assert.equal(await page.evaluate((key) => localStorage.getItem(key), `underpin.1.images.${sessionId}`), null);
  await release.evaluate((letGo) => letGo());
  await shows(page.locator('.composer'), [30]);
});

pageTest('compaction is asked for, and its summary or its failure is shown', async () => {
  const { tab, page } = await openSession();
  await tab.send(script('Plan the garden', 'Roses first.'));
  await tab.finishes('Roses first.');
  atEnd(() => delete stage.otherwise);
  stage.otherwise = { status: 400, error: 'Out of credit' };
  await tab.choose('Compact');
  await page.keyboard.press('Enter');
  await tab.finishes(/Out of credit/);

  stage.otherwise = 'The goal is a **garden**.';
  await tab.choose('Compact');
  await page.keyboard.type('the flowers\n');
  await tab.card(/^Summary/).click();
  assert.equal(
    await tab
      .card(/^Summary/)
      .locator('strong')
      .textContent(),
    'garden',
  );
  assert.match(JSON.stringify(stage.model.requests.at(-1).messages), /the flowers/);
  assert.deepEqual(await tab.messages(), ['Plan the garden', 'Roses first.']);
});

pageTest('a request that failed shows in the tokens alone', async () => {
  const { tab, page } = await openSession();
  await tab.send(script('Be filtered', { finishReason: 'content_filter' }));
  await tab.finishes(/content_filter/);
  assert.match(await page.locator('.composer-bar').textContent(), /120 tokens/);
  assert.doesNotMatch(await tab.log.textContent(), /usage/);
});

pageTest('the cost stands beside the tokens, and counts summaries', async () => {
  await stage.tab.open('priced');
  await stage.tab.sees('3K tokens · $1.25');
});
