// The sandbox of a toolbox, as Pi and MCP use it. The guards that a session adds are in sessions/host/confined.test.js.
import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, test } from 'node:test';
import { openToolbox } from '../../../dist/tools.js';
import { needs } from '../../support/needs.js';
import { makeTree } from '../../support/tree.js';

process.env.TMPDIR = makeTree();

async function open(t, root, options) {
  const toolbox = await openToolbox(root, { confine: true, ...options });
  t.after(() => toolbox.close());
  const bash = (command) => toolbox.run('bash', { command });
  return { toolbox, bash, run: async (command) => (await bash(command)).text };
}

describe('a confined toolbox', needs('a sandbox'), () => {
  test("reads its own long outputs, and no other conversation's", async (t) => {
    const [mine, other] = [
      await open(t, makeTree(), { roots: 'anywhere' }),
      await open(t, makeTree(), { confine: false }),
    ];
    await mine.run('true');
    const outputOf = async ({ bash }, word) => (await bash(`seq 2001; echo ${word}`)).details.fullOutputPath;
    const [own, others] = [await outputOf(mine, 'mine-1'), await outputOf(other, 'other-1')];
    assert.equal(await mine.run(`grep -rhs -e -1 ${process.env.TMPDIR}`), 'mine-1\n');
    assert.equal((await mine.toolbox.run('read', { path: own })).isError, false);
    assert.match((await mine.toolbox.run('read', { path: others })).text, /in a private one/);
    assert.deepEqual(
      [own, others].map((path) => mine.toolbox.checkSandboxPath(path, 'read').obstacle),
      [undefined, 'is hidden by the sandbox'],
    );

    const hidden = dirname(dirname(own));
    chmodSync(hidden, 0o755);
    t.after(() => chmodSync(hidden, 0o700));
    assert.match(await (await open(t, makeTree())).run('true'), /is not this user's alone/);
    assert.equal(
      dirname(dirname(await outputOf(await open(t, makeTree(), { confine: false }), ''))),
      process.env.TMPDIR,
    );
  });

  // Run by root, the tests above have not covered the other kind of user. This has CI run the file again.
  test('runs as an ordinary user', { skip: process.getuid?.() === 0 && 'needs an ordinary user' }, async (t) => {
    assert.equal(await (await open(t, makeTree())).run('id -u'), `${process.getuid()}\n`);
  });
});
