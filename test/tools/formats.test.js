import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { deflateSync } from 'node:zlib';
import { openColdTools } from '../support/toolbox.js';

/** Each is 3 by 2 pixels, made by Pillow. `widthAt` and `wide` make its header say 8,001. */
const IMAGES = {
  png: {
    data: 'iVBORw0KGgoAAAANSUhEUgAAAAMAAAACCAAAAAC4HznGAAAAEElEQVR42mNsYGBgYmBgAAADmACE7mkcXwAAAABJRU5ErkJggg==',
    widthAt: 18,
    wide: '1f41',
  },
  jpeg: {
    data: '/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAgGBgcGBQgHBwcJCQgKDBQNDAsLDBkSEw8UHRofHh0aHBwgJC4nICIsIxwcKDcpLDAxNDQ0Hyc5PTgyPC4zNDL/wAALCAACAAMBAREA/8QAFAABAAAAAAAAAAAAAAAAAAAAAP/EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8AP//Z',
    widthAt: 96,
    wide: '1f41',
  },
  gif: { data: 'R0lGODdhAwACAIEAAICAgAAAAAAAAAAAACwAAAAAAwACAAAIBgABCBwYEAA7', widthAt: 6, wide: '411f' },
  webp: { data: 'UklGRiQAAABXRUJQVlA4IBgAAABQAQCdASoDAAIAAUAmJaQABHQAAORAAAA=', widthAt: 26, wide: '411f' },
};

/** Its character map is not embedded. */
const CJK_FONT =
  '<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light/FontDescriptor<</FontName/STSong-Light>>>>]>>';

function pdf(...pages) {
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Kids[${pages.map((_, index) => `${4 + 2 * index} 0 R`).join(' ')}]/Count ${pages.length}>>`,
    '<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>',
    ...pages.flatMap((lines, index) => {
      const commands = `BT /F1 12 Tf 14 TL 72 720 Td ${lines.map((line) => `(${line}) Tj T*`).join(' ')} ET`;
      const stream = deflateSync(Buffer.from(commands, 'latin1')).toString('latin1');
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents ${5 + 2 * index} 0 R/Resources<</Font<</F1 3 0 R/F2 ${CJK_FONT}>>>>>>`,
        `<</Length ${stream.length}/Filter/FlateDecode>>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  let [body, table] = ['%PDF-1.4\n', `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`];
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, '0')} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${body.length}\n%%EOF\n`;
  return Buffer.from(body + table + trailer, 'latin1');
}

test('an image is known by its content, and refused if a provider would reject it', async (t) => {
  const { run, failure, root } = await openColdTools(t);
  const save = (bytes) => writeFileSync(join(root, 'image'), bytes);
  for (const [format, { data, widthAt, wide }] of Object.entries(IMAGES)) {
    const bytes = Buffer.from(data, 'base64');
    save(bytes);
    assert.deepEqual((await run('read', { path: 'image' })).images, [{ data, mimeType: `image/${format}` }]);
    for (let length = 13; length < bytes.length; length += 7) {
      save(bytes.subarray(0, length));
      assert.match(await failure('read', { path: 'image' }), /cut short/);
    }
    bytes.write(wide, widthAt, 'hex');
    save(bytes);
    assert.match(await failure('read', { path: 'image' }), /8001×2 pixels, over the limit/);
    save(Buffer.concat([bytes, Buffer.alloc(4 << 20)]));
    assert.match(await failure('read', { path: 'image' }), /over the limit of 3\.75 MiB/);
  }
});

test('a PDF is read as its text, or else named as a PDF', async (t) => {
  const key = 'k'.repeat(32);
  const encryption = `/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(${key})/U(${key})>>/ID[(a)(a)]`;
  const { text, failure } = await openColdTools(t, {
    bill: pdf(['Café', 'Total: 48'], [], ['End) Tj /F2 12 Tf (N-']),
    'bad.pdf': '%PDF-1.4\n1 0 obj\nendobj',
    locked: Buffer.from(pdf(['a']).toString('latin1').replace('/Root', `${encryption}/Root`), 'latin1'),
  });
  const whole = await text('read', { path: 'bill' });
  assert.match(whole, /^--- page 1 of 3 ---\nCafé\nTotal: 48\n--- page 2 of 3 ---\n\n--- page 3 of 3 ---\nEnd\n/);
  assert.match(whole, /From page 3 on, text may be missing/);
  assert.match(await failure('write', { path: 'bill', content: 'Total: 49' }), /is a PDF/);
  assert.match(whole, /No text was found on 1 page, as with a scan: 2\./);
  assert.match(await text('read', { path: 'bill', offset: 2, limit: 1 }), /^Café\n.*Go on with offset=3/s);
  assert.match(
    await text('read', { path: 'bad.pdf' }),
    /^bad\.pdf is a PDF of 23 bytes, whose text cannot be read \(Invalid PDF/,
  );
  assert.match(await text('read', { path: 'locked' }), /\(it needs a password\)/);
});

test('a notebook is read as cells, and cannot be overwritten with them', async (t) => {
  const outputs = [
    { output_type: 'display_data', data: { 'image/png': 'A'.repeat(90_000), 'text/plain': ['<Figure>'] } },
    { output_type: 'error', ename: 'E', evalue: 'v', traceback: ['\x1b[31mKeyError\x1b[0m', 'x'] },
  ];
  const cells = [
    { cell_type: 'markdown', source: `![a](data:image/png;base64,${'B'.repeat(999)})` },
    { cell_type: 'code', source: ['a = 1\n', 'plot("a")'], outputs },
    { cell_type: 'code', source: [], outputs: [{ output_type: 'stream', text: `start${'.'.repeat(9000)}end` }] },
  ];
  const { text, failure, root } = await openColdTools(t, {
    'a.ipynb': JSON.stringify({ cells }, null, 1),
    'bad.ipynb': '<<<<<<< ours\n',
  });
  const shown = await text('read', { path: 'a.ipynb' });
  const start = `--- cell 1: markdown ---\n![a](data:image/png;base64,…)\n--- cell 2: code ---\na = 1\nplot("a")
--- output ---\n<Figure>\n(Left out: image/png.)\n--- output ---\nKeyError\nx\n--- cell 3: code ---\n--- output ---\nstart.`;
  assert.equal(shown.slice(0, start.length), start);
  assert.match(shown, /\(5008 characters are left out\.\)\n\.+end\n\[.*encoding=utf-8/);
  assert.match(await text('read', { path: 'a.ipynb', encoding: 'utf-8' }), /^\{\n "cells"/);
  assert.equal(await text('read', { path: 'bad.ipynb' }), '<<<<<<< ours\n');
  assert.match(await failure('write', { path: 'a.ipynb', content: shown }), /no longer be a notebook/);
  assert.match(
    await failure('edit', { path: 'a.ipynb', oldText: 'a = 1', newText: 'a = "1"' }),
    /no longer be a notebook/,
  );
  await text('edit', { path: 'a.ipynb', oldText: 'a = 1', newText: 'a = 2' });
  assert.equal(JSON.parse(readFileSync(join(root, 'a.ipynb'))).cells[1].source[0], 'a = 2\n');
});
