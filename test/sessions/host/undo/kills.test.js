// Kills the host during a command and during a write, and an undo at seeded points. TEST_SEED and TEST_SCALE vary them.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { dataFolder } from '../../../../dist/base/os/app-folders.js';
import { UndoStore } from '../../../../dist/engines/isolation/undo/undo-store.js';
import { hideProcesses, UNDISTURBED } from '../../../support/hide-processes.js';
import { Host } from '../../../support/host.js';
import { until } from '../../../support/processes.js';
import { checkProperty } from '../../../support/property.js';
import { makeTree, writeFiles } from '../../../support/tree.js';
import { snapshot, UndoSession } from './rig.js';

hideProcesses();

const FILES = { a: 'one\n', b: 'two\n', 'd/c': 'three\n', 'd/e/f': 'four\n' };
const CHANGES = 'echo 1 >> a; chmod 700 b; rm -r d; echo file > d; mkdir -p new/deep; ln -s ../a new/link';
const storeModule = new URL('../../../../dist/engines/isolation/undo/undo-store.js', import.meta.url).href;

test("what a killed host's turns changed can be undone, and a later edit is not taken for theirs", async () => {
  const first = await Host.start({ flags: UNDISTURBED });
  const [session, other] = await Promise.all([1, 2].map(() => UndoSession.create(first, makeTree(FILES))));
  const start = snapshot(session.root);
  for (const each of [session, other]) {
    await each.begin();
    await each.call('write', { path: 'written', content: 'x' });
    const running = each.bash(`${CHANGES}; echo changed; sleep 600`);
    running.catch(() => {});
    await running.printed(/changed/);
  }
  const copies = join(first.dataDir, 'undo/copies');
  const markers = readdirSync(copies, { recursive: true }).filter((path) => /running-\w+\.json$/.test(path));
  const markerWith = (text) => markers.find((path) => readFileSync(join(copies, path), 'utf8').includes(text));
  writeFiles(session.root, { meanwhile: 'mine' });
  await until(() => markerWith('"meanwhile"'));
  first.child.kill('SIGKILL');
  await first.exited;
  // The other session's marker is made older, which stands for the time that passes before the user's edit.
  utimesSync(join(copies, markerWith(other.sessionId)), 1, 1);
  writeFiles(other.root, { mine: 'later' });

  const second = await Host.start({ dataDir: first.dataDir });
  await assert.rejects(session.on(second).undo(), {
    code: 'CONFLICT',
    message: /may not be this turn's: "meanwhile"\./,
  });
  await session.on(second).undo({ uncertain: 'skip' });
  assert.deepEqual(snapshot(session.root), { ...start, meanwhile: snapshot(session.root).meanwhile });
  assert.equal(readFileSync(join(session.root, 'meanwhile'), 'utf8'), 'mine');
  await assert.rejects(other.on(second).undo(), { code: 'CONFLICT', message: /may not be this turn's: .*"mine"/ });
  assert.equal(second.stderr, '');
});

/** Runs statements on `history` in a process that is killed before its nth change to the tree or to the store. */
function killedAt(count, { folder, root }, statements) {
  const script = `
    const fs = (await import('node:fs')).default;
    let left = ${count};
    for (const name of ['rename', 'link', 'mkdir', 'unlink', 'rmdir', 'rm', 'chmod', 'appendFile']) {
      const real = fs[name + 'Sync'];
      fs[name + 'Sync'] = (...args) => {
        const counts = args.some((arg) => String(arg).startsWith(${JSON.stringify(root)}) || /json$/.test(arg));
        if (counts && left-- === 0) process.kill(process.pid, 'SIGKILL');
        return real(...args);
      };
    }
    (await import('node:module')).syncBuiltinESMExports();
    const { UndoStore } = await import('${storeModule}');
    const store = new UndoStore({ folder: ${JSON.stringify(folder)}, excluded: [], hasSession: () => true });
    const history = store.historyOf('s', ${JSON.stringify(root)});
    ${statements}`;
  const { signal, status, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script]);
  assert.ok(signal === 'SIGKILL' || status === 0, String(stderr));
}

function newPlace() {
  const [root, folder] = [makeTree(FILES), makeTree()];
  const store = new UndoStore({ folder, excluded: [], hasSession: () => true });
  return { root, folder, store, history: store.historyOf('s', root) };
}

test('a write that a kill interrupts counts only if it reached the disk', async () => {
  const place = newPlace();
  const start = snapshot(place.root);
  killedAt(
    Infinity,
    place,
    `const writes = await history.record({ turn: 1, turnId: 't' }).beginWrites();
    writes.plan(['a', 'b'].map((name) => ({ path: history.root + '/' + name, after: Buffer.from('new') })));
    fs.writeFileSync(history.root + '/a', 'new');
    process.kill(process.pid, 'SIGKILL');`,
  );
  assert.deepEqual((await place.history.restore('undo', {})).files, [{ path: 'a', action: 'changed' }]);
  assert.deepEqual(snapshot(place.root), start);
});

test('an undo that is killed, and its recovery too, leaves the tree and the history on one side', async () => {
  const run = async (inUndo, inRecovery) => {
    const place = newPlace();
    const { root, store, history } = place;
    const before = snapshot(root);
    const recorder = history.record({ turn: 1, turnId: 't' });
    await recorder.beginCommand(() => undefined);
    spawnSync('sh', ['-c', CHANGES], { cwd: root });
    await recorder.endCommand(false);
    await store.close();
    const after = snapshot(root);
    killedAt(inUndo, place, `await history.restore('undo', { uncertain: 'include' });`);
    killedAt(inRecovery, place, 'await store.recoverRestores();');
    await store.recoverRestores();
    const [{ isUndone }] = (await history.read()).turns;
    const told = [];
    await history.tell(({ direction }) => told.push(direction));
    assert.deepEqual([snapshot(root), told], isUndone ? [before, ['undo']] : [after, []]);
    await history.restore(isUndone ? 'redo' : 'undo', { uncertain: 'include' });
    assert.deepEqual(snapshot(root), isUndone ? after : before);
    assert.ok(!existsSync(join(dataFolder(), 'recovered')));
  };
  await checkProperty(fc.asyncProperty(fc.noBias(fc.nat(32)), fc.noBias(fc.nat(12)), run), 3);
});
