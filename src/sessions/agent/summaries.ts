// Reads a history's latest summary, and words it for the model in place of the messages that it stands for.
import type { StoredMessage } from '../protocol/agent-methods.js';
import type { SummaryContent } from '../protocol/records.js';
import { cutToTokens } from './shorten.js';
import { fieldsOf } from './stored-content.js';

export interface SummarisedHistory {
  summary?: SummaryContent;
  /** The messages that the summary does not stand for. */
  messages: StoredMessage[];
}

/** The share of the history's budget that each part of a summary may take, and the tokens that it gets in any case. */
const ROOM = {
  text: { share: 0.25, least: 200 },
  prompt: { share: 0.1, least: 100 },
  task: { share: 0.2, least: 100 },
  files: { share: 0.03, least: 30 },
};

export function roomFor(part: keyof typeof ROOM, budget: number): number {
  return Math.max(ROOM[part].least, Math.floor(budget * ROOM[part].share));
}

export function isSummary({ role, content }: StoredMessage): boolean {
  return role === 'summary' && typeof fieldsOf(content).text === 'string';
}

export function splitAtSummary(history: StoredMessage[]): SummarisedHistory {
  const at = history.findLastIndex(isSummary);
  const summary = at < 0 ? undefined : summaryOf(history[at].content);
  // If the first kept message was on a damaged line, all are kept: some are then told twice, but none is lost.
  const start = summary?.firstKeptId === undefined ? at : history.findIndex(({ id }) => id === summary.firstKeptId);
  const messages = history.slice(Math.max(start, 0)).filter(({ role }) => role !== 'summary' && role !== 'usage');
  return { summary, messages };
}

/** Reads a stored summary, whose other fields may be any JSON if another program wrote it. */
function summaryOf(content: unknown): SummaryContent {
  const { text, firstKeptId, firstPrompt, openPrompt, files } = fieldsOf(content);
  const string = (value: unknown) => (typeof value === 'string' ? value : undefined);
  const paths = (value: unknown) => (Array.isArray(value) ? value.filter((path) => typeof path === 'string') : []);
  return {
    text: text as string,
    firstKeptId: string(firstKeptId),
    firstPrompt: string(firstPrompt),
    openPrompt: string(openPrompt),
    files: { changed: paths(fieldsOf(files).changed), read: paths(fieldsOf(files).read) },
  };
}

/** The text that the model reads first. Its parts are cut to the budget, which may be another model's than its writer's. */
export function summaryText({ text, firstPrompt, openPrompt, files }: SummaryContent, budget: number): string {
  const section = (title: string, body: string | undefined, part: keyof typeof ROOM): string[] =>
    body ? [`${title}:\n${cutToTokens(body, roomFor(part, budget))}`] : [];
  return [
    '[The earlier part of this conversation is replaced by these notes.]',
    ...section("The user's first message", firstPrompt, openPrompt === firstPrompt ? 'task' : 'prompt'),
    ...section("Your own summary of the conversation, which is not the user's word", text, 'text'),
    ...section('Files changed', files?.changed.join(', '), 'files'),
    ...section('Files read', files?.read.join(', '), 'files'),
    ...section("The user's message that led to the next steps", openPrompt === firstPrompt ? '' : openPrompt, 'task'),
  ].join('\n\n');
}
