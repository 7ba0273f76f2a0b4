// Kills applies, and the recoveries after them, at seeded random points. TEST_SEED and TEST_SCALE vary them.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { apply } from '../../../dist/engines/isolation/calls.js';
import { isoDiff } from '../../../dist/index.js';
import { SEED, scaled } from '../../support/seed.js';
import { calls } from './interlude.js';
import { describeTree, sh } from './trees.js';

const FILES = `mkdir -p kept was-folder; for name in a b kept/c kept/d gone was-file was-folder/e; do echo "mine $name" > $name; done
  ln a twin; ln -s a link`;
const CHANGES = `for name in a b kept/c twin; do echo view >> $name; done; ln -sfn b link; rm -r gone was-file was-folder
  mkdir -p was-file new/deep; mv kept/d new/deep; echo view | tee was-file/in > was-folder`;
/** Roughly how many calls an apply of those makes that change the original, and how many a rollback makes. */
const [APPLY_CALLS, ROLLBACK_CALLS] = [26, 14];

/** Runs a call in a process that is killed before its nth change to the original, or to the applied versions. */
function killedAt(count, call, lower, view) {
  const script = `
    const fs = (await import('node:fs')).default;
    let left = ${count};
    for (const name of ['renameSync', 'linkSync', 'symlinkSync', 'mkdirSync', 'unlinkSync', 'rmdirSync', 'rmSync']) {
      const real = fs[name];
      fs[name] = (...args) => {
        const counts = args.some((arg) => String(arg).startsWith(${JSON.stringify(lower)}) || String(arg).endsWith('applied.json'));
        if (counts && left-- === 0) process.kill(process.pid, 'SIGKILL');
        return real(...args);
      };
    }
    (await import('node:module')).syncBuiltinESMExports();
    await (await import(${calls})).${call}(${JSON.stringify(view)});`;
  const { signal, status, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script]);
  assert.ok(signal === 'SIGKILL' || status === 0, String(stderr));
}

export async function survivesKills({ kind, volume, original, start }) {
  const seed = SEED * 100 + kind + (volume.driver === 'fuse' ? 10 : 0);
  const points = fc.noBias(fc.tuple(fc.nat(APPLY_CALLS), fc.nat(ROLLBACK_CALLS)));
  for (const [inApply, inRollback] of fc.sample(points, { seed, numRuns: scaled(1) })) {
    const lower = original(FILES);
    const view = await start(lower);
    sh(view, CHANGES);
    const files = (root) => describeTree(root, { asGit: true });
    const [before, after, patch] = [files(lower), files(view), await isoDiff(lower, view)];
    const where = `killed at ${inApply} and ${inRollback}`;
    for (const [call, count] of Object.entries({ apply: inApply, diff: inRollback })) {
      killedAt(count, call, lower, view);
      const found = files(lower);
      for (const path of Object.keys({ ...before, ...after })) {
        assert.ok([before[path], after[path]].includes(found[path]), `${path} is ${found[path]}, ${where}`);
      }
    }
    const left = await isoDiff(lower, view);
    assert.deepEqual([files(lower), left], left.files.length > 0 ? [before, patch] : [after, { files: [] }], where);
    await apply(view);
    assert.deepEqual(files(lower), after, where);
  }
}
