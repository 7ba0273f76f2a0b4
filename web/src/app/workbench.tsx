import { useCallback, useEffect, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import type { Message, Session } from '../../../src/sessions/protocol/records.js';
import type { ClientState, SessionClient } from '../../../src/sessions/protocol/session-client.js';
import { Button, IconButton } from '../base/button.js';
import { isNarrow, useIsCramped, useIsNarrow } from '../base/device.js';
import { ErrorBoundary } from '../base/error-boundary.js';
import { messageOf, Note, Placeholder } from '../base/note.js';
import { requestNow } from '../base/request-now.js';
import { useAction } from '../base/use-action.js';
import { useNow } from '../base/use-now.js';
import { ChangesPanel } from '../changes/changes-panel.js';
import type { ComposerHandle } from '../composer/composer.js';
import { useUnsentElsewhere } from '../composer/use-unsent.js';
import { Conversation } from '../conversation/conversation.js';
import { ServersDialog } from '../mcp/servers.js';
import { GrantsDialog } from '../permissions/grants-dialog.js';
import { SearchPanel } from '../search/search-panel.js';
import { HistorySearch } from '../sessions/history-search.js';
import { byProject, forkTitle, projectName, titleOf } from '../sessions/projects.js';
import { CompactDialog, DeleteDialog, NewSessionDialog, RenameDialog } from '../sessions/session-dialogs.js';
import { SessionMenu } from '../sessions/session-menu.js';
import { IsolatedMark, Sidebar } from '../sessions/sidebar.js';
import { type Overview, useAsking, useOverview } from '../sessions/use-overview.js';
import { StatusPill } from '../status/status-pill.js';
import { Literal } from '../text/visible-text.js';
import { useNotifications } from './notifications.js';
import { navigate, navigateLater, useRoute } from './route.js';
import { ShortcutsDialog, useShortcut } from './shortcuts.js';

type Open =
  | { dialog: 'new'; root?: string }
  | { dialog: 'history' | 'help' }
  | { dialog: 'rename' | 'delete' | 'compact' | 'grants' | 'servers'; session: Session };

export function Workbench({ client, state }: { client: SessionClient; state: ClientState }) {
  const route = useRoute();
  const { sessionId } = route;
  const overview = useOverview(client);
  const { sessions = [], info, refresh } = overview;
  const session = sessions.find((candidate) => candidate.sessionId === sessionId);
  const roots = [...new Set(sessions.map(({ root }) => root))];
  const asking = useAsking(client, sessions, sessionId);
  useNotifications(client, sessions, sessionId);
  useUnsentElsewhere(client, overview.sessions, sessionId);
  const [open, setOpen] = useState<Open>();
  // Where the sidebar covers the conversation it is a choice of its own, or turning a phone would bring it up.
  const layout = useIsNarrow() ? 'narrow' : 'wide';
  const [sidebars, setSidebars] = useState({ narrow: false, wide: true });
  const [messages, setMessages] = useState<Message[]>([]);
  const [panel, setPanel] = useState<'search' | 'changes'>();
  const showsSearch = panel === 'search';
  // Where both would squeeze the conversation, the sidebar gives way until the panel is closed.
  const isSqueezed = useIsCramped() && !!session && !!panel;
  const showsSidebar = sidebars[layout] && !isSqueezed;
  const toggleSidebar = () => {
    if (isSqueezed) setPanel(undefined);
    setSidebars({ ...sidebars, [layout]: !showsSidebar });
  };
  const composer = useRef<ComposerHandle>(null);
  const sidePanel = useRef<HTMLElement>(null);
  const { run, busy: isForking, error, dismiss } = useAction();

  const title = session ? `${titleOf(session)} · Underpin` : 'Underpin';
  useEffect(() => {
    document.title = asking.size > 0 ? `Permission needed · ${title}` : title;
  }, [title, asking.size]);

  // A dialog gives the focus back as it closes, so a session that it opened gets the focus only afterwards.
  const focusedId = useRef<string>(undefined);
  const shownId = session?.sessionId;
  useEffect(() => {
    if (open || focusedId.current === shownId) return;
    focusedId.current = shownId;
    composer.current?.offerFocus();
  }, [open, shownId]);

  const hideCoveringSidebar = useCallback(() => setSidebars((old) => ({ ...old, narrow: false })), []);
  const show = useCallback(
    async (creating: Promise<{ sessionId: string }>) => {
      const go = navigateLater();
      const created = await creating;
      await refresh();
      go(created);
      hideCoveringSidebar();
    },
    [refresh, hideCoveringSidebar],
  );
  const nextFork = session && forkTitle(session, sessions);
  const fork = useCallback(
    (atSeq?: number) =>
      run(async () => sessionId && show(requestNow(client, 'session.fork', { sessionId, atSeq, title: nextFork }))),
    [client, sessionId, nextFork, run, show],
  );
  const step = (by: number) => {
    const ordered = byProject(sessions).flatMap(([, inProject]) => inProject);
    const next = ordered[session ? ordered.indexOf(session) + by : 0];
    if (next) navigate({ sessionId: next.sessionId });
  };
  const closePanel = () => {
    flushSync(() => setPanel(undefined));
    composer.current?.offerFocus();
  };
  const toggleSearch = () => (showsSearch ? closePanel() : setPanel('search'));
  const toggleChanges = () => (panel === 'changes' ? closePanel() : setPanel('changes'));
  const onClose = () => setOpen(undefined);
  useShortcut('newSession', () => setOpen({ dialog: 'new' }));
  useShortcut('history', () => setOpen({ dialog: 'history' }));
  // The browser's own Find would miss the messages that a long conversation leaves out of the document.
  useShortcut(
    'find',
    () => setOpen({ dialog: 'history' }),
    () => !!document.querySelector('[data-partial]'),
  );
  useShortcut('help', () => setOpen({ dialog: 'help' }));
  useShortcut('sidebar', toggleSidebar);
  useShortcut('search', () => {
    // Choosing a result leaves the panel open and the focus in the composer.
    const left = sidePanel.current?.matches(':focus-within') === false && sidePanel.current.querySelector('input');
    if (!left) return toggleSearch();
    left.focus();
    left.select();
  });
  useShortcut('changes', toggleChanges);
  useShortcut('previous', () => step(-1));
  useShortcut('next', () => step(1));

  return (
    <div className="workbench">
      {showsSidebar && (
        <Sidebar
          overview={overview}
          openId={sessionId}
          asking={asking}
          onNew={(root) => setOpen({ dialog: 'new', root })}
          onSearch={() => setOpen({ dialog: 'history' })}
          onHelp={() => setOpen({ dialog: 'help' })}
          onLeave={hideCoveringSidebar}
        />
      )}
      <main className="main">
        <header className="top-bar">
          <IconButton
            icon="menu"
            label="Sessions"
            className={asking.size > Number(asking.has(sessionId ?? '')) ? 'has-request' : ''}
            aria-expanded={showsSidebar}
            onClick={toggleSidebar}
          />
          <h1 className="truncate">{session ? titleOf(session) : 'Underpin'}</h1>
          {session && (
            <>
              {session.isolated && <IsolatedMark />}
              <span className="top-bar-root truncate" title={session.root}>
                <Literal text={projectName(session.root, roots)} />
              </span>
              <StatusPill key={sessionId} client={client} sessionId={session.sessionId} />
              <IconButton icon="search" label="Search the project" aria-expanded={showsSearch} onClick={toggleSearch} />
              <IconButton icon="changes" label="Changes" aria-expanded={panel === 'changes'} onClick={toggleChanges} />
              <SessionMenu
                items={[
                  ['edit', 'Rename', () => setOpen({ dialog: 'rename', session })],
                  ['fork', 'Fork', () => fork()],
                  ['compact', 'Compact', () => setOpen({ dialog: 'compact', session })],
                  ['shield', 'Grants', () => setOpen({ dialog: 'grants', session })],
                  ['plug', 'MCP servers', () => setOpen({ dialog: 'servers', session })],
                  ['trash', 'Delete', () => setOpen({ dialog: 'delete', session })],
                ]}
              />
            </>
          )}
        </header>
        {state === 'reconnecting' && <Reconnecting client={client} />}
        {state === 'open' && overview.error && overview.sessions && (
          <Note tone="warning" busy>
            The server cannot list the sessions now: {overview.error}
          </Note>
        )}
        {isForking && session?.isolated && <Note busy>Copying the project for the fork</Note>}
        {error && (
          <Note tone="danger" action={<IconButton icon="close" label="Dismiss" onClick={dismiss} />}>
            The session could not be forked: {error}
          </Note>
        )}
        <div className="stage">
          {session ? (
            <Conversation
              key={sessionId}
              client={client}
              session={session}
              info={info}
              isConnected={state === 'open'}
              route={route}
              composer={composer}
              onFork={fork}
              onMessages={panel === 'changes' ? setMessages : undefined}
            />
          ) : (
            <NoSession
              overview={overview}
              state={state}
              isMissing={!!sessionId}
              onNew={() => setOpen({ dialog: 'new' })}
            />
          )}
        </div>
      </main>
      {session && showsSearch && (
        <aside ref={sidePanel} className="side-panel">
          <ErrorBoundary resetKey={sessionId} fallback={(cause) => <Note tone="danger">{messageOf(cause)}</Note>}>
            <SearchPanel
              client={client}
              sessionId={session.sessionId}
              onClose={closePanel}
              onMention={(path) => {
                if (isNarrow()) closePanel();
                composer.current?.mention(path);
              }}
            />
          </ErrorBoundary>
        </aside>
      )}
      {session && panel === 'changes' && (
        <aside className="side-panel">
          <ErrorBoundary resetKey={sessionId} fallback={(cause) => <Note tone="danger">{messageOf(cause)}</Note>}>
            <ChangesPanel
              key={sessionId}
              client={client}
              session={session}
              messages={messages}
              onJump={() => isNarrow() && closePanel()}
              onClose={closePanel}
            />
          </ErrorBoundary>
        </aside>
      )}
      {open?.dialog === 'new' && (
        <NewSessionDialog
          client={client}
          root={open.root ?? session?.root ?? info?.root ?? ''}
          knownRoots={[info?.root ?? [], roots].flat()}
          mode={info && (info.permissionMode ?? 'ask')}
          onCreate={show}
          onClose={onClose}
        />
      )}
      {open?.dialog === 'rename' && <RenameDialog client={client} session={open.session} onClose={onClose} />}
      {open?.dialog === 'delete' && <DeleteDialog client={client} session={open.session} onClose={onClose} />}
      {open?.dialog === 'compact' && <CompactDialog client={client} session={open.session} onClose={onClose} />}
      {open?.dialog === 'grants' && (
        <GrantsDialog client={client} sessionId={open.session.sessionId} onClose={onClose} />
      )}
      {open?.dialog === 'servers' && (
        <ServersDialog client={client} sessionId={open.session.sessionId} onClose={onClose} />
      )}
      {open?.dialog === 'history' && (
        <HistorySearch client={client} sessions={overview.sessions} onChosen={hideCoveringSidebar} onClose={onClose} />
      )}
      {open?.dialog === 'help' && <ShortcutsDialog onClose={onClose} />}
    </div>
  );
}

function Reconnecting({ client }: { client: SessionClient }) {
  const seconds = Math.ceil(((client.retryAt ?? 0) - useNow(500)) / 1000);
  return (
    <Note tone="warning" busy action={<Button onClick={() => client.retryNow()}>Try now</Button>}>
      The server cannot be reached. Reconnecting<span aria-hidden="true">{seconds > 0 && ` in ${seconds} s`}</span>.
    </Note>
  );
}

interface NoSessionProps {
  overview: Overview;
  state: ClientState;
  /** The address names a session that is not in the list. */
  isMissing: boolean;
  onNew(): void;
}

function NoSession({ overview: { sessions, error }, state, isMissing, onNew }: NoSessionProps) {
  if (!sessions) {
    const title = state === 'open' ? 'Loading the sessions' : 'Connecting to the server';
    return <Placeholder title={title}>{state === 'open' && error}</Placeholder>;
  }
  const usual = sessions.length > 0 ? 'Pick a session, or start one' : 'No sessions yet';
  return (
    <Placeholder icon={isMissing ? 'alert' : 'message'} title={isMissing ? 'This session does not exist' : usual}>
      <p>
        {isMissing
          ? 'It may have been deleted, or belong to another data folder.'
          : 'A session is a conversation with the agent about one folder.'}
      </p>
      <Button variant="primary" icon="plus" onClick={onNew}>
        Start a session
      </Button>
    </Placeholder>
  );
}
