// `underpin run` with no prompt. It follows one session, whoever starts its turns, and sends each message through the
// orchestrator's queue, so one that is typed during a turn is as safe as any other.
import { randomUUID } from 'node:crypto';
import { printable } from '../../../../base/runtime/printable.js';
import { deferred } from '../../../../base/runtime/waiting.js';
import { textOf } from '../../../../sessions/agent/stored-content.js';
import type { SessionEvent } from '../../../../sessions/protocol/client-methods.js';
import type { RpcError } from '../../../../sessions/protocol/errors.js';
import { InputHistory } from '../../../../sessions/protocol/input-history.js';
import {
  type Message,
  type QueuedPrompt,
  type QueueState,
  type Session,
  type ToolImage,
  type Turn,
  UNDO_PREFIX,
} from '../../../../sessions/protocol/records.js';
import type { SessionClient } from '../../../../sessions/protocol/session-client.js';
import { bold } from '../../format.js';
import { loadNamedImages } from '../../sessions/images.js';
import { imageLines, oneLine } from '../../sessions/text.js';
import { EventPrinter } from '../events.js';
import type { RunOutput } from '../output.js';
import { PermissionPrompt } from '../permissions.js';
import { COMMANDS, type CommandContext, commandIn } from './commands.js';
import { completeCommand, completeFile } from './completion.js';
import { Input } from './input.js';
import type { Screen } from './screen.js';
import { askForTrust } from './trust.js';

/** The session was deleted, or the server refuses this client. */
const CUT_OFF = 3;
/** A continued session shows its last exchange, up to this many messages. */
const RECENT_MESSAGES = 20;
const SECOND_PRESS_MS = 3000;
const MAX_SHOWN_QUEUED = 5;

export interface ConversationOptions {
  client: SessionClient;
  session: Session;
  model: string;
  screen: Screen;
  output: RunOutput;
  /** This machine's data folder, which keeps the history of inputs. */
  historyFolder: string;
  isLocal: boolean;
  /** Where the relative name of an image starts. */
  imageFolder: string;
  /** Leaves, as Ctrl-D does. */
  signal: AbortSignal;
}

export class Conversation {
  private readonly options: ConversationOptions;
  private readonly sessionId: string;
  private readonly history: InputHistory;
  private readonly input: Input;
  private readonly asker: PermissionPrompt;
  private readonly printer: EventPrinter;
  private readonly context: CommandContext;
  /** The ids of the messages that this terminal sent, and of their turns. */
  private readonly own = new Set<string>();
  /** The images of other clients' messages that were taken back, by the marks that stand for them in the input. */
  private readonly heldImages = new Map<string, ToolImage>();
  private readonly leaving = deferred();
  /** Ends the wait for the turn to stop, and gives the exit status. */
  private readonly left = deferred<number>();
  private mode: string;
  private queue: QueueState = { messages: [], paused: false };
  /** The turn whose events are being printed. */
  private turn: { turnId: string; isStopped?: boolean; isThinking?: boolean; wasSeenRunning?: boolean } | undefined;
  /** What was typed takes effect in order. */
  private work: Promise<void> = Promise.resolve();
  /** Interrupts the message that is being sent, or the question of a command. */
  private current: AbortController | undefined;
  private interruptedAt = -Infinity;
  private isLeaving = false;

  constructor(options: ConversationOptions) {
    const { client, session, screen, output } = options;
    const { sessionId } = session;
    this.options = options;
    this.sessionId = sessionId;
    this.mode = session.permissionMode;
    this.history = new InputHistory(options.historyFolder, sessionId, (message) => output.warn(message));
    this.input = new Input({
      screen,
      history: this.history.entries,
      status: () => this.status(),
      complete: async (before) => [
        ...completeCommand(COMMANDS, before),
        ...(await completeFile(client, sessionId, before)),
      ],
      onSubmit: (text) => this.submit(text),
      onInterrupt: (key) => this.interrupt(key),
      onEnd: () => this.leave(),
    });
    this.asker = new PermissionPrompt(client, output, (question, signal) => this.input.ask(question, signal));
    this.printer = new EventPrinter(output, this.asker);
    this.context = {
      client,
      sessionId,
      output,
      send: (text, { steer }) => this.send(text, steer),
      adopt: (turnId) => this.own.add(turnId),
      restore: (message) => this.restore(message),
      // The running turn's own questions need the input, and it would not get the servers anyway.
      askForTrust: async () => (this.turn ? undefined : this.askForTrust()),
      leave: () => this.leave(),
    };
  }

  /** Resolves with the exit status. */
  async run(): Promise<number> {
    const { client, screen, output, signal } = this.options;
    signal.addEventListener('abort', () => this.leave());
    const stops = this.watch();
    try {
      output.aside(['/help lists the commands and keys.']);
      this.inOrder(async () => {
        stops.push(await this.follow());
        await this.context.askForTrust();
      });
      await Promise.race([this.leaving.promise, this.left.promise]);
      this.work.then(() => {
        if (this.turn && this.own.has(this.turn.turnId)) this.stop(this.turn.turnId);
        else this.left.resolve(0);
      });
      return await this.left.promise;
    } finally {
      for (const stop of stops) stop();
      this.input.close();
      const { length } = client.state === 'open' ? this.queue.messages : [];
      if (length > 0) output.aside([`${length} ${length === 1 ? 'message stays' : 'messages stay'} in the queue.`]);
      await screen.close();
    }
  }

