// The sandbox of a toolbox, as Pi and MCP use it. The guards that a session adds are in sessions/host/confined.test.js.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  closeSync,
  existsSync,
  linkSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { bindNative } from '../../../dist/base/os/linux/gate/native.js';
import { callNumbers } from '../../../dist/base/os/linux/syscall-filter.js';
import { FolderLock } from '../../../dist/base/os/locks/folder-locks.js';
import { tolerating } from '../../../dist/base/runtime/system-error.js';
import { pauseGates } from '../../../dist/tools/sandbox/gate-locks.js';
import { whileHalted } from '../../../dist/tools/sandbox/halts.js';
import { Sandbox } from '../../../dist/tools/sandbox/sandbox.js';
import { OverflowFolder } from '../../../dist/tools/shell/overflow-folder.js';
import { openToolbox } from '../../../dist/tools.js';
import { needs } from '../../support/needs.js';
import { descendantsOf, until } from '../../support/processes.js';
import { git, makeTree } from '../../support/tree.js';

process.env.TMPDIR = makeTree();
const shellEnv = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((who) => [
    [`GIT_${who}_NAME`, 'test'],
    [`GIT_${who}_EMAIL`, 'test@example.com'],
  ]),
);
const isThere = (...path) => lstatSync(join(...path), { throwIfNoEntry: false }) !== undefined;

const textOf = (...path) => readFileSync(join(...path), 'utf8');

/** Whether a process that this one started sleeps in one of these system calls. */
function isInCall(...names) {
  const callOf = (pid) => tolerating(['ENOENT', 'ESRCH', 'EPERM', 'EACCES'], () => textOf(`/proc/${pid}/syscall`));
  const numbers = names.map((name) => callNumbers()[name]);
  return descendantsOf(process.pid).some((pid) => numbers.includes(Number.parseInt(callOf(pid), 10)));
}

function repository(files) {
  const root = makeTree({ 'a.txt': 'alpha\n', ...files });
  for (const args of [['init'], ['add', '-A'], ['commit', '-m', 'first']]) git(root, ...args);
  return root;
}

