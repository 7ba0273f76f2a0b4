import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { needs } from '../../support/needs.js';
import { checkout, makePiUser, skip } from '../../support/pi.js';
import { makeTree, writeFiles } from '../../support/tree.js';
import { projectWithServer } from '../../support/trusted-project.js';

describe('the setting underpin.confine', { skip: skip || needs('a sandbox').skip }, () => {
  async function userWith(t, underpin) {
    const user = await makePiUser({ packages: [checkout], underpin });
    t.after(() => user.close());
    return user;
  }

  test("confines bash, holds Pi's file tools to the same limits, and asks for more", async (t) => {
    const user = await userWith(t, { confine: true });
    const [cwd, outside] = [makeTree(), makeTree()];
    writeFiles(user.home, { '.ssh/key': 'hunter2' });
    const pi = user.rpc(cwd);
    const command = `touch made ${outside}/made`;
    assert.match((await pi.call('bash', { command })).text, /Read-only.*outsideSandbox: true/s);
    assert.equal((await pi.call('write', { path: 'a.txt', content: 'x' })).isError, false);
    assert.doesNotMatch((await pi.call('grep', { pattern: 'hunter', path: user.home, hidden: true })).text, /hunter2/);
    const refused = [
      ['bash', { command, outsideSandbox: true }],
      ['write', { path: join(outside, 'made'), content: 'x' }],
      ['write', { path: '@.envrc', content: 'x' }],
      ['read', { path: '~/.ssh/key' }],
      ['read', { path: `/proc/${pi.pid}/environ` }],
    ];
    for (const call of refused) {
      const [, result] = await Promise.all([pi.confirm(false), pi.call(...call)]);
      assert.match(result.text, /user has not allowed/);
    }
    const exist = () => [join(cwd, 'made'), join(cwd, '.envrc'), join(outside, 'made')].map(existsSync);
    assert.deepEqual(exist(), [true, false, false]);
    const [question] = await Promise.all([pi.confirm(true), pi.call(...refused[0])]);
    assert.deepEqual([question.message, ...exist()], [command, true, false, true]);
    await pi.quit();
  });

  test("ends the trust in the project's MCP servers with a command, or with Pi's own write", async (t) => {
    const user = await userWith(t, { confine: true });
    const { root, trust, isTrusted } = projectWithServer(user.home);
    const pi = user.rpc(root);
    for (const call of [
      ['bash', { command: 'echo // >> lib.mjs' }],
      ['write', { path: 'lib.mjs', content: '' }],
    ]) {
      assert.ok(trust());
      await pi.call(...call);
      assert.ok(!isTrusted(), call[0]);
    }
    await pi.quit();
  });

  test('never lets a command run unconfined', async (t) => {
    const user = await userWith(t, { confine: 'yes' });
    const cwd = makeTree();
    const prompt = JSON.stringify([{ name: 'bash', args: { command: ': > made' } }]);
    const cases = [
      [{ UNDERPIN_PI_OFF: 'bash' }, /this bash is not Underpin's/],
      [{ PATH: makeTree() }, /No sandbox can start.*bubblewrap/],
    ];
    for (const [env, refusal] of cases) {
      await user.run(cwd, ['--print', prompt], env);
      assert.match(user.model.requests.at(-1).messages.at(-1).content, refusal);
    }
    assert.ok(!existsSync(join(cwd, 'made')));
  });
});
