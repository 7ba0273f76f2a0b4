// A session's MCP servers, and the question whether to trust those of its project.
import { useCallback, useEffect, useState } from 'react';
import { flushSync } from 'react-dom';
import type { McpProject, McpServerStatus } from '../../../src/sessions/protocol/mcp.js';
import type { SessionClient } from '../../../src/sessions/protocol/session-client.js';
import { Button } from '../base/button.js';
import { Dialog } from '../base/dialog.js';
import { Note } from '../base/note.js';
import { requestNow } from '../base/request-now.js';
import { useStored, writeStored } from '../base/stored.js';
import { useAction } from '../base/use-action.js';
import { useLoaded } from '../base/use-loaded.js';
import { counted } from '../text/format.js';
import { Literal, VisibleText } from '../text/visible-text.js';

/** A server's state is not pushed, so an open dialog asks this often. */
const POLL_MS = 2000;
const STATES: Record<McpServerStatus['state'], [tone: string, label: string]> = {
  untrusted: ['warning', 'not trusted'],
  stopped: ['idle', 'starts with the next turn'],
  starting: ['idle', 'starting'],
  ready: ['success', 'ready'],
  failed: ['danger', 'failed, and is tried again with the next turn'],
};

interface SessionProps {
  client: SessionClient;
  sessionId: string;
}

/** Tells the page's other parts that the user has changed a project's trust. */
const trustChanges = new EventTarget();

function useServers({ client, sessionId }: SessionProps) {
  const loaded = useLoaded(useCallback(() => client.request('mcp.list', { sessionId }), [client, sessionId]));
  const { reload } = loaded;
  useEffect(() => {
    trustChanges.addEventListener('change', reload);
    addEventListener('focus', reload);
    const stop = client.on('session.event', (event) => {
      if (event.sessionId === sessionId && (event.type === 'turn' || event.type === 'synced')) reload();
    });
    return () => {
      trustChanges.removeEventListener('change', reload);
      removeEventListener('focus', reload);
      stop();
    };
  }, [client, sessionId, reload]);
  return loaded;
}

/** Points to a `.mcp.json` that waits for trust. It is trusted only in the dialog, which shows what it would run. */
export function TrustQuestion({ onGone, ...props }: SessionProps & { onGone(): void }) {
  const project = useServers(props).value?.project;
  const [isReviewing, setReviewing] = useState(false);
  const key = `untrusted.${project?.path}`;
  const question = `${project?.digest}${project?.change ?? ''}`;
  const isIgnored = useStored(key) === question;
  const waits = project && project.trust !== 'trusted' && project.servers.length > 0 && !isIgnored;
  const ignore = () => {
    writeStored(key, question);
    onGone();
  };
  const closeReview = () => {
    flushSync(() => setReviewing(false));
    if (!waits) onGone();
  };
  return (
    <>
      {waits && (
        <Note
          tone="warning"
          action={
            <div className="note-actions">
              <Button onClick={() => setReviewing(true)}>Review</Button>
              <Button onClick={ignore}>Not now</Button>
            </div>
          }
        >
          {project.trust === 'changed'
            ? `This project’s .mcp.json ${project.change}.`
            : `This project’s .mcp.json names ${counted(project.servers.length, 'server')}.`}{' '}
          {project.trust === 'changed'
            ? 'Its programs do not start until you trust it.'
            : 'Nothing of it runs until you trust it.'}
        </Note>
      )}
      {isReviewing && <ServersDialog {...props} onClose={closeReview} />}
    </>
  );
}

export function ServersDialog({ onClose, ...props }: SessionProps & { onClose(): void }) {
  const { value, error, isStale, reload } = useServers(props);
  useEffect(() => {
    if (isStale) return;
    const timer = setTimeout(reload, POLL_MS);
    return () => clearTimeout(timer);
  }, [isStale, reload]);
  return (
    <Dialog title="MCP servers" onClose={onClose}>
      {error && <Note tone="danger">{error}</Note>}
      {!value && !error && <Note busy>Loading</Note>}
      {value?.servers.length === 0 && (
        <p className="muted">
          There are none. Name them in your settings, with <code>--mcp-config</code>, or in the project’s{' '}
          <code>.mcp.json</code>.
        </p>
      )}
      {!!value?.servers.length && (
        <ul className="listing" aria-label="Servers">
          {value.servers.map((server) => (
            <Server key={`${server.source} ${server.name}`} {...server} />
          ))}
        </ul>
      )}
      {value?.project && <Project {...props} project={value.project} />}
    </Dialog>
  );
}

function Server({ name, source, state, tools, error }: McpServerStatus) {
  const [tone, label] = STATES[state];
  return (
    <li>
      <div>
        <span className={`status-light ${tone}`} aria-hidden="true" />{' '}
        <strong>
          <VisibleText text={name} />
        </strong>{' '}
        <span className="muted">
          {source === 'project' && 'of the project, '}
          {label}
        </span>
        {error && <Note tone="danger">{error}</Note>}
        {tools.length > 0 && (
          <details>
            <summary className="muted">{counted(tools.length, 'tool')}</summary>
            <p className="mono plain-text">{tools.join('\n')}</p>
          </details>
        )}
      </div>
    </li>
  );
}

function Project({ client, sessionId, project: latest }: SessionProps & { project: McpProject }) {
  // What is to be trusted must not change under the pointer, so a new text is shown only when the user asks.
  const [project, show] = useState(latest);
  const isOutdated = project.digest !== latest.digest;
  const isTrusted = latest.trust === 'trusted';
  const action = useAction();
  const setTrust = (trusted: boolean) =>
    action.run(async () => {
      await requestNow(client, 'mcp.trust', { sessionId, trusted, digest: trusted ? project.digest : undefined });
      trustChanges.dispatchEvent(new Event('change'));
    });
  return (
    <section className="form" aria-label="The project’s servers">
      <p>
        <Literal text={project.path} />{' '}
        {isTrusted
          ? 'is trusted. It runs these as you, outside any sandbox:'
          : 'would run these as you, outside any sandbox:'}
      </p>
      <ul className="listing">
        {project.servers.map(({ name, summary }) => (
          <li key={name}>
            <Literal text={`${name}: ${summary}`} />
          </li>
        ))}
      </ul>
      {project.error && <Note tone="danger">{project.error}</Note>}
      {action.error && <Note tone="danger">{action.error}</Note>}
      {isOutdated && (
        <Note tone="warning" action={<Button onClick={() => show(latest)}>Show it</Button>}>
          The file has changed since this was shown.
        </Note>
      )}
      <div className="dialog-actions">
        {isTrusted ? (
          <Button key="revoke" onClick={() => setTrust(false)}>
            Stop trusting
          </Button>
        ) : (
          <Button key="trust" variant="primary" disabled={isOutdated || !!project.error} onClick={() => setTrust(true)}>
            Trust this file
          </Button>
        )}
      </div>
    </section>
  );
}
