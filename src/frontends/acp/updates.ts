// Turns a session's events into the updates that an editor shows. It serves the history of a loaded session too.
import type { ClientCapabilities, SessionUpdate } from '@agentclientprotocol/sdk';
import { blocksOf, fieldsOf, ranOutside, textOf } from '../../sessions/agent/stored-content.js';
import type { SessionEvent } from '../../sessions/protocol/client-methods.js';
import { type AssistantPart, type Message, UNDO_PREFIX } from '../../sessions/protocol/records.js';
import { escaped, fenced, textContent } from './content.js';
import { describeCall, describeResult, toolCallId } from './tool-calls.js';

/** An update replaces a call's whole content, so a command's output goes out as its end, and not at each chunk. */
const OUTPUT_CHARS = 16_000;
const OUTPUT_INTERVAL_MS = 150;
const CHUNKS = { text: 'agent_message_chunk', thinking: 'agent_thought_chunk' } as const;

export interface UpdateOptions {
  root: string;
  capabilities: ClientCapabilities;
  /** The model's window, if it is known. */
  contextWindow?: number;
  send(update: SessionUpdate): void;
}

/** What the editor has been sent of the reply in progress. It cannot be taken back. */
interface SentReply {
  messageId: string;
  /** The editor's id for it, which is new after a retry. */
  shownId: string;
  text: string;
  thinking: string;
}

export class SessionUpdates {
  /** The history has been read, and later events are happening now. */
  isLive = false;
  /** The editor has this message already, as its own prompt. */
  ownMessageId: string | undefined;
  /** The last reply ended at the model's limit. */
  wasCutOff = false;

  private readonly options: UpdateOptions;
  private reply: SentReply | undefined;
  private readonly outputs = new Map<string, { text: string; timer?: NodeJS.Timeout }>();
  /** Those of the calls that have no result yet. */
  private readonly titles = new Map<string, string>();
  private usedTokens = 0;
  private cost = 0;

  constructor(options: UpdateOptions) {
    this.options = options;
  }

  take(event: SessionEvent): void {
    switch (event.type) {
      case 'message':
        this.takeMessage(event.message);
        break;
      case 'delta':
        this.extendReply(this.replyWith(event.messageId), event.kind, event.text);
        break;
      case 'partial':
        this.completeReply(event.messageId, event.content.parts);
        break;
      case 'retry':
        this.restartReply();
        this.notice(`Retry ${event.attempt} of ${event.maxAttempts}, after ${event.error}`);
        break;
      case 'notice':
        this.notice(event.text);
        break;
      case 'output':
        this.takeOutput(toolCallId(event.turnId, event.callId), event.chunk);
        break;
      case 'synced':
        // The running commands' output is sent again.
        this.close();
        this.isLive = true;
        this.sendUsage();
        break;
    }
  }

  /** A remark that is not the model's. An editor that has no place for those gets it within the conversation. */
  notice(text: string): void {
    if (this.options.capabilities.session?.notices) {
      this.options.send({ sessionUpdate: 'notice', severity: 'warning', title: text });
    } else this.say(`\n\n${escaped(text).replace(/^/gm, '> ')}\n\n`);
  }

  /** Shows Markdown as a message of its own. */
  say(text: string): void {
    this.options.send({ sessionUpdate: CHUNKS.text, messageId: crypto.randomUUID(), content: { type: 'text', text } });
  }

  close(): void {
    for (const { timer } of this.outputs.values()) clearTimeout(timer);
    this.outputs.clear();
  }

