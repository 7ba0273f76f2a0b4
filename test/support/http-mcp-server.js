import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js';

/** The reference server at `url`, and over the older transport at `/sse`, until the test ends. It wants a bearer token. */
export async function everythingOverHttp(t, token) {
  let transport;
  let older;
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end();
    if (request.url.startsWith('/post')) return older.handlePostMessage(request, response);
    if (request.url === '/sse') {
      older = new SSEServerTransport('/post', response);
      return createEverything().server.connect(older);
    }
    if (!request.headers['mcp-session-id']) {
      transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
      const { server: reference, cleanup } = createEverything();
      t.after(() => cleanup());
      await reference.connect(transport);
    }
    return transport ? transport.handleRequest(request, response) : response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    forgetSession() {
      transport = undefined;
    },
  };
}
