import assert from 'node:assert/strict';
import { join } from 'node:path';
import { IsoBackendKind, isoStart } from '../../dist/index.js';
import { testBackend } from './every-backend.js';
import { read, sh } from './trees.js';
import { zfsVolume } from './volumes.js';

testBackend('zfs', IsoBackendKind.Zfs, await zfsVolume(), {
  async 'the view is a clone of a whole dataset'({ kind, original, start, volume, places }) {
    const lower = original('mkdir folder; echo 1 > a');
    const view = await start(lower);
    sh(lower, 'echo later >> a');
    assert.equal(read(view, 'a'), '1\n');
    assert.equal(volume.listing().filter((name) => name.includes('@underpin-')).length, 1);
    await assert.rejects(isoStart(kind, join(lower, 'folder'), join(places, 'x')), {
      message: /^ISO_UNAVAILABLE:.*not the root of its dataset/,
    });
  },
});
