import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type Timed, timed } from '../measure/timing.js';
import type { Indexed } from './indexed.js';

export const fffPackage = '@ff-labs/fff-node';

/** fff does not search a larger file. */
export const fffMaxFileBytes = 10 * 1024 * 1024;

const EVERYTHING = 1_000_000;

type Outcome<T> = { ok: true; value: T } | { ok: false; error: string };
type Page = Outcome<{ items: { relativePath: string; lineNumber: number; lineContent: string }[] }>;

interface Finder {
  waitForIndexReady(timeoutMs: number): Promise<Outcome<boolean>>;
  getScanProgress(): Outcome<{ scannedFilesCount: number }>;
  grep(query: string, options: object): Page;
  fileSearch(query: string): Page;
  glob(pattern: string, options: object): Page;
}

function unwrap<T>(outcome: Outcome<T>): T {
  if (!outcome.ok) throw new Error(`fff failed: ${outcome.error}`);
  return outcome.value;
}

async function timedPaths(call: () => Page): Promise<Timed<string[]>> {
  const { ms, value } = await timed(async () => call());
  return { ms, value: unwrap(value).items.map(({ relativePath }) => relativePath) };
}

export function load(nodeModules: string): Indexed {
  const { FileFinder } = createRequire(join(nodeModules, 'any.js'))(fffPackage);
  let finder: Finder;
  let memoryBefore = 0;
  return {
    open(basePath) {
      memoryBefore = process.memoryUsage.rss();
      return timed(async () => {
        finder = unwrap<Finder>(FileFinder.create({ basePath }));
        if (!unwrap(await finder.waitForIndexReady(600_000))) throw new Error('fff did not finish its index');
        return unwrap(finder.getScanProgress()).scannedFilesCount;
      });
    },
    async grep(pattern) {
      const mode = /[\\[(|]/.test(pattern) ? 'regex' : 'plain';
      const options = { mode, smartCase: false, pageSize: EVERYTHING, maxMatchesPerFile: EVERYTHING };
      const { ms, value } = await timed(async () => finder.grep(pattern, options));
      const { items } = unwrap(value);
      return {
        ms,
        value: items.map((item) => ({ path: item.relativePath, lineNumber: item.lineNumber, line: item.lineContent })),
      };
    },
    fuzzyFind: (query) => timedPaths(() => finder.fileSearch(query)),
    glob: (pattern, pageSize) => timedPaths(() => finder.glob(pattern, { pageSize })),
    addedMemory: async () => process.memoryUsage.rss() - memoryBefore,
  };
}
