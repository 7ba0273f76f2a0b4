// Opens the channel to an MCP server: a child process, or HTTP. The official client is loaded only when a server starts.
import { resolve } from 'node:path';
import type { Transport } from '@modelcontextprotocol/client';
import { statOf } from '../../../base/os/paths.js';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { deferred, endsWithin } from '../../../base/runtime/waiting.js';
import { MARKER_NAME, ProcessFamily } from '../../../engines/process/family.js';
import { UMASK_VARIABLE } from '../../../engines/shell/private-options.js';
import type { McpServerConfig } from '../../protocol/mcp.js';
import type { SecretFilter } from '../../settings/secret-filter.js';
import { withoutProjectCode } from './launch.js';

/** How long a server has to leave by itself. */
const FAREWELL_MS = 500;
const SHOWN_STDERR_CHARS = 1000;
/** More is kept than is shown, so that no secret is cut before it is hidden. */
const KEPT_STDERR_CHARS = 100_000;
const MAX_MESSAGE_BYTES = 32 << 20;
const OUTSIDE_ADVICE =
  'Its code was looked for outside the project. To run the project\'s, name it by a path, or give the server "cwd": "."';

/** Where a server's process starts. */
export interface ServerPlace {
  cwd: string;
  env: Record<string, string | undefined>;
  /** The folder is a project that the user may not trust. A server with a `cwd` of its own starts there all the same. */
  avoidsProjectCode?: boolean;
  /** Throws if its program may not start now. */
  checkStart?(): void;
}

export interface Channel {
  transport: Transport;
  /** The end of what a process wrote to standard error, without secrets. */
  lastWords(): string;
  /** What may have kept it from starting. */
  advice?: string;
  /** Ends the process with all that it started, or the HTTP session. */
  close(): Promise<void>;
}

/** Takes a server whose variables are filled in. */
export function openChannel(config: McpServerConfig, place: ServerPlace, filter: SecretFilter): Promise<Channel> {
  return config.command ? processChannel(config.command, config, place, filter) : httpChannel(config);
}

async function processChannel(
  command: string,
  config: McpServerConfig,
  place: ServerPlace,
  filter: SecretFilter,
): Promise<Channel> {
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  place.checkStart?.();
  const cwd = resolve(place.cwd, config.cwd ?? '.');
  // The system would report this as a missing program.
  if (!statOf(cwd)?.isDirectory()) throw new UnderpinError('NOT_FOUND', `Its folder ${quoted(cwd)} does not exist`);
  // A server is often a launcher such as npx, whose children a signal to the launcher does not reach.
  const family = new ProcessFamily();
  const { [UMASK_VARIABLE]: _, ...inherited } = place.env;
  const env = { ...inherited, ...config.env, [MARKER_NAME]: family.marker } as Record<string, string>;
  const plain = { command, args: config.args ?? [], cwd, env };
  const launch = place.avoidsProjectCode && !config.cwd ? withoutProjectCode(plain, config) : plain;
  const transport = new StdioClientTransport({ ...launch, maxBufferSize: MAX_MESSAGE_BYTES, stderr: 'pipe' });
  const exited = deferred();
  transport.onclose = () => exited.resolve();
  const decoder = new TextDecoder();
  let stderr = '';
  transport.stderr?.on('data', (chunk: Buffer) => {
    stderr = (stderr + decoder.decode(chunk, { stream: true })).slice(-KEPT_STDERR_CHARS);
  });
  return {
    transport,
    advice: launch.cwd === cwd ? undefined : OUTSIDE_ADVICE,
    lastWords: () => filter.text(stderr).slice(-SHOWN_STDERR_CHARS).trim(),
    async close() {
      if (transport.pid) family.add({ pid: transport.pid, exited: exited.promise }, false);
      await endsWithin(transport.close(), FAREWELL_MS);
      await family.end(FAREWELL_MS);
    },
  };
}

async function httpChannel({ url = '', headers, type }: McpServerConfig): Promise<Channel> {
  // The address is not quoted, since it may hold a key.
  if (!/^https?:\/\/[^/@]+(\/|$)/i.test(url) || !URL.canParse(url)) {
    throw new UnderpinError('INVALID_ARGUMENT', 'Its url must be an http or https address, with no user or password');
  }
  const { SSEClientTransport, StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
  const Kind = type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport;
  const transport = new Kind(new URL(url), { requestInit: { headers } });
  return {
    transport,
    lastWords: () => '',
    async close() {
      if ('terminateSession' in transport) await endsWithin(transport.terminateSession(), FAREWELL_MS);
      await transport.close();
    },
  };
}
