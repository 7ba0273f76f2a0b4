// What the page knows of one session, and how each event changes it. Everything here is pure.
import type { SessionEventBody } from '../../../src/sessions/protocol/client-methods.js';
import {
  type AssistantPart,
  CUT_OFF,
  type Message,
  NO_TEXT,
  type PermissionRequest,
  type Turn,
} from '../../../src/sessions/protocol/records.js';
import { partsOf } from './content.js';

/** How much is kept of the end of a running command's output. */
export const MAX_OUTPUT_LENGTH = 16_000;

/** The end of a notice that sends the user to a terminal, for what the page can do itself. */
const TRUST_COMMAND = /`underpin trust\b.*/s;

/** The live state of a running turn. */
export interface Activity {
  turnId: string;
  reply?: { messageId: string; parts: AssistantPart[] };
  retry?: Extract<SessionEventBody, { type: 'retry' }>;
  /** The output so far, by call id. */
  outputs: ReadonlyMap<string, string>;
  permissions: PermissionRequest[];
}

export interface Notice {
  text: string;
  turnId: string;
  afterSeq: number;
}

export interface ConversationState {
  phase: 'loading' | 'ready' | 'failed';
  /** Why it failed, or why loading takes long. */
  error?: string;
  /** In the order of `seq`, one for each id. */
  messages: Message[];
  /** Earlier messages are still to come. */
  hasEarlier: boolean;
  turns: ReadonlyMap<string, Turn>;
  notices: Notice[];
  activity?: Activity;
}

export type Change =
  | SessionEventBody
  /** A page of messages that precede the loaded ones. */
  | { type: 'earlier'; messages: Message[]; turns: Turn[]; hasMore: boolean }
  | { type: 'error'; error: string; isFinal: boolean };

export const EMPTY: ConversationState = {
  phase: 'loading',
  messages: [],
  hasEarlier: false,
  turns: new Map(),
  notices: [],
};

type ChangeOf<Type> = Extract<Change, { type: Type }>;
type Reducer<Given> = (state: ConversationState, change: Given) => ConversationState;

const REDUCERS: { [Type in Change['type']]: Reducer<ChangeOf<Type>> } = {
  earlier: (state, { messages, turns, hasMore }) => {
    const all = [...messages, ...state.messages];
    const latest = new Map(all.map((message) => [message.id, message]));
    const kept = all.filter((message) => latest.get(message.id) === message);
    // An event may be newer than the page.
    const known = new Map([...byId(turns), ...state.turns]);
    return { ...state, messages: kept, turns: known, hasEarlier: hasMore, error: undefined };
  },
  error: (state, { error, isFinal }) =>
    isFinal ? { ...state, error, phase: 'failed', activity: undefined } : { ...state, error },
  synced: (state, { turns }) => {
    const running = turns.findLast(({ status }) => status === 'running');
    return {
      ...state,
      phase: 'ready',
      error: undefined,
      // The event lists only the latest turns, so the earlier ones are kept.
      turns: new Map([...state.turns, ...byId(turns)]),
      activity: running && started(running.turnId),
    };
  },
  turn: (state, { turnId, status, error }) => {
    const turns = new Map(state.turns).set(turnId, { turnId, status, error });
    const isCurrent = state.activity?.turnId === turnId;
    if (status === 'running') return { ...state, turns, activity: isCurrent ? state.activity : started(turnId) };
    // An early end is told after its turn's last message, but a turn that only summarises may have none.
    const isUntold =
      isCurrent && status !== 'completed' && !state.messages.some((message) => message.turnId === turnId);
    const notices = isUntold
      ? [...state.notices, { text: error ?? 'Stopped.', turnId, afterSeq: lastSeq(state) }]
      : state.notices;
    return { ...state, turns, notices, activity: isCurrent ? undefined : state.activity };
  },
  message: (state, { message }) => {
    if (message.seq <= lastSeq(state)) return state;
    const messages = [...state.messages.filter(({ id }) => id !== message.id), message];
    const { activity } = state;
    if (activity?.turnId !== message.turnId) return { ...state, messages };
    const reply = activity.reply?.messageId === message.id ? undefined : activity.reply;
    return { ...state, messages, activity: { ...activity, reply, retry: undefined } };
  },
  notice: (state, { text: told, turnId }) => {
    // The stored reply's rows say these, and so do after a reload too.
    if (told === CUT_OFF || told === NO_TEXT) return state;
    const text = told.replace(TRUST_COMMAND, 'To review it, choose MCP servers in the session’s menu.');
    return { ...state, notices: [...state.notices, { text, turnId, afterSeq: lastSeq(state) }] };
  },
  partial: inTurn((_, { messageId, content }) => ({ reply: { messageId, parts: partsOf(content) ?? [] } })),
  delta: inTurn(({ reply }, { messageId, kind, text }) => {
    const parts = reply?.messageId === messageId ? reply.parts : [];
    const last = parts.at(-1);
    const grown =
      last?.type === kind ? parts.with(-1, { type: kind, text: last.text + text }) : [...parts, { type: kind, text }];
    return { reply: { messageId, parts: grown }, retry: undefined };
  }),
  retry: inTurn((_, retry: ChangeOf<'retry'>) => ({ retry, reply: undefined })),
  output: inTurn(({ outputs }, { callId, chunk }) => ({
    outputs: new Map(outputs).set(callId, ((outputs.get(callId) ?? '') + chunk).slice(-MAX_OUTPUT_LENGTH)),
  })),
  permission: inTurn(({ permissions }, { request }) => ({
    permissions: [...permissions.filter(({ requestId }) => requestId !== request.requestId), request],
  })),
  'permission.resolved': inTurn(({ permissions }, { requestId }) => ({
    permissions: permissions.filter((request) => request.requestId !== requestId),
  })),
};

/** Applies a change to the state. An unknown kind of event, as a newer server might send, is ignored. */
export function reduce(state: ConversationState, change: Change): ConversationState {
  return Object.hasOwn(REDUCERS, change.type) ? (REDUCERS[change.type] as Reducer<Change>)(state, change) : state;
}

/** Makes a reducer that updates the running turn's activity, and ignores events of any other turn. */
function inTurn<Given extends { turnId: string }>(
  update: (activity: Activity, change: Given) => Partial<Activity>,
): Reducer<Given> {
  return (state, change) => {
    const { activity } = state;
    if (activity?.turnId !== change.turnId) return state;
    return { ...state, activity: { ...activity, ...update(activity, change) } };
  };
}

function byId(turns: Turn[]): [string, Turn][] {
  return turns.map((turn) => [turn.turnId, turn]);
}

function started(turnId: string): Activity {
  return { turnId, outputs: new Map(), permissions: [] };
}

function lastSeq({ messages }: ConversationState): number {
  return messages.at(-1)?.seq ?? 0;
}
