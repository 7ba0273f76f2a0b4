// Bash reports its state from the start of its EXIT trap. This keeps a script's own `trap` commands from removing that
// part, and from listing it. A function in place of `trap` could not, since it sees neither the ERR trap nor RETURN.

import type { Command, SyntaxNode } from 'unbash';
import type { Bytes } from '../bytes.js';
import { parse, walk } from '../syntax/script.js';
import { inSingleQuotes } from '../text/quoting.js';

/** Bash opens /dev/null on this at its start, since `set -r` forbids that later. Its own descriptor is 255. */
export const NULL_DESCRIPTOR = 251;

/** Hides the trace of commands, and what a DEBUG trap prints. A failing `$?` passes on without tripping `set -e` or ERR. */
export const quietly = (commands: Bytes): Bytes => `{ ${commands} && :; } >&${NULL_DESCRIPTOR} 2>&1`;

/** Tells the bash that reports from another one that is given its functions. No other has this variable empty. */
export const MARK_AS_DRIVEN = 'BASH_EXECUTION_STRING=';

/** The action after the part that reports, while the script has no EXIT trap. An empty one would be listed. */
export const NO_ACTION = '#none';
const NO_TRAP = `trap -- '${NO_ACTION}' EXIT`;

/** Follows a command that may have set the EXIT trap, and puts `prefix` back before the action. It keeps the status. */
function restoring(prefix: Bytes): Bytes {
  const steps = [
    '__underpin_trap=$(builtin trap -p EXIT)',
    `[[ $__underpin_trap = *"'"* ]] || __underpin_trap="${NO_TRAP}"`,
    `[[ $__underpin_trap = *__underpin_* ]] || builtin eval builtin trap -- ${inSingleQuotes(inSingleQuotes(prefix))}"\${__underpin_trap#trap -- }"`,
    'builtin unset __underpin_trap',
  ];
  const isOtherShell = `[[ \${BASH_EXECUTION_STRING-1} || $BASH_SUBSHELL != 0 || \${BASHPID-$$} != $$ ]]`;
  const commands = inSingleQuotes(`${isOtherShell} || ${quietly(steps.join('; '))};`);
  return `{ builtin eval ${commands} "(builtin exit $?) && :" && :; } 1>&- 2>&-`;
}

/**
 * Stands for a `trap` command that lists, and takes `prefix` out. The command first runs for its trace, errors and status.
 * In bash 3.2 it would list nothing into a pipe.
 */
function hiding(command: Bytes, prefix: Bytes): Bytes {
  const steps = [
    `__underpin_trap=$(builtin ${command})$'\\n' __underpin_prefix=${inSingleQuotes(prefix)}`,
    `__underpin_trap=\${__underpin_trap/"$__underpin_prefix"}`,
    `__underpin_trap=\${__underpin_trap#"${NO_TRAP}"}`,
    `builtin printf %s "\${__underpin_trap#$'\\n'}"`,
    'builtin unset __underpin_trap __underpin_prefix',
  ];
  return `{ ${command} > /dev/null && { builtin eval ${inSingleQuotes(steps.join('; '))}; } 2> /dev/null; }`;
}

// What `restoring` and `hiding` add, as bash prints it in a function. After a here-document it leaves out a `;`.
const STEPS = String.raw`(?: |\n *)\{\s+builtin eval '[^']*__underpin_trap=(?:[^']|'\\'')*'`;
const RESTORING = new RegExp(String.raw`(?: &&|;)?${STEPS} "[^"]*" && :[\s;]*\} 1>&- 2>&-`, 'g');
const HIDING = new RegExp(
  String.raw`\{\s+(trap(?: -p[^\n;&]*?)?) > ?/dev/null &&${STEPS}[\s;]*\} 2> ?/dev/null[\s;]*\}`,
  'g',
);

/** Whether the text may keep a listing of traps, for `eval` or `source` to set them again. */
export const savesTraps = (text: Bytes): boolean => /\btrap *(-p|[)`>|])/.test(text);

function mayNameExit({ name, args }: Command): boolean {
  const isExit = (arg: Bytes, index: number) => /^['"]?(EXIT|0)['"]?$/i.test(arg) || (index > 0 && arg.includes('$'));
  return name?.text === 'trap' && args[0]?.text !== '-p' && args.map((arg) => arg.text).some(isExit);
}

/**
 * Adds to the text's `trap` commands, and with `hasSavedTraps` to those that run other text. `prefix` is what reports, and
 * has no single quote.
 */
export function withTrapsAdapted(text: Bytes, prefix: Bytes, hasSavedTraps: boolean): Bytes {
  if (!hasSavedTraps && !/\btrap\b/.test(text)) return text;
  const edits: [start: number, end: number, replacement: Bytes][] = [];
  const append = ({ end }: SyntaxNode, operator: string) => edits.push([end, end, `${operator} ${restoring(prefix)}`]);
  // In backquotes with escapes, positions are not those of the text.
  const isCommand = (node: SyntaxNode): node is Command =>
    node.type === 'Command' && node.name !== undefined && text.startsWith(node.name.text, node.name.pos);
  const visit = (node: SyntaxNode): true => {
    if (isCommand(node) && node.name?.text === 'trap' && (node.args[0]?.text ?? '-p') === '-p') {
      const { end } = node.args.at(-1) ?? node.name;
      if (node.name.pos === node.pos) edits.push([node.pos, end, hiding(text.slice(node.pos, end), prefix)]);
    } else if (node.type === 'Statement' && !node.background) {
      const { command } = node;
      const commands = (command.type === 'AndOr' ? command.commands : [command]).filter(isCommand);
      // An `&&` after these would keep `set -e` from acting in them. A here-document changes how the `;` is printed.
      const runsText = commands.some(({ name }) => /^(eval|source|\.)$/.test(name?.text ?? ''));
      if (hasSavedTraps && runsText && !text.slice(command.pos, command.end).includes('<<')) append(command, ';');
      for (const trap of commands.filter(mayNameExit)) append(trap, trap === command ? ';' : ' &&');
    }
    return true;
  };
  for (const statement of parse(text).commands) walk(statement, true, visit);
  // Of two edits at one place, the later comes first in the text.
  edits.sort(([a], [b]) => b - a);
  return edits.reduce((all, [start, end, replacement]) => all.slice(0, start) + replacement + all.slice(end), text);
}

/** Gives the traps and functions in bash's report as the script wrote them. */
export function withTrapsAsWritten(report: Bytes, prefix: Bytes): Bytes {
  return report.replace(RESTORING, '').replace(HIDING, '$1').replaceAll(prefix, '').replace(NO_TRAP, '');
}
