// The files of a project that its MCP servers' commands name. Trust in a command means nothing if its script can change.
import { readFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { toBytePath } from '../../base/os/byte-path.js';
import { isWithin, statOf, throughLinksIfPossible } from '../../base/os/paths.js';
import { hash } from '../../base/runtime/hash.js';
import { tolerating } from '../../base/runtime/system-error.js';
import { readSmallFile } from '../../engines/files/small-file.js';
import type { McpServerConfig, McpServers } from '../protocol/mcp.js';
import { CODE_OPTION, INTERPRETER, launchersIn, namesFolderCode, SCRIPT } from './launchers.js';
import { expandVariables } from './mcp-config.js';

/** A digest of each file, by its path from the project's top. */
export type ServerFiles = Record<string, string>;

/** A larger file is told by its times, since this is done for each call of a tool. */
const MAX_HASHED_BYTES = 8 << 20;
const MAX_NAMES = 500;
/** What an interpreter adds to the name of a module or a package. */
const ENDINGS = ['.js', '.ts', '.py', '/__main__.py', '/__init__.py'];
/** The files from which a command takes what to run. */
const RECIPES: [command: RegExp, files: string[]][] = [
  [/^(npm (\S+ )*(run|run-script|start)|pnpm|yarn|bun|node (\S+ )*--run) /, ['package.json']],
  [/^node \.\/? /, ['package.json', 'index.js']],
  [/^(uv|poetry|pdm|hatch) /, ['pyproject.toml']],
  [/^make /, ['Makefile', 'makefile', 'GNUmakefile']],
  [/^docker[ -]compose /, ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml']],
];

/** The files that choose or configure an installed program, which may load them as code. */
const SETUP_FILE =
  /(^|[/\\])(node_modules|site-packages|\.?venv)[/\\]|(^|[/\\])(package\.json|[jt]sconfig[^/\\]*\.json|deno\.jsonc?|[^/\\]*(\.toml|\.config\.\w+|rc\.[cm]?js|compose[^/\\]*\.ya?ml)|requirements[^/\\]*\.txt|\.[\w-]+-versions?)$/i;
const DATA_FILE = /\.(md|rst|adoc|txt|log|csv|tsv|jsonl?|ya?ml|html?|s?css|svg|sql|snap)$/i;

/** Which servers may load a file: any program, one that runs the project's own code, or none. */
export function kindOfFile(path: string): 'setup' | 'source' | 'data' {
  return SETUP_FILE.test(path) ? 'setup' : DATA_FILE.test(path) ? 'data' : 'source';
}

/** Whether a server may load any of the project's source. What a script imports cannot be known without running it. */
export function runsProjectCode(server: McpServerConfig, place: { folder: string; top: string }): boolean {
  const { command = '', args = [], cwd = '.' } = server;
  const isInstalled = (path: string) => /(^|[/\\])node_modules[/\\]/.test(path);
  if (namesFolderCode(server) || !Object.keys(serverFiles({ server }, place)).every(isInstalled)) return true;
  const launchers = launchersIn([command, ...args].join(' '));
  if (launchers.some((name) => name !== 'npx')) return true;
  // The package that npx or a path names may be the project itself, or one of its workspaces.
  return [resolve(place.folder, withoutLeadingVariable(cwd)), place.top].some((folder) => {
    const manifest = readSmallFile(toBytePath(join(folder, 'package.json')), () => {}) ?? '';
    return [command, ...args].some((word) => {
      const paths = ['node_modules', 'node_modules/.bin', '.'].map((below) => resolve(folder, below, word));
      const isLinked = paths.some(
        (path) => isInstalled(path) && statOf(path) && !isInstalled(throughLinksIfPossible(path)),
      );
      return isLinked || (launchers.length > 0 && manifest.includes('"bin"') && manifest.includes(`"${word}"`));
    });
  });
}

/** `folder` is where the servers start, within the project `top`. `redirect` leads an absolute path into a view. */
export function serverFiles(
  servers: McpServers,
  { folder, top }: { folder: string; top: string },
  redirect: (path: string) => string | undefined = () => undefined,
): ServerFiles {
  const files: ServerFiles = {};
  const [ownFolder, ownTop] = [folder, top].map((path) => redirect(path) ?? path);
  for (const server of Object.values(servers).filter(({ command }) => command)) {
    const config = expandVariables({ ...server, variables: {} }, { keepMissing: true });
    const cwd = resolve(ownFolder, withoutLeadingVariable(config.cwd ?? '.'));
    for (const { name, isCode } of namesIn(config)) {
      const path = resolve(cwd, name);
      // A view's server still runs the project's own file, if it names that by an absolute path.
      const base = [ownTop, top].find((one) => isWithin(path, one));
      const digest = base && digestOf(throughLinksIfPossible(path), base, isCode || SCRIPT.test(name));
      if (base && digest) files[relative(base, path)] = digest;
    }
  }
  return files;
}

/** The paths that a server's words may stand for. Most do not exist. `isCode`: its place in the command says so. */
function namesIn({ command = '', args = [], env = {} }: McpServerConfig): { name: string; isCode: boolean }[] {
  // An argument may be a script for a shell, or an option with its value.
  const split = (text: string) => [...new Set([text, ...text.split(/[\s="';&|()]+/)])].filter(Boolean);
  const words = [...[command, ...args], ...Object.values(env)].flatMap(split).slice(0, MAX_NAMES);
  const line = `${[basename(command), ...args].join(' ')} `;
  const names = RECIPES.flatMap(([pattern, files]) => (pattern.test(line) ? files : [])).map((name) => ({
    name,
    isCode: true,
  }));
  let [previous, operand] = ['', ''];
  for (const word of words.map(withoutLeadingVariable)) {
    const modules = /^\w+(\.\w+)+$/.test(word) ? [word, word.replaceAll('.', '/')] : [word];
    const others = [...modules.flatMap((name) => ENDINGS.map((ending) => name + ending)), `node_modules/.bin/${word}`];
    names.push({ name: word, isCode: word === command || INTERPRETER.test(operand) || CODE_OPTION.test(previous) });
    for (const name of others) names.push({ name, isCode: true });
    [previous, operand] = [word, word.startsWith('-') ? operand : word];
  }
  return names;
}

/** A path that starts with a variable, such as `${PWD}/server.js`, usually starts at the project. */
function withoutLeadingVariable(word: string): string {
  return word.replace(/^\$(\{[^}]*\}|\w+)(?=\/|$)/, '.');
}

/** Only code counts. A server writes its own data, which would end the trust at each use. */
function digestOf(real: string, top: string, isCode: boolean): string | undefined {
  const stats = statOf(real);
  if (!stats?.isFile() || !(isCode || stats.mode & 0o111)) return undefined;
  // A virtualenv's python is a link to the system's, whose updates are not the project's.
  if (!isWithin(real, top)) return `link ${real}`;
  const bytes = stats.size <= MAX_HASHED_BYTES && tolerating(['EACCES', 'EPERM', 'ENOENT'], () => readFileSync(real));
  return bytes ? hash('sha256', bytes) : `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}
