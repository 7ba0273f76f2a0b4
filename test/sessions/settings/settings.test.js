// biome-ignore-all lint/suspicious/noTemplateCurlyInString: it is the files' own syntax.
import assert from 'node:assert/strict';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { fromFolder, launchersIn, namesFolderCode } from '../../../dist/sessions/settings/launchers.js';
import { expandVariables, withVariables } from '../../../dist/sessions/settings/mcp-config.js';
import { filterFor, placedSecretsIn, secretsOf } from '../../../dist/sessions/settings/mcp-secrets.js';
import { describeServer, projectSecrets } from '../../../dist/sessions/settings/project-servers.js';
import { SecretFilter } from '../../../dist/sessions/settings/secret-filter.js';
import { modelFlagsWith, readSettings, userServers } from '../../../dist/sessions/settings/settings.js';
import { checkProperty } from '../../support/property.js';
import { makeTree } from '../../support/tree.js';

const fileOf = (content) => join(makeTree({ 'settings.json': content }), 'settings.json');

test('a file reads the same however an editor saved it', () => {
  const text = '{\n  // Mine\n  "model": "café",\n  "mode": "auto",\n}\n';
  for (const content of [text, text.trim(), text.replaceAll('\n', '\r\n'), `\uFEFF${text}`])
    assert.deepEqual(readSettings(fileOf(content)), { model: 'café', mode: 'auto' });
  assert.deepEqual(readSettings(fileOf('')), {});
  assert.deepEqual(readSettings(join(makeTree(), 'none.json')), {});
});

test('a fault is named with its place, and the text is not quoted', () => {
  for (const [content, message] of [
    ['{\n  "model": sk-abcdefgh\n}', /settings\.json:2:12 is not valid JSON: invalid symbol$/],
    ['{"modle": "a"}', /no setting "modle"\. The settings are model, /],
    ['{"mode": "yolo"}', /mode: .*"ask"/],
    ['{"thinking": true}', /thinking: .*"off"/],
    ['{"mcpServers": {"a": {"args": []}}}', /mcpServers\.a: must have either a command or a url/],
    ['[]', /expected object/],
    [Buffer.from('\uFEFF{}', 'utf16le'), /is not UTF-8/],
    ['['.repeat(500_000), /nested too deeply/],
    [' '.repeat(2 << 20), /larger than 1 MiB/],
  ])
    assert.throws(() => readSettings(fileOf(content)), { name: 'UnderpinError', message });
});

test("flags win, and the file's description of its model does not pass to another", () => {
  const settings = { model: 'org/m', baseUrl: 'http://own', contextWindow: 8192, vision: true, thinking: 'low' };
  const merged = (flags) => JSON.parse(JSON.stringify(modelFlagsWith(settings, flags)));
  assert.deepEqual(merged({ model: '' }), { ...settings, contextWindow: '8192' });
  assert.deepEqual(merged({ model: 'n', thinking: 'max' }), { model: 'n', baseUrl: 'http://own', thinking: 'max' });
  assert.deepEqual(merged({ model: 'anthropic/x' }), { model: 'anthropic/x', thinking: 'low' });
});

test("a later file's server replaces an earlier one, and takes along only the variables that it names", () => {
  const file = fileOf(
    '{"mcpServers": {"a": {"command": "new", "env": {"PORT": 80, "P": "${PATH}"}, "autoApprove": []}}}',
  );
  const servers = userServers({ mcpServers: { a: { url: 'http://old' }, b: { url: 'http://b' } } }, [file]);
  assert.deepEqual(servers, {
    a: { command: 'new', env: { PORT: '80', P: '${PATH}' }, variables: { PATH: process.env.PATH } },
    b: { url: 'http://b', variables: {} },
  });
  assert.throws(() => userServers({}, ['none.json']), /no file "none\.json"/);
  assert.throws(() => userServers({}, [fileOf('{"servers": {}}')]), /mcpServers: /);
});

