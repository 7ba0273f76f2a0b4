import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { sameAsBash } from '../../support/shell.js';

test('a failed write is named as one', { skip: !existsSync('/dev/full') }, async () => {
  const script = 'for u in ls "basename a" "realpath ." "mkdir -v d" "cp -v f g"; do $u > /dev/full; echo $?; done';
  await sameAsBash(`echo > f; ${script}`, { inProcess: true });
});

test('with SIGPIPE ignored, a writer that nobody reads fails instead', async () => {
  await sameAsBash(`trap '' PIPE; yes 2> /dev/null | head -1; echo "\${PIPESTATUS[@]}"`);
});

test('a utility that appends to its own input comes to an end', async () => {
  const calls = ['sed p f', 'cut -c1 f', 'nl f', 'uniq f', 'tr a b < f', 'head -n 99 f', 'tail -n +2 f'];
  const script = calls.map((call) => `printf 'a\\nb\\n' > f; ${call} >> f; cat f`).join('; ');
  await sameAsBash(script, { inProcess: true, timeoutMs: 10_000 });
});
