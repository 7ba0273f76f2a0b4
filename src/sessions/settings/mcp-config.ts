// The files that list MCP servers, and the `${NAME}` and `${NAME:-default}` in them.
import { z } from 'zod';
import { UnderpinError } from '../../base/runtime/errors.js';
import { type McpServerConfig, type McpServers, mcpServers } from '../protocol/mcp.js';
import { parseConfigFile } from './json-file.js';

const configSchema = z.object({ mcpServers });
/** Editors write `${env:NAME}`. The default is bounded, so that a text of unclosed references takes linear time. */
const REFERENCE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]{0,1000}))?\}/g;

export function parseMcpConfig(path: string, bytes: Buffer): McpServers {
  return parseConfigFile(path, bytes, configSchema).mcpServers;
}

/**
 * Gives each server the variables that it names. They are filled in only where it starts, which then knows what to keep
 * secret, and fails that one server if a variable is missing.
 */
export function withVariables(servers: McpServers, env: Record<string, string | undefined>): McpServers {
  return mapValues(servers, (server) => {
    const values = variablesNamedBy(server).map((name) => [name, env[name]]);
    return { ...server, variables: Object.fromEntries(values.filter(([, value]) => typeof value === 'string')) };
  });
}

export function variablesNamedBy(server: McpServerConfig): string[] {
  const names = new Set<string>();
  mapTexts(server, (text) => text.replace(REFERENCE, (whole, name) => names.add(name) && whole));
  return [...names];
}

/** Fills in a server's variables. Throws an `UnderpinError` for one that is not set and has no default, unless `keepMissing`. */
export function expandVariables(server: McpServerConfig, { keepMissing = false } = {}): McpServerConfig {
  if (!server.variables) return server;
  const variables = new Map(Object.entries(server.variables));
  const lookUp = (whole: string, name: string, fallback: string | undefined): string => {
    const value = fallback === undefined ? variables.get(name) : variables.get(name) || fallback;
    if (value === undefined && !keepMissing) throw new UnderpinError('NOT_FOUND', `The variable ${name} is not set`);
    return value ?? whole;
  };
  return mapTexts(server, (text) => text.replace(REFERENCE, lookUp));
}

/** Changes each text of a server that may hold a variable. */
function mapTexts(server: McpServerConfig, change: (text: string) => string): McpServerConfig {
  const { command, args, env, cwd, url, headers } = server;
  return {
    ...server,
    command: command && change(command),
    args: args?.map(change),
    env: env && mapValues(env, change),
    cwd: cwd && change(cwd),
    url: url && change(url),
    headers: headers && mapValues(headers, change),
  };
}

export function mapValues<Value>(
  record: Record<string, Value>,
  change: (value: Value, key: string) => Value,
): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}
