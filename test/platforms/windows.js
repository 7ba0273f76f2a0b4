// What only Windows can show, through the package's public entries. It needs `npm.cmd` on PATH.
//   node [--test-name-pattern=NAME] windows.js
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { astEdit, executeShell, IsoBackendKind, isolate, openWorkspace, Process, PtySession, Shell } from 'underpin';
import { openToolbox } from 'underpin/tools';
import { profiled } from '../support/profile.js';

assert.equal(process.platform, 'win32');
const bin = join(dirname(createRequire(import.meta.url).resolve('underpin/package.json')), 'bin', 'underpin.js');
const scratch = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), 'windows-')));
const system32 = join(process.env.SystemRoot, 'System32');
Object.assign(process.env, { UNDERPIN_MODEL: 'none', LOCALAPPDATA: join(scratch, 'data') });
/** With neither bash nor GNU's programs. */
const PATH = [dirname(process.execPath), system32].join(';');

const PRINT_ARGUMENTS = 'console.log(JSON.stringify(process.argv.slice(2)))';
/** Starts a child that starts a grandchild and ends, so that no chain of parents leads to that. */
const ORPHAN = `const { spawn } = require('node:child_process');
const level = Number(process.argv[2] ?? 0);
if (level < 2) spawn(process.execPath, [__filename, level + 1], { detached: true, stdio: 'ignore' }).unref();
else require('node:fs').writeFileSync('orphan.pid', String(process.pid));
if (level !== 1) setTimeout(() => {}, 120_000);`;

/** A new folder, with a space and an accent in its name. */
function tree(files = {}) {
  const root = fs.mkdtempSync(join(scratch, 'é x'));
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), text);
  }
  return root;
}

const read = (root, path) => fs.readFileSync(join(root, path), 'utf8');
const slashed = (path) => path.replaceAll('\\', '/');
const asInGitBash = (path) => `/${path[0].toLowerCase()}${slashed(path.slice(2))}`;
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

async function sh(cwd, command, options) {
  const chunks = [];
  const result = await executeShell({ command, cwd, env: { PATH }, ...options }, (_, text) => void chunks.push(text));
  return { ...result, output: chunks.join('') };
}

async function prints(cwd, cases) {
  const actual = {};
  for (const command of Object.keys(cases)) actual[command] = (await sh(cwd, command)).output.replaceAll('\r', '');
  assert.deepEqual(actual, cases);
}

async function until(isDone) {
  for (const deadline = Date.now() + 60_000; !(await isDone()); await setTimeout(50))
    assert.ok(Date.now() < deadline, `Still not so: ${isDone}`);
}

async function orphanIn(root) {
  await until(() => fs.existsSync(join(root, 'orphan.pid')) && read(root, 'orphan.pid'));
  return Number(read(root, 'orphan.pid'));
}

/** Holds a file open in another process for a moment, as a virus scanner does. Resolves once it has it. */
async function holdBriefly(path) {
  const script = "fs.openSync(process.argv[1]); console.log('held'); setTimeout(() => {}, 150)";
  await once(spawn(process.execPath, ['-e', script, path]).stdout, 'data');
}

test('paths: drive letters, backslashes, /c/, /tmp and /dev/null', async () => {
  const root = tree({ 'sub/a.txt': 'one\n', 'args.js': PRINT_ARGUMENTS });
  const [here, msys] = [slashed(root), quoted(asInGitBash(root))];
  const inTemp = `/tmp/${slashed(root.slice(dirname(scratch).length + 1))}`;
  await prints(root, {
    'pwd; cd sub; echo $PWD; cd ..; pwd -P': `${here}\n${here}/sub\n${here}\n`,
    [`cd /; cd ${msys}/sub && pwd; cd ${quoted(root)} && pwd`]: `${here}/sub\n${here}\n`,
    [`cd /${root[0].toLowerCase()}; pwd; cd ..; pwd; cd ${root.slice(0, 2)}; pwd`]: `${root[0]}:/\n`.repeat(3),
    [`cat ${msys}/sub/*.txt ${quoted(root)}/s*/a.txt "$PWD"/sub/a.* 'sub\\a.txt' '${inTemp}/sub/a.txt'`]:
      'one\n'.repeat(5),
    [`grep -r one ${msys}/sub | wc -l; find ${quoted(here)} -name a.txt`]: `1\n${here}/sub/a.txt\n`,
    [`mkdir -p ${msys}/p/q 'r\\s'; cp ${quoted(join(root, 'sub/a.txt'))} p/q; ls p/q r; rm -r p r`]:
      'p/q:\na.txt\n\nr:\ns\n',
    'realpath sub/../sub/a.txt': `${here}/sub/a.txt\n`,
    'echo x >/dev/null; echo x >nul; cat /dev/null; node -v >/dev/null </dev/null; ls; [ -e /dev/null ]; echo $?':
      'args.js\nsub\n0\n',
    'echo x > b; cp /dev/null b; wc -c < b; cp sub/a.txt /dev/null; rm b': '0\n',
    'f=$(mktemp); echo x > "$f"; cat "$f"; rm "$f"; [ -d ~ ] && [ ~ = "$HOME" ] && echo home': 'x\nhome\n',
    [`node args.js ${msys}/sub --out=${msys}/new /c /a/p //F /dev/null`]: `${JSON.stringify([`${here}/sub`, `--out=${here}/new`, '/c', '/a/p', '/F', 'NUL'])}\n`,
  });
  assert.equal((await sh(root, 'cd sub')).workingDir, join(root, 'sub'));
});

