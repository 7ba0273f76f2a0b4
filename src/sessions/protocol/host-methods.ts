// The methods and notifications of the host. docs/reference/protocol.md describes them.

import { z } from 'zod';
import { changeMethods } from './change-methods.js';
import { type McpStatus, mcpServers } from './mcp.js';
import { id, returning } from './methods.js';
import {
  type Decision,
  type Environment,
  type GrantList,
  type IndexStatus,
  type Message,
  PERMISSION_MODES,
  type PermissionRequest,
  type Session,
  type ToolDetails,
  type ToolResult,
  type Turn,
} from './records.js';
import type { ViewWork } from './view-work.js';

/** @internal */
export const permissionMode = z.enum(PERMISSION_MODES);
/** @internal */
export const seq = z.int().nonnegative();
/** @internal */
export const newMessage = z.object({
  id,
  role: z.enum(['user', 'assistant', 'tool', 'summary', 'usage']),
  content: z.unknown(),
});
/** The variables of a terminal, for its turns' commands. @internal */
export const environment = z.record(
  z.string().regex(/^[^=\0]+$/),
  z.string().refine((value) => !value.includes('\0'), 'must not have a NUL'),
);
const title = z.string().max(1000);
const query = z.string().max(10_000);
/** Short enough for `toolMessageId` to make an id of it. */
const callId = id.max(512);
/** A session and its project, or without a session, the project in `root`. */
const grantOwner = { sessionId: id.optional(), root: z.string().min(1).max(32_768).optional() };
const inTurn = { sessionId: id, turnId: id };

export interface SessionPage {
  session: Session;
  turns: Turn[];
  messages: Message[];
  /** More messages follow, or with `beforeSeq`, come before. A page also ends before it outgrows a line. */
  hasMore: boolean;
}

export interface ToolList {
  /** Each tool has `risk` only if the request gave a `sessionId`. */
  tools: { name: string; description: string; inputSchema: object; risk?: 'read' | 'write' | 'execute' }[];
  /** With `sessionId`: each AGENTS.md or CLAUDE.md from the repository's root down to the session's. */
  instructions?: string;
  environment?: Environment;
  /** For an isolated session: its root, of which the folder that it works in is a copy. */
  copyOf?: string;
  /** What the session's MCP servers say of how to use their tools. */
  serverInstructions?: string;
}

export interface ImportResult {
  /** The first is the branch that Pi would resume. */
  sessions: { sessionId: string; title: string; messages: number }[];
  root: string;
  /** How many branches were not imported. */
  otherBranches: number;
  notes: string[];
}

export type ToolOutcome = { state: 'not-started' | 'running' } | { state: 'answered'; result: ToolResult };

export interface Profile {
  folded: string;
  summary: string;
  svg: string;
  totalMs: number;
  sampleCount: number;
}

