// `cp`, which turns its flags into rules for the copier, and `mv`, which uses the copier between devices.

import { newDraftName, renameRetrying } from '../../../../../base/os/atomic-write.js';
import { toFsPath } from '../../../../../base/os/byte-path.js';
import { fileSystem, Kind, type Status, statusIfReachable } from '../../../../../base/os/file-system.js';
import { descriptorNamedBy } from '../../../../../base/os/own-process.js';
import { systemErrorCode } from '../../../../../base/runtime/errors.js';
import { whileWriting } from '../../../../files/shell-activity.js';
import type { Bytes } from '../../../bytes.js';
import { flagReader } from '../../flags.js';
import { Report } from '../../output.js';
import { type Call, Unsupported } from '../../utility.js';
import { joined, parentOf, refuseOwnProcess, statusOf } from '../paths.js';
import { Removal } from '../rm.js';
import { Copier, type CopyRules } from './copier.js';
import { PROPERTIES, type Property } from './file-copy.js';
import {
  checkOverwrite,
  type ExistingFile,
  type FilePath,
  FileSet,
  isRespelling,
  pairsOf,
  TARGET_FLAGS,
} from './targets.js';

const readCpFlags = flagReader(`
  ${TARGET_FLAGS} r|R|recursive a|archive p preserve=? d P|no-dereference L|dereference H f|force n|no-clobber
  u|update v|verbose remove-destination`);

const FOLLOWING: Record<string, CopyRules['follows']> = { a: 'none', d: 'none', P: 'none', L: 'all', H: 'operands' };
const USUAL_PROPERTIES = 'mode,ownership,timestamps';
const PRESERVING: Record<string, Bytes> = { a: 'all', d: 'links', p: USUAL_PROPERTIES, preserve: USUAL_PROPERTIES };

export async function cp(call: Call): Promise<number> {
  const flags = readCpFlags(call.args);
  const isDescriptor = (path: Bytes): boolean => descriptorNamedBy(call.resolve(path)) !== undefined;
  const named = flags.list.length === 0 ? flags.operands.filter((path) => !isDescriptor(path)) : flags.operands;
  refuseOwnProcess(call, [...named, flags.value('t') ?? '']);
  const isRecursive = flags.has('r') || flags.has('a');
  const kept = flags.list.flatMap(({ name, value }) =>
    PRESERVING[name] ? propertiesIn(value ?? PRESERVING[name]) : [],
  );
  const report = new Report(call);
  const copier = new Copier(report, {
    isRecursive,
    follows: flags.list.map(({ name }) => FOLLOWING[name]).findLast(Boolean) ?? (isRecursive ? 'none' : 'all'),
    kept: new Set(kept),
    when: flags.has('n') ? 'never' : flags.has('u') ? 'if older' : 'always',
    replaces: flags.has('remove-destination') ? 'by removing' : undefined,
    isForced: flags.has('f'),
    isVerbose: flags.has('v'),
  });
  for (const [source, target] of await pairsOf(report, flags)) {
    await whileWriting(target.absolute, () => copier.copy(source, target));
    await report.maybeYield();
  }
  return report.finish();
}

function propertiesIn(list: Bytes): Property[] {
  return list.split(',').flatMap((word) => {
    if (word === 'all') return PROPERTIES;
    // Asked for by name, an attribute that cannot be kept is an error.
    if (word === 'xattr' || !PROPERTIES.includes(word as Property)) throw new Unsupported(`--preserve=${word}`);
    return word as Property;
  });
}

const readMvFlags = flagReader(`${TARGET_FLAGS} f|force n|no-clobber u|update v|verbose`);
const EVERYTHING = new Set(PROPERTIES);

export async function mv(call: Call): Promise<number> {
  const flags = readMvFlags(call.args);
  refuseOwnProcess(call, [...flags.operands, flags.value('t') ?? '']);
  const insistence = flags.list.findLast(({ name }) => name === 'f' || name === 'n')?.name;
  if (!insistence && call.descriptors.get(0)?.isTerminal) throw new Unsupported('asking at a terminal');
  const report = new Report(call);
  const mover = new Mover(report, {
    isRecursive: true,
    follows: 'none',
    kept: EVERYTHING,
    when: insistence === 'n' ? 'never' : flags.has('u') ? 'if older' : 'always',
    replaces: 'by moving',
    isForced: false,
    isVerbose: flags.has('v'),
  });
  const respelling = flags.has('t') ? undefined : folderRespelling(call, flags.operands);
  for (const [source, target] of respelling ? [respelling] : await pairsOf(report, flags)) {
    const move = () => whileWriting(source.absolute, () => mover.move(source, target));
    await whileWriting(target.absolute, move, { movedFrom: source.absolute });
    await report.maybeYield();
  }
  return report.finish();
}

