import assert from 'node:assert/strict';
import { test } from 'node:test';
import { IsoBackendKind } from '../../dist/index.js';
import { runScript } from '../support/child.js';
import { makeTree } from '../support/tree.js';
import { testBackend } from './every-backend.js';
import { overlayCases } from './overlay-cases.js';
import { failureOf, overlayVolume } from './volumes.js';

const volume = overlayVolume('fuse');
process.env.UNDERPIN_OVERLAY = 'fuse';
testBackend('fuse-overlayfs', IsoBackendKind.Overlayfs, volume, overlayCases('fuse.fuse-overlayfs'));

// In a user namespace, as in a rootless container, the kernel refuses `redirect_dir`.
const wrapper = ['unshare', '--map-root-user', '--mount'];
test('fuse-overlayfs steps in when the kernel refuses', { skip: volume.skip ?? failureOf(...wrapper, 'true') }, () => {
  const lower = makeTree({ 'gone.txt': '', 'remade/old.txt': '' });
  const script = `
    const { execSync } = await import('node:child_process');
    const view = await underpin.isolate(${JSON.stringify(lower)}, { backend: underpin.IsoBackendKind.Overlayfs });
    const type = execSync('rm -r gone.txt remade; mkdir remade; touch remade/new; findmnt -no FSTYPE -T .', { cwd: view.path });
    const { files } = await view.apply().finally(() => view.dispose());
    report([String(type).trim(), ...files.map(({ path }) => path)]);`;
  assert.deepEqual(runScript(script, { wrapper, env: { UNDERPIN_OVERLAY: '' } }), [
    'fuse.fuse-overlayfs',
    'gone.txt',
    'remade/new',
    'remade/old.txt',
  ]);
});
