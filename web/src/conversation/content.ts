// A message's content is any JSON. These recognize the shapes that Underpin's own turns store.
import type {
  AssistantPart,
  Message,
  TokenUsage,
  ToolContent,
  ToolImage,
} from '../../../src/sessions/protocol/records.js';

export function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : {};
}

export function partsOf(content: unknown): AssistantPart[] | undefined {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  const { parts } = fieldsOf(content);
  return Array.isArray(parts) && parts.every(isPart) ? parts : undefined;
}

function isPart(value: unknown): boolean {
  const { type, text, callId, name } = fieldsOf(value);
  if (type === 'toolCall') return typeof callId === 'string' && typeof name === 'string';
  return (type === 'text' || type === 'thinking') && typeof text === 'string';
}

/** Returns the message's tool result, if it is one. The result's `details` and `images` are not checked. */
export function toolResultOf({ role, content }: Message): ToolContent | undefined {
  const { callId, name, text } = fieldsOf(content);
  const isResult = role === 'tool' && [callId, name, text].every((field) => typeof field === 'string');
  return isResult ? (content as ToolContent) : undefined;
}

/** Returns a user's message in one shape, if it is a prompt. */
export function promptOf(content: unknown): { text: string; images?: ToolImage[] } | undefined {
  if (typeof content === 'string') return { text: content };
  const { text, images } = fieldsOf(content);
  const isImage = ({ mimeType, data }: Record<string, unknown>) =>
    typeof mimeType === 'string' && typeof data === 'string';
  return typeof text === 'string' && Array.isArray(images) && images.map(fieldsOf).every(isImage)
    ? { text, images }
    : undefined;
}

/** The prompt that began each turn, by the turn's id. */
export function firstPrompts(messages: Message[]): Map<string, { seq: number; text: string }> {
  const prompts = new Map<string, { seq: number; text: string }>();
  for (const { role, content, turnId, seq } of messages) {
    const prompt = role === 'user' && !prompts.has(turnId) && promptOf(content);
    if (prompt) prompts.set(turnId, { seq, text: prompt.text });
  }
  return prompts;
}

export function totalUsage(messages: Message[]): TokenUsage {
  const total: TokenUsage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  for (const { content } of messages) {
    const usage = fieldsOf(fieldsOf(content).usage);
    for (const kind of ['input', 'output', 'cacheRead', 'cacheWrite', 'cost'] as const) {
      if (typeof usage[kind] === 'number') total[kind] = (total[kind] ?? 0) + usage[kind];
    }
  }
  return total;
}
