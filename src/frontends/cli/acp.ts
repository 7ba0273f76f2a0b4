// `underpin acp`: sessions for an editor, over the Agent Client Protocol. The server is loaded only when it runs.
import { type Command, Option } from 'commander';
import { dataFolder } from '../../base/os/app-folders.js';
import { UnderpinError } from '../../base/runtime/errors.js';
import { underpinCommand } from '../../base/runtime/own-scripts.js';
import type { ModelFlags } from '../../sessions/agent/model-choice.js';
import type { Attachment } from '../../sessions/orchestrator/attach.js';
import { PERMISSION_MODES, type PermissionMode } from '../../sessions/protocol/records.js';
import { addModelFlags, defaultsFrom, type McpFlags, modelFrom } from './sessions/flags.js';
import { abortOn, warn } from './terminal.js';

interface AcpFlags extends ModelFlags, McpFlags {
  dataDir?: string;
  mode?: PermissionMode;
}

export function addAcpCommand(program: Command): void {
  const command = program
    .command('acp')
    .description('serve sessions to an editor, speaking the Agent Client Protocol on standard input and output')
    .option('--data-dir <folder>', "where sessions are kept (default: the platform's place)")
    .addOption(new Option('--mode <mode>', 'the permission mode of new sessions').choices(PERMISSION_MODES));
  addModelFlags(command).action(runAcp);
}

async function runAcp(flags: AcpFlags): Promise<void> {
  if (flags.dataDir === '') throw new UnderpinError('INVALID_ARGUMENT', '--data-dir is empty');
  const [{ serveAcp }, { attach, localTransport }, { terminalEnvironment }] = await Promise.all([
    import('../acp/server.js'),
    import('../../sessions/orchestrator/attach.js'),
    import('../../sessions/protocol/secrets.js'),
  ]);
  // Standard output is the protocol's, whatever a library may want to print.
  globalThis.console = new console.Console(process.stderr);
  if (process.stdin.isTTY) warn('An editor starts this command. To talk to the agent here, use `underpin run`');
  // It attaches at the first need, so that a failure is an answer which the editor shows, and is tried again.
  let attaching: Promise<Attachment> | undefined;
  const attached = (): Promise<Attachment> => {
    attaching ??= attach({
      dataDir: flags.dataDir ?? dataFolder(),
      command: underpinCommand(),
      warn,
      detached: true,
    }).catch((error) => {
      attaching = undefined;
      throw error;
    });
    return attaching;
  };
  await serveAcp({
    open: async (listeners) => localTransport(await attached())(listeners),
    async handshake() {
      const { permissionMode, mcpServers } = await defaultsFrom(flags);
      const model = await modelFrom(flags);
      return { model, mcpServers, permissionMode: flags.mode ?? permissionMode, env: terminalEnvironment() };
    },
    signal: abortOn('SIGINT', 'SIGTERM', 'SIGHUP'),
  });
  const attachment = await attaching?.catch(() => undefined);
  await attachment?.close();
  // After a signal, the input is still open.
  process.exit();
}
