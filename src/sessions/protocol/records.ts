// What a session is made of. The page compiles against this file, so it imports only types.
import type { FileDiff, ToolImage, ToolResult } from '../../tools/details.js';

export type * from '../../tools/changes/types.js';
export type * from '../../tools/details.js';
export type { ToolDetails, ToolName } from '../../tools/table.js';

/** From the strictest to the loosest. */
export const PERMISSION_MODES = ['ask', 'accept-edits', 'confined', 'auto'] as const;
export type PermissionMode = (typeof PERMISSION_MODES)[number];
export type Decision = 'allow' | 'allow-session' | 'allow-project' | 'deny';

export interface Session {
  sessionId: string;
  root: string;
  /** Empty until it is given one. */
  title: string;
  permissionMode: PermissionMode;
  /** It works in a view of its own, and `root` changes only by `session.apply`. */
  isolated?: boolean;
  /** For an isolated session: the root's counterpart in the view, where its tools work. */
  viewRoot?: string;
  /** Milliseconds since 1970. */
  updatedAt: number;
  /** Only in the orchestrator's `session.list`, and only while a turn runs. */
  running?: boolean;
  /** Likewise, while a queued message waits for `queue.resume`. */
  queuePaused?: boolean;
}

export type TurnStatus = 'running' | 'completed' | 'aborted' | 'failed' | 'interrupted';

export interface Turn {
  turnId: string;
  status: TurnStatus;
  /** Why it failed. */
  error?: string;
}

/** The `error` of a turn that is `interrupted` only because a fork's copy ends inside it. */
export const CUT_BY_FORK = 'the session was forked here';

export interface NewMessage {
  id: string;
  role: 'user' | 'assistant' | 'tool' | 'summary' | 'usage';
  /**
   * Any JSON. Underpin's own turns store a `UserContent`, `AssistantContent`, `ToolContent` or `SummaryContent`, and
   * `{ usage }` for requests that left no reply or summary.
   */
  content: unknown;
}

export interface Message extends NewMessage {
  /** Counts a session's messages from 1. A number is never given twice, and some may be missing. */
  seq: number;
  turnId: string;
  /** Recovered from a checkpoint. A later message with the same `id` takes its place. */
  partial?: boolean;
}

/** Starts the id of a user's message that tells the model of an undo or a redo. It is no prompt. */
export const UNDO_PREFIX = 'undo:';

/** A prompt. It is a string unless it has images, and then its text may be empty. */
export type UserContent = string | { text: string; images: ToolImage[] };

/** What the model is sent in place of the messages before `firstKeptId`, or without that, of all before the summary. */
export interface SummaryContent {
  /** In Markdown, as the model wrote it. */
  text: string;
  firstKeptId?: string;
  /** The session's first prompt, word for word unless it is long. Each summary hands it on to the next. */
  firstPrompt?: string;
  /** If it ends within a turn: that turn's prompts so far, kept in the same way. */
  openPrompt?: string;
  /** The files that `edit` and `write` changed, and the others that were read. The latest is last. */
  files?: { changed: string[]; read: string[] };
  /** What writing the summary took. */
  usage?: TokenUsage;
}

/** What the model is told of where and when it works. */
export interface Environment {
  /** The host's local date, as `2026-12-31`. */
  date: string;
  platform: string;
  /** Absent outside a git repository. */
  branch?: string;
}

/** An AGENTS.md or CLAUDE.md. */
export interface InstructionFile {
  /** Relative to the session's root. */
  path: string;
  text: string;
}

export interface ToolCallPart {
  type: 'toolCall';
  /** Unique within the turn. */
  callId: string;
  /** The provider's id for the call. Providers may reuse theirs. */
  providerId: string;
  name: string;
  args: unknown;
  signature?: string;
  /** The tool's namespace, in OpenAI's Responses API. */
  namespace?: string;
}

/** A part of a reply. A `signature` is opaque data that goes back to the provider with the part. */
export type AssistantPart =
  | { type: 'text'; text: string; signature?: string }
  | { type: 'thinking'; text: string; signature?: string; redacted?: boolean }
  | ToolCallPart;

export interface TokenUsage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** In US dollars. Absent if the model's price is not known. */
  cost?: number;
}

