import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { checkout, makePiUser, skip } from '../../support/pi.js';
import { isRunning, until } from '../../support/processes.js';
import { makeTree } from '../../support/tree.js';

/** Pi runs the handlers of an event in the order of loading, so this one tells when Underpin's has ended. */
const PROBE = `export default (pi) => {
  pi.on('session_shutdown', (_event, context) => context.ui.setStatus('shutdown', 'done'));
  pi.registerCommand('again', { handler: (_args, context) => context.reload() });
};`;

function readOrNothing(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

function resourcesOf(pid) {
  const descriptors = readdirSync(`/proc/${pid}/fdinfo`).map((name) => readOrNothing(`/proc/${pid}/fdinfo/${name}`));
  return {
    watches: descriptors.join('').match(/^inotify wd:/gm)?.length ?? 0,
    threads: readdirSync(`/proc/${pid}/task`).length,
  };
}

describe('the sessions of one Pi', { skip }, () => {
  let user, pi, first, usual, job;

  /** Uses the index, a grammar and the shell, and leaves a variable and a background job behind. */
  async function work() {
    const [found, call, shell] = await pi.turn(
      ['grep', { pattern: 'free' }],
      ['ast_grep', { pattern: 'free($A)' }],
      ['bash', { command: 'echo "[$left]"; left=behind; sleep 600 & echo $!' }],
    );
    assert.equal(found.text, 'src/a.c\n1: void f() { free(p); }');
    assert.match(call.text, /^src\/a\.c\n1: /);
    assert.match(shell.text, /^\[\]\n\d+\n(\[This is a new shell.*)?$/);
    job = Number(shell.text.split('\n')[1]);
    assert.ok(isRunning(job));
    return shell.text;
  }

  async function checkShutdown(from) {
    await pi.waitFor(({ statusKey }) => statusKey === 'shutdown', from);
    await until(() => !isRunning(job));
  }

  before(async () => {
    const probe = join(makeTree({ 'probe.js': PROBE }), 'probe.js');
    user = await makePiUser({});
    const extensions = [checkout, probe].flatMap((path) => ['-e', path]);
    pi = user.rpc(makeTree({ 'src/a.c': 'void f() { free(p); }\n' }), extensions, { UNDERPIN_WORKERS: '2' });
    await pi.footer(/ready/);
    await work();
    first = (await pi.request('get_state')).sessionFile;
    usual = resourcesOf(pi.pid);
  });

  after(() => user.close());

  const changes = {
    '/new': () => pi.request('new_session'),
    '/resume': () => pi.request('switch_session', { sessionPath: first }),
    '/fork': async () => pi.request('fork', { entryId: (await pi.request('get_fork_messages')).messages[1].entryId }),
    '/reload': () => pi.request('prompt', { message: '/again' }),
  };

  for (const [name, change] of Object.entries(changes)) {
    test(`${name} ends the shell and the watcher, and starts new ones`, async () => {
      const from = pi.events.length;
      await change();
      await checkShutdown(from);
      await pi.footer(/ready/, from);
      assert.equal((await work()).includes('This is a new shell'), name !== '/new');
      assert.match(await pi.command('/underpin-status'), /^Tools: grep, find, bash, job, semantic_search/m);
      assert.ok(usual.watches >= 2);
      assert.equal(resourcesOf(pi.pid).watches, usual.watches);
    });
  }

  test('/reload starts no second pool of workers', async () => {
    for (let times = 0; times < 3; times++) {
      await changes['/reload']();
      await work();
    }
    // The one pool may have grown meanwhile. A pool for each load would have added a thread each time.
    assert.ok(resourcesOf(pi.pid).threads <= usual.threads + 2);
  });

  test('quitting ends a running command and the background jobs', async () => {
    const from = pi.events.length;
    const command = "sh -c 'echo $$; exec sleep 600'";
    await pi.request('prompt', { message: JSON.stringify([{ name: 'bash', args: { command } }]) });
    const { partialResult } = await pi.waitFor(({ partialResult }) => partialResult?.content.length > 0, from);
    await pi.quit();
    await checkShutdown(from);
    await until(() => !isRunning(Number(partialResult.content[0].text)));
  });
});
