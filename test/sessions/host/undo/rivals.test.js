// Which other processes may have written a file. The counts are given, since real ones vary with the load and the file system.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Rivals } from '../../../../dist/engines/isolation/undo/rivals.js';

const FILE = { bytes: 2000, state: { size: 2000 } };
const PAGE = 4096;
const CHATTER = Array(9).fill([300, PAGE]);

/** Each sample is `[written, dirtied]`. Those in `now` were taken when the file changed, and `earlier` before. */
function isSuspect(stake, now, { earlier = [], countsPages = true } = {}) {
  const workOf = ([written, dirtied]) => ({ pid: 1, stake, written, dirtied, cpuMs: 1, spanMs: 20 });
  const around = now.map(workOf);
  const all = [...earlier.map(workOf), ...around];
  const rivals = new Rivals({ workOf: () => all, spanMs: all.length * 20, countsPages });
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
