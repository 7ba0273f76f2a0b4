// Running text in the system's bash, as if this shell had run it.
import { type Bytes, toBuffer } from '../bytes.js';
import { locateProgram } from '../interpret/external.js';
import { complain } from '../interpret/messages.js';
import { runProgram } from '../interpret/programs.js';
import { freeDescriptorBelow } from '../interpret/substitution.js';
import type { Channel } from '../io/channel.js';
import { createPipe } from '../io/pipe.js';
import type { ShellState } from '../state/shell-state.js';
import { inSingleQuotes } from '../text/quoting.js';
import { Exit } from '../unwinding.js';
import { adoptChanges, describeState, STATE_REPORTER } from './state-transfer.js';

const UNSUPPORTED = 2;
/** Far from the descriptors that scripts choose, and below the one that bash keeps for itself. */
const HIGHEST_DESCRIPTOR = 250;

/** `missing` names what the interpreter lacks. */
export async function runInBash(shell: ShellState, text: Bytes, missing: Bytes): Promise<number> {
  const { mayFallBack } = shell.session;
  const bash = mayFallBack ? locateProgram(shell, 'bash') : undefined;
  if (bash === undefined) {
    const reason = mayFallBack ? 'there is no bash on PATH' : 'the fallback to bash is switched off';
    await complain(shell, `${missing} is not built in, and ${reason}`);
    return UNSUPPORTED;
  }
  shell.run.usedBash = true;
  const from = freeDescriptorBelow(shell, HIGHEST_DESCRIPTOR);
  const to = freeDescriptorBelow(shell, from - 1);
  const report = (stage: string): Bytes => `{ __underpin_report ${stage} "$@" >&${to}; } 2>/dev/null`;
  const setUp = [
    `__underpin_text=${inSingleQuotes(text)}`,
    STATE_REPORTER,
    describeState(shell),
    `builtin trap '${report('exited')}' EXIT`,
    report('before'),
  ];
  // One line, so that the text's lines keep their numbers. A test that fails sets `$?` without tripping `set -e`.
  const command = [
    `{ builtin eval "$(</dev/fd/${from})"; exec ${from}<&-; (exit ${shell.status}) && :; } 2>/dev/null`,
    'builtin eval "$__underpin_text"',
    report('after'),
  ].join('; ');
  const script = createPipe(toBuffer(setUp.join('\n')));
  script.writer.release();
  const reports = createPipe();
  const descriptors = shell.descriptors.copy().set(from, script.reader).set(to, reports.writer);
  const collector = collect(reports.reader);
  let status: number;
  try {
    const argv = ['bash', '--norc', '-c', command, shell.name, ...shell.positional];
    status = await runProgram(shell, bash, argv, { descriptors });
  } finally {
    descriptors.close();
    collector.stop();
  }
  if (!(await adoptChanges(shell, collector.text()))) throw new Exit(status);
  return status;
}

/** Reads as it comes, and not to the end: a background job of bash's may hold the pipe for ever. */
function collect(reader: Channel): { stop(): void; text(): Bytes } {
  let text = '';
  let isStopped = false;
  const drain = (): void => {
    for (let chunk = reader.take(); chunk?.length; chunk = reader.take()) text += chunk.toString('latin1');
  };
  void (async () => {
    for (await reader.readable(); !isStopped; await reader.readable()) drain();
  })();
  return {
    text: () => text,
    stop() {
      drain();
      isStopped = true;
      reader.release();
    },
  };
}
