// Past a size, starting the real program costs less than the time that it saves.
import { type Stats, statSync } from 'node:fs';
import { toFsPath } from '../../os/byte-path.js';
import type { Bytes } from '../bytes.js';
import type { Inputs } from './inputs.js';

export interface HandOver {
  /** Inputs of more bytes than this are large. */
  limit?: number;
  /** The utility prints nothing until its input ends, so a slow pipe may be waited for. */
  readsAll?: boolean;
}

const DESCRIPTOR_PATH = /^\/(?:dev|proc\/self)\/fd\/(\d+)$/;

/**
 * Runs the real program, and returns its status, if there is one and the inputs are large. Otherwise `inputs` is as
 * good as unread. It may read ahead in a pipe, so call it after the last chance of `Unsupported`.
 */
export async function handOverIfLarge(inputs: Inputs, { limit = 1 << 20 }: HandOver = {}): Promise<number | undefined> {
  const { call } = inputs;
  let size = 0;
  for (const name of inputs.names) {
    const stats = statsOf(inputs, name);
    if (stats?.isFile()) size += stats.size;
  }
  return size > limit && call.hasRealProgram() ? call.runRealProgram() : undefined;
}

function descriptorOf(name: Bytes): number | undefined {
  if (name === '-' || name === '/dev/stdin') return 0;
  const match = DESCRIPTOR_PATH.exec(name);
  return match ? Number(match[1]) : undefined;
}

function statsOf({ call }: Inputs, name: Bytes): Stats | undefined {
  const descriptor = descriptorOf(name);
  try {
    return descriptor === undefined ? statSync(toFsPath(call.resolve(name))) : call.descriptors.get(descriptor)?.stat();
  } catch {
    // Opening it reports the failure.
    return undefined;
  }
}
