// The conversation as a flat list. A row's fields keep their identity, so a finished row is not rendered again.
import {
  type AssistantPart,
  type Message,
  noticeAbout,
  type ToolCallPart,
  type ToolContent,
  type ToolImage,
  type Turn,
  UNDO_PREFIX,
} from '../../../src/sessions/protocol/records.js';
import { bestMatch, stringsOf } from '../text/sought.js';
import { fieldsOf, partsOf, promptOf, toolResultOf } from './content.js';
import type { Activity, ConversationState } from './state.js';

export type CallPhase = 'waiting' | 'asking' | 'running' | 'ended';

export interface CallRow {
  kind: 'call';
  turnId: string;
  call: Pick<ToolCallPart, 'callId' | 'name' | 'args'>;
  phase: CallPhase;
  result?: ToolContent;
  resultSeq?: number;
  output?: string;
}

type RowBody =
  | { kind: 'user'; text: string; images?: ToolImage[] }
  | { kind: 'summary'; text: string; keepsLatest: boolean }
  | { kind: 'text' | 'thinking'; text: string; streaming: boolean }
  | CallRow
  | { kind: 'unknown'; role: string; content: unknown }
  | { kind: 'notice' | 'told'; text: string }
  | { kind: 'ending'; turn: Turn };

/** A stored message's rows have its `seq`. A reply's rows keep their keys when it is stored. */
export type Row = RowBody & { id: string; seq?: number };

const callKey = (turnId: string, callId: string): string => JSON.stringify([turnId, callId]);

export function storedRows({ messages, turns, notices }: Pick<ConversationState, 'messages' | 'turns' | 'notices'>) {
  const rows: Row[] = [];
  const unanswered = new Map<string, CallRow>();
  // An undo's message is stored in the last turn, but comes after its end.
  const lastOfTurn = new Map(
    messages.filter(({ id }) => !id.startsWith(UNDO_PREFIX)).map((message) => [message.turnId, message]),
  );
  let noticed = 0;
  const addNotices = (seq: number, turnId?: string) => {
    for (; notices[noticed]?.afterSeq <= seq && (!turnId || notices[noticed].turnId === turnId); noticed++) {
      rows.push({ kind: 'notice', id: `notice ${noticed}`, text: notices[noticed].text });
    }
  };
  addNotices(0);
  for (const message of messages) {
    const { turnId, seq } = message;
    const result = toolResultOf(message);
    const asked = result && unanswered.get(callKey(turnId, result.callId));
    if (asked) {
      Object.assign(asked, { result, resultSeq: seq });
      unanswered.delete(callKey(turnId, result.callId));
    } else {
      for (const row of rowsOf(message)) {
        if (row.kind === 'call' && !row.result) unanswered.set(callKey(turnId, row.call.callId), row);
        rows.push(row);
      }
    }
    addNotices(seq, turnId);
    const turn = turns.get(turnId);
    if (turn && endedEarly(turn) && lastOfTurn.get(turnId) === message) {
      rows.push({ kind: 'ending', id: `ending ${turnId}`, turn });
    }
    // A turn that only summarises has its notices before any message of its own.
    addNotices(seq);
  }
  return rows;
}

/**
 * Adds what the running turn is doing.
 * The agent runs a reply's calls all at once if each is to one of `readOnlyTools`, and otherwise one at a time.
 */
export function withActivity(stored: Row[], activity: Activity | undefined, readOnlyTools: string[] = []): Row[] {
  if (!activity) return stored;
  const { turnId, reply, outputs, permissions } = activity;
  const live = (reply?.parts ?? []).flatMap((part, index, parts) =>
    partRows(part, `${reply?.messageId} ${index}`, turnId, index === parts.length - 1),
  );
  const liveIds = new Set(live.map(({ id }) => id));
  const rows = [...stored.filter(({ id }) => !liveIds.has(id)), ...live];
  const calls = rows.filter((row): row is Row & CallRow => row.kind === 'call' && row.turnId === turnId);
  const phaseOf = (row: Row & CallRow): CallPhase => {
    if (permissions.some(({ callId }) => callId === row.call.callId)) return 'asking';
    if (outputs.has(row.call.callId)) return 'running';
    // No call starts before its reply is stored.
    if (row.seq === undefined) return 'waiting';
    const batch = calls.filter(({ seq }) => seq === row.seq);
    const isSequential = batch.some(({ call }) => !readOnlyTools.includes(call.name));
    return isSequential && batch.find(({ result }) => !result) !== row ? 'waiting' : 'running';
  };
  return rows.map((row) => {
    if (row.kind !== 'call' || row.turnId !== turnId || row.result) return row;
    return { ...row, phase: phaseOf(row), output: outputs.get(row.call.callId) };
  });
}

/** Finds the row that shows this message, and of several the one with the query. If the message is gone, the next one. */
export function rowOfSeq(rows: Row[], seq: number, query = ''): Row | undefined {
  const answered = rows.find((row) => row.kind === 'call' && row.resultSeq === seq);
  const own = rows.filter((row) => row.seq === seq);
  const texts = own.map((row) => ('text' in row ? row.text : stringsOf('call' in row && row.call.args)));
  const best = own[bestMatch(texts, query)] ?? own.find(({ kind }) => kind !== 'thinking');
  return answered ?? best ?? rows.find((row) => (row.seq ?? 0) >= seq);
}

function endedEarly({ status }: Turn): boolean {
  return status !== 'running' && status !== 'completed';
}

function rowsOf(message: Message): Row[] {
  const { role, content, turnId, seq } = message;
  if (role === 'usage') return [];
  const id = `message ${message.id}`;
  if (message.id.startsWith(UNDO_PREFIX) && typeof content === 'string')
    return [{ kind: 'told', id, seq, text: content }];
  const prompt = role === 'user' && promptOf(content);
  if (prompt) return [{ kind: 'user', id, seq, ...prompt }];
  const { text, firstKeptId } = fieldsOf(content);
  if (role === 'summary' && typeof text === 'string')
    return [{ kind: 'summary', id, seq, text, keepsLatest: !!firstKeptId }];
  const result = toolResultOf(message);
  if (result) {
    const call = { callId: result.callId, name: result.name, args: undefined };
    return [{ kind: 'call', id, seq, turnId, call, phase: 'ended', result, resultSeq: seq }];
  }
  const parts = role === 'assistant' && partsOf(content);
  if (!parts) return [{ kind: 'unknown', id, seq, role, content }];
  const rows = parts.flatMap((part, index) => partRows(part, `${message.id} ${index}`, turnId, false));
  const { stopReason } = fieldsOf(content);
  const remark = (stopReason === 'stop' || stopReason === 'length') && noticeAbout({ parts, stopReason });
  if (remark) rows.push({ kind: 'notice', id, text: remark });
  for (const row of rows) row.seq = seq;
  return rows;
}

function partRows(part: AssistantPart, place: string, turnId: string, streaming: boolean): Row[] {
  const id = `part ${place}`;
  if (part.type === 'toolCall') return [{ kind: 'call', id, turnId, call: part, phase: 'ended' }];
  return /\S/.test(part.text) ? [{ kind: part.type, id, text: part.text, streaming }] : [];
}
