// What programs can rely on, whichever system starts them. Each of the test files beside this one picks a system.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { after, test } from 'node:test';
import { createPipe } from '../../../../dist/engines/shell/io/pipe.js';
import { ProgramGroup } from '../../../../dist/engines/shell/programs/program-group.js';
import { Killed, Task } from '../../../../dist/engines/shell/task.js';
import { open, pipeOf, readAll, readLine, run, start, stayAlive } from '../../../support/channels.js';
import { needs } from '../../../support/needs.js';
import { EVASIVE_SCRIPTS, isRunning, openDescriptorCount, ownChildren, until } from '../../../support/processes.js';
import { scaled } from '../../../support/seed.js';
import { makeTree } from '../../../support/tree.js';

const numbers = (count) => Array.from({ length: count }, (_, index) => `${index}\n`).join('');

function makeFifo() {
  const path = `${makeTree()}/fifo`;
  execFileSync('mkfifo', [path]);
  return path;
}

export function testPrograms() {
  stayAlive(after);

  test('a program gets its arguments, environment and folder', async () => {
    const cwd = makeTree();
    const environment = new Map([['A', 'b=c \xc3\xa9']]);
    const argv = ['name', '-c', 'echo "$0|$A|$HOME|$PWD"; exit 7'];
    const { output, status } = await run(argv, {}, { path: '/bin/sh', cwd, environment });
    assert.deepEqual([output, status], [`name|b=c \xc3\xa9||${cwd}\n`, 7]);
  });

  test('death by a signal is status 128 + n', async () => {
    const program = await start(['/bin/sleep', '60']);
    program.signal(15);
    const { status, signal } = await program.exited;
    assert.deepEqual([status, signal], [143, 15]);
  });

  test('a program that cannot start rejects with the reason, with or without a umask', async () => {
    const root = makeTree({ plain: 'echo', text: 'echo' });
    chmodSync(`${root}/text`, 0o755);
    const codes = { missing: 'ENOENT', plain: 'EACCES', '.': 'EACCES', text: 'ENOEXEC', 'plain/x': 'ENOTDIR' };
    for (const umask of [undefined, 0o77]) {
      for (const [name, code] of Object.entries(codes)) {
        await assert.rejects(start([`${root}/${name}`], {}, { umask }), { code });
      }
    }
    await assert.rejects(run(['/usr/bin/true', 'x'.repeat(3_000_000)]), { code: 'E2BIG' });
  });

  test('a program leads its own session, with no signal ignored or blocked', needs('/proc'), async () => {
    const { output } = await run(['/bin/cat', '/proc/self/stat', '/proc/self/status']);
    const [pid, , , , group, session] = output.split(' ');
    assert.deepEqual([group, session], [pid, pid]);
    assert.match(output, /SigBlk:\t0+\nSigIgn:\t0+\n/);
  });

  test('an attached program stays in this group', needs('/proc'), async () => {
    const { output } = await run(['/bin/cat', '/proc/self/stat'], {}, { attached: true });
    assert.equal(output.split(' ')[4], readFileSync('/proc/self/stat', 'latin1').split(') ')[1].split(' ')[2]);
  });

  test('a umask, limits and ignored signals reach the program alone', needs('/proc'), async () => {
    const ours = () => readFileSync('/proc/self/limits', 'latin1') + process.umask();
    const before = ours();
    const settings = { path: '/bin/bash', umask: 0o27, limits: ['-S -n 64', '-S -f 100'], ignoredSignals: [2] };
    const { output } = await run(['name', '-c', 'echo $0; umask; ulimit -n; ulimit -f; trap -p INT'], {}, settings);
    assert.equal(output, "name\n0027\n64\n100\ntrap -- '' SIGINT\n");
    assert.equal(ours(), before);
  });

  test('each descriptor arrives at its number, whatever its number is here', async () => {
    const slots = Array.from({ length: 40 }, (_, index) => 42 - index);
    const root = makeTree(Object.fromEntries(slots.map((slot) => [slot, `${slot}\n`])));
    const channels = {};
    for (const slot of slots) channels[slot] = await open(`${root}/${slot}`, 'read');
    const { output } = await run(['/bin/cat', ...slots.map((slot) => `/dev/fd/${slot}`)], channels);
    for (const slot of slots) channels[slot].release();
    assert.equal(output, `${slots.join('\n')}\n`);
  });

  test('output and errors keep their order, and can all be taken once the program has ended', async () => {
    const { reader, writer } = createPipe();
    writer.put(Buffer.from('0'));
    await (await start('printf 1; printf 2 >&2; printf 3', { 1: writer, 2: writer })).exited;
    writer.put(Buffer.from('4'));
    assert.equal(String(reader.take()), '01234');
    assert.equal(reader.take(), undefined);
    writer.release();
    assert.equal(await readAll(reader), '');
  });

  test("a program's output comes after all that a full pipe held", async () => {
    const text = numbers(50_000);
    const { reader, writer } = createPipe(Buffer.from(text));
    const starting = start('echo end', { 1: writer });
    writer.release();
    assert.equal(await readAll(reader), `${text}end\n`);
    await (await starting).exited;
  });

  test('input of any size reaches a program whole', async () => {
    const text = numbers(200_000);
    const input = pipeOf(text);
    assert.equal((await run(['/bin/cat'], { 0: input })).output, text);
    input.release();
  });

  test('a program swallows no input that it does not read', async () => {
    const text = numbers(100_000);
    const input = pipeOf(text);
    assert.equal(await readLine(input), '0\n');
    await run(['/usr/bin/true'], { 0: input });
    assert.equal(await readLine(input), '1\n');
    assert.equal((await run('read a; echo $a', { 0: input })).output, '2\n');
    assert.equal(await readAll(input), text.slice(6));
  });

  test('input that comes later reaches a waiting program', async () => {
    const { reader, writer } = createPipe();
    const output = createPipe();
    const program = await start(['/bin/cat'], { 0: reader, 1: output.writer });
    for (const line of ['a\n', 'b\n']) {
      writer.put(Buffer.from(line));
      assert.equal(await readLine(output.reader), line);
    }
    for (const channel of [reader, writer, output.reader, output.writer]) channel.release();
    assert.equal((await program.exited).status, 0);
  });

  test('a file shares its offset with programs', async () => {
    const root = makeTree({ in: 'a\nb\nc\nd\ne\n' });
    const [input, output] = [await open(`${root}/in`, 'read'), await open(`${root}/out`, 'write')];
    for (let round = 0; round < 2; round++) {
      output.put(input.takeThrough(10));
      await run('read a; echo "<$a>"', { 0: input, 1: output });
    }
    output.put(input.take());
    input.giveBack(1);
    output.put(input.take());
    input.release();
    output.release();
    assert.equal(readFileSync(`${root}/out`, 'utf8'), 'a\n<b>\nc\n<d>\ne\n\n');
  });

  test('endAll ends the processes that hide or resist, and no others', async () => {
    const [group, other] = [new ProgramGroup(), new ProgramGroup()];
    const bystander = await start(['/bin/sleep', '60'], {}, { group: other });
    const { reader, writer } = createPipe();
    const pids = [];
    for (const script of EVASIVE_SCRIPTS) {
      await start(script, { 1: writer }, { group });
      pids.push(Number(await readLine(reader)));
    }
    assert.deepEqual(pids.filter(isRunning), pids);
    await group.endAll();
    assert.deepEqual(pids.filter(isRunning), []);
    assert.ok(isRunning(bystander.pid));
    await other.endAll();
    writer.release();
    await readAll(reader);
  });

  test('endAll lets a program handle SIGTERM, and stops one that was about to start', async () => {
    const group = new ProgramGroup();
    const { reader, writer } = createPipe();
    const program = await start('trap "exit 9" TERM; sleep 60 & echo; wait', { 1: writer }, { group });
    await readLine(reader);
    const late = assert.rejects(start(['/bin/sleep', '60'], {}, { group }), { code: 'ECANCELED' });
    await group.endAll();
    assert.equal((await program.exited).status, 9);
    await late;
    writer.release();
    await readAll(reader);
  });

  test('programs leave no descriptor or zombie behind', async () => {
    const before = openDescriptorCount();
    for (let round = 0; round < scaled(5); round++) {
      const input = pipeOf('x'.repeat(100_000));
      await run(['/usr/bin/true'], { 0: input });
      await assert.rejects(run(['/missing'], { 0: input }));
      input.release();
    }
    await until(() => openDescriptorCount() <= before);
    assert.deepEqual(ownChildren(), []);
  });
}

