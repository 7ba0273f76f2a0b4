import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, test } from 'node:test';
import { UndoStore } from '../../../../dist/engines/isolation/undo/undo-store.js';
import { ReadingCommands } from '../../../../dist/sessions/host/undo/reading-commands.js';
import { hideProcesses, UNDISTURBED } from '../../../support/hide-processes.js';
import { Host } from '../../../support/host.js';
import { until } from '../../../support/processes.js';
import { git, makeTree, writeFiles } from '../../../support/tree.js';
import { gated, paths, read, snapshot, UndoSession, write } from './rig.js';

hideProcesses();

let host;
before(async () => {
  host = await Host.start({ flags: UNDISTURBED });
});

const open = (files = { a: 'one\n', b: 'two\n' }) => UndoSession.create(host, makeTree(files));

test("in a repository, uncommitted work comes back, and git's own files are not touched", async () => {
  const session = await open({ 'tracked.js': 'f(1)\n', 'build/forced': 'kept\n', '.gitignore': 'build\n*.log\n' });
  const { root } = session;
  git(root, 'init', '-q');
  git(root, 'add', '-f', '.');
  git(root, 'commit', '-qm', 'first');
  writeFiles(root, { 'tracked.js': 'f(2)\n', untracked: 'mine\n', 'old.log': 'log\n' });
  const [start, gitFiles] = [snapshot(root), snapshot(join(root, '.git'))];
  await session.turn(
    ['ast_edit', { pattern: 'f($A)', rewrite: 'g($A)', apply: true }],
    'rm untracked; echo more >> build/forced; printf x > "$(printf "caf\\351")"',
  );
  const end = snapshot(root);
  const undone = await session.undo();
  assert.deepEqual(
    undone.files.map(({ action, path }) => `${action} ${path.slice(0, 3)}`),
    ['changed bui', 'deleted caf', 'changed tra', 'created unt'],
  );
  assert.deepEqual([snapshot(root), snapshot(join(root, '.git'))], [start, gitFiles]);
  await session.redo();
  assert.deepEqual(snapshot(root), end);

  await session.turn('git checkout -q . && git clean -qfdx');
  const { notes } = await session.undo();
  assert.match(notes.join('\n'), /does not restore ignored files: "old.log"/);
  delete end['old.log'];
  assert.deepEqual(snapshot(root), end);
});

test('files that only a search ignores are covered, and so is a root that was deleted whole', async () => {
  const session = await open({ 'd/.ignore': 'data\nmore\n', 'd/data/a': '1', 'd/more': '2', '.hidden/b': '3' });
  const start = snapshot(session.root);
  await session.turn('echo x | tee d/data/a d/more .hidden/b');
  await session.undo();
  assert.deepEqual(snapshot(session.root), start);
  await session.turn('rm -rf "$PWD"');
  await session.undo();
  assert.deepEqual(snapshot(session.root), start);
});

test('node_modules and a virtualenv are covered as far as git does not ignore them', async () => {
  const installed = { 'node_modules/p/i.js': '1', 'env/pyvenv.cfg': '', 'env/lib/m.py': '2', 'w/node_modules/q': '3' };
  const change = 'echo x | tee node_modules/p/i.js env/lib/m.py env/lib/new w/node_modules/q';
  const plain = await open(installed);
  const start = snapshot(plain.root);
  for (const command of [change, 'rm -r node_modules env', 'cp -r env v; mkdir v/node_modules; cp -r w w2']) {
    await plain.turn(command);
    await plain.undo();
    assert.deepEqual(snapshot(plain.root), start, command);
  }

  const session = await open({ ...installed, '.gitignore': 'node_modules\nenv\n' });
  git(session.root, 'init', '-q');
  git(session.root, 'add', '-f', 'node_modules/p/i.js', 'env/lib/m.py', 'env/pyvenv.cfg');
  await session.turn(change);
  const { files, notes } = await session.undo();
  assert.deepEqual(paths({ files }), ['env/lib/m.py', 'node_modules/p/i.js']);
  assert.match(notes[0], /does not restore ignored files: "env\/lib\/new"/);
  writeFiles(session.root, { '.gitignore': '' });
  await session.turn('rm w/node_modules/q');
  assert.deepEqual(paths(await session.undo()), ['w/node_modules/q']);
});

