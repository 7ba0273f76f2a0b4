import { createServer } from 'node:http';

/**
 * A scripted OpenAI-compatible server on loopback. `script` is a list of replies, taken in order, or a function from
 * the request's body to a reply or its promise. A reply is a string, or an object with:
 * - `text`: a string, or a list of pieces; a function among them is awaited, which holds the stream there
 * - `thinking`: reasoning that comes first
 * - `calls`: `[{ name, args, id? }]`
 * - `status`, `error`: an HTTP failure
 * - `headers`: more headers of the response
 * - `promptTokens`, `finishReason`: what the server reports
 * - `earlyTokens`: the prompt's tokens, reported before the text as some providers do
 * - `cut`: drop the connection after the text
 */
export async function startModelServer(script) {
  const requests = [];
  const next = typeof script === 'function' ? script : () => script[requests.length - 1] ?? 'The script has ended.';
  const server = createServer(async (request, response) => {
    const chunks = await request.toArray().catch(() => undefined);
    if (!chunks) return;
    const body = JSON.parse(Buffer.concat(chunks).toString());
    requests.push({ ...body, headers: request.headers });
    const reply = await next(body);
    await answer(response, typeof reply === 'string' ? { text: reply } : reply, requests.length);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    baseUrl: `http://127.0.0.1:${server.address().port}/v1`,
    requests,
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}

/** Whether a request asks for a summary of the history. Only those come without tools. */
export function isSummaryRequest({ tools }) {
  return tools === undefined;
}

async function answer(response, reply, number) {
  const { text = [], thinking, calls = [], status, error = 'Refused', headers, cut, earlyTokens } = reply;
  const { promptTokens = 100, finishReason = calls.length > 0 ? 'tool_calls' : 'stop' } = reply;
  if (status) {
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(JSON.stringify({ error: { message: error } }));
    return;
  }
  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers });
  const send = (fields) => {
    const event = { id: `reply-${number}`, object: 'chat.completion.chunk', model: 'm', ...fields };
    return new Promise((resolve) => response.write(`data: ${JSON.stringify(event)}\n\n`, resolve));
  };
  const sendDelta = (delta, finish_reason = null) => send({ choices: [{ index: 0, delta, finish_reason }] });
  if (earlyTokens) await send({ choices: [], usage: { prompt_tokens: earlyTokens, completion_tokens: 0 } });
  await sendDelta({ role: 'assistant', reasoning_content: thinking });
  for (const piece of [text].flat()) await (typeof piece === 'function' ? piece() : sendDelta({ content: piece }));
  if (cut) {
    response.destroy();
    return;
  }
  for (const [index, { name, args, id = `call-${number}-${index}` }] of calls.entries()) {
    const call = { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) };
    await sendDelta({ tool_calls: [{ index, id, type: 'function', function: call }] });
  }
  await sendDelta({}, finishReason);
  await send({
    choices: [],
    usage: { prompt_tokens: promptTokens, completion_tokens: 20, total_tokens: promptTokens + 20 },
  });
  response.end('data: [DONE]\n\n');
}
