import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { loadImage, loadNamedImages } from '../../../dist/frontends/cli/sessions/images.js';
import { PNG } from '../../support/images.js';
import { makeTree } from '../../support/tree.js';

const image = { mimeType: 'image/png', data: PNG.toString('base64') };
/** macOS puts a narrow no-break space before "PM". */
const SHOT = 'Screenshot (2) at 1.05\u202fPM.PNG';
const cwd = makeTree({
  'a.png': PNG,
  'é/b.jpg': PNG,
  [SHOT]: PNG,
  'cut.png': PNG.subarray(0, 40),
  'dir.png/x': '',
  'notes.txt': '',
});

test('a prompt names images as people type them, and as terminals drop them', async () => {
  const url = pathToFileURL(join(cwd, SHOT)).href;
  for (const [text, names] of [
    ['Why is @a.png unlike é/b.jpg? See a.png.', ['a.png', 'é/b.jpg']],
    ["It's (a.png), isn't it? And `é/b.jpg`", ['a.png', 'é/b.jpg']],
    ['Look\r\n"a.png"\r\n', ['a.png']],
    ['He said "open a.png now"', ['a.png']],
    ['![shot](a.png)', ['a.png']],
    [`'${SHOT}'`, [SHOT]],
    [`@"${SHOT}"`, [SHOT]],
    [`see ${SHOT.replace(/[ ()]/g, '\\$&')} here`, [SHOT]],
    [url, [url]],
    ['Make logo.png from @notes.txt and dir.png, like http://127.0.0.1/x.png', []],
  ]) {
    assert.deepEqual(await loadNamedImages(text, { cwd }), { images: names.map(() => image), names, notes: [] }, text);
  }
});

test('an image after an @ must load, and any other that does not gets a note', async () => {
  assert.match((await loadNamedImages('Mend cut.png', { cwd })).notes[0], /cut\.png.* is cut short.*not attached/);
  await assert.rejects(loadNamedImages('@cut.png', { cwd }), /cut short/);
  await assert.rejects(loadNamedImages('@gone.png', { cwd }), /gone\.png.*no such file/i);
  await assert.rejects(loadNamedImages('@dir.png', { cwd }), /not a file/);
});

test('a mere mention never takes a prompt over its limits', async () => {
  const many = Array.from({ length: 22 }, (_, n) => `@${'./'.repeat(n)}a.png`).join(' ');
  await assert.rejects(loadNamedImages(many, { cwd }), /at most 20/);
  assert.match((await loadNamedImages(many.replaceAll('@', ''), { cwd })).notes[0], /only those after an @/);

  const large = Buffer.concat([PNG], 3.5 * 2 ** 20);
  const heavy = { cwd: makeTree({ 'l.png': large }) };
  const { images, notes } = await loadNamedImages('Shrink l.png ./l.png ././l.png ./././l.png', heavy);
  assert.equal(images.length, 3);
  assert.match(notes[0], /over 12 MiB, so it is not attached/);
});

test('an address is loaded by its bytes, and no further than the limit', async (t) => {
  const server = createServer(({ url }, response) => {
    if (url === '/moved') response.writeHead(302, { location: '/shot?id=1' }).end();
    else if (url === '/shot?id=1') response.end(PNG);
    else if (url === '/endless') response.write(Buffer.concat([PNG], 5 << 20));
    else if (url === '/page') response.end('<html>');
    else response.writeHead(404).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close().closeAllConnections());
  const base = `http://127.0.0.1:${server.address().port}`;
  assert.deepEqual((await loadNamedImages(`See @${base}/moved.`)).images, [image]);
  await assert.rejects(loadImage(`${base}/endless`), /over the limit of 3.75 MiB/);
  await assert.rejects(loadImage(`${base}/page`), /not a PNG/);
  await assert.rejects(loadImage(`${base}/gone`), /answered 404/);
  await assert.rejects(loadImage(`${base}/moved`, { signal: AbortSignal.abort() }), { name: 'AbortError' });
});