test('changes come by turn and as a whole, and say what is binary, secret or only a mode', async () => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
  const session = await open({ a: 'one\r\n', bin: '\0', run: '', '.env': 'KEY=1\n', wide: utf16('é\n') });
  await session.turn('printf "two\\r\\n" > a; printf x >> bin; chmod 755 run; echo KEY=2 > .env', write('wide', 'è\n'));
  await session.turn(['read', { path: 'a' }]);
  await session.turn('printf three > a; ln -s a link');
  const { turns, files } = await session.changes();
  assert.deepEqual(
    turns.map((turn) => [turn.turn, paths(turn)]),
    [
      [1, ['.env', 'a', 'bin', 'run', 'wide']],
      [3, ['a', 'link']],
    ],
  );
  const noEnd = '\\ No newline at end of file\n';
  assert.deepEqual(
    files.map(({ path, diff, hidden, newMode }) => [path, hidden ?? (diff || newMode)]),
    [
      ['.env', 'secret'],
      ['a', `@@ -1,1 +1,1 @@\n-one\r\n+three\n${noEnd}`],
      ['bin', 'binary'],
      ['link', `@@ -0,0 +1,1 @@\n+a\n${noEnd}`],
      ['run', '100755'],
      ['wide', '@@ -1,1 +1,1 @@\n-é\n+è\n'],
    ],
  );
  assert.deepEqual(paths(await session.changes({ turnId: turns[1].turnId, path: 'link' })), ['link']);
  assert.deepEqual(paths(await session.changes({ turn: 2 })), []);
  await assert.rejects(session.changes({ turn: 4 }), { code: 'NOT_FOUND', message: /has 3 turns/ });
  await session.undo();
  assert.deepEqual(paths(await session.changes()), paths(turns[0]));
});

test('undo walks back and redo forward, each tells the model, and neither runs during a turn', async () => {
  const session = await open();
  await assert.rejects(session.undo(), { code: 'NOT_FOUND', message: 'There is nothing to undo' });
  await session.turn(write('a', '1'));
  await session.turn(write('a', '2'));
  await assert.rejects(session.undo({ turn: 1 }), { code: 'CONFLICT', message: /changed since: "a"/ });
  await assert.rejects(session.redo({ turn: 1 }), { message: 'Turn 1 is not undone' });
  const seen = [];
  for (const step of ['undo', 'undo', 'redo', 'redo']) seen.push([(await session[step]()).turn, read(session, 'a')]);
  assert.deepEqual(seen.flat(), [2, '1', 1, 'one\n', 1, '1', 2, '2']);
  const { messages } = await host.request('session.get', { sessionId: session.sessionId });
  assert.deepEqual(
    messages.map(({ role, content }) =>
      [role, ...content.match(/I (\w+) .* turn (\d).*\n {2}changed a$/).slice(1)].join(),
    ),
    ['user,undid,2', 'user,undid,1', 'user,redid,1', 'user,redid,2'],
  );
  await session.begin();
  await assert.rejects(session.undo(), { code: 'TURN_OPEN' });
});

test("a user's edit between a turn's calls stays, and in the same file it is a conflict", async () => {
  const session = await open();
  await session.turn('echo 1 >> a', () => writeFiles(session.root, { b: 'mine' }), 'echo 2 >> a');
  await session.undo();
  assert.deepEqual([read(session, 'a'), read(session, 'b')], ['one\n', 'mine']);
  await session.turn('echo 1 >> a; touch c', () => writeFiles(session.root, { a: 'mine' }), 'echo 2 >> a');
  const end = snapshot(session.root);
  await assert.rejects(session.undo(), { code: 'CONFLICT', message: /"a"/ });
  assert.deepEqual(snapshot(session.root), end);
});

test('an ignored file that a tool wrote is followed through commands, and what cannot come back is named', async () => {
  const session = await open({ '.gitignore': 'local\n', local: 'old\n' });
  await session.turn(write('local', 'new\n'), 'echo more >> local; truncate -s 51M big; echo 1 > a');
  const { notes } = await session.undo();
  assert.deepEqual([read(session, 'local'), readdirSync(session.root)], ['old\n', ['.gitignore', 'big', 'local']]);
  assert.match(notes[0], /over 50 MiB: "big"/);

  const gate = gated('true');
  await session.turn(write('local', 'new\n'), async () => {
    const running = session.bash(gate.command);
    await running.printed(/waiting/);
    writeFiles(session.root, { local: 'mine' });
    gate.open();
    await running;
  });
  await assert.rejects(session.undo(), { code: 'CONFLICT', message: /changed since: "local"/ });
});

