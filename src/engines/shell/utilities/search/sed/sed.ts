// `sed`: reads its flags, and edits each input to the output or in place.

import { randomBytes } from 'node:crypto';
import type { Stats } from 'node:fs';
import { Draft, renameRetrying } from '../../../../../base/os/atomic-write.js';
import { toFsPath } from '../../../../../base/os/byte-path.js';
import { copyMetadata } from '../../../../../base/os/file-system.js';
import { descriptorNamedBy } from '../../../../../base/os/own-process.js';
import { UnderpinError } from '../../../../../base/runtime/errors.js';
import { lruCache } from '../../../../../base/runtime/lru-cache.js';
import { noteWrite } from '../../../../files/shell-activity.js';
import { type Bytes, toBuffer } from '../../../bytes.js';
import { errorText } from '../../../errors.js';
import { isUtf8 } from '../../../locale.js';
import { forgetMatchedText } from '../../../patterns/posix-regex.js';
import { Killed } from '../../../task.js';
import { flagReader } from '../../flags.js';
import { handOverIfLarge } from '../../hand-over.js';
import { Inputs, readScriptFile, UnreadableScript } from '../../inputs.js';
import { type Call, Unsupported } from '../../utility.js';
import { Editor, type EditorSetup } from './editor.js';
import { parseScript } from './parse-script.js';
import { lastAddressedLine, type Script, SedFailure } from './script.js';
import { LineSource, SideFiles, Sink } from './streams.js';

/** A script that is over within this many lines is quick on an input of any size. */
const FEW_LINES = 10_000;

export async function sed(call: Call): Promise<number> {
  try {
    return await run(call, await readSettings(call));
  } catch (error) {
    const isForeseen = error instanceof SedFailure || error instanceof UnderpinError;
    if (error instanceof UnreadableScript) await call.warn(`couldn't open file ${error.message}`);
    else await call.warn(isForeseen ? error.message : `couldn't flush stdout: ${errorText(error)}`);
    return error instanceof SedFailure ? error.status : 4;
  }
}

async function run(call: Call, settings: SedSettings): Promise<number> {
  const { script, isQuiet, operands, lineEnd } = settings;
  const inputs = new Inputs(call, operands);
  const isBrief =
    isQuiet && operands.length === 1 && operands[0] !== '-' && lastAddressedLine(script.commands) < FEW_LINES;
  const status = isBrief ? undefined : await handOverIfLarge(inputs);
  if (status !== undefined) return status;
  const files = new SideFiles(inputs, lineEnd);
  const output = new Sink(call, lineEnd);
  try {
    for (const name of script.outputs) await files.create(name);
    const setup = { ...settings, task: call.task, commands: script.commands, files, lastRegex: undefined };
    return await editAll(inputs, settings, setup, output);
  } catch (error) {
    if (!(error instanceof Killed)) await output.flush();
    throw error;
  } finally {
    files.close();
    forgetMatchedText();
  }
}

async function editAll(inputs: Inputs, settings: SedSettings, setup: EditorSetup, output: Sink): Promise<number> {
  const { isSeparate, backup, lineEnd } = settings;
  let hasFailed = false;
  let status: number | undefined;
  for (const names of isSeparate ? inputs.names.map((name) => [name]) : [inputs.names]) {
    const source = new LineSource(inputs, backup !== undefined && names[0] === '-' ? ['./-'] : names, lineEnd);
    const edit = async (sink: Sink): Promise<void> => {
      const editor = new Editor(setup, source, sink);
      await editor.run();
      await sink.flush();
      status = editor.status;
    };
    try {
      if (backup === undefined) await edit(output);
      else if (await source.openNext())
        await editInPlace(inputs.call, source, backup, (target) => edit(new Sink(target, lineEnd)));
    } finally {
      source.close();
    }
    hasFailed ||= source.hasFailed;
    if (status !== undefined) break;
  }
  return hasFailed ? 2 : (status ?? 0);
}

function editInPlace(
  call: Call,
  { reader }: LineSource,
  backup: Bytes,
  edit: Parameters<typeof replaceFile>[2],
): Promise<void> {
  const { name = '', channel } = reader?.input ?? {};
  const stats = channel?.stat();
  if (!stats?.isFile() || descriptorNamedBy(name) !== undefined)
    throw new SedFailure(`couldn't edit ${name}: not a regular file`);
  return replaceFile(call, { name, stats, backup }, edit);
}

interface EditedFile {
  name: Bytes;
  stats: Stats;
  /** The backup's suffix, or its name with `*` for the file's. It is empty for no backup. */
  backup: Bytes;
}

