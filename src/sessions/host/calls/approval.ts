// Decides whether one tool call may run, asks the user if need be, and holds a write to the change that was shown.
import { createHash } from 'node:crypto';
import { UnderpinError } from '../../../base/runtime/errors.js';
import type { PlannedWrite, PreparedCall, RunOptions } from '../../../tools/types.js';
import { RpcError } from '../../protocol/errors.js';
import type { PermissionMode, ToolResult } from '../../protocol/records.js';
import { isMcpCall } from '../mcp/calls.js';
import {
  type CommandCall,
  commandQuestion,
  fileQuestion,
  hostGrant,
  type Question,
  sandboxQuestion,
} from '../permissions/question.js';
import type { PermissionOutcome, PermissionRequests } from '../permissions/requests.js';
import type { Scheduler } from '../scheduler.js';
import type { SessionContext, SessionContexts } from '../session-contexts.js';
import type { SessionStore } from '../store/session-store.js';
import type { HostCall } from './call.js';

export interface ApprovalServices {
  store: SessionStore;
  scheduler: Scheduler;
  permissions: PermissionRequests;
  contexts: SessionContexts;
}

const CHANGED = 'The files have changed since you were asked, so this is not the change that you allowed.';

export class Approval {
  /** The last run was stopped before it wrote anything, because its plan needs the user's answer. */
  wasStopped = false;

  private readonly services: ApprovalServices;
  private readonly call: HostCall;
  private readonly prepared: PreparedCall;
  private readonly context: SessionContext;
  /** The files of a write's latest plan. */
  private planned: string[] = [];
  /** The digest of the plan that the user allowed. A call that writes nothing has the empty plan. */
  private allowedPlan: string | undefined;
  /** The user allowed another plan. They are asked again, even if their answer granted more. */
  private isOutdated = false;
  /** The mode was `confined` when the call was last judged. It runs as it was judged, whatever the mode is by then. */
  private isConfined = false;

  constructor(services: ApprovalServices, call: HostCall, prepared: PreparedCall, context: SessionContext) {
    this.services = services;
    this.call = call;
    this.prepared = prepared;
    this.context = context;
  }

  /** Returns what the user must be asked now, if anything. The disk and the mode may change while a call waits. */
  async openQuestion(): Promise<Question | undefined> {
    if (this.allowedPlan !== undefined) return undefined;
    const { command } = this.prepared;
    this.isConfined = this.mode() === 'confined';
    if (isMcpCall(this.prepared)) return this.mustAsk(this.prepared.question) ? this.prepared.question : undefined;
    if (command && this.mode() === 'auto') return undefined;
    if (command && this.isConfined) {
      const question = sandboxQuestion(command, this.context);
      return this.mustAsk(question) ? question : undefined;
    }
    const question = command ? await commandQuestion(command, this.context, this.commandCall()) : this.fileQuestion();
    // The mode may have become `confined` meanwhile, which allows the command only in the sandbox.
    if (command && this.mode() === 'confined') return this.openQuestion();
    return this.isOutdated || this.mustAsk(question) ? question : undefined;
  }

  /** Asks the user. A write that cannot succeed is not worth a question, so its failure is returned instead. */
  async ask(question: Question): Promise<PermissionOutcome | ToolResult> {
    const { permissions, scheduler } = this.services;
    const { key, name, signal } = this.call;
    let plan = digestOf([]);
    const review = (writes: PlannedWrite[]): void => {
      plan = digestOf(writes);
      this.planned = writes.map(({ path }) => path);
    };
    // The difference is for the user's eyes alone, so it may be of a file outside, or of one with secrets.
    let failure: ToolResult | undefined;
    const onFailure = (result: ToolResult) => (failure = result);
    const preview = () => this.prepared.preview({ ...this.runOptions(), review, onFailure });
    const isWrite = this.prepared.risk === 'write';
    const changes = isWrite ? await scheduler.runPreview(key.sessionId, preview, signal) : undefined;
    // A failure tells the model about the file, so it must be one that the model may read unasked.
    const { target } = this.prepared;
    if (failure && !target?.isOutside && !target?.isSecret) return failure;
    // A preview that failed half way has shown nothing.
    if (!changes?.length) plan = digestOf([]);
    const asked = (isWrite && this.fileQuestion()) || question;
    const { isOutdated } = this;
    const answer = await permissions.ask(
      { ...key, name, args: this.prepared.args, changes },
      isOutdated ? { ...asked, reason: `${CHANGED} ${asked.reason}` } : asked,
      { modeNow: () => this.modeIfOpen(), signal, waitMs: this.call.answerMs(), needsAnswer: isOutdated },
    );
    this.allowedPlan = answer === 'allowed' ? plan : undefined;
    this.isOutdated = false;
    return answer;
  }

  /** The user allowed this very call. */
  get wasAllowed(): boolean {
    return this.allowedPlan !== undefined;
  }

  /** The options for running the call once it has no open question. */
  runOptions(): RunOptions {
    const { target, risk } = this.prepared;
    this.wasStopped = false;
    return {
      signal: this.call.signal,
      allowOutside: target?.isOutside,
      allowSecret: target?.isSecret,
      confine: this.isConfined,
      allowBeyondSandbox: true,
      isHostGranted: (name) => this.services.permissions.isGranted(this.call.key.sessionId, hostGrant(name)),
      inherited: this.services.contexts.environmentOf(this.call.key.sessionId),
      review: risk === 'write' ? (writes) => this.review(writes) : undefined,
    };
  }

  /**
   * Checks a write's final plan, and stops it if that needs permission: the files may have changed since the user was
   * asked, and only now are the files of a folder's rewrite known.
   */
  private review(writes: PlannedWrite[]): void {
    if (writes.length === 0) return;
    this.planned = writes.map(({ path }) => path);
    this.isOutdated = this.allowedPlan !== undefined && this.allowedPlan !== digestOf(writes);
    this.wasStopped = this.allowedPlan === undefined ? this.mustAsk(this.fileQuestion()) : this.isOutdated;
    if (!this.wasStopped) return;
    this.allowedPlan = undefined;
    throw new UnderpinError('CONFLICT', 'Nothing was written, because the change needs permission.');
  }

  private commandCall(): CommandCall {
    const { key, signal } = this.call;
    const { permissions } = this.services;
    return { env: this.environment(), signal, isGranted: (grant) => permissions.isGranted(key.sessionId, grant) };
  }

  private fileQuestion(): Question | undefined {
    const { prepared, planned } = this;
    return fileQuestion({ prepared, planned, env: this.environment(), isConfined: this.isConfined }, this.context.root);
  }

  private environment(): NodeJS.ProcessEnv {
    return this.services.contexts.environmentOf(this.call.key.sessionId) ?? process.env;
  }

  private mustAsk(question: Question | undefined): boolean {
    return question !== undefined && !this.services.permissions.allows(this.call.key.sessionId, this.mode(), question);
  }

  private mode(): PermissionMode {
    return this.services.store.permissionModeOf(this.call.key.sessionId, this.call.key.turnId);
  }

  private modeIfOpen(): PermissionMode | undefined {
    try {
      return this.mode();
    } catch (error) {
      if (error instanceof RpcError) return undefined;
      throw error;
    }
  }
}

/** Hashes a plan's bytes. The diff would not do: it may be cut, and shows all bytes that are not text alike. */
function digestOf(writes: PlannedWrite[]): string {
  const hash = createHash('sha256');
  for (const { path, before, after } of writes) {
    hash.update(JSON.stringify([path, before?.length, after.length]));
    hash.update(before ?? '').update(after);
  }
  return hash.digest('hex');
}