test('utilities change files that Windows would hold', async () => {
  await prints(tree({ 'Foo.ts': 'a\n', 'Src/x': '' }), {
    'mv Foo.ts foo.ts; mv Src src; ls . src': '.:\nfoo.ts\nsrc\n\nsrc:\nx\n',
    'mv foo.ts foo.ts': "mv: 'foo.ts' and 'foo.ts' are the same file\n",
    'sed -i s/a/b/ foo.ts; sed -i.bak s/b/c/ foo.ts; echo d >> foo.ts; cat foo.ts foo.ts.bak': 'c\nd\nb\n',
    'cp -r src copy; mkdir -p into/copy; mv copy into; ls into/copy; rm -rf into; touch new; mv new foo.ts; ls':
      'x\nfoo.ts\nfoo.ts.bak\nsrc\n',
  });
});

test('pipes and signals', async () => {
  await prints(tree({ 'cat.js': 'process.stdin.pipe(process.stdout)' }), {
    'seq 100000 | node cat.js | node cat.js | tail -n 1': '100000\n',
    'set -o pipefail; yes | head -n 1; echo $?': 'y\n141\n',
    'echo kept | { cmd /c exit 3; echo $?; cat; }': '3\nkept\n',
    'node cat.js <<< text >> log 2>&1; cat log <(echo more)': 'text\nmore\n',
    'read -t 0.01 < <(sleep 5); echo $?; timeout 0.01 sleep 5; echo $?': '142\n124\n',
    'sleep 50 & kill $!; wait $!; echo $?; trap "echo trapped" USR1; kill -USR1 $$': '143\ntrapped\n',
    'node -e "setTimeout(() => {}, 50000)" & kill $!; wait $!; echo $?': '143\n',
  });
});

test('a batch file gets each argument as text, or is refused', async () => {
  const root = tree({
    'args.js': PRINT_ARGUMENTS,
    'pass.cmd': '@node "%~dp0args.js" %*\r\n',
    'bare.bat': '@echo %~1\r\n',
  });
  const attack = 'echo x>made';
  const args = [
    '',
    'a b',
    'a"b',
    'end\\',
    'a\\"b',
    'x=1,2;3',
    '(^)',
    '!OS!',
    'é',
    `&${attack}`,
    `"&${attack}&"`,
    `\\"|${attack}`,
  ];
  assert.deepEqual(JSON.parse((await sh(root, `./pass ${args.map(quoted).join(' ')}`)).output), args);
  const refused = [
    `./pass 'a\n${attack}'`,
    './pass %os%',
    `./pass '%CMDCMDLINE:~-1%&${attack}'`,
    `./bare '&${attack}'`,
  ];
  for (const command of refused) {
    const { exitCode, output } = await sh(root, command);
    assert.match(output, /a batch file cannot be given an argument with/);
    assert.equal(exitCode, 126);
  }
  assert.equal(fs.existsSync(join(root, 'made')), false);
  await prints(root, { './bare.bat plain': 'plain\n', 'cmd //c \'echo "a  b"\'': '"a  b"\n' });
});

test('npm, npx and a launcher that npm wrote', async () => {
  const root = tree({
    'package.json': JSON.stringify({ private: true }),
    'tool/package.json': JSON.stringify({ name: 'tool', version: '1.0.0', bin: { tsc: 'main.js' } }),
    'tool/main.js': `#!/usr/bin/env node\n${PRINT_ARGUMENTS}; process.exitCode = 2`,
  });
  const installed = await sh(root, 'npm install --offline --no-audit --install-links ./tool');
  assert.equal(installed.exitCode, 0, installed.output);
  // npx starts a launcher through cmd.exe, and Wine's cannot run one.
  const command = 'WINEPREFIX' in process.env ? 'node tool/main.js' : 'tsc';
  assert.match((await sh(root, `npx --offline -c '${command} -p'`)).output, /\["-p"\]/);
  await prints(root, {
    'PATH="$PWD/node_modules/.bin:$PATH"; tsc "a&b"; echo $?': '["a&b"]\n2\n',
    'node_modules/.bin/tsc %OS% "a\nb"': '["%OS%","a\\nb"]\n',
  });
});

