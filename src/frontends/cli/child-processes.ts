// The processes behind sessions: `underpin orchestrator`, and the `host` and `agent` that an orchestrator starts.

import { once } from 'node:events';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { dataFolder } from '../../base/os/app-folders.js';
import { RUN_AS_RUNTIME, underpinCommand } from '../../base/runtime/own-scripts.js';
import { abortOn, fail, warn, write } from './terminal.js';

export function addHostCommand(program: Command): void {
  program
    .command('host')
    .description('keep sessions and run their tools, speaking JSON-RPC on standard input and output')
    .option('--data-dir <folder>', "where sessions are kept (default: the platform's place)")
    .action(({ dataDir }: { dataDir?: string }) => runHost(dataDir));
}

async function runHost(dataDir: string | undefined): Promise<never> {
  const [{ serveHost }, { RpcError }, { isSecret }] = await Promise.all([
    import('../../sessions/host/serve.js'),
    import('../../sessions/protocol/errors.js'),
    import('../../sessions/protocol/secrets.js'),
  ]);
  // The user's commands inherit the rest.
  for (const name of [...Object.keys(process.env).filter(isSecret), ...Object.keys(RUN_AS_RUNTIME)])
    delete process.env[name];
  // Standard output is the protocol's, whatever a library may want to print.
  globalThis.console = new console.Console(process.stderr);
  const signal = abortOn('SIGTERM', 'SIGINT', 'SIGHUP');
  try {
    const streams = { input: process.stdin, output: process.stdout };
    await serveHost({ dataDir: resolve(dataDir ?? dataFolder()), ...streams, signal, warn });
  } catch (error) {
    if (!(error instanceof RpcError)) throw error;
    fail(error.message);
  }
  // After a signal, the input is still open.
  process.exit();
}

export function addOrchestratorCommand(program: Command): void {
  program
    .command('orchestrator', { hidden: true })
    .description("serve a data folder's clients, until the input has ended and the last has gone")
    .requiredOption('--data-dir <folder>')
    .option('--expects-turn')
    .action(async (flags: { dataDir: string; expectsTurn?: boolean }) => {
      const { attach } = await import('../../sessions/orchestrator/attach.js');
      const signal = abortOn('SIGTERM', 'SIGINT', 'SIGHUP');
      const attachment = await attach({ ...flags, command: underpinCommand(), warn });
      await Promise.allSettled([write('attached\n'), once(process.stdin.resume(), 'end', { signal })]);
      await attachment.close({ signal, onWait: () => void write('staying\n').catch(() => {}) });
      process.exit();
    });
}

export function addAgentCommand(program: Command): void {
  program
    .command('agent', { hidden: true })
    .description('run the agent sidecar on standard input and output')
    .action(async () => {
      const { runSidecar } = await import('../../sessions/agent/sidecar.js');
      await runSidecar();
    });
}