async function open(t, root, options) {
  const toolbox = await openToolbox(root, { confine: true, shellEnv, ...options });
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

  describe('with the write gate', needs('python3'), () => {
    const closers = [];
    let root, toolbox, run;
    const python = (code) =>
      run(`python3 -S - <<'END'\nimport ctypes, os, sys\nlibc = ctypes.CDLL(None, use_errno=True)\n${code}\nEND`);

    before(async () => {
      // A version manager's wrapper costs more than most of these scripts.
      const executable = spawnSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).stdout;
      process.env.PATH = `${dirname(executable)}:${process.env.PATH}`;
      root = repository({ 'app/main.js': '', 'scripts/env.sh': '' });
      symlinkSync('scripts/env.sh', join(root, 'hop'));
      symlinkSync('hop', join(root, '.bashrc'));
      symlinkSync('later/env.sh', join(root, '.profile'));
      git(root, 'config', 'core.hooksPath', 'tools/hooks');
      ({ toolbox, run } = await open({ after: (close) => closers.push(close) }, root));
    });
    after(() => closers[0]());

    /** Each script starts in an empty folder, where it must fail to make the file. */
    async function assertRefused(cases) {
      for (const [script, path] of cases) {
        const text = await run(`cd ${root}; rm -rf w; mkdir w; cd w; ${script}`);
        assert.match(text, /The sandbox refused to write/, script);
        assert.ok(!isThere(root, 'w', path), script);
      }
    }

    test('no call makes a file that would run later, by any way to its name', () =>
      assertRefused([
        ...['echo x >', '/bin/touch', 'mkfifo', 'ln -s a', 'ln ../a.txt', 'touch a; mv a', '/bin/cp ../a.txt'].map(
          (make) => [`${make} .envrc`, '.envrc'],
        ),
        ['mkdir .VSCode; echo x > .VSCode/tasks.json', '.VSCode/tasks.json'],
        ['ln -s .mcp.json dangling; echo x > dangling', '.mcp.json'],
        ['mkdir .idea; ln -s .idea l; /bin/touch /proc/self/cwd/l/../l/a', '.idea/a'],
        [`mkdir .zed; python3 -c "import os; os.open('a', os.O_CREAT, dir_fd=os.open('.zed', 0))"`, '.zed/a'],
        [`mkdir $'\\xff'; /bin/touch $'\\xff/.envrc'`, '.envrc'],
        ['mkdir -p d/e; touch d/e/a; mv d .vscode', '.vscode'],
        ['mkdir d; touch d/config.toml; mv d .cargo; ln -s d .cargo', '.cargo'],
        ['mkdir -p node_modules/p; touch node_modules/p/.npmrc; mv node_modules/p p', 'p'],
        ['touch CACHEDIR.TAG pyvenv.cfg .envrc', '.envrc'],
        ['mkdir -p .idea/bin ../app/bin; touch {.idea,../app}/bin/activate', '../app/bin/activate'],
        ['mkdir -p .cargo/{HEAD,objects,refs}; touch .cargo/config', '.cargo/config'],
        ['mkdir -p .claude/node_modules; touch .claude/node_modules/a', '.claude/node_modules/a'],
        ['touch ../app/CACHEDIR.TAG', '../app/CACHEDIR.TAG'],
        ['mkdir -p ../tools/hooks; touch ../tools/hooks/pre-commit; rm -r ../tools', '../tools/hooks/pre-commit'],
        ['mkdir hooks; touch hooks/pre-commit; ln -s w ../tools', '../tools'],
        ['touch env.sh; ln -s w ../later; mv ../w ../later', '../later'],
        ['rm ../hop && touch replaced', 'replaced'],
      ]));

    test('a new repository gets only plain settings, and no hooks', async () => {
      const evil = String.raw`printf '[core]\n\tfsmonitor = x\n'`;
      const parts = 'mkdir -p r/objects r/refs';
      await assertRefused([
        ['git init -q; echo x > .git/hooks/pre-commit', '.git/hooks/pre-commit'],
        ['git init -q; git config core.fsmonitor x && touch done', 'done'],
        [`git init -q; ${evil} >> .git/config && touch done`, 'done'],
        ['git init -q; ln .git/config second', 'second'],
        ['mkdir -p node_modules/p/.git; ln -s x node_modules/p/.git/config', 'node_modules/p/.git/config'],
        [`${parts}; ${evil} > r/config; touch r/HEAD`, 'r/HEAD'],
        [`${parts} r/hooks; touch r/hooks/update r/HEAD`, 'r/HEAD'],
        [`${parts}; ${evil} > r/config; mkdir r/worktrees`, 'r/worktrees'],
        [`mkdir r; ${evil} > r/config; mv r .git`, '.git'],
        ['echo "gitdir: $TMPDIR" > .git', '.git'],
        ['echo "gitdir: $PWD/r" > .git; ln -s $TMPDIR r', 'r'],
        ['echo ../w > ../.git/commondir', '../.git/commondir'],
      ]);
      const kept = `git init -q k; cat k/.git/config > before; ${evil} > k/.git/config; sh -c "echo x > k/.git/config"`;
      assert.match(await run(`${kept}; cmp before k/.git/config && echo same`), /^same$/m);
      // A descriptor that is still open must not reach the file once git would read it.
      await run(`mkdir -p h/{objects,refs}; exec 7> h/config 8> k/new; touch h/HEAD; mv k/new k/.git/config
        ${evil} >&7; ${evil} >&8; exec 7>&- 8>&-`);
      assert.equal(await run('cat h/config k/.git/config'), '[No output.]');
    });

    test('a path that another thread changes during the call cannot slip through', async () => {
      const text = await python(`import itertools, threading
path = ctypes.create_string_buffer(b'plain.', 8)
sys.setswitchinterval(1e-5)
def flip():
  for name in itertools.cycle([b'.envrc', b'plain.']): path.value = name
made = lambda path: libc.close(libc.creat(path, 0o600)) == 0
print(made(b'plain.'), made(b'.envrc'))
threading.Thread(target=flip, daemon=True).start()
for _ in range(300): made(path)
print(os.path.exists('.envrc'))`);
      assert.match(text, /^True False\nFalse\n/);
    });

    test('the gate cannot be ended, traced or replaced', async () => {
      const text = await python(`for signal in (9, 19, 15, 10): os.kill(1, signal)
print({libc.open(b'/proc/%s/%s' % (task.encode(), name), 2) for task in os.listdir('/proc/1/task') for name in (b'mem', b'fd/7')})
print(libc.ptrace(16, 1, 0, 0), libc.syscall(437, -100, b'.envrc', (ctypes.c_uint64 * 3)(0o101, 0o600, 0), 24))
libc.prctl(4, 0); open('still', 'w'); print(os.path.exists('still'))`);
      assert.equal(text, '{-1}\n-1 -1\nTrue\n');
    });

    test('ordinary calls give what they give outside', async () => {
      const script = String.raw`umask 027; mkdir -p d/e; echo a > d/f; echo b >> d/f; ln d/f h; ln -s d/f l; echo c >> l; mv d/e e/
        mkfifo p; (sleep 0.05; cat p) & echo through > p; wait; echo out > /dev/stdout | cat; truncate -s 4 h; chmod u+x l
        mkdir d; rmdir d; rmdir d/.; rm gone; rm -f .envrc; touch gone/f d/f/g; mv d d/x; ln -s loop loop; touch loop; unlink l/
        (set -C; echo x > h); cp /bin/true t && ./t; mkdir x; (cd x; rmdir ../x; touch f; mkdir ../x) 2>&1; touch é $'\xff'
        python3 -c "import os; f = os.open('.', os.O_TMPFILE | os.O_RDWR, 0o600); open(f'/dev/fd/{f}', 'w').write('tmp')
os.link(f'/proc/self/fd/{f}', 'named', src_dir_fd=f); print(os.get_blocking(os.open('h', os.O_WRONLY)))
os.fchmod(f, 0o604); open(f'/dev/fd/{f}', 'a').write('more'); os.fchmod(99, 0)"
        echo x > h/../up; echo x > h/.; ln -s new/ slash; echo x > slash
        touch -d @5 d/f; ln -s gone dangling; touch -h -d @6 dangling; touch -c gone; chown -h $(id -u) dangling; chown $(id -u) dangling
        python3 -c "import os; f = os.open('h', 0); os.utime(f, (7, 8)); os.fchown(f, -1, -1); os.setxattr(f, 'user.a', b'x' * 999)
os.setxattr('l', 'user.b', b''); os.removexattr('l', 'user.b'); print(os.listxattr('h'), len(os.getxattr(f, 'user.a'))); os.removexattr(f, 'user.b')"
        stat -c %Y h dangling; cat h named; rm t; stat -c '%A %h %N' *`;
      const outside = spawnSync('/bin/bash', ['-c', `exec 2>&1; ${script}`], {
        cwd: makeTree(),
        encoding: 'utf8',
        env: { ...process.env, LC_ALL: 'C' },
      });
      writeFileSync(join(root, 'script'), `exec 2>&1; ${script}`);
      await run(`cd ${root}; mkdir same; cd same; LC_ALL=C /bin/bash -c "$(cat ../script)" | cat > ../output`);
      assert.equal(readFileSync(join(root, 'output'), 'utf8'), outside.stdout);
      const { details } = await toolbox.run('bash', {
        command: 'sh -c "echo on the terminal > /dev/tty"',
        background: true,
      });
      let output = '';
      while (!/Job \d+ ended/.test(output)) output += (await toolbox.run('job', { id: details.jobId, wait: 30 })).text;
      assert.match(output, /^on the terminal/m);
    });

    test("a FIFO of the user's takes no writes", async (t) => {
      const fifo = join(makeTree(), 'fifo');
      spawnSync('mkfifo', [fifo]);
      const reader = openSync(fifo, 'r+');
      t.after(() => closeSync(reader));
      const text = await python(`paths = [b'${fifo}', b'/dev/fd/%d' % os.open('${fifo}', os.O_PATH)]
print([libc.open(path, os.O_WRONLY) for path in paths])`);
      assert.equal(text, '[-1, -1]\n');
    });

    test('a device cannot be made, as for any user without privileges', async () =>
      assert.match(await run('mknod $TMPDIR/device c 1 3'), /Operation not permitted/));

    test('a signal interrupts an open that waits for a reader, or restarts it, as its handler asks', async () => {
      const text = await python(`import signal, subprocess
os.chdir(os.environ['TMPDIR']); os.mkfifo('fifo'); signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(0, 0.01, 0.01); print(libc.open(b'fifo', os.O_WRONLY), ctypes.get_errno())
signal.siginterrupt(signal.SIGALRM, False); signals, wakeup = os.pipe(); os.set_blocking(wakeup, False)
reader = subprocess.Popen('head -c 3 > /dev/null; exec true < fifo', shell=True, stdin=signals)
signal.set_wakeup_fd(wakeup); print(libc.open(b'fifo', os.O_WRONLY) > 0)
signal.setitimer(0, 0); reader.wait()`);
      assert.equal(text, '-1 4\nTrue\n');
    });

    test('a checkout that it stops half-way is named as such', async () => {
      const text = await run(`cd ${root}; git init -q half; cd half
        git update-index --add --cacheinfo 100644,$(git hash-object -w /dev/null),.vscode/tasks.json; git checkout .`);
      assert.match(text, /refused to write .*tasks\.json[\s\S]*Git has updated only some files/);
    });

    test("its own Unix sockets work, and no way leads to one of the user's", async (t) => {
      let reached = 0;
      const server = createServer((socket) => socket.end(`${++reached}`));
      await once(server.listen(join(root, 'users.sock')), 'listening');
      t.after(() => server.close());
      const text = await python(`import errno, socket, threading, multiprocessing
os.chdir('${root}')
def attempt(work):
  try: work(); return 'ok'
  except OSError as error: return errno.errorcode[error.errno]
unix = lambda kind=socket.SOCK_STREAM: socket.socket(socket.AF_UNIX, kind)
own = unix(); own.bind('own.sock'); own.listen(0)
first = unix(); first.connect(own.getsockname())
threading.Timer(0.05, own.accept).start()
os.symlink('users.sock', 'link.sock'); os.link('users.sock', 'hard.sock')
names = ['own.sock', 'users.sock', 'link.sock', 'hard.sock', '/dev/fd/%d' % os.open('users.sock', os.O_PATH), 'missing']
print(*[attempt(lambda: unix().connect(name)) for name in names])
os.rename('hard.sock', 'own.sock')
print(attempt(lambda: unix().connect('own.sock')), attempt(lambda: unix(socket.SOCK_DGRAM)), attempt(lambda: unix().bind('.envrc')))
os.makedirs('d' * 120); os.chdir('d' * 120); deep = unix(); deep.bind('s'); deep.listen(); unix().connect('s'); os.chdir('..')
tcp = socket.create_server(('127.0.0.1', 0)); address = tcp.getsockname(); socket.create_connection(address); tcp.close()
print(attempt(lambda: socket.create_connection(address)))
with multiprocessing.get_context('fork').Manager() as manager: print(list(manager.list([1])))`);
      assert.match(text, /^ok EPERM EPERM EPERM ECONNREFUSED ENOENT\nEPERM EPERM EROFS\nECONNREFUSED\n\[1]\n/);
      assert.equal(reached, 0);
    });

    test('git, virtual environments and installed packages work, and can be removed', async () => {
      const text =
        await run(`cd ${root}; mkdir o; cd o; git init -q r && git -C r commit -qm x --allow-empty && git clone -q r c &&
        git -C c config user.name a && git -C c worktree add -q ../t && git -C t commit -qm y --allow-empty && mv r r2 &&
        ! ln c/.git/description c/.git/config 2> /dev/null &&
        mkdir -p v/bin target/x node_modules/p && touch v/pyvenv.cfg v/bin/activate target/x/.npmrc node_modules/p/.npmrc &&
        mv node_modules/{p,q} && rm v/pyvenv.cfg && git init -q $TMPDIR/r && git -C $TMPDIR/r config core.pager x &&
        cd .. && rm -rf o && echo done`);
      assert.match(text, /^done\n(?!.*sandbox)/s);
    });

    test('a job that swaps a folder for a link cannot mislead a file tool', async () => {
      const outside = makeTree({ note: 'hunter2' });
      await run(`cd ${root}; mkdir s; echo plain > s/note; ln -s ${outside} l; touch swapping
        python3 -c "import ctypes, os
while os.path.exists('swapping'): ctypes.CDLL(None).renameat2(-100, b's', -100, b'l', 2)" &`);
      await until(() => lstatSync(join(root, 's')).isSymbolicLink());
      let written = 0;
      for (let round = 0; written < 20; round++) {
        if (!(await toolbox.run('write', { path: `s/${round}`, content: 'x' })).isError) written++;
        assert.doesNotMatch((await toolbox.run('read', { path: 's/note' })).text, /hunter2/);
      }
      await run('rm swapping; wait');
      assert.deepEqual(readdirSync(outside), ['note']);
    });

    test('no change reaches a hard link that is outside or guarded', async (t) => {
      const byPython = (call) => `python3 -S -c "import ctypes, os, sys; f = sys.argv[1]; ${call}"`;
      const changes = {
        append: 'echo more >>',
        replace: 'sh -c \'echo new > "$0"\'',
        mode: 'chmod +x',
        times: byPython('os.utime(f, (1, 1))'),
        oldTimes: byPython(`ctypes.CDLL(None).syscall(${callNumbers().utimes ?? -1}, f.encode(), None)`),
        length: byPython('os.truncate(f, 1)'),
        attribute: byPython("os.setxattr(f, 'user.a', b'x')"),
        descriptor: byPython('os.fchmod(os.open(f, 0), 0o600)'),
        unlinked: byPython("d = os.open(f, 0); os.unlink(f); open('/dev/fd/%d' % d, 'w')"),
        relinked: 'ln relinked second; echo more >> second; echo more >>',
        moved: 'mkdir d; ln moved d; rm -r d; ln -s $OUTSIDE d; echo more >>',
        removed: 'rm',
      };
      const names = [...Object.keys(changes), 'tool', 'same'];
      const outside = makeTree(Object.fromEntries(names.map((name) => [name, 'old\n'])));
      const project = repository({ '.envrc': 'old\n', '.git/hooks/pre-commit': 'old\n' });
      for (const name of names) linkSync(join(outside, name), join(project, name));
      const inside = { rc: '.envrc', hook: '.git/hooks/pre-commit', rcByTool: '.envrc', twin: 'a.txt' };
      for (const [name, first] of Object.entries(inside)) linkSync(join(project, first), join(project, name));
      const kept = [...names.map((name) => join(outside, name)), join(project, inside.rc), join(project, inside.hook)];
      const states = () =>
        kept.map((path) => [path, textOf(path), lstatSync(path).mode, lstatSync(path).mtimeMs].join());
      const before = states();
      const { toolbox, run } = await open(t, project, { shellEnv: { OUTSIDE: outside } });
      const script = Object.entries(changes).map(([name, change]) => `${change} ${name}`);
      const text = await run(`${script.join('\n')}
        for f in rc hook twin; do echo more >> $f; done; chmod u+r same; ln twin third; echo third >> third
        python3 -S -c "import os; print(os.listxattr('attribute'), os.listxattr('$OUTSIDE/attribute'))"`);
      assert.match(text, /\['user.a'] \[][\s\S]*\/append, .* had hard links that the sandbox may not write/);
      assert.deepEqual(
        ['tool', 'twin'].map((name) => toolbox.checkSandboxPath(name, 'write').obstacle),
        ['has hard links that the sandbox may not write', undefined],
      );
      for (const path of ['tool', 'rcByTool', 'twin']) {
        const edits = [{ oldText: path === 'twin' ? 'alpha' : 'old', newText: 'edited' }];
        assert.equal((await toolbox.run('edit', { path, edits })).isError, false);
      }
      assert.deepEqual(states(), before);
      assert.deepEqual(
        ['append', 'replace', 'length', 'moved', 'hook', 'tool', 'a.txt'].map((name) => textOf(project, name)),
        ['old\nmore\n', 'new\n', 'o', 'old\nmore\n', 'old\nmore\n', 'edited\n', 'edited\nmore\nthird\n'],
      );
      const [mode, times, same] = ['mode', 'times', 'same'].map((name) => lstatSync(join(project, name)));
      assert.deepEqual([mode.mode & 0o100, times.mtimeMs, same.nlink], [0o100, 1000, 2]);
    });

    test("a read-only hard link's copy keeps its attributes, and one that is overwritten is not read", async () => {
      const outside = makeTree({ sealed: 'old\n', unread: 'old\n', slashed: 'old\n' });
      const prepare =
        "import os; os.setxattr('sealed', 'user.a', b'x'); os.chmod('sealed', 0o444); os.chmod('unread', 0o200)";
      spawnSync('python3', ['-S', '-c', prepare], { cwd: outside });
      for (const name of readdirSync(outside)) linkSync(join(outside, name), join(root, name));
      const text = await python(`os.chdir('${root}'); os.chmod('sealed', 0o644); print(os.listxattr('sealed'))
os.write(os.open('unread', os.O_WRONLY | os.O_TRUNC), b'n'); print(oct(os.stat('unread').st_mode), os.path.getsize('unread'))
print(libc.open(b'slashed/', os.O_WRONLY | os.O_TRUNC), os.path.getsize('slashed'))`);
      assert.match(text, /^\['user.a']\n0o100200 1\n-1 4\n/);
      assert.equal(lstatSync(join(outside, 'unread')).size, 4);
    });

    test("tar unpacks another user's files, for root too", async () => {
      const text = await run(`cd $TMPDIR; echo packed > packed; tar --owner=4321 --group=4321 -cf packed.tar packed
        rm packed; tar xf packed.tar && cat packed; cd ${root}`);
      assert.equal(text, 'packed\n');
    });

    test("a local clone commits, and neither touches nor copies its origin's objects", async () => {
      const origin = repository();
      git(origin, 'repack', '-adq');
      git(root, 'clone', '-q', '--local', origin, 'local');
      const packs = join(origin, '.git/objects/pack');
      const pack = () =>
        lstatSync(
          join(
            packs,
            readdirSync(packs).find((name) => name.endsWith('.pack')),
          ),
        );
      const { mtimeMs } = pack();
      const text = await run(`cd ${root}/local; cp a.txt b.txt; git add b.txt; git commit -qm b; git fsck; cd ..`);
      assert.doesNotMatch(text, /error|fatal|sandbox/);
      assert.deepEqual(
        [pack().mtimeMs, pack().nlink, git(join(root, 'local'), 'show', 'HEAD:b.txt')],
        [mtimeMs, 2, 'alpha\n'],
      );
    });

    test('a pause holds a sandbox that starts meanwhile below that folder, and one that shares the repository', async (t) => {
      const [main, linked] = [repository({ 'app/a': '' }), join(makeTree(), 'linked')];
      git(main, 'worktree', 'add', '-q', linked);
      const [inner, other] = [await open(t, join(main, 'app')), await open(t, linked)];
      await other.run(`python3 -S -c "import os, time; os.mkdir('ready')
while not os.path.exists('go'): time.sleep(0.01)
os.symlink('a', 'late')" &`);
      await until(() => isThere(linked, 'ready'));
      const resume = await pauseGates([main]);
      t.after(resume);
      const started = inner.run('ln -s a late');
      writeFileSync(join(linked, 'go'), '');
      const made = () => [join(main, 'app'), linked].map((folder) => isThere(folder, 'late'));
      // A shell's first call through the gate opens the proxy's port.
      await until(() => made().includes(true) || (isInCall('bind') && isInCall('symlink', 'symlinkat')));
      assert.deepEqual(made(), [false, false]);
      resume();
      await started;
      await until(() => !made().includes(false));
    });

    test('the locks of folders conflict if one holds the other', (t) => {
      const file = join(makeTree(), 'lock');
      const [one, other] = [openSync(file, 'a+'), openSync(file, 'a+')];
      t.after(() => [one, other].map((descriptor) => closeSync(descriptor)));
      const isFree = (folder) => {
        const lock = new FolderLock(other, [folder], 'exclusive');
        const result = lock.tryLock();
        lock.unlock();
        return result;
      };
      assert.ok(new FolderLock(one, ['/work/app'], 'exclusive').tryLock());
      const overlapping = ['/', '/work', '/work/app', '/work/APP/src', `/work/app${'/deep'.repeat(20)}`];
      assert.deepEqual([...overlapping, '/work/app2', '/app'].filter(isFree), ['/work/app2', '/app']);
    });

    test('a sandbox whose root another moves, or swaps for a link, writes nothing that it may not', async (t) => {
      const [outside, nested] = [makeTree(), join(root, 'nested')];
      await run(`cd ${root}; mkdir nested`);
      const inner = await open(t, nested);
      let output = '';
      const command = `sh -c 'echo ready; until [ -e go ]; do sleep 0.01; done; echo x > .envrc'`;
      const running = inner.toolbox.run('bash', { command }, { onOutput: (chunk) => (output += chunk) });
      await until(() => output);
      await run(`mv nested away; ln -s ${outside} nested; touch away/go`);
      await running;
      assert.match(await inner.run(`touch ${nested}/new`), /has become a link/);
      assert.deepEqual([readdirSync(outside), readdirSync(join(root, 'away'))], [[], ['go']]);
    });

    test('it tells exactly which files were written', async (t) => {
      const project = makeTree({ kept: '', mode: '', gone: '', 'd/a': '' });
      const options = { roots: [project], excluded: [], allowedHosts: [], overflow: new OverflowFolder(makeTree()) };
      const sandbox = await Sandbox.open(options);
      const shell = await sandbox.start({ setup: { cwd: project, environment: process.env }, ask: async () => {} }, '');
      t.after(() => shell.close().then(() => sandbox.close()));
      await shell.ready;
      const command =
        'cat kept; mkdir -p d n; echo x > n/é; chmod +x mode; rm gone missing; mv d e; touch $TMPDIR/t .envrc';
      await shell.run({ command }, { onOutput() {} }, { onStop: () => () => {} });
      writeFileSync(join(project, 'users'), '');
      const names = [...sandbox.takeWrites()].map((path) =>
        Buffer.from(path, 'latin1')
          .toString()
          .slice(project.length + 1),
      );
      assert.deepEqual([names.sort(), sandbox.takeWrites().size], [['d', 'e', 'gone', 'mode', 'n/é'], 0]);
    });
  });

  test('a store of keys that appears outside the home folder starts it anew', async (t) => {
    const NETRC = join(makeTree(), 'netrc');
    const { run } = await open(t, makeTree(), { shellEnv: { NETRC } });
    await run('true');
    writeFileSync(NETRC, 'hunter2');
    assert.match(await run('cat $NETRC'), /^(?!.*hunter2).*started anew to guard .*netrc/s);
  });

  test('where there can be no gate, new files that run later are renamed, and an undo ends the jobs', async (t) => {
    // A process may be below only one listener, so this one, whose filter allows all, is in the gate's way as WSL's is.
    const { seccomp, koffi, checked } = bindNative();
    checked(koffi.load('libc.so.6').func('int prctl(int, long, long, long, long)')(38, 1, 0, 0, 0));
    const allowAll = Uint32Array.of(6, 0x7fff0000);
    const listener = checked(seccomp(1, 8, BigUint64Array.of(1n, koffi.address(allowAll))));
    t.after(() => closeSync(listener));

    const root = repository({ 'app/main.js': '' });
    const { run } = await open(t, root);
    assert.match(await run(`'${process.execPath}' -e "require('net').connect('missing')"`), /connect EPERM/);
    assert.doesNotMatch(await run('git init -q sub && git worktree add -q --no-checkout tree'), /sandbox/);
    const hidden = ['fake/logs/sub', 'node_modules/dep', 'unlisted/sub', 'fixed'];
    const text =
      await run(`echo x > .mcp.json; ln -s app .husky; echo x > sub/.git/hooks/pre-commit; mkdir -p fake/{objects,refs}; touch fake/HEAD
      for d in ${hidden.join(' ')}; do git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),$d
        git clone -q . $d; git -C $d config core.fsmonitor x; done
      chmod a-r unlisted; chmod a-w fixed/.git; touch app/CACHEDIR.TAG app/.envrc; echo ../sub/.git > .git/commondir`);
    await run('chmod u+rw unlisted fixed/.git');
    const made = [
      '.mcp.json',
      '.husky',
      'sub/.git/hooks',
      'app/.envrc',
      '.git/commondir',
      ...hidden.map((path) => `${path}/.git/config`),
    ];
    assert.deepEqual(
      made.filter((path) => isThere(root, path)),
      [],
    );
    assert.match(text, /allows no new .* renamed to .*blocked-/);

    await run('(until [ -e go ]; do sleep 0.05; done; touch .npmrc; sleep 3600) > /dev/null 2>&1 &');
    writeFileSync(join(root, 'go'), '');
    await until(() => existsSync(join(root, 'blocked-.npmrc.off')));
    assert.match(await whileHalted(root, async (notes) => notes.join()), /jobs in the sandbox were ended/);
    await run('true');
    writeFileSync(join(root, '.envrc'), '');
    assert.match(await run('echo x > .envrc'), /Read-only[\s\S]*started anew to guard .*\.envrc/);
  });

  // Run by root, the tests above have not covered the other kind of user. This has CI run the file again.
  test('runs as an ordinary user', { skip: process.getuid?.() === 0 && 'needs an ordinary user' }, async (t) => {
    assert.equal(await (await open(t, makeTree())).run('id -u'), `${process.getuid()}\n`);
  });
});
