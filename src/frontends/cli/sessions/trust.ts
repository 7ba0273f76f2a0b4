// `underpin trust`: shows what a project's `.mcp.json` would run, and records that the user trusts it.
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { throughLinks } from '../../../base/os/paths.js';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { printableName } from '../../../base/runtime/printable.js';
import { write } from '../terminal.js';

const DECLINED = 1;

interface TrustFlags {
  yes?: boolean;
  revoke?: boolean;
}

export function addTrustCommand(program: Command): void {
  program
    .command('trust')
    .description("let sessions start the MCP servers of a project's .mcp.json")
    .argument('[folder]', 'the project', '.')
    .option('-y, --yes', 'trust it without asking')
    .option('--revoke', 'take the trust back')
    .action(async (folder: string, flags: TrustFlags) => {
      process.exitCode = await trust(folder, flags);
    });
}

async function trust(folder: string, flags: TrustFlags): Promise<number> {
  const { readProjectServers, revokeTrust, setTrust } = await import('../../../sessions/settings/project-servers.js');
  const real = throughLinks(resolve(folder));
  if (flags.revoke) {
    const lines = revokeTrust(real).map((path) => `${printableName(path)} is not trusted.\n`);
    await write(lines.join('') || `Nothing in ${printableName(real)} was trusted.\n`);
    return 0;
  }
  const found = readProjectServers(real, { inFull: true });
  if (!found) throw new UnderpinError('NOT_FOUND', `There is no .mcp.json in ${quoted(resolve(folder))}`);
  const { project } = found;
  const path = printableName(project.path);
  if (project.error) throw new UnderpinError('INVALID_ARGUMENT', printableName(project.error));
  const rows = project.servers.map(({ name, summary }) => `  ${printableName(name)} ${summary}\n`);
  await write(`${path}${project.change ? ` ${project.change}` : ''}\n${rows.join('') || '  (no servers)\n'}`);
  if (project.trust !== 'trusted' && !flags.yes && !(await confirmed())) return DECLINED;
  setTrust(found);
  await write('It is trusted until it or a file that it names changes, or the agent changes its code unasked.\n');
  return 0;
}

async function confirmed(): Promise<boolean> {
  if (!process.stdin.isTTY) {
    await write('It is not trusted. To trust it, add --yes.\n');
    return false;
  }
  const { createInterface } = await import('node:readline');
  const lines = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await new Promise<string>((settle) => {
    lines.once('close', () => settle(''));
    lines.question('These run as you, with no sandbox, in each session here. Trust them? [y/N] ', settle);
  });
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}
