// The messages that wait for a session's running turn. Each then starts a turn of its own, or steers the running one.
//
// A message is on the disk before `add` answers, and leaves it only once the transcript has it. A crash in between
// leaves it in both places, so the host is asked for its id before it is listed or sent.
import { quoted } from '../../../base/runtime/errors.js';
import type { ModelChoice } from '../../protocol/agent-methods.js';
import { NO_MODEL_HELP, RpcError } from '../../protocol/errors.js';
import type { McpServers } from '../../protocol/mcp.js';
import type { QueuedPrompt, QueueState, Turn, TurnKey } from '../../protocol/records.js';
import { KeyedSemaphore } from '../../protocol/semaphore.js';
import type { HostSupervisor } from '../children/supervisor.js';
import type { Broadcaster } from '../clients/broadcaster.js';
import type { TurnQueue } from '../turns/services.js';
import type { Turns } from '../turns/turns.js';
import { encodePrompt, type QueueFile, QueueFiles } from './queue-files.js';

const MAX_MESSAGES = 100;
/** With this, a session's whole queue fits one line of the protocol. */
const MAX_BYTES = 48 << 20;

/** The model, environment and MCP servers of the client that sent a message. They hold keys, and so are never stored. */
export interface Sender {
  model?: ModelChoice;
  env?: Record<string, string>;
  mcpServers?: McpServers;
}

interface Entry extends QueueFile {
  /** Absent while the message is paused: after a turn that did not complete, and after a restart. */
  sender?: Sender;
  /** It is on its way to the transcript, or is being removed. */
  isTaken?: boolean;
  /** It was taken before, and so may be in the transcript already. */
  wasTried?: boolean;
}

export interface QueueServices {
  dataDir: string;
  host: HostSupervisor;
  broadcaster: Broadcaster;
  turns(): Turns;
  warn(message: string): void;
}

export class MessageQueue implements TurnQueue {
  private readonly services: QueueServices;
  private readonly files: QueueFiles;
  /** The sessions whose queues have been read, and are not empty or are in use. */
  private readonly queues = new Map<string, Entry[]>();
  /** Why a session's next message could not be started. */
  private readonly errors = new Map<string, string>();
  /** The sessions with a paused message, whether or not their queues have been read. */
  private readonly paused = new Set<string>();
  private readonly order = new KeyedSemaphore(1);
  private isClosed = false;

  constructor(services: QueueServices) {
    this.services = services;
    this.files = new QueueFiles(services.dataDir, services.warn);
  }

  /** Starts a turn if the session is free, and else queues the message. A repeated id adds nothing. */
  add(sessionId: string, prompt: QueuedPrompt, sender: Sender): Promise<{ turnId?: string }> {
    requireModel(sender);
    return this.withQueue(sessionId, async (entries) => {
      const known = entries.find((entry) => entry.prompt.messageId === prompt.messageId);
      const savedIn = await this.turnOf(sessionId, prompt);
      if (savedIn !== undefined) return { turnId: savedIn };
      if (known) {
        // Its sender never had the answer, and expects it to run.
        known.sender ??= sender;
      } else {
        const isFree = (await this.services.turns().isFree(sessionId)) && !entries.some((entry) => entry.sender);
        const turnId = isFree ? await this.start(sessionId, prompt, sender) : undefined;
        if (turnId !== undefined) return { turnId };
        entries.push({ ...(await this.store(sessionId, entries, prompt)), sender });
      }
      this.announce(sessionId);
      this.advance(sessionId);
      return {};
    });
  }

  /** Takes a message back, and returns it whole. */
  remove(sessionId: string, messageId: string): Promise<{ message: QueuedPrompt }> {
    return this.withQueue(sessionId, async (entries) => {
      const entry = entries.find(({ prompt, isTaken }) => prompt.messageId === messageId && !isTaken);
      if (!entry) throw new RpcError('NOT_FOUND', `No message ${quoted(messageId)} is queued. It may have been sent`);
      await whileTaken(entry, () => this.files.remove(sessionId, entry.number));
      this.forget(sessionId, entry);
      return { message: entry.prompt };
    });
  }

  list(sessionId: string): Promise<QueueState> {
    return this.withQueue(sessionId, () => this.stateOf(sessionId));
  }

