// Refuses the mode `confined` where no sandbox can start, before a session or a turn takes it.
import { realPathOf } from '../../base/os/paths.js';
import type { PermissionMode } from '../protocol/records.js';

/** Rejects with the cause and the cure. */
export async function requireSandboxFor(mode: PermissionMode | undefined, root: () => string): Promise<void> {
  if (mode !== 'confined') return;
  const { checkSandbox } = await import('../../tools/sandbox/layout.js');
  await checkSandbox([realPathOf(root())]);
}