test("programs are found by PATHEXT and #!, and Windows' namesakes are passed over", async () => {
  const root = tree({
    'bin/both.bat': '@echo bat\r\n',
    'bin/both.cmd': '@echo cmd\r\n',
    'bin/hosted.js': '',
    'bin/script': `#!/usr/bin/env node\n${PRINT_ARGUMENTS}`,
    'System32/bash.exe': '',
    'run.sh': '#!/bin/bash\necho "$0 $1 [$unexported]"\n',
  });
  await prints(root, {
    'PATH=bin:$PATH; both; both.cmd; script "a\nb"; command -v both hosted': 'bat\ncmd\n["a\\nb"]\nbin/both.bat\n',
    'unexported=1; ./run.sh a; bash run.sh b; /bin/sh -c "echo \\$0" c': './run.sh a []\nrun.sh b []\nc\n',
    'PATH=$PWD/System32; bash -euo pipefail -c "false | true; echo no"; echo $?; echo "echo in" | sh': '1\nin\n',
    'command -v find sort timeout': 'find\nsort\ntimeout\n',
  });
  assert.match((await sh(root, 'bind -l')).output, /not built in, and there is no fallback to bash on Windows/);
});

test('a terminal runs a command line with quotes, and gives its status', async () => {
  const chunks = [];
  // Wine does not connect a program's standard streams to the terminal, so this names the console.
  const command = 'echo "a b">con& exit 3';
  const { exitCode } = await new PtySession().start({ command }, (_, text) => void chunks.push(text));
  assert.match(chunks.join(''), /"a b"/);
  assert.equal(exitCode, 3);
});

test('an abort ends an orphan', async () => {
  const root = tree({ 'orphan.js': ORPHAN, 'start.cmd': '@node orphan.js\r\n' });
  const shell = new Shell();
  const running = shell.run({ command: './start', cwd: root });
  const orphan = Process.fromPid(await orphanIn(root));
  assert.equal(orphan.status(), 'running');
  await shell.abort();
  assert.equal((await running).cancelled, true);
  assert.equal(orphan.status(), 'exited');
  await shell.close();
});

test('programs end when the process that started them is killed', async () => {
  const root = tree({ 'orphan.js': ORPHAN });
  const script = `import(${JSON.stringify(import.meta.resolve('underpin'))}).then((u) => u.executeShell({ command: 'node orphan.js' }))`;
  const owner = spawn(process.execPath, ['-e', script], { cwd: root, stdio: 'ignore' });
  const orphan = Process.fromPid(await orphanIn(root));
  owner.kill();
  await until(() => orphan.status() === 'exited');
});

test('the tools take Windows paths, and run a job', async () => {
  const root = tree({ 'src/a.ts': 'export function one() {\r\n  return 1;\r\n}\r\n', '.env': 'KEY=hidden\n' });
  const toolbox = await openToolbox(root, { roots: [root], guardSecrets: true });
  const text = async (name, args) => (await toolbox.run(name, args)).text;
  try {
    const file = join(root, 'src', 'a.ts');
    for (const path of [file, slashed(file), asInGitBash(file), file.toUpperCase(), 'src\\a.ts']) {
      assert.match(await text('read', { path }), /return 1/, path);
      assert.match(await text('grep', { pattern: 'return', path }), /^src\/a\.ts\n2: +return 1;$/, path);
    }
    assert.equal(await text('find', { pattern: '*.ts', path: root.toLowerCase() }), 'src/a.ts');
    assert.equal(await text('find', { pattern: `${root}\\src\\*.ts` }), 'src/a.ts');
    assert.match(await text('ls', { path: `${root}\\src\\` }), /a\.ts/);
    assert.match(await text('outline', { path: file }), /one/);
    await text('edit', { path: file, edits: [{ oldText: 'return 1;', newText: 'return 2;' }] });
    assert.equal(read(root, 'src/a.ts'), 'export function one() {\r\n  return 2;\r\n}\r\n');
    await text('write', { path: 'new\\b.txt', content: 'b' });
    assert.equal(read(root, 'new/b.txt'), 'b');
    for (const path of ['..\\out.txt', asInGitBash(join(scratch, 'out.txt')), 'nul', 'a:b'])
      assert.equal((await toolbox.run('write', { path, content: '' })).isError, true, path);
    assert.doesNotMatch(await text('bash', { command: 'grep -r KEY .; rg --hidden KEY' }), /hidden$/m);
    assert.equal(await text('bash', { command: 'x=kept; echo ok' }), 'ok\n');

    const { details } = await toolbox.run('bash', {
      command: 'read line; echo "$x $line"; sleep 100',
      background: true,
    });
    assert.match(await text('job', { id: details.jobId, text: 'typed', wait: 30 }), /kept typed/);
    assert.match(await text('job', { id: details.jobId, action: 'stop' }), /stopped/);
  } finally {
    await toolbox.close();
  }
});