/** `mv Src src` renames the folder, although its target seems to be a folder to move it into. */
function folderRespelling(call: Call, operands: readonly Bytes[]): [FilePath, FilePath] | undefined {
  if (operands.length !== 2) return undefined;
  const [source, target] = operands.map((path) => {
    const absolute = call.resolve(path);
    const status = statusIfReachable(absolute, false);
    return status && { path, absolute, status };
  });
  return source && target && isRespelling(source, target) ? [source, target] : undefined;
}

class Mover {
  private readonly report: Report;
  private readonly rules: CopyRules;
  private readonly made = new FileSet();
  private copier: Copier | undefined;

  constructor(report: Report, rules: CopyRules) {
    this.report = report;
    this.rules = rules;
  }

  async move(file: FilePath, target: FilePath): Promise<void> {
    const { report, rules, made } = this;
    let source: ExistingFile | undefined;
    let old: Status | undefined;
    try {
      source = { ...file, status: statusOf(file.absolute, false) };
      old = fileSystem().status(target.absolute, false);
    } catch (error) {
      await report.fail(`cannot stat ${report.name((source ? target : file).path)}`, error);
      return;
    }
    if (old && isRespelling(source, { ...target, status: old })) {
      await this.respell(source, target);
      return;
    }
    if (old && rules.when === 'never') return;
    if (old && (await checkOverwrite(report, source, { ...target, status: old }, rules, made)) !== 'go on') return;
    if (await this.rename(source, target, old)) made.add(target.path, statusIfReachable(target.absolute, false));
  }

  /** It goes by way of a third name, since some file systems, Linux's among them, take a direct rename for no change. */
  private async respell(source: FilePath, target: FilePath): Promise<void> {
    const { report, rules } = this;
    const [from, to] = [report.name(source.path), report.name(target.path)];
    const [old, wanted, between] = [
      source.absolute,
      target.absolute,
      joined(parentOf(source.absolute), newDraftName()),
    ].map(toFsPath);
    try {
      renameRetrying(old, between);
      try {
        renameRetrying(between, wanted);
      } catch (error) {
        renameRetrying(between, old);
        throw error;
      }
      if (rules.isVerbose) report.add(`renamed ${from} -> ${to}\n`);
    } catch (error) {
      await report.fail(`cannot move ${from} to ${to}`, error);
    }
  }

  private async rename(source: ExistingFile, target: FilePath, old: Status | undefined): Promise<boolean> {
    const { report, rules } = this;
    try {
      if (rules.when === 'never') fileSystem().renameWithoutReplacing(source.absolute, target.absolute);
      else renameRetrying(toFsPath(source.absolute), toFsPath(target.absolute));
    } catch (error) {
      const code = systemErrorCode(error);
      if (code === 'EXDEV') return this.carryOver(source, target, old);
      if (code === 'EEXIST' && rules.when === 'never') return false;
      const [from, to] = [report.name(source.path), report.name(target.path)];
      if (code === 'EINVAL') return report.fail(`cannot move ${from} to a subdirectory of itself, ${to}`);
      return report.fail(`cannot move ${from} to ${to}`, error);
    }
    if (rules.isVerbose) report.add(`renamed ${report.name(source.path)} -> ${report.name(target.path)}\n`);
    return true;
  }

  /** Moves a file to another device. The source is removed only once all of it has arrived. */
  private async carryOver(source: ExistingFile, target: FilePath, old: Status | undefined): Promise<boolean> {
    const { report, rules } = this;
    try {
      if (old) fileSystem().remove(target.absolute, source.status.kind === Kind.Folder);
    } catch (error) {
      const [from, to] = [report.name(source.path), report.name(target.path)];
      return report.fail(`inter-device move failed: ${from} to ${to}; unable to remove target`, error);
    }
    this.copier ??= new Copier(report, { ...rules, when: 'always' });
    if (!(await this.copier.copy(source, target))) return false;
    await new Removal(report, { folders: 'all', ignoresMissing: false, isVerbose: rules.isVerbose }).remove(
      source.path,
    );
    return true;
  }
}
