// Fits a history into a budget of tokens. It replays the history as it grew, and frees a large part of the budget each
// time that a step does not fit. So a longer history begins with the same choices, and most requests extend the one
// before, which keeps the provider's prompt cache valid.
import type { Message, ToolResultMessage } from '@earendil-works/pi-ai';
import type { HistoryStep, ModelReply } from './history.js';
import { cutMiddle, mapStrings } from './stored-content.js';

/**
 * Shares of the room beside the newest step. Shortening aims for `AIM`, and drops no turn once it is under `ENOUGH`.
 */
const AIM = 0.6;
const ENOUGH = 0.85;
/** The share of the budget that a prompt may take, alone and with the messages that steer. The rest is for the work. */
const PROMPT_SHARE = 0.75;
const STEERED_SHARE = 0.85;
export const OPENING: Message = {
  role: 'user',
  content: '[The earlier part of this conversation is left out.]',
  timestamp: 0,
};

export interface Shortened {
  messages: Message[];
  /** Counts of steps: without their tool output, left out whole, and cut in the middle. */
  emptied: number;
  dropped: number;
  cut: number;
}

interface Entry {
  step: HistoryStep;
  isPrompt?: boolean;
  tokens: number;
  state: 'whole' | 'cut' | 'emptied' | 'dropped';
}

export function shorten(steps: HistoryStep[], budget: number): Shortened {
  const limit = budget - tokensOf([OPENING]);
  const entries: Entry[] = [];
  let total = 0;
  /** The first entry that may still have its output, the first that may still be there, and the latest prompt. */
  let [withOutput, kept, prompt] = [0, 0, -1];
  /** The user's messages of the latest turn, which never go, and those that stayed while the steps after them went. */
  let pinned: Entry[] = [];
  let spared: Entry[] = [];
  const pinnedTokens = () => pinned.reduce((sum, { tokens }) => sum + tokens, 0);

  const change = (entry: Entry, step: HistoryStep | undefined): void => {
    const tokens = step ? tokensOf(step) : 0;
    total += tokens - entry.tokens;
    Object.assign(entry, { step, tokens, state: step ? 'emptied' : 'dropped' });
  };

  const makeRoom = (room: number): void => {
    for (; withOutput < entries.length && total > room * AIM; withOutput++) {
      const entry = entries[withOutput];
      if (entry.state === 'dropped') continue;
      const lean = withoutOutput(entry.step);
      if (lean !== entry.step) change(entry, lean);
    }
    if (total <= room * ENOUGH) return;
    for (const entry of spared) if (!pinned.includes(entry)) change(entry, undefined);
    spared = spared.filter(({ state }) => state !== 'dropped');
    // Whole turns go, so the next to stay is a prompt.
    while (kept < prompt && (total > room * AIM || !entries[kept].isPrompt)) change(entries[kept++], undefined);
    if (total <= room * ENOUGH) return;
    const promptTokens = pinnedTokens();
    for (; kept < entries.length && total - promptTokens > (room - promptTokens) * AIM; kept++) {
      if (pinned.includes(entries[kept])) spared.push(entries[kept]);
      else change(entries[kept], undefined);
    }
  };

  for (const whole of steps) {
    const { isPrompt } = whole;
    const isUsers = whole[0].role === 'user';
    if (isPrompt) [prompt, pinned] = [entries.length, []];
    const usersRoom = pinned[0] ? limit * STEERED_SHARE - pinned[0].tokens : limit * PROMPT_SHARE;
    const step = cutToFit(whole, isUsers ? usersRoom : limit - pinnedTokens());
    const tokens = tokensOf(step);
    // If they cannot all stay, the oldest after the prompt may go.
    while (isUsers && pinned.length > 1 && pinnedTokens() + tokens > limit * STEERED_SHARE) pinned.splice(1, 1);
    if (total + tokens > limit) makeRoom(limit - tokens);
    const entry: Entry = { step, isPrompt, tokens, state: step === whole ? 'whole' : 'cut' };
    entries.push(entry);
    if (isUsers) pinned.push(entry);
    total += tokens;
  }

  const count = (state: Entry['state']) => entries.filter((entry) => entry.state === state).length;
  const messages = entries.flatMap((entry): Message[] => (entry.state === 'dropped' ? [] : entry.step));
  const dropped = count('dropped');
  if (entries[0]?.state === 'dropped' || messages[0]?.role !== 'user') messages.unshift(OPENING);
  return { messages, emptied: count('emptied'), dropped, cut: count('cut') };
}

