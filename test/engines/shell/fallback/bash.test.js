// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are shell scripts
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Process, Shell } from '../../../../dist/index.js';
import { needs, test } from '../../../support/needs.js';
import { runBash, runEmbedded, runIn } from '../../../support/shell.js';
import { makeTree } from '../../../support/tree.js';

const NEEDS_BASH = 'help > /dev/null';

function openShell(t) {
  const shell = new Shell({ sessionEnv: { LC_ALL: 'C.UTF-8' } });
  t.after(() => shell.close());
  return shell;
}

test('the choice is made before anything runs, so nothing runs twice', needs('GNU bash 5'), async () => {
  const { output, engine } = await runEmbedded(`echo x >> log; ${NEEDS_BASH}; cat log; echo $LINENO\necho $LINENO`, {
    cwd: makeTree(),
    fallback: true,
  });
  assert.deepEqual([output, engine], ['x\n1\n2\n', 'bash']);
});

test('with no fallback, or no bash, nothing runs and the construct is named', async () => {
  const constructs = { help: 'help', 'bind -l': 'bind', 'set -er': 'set -er', ': > /dev/tcp/localhost/1': '/dev/tcp' };
  for (const [command, name] of Object.entries(constructs)) {
    for (const options of [{ fallback: false }, { fallback: true, sessionEnv: { PATH: '/nonexistent' } }]) {
      const cwd = makeTree();
      const { output, exitCode, engine } = await runEmbedded(`: > ran; if false; then ${command}; fi`, {
        cwd,
        ...options,
      });
      assert.ok(output.includes(`${name} is not built in`), output);
      assert.deepEqual([exitCode, engine, existsSync(join(cwd, 'ran'))], [2, 'embedded', false]);
    }
  }
});

test('what only looks like a missing construct stays embedded', async () => {
  const { output, engine } = await runEmbedded(
    'help() { echo own; }; help; set -- -k; set a -r; echo bind $2 /dev/tcp/x',
  );
  assert.deepEqual([output, engine], ['own\nbind -r /dev/tcp/x\n', 'embedded']);
});

const STATE = `
  declare -p text list table count fixed; echo "$PWD" "$@" $-; umask; shopt -p nullglob; f; alias; printenv shown; \${gone-:}`;
const CHANGES = String.raw`
  cd 'a b'; text=$'it\'s "é"\n\xff$(x)'; list=(1 [5]='x y'); declare -A table=(['k ]']=v); declare -i count=1+1
  readonly fixed=1; export shown=s; unset gone; f() { cat <<< "in f"; }; alias l='ls -l'
  set -u -- one 'two words'; shopt -s nullglob; umask 027`;

test('state goes to bash and comes back', needs('GNU bash 5'), async (t) => {
  const cwd = makeTree({ 'a b/': '' });
  const stateAfter = async (changes, reading) => {
    const shell = openShell(t);
    await shell.run({ command: 'gone=false; f() { echo old; }', cwd });
    const changed = await runIn(shell, changes);
    const { output, engine } = await runIn(shell, reading);
    return [changed.output + output.replace(/Bc$/m, 'B'), changed.engine, engine];
  };
  const [expected] = await stateAfter(CHANGES, STATE);
  assert.match(expected, /in f/);
  assert.deepEqual(await stateAfter(CHANGES, `${NEEDS_BASH}${STATE}`), [expected, 'embedded', 'bash']);
  assert.deepEqual(await stateAfter(`${NEEDS_BASH}${CHANGES}`, STATE), [expected, 'bash', 'embedded']);
  assert.deepEqual(await stateAfter(`${NEEDS_BASH}${CHANGES}; exit 3`, STATE), [expected, 'bash', 'embedded']);
  const ownTrap = `${NEEDS_BASH}; trap : EXIT${CHANGES}`;
  assert.deepEqual(await stateAfter(ownTrap, STATE), [expected, 'bash', 'embedded']);
  assert.deepEqual(await stateAfter(`${ownTrap}; exit 3`, STATE), [expected, 'bash', 'embedded']);
});