test('a query sees a write without a sweep, where a cookie can be written', async () => {
  async function sweeps(files) {
    const root = tree({ 'a/b/c.txt': '', 'other.txt': '', ...files });
    const workspace = await openWorkspace(root, { semantic: false });
    let count = 0;
    for (let round = 0; round < 8; round++) {
      await workspace.ready();
      fs.writeFileSync(join(root, round % 2 ? 'a/b/c.txt' : 'A/B/C.TXT'), `word_${round}`);
      const { result, stacks } = await profiled(() => workspace.grep({ pattern: `word_${round}` }));
      assert.equal(result.matches[0]?.path, 'a/b/c.txt');
      if (stacks.includes('workspace;verify')) count++;
    }
    await workspace.close();
    return count;
  }
  assert.equal(await sweeps({}), 8);
  // On a busy machine a cookie may be late.
  assert.ok((await sweeps({ '.git/HEAD': '' })) < 4);
});

test('an index is saved over one that is open, and a held file is replaced', async () => {
  const root = tree({ 'a.ts': 'log(1);\n' });
  const options = { cacheDir: join(scratch, 'indexes'), semantic: false };
  const stored = () =>
    fs.readdirSync(join(options.cacheDir, 'workspaces')).map((name) => read(options.cacheDir, `workspaces/${name}`));
  const versions = new Set();
  for (const name of ['first', 'second', 'third']) {
    fs.writeFileSync(join(root, name), name);
    const workspace = await openWorkspace(root, options);
    await workspace.ready();
    await workspace.close();
    assert.equal(stored().length, 1);
    versions.add(stored()[0]);
  }
  assert.equal(versions.size, 3);

  await holdBriefly(join(root, 'first'));
  await prints(root, { 'mv second first; cat first': 'second' });
  await astEdit({ rewrites: { 'log($A)': 'warn($A)' }, path: root, dryRun: false });
  assert.equal(read(root, 'a.ts'), 'warn(1);\n');
});

test('a command asks the workspace that another process shares', async () => {
  const root = tree({ 'a.txt': 'needle\n' });
  const watcher = spawn(process.execPath, [bin, 'index', '--watch', root]);
  try {
    await once(watcher.stdout, 'data');
    fs.writeFileSync(join(root, 'b.txt'), 'needle\n');
    // On a busy machine the other process may be too slow to greet.
    await until(async () => {
      const { output } = await sh(root, `node ${quoted(bin)} grep --profile ../profile.svg -l needle`);
      assert.equal(output, 'a.txt\nb.txt\n');
      return read(scratch, 'profile.svg').includes('shared index');
    });
  } finally {
    watcher.kill();
  }
});

test('git: a view of a repository is compared and applied', async () => {
  const root = tree({
    'src/a.txt': 'one\r\n',
    'gone.txt': 'x\n',
    'Name.txt': 'n\n',
    'Lib/b.txt': 'b\n',
    '.gitignore': 'out\n',
  });
  const git = 'git -c user.name=n -c user.email=e@example.com -c core.autocrlf=false';
  const made = await sh(root, `git init -q && ${git} add . && ${git} commit -qm first`, { env: {} });
  assert.equal(made.exitCode, 0, made.output);
  const view = await isolate(root, { backend: IsoBackendKind.Rcopy });
  try {
    await sh(
      view.path,
      'sed -i s/one/two/ src/a.txt; rm gone.txt; mkdir é out; echo new > é/new.txt; touch out/x; mv Name.txt name.txt; mv Lib lib',
    );
    const diff = await view.diff();
    assert.match(diff, /^--- a\/src\/a\.txt\n\+\+\+ b\/src\/a\.txt\n.*\n-one\r\n\+two\r$/m);
    assert.doesNotMatch(diff, /out\/x/);
    await view.apply();
  } finally {
    await view.dispose();
  }
  // Wine does not change the case of a folder's name in one step.
  const names = fs.readdirSync(root).map((name) => name.replace('Lib', 'lib'));
  assert.deepEqual(names.sort(), ['.git', '.gitignore', 'lib', 'name.txt', 'src', 'é']);
  assert.equal(read(root, 'lib/b.txt'), 'b\n');
  assert.deepEqual(
    [read(root, 'src/a.txt'), read(root, 'é/new.txt'), read(root, 'name.txt')],
    ['two\r\n', 'new\n', 'n\n'],
  );
  assert.equal(fs.existsSync(view.path), false);
});

process.once('exit', () => {
  try {
    fs.rmSync(scratch, { recursive: true });
  } catch {
    // Windows cannot delete a folder that a process is still leaving.
  }
});
