import { useCallback, useRef, useState } from 'react';
import type { Session } from '../../../src/sessions/protocol/records.js';
import type { SessionClient } from '../../../src/sessions/protocol/session-client.js';
import { describeWork, type ViewFile, type ViewWork } from '../../../src/sessions/protocol/view-work.js';
import { Button, IconButton } from '../base/button.js';
import { Spinner } from '../base/icon.js';
import { Note } from '../base/note.js';
import { requestNow } from '../base/request-now.js';
import { useAction } from '../base/use-action.js';
import { useLoaded } from '../base/use-loaded.js';
import { FormDialog } from '../sessions/session-dialogs.js';
import { counted } from '../text/format.js';
import { ShowMore } from '../text/show-more.js';
import { Literal, VisibleText } from '../text/visible-text.js';
import { Notes } from './turn-section.js';

/** A longer list would push the turns out of sight. */
const MAX_UNFOLDED = 8;

interface UnappliedWorkProps {
  client: SessionClient;
  session: Session;
  revision: number;
}

/** What an isolated session has not yet brought back to the project, with the buttons that apply and discard it. */
export function UnappliedWork({
  client,
  session: { sessionId, running, viewRoot = '' },
  revision,
}: UnappliedWorkProps) {
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new function makes it load again.
  const load = useCallback(() => client.request('session.unapplied', { sessionId }), [client, sessionId, revision]);
  const { value: work, error: loadError, isStale } = useLoaded(load);
  const { run, busy, error, dismiss } = useAction();
  const [applied, setApplied] = useState<ViewWork>();
  const [asksToDiscard, setAsksToDiscard] = useState(false);
  const [asksToForce, setAsksToForce] = useState(false);
  const guarded = work?.files.filter((file) => file.guarded) ?? [];
  const heading = useRef<HTMLHeadingElement>(null);
  const onApplied = (done: ViewWork) => {
    setApplied(done);
    dismiss();
    // The button is about to be disabled, and would lose the focus.
    if (heading.current?.parentElement?.matches(':focus-within')) heading.current.focus();
  };
  const apply = () =>
    run(async () => {
      setApplied(undefined);
      onApplied(await requestNow(client, 'session.apply', { sessionId }));
    });
  const description = work && describeWork(work);
  const staying = work && describeWork({ ...work, files: [] });
  const title = running ? 'Wait for the running turn to end, or stop it' : undefined;
  return (
    <section className="view-work" aria-label="Unapplied work" aria-busy={busy}>
      <header>
        <h3 ref={heading} tabIndex={-1}>
          Isolated
        </h3>
        {(busy || (isStale && !running)) && <Spinner />}
        <Button disabled={running} title={title} onClick={() => setAsksToDiscard(true)}>
          Discard
        </Button>
        <Button
          variant="primary"
          disabled={running || !work?.files.length}
          title={title}
          onClick={guarded.length > 0 ? () => setAsksToForce(true) : apply}
        >
          Apply
        </Button>
      </header>
      {loadError && <Note tone="danger">{loadError}</Note>}
      {error && (
        <Note tone="danger" action={<IconButton icon="close" label="Dismiss" onClick={dismiss} />}>
          {error}
          <p>
            The session’s own files are in <Literal text={viewRoot} />
          </p>
        </Note>
      )}
      {applied && !work?.files.length && <Note>{appliedText(applied)}</Note>}
      {work?.files.length === 0 && <Notes notes={['Nothing is left to apply.']} />}
      {!!work?.files.length && (
        <details open={work.files.length <= MAX_UNFOLDED}>
          <summary>Not applied: {counted(work.files.length, 'file')}</summary>
          <ViewFiles files={work.files} />
        </details>
      )}
      {staying && <Notes notes={[`An apply leaves these in the session’s copy: ${staying}.`]} />}
      {asksToForce && (
        <FormDialog
          title="Apply files that run by themselves?"
          verb="Apply"
          onSubmit={(options) =>
            requestNow(client, 'session.apply', { sessionId, force: true }, options).then(onApplied)
          }
          onClose={() => setAsksToForce(false)}
        >
          <p>Other programs may run these without asking, so read them first.</p>
          <ViewFiles files={guarded} />
        </FormDialog>
      )}
      {asksToDiscard && (
        <FormDialog
          title="Discard this session’s work?"
          verb="Discard"
          isDestructive
          onSubmit={(options) =>
            requestNow(client, 'session.discard', { sessionId }, options).then(() => setApplied(undefined))
          }
          onClose={() => setAsksToDiscard(false)}
        >
          <p>
            Its view will be deleted for good
            {description && <VisibleText text={`, with what is not applied: ${description}`} />}. The project stays as
            it is, and the next turn starts from it.
          </p>
        </FormDialog>
      )}
    </section>
  );
}

function ViewFiles({ files }: { files: ViewFile[] }) {
  return (
    <ShowMore items={files} step={100}>
      {(shown) => (
        <ul className="view-files">
          {shown.map(({ path, status }) => (
            <li key={path}>
              <Literal text={path} />{' '}
              <span className={`change-status ${status}`}>{status === 'modified' ? 'changed' : status}</span>
            </li>
          ))}
        </ul>
      )}
    </ShowMore>
  );
}

function appliedText({ files }: ViewWork): string {
  const merged = describeWork({ files: files.filter((file) => file.merged), branches: [] });
  const start = `Applied ${counted(files.length, 'file')} to the project.`;
  return merged ? `${start} Merged with edits there: ${merged}.` : start;
}
