// Bash reports its state from the start of its EXIT trap. This keeps a script's own `trap` commands from removing that
// part, and from listing it. A function in place of `trap` could not, since it sees neither the ERR trap nor RETURN.

import type { Bytes } from '../bytes.js';
import { parse, walk } from '../syntax/script.js';
import { inSingleQuotes } from '../text/quoting.js';

/** Bash opens /dev/null on this at its start, since `set -r` forbids that later. Its own descriptor is 255. */
export const NULL_DESCRIPTOR = 251;

/** Hides the trace of commands, and what a DEBUG trap prints. A failing `$?` passes on without tripping `set -e` or ERR. */
export const quietly = (commands: Bytes): Bytes => `{ ${commands} && :; } >&${NULL_DESCRIPTOR} 2>&1`;

/** Tells the bash that reports from another one that is given its functions. No other has this variable empty. */
export const MARK_AS_DRIVEN = 'BASH_EXECUTION_STRING=';

/** Follows a `trap` that may have set the EXIT trap, and puts `prefix` back before the action. */
function restoring(prefix: Bytes): Bytes {
  const steps = [
    '__underpin_trap=$(builtin trap -p EXIT)',
    `[[ $__underpin_trap = *"'"* ]] || __underpin_trap="trap -- '' EXIT"`,
    `[[ $__underpin_trap = *__underpin_* ]] || builtin eval builtin trap -- ${inSingleQuotes(inSingleQuotes(prefix))}"\${__underpin_trap#trap -- }"`,
    'builtin unset __underpin_trap',
  ];
  const isOtherShell = `[[ \${BASH_EXECUTION_STRING-1} || $BASH_SUBSHELL != 0 || \${BASHPID-$$} != $$ ]]`;
  return ` && { builtin eval ${inSingleQuotes(`${isOtherShell} || ${quietly(steps.join('; '))}`)}; } 1>&- 2>&-`;
}

/**
 * Stands for a `trap` command that lists, and takes `prefix` out. The command first runs for its trace, errors and status.
 * In bash 3.2 it would list nothing into a pipe.
 */
function hiding(command: Bytes, prefix: Bytes): Bytes {
  const steps = [
    `__underpin_trap=$(builtin ${command})$'\\n' __underpin_prefix=${inSingleQuotes(prefix)}`,
    `__underpin_trap=\${__underpin_trap/"$__underpin_prefix"}`,
    `__underpin_trap=\${__underpin_trap#"trap -- '' EXIT"}`,
    `builtin printf %s "\${__underpin_trap#$'\\n'}"`,
    'builtin unset __underpin_trap __underpin_prefix',
  ];
  return `{ ${command} > /dev/null && { builtin eval ${inSingleQuotes(steps.join('; '))}; } 2> /dev/null; }`;
}

// What `restoring` and `hiding` add, as bash prints it in a function.
const STEPS = String.raw` && \{\s+builtin eval '[^']*__underpin_trap=(?:[^']|'\\'')*'[\s;]*\}`;
const RESTORING = new RegExp(`${STEPS} 1>&- 2>&-`, 'g');
const HIDING = new RegExp(String.raw`\{\s+(trap(?: -p[^\n;&]*?)?) > ?/dev/null${STEPS} 2> ?/dev/null[\s;]*\}`, 'g');

/** Adds to the text's `trap` commands. `prefix` is what reports, and has no single quote. */
export function withTrapsAdapted(text: Bytes, prefix: Bytes): Bytes {
  if (!/\btrap\b/.test(text)) return text;
  const edits: [start: number, end: number, replacement: Bytes][] = [];
  for (const statement of parse(text).commands) {
    walk(statement, true, (node) => {
      // In backquotes with escapes, positions are not those of the text.
      if (node.type !== 'Command' || node.name?.text !== 'trap' || !text.startsWith('trap', node.pos)) return true;
      const args = node.args.map((arg) => arg.text);
      const { end } = node.args.at(-1) ?? node.name;
      const mayNameExit = args.some(
        (arg, index) => /^['"]?(EXIT|0)['"]?$/i.test(arg) || (index > 0 && arg.includes('$')),
      );
      if (args.length === 0 || args[0] === '-p') edits.push([node.pos, end, hiding(text.slice(node.pos, end), prefix)]);
      else if (mayNameExit) edits.push([node.end, node.end, restoring(prefix)]);
      return true;
    });
  }
  edits.sort(([a], [b]) => b - a);
  return edits.reduce((all, [start, end, replacement]) => all.slice(0, start) + replacement + all.slice(end), text);
}

/** Gives the traps and functions in bash's report as the script wrote them. */
export function withTrapsAsWritten(report: Bytes, prefix: Bytes): Bytes {
  return report.replace(RESTORING, '').replace(HIDING, '$1').replaceAll(prefix, '');
}