/** The content of an assistant's message. A partial reply has only `parts`. */
export interface AssistantContent {
  parts: AssistantPart[];
  model?: { provider: string; api: string; id: string };
  /** The provider's own name for the effort. Some want it repeated before the reply in every later request. */
  providerThinkingLevel?: string;
  /** A digest of the request that this answered, for a model that binds its thinking to that. */
  prefixDigest?: string;
  /** What the request said of the environment, if that was new. Later requests say it at the same place. */
  environment?: Environment;
  usage?: TokenUsage;
  stopReason?: 'stop' | 'length' | 'toolUse' | 'aborted' | 'error';
}

export const CUT_OFF = "The reply reached the model's output limit.";
export const NO_TEXT = "The model's reply has no text.";

/** Returns a notice for a reply that was cut off or is empty. */
export function noticeAbout({ parts, stopReason }: AssistantContent): string | undefined {
  if (stopReason === 'length') return CUT_OFF;
  const isEmpty = !parts.some((part) => part.type === 'toolCall' || (part.type === 'text' && part.text.trim()));
  return isEmpty ? NO_TEXT : undefined;
}

export interface ToolContent extends ToolResult {
  callId: string;
  name: string;
  /** The instructions of the folders that this call was the first to touch. The model reads them after `text`. */
  instructions?: InstructionFile[];
}

/** The id of a call's result message. Every process that may answer a call uses it, so the call is answered once. */
export function toolMessageId(turnId: string, callId: string): string {
  return `${turnId}:${callId}:result`;
}

export interface PermissionRequest {
  requestId: string;
  sessionId: string;
  turnId: string;
  callId: string;
  name: string;
  args: unknown;
  /** Why it asks, as a sentence. */
  reason: string;
  /** The strictest mode that would not have asked. Absent if every mode asks. */
  allowedBy?: PermissionMode;
  /** What `allow-session` and `allow-project` would grant, in words. Absent if they would be the same as `allow`. */
  grant?: string;
  /** For a write: what it would change. */
  changes?: FileDiff[];
  /** When no answer becomes a denial, in milliseconds since 1970. */
  expiresAt: number;
}

export interface GrantInfo {
  grantId: string;
  /** A session's grant lasts until the host stops. A project's is stored, and holds for each session with that root. */
  scope: 'session' | 'project';
  description: string;
}

export interface GrantList {
  root: string;
  grants: GrantInfo[];
}

/** A message for the queue. */
export interface QueuedPrompt {
  messageId: string;
  text: string;
  images?: { mimeType: string; data: string }[];
  /** It joins the running turn at its next step, and does not wait for its end. */
  steer?: boolean;
  /** The mode of the turn that it starts, as for `turn.start`. */
  permissionMode?: PermissionMode;
}

export interface QueuedMessage {
  messageId: string;
  text: string;
  imageCount: number;
  steer: boolean;
  /** It waits for `queue.resume`, since a turn did not complete or the orchestrator has restarted. */
  paused: boolean;
}

export interface QueueState {
  /** Oldest first. */
  messages: QueuedMessage[];
  /** Some message is paused. */
  paused: boolean;
  /** Why the next message could not be started, if that paused the queue. */
  error?: string;
}

export interface IndexStatus {
  state: 'indexing' | 'updating' | 'ready' | 'degraded' | 'error';
  files: number;
  pending: number;
  message?: string;
  /** Why each query checks the files, and why native calls are off. `message` tells both too. */
  sweeping?: string;
  noNativeCalls?: string;
}

/**
 * Collects a session's turns while it is read forwards. A page has only the turns of its messages and then the latest
 * ones, so each is moved to the end to keep them in order.
 */
export function addTurnsOf(page: { turns: Turn[] }, turns: Map<string, Turn>): void {
  for (const turn of page.turns) {
    turns.delete(turn.turnId);
    turns.set(turn.turnId, turn);
  }
}

export interface TurnKey {
  sessionId: string;
  turnId: string;
}

export interface CallKey extends TurnKey {
  callId: string;
}

/** The result of a tool call that failed. `text` tells the model why. */
export function failure(text: string): ToolResult {
  return { text, details: {}, isError: true };
}