  isPaused(sessionId: string): boolean {
    return this.paused.has(sessionId);
  }

  /** Lets the paused messages run, with this sender's model. */
  resume(sessionId: string, sender: Sender): Promise<void> {
    requireModel(sender);
    return this.withQueue(sessionId, async (entries) => {
      // A turn that is being stopped would pause them again.
      await this.services.turns().isFree(sessionId);
      for (const entry of entries) entry.sender ??= sender;
      this.errors.delete(sessionId);
      this.announce(sessionId);
      this.advance(sessionId);
    });
  }

  /** Deletes the messages of a session that has been deleted. */
  erase(sessionId: string): Promise<void> {
    return this.order.run(sessionId, () => {
      this.queues.delete(sessionId);
      this.errors.delete(sessionId);
      this.paused.delete(sessionId);
      return this.files.erase(sessionId);
    });
  }

  /**
   * Notes which sessions have messages from before the start, and deletes those that a crash left of deleted sessions.
   * What fails is tried again at the next start.
   */
  async sweep(): Promise<void> {
    const sessionIds = this.files.sessionIds();
    for (const sessionId of sessionIds) this.setPaused(sessionId, this.files.hasMessages(sessionId));
    for (const sessionId of sessionIds) {
      await this.services.host
        .request('session.get', { sessionId, limit: 0 })
        .catch((error: RpcError) => (error.code === 'NOT_FOUND' ? this.erase(sessionId) : undefined));
    }
  }

  /** Starts no more turns, and waits for the changes under way. What still waits stays on the disk. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.order.busyKeys.map((sessionId) => this.order.run(sessionId, () => {})));
  }

  onTurnEnd(sessionId: string, { status }: Turn): void {
    if (!this.queues.has(sessionId)) return;
    if (status !== 'completed') this.pause(sessionId);
    this.advance(sessionId);
  }

  // This takes no place in the session's order, where work may be waiting for the turn to end.
  async steer({ sessionId }: TurnKey, save: (prompt: QueuedPrompt) => Promise<void>): Promise<void> {
    for (;;) {
      const entry = this.queues
        .get(sessionId)
        ?.find(({ prompt, sender, isTaken }) => prompt.steer && sender && !isTaken);
      if (!entry) return;
      await whileTaken(entry, async () => {
        await save(entry.prompt);
        await this.dropSent(sessionId, entry);
      });
    }
  }

  /** Starts the next message's turn, if the session is free. One that came too late to steer goes first. */
  private advance(sessionId: string): void {
    this.withQueue(sessionId, async (entries) => {
      if (!(await this.services.turns().isFree(sessionId))) return;
      await this.dropSaved(sessionId, entries);
      const ready = entries.filter(({ sender }) => sender);
      const entry = ready.find(({ prompt }) => prompt.steer) ?? ready[0];
      if (!entry?.sender || this.isClosed) return;
      const { prompt, sender } = entry;
      await whileTaken(entry, async () => {
        if (await this.start(sessionId, prompt, sender)) await this.dropSent(sessionId, entry);
      });
    }).catch((error: Error) => {
      if (this.isClosed || !this.queues.has(sessionId)) return;
      this.errors.set(sessionId, error.message);
      this.pause(sessionId);
    });
  }

  /** Returns the new turn's id, or undefined if another client's turn came first. That turn's end advances the queue. */
  private start(
    sessionId: string,
    prompt: QueuedPrompt,
    { model, env, mcpServers }: Sender,
  ): Promise<string | undefined> {
    return this.services
      .turns()
      .start(sessionId, { ...prompt, env, mcpServers }, model)
      .catch((error: RpcError) => (error.code === 'TURN_OPEN' ? undefined : Promise.reject(error)));
  }

  private pause(sessionId: string): void {
    for (const entry of this.queues.get(sessionId) ?? []) entry.sender = undefined;
    this.announce(sessionId);
  }

