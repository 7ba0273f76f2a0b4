import {
  type ClipboardEvent,
  type KeyboardEvent,
  type Ref,
  useEffect,
  useImperativeHandle,
  useRef,
  useState,
} from 'react';
import { flushSync } from 'react-dom';
import type { PermissionMode, Session, TokenUsage } from '../../../src/sessions/protocol/records.js';
import type { SessionClient } from '../../../src/sessions/protocol/session-client.js';
import { useShortcut } from '../app/shortcuts.js';
import { Button, IconButton } from '../base/button.js';
import { isComposing } from '../base/choices.js';
import { isTouch } from '../base/device.js';
import { Note } from '../base/note.js';
import { requestNow } from '../base/request-now.js';
import { useIsUnsaved } from '../base/stored.js';
import { useAction } from '../base/use-action.js';
import { ModeSelect } from '../permissions/mode-select.js';
import { compact, digits, dollars } from '../text/format.js';
import { AttachButton, StoredImages, useAttaching } from './attachments.js';
import { type Draft, draftKey, readDraft, updateDraft, useDraft } from './draft.js';
import { deleteImages } from './image-store.js';
import { mentionAt, mentionOf } from './mention.js';
import type { Unsent } from './unsent.js';
import { useMentions } from './use-mentions.js';

/** How much of the draft is copied to size the field. It is far more than fills the field at its tallest. */
const MIRRORED_LENGTH = 4000;

export interface ComposerHandle {
  mention(path: string): void;
  /** Puts a message back in front of the draft. It still works once another session is open. */
  restore(message: Draft): void;
  /** Takes the focus, unless that would open a keyboard on the screen. */
  offerFocus(): void;
}

interface ComposerProps {
  ref: Ref<ComposerHandle>;
  client: SessionClient;
  session: Session;
  model: string | null | undefined;
  usage: TokenUsage;
  isRunning: boolean;
  /** An earlier message that has yet to reach the server. Only one can wait. */
  unsent: Unsent | undefined;
  canSend: boolean;
  /** With `steer`, the message joins the running turn, and does not wait for its end. */
  onSend(message: Draft, steer: boolean): void;
  onStop(): void;
}

