import { useEffect, useRef, useState } from 'react';
import type { Session } from '../../../src/sessions/protocol/records.js';
import { InstallButton } from '../app/install.js';
import { NotificationSwitch } from '../app/notifications.js';
import { hrefOf } from '../app/route.js';
import { Keys } from '../app/shortcuts.js';
import { IconButton } from '../base/button.js';
import { isNarrow } from '../base/device.js';
import { Icon, Spinner } from '../base/icon.js';
import { useStored } from '../base/stored.js';
import { ThemeSwitch } from '../base/theme-switch.js';
import { useNow } from '../base/use-now.js';
import { parseUnsent, unsentKey } from '../composer/unsent.js';
import { age, digits } from '../text/format.js';
import { byProject, projectName, titleOf } from './projects.js';
import type { Overview } from './use-overview.js';

const FIRST_SHOWN = 10;
const MORE_SHOWN = 100;
const RUNNING = ['Running', undefined] as const;
const ASKING = ['Needs permission', 'shield'] as const;
const HELD = ['A message was not sent', 'alert'] as const;
const PAUSED = ['The queue is paused', 'pause'] as const;

interface SidebarProps {
  overview: Overview;
  openId: string | undefined;
  asking: ReadonlySet<string>;
  onNew(root?: string): void;
  onSearch(): void;
  onHelp(): void;
  /** Called when the user has finished with the sidebar, so that a narrow screen can hide it. */
  onLeave(): void;
}

export function Sidebar(props: SidebarProps) {
  const { overview, onNew, onSearch, onHelp, onLeave } = props;
  const projects = byProject(overview.sessions ?? []);
  const first = useRef<HTMLButtonElement>(null);
  useEffect(() => void (isNarrow() && first.current?.focus()), []);
  const roots = projects.map(([root]) => root);
  return (
    <>
      <nav className="sidebar" aria-label="Sessions" onKeyDown={({ key }) => key === 'Escape' && onLeave()}>
        <div className="sidebar-actions">
          <button ref={first} type="button" className="sidebar-item" onClick={() => onNew()}>
            <Icon name="plus" />
            <span className="truncate">New session</span>
          </button>
          <button type="button" className="sidebar-item" onClick={onSearch}>
            <Icon name="search" />
            <span className="truncate">Search history</span>
            <span className="key-hint" aria-hidden="true">
              <Keys of="history" />
            </span>
          </button>
        </div>
        <div className="projects">
          {projects.map(([root, sessions]) => (
            <Project key={root} {...props} root={root} name={projectName(root, roots)} sessions={sessions} />
          ))}
        </div>
        <footer>
          <span className="truncate faint">Underpin {overview.info?.version}</span>
          <InstallButton />
          <NotificationSwitch />
          <IconButton icon="keyboard" label="Keyboard shortcuts" onClick={onHelp} />
          <ThemeSwitch />
        </footer>
      </nav>
      <button type="button" className="sidebar-backdrop" aria-label="Close the list of sessions" onClick={onLeave} />
    </>
  );
}

function Project(props: SidebarProps & { root: string; name: string; sessions: Session[] }) {
  const { root, name, sessions, openId, asking, onNew, onLeave } = props;
  const [limit, setLimit] = useState(FIRST_SHOWN);
  const now = useNow(60_000);
  const shown = sessions.filter(
    ({ sessionId, running, queuePaused }, index) => index < limit || running || queuePaused || sessionId === openId,
  );
  const current = useRef<HTMLAnchorElement>(null);
  useEffect(() => void (openId && current.current?.scrollIntoView({ block: 'nearest' })), [openId]);
  return (
    <section className="project" aria-label={name}>
      <header>
        <h2 className="truncate" title={root}>
          {name}
        </h2>
        <IconButton icon="plus" className="small" label={`New session in ${name}`} onClick={() => onNew(root)} />
      </header>
      <ul>
        {shown.map((session) => (
          <li key={session.sessionId}>
            <a
              ref={session.sessionId === openId ? current : undefined}
              className="sidebar-item"
              href={hrefOf({ sessionId: session.sessionId })}
              title={titleOf(session)}
              aria-current={session.sessionId === openId ? 'page' : undefined}
              onClick={onLeave}
            >
              <Title text={titleOf(session)} />
              {session.isolated && <IsolatedMark />}
              <SessionStatus session={session} isAsking={asking.has(session.sessionId)} now={now} />
            </a>
          </li>
        ))}
      </ul>
      {shown.length < sessions.length && (
        <button type="button" className="show-more" data-repeatable onClick={() => setLimit(limit + MORE_SHOWN)}>
          Show more ({digits(sessions.length - shown.length)} left)
        </button>
      )}
    </section>
  );
}

export function IsolatedMark() {
  return (
    <span className="isolated-mark" title="Works in a copy, until you apply its work under Changes">
      isolated
    </span>
  );
}

/** A long title is cut before its fork's number, which may be all that tells it from the next. */
function Title({ text }: { text: string }) {
  const [, name, fork] = /^(.*?)( \(fork(?: \d+)?\))?$/s.exec(text) as string[];
  return (
    <span className="session-title">
      <span className="truncate">{name}</span>
      {fork}
    </span>
  );
}

function SessionStatus({ session, isAsking, now }: { session: Session; isAsking: boolean; now: number }) {
  const isHeld = parseUnsent(useStored(unsentKey(session.sessionId)))?.error !== undefined;
  const idle = isHeld ? HELD : session.queuePaused && PAUSED;
  const mark = session.running ? (isAsking ? ASKING : RUNNING) : idle;
  if (!mark) return <span className="session-status">{age(now - session.updatedAt)}</span>;
  const [label, icon] = mark;
  return (
    <span className="session-status" role="img" aria-label={label} title={label}>
      {icon ? <Icon name={icon} /> : <Spinner />}
    </span>
  );
}
