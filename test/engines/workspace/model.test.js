// Another process changes a tree at random, and each answer that follows at once must equal a walk's.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { test } from 'node:test';
import { astEdit, astGrep, Shell } from '../../../dist/index.js';
import { scaled } from '../../support/seed.js';
import { runIn } from '../../support/shell.js';
import { makeTree } from '../../support/tree.js';
import { simulateWindowsWatcher } from '../../support/windows-watcher.js';
import { chooser, compareWithCold, onlyOnLinux, open, settle, shell } from '../../support/workspace.js';
import { checkSymbols, symbolChanges } from './symbol-model.js';

// Of one length, so that one can replace another without changing a file's size.
const WORDS = ['amber_falcon', 'birchLantern', 'CEDAR_MEADOW', 'dusky-harbor', 'ember_grotto', 'fjord_willow'];
const NAMES = ['a.c', 'a', 'a-b', 'b.log', 'c.h', '.dot', 'naïve.md', 'two words'];
const FOLDERS = ['a', 'src', 'out', '.cfg', 'a.d', 'node_modules'];
const RULES = ['*.log', 'out/', '/src', '!b.log', 'a*', '*.h', '!*/', '**/a.d/*', '.gitignore'];
const STEPS = scaled(90);

const quote = (text) => `'${text}'`;

/**
 * Each makes a line of bash. It may fail, as when a name is taken by something of another kind.
 * `linksLater` lets a file get a hard link after it was indexed, which only a watch on that file can see.
 */
function changesOf(root, outside, { below, pick }, linksLater) {
  const found = (wanted) => {
    const paths = [];
    const visit = (folder) => {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        if (entry.name === '.git') continue;
        if (wanted(entry)) paths.push(relative(root, join(folder, entry.name)).replaceAll(sep, '/'));
        if (entry.isDirectory()) visit(join(folder, entry.name));
      }
    };
    visit(root);
    return paths.sort();
  };
  const subfolder = () => quote(pick(found((entry) => entry.isDirectory())) ?? 'src');
  const folder = () => (below(3) === 0 ? '.' : subfolder());
  const file = () => quote(pick(found((entry) => entry.isFile() && !entry.name.endsWith('ignore'))) ?? 'a.c');
  const newFile = () => `${folder()}/${quote(pick(NAMES))}`;
  const newFolder = () => `${folder()}/${pick(FOLDERS)}`;
  const word = () => `echo ${pick(WORDS)}`;
  const rules = () => `printf '%s\\n' ${quote(pick(RULES))} ${quote(pick(RULES))}`;
  const spare = () => `${outside}/spare${below(1e6)}`;
  return {
    write: () => `${word()} > ${newFile()}`,
    writeMore: () => `${word()} > ${newFile()}; ${word()} > ${newFile()}`,
    append: () => `${word()} >> ${file()}`,
    largeFile: () => `{ seq ${below(30_000)}; ${word()}; seq 20000; ${word()}; } > ${newFile()}`,
    truncate: () => `: > ${file()}`,
    binary: () => `printf '\\0' >> ${file()}`,
    remove: () => `rm ${file()}`,
    rename: () => `mv -T ${file()} ${newFile()}`,
    emptyFolder: () => `mkdir ${newFolder()}`,
    fileInNewFolder: () => `d=${newFolder()}/${pick(FOLDERS)}; mkdir -p "$d"; ${word()} > "$d"/a.c`,
    saveByRename: () => `f=${file()}; ${word()} > "$f.tmp"; mv "$f.tmp" "$f"`,
    sameSizeAndTime: () =>
      `f=${file()}; touch -r "$f" ${outside}/time; printf ${pick(WORDS)} | dd of="$f" conv=notrunc; touch -r ${outside}/time "$f"`,
    moveFolder: () => `mv -T ${subfolder()} ${newFolder()}`,
    swapFolders: () => `a=${subfolder()}; b=${subfolder()}; mv -T "$a" swap && mv -T "$b" "$a"; mv -T swap "$b"`,
    moveIn: () => `d=${spare()}; mkdir -p $d/src; ${word()} > $d/src/c.h; mv -T $d ${newFolder()}`,
    moveOut: () => `d=${spare()}; mv -T ${subfolder()} $d; ${word()} > $d/late.c`,
    remake: () => `d=${subfolder()}; rm -rf "$d"; mkdir "$d"; ${word()} > "$d"/a.c`,
    fileBecomesFolder: () => `f=${file()}; rm "$f"; mkdir "$f"; ${word()} > "$f"/a.c`,
    link: () => `ln -sfnT ${pick([`"$PWD"/${subfolder()}`, '..', `${outside}/shared`, 'nowhere'])} ${newFolder()}.link`,
    writeBehindLink: () =>
      `mkdir -p ${outside}/shared/a; cd ${outside}/shared; rm -f a.c a/*; touch a/${quote(pick(NAMES))}`,
    linkIn: () => `f=${outside}/twin${below(3)}; ${word()} >> $f; ln -f $f ${newFile()}`,
    linkOut: () => (linksLater ? `f=${outside}/twin${below(3)}; ln -f ${file()} $f; ${word()} >> $f` : 'true'),
    writeThroughLinks: () => `for f in ${outside}/twin*; do ${word()} > "$f"; done`,
    gitignore: () => `${rules()} > ${folder()}/${pick(['.gitignore', '.gitignore', '.ignore'])}`,
    dropGitignore: () => 'find . -name "*ignore" -not -path "*/.git/*" -delete',
    exclude: () => `${rules()} > .git/info/exclude`,
    nestedRepository: () => `cd ${subfolder()} && if [ -d .git ]; then rm -rf .git; else git init -q; fi`,
    track: () => `git add -f ${pick([file, subfolder])()}`,
    trackIgnored: () => `d=${newFolder()}; mkdir -p "$d"; ${word()} | tee "$d"/b.log "$d"/c.h; git add -f "$d"/b.log`,
    untrack: () => `git rm -qrf --cached ${pick([file, subfolder, () => '.'])()}`,
    rewriteIndex: () =>
      `git ${pick(['status', 'update-index --split-index', 'update-index --no-split-index', 'update-index --index-version 4'])}`,
    commit: () => `git add -A --ignore-errors; git commit -qm step; git branch -f b${below(3)}`,
    checkout: () => `git checkout -qf --detach b${below(3)}`,
    restore: () => 'git restore .',
    ...symbolChanges(folder, { pick }),
  };
}

