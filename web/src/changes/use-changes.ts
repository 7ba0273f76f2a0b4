import { useEffect, useState } from 'react';
import type { SessionChanges } from '../../../src/sessions/protocol/records.js';
import type { SessionClient } from '../../../src/sessions/protocol/session-client.js';

/** A running turn's results come in bursts, and one request serves them all. */
const PAUSE_MS = 150;

/** Counts the events after which the session's files may differ: a tool's result, a turn's end, an undo, a reconnect. */
export function useRevision(client: SessionClient, sessionId: string): number {
  const [revision, setRevision] = useState(0);
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const bump = () => {
      timer ??= setTimeout(() => {
        timer = undefined;
        setRevision((last) => last + 1);
      }, PAUSE_MS);
    };
    const stops = [
      client.on('session.changed', (change) => change.sessionId === sessionId && !change.deleted && bump()),
      client.on('session.event', (event) => {
        if (event.sessionId === sessionId && event.type === 'message' && event.message.role === 'tool') bump();
      }),
      client.on('state', (state) => state === 'open' && bump()),
    ];
    return () => {
      clearTimeout(timer);
      for (const stop of stops) stop();
    };
  }, [client, sessionId]);
  return revision;
}

/** Asks for a part of the session's changes. It is another function after each revision. */
export type LoadChanges = (query: { turnId?: string; path?: string; diffs?: boolean }) => Promise<SessionChanges>;