/** Has `edit` write a draft beside the file, which takes the file's place only once it is whole. */
async function replaceFile(
  call: Call,
  { name, stats, backup }: EditedFile,
  edit: (target: Pick<Call, 'write'>) => Promise<void>,
): Promise<void> {
  const draftName = `${/^.*\//s.exec(name)?.[0] ?? './'}sed${randomBytes(6).toString('base64url').slice(0, 6)}`;
  const [path, draftPath] = [call.resolve(name), call.resolve(draftName)];
  const backupPath = backup && call.resolve(backup.includes('*') ? backup.split('*').join(name) : name + backup);
  const draft = attempt(`couldn't open temporary file ${draftName}`, () => new Draft(toFsPath(draftPath)));
  const endWrites = [path, backupPath].filter(Boolean).map((written) => noteWrite(written));
  try {
    await edit({
      write: async (data) => {
        attempt(`couldn't write to ${draftName}`, () => draft.appendSync(toBuffer(data)));
        await call.task.maybeYield();
      },
    });
    // GNU sed keeps the ACL but no other attribute, and goes on without whatever it may not keep.
    copyMetadata({ path, stats }, { path: draftPath, descriptor: draft.descriptor }, 'permissions');
    attempt(`couldn't close ${draftName}`, () => draft.finish());
    if (backup) attempt(`cannot rename ${name}`, () => renameRetrying(toFsPath(path), toFsPath(backupPath)));
    attempt(`cannot rename ${draftName}`, () => draft.renameSync(toFsPath(path)));
  } finally {
    draft.discard();
    for (const end of endWrites) end();
  }
}

function attempt<T>(failure: Bytes, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new SedFailure(`${failure}: ${errorText(error)}`);
  }
}

const DEFAULT_LINE_WIDTH = 70;

const readFlags = flagReader(`
  n|quiet|silent e|expression= f|file= E|r|regexp-extended s|separate z|null-data|zero-terminated l|line-length=
  in-place=?`);

/** Parsed scripts. The key starts with the three settings of the dialect, each as 0 or 1. */
const scripts = lruCache(128, (key) =>
  parseScript(key.slice(3), { extended: key[0] === '1', utf8: key[1] === '1', nulEndsLines: key[2] === '1' }),
);

interface SedSettings {
  script: Script;
  operands: Bytes[];
  isQuiet: boolean;
  isSeparate: boolean;
  /** With `-i`, its suffix. */
  backup: Bytes | undefined;
  utf8: boolean;
  lineEnd: Bytes;
  lineWidth: number;
}

async function readSettings(call: Call): Promise<SedSettings> {
  for (const name of ['POSIXLY_CORRECT', 'COLS']) if (call.variable(name) !== undefined) throw new Unsupported(name);
  const flags = readFlags(withLongInPlace(call.args));
  const { operands } = flags;
  const parts: Bytes[] = [];
  for (const { name, value = '' } of flags.list) {
    if (name === 'e') parts.push(value);
    else if (name === 'f') parts.push((await readScriptFile(call, value)).replace(/\n$/, ''));
    // GNU's compiles each part as it comes.
    else if (name === 'E' && parts.length > 0) throw new Unsupported('-E after a script');
  }
  if (parts.length === 0) parts.push(...operands.splice(0, 1));
  const inPlace = flags.has('in-place');
  const width = flags.value('l') ?? String(DEFAULT_LINE_WIDTH);
  if (parts.length === 0 || (inPlace && operands.length === 0))
    throw new Unsupported('a call without a script or file');
  if (!/^\d+$/.test(width)) throw new Unsupported(`-l ${width}`);
  const utf8 = isUtf8(call.variable);
  const script = scripts(`${Number(flags.has('E'))}${Number(utf8)}${Number(flags.has('z'))}${parts.join('\n')}`);
  const backup = flags.value('in-place') ?? '';
  return {
    script,
    operands,
    isQuiet: flags.has('n') || script.isQuiet,
    isSeparate: inPlace || flags.has('s'),
    backup: inPlace ? backup.replace(/^\*$/, '') : undefined,
    utf8,
    lineEnd: flags.has('z') ? '\0' : '\n',
    lineWidth: Number(width),
  };
}

/** Rewrites `-i` as `--in-place=`, since it takes the rest of its argument and never the next one. */
function withLongInPlace(args: readonly Bytes[]): Bytes[] {
  const result: Bytes[] = [];
  for (let index = 0; index < args.length; index++) {
    if (args[index] === '--') return result.concat(args.slice(index));
    const [, others, suffix] = /^-([nErsz]*)i(.*)$/s.exec(args[index]) ?? [];
    if (others) result.push(`-${others}`);
    result.push(suffix === undefined ? args[index] : `--in-place=${suffix}`);
    const takesNext = /^(-[nErsz]*[efl]|--expression|--file|--line-length)$/.test(args[index]);
    if (takesNext && index + 1 < args.length) result.push(args[++index]);
  }
  return result;
}
