// Writes the commands that the system's bash runs around a text: they stand in for the function and the loops that the
// text is in, and report the state however it ends. While the text runs, they have no variable or function of their own.
// All that goes to bash must also work in 3.2, which is what macOS has.

import type { Bytes } from '../bytes.js';
import type { Frame, ShellState } from '../state/shell-state.js';
import { inSingleQuotes } from '../text/quoting.js';
import { MARK_AS_DRIVEN, NO_ACTION, NULL_DESCRIPTOR, quietly, savesTraps, withTrapsAdapted } from './exit-trap.js';
import { defineInBash, describeLocals, describeState, RUN_TEXT, STATE_REPORTER, UNJUDGED } from './state-transfer.js';

/** How many of the calls around a text bash gets for `FUNCNAME`. Each is nested in the one command. */
const MAX_CALLS = 64;

/** Drops what bash writes to standard error, apart from the commands that are followed by `UNMUTED`. */
export const muted = (commands: Bytes): Bytes => `{ ${commands}; } 252>&2 2>&${NULL_DESCRIPTOR}`;
export const UNMUTED = '2>&252 252>&-';

/** These would also trace the commands around the text, so they are switched on only inside it. */
export const ECHOING = ['xtrace', 'verbose'];

/** These must not act on the commands around the text either. */
const SET_LATE = [...ECHOING, 'allexport', 'errexit'];

export interface Handover {
  text: Bytes;
  /** The options and traps that bash is not given. */
  withheld: readonly string[];
  /** The text is all that the shell runs, so bash runs the EXIT trap. Otherwise that comes back with the rest. */
  isWhole: boolean;
  /** The number of the text's first line. */
  line: number;
  /** The calls that the text is in, from the innermost. */
  frames: readonly Frame[];
  /** The descriptors from which bash reads its set-up and its closing commands, and to which it reports. */
  from: number;
  closingFrom: number;
  to: number;
}

export interface Driver {
  /** The command for `bash -c`. It is one line, so that the text's lines keep their numbers. */
  command: Bytes;
  setUp: Bytes;
  closing: Bytes;
  /** Stands before the action of the EXIT trap. */
  beforeExit: Bytes;
}

