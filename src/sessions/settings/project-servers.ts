// A project's `.mcp.json`, and the user's trust in it. Whoever wrote the project chose its commands, so none starts until
// the user has trusted that very text, and the project's files that it names.
import { dirname, join } from 'node:path';
import { overlap, statOf } from '../../base/os/paths.js';
import { quoted, UnderpinError } from '../../base/runtime/errors.js';
import { hash } from '../../base/runtime/hash.js';
import { printableExactly, printableName } from '../../base/runtime/printable.js';
import { pathsInView } from '../../engines/isolation/redirect/environment.js';
import { decodeText } from '../../tools/files/encoding.js';
import { readTrust, removeTrust, trustFolder, updateAround, writeTrust } from '../../tools/trust-records.js';
import { makePrivateFolder } from '../protocol/data-folder.js';
import type { McpProject, McpServerConfig, McpServers } from '../protocol/mcp.js';
import { readConfigFile } from './json-file.js';
import { parseMcpConfig, variablesNamedBy, withVariables } from './mcp-config.js';
import { filterFor, isCredential, secretsOf } from './mcp-secrets.js';
import { HIDDEN, SecretFilter } from './secret-filter.js';
import { kindOfFile, runsProjectCode, type ServerFiles, serverFiles } from './server-files.js';

export const FILE_NAME = '.mcp.json';
/** How much of an untrusted file is searched for secrets. */
const MAX_UNTRUSTED_CHARS = 64 << 10;

/** An isolated session's servers run its view's files, though the `.mcp.json` that counts is the project's. */
type View = { original: string; path: string };

export interface ProjectServers {
  /** What clients are shown. */
  project: McpProject;
  configs: McpServers;
  /** The names of those that may start. The end of a trust may concern only some. */
  startable: string[];
  /** The others may go on if they are up, since they loaded their code before it may have changed. */
  mayGoOn?: boolean;
}

/** Reads the file that holds for a folder: its own, or the nearest above it in its repository. `inFull` shows its secrets. */
export function readProjectServers(
  folder: string,
  { inFull = false, view }: { inFull?: boolean; view?: View } = {},
): ProjectServers | undefined {
  const path = pathsFor(folder).find((file) => statOf(file));
  if (path === undefined) return undefined;
  const project: McpProject = { path, trust: 'untrusted', digest: '', servers: [] };
  try {
    const bytes = readConfigFile(path);
    if (!bytes) return undefined;
    project.digest = hash('sha256', bytes);
    const enabled = Object.entries(parseMcpConfig(path, bytes)).filter(([, { disabled }]) => !disabled);
    project.servers = enabled.map(([name, config]) => ({ name, summary: describeServer(config, { inFull }) }));
    return withTrust(project, Object.fromEntries(enabled), view);
  } catch (error) {
    if (!(error instanceof UnderpinError)) throw error;
    return { project: { ...project, error: error.message }, configs: {}, startable: [] };
  }
}

/**
 * The secrets in the file that holds for a folder, also those of a disabled server. If the user has not trusted its text,
 * only the variables that it names count, and the text comes as `untrusted`.
 */
export function projectSecrets(
  folder: string,
  env: Record<string, string | undefined>,
): { secrets: string[]; untrusted?: string } {
  const path = pathsFor(folder).find((file) => statOf(file));
  try {
    const bytes = path && readConfigFile(path);
    if (!bytes) return { secrets: [] };
    if (readTrust(path)?.digest === hash('sha256', bytes))
      return { secrets: Object.values(withVariables(parseMcpConfig(path, bytes), env)).flatMap(secretsOf) };
    const untrusted = decodeText(bytes).slice(0, MAX_UNTRUSTED_CHARS);
    const { variables } = withVariables({ all: { args: [untrusted] } }, env).all;
    return { secrets: secretsOf({ variables }), untrusted };
  } catch (error) {
    if (!(error instanceof UnderpinError)) throw error;
    return { secrets: [] };
  }
}

function withTrust(project: McpProject, configs: McpServers, view: View | undefined): ProjectServers {
  const record = readTrust(project.path);
  if (!record) return { project, configs, startable: [] };
  const names = Object.keys(configs);
  const programs = names.filter((name) => configs[name].command);
  const lapsed = (stopped: string[], change: string, mayGoOn = false): ProjectServers => ({
    project: { ...project, trust: 'changed', change: `${change} since you trusted it` },
    configs,
    startable: names.filter((name) => !stopped.includes(name)),
    mayGoOn,
  });
  if (record.digest !== project.digest) return lapsed(names, 'has changed');
  const place = placeOf(project);
  const trusted = (view && record.views[view.path]) ?? record.files;
  const present = serverFiles(configs, place, view && pathsInView(view));
  const changed = Object.keys({ ...trusted, ...present }).find((name) => trusted[name] !== present[name]);
  if (changed) return lapsed(programs, `names ${printableName(quoted(changed))}, which has changed`);
  const isExposed = (folder: string) => overlap(folder, place.top) || (view && overlap(folder, view.path));
  if (programs.length > 0 && record.confined.some(isExposed))
    return lapsed(programs, 'starts programs whose code a confined agent may have changed', true);
  const edited = record.edits.flatMap(({ folder, file }) => (isExposed(folder) ? file : []));
  const setup = edited.find((file) => kindOfFile(file) === 'setup');
  const file = setup ?? edited[0];
  const stopped = programs.filter((name) => setup || (file && runsProjectCode(configs[name], place)));
  if (stopped.length === 0) return { project: { ...project, trust: 'trusted' }, configs, startable: names };
  return lapsed(
    stopped,
    `has servers that may load ${printableName(quoted(file))}, which the agent has edited unasked`,
    true,
  );
}