test('a file that a command moved in from an ignored or outside place is not deleted', async () => {
  const outside = makeTree({ thesis: 'outside' });
  const session = await open({ '.gitignore': '.env\ndata\n', '.env': 'KEY=1', 'data/x': 'x', a: 'a', b: 'b', c: 'c' });
  await until(() => Date.now() > statSync(join(session.root, 'c')).ctimeMs + 50);
  await session.turn(
    `mv .env first; mv data old; mv ${outside}/thesis .; mv a renamed; echo more >> renamed; mv b ${outside}`,
    `mv first env.bak; mv ${outside}/b back; cp -p c copy; echo new > ${outside}/new`,
    `mv ${outside}/new .`,
  );
  const { notes } = await session.undo();
  assert.deepEqual(Object.keys(snapshot(session.root)), '.gitignore a b c env.bak old/ old/x thesis'.split(' '));
  assert.match(notes.join('\n'), /moved here .*: "env.bak", "old\/x", "thesis"/);
});

test('a file that was moved over another is kept beside it', async () => {
  const outside = makeTree({ thesis: 'outside' });
  const session = await open({ '.gitignore': 'local\n', local: 'only copy', a: 'a', b: 'b', c: 'c' });
  await until(() => Date.now() > statSync(join(session.root, 'c')).ctimeMs + 50);
  await session.turn(
    `mv local x; mv x a; sed -i s/only/last/ a; env sh -c 'mv ${outside}/thesis b'; echo new > ${outside}/c; mv ${outside}/c c`,
  );
  const end = snapshot(session.root);
  const { files, notes } = await session.undo();
  assert.deepEqual(
    files.map(({ path }) => `${path.replace(/-\w{8}$/, '')}: ${read(session, path)}`),
    ['a: a', 'a.moved-in: last copy', 'b: b', 'b.moved-in: outside', 'c: c'],
  );
  assert.match(notes.join('\n'), /under a new name: "a.moved-in-/);
  await session.redo();
  assert.deepEqual(snapshot(session.root), end);
});

test('a folder in the place of a file gives up what was moved in, and ignored files in it are a named conflict', async () => {
  const session = await open({ '.gitignore': 'local\n*.log\n', local: 'only copy', a: 'a' });
  await until(() => Date.now() > statSync(join(session.root, 'a')).ctimeMs + 50);
  await session.turn('rm a; mkdir a; mv local a/x');
  const end = snapshot(session.root);
  const { files } = await session.undo();
  assert.deepEqual([read(session, 'a'), read(session, files[1].path)], ['a', 'only copy']);
  await session.redo();
  assert.deepEqual(snapshot(session.root), end);
  await session.undo();
  await session.turn('rm a; mkdir a; echo x > a/x.log');
  await assert.rejects(session.undo(), { code: 'CONFLICT', message: /touched. These are now folders .*: "a"\.$/ });
});

test('a repository that went, and an ignored file that the shell overwrote, are named', async () => {
  const session = await open({ '.gitignore': 'local\n', local: 'old', 'sub/a': 'a' });
  git(join(session.root, 'sub'), 'init', '-q');
  await session.turn('mv sub moved; echo new > local');
  const { notes } = await session.undo();
  assert.match(notes.join('\n'), /ignored files: "local"\.\n.*git's own files: "moved\/.git\/", "sub\/.git\/"/);
});

test('a damaged content refuses the undo, and nothing is written', async () => {
  const session = await open();
  await session.turn('echo 1 > a; echo 2 > b');
  const folder = join(host.dataDir, 'undo/sessions', session.sessionId, '1');
  for (const name of readdirSync(folder))
    if (readFileSync(join(folder, name), 'utf8') === 'two\n') writeFileSync(join(folder, name), 'tw');
  await assert.rejects(session.undo(), { message: /content of "b" is missing or damaged/ });
  assert.equal(read(session, 'a'), '1\n');
});

test('reading stores nothing, nor does UNDERPIN_NO_UNDO, and what is stored goes with its last session', async () => {
  const stored = () =>
    readdirSync(join(host.dataDir, 'undo'), { recursive: true }).filter((path) => path.includes('/'));
  const session = await open();
  const other = await UndoSession.create(host, session.root);
  const start = existsSync(join(host.dataDir, 'undo')) ? stored() : [];
  await session.turn(['grep', { pattern: 'one' }], 'ls -l; cat * | grep -c one 2>/dev/null');
  await session.begin({ env: { PATH: process.env.PATH, UNDERPIN_NO_UNDO: '1' } });
  await session.bash('rm b');
  assert.deepEqual(stored(), start);
  await session.turn('rm a');
  await host.request('session.delete', { sessionId: session.sessionId });
  const added = stored().filter((path) => !start.includes(path));
  assert.ok(added.length > 0 && added.every((path) => path.startsWith('copies/')), String(added));
  await host.request('session.delete', { sessionId: other.sessionId });
  assert.deepEqual(stored(), start);
  assert.equal(host.stderr, '');
});

test('a fork is told of an undo that a kill kept out of the transcript', async () => {
  const session = await open();
  const { sessionId, root } = session;
  await session.turn('rm a');
  const store = new UndoStore({ folder: join(host.dataDir, 'undo'), excluded: [], hasSession: () => true });
  await store.historyOf(sessionId, root).restore('undo', {});
  await store.close();
  const { messages } = await host.request('session.get', await host.request('session.fork', { sessionId }));
  assert.match(messages.at(-1).content, /^I undid /);
});

test('past the limits the oldest turns go, and a turn says what it could not keep', async () => {
  const [root, folder] = [makeTree(), makeTree()];
  const store = new UndoStore({ folder, excluded: [], hasSession: () => true, limits: { bytes: 2500, turns: 3 } });
  const history = store.historyOf('s', root);
  const kept = [];
  for (const [index, bytes] of [1, 1, 1, 1, 1000, 1500, 3000].entries()) {
    const recorder = history.record({ turn: index + 1, turnId: `t${index}` });
    await recorder.beginCommand(() => undefined);
    writeFileSync(join(root, `f${index}`), Buffer.alloc(bytes, index));
    await recorder.endCommand(false);
    await recorder.end(false);
    kept.push((await history.read()).turns.map(({ turn }) => turn).join(''));
  }
  assert.deepEqual(kept, ['1', '12', '123', '234', '345', '6', '67']);
  await assert.rejects(history.restore('undo', { turn: 2 }), { message: /up to turn 5 were dropped/ });
  assert.match((await history.restore('undo', { uncertain: 'include' })).notes[0], /past the limit.*"f6"/);
  await store.close();
  rmSync(folder, { recursive: true });
});

test('folders that a command made read-only come back', {
  skip: process.getuid?.() === 0 && 'needs an ordinary user',
}, async () => {
  const session = await open({ 'd/a': '1' });
  const start = snapshot(session.root);
  await session.turn('echo 2 > d/a; mkdir new; touch new/b; chmod -R a-w .');
  const end = snapshot(session.root);
  await session.undo();
  assert.deepEqual(snapshot(session.root), start);
  await session.redo();
  assert.deepEqual([snapshot(session.root), statSync(session.root).mode & 0o200], [end, 0]);
  await session.undo();
});

test('a command counts as reading only if nothing in it can write', () => {
  const reading = [
    'ls -la src/*.ts',
    'cd a && git log --oneline | head -3',
    "sed -n '1,9p' a",
    'find . -name "*.c" 2>/dev/null',
  ];
  const writing = `cat a > b; cat a >/dev/null2; ls $(rm a); ls & ; sort -o a a; sort -uo a a; sort --outp=a a; uniq a b
    find . -delete; find * -name a; sed -n 1p -i a; sed -n '1w b' a; rg --pre ./x a; git diff --output=a; git checkout .
    git -c core.pager=x log; A=1 ls; ./ls; cat a | tee b; echo "$(rm a)"; cat <<E >a`.split(/; |\n\s+/);
  for (const script of reading) assert.ok(new ReadingCommands().onlyReads(script), script);
  for (const script of writing) assert.ok(!new ReadingCommands().onlyReads(script), script);
  for (const change of ['ls() { rm a; }', 'alias ls=rm', 'true; . ./x', 'PATH=.', 'trap "rm a" DEBUG', 'exec >a']) {
    const shell = new ReadingCommands();
    assert.deepEqual([shell.onlyReads('make .'), shell.onlyReads('ls')], [false, true]);
    assert.deepEqual([shell.onlyReads(change), shell.onlyReads('ls')], [false, false], change);
  }
});
