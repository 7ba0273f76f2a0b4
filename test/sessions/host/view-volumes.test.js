// A session's life in a view, on each file system that makes one in its own way.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { btrfsVolume, imageVolume, plainVolume } from '../../engines/isolation/volumes.js';
import { UNDISTURBED } from '../../support/hide-processes.js';
import { Host } from '../../support/host.js';
import { snapshot, UndoSession } from './undo/rig.js';

const FILES = `mkdir -p src/deep other; seq 9 > src/a; head -c 2000000 /dev/urandom > large; echo 1 > src/deep/b
  echo 2 > other/b; ln -s src/a link; chmod 640 src/a; chmod 444 other/b; echo '*.log' > .gitignore; echo old > kept.log
  git init -q; git add .; git -c user.name=u -c user.email=u@example.com commit -qm first`;

for (const [name, makeVolume, backend] of [
  ['a plain volume', plainVolume, undefined],
  ['Btrfs', btrfsVolume, 1],
  ['XFS', () => imageVolume('xfs', '-m', 'reflink=1'), 3],
]) {
  test(`on ${name}, undo takes contents from the view's base, and the work is merged`, async (t) => {
    const volume = makeVolume();
    if (volume.skip) return t.skip(volume.skip);
    const [root, home] = ['project', 'home'].map((each) => join(volume.root, each));
    volume.newOriginal(root);
    mkdirSync(home);
    execSync(FILES, { cwd: root });
    const host = await Host.start({ env: { XDG_DATA_HOME: home }, flags: UNDISTURBED });
    t.after(() => host.stop().then(volume.close));
    async function attach({ sessionId }) {
      const { session } = await host.request('session.get', { sessionId });
      return new UndoSession(host, sessionId, session.viewRoot);
    }
    const session = await attach(
      await host.request('session.create', { root, permissionMode: 'auto', isolated: true }),
    );
    const { sessionId, root: view } = session;
    const records = join(home, 'underpin/views');
    const [record] = readdirSync(records).filter((each) => each.endsWith('.json'));
    if (backend) assert.equal(JSON.parse(readFileSync(join(records, record))).kind, backend);
    assert.deepEqual(snapshot(view), snapshot(root));

    // Before the first command, the view comes to differ from its base in ways that leave some ctimes as they were.
    execSync('mv other was; mv src/deep other; : > .gitignore', { cwd: view });
    const start = snapshot(view);
    await session.turn('echo x | tee large kept.log other/b > src/a; rm -f link was/b');
    const copies = join(host.dataDir, 'undo/copies');
    const [contents] = readdirSync(copies, { recursive: true }).filter((path) => path.endsWith('/contents'));
    assert.ok(statSync(join(copies, contents)).size < 1000);
    await session.undo();
    assert.deepEqual(snapshot(view), start);

    await session.turn('sed -i s/1/view/ src/a');
    const fork = await attach(await host.request('session.fork', { sessionId }));
    const forked = snapshot(fork.root);
    await fork.turn('rm src/a other/b');
    await fork.undo();
    assert.deepEqual(snapshot(fork.root), forked);

    execSync('sed -i s/9/project/ src/a', { cwd: root });
    await host.request('session.apply', { sessionId });
    assert.match(readFileSync(join(root, 'src/a'), 'utf8'), /^view\n.*project\n$/s);
    for (const each of [session, fork])
      await host.request('session.delete', { sessionId: each.sessionId, force: true });
    assert.deepEqual([readdirSync(join(home, 'underpin-views')), host.stderr], [[], '']);
  });
}
