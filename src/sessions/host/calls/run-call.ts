// Runs one tool call. The steps are: look for a recorded result, check the arguments, get permission, wait for the
// scheduler, record the start, run the tool, and record its result.
import { UnderpinError } from '../../../base/runtime/errors.js';
import type { PreparedCall, RunOptions } from '../../../tools/types.js';
import type { RpcError } from '../../protocol/errors.js';
import { type FileDiff, failure, type ToolResult } from '../../protocol/records.js';
import { isMcpCall } from '../mcp/calls.js';
import type { McpSessions } from '../mcp/mcp-sessions.js';
import type { HostOutput, Notify } from '../output.js';
import type { SessionContext } from '../session-contexts.js';
import type { SessionUndo } from '../undo/session-undo.js';
import { Approval, type ApprovalServices } from './approval.js';
import { type HostCall, NOT_RUN } from './call.js';

export interface CallServices extends ApprovalServices {
  mcp: McpSessions;
  undo: SessionUndo;
  output: HostOutput;
  notify: Notify;
  warn(message: string): void;
}

interface Admitted {
  prepared: PreparedCall;
  approval: Approval;
  context: SessionContext;
}

export const LOST_RESULT = failure('The call was interrupted; may have run. Its result could not be saved.');

export async function runCall(services: CallServices, call: HostCall): Promise<ToolResult> {
  const { scheduler, store, warn } = services;
  const { key } = call;
  const admitted = await scheduler.inOrder(key.sessionId, () => admit(services, call));
  if (!('prepared' in admitted)) return admitted;
  const { prepared, approval } = admitted;
  let record: 'none' | 'started' | 'answered' = 'none';
  const finish = async (result: ToolResult): Promise<ToolResult> => {
    if (record !== 'started') return result;
    record = 'answered';
    await store.recordResult(key, result).catch((error: RpcError) => {
      // It has run, so its caller gets the result in any case. A session that was deleted meanwhile needs no record.
      if (error.code !== 'NOT_FOUND') warn(`The result of a ${call.name} call was not saved: ${error.message}`);
    });
    return result;
  };
  // The mode or the files may change while a call waits for its permit. It then gives the permit back, and asks.
  const start = async (): Promise<ToolResult | undefined> => {
    if (!call.refusal() && (await approval.openQuestion())) return undefined;
    if (!call.refusal() && prepared.risk !== 'read' && record === 'none') {
      await store.recordStart(key, call.name);
      record = 'started';
    }
    const refusal = call.refusal();
    if (refusal) return finish(refusal);
    const result = await perform(services, call, admitted);
    return approval.wasStopped ? undefined : finish(result);
  };
  try {
    for (;;) {
      const question = await approval.openQuestion();
      const answer = question ? await approval.ask(question) : 'unneeded';
      if (typeof answer === 'object') return await finish(call.refusal() ?? answer);
      if (answer !== 'allowed' && answer !== 'unneeded')
        return await finish(call.refusal() ?? failure(NOT_RUN[answer]));
      const result = isMcpCall(prepared)
        ? await scheduler.runRemote(key.sessionId, start, call.signal)
        : await scheduler.runTool(key.sessionId, prepared.risk, start, call.signal);
      if (result) return result;
    }
  } catch (error) {
    const refusal = call.refusal();
    if (refusal) return finish(refusal);
    throw error;
  }
}

/** Prepares a call. Returns a result instead if it has run before, was aborted, or has bad arguments. */
async function admit(services: CallServices, call: HostCall): Promise<Admitted | ToolResult> {
  const { store, contexts } = services;
  const { sessionId, turnId } = call.key;
  const record = await store.recorded(call.key);
  if (record) return record.result ?? LOST_RESULT;
  // It throws unless the turn is running.
  store.permissionModeOf(sessionId, turnId);
  const refusal = call.refusal();
  if (refusal) return refusal;
  try {
    const context = await contexts.open(sessionId);
    const prepared = await services.mcp.prepare(sessionId, context.toolbox, call.name, call.args);
    return { prepared, context, approval: new Approval(services, call, prepared, context) };
  } catch (error) {
    if (error instanceof UnderpinError) return failure(error.message);
    throw error;
  }
}

async function perform(
  { output, notify, undo, mcp, store }: CallServices,
  { key }: HostCall,
  { prepared, approval, context }: Admitted,
): Promise<ToolResult> {
  const mayWrite = prepared.risk !== 'read' && !isMcpCall(prepared);
  const mode = mayWrite && store.permissionModeOf(key.sessionId, key.turnId);
  const onOutput = output.streamTo((chunk) => notify('tools.output', { ...key, chunk }));
  const options = approval.runOptions();
  const review: RunOptions['review'] = (writes) => {
    options.review?.(writes);
    const paths = writes.map(({ path }) => path);
    // In `auto` the agent may run any code anyway.
    if (mayWrite && mode !== 'auto' && !approval.wasAllowed) mcp.noteEdits(key.sessionId, paths);
  };
  const result = await undo.run(key, context, prepared, { ...options, review, onOutput });
  return prepared.risk === 'write' && prepared.target?.isSecret ? withoutDiffs(result) : result;
}

/**
 * Removes the diffs of a write to a secret file, since results are stored and a diff shows the lines around a change.
 */
function withoutDiffs(result: ToolResult): ToolResult {
  const details = result.details as { changes?: FileDiff[] };
  const changes = details.changes?.map(({ path }) => ({ path, diff: '', truncated: true }));
  return changes ? { ...result, details: { ...details, changes } } : result;
}
