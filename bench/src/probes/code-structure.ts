// Times one library's structural search or outlines. Arguments: pi-natives' `node_modules` or '', then the request.
import { readFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type * as Underpin from '../../../dist/index.js';
import { loadPiNatives } from '../contenders/pi-natives.js';
import { type Timed, timed } from '../measure/timing.js';

type Library = Pick<typeof Underpin, 'astGrep' | 'summarizeCode'>;

export type Request = { search: Underpin.AstFindOptions } | { outline: string[] };

/** The folds of each file, or null for one that was not outlined. */
export type Outlines = (string | null)[];

const [peers, request] = [process.argv[2], JSON.parse(process.argv[3]) as Request];
const library: Library = peers ? loadPiNatives(peers) : await import('../../../dist/index.js');
console.log(JSON.stringify(await ('search' in request ? search(request.search) : outline(request.outline))));

async function search(options: Underpin.AstFindOptions): Promise<Timed<string[]>> {
  const { ms, value } = await timed(() => library.astGrep(options));
  const places = value.matches.map(({ path, byteStart, byteEnd, startLine, startColumn, endLine, endColumn, text }) =>
    [path, byteStart, byteEnd, startLine, startColumn, endLine, endColumn, text].join(':'),
  );
  return { ms, value: places };
}

async function outline(paths: string[]): Promise<Timed<Outlines>> {
  const files = paths.map((path) => ({ path, code: readFileSync(path, 'utf8') }));
  return timed(async () => {
    const outlines: Outlines = [];
    for (const file of files) {
      const { parsed, segments } = library.summarizeCode(file);
      outlines.push(parsed ? segments.map(({ kind, endLine }) => `${kind} to ${endLine}`).join() : null);
      await setImmediate();
    }
    return outlines;
  });
}
