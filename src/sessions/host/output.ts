// The host's output stream, with backpressure for commands and requests.

import type { Writable } from 'node:stream';
import { type Deferred, deferred } from '../../base/runtime/waiting.js';
import type { HostNotifications } from '../protocol/host-methods.js';

/** Sends a notification to the orchestrator. Throws `TOO_LARGE` for one that is too long for a line. */
export type Notify = <Name extends keyof HostNotifications>(method: Name, params: HostNotifications[Name]) => void;

/** With more than this unread, a command's output waits. */
const STREAMING_BYTES = 256 << 10;
/** With more than this unread, no request starts. */
const BACKLOG_BYTES = 128 << 20;
/** How many characters of one call's output are streamed. */
export const MAX_STREAMED = 1 << 20;
const CUT_NOTICE = '\n[The live output stops here. The result will have its end.]\n';

export class HostOutput {
  private readonly stream: Writable;
  private held: Deferred | undefined;
  private isReleased = false;

  constructor(stream: Writable) {
    this.stream = stream;
  }

  /** Returns a promise to wait for while too many replies are unread. */
  backpressure(): Promise<void> | undefined {
    return this.below(BACKLOG_BYTES);
  }

  /** Turns backpressure off, so that a stalled reader cannot keep the host from stopping. */
  release(): void {
    this.isReleased = true;
    this.held?.resolve();
  }

  /** Gives the listener for one call's output. */
  streamTo(send: (chunk: string) => void): (chunk: string) => Promise<void> | undefined {
    let sent = 0;
    return (chunk) => {
      if (sent > MAX_STREAMED) return undefined;
      sent += chunk.length;
      send(sent > MAX_STREAMED ? CUT_NOTICE : chunk);
      return this.below(STREAMING_BYTES);
    };
  }

  /** Resolves when all that was written has gone out, or cannot. */
  drained(): Promise<void> {
    return new Promise((resolve) => this.stream.write('', () => resolve()));
  }

  private below(bytes: number): Promise<void> | undefined {
    if (this.isReleased || this.stream.writableLength <= bytes) return undefined;
    if (!this.held) {
      const held = deferred();
      this.held = held;
      void this.drained().then(() => {
        this.held = undefined;
        held.resolve();
      });
    }
    return this.held.promise;
  }
}
