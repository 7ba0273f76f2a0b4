// Opens a path as a channel: a file, a device, a FIFO, or a descriptor of the shell such as /dev/stdin.

import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  lstatSync,
  openSync,
  type Stats,
  statSync,
} from 'node:fs';
import { devNull } from 'node:os';
import { isatty } from 'node:tty';
import { toFsPath } from '../../../base/os/byte-path.js';
import { descriptorNamedBy, descriptorReachedBy, pathToReopen } from '../../../base/os/own-process.js';
import { NULL_DEVICE } from '../../../base/os/paths.js';
import { HAS_DEVICE_STREAMS, SIGNAL_NUMBERS } from '../../../base/os/platform.js';
import { processSystem, retryLater } from '../../../base/os/processes/system.js';
import { WorkingFolder } from '../../../base/os/working-folder.js';
import { systemErrorCode } from '../../../base/runtime/errors.js';
import { systemError } from '../../../base/runtime/system-error.js';
import { noteWrite } from '../../files/shell-activity.js';
import type { Bytes } from '../bytes.js';
import { ProgramGroup } from '../programs/program-group.js';
import type { Task } from '../task.js';
import { type Channel, CountedChannel, Descriptors, NO_BYTES, readChunk } from './channel.js';
import { FileChannel } from './file-channel.js';
import { createPipe } from './pipe.js';
import { StreamChannel } from './stream-channel.js';

const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_APPEND, O_EXCL } = constants;

const MODES = {
  read: { access: O_RDONLY, flags: 0, nullAccess: 'r' },
  write: { access: O_WRONLY, flags: O_CREAT | O_TRUNC, nullAccess: 'w' },
  append: { access: O_WRONLY, flags: O_CREAT | O_APPEND, nullAccess: 'w' },
  readWrite: { access: O_RDWR, flags: O_CREAT, nullAccess: 'r+' },
  noClobber: { access: O_WRONLY, flags: O_CREAT | O_EXCL, nullAccess: 'w' },
} as const;

export type OpenMode = keyof typeof MODES;

export interface OpenContext {
  task: Task;
  descriptors: Descriptors;
  umask: number | undefined;
  /** The embedding process's terminal is the script's too, so /dev/tty opens. */
  attached?: boolean;
}

const IF_PRESENT = { throwIfNoEntry: false };
const ENDS_IN_NUMBER = /\/\d+$/;

/** Opens an absolute path. Throws as `node:fs` does. */
export async function openChannel(path: Bytes, mode: OpenMode, context: OpenContext): Promise<Channel> {
  if (path === NULL_DEVICE) return new NullChannel(MODES[mode].nullAccess);
  if (path === '/dev/tty' && !context.attached) throw systemError('ENXIO');
  const named = descriptorNamedBy(path);
  if (named !== undefined) return openDescriptor(named, mode, context);

  let stats = lstatSync(toFsPath(path), IF_PRESENT);
  if (stats?.isSymbolicLink() || (!stats?.isFile() && ENDS_IN_NUMBER.test(path))) {
    const reached = descriptorReachedBy(path);
    if (reached !== undefined) return openDescriptor(reached, mode, context);
    stats = statSync(toFsPath(path), IF_PRESENT);
  }
  if (stats?.isFIFO()) return openFifo(path, MODES[mode].access, context.task);
  if (stats?.isCharacterDevice() && HAS_DEVICE_STREAMS) return openDevice(path, stats, mode, context);
  if (mode === 'noClobber' && stats && !stats.isFile()) return openFile(path, 'write', undefined);
  return openFile(path, mode, stats ? undefined : context.umask);
}

function openDescriptor(descriptor: number, mode: OpenMode, { descriptors }: OpenContext): Channel {
  const channel = descriptors.get(descriptor);
  if (!channel) throw systemError('ENOENT');
  if (channel instanceof NullChannel) return new NullChannel(MODES[mode].nullAccess);
  const path = channel instanceof FileChannel && pathToReopen(channel.fd);
  return path ? openFile(path, mode, undefined) : channel.hold();
}

function openDevice(path: Bytes, stats: Stats, mode: OpenMode, { attached }: OpenContext): Channel {
  if (!attached && stats.rdev === statSync('/dev/tty', IF_PRESENT)?.rdev) throw systemError('ENXIO');
  return new StreamChannel(processSystem().openStream(path, MODES[mode].access));
}

