import { type KeyboardEvent, type ReactNode, useId, useLayoutEffect, useState } from 'react';
import type { PermissionMode, Session } from '../../../src/sessions/protocol/records.js';
import type { SessionClient } from '../../../src/sessions/protocol/session-client.js';
import { navigateLater } from '../app/route.js';
import { Button } from '../base/button.js';
import { Dialog } from '../base/dialog.js';
import { Note } from '../base/note.js';
import { type RequestOptions, requestNow } from '../base/request-now.js';
import { useAction } from '../base/use-action.js';
import { MODES } from '../permissions/modes.js';
import { titleOf } from './projects.js';

interface DialogProps {
  client: SessionClient;
  onClose(): void;
}

interface NewSessionProps extends DialogProps {
  root: string;
  knownRoots: string[];
  /** The mode that is chosen at first. It is undefined until the server has said. */
  mode: PermissionMode | undefined;
  onCreate(creating: Promise<{ sessionId: string }>): Promise<void>;
}

export function NewSessionDialog({
  client,
  root: offered,
  knownRoots,
  mode: usual,
  onCreate,
  onClose,
}: NewSessionProps) {
  const [typed, setTyped] = useState<string>();
  const [chosen, setMode] = useState<PermissionMode>();
  const [isolated, setIsolated] = useState(false);
  const root = typed ?? offered;
  const permissionMode = chosen ?? usual;
  const id = useId();
  const create = (options: RequestOptions) =>
    onCreate(requestNow(client, 'session.create', { root, permissionMode, isolated }, options));
  return (
    <FormDialog title="New session" verb="Create" onSubmit={create} onClose={onClose}>
      <label className="field">
        Folder on the server
        <input
          className="input mono"
          data-autofocus
          required
          list={id}
          autoCapitalize="off"
          spellCheck={false}
          value={root}
          onChange={({ target }) => setTyped(target.value)}
        />
      </label>
      <datalist id={id}>
        {[...new Set(knownRoots)].map((known) => (
          <option key={known} value={known} />
        ))}
      </datalist>
      <fieldset className="field modes">
        <legend>Permission mode</legend>
        {Object.entries(MODES).map(([mode, { label, meaning }]) => (
          <label key={mode}>
            <input
              type="radio"
              name="mode"
              checked={mode === permissionMode}
              onKeyDown={moveWithoutChoosing}
              onChange={() => setMode(mode as PermissionMode)}
            />
            <span>{label}</span>
            <span className="muted">{meaning}</span>
          </label>
        ))}
      </fieldset>
      <div className="modes">
        <label>
          <input
            type="checkbox"
            role="switch"
            aria-checked={isolated}
            checked={isolated}
            onChange={() => setIsolated(!isolated)}
          />
          <span>Isolated</span>
          <span className="muted">Works in a copy. The folder changes only when you apply the work.</span>
        </label>
      </div>
    </FormDialog>
  );
}

/** Arrow keys only move among the modes, and Space chooses one, so that a stray key cannot loosen the mode. */
function moveWithoutChoosing(event: KeyboardEvent<HTMLInputElement>): void {
  if (!event.key.startsWith('Arrow')) return;
  event.preventDefault();
  const radios = [...(event.currentTarget.closest('fieldset') as Element).querySelectorAll('input')];
  const step = event.key === 'ArrowDown' || event.key === 'ArrowRight' ? 1 : -1;
  radios.at((radios.indexOf(event.currentTarget) + step) % radios.length)?.focus();
}

export function RenameDialog({
  client,
  session: { sessionId, title: old },
  onClose,
}: DialogProps & { session: Session }) {
  const [title, setTitle] = useState(old);
  const rename = (options: RequestOptions) =>
    requestNow(client, 'session.update', { sessionId, title: title.trim() }, options);
  return (
    <FormDialog title="Rename session" verb="Rename" onSubmit={rename} onClose={onClose}>
      <label className="field">
        Title
        <input
          className="input"
          data-autofocus
          maxLength={1000}
          value={title}
          onChange={({ target }) => setTitle(target.value)}
        />
      </label>
    </FormDialog>
  );
}

export function CompactDialog({ client, session: { sessionId }, onClose }: DialogProps & { session: Session }) {
  const [text, setText] = useState('');
  const compact = (options: RequestOptions) =>
    requestNow(client, 'session.compact', { sessionId, instructions: text.trim() || undefined }, options).catch(
      (error) => {
        throw error.code === 'TURN_OPEN' ? new Error('A turn is running. Wait for its end, or stop it.') : error;
      },
    );
  return (
    <FormDialog title="Compact the history" verb="Summarise" onSubmit={compact} onClose={onClose}>
      <p>
        The model writes a summary, and from then on reads that in place of the earlier messages. You keep them all.
      </p>
      <label className="field">
        What the summary must keep (optional)
        <input
          className="input"
          data-autofocus
          maxLength={10_000}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      </label>
    </FormDialog>
  );
}

export function DeleteDialog({ client, session, onClose }: DialogProps & { session: Session }) {
  const [hasUnapplied, setHasUnapplied] = useState(false);
  const [force, setForce] = useState(false);
  const remove = async (options: RequestOptions) => {
    const go = navigateLater();
    await requestNow(client, 'session.delete', { sessionId: session.sessionId, force }, options).catch((error) => {
      if (error.code === 'UNAPPLIED_WORK') setHasUnapplied(true);
      throw error;
    });
    go({}, { replace: true });
  };
  return (
    <FormDialog title="Delete this session?" verb="Delete" isDestructive onSubmit={remove} onClose={onClose}>
      <p>
        <strong>{titleOf(session)}</strong> and all its messages will be deleted for good.
        {session.running && ' Its running turn will be stopped.'} The files in its folder stay as they are.
      </p>
      {hasUnapplied && (
        <div className="modes">
          <label>
            <input type="checkbox" required checked={force} onChange={() => setForce(!force)} />
            <span>Delete its unapplied work too</span>
          </label>
        </div>
      )}
    </FormDialog>
  );
}

interface FormDialogProps {
  title: string;
  verb: string;
  isDestructive?: boolean;
  onSubmit(options: RequestOptions): Promise<unknown>;
  onClose(): void;
  children: ReactNode;
}

/** A dialog that sends one request. It stays open to show a failure, and closing it cancels a request not yet sent. */
export function FormDialog({ title, verb, isDestructive, onSubmit, onClose, children }: FormDialogProps) {
  const { run, busy, error } = useAction();
  const [closed] = useState(() => new AbortController());
  useLayoutEffect(() => () => closed.abort(), [closed]);
  const [isSent, setSent] = useState(false);
  const submit = async () => {
    await onSubmit({ signal: closed.signal, onSent: () => setSent(true) }).finally(() => setSent(false));
    // By the time of the answer it may have been closed, and another dialog opened.
    if (!closed.signal.aborted) onClose();
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="form"
        aria-busy={busy}
        onSubmit={(event) => {
          event.preventDefault();
          void run(submit);
        }}
      >
        {children}
        {error && <Note tone="danger">{error}</Note>}
        <div className="dialog-actions">
          {isSent && (
            <span className="muted" role="status">
              Sent. It can no longer be cancelled.
            </span>
          )}
          <Button data-autofocus={isDestructive} onClick={onClose}>
            {isSent ? 'Close' : 'Cancel'}
          </Button>
          <Button type="submit" variant={isDestructive ? 'danger' : 'primary'} disabled={busy}>
            {verb}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
