// One MCP server of a session. It is started when a turn needs it, and again after it has died or stopped answering.
import type { CallToolResult, Client, Tool, VersionNegotiationMode } from '@modelcontextprotocol/client';
import { packageVersion } from '../../../base/package-files.js';
import { stopOnAbort } from '../../../base/runtime/cancellation.js';
import { endsWithin } from '../../../base/runtime/waiting.js';
import { shortened } from '../../../tools/text/page.js';
import { COMMAND_MS, MAX_MCP_CALL_MS } from '../../protocol/limits.js';
import type { McpServerConfig, McpServerStatus } from '../../protocol/mcp.js';
import { expandVariables } from '../../settings/mcp-config.js';
import { filterFor, secretsOf } from '../../settings/mcp-secrets.js';
import { SecretFilter } from '../../settings/secret-filter.js';
import { type Channel, openChannel, type ServerPlace } from './transport.js';

/** How long a turn waits for a server that is starting. */
export const TURN_WAIT_MS = 15_000;
/** How long a start may take. The first `npx` downloads the server. */
const START_MS = 120_000;
/** How long a server has to show that it still answers, after a call that it did not. */
export const PROBE_MS = 3000;
const MAX_LIST_CHARS = 500_000;
const MAX_INSTRUCTIONS_BYTES = 8000;
const MAX_ERROR_BYTES = 2000;
const UNSUPPORTED_PROTOCOL_VERSION = -32022;

interface Link {
  client: Client;
  channel: Channel;
}

export class ServerConnection {
  state: Exclude<McpServerStatus['state'], 'untrusted'> = 'stopped';
  error: string | undefined;
  /** As it last listed them, without secrets. They outlast its death, so that a call can start it again. */
  tools: Tool[] = [];
  instructions = '';

  private readonly filter: SecretFilter;
  private readonly config: McpServerConfig;
  private readonly place: ServerPlace;
  private link: Link | undefined;
  /** A start, a probe or a new listing. Calls wait for it. It never rejects. */
  private pending: Promise<void> = Promise.resolve();
  /** What a turn waits for. It never rejects. */
  private worthWaiting: Promise<unknown> = Promise.resolve();
  /** Its last start outlasted a turn's wait and failed, so no turn waits for the next. */
  private hangsAtStart = false;
  /** A new listing is waiting to begin, so a flood of notifications asks for just one. */
  private isChecking = false;
  private wasRestarted = false;
  private readonly closings = new Set<Promise<void>>();
  private readonly lifetime = new AbortController();

  constructor(config: McpServerConfig, place: ServerPlace) {
    this.config = config;
    this.place = place;
    this.filter = filterFor(config);
  }

  /** Starts it, unless it runs. */
  start(): void {
    if (this.state === 'starting' || this.state === 'ready' || this.lifetime.signal.aborted) return;
    this.state = 'starting';
    this.pending = this.connect();
    const waited = endsWithin(this.pending, TURN_WAIT_MS);
    this.worthWaiting = this.hangsAtStart ? Promise.resolve() : waited;
    void waited.then((hasEnded) => {
      this.hangsAtStart = !hasEnded;
    });
  }

  /** Resolves once its tools are known, or a turn should go on without them. */
  async settled(): Promise<void> {
    await this.worthWaiting;
  }

  /** Rejects with an error whose message is for the model, and has no secrets. */
  async call(
    name: string,
    args: Record<string, unknown>,
    signal: AbortSignal,
    onProgress: (line: string) => void,
  ): Promise<CallToolResult> {
    await this.pending;
    signal.throwIfAborted();
    this.start();
    await this.pending;
    signal.throwIfAborted();
    const { link } = this;
    if (!link) throw new Error(`The call did not run, because the server is not running. ${this.error ?? ''}`.trim());
    const { timeoutMs: timeout = COMMAND_MS } = this.config;
    try {
      return await link.client.callTool(
        { name, arguments: args },
        {
          signal,
          timeout,
          resetTimeoutOnProgress: true,
          maxTotalTimeout: MAX_MCP_CALL_MS,
          onprogress: ({ progress, total, message }) =>
            onProgress(this.filter.text(`${message ?? (total ? `${progress} of ${total}` : progress)}\n`)),
        },
      );
    } catch (error) {
      const { code } = error as { code?: unknown };
      // A number is the code of the server's own answer.
      if (typeof code === 'number') throw new Error(this.explain(error));
      if (signal.aborted) throw error;
      this.checkOn(link);
      const late = `The server did not answer in time: it has ${timeout / 1000} s, or up to ${MAX_MCP_CALL_MS / 1000} s while it reports progress.`;
      const cause = code === 'REQUEST_TIMEOUT' ? late : this.explain(error, link);
      throw new Error(`The call may have run, but it has no result. ${cause}`);
    }
  }

  /** Whether it was lost since this was last asked. The model may be counting on state that is gone. */
  takeRestart(): boolean {
    const { wasRestarted } = this;
    this.wasRestarted = false;
    return wasRestarted;
  }

