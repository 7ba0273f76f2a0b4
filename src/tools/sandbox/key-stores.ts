// The usual places of keys and tokens, which a confined command must not see: files, lines of settings, and variables.
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { toBytePath } from '../../base/os/byte-path.js';
import { throughLinksIfPossible } from '../../base/os/paths.js';
import { readSmallFile } from '../../engines/files/small-file.js';

type Variables = Record<string, string | undefined>;

const words = (text: string) => text.trim().split(/\s+/);

const IN_HOME = [
  ...words(`.ssh .gnupg .pki .password-store .netrc .authinfo .authinfo.gpg .git-credentials .pgpass .my.cnf .mylogin.cnf
    .aws .azure .oci .kube .minikube .docker .boto .s3cfg .gsutil .vault-token .terraform.d .terraformrc .fly .databrickscfg
    .pulumi/credentials.json .wrangler .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml .m2/settings.xml
    .m2/settings-security.xml .gradle/gradle.properties .composer/auth.json .nuget/NuGet .bundle/config .huggingface
    .cache/huggingface/token .cache/huggingface/stored_tokens .kaggle .claude .claude.json .codex .gemini .pi/agent/auth.json
    .pi/agent/models.json .pi/agent/sessions .bash_history .zsh_history .python_history .psql_history .mysql_history
    .mozilla .thunderbird .local/share/keyrings .local/share/kwalletd .local/share/opencode .local/share/uv/credentials
    Library/Keychains Library/Cookies`),
  ...['Google/Chrome', 'Firefox'].map((name) => `Library/Application Support/${name}`),
];
const IN_CONFIG = words(`gh hub glab-cli gcloud doctl hcloud rclone op sops containers/auth.json git/credentials
  helm/registry helm/repositories.yaml pypoetry/auth.toml composer/auth.json github-copilot configstore netlify stripe
  google-chrome chromium BraveSoftware microsoft-edge`);
/** Root can read these. */
const IN_SYSTEM = words('/etc/shadow /etc/shadow- /etc/gshadow /etc/ssl/private /run/secrets /var/run/secrets');
const HOST_KEYS = ['rsa', 'ecdsa', 'ed25519'].map((kind) => `/etc/ssh/ssh_host_${kind}_key`);
/** Variables that move a store, each with the store's path below the value. */
const MOVED_BY = {
  AWS_SHARED_CREDENTIALS_FILE: '',
  AWS_WEB_IDENTITY_TOKEN_FILE: '',
  AZURE_CONFIG_DIR: '',
  CARGO_HOME: 'credentials.toml',
  CLOUDSDK_CONFIG: '',
  DOCKER_CONFIG: '',
  GH_CONFIG_DIR: '',
  GNUPGHOME: '',
  GOOGLE_APPLICATION_CREDENTIALS: '',
  KUBECONFIG: '',
  NETRC: '',
  PI_CODING_AGENT_DIR: 'auth.json',
  XDG_RUNTIME_DIR: 'containers/auth.json',
};
/** Settings that ordinary work needs, such as a registry's address, and that may hold a token too. */
const SETTINGS = words(`.npmrc .yarnrc .yarnrc.yml .bunfig.toml .gitconfig .config/git/config .config/pip/pip.conf
  .pip/pip.conf .config/uv/uv.toml .cargo/config.toml .config/go/env .condarc .config/pnpm/rc`);

const SECRET_LINE = /^.*(_auth|token|password|npmAuthIdent|extraheader|secret)["']?([ \t]*[=:]|[ \t]+["']).*$/gim;
const USER_IN_URL = /(?<=\bhttps?:\/\/)[^\s/@]+@/g;
const SECRET_NAME =
  /(^|_)(TOKEN|SECRETS?|PASS(WORD|WD|PHRASE)?|CREDENTIALS?|(API|ACCESS|PRIVATE)_?KEY|AUTH(TOKEN)?|PAT)(_|$)|PASSWORD$/i;

/** The files and folders of keys, with links resolved. Most do not exist. */
export function keyStores(env: Variables = process.env): string[] {
  const configFolders = [join(homedir(), '.config'), env.XDG_CONFIG_HOME ?? ''];
  const moved = Object.entries(MOVED_BY).flatMap(
    ([name, below]) => env[name]?.split(':').map((value) => join(value, below)) ?? [],
  );
  const paths = [
    ...IN_HOME.map((name) => join(homedir(), name)),
    ...configFolders.flatMap((folder) => IN_CONFIG.map((name) => join(folder, name))),
    ...IN_SYSTEM,
    ...HOST_KEYS,
    ...moved,
  ];
  const real = paths.filter((path) => isAbsolute(path)).map(throughLinksIfPossible);
  return [...new Set(real)].filter((path) => !path.startsWith('/dev/'));
}

/** The files of settings that may hold credentials, with links resolved. Most do not exist. */
export function settingsFiles(): string[] {
  return SETTINGS.map((name) => throughLinksIfPossible(join(homedir(), name)));
}

/** Those that hold some now. */
export function settingsWithSecrets(): string[] {
  return settingsFiles().filter((path) => textOf(path) !== withoutSecrets(textOf(path)));
}

/** The bytes of such a file without them. */
export function cleanedSettings(path: string): Buffer {
  return Buffer.from(withoutSecrets(textOf(path)), 'latin1');
}

const textOf = (path: string) => readSmallFile(toBytePath(path), () => {}) ?? '';
const withoutSecrets = (text: string) => text.replace(SECRET_LINE, '').replace(USER_IN_URL, '');

/** An environment without the variables whose names say that they hold credentials, and without those in web addresses. */
export function withoutCredentials(env: Variables): Variables {
  const kept = Object.entries(env).filter(([name]) => !SECRET_NAME.test(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, value?.replace(USER_IN_URL, '')]));
}