/** Opens a regular file. `umask` is given only if the file does not exist yet. */
function openFile(path: Bytes, mode: OpenMode, umask: number | undefined): Channel {
  const permissions = 0o666 & ~(umask ?? 0);
  const open = () => openSync(toFsPath(path), MODES[mode].access | MODES[mode].flags, permissions);
  if (mode === 'read') return new FileChannel(open(), { isPrivate: true });
  const onClose = noteWrite(path, { followsLink: true });
  let fd: number;
  try {
    fd = open();
  } catch (error) {
    onClose();
    throw error;
  }
  try {
    // The process's own umask was applied too, so the mode is set again.
    if (umask !== undefined) fchmodSync(fd, permissions);
  } catch {
    // Not every file system has permissions.
  }
  return new FileChannel(fd, { onClose });
}

export function emptyInput(): Channel {
  return new NullChannel('r');
}

/** Wraps one of this process's own descriptors, which the channel never closes. */
export function channelOfDescriptor(fd: number): Channel {
  const stats = fstatSync(fd);
  const canWait = stats.isFIFO() || stats.isSocket() || isatty(fd);
  return canWait ? new StreamChannel(processSystem().borrowStream(fd)) : new FileChannel(fd, { borrowed: true });
}

/** The channel for /dev/null. The device is opened only if a program needs it. */
export class NullChannel extends CountedChannel {
  private readonly access: 'r' | 'w' | 'r+';
  private fd: number | undefined;

  constructor(access: NullChannel['access']) {
    super();
    this.access = access;
  }

  override take(): Buffer | undefined {
    return this.access === 'w' ? super.take() : NO_BYTES;
  }

  override takeThrough(): Buffer | undefined {
    return this.take();
  }

  override put(bytes: Buffer): Promise<void> | undefined {
    return this.access === 'r' ? super.put(bytes) : undefined;
  }

  override stat(): Stats {
    return fstatSync(this.descriptorForProgram());
  }

  descriptorForProgram(): number {
    this.fd ??= openSync(devNull, this.access);
    return this.fd;
  }

  protected close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }
}

/** Opens a FIFO and waits for its other side. A blocked thread could not be cancelled, so none is used. */
export async function openFifo(path: Bytes, access: number, task: Task): Promise<Channel> {
  // Its folder may be renamed during the wait.
  const slash = path.lastIndexOf('/') + 1;
  const folder = WorkingFolder.enter(path.slice(0, slash));
  const name = path.slice(slash);
  const open = () => new StreamChannel(processSystem().openStream(`${folder.path}/${name}`, access));
  try {
    return await (access === constants.O_RDONLY
      ? onceWriterCame(`${folder.path}/${name}`, task, open)
      : onceReaderCame(task, open));
  } finally {
    folder.release();
  }
}

async function onceReaderCame(task: Task, open: () => Channel): Promise<Channel> {
  for (const since = performance.now(); ; ) {
    try {
      return open();
    } catch (error) {
      if (systemErrorCode(error) !== 'ENXIO') throw error;
    }
    await task.wait(new Promise<void>((resolve) => retryLater(since, resolve)));
  }
}

/** Waits for a writer. Only a blocking `open` sees one without reading, so a small program does that. */
async function onceWriterCame(path: Bytes, task: Task, open: () => Channel): Promise<Channel> {
  accessSync(toFsPath(path), constants.R_OK);
  const [request, reply] = [createPipe(), createPipe()];
  const descriptors = new Descriptors().set(0, request.reader).set(1, reply.writer);
  try {
    const opener = await new ProgramGroup()
      .start({
        path: '/bin/sh',
        argv: ['sh', '-c', 'exec 3<"$0" && echo && read done', path],
        environment: new Map(),
        cwd: '/',
        descriptors,
        attached: true,
      })
      .finally(() => descriptors.close());
    let channel: Channel | undefined;
    try {
      await readChunk(task, reply.reader);
      channel = open();
    } finally {
      opener.signal(SIGNAL_NUMBERS.SIGKILL);
      await opener.exited;
    }
    return channel;
  } finally {
    request.writer.release();
    reply.reader.release();
  }
}
