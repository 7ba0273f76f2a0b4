// The setting `underpin.confine`. Underpin's bash then runs in the sandbox, and Pi's own tools are held to its limits here.
import { isDeepStrictEqual } from 'node:util';
import { isWithin, throughLinks } from '../../base/os/paths.js';
import { quoted } from '../../base/runtime/errors.js';
import { noteConfinedWork } from '../../tools/trust-records.js';
import type { PreparedCall } from '../../tools/types.js';
import type { Events, Pi, PiContext } from './pi-api.js';
import { spellingsOf } from './pi-paths.js';
import type { PiSession } from './session.js';

const SHELLS = ['bash', 'powershell'];
const FILE_TOOLS = new Map<string, 'read' | 'write'>([
  ...['read', 'ls', 'grep', 'find'].map((name) => [name, 'read'] as const),
  ...['edit', 'write'].map((name) => [name, 'write'] as const),
]);

/** @param isOurs Whether Underpin provides a tool, which then keeps the limits itself. */
export function guardCalls(pi: Pi, session: PiSession, isOurs: (name: string) => boolean): void {
  /** By call: what lets the sandbox go on. */
  const pauses = new Map<string, () => void>();
  const resume = (id: string) => {
    pauses.get(id)?.();
    pauses.delete(id);
  };
  pi.on('tool_call', (event, context) =>
    session.isConfined && !isOurs(event.toolName) ? guardCall(session, event, context, pauses) : undefined,
  );
  pi.on('tool_execution_end', ({ toolCallId }) => resume(toolCallId));
  pi.on('agent_settled', () => [...pauses.keys()].forEach(resume));
}

/**
 * Answers Pi's `tool_call`. It blocks a call that goes beyond the sandbox, unless the user allows it. If no sandbox can
 * start it rejects, which blocks the call too.
 */
async function guardCall(
  session: PiSession,
  { toolCallId, toolName, input }: Events['tool_call'],
  context: PiContext,
  pauses: Map<string, () => void>,
): Promise<{ block: true; reason: string } | undefined> {
  if (SHELLS.includes(toolName))
    return {
      block: true,
      reason: `underpin.confine is set, and this ${toolName} is not Underpin's, so it cannot run.`,
    };
  const risk = FILE_TOOLS.get(toolName);
  if (!risk) return undefined;
  const { toolbox } = await session.open(context);
  const given = String(input.path ?? '.');
  const check = () => spellingsOf(given, context.cwd).map((spelling) => toolbox.checkSandboxPath(spelling, risk));
  const checked = check();
  for (const { path, obstacle: found } of checked) {
    // Another grep would go into the hidden folders below its path.
    const isWide = toolName === 'grep' && !isWithin(path, throughLinks(context.cwd));
    const obstacle = found ?? (isWide && 'may hold files that the sandbox hides');
    if (!obstacle) continue;
    const reason = `${quoted(path)} ${obstacle}.`;
    if (await confirm(context, `Let ${toolName} go beyond the sandbox?`, reason)) break;
    return { block: true, reason: `${reason} The user has not allowed this call.` };
  }
  if (risk === 'write') noteConfinedWork(throughLinks(context.cwd));
  // Until Pi has used the path, no confined job may put a link in its way.
  const { pauseGates } = await import('../../tools/sandbox/gate-locks.js');
  const resume = await pauseGates([throughLinks(context.cwd)]);
  pauses.get(toolCallId)?.();
  pauses.set(toolCallId, resume);
  if (isDeepStrictEqual(check(), checked)) return undefined;
  return { block: true, reason: `${quoted(given)} leads elsewhere than when the call was made, so nothing was done.` };
}

/** Asks about a command that wants hosts, or to leave the sandbox. */
export async function allowsCommand({ command }: PreparedCall, folder: string, context: PiContext): Promise<boolean> {
  if (!command?.outsideSandbox && !command?.hosts) return false;
  const title = command.hosts
    ? `Let this command reach ${command.hosts.join(', ')}?`
    : command.inputTo === undefined
      ? `Run this outside the sandbox, in ${visible(folder)}?`
      : `Type this into job ${command.inputTo}, outside the sandbox?`;
  return confirm(context, title, command.script);
}

async function confirm(context: PiContext, title: string, message: string): Promise<boolean> {
  return context.hasUI && context.ui.confirm(title, visible(message), { signal: context.signal });
}

/** Shows by its code each character that could hide or reorder what the user is asked to allow. */
function visible(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}