test('a command either names code of its folder, has a launcher that may take some, or does neither', () => {
  const kinds = {
    named:
      'node ./s.js, node dist/s.js ., node ., bash serve ., uvx --from . a, ./serve, npx tsx s.ts, uv run --with a s.py, npm -s run mcp, go run ., java -jar s.jar',
    launched:
      'npx -y a.js ., npx a --project ., npx a --language python ., npx a run ., cmd /c npx.cmd a, /bin/bunx a, pnpm dlx a, uv run --with mcp mcp run /s.py, uv --directory /a run s.py, ' +
      'python3.12 -X utf8 -um a, py -3 -m a, uvx python -m a, node --import tsx /s.ts, deno run npm:a, go run a.test/b@v1, java Main',
    neither:
      'node /s.js -r x, python /s.py -m x, uvx a --repository ., uv tool run a, uvx a --language go, docker run -i a:go, java -jar /s.jar, dotnet /s.dll, /go/bin/a',
  };
  for (const [kind, lines] of Object.entries(kinds)) {
    for (const line of lines.split(', ')) {
      const [command, ...args] = line.split(' ');
      assert.equal(
        namesFolderCode({ command, args }) ? 'named' : launchersIn(line).length ? 'launched' : 'neither',
        kind,
        line,
      );
    }
  }
  const inShell = (script) => namesFolderCode({ command: 'bash', args: ['-lc', script] });
  assert.deepEqual(['npx tsx s.ts', 'npx a --out s.ts'].map(inShell), [true, false]);
  assert.deepEqual(
    ['.', './a', '..', '../a', '--db=./a', '.:/work', '.env', '...', 'a', '/a/.'].map((word) =>
      fromFolder(word, '/$&'),
    ),
    ['/$&', '/$&/a', '/$&/..', '/$&/../a', '--db=/$&/a', '/$&:/work', '.env', '...', 'a', '/a/.'],
  );
});

test("a server of the settings gets the session's folder if it names data there, and no code", () => {
  const folderOf = (line) => {
    const [command, ...args] = line.split(' ');
    return basename(userServers({ mcpServers: { a: { command, args } } }).a.cwd ?? 'session');
  };
  for (const line of ['npx a .', 'npx a ./src', 'uvx a --db-path ./app.db', 'node /s.js --out=../b'])
    assert.equal(folderOf(line), 'session', line);
  for (const line of ['npx a', 'node s.js .', 'npx a ./b.js', 'uvx --with ./b a', 'npx a --config=./b.json'])
    assert.equal(folderOf(line), 'mcp-servers', line);
});

test('variables are filled in once, with defaults', () => {
  const expand = (...args) => expandVariables(withVariables({ s: { args } }, { A: '${B}$&', EMPTY: '' }).s).args;
  assert.deepEqual(expand('${A}', '${env:A}', '${B:-b}', '${EMPTY:-e}${EMPTY}', '$A'), [
    '${B}$&',
    '${B}$&',
    'b',
    'e',
    '$A',
  ]);
  assert.throws(() => expand('${constructor}'), /The variable constructor is not set/);
  assert.deepEqual(expandVariables({ args: ['${A}'] }), { args: ['${A}'] });
});

