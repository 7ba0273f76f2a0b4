// Writes a shell's state as commands for the system's bash, and reads back the state that bash reports.

import type { Bytes } from '../bytes.js';
import { runExpansionSync } from '../expand/expansion.js';
import { declarationOf } from '../expand/operators.js';
import { runStatements } from '../interpret/lists.js';
import { moveTo } from '../state/environment.js';
import { SET_OPTIONS, SHOPT_OPTIONS } from '../state/options.js';
import type { ShellState } from '../state/shell-state.js';
import { trapName } from '../state/signals.js';
import { SPECIAL_VARIABLES } from '../state/special-variables.js';
import { isName } from '../syntax/names.js';
import { printFunction } from '../syntax/print.js';
import { parseScript } from '../syntax/script.js';
import { Source } from '../syntax/source.js';
import { inSingleQuotes } from '../text/quoting.js';

/** A report's records, by their keys. */
type Report = Map<Bytes, Bytes>;

/** Variables that each shell keeps for itself. */
const OWN = /^(BASH(_\w+)?|E?UID|PPID|PWD|UNDERPIN_FAMILY|__underpin_\w+)$/;

const isShared = (name: string): boolean => isName(name) && !OWN.test(name) && !Object.hasOwn(SPECIAL_VARIABLES, name);

/**
 * A subshell that writes records of a key and a value, each ended by NUL. All that goes to bash must also work in 3.2,
 * which is what macOS has.
 */
export const STATE_REPORTER = String.raw`(
  __underpin_options=$SHELLOPTS
  builtin set +eufxv +o pipefail
  [[ $PWD -ef . ]] || __underpin_folder=$(/bin/pwd -P 2>/dev/null)
  builtin printf 'options\0%s\n' "$__underpin_options"
  builtin shopt -s
  builtin printf '\0cwd\0%s\0umask\0' "${'$'}{__underpin_folder-$PWD}"
  builtin umask
  builtin printf '\0limits\0'
  builtin ulimit -Sa; builtin echo; builtin ulimit -Ha
  builtin printf '\0declarations\0'
  builtin declare -p; builtin declare -F
  builtin printf '\0stack\0'
  builtin dirs -l -p
  builtin printf '\0arguments\0%s\0' "set -- $(for __underpin_name; do builtin printf '%q ' "$__underpin_name"; done)"
  builtin shopt -s extdebug
  for __underpin_kind in variable:p function:f alias:; do
    builtin compgen -A "${'$'}{__underpin_kind%:*}" | while IFS= builtin read -r __underpin_name; do
      builtin printf '%s %s\0' "${'$'}{__underpin_kind%:*}" "$__underpin_name"
      if [[ $__underpin_kind = alias: ]]; then builtin alias -- "$__underpin_name"
      else builtin declare -"${'$'}{__underpin_kind#*:}" -- "$__underpin_name"; fi
      if [[ $__underpin_kind = function:f ]]; then
        builtin printf '\0origin %s\0' "$__underpin_name"; builtin declare -F -- "$__underpin_name"
      fi
      builtin printf '\0'
    done
  done
)`;

/**
 * Follows a `builtin eval` or `builtin .`, so that its status trips neither `set -e` nor ERR a second time. Because of
 * the `builtin`, bash still acts on the failures inside.
 */
export const UNJUDGED = '&& { :; } >&- 2>&-';

/** Runs `$__underpin_text`, after the commands of `describeState`. */
export const RUN_TEXT = [
  `if [[ \${__underpin_lost-} ]]`,
  'then builtin echo "$0: this needs bash, and bash $BASH_VERSION cannot take $__underpin_lost" >&2; (exit 2)',
  `else builtin eval "$__underpin_text" ${UNJUDGED}; fi`,
].join('; ');

