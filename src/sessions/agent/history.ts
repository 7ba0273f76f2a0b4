// Turns a transcript's messages, whatever they hold, into messages that every provider accepts.
import { createHash } from 'node:crypto';
import type { Api, AssistantMessage, Model, ToolCall, ToolResultMessage, UserMessage } from '@earendil-works/pi-ai';
import type { StoredMessage } from '../protocol/agent-methods.js';
import type { AssistantContent, ToolCallPart } from '../protocol/records.js';
import { blocksOf, fieldsOf, instructionsOf, mapStrings, textOf, wellFormed } from './stored-content.js';

export interface ModelReply extends AssistantMessage {
  /** What the reply's signatures were made for. Shortening leaves it as it is. */
  asStored: { prefixDigest?: string; content: AssistantMessage['content'] };
}

/** The unit that shortening keeps or drops: a user's message, or a reply with a result for each of its calls. */
export type HistoryStep = ([UserMessage] | [ModelReply, ...ToolResultMessage[]]) & {
  /** It is the message that began its turn, and not one that steered it or told of an undo. */
  isPrompt?: boolean;
};

const NO_RESULT = { text: 'The call was interrupted; it may have run.', isError: true };
/** The usage of every replayed reply. pi-ai would size its request by a stored count, which shortening makes wrong. */
const NO_USAGE = {
  ...{ input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0 },
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 },
};

export function stepsOf(history: StoredMessage[], model: Model<Api>): HistoryStep[] {
  const results = new Map<string, unknown[]>();
  for (const { role, turnId, content } of history) {
    const key = callKey(turnId, fieldsOf(content).callId);
    if (role === 'tool' && !results.get(key)?.push(content)) results.set(key, [content]);
  }
  const usedIds = new Set<string>();
  const steps: HistoryStep[] = [];
  let turnId: string | undefined;
  for (const message of inTurnOrder(history)) {
    const isPrompt = message.turnId !== turnId;
    turnId = message.turnId;
    if (message.role === 'user') {
      const blocks = blocksOf(message.content);
      const [first] = blocks;
      const content = blocks.length === 1 && first.type === 'text' ? first.text : blocks;
      const step: HistoryStep = [{ role: 'user', content: first ? content : '(empty)', timestamp: 0 }];
      steps.push(Object.assign(step, { isPrompt }));
    } else if (message.role === 'assistant') {
      const step = replyStep(message, model, usedIds, (callId) =>
        results.get(callKey(message.turnId, callId))?.shift(),
      );
      if (step) steps.push(step);
    }
  }
  return steps;
}

function callKey(turnId: string, callId: unknown): string {
  return `${turnId}\n${typeof callId === 'string' ? callId : ''}`;
}

/** Groups messages by turn, since one may be saved after its turn ended. A final message replaces its checkpoint. */
function inTurnOrder(history: StoredMessage[]): StoredMessage[] {
  const turns = new Map<string, Map<string, StoredMessage>>();
  for (const message of history) {
    const turn = turns.get(message.turnId) ?? new Map<string, StoredMessage>();
    turns.set(message.turnId, turn);
    if (!message.partial || !turn.has(message.id)) turn.set(message.id, message);
  }
  return [...turns.values()].flatMap((turn) => [...turn.values()]);
}

function replyStep(
  { id, turnId, content, partial }: StoredMessage,
  model: Model<Api>,
  usedIds: Set<string>,
  takeResult: (callId: unknown) => unknown,
): HistoryStep | undefined {
  const {
    parts,
    model: author,
    stopReason,
    providerThinkingLevel,
    prefixDigest,
  } = fieldsOf(content) as Partial<AssistantContent>;
  const isWhole = !partial && stopReason !== 'aborted' && stopReason !== 'error';
  const isAuthor = author?.provider === model.provider && author.api === model.api && author.id === model.id;
  // Thinking, signatures and ids mean something only to the model that finished them.
  const isOwn = isWhole && isAuthor;
  const own = (value: unknown) => (isOwn && typeof value === 'string' ? value : undefined);
  const blocks: AssistantMessage['content'] = [];
  const results: ToolResultMessage[] = [];
  for (const item of Array.isArray(parts) ? parts : [content].flat()) {
    const part = fieldsOf(item);
    if (part.type === 'thinking') {
      if (!isOwn) continue;
      const thinking = textOf(part.text);
      blocks.push({
        type: 'thinking',
        thinking,
        thinkingSignature: own(part.signature),
        redacted: part.redacted === true,
      });
    } else if (part.type === 'toolCall') {
      const callId = uniqueId(own(part.providerId), `${turnId}\n${id}\n${results.length}`, usedIds);
      const call = {
        ...callOf(part),
        id: callId,
        thoughtSignature: own(part.signature),
        namespace: own(part.namespace),
      };
      blocks.push(call);
      results.push(resultOf(call, takeResult(part.callId) ?? NO_RESULT));
    } else {
      const [text, textSignature] = [textOf(item), own(part.signature)];
      if (text.trim() || textSignature) blocks.push({ type: 'text', text, textSignature });
    }
  }
  if (!blocks.some((block) => block.type === 'toolCall' || (block.type === 'text' && block.text.trim())))
    return undefined;
  const reply: ModelReply = {
    role: 'assistant',
    content: blocks,
    asStored: { prefixDigest, content: blocks },
    api: isAuthor ? model.api : 'other',
    provider: isAuthor ? model.provider : 'other',
    model: isAuthor ? model.id : 'other',
    providerThinkingLevel: isAuthor && typeof providerThinkingLevel === 'string' ? providerThinkingLevel : undefined,
    usage: NO_USAGE,
    // pi-ai would drop a reply that is marked as aborted.
    stopReason: results.length > 0 ? 'toolUse' : 'stop',
    timestamp: 0,
  };
  return [reply, ...results];
}

function callOf({ name, args }: Partial<ToolCallPart>): Omit<ToolCall, 'id'> {
  const validName = typeof name === 'string' ? name.slice(0, 64).replace(/[^\w-]/g, '_') : '';
  const values = mapStrings(fieldsOf(args), wellFormed) as ToolCall['arguments'];
  return { type: 'toolCall', name: validName || 'unnamed', arguments: values };
}

/**
 * Keeps the provider's id for a call if it can. Otherwise makes one of nine characters, which every provider accepts.
 */
function uniqueId(own: string | undefined, seed: string, used: Set<string>): string {
  let id = own ?? '';
  // OpenAI's Responses API has two ids, which pi-ai joins with a bar.
  const first = () => id.split('|')[0];
  while (!/^[\w.:-]{1,64}(\|[\w+/=-]+)?$/.test(id) || used.has(first())) {
    id = createHash('sha256').update(seed).update(id).digest('hex').slice(0, 9);
  }
  used.add(first());
  return id;
}

function resultOf({ id, name }: ToolCall, content: unknown): ToolResultMessage {
  const blocks = blocksOf(content);
  for (const { path, text } of instructionsOf(content)) {
    blocks.push({
      type: 'text',
      text: wellFormed(`\n[Instructions for the files in its folder, from ${path}]\n${text}`),
    });
  }
  return {
    role: 'toolResult',
    toolCallId: id,
    toolName: name,
    content: blocks.length > 0 ? blocks : [{ type: 'text', text: '(no output)' }],
    isError: fieldsOf(content).isError === true,
    timestamp: 0,
  };
}
