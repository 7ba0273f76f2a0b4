// Copies files and trees, for `cp` and for `mv` between devices.

import { chmodSync, linkSync, mkdirSync, symlinkSync } from 'node:fs';
import { toFsPath } from '../../../../../base/os/byte-path.js';
import { linkTarget } from '../../../../../base/os/canonical-path.js';
import { type Entry, fileSystem, Kind, type Status, statusIfReachable } from '../../../../../base/os/file-system.js';
import { systemErrorCode } from '../../../../../base/runtime/errors.js';
import { systemError } from '../../../../../base/runtime/system-error.js';
import { whileWriting } from '../../../../files/shell-activity.js';
import type { Report } from '../../output.js';
import { byInode, readChildren, sortInPlace } from '../listing.js';
import { masked, restoreMode, setFreshMode } from '../modes.js';
import { statusOf } from '../paths.js';
import { copyFile, type Property, preserve } from './file-copy.js';
import {
  checkOverwrite,
  type ExistingFile,
  type FilePath,
  FileSet,
  identityOf,
  inside,
  type Overwriting,
  statOperand,
} from './targets.js';

export interface CopyRules extends Overwriting {
  isRecursive: boolean;
  follows: 'all' | 'operands' | 'none';
  kept: ReadonlySet<Property>;
  isForced: boolean;
  isVerbose: boolean;
}

/** The copying of one operand. */
interface CopyState {
  source: FilePath;
  target: FilePath;
  /** The identities of the source folders that are being read. */
  ancestors: Set<string>;
  /** Meeting this folder as a source means that the copy lies inside what is copied. */
  firstMade?: string;
  isStopped?: boolean;
}

export class Copier {
  private readonly report: Report;
  private readonly rules: CopyRules;
  private readonly sources = new FileSet();
  private readonly made = new FileSet();
  /** For each file that may be met again under another name, its first copy. */
  private readonly copies = new Map<string, FilePath>();

  constructor(report: Report, rules: CopyRules) {
    this.report = report;
    this.rules = rules;
  }

  /** Copies one operand, and returns whether all of it was copied. */
  copy(source: FilePath, target: FilePath): Promise<boolean> {
    return this.copyEntry(source, target, { source, target, ancestors: new Set() });
  }

  private async copyEntry(file: FilePath, target: FilePath, state: CopyState, isInNewFolder = false): Promise<boolean> {
    const { report, rules } = this;
    const isOperand = file === state.source;
    const follows = rules.follows === 'all' || (rules.follows === 'operands' && isOperand);
    let source: ExistingFile;
    try {
      const status = statOperand(report.call, file.absolute, follows);
      if (!status) throw systemError('ENOENT');
      source = { path: file.path, absolute: file.absolute, status };
    } catch (error) {
      return report.fail(`cannot stat ${report.name(file.path)}`, error);
    }
    const { kind } = source.status;
    const isFolder = kind === Kind.Folder;
    if (isFolder && !rules.isRecursive)
      return report.fail(`-r not specified; omitting directory ${report.name(file.path)}`);
    const isMove = rules.replaces === 'by moving';
    // `mv` skips this check: the earlier copy may have failed, and the source would then be removed.
    if (isOperand && !isMove && this.sources.has(file.path, source.status)) {
      const what = isFolder ? 'directory' : 'file';
      await report.warn(`warning: source ${what} ${report.name(file.path)} specified more than once`);
      return true;
    }
    if (isOperand && !isFolder) this.sources.add(file.path, source.status);

    const hasContent = kind === Kind.File || (!rules.isRecursive && kind !== Kind.Link);
    const old = isInNewFolder ? undefined : await this.clearWay(source, target, hasContent, isOperand);
    if (typeof old === 'boolean') return old;
    if (isOperand) this.sources.add(file.path, source.status);
    if (isFolder) return this.copyFolder(source, target, old, state);

    const mayRecur = rules.kept.has('links') && (source.status.links > 1 || follows);
    // Moving a file's other names away lowers its count of links.
    const firstCopy = mayRecur || isMove ? this.copies.get(identityOf(source.status)) : undefined;
    if (!isMove || !firstCopy) this.tell(source, target);
    const isCopied =
      hasContent && !firstCopy
        ? await this.copyContent(source, target, old)
        : await this.recreate(source, target, old, firstCopy);
    if (!isCopied) return false;
    if (mayRecur && !firstCopy) this.copies.set(identityOf(source.status), target);
    if (isOperand) this.made.add(target.path, statusIfReachable(target.absolute, false));
    const wentThroughStream = old !== undefined && old.kind !== Kind.File;
    return firstCopy !== undefined || wentThroughStream || preserve(report, source, target, rules.kept);
  }

