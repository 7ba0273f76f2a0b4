// Which other processes may have written a file. The counts are given, since real ones vary with the load and the file system.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, copyFileSync, ftruncateSync, futimesSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ProcessSamples } from '../../../../dist/engines/isolation/undo/process-samples.js';
import { Rivals } from '../../../../dist/engines/isolation/undo/rivals.js';
import { needs } from '../../../support/needs.js';
import { makeTree } from '../../../support/tree.js';

const FILE = { bytes: 2000, state: { size: 2000 } };
const PAGE = 4096;
const CHATTER = Array(9).fill([300, PAGE]);

/** Each sample is `[written, dirtied]`. Those in `now` were taken when the file changed, and `earlier` before. */
function isSuspect(stake, now, { earlier = [], countsPages = true, isGraphical = false } = {}) {
  const workOf = ([written, dirtied]) => ({ pid: 1, stake, written, dirtied, cpuMs: 1, spanMs: 20 });
  const around = now.map(workOf);
  const all = [...earlier.map(workOf), ...around];
  const rivals = new Rivals({
    workOf: () => all,
    spanMs: all.length * 20,
    countsPages,
    actsLikeEditor: () => isGraphical,
  });
  rivals.note(FILE, around);
  return rivals.mayHaveSaved(around, FILE) || around.some((work) => rivals.mayHaveWritten(work, FILE));
}

for (const [expected, name, ...facts] of [
  [true, 'an editor that wrote enough', 'editor', [[9000, PAGE]]],
  [true, 'an editor that is always writing files', 'editor', [[9000, PAGE]], { earlier: CHATTER }],
  [true, 'an editor whose save is split between samples', 'editor', Array.of([0, PAGE], [1500, 0], [500, 0])],
  [true, 'an editor that has quit', 'editor', [[Number.NaN, Number.NaN]]],
  [true, 'an editor that wrote enough where no page is counted', 'editor', [[9000, 0]], { countsPages: false }],
  [false, 'an editor that only drew its screen', 'editor', [[9000, 0]]],
  [false, 'an editor that only logged a line', 'editor', [[80, 2 * PAGE]]],
  [true, 'a launcher that wrote the file and woke a thread', 'launcher', [[2008, PAGE]]],
  [false, 'a launcher that is always logging', 'launcher', [[2008, PAGE]], { earlier: CHATTER }],
  [true, 'a script in the folder that wrote little more', 'program', [[2050, PAGE]]],
  [false, 'a server in the folder that wrote much more', 'program', [[90_000, 20 * PAGE]]],
  [true, 'any process that wrote just that much', undefined, [[2000, PAGE]]],
  [false, 'one that wrote another amount', undefined, [[2500, PAGE]]],
  [false, 'one that writes at other times too', undefined, [[2000, PAGE]], { earlier: CHATTER }],
  [true, 'a graphical program that wrote enough', undefined, [[9000, PAGE]], { isGraphical: true }],
  [true, 'one that logs all the time', undefined, [[9000, PAGE]], { isGraphical: true, earlier: CHATTER }],
  [true, 'one that was given the file to open', 'program', [[9000, PAGE]], { isGraphical: true }],
  [false, 'one that only drew its window', 'program', [[9000, 0]], { isGraphical: true, countsPages: false }],
  [false, 'one that only logged a line', undefined, [[80, PAGE]], { isGraphical: true }],
  [true, 'another host at work in the folder', 'agent', [[9000, PAGE]], { earlier: CHATTER }],
]) {
  test(`${name} is ${expected ? 'a' : 'no'} suspect`, () => assert.equal(isSuspect(...facts), expected));
}

test('a line that was added to a file with dirty pages is in doubt only if another process may have added it', () => {
  const isRival = (stake, [written, dirtied], times = 1) => {
    const all = Array(times).fill({ pid: 1, stake, written, dirtied, spanMs: 20 });
    return new Rivals({ workOf: () => all, spanMs: 200 }).mayHaveRewritten(all[0], { ...FILE, bytes: 10 });
  };
  assert.ok(isRival(undefined, [2500, PAGE], 9), 'an unknown editor that saved');
  assert.ok(isRival('editor', [50, 0]), 'a shell on a terminal');
  assert.ok(!isRival('editor', [50, 0], 9), 'an editor that is always drawing');
  assert.ok(!isRival('program', [80, PAGE]), 'a server that logged a line');
});

test("a graphical program's save puts a rename in doubt, and a write to its mapped counters does not", () => {
  const rivals = new Rivals({ actsLikeEditor: () => true });
  assert.ok(rivals.wasSaving({ pid: 1, written: 9000, dirtied: PAGE }));
  assert.ok(!rivals.wasSaving({ pid: 1, written: 0, dirtied: PAGE }));
});

test('a program acts like an editor if it has a window, and no store in use', needs('/proc', 'sh'), async () => {
  const [root, outside] = [makeTree(), makeTree()];
  const samples = ProcessSamples.since(Date.now(), root);
  samples.take({ pids: new Set(), marks: new Map() });

  /** Starts a shell that has `library` mapped, since that is its own name, and holds one file open. */
  async function actsLikeEditor(library, { folder = outside, flags = 'w+', size = 1e6, hoursOld = 0, isDeleted } = {}) {
    const [program, path] = [join(makeTree(), library), join(folder, 'held')];
    copyFileSync('/bin/sh', program);
    const [held, time] = [openSync(path, flags), new Date(Date.now() - hoursOld * 3_600_000)];
    ftruncateSync(held, size);
    futimesSync(held, time, time);
    if (isDeleted) rmSync(path);
    const child = spawn(program, ['-c', 'echo; read key'], { argv0: 'sh', stdio: ['pipe', 'pipe', 'ignore', held] });
    closeSync(held);
    await once(child.stdout, 'data');
    const answer = samples.actsLikeEditor({ pid: child.pid, round: 0 });
    child.stdin.end();
    await once(child, 'exit');
    return answer;
  }

  // Where pages are not counted, writing a store does not look like a save.
  const withStore = !samples.countsPages;
  for (const [expected, name, ...facts] of [
    [true, 'on X11, with a lock', 'libXcursor.so.1.0.2', { size: 80 }],
    [true, "on Wayland, with the JVM's counters", 'libwayland-cursor.so.0', { size: 32_768 }],
    [true, 'with a long log', 'libxcb-cursor.so.0', { flags: 'w' }],
    [true, 'with a cache that it filled long ago', 'libXcursor.so.1', { hoursOld: 1 }],
    [true, 'with a document in the folder', 'libXcursor.so.1', { folder: root }],
    [false, 'headless', 'libX11.so.6', { size: 0 }],
    [withStore, 'a browser with a database', 'libXcursor.so.1'],
    [withStore, 'a terminal with its scrollback', 'libXcursor.so.1', { isDeleted: true }],
  ])
    assert.equal(await actsLikeEditor(...facts), expected, name);
});