  /** Keeps the status current. Returns the functions that stop that. */
  private watch(): (() => void)[] {
    const { client, screen } = this.options;
    return [
      client.on('queue.changed', ({ sessionId, ...queue }) => sessionId === this.sessionId && this.showQueue(queue)),
      client.on('session.changed', ({ sessionId }) => sessionId === this.sessionId && this.fetchMode()),
      client.on('state', (state) => {
        if (state === 'reconnecting') this.asker.withdraw();
        screen.refresh();
      }),
    ];
  }

  /** Prints the session's last exchange, and then its events. Resolves once it has caught up. */
  private async follow(): Promise<() => void> {
    const { client, output } = this.options;
    const { sessionId } = this;
    const synced = deferred();
    const fail = ({ message }: Error): void => {
      output.warn(message);
      this.left.resolve(CUT_OFF);
      synced.resolve();
    };
    const recent = { sessionId, beforeSeq: Number.MAX_SAFE_INTEGER, limit: RECENT_MESSAGES };
    const messages = (await client.request('session.get', recent).catch(fail))?.messages;
    if (!messages) return () => {};
    const first = messages.findLast(isPrompt) ?? messages.at(0);
    if (first && !isPrompt(first)) {
      this.turn = { turnId: first.turnId };
      this.printer.joinMidTurn();
    }
    const onEvent = (event: SessionEvent): void => {
      this.take(event);
      if (event.type === 'synced') synced.resolve();
    };
    const stop = client.follow(sessionId, first ? first.seq - 1 : 0, onEvent, fail);
    await synced.promise;
    return stop;
  }

  private take(event: SessionEvent): void {
    const { client, screen, output } = this.options;
    if (event.type === 'message' && isPrompt(event.message)) {
      const { id, turnId, content } = event.message;
      // Turns that ended while there was no connection come without their ends.
      if (this.turn && this.turn.turnId !== turnId) this.endTurn({ turnId: this.turn.turnId, status: 'completed' });
      this.turn ??= { turnId };
      if (this.own.has(id)) this.own.add(turnId);
      this.echo(textOf(content));
      output.aside(imageLines(content));
    }
    this.printer.take(event);
    if (event.type === 'delta' && this.turn) this.turn.isThinking = event.kind === 'thinking';
    if (event.type === 'message' && this.turn) this.turn.isThinking = false;
    if (event.type === 'turn') this.takeTurn(event);
    if (event.type === 'synced') {
      for (const turn of event.turns) this.takeTurn(turn);
      this.fetchMode();
      client.request('queue.list', { sessionId: this.sessionId }).then(
        (queue) => this.showQueue(queue),
        ({ message }: Error) => client.state === 'open' && output.warn(message),
      );
    }
    screen.refresh();
  }

  private takeTurn(turn: Turn): void {
    if (turn.status !== 'running') {
      if (turn.turnId === this.turn?.turnId) this.endTurn(turn);
    } else {
      this.turn = { ...(turn.turnId === this.turn?.turnId && this.turn), turnId: turn.turnId, wasSeenRunning: true };
    }
  }

  private endTurn(turn: Turn): void {
    const wasStopped = this.turn?.isStopped === true;
    this.printer.endTurn(turn, wasStopped || !this.turn?.wasSeenRunning);
    this.turn = undefined;
    if (this.isLeaving && wasStopped) this.left.resolve(0);
  }

  private submit(text: string): void {
    if (this.isLeaving) return;
    this.history.add(text);
    const command = commandIn(text);
    this.inOrder(async () => {
      if (!command) {
        await this.send(text, false);
        return;
      }
      // A steering message is shown when the turn takes it.
      if (!text.startsWith('/steer')) this.echo(text);
      await command(this.context);
    });
  }

  private inOrder(step: () => Promise<void>): void {
    this.work = this.work.then(async () => {
      const { screen, output } = this.options;
      const current = new AbortController();
      this.current = current;
      screen.refresh();
      await step().catch((error: RpcError) => {
        if (error === current.signal.reason) return;
        output.warn(
          error.code === 'TURN_OPEN' ? 'A turn is running. Wait for it, or stop it with Ctrl-C' : error.message,
        );
      });
      this.current = undefined;
      screen.refresh();
    });
  }

