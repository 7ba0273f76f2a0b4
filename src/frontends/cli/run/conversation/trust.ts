// Asks whether the MCP servers of a project's `.mcp.json` may start.
import { dirname } from 'node:path';
import { printableExactly } from '../../../../base/runtime/printable.js';
import type { SessionClient } from '../../../../sessions/protocol/session-client.js';
import { readProjectServers } from '../../../../sessions/settings/project-servers.js';
import { bold } from '../../format.js';
import { oneLine } from '../../sessions/text.js';
import type { RunOutput } from '../output.js';
import type { Question } from '../permissions.js';

/** Asks only if the file is there, and is not trusted as it is now. */
export async function askForTrust(
  client: SessionClient,
  { sessionId, isLocal }: { sessionId: string; isLocal: boolean },
  output: RunOutput,
  ask: (question: Question) => Promise<string | undefined>,
): Promise<void> {
  const { project: listed } = await client.request('mcp.list', { sessionId });
  // A local file is read again, since what the host hides as a secret could be the very command.
  const project = listed && isLocal ? readProjectServers(dirname(listed.path), { inFull: true })?.project : listed;
  if (project?.error) output.warn(project.error);
  if (!project || project.error || listed?.trust === 'trusted' || project.servers.length === 0) return;
  const { path, servers, digest } = project;
  const heading = `${oneLine(path, 4096)} ${oneLine(listed?.change ?? 'names MCP servers', 4096)}.`;
  const lines = servers.flatMap(({ name, summary }) => printableExactly(`${name} ${summary}`).split('\n'));
  const answer = await ask({
    details: `${bold(heading, output.display.color)} They would run as you, with no sandbox, in each session here.\n${lines.map((line) => `│ ${line}\n`).join('')}`,
    line: 'Trust them? [y] yes, [n] no: ',
    isAnswer: (text) => /^(y|yes|n|no|)$/i.test(text),
  });
  if (/^y/i.test(answer ?? '')) await client.request('mcp.trust', { sessionId, trusted: true, digest });
  else output.aside(['They do not start. /mcp asks again.']);
}
