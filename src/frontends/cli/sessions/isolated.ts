// `underpin sessions apply`, `discard` and `delete`, and what `underpin run` says of an isolated session's work.
import { createInterface } from 'node:readline';
import { printableName } from '../../../base/runtime/printable.js';
import { RpcError } from '../../../sessions/protocol/errors.js';
import type { Session } from '../../../sessions/protocol/records.js';
import type { SessionClient } from '../../../sessions/protocol/session-client.js';
import { describeWork, type ViewWork } from '../../../sessions/protocol/view-work.js';
import { warn, write } from '../terminal.js';
import { findSession } from './client.js';
import { toJson } from './text.js';

const NOT_DONE = 1;

export async function apply(client: SessionClient, json: boolean, name: string, { force }: { force?: boolean }) {
  const { session } = await findSession(client, name);
  const applied = await client
    .request('session.apply', { sessionId: session.sessionId, force })
    .catch(refusedAs('CONFLICT'));
  if (applied instanceof RpcError) {
    warn(printableName(`${applied.message} The session's versions are in ${session.viewRoot}`));
    return NOT_DONE;
  }
  await write(json ? `${toJson(applied)}\n` : filesText(applied));
  if (applied.files.length === 0 && !json) warn('There is nothing to apply');
  if (applied.branches.length > 0) {
    const left = describeWork({ files: [], branches: applied.branches });
    warn(
      printableName(`The ${left} are not checked out, and stay in ${session.viewRoot}. \`git fetch\` can take them`),
    );
  }
  if (applied.ignored) {
    const left = describeWork({ files: [], branches: [], ignored: applied.ignored });
    warn(printableName(`Left in the view, at ${session.viewRoot}: ${left}`));
  }
  return 0;
}

export async function discard(client: SessionClient, json: boolean, name: string): Promise<number> {
  const { sessionId } = (await findSession(client, name)).session;
  await client.request('session.discard', { sessionId });
  await write(json ? '{}\n' : "Discarded. The session's next turn starts from the project as it is then.\n");
  return 0;
}

export async function remove(client: SessionClient, json: boolean, name: string, { force }: { force?: boolean }) {
  const { sessionId } = (await findSession(client, name)).session;
  const outcome = await client.request('session.delete', { sessionId, force }).catch(refusedAs('UNAPPLIED_WORK'));
  if (outcome instanceof RpcError) {
    const canAsk = process.stdin.isTTY && process.stderr.isTTY;
    warn(printableName(outcome.message) + (canAsk ? '' : '. --force deletes it all the same'));
    if (!canAsk || !(await confirms('Delete the session and that work?'))) return NOT_DONE;
    await client.request('session.delete', { sessionId, force: true });
  }
  await write(json ? '{}\n' : `Deleted ${sessionId}\n`);
  return 0;
}

/** The lines that say what an isolated session has not applied, and how to. A failure to find out is not worth one. */
export async function unappliedNote(client: SessionClient, { sessionId, isolated }: Session): Promise<string[]> {
  if (!isolated || client.state !== 'open') return [];
  const work = await client.request('session.unapplied', { sessionId }).catch(() => undefined);
  if (!work) return [];
  const [files, left] = [describeWork({ files: work.files, branches: [] }), describeWork({ ...work, files: [] })];
  const command = `underpin sessions apply ${sessionId.slice(0, 8)}`;
  return [
    ...(files ? [`Not yet in the project: ${files}`, `To bring it back: ${command}`] : []),
    ...(left ? [`An apply leaves in the view: ${left}`] : []),
  ].map((line) => printableName(line));
}

export function filesText({ files }: ViewWork): string {
  return files
    .map(({ path, status, merged }) => `${(merged ? 'merged' : status).padEnd(8)} ${printableName(path)}\n`)
    .join('');
}

/** Returns a handler that resolves with an error of this code, and throws any other. */
function refusedAs(code: RpcError['code']) {
  return (error: unknown): RpcError => {
    if (error instanceof RpcError && error.code === code) return error;
    throw error;
  };
}

/** Ctrl-C and the end of input mean no. */
async function confirms(question: string): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, output: process.stderr, prompt: `${question} [y/N] ` });
  lines.prompt();
  const { value = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^\s*y(es)?\s*$/i.test(value);
}
