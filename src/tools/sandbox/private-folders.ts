// The folders that a sandbox gets beside the project: a temporary one, and one for the caches of package managers.
// The user's own caches stay read-only, since what is in them runs outside later.
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, utimesSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { cacheFolder } from '../../base/os/app-folders.js';
import { toBytePath, toText } from '../../base/os/byte-path.js';
import { statOf, throughLinks } from '../../base/os/paths.js';
import { makePrivateFolderIn, privateFolderIn } from '../../base/os/private-folder.js';
import { UnderpinError } from '../../base/runtime/errors.js';
import { readSmallFile } from '../../engines/files/small-file.js';
import { removeTree } from '../../engines/isolation/file-operations.js';
import { entriesIn } from '../paths/autorun-files.js';

type Variables = Record<string, string | undefined>;

const UNUSED_AFTER_MS = 14 * 24 * 3600_000;
/** The variables that name a cache, each with its folder. pip, uv, Go's builds, Yarn and Deno follow the first. */
const CACHES = {
  XDG_CACHE_HOME: 'xdg',
  PIP_CACHE_DIR: 'xdg/pip',
  UV_CACHE_DIR: 'xdg/uv',
  GOCACHE: 'xdg/go-build',
  UNDERPIN_CACHE_DIR: 'xdg/underpin',
  npm_config_cache: 'npm',
  BUN_INSTALL_CACHE_DIR: 'bun',
  YARN_GLOBAL_FOLDER: 'yarn',
  GOPATH: 'go',
  GOMODCACHE: 'go/pkg/mod',
  CARGO_HOME: 'cargo',
};

export class PrivateFolders {
  /** It is hidden, and holds the files that the sandbox may not change. */
  readonly own: string;
  readonly temporary: string;
  /** It is kept for the project's next sandbox. */
  readonly caches: string;
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
    const hidden = privateFolderIn();
    if (makePrivateFolderIn() !== hidden)
      throw new UnderpinError(
        'SANDBOX_UNAVAILABLE',
        `${hidden} cannot be made, or is not this user's alone. Set TMPDIR to another folder.`,
      );
    const parent = join(hidden, 'sb');
    mkdirSync(parent, { recursive: true });
    this.own = mkdtempSync(`${parent}/`);
    this.temporary = join(this.own, 'tmp');
    const name = createHash('sha256').update(root).digest('hex').slice(0, 16);
    this.caches = join(throughLinks(cacheFolder()), 'sandbox', name);
    this.renew();
    for (const folder of [parent, dirname(this.caches)]) void removeUnused(folder);
  }

  /** Makes the folders, which the user or the system may have cleaned away, and marks them as in use. */
  renew(): void {
    for (const folder of [this.temporary, this.caches]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const folder of [this.own, this.caches]) utimesSync(folder, new Date(), new Date());
  }

  /** The variables that send programs to these folders. */
  variablesFor(env: Variables): Variables {
    const caches = Object.entries(CACHES).map(([name, folder]) => [name, join(this.caches, folder)]);
    // Go's cache of downloads has the layout of a proxy, so the modules that the user has need no network.
    const modules = env.GOMODCACHE || join(env.GOPATH?.split(':')[0] || join(homedir(), 'go'), 'pkg/mod');
    const downloads = join(modules, 'cache/download');
    const goProxy = () => env.GOPROXY || goSetting(env, 'GOPROXY') || 'https://proxy.golang.org,direct';
    return {
      ...Object.fromEntries(caches),
      ...(statOf(downloads) && { GOPROXY: `${pathToFileURL(downloads)},${goProxy()}` }),
      ...(this.#needsPnpmStore() && { PNPM_HOME: join(this.caches, 'xdg/pnpm') }),
      NPM_CONFIG_CACHE: undefined,
      TMPDIR: this.temporary,
      TMP: this.temporary,
      TEMP: this.temporary,
      // Java reads none of those, and has no variable that it does not report on standard error. The last value counts.
      JAVA_TOOL_OPTIONS: `${env.JAVA_TOOL_OPTIONS ?? ''} -Djava.io.tmpdir="${this.temporary}"`.trim(),
      ...this.#mavenVariables(env),
    };
  }

  /**
   * Gives Maven a repository of its own, with the user's behind it to read from. That takes 3.9, as `MAVEN_ARGS` does, so an
   * older one keeps the user's. The variable is split at spaces, with no way to quote them.
   */
  #mavenVariables({ MAVEN_OPTS = '', MAVEN_ARGS = '' }: Variables): Variables {
    const own = join(this.caches, 'xdg/maven');
    const named = /.*-Dmaven\.repo\.local=(\S+)/s.exec(`${MAVEN_OPTS} ${MAVEN_ARGS}`)?.[1];
    const users = named ?? join(homedir(), '.m2/repository');
    if (/\s/.test(own + users)) return {};
    return { MAVEN_ARGS: `${MAVEN_ARGS} -Dmaven.repo.local=${own} -Dmaven.repo.local.tail=${users}`.trim() };
  }

  /** Given another store than the one that the modules came from, pnpm would delete them all. */
  #needsPnpmStore(): boolean {
    if (!statOf(join(this.#root, 'pnpm-lock.yaml'))) return false;
    const installed = toText(textOf(join(this.#root, 'node_modules/.modules.yaml')));
    return installed === '' || installed.includes(this.caches);
  }

  /** The files to copy so that Cargo finds its settings, and the project's crates that the user has, without the network. */
  cargoFiles(root: string, env: Variables): [from: string, to: string][] {
    const home = env.CARGO_HOME || join(homedir(), '.cargo');
    const crates = [
      ...textOf(join(root, 'Cargo.lock')).matchAll(/^name = "([\w-]+)"\r?\nversion = "([\w.+-]+)"\r?\nsource/gm),
    ];
    const files = entriesIn(join(home, 'registry/index')).flatMap(({ name: registry }) => [
      `registry/index/${registry}/config.json`,
      ...crates.flatMap(([, name, version]) => [
        `registry/index/${registry}/.cache/${indexPathOf(name.toLowerCase())}`,
        `registry/cache/${registry}/${name}-${version}.crate`,
      ]),
    ]);
    return ['config.toml', 'config', ...files].map((file) => [
      join(home, file),
      join(this.caches, CACHES.CARGO_HOME, file),
    ]);
  }

  async close(): Promise<void> {
    await remove(this.own);
  }
}

/** Where a registry's index keeps a crate. */
function indexPathOf(name: string): string {
  if (name.length < 3) return `${name.length}/${name}`;
  return name.length === 3 ? `3/${name[0]}/${name}` : `${name.slice(0, 2)}/${name.slice(2, 4)}/${name}`;
}

/** What `go env -w` has set. */
function goSetting(env: Variables, name: string): string | undefined {
  const file = env.GOENV || join(env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'go/env');
  return new RegExp(`^${name}=(.+)`, 'm').exec(textOf(file))?.[1];
}

async function removeUnused(parent: string): Promise<void> {
  for (const path of entriesIn(parent).map(({ name }) => join(parent, name)))
    if (Date.now() - (statOf(path)?.mtimeMs ?? Infinity) > UNUSED_AFTER_MS) await remove(path);
}

/** A failure is left to the next sandbox's clean-up. */
function remove(folder: string): Promise<void> {
  return removeTree(toBytePath(folder)).catch(() => {});
}

function textOf(path: string): string {
  return readSmallFile(toBytePath(path), () => {}) ?? '';
}