  /** Sends a message with the images that it names. If that fails, it goes back to the input. */
  private async send(text: string, steer: boolean): Promise<void> {
    const { client, output, imageFolder } = this.options;
    const signal = this.current?.signal;
    const messageId = randomUUID();
    try {
      const { images, notes } = await loadNamedImages(text, { cwd: imageFolder, signal });
      for (const note of notes) output.warn(note);
      for (const [mark, image] of this.heldImages) {
        if (text.includes(mark) && !images.some(({ data }) => data === image.data)) images.push(image);
      }
      this.own.add(messageId);
      const message = { sessionId: this.sessionId, messageId, text, steer, ...(images.length > 0 && { images }) };
      const { turnId } = await client.request('queue.add', message, undefined, signal);
      if (turnId) this.own.add(turnId);
      if (turnId && signal?.aborted) this.stop(turnId);
    } catch (error) {
      this.input.restore(text);
      throw error;
    }
  }

  /** Puts a queued message in the input. The text of this terminal's own already names its images. */
  private restore({ messageId, text, images = [] }: QueuedPrompt): void {
    const words = [text];
    for (const image of this.own.has(messageId) ? [] : images) {
      const mark = `[image ${this.heldImages.size + 1}]`;
      this.heldImages.set(mark, image);
      words.push(mark);
    }
    this.input.restore(words.filter(Boolean).join(' '));
  }

  private askForTrust(): Promise<void> {
    const { client, output, isLocal } = this.options;
    const { signal } = this.current as AbortController;
    return askForTrust(client, { sessionId: this.sessionId, isLocal }, output, (question) =>
      this.input.ask(question, signal),
    );
  }

  /** Each Ctrl-C does the first of these that there is to do: stop the turn, clear the input, leave. */
  private interrupt(key: 'ctrl-c' | 'escape'): void {
    const { turn, current } = this;
    const isBusy = (turn && !turn.isStopped) || (current && !current.signal.aborted);
    if (this.isLeaving && key === 'ctrl-c') this.left.resolve(0);
    current?.abort();
    if (turn) this.stop(turn.turnId);
    if (isBusy || key === 'escape') return;
    const draft = this.input.take();
    if (draft.trim() !== '') this.history.entries.push(draft);
    if (draft !== '') return;
    if (performance.now() - this.interruptedAt < SECOND_PRESS_MS) this.left.resolve(0);
    else this.options.output.aside(['Ctrl-C again, or Ctrl-D, leaves.']);
    this.interruptedAt = performance.now();
  }

  private stop(turnId: string): void {
    const { client, output, screen } = this.options;
    if (this.turn?.turnId === turnId) this.turn.isStopped = true;
    this.asker.withdraw();
    screen.refresh();
    client.request('turn.abort', { sessionId: this.sessionId, turnId }).catch(({ message }: Error) => {
      if (client.state !== 'closed') output.warn(`The turn could not be aborted: ${message}`);
      if (this.isLeaving) this.left.resolve(CUT_OFF);
    });
  }

  /** Leaves once what was typed has taken effect, and this terminal's turn has stopped. */
  private leave(): void {
    this.isLeaving = true;
    this.asker.withdraw();
    this.input.withdraw();
    this.leaving.resolve();
  }

  private echo(text: string): void {
    const { screen } = this.options;
    const lines = printable(text).trimEnd().split('\n');
    screen.say(
      `\n${lines.map((line, index) => `${bold(`${index === 0 ? '>' : ' '} ${line}`, screen.color)}\n`).join('')}`,
    );
  }

  private showQueue(queue: QueueState): void {
    if (queue.error && queue.error !== this.queue.error)
      this.options.output.warn(`The queue is paused: ${queue.error}`);
    this.queue = queue;
    this.options.screen.refresh();
  }

  private async fetchMode(): Promise<void> {
    const { client, screen } = this.options;
    const page = await client.request('session.get', { sessionId: this.sessionId, limit: 0 }).catch(() => undefined);
    this.mode = page?.session.permissionMode ?? this.mode;
    screen.refresh();
  }

  private status(): string[] {
    const { messages, paused } = this.queue;
    const queued = messages.map(({ text, steer, paused }, index) => {
      const state = paused ? 'paused' : steer ? 'steers' : 'queued';
      return `${state} ${index + 1}: ${oneLine(text, 300) || '(an image)'}`;
    });
    const earlier = queued.length - MAX_SHOWN_QUEUED;
    return [
      '',
      ...(earlier > 0 ? [`${earlier} more before these`] : []),
      ...queued.slice(-MAX_SHOWN_QUEUED),
      ...(paused ? ['/resume sends what is paused, and /unqueue takes it back'] : []),
      [this.activity(), oneLine(this.mode), oneLine(this.options.model)].filter(Boolean).join(' · '),
    ];
  }

  private activity(): string | undefined {
    const { client } = this.options;
    if (client.state !== 'open') return `connecting again (${oneLine(client.error?.message ?? client.state)})`;
    if (this.turn?.isStopped) return 'stopping…';
    if (this.turn) return `${this.turn.isThinking ? 'thinking' : 'working'}… Ctrl-C stops`;
    return this.current && 'waiting…';
  }
}

function isPrompt({ id, role }: Message): boolean {
  return role === 'user' && !id.startsWith(UNDO_PREFIX);
}
