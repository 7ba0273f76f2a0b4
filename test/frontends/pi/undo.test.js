import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { snapshot } from '../../sessions/host/undo/rig.js';
import { makePiUser, skip } from '../../support/pi.js';
import { until } from '../../support/processes.js';
import { makeTree } from '../../support/tree.js';

test("Pi's own tools and commands are undone, after a restart too, until the session is deleted", {
  skip,
}, async (t) => {
  const user = await makePiUser();
  t.after(() => user.close());
  const root = makeTree({ 'a.txt': 'one\ntwo\n', gone: 'x\n' });
  const start = snapshot(root);
  let pi = user.rpc(root);
  assert.match(await pi.command('/underpin-undo'), /There is nothing to undo/);
  await pi.call('read', { path: 'a.txt' });
  const edit = (oldText, newText) => ['edit', { path: '@a.txt', edits: [{ oldText, newText }] }];
  const results = await pi.turn(edit('one', '1'), edit('two', '2'), ['write', { path: 'new/b.txt', content: 'b\n' }]);
  assert.ok(results.every(({ isError }) => !isError));
  await pi.call('bash', { command: `node -e 'fs.rmSync("gone")'` });
  const end = snapshot(root);
  assert.match(await pi.command('/underpin-diff 2'), /^-one\n-two\n\+1\n\+2\ndiff --git a\/new\/b.txt/m);
  assert.match(await pi.command('/underpin-diff'), /^deleted file mode 100644$.*Turns that changed files: 2, 3\./ms);
  assert.match(await pi.command('/underpin-undo now'), /Usage: /);
  assert.match(await pi.command('/underpin-undo'), /^Undid turn 3: 1 file\.\n {2}created gone/);
  const { sessionFile } = await pi.request('get_state');
  await pi.quit();

  pi = user.rpc(root, ['--continue']);
  writeFileSync(join(root, 'new/b.txt'), 'mine\n');
  assert.match(await pi.command('/underpin-undo'), /changed since: "new\/b.txt"/);
  assert.equal(readFileSync(join(root, 'a.txt'), 'utf8'), '1\n2\n');
  writeFileSync(join(root, 'new/b.txt'), 'b\n');
  await pi.command('/underpin-undo 2');
  assert.deepEqual(snapshot(root), start);
  await pi.call('read', { path: 'a.txt' });
  assert.match(JSON.stringify(user.model.requests.at(-1).messages), /I undid [^"]* turn 3.*I undid [^"]* turn 2/);
  for (const _ of [2, 3]) await pi.command('/underpin-redo');
  assert.deepEqual(snapshot(root), end);
  const running = pi.call('bash', { command: 'touch began; until [ -e mine ]; do sleep 0.01; done; echo own > own' });
  await until(() => existsSync(join(root, 'began')));
  writeFileSync(join(root, 'mine'), 'mine\n');
  await running;
  assert.match(await pi.command('/underpin-undo'), /deleted began\n {2}deleted own\nSomeone else .*: "mine"/);
  await pi.quit();

  rmSync(sessionFile);
  pi = user.rpc(root, ['--no-session']);
  await pi.call('bash', { command: 'touch unsaved' });
  await pi.quit();
  const left = readdirSync(user.home, { recursive: true }).filter((path) => /pi-undo\/\w+\//.test(path));
  assert.deepEqual(left, []);
});