  private takeMessage({ id, role, content, turnId }: Message): void {
    const { root, send } = this.options;
    if (role === 'summary' || role === 'usage') {
      if (role === 'summary') this.takeSummary(id, textOf(content));
      // These tokens say nothing of how full the window is.
      this.takeUsage({ cost: fieldsOf(fieldsOf(content).usage).cost });
    } else if (id.startsWith(UNDO_PREFIX)) {
      this.say(`\n\n${fenced(textOf(content))}\n\n`);
    } else if (role === 'user') {
      if (id === this.ownMessageId) return;
      for (const block of blocksOf(content))
        send({ sessionUpdate: 'user_message_chunk', messageId: id, content: block });
    } else if (role === 'tool') {
      const update = describeResult(root, turnId, content, this.isLive ? 'new' : 'neither');
      clearTimeout(this.outputs.get(update.toolCallId)?.timer);
      this.outputs.delete(update.toolCallId);
      const title = this.titles.get(update.toolCallId);
      this.titles.delete(update.toolCallId);
      // An editor may show nothing of a call but its title.
      if (ranOutside(content)) update.title = `[outside the sandbox] ${title ?? ''}`;
      send({ sessionUpdate: 'tool_call_update', ...update });
    } else {
      const fields = fieldsOf(content);
      const parts: AssistantPart[] = Array.isArray(fields.parts)
        ? fields.parts
        : [{ type: 'text', text: textOf(content) }];
      this.completeReply(id, parts);
      for (const part of parts) {
        if (part?.type !== 'toolCall') continue;
        const call = describeCall(root, turnId, part);
        this.titles.set(call.toolCallId, call.title);
        send({ sessionUpdate: 'tool_call', ...call });
      }
      this.wasCutOff = fields.stopReason === 'length';
      this.takeUsage(fieldsOf(fields.usage));
    }
  }

  private takeSummary(compactionId: string, text: string): void {
    const { capabilities, send } = this.options;
    if (capabilities.session?.compaction) {
      send({
        sessionUpdate: 'compaction_update',
        compactionId,
        status: 'completed',
        summary: [{ type: 'text', text }],
      });
    } else this.say(`\n\n**The model now has this summary in place of the older messages:**\n\n${text}\n\n`);
  }

  private replyWith(messageId: string): SentReply {
    if (this.reply?.messageId !== messageId) this.reply = { messageId, shownId: messageId, text: '', thinking: '' };
    return this.reply;
  }

  private restartReply(): void {
    if (this.reply) Object.assign(this.reply, { shownId: crypto.randomUUID(), text: '', thinking: '' });
  }

  private extendReply(reply: SentReply, kind: keyof typeof CHUNKS, text: string): void {
    if (!text) return;
    reply[kind] += text;
    this.options.send({ sessionUpdate: CHUNKS[kind], messageId: reply.shownId, content: { type: 'text', text } });
  }

  /** Sends what the editor lacks of a reply: all of an old one, or what it missed while the connection was down. */
  private completeReply(messageId: string, parts: AssistantPart[]): void {
    const reply = this.replyWith(messageId);
    const wholeOf = (kind: string) => parts.map((part) => (part?.type === kind ? textOf(part) : '')).join('');
    const text = wholeOf('text');
    const thinking = wholeOf('thinking');
    if (!text.startsWith(reply.text) && !reply.text.startsWith(text)) this.restartReply();
    if (thinking.startsWith(reply.thinking)) this.extendReply(reply, 'thinking', thinking.slice(reply.thinking.length));
    this.extendReply(reply, 'text', text.slice(reply.text.length));
  }

  private takeOutput(id: string, chunk: string): void {
    const output = this.outputs.get(id) ?? { text: '' };
    this.outputs.set(id, output);
    output.text = (output.text + chunk).slice(-OUTPUT_CHARS).replace(/^[\uDC00-\uDFFF]/, '');
    output.timer ??= setTimeout(() => {
      output.timer = undefined;
      const content = [textContent(fenced(output.text))];
      this.options.send({ sessionUpdate: 'tool_call_update', toolCallId: id, status: 'in_progress', content });
    }, OUTPUT_INTERVAL_MS);
  }

  private takeUsage({ input, output, cacheRead, cacheWrite, cost }: Record<string, unknown>): void {
    const sum = (...values: unknown[]) => values.reduce<number>((total, value) => total + (Number(value) || 0), 0);
    this.usedTokens = Math.round(sum(input, output, cacheRead, cacheWrite)) || this.usedTokens;
    this.cost = sum(this.cost, cost);
    if (this.isLive) this.sendUsage();
  }

  private sendUsage(): void {
    const { contextWindow: size, send } = this.options;
    const cost = this.cost > 0 ? { amount: this.cost, currency: 'USD' } : undefined;
    if (size && this.usedTokens > 0) send({ sessionUpdate: 'usage_update', used: this.usedTokens, size, cost });
  }
}