/** The words of the text, and of the functions that it may call. `**` counts as one. */
function wordsReachedBy(shell: ShellState, text: Bytes): Set<Bytes> {
  const wordsIn = (code: Bytes) => [...(code.match(/\w+|\*\*/g) ?? []), ...code.split(/[\s;&|()`]+/)];
  const words = new Set(wordsIn(text));
  for (const word of words) {
    const called = shell.functions.get(word);
    if (called) for (const inner of wordsIn(printFunction(word, called.body, called.source.text))) words.add(inner);
  }
  return words;
}

/** Declares a variable, or fails in a bash that is too old for it. */
function declareInBash(shell: ShellState, name: string): Bytes {
  const declaration = runExpansionSync(declarationOf(shell, name, shell.variables.find(name) as never));
  return /^declare -\w*[Alnu]/.test(declaration) ? `((BASH_VERSINFO > 3)) && ${declaration}` : declaration;
}

/** Defines a function of the shell's, or removes one that it lacks. `adapt` is applied to the definition. */
export function defineInBash(shell: ShellState, name: Bytes, adapt: (definition: Bytes) => Bytes): Bytes {
  const known = shell.functions.get(name);
  if (!known) return `builtin unset -f -- ${inSingleQuotes(name)}`;
  // A function with syntax that this bash lacks must not take the rest with it.
  return `builtin eval ${inSingleQuotes(adapt(printFunction(name, known.body, known.source.text)))}`;
}

function localNames(shell: ShellState): string[] {
  return [...(shell.variables.innermostFunction?.variables.keys() ?? [])].filter(isShared);
}

/** The commands that make the current function's variables local to one in bash. */
export function describeLocals(shell: ShellState): Bytes[] {
  return localNames(shell).map((name) => declareInBash(shell, name));
}

/**
 * Writes the commands that prepare bash for `text`. `adapt` is applied to each function's definition. If an old bash
 * cannot take something that the text may use, they note that for `RUN_TEXT`.
 */
export function describeState(
  shell: ShellState,
  text: Bytes,
  withheld: readonly string[],
  adapt = (definition: Bytes) => definition,
): Bytes {
  const used = wordsReachedBy(shell, text);
  const orLost = (what: Bytes, word: Bytes, command: Bytes): Bytes =>
    used.has(word) ? `${command} || __underpin_lost=${inSingleQuotes(what)}` : command;
  const { variables, options } = shell;
  const isOn = (name: string): boolean => options.has(name) && !withheld.includes(name);
  const switches = (command: string, names: string[]): Bytes => `builtin ${command} ${names.filter(isOn).join(' ')}`;
  return [
    'builtin shopt -s extglob',
    ...variables
      .names()
      .filter(isShared)
      .map((name) => {
        const declaration = declareInBash(shell, name);
        return declaration.startsWith('((') ? orLost(`the variable ${name}`, name, declaration) : declaration;
      }),
    ...[...shell.functions.keys()].map((name) =>
      orLost(`the function ${name}`, name, defineInBash(shell, name, adapt)),
    ),
    ...[...shell.functions].flatMap(([name, { attributes }]) =>
      attributes ? `builtin declare -f${attributes} -- ${inSingleQuotes(name)}` : [],
    ),
    ...shell.folderStack.toReversed().map((folder) => `builtin pushd -n -- ${inSingleQuotes(folder)} >/dev/null`),
    ...(isOn('globstar') ? [orLost('globstar', '**', 'builtin shopt -s globstar')] : []),
    ...[...shell.aliases].map(([name, value]) => `builtin alias -- ${inSingleQuotes(`${name}=${value}`)}`),
    `builtin shopt -u ${SHOPT_OPTIONS.filter((name) => !isOn(name)).join(' ')}`,
    switches('shopt -qs', SHOPT_OPTIONS),
    switches('shopt -qso', SET_OPTIONS),
  ].join('\n');
}

/** The reports by their stages, in the order in which they came. */
function parseReports(text: Bytes): Map<string, Report> {
  const reports = new Map<string, Report>();
  const fields = text.split('\0');
  let report: Report = new Map();
  for (let index = 0; index + 2 < fields.length; index += 2) {
    const [key, value] = [fields[index], fields[index + 1]];
    if (key === 'stage') {
      report = new Map();
      reports.set(value, report);
    } else if (key === 'declarations') {
      // Only this listing has the functions' attributes, and the variables without a value.
      for (const [line, attributes, name] of value.matchAll(/^declare -(?:f(\w*) (\S+)|[-\w]+ \w+)$/gm)) {
        if (name === undefined) report.set(`variable ${line.split(' ')[2]}`, line);
        else report.set(`attributes ${name}`, attributes);
      }
    } else report.set(key, value);
  }
  return reports;
}

/**
 * Applies the changes that bash reported to the shell, apart from setting `traps`. The `ending` is `after`, `returned`,
 * `exited`, or `break` or `continue` with the number of loops.
 */
export async function adoptChanges(
  shell: ShellState,
  text: Bytes,
  withheld: readonly string[],
): Promise<{ ending: string; traps: Map<string, Bytes> }> {
  const reports = parseReports(text);
  const [before, after] = reports.values();
  const [, ending = 'exited'] = reports.keys();
  // Bash was killed or replaced, or it ran an EXIT trap that had taken the place of this one.
  if (before && !after && !withheld.includes('EXIT')) shell.traps.delete('EXIT');
  if (!after) return { ending, traps: new Map() };

  const { variables } = shell;
  const inner = variables.innermostFunction;
  const listed = inner ? [...(after.get('locals') ?? '').matchAll(/^(?:declare -\S+ )?(\w+)(?==|$)/gm)] : [];
  const locals = new Set([...localNames(shell), ...listed.map(([, name]) => name)]);
  const outside = reports.get('outside');
  // The records are evaluated in a copy of the shell, with no trap, alias or option to interfere.
  const reader = shell.fork();
  try {
    for (const table of [reader.traps, reader.aliases, reader.functions, reader.options]) table.clear();
    reader.variables.scopes.splice(0, Infinity, { kind: 'global', variables: new Map() });
    // A function's attributes are set once it is defined.
    const keys = [...new Set([...before.keys(), ...after.keys()])];
    for (const key of keys.sort((a, b) => Number(a.startsWith('attributes')) - Number(b.startsWith('attributes')))) {
      const [, kind, name] = /^(\w+) ?(.*)$/s.exec(key) ?? [];
      const [was, value] = [before.get(key), after.get(key)];
      if (kind === 'options') adoptOptions(shell, was, value);
      else if (kind === 'limits') adoptLimits(shell, was, value);
      else if (kind === 'variable' && locals.has(name)) {
        const hidden = outside ? outside.get(key) : was;
        const around = variables.scopes.findLast((scope) => scope !== inner && scope.variables.has(name));
        if (hidden !== was) await adoptVariable(shell, reader, name, hidden, around ?? variables.global);
        if (value !== was || !inner?.variables.has(name)) await adoptVariable(shell, reader, name, value, inner);
      } else if (value !== was || kind === 'attributes') await adopt(shell, reader, kind, name, after);
    }
  } finally {
    reader.close();
  }

  const traps = parseTraps(after.get('traps'));
  // An `exit` may be in a function, which does not see these.
  const unseen = ending === 'exited' ? [...withheld, 'DEBUG', 'ERR', 'RETURN'] : withheld;
  for (const name of shell.traps.keys()) if (!traps.has(name) && !unseen.includes(name)) shell.traps.delete(name);
  return { ending, traps };
}

function parseTraps(listing = ''): Map<string, Bytes> {
  const traps = new Map<string, Bytes>();
  for (const [, quoted, spelling] of listing.matchAll(/^trap -- ((?:'[^']*'|\\')+) (\S+)$/gm)) {
    const [name, action] = [trapName(spelling), quoted.replace(/\\(')|'([^']*)'/g, '$1$2')];
    if (name) traps.set(name, action);
  }
  return traps;
}

/** Takes over the limits that differ between two listings, each of `ulimit -Sa`, an empty line, and `ulimit -Ha`. */
export function adoptLimits(shell: ShellState, before = '', after = ''): void {
  const [[soft, hard], [newSoft, newHard]] = [before, after].map((listing) =>
    listing
      .split('\n\n')
      .map((list) => new Map([...list.matchAll(/(-\w)\) +(\w+)$/gm)].map(([, flag, value]) => [flag, value]))),
  );
  for (const [flag, value] of newHard ?? []) {
    if (value === hard.get(flag) && newSoft.get(flag) === soft.get(flag)) continue;
    shell.limits = new Map(shell.limits).set(`-S ${flag}`, newSoft.get(flag) as Bytes).set(`-H ${flag}`, value);
  }
}

/** Takes over only what changed, since an old bash does not know every option. */
function adoptOptions(shell: ShellState, before = '', after = before): void {
  const namesIn = (report: Bytes) => new Set(report.replace(/\s+on$/gm, '').match(/[^:\n]+/g));
  const [was, is] = [namesIn(before), namesIn(after)];
  shell.options = new Set([...shell.options, ...is].filter((name) => is.has(name) || !was.has(name)));
}

async function evaluate(reader: ShellState, commands: Bytes, origin = ''): Promise<void> {
  // Bash lists a function's line and file, and prints its `{` on a line of its own.
  const [, line = 2, file] = /^\S+ (\d+) (?!(?:environment|main|\/dev\/fd\/\d+)\n)(.+)\n/s.exec(origin) ?? [];
  reader.source = new Source(commands, file, Number(line) - 1);
  for (const { statements } of parseScript(reader.source).lines) await runStatements(reader, statements);
}

function copyEntry<T>(name: Bytes, from: Map<Bytes, T>, to: Map<Bytes, T>): void {
  if (from.has(name)) to.set(name, from.get(name) as T);
  else to.delete(name);
}

async function adoptVariable(
  shell: ShellState,
  reader: ShellState,
  name: string,
  declaration = '',
  scope = shell.variables.scopeOf(name) ?? shell.variables.global,
): Promise<void> {
  if (!isShared(name)) return;
  reader.variables.global.variables.delete(name);
  await evaluate(reader, declaration);
  copyEntry(name, reader.variables.global.variables, scope.variables);
  if (name === 'PATH') shell.hashed.clear();
}

async function adopt(shell: ShellState, reader: ShellState, kind: string, name: Bytes, after: Report): Promise<void> {
  const value = after.get(name ? `${kind} ${name}` : kind);
  if (kind === 'variable') return adoptVariable(shell, reader, name, value);
  if (/^(function|alias|arguments)$/.test(kind))
    await evaluate(reader, value ?? '', kind === 'function' ? after.get(`origin ${name}`) : '');
  const known = shell.functions.get(name);
  if (kind === 'function') copyEntry(name, reader.functions, shell.functions);
  else if (kind === 'alias') copyEntry(name, reader.aliases, shell.aliases);
  else if (value === undefined) return;
  else if (kind === 'attributes' && known) shell.functions.set(name, { ...known, attributes: value });
  else if (kind === 'stack') shell.folderStack = value.split('\n').slice(1, -1);
  else if (kind === 'arguments') shell.positional = reader.positional;
  else if (kind === 'umask') shell.umask = Number.parseInt(value, 8);
  else if (kind === 'cwd' && value !== '') {
    try {
      moveTo(shell, value);
    } catch {
      // It has been removed since, so the shell stays where it was.
    }
  }
}