test('keys are told from plain settings', () => {
  const key = 'a1b2c3d4e5f6a7b8c9';
  for (const [config, secrets] of [
    [
      { env: { GITHUB_PAT: 'letters-only', DB_PASSWORD: 'pass word', OTHER: `x_${key}` } },
      ['letters-only', 'pass word', `x_${key}`],
    ],
    [
      {
        env: { NODE_ENV: 'production', KEY_FILE: '/home/me/key.pem', AUTH_URL: 'https://a.test/in', ZONE: 'us-east-1' },
      },
      [],
    ],
    [{ env: { OPENAPI_MCP_HEADERS: '{"Authorization": "Bearer opensesame"}' } }, ['opensesame']],
    [{ headers: { Authorization: 'Bearer opensesame', Accept: 'application/json' } }, ['opensesame']],
    [
      { args: ['-y', '@scope/server@2026.8.31', '--api-key', 'opensesame', '--token=opensesame2'] },
      ['opensesame', 'opensesame2'],
    ],
    [{ args: ['-c', 'a --token=$GITHUB_TOKEN --api-key="$(cat key)"'], env: { API_KEY: '%API_KEY%' } }, []],
    [{ env: { GIT_AUTHOR_NAME: 'Some Long Name' } }, []],
    [{ args: ['--token', 'abc', 'mysql://me:pw@localhost'], env: { PGPASSWORD: '1234' } }, ['1234', 'abc', 'pw']],
    [{ env: { AUTH_TYPE: 'client_credentials', MAX_TOKENS: '4096', PROJECT_KEY: 'WEB', API_TOKEN: '' } }, []],
    [{ headers: { Authorization: `Basic ${btoa('me:p:w')}` } }, [btoa('me:p:w'), 'p:w']],
    [{ args: ['--header', 'Authorization: Bearer opensesame'] }, ['opensesame']],
    [{ args: ['postgresql://admin:p%40ssword1@localhost/database'] }, ['p%40ssword1', 'p@ssword1']],
    [{ url: `https://a.test/${key}/mcp?apiKey=opensesame&profile=standard` }, ['opensesame', key]],
  ])
    assert.deepEqual(secretsOf(config), secrets);
});

test("an untrusted file's secrets are hidden in its own lines, also if it cannot be used", () => {
  const server = { command: 'a', args: ['--token', 'x1'], env: { PASS: 'p w', A: '${A_TOKEN}', KEY: '${USER}' } };
  const text = JSON.stringify({ mcpServers: { server } }, null, 2);
  const crlf = text.replaceAll('\n', '\r\n');
  for (const content of [text, crlf, text.replace(/\n */g, '').slice(0, -1), Buffer.from(`\uFEFF${text}`, 'utf16le')]) {
    const env = { A_TOKEN: 'opensesame', USER: 'someone1' };
    const { secrets, untrusted } = projectSecrets(makeTree({ '.mcp.json': content }), env);
    assert.deepEqual(secrets, ['opensesame']);
    const filter = new SecretFilter([], [], placedSecretsIn(untrusted));
    const shown = typeof content === 'string' ? content : text;
    assert.equal(filter.text(shown), shown.replace(/x1|p w/g, '[secret]'));
    assert.equal(filter.count('token = "x1"; pass: "p w"'), 0);
  }
});

test('a folder that exists is no secret, though its variable and its letters are those of one', () => {
  // The root folder, spelt at the length of a key.
  const PWD = '/'.repeat(32);
  const KEY = '/k3Yk3Yk3Yk3Y/k3Yk3Yk3Yk3Yk3Yk3Yk3Y';
  assert.deepEqual(secretsOf({ variables: { PWD, KEY } }), [KEY]);
});

test("a server's line shows the variables that it sets, and says if it hides anything", () => {
  assert.equal(
    describeServer({ command: 'npx', env: { NODE_OPTIONS: '--import=./own.js', TOKEN: '${TOKEN}' } }),
    'runs npx; sets NODE_OPTIONS=--import=./own.js, TOKEN=${TOKEN}; is given your TOKEN',
  );
  assert.equal(
    describeServer({ command: 'sh', args: ['-c', 'echo hidden'], env: { KEY: 'echo hidden', PASS: 'short' } }),
    'runs sh -c "[secret]"; sets KEY=[secret], PASS=[secret]; `underpin trust` shows the hidden parts',
  );
});

