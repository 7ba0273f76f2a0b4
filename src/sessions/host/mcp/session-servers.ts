// The MCP servers of one session: those that its latest turn's client gave, and its project's once they are trusted.

import { createHash } from 'node:crypto';
import { dirname } from 'node:path';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { pathsInView } from '../../../engines/isolation/redirect/environment.js';
import type { OverflowFolder } from '../../../tools/shell/overflow-folder.js';
import { counted } from '../../../tools/text/messages.js';
import type { ToolListing } from '../../../tools/types.js';
import type { McpProject, McpServerConfig, McpServerStatus, McpServers, McpStatus } from '../../protocol/mcp.js';
import { expandVariables, withVariables } from '../../settings/mcp-config.js';
import { filterFor, placedSecretsIn, secretsOf } from '../../settings/mcp-secrets.js';
import { projectSecrets, readProjectServers } from '../../settings/project-servers.js';
import { SecretFilter } from '../../settings/secret-filter.js';
import type { StoredView } from '../store/transcript/records.js';
import { type McpCall, prepareMcpCall } from './calls.js';
import { rejectOnAbort, ServerConnection } from './connection.js';
import { resultOf } from './result.js';
import { type OfferedTool, offerTools } from './tool-list.js';

export interface SessionPlace {
  /** The session's folder, from which its project is found. */
  root: string;
  /** An isolated session's servers run in its view. The `.mcp.json` that counts is still the project's. */
  view?: StoredView;
  overflow: OverflowFolder;
}

/** What a client gives its turns. It holds secrets, and so is never stored. */
export interface ClientServers {
  mcpServers?: McpServers;
  env?: Record<string, string>;
}

interface Wanted {
  name: string;
  source: McpServerStatus['source'];
  config: McpServerConfig;
  cwd: string;
  /** Differs if anything about the server does. */
  key: string;
}

type Running = Wanted & { connection: ServerConnection };

export class SessionServers {
  private readonly place: SessionPlace;
  private client: ClientServers = {};
  private project: McpProject | undefined;
  private running: Running[] = [];
  /** It keeps those of servers that have been replaced, too. */
  private readonly secrets = new Set<string>();
  private lastFilter = new SecretFilter([]);
  private withUntrusted: { text: string; filter: SecretFilter } | undefined;
  private readonly closings = new Set<Promise<void>>();
  /** What the user was told at the last turn, which is not said again. */
  private told = new Set<string>();

  constructor(place: SessionPlace) {
    this.place = place;
  }

  get hasServers(): boolean {
    return this.running.length > 0;
  }

  /** For what the built-in tools show. An untrusted `.mcp.json` counts only for a text that may quote that file. */
  filter(mayQuoteConfig: boolean): SecretFilter {
    const { secrets, untrusted } = projectSecrets(this.place.root, this.client.env ?? process.env);
    this.addSecrets(secrets);
    if (!mayQuoteConfig || !untrusted) return this.lastFilter;
    if (this.withUntrusted?.text !== untrusted)
      this.withUntrusted = { text: untrusted, filter: new SecretFilter(this.secrets, [], placedSecretsIn(untrusted)) };
    return this.withUntrusted.filter;
  }

  /** Starts the servers for a new turn. Those that run with the same configuration go on. */
  beginTurn(client: ClientServers): void {
    this.client = client;
    this.addSecrets(Object.values(client.mcpServers ?? {}).flatMap(secretsOf));
    this.refresh();
    for (const { connection } of this.running) connection.start();
  }

  /** Stops the servers that are no longer wanted, as when `.mcp.json` has changed. It starts none. */
  refresh(): void {
    const { wanted, project } = this.wanted(this.client);
    const earlier = new Map(this.running.map((server) => [server.key, server.connection]));
    const env = this.client.env ?? process.env;
    this.project = project;
    this.running = wanted.map((server) => {
      const place =
        server.source === 'project'
          ? { checkStart: () => this.requireTrust(server.name) }
          : { avoidsProjectCode: true };
      const connection =
        earlier.get(server.key) ?? new ServerConnection(server.config, { ...place, cwd: server.cwd, env });
      earlier.delete(server.key);
      return { ...server, connection };
    });
    for (const connection of earlier.values()) this.stop(connection);
  }

  /** Waits a while for the servers that are starting. Gives the tools, and what the user has yet to hear of. */
  async list(): Promise<{ tools: ToolListing[]; notices: string[] }> {
    await Promise.all(this.running.map(({ connection }) => connection.settled()));
    const offers = this.offers();
    const troubles = [noticeOfProject(this.project), ...offers.map(noticeOfServer)].filter(
      (text) => text !== undefined,
    );
    const notices = troubles.filter((text) => !this.told.has(text));
    this.told = new Set(troubles);
    return { tools: offers.flatMap(({ offered }) => offered.map(({ listing }) => listing)), notices };
  }

  /** For the system prompt: what each server that has tools says of them. */
  instructions(): string | undefined {
    const speaking = this.running.filter(({ connection }) => connection.instructions && connection.tools.length > 0);
    const texts = speaking.map(
      ({ name, connection }) => `The MCP server ${quoted(name)} says of its tools:\n\n${connection.instructions}`,
    );
    return texts.join('\n\n') || undefined;
  }