/** Tokens are estimated from bytes, since a script with long encodings also takes more tokens. */
const BYTES_PER_TOKEN = 3.5;
const IMAGE_TOKENS = 1500;
const FRAME_TOKENS = 8;
const MIN_CUT_CHARS = 40;
const LEFT_OUT = "[This output is left out, to fit the model's window.]";

type Block = Exclude<Message['content'], string>[number];

export function textTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** Keeps a text's beginning and end, about `tokens` in all. */
export function cutToTokens(text: string, tokens: number): string {
  const whole = textTokens(text);
  return whole <= tokens ? text : cutMiddle(text, Math.floor((text.length * tokens) / whole));
}

export function tokensOf(messages: Message[]): number {
  let tokens = 0;
  for (const { content } of messages) {
    tokens += FRAME_TOKENS;
    if (typeof content === 'string') tokens += textTokens(content);
    else for (const block of content) tokens += blockTokens(block);
  }
  return tokens;
}

function blockTokens(block: Block): number {
  if (block.type === 'image') return IMAGE_TOKENS;
  if (block.type === 'toolCall') return FRAME_TOKENS + textTokens(block.name + JSON.stringify(block.arguments));
  return textTokens(block.type === 'text' ? block.text : block.thinking);
}

/** Replaces a step's tool output by a note. Returns the step itself if that would save nothing. */
function withoutOutput(step: HistoryStep): HistoryStep {
  const [head, ...results] = step as [ModelReply, ...ToolResultMessage[]];
  const lean = results.map((result): ToolResultMessage => {
    const emptied: ToolResultMessage = { ...result, content: [{ type: 'text', text: LEFT_OUT }] };
    return tokensOf([emptied]) < tokensOf([result]) ? emptied : result;
  });
  return lean.some((result, index) => result !== results[index]) ? [head, ...lean] : step;
}

/** Cuts the step's longest texts until it fits, or until nothing is left to cut. Gives the step itself if it fits. */
function cutToFit(step: HistoryStep, tokens: number): HistoryStep {
  let cut = step;
  let chars = Math.max(MIN_CUT_CHARS, Math.floor(tokens * BYTES_PER_TOKEN));
  const images = step.flatMap((message): (Block | string)[] => [message.content].flat()).filter(isImage);
  const keepsImages = images.length * IMAGE_TOKENS <= tokens / 2;
  for (; chars >= MIN_CUT_CHARS && tokensOf(cut) > tokens; chars = Math.floor(chars * 0.85)) {
    cut = step.map(({ content, ...message }) => ({
      ...message,
      content:
        typeof content === 'string'
          ? cutMiddle(content, chars)
          : content.flatMap((block) => cutBlock(block, chars, keepsImages)),
    })) as HistoryStep;
  }
  return cut;
}

function isImage(block: Block | string): boolean {
  return typeof block !== 'string' && block.type === 'image';
}

function cutBlock(block: Block, chars: number, keepsImages: boolean): Block[] {
  if (block.type === 'text') return [{ ...block, text: cutMiddle(block.text, chars) }];
  if (block.type === 'image') return [keepsImages ? block : { type: 'text', text: '[An image is left out.]' }];
  // Thinking is signed, so it stays whole or goes.
  if (block.type === 'thinking') return block.thinking.length <= chars ? [block] : [];
  const values = mapStrings(block.arguments, (text) => cutMiddle(text, chars));
  const json = JSON.stringify(values);
  // Very many short values are as large as one long one.
  return [{ ...block, arguments: json.length > chars * 8 ? { leftOut: cutMiddle(json, chars) } : values }];
}
