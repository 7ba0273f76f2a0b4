import { useEffect, useMemo, useRef, useState, useSyncExternalStore } from 'react';
import type { AppInfo } from '../../../src/sessions/protocol/client-methods.js';
import type { Message, QueuedMessage, Session } from '../../../src/sessions/protocol/records.js';
import type { SessionClient } from '../../../src/sessions/protocol/session-client.js';
import { navigate, type Route } from '../app/route.js';
import { Button } from '../base/button.js';
import { Note, Placeholder } from '../base/note.js';
import { Composer, type ComposerHandle } from '../composer/composer.js';
import { Queue, useQueue, useQueueActions } from '../composer/queue.js';
import { readUnsent } from '../composer/unsent.js';
import { UnsentMessage } from '../composer/unsent-message.js';
import { useUnsent } from '../composer/use-unsent.js';
import { TrustQuestion } from '../mcp/servers.js';
import { PermissionPanel } from '../permissions/permission-panel.js';
import { baseName } from '../text/format.js';
import { Confined } from '../tools/tool-card.js';
import { totalUsage } from './content.js';
import { Feed } from './feed.js';
import { Folds } from './fold.js';
import { reveal } from './found.js';
import { Progress } from './progress.js';
import { RowList, type RowListHandle } from './row-list.js';
import { RowView } from './row-view.js';
import { rowOfSeq, storedRows, withActivity } from './rows.js';
import type { ConversationState } from './state.js';
import { useTurnControl } from './use-turn-control.js';

interface ConversationProps {
  client: SessionClient;
  session: Session;
  info: AppInfo | undefined;
  isConnected: boolean;
  route: Route;
  composer: React.RefObject<ComposerHandle | null>;
  onFork(seq: number): void;
  /** Is told of the stored messages, and of each change to them. */
  onMessages?(messages: Message[]): void;
}

/** One session's messages and composer. Each session mounts its own, so late events cannot reach another session. */
export function Conversation(props: ConversationProps) {
  const [attempt, setAttempt] = useState(0);
  return <ConversationView key={attempt} {...props} onRetry={() => setAttempt(attempt + 1)} />;
}

/** Asks which of the session's tools only read. Until the answer comes, a reply's calls are shown as taking turns. */
function useReadOnlyTools(client: SessionClient, sessionId: string): string[] | undefined {
  const [names, setNames] = useState<string[]>();
  useEffect(() => {
    client.request('tools.list', { sessionId }).then(
      ({ tools }) => setNames(tools.filter(({ risk }) => risk === 'read').map(({ name }) => name)),
      () => {},
    );
  }, [client, sessionId]);
  return names;
}

