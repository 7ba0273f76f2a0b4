import { type KeyboardEvent, useCallback, useEffect, useMemo, useRef, useState } from 'react';
import type { Message, Session } from '../../../src/sessions/protocol/records.js';
import type { SessionClient } from '../../../src/sessions/protocol/session-client.js';
import { Button, IconButton } from '../base/button.js';
import { Note, Placeholder } from '../base/note.js';
import { useLoaded } from '../base/use-loaded.js';
import { firstPrompts } from '../conversation/content.js';
import { ShowMore } from '../text/show-more.js';
import { FileList } from './file-list.js';
import { Notes, TurnSection } from './turn-section.js';
import { UnappliedWork } from './unapplied-work.js';
import { type LoadChanges, useRevision } from './use-changes.js';
import './changes.css';

const GROUPINGS = ['By turn', 'By file'] as const;

interface ChangesPanelProps {
  client: SessionClient;
  session: Session;
  /** The conversation, whose prompts name the turns. */
  messages: Message[];
  /** Called when the user goes to a turn's prompt. */
  onJump(): void;
  onClose(): void;
}

/** What the session has changed in its folder. */
export function ChangesPanel({ client, session, messages, onJump, onClose }: ChangesPanelProps) {
  const { sessionId, running = false } = session;
  const revision = useRevision(client, sessionId);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new function makes everything that is shown load again.
  const load: LoadChanges = useMemo(
    () => (query) => client.request('session.changes', { sessionId, ...query }),
    [client, sessionId, revision],
  );
  const { value: changes, error } = useLoaded(useCallback(() => load({ diffs: false }), [load]));
  const [grouping, setGrouping] = useState<(typeof GROUPINGS)[number]>('By turn');
  const isEmpty = (grouping === 'By turn' ? changes?.turns : changes?.files)?.length === 0;
  const prompts = useMemo(() => firstPrompts(messages), [messages]);
  const panel = useRef<HTMLElement>(null);
  useEffect(() => panel.current?.focus(), []);
  const closeOnEscape = ({ key, target }: KeyboardEvent) => {
    if (key === 'Escape' && !(target as Element).closest('dialog')) onClose();
  };
  return (
    <section ref={panel} className="changes-panel" aria-label="Changes" tabIndex={-1} onKeyDown={closeOnEscape}>
      <header>
        <h2>Changes</h2>
        {GROUPINGS.map((one) => (
          <Button key={one} variant="quiet" aria-pressed={one === grouping} onClick={() => setGrouping(one)}>
            {one}
          </Button>
        ))}
        <IconButton icon="close" label="Close the changes" onClick={onClose} />
      </header>
      <div className="changes-list">
        {session.isolated && <UnappliedWork client={client} session={session} revision={revision} />}
        {error && <Note tone="danger">The changes cannot be read: {error}</Note>}
        {!changes && !error && <Placeholder title="Loading the changes" />}
        {isEmpty && (
          <Placeholder icon="changes" title="No changes">
            <p>The files that a turn changes appear here, and can be put back.</p>
          </Placeholder>
        )}
        {changes && !isEmpty && (
          <>
            {grouping === 'By file' ? (
              <>
                <FileList files={changes.files} load={load} />
                <Notes notes={changes.notes} />
              </>
            ) : (
              <ShowMore items={changes.turns.toReversed()} step={20}>
                {(turns) =>
                  turns.map((turn) => (
                    <TurnSection
                      key={turn.turnId}
                      {...{ client, sessionId, turn, load, onJump }}
                      prompt={prompts.get(turn.turnId)}
                      isRunning={running}
                    />
                  ))
                }
              </ShowMore>
            )}
            {grouping === 'By turn' && (
              <Notes notes={changes.notes.filter((note) => !changes.turns.some(({ notes }) => notes.includes(note)))} />
            )}
          </>
        )}
      </div>
    </section>
  );
}
