// Whose change it is, when a user, an editor, a job or another session writes during a command.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  copyFileSync,
  existsSync,
  mkdtempSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { before, test } from 'node:test';
import { workMeter } from '../../../../dist/base/os/processes/process-table.js';
import { UNDISTURBED } from '../../../support/hide-processes.js';
import { Host } from '../../../support/host.js';
import { needs } from '../../../support/needs.js';
import { listProcesses, until } from '../../../support/processes.js';
import { git, makeTree, writeFiles } from '../../../support/tree.js';
import { gated, paths, read, snapshot, UndoSession, write } from './rig.js';

let host;
before(async () => {
  host = await Host.start({ flags: UNDISTURBED });
});

const open = (files = { a: 'one\n', b: 'two\n' }) => UndoSession.create(host, makeTree(files));

/** Runs a turn whose command prints `waiting`, and goes on once `meanwhile` has acted. */
async function interrupted(session, { command, open }, meanwhile) {
  await session.begin();
  const running = session.bash(command);
  await running.printed(/waiting/);
  await meanwhile();
  open();
  await running;
  await session.end();
}

/** Like `gated`, for a program that takes a step every 5 ms until then. */
function repeating(step) {
  const gate = join(makeTree(), 'gate');
  const script = `let n = 0; console.log("wait" + "ing");
    setInterval(() => { if (fs.existsSync("${gate}")) process.exit(); n++; ${step} }, 5)`;
  return { command: `node -e '${script}'`, open: () => writeFileSync(gate, '') };
}

test('what a user saves while only the shell is at work is left out of the turn, and named', async () => {
  const session = await open({ a: 'one\n', b: 'two\n', c: '' });
  await interrupted(session, gated('echo own > own; rm c'), () => {
    writeFiles(session.root, { a: 'my edit\n', 'mine/new': 'my file\n' });
    rmSync(join(session.root, 'b'));
  });
  const { files, notes } = await session.undo();
  const saved = [read(session, 'a'), read(session, 'mine/new'), existsSync(join(session.root, 'b'))];
  assert.deepEqual(
    [paths({ files }), saved],
    [
      ['c', 'own'],
      ['my edit\n', 'my file\n', false],
    ],
  );
  assert.match(notes[0], /^Someone else changed these .*: "a", "b", "mine\/new"/);
});