export function driverFor(shell: ShellState, handover: Handover): Driver {
  const { text, withheld, isWhole, line, frames, from, closingFrom, to } = handover;
  const write = (command: Bytes): Bytes => `builtin ${command} >&${to}`;
  const report = (stage: Bytes): Bytes => `${write(`printf 'stage\\0%s\\0' ${stage}`)}; ${STATE_REPORTER} >&${to}`;
  const inFunction = shell.variables.innermostFunction !== undefined;
  const closing = [
    // The opening has not run if bash could not parse the text's first line.
    `builtin eval "\${__underpin_opening-}"`,
    write(`printf 'stage\\0%s\\0traps\\0' "$__underpin_ending"`),
    write('trap -p'),
    `builtin trap - DEBUG RETURN${isWhole ? '' : ' EXIT'}`,
    write(`printf '\\0locals\\0'`),
    write('local'),
    write(`printf '\\0'`),
    `${STATE_REPORTER} >&${to}`,
    ...(inFunction ? [`__underpin_outside=${inSingleQuotes(report('outside'))}`] : []),
    ...(isWhole ? [] : ['[[ $__underpin_ending != exited ]] || builtin exit "$__underpin_status"']),
  ].join('; ');
  // Bash may pass several of these. Only the first finds anything to read, and reports.
  const end = (ending: string): Bytes =>
    quietly(
      [
        `__underpin_status=$? __underpin_ending="${ending}"`,
        `builtin read -rd "" __underpin_closing <&${closingFrom} || builtin eval "$__underpin_closing" && :`,
        'builtin eval "builtin unset __underpin_status __underpin_ending __underpin_closing; (builtin exit $__underpin_status) && :"',
      ].join('; '),
    );
  const beforeExit = `${end('exited')}; `;
  const sources = new Set([...shell.functions.values()].map(({ source }) => source.text));
  const hasSavedTraps = [text, ...sources].some(savesTraps);
  const adapt = (code: Bytes): Bytes => withTrapsAdapted(code, beforeExit, hasSavedTraps);

  const calls = inFunction ? frames.slice(frames.findIndex(({ name }) => name !== 'source')).slice(0, MAX_CALLS) : [];
  const names = calls.map(({ name }) => (shell.functions.get(name)?.attributes.includes('r') ? 'main' : name));
  const late = SET_LATE.filter((name) => shell.options.has(name) && !withheld.includes(name));
  const traps = [...shell.traps]
    .filter(([name]) => !withheld.includes(name))
    .map(
      ([name, action]) => `builtin trap -- ${inSingleQuotes(name === 'EXIT' ? beforeExit + action : action)} ${name}`,
    );
  // Inside the text, since a function or a sourced file hides some traps.
  const opening = [
    'builtin unset __underpin_text __underpin_opening __underpin_body',
    ...names.map((name) => defineInBash(shell, name, adapt)),
    ...describeLocals(shell),
    ...traps,
    ...late.map((name) => `builtin set -o ${name}`),
  ];
  const lastArgument = inSingleQuotes(shell.lastArgument).replaceAll('\n', () => String.raw`'$'\n''`);
  const start = quietly(`builtin eval "$__underpin_opening" && :; : ${lastArgument}; (exit ${shell.status})`);
  const setUp = [
    `__underpin_text=${inSingleQuotes(`${''.padEnd(line - 1, '\n')}${start}; ${adapt(text)}`)}`,
    `__underpin_opening=${inSingleQuotes(`{ ${opening.join('\n')}; } && :`)}`,
    MARK_AS_DRIVEN,
    describeState(shell, text, withheld, adapt),
    `builtin trap -- ${inSingleQuotes(beforeExit + NO_ACTION)} EXIT`,
    quietly(report('before')),
    'builtin set +aexv',
  ];

  // Bash 5.2 prints an internal error when `set -e` acts in an `eval` in a function.
  const isMuted = inFunction && shell.descriptors.get(2) !== undefined;
  let body = `${RUN_TEXT} ${isMuted ? UNMUTED : ''}; ${end('after')}`;
  for (let level = 1; level <= shell.loopDepth; level++) {
    const isFirstTurn = `[[ \${__underpin_text+1} ]] || { ${end(`continue ${level}`)}; ((0)); }`;
    body = `while ${quietly(isFirstTurn)}; do ${body}; done; ${end(`break ${level}`)}`;
  }
  // Sourcing it lets `return` work outside a function, and lets a function's RETURN trap see the locals.
  if (frames[0]?.name === 'source' || (inFunction && shell.traps.has('RETURN'))) {
    setUp.unshift(`__underpin_body=${inSingleQuotes(body)}`);
    body = `builtin . /dev/fd/${from} ${from}<<<"$__underpin_body" ${UNJUDGED}; ${end('returned')}`;
  }
  // The calls have their own names, for `FUNCNAME`, and the opening puts the real functions back. A `!` keeps `set -e`
  // from acting on the call, but not inside it.
  const afterCall = [
    quietly(`__underpin_result=\${PIPESTATUS[0]}`),
    end('returned'),
    quietly(`builtin eval "\${__underpin_outside-}" && :; builtin exit "$__underpin_result"`),
  ].join('; ');
  for (const [index, name] of names.entries())
    body = `function ${name} { ${body}; }; ! ${inSingleQuotes(name)} "$@"${index === 0 ? `; ${afterCall}` : ''}`;
  if (isMuted) body = muted(body);
  const reading = `exec ${NULL_DESCRIPTOR}>/dev/null; { builtin eval "$(</dev/fd/${from})"; exec ${from}<&-; } 2>/dev/null`;
  return { command: `${reading}; ${body}`, setUp: setUp.join('\n'), closing: `{ ${closing}; } && :`, beforeExit };
}
