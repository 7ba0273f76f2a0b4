// `mkdir` and `mktemp`, which create folders and files under the shell's own umask.

import { randomInt } from 'node:crypto';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { toBytePath, toFsPath } from '../../../../base/os/byte-path.js';
import { fileSystem, Kind, statusIfReachable } from '../../../../base/os/file-system.js';
import { withSlashes } from '../../../../base/os/paths.js';
import { defaultTemporaryFolder } from '../../../../base/os/platform.js';
import { systemErrorCode } from '../../../../base/runtime/errors.js';
import { systemError } from '../../../../base/runtime/system-error.js';
import { noteWrite, whileWriting } from '../../../files/shell-activity.js';
import type { Bytes } from '../../bytes.js';
import { errorText } from '../../errors.js';
import { type Flags, flagReader } from '../flags.js';
import { Report } from '../output.js';
import { quotedValue } from '../quoting.js';
import { type Call, Unsupported } from '../utility.js';
import { makeFolder, masked, restoreMode, setFreshMode } from './modes.js';
import { joined, parentOf, refuseOwnProcess, requireOperands } from './paths.js';

const readMkdirFlags = flagReader('p|parents v|verbose m|mode=');

export async function mkdir(call: Call): Promise<number> {
  const flags = readMkdirFlags(call.args);
  requireOperands(call, flags.operands);
  const mode = flags.value('m');
  if (mode !== undefined && !/^[01]?[0-7]{1,3}$/.test(mode)) throw new Unsupported(`-m ${mode}`);
  const report = new Report(call);
  const isFolder = (path: Bytes): boolean => statusIfReachable(call.resolve(path), true)?.kind === Kind.Folder;

  async function make(path: Bytes, isAncestor: boolean): Promise<boolean> {
    if (flags.has('p') && isFolder(path)) return true;
    const absolute = call.resolve(path);
    // Its owner must be able to make the next level.
    const ancestorMode = call.umask === undefined ? undefined : masked(call, 0o777) | 0o300;
    const exactMode = isAncestor ? ancestorMode : mode && Number.parseInt(mode, 8);
    const endWrite = noteWrite(absolute);
    try {
      if (isAncestor && fileSystem().status(absolute, true) && !isFolder(path)) throw systemError('ENOTDIR');
      if (typeof exactMode === 'number') {
        mkdirSync(toFsPath(absolute), exactMode);
        setFreshMode(absolute, exactMode);
      } else makeFolder(call, absolute, 0o777);
    } catch (error) {
      // Another program may have made it meanwhile.
      if (flags.has('p') && isFolder(path)) return true;
      const name = quotedValue(call, path);
      try {
        if (flags.has('p') && systemErrorCode(error) === 'EEXIST') fileSystem().status(absolute, true);
      } catch (cause) {
        if (systemErrorCode(cause) !== 'ENOTDIR') return report.fail(`cannot stat ${name}`, cause);
      }
      return report.fail(`cannot create directory ${name}`, error);
    } finally {
      endWrite();
    }
    if (flags.has('v')) report.add(`mkdir: created directory ${report.name(path)}\n`);
    return true;
  }

  async function makeAncestors(path: Bytes): Promise<boolean> {
    if (isFolder(parentOf(path))) return true;
    for (const { index } of withSlashes(path).matchAll(/(?<=[^/])\/+(?=[^/])/g)) {
      if (!(await make(path.slice(0, index), true))) return false;
    }
    return true;
  }

  for (const path of flags.operands) {
    if (!flags.has('p') || (await makeAncestors(path))) await make(path, false);
    await report.maybeYield();
  }
  return report.finish();
}

const readMktempFlags = flagReader('d|directory u|dry-run q|quiet t p= tmpdir=? suffix=');

const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
const MAX_ATTEMPTS = 62 ** 3;

export async function mktemp(call: Call): Promise<number> {
  const flags = readMktempFlags(call.args);
  const { head, blanks, tail } = templateOf(call, flags);
  refuseOwnProcess(call, [head]);
  const kind = flags.has('d') ? Kind.Folder : Kind.File;
  for (let attempt = 1; ; attempt++) {
    const path = head + blanks.replace(/X/g, () => LETTERS[randomInt(LETTERS.length)]) + tail;
    const absolute = call.resolve(path);
    try {
      if (!flags.has('u')) await whileWriting(absolute, () => create(call, absolute, kind));
      else if (fileSystem().status(absolute, false)) throw systemError('EEXIST');
    } catch (error) {
      await call.task.maybeYield();
      if (systemErrorCode(error) === 'EEXIST' && attempt < MAX_ATTEMPTS) continue;
      const what = `${flags.has('d') ? 'directory' : 'file'} via template ${quotedValue(call, head + blanks + tail)}`;
      if (!flags.has('q')) await call.warn(`failed to create ${what}: ${errorText(error)}`);
      return 1;
    }
    await call.write(`${path}\n`);
    return 0;
  }
}

function create(call: Call, absolute: Bytes, kind: Kind): void {
  if (kind === Kind.Folder) {
    makeFolder(call, absolute, 0o700);
  } else {
    closeSync(openSync(toFsPath(absolute), 'wx', masked(call, 0o600)));
    restoreMode(call, absolute, 0o600);
  }
}

function templateOf(call: Call, flags: Flags): { head: Bytes; blanks: Bytes; tail: Bytes } {
  const [template = 'tmp.XXXXXXXXXX', ...others] = flags.operands;
  const end = template.lastIndexOf('X') + 1;
  let start = end;
  while (template[start - 1] === 'X') start--;
  const tail = template.slice(end) + (flags.value('suffix') ?? '');
  const given = flags.list.findLast(({ name }) => name === 'p' || name === 'tmpdir');
  const isInFolder = given !== undefined || flags.has('t') || flags.operands.length === 0;
  const isBad =
    end - start < 3 ||
    tail.includes('/') ||
    (flags.has('suffix') && end < template.length) ||
    (flags.has('t') ? template.includes('/') : isInFolder && template.startsWith('/'));
  if (isBad || others.length > 0) throw new Unsupported(`the template ${flags.operands.join(' ')}`);
  const preferred = flags.has('t') ? call.variable('TMPDIR') || given?.value : given?.value || call.variable('TMPDIR');
  const folder = preferred || toBytePath(defaultTemporaryFolder());
  const head = template.slice(0, start);
  return { head: isInFolder ? joined(folder, head) : head, blanks: template.slice(start, end), tail };
}
