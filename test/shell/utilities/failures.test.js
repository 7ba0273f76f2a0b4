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