test("a script's own EXIT trap runs as in bash, and its state still comes back", async (t) => {
  const scripts = [
    `trap 'echo bye $?' EXIT; v=1; exit 3`,
    `set -e; trap 'echo bye $?; exit 4' INT 0; v=2; false; v=late`,
    'trap : EXIT; trap - EXIT; v=3; exit',
    `(trap 'echo sub' EXIT; v=sub); v=4; guard; exit 5`,
    `guard; saved=$(trap -p EXIT); trap : EXIT; eval "$saved"; v=5; exit 6`,
    `guard; saved=$(trap); trap - EXIT; [[ $saved ]] && . <(echo "$saved") || :; v=6; set -e; eval 'false; v=late'`,
    `saved=$(trap -p); trap '' EXIT; trap -p; false; eval "$saved"; echo $?; eval '(exit 7)'; echo $?; v=7; exit`,
    'trap : EXIT | cat; set -e; v=8; trap : "no$v" 2> /dev/null; v=late',
  ];
  const guard = `guard() { trap 'echo guarded $?' EXIT; }`;
  for (const script of scripts) {
    const shell = openShell(t);
    await shell.run({ command: guard });
    const { output, exitCode } = await runIn(shell, `${NEEDS_BASH}; ${script}`);
    assert.deepEqual({ output, exitCode }, runBash(`${guard}; ${script}`), script);
    const after = await runIn(shell, 'echo $v; declare -f');
    assert.equal(after.output, runBash(`${guard}; echo ${scripts.indexOf(script) + 1}; declare -f`).output);
  }
});

test("bash's status is the run's, and it sees the last one", async (t) => {
  const shell = openShell(t);
  for (const [command, status] of [
    ['(exit 5)', 5],
    ['exit 6', 6],
    ['set -r; (exit 7)', 7],
    ['set -e; false; true', 1],
  ]) {
    assert.equal((await shell.run({ command: `${NEEDS_BASH}; ${command}` })).exitCode, status);
  }
  await shell.run({ command: 'set +e; (exit 9)' });
  assert.equal((await runIn(shell, `echo $?; ${NEEDS_BASH}`)).output, '9\n');
});

test('text that is known only at run time is decided when it is reached', async (t) => {
  const cwd = makeTree({ file: `${NEEDS_BASH}; v=$v-sourced\n` });
  const command = `echo once; f() { local v=local; eval '${NEEDS_BASH}; v=$v-eval'; . ./file; echo $v; }; v=global; f; c=help; $c > /dev/null; echo $v $?`;
  const { output, engine } = await runIn(openShell(t), command, { cwd });
  assert.deepEqual([output, engine], ['once\nlocal-eval-sourced\nglobal 0\n', 'bash']);
});

test('a function that needs bash sends there the runs that call it, and no others', async (t) => {
  const shell = openShell(t);
  await shell.run({ command: `inner() { ${NEEDS_BASH}; }; outer() { inner; }` });
  assert.equal((await shell.run({ command: 'true' })).engine, 'embedded');
  assert.equal((await shell.run({ command: 'false && outer' })).engine, 'bash');
});

test('/dev/tcp reaches a server', async (t) => {
  const server = createServer((socket) => socket.end('hello\n')).listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  assert.equal((await runIn(openShell(t), `cat < /dev/tcp/127.0.0.1/${server.address().port}`)).output, 'hello\n');
});

test('a timeout ends bash, and close ends the jobs that it left', async () => {
  const shell = new Shell();
  const job = Process.fromPid(Number((await runIn(shell, `${NEEDS_BASH}; sleep 100 & echo $!`)).output));
  assert.equal((await shell.run({ command: `${NEEDS_BASH}; while :; do :; done`, timeoutMs: 100 })).timedOut, true);
  assert.equal(job.status(), 'running');
  await shell.close();
  assert.equal(job.status(), 'exited');
});

test('a failure in bash is judged once, and not in a test', async (t) => {
  const cases = {
    'set -e; if $c nothing 2> /dev/null; then :; fi; eval "$c > /dev/null; false; echo on" || :; echo $-': 'on\nehB\n',
    'trap "echo failed" ERR; $c nothing 2> /dev/null': 'failed\n',
    'set -x; $c > /dev/null; set +x': '+ help\n+ set +x\n',
  };
  for (const [command, expected] of Object.entries(cases)) {
    assert.equal((await runIn(openShell(t), `c=help; ${command}`)).output.replace(/c\n$/, '\n'), expected);
  }
});

