// Runs one turn on Pi's agent loop. Each request is built from stored messages, this turn's included, so the next turn
// sends the same bytes and the provider's cache of them holds.

import { createHash, randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { type AgentTool, type AgentEvent as LoopEvent, runAgentLoopContinue } from '@earendil-works/pi-agent-core';
import {
  type AssistantMessage,
  cleanupSessionResources,
  isContextOverflow,
  type Message,
  type ProviderResponse,
  type UserMessage,
} from '@earendil-works/pi-ai';
import { pause } from '../../base/runtime/waiting.js';
import type { AgentEvent, Prompt } from '../protocol/agent-methods.js';
import type { ToolList } from '../protocol/host-methods.js';
import {
  type AssistantContent,
  type NewMessage,
  noticeAbout,
  type TokenUsage,
  toolMessageId,
} from '../protocol/records.js';
import { apiKeysOf, redact } from '../protocol/secrets.js';
import { compact } from './compaction.js';
import { ContextView } from './context-view.js';
import { hostTools, type TurnChannel, toolContentOf, unlessAborted } from './host-tools.js';
import { connectModel, type ModelConnection } from './model-connection.js';
import { describeFailure, MAX_RETRIES, planRetry } from './provider-errors.js';
import { storedReply, usageOf } from './replies.js';
import { blocksOf, noUsage } from './stored-content.js';

type Ending = Omit<Extract<AgentEvent, { type: 'end' }>, 'type'>;

/** How many requests of a turn are only shortened after a summary has failed, so that a lasting failure costs little. */
const SUMMARY_PAUSE = 10;
const NO_SUMMARY = 'The history could not be summarised.';

/** Runs a turn to its `end` event. Never rejects. */
export async function runTurn(prompt: Prompt, channel: TurnChannel): Promise<void> {
  const { signal } = channel.stop;
  // Each call of a batch listens.
  setMaxListeners(0, signal);
  signal.addEventListener('abort', () => channel.askHost('tools.abort', {}).catch(() => {}));
  let ending: Ending;
  try {
    const needs = Promise.all([connectModel(prompt.model), channel.askHost('tools.list', {}) as Promise<ToolList>]);
    const ready = await unlessAborted(needs, signal);
    ending = ready
      ? await new Turn(prompt, channel, ...ready).run().finally(() => cleanupSessionResources(prompt.sessionId))
      : { status: 'aborted' };
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    ending = signal.aborted
      ? { status: 'aborted' }
      : { status: 'failed', error: redact(message, apiKeysOf(prompt.model)) };
  }
  channel.emit({ type: 'end', ...ending });
}

class Turn {
  private readonly prompt: Prompt;
  private readonly channel: TurnChannel;
  private readonly connection: ModelConnection;
  private readonly tools: AgentTool[];
  private readonly view: ContextView;
  private readonly loopDetector = new LoopDetector();
  /** The id of the reply in progress. Its retries keep it. */
  private messageId = randomUUID();
  private hasStreamed = false;
  private retries = 0;
  /** After a summary has failed: how many more requests go without one. */
  private withoutSummary = 0;
  private response: ProviderResponse | undefined;
  private unfinished: AssistantMessage | undefined;

  constructor(prompt: Prompt, channel: TurnChannel, connection: ModelConnection, list: ToolList) {
    this.prompt = prompt;
    this.channel = channel;
    this.connection = connection;
    this.tools = hostTools(list.tools, channel);
    this.view = new ContextView(prompt, list, connection, (text) => this.tell(text));
  }

  async run(): Promise<Ending> {
    const { signal } = this.channel.stop;
    if (this.prompt.compact) return this.compactOnRequest();
    this.warnOfUnseenImages(this.prompt.history.slice(-1));
    for (;;) {
      const reply = await this.loop();
      if (signal.aborted) {
        if (reply) this.keepText(reply, 'aborted');
        return { status: 'aborted' };
      }
      if (!reply) return this.loopDetector.isStuck ? { status: 'failed', error: STUCK } : { status: 'completed' };
      const error = await this.prepareRetry(reply);
      if (error !== undefined) {
        this.keepText(reply, 'error');
        return { status: 'failed', error };
      }
      if (signal.aborted) return { status: 'aborted' };
    }
  }

  /** Runs Pi's loop until the model is done. Returns the reply that failed, if one did. */
  private async loop(): Promise<AssistantMessage | undefined> {
    const { signal } = this.channel.stop;
    const { model, stream } = this.connection;
    this.unfinished = undefined;
    await runAgentLoopContinue(
      // The loop's own messages never reach the model. It only wants one to go on from.
      { messages: [{ role: 'user', content: '', timestamp: 0 }], tools: this.tools },
      {
        model,
        sessionId: this.prompt.sessionId,
        reasoning: model.reasoning ? 'medium' : undefined,
        identity: { attribution: null },
        maxRetries: 0,
        convertToLlm: () => this.nextRequest(),
        getSteeringMessages: () => this.steer(),
        onResponse: (response) => {
          this.response = response;
        },
        finishTurn: () =>
          signal.aborted || this.unfinished || this.loopDetector.isStuck ? { action: 'end' } : undefined,
      },
      (event) => this.take(event),
      signal,
      (_model, context, options) => {
        this.response = undefined;
        return stream(context, options ?? {});
      },
    );
    return this.unfinished;
  }

  /** Adds the user's new messages to the history. The loop goes on if it is given any message. */
  private async steer(): Promise<UserMessage[]> {
    const messages = (await unlessAborted(this.channel.takeSteering(), this.channel.stop.signal)) ?? [];
    for (const message of messages) this.prompt.history.push({ ...message, turnId: this.prompt.turnId });
    this.warnOfUnseenImages(messages);
    return messages.map(() => ({ role: 'user', content: '', timestamp: 0 }));
  }

  /** Builds the next request, having summarised the older history if it no longer fits. */
  private async nextRequest(): Promise<Message[]> {
    if (this.withoutSummary > 0) this.withoutSummary--;
    else if (this.view.isFull()) {
      await this.summarise().catch((error: Error) => {
        this.withoutSummary = SUMMARY_PAUSE;
        if (!this.channel.stop.signal.aborted) this.tell(`${NO_SUMMARY} ${error.message}`);
      });
    }
    this.channel.stop.signal.throwIfAborted();
    return this.view.nextRequest();
  }

  private async compactOnRequest(): Promise<Ending> {
    const isStored = await this.summarise().catch((error: Error) => {
      throw new Error(`${NO_SUMMARY} ${error.message}`);
    });
    if (!isStored) this.tell('There is nothing new to summarise.');
    return { status: 'completed' };
  }

  /** Stores a summary. Resolves with whether there was anything to summarise. */
  private async summarise(): Promise<boolean> {
    const { prompt, connection, view } = this;
    const { signal } = this.channel.stop;
    const usage = noUsage();
    const parts = { choice: prompt.model, connection, view, signal, usage, tell: (text: string) => this.tell(text) };
    const content = await compact(prompt.history, parts, prompt.compact).catch((error) => {
      this.keepUsage(usage);
      throw error;
    });
    if (content) this.store({ id: randomUUID(), role: 'summary', content });
    return content !== undefined;
  }

  private warnOfUnseenImages(prompts: NewMessage[]): void {
    if (this.connection.model.input.includes('image')) return;
    if (!prompts.flatMap(({ content }) => blocksOf(content)).some(({ type }) => type === 'image')) return;
    const advice = this.prompt.model.baseUrl ? 'If it does, add --vision' : 'Choose one that does';
    this.tell(`The model takes no images, so it cannot see the prompt's. ${advice}. The transcript keeps them.`);
  }

  private tell(text: string): void {
    this.channel.emit({ type: 'notice', text });
  }

  private take(event: LoopEvent): void {
    if (event.type === 'message_update') {
      const update = event.assistantMessageEvent;
      if ((update.type !== 'text_delta' && update.type !== 'thinking_delta') || !update.delta) return;
      this.hasStreamed = true;
      const kind = update.type === 'text_delta' ? 'text' : 'thinking';
      this.channel.emit({ type: 'delta', messageId: this.messageId, kind, text: update.delta });
    } else if (event.type === 'message_end' && event.message.role === 'assistant') {
      this.takeReply(event.message);
    } else if (event.type === 'message_end' && event.message.role === 'toolResult') {
      const content = this.view.withNewInstructions(toolContentOf(event.message, this.tools));
      this.store({ id: toolMessageId(this.prompt.turnId, content.callId), role: 'tool', content });
    }
  }

  private takeReply(reply: AssistantMessage): void {
    const { stopReason } = reply;
    const hadNoRoom = stopReason === 'length' && reply.content.length === 0 && this.isOverflow(reply);
    if (stopReason === 'error' || stopReason === 'aborted' || hadNoRoom) {
      this.unfinished = reply;
      return;
    }
    const { prefixDigest, environment } = this.view;
    const content = { ...storedReply(reply, this.messageId, prefixDigest), environment };
    // The loop runs the calls next, and tells them apart by these ids.
    for (const [index, part] of content.parts.entries()) {
      if (part.type === 'toolCall') Object.assign(reply.content[index], { id: part.callId });
    }
    this.store({ id: this.messageId, role: 'assistant', content });
    this.loopDetector.note(content);
    if (this.prompt.model.baseUrl) this.view.checkUsage(reply.usage);
    const notice = noticeAbout(content);
    if (notice) this.tell(notice);
    this.messageId = randomUUID();
    this.hasStreamed = false;
    this.retries = 0;
  }

  /** Waits until the request may go again, or says why it may not. */
  private async prepareRetry(reply: AssistantMessage): Promise<string | undefined> {
    const { model } = this.prompt;
    if (this.isOverflow(reply)) {
      const error = describeFailure(reply, undefined, model);
      if (!this.view.tighten())
        return `${error}\nThe request cannot be shortened further. The model needs a larger window`;
      this.keepUsage(usageOf(reply));
      if (this.hasStreamed) this.announceRetry(0, error);
      return undefined;
    }
    const plan = planRetry(reply, this.response, this.retries + 1);
    const error = describeFailure(reply, this.response?.status, model);
    if (plan.delayMs === undefined) return plan.reason ? `${error}\n${plan.reason}` : error;
    this.keepUsage(usageOf(reply));
    this.retries++;
    this.announceRetry(plan.delayMs, error);
    await pause(plan.delayMs, this.channel.stop.signal);
    return undefined;
  }

  private announceRetry(delayMs: number, error: string): void {
    this.hasStreamed = false;
    this.channel.emit({ type: 'retry', attempt: Math.max(1, this.retries), maxAttempts: MAX_RETRIES, delayMs, error });
  }

  private isOverflow(reply: AssistantMessage): boolean {
    return isContextOverflow(reply, this.connection.contextWindow);
  }

  /** Stores the text of an unfinished reply. Its calls may be cut short, so they are neither kept nor run. */
  private keepText(reply: AssistantMessage, stopReason: 'aborted' | 'error'): void {
    const content = { ...storedReply({ ...reply, stopReason }, this.messageId), environment: this.view.environment };
    content.parts = content.parts.filter((part) => part.type !== 'toolCall' && part.text !== '');
    if (content.parts.length > 0) this.store({ id: this.messageId, role: 'assistant', content });
    else this.keepUsage(usageOf(reply));
  }

  /** Stores what the provider counted for requests that left nothing else to store, since they are paid for too. */
  private keepUsage(usage: TokenUsage): void {
    if (Object.values(usage).some(Boolean)) this.store({ id: randomUUID(), role: 'usage', content: { usage } });
  }

  private store(message: NewMessage): void {
    this.channel.emit({ type: 'message', message });
    this.prompt.history.push({ ...message, turnId: this.prompt.turnId });
  }
}

/** How many replies in a row may only repeat earlier calls. It allows for a model that waits by polling. */
const MAX_REPEATS = 50;
const STUCK = `The model seems stuck: ${MAX_REPEATS} replies in a row only repeated earlier calls. Another prompt continues the session`;

/**
 * Finds a model that goes round in circles, which costs money for as long as nobody watches. It compares calls and not
 * results, since those often hold a time or a new file's name.
 */
class LoopDetector {
  private readonly seen = new Set<string>();
  private repeats = 0;

  get isStuck(): boolean {
    return this.repeats >= MAX_REPEATS;
  }

  note({ parts }: AssistantContent): void {
    const known = this.seen.size;
    const calls = parts.filter((part) => part.type === 'toolCall');
    for (const { name, args } of calls) {
      const call = JSON.stringify([name, args]);
      this.seen.add(createHash('sha256').update(call).digest('base64'));
    }
    this.repeats = calls.length > 0 && this.seen.size === known ? this.repeats + 1 : 0;
  }
}
