// Records one turn: it is told when each call that may change files begins and ends.
import type { BytePath } from '../../../base/os/byte-path.js';
import { stopOnAbort } from '../../../base/runtime/cancellation.js';
import { deferred } from '../../../base/runtime/waiting.js';
import type { CommandCall } from './attribution.js';
import { CommandRecorder, logFailure, type RecorderPlace, type Recording } from './command-recorder.js';
import type { TurnLog } from './turn-log.js';
import { recordWrites, type WriteRecording } from './write-recorder.js';

/** None of its methods rejects: a failure to record is logged, and the call goes on. */
export class TurnRecorder {
  readonly log: TurnLog;
  private readonly place: RecorderPlace;
  private readonly session: string;
  private readonly onStored: () => void;
  /** The files that tools have written. An ignored one is not in the tree's copy, so commands are watched for it. */
  private readonly written = new Set<BytePath>();
  private recording: Recording | undefined;
  private watching: WriteRecording | undefined;
  private commands = 0;
  /** Some command of the turn ran in the sandbox, so its jobs may. */
  private hasConfined = false;
  /** The last command was aborted before it could start, so nobody need wait for its recording. */
  private isBeginning = false;
  private queue: Promise<void> = Promise.resolve();

  /** `onStored` is called at the end of a turn that has stored anything. */
  constructor(place: RecorderPlace, session: string, log: TurnLog, onStored: () => void) {
    this.onStored = onStored;
    this.place = place;
    this.session = session;
    this.log = log;
  }

  /** Whether it is still recording for the sake of background jobs. */
  get followsJobs(): boolean {
    return this.recording !== undefined && !this.recording.attribution;
  }

  /** For a tool that names its files before it writes them. */
  async beginWrites(): Promise<WriteRecording> {
    const writes = await recordWrites(this.place.root, this.log);
    const end = (hasFailed: boolean): Promise<void> => {
      for (const path of writes.paths) this.written.add(path);
      return writes.end(hasFailed);
    };
    return { ...writes, end };
  }

  /**
   * For a call that may change any file. It may start once this resolves, unless `signal` is what ended the wait: the
   * first copy of a large tree takes long.
   */
  async beginCommand(
    index: Recording['index'],
    signal?: AbortSignal,
    { isConfined = false, ...call }: CommandCall & { isConfined?: boolean } = {},
  ): Promise<void> {
    this.hasConfined ||= isConfined;
    const stopped = deferred();
    if (signal?.aborted) stopped.resolve();
    const leave = signal && stopOnAbort(signal, () => stopped.resolve());
    const begun = this.inOrder(async () => {
      if (this.commands++ > 0) return this.recording?.attribution?.enter(call, this.log.startedAt);
      if (this.recording) await this.recording.recorder.setBackground(this.recording, false, isConfined);
      this.recording ??= await CommandRecorder.of(this.place).begin(this.session, this.log, index, isConfined);
      const { recorder, attribution } = this.recording;
      attribution?.enter(call, this.log.startedAt);
      const uncovered = [...this.written].filter((path) => !recorder.covers(path));
      if (uncovered.length === 0 || !attribution) return;
      this.watching = await recordWrites(this.place.root, this.log);
      attribution.watch(uncovered);
      this.watching.watch(uncovered, (paths) => attribution.authorsOf(paths));
    });
    this.isBeginning = await Promise.race([begun.then(() => false), stopped.promise.then(() => true)]);
    leave?.();
  }

  /** With `leavesJobs`, recording goes on until a later command leaves none, or the turn ends. */
  async endCommand(leavesJobs: boolean): Promise<void> {
    const ended = this.inOrder(async () => {
      if (--this.commands > 0) return;
      this.recording?.attribution?.stop();
      await this.watching?.end(false);
      this.watching = undefined;
      if (!leavesJobs || !this.recording) return this.stop();
      await this.recording.recorder.setBackground(this.recording, true, this.hasConfined);
    });
    if (!this.isBeginning) await ended;
  }

  /** Ends the turn. `leavesJobs`: some that it started are still running. */
  async end(leavesJobs: boolean): Promise<void> {
    const ended = this.inOrder(async () => {
      if (this.followsJobs && leavesJobs) this.log.append([{ type: 'jobs' }]);
      if (this.followsJobs) await this.stop();
      if (this.log.isBegun) this.onStored();
    });
    if (!this.isBeginning) await ended;
  }

  private async stop(): Promise<void> {
    const { recording } = this;
    this.recording = undefined;
    await recording?.recorder.end(recording);
  }

  private inOrder(work: () => Promise<void>): Promise<void> {
    this.queue = this.queue.then(work).catch((error) => {
      if (error?.name !== 'AbortError') logFailure(this.log, error);
    });
    return this.queue;
  }
}