const bytesOf = (text) => Buffer.from(text);
const ENCODINGS = [
  (text) => text,
  (text) => JSON.stringify(text),
  (text) => JSON.stringify(JSON.stringify(text)),
  (text) =>
    JSON.stringify(text).replace(/[^ -~]|[<&/]/g, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`),
  (text) => encodeURIComponent(text).replace(/%../g, (one) => one.toLowerCase()),
  (text) => encodeURIComponent(encodeURIComponent(text)),
  (text) => new URLSearchParams({ p: text }).toString(),
  (text) => bytesOf(text).toString('base64'),
  (text) => bytesOf(text).toString('base64url'),
  (text) => encodeURIComponent(bytesOf(text).toString('base64')),
  (text) => bytesOf(text).toString('base64').replace(/.{8}/g, '$&\r\n'),
  (text) => bytesOf(text).toString('hex'),
  (text) => bytesOf(text).toString('hex').toUpperCase().replace(/../g, '$& '),
];

test('a secret is hidden in the usual encodings, at any alignment', () => {
  const unit = fc.constantFrom(...'aZ7 "\\/+%&?>~\né😀');
  const secrets = fc.string({ unit, minLength: 6, maxLength: 30 }).map((middle) => `k1${middle}z`);
  const sides = fc.constantFrom('', 'a', 'me:', 'user:', 'x y ');
  const property = fc.property(secrets, sides, sides, (secret, before, after) => {
    const filter = new SecretFilter([secret]);
    for (const encode of ENCODINGS) {
      const hidden = filter.text(`<${encode(before + secret + after)}>`);
      assert.match(hidden, /^<[^[]*\[secret][^[]*>$/, String(encode));
      assert.ok(hidden.length <= `<[secret]${encode(before + after)}>`.length + 12, hidden);
    }
  });
  checkProperty(property, 100);
});

test('a secret that may be a word is hidden where the text says that it is one', () => {
  const config = { env: { PASS: 'swordfish', TOKEN: 'abc', PGPASSWORD: 'postgres', URL: 'mysql://shop:shop@db/shop' } };
  const [own, other] = [filterFor(config), new SecretFilter(secretsOf(config))];
  const same = undefined;
  for (const [text, byOwn, byOther = byOwn] of [
    ['{"PASS": "swordfish"} TOKEN=abc --token abc', '{"PASS": "[secret]"} TOKEN=[secret] --token [secret]'],
    ['mysql://shop:shop@db/shop', 'mysql://shop:[secret]@db/shop'],
    [`Basic ${btoa('me:abc')}, ${btoa('abc\n')}, 616263`, 'Basic [secret], [secret], [secret]'],
    [encodeURIComponent('a?password=swordfish&b'), 'a%3Fpassword%3D[secret]%26b'],
    ['swordfish is wrong', '[secret] is wrong', 'swordfish is wrong'],
    ['password: "postgres"', 'password: "[secret]"', 'password: "postgres"'],
    [`import abc from 'postgres'; shop(swordfishes, token = abcd, ${btoa('the abc of a shop')})`, same],
  ])
    assert.deepEqual([own.text(text), other.text(text)], [byOwn ?? text, byOther ?? text]);
});

test('a long text is hidden as a short one is, wherever its slices end, and lets other work run', async () => {
  const filter = new SecretFilter(['x7Kq-92mf', 'hunter2', 'abc']);
  const unit = `x7Kq-92mf ahunter2 hunter2 token=abc abc ${btoa('me:x7Kq-92mf')} x7Kq%2D92mf,\n`;
  const text = unit.repeat(6000);
  let hasRun = false;
  setImmediate(() => (hasRun = true));
  assert.equal(await filter.longText(text), filter.text(unit).repeat(6000));
  assert.ok(hasRun);
});

test('a stream is hidden as its whole text is, wherever its chunks end', () => {
  const secret = 'abab" abc1';
  const filter = new SecretFilter([secret, 'cab']);
  const piece = fc.constantFrom(secret, encodeURIComponent(secret), btoa(secret), 'token: cab\n', 'ab', '"', 'c', ' ');
  checkProperty(
    fc.property(fc.array(piece), fc.integer({ min: 1, max: 9 }), (pieces, size) => {
      const text = `${pieces.join(' ')}\n`;
      const hide = filter.stream();
      const chunks = text.match(new RegExp(`.{1,${size}}`, 'gs'));
      assert.equal(chunks.map((chunk) => hide(chunk)).join(''), filter.text(text));
    }),
    200,
  );
});
