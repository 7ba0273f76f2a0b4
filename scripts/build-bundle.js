import { readdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** What a thread starts from: the library, the command line, a worker, and each job module. */
const ENTRY_POINT = /^index\.js$|(^|[\\/])(main|worker-main|[\w-]+-job)\.js$/;

/**
 * Joins the compiled modules into a few files, since loading a module costs every thread over a millisecond.
 * The bundle is flat and one folder below dist/, like the modules, so their `new URL(…, import.meta.url)` still hold.
 * @param {URL} dist
 * @returns {Promise<void>}
 */
export async function buildBundle(dist) {
  await build({
    absWorkingDir: fileURLToPath(dist),
    entryPoints: readdirSync(dist, { recursive: true, encoding: 'utf8' }).filter((path) => ENTRY_POINT.test(path)),
    entryNames: '[name]',
    outdir: 'bundle',
    bundle: true,
    splitting: true,
    // A chunk is made for each set of entries that share code. With the engine in every entry, it stays one file.
    inject: ['./search/search-job.js'],
    format: 'esm',
    platform: 'node',
    packages: 'external',
    logLevel: 'warning',
  });
  writeFileSync(new URL('index.js', dist), "export * from './bundle/index.js';\n");
}