export function testRealPipes() {
  test('a pipe can be opened as /dev/stdin, even after its writer has gone', async () => {
    const input = pipeOf('hi\n');
    assert.equal((await run(['/bin/cat', '/dev/stdin'], { 0: input })).output, 'hi\n');
    input.release();
  });

  test('two programs share one pipe, and the writer gets SIGPIPE when the reader has gone', async () => {
    const { reader, writer } = createPipe();
    const yes = await start(['/usr/bin/yes'], { 1: writer });
    assert.equal((await run('head -n 1', { 0: reader })).output, 'y\n');
    reader.release();
    assert.equal((await yes.exited).signal, 13);
    assert.throws(() => writer.put(Buffer.from('x')), { code: 'EPIPE' });
    writer.release();
  });

  test('a program starts while another writer waits on a pipe that it inherits', async () => {
    const { reader, writer } = createPipe();
    const full = writer.put(Buffer.alloc(300_000));
    assert.equal((await run('head -c 300000 | wc -c', { 0: reader, 3: writer })).output, '300000\n');
    await full;
    reader.release();
    writer.release();
  });

  test('no program sees O_NONBLOCK, although this process uses the same ends', needs('/proc'), async () => {
    const { reader, writer } = createPipe();
    const fifo = await open(makeFifo(), 'readWrite');
    await run(['/usr/bin/true'], { 3: reader, 4: writer });
    for (const channel of [reader, fifo]) {
      assert.equal(channel.take(), undefined);
      channel.readable();
    }
    writer.put(Buffer.from('x'));
    const { output } = await run('cd /proc/$$/fdinfo; grep flags 3 4 5', { 3: reader, 4: writer, 5: fifo });
    const blocking = output.match(/\d{2,}$/gm).map((flags) => (Number.parseInt(flags, 8) & 0o4000) === 0);
    assert.deepEqual(blocking, [true, true, true]);
    for (const channel of [reader, writer, fifo]) channel.release();
  });

  test('opening a FIFO waits for its other side, even one that writes nothing', async () => {
    const path = makeFifo();
    const reading = open(path, 'read').then(readAll);
    await run(`: > ${path}`);
    assert.equal(await reading, '');

    const [reader, writer] = await Promise.all([open(path, 'read'), open(path, 'write')]);
    writer.put(Buffer.from('text'));
    writer.release();
    assert.equal((await run(['/bin/cat'], { 0: reader })).output, 'text');
    reader.release();
  });

  test('waiting FIFOs leave the thread pool free, and can be cancelled', async () => {
    const [unread, unwritten] = [makeFifo(), makeFifo()];
    const task = new Task();
    const waits = Array.from({ length: 5 }, () => [open(unread, 'write', { task }), open(unwritten, 'read', { task })]);
    const outcomes = Promise.allSettled(waits.flat());
    assert.equal((await stat(unread)).isFIFO(), true);
    task.kill();
    for (const { reason } of await outcomes) assert.ok(reason instanceof Killed);
    assert.deepEqual(ownChildren(), []);
  });
}
