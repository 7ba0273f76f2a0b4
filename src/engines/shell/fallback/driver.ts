// Writes the commands that the system's bash runs around a text: they stand in for the function and the loops that the
// text is in, and report the state however it ends. All that goes to bash must also work in 3.2, which is what macOS has.

import type { Bytes } from '../bytes.js';
import type { ShellState } from '../state/shell-state.js';
import { parse, walk } from '../syntax/script.js';
import { inSingleQuotes } from '../text/quoting.js';
import { describeLocals, describeState, RUN_TEXT, STATE_REPORTER, UNJUDGED } from './state-transfer.js';

export const CHAINING_TRAP = '__underpin_trap';
/** Bash opens /dev/null on this at its start, since `set -r` forbids that later. Its own descriptor is 255. */
const NULL_DESCRIPTOR = 251;

/** Hides the trace of commands, and what a DEBUG trap prints. A failing `$?` passes on without tripping `set -e` or ERR. */
const quietly = (commands: Bytes): Bytes => `{ ${commands} && :; } >&${NULL_DESCRIPTOR} 2>&1`;

/** Stands before the action of every EXIT trap in bash. */
export const BEFORE_EXIT = `${quietly(`builtin eval "\${__underpin_exiting-}"`)}; `;

/** Does what `trap` does, and then puts `BEFORE_EXIT` in front of the EXIT trap's action. */
const TRAP_CHAINER = `${CHAINING_TRAP}() {
  builtin trap "$@" || builtin return
  {
    builtin eval "builtin set -- $(builtin trap -p EXIT)"
    [[ \${BASHPID-$$} != $$ || $BASH_SUBSHELL != 0 || \${3-} = *__underpin_exiting* ]] || builtin trap -- ${inSingleQuotes(BEFORE_EXIT)}"\${3-}" EXIT
  } 2>&${NULL_DESCRIPTOR}
}`;

/** These would also trace the commands around the text, so they are switched on only inside it. */
export const ECHOING = ['xtrace', 'verbose'];

export interface Handover {
  text: Bytes;
  /** The options and traps that bash is not given. */
  withheld: readonly string[];
  /** The text is all that the shell runs, so bash runs the EXIT trap. Otherwise that comes back with the rest. */
  isWhole: boolean;
  /** The descriptors from which bash reads its set-up, and to which it reports. */
  from: number;
  to: number;
}

/** Returns the command for `bash -c`, and the set-up that it reads. */
export function driverFor(shell: ShellState, handover: Handover): { command: Bytes; setUp: Bytes } {
  const { text, withheld, isWhole, from, to } = handover;
  const write = (command: Bytes): Bytes => `builtin ${command} >&${to}`;
  const report = (stage: Bytes): Bytes => `${write(`printf 'stage\\0%s\\0' ${stage}`)}; __underpin_report "$@" >&${to}`;
  // A function would see neither all the traps nor its caller's list of locals.
  const lastReport = [
    write(`printf 'stage\\0%s\\0traps\\0' "$__underpin_ending"`),
    write('trap -p'),
    `builtin trap - DEBUG RETURN${isWhole ? '' : ' EXIT'}`,
    write(`printf '\\0locals\\0'`),
    write('local'),
    write(`printf '\\0'`),
    `__underpin_report "$@" >&${to}`,
  ].join('; ');
  // Bash may pass several of these, and only the first reports.
  const end = (ending: string): Bytes =>
    quietly(
      [
        '__underpin_status=$?',
        `[[ \${__underpin_ending-} ]] || { __underpin_ending='${ending}'; builtin eval "$__underpin_last_report"; }`,
        '(builtin exit "$__underpin_status")',
      ].join('; '),
    );

  const echoing = ECHOING.filter((name) => shell.options.has(name) && !withheld.includes(name));
  const traps = [...shell.traps]
    .filter(([name]) => !withheld.includes(name))
    .map(
      ([name, action]) => `builtin trap -- ${inSingleQuotes(name === 'EXIT' ? BEFORE_EXIT + action : action)} ${name}`,
    );
  // Inside the text, since a function or a sourced file hides some traps.
  const opening = [...describeLocals(shell), ...traps, ...echoing.map((name) => `builtin set -o ${name}`), ':'];
  const start = quietly(`builtin eval "$__underpin_opening" && :; (exit ${shell.status})`);
  const setUp = [
    ...Object.entries({
      text: `${start}; ${withExitTrapsChained(text)}`,
      opening: `{ ${opening.join('\n')}; } && :`,
      last_report: `{ ${lastReport}; } && :`,
      exiting: `${end('exited')}${isWhole ? '' : '; builtin exit'}`,
    }).map(([name, value]) => `__underpin_${name}=${inSingleQuotes(value)}`),
    STATE_REPORTER,
    describeState(shell, text, withheld, withExitTrapsChained),
    TRAP_CHAINER,
    `builtin trap -- ${inSingleQuotes(BEFORE_EXIT)} EXIT`,
    quietly(report('before')),
    'builtin set +xv',
  ];

  // The command is one line, so that the text's lines keep their numbers.
  let body = `${RUN_TEXT}; ${end('after')}`;
  for (let level = 1; level <= shell.loopDepth; level++) {
    const turn = `__underpin_loop${level}`;
    const isFirstTurn = `[[ ! \${${turn}-} ]] && ${turn}=1 || { ${end(`continue ${level}`)}; ((0)); }`;
    body = `while ${quietly(isFirstTurn)}; do ${body}; done; ${end(`break ${level}`)}`;
  }
  // Sourcing it lets `return` work.
  if (shell.frame?.depth) {
    setUp.unshift(`__underpin_body=${inSingleQuotes(body)}`);
    body = `builtin . /dev/fd/${from} ${from}<<<"$__underpin_body" ${UNJUDGED}; ${end('returned')}`;
  }
  if (shell.variables.innermostFunction) {
    const outside = quietly(`${report('outside')}; (builtin exit "$__underpin_status")`);
    body = `__underpin_call() { ${body}; ${quietly(':')}; }; __underpin_call "$@"; ${outside}`;
  }
  const reading = `exec ${NULL_DESCRIPTOR}>/dev/null; { builtin eval "$(</dev/fd/${from})"; exec ${from}<&-; } 2>/dev/null`;
  return { command: `${reading}; ${body}`, setUp: setUp.join('\n') };
}

/**
 * Bash reports its state from an EXIT trap, which a script's own would replace. So each `trap` command that names EXIT
 * is made to call `TRAP_CHAINER`.
 */
function withExitTrapsChained(text: Bytes): Bytes {
  if (!/\btrap\b/.test(text)) return text;
  const starts: number[] = [];
  for (const statement of parse(text).commands) {
    walk(statement, true, (node) => {
      if (
        node.type === 'Command' &&
        node.name?.text === 'trap' &&
        node.args.some((arg) => /^['"]?(EXIT|0)['"]?$/i.test(arg.text))
      )
        starts.push(node.name.pos);
      // A substitution is a subshell, whose state does not come back.
      return node.type === 'Script' ? undefined : true;
    });
  }
  return starts.reduceRight((all, at) => all.slice(0, at) + CHAINING_TRAP + all.slice(at + 'trap'.length), text);
}