test('a file that goes to bash knows its name, and `return` works there and in eval', async (t) => {
  const cwd = makeTree({ rc: 'v=$BASH_SOURCE; return 3; bind -l\n' });
  const command = `. rc; echo $? $v; f() { eval '${NEEDS_BASH}; v=set; return 4'; echo late; }; f; echo $? $v`;
  assert.equal((await runIn(openShell(t), command, { cwd })).output, '3 rc\n4 set\n');
});

/** `@` stands for what needs bash. `text` is also in the file `lib`, and the script reaches it through `$run`. */
const HANDED_OVER = [
  ['trap "echo failed" ERR; eval "$run"; echo $?', '@; false'],
  ['trap "echo failed" ERR; f() { eval "$run"; }; set -E; f', '@; false && :'],
  ['set -e; eval "$run"; echo late', '@; false; echo inside'],
  ['eval "$run"; echo on; false; trap -p USR1', `@; trap "echo 'failed'" ERR; trap '' USR1`],
  ['trap "echo failed" ERR; trap : USR1; eval "$run"; false; trap', '@; trap - ERR USR1'],
  ['eval "$run"; echo on', `@; trap 'echo "bye" $?' EXIT`],
  ['eval "$run"; trap -p', `@; trap '' EXIT`],
  ['trap "echo outer" EXIT; eval "$run"; echo on', '@'],
  ['trap "echo outer" EXIT; eval "$run"; echo on', '@; trap - EXIT'],
  ['trap "echo outer $?" EXIT; eval "$run"', '@; exit 3'],
  ['trap "echo outer" EXIT; eval "$run"', `@; trap 'echo inner $?' EXIT; exit 3`],
  ['trap "echo outer" EXIT; eval "$run"', '@; exec echo replaced'],
  ['f() { trap "echo back" RETURN; eval "$run"; echo on; }; f', '@'],
  [
    'a=1 b=1 c=1; f() { local c=2 d=2 e=2; eval "$run"; declare -p a b c d e m; }; f; declare -p a b c; echo ${d-}${m-}',
    '@; local a=1 d; b=3; declare b=4; c=5; local -A m; unset e',
  ],
  ['g() { eval "$run"; }; f() { local a=1; g; echo $? $a; }; f; echo ${a-}${b-}', '@; a=2; local b=3; return 4'],
  ['for i in 1 2; do for j in 1 2; do eval "$run"; echo $i$j; done; echo $i; done', '@; ((j == 1)) && break; :'],
  ['for i in 1 2; do for j in 1 2; do eval "$run"; echo $i$j; done; echo $i; done', '@; ((j == 2)) || continue'],
  ['f() { for i in 1 2; do while :; do eval "$run"; done; echo $i; done; }; f; echo $i', '@; break 2'],
  ['set -u; for i in 1 2; do while :; do eval "$run"; done; echo late; done; echo $i', '@; continue 2'],
  ['{ pushd /; pushd /tmp; } > /dev/null; eval "$run"; dirs; popd', '@; dirs; popd; pushd /usr; pushd /dev'],
  ['eval "$run"; m[a]=1 m[b]=2 n=1+1 e=x; echo ${#m[@]} $n; printenv e', '@; declare -A m; declare -i n; export e'],
  ['g() { :; }; readonly -f g; eval "$run"; declare -F', '@; f() { :; }; export -f f; unset -f g 2> /dev/null'],
  ['eval "$run"; echo $? $v', 'set -r; v=1'],
  ['eval "$run"; ulimit -Sn; sh -c "ulimit -Sn"', '@; ulimit -Sn 321'],
];

