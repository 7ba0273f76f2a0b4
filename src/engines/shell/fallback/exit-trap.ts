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

/** Follows a `trap` that lists, and takes `prefix` out. */
function hiding(prefix: Bytes): Bytes {
  const commands = [
    `__underpin_trap=${inSingleQuotes(prefix)}`,
    'IFS= builtin read -rd "" all || :',
    `all=\${all/"$__underpin_trap"}`,
    `none="trap -- '' EXIT"$'\\n'`,
    `builtin printf %s "\${all/"$none"}"`,
  ].join('; ');
  return ` | ( { builtin eval ${inSingleQuotes(commands)}; } 2>&- )`;
}

/** Matches either addition, as bash prints it in a function. */
const ADDITION = / (?:&&|\|) [\s({]+builtin eval '[^']*__underpin_trap=(?:[^']|'\\'')*'[\s;]*\} (?:1>&- 2>&-|2>&- \))/g;

/** Adds to the text's `trap` commands. `prefix` is what reports, and has no single quote. */
export function withTrapsAdapted(text: Bytes, prefix: Bytes): Bytes {
  if (!/\btrap\b/.test(text)) return text;
  const additions: [position: number, addition: Bytes][] = [];
  for (const statement of parse(text).commands) {
    walk(statement, true, (node) => {
      // In backquotes with escapes, positions are not those of the text.
      if (node.type === 'Command' && node.name && text.slice(node.name.pos, node.name.end) === 'trap') {
        const [first, ...signals] = node.args.map((arg) => arg.text);
        if (first === undefined || first === '-p')
          additions.push([(node.args.at(-1) ?? node.name).end, hiding(prefix)]);
        else if ([first, ...signals].some((arg) => /^['"]?(EXIT|0)['"]?$/i.test(arg)) || signals.join().includes('$'))
          additions.push([node.end, restoring(prefix)]);
      }
      return true;
    });
  }
  return additions.sort(([a], [b]) => b - a).reduce((all, [at, more]) => all.slice(0, at) + more + all.slice(at), text);
}

/** Gives the traps and functions in bash's report as the script wrote them. */
export function withTrapsAsWritten(report: Bytes, prefix: Bytes): Bytes {
  return report.replace(ADDITION, '').replaceAll(prefix, '');
}
