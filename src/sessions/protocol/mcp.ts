// How MCP servers are configured, and what clients are told of them.
import { z } from 'zod';
import { MAX_MCP_CALL_MS } from './limits.js';

/** A server, as an entry of `mcpServers`. It has either a `command` or a `url`. */
export interface McpServerConfig {
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  /** Relative to the session's folder, which is the default. Without it, `npx` and the like take no code from there. */
  cwd?: string;
  url?: string;
  headers?: Record<string, string>;
  /** Only `sse` changes anything: the `url` speaks the older HTTP transport. */
  type?: string;
  /** The only tools of it that the model gets, by the server's names. `*` is all, as by default. */
  tools?: string[];
  /** How long a call may go without an answer or progress. */
  timeoutMs?: number;
  /** It is not started, and neither is a server of this name from a file that counts less. */
  disabled?: boolean;
  /** If present, each `${NAME}` in the fields above stands for one of these. Otherwise it is plain text. */
  variables?: Record<string, string>;
}

export type McpServers = Record<string, McpServerConfig>;

export interface McpServerStatus {
  name: string;
  /** `project` is a server of `.mcp.json`. */
  source: 'user' | 'project';
  /** A `stopped` server starts with the next turn, and a `failed` one is tried again then. */
  state: 'untrusted' | 'stopped' | 'starting' | 'ready' | 'failed';
  /** The names under which the model sees its tools. */
  tools: string[];
  error?: string;
}

export interface McpProject {
  /** The project's `.mcp.json`. */
  path: string;
  /** `changed`: the user trusted an earlier state of it. Its programs start only while it is `trusted`. */
  trust: 'trusted' | 'untrusted' | 'changed';
  /** What has changed, in words that follow the file's name. */
  change?: string;
  /** Names the present text. Pass it to `mcp.trust`, so that what is trusted is what was shown. */
  digest: string;
  /** What trusting it would run or connect to, one line for each server, without secrets. */
  servers: { name: string; summary: string }[];
  /** Why the file cannot be used. */
  error?: string;
}

export interface McpStatus {
  servers: McpServerStatus[];
  /** Absent if the project has no `.mcp.json`. */
  project?: McpProject;
}

const MAX_SERVERS = 64;
const MAX_SERVER_CHARS = 32_000;
const text = z.string().refine((value) => !value.includes('\0'), 'must not have a NUL');
/** People write a port or a switch without quotes. */
const textRecord = z.record(text, z.union([text, z.number().transform(String), z.boolean().transform(String)]));

// Other programs read the same files, so a field that is not known here is dropped and not refused.
const mcpServer = z
  .object({
    command: text.min(1).optional(),
    args: z.array(z.union([text, z.number().transform(String)])).optional(),
    env: textRecord.optional(),
    cwd: text.optional(),
    url: text.min(1).optional(),
    headers: textRecord.optional(),
    type: z.string().optional(),
    tools: z.array(z.string()).optional(),
    timeoutMs: z.int().min(1).max(MAX_MCP_CALL_MS).optional(),
    disabled: z.boolean().optional(),
    variables: z.record(text, text).optional(),
  })
  .refine(({ command, url, disabled }) => disabled || !command !== !url, 'must have either a command or a url')
  .refine(
    (server) => JSON.stringify(server).length <= MAX_SERVER_CHARS,
    `must be under ${MAX_SERVER_CHARS} characters`,
  );

/** @internal */
export const mcpServers: z.ZodType<McpServers, McpServers> = z
  .record(z.string().min(1).max(200), mcpServer)
  .refine(
    (servers) => Object.keys(servers).length <= MAX_SERVERS,
    `must not have over ${MAX_SERVERS} servers`,
  ) as never;
