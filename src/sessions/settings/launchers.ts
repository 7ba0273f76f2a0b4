// Tells how an MCP server's command comes by its code: from a path that the user wrote, or through a launcher, which
// looks in its working folder unasked.
import { basename, isAbsolute } from 'node:path';
import type { McpServerConfig } from '../protocol/mcp.js';

export const SCRIPT = /\.([cm]?[jt]sx?|py|rb|php|pl|lua|go|java|sh|ps1|bat|cmd|jar|so|wasm)$/i;
export const INTERPRETER = /(^|[/\\])(node|deno|bun|tsx|python[\d.]*|(ba|da|z)?sh|ruby|perl|php|source|\.)$/;
/** The options whose file can choose code, whatever its name. */
export const CODE_OPTION = /^--?((r|cp|classpath|with|from|package)$|.*(config|require|import|loader|env-file|plugin))/;

/** `uvx` and `uv tool` are none: they ignore a folder's settings and its virtualenv. */
const LAUNCHERS = [
  'p?npx|p?npm|yarn|bunx?|deno|tsx|ts-node|uv(?! tool )|pipx|poetry|pdm|hatch|pipenv|pixi|mise',
  String.raw`go(?=(?:\.exe)?"? (?:run|tool|-C) )|cargo|dotnet(?!(?:\.exe)?"? \S+\.dll )|dnx|bundle|java(?! (?:\S+ ){0,20}-(?:jar|cp|classpath) )`,
  // A module or a script's text is resolved from the working folder, and a script's file is not.
  String.raw`(?:python[\d.]*|py)(?=(?:\.exe)?"? (?:-\S+ (?:[\w=:]+ )?){0,8}-[a-zA-Z]*?[mc])`,
  String.raw`node(?=(?:\.exe)?"? (?:-\S+ ){0,8}(?:-[rep]|--(?:require|import|eval|print|run|(?:experimental-)?loader))[ =])`,
];
const LAUNCHER = new RegExp(String.raw`(?<![\w.@:-])(${LAUNCHERS.join('|')})(?:\.exe|\.cmd)?["']?\s`, 'g');
/** What follows one of these runs in another file system, and its paths are not this machine's. */
const ELSEWHERE = /^(docker|podman|nerdctl|kubectl|ssh)(\.exe)?$/;
/** The options that say which folder a launcher takes its code from. */
const FOLDER_OPTION = /^(--(directory|project|prefix|cwd|from|spec|package)|-C)$/;
const DOTTED = /^\.\.?($|[/\\])/;
/** These can mean nothing but the project's own code. */
const OWN_RECIPE =
  /^(p?npm (-\S+ )*(run|run-script|start)|(yarn|bun) (run|start)|deno task|node --run|cargo run|go run \.\S*|npx (-\S+ )*\.\S*|make|docker[ -]compose) /;

/** The names of the launchers in a command line or a shell script. */
export function launchersIn(text: string): string[] {
  return [...`${text} `.matchAll(LAUNCHER)].map(([, name]) => name);
}

export function runsElsewhere(command: string): boolean {
  return ELSEWHERE.test(basename(command));
}

/** Whether a launcher is told to move to a folder, from which its relative paths then lead. */
export function movesAway(args: string[]): boolean {
  const [option = '', place = ''] = args.slice(args[0] === 'run' ? 1 : 0);
  return /^(--directory|--cwd|-C)$/.test(option) && isAbsolute(place);
}

/** Whether the user chose code of whichever folder the server starts in, as with `node server.js` or `npm run mcp`. */
export function namesFolderCode({ command = '', args = [], env = {} }: McpServerConfig): boolean {
  const isRelative = (word: string) => !isAbsolute(word) && !/^([-~$%@]|\w+:)/.test(word);
  if ((isRelative(command) && basename(command) !== command) || isRelative(env.PYTHONPATH || '/')) return true;
  if (OWN_RECIPE.test(`${[basename(command), ...args].join(' ')} `)) return true;
  // Later words are the server's own, and may be anything.
  const [option = '', place = ''] = args.slice(args[0] === 'run' ? 1 : 0);
  if (FOLDER_OPTION.test(option) && (DOTTED.test(place) || isAbsolute(place))) return !isAbsolute(place);
  if (/sh$/.test(command) && /^-\w*c$/.test(option)) {
    const [first, ...rest] = place.trim().split(/\s+/);
    return namesFolderCode({ command: first, args: rest });
  }
  const runner = [command, args.find((arg) => arg === '-jar' || !arg.startsWith('-'))].find(
    (word = '.') => word === 'run' || word === '-jar' || (word !== '.' && INTERPRETER.test(word)),
  );
  if (runner === undefined) return false;
  // These take a subcommand or a package first, where the others take their script, whatever its name.
  const isFirstScript = (word: string) => (/(deno|bun|run)$/.test(runner) ? DOTTED.test(word) : !word.startsWith('-'));
  const script = args
    .slice(runner === command ? 0 : args.indexOf(runner) + 1)
    .find((word, at) => word === '-m' || SCRIPT.test(word) || (at === 0 && isFirstScript(word)));
  return script !== undefined && isRelative(script);
}

/** Whether a server is given the folder or data in it, as with `--repository .` or `--db=./app.db`, and no code. */
export function namesFolderData(server: McpServerConfig): boolean {
  const words = (server.args ?? []).flatMap((arg) => arg.split('='));
  const paths = words.flatMap((word, at) => (DOTTED.test(word) ? { word, option: words[at - 1] ?? '' } : []));
  const isCode = paths.some(({ word, option }) => SCRIPT.test(word) || CODE_OPTION.test(option));
  return paths.length > 0 && !isCode && !namesFolderCode(server);
}

/** Puts `folder` before a path that begins with `.` or `..`, also as an option's value. A bare name may be a package. */
export function fromFolder(word: string, folder: string): string {
  return word.replace(/^(--?[\w-]+=)?(?=\.\.?(?:$|[/\\:]))(?:\.(?!\.)|())/, (_, option = '', above) =>
    above === undefined ? option + folder : `${option}${folder}/`,
  );
}