/** The host's methods that the orchestrator passes on from its clients. */
export const sharedMethods = {
  ...changeMethods,
  'session.create': returning<{ sessionId: string }>()({
    root: z.string().min(1).max(32_768),
    title: title.optional(),
    permissionMode: permissionMode.optional(),
    isolated: z.boolean().optional(),
  }),
  'session.list': returning<{ sessions: Session[] }>()({}),
  'session.get': returning<SessionPage>()({
    sessionId: id,
    afterSeq: seq.optional(),
    /** With this, the page holds the last messages before that number. */
    beforeSeq: seq.optional(),
    limit: z.int().nonnegative().optional(),
  }),
  'session.search': returning<{ hits: { sessionId: string; seq: number; snippet: string }[]; hasMore?: boolean }>()({
    query,
  }),
  'session.update': returning()({ sessionId: id, title: title.optional(), permissionMode: permissionMode.optional() }),
  'session.fork': returning<{ sessionId: string }>()({ sessionId: id, atSeq: seq.optional(), title: title.optional() }),
  /** Without `force`, it fails with `UNAPPLIED_WORK` if an isolated session's work would be lost. */
  'session.delete': returning()({ sessionId: id, force: z.boolean().optional() }),
  'session.unapplied': returning<ViewWork>()({ sessionId: id }),
  /** Writes an isolated session's changes to the project, all or none. `files` are those that it wrote. */
  'session.apply': returning<ViewWork>()({ sessionId: id, force: z.boolean().optional() }),
  /** Deletes an isolated session's view. Its next turn gets a new one. `message` tells the model. */
  'session.discard': returning<{ message?: Message }>()({ sessionId: id }),
  /** Makes a session of the current branch of a file that Pi saved, or one of each. `notes` say what is left out. */
  'session.import': returning<ImportResult>()({
    path: z.string().min(1).max(32_768),
    root: z.string().min(1).max(32_768).optional(),
    allBranches: z.boolean().optional(),
    permissionMode: permissionMode.optional(),
  }),
  'tools.list': returning<ToolList>()({ sessionId: id.optional() }),
  'permissions.resolve': returning()({
    requestId: id,
    decision: z.enum(['allow', 'allow-session', 'allow-project', 'deny']),
  }),
  'grants.list': returning<GrantList>()(grantOwner),
  'grants.revoke': returning()({ ...grantOwner, grantId: id }),
  /** Opens the session's workspace. `workspace.status` tells of each later change. Its counts are for `indexRoot`. */
  'workspace.open': returning<{ root: string; indexRoot: string; status: IndexStatus }>()({ sessionId: id }),
  'workspace.search': returning<ToolDetails['grep' | 'fuzzy_find' | 'semantic_search' | 'symbol']>()({
    sessionId: id,
    kind: z.enum(['text', 'files', 'meaning', 'symbols']),
    query,
    /** The sender's name for a search box. The session's older query from that box fails as `SUPERSEDED`. */
    box: id.optional(),
    /** With either of these, a `text` query is searched only as they say. */
    literal: z.boolean().optional(),
    ignoreCase: z.boolean().optional(),
  }),
  'workspace.reindex': returning()({ sessionId: id }),
  /** Trusts the project's `.mcp.json` as it is now, or takes that back. With `digest`, it refuses a file that has changed. */
  'mcp.trust': returning()({ sessionId: id, trusted: z.boolean(), digest: id.optional() }),
  'profile.get': returning<Profile>()({ lastSeconds: z.number().nonnegative().default(60) }),
};

export const hostMethods = {
  ...sharedMethods,
  'app.handshake': returning<{ protocolVersion: number; version: string }>()({ protocolVersion: z.number() }),
  /** `duplicate`: this `messageId` began the turn earlier, and `status` is that turn's. */
  'session.beginTurn': returning<{ turnId: string; duplicate: boolean; status: Turn['status'] }>()({
    sessionId: id,
    messageId: id.optional(),
    permissionMode: permissionMode.optional(),
    env: environment.optional(),
    mcpServers: mcpServers.optional(),
  }),
  /** The MCP servers that a turn with these would have. It starts none. */
  'mcp.list': returning<McpStatus>()({ sessionId: id, env: environment.optional(), mcpServers: mcpServers.optional() }),
  /** Fails as `session.delete` would for unapplied work. */
  'session.checkDelete': returning()({ sessionId: id }),
  'session.appendMessage': returning<{ seq: number; duplicate: boolean }>()({ ...inTurn, message: newMessage }),
  /** Gives the turn of a stored message, or nothing if the session has no such message. */
  'session.findMessage': returning<{ turnId?: string }>()({ sessionId: id, messageId: id }),
  'session.checkpoint': returning()({ ...inTurn, message: newMessage }),
  /** A checkpoint that no final message has superseded becomes a partial message. */
  'session.endTurn': returning()({
    ...inTurn,
    status: z.enum(['completed', 'aborted', 'failed']),
    error: z.string().optional(),
  }),
  'tools.execute': returning<ToolResult>()({ ...inTurn, callId, name: id, args: z.unknown().optional() }),
  'tools.abort': returning()({ ...inTurn, callId: callId.optional() }),
  /** Tells what became of a call in any turn, without running it. */
  'tools.outcome': returning<ToolOutcome>()({ ...inTurn, callId }),
};

export type HostMethods = typeof hostMethods;

export interface HostNotifications {
  'permissions.request': PermissionRequest;
  /** A request was answered. A timeout and an abort are reported as `deny`. */
  'permissions.resolved': { requestId: string; sessionId: string; turnId: string; decision: Decision };
  'tools.output': { sessionId: string; turnId: string; callId: string; chunk: string };
  /** A remark for the user, such as that an MCP server did not start. */
  'turn.notice': { sessionId: string; turnId: string; text: string };
  'workspace.status': { sessionId: string; root: string; status: IndexStatus };
}