function ConversationView(props: ConversationProps & { onRetry(): void }) {
  const { client, session, info, isConnected, route, composer, onFork, onMessages, onRetry } = props;
  const { sessionId } = session;
  const [feed] = useState(() => new Feed(client, sessionId));
  const [folds] = useState(() => new Map<string, boolean>());
  const state = useSyncExternalStore(feed.subscribe, feed.snapshot);
  const { phase, messages, turns, notices, activity, hasEarlier } = state;
  const stored = useMemo(() => storedRows({ messages, turns, notices }), [messages, turns, notices]);
  const readOnlyTools = useReadOnlyTools(client, sessionId);
  const rows = useMemo(() => withActivity(stored, activity, readOnlyTools), [stored, activity, readOnlyTools]);
  const usage = useMemo(() => totalUsage(messages), [messages]);
  useEffect(() => onMessages?.(messages), [onMessages, messages]);
  const list = useRef<RowListHandle>(null);
  const queue = useQueue(client, sessionId);
  const queueActions = useQueueActions(client, sessionId);
  const { unsent, send, resend, discard, withdraw } = useUnsent(client, sessionId, messages, queue, feed.flush);
  const control = useTurnControl(client, sessionId, state, isConnected);

  const [found, setFound] = useState<{ id: string; query: string }>();
  const { seq: wanted, find: query = '' } = route;
  const canJump = wanted !== undefined && phase === 'ready' && (!hasEarlier || messages[0]?.seq <= wanted);
  useEffect(() => {
    if (!canJump) return;
    const row = rowOfSeq(stored, wanted, query);
    setFound(row && { id: row.id, query });
    if (row) {
      folds.delete(row.id);
      list.current?.jumpTo(row.id, (element) => reveal(element, query));
    }
    navigate({ sessionId }, { replace: true });
  }, [canJump, wanted, query, stored, folds, sessionId]);

  // A button that goes away when it is pressed would take the focus with it.
  const leaveButton = () => composer.current?.offerFocus();
  const steerWith = (message: QueuedMessage) => {
    const { restore } = composer.current as ComposerHandle;
    leaveButton();
    // Another message may have been written while this one left the queue.
    return queueActions.take(message, (draft) => (readUnsent(sessionId) ? restore(draft) : send(draft, true)), restore);
  };
  const footer = (
    <>
      {activity && <Progress activity={activity} isLive={isConnected} />}
      <Queue
        queue={queue}
        onResume={() => {
          leaveButton();
          void queueActions.resume();
        }}
        onDiscard={(message) => {
          leaveButton();
          void queueActions.discard(message);
        }}
        onEdit={(message) => composer.current && queueActions.take(message, composer.current.restore)}
        onSteer={activity && !unsent ? steerWith : undefined}
      />
      {unsent && (
        <UnsentMessage
          unsent={unsent}
          isConnected={isConnected}
          onResend={() => {
            resend();
            leaveButton();
          }}
          onEdit={() => composer.current?.restore(withdraw())}
          onDiscard={() => {
            discard();
            leaveButton();
          }}
        />
      )}
    </>
  );
  const request = activity?.permissions[0];
  return (
    <>
      {phase === 'ready' && (rows.length > 0 || unsent || activity || queue.messages.length > 0) ? (
        <Folds value={folds}>
          {hasEarlier && <div className="earlier">{state.error ?? 'Loading earlier messages'}</div>}
          <Confined value={session.permissionMode === 'confined'}>
            <RowList ref={list} rows={rows} footer={footer}>
              {(row) => (
                <RowView
                  key={row.id}
                  {...row}
                  sought={row.id === found?.id ? found.query : undefined}
                  onFork={onFork}
                />
              )}
            </RowList>
          </Confined>
        </Folds>
      ) : (
        <NoRows state={state} root={session.root} onRetry={onRetry} />
      )}
      <div className="dock column">
        <div className="visually-hidden" role="status">
          {announcement(state)}
        </div>
        {/* Above the request, so that its buttons do not move under the pointer. */}
        {control.notes}
        {queueActions.note}
        <TrustQuestion client={client} sessionId={sessionId} onGone={leaveButton} />
        {request && (
          <PermissionPanel
            key={request.requestId}
            request={request}
            waiting={activity.permissions.length - 1}
            disabled={control.isStopping}
            onAnswer={(decision) => {
              leaveButton();
              control.answer(request.requestId, decision);
            }}
          />
        )}
        {info?.model === null && <NoModel />}
        <Composer
          ref={composer}
          client={client}
          session={session}
          model={info?.model}
          usage={usage}
          isRunning={activity !== undefined}
          onStop={control.stop}
          unsent={unsent}
          canSend={phase === 'ready' && info?.model !== null}
          onSend={(message, steer) => {
            send(message, steer);
            setFound(undefined);
            list.current?.toEnd();
          }}
        />
      </div>
    </>
  );
}

function NoRows({ state, root, onRetry }: { state: ConversationState; root: string; onRetry(): void }) {
  if (state.phase === 'loading') return <Placeholder title="Loading the conversation">{state.error}</Placeholder>;
  if (state.phase === 'failed') {
    return (
      <Placeholder icon="alert" title="This session cannot be opened">
        <p>{state.error}</p>
        <Button onClick={onRetry}>Try again</Button>
      </Placeholder>
    );
  }
  return (
    <Placeholder icon="message" title={`What should change in ${baseName(root)}?`}>
      <p>
        Ask about the code or describe a task. Type <kbd>@</kbd> to name a file.
      </p>
    </Placeholder>
  );
}

function NoModel() {
  return (
    <Note tone="warning">
      No model is configured. Search and history work without one. To send messages, start the server again:
      <ul>
        <li>
          <code>underpin serve --model PROVIDER/ID</code>, with the provider’s key in its usual variable
        </li>
        <li>
          <code>underpin serve --base-url URL --model ID</code>, for an OpenAI-compatible server
        </li>
      </ul>
    </Note>
  );
}

/** The turn's state in a sentence for screen readers, which the streamed text itself would flood. */
function announcement({ activity, turns }: ConversationState): string {
  if (activity) return activity.permissions.length > 0 ? 'A tool call needs your permission' : 'The turn is running';
  return turns.size > 0 ? 'The turn has ended' : '';
}
