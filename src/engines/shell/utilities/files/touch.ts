// `touch`: creates files and sets their times.

import { closeSync, constants, openSync } from 'node:fs';
import { toFsPath } from '../../../../base/os/byte-path.js';
import { fileSystem, type NewTime, statusIfReachable } from '../../../../base/os/file-system.js';
import { systemErrorCode } from '../../../../base/runtime/errors.js';
import { noteWrite } from '../../../files/shell-activity.js';
import type { Bytes } from '../../bytes.js';
import { type Flags, flagReader } from '../flags.js';
import { Report } from '../output.js';
import { type Call, Unsupported } from '../utility.js';
import { now, parseDate, parseStamp } from './dates.js';
import { masked, restoreMode } from './modes.js';
import { requireOperands, statusOf } from './paths.js';

const readFlags = flagReader('a m c|no-create h|no-dereference f d|date= t= r|reference=');
const { O_WRONLY, O_CREAT, O_NONBLOCK = 0, O_NOCTTY = 0 } = constants;

export async function touch(call: Call): Promise<number> {
  const flags = readFlags(call.args);
  const model = flags.value('r');
  requireOperands(
    call,
    model === undefined || flags.operands.length === 0 ? flags.operands : [...flags.operands, model],
  );
  if (flags.operands.includes('-')) throw new Unsupported('-');
  if (flags.has('t') && (flags.has('d') || flags.has('r'))) throw new Unsupported('-t with -d or -r');
  const report = new Report(call);
  const follows = !flags.has('h');
  let times: NewTime[];
  try {
    times = timesOf(call, flags);
  } catch (error) {
    systemErrorCode(error);
    await report.fail(`failed to get attributes of ${report.name(model as Bytes)}`, error);
    return 1;
  }
  const accessed = flags.has('m') && !flags.has('a') ? 'keep' : times[0];
  const modified = flags.has('a') && !flags.has('m') ? 'keep' : times[1];

  for (const path of flags.operands) {
    const absolute = call.resolve(path);
    const endWrite = noteWrite(absolute, { followsLink: follows });
    const startError = follows && !flags.has('c') ? createIfMissing(call, absolute) : undefined;
    try {
      fileSystem().setTimes(absolute, follows, accessed, modified);
    } catch (error) {
      if (startError) await report.fail(`cannot touch ${report.name(path)}`, startError);
      else if (!flags.has('c') || systemErrorCode(error) !== 'ENOENT')
        await report.fail(`setting times of ${report.name(path)}`, error);
    } finally {
      endWrite();
    }
    await report.maybeYield();
  }
  return report.finish();
}

/** Returns the access time and the modification time to set. */
function timesOf(call: Call, flags: Flags): NewTime[] {
  const [date, stamp, model] = ['d', 't', 'r'].map((name) => flags.value(name));
  if (model !== undefined) {
    const { accessed, modified } = statusOf(call.resolve(model), !flags.has('h'));
    return [accessed, modified].map((time) => (date === undefined ? time : parseDate(call, date, time)));
  }
  if (stamp !== undefined) return Array(2).fill(parseStamp(call, stamp));
  const present = now();
  const time = date === undefined ? present : parseDate(call, date, present);
  return Array(2).fill(time === present ? 'now' : time);
}

/** Creates the file if it is missing. Returns the error to report if the times cannot be set either. */
function createIfMissing(call: Call, absolute: Bytes): unknown {
  try {
    const isNew = call.umask !== undefined && !statusIfReachable(absolute, true);
    closeSync(openSync(toFsPath(absolute), O_WRONLY | O_CREAT | O_NONBLOCK | O_NOCTTY, masked(call, 0o666)));
    if (isNew) restoreMode(call, absolute, 0o666);
    return undefined;
  } catch (error) {
    return ['EISDIR', 'EINVAL', 'EPERM'].includes(systemErrorCode(error)) ? undefined : error;
  }
}