export function Composer(props: ComposerProps) {
  const { ref, client, session, model, usage, isRunning, unsent, canSend, onSend, onStop } = props;
  const { sessionId, permissionMode } = session;
  const field = useRef<HTMLTextAreaElement>(null);
  const { text: draft, imageIds } = useDraft(sessionId);
  const attaching = useAttaching(sessionId);
  const [caret, setCaret] = useState<number>();
  const action = useAction();
  const isUnsaved = useIsUnsaved(draftKey(sessionId));
  /** The waiting message that kept the draft from being sent. */
  const [blockedBy, setBlockedBy] = useState<string>();

  const insertMention = (path: string, { start, end }: { start: number; end: number }) => {
    const gap = /[^\s(]/.test(draft[start - 1] ?? '') ? ' ' : '';
    field.current?.focus();
    field.current?.setSelectionRange(start, draft[end] === ' ' ? end + 1 : end);
    // This is the only way to change a field that the browser's Undo knows of.
    document.execCommand('insertText', false, `${gap}${mentionOf(path)} `);
  };
  const restore = (message: Draft) => {
    const present = readDraft(sessionId);
    const text = present.text && message.text ? `${message.text}\n\n` : message.text;
    const both = [...(message.imageIds ?? []), ...present.imageIds];
    flushSync(() => updateDraft(sessionId, { text: text + present.text, imageIds: both }));
    field.current?.focus();
    field.current?.setSelectionRange(text.length, text.length);
    setCaret(text.length);
  };
  const mentions = useMentions(
    client,
    sessionId,
    caret === undefined ? undefined : mentionAt(draft, caret),
    insertMention,
  );
  const offerFocus = () => void (isTouch() || field.current?.focus());
  useImperativeHandle(ref, () => ({
    mention: (path) => {
      const end = field.current?.selectionEnd ?? draft.length;
      insertMention(path, { start: end, end });
    },
    restore,
    offerFocus,
  }));
  useEffect(() => {
    field.current?.setSelectionRange(field.current.value.length, field.current.value.length);
  }, []);

  const isFilled = /\S/.test(draft) || imageIds.length > 0;
  const isReady = canSend && isFilled && !unsent && !attaching.isReading;
  const send = (steer = false) => {
    if (unsent && isFilled) setBlockedBy(unsent.messageId);
    if (!isReady) return;
    onSend({ text: draft.trimEnd(), imageIds }, steer && isRunning);
    updateDraft(sessionId, { text: '', imageIds: [] });
    attaching.dismiss();
    offerFocus();
  };
  const removeImage = (id: string) => {
    updateDraft(sessionId, { imageIds: imageIds.filter((other) => other !== id) });
    deleteImages([id]);
    offerFocus();
  };
  const onPaste = (event: ClipboardEvent) => {
    const { files, types } = event.clipboardData;
    // An office program puts a picture of the copied text beside it.
    if (files.length === 0 || (types.includes('text/plain') && types.includes('text/html'))) return;
    event.preventDefault();
    attaching.attach([...files]);
  };
  useShortcut('stop', onStop);
  useShortcut('composer', () => field.current?.focus());
  const onKeyDown = (event: KeyboardEvent) => {
    if (mentions.onKeyDown(event) || event.key !== 'Enter' || event.shiftKey || isComposing(event)) return;
    // A phone's keyboard has no other key for a new line.
    if (isTouch() && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    send(event.altKey);
  };
  const setMode = (mode: PermissionMode) =>
    action.run(() => requestNow(client, 'session.update', { sessionId, permissionMode: mode }));

  return (
    <>
      {action.error && (
        <Note tone="danger" action={<IconButton icon="close" label="Dismiss" onClick={action.dismiss} />}>
          {action.error}
        </Note>
      )}
      {attaching.error && (
        <Note tone="danger" action={<IconButton icon="close" label="Dismiss" onClick={attaching.dismiss} />}>
          {attaching.error}
        </Note>
      )}
      {unsent && unsent.messageId === blockedBy && (
        <Note tone="warning">The message above has not reached the server yet, so this one stays here.</Note>
      )}
      {isUnsaved && <Note tone="warning">The browser cannot store this draft, so a reload would lose it.</Note>}
      <div className="composer" data-dragging={attaching.isDragging || undefined} aria-busy={attaching.isReading}>
        {mentions.popup}
        <StoredImages ids={imageIds} isReading={attaching.isReading} onRemove={removeImage} />
        <div className="composer-field" data-mirror={`${draft.slice(0, MIRRORED_LENGTH)} `}>
          <textarea
            ref={field}
            rows={1}
            aria-label="Message"
            aria-autocomplete="list"
            placeholder={placeholderOf(isRunning, unsent)}
            value={draft}
            {...mentions.fieldProps}
            onChange={({ target }) => {
              updateDraft(sessionId, { text: target.value });
              setCaret(target.selectionEnd);
            }}
            onSelect={({ currentTarget }) => setCaret(currentTarget.selectionEnd)}
            onBlur={() => setCaret(undefined)}
            onKeyDown={onKeyDown}
            onPaste={onPaste}
          />
        </div>
        <div className="composer-bar">
          <ModeSelect mode={permissionMode} onChange={setMode} />
          <AttachButton onFiles={attaching.attach} />
          <span className="model truncate" title="Model">
            {model === null ? 'No model' : model}
          </span>
          <Tokens usage={usage} />
          {isRunning && isReady && (
            <>
              <Button title="Join the running turn at its next step" onClick={() => send(true)}>
                Steer
              </Button>
              <IconButton variant="primary" icon="arrowUp" label="Queue" onClick={() => send()} />
            </>
          )}
          {isRunning ? (
            <Button
              key="stop"
              icon="stop"
              onClick={() => {
                onStop();
                offerFocus();
              }}
            >
              Stop
            </Button>
          ) : (
            <IconButton
              key="send"
              variant="primary"
              icon="arrowUp"
              label="Send"
              disabled={!isReady}
              onClick={() => send()}
            />
          )}
        </div>
      </div>
    </>
  );
}

function placeholderOf(isRunning: boolean, unsent: Unsent | undefined): string {
  if (unsent?.error) return 'One message is waiting to be sent';
  return isRunning ? 'Queue a message, or steer the turn' : 'Message, with @ for files';
}

function Tokens({ usage: { input, output, cacheRead, cacheWrite, cost } }: { usage: TokenUsage }) {
  const total = input + output + cacheRead + cacheWrite;
  const parts = `${digits(input)} in, ${digits(output)} out, ${digits(cacheRead)} read from the cache, ${digits(cacheWrite)} written to it`;
  return (
    total > 0 && (
      <span
        className="tokens"
        title={`In this session: ${parts}${cost === undefined ? '' : '. The cost is at list prices, for the models whose price is known'}`}
      >
        {compact(total)} tokens{cost !== undefined && ` · ${dollars(cost)}`}
      </span>
    )
  );
}