function queriesOf(root, { below, pick }) {
  const top = readdirSync(root, { withFileTypes: true }).filter(
    (entry) => entry.isDirectory() && entry.name !== '.git',
  );
  const path = below(3) === 0 ? pick(top.map(({ name }) => name).sort()) : undefined;
  const variation = pick([
    {},
    { hidden: false },
    { glob: '*.c' },
    { ignoreCase: true },
    { context: 1 },
    { mode: 'count' },
  ]);
  return [
    ['grep', { pattern: WORDS.join('|') }],
    ...WORDS.slice(0, 3).map((pattern) => ['grep', { pattern }]),
    ['grep', { pattern: pick(WORDS), path, ...variation }],
    ['glob', { pattern: '**/*', hidden: below(2) === 0, sortByMtime: below(2) === 0, path }],
    ['fuzzyFind', { query: pick(['', 'a', 'src/a', 'ac']), hidden: below(2) === 0, maxResults: 1000, path }],
  ];
}

/** The calls that are given a workspace as an option, each as a function from that option to its result. */
function borrowersOf(root, { pick }) {
  const word = pick(WORDS.slice(0, 3));
  const run = (command) => async (workspace) =>
    (await runIn(new Shell({ workspace, sessionEnv: { PATH: '/nonexistent' } }), command, { cwd: root })).output;
  return {
    astGrep: (workspace) => astGrep({ patterns: [word], path: root, workspace }),
    astEdit: (workspace) => astEdit({ rewrites: { [word]: 'other' }, path: root, workspace }),
    rg: run(`rg -n ${word}; rg --files`),
    'grep -r': run(`grep -rn --exclude-dir=.git ${word}`),
  };
}

