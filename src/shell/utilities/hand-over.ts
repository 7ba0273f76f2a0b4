// Past a size, starting the real program costs less than the time that it saves.
import type { Bytes } from '../bytes.js';
import type { Channel } from '../io/channel.js';
import { createPipe } from '../io/pipe.js';
import { readChunks, write } from '../io/transfer.js';
import { Killed, Task } from '../task.js';
import { descriptorOf, type Inputs } from './inputs.js';
import type { Call } from './utility.js';

export interface HandOver {
  /** Inputs of more bytes than this are large. */
  limit?: number;
  /** The utility prints nothing until its input ends, so a slow pipe may be waited for. */
  readsAll?: boolean;
  /** False to judge by regular files alone. */
  pipes?: boolean;
}

/** How long a pipe's first bytes may be kept from a utility that prints as it reads. */
const PATIENCE_MS = 25;

/**
 * Runs the real program, and returns its status, if there is one and the inputs are large. Otherwise `inputs` is as
 * good as unread. It may read ahead in a pipe, so call it after the last chance of `Unsupported`.
 */
export async function handOverIfLarge(
  inputs: Inputs,
  { limit = 1 << 20, readsAll = false, pipes = true }: HandOver = {},
): Promise<number | undefined> {
  const { call, names } = inputs;
  let size = 0;
  let pipeName: Bytes | undefined;
  for (const name of names) {
    const stats = inputs.stat(name);
    if (stats !== 'pipe' && stats?.isFile()) size += stats.size;
    // Waiting for a later pipe would hold up what comes before it.
    else if (stats && descriptorOf(name) !== undefined && (readsAll || name === names[0])) pipeName ??= name;
  }
  if (size > limit) return call.hasRealProgram() ? call.runRealProgram() : undefined;
  if (!pipes || pipeName === undefined) return undefined;
  const descriptor = descriptorOf(pipeName) as number;
  const source = call.descriptors.get(descriptor) as Channel;
  if (source.isTerminal) return undefined;
  const chunks: Buffer[] = [];
  inputs.readAhead.set(pipeName, chunks);
  const isLarge = await readAhead(call.task, source, chunks, limit - size, readsAll);
  return isLarge && call.hasRealProgram() ? runOnPipe(call, descriptor, source, Buffer.concat(chunks)) : undefined;
}

/** Whether `source` has more than `limit` bytes. */
async function readAhead(task: Task, source: Channel, chunks: Buffer[], limit: number, isPatient: boolean) {
  let timer: NodeJS.Timeout | undefined;
  let isLate = false;
  let wake = () => {};
  try {
    for (let size = 0; size <= limit; ) {
      await task.pace();
      const chunk = takeUnlessFailing(source);
      if (chunk?.length === 0 || (!chunk && isLate)) return false;
      if (chunk) {
        chunks.push(chunk);
        size += chunk.length;
      } else if (isPatient || size === 0) {
        await task.wait(source.readable());
      } else {
        timer ??= setTimeout(() => {
          isLate = true;
          wake();
        }, PATIENCE_MS);
        await task.wait(
          new Promise<void>((resolve, reject) => {
            wake = resolve;
            source.readable().then(resolve, reject);
          }),
        );
      }
    }
    return true;
  } finally {
    clearTimeout(timer);
  }
}

/** The utility meets the failure again, and reports it in its own words. */
function takeUnlessFailing(source: Channel): Buffer | undefined {
  try {
    return source.take();
  } catch {
    return Buffer.alloc(0);
  }
}

/** The program gets a new pipe, which holds what was read and is fed the rest. */
async function runOnPipe(call: Call, descriptor: number, source: Channel, start: Buffer): Promise<number> {
  const { reader, writer } = createPipe(start);
  const descriptors = call.descriptors.copy().set(descriptor, reader);
  const feeder = new Task(call.task);
  const feeding = feed(feeder, source, writer);
  feeding.catch(() => {});
  try {
    const status = await call.runRealProgram({ descriptors });
    feeder.kill();
    await feeding;
    return status;
  } finally {
    feeder.kill();
    feeder.close();
    descriptors.close();
  }
}

async function feed(task: Task, source: Channel, writer: Channel): Promise<void> {
  try {
    for await (const chunk of readChunks(task, source)) await write(task, writer, chunk);
  } catch (error) {
    if (!(error instanceof Killed)) throw error;
  } finally {
    writer.release();
  }
}
