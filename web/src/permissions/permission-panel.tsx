// A request never takes the focus, and no shortcut answers it: what is typed for the composer cannot reach a button.
import { useEffect, useRef, useState } from 'react';
import { PERMISSION_MS } from '../../../src/sessions/protocol/limits.js';
import type { Decision, PermissionRequest } from '../../../src/sessions/protocol/records.js';
import { Keys, useShortcut } from '../app/shortcuts.js';
import { Button } from '../base/button.js';
import { useIsLow } from '../base/device.js';
import { ErrorBoundary } from '../base/error-boundary.js';
import { Icon } from '../base/icon.js';
import { Note } from '../base/note.js';
import { useNow } from '../base/use-now.js';
import { Diffs } from '../code/diff.js';
import { fieldsOf } from '../conversation/content.js';
import { asText, counted } from '../text/format.js';
import { Paged } from '../text/paged.js';
import { ShowMore } from '../text/show-more.js';
import { hasInvisible, Literal, VisibleText } from '../text/visible-text.js';
import { isReplacements, Replacements } from '../tools/results.js';
import { labelOf, wantsOutside } from '../tools/tool-views.js';
import { GrantText } from './grants-dialog.js';
import { ScrollBox } from './scroll-box.js';

/** How long the buttons stay disabled, so that a click meant for what was here before cannot answer. */
const ARMING_MS = 500;

interface PanelProps {
  request: PermissionRequest;
  /** How many more requests follow. */
  waiting: number;
  disabled: boolean;
  onAnswer(decision: Decision): void;
}

export function PermissionPanel({ request, waiting, disabled, onAnswer }: PanelProps) {
  const { name, args, reason, grant, changes } = request;
  const panel = useRef<HTMLElement>(null);
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);
  useShortcut('permission', () => panel.current?.focus());

  const answer = (decision: Decision) => ({ disabled: !isArmed || disabled, onClick: () => onAnswer(decision) });
  const { command, ...options } = fieldsOf(args);
  const script = name === 'bash' && typeof command === 'string' ? command : undefined;
  const exact = script === undefined ? <AllArguments args={args} /> : <Exact text={script} />;
  const isTruncated = changes?.some(({ truncated }) => truncated);
  const isLow = useIsLow();
  const Box = isLow ? 'div' : ScrollBox;
  const body = (
    <>
      <Box className="permission-text muted">
        <VisibleText text={reason} />
      </Box>
      <Box className="permission-subject">
        <ErrorBoundary fallback={() => exact}>{changes?.length ? <Diffs changes={changes} /> : exact}</ErrorBoundary>
        {isTruncated && exact}
        {script !== undefined && Object.keys(options).length > 0 && <Options options={options} />}
      </Box>
      {isTruncated && (
        <Note tone="warning">The diff does not show all of this change. The call’s whole arguments follow it.</Note>
      )}
      {script && hasInvisible(script) && (
        <Note tone="danger">
          This command holds characters that are invisible or reorder text. Each is shown by its code.
        </Note>
      )}
      {grant && (
        <Box className="permission-text muted">
          <p id="permission-grant">
            Allowing for this session grants <GrantText words={grant} isCode={script?.includes('`') === false} />. For
            this project, that holds in all of its sessions until you revoke it.
          </p>
        </Box>
      )}
    </>
  );
  return (
    <section ref={panel} className="permission" aria-label="Permission request" tabIndex={-1}>
      <header>
        <Icon name="shield" />
        <h2>{question(request, script)}</h2>
        <span className="faint">
          {waiting > 0 && `${waiting} more waiting · `}
          <TimeLeft expiresAt={request.expiresAt} />
        </span>
      </header>
      {isLow ? <ScrollBox className="permission-whole">{body}</ScrollBox> : body}
      <footer>
        <Button variant="primary" {...answer('allow')}>
          Allow
        </Button>
        {grant &&
          (['session', 'project'] as const).map((scope) => (
            <Button
              key={scope}
              aria-label={`Allow for this ${scope}`}
              aria-describedby="permission-grant"
              {...answer(`allow-${scope}`)}
            >
              <span>
                <span className="when-wide">Allow for this</span>
                <span className="when-narrow">For</span> {scope}
              </span>
            </Button>
          ))}
        {/* Last, so that a stray Shift+Tab in the composer reaches nothing that allows. */}
        <Button {...answer('deny')}>Deny</Button>
        <span className="key-hint faint">
          <Keys of="permission" /> moves the focus here
        </span>
      </footer>
    </section>
  );
}

/** The request's heading. It counts a command's lines, since some may be scrolled out of sight. */
function question({ name, args, changes }: PermissionRequest, script: string | undefined): string {
  const lines = script?.split('\n').length;
  const where = wantsOutside({ name, args }) ? ' outside the sandbox' : '';
  if (lines) return `Run this command${lines > 1 ? ` of ${counted(lines, 'line')}` : ''}${where}?`;
  if (name === 'job') return 'Type this into the job?';
  if (!changes?.length) return `Allow this call to ${labelOf(name)}?`;
  return changes.length > 1 ? `Change these ${counted(changes.length, 'file')}?` : 'Make this change?';
}

/** A command's other arguments, such as its timeout. */
function Options({ options }: { options: Record<string, unknown> }) {
  return (
    <dl className="arguments">
      {Object.entries(options).map(([name, value]) => (
        <div key={name}>
          <dt>
            <VisibleText text={name} />
          </dt>
          <dd>
            <Literal text={asText(value)} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Every argument of a call that has no diff, each in full. */
function AllArguments({ args }: { args: unknown }) {
  const entries = Object.entries(fieldsOf(args));
  if (entries.length === 0) return <Exact text={typeof args === 'string' ? args : 'No arguments.'} />;
  return (
    <ShowMore items={entries} step={50}>
      {(shown) =>
        shown.map(([name, value]) => (
          <div key={name}>
            <div className="file-heading faint">
              <VisibleText text={name} />
            </div>
            {isReplacements(value) && value.every((edit) => Object.keys(edit).length === 2) ? (
              <Replacements edits={value} />
            ) : (
              <Exact text={asText(value)} />
            )}
          </div>
        ))
      }
    </ShowMore>
  );
}

function Exact({ text }: { text: string }) {
  return (
    <Paged text={text}>
      {(part) => (
        <pre className="output">
          <Literal text={part} />
        </pre>
      )}
    </Paged>
  );
}

/** Counts down to the denial. The server's clock may differ from this one, so an impossible time is not shown. */
function TimeLeft({ expiresAt }: { expiresAt: number }) {
  const seconds = Math.floor((expiresAt - useNow(1000)) / 1000);
  if (!(seconds >= 0 && seconds * 1000 <= PERMISSION_MS)) return 'denied if unanswered';
  return `denied in ${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}