  prepare(name: string, args: unknown): McpCall {
    this.refresh();
    for (const { server, offered } of this.offers()) {
      const tool = offered.find(({ listing }) => listing.name === name)?.serverName;
      if (tool === undefined) continue;
      const { connection, config, source } = server;
      // A variable may lead the same text to another server.
      const { command, args: words, url } = expandVariables(config, { keepMissing: true });
      const identity = digestOf([source, command, words, url]);
      return prepareMcpCall(
        {
          name,
          server: server.name,
          tool,
          identity,
          run: async (checked, signal, onProgress) => {
            // The trust may have lapsed while the call waited for its permission.
            this.refresh();
            const answer = await rejectOnAbort(connection.call(tool, checked, signal, onProgress), signal);
            return resultOf(answer, filterFor(config, this.secrets), this.place.overflow, connection.takeRestart());
          },
        },
        args,
      );
    }
    const causes = [noticeOfProject(this.project), ...this.offers().map(noticeOfServer)].filter(Boolean);
    throw new UnderpinError('NOT_FOUND', [`No running MCP server has the tool ${quoted(name)}.`, ...causes].join(' '));
  }

  /** The servers that a turn of this client would have. It starts none. */
  status(client: ClientServers): McpStatus {
    this.refresh();
    const { wanted, project } = this.wanted(client);
    const offers = new Map(this.offers().map((offer) => [offer.server.key, offer]));
    const servers = wanted.map(({ name, source, key }): McpServerStatus => {
      const { server, offered = [] } = offers.get(key) ?? {};
      const { state = 'stopped', error } = server?.connection ?? {};
      return {
        name,
        source,
        state,
        tools: offered.map(({ listing }) => listing.name),
        ...(state === 'failed' && { error }),
      };
    });
    const isWanted = (name: string) => wanted.some((one) => one.source === 'project' && one.name === name);
    const untrusted =
      project?.trust === 'trusted' ? [] : (project?.servers ?? []).filter(({ name }) => !isWanted(name));
    for (const { name } of untrusted) servers.push({ name, source: 'project', state: 'untrusted', tools: [] });
    return { servers, project };
  }

  async close(): Promise<void> {
    for (const { connection } of this.running.splice(0)) this.stop(connection);
    await Promise.all(this.closings);
  }

  private wanted({ mcpServers = {}, env }: ClientServers): { wanted: Wanted[]; project?: McpProject } {
    const { root, view } = this.place;
    const { project, configs = {}, startable, mayGoOn } = readProjectServers(root, { view }) ?? {};
    const from = (source: Wanted['source'], servers: McpServers, folder: string): Wanted[] =>
      Object.entries(servers).map(([name, config]) => {
        const cwd = (view && pathsInView(view)(folder)) ?? folder;
        return { name, source, config, cwd, key: digestOf([name, source, config, cwd]) };
      });
    const isUp = (key: string) =>
      this.running.some((one) => one.key === key && ['starting', 'ready'].includes(one.connection.state));
    const mayRun = ({ name, key }: Wanted) => startable?.includes(name) || (mayGoOn && isUp(key));
    const own = project ? from('project', withVariables(configs, env ?? process.env), dirname(project.path)) : [];
    const trusted = own.filter(mayRun);
    // A project cannot put its own server in the place of one of the user's.
    const all = [...from('user', mcpServers, root), ...trusted.filter(({ name }) => !Object.hasOwn(mcpServers, name))];
    return { wanted: all.filter(({ config }) => !config.disabled), project };
  }

  /** A server that has died starts again by itself, and the trust may have ended since its first start. */
  private requireTrust(name: string): void {
    const { root, view } = this.place;
    const { project, startable } = readProjectServers(root, { view }) ?? {};
    if (!startable?.includes(name)) throw new Error(noticeOfProject(project) ?? 'It is no longer trusted');
  }

  private addSecrets(secrets: string[]): void {
    const known = this.secrets.size;
    for (const secret of secrets) this.secrets.add(secret);
    if (this.secrets.size === known) return;
    this.lastFilter = new SecretFilter(this.secrets);
    this.withUntrusted = undefined;
  }

  private offers(): Offer[] {
    const taken = new Set<string>();
    return this.running.map((server) => ({ server, ...offerTools(server.name, server.connection.tools, taken) }));
  }

  private stop(connection: ServerConnection): void {
    const closing = connection.close().finally(() => this.closings.delete(closing));
    this.closings.add(closing);
  }
}

interface Offer {
  server: Running;
  offered: OfferedTool[];
  leftOut: number;
}

function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex');
}

function noticeOfProject(project: McpProject | undefined): string | undefined {
  if (project?.error) return `The project's MCP servers are not used. ${project.error}`;
  if (!project || project.trust === 'trusted' || project.servers.length === 0) return undefined;
  const why = project.change ?? 'is not trusted';
  return `${project.path} ${why}, so ${project.change ? 'the MCP servers that this concerns' : 'its MCP servers'} do not start. \`underpin trust\` in that folder shows and trusts them`;
}

function noticeOfServer({ server: { name, connection }, leftOut }: Offer): string | undefined {
  const subject = `The MCP server ${quoted(name)}`;
  if (connection.state === 'failed') return `${subject} is not running. ${connection.error}`;
  if (connection.state === 'starting') return `${subject} is still starting, so this turn goes on without it`;
  return leftOut > 0 ? `${subject} has ${counted(leftOut, 'tool')} too many. Choose some with \`tools\`` : undefined;
}