test('what a user saves while a program writes no file is never reverted unasked', needs('/proc', 'sh'), async () => {
  const text = 'my edit\n'.repeat(20);
  const steps = { computing: 'for (let i = 0; i < 1e6; i++);', printing: 'console.log("x".repeat(999))' };
  // Where pages are not counted, output cannot be told from a file.
  if (!workMeter().countsPagesIn(makeTree())) delete steps.printing;
  for (const [name, step] of Object.entries(steps)) {
    const session = await open();
    const program = repeating(step);
    await interrupted(session, { ...program, command: `echo own > own; ${program.command}` }, async () => {
      await session.changes();
      writeFiles(session.root, { a: text, 'mine/new': text });
      await session.changes();
    });
    await assert.rejects(session.undo(), { code: 'CONFLICT', message: /while `echo own.*: "a", "mine\/new"\./ }, name);
    assert.deepEqual(paths(await session.undo({ uncertain: 'skip' })), ['own'], name);
    assert.deepEqual([read(session, 'a'), read(session, 'mine/new')], [text, text], name);
  }
});

test('nor is what they delete while it sleeps', needs('/proc', 'sh'), async () => {
  const [session, { pipe, open: wake }] = [await open(), gated()];
  await session.begin();
  const running = session.bash(`echo own > own; env sh -c 'echo waiting $$; read line < ${pipe}'`);
  const [, pid] = await running.printed(/waiting (\d+)\n/);
  await until(() => listProcesses([pid])[0].state === 'S');
  // Each request for the changes takes a sample, so the deletion shares none with the program's start or end.
  for (const act of [() => {}, () => writeFiles(session.root, { a: 'mine' }), () => rmSync(join(session.root, 'b'))]) {
    act();
    await session.changes();
  }
  wake();
  await running;
  await session.end();
  await assert.rejects(session.undo(), { code: 'CONFLICT', message: /while `echo own.*"b"\./ });
});

/** It counts as an editor since it has a terminal in the folder. It runs each line that it is given, and then answers. */
const EDITOR = `import os, sys
orders = os.fdopen(os.dup(0))
os.dup2(os.openpty()[1], 0)
log = open(sys.argv[1], "w", buffering=1)
def save():
  with open("a", "w") as file: file.write(os.urandom(9).hex())
print(flush=True)
for order in orders:
  exec(order)
  print(flush=True)`;
const SAVES = {
  plainly: 'save()',
  'with a line in its log': 'save(); print("saved", file=log)',
  'among many other writes': '[(log.write("x" * 5000), save() if n == 9 else os.sched_yield()) for n in range(20)]',
  'just before it quits': 'save(); print(flush=True); os._exit(0)',
};

for (const [volume, folder] of [['the disk', makeTree()], ...(existsSync('/dev/shm') ? [['tmpfs', '/dev/shm']] : [])]) {
  test(`on ${volume}, an editor's save is not taken for a generator's`, needs('/proc', 'python3'), async (t) => {
    const root = mkdtempSync(join(folder, 'underpin-test-'));
    t.after(() => rmSync(root, { recursive: true }));
    writeFiles(root, { a: 'one\n' });
    const session = await UndoSession.create(host, root);
    const editor = spawn('python3', ['-c', EDITOR, join(makeTree(), 'log')], { cwd: root });
    t.after(() => editor.kill());
    await once(editor.stdout, 'data');
    const order = (line) => editor.stdin.write(`${line}\n`) && once(editor.stdout, 'data');
    let turn = 0;
    const generate = (meanwhile) =>
      interrupted(session, repeating(`fs.writeFileSync("out${++turn}-" + n, "x".repeat(99))`), async () => {
        await until(() => existsSync(join(root, `out${turn}-3`)));
        await meanwhile();
      });

    for (const [name, save] of Object.entries(SAVES)) {
      const old = read(session, 'a');
      await generate(async () => {
        // A person presses keys before they save, and a sample comes in between.
        await session.changes();
        await order('pass');
        writeFiles(root, { other: name });
        await session.changes();
        await order(save);
      });
      // The save is uncertain, or known to be the editor's if the generator happened to be idle. Either way it stays.
      const saved = read(session, 'a');
      const { notes } = await session.undo({ uncertain: 'skip' });
      assert.deepEqual([saved === old, read(session, 'a')], [false, saved], name);
      assert.match(notes.join('\n'), /^(Left as they are|Someone else .*): "a"/m, name);
      if (name !== 'plainly') continue;
      // One that is only open is no reason to ask.
      const start = snapshot(root);
      await generate(() => {});
      await session.undo();
      assert.deepEqual(snapshot(root), start);
    }
  });
}

test('nor is that of one which slept until it saved and quit', needs('/proc', 'sh'), async (t) => {
  const [session, vim] = [await open(), join(makeTree(), 'vim')];
  copyFileSync('/bin/sh', vim);
  const editor = spawn(vim, ['-c', 'echo; read key; echo mine > a'], { cwd: session.root, argv0: 'sh' });
  t.after(() => editor.kill());
  await once(editor.stdout, 'data');
  await interrupted(session, repeating('fs.writeFileSync("out" + n, "x".repeat(99))'), async () => {
    await session.changes();
    editor.stdin.end('\n');
    await once(editor, 'exit');
  });
  await session.undo({ uncertain: 'skip' });
  assert.equal(read(session, 'a'), 'mine\n');
});

test('a script that appends is undone with no question, however often it has run', needs('/proc'), async () => {
  const session = await open({ a: '' });
  // A page that is still dirty is not counted again.
  for (const text of ['x', 'xx', 'xxx']) {
    await interrupted(session, repeating('if (n === 1) fs.appendFileSync("a", "x")'), async () => {
      // The counts of a program that has ended are unknown, so its end must not share a sample with the write.
      await until(() => read(session, 'a') === text && Date.now() > statSync(join(session.root, 'a')).ctimeMs + 40);
      await session.changes();
    });
  }
  for (const text of ['xx', 'x', '']) {
    await session.undo();
    assert.equal(read(session, 'a'), text);
  }
});

test('a file that a user and a command both changed is a conflict, whoever came first', async () => {
  const session = await open();
  const gate = gated('echo last >> b');
  await interrupted(session, { ...gate, command: `echo first >> a; ${gate.command}` }, async () => {
    await until(() => Date.now() > statSync(join(session.root, 'a')).ctimeMs + 20);
    for (const name of 'ab') appendFileSync(join(session.root, name), 'mine\n');
  });
  await assert.rejects(session.undo(), { code: 'CONFLICT', message: /while `echo first.*: "a", "b"\./ });
});

test("whatever a command's builtins and programs change is undone with no question", needs('sh'), async () => {
  const session = await open({ a: 'one\n', b: 'two\n', 'd/c': 'three\n', 'd/e/f': 'four\n' });
  git(session.root, 'init', '-q');
  git(session.root, 'add', '.');
  for (const [link, target] of [
    ['toA', 'a'],
    ['toD', 'd'],
    ['toNew', 'new'],
  ])
    symlinkSync(target, join(session.root, link));
  const start = snapshot(session.root);
  const generator = `let n = 0; fs.rmSync("d", { recursive: true }); fs.mkdirSync("out");
    setInterval(() => n++ < 30 ? fs.writeFileSync("out/" + n, "x" + n) : process.exit(), 5)`;
  const commands = [
    'sed -i.bak s/o/0/ a b; find d -name f -delete; mktemp -p . >/dev/null; touch t; mkdir -p m/n; sort -o s a',
    'echo x > toA; echo x > toNew; cd toD; echo x | tee c e/g; cd ..; cp -r d d2; echo x > d2/c; mv d2 d3',
    'cp b toA; cp -P toA copied; rm toD; for i in 1 2 3; do echo $i >> b; done',
    'ln b twin; echo more >> twin',
    `node -e 'fs.appendFileSync("a", "x"); fs.unlinkSync("b"); fs.chmodSync("d/c", 0o700)'; echo y >> a`,
    'git mv d moved; git mv a renamed; git reset -q',
    `node -e '${generator}'`,
  ];
  // An open page asks for the changes all the time.
  let isDone = false;
  const asking = (async () => {
    while (!isDone) await session.changes({ diffs: false });
  })();
  try {
    for (const command of commands) {
      const [{ isError }] = await session.turn(command);
      await session.undo();
      assert.deepEqual([isError, snapshot(session.root)], [false, start], command);
    }
  } finally {
    isDone = true;
    await asking;
  }
});

test("another session's write is never this command's, and its command's changes need a choice", async () => {
  const session = await open();
  const other = await UndoSession.create(host, session.root);
  const gate = gated('echo own > own');
  await session.begin();
  const running = session.bash(gate.command);
  await running.printed(/waiting/);
  await other.turn(write('a', 'theirs'));
  await other.turn('echo theirs > b');
  gate.open();
  await running;
  await session.end();
  const { files } = await session.changes();
  assert.deepEqual(
    files.map(({ path, isUncertain }) => [path, isUncertain]),
    [
      ['b', true],
      ['own', undefined],
    ],
  );
  await assert.rejects(session.undo(), { code: 'CONFLICT', message: /may not be this turn's: "b"/ });
  assert.deepEqual(paths(await session.undo({ uncertain: 'skip' })), ['own']);
  assert.equal(read(session, 'b'), 'theirs\n');
  assert.deepEqual(paths(await other.undo({ uncertain: 'include' })), ['b']);
  assert.deepEqual(paths(await session.redo()), ['own']);
  assert.deepEqual([read(session, 'a'), read(session, 'b')], ['theirs', 'two\n']);
});

test("a background job's changes belong to the turn that started it, until that ends", async () => {
  const session = await open();
  const later = gated();
  const gate = gated(`echo job > a; cat ${later.pipe}; echo job > late; exec sleep 600`);
  const hasWritten = async () => {
    gate.open();
    await until(() => read(session, 'a') === 'job\n');
  };
  await session.turn(['bash', { command: gate.command, background: true }], hasWritten);
  const { files, notes } = await session.changes();
  assert.deepEqual([paths({ files }), files[0].isUncertain], [['a'], true]);
  assert.match(notes.join(), /job outlasted the turn/);
  await session.turn(
    `echo > ${later.pipe}; until [ -e late ]; do sleep 0.01; done; echo 1 > c`,
    () => writeFiles(session.root, { b: 'mine' }),
    ['job', { id: 1, action: 'stop' }],
  );
  assert.deepEqual(paths(await session.undo()), ['c']);
});
