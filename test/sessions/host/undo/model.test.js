// Seeded turns of tools, builtins and programs, with a user's edits between them. Each list of changes, undo and redo is
// compared with what copies of the tree say that it must be.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { UNDISTURBED } from '../../../support/hide-processes.js';
import { Host } from '../../../support/host.js';
import { needs, test } from '../../../support/needs.js';
import { checkProperty } from '../../../support/property.js';
import { git, makeTree } from '../../../support/tree.js';
import { snapshot, UndoSession } from './rig.js';

const FILES = {
  a: 'one\n',
  b: 'two\r\n',
  'd/a': 'three',
  'd/e/a': '\0four',
  'd/e/b': '',
  'g h': 'five\n',
  'empty/': '',
};
const path = fc.constantFrom('a', 'b', 'c', 'd', 'd/a', 'd/b', 'd/e', 'd/e/a', 'd/e/b', 'c/a', 'g h', 'empty');
const text = fc.constantFrom('x', 'y', 'z');
const script = fc
  .tuple(fc.nat(9), path, path, text, fc.constantFrom('700', '750', '755', '777'))
  .map(
    ([kind, one, other, word, mode]) =>
      [
        `echo ${word} > '${one}'`,
        `echo ${word} >> '${one}'`,
        `rm -rf '${one}'`,
        `mkdir -p '${one}'`,
        `mv -f '${one}' '${other}'`,
        `cp -R '${one}' '${other}'`,
        `chmod ${mode} '${one}'`,
        `ln -sfn '${other}' '${one}'`,
        `rm -rf '${one}'; mkdir -p '${one}'; echo ${word} > '${one}/a'`,
        `rm -rf '${one}'; printf ${word} > '${one}'`,
      ][kind],
  );
const call = fc.oneof(
  script,
  script.map((command) => `env sh -c "${command}"`),
  fc.record({ path, content: text }).map((args) => ['write', args]),
  fc.record({ path, edits: fc.constant([{ oldText: 'o', newText: '0' }]) }).map((args) => ['edit', args]),
);
const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ calls: fc.array(call, { minLength: 1, maxLength: 3 }) }) },
  { weight: 2, arbitrary: fc.record({ user: script }) },
  { weight: 4, arbitrary: fc.record({ toggle: fc.nat(3) }) },
);

const isFile = (name) => !name.endsWith('/');
const filesOf = (tree) => Object.fromEntries(Object.entries(tree).filter(([name]) => isFile(name)));
const changedFiles = (from, to) =>
  Object.keys({ ...from, ...to })
    .filter((name) => isFile(name) && from[name] !== to[name])
    .sort();

/** The files after going from one copy to the other in the present tree, and those that forbid it. */
function predict(present, from, to) {
  const files = filesOf(present);
  const wanted = changedFiles(from, to).filter((name) => present[name] !== to[name]);
  for (const name of wanted) {
    if (to[name] === undefined) delete files[name];
    else files[name] = to[name];
  }
  const isBlocked = (name) =>
    to[name] && Object.keys(files).some((other) => other.startsWith(`${name}/`) || name.startsWith(`${other}/`));
  return { files, conflicts: wanted.filter((name) => present[name] !== from[name] || isBlocked(name)) };
}

async function toggle(session, turn) {
  const present = snapshot(session.root);
  const [from, to] = turn.isUndone ? [turn.before, turn.after] : [turn.after, turn.before];
  const { files, conflicts } = predict(present, from, to);
  const attempt = session[turn.isUndone ? 'redo' : 'undo']({ turn: turn.number });
  if (conflicts.length > 0) {
    await assert.rejects(attempt, ({ code, message }) => {
      assert.equal(code, 'CONFLICT', message);
      for (const name of conflicts) assert.ok(message.includes(`"${name}"`), `${name}: ${message}`);
      return true;
    });
    return assert.deepEqual(snapshot(session.root), present);
  }
  await attempt;
  turn.isUndone = !turn.isUndone;
  assert.deepEqual(filesOf(snapshot(session.root)), files);
  if (JSON.stringify(present) === JSON.stringify(from)) assert.deepEqual(snapshot(session.root), to);
}

test('undo and redo agree with copies of the tree', needs('sh'), async () => {
  const host = await Host.start({ flags: UNDISTURBED });
  const run = async (isRepository, steps) => {
    const root = makeTree(FILES);
    if (isRepository) git(root, 'init', '-q');
    const session = await UndoSession.create(host, root);
    const turns = [];
    let number = 0;
    for (const { calls, user, toggle: back } of steps) {
      if (user) spawnSync('sh', ['-c', user], { cwd: root });
      if (back !== undefined && turns.length > 0) await toggle(session, turns.at(-1 - (back % turns.length)));
      if (!calls) continue;
      const before = snapshot(root);
      await session.turn(...calls);
      const turn = { number: ++number, before, after: snapshot(root), isUndone: false };
      const { files } = await session.changes({ turn: number });
      assert.deepEqual(
        files.map((file) => file.path),
        changedFiles(before, turn.after),
      );
      if (JSON.stringify(before) !== JSON.stringify(turn.after)) turns.push(turn);
    }
    await host.request('session.delete', { sessionId: session.sessionId });
  };
  await checkProperty(fc.asyncProperty(fc.boolean(), fc.array(step, { minLength: 14, maxLength: 24 }), run), 5);
  assert.equal(host.stderr, '');
});
