// Prints a session's events: replies as they stream, calls and their results, summaries, and what each turn cost.
import { printable } from '../../../base/runtime/printable.js';
import { addUsage, fieldsOf, noUsage, textOf } from '../../../sessions/agent/stored-content.js';
import type { SessionEvent } from '../../../sessions/protocol/client-methods.js';
import { CUT_OFF, type Message, type TokenUsage, type Turn } from '../../../sessions/protocol/records.js';
import { callLines, replyText, resultLines, usageLine } from '../sessions/text.js';
import type { RunOutput } from './output.js';
import type { PermissionPrompt } from './permissions.js';

export type Ending = Pick<Turn, 'status' | 'error'>;

export class EventPrinter {
  private readonly output: RunOutput;
  private readonly asker: PermissionPrompt;
  private toldRetry = 0;
  /** The notice that was printed about the latest reply. */
  private replyNotice: string | undefined;
  /** Absent for a turn whose start was not seen. */
  private usage: TokenUsage | undefined = noUsage();

  constructor(output: RunOutput, asker: PermissionPrompt) {
    this.output = output;
    this.asker = asker;
  }

  /** The user's messages, and the turn's start and end, are left to the caller. */
  take(event: SessionEvent): void {
    const { output, asker } = this;
    switch (event.type) {
      case 'synced':
        // Requests that still wait are sent again after it.
        asker.withdraw();
        break;
      case 'delta':
        if (event.kind === 'text') output.extend(event.messageId, event.text);
        break;
      case 'partial':
        output.replace(event.messageId, replyText(event.content));
        break;
      case 'message':
        this.takeMessage(event.message);
        break;
      case 'retry':
        this.takeRetry(event);
        break;
      case 'output':
        if (!asker.isAsking) output.display.showOutput(event.chunk);
        break;
      case 'notice':
        if (event.text !== this.replyNotice) output.warn(event.text);
        break;
      case 'permission':
        asker.add(event.request);
        break;
      case 'permission.resolved':
        asker.resolved(event.requestId, event.decision);
        break;
    }
  }

  /** The events begin in the middle of a turn, so its tokens cannot be counted. */
  joinMidTurn(): void {
    this.usage = undefined;
  }

  /** Prints the turn's tokens and cost, and how it ended if it did not complete. */
  endTurn({ status, error }: Ending, wasStoppedHere: boolean): void {
    const { output } = this;
    this.asker.withdraw();
    output.endLine();
    const usage = this.usage && usageLine(this.usage);
    if (usage) output.aside([usage]);
    this.usage = noUsage();
    this.toldRetry = 0;
    if (status === 'completed') return;
    const aborted = wasStoppedHere ? 'was aborted' : 'was aborted from elsewhere';
    const how = status === 'failed' ? 'failed' : status === 'aborted' ? aborted : 'was interrupted';
    output.warn(`The turn ${how}${error ? `: ${error}` : ''}`);
  }

  private takeMessage({ id, role, content, partial }: Message): void {
    const { output } = this;
    if (role === 'tool') output.aside(resultLines(content));
    if (this.usage) addUsage(this.usage, fieldsOf(content).usage);
    if (role !== 'assistant' && role !== 'summary') return;
    if (role === 'summary') {
      const lines = printable(textOf(content)).trim().split('\n');
      output.aside([
        'From here on, the model has this summary of the earlier messages:',
        ...lines.map((line) => `│ ${line}`),
      ]);
      return;
    }
    this.toldRetry = 0;
    output.finish(id, replyText(content), partial === true);
    output.aside(callLines(content));
    // The sidecar's notice is lost if the connection is down, and a reply that was cut off must still say so.
    this.replyNotice = fieldsOf(content).stopReason === 'length' ? CUT_OFF : undefined;
    if (this.replyNotice) output.warn(this.replyNotice);
  }

  private takeRetry({ attempt, maxAttempts, delayMs, error }: Extract<SessionEvent, { type: 'retry' }>): void {
    this.output.retract();
    // A new connection is told again of the wait that it finds.
    if (attempt === this.toldRetry) return;
    this.toldRetry = attempt;
    this.output.warn(`Retry ${attempt} of ${maxAttempts} in ${Math.round(delayMs / 100) / 10} s, after ${error}`);
  }
}
