import { underpin } from './cli.js';
import { makeTree } from './tree.js';

/** A project whose MCP server imports `lib.mjs`, and the trust in it of the user who has this home. */
export function projectWithServer(home) {
  const root = makeTree({
    '.mcp.json': JSON.stringify({ mcpServers: { own: { command: 'node', args: ['server.mjs'] } } }),
    'server.mjs': "import './lib.mjs';\n",
    'lib.mjs': '',
  });
  const ask = (...flags) => underpin(['trust', root, ...flags], { env: { HOME: home } }).status === 0;
  return { root, trust: () => ask('--yes'), isTrusted: () => ask() };
}
