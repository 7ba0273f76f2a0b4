// Searches or lists one target, whatever its kind, and names what it finds as the user spelled it.
import { listInOrder, pathsOf } from '../../files/entries.js';
import { framesOf, rootFrame } from '../../files/frames.js';
import type { Problem } from '../../files/walker.js';
import type { BytePath } from '../../os/byte-path.js';
import type { CompiledPattern } from '../../regex/compile.js';
import type { Cancellation } from '../../runtime/cancellation.js';
import { systemErrorCode } from '../../runtime/errors.js';
import type { HitBatch } from '../hits.js';
import type { ScanOptions } from '../scan-options.js';
import { searchFiles } from '../search-files.js';
import { searchStream } from '../stream-search.js';
import type { NamedFile, Target } from './targets.js';

export interface Findings {
  batch?: HitBatch;
  paths?: BytePath[];
  problems?: Problem[];
  /** Files too large to search, or with a line that is. */
  oversized?: BytePath[];
  /** Files opened, and the bytes read from them. */
  files?: number;
  bytes?: number;
}

export interface Search {
  pattern: CompiledPattern;
  /** For what was found in a folder, and for what was named. */
  walked: ScanOptions;
  named: ScanOptions;
}

const NO_RULES = { root: '', hidden: true, skipGit: false, skipNodeModules: false };

export async function* searchTarget(
  target: Target,
  search: Search,
  cancellation: Cancellation,
): AsyncGenerator<Findings> {
  if (target.kind === 'problem') return yield { problems: [{ path: target.shown, code: target.code }] };
  if (target.kind === 'stream') return yield* searchPipe(target, search);
  if (target.kind === 'folder' && target.rules.maxDepth === 0) return;
  const isFolder = target.kind === 'folder';
  const setup = {
    label: 'grep',
    rules: isFolder ? target.rules : NO_RULES,
    pattern: search.pattern,
    options: isFolder ? search.walked : search.named,
  };
  const frames = isFolder ? [rootFrame()] : framesOf(target.files.map(({ real }) => real));
  const namer = (): Namer => (isFolder ? (path) => inFolder(target.shown, path) : inTurn(target.files));
  const [nameHit, nameProblem, nameOversized] = [namer(), namer(), namer()];
  for await (const { output, problems } of searchFiles(setup, frames, cancellation)) {
    for (const file of output.files) file.path = nameHit(file.path, file.unfinished);
    yield {
      batch: output,
      problems: problems.map(({ path, code }) => ({ path: nameProblem(path), code })),
      oversized: output.oversized.map((path) => nameOversized(path)),
      files: output.searched + output.binary + problems.length,
      bytes: output.bytesSearched,
    };
  }
}

export async function* listTarget(target: Target, cancellation: Cancellation): AsyncGenerator<Findings> {
  if (target.kind === 'problem') return yield { problems: [{ path: target.shown, code: target.code }] };
  if (target.kind === 'stream') return yield { paths: [target.shown] };
  if (target.kind === 'files') return yield { paths: target.files.map(({ shown }) => shown) };
  if (target.rules.maxDepth === 0) return;
  const setup = { label: 'grep', rules: target.rules, filesOnly: true, detail: false };
  for await (const { output, problems } of listInOrder(setup, cancellation)) {
    yield {
      paths: pathsOf(output).map((path) => target.shown + path),
      problems: problems.map(({ path, code }) => ({ path: inFolder(target.shown, path), code })),
    };
  }
}

async function* searchPipe(target: Target & { kind: 'stream' }, search: Search): AsyncGenerator<Findings> {
  try {
    for await (const batch of searchStream(target.open(), search.pattern, search.named)) {
      const [file] = batch.files;
      file.path = target.shown;
      const tally = file.unfinished ? {} : { files: 1, bytes: file.bytesSearched };
      yield { batch, oversized: batch.state === 'oversized' ? [target.shown] : [], ...tally };
    }
  } catch (error) {
    yield { problems: [{ path: target.shown, code: systemErrorCode(error) }], files: 1 };
  }
}

type Namer = (path: BytePath, comesAgain?: boolean) => BytePath;

function inFolder(shown: BytePath, path: BytePath): BytePath {
  if (path.startsWith('/')) return path;
  return path === '' ? shown.slice(0, -1) || '.' : shown + path;
}

/** Two names may lead to one file, so results are paired with names by their order. */
function inTurn(files: readonly NamedFile[]): Namer {
  let next = 0;
  return (real, comesAgain) => {
    while (files[next].real !== real) next++;
    return files[comesAgain ? next : next++].shown;
  };
}