  /** Prepares the target. Returns what is there if the copy may go ahead, or else whether skipping it succeeds. */
  private async clearWay(
    source: ExistingFile,
    target: FilePath,
    hasContent: boolean,
    isOperand: boolean,
  ): Promise<Status | undefined | boolean> {
    const { report, rules } = this;
    let status: Status | undefined;
    try {
      status = statOperand(report.call, target.absolute, hasContent && !rules.replaces);
    } catch (error) {
      if (!rules.isForced || systemErrorCode(error) !== 'ELOOP')
        return report.fail(`cannot stat ${report.name(target.path)}`, error);
      status = statusIfReachable(target.absolute, false);
    }
    if (!status) return undefined;
    const verdict = await checkOverwrite(
      report,
      source,
      { ...target, status },
      rules,
      isOperand ? this.made : undefined,
    );
    if (verdict !== 'go on') return verdict;
    if (status.kind === Kind.Folder) return status;
    const isShared = rules.kept.has('links') && status.links > 1;
    if (hasContent && !rules.replaces && !isShared) {
      if (!isOperand || !this.made.has(target.path, statusIfReachable(target.absolute, false))) return status;
      return report.fail(
        `will not copy ${report.name(source.path)} through just-created symlink ${report.name(target.path)}`,
      );
    }
    try {
      fileSystem().remove(target.absolute, false);
    } catch (error) {
      return report.fail(`cannot remove ${report.name(target.path)}`, error);
    }
    this.tellRemoved(target);
    return undefined;
  }

  private copyContent(source: ExistingFile, target: FilePath, old: Status | undefined): Promise<boolean> {
    const { kept, isForced } = this.rules;
    // Nobody else may open it before it has its owner.
    const mode = source.status.mode & (kept.has('ownership') && kept.has('mode') ? 0o700 : 0o777);
    const copy = () =>
      copyFile(this.report, { source, target, old, mode, isForced, onRemoved: () => this.tellRemoved(target) });
    // What is there may be a link, or have other names.
    return old ? whileWriting(target.absolute, copy, { followsLink: true }) : copy();
  }

  /** Makes a link or a special file. */
  private async recreate(
    source: ExistingFile,
    target: FilePath,
    old: Status | undefined,
    firstCopy: FilePath | undefined,
  ): Promise<boolean> {
    const { report } = this;
    const { kind, mode } = source.status;
    try {
      if (old) fileSystem().remove(target.absolute, false);
      if (firstCopy) linkSync(toFsPath(firstCopy.absolute), toFsPath(target.absolute));
      else if (kind === Kind.Link) symlinkSync(toFsPath(linkTarget(source.absolute)), toFsPath(target.absolute));
      else {
        fileSystem().makeNode(target.absolute, { ...source.status, mode: masked(report.call, mode) });
        restoreMode(report.call, target.absolute, mode);
      }
      return true;
    } catch (error) {
      const name = report.name(target.path);
      if (firstCopy) return report.fail(`cannot create hard link ${name} to ${report.name(firstCopy.path)}`, error);
      const what = kind === Kind.Link ? 'symbolic link' : kind === Kind.Fifo ? 'fifo' : 'special file';
      return report.fail(`cannot create ${what} ${name}`, error);
    }
  }

  private async copyFolder(
    source: ExistingFile,
    target: FilePath,
    old: Status | undefined,
    state: CopyState,
  ): Promise<boolean> {
    const { report, rules } = this;
    const identity = identityOf(source.status);
    if (identity === state.firstMade) {
      state.isStopped = true;
      const [from, to] = [state.source, state.target].map(({ path }) => report.name(path));
      return report.fail(`cannot copy a directory, ${from}, into itself, ${to}`);
    }
    if (state.ancestors.has(identity))
      return report.fail(`cannot copy cyclic symbolic link ${report.name(source.path)}`);
    // Its owner must be able to fill it.
    const mode = masked(report.call, source.status.mode & 0o1777);
    if (!old) {
      try {
        mkdirSync(toFsPath(target.absolute), mode | 0o700);
        if (report.call.umask !== undefined) setFreshMode(target.absolute, mode | 0o700);
        state.firstMade ??= identityOf(statusOf(target.absolute, true));
      } catch (error) {
        return report.fail(`cannot create directory ${report.name(target.path)}`, error);
      }
      if (rules.replaces !== 'by moving') this.tell(source, target);
      else if (rules.isVerbose) report.add(`created directory ${report.name(target.path)}\n`);
    }
    state.ancestors.add(identity);
    const isFilled = await this.copyChildren(source, target, state, !old);
    state.ancestors.delete(identity);
    try {
      const lent = old ? 0 : 0o700 & ~mode;
      if (lent) chmodSync(toFsPath(target.absolute), statusOf(target.absolute, true).mode & ~lent);
    } catch (error) {
      return report.fail(`preserving permissions for ${report.name(target.path)}`, error);
    }
    return (await preserve(report, source, target, rules.kept)) && isFilled;
  }

  private async copyChildren(source: FilePath, target: FilePath, state: CopyState, isNew: boolean): Promise<boolean> {
    const { report } = this;
    let entries: Entry[];
    try {
      const folder = fileSystem().openFolder(source.absolute, true);
      entries = await readChildren(report.call.task, folder).finally(() => folder.close());
    } catch (error) {
      return report.fail(`cannot access ${report.name(source.path)}`, error);
    }
    await sortInPlace(report.call.task, entries, byInode);
    let isWhole = true;
    for (const { name } of entries) {
      if (!(await this.copyEntry(inside(source, name), inside(target, name), state, isNew))) isWhole = false;
      if (state.isStopped) break;
      await report.maybeYield();
    }
    return isWhole;
  }

  private tell(source: FilePath, target: FilePath): void {
    const { report, rules } = this;
    const verb = rules.replaces === 'by moving' ? 'copied ' : '';
    if (rules.isVerbose) report.add(`${verb}${report.name(source.path)} -> ${report.name(target.path)}\n`);
  }

  private tellRemoved({ path }: FilePath): void {
    if (this.rules.isVerbose) this.report.add(`removed ${this.report.name(path)}\n`);
  }
}
