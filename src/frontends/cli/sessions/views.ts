// `underpin sessions list`, `show` and `search`.

import { printable } from '../../../base/runtime/printable.js';
import { addUsage, fieldsOf, noUsage, textOf } from '../../../sessions/agent/stored-content.js';
import { addTurnsOf, type Message, type Session, type Turn, UNDO_PREFIX } from '../../../sessions/protocol/records.js';
import type { SessionClient } from '../../../sessions/protocol/session-client.js';
import { bold, columns, dim } from '../format.js';
import { wantsColor, warn, write } from '../terminal.js';
import { type ChangeFlags, diff, restorer } from './changes.js';
import { findSession, withClient } from './client.js';
import { defaultsFrom, type LocationFlags } from './flags.js';
import { type ImportFlags, importFile } from './import.js';
import { apply, discard, remove } from './isolated.js';
import { callLines, imageLines, oneLine, replyText, resultLines, toJson, usageLine } from './text.js';

const NOTHING_FOUND = 1;
const VIEWS = {
  list,
  show,
  search,
  diff,
  undo: restorer('undo'),
  redo: restorer('redo'),
  apply,
  discard,
  delete: remove,
  import: importFile,
};

export type SessionsAction = keyof typeof VIEWS;

export interface SessionsFlags extends LocationFlags, ChangeFlags, ImportFlags {
  force?: boolean;
  json?: boolean;
}

export async function showSessions(action: SessionsAction, words: string, flags: SessionsFlags): Promise<number> {
  // Only a new session needs the settings, so a mistake in them does not stand in the way of an undo.
  const handshake = action === 'import' ? await defaultsFrom({}) : {};
  return withClient(flags, handshake, (client) => VIEWS[action](client, flags.json === true, words, flags));
}

async function list(client: SessionClient, json: boolean): Promise<number> {
  const { sessions } = await client.request('session.list', {});
  sessions.sort((a, b) => b.updatedAt - a.updatedAt);
  const rows = sessions.map((session) => [
    oneLine(session.sessionId),
    timeOf(session),
    session.permissionMode + (session.isolated ? ', isolated' : ''),
    oneLine(session.root),
    oneLine(session.title, 60),
  ]);
  if (json) await write(`${toJson({ sessions })}\n`);
  else if (rows.length > 0) await write(columns([['SESSION', 'UPDATED', 'MODE', 'ROOT', 'TITLE'], ...rows]));
  else warn('There are no sessions yet');
  return 0;
}

async function search(client: SessionClient, json: boolean, query: string): Promise<number> {
  const { hits, hasMore } = await client.request('session.search', { query });
  const rows = hits.map(({ sessionId, seq, snippet }) => [oneLine(sessionId), `#${seq}`, oneLine(snippet, 400)]);
  if (json) await write(`${toJson({ hits, hasMore })}\n`);
  else if (rows.length > 0) await write(columns(rows));
  if (hasMore) warn(`These are the first ${hits.length} hits, and there are more. Add a word to narrow the search`);
  return hits.length > 0 ? 0 : NOTHING_FOUND;
}

/** Prints a session a page at a time, since a transcript can be larger than memory. */
async function show(client: SessionClient, json: boolean, name: string): Promise<number> {
  const { session } = await findSession(client, name);
  await write(json ? `{"session":${toJson(session)},"messages":[` : heading(session));
  const turns = new Map<string, Turn>();
  const ended = new Set<string>();
  const usage = noUsage();
  let last: Message | undefined;
  const endTurn = (): string => {
    const turn = last && turns.get(last.turnId);
    if (!turn || ended.has(turn.turnId)) return '';
    ended.add(turn.turnId);
    return endingLine(turn);
  };
  for (let hasMore = true; hasMore; ) {
    const page = await client.request('session.get', { sessionId: session.sessionId, afterSeq: last?.seq });
    addTurnsOf(page, turns);
    let text = '';
    for (const message of page.messages) {
      // An undo's message is stored in the last turn, but comes after its end.
      const isSameTurn = message.turnId === last?.turnId && !message.id.startsWith(UNDO_PREFIX);
      if (json) text += (last ? ',' : '') + toJson(message);
      else text += (isSameTurn ? '' : endTurn()) + messageText(message);
      addUsage(usage, fieldsOf(message.content).usage);
      last = message;
    }
    await write(text);
    hasMore = page.hasMore && page.messages.length > 0;
  }
  await write(json ? `],"turns":${toJson([...turns.values()])}}\n` : endTurn());
  const total = json ? undefined : usageLine(usage);
  if (total) await write(`\n${dim(total, wantsColor())}\n`);
  return 0;
}

function heading(session: Session): string {
  const title = session.title ? `${bold(oneLine(session.title), wantsColor())}\n` : '';
  const view = session.viewRoot ? `isolated in ${oneLine(session.viewRoot, 4096)}\n` : '';
  return `${title}${oneLine(session.sessionId)}  ${timeOf(session)}  ${session.permissionMode}  ${oneLine(session.root)}\n${view}`;
}

function messageText({ seq, role, content, partial }: Message): string {
  if (role === 'usage') return '';
  const color = wantsColor();
  const aside = (lines: string[]) => lines.map((line) => `${dim(line, color)}\n`).join('');
  if (role === 'tool') return `#${seq} ${aside(resultLines(content))}`;
  const text = printable(role === 'user' ? textOf(content) : replyText(content)).trimEnd();
  const label = bold(`#${seq} ${oneLine(role)}${partial ? ' (partial)' : ''}`, color);
  return `\n${label}\n${text && `${text}\n`}${aside([...imageLines(content), ...callLines(content)])}`;
}

function endingLine({ status, error }: Turn): string {
  return status === 'completed' ? '' : `[${oneLine(status)}${error ? `: ${printable(error)}` : ''}]\n`;
}

function timeOf({ updatedAt }: Session): string {
  return new Date(updatedAt).toISOString().replace(/\.\d+/, '');
}
