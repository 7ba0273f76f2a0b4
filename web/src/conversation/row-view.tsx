import { memo, type ReactNode, useEffect, useRef } from 'react';
import { CUT_BY_FORK, type Turn } from '../../../src/sessions/protocol/records.js';
import { IconButton } from '../base/button.js';
import { CopyButton } from '../base/copy-button.js';
import { ErrorBoundary } from '../base/error-boundary.js';
import { Icon } from '../base/icon.js';
import { Note } from '../base/note.js';
import { Markdown } from '../markdown/markdown.js';
import { asText, firstLine } from '../text/format.js';
import { PlainText } from '../text/paged.js';
import { Sought } from '../text/sought.js';
import { VisibleText } from '../text/visible-text.js';
import { ToolCard } from '../tools/tool-card.js';
import { Fold } from './fold.js';
import { markIn } from './found.js';
import { Thumbnails } from './images.js';
import type { Row } from './rows.js';

const MAX_ERROR_LENGTH = 4000;

type RowProps = Row & {
  /** The query of a history search, if this row is its hit. */
  sought: string | undefined;
  onFork(seq: number): void;
};

export const RowView = memo(function RowView(row: RowProps) {
  const { sought } = row;
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => (sought ? markIn(element.current as Element, sought) : undefined), [sought]);
  return (
    <div ref={element} className={`row row-${row.kind}${sought === undefined ? '' : ' found'}`} data-seq={row.seq}>
      {/* A new query starts the content anew, so that its folds and parts open where the query is. */}
      <Sought key={sought} value={sought}>
        <ErrorBoundary fallback={() => <Note tone="warning">This message cannot be shown.</Note>}>
          <Content {...row} />
        </ErrorBoundary>
      </Sought>
    </div>
  );
});

function Content(row: RowProps): ReactNode {
  const { id } = row;
  const isFound = row.sought !== undefined;
  switch (row.kind) {
    case 'user':
      return (
        <article className="message user-message" aria-label="You">
          {row.images && <Thumbnails images={row.images} />}
          <PlainText text={row.text} />
          <Actions {...row} />
        </article>
      );
    case 'text':
      return (
        <article className="message" aria-label="Reply" aria-busy={row.streaming}>
          <Markdown text={row.text} streaming={row.streaming} />
          <Actions {...row} />
        </article>
      );
    case 'thinking': {
      const summary = [
        <span key="label">{row.streaming ? 'Thinking' : 'Thought'}</span>,
        <span key="start" className="truncate faint">
          {firstLine(row.text)}
        </span>,
      ];
      return (
        <Fold id={id} className="thinking" defaultOpen={isFound} summary={summary}>
          <Markdown text={row.text} streaming={row.streaming} />
        </Fold>
      );
    }
    case 'summary': {
      const summary = (
        <>
          <Icon name="compact" />
          <span className="card-label">Summary</span>
          <span className="card-subject truncate">
            The model reads it in place of the {row.keepsLatest ? 'older messages' : 'messages above'}
          </span>
        </>
      );
      return (
        <Fold id={id} className="card summary" defaultOpen={isFound} summary={summary}>
          <Markdown text={row.text} />
        </Fold>
      );
    }
    case 'told': {
      const summary = (
        <>
          <Icon name="info" />
          <span className="card-label">Told the model</span>
          <span className="card-subject truncate">{firstLine(row.text.split('. ', 1)[0])}</span>
        </>
      );
      return (
        <Fold id={id} className="card" defaultOpen={isFound} summary={summary}>
          <div className="card-scroll output">
            <VisibleText text={row.text} />
          </div>
        </Fold>
      );
    }
    case 'call':
      return <ToolCard {...row} isFound={isFound} />;
    case 'unknown':
      return (
        <Fold
          id={id}
          className="card"
          defaultOpen={isFound}
          summary={<span className="truncate muted">{`Stored ${row.role} message in another program’s form`}</span>}
        >
          <div className="output">
            <PlainText text={asText(row.content)} />
          </div>
        </Fold>
      );
    case 'notice':
      return <Note>{row.text}</Note>;
    case 'ending':
      return <Ending turn={row.turn} />;
  }
}

function Actions({ text, seq, onFork }: { text: string } & Pick<RowProps, 'seq' | 'onFork'>) {
  if (seq === undefined) return null;
  return (
    <div className="message-actions">
      <div>
        <CopyButton text={text} label="Copy message" />
        <IconButton icon="fork" className="small" label="Fork from here" onClick={() => onFork(seq)} />
      </div>
    </div>
  );
}

function Ending({ turn: { status, error } }: { turn: Turn }) {
  const cause = error?.slice(0, MAX_ERROR_LENGTH);
  if (status === 'failed') return <Note tone="danger">The turn failed{cause ? `: ${cause}` : '.'}</Note>;
  if (cause === CUT_BY_FORK) return <Note>Forked here.</Note>;
  if (status === 'aborted' && !cause) return <Note>Stopped.</Note>;
  return (
    <Note tone="warning">
      Interrupted: {cause?.replace(/\.$/, '') ?? 'this turn was cut short'}. What you see is saved. Send a message to go
      on.
    </Note>
  );
}
