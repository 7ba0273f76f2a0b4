// The actions of `find`: `-print`, `-exec`, `-delete` and the rest.

import { isAbsolute } from 'node:path';
import { realLocation } from '../../../../../base/os/canonical-path.js';
import { Kind } from '../../../../../base/os/file-system.js';
import { splitPathList } from '../../../../../base/os/paths.js';
import { noteWrite } from '../../../../files/shell-activity.js';
import type { Bytes } from '../../../bytes.js';
import { COMMAND_BYTES, runCommand, sizeOfArguments } from '../../commands/run-command.js';
import { type Overrides, Unsupported } from '../../utility.js';
import { lastName, parentOf } from '../paths.js';
import { compileFormat } from './printf.js';
import type { FindRun, FoundFile, Primary, Test } from './search.js';

export const ACTIONS: Record<string, Primary> = {
  '-print': (search) => printing(search, ({ path }) => `${path}\n`),
  '-print0': (search) => printing(search, ({ path }) => `${path}\0`),
  '-printf': (search, next) => printing(search, compileFormat(search.call, next())),
  '-exec': (search, next) => executing(search, next, false),
  '-execdir': (search, next) => executing(search, next, true),
  '-prune': () => (file) => {
    file.isPruned = true;
    return true;
  },
  '-quit': (search) => () => {
    search.hasQuit = true;
    return true;
  },
  '-delete': (search) => {
    search.visitsContentsFirst = true;
    search.hasEffects = true;
    return ({ path, base, key, kind, follows }) => {
      const endWrite = noteWrite(search.call.resolve(path));
      try {
        const isFolder = kind === Kind.Folder && !(follows && base.status(key, false)?.kind === Kind.Link);
        if (path !== '.') base.remove(key, isFolder);
        return true;
      } catch (error) {
        return search.fail(`cannot delete ${search.name(path)}`, error);
      } finally {
        endWrite();
      }
    };
  },
};

function printing(search: FindRun, format: (file: FoundFile) => Bytes): Test {
  return (file) => {
    const text = format(file);
    if (!file.failure) search.add(text);
    return true;
  };
}

/** Compiles `-exec`, or with `isLocal`, `-execdir`. */
function executing(search: FindRun, next: () => Bytes, isLocal: boolean): Test {
  const words: Bytes[] = [];
  let end = next();
  for (; end !== ';' && !(end === '+' && words.at(-1)?.includes('{}')); end = next()) words.push(end);
  const isBadBatch = end === '+' && (words.pop() !== '{}' || words.some((word) => word.includes('{}')));
  if (words.length === 0 || isBadBatch) throw new Unsupported('this use of {}');
  if (isLocal && splitPathList(search.call.variable('PATH') ?? '/').some((folder) => !isAbsolute(folder))) {
    throw new Unsupported('-execdir with a relative folder in PATH');
  }
  search.hasEffects = true;
  const argumentFor = ({ path }: FoundFile): Bytes => (isLocal ? localName(path) : path);
  const folderFor = (file: FoundFile): Bytes | undefined => (isLocal ? parentOf(file.absolute) : undefined);
  if (end === ';') {
    return (file) =>
      runInFolder(
        search,
        words.map((word) => word.split('{}').join(argumentFor(file))),
        folderFor(file),
      );
  }

  let batch: { argv: Bytes[]; bytes: number; folder: Bytes | undefined } | undefined;
  async function runBatch(): Promise<void> {
    const full = batch;
    batch = undefined;
    if (full && !(await runInFolder(search, full.argv, full.folder))) search.status = 1;
  }
  function add(file: FoundFile): ReturnType<Test> {
    const argument = argumentFor(file);
    if (batch && batch.bytes + argument.length + 1 > COMMAND_BYTES) return runBatch().then(() => add(file));
    batch ??= { argv: [...words], bytes: sizeOfArguments(words), folder: folderFor(file) };
    batch.argv.push(argument);
    batch.bytes += argument.length + 1;
    return true;
  }
  search.pending.push({ isLocal, run: runBatch });
  return add;
}

function localName(path: Bytes): Bytes {
  const name = lastName(path);
  return name === '/' ? name : `./${name}${path.endsWith('/') ? '/' : ''}`;
}

async function runInFolder(search: FindRun, argv: Bytes[], folder: Bytes | undefined): Promise<boolean> {
  const { call } = search;
  await search.flush();
  const moved: Overrides = {};
  try {
    if (folder !== undefined) moved.cwd = realLocation(folder);
  } catch (error) {
    return search.fail('Failed to change directory', error);
  }
  const { status, signal, startError } = await runCommand(call, argv, moved);
  await call.task.maybeYield();
  if (startError) await search.warn(`${search.name(argv[0])}: ${startError}`);
  if (signal) await search.warn(`${search.name(argv[0])} terminated by signal ${signal}`);
  return status === 0;
}
