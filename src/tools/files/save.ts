// What the tools that write share: their queue, the check that a file may be written, and making a new file.
import { accessSync, constants, lstatSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Draft, newDraftName } from '../../base/os/atomic-write.js';
import { toBytePath, toFsPath } from '../../base/os/byte-path.js';
import { fileSystem } from '../../base/os/file-system.js';
import { overlap, withSlashes } from '../../base/os/paths.js';
import { quoted, systemErrorCode, UnderpinError } from '../../base/runtime/errors.js';
import { describeSystemError } from '../../base/runtime/system-error.js';
import type { Replacement } from '../../engines/files/replace-files.js';
import type { ToolContext } from '../tool.js';

/** The writes that run or wait, among all the toolboxes of this process. */
const turns = new Set<{ path: string; done: Promise<unknown> }>();

/** Runs `work` after the earlier writes to `path`, to what is in it, and to a folder around it. */
export async function queueWrite<T>(path: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const earlier = [...turns].filter((turn) => overlap(path, turn.path));
  const done = new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason));
    Promise.allSettled(earlier.map((turn) => turn.done)).then(resolve);
  }).then(work);
  const turn = { path, done };
  turns.add(turn);
  try {
    return await done;
  } finally {
    turns.delete(turn);
  }
}

/** Throws if the file may not be written. A read-only file is refused for root too, since its mode says what its owner wants. */
export function checkWritable({ path, location }: Pick<Replacement, 'path' | 'location'>): void {
  try {
    if ((statSync(toFsPath(location)).mode & 0o222) === 0)
      throw new UnderpinError('UNWRITABLE', `${quoted(path)} is read-only, so nothing was written.`);
    accessSync(toFsPath(location), constants.W_OK);
  } catch (error) {
    throw unwritable(path, systemErrorCode(error));
  }
}

/** Describes a change of the call's file for `replaceFiles`. Throws if the file may not be written. */
export function replacementOf({ target, path }: ToolContext, before: Buffer, after: Buffer): Replacement {
  const replacement = { path, location: toBytePath(withSlashes(target)), before, after };
  checkWritable(replacement);
  return replacement;
}

export function exists({ target, path }: ToolContext): boolean {
  try {
    lstatSync(target);
    return true;
  } catch (error) {
    const code = systemErrorCode(error);
    if (code === 'ENOENT') return false;
    throw unwritable(path, code);
  }
}

/** Creates the call's file with its folders. It never replaces a file that another program has made meanwhile. */
export async function createFile(call: ToolContext, content: Buffer): Promise<void> {
  const { target, path, signal } = call;
  const draftPath = join(dirname(target), newDraftName());
  let draft: Draft | undefined;
  signal.throwIfAborted();
  try {
    mkdirSync(dirname(target), { recursive: true });
    draft = new Draft(draftPath, 0o666);
    await draft.append(content);
    await draft.sync();
    draft.finish();
    signal.throwIfAborted();
    fileSystem().renameWithoutReplacing(toBytePath(draftPath), toBytePath(target));
  } catch (error) {
    const code = systemErrorCode(error);
    if (draft && code === 'EEXIST')
      throw new UnderpinError('CONFLICT', `Another program has just made ${quoted(path)}. Read it first.`);
    throw unwritable(path, code);
  } finally {
    draft?.discard();
  }
}

function unwritable(path: string, code: string): UnderpinError {
  const reason = code === 'ENOTDIR' ? 'a folder in its path is a file' : describeSystemError(code);
  return new UnderpinError('UNWRITABLE', `${quoted(path)} cannot be written: ${reason}.`);
}