/** `between` runs after each step's comparison, and may return a workspace to go on with. */
async function runModel(t, seed, { steps = STEPS, between, leastIndexed = 0.6, linksLater = true, without = [] }) {
  const [choices, others] = [chooser(seed), chooser(-seed)];
  const [root, outside, cacheDir] = [makeTree({ 'src/a.c': `${WORDS[0]}\n`, 'out/': '' }), makeTree(), makeTree()];
  shell(root, 'git init -q; git add -A; git commit -qm first; git branch b0');
  const changes = changesOf(root, outside.replaceAll(sep, '/'), choices, linksLater);
  for (const name of without) delete changes[name];
  const change = () => {
    const script = Array.from(
      { length: 1 + choices.below(3) },
      () => `(${changes[choices.pick(Object.keys(changes))]()})`,
    );
    shell(root, `${script.join('\n')}\ntrue`);
    return script.join('\n');
  };
  let workspace = await open(t, root, cacheDir);
  const counts = { all: 0, indexed: 0 };
  for (let step = 0; step < steps; step++) {
    const script = change();
    const queries = queriesOf(root, choices);
    const [name, borrow] = others.pick(Object.entries(borrowersOf(root, others)));
    if (others.below(3) === 0)
      assert.deepEqual(await borrow(workspace), await borrow(), `${name} in step ${step}, after\n${script}`);
    if (others.below(2) === 0) await checkSymbols(workspace, root, others, `in step ${step}, after\n${script}`);
    // Each kind of query must be able to come first.
    queries.push(...queries.splice(0, choices.below(queries.length)));
    for (const [call, options] of queries) {
      counts.all++;
      counts.indexed += await compareWithCold(workspace, call, options, `in step ${step}, after\n${script}`);
    }
    workspace = (await between({ workspace, choices, change, reopen: () => open(t, root, cacheDir) })) ?? workspace;
  }
  assert.ok(counts.indexed >= counts.all * leastIndexed, `only ${counts.indexed} of ${counts.all} used the index`);
}

/** A file that is pending is searched anyway, so the index has to catch up often. */
async function catchUp({ workspace, choices }) {
  if (choices.below(4) > 0) await workspace.ready();
}

async function catchUpWithTrustedStamps({ workspace, choices }) {
  if (choices.below(6) === 0) await settle();
  await workspace.ready();
}

function withEnvironment(t, name, value) {
  process.env[name] = value;
  t.after(() => delete process.env[name]);
}

for (const seed of [1, 2]) {
  test(`answers equal a walk’s after random changes, seed ${seed}`, onlyOnLinux, (t) =>
    runModel(t, seed, { between: catchUp }),
  );
}

test('answers equal a walk’s while indexing is under way', onlyOnLinux, (t) =>
  runModel(t, 3, {
    steps: STEPS / 2,
    leastIndexed: 0.2,
    between({ workspace, choices }) {
      (choices.below(4) === 0 ? workspace.reindex() : workspace.ready()).catch(() => {});
    },
  }),
);

test('answers equal a walk’s after changes while it was closed, and while it opens', onlyOnLinux, (t) =>
  runModel(t, 4, {
    steps: STEPS / 3,
    leastIndexed: 0.3,
    async between({ workspace, choices, change, reopen }) {
      if (choices.below(3) === 0) await settle();
      await workspace.reindex();
      await workspace.close();
      change();
      const reopened = await reopen();
      if (choices.below(4) > 0) await reopened.ready();
      return reopened;
    },
  }),
);

test('answers equal a walk’s when the watches run out', onlyOnLinux, (t) => {
  withEnvironment(t, 'UNDERPIN_MAX_WATCHES', '3');
  return runModel(t, 5, { steps: STEPS / 2, linksLater: false, between: catchUpWithTrustedStamps });
});

test('answers equal a walk’s with a watcher that only gives hints', onlyOnLinux, (t) => {
  withEnvironment(t, 'UNDERPIN_NATIVE', '0');
  return runModel(t, 6, { steps: STEPS / 2, between: catchUpWithTrustedStamps });
});

test('answers equal a walk’s with cookies, on a watcher that delays and overflows', onlyOnLinux, async (t) => {
  const { counts } = simulateWindowsWatcher(t, { seed: 7, capacity: 8, stallsOneIn: 50, floodsOneIn: 40 });
  await runModel(t, 7, { steps: STEPS / 3, linksLater: false, between: catchUp });
  assert.ok(counts.cookies > 100 && counts.overflows > 0 && counts.stalls > 0, JSON.stringify(counts));
});

if (process.platform === 'win32') {
  test('answers equal a walk’s with Windows’ own watcher', async (t) => {
    // Git Bash copies in place of a symbolic link, and no event tells of a write through a hard link outside the tree.
    const without = ['link', 'writeBehindLink', 'linkIn', 'linkOut', 'writeThroughLinks'];
    const sweeping = [];
    const between = (step) => {
      sweeping.push(step.workspace.status.sweeping);
      return catchUp(step);
    };
    await runModel(t, 8, { steps: STEPS / 3, without, between });
    // On a busy machine a cookie may be late.
    assert.ok(sweeping.filter(Boolean).length < sweeping.length / 2, String(sweeping));
  });
}
