// The messages that wait on the server for the running turn. They are sent whether or not a page is open.
import { useEffect, useState } from 'react';
import type { QueuedMessage, QueueState } from '../../../src/sessions/protocol/records.js';
import type { SessionClient } from '../../../src/sessions/protocol/session-client.js';
import { Button, IconButton } from '../base/button.js';
import { Note } from '../base/note.js';
import { requestNow } from '../base/request-now.js';
import { useAction } from '../base/use-action.js';
import { counted } from '../text/format.js';
import { PlainText } from '../text/paged.js';
import type { Draft } from './draft.js';
import { storeImage } from './image-store.js';

export function useQueue(client: SessionClient, sessionId: string): QueueState {
  const [queue, setQueue] = useState<QueueState>({ messages: [], paused: false });
  useEffect(() => {
    let changes = 0;
    const stops = [
      client.on('queue.changed', (changed) => {
        if (changed.sessionId !== sessionId) return;
        changes++;
        setQueue(changed);
      }),
      client.on('session.event', (event) => {
        if (event.sessionId !== sessionId || event.type !== 'synced') return;
        const asked = ++changes;
        client.request('queue.list', { sessionId }).then(
          (listed) => asked === changes && setQueue(listed),
          () => {},
        );
      }),
    ];
    return () => {
      for (const stop of stops) stop();
    };
  }, [client, sessionId]);
  return queue;
}

/** What can be done with a queued message. A failure outlasts the queue, which may be why it failed. */
export function useQueueActions(client: SessionClient, sessionId: string) {
  const { run, error, dismiss } = useAction();
  const remove = async (messageId: string) =>
    (await requestNow(client, 'queue.remove', { sessionId, messageId })).message;
  const explained = (work: Promise<unknown>) =>
    work.catch((failure) => {
      throw failure.code === 'NOT_FOUND' ? new Error('That message had already left the queue.') : failure;
    });
  return {
    resume: () => run(() => requestNow(client, 'queue.resume', { sessionId })),
    discard: ({ messageId }: QueuedMessage) => run(() => explained(remove(messageId))),
    /** Takes a message out of the queue, and gives it to `use`. If the answer is lost, `rescue` gets its text. */
    take: ({ messageId, text }: QueuedMessage, use: (draft: Draft) => void, rescue = use) =>
      run(() =>
        explained(
          remove(messageId).then(
            async ({ images = [] }) => use({ text, imageIds: await Promise.all(images.map(storeImage)) }),
            (failure) => {
              if (failure.isTransient) rescue({ text });
              throw failure;
            },
          ),
        ),
      ),
    note: error && (
      <Note tone="danger" action={<IconButton icon="close" label="Dismiss" onClick={dismiss} />}>
        {error}
      </Note>
    ),
  };
}

interface QueueProps {
  queue: QueueState;
  onEdit(message: QueuedMessage): void;
  onDiscard(message: QueuedMessage): void;
  /** Absent while there is no turn to steer. */
  onSteer?(message: QueuedMessage): void;
  onResume(): void;
}

export function Queue({ queue: { messages, paused, error }, onEdit, onDiscard, onSteer, onResume }: QueueProps) {
  if (messages.length === 0) return null;
  return (
    <>
      <ol className="queue" aria-label="Queued messages">
        {messages.map((message) => (
          <li key={message.messageId}>
            <div className="unsent">
              <PlainText text={message.text} />
            </div>
            <div className="queue-bar">
              <span className="faint">
                {stateOf(message)}
                {message.imageCount > 0 && ` With ${counted(message.imageCount, 'image')}.`}
              </span>
              {onSteer && (!message.steer || message.paused) && (
                <Button variant="quiet" onClick={() => onSteer(message)}>
                  Steer now
                </Button>
              )}
              <Button variant="quiet" onClick={() => onEdit(message)}>
                Edit
              </Button>
              <Button variant="quiet" onClick={() => onDiscard(message)}>
                Discard
              </Button>
            </div>
          </li>
        ))}
      </ol>
      {paused && (
        <Note tone="warning" action={<Button onClick={onResume}>Resume</Button>}>
          The queue is paused{error ? `: ${error}` : ', since a turn did not finish or the server restarted.'}
        </Note>
      )}
    </>
  );
}

function stateOf({ paused, steer }: QueuedMessage): string {
  if (paused) return 'Paused.';
  return steer ? 'Joins the turn at its next step.' : 'Queued.';
}
