import { useRef, useState } from 'react';
import type { TurnChanges } from '../../../src/sessions/protocol/records.js';
import type { SessionClient } from '../../../src/sessions/protocol/session-client.js';
import { hrefOf } from '../app/route.js';
import { Button, IconButton } from '../base/button.js';
import { Spinner } from '../base/icon.js';
import { Note } from '../base/note.js';
import { requestNow } from '../base/request-now.js';
import { useAction } from '../base/use-action.js';
import { firstLine } from '../text/format.js';
import { VisibleText } from '../text/visible-text.js';
import { FileList } from './file-list.js';
import type { LoadChanges } from './use-changes.js';

interface TurnSectionProps {
  client: SessionClient;
  sessionId: string;
  turn: TurnChanges;
  prompt: { seq: number; text: string } | undefined;
  isRunning: boolean;
  load: LoadChanges;
  onJump(): void;
}

/** One turn's files, with its undo or redo. */
export function TurnSection({ client, sessionId, turn, prompt, isRunning, load, onJump }: TurnSectionProps) {
  const { turnId, files, notes } = turn;
  const { run, busy, error, dismiss } = useAction();
  // The answer comes before the list is loaded again, and a second click must not repeat the first.
  const [answered, setAnswered] = useState<{ turn: TurnChanges; isUndone: boolean }>();
  const isUndone = answered?.turn === turn ? answered.isUndone : turn.isUndone;
  // What an undo leaves as it is may be known only then.
  const [left, setLeft] = useState<string[]>([]);
  const button = useRef<HTMLButtonElement>(null);
  const restore = (uncertain?: 'include' | 'skip') =>
    run(async () => {
      // The buttons that choose for the uncertain files go away.
      if (uncertain) button.current?.focus();
      const restored = await (isUndone
        ? requestNow(client, 'session.redo', { sessionId, turnId })
        : requestNow(client, 'session.undo', { sessionId, turnId, uncertain }));
      setLeft(restored.notes.filter((note) => !notes.includes(note)));
      setAnswered({ turn, isUndone: !isUndone });
    });
  const name = `Turn ${turn.turn}`;
  return (
    <section className={isUndone ? 'turn-changes undone' : 'turn-changes'} aria-label={name} aria-busy={busy}>
      <header>
        <h3>{name}</h3>
        {prompt && (
          <a
            className="truncate"
            href={hrefOf({ sessionId, seq: prompt.seq })}
            title={firstLine(prompt.text)}
            onClick={onJump}
          >
            {firstLine(prompt.text) || 'Images'}
          </a>
        )}
        {isUndone && <span className="faint">undone</span>}
        {busy && <Spinner />}
        {files.length > 0 && (
          <Button
            ref={button}
            icon={isUndone ? 'refresh' : 'undo'}
            disabled={isRunning}
            title={isRunning ? 'Wait for the running turn to end, or stop it' : undefined}
            onClick={() => restore()}
          >
            {isUndone ? 'Redo' : 'Undo'}
          </Button>
        )}
      </header>
      {error && (
        <Note tone="danger" action={<IconButton icon="close" label="Dismiss" onClick={dismiss} />}>
          {error}
          {!isUndone && files.some((file) => file.isUncertain) && (
            <div className="note-actions">
              <Button onClick={() => restore('skip')}>Undo without the uncertain files</Button>
              <Button onClick={() => restore('include')}>Undo them too</Button>
            </div>
          )}
        </Note>
      )}
      {left.length > 0 && <Note tone="warning">{left.join('\n')}</Note>}
      <FileList files={files} turnId={turnId} load={load} />
      <Notes notes={notes} />
    </section>
  );
}

export function Notes({ notes }: { notes: string[] }) {
  return notes.map((note) => (
    <p key={note} className="change-note">
      <VisibleText text={note} />
    </p>
  ));
}