  private async store(sessionId: string, entries: Entry[], prompt: QueuedPrompt): Promise<QueueFile> {
    const content = encodePrompt(prompt);
    const bytes = entries.reduce((sum, entry) => sum + entry.bytes, content.length);
    if (entries.length >= MAX_MESSAGES || bytes > MAX_BYTES) {
      const limits = `${MAX_MESSAGES} messages and ${MAX_BYTES >> 20} MiB`;
      throw new RpcError('TOO_LARGE', `The message was not queued: a session's queue holds at most ${limits}`);
    }
    const number = (entries.at(-1)?.number ?? 0) + 1;
    await this.files.write(sessionId, number, content);
    return { number, bytes: content.length, prompt };
  }

  /** Runs after the session's earlier work, with its queue read. Throws `NOT_FOUND` if there is no such session. */
  private withQueue<Result>(sessionId: string, work: (entries: Entry[]) => Result | Promise<Result>): Promise<Result> {
    return this.order.run(sessionId, async () => {
      if (this.isClosed) throw new RpcError('UNAVAILABLE', 'The orchestrator is stopping');
      const entries = this.queues.get(sessionId) ?? (await this.load(sessionId));
      try {
        return await work(entries);
      } finally {
        if (entries.length === 0) {
          this.queues.delete(sessionId);
          this.errors.delete(sessionId);
          await this.files.removeIfEmpty(sessionId);
        }
      }
    });
  }

  private async load(sessionId: string): Promise<Entry[]> {
    await this.services.host.requestAcrossRestarts('session.get', { sessionId, limit: 0 });
    const entries: Entry[] = [];
    for (const file of await this.files.read(sessionId)) {
      if ((await this.turnOf(sessionId, file.prompt)) === undefined) entries.push(file);
      else await this.files.remove(sessionId, file.number);
    }
    this.queues.set(sessionId, entries);
    this.setPaused(sessionId, entries.length > 0);
    return entries;
  }

  /** Drops the messages that a host saved just before it died, without saying so. */
  private async dropSaved(sessionId: string, entries: Entry[]): Promise<void> {
    for (const entry of entries.filter(({ wasTried }) => wasTried)) {
      if ((await this.turnOf(sessionId, entry.prompt)) !== undefined) await this.dropSent(sessionId, entry);
    }
  }

  private async turnOf(sessionId: string, { messageId }: QueuedPrompt): Promise<string | undefined> {
    return (await this.services.host.requestAcrossRestarts('session.findMessage', { sessionId, messageId })).turnId;
  }

  private async dropSent(sessionId: string, entry: Entry): Promise<void> {
    // A file that stays is recognised when the queue is next read.
    await this.files.remove(sessionId, entry.number).catch(({ message }: Error) => this.services.warn(message));
    this.forget(sessionId, entry);
  }

  private forget(sessionId: string, entry: Entry): void {
    const entries = this.queues.get(sessionId) ?? [];
    if (entries.includes(entry)) entries.splice(entries.indexOf(entry), 1);
    this.announce(sessionId);
  }

  private stateOf(sessionId: string): QueueState {
    const messages = (this.queues.get(sessionId) ?? []).map(({ prompt, sender }) => ({
      messageId: prompt.messageId,
      text: prompt.text,
      imageCount: prompt.images?.length ?? 0,
      steer: prompt.steer === true,
      paused: !sender,
    }));
    const paused = messages.some((message) => message.paused);
    return { messages, paused, error: paused ? this.errors.get(sessionId) : undefined };
  }

  private announce(sessionId: string): void {
    const state = this.stateOf(sessionId);
    this.services.broadcaster.publishQueue({ sessionId, ...state });
    this.setPaused(sessionId, state.paused);
  }

  /** A pause waits for the user, so every client is told, and not only the session's subscribers. */
  private setPaused(sessionId: string, isPaused: boolean): void {
    if (isPaused === this.paused.has(sessionId)) return;
    this.paused[isPaused ? 'add' : 'delete'](sessionId);
    this.services.broadcaster.publishChange({ sessionId });
  }
}

function requireModel({ model }: Sender): void {
  if (!model) throw new RpcError('NO_MODEL', NO_MODEL_HELP);
}

async function whileTaken(entry: Entry, work: () => Promise<void>): Promise<void> {
  entry.isTaken = true;
  entry.wasTried = true;
  try {
    await work();
  } finally {
    entry.isTaken = false;
  }
}
