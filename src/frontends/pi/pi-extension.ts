// The bundle's entry for Pi, which pi/loader.js loads.
import { adviceOn } from '../../tools/table.js';
import { addedTools } from './added-tools.js';
import { commandRegistrar, registerIndexCommands } from './commands.js';
import { allowsCommand, guardCalls } from './confinement.js';
import type { Pi, PiContext, PiLibrary } from './pi-api.js';
import { type Replacements, replaceTools } from './replacements.js';
import { PiSession } from './session.js';
import { offByVariable, sandboxIn } from './switches.js';
import { PiUndo } from './undo.js';
import { registerUndoCommands } from './undo-commands.js';

/**
 * Pi calls this anew for each session, and also when it starts none, so nothing is opened here.
 * Returns what to do when the session starts.
 */
export function install(pi: Pi, library: PiLibrary): (context: PiContext) => void {
  const off = offByVariable();
  const session = new PiSession({
    agentDir: library.getAgentDir(),
    semantic: !off.has('semantic_search'),
    commandPrefix: () => pi.getSettings().shellCommandPrefix,
    sandbox: () => sandboxIn(pi.getSettings()),
    allows: allowsCommand,
  });
  const added = addedTools(session, library).filter(({ name }) => !off.has(name));
  let replacements: Replacements = new Map();

  const activeTools = (): string[] => {
    const replaced = [...replacements].flatMap(([name, whyNot]) => (whyNot ? [] : [name]));
    const active = pi.getActiveTools();
    return [...replaced, ...added.map(({ name }) => name)].filter((name) => active.includes(name));
  };

  for (const tool of added) pi.registerTool(tool);
  const isOurs = (name: string) => [...replacements].some(([replaced, whyNot]) => replaced === name && !whyNot);
  // It comes before undo's handler, which need not record a call that is blocked.
  guardCalls(pi, session, isOurs);
  const register = commandRegistrar(pi, session);
  const undo = new PiUndo(pi, session, () => isOurs('bash'));
  registerIndexCommands(register, session, () => ({ active: activeTools(), replacements }));
  registerUndoCommands(register, undo);
  pi.on('before_agent_start', ({ systemPromptOptions }) => {
    // The advice does not depend on the workspace's state, since a prompt that changes loses the provider's cache.
    systemPromptOptions.sections.underpin = adviceOn(activeTools())
      .map((line) => `- ${line}`)
      .join('\n');
  });
  pi.on('session_shutdown', ({ reason }, context) =>
    undo.close(context, reason !== 'reload').finally(() => session.close()),
  );

  return (context) => {
    session.start(context);
    replacements = replaceTools(pi, library, session, context);
    undo.start(context);
  };
}