test('text that goes to bash by itself acts on the script around it as in bash', async () => {
  for (const [script, text] of HANDED_OVER) {
    const lib = text.replace('@', NEEDS_BASH);
    const cwd = makeTree({ lib });
    for (const run of [lib, `. '${cwd}/lib'`]) {
      const env = { run };
      const { output, exitCode, engine } = await runEmbedded(script, { cwd, env, fallback: true });
      const expected = { ...runBash(script, { cwd, env }), engine: 'bash' };
      assert.deepEqual({ output, exitCode, engine }, expected, `${script}, with ${run} (${text})`);
    }
  }
});

/** What a script can ask about the shell that runs it. */
const INTROSPECTION = [
  'p() { echo "${FUNCNAME[@]}"; }; p; echo $LINENO $SHLVL; compgen -v __; declare -F',
  `set -a; trap 'env | grep -c "^__"' EXIT; env | grep -c '^__'; exit 2`,
  `trap; trap 'echo "it'\\''s $?"' EXIT; trap : ERR USR1; trap -p; echo "$(trap -p EXIT)"; trap - ERR EXIT; trap`,
  `set -e; p() { trap 'echo bye $?' EXIT; }; export -f p; bash -c p; p; false`,
  `exec 2>&1; PS4=; set -x; trap : EXIT; trap -p EXIT; trap - EXIT; set +x`,
];

test('a script sees nothing of the hand-over', async () => {
  const inFunction = 'f() {\n  eval "$text"; echo $?\n}; g() { f; }; set -a; g; declare -f f';
  for (const probe of INTROSPECTION) {
    const text = `${NEEDS_BASH}; ${probe}`;
    for (const script of [text, inFunction]) {
      const { output, exitCode } = await runEmbedded(script, { env: { text }, fallback: true });
      const expected = runBash(script, { env: { text } });
      // The oracle runs a file, and bash 5.2 has a bug in leaving an `eval` by `set -e`.
      expected.output = expected.output.replace(/ main$|^.*pop_var_context.*\n/gm, '');
      assert.deepEqual({ output, exitCode }, expected, `${script} (${probe})`);
    }
  }
});

test('a sourced file knows its callers, and its functions know their file and can open a socket', async (t) => {
  const server = createServer((socket) => socket.end('hello\n')).listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  const lib = `echo "\${FUNCNAME[@]}" $BASH_SOURCE $BASH_LINENO
    where() {
      echo $BASH_SOURCE $LINENO
    }
    ask() { local line; read -r line < /dev/tcp/127.0.0.1/$1; echo $FUNCNAME $line; return 3; }`;
  const command = `load() {\n. ./lib; }; load; where; trap 'echo failed' ERR; set -e; ask ${server.address().port}`;
  const { output, exitCode } = await runIn(openShell(t), command, { cwd: makeTree({ lib }) });
  assert.deepEqual([output, exitCode], ['source load ./lib 2\n./lib 3\nask hello\nfailed\n', 3]);
});

test('a file without `#!` keeps ignoring what its caller ignores, in either shell', async (t) => {
  for (const start of [':', NEEDS_BASH]) {
    const cwd = makeTree({ script: `${start}; trap -p` });
    const { output } = await runIn(openShell(t), `trap '' HUP EXIT; trap : INT; chmod +x script; ./script`, { cwd });
    assert.equal(output, "trap -- '' SIGHUP\n");
  }
});

test('a function comes back with its `trap` commands as they were written', async (t) => {
  const definition = `f() { trap : EXIT 2> /dev/null; trap -p > /dev/null; x=$(trap -p EXIT); eval "$x" && trap : "$1"; }
    g() { if cat << END; then trap : EXIT; echo; fi\nEND\n}`;
  const shell = openShell(t);
  await shell.run({ command: `${NEEDS_BASH}; ${definition}` });
  assert.equal((await runIn(shell, 'declare -f')).output, runBash(`${definition}; declare -f`).output);
});

test('a whole script in bash runs each trap once, and leaves its traps to the next run', async (t) => {
  const runs = [`trap 'echo failed' ERR; trap 'echo bye' EXIT; ${NEEDS_BASH}; false`, 'false', `${NEEDS_BASH}; false`];
  const shell = openShell(t);
  const outputs = [];
  for (const command of runs) outputs.push((await runIn(shell, command)).output);
  assert.deepEqual(outputs, [runBash(runs[0]).output, 'failed\n', 'failed\n']);
});