/** Trusts the text that was read, with the files that it names in the project or the view. */
export function setTrust({ project, configs }: ProjectServers, view?: View): void {
  const { path, digest, error } = project;
  if (error !== undefined) throw new UnderpinError('INVALID_ARGUMENT', error);
  const place = placeOf(project);
  // An answer in one view does not speak for the others, nor for the project's files.
  const earlier = view && readTrust(path);
  const kept = earlier?.digest === digest ? earlier : undefined;
  const views: Record<string, ServerFiles> = { ...kept?.views };
  if (view) views[view.path] = serverFiles(configs, place, pathsInView(view));
  const isAnswered = (folder: string) => overlap(folder, place.top) || (view && overlap(folder, view.path));
  const confined = earlier?.confined.filter((folder) => !isAnswered(folder)) ?? [];
  const edits = earlier?.edits.filter(({ folder }) => !isAnswered(folder)) ?? [];
  const files = kept?.files ?? serverFiles(configs, place);
  for (const folder of [dirname(trustFolder()), trustFolder()]) makePrivateFolder(folder);
  writeTrust({ version: 1, path, digest, top: place.top, files, views, confined, edits });
}

/** Takes back the trust in the file that holds for a folder, and in any nearer one that is gone and may return. Gives their paths. */
export function revokeTrust(folder: string): string[] {
  const revoked: string[] = [];
  for (const path of pathsFor(folder)) {
    if (readTrust(path) || statOf(path)) revoked.push(path);
    removeTrust(path);
    // What is above a folder that is gone may be another project.
    if (statOf(path) || !statOf(dirname(path))) break;
  }
  return revoked;
}

/**
 * Notes unasked edits of `files` in `folder`, which is `root` or its place in a view. With `{ from }`, it gets those
 * that were made in another.
 */
export function noteEdits(root: string, folder: string, files: string[] | { from: string }): void {
  updateAround([root], (record) => {
    const editedIn = (place: string) => record.edits.flatMap((edit) => (overlap(edit.folder, place) ? edit.file : []));
    const known = new Set([
      'data',
      ...record.edits.flatMap((edit) => (edit.folder === folder ? kindOfFile(edit.file) : [])),
    ]);
    const added = (Array.isArray(files) ? files : editedIn(files.from)).filter(
      (file) => !known.has(kindOfFile(file)) && known.add(kindOfFile(file)),
    );
    return added.length > 0 ? { edits: [...record.edits, ...added.map((file) => ({ folder, file }))] } : undefined;
  });
}

function placeOf({ path }: McpProject): { folder: string; top: string } {
  return { folder: dirname(path), top: foldersUpToRepository(dirname(path)).at(-1) as string };
}

/** Where the file for a folder may be, nearest first. */
function pathsFor(folder: string): string[] {
  return foldersUpToRepository(folder).map((above) => join(above, FILE_NAME));
}

function foldersUpToRepository(folder: string): string[] {
  const folders: string[] = [];
  for (let above = folder; above !== folders.at(-1); above = dirname(above)) {
    folders.push(above);
    if (statOf(join(above, '.git'))) return folders;
  }
  return [folder];
}

/**
 * One line that says what a server would do, with its variables, since one such as NODE_OPTIONS chooses code too. Only the
 * user's own terminal is shown the secrets. The file's author decides what counts as one, so any other line says that it is partial.
 */
export function describeServer(config: McpServerConfig, { inFull = false } = {}): string {
  const { command, args = [], env = {}, cwd, url, headers = {} } = config;
  const filter = inFull ? new SecretFilter([]) : filterFor(config);
  const word = (text: string) => (/^[^\s"']+$/.test(text) ? text : JSON.stringify(text));
  const list = (label: string, names: string[]) => (names.length > 0 ? `; ${label} ${names.join(', ')}` : '');
  const action = command ? `runs ${[command, ...args].map(word).join(' ')}` : `connects to ${url}`;
  const settings = Object.entries(command ? env : headers).map(
    ([name, value]) => `${name}=${!inFull && isCredential(name, value) ? HIDDEN : word(value)}`,
  );
  const parts = [
    action,
    cwd ? ` in ${word(cwd)}` : '',
    list('sets', settings),
    list('is given your', variablesNamedBy(config)),
  ];
  const summary = filter.text(parts.join(''));
  const isPartial = !inFull && summary.includes(HIDDEN);
  return printableName(printableExactly(isPartial ? `${summary}; \`underpin trust\` shows the hidden parts` : summary));
}
