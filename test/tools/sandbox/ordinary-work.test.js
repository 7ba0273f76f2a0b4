// Everyday commands that a guard could stop needlessly, and what the model is told of those that it must stop.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { PrivateFolders } from '../../../dist/tools/sandbox/private-folders.js';
import { openToolbox } from '../../../dist/tools.js';
import { needs } from '../../support/needs.js';
import { git, makeTree } from '../../support/tree.js';

function repository() {
  const root = makeTree({ 'a.txt': 'alpha\n', 'src/b.txt': '' });
  for (const args of [['init'], ['add', '-A'], ['commit', '-m', 'first']]) git(root, ...args);
  return root;
}

describe('ordinary work in the sandbox', needs('a sandbox'), () => {
  let root, outside, toolbox;
  const run = async (command) => (await toolbox.run('bash', { command: `(${command})` })).text;

  before(async () => {
    [root, outside] = [repository(), repository()];
    toolbox = await openToolbox(root, { confine: true });
  });
  after(() => toolbox.close());

  test("a sample hook can be written under rsync's temporary name, and becomes no hook", async () => {
    const draft = '.update.sample.JdBNW7';
    const text = await run(`git init -q --template= synced; mkdir synced/.git/hooks; cd synced/.git/hooks
      touch ${draft} && mv ${draft} update.sample && echo written; touch ${draft} .update.JdBNW7; mv ${draft} update`);
    assert.match(text, /^written\n/);
    assert.deepEqual(readdirSync(join(root, 'synced/.git/hooks')).sort(), [draft, 'update.sample']);
  });

  test("a copy that is to keep another's ownership stays the user's, and the model is told", async () => {
    const text = await run(
      'touch copy; chown 65534:65534 copy && stat -c %u copy; chown 4321 copy 2> /dev/null || echo no',
    );
    assert.ok(text.startsWith(`${process.getuid()}\nno\n`), text);
    const isNobody = process.getuid() === 65534 && process.getgid() === 65534;
    assert.equal(text.includes(`owners of ${root}/copy are unchanged`), !isNobody);
    assert.equal(await run('chown "$(id -u):$(id -g)" copy && echo same'), 'same\n');
  });

  test('branches are renamed and deleted, and a change of the settings is still refused', async () => {
    const settings = readFileSync(join(root, '.git/config'), 'utf8');
    assert.equal(await run('git branch old && git branch -m old new && git branch -qD new && echo done'), 'done\n');
    assert.match(await run('git remote add up ../up'), /refused to write .*\.git\/config[\s\S]*was not recorded/);
    assert.match(await run('tr a b < .git/config > same-size; mv same-size .git/config'), /refused to write/);
    await run(`'${process.execPath}' -e "fs.renameSync('.git/config', '.git/config')"`);
    assert.equal(readFileSync(join(root, '.git/config'), 'utf8'), settings);
    assert.ok(!existsSync(join(root, '.git/config.lock')));
  });

  test('a clone may be sparse and have harmless settings, but not ones that fetch or write unasked', async () => {
    const text = await run(`git clone -q --sparse --recurse-submodules -c advice.detachedHead=false ${outside} sparse &&
      cd sparse && git sparse-checkout set src && git config pull.rebase true && ls src`);
    assert.equal(text, 'b.txt\n');
    for (const setting of ['remote.origin.promisor true', 'core.worktree ..', '--worktree core.fsmonitor x'])
      assert.match(await run(`git -C sparse config ${setting}`), /refused to write/, setting);
  });

  test('the settings of a new repository name no folder for its refs, and no helper however it is spelled', async () => {
    const write = (line) => run(`printf '[extensions]\\n${line}\\n' > draft; mv draft bare.git/config && echo written`);
    await run('git init -q --bare --template= bare.git');
    assert.equal(await write('refStorage = reftable'), 'written\n');
    for (const line of [`refStorage = files://${outside}/.git`, 'url = ext:":"true', 'url = \\rext::true'])
      assert.match(await write(line), /refused to write[\s\S]*was not recorded/, line);
  });

  test('a failure that names no read-only file system is explained too', async () => {
    assert.match(await run(`git clone --local ${outside} linked`), /No hard link .* without --local/);
    assert.match(await run(`git push ${outside} HEAD:refs/heads/pushed`), /It writes only in the working folder/);
    const failure = (path) => run(`echo "ENOENT: no such file or directory, mkdir '${path}'"; false`);
    assert.match(await failure(`${outside}/pnpm/store`), /It writes only in[\s\S]*--store-dir/);
    assert.match(await failure(`${outside}/.local/share/pnpm`), /--store-dir/);
    const maven = `${outside}/.m2/repository/a/a-1.jar (No such file or directory)`;
    assert.match(await run(`echo '${maven}'; false`), /-Dmaven.repo.local=/);
    assert.doesNotMatch(await failure(`${root}/a/b`), /sandbox/);
  });

  test("Maven is given the proxy, and a repository of its own in front of the user's", async (t) => {
    const [options, port] = (await run('echo "$MAVEN_OPTS"; echo "$HTTPS_PROXY" | cut -d: -f3')).split('\n');
    assert.ok(options.includes(`-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=${port} `), options);
    const folders = new PrivateFolders(makeTree());
    t.after(() => folders.close());
    const argsWith = (env) => folders.variablesFor(env).MAVEN_ARGS;
    const own = `-Dmaven.repo.local=${folders.caches}/xdg/maven -Dmaven.repo.local.tail=`;
    assert.equal(argsWith({ MAVEN_ARGS: '-B' }), `-B ${own}${process.env.HOME}/.m2/repository`);
    assert.equal(argsWith({ MAVEN_OPTS: '-Dmaven.repo.local=/jars -Xmx1g' }), `${own}/jars`);
  });

  test('Java is given the temporary folder, and pnpm a store unless its modules came from another', async (t) => {
    const project = makeTree({ 'pnpm-lock.yaml': '', 'node_modules/.keep': '' });
    const folders = new PrivateFolders(project);
    t.after(() => folders.close());
    const { JAVA_TOOL_OPTIONS, PNPM_HOME } = folders.variablesFor({ JAVA_TOOL_OPTIONS: '-Xmx1g' });
    assert.equal(JAVA_TOOL_OPTIONS, `-Xmx1g -Djava.io.tmpdir="${folders.temporary}"`);
    assert.equal(PNPM_HOME, join(folders.caches, 'xdg/pnpm'));
    const homes = [PNPM_HOME, '/elsewhere'].map((home) => {
      writeFileSync(join(project, 'node_modules/.modules.yaml'), `storeDir: ${home}/store/v10\n`);
      return folders.variablesFor({}).PNPM_HOME;
    });
    assert.deepEqual(homes, [PNPM_HOME, undefined]);
  });
});
