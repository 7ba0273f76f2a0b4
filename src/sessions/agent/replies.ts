// Turns a model's reply into the form that a transcript stores.
import type { AssistantMessage } from '@earendil-works/pi-ai';
import type { AssistantContent, AssistantPart, TokenUsage } from '../protocol/records.js';

/** Keeps all that pi-ai needs to send the reply back as it came. Each part has the position of its block. */
export function storedReply(reply: AssistantMessage, messageId: string, prefixDigest?: string): AssistantContent {
  let calls = 0;
  const parts = reply.content.map((block): AssistantPart => {
    if (block.type === 'text') return { type: 'text', text: block.text, signature: block.textSignature };
    if (block.type === 'thinking') {
      return { type: 'thinking', text: block.thinking, signature: block.thinkingSignature, redacted: block.redacted };
    }
    return {
      type: 'toolCall',
      callId: `${messageId}:${calls++}`,
      providerId: providerIdOf(block.id),
      name: block.name,
      args: block.arguments,
      signature: block.thoughtSignature,
      namespace: block.namespace,
    };
  });
  return {
    parts,
    model: { provider: reply.provider, api: reply.api, id: reply.model },
    providerThinkingLevel: reply.providerThinkingLevel,
    prefixDigest,
    usage: usageOf(reply),
    stopReason: reply.stopReason as AssistantContent['stopReason'],
  };
}

/** pi-ai prices a reply by its list of models, which has zeros where it knows no price. */
export function usageOf({ usage: { input, output, cacheRead, cacheWrite, cost } }: AssistantMessage): TokenUsage {
  return { input, output, cacheRead, cacheWrite, ...(cost.total > 0 && { cost: cost.total }) };
}

// pi-ai takes two calls of one chat completion for a single call if they share an id, and joins their arguments.
// So a repeated id is marked in the chunk, before pi-ai reads it.
const MARK = '\0';

interface CallDelta {
  index?: number;
  id?: string;
  function?: { name?: string };
}

/** Returns an observer that marks repeated call ids in the chunks of one reply. */
export function repeatedIdMarker(): (chunk: unknown) => void {
  const seen = new Set<string>();
  const begun = new Set<number>();
  return (chunk) => {
    const calls = (chunk as { choices?: { delta?: { tool_calls?: CallDelta[] } }[] } | null)?.choices?.[0]?.delta
      ?.tool_calls;
    for (const call of Array.isArray(calls) ? calls : []) {
      if (!call?.id) continue;
      // Only a call's first piece needs a name. Some servers renumber the later pieces.
      const isFirst = call.function?.name && (call.index === undefined || !begun.has(call.index));
      if (isFirst && seen.has(call.id)) call.id += MARK + seen.size;
      seen.add(call.id);
      if (isFirst && call.index !== undefined) begun.add(call.index);
    }
  };
}

function providerIdOf(markedId: string): string {
  return String(markedId).split(MARK)[0];
}
