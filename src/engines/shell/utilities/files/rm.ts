// `rm`, and the removal of trees that `mv` uses too.

import { parse } from 'node:path';
import {
  type Entry,
  type FolderHandle,
  fileSystem,
  isSameFile,
  Kind,
  type LookupBase,
  type Status,
} from '../../../../base/os/file-system.js';
import { nativePath } from '../../../../base/os/paths.js';
import { systemErrorCode } from '../../../../base/runtime/errors.js';
import { systemError } from '../../../../base/runtime/system-error.js';
import { whileWriting } from '../../../files/shell-activity.js';
import type { Bytes } from '../../bytes.js';
import { flagReader } from '../flags.js';
import { Report } from '../output.js';
import { type Call, Unsupported } from '../utility.js';
import { isEmptyFolder, openLevel, readInWalkOrder } from './listing.js';
import { asPrefix, isDots, lastName, requireOperands, statusOf } from './paths.js';

const readFlags = flagReader('r|R|recursive f|force d|dir v|verbose preserve-root');

export async function rm(call: Call): Promise<number> {
  const flags = readFlags(call.args);
  if (flags.has('f') && flags.operands.length === 0) return 0;
  requireOperands(call, flags.operands);
  if (!flags.has('f') && call.descriptors.get(0)?.isTerminal) throw new Unsupported('asking at a terminal');
  const report = new Report(call);
  const removal = new Removal(report, {
    folders: flags.has('r') ? 'all' : flags.has('d') ? 'empty' : 'none',
    ignoresMissing: flags.has('f'),
    isVerbose: flags.has('v'),
  });
  for (const operand of flags.operands) {
    await whileWriting(call.resolve(operand), () => removal.remove(operand));
    await report.maybeYield();
  }
  return report.finish();
}

interface RemovalRules {
  folders: 'none' | 'empty' | 'all';
  ignoresMissing: boolean;
  isVerbose: boolean;
}

/** Returns why `rm -r` refuses a folder, or undefined if it does not. */
export function protectionOf(path: Bytes, status: Status): 'dots' | 'root' | undefined {
  if (isDots(lastName(path))) return 'dots';
  // On Windows each drive has a root.
  const root = parse(nativePath(path)).root || '/';
  return isSameFile(status, statusOf(root, true)) ? 'root' : undefined;
}

/** Works from one open folder to the next, so that a link put in a folder's place is not followed. */
export class Removal {
  private readonly report: Report;
  private readonly rules: RemovalRules;

  constructor(report: Report, rules: RemovalRules) {
    this.report = report;
    this.rules = rules;
  }

  /** Removes one operand, and returns whether it is gone. */
  async remove(operand: Bytes): Promise<boolean> {
    const { report, rules } = this;
    const path = operand.length > 2 ? operand.replace(/(?<!\/)\/\/+$/, '/') : operand;
    const absolute = report.call.resolve(path);
    let status: Status | undefined;
    try {
      status = fileSystem().status(absolute, false);
      if (!status) return rules.ignoresMissing || this.unlink(fileSystem(), absolute, path, false);
      if (status.kind === Kind.Folder && rules.folders === 'none') throw systemError('EISDIR');
      if (status.kind === Kind.Folder && rules.folders === 'empty' && !isEmptyFolder(fileSystem(), absolute)) {
        throw systemError('ENOTEMPTY');
      }
    } catch (error) {
      return this.failed(path, error);
    }
    if (status.kind !== Kind.Folder) return this.unlink(fileSystem(), absolute, path, false);
    const protection = protectionOf(path, status);
    if (protection) return this.refuse(path, protection);
    if (rules.folders === 'empty') return this.unlink(fileSystem(), absolute, path, true);
    return this.removeTree(fileSystem(), absolute, path, 0);
  }

  private async refuse(path: Bytes, protection: 'dots' | 'root'): Promise<false> {
    const { report } = this;
    const name = report.name(path);
    if (protection === 'dots') return report.fail(`refusing to remove '.' or '..' directory: skipping ${name}`);
    await report.fail(`it is dangerous to operate recursively on ${name}${path === '/' ? '' : " (same as '/')"}`);
    return report.fail('use --no-preserve-root to override this failsafe');
  }

  private async removeTree(base: LookupBase, name: Bytes, path: Bytes, depth: number): Promise<boolean> {
    const { report } = this;
    let folder: FolderHandle | undefined;
    let isEmptied = true;
    try {
      let entries: Entry[];
      try {
        folder = openLevel(base, name, false, depth);
        entries = await readInWalkOrder(report.call.task, folder);
      } catch (error) {
        systemErrorCode(error);
        // One that cannot be read may yet be empty.
        return await this.unlink(base, name, path, true, error);
      }
      const prefix = asPrefix(path);
      for (const { name, kind } of entries) {
        const isGone =
          kind === Kind.Folder
            ? this.removeTree(folder, name, prefix + name, depth + 1)
            : this.unlink(folder, name, prefix + name, false);
        if (isGone !== true && !(await isGone)) isEmptied = false;
        await report.maybeYield();
      }
    } finally {
      folder?.close();
    }
    return isEmptied && this.unlink(base, name, path, true);
  }

  private unlink(
    base: LookupBase,
    name: Bytes,
    path: Bytes,
    isFolder: boolean,
    cause?: unknown,
  ): true | Promise<false> {
    try {
      base.remove(name, isFolder);
    } catch (error) {
      return this.failed(path, cause && systemErrorCode(error) === 'ENOTEMPTY' ? cause : error);
    }
    if (this.rules.isVerbose) this.report.add(`removed ${isFolder ? 'directory ' : ''}${this.report.name(path)}\n`);
    return true;
  }

  private failed(path: Bytes, error: unknown): true | Promise<false> {
    if (this.rules.ignoresMissing && ['ENOENT', 'ENOTDIR', 'EINVAL'].includes(systemErrorCode(error))) return true;
    return this.report.fail(`cannot remove ${this.report.name(path)}`, error);
  }
}
