import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { resolveRootFolder } from './client-roots.js';
import { createServer } from './connection.js';
import { CurrentRoots } from './current-roots.js';
import type { ServingOptions } from './served-roots.js';

/** The SDK closes the connection at a larger message. */
const MAX_MESSAGE_BYTES = 64 << 20;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

export interface McpOptions extends ServingOptions {
  /** The folders to serve. If there are none, the client's roots are served. */
  roots: string[];
}

/** Serves one client on standard input and output. Resolves once it has gone, and its commands have ended. */
export async function serveMcp({ roots: named, ...options }: McpOptions): Promise<void> {
  const folders = named.map(resolveRootFolder);
  if (options.sandbox) await (await import('../../tools/sandbox/layout.js')).checkSandbox(folders);
  const roots = new CurrentRoots(options);
  const followsClient = named.length === 0;
  if (!followsClient) roots.change(folders);
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_MESSAGE_BYTES });
  const connection = serveStdio(() => createServer({ ...options, roots, followsClient }), {
    transport,
    onerror: (error) => options.warn(error.message),
  });
  await new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
    for (const signal of STOP_SIGNALS) process.once(signal, () => resolve());
  });
  await connection.close();
  await roots.close();
}
