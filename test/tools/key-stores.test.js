import assert from 'node:assert/strict';
import { relative } from 'node:path';
import { test } from 'node:test';
import { cleanedSettings, settingsWithSecrets, withoutCredentials } from '../../dist/tools/sandbox/key-stores.js';
import { writeFiles } from '../support/tree.js';

test('settings lose their credentials and keep the rest, however they were saved', () => {
  const home = process.env.HOME;
  writeFiles(home, {
    '.npmrc':
      '\ufeffregistry=https://r.test/\r\n//r.test/:_authToken = S\r\ninit-author-name=Zoë\r\n//r.test/:_PASSWORD=S',
    '.yarnrc': '"//r.test/:_authToken" "S"\nregistry "https://r.test/"\n',
    '.yarnrc.yml': 'npmAuthToken: S\n',
    '.config/pip/pip.conf': '[global]\nindex-url = https://me:S@r.test/simple\n',
    '.gitconfig': '[user]\n\temail = me@example.com\n[url "ssh://git@host.test/"]\n',
    '.cargo/config.toml': '[registry]\ncredential-provider = "cargo:token"\n',
  });
  const cleaned = settingsWithSecrets().map((path) => [relative(home, path), String(cleanedSettings(path))]);
  assert.deepEqual(Object.fromEntries(cleaned), {
    '.npmrc': '\ufeffregistry=https://r.test/\r\n\r\ninit-author-name=Zoë\r\n',
    '.yarnrc': '\nregistry "https://r.test/"\n',
    '.yarnrc.yml': '\n',
    '.config/pip/pip.conf': '[global]\nindex-url = https://r.test/simple\n',
  });
});

test('variables with credentials are left out, and ones that only look alike stay', () => {
  const secret =
    'NPM_TOKEN gh_token PGPASSWORD AWS_SECRET_ACCESS_KEY OPENAI_API_KEY SSH_AUTH_SOCK npm_config__authToken';
  const plain = 'PATH GIT_AUTHOR_NAME GIT_ASKPASS TOKENIZERS_PARALLELISM GIT_CONFIG_KEY_0';
  const envOf = (names) => Object.fromEntries(names.split(' ').map((name) => [name, 'x']));
  assert.deepEqual(withoutCredentials({ ...envOf(secret), ...envOf(plain), PIP_INDEX_URL: 'https://me:S@r.test/' }), {
    ...envOf(plain),
    PIP_INDEX_URL: 'https://r.test/',
  });
});
