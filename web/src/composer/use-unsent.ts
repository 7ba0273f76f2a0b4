import { useEffect, useEffectEvent, useMemo, useState } from 'react';
import type { Message, QueueState, Session } from '../../../src/sessions/protocol/records.js';
import type { SessionClient } from '../../../src/sessions/protocol/session-client.js';
import { randomId } from '../base/random-id.js';
import { useStored } from '../base/stored.js';
import type { Draft } from './draft.js';
import { deliver, parseUnsent, readUnsent, settle, type Unsent, unsentKey, writeUnsent } from './unsent.js';

/** Sends the messages that a reload has left behind in the sessions that are not open. */
export function useUnsentElsewhere(client: SessionClient, sessions: Session[] | undefined, openId: string | undefined) {
  const [tried] = useState(() => new Set<string>());
  useEffect(() => {
    for (const { sessionId } of sessions ?? []) {
      const unsent = sessionId === openId ? undefined : readUnsent(sessionId);
      if (!unsent || unsent.error !== undefined || tried.has(unsent.messageId)) continue;
      tried.add(unsent.messageId);
      void deliver(client, sessionId, unsent);
    }
  }, [client, sessions, openId, tried]);
}

/** The open session's message that the server has yet to save. `onSaved` must bring `messages` up to date. */
export function useUnsent(
  client: SessionClient,
  sessionId: string,
  messages: Message[],
  queue: QueueState,
  onSaved: () => void,
) {
  const stored = useStored(unsentKey(sessionId));
  const unsent = useMemo(() => parseUnsent(stored), [stored]);
  const isStored = useMemo(() => messages.some(({ id }) => id === unsent?.messageId), [messages, unsent]);
  const hasArrived = isStored || queue.messages.some(({ messageId }) => messageId === unsent?.messageId);

  // Every tab that shows it sends it, since the one in which it was written may be gone.
  const sendIfDue = useEffectEvent((kept: Unsent) => {
    if (!hasArrived && kept.error === undefined) void deliver(client, sessionId, kept, onSaved);
  });
  const forget = useEffectEvent(() => unsent && settle(sessionId, unsent.messageId));
  useEffect(() => void (unsent && sendIfDue(unsent)), [unsent]);
  useEffect(() => void (hasArrived && forget()), [hasArrived]);

  return {
    unsent: hasArrived ? undefined : unsent,
    send: (draft: Draft, steer?: boolean) =>
      writeUnsent(sessionId, { ...draft, steer, messageId: randomId(), sentAt: Date.now() }),
    resend: () => unsent && writeUnsent(sessionId, { ...unsent, error: undefined, sentAt: Date.now() }),
    discard: () => unsent && settle(sessionId, unsent.messageId),
    /** Removes the message without sending it, and returns it. */
    withdraw(): Draft {
      writeUnsent(sessionId, undefined);
      return unsent ?? { text: '' };
    },
  };
}
