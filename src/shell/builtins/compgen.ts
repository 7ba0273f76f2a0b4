// `compgen`, which scripts use to list functions, variables and files.
import { readdirSync } from 'node:fs';
import { toFsPath } from '../../os/byte-path.js';
import type { Bytes } from '../bytes.js';
import { patternFor } from '../expand/operators.js';
import { fieldSeparators } from '../expand/parameter.js';
import { wholeValue } from '../expand/places.js';
import { expandWords, pathsMatching } from '../expand/words.js';
import { runInBash } from '../fallback/bash.js';
import { statOf } from '../interpret/external.js';
import { printLines } from '../interpret/messages.js';
import { settle } from '../interpret/settle.js';
import { escapePattern } from '../patterns/pattern.js';
import { isExecutableFile } from '../programs/path-search.js';
import { SET_OPTIONS, SHOPT_OPTIONS } from '../state/options.js';
import type { ShellState } from '../state/shell-state.js';
import { SIGNAL_NAMES } from '../state/signals.js';
import { arrayWords } from '../syntax/fragments.js';
import { inSingleQuotes } from '../text/quoting.js';
import { readFlags } from './builtin.js';
import { actionsOf, COMPLETION_FLAGS, optionsOf } from './completion.js';
import { KEYWORDS } from './lookup.js';
import { allBuiltins } from './table.js';

type Lister = (shell: ShellState, prefix: Bytes) => Bytes[];

const variablesWith =
  (attribute: RegExp): Lister =>
  (shell) =>
    shell.variables
      .names()
      .filter(
        (name) =>
          attribute.test(shell.variables.find(name)?.attributes ?? '') && wholeValue(shell, { name }) !== undefined,
      );

function filesAt(shell: ShellState, prefix: Bytes): Bytes[] {
  const folder = prefix.slice(0, prefix.lastIndexOf('/') + 1);
  if (!statOf(shell, folder || '.')?.isDirectory()) return [];
  const dots = /(^|\/)\.\.?$/.test(prefix) ? ['.', '..'] : [];
  return [...dots, ...readdirSync(toFsPath(shell.resolve(folder || '.')), 'latin1')].map((name) => folder + name);
}

/** In the order that bash lists them. */
const LISTERS: Record<string, Lister> = {
  alias: (shell) => [...shell.aliases.keys()].sort(),
  arrayvar: variablesWith(/a/i),
  builtin: () => [...allBuiltins().keys()].sort(),
  disabled: (shell) => [...shell.disabledBuiltins].sort(),
  enabled: (shell) => LISTERS.builtin(shell, '').filter((name) => !shell.disabledBuiltins.has(name)),
  export: variablesWith(/x/),
  function: (shell) => [...shell.functions.keys()].sort(),
  keyword: () => KEYWORDS,
  setopt: () => SET_OPTIONS,
  shopt: () => SHOPT_OPTIONS,
  signal: () => ['EXIT', ...SIGNAL_NAMES.values(), 'DEBUG', 'ERR', 'RETURN'],
  variable: variablesWith(/^/),
  command: (shell, prefix) => [
    ...['alias', 'keyword', 'function', 'enabled'].flatMap((action) => LISTERS[action](shell, prefix)),
    ...(shell.setting('PATH') ?? '').split(':').flatMap((folder) =>
      filesAt(shell, `${folder}/`)
        .filter((file) => file.startsWith(`${folder}/${prefix}`) && isExecutableFile(shell.resolve(file)))
        .map((file) => file.slice(folder.length + 1)),
    ),
  ],
  file: filesAt,
  directory: (shell, prefix) => filesAt(shell, prefix).filter((file) => statOf(shell, file)?.isDirectory()),
};

export async function compgen(shell: ShellState, args: readonly Bytes[]): Promise<number> {
  const parsed = readFlags(args, COMPLETION_FLAGS);
  const { flags } = parsed;
  const [prefix = ''] = parsed.operands;
  const actions = actionsOf(parsed);
  const options = optionsOf(parsed);
  const missing =
    [...actions].find((action) => !(action in LISTERS)) ?? ['-F', '-C'].find((flag) => flags.has(flag[1]));
  if (missing) return runInBash(shell, `builtin compgen ${args.map(inSingleQuotes).join(' ')}`, `compgen ${missing}`);

  const fitting = (words: Bytes[]): Bytes[] => words.filter((word) => word.startsWith(prefix));
  const list = (action: string): Bytes[] => fitting(LISTERS[action](shell, prefix));
  let words = Object.keys(LISTERS).flatMap((action) => (actions.has(action) ? list(action) : []));
  if (flags.has('G')) words = words.concat(await pathsMatching(shell, flags.get('G') as Bytes));
  if (flags.has('W')) words = words.concat(fitting(await expandList(shell, flags.get('W') as Bytes)));
  const filter = flags.get('X');
  if (filter) {
    const keeps = filter.startsWith('!') && !(filter[1] === '(' && shell.options.has('extglob'));
    const source = filter
      .slice(Number(keeps))
      .replace(/\\.|&/gs, (token) => (token === '&' ? escapePattern(prefix) : token));
    words = words.filter((word) => patternFor(shell, source).test(word) === keeps);
  }
  words = words.map((word) => (flags.get('P') ?? '') + word + (flags.get('S') ?? ''));
  if (options.includes('plusdirs') || (words.length === 0 && options.includes('dirnames')))
    words = words.concat(list('directory'));
  if (words.length === 0 && options.includes('default')) words = list('file');
  await printLines(shell, words);
  return Number(words.length === 0 && args.length > 0);
}

/** Split at the separators that are not quoted, then each word expanded. */
async function expandList(shell: ShellState, text: Bytes): Promise<Bytes[]> {
  const { source } = fieldSeparators(shell).delimiter;
  const tokens = new RegExp(
    String.raw`(\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\(.*?\)+|\$\{.*?\}|\x60.*?\x60)|(${source})|[\s#*?[()<>|&;]`,
    'gs',
  );
  const spelt = text.replace(tokens, (token, quoted, separator) => quoted ?? (separator ? ' ' : inSingleQuotes(token)));
  return settle(shell, expandWords(shell, arrayWords(`(${spelt})`) ?? []));
}