  async close(): Promise<void> {
    this.lifetime.abort();
    if (this.link) this.drop(this.link, 'It was stopped');
    await this.pending;
    await Promise.all(this.closings);
  }

  private async connect(): Promise<void> {
    try {
      // Asking a process for its version first would start it twice, so the older handshake is tried first.
      const isProbed = this.config.url !== undefined && this.config.type !== 'sse';
      await this.handshake(isProbed ? 'auto' : 'legacy').catch((error) => {
        if (isProbed || error.cause?.code !== UNSUPPORTED_PROTOCOL_VERSION) throw error;
        return this.handshake('auto');
      });
      this.state = 'ready';
      this.error = undefined;
      this.hangsAtStart = false;
    } catch (error) {
      this.state = 'failed';
      this.error = this.filter.text((error as Error).message);
      this.tools = [];
    }
  }

  private async handshake(mode: VersionNegotiationMode): Promise<void> {
    const { Client } = await import('@modelcontextprotocol/client');
    const channel = await openChannel(expandVariables(this.config), this.place, this.filter);
    const onChanged = (): void => {
      if (this.state === 'ready') this.checkOn(link);
    };
    const client = new Client(
      { name: 'underpin', version: packageVersion() },
      { versionNegotiation: { mode }, listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged } } },
    );
    const link = { client, channel };
    const { signal } = this.lifetime;
    this.link = link;
    try {
      signal.throwIfAborted();
      // The older HTTP transport waits for its stream with no timeout of its own.
      const connecting = client.connect(channel.transport, { timeout: START_MS, signal });
      if (!(await endsWithin(rejectOnAbort(connecting, signal), START_MS))) throw new Error('It did not answer');
      signal.throwIfAborted();
      await connecting;
      await this.list(link, START_MS);
      this.instructions = shortened(this.filter.text(client.getInstructions()?.trim() ?? ''), MAX_INSTRUCTIONS_BYTES);
      client.onclose = () => this.drop(link, this.explain(new Error('The server has ended'), link));
    } catch (cause) {
      const advice = (cause as { code?: unknown }).code === 'CONNECTION_CLOSED' && channel.advice;
      const error = new Error([this.explain(cause, link), advice].filter(Boolean).join('\n'), { cause });
      this.link = undefined;
      this.end(link);
      throw error;
    }
  }

  private async list({ client }: Link, timeout: number): Promise<void> {
    const { tools } = await client.listTools(undefined, {
      timeout,
      signal: this.lifetime.signal,
      cacheMode: 'refresh',
    });
    const { tools: chosen = ['*'] } = this.config;
    const kept = tools.filter(({ name }) => chosen.includes('*') || chosen.includes(name));
    if (JSON.stringify(kept).length > MAX_LIST_CHARS)
      throw new Error('Its list of tools is too large. Choose some with `tools`');
    // A short secret may be a word of a tool's name or parameters, and no call would work without that word.
    this.tools = new SecretFilter(secretsOf(this.config))
      .json(kept)
      .map((tool) => ({ ...tool, ...this.filter.json({ title: tool.title, description: tool.description }) }));
  }

  /** Lists its tools again. One that cannot is ended, and the next call starts it anew. */
  private checkOn(link: Link): void {
    if (this.link !== link || this.isChecking) return;
    this.isChecking = true;
    this.pending = this.pending.then(() => {
      this.isChecking = false;
      return this.list(link, PROBE_MS).catch((error) => this.drop(link, this.explain(error, link)));
    });
    this.worthWaiting = this.pending;
  }

  private drop(link: Link, error: string): void {
    if (this.link !== link) return;
    this.link = undefined;
    this.state = 'failed';
    this.error = error;
    this.wasRestarted = true;
    this.end(link);
  }

  private end({ channel }: Link): void {
    const closing = channel
      .close()
      .catch(() => {})
      .finally(() => this.closings.delete(closing));
    this.closings.add(closing);
  }

  private explain(error: unknown, link?: Link): string {
    const { message, code, cause, status, name } = error as Error & { code?: unknown; status?: number };
    let text = code === 'CONNECTION_CLOSED' ? 'The server has ended' : message;
    if (code === 'ENOENT') text = `Its program was not found (${message})`;
    else if (status === 401 || name === 'UnauthorizedError') text = 'It wants a valid token in its headers (HTTP 401)';
    else if (cause instanceof Error) text += `: ${(cause.cause as Error | undefined)?.message ?? cause.message}`;
    const lastWords = link?.channel.lastWords();
    return shortened(this.filter.text(lastWords ? `${text}. It last wrote:\n${lastWords}` : text), MAX_ERROR_BYTES);
  }
}

/** Settles as `work` does, but rejects at once on an abort. */
export function rejectOnAbort<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopListening = stopOnAbort(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(stopListening);
  });
}
