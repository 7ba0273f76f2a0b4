import assert from 'node:assert/strict';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { profiled } from '../../../../support/profile.js';
import { runEmbedded } from '../../../../support/shell.js';
import { git, makeTree } from '../../../../support/tree.js';
import { filler, onlyOnLinux, openReady } from '../../../../support/workspace.js';

const sessionEnv = { PATH: '/nonexistent', LC_ALL: 'C.UTF-8' };

async function project(t) {
  const root = makeTree({
    '.gitignore': '*.log\nbuild/\n!.shown\n',
    '.hidden': 'needle\n',
    '.shown': 'needle\n',
    'build/out.js': 'needle\n',
    'docs/.rgignore': 'draft\n!kept.log\n',
    'docs/draft': 'needle\n',
    'docs/kept.log': 'needle\n',
    'plain/a.ts': filler(1, 20),
    'plain/deep/b.ts': filler(2, 20),
    'src/blob': 'needle\0',
    'src/hit.ts': 'a needle\n',
    'src/miss.ts': filler(3, 20),
    'vendor/deep/node_modules/m.js': 'needle\n',
    'vendor/deep/trace.log': 'needle\n',
    'links/': '',
  });
  git(root, 'init');
  symlinkSync('../src', join(root, 'links/src'));
  return { root, workspace: await openReady(t, root) };
}

/** A search that has to wait long for the tree walks, so on a busy machine it may take a few tries. */
async function runIndexed(command, root, workspace) {
  for (let tries = 1; ; tries++) {
    const { result, stacks } = await profiled(() => runEmbedded(command, { cwd: root, sessionEnv, workspace }));
    if (/^grep;index;scan/m.test(stacks)) return result;
    assert.ok(tries < 50, `${command} did not use the index`);
    await setTimeout(20);
  }
}

test('the index changes no answer, though the tree lacks files that these searches read', async (t) => {
  const { root, workspace } = await project(t);
  for (const command of [
    'grep -rn needle',
    'grep -Rl needle . --exclude-dir=build',
    'grep -rIi NEEDLE src vendor',
    'grep -r absent_word',
    'rg needle',
    'rg -uuu needle',
    'rg -g "*.log" needle',
    'cd docs; rg needle',
    'rg absent_word',
    'rg -tpy absent_word',
  ]) {
    const walked = await runEmbedded(command, { cwd: root, sessionEnv });
    assert.deepEqual({ command, ...(await runIndexed(command, root, workspace)) }, { command, ...walked });
  }
  const { output } = await runIndexed('grep -rl needle vendor', root, workspace);
  assert.equal(output, 'vendor/deep/node_modules/m.js\nvendor/deep/trace.log\n');
});

test('files that the index rules out are not read', onlyOnLinux, async (t) => {
  const text = filler(1, 20).repeat(2000);
  const root = makeTree({ 'plain/large.ts': text });
  const workspace = await openReady(t, root);
  const readSoFar = () => Number(/^rchar: (\d+)/.exec(readFileSync('/proc/self/io', 'utf8'))[1]);
  const bytesRead = async (options) => {
    const before = readSoFar();
    await runEmbedded('rg needle plain', { cwd: root, sessionEnv, ...options });
    return readSoFar() - before;
  };
  assert.ok((await bytesRead()) >= text.length);
  for (let tries = 1; (await bytesRead({ workspace })) >= text.length; tries++) {
    assert.ok(tries < 50, 'The file was read each time.');
    await setTimeout(20);
  }
});

test('what the same script has just written is found, ignored or not', async (t) => {
  const { root, workspace } = await project(t);
  await runIndexed('grep -r fresh_word', root, workspace);
  const script = `
    echo fresh_word >>plain/a.ts; rg -l fresh_word
    sed -i s/fresh_word/gone/ plain/a.ts; echo fresh_word >plain/deep/new.log; grep -rl fresh_word
    mkdir -p plain/node_modules; echo fresh_word >plain/node_modules/m; rg -l fresh_word
    rm -r plain/node_modules plain/deep/new.log; grep -rl fresh_word`;
  const { output } = await runIndexed(script, root, workspace);
  assert.equal(output, 'plain/a.ts\nplain/deep/new.log\nplain/node_modules/m\n');
});

test('a closed workspace leaves the search to walk', async (t) => {
  const { root, workspace } = await project(t);
  await workspace.close();
  assert.equal(
    (await runEmbedded('rg needle src', { cwd: root, sessionEnv, workspace })).output,
    'src/hit.ts:a needle\n',
  );
});
