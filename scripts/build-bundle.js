import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { REQUIRE_BANNER, SYNTAX, VENDORED } from './build-vendor.js';
import { writeLicenses } from './licenses.js';

/** What a thread starts from: the package's three entries, the command line, Pi's extension, a worker or helper process, and each job module. */
const ENTRY_POINT = /^(index|tools|client)\.ts$|(^|[\\/])(main|pi-extension|[\w-]+-(main|job))\.ts$/;

/**
 * What the library and its workers both load. A chunk is made for each set of entries that share code, so every entry
 * imports these, and they stay one file.
 */
const SHARED_WITH_WORKERS = [
  './engines/search/search-job.js',
  './engines/search/scan-options.js',
  './base/runtime/job.js',
  './engines/files/list-job.js',
  './engines/files/rule-sources.js',
  './engines/regex/backtracking.js',
  './engines/regex/plan.js',
  './engines/code/outline/summarize.js',
  './engines/code/tokens/shared-queue.js',
];

/** Threads that run no job. Each is bundled by itself, so that it does not load what the workers share. */
const STANDALONE = /(^|[\\/])(watchdog|relay|gate)-main\.ts$/;
/** A helper process's entry and its jobs, which all import the guard. They are bundled together, apart from the rest. */
const HELPER_IMPORT = /\/guard\.js';$/m;

/** Node's modules that take a millisecond or more to load, and that a search seldom uses. */
const SLOW_BUILTINS = ['child_process', 'crypto', 'module', 'net', 'os', 'v8', 'vm', 'worker_threads', 'zlib'];

/**
 * Gives a CommonJS bundle a URL, and a `require` that loads each of `SLOW_BUILTINS` at its first use. Its `performance` is
 * only a clock, since the real one loads a dozen modules.
 */
const COMMONJS_BANNER = `'use strict';
const __bundleUrl = require('node:url').pathToFileURL(__filename).href;
const performance = { now: () => process.uptime() * 1000 };
require = ((load) => (id) =>
  id === 'node:perf_hooks' ? { performance } :
  /^node:(${SLOW_BUILTINS.join('|')})$/.test(id) ? new Proxy({}, { get: (_, name) => load(id)[name] }) : load(id))(require);`;

/**
 * Joins the compiled modules into a few files, since loading a module costs every thread over a millisecond.
 * The bundle is flat, so a module's `new URL('./x-job.js', import.meta.url)` still holds.
 * @param {URL} root
 * @param {URL} dist
 * @returns {Promise<void>}
 */
export async function buildBundle(root, dist) {
  const source = new URL('src/', root);
  const { dependencies } = JSON.parse(readFileSync(new URL('package.json', root), 'utf8'));
  const entries = readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((path) => ENTRY_POINT.test(path));
  /** @satisfies {import('esbuild').BuildOptions} */
  const options = {
    absWorkingDir: fileURLToPath(source),
    entryNames: '[name]',
    outdir: fileURLToPath(new URL('bundle', dist)),
    bundle: true,
    format: 'esm',
    platform: 'node',
    ...SYNTAX,
    // Any other package that the source imports is small, and is joined in.
    external: Object.keys(dependencies),
    banner: { js: REQUIRE_BANNER },
    logLevel: 'warning',
  };
  const standalone = entries.filter((path) => STANDALONE.test(path));
  const joined = entries.filter((path) => !standalone.includes(path));
  const inHelper = joined.filter((path) => HELPER_IMPORT.test(readFileSync(new URL(path, source), 'utf8')));
  await build({ ...options, entryPoints: standalone });
  await build({
    ...options,
    entryPoints: inHelper,
    splitting: true,
    chunkNames: 'helper-[hash]',
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
  });
  const { metafile } = await build({
    ...options,
    entryPoints: joined.filter((path) => !inHelper.includes(path)),
    splitting: true,
    // Less text is parsed sooner. Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    plugins: [vendoredImports, fewerChunks(fileURLToPath(source), entries)],
    metafile: true,
  });
  await build({
    ...options,
    entryPoints: ['frontends/cli/quick-start.ts', 'frontends/cli/quick-commands.ts'],
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    banner: { js: COMMONJS_BANNER },
    define: { 'import.meta.url': '__bundleUrl' },
    minifyWhitespace: true,
    minifySyntax: true,
  });
  writeLicenses(source, [metafile], new URL('bundle/LICENSES.txt', dist));
  writeBuildId(new URL('bundle/', dist));
}

/**
 * Writes a hash of the bundle, by which two processes know that they run the same code even between releases.
 * @param {URL} folder
 */
function writeBuildId(folder) {
  const hash = createHash('sha1');
  for (const name of readdirSync(folder).sort()) hash.update(readFileSync(new URL(name, folder)));
  writeFileSync(new URL('build-id', folder), hash.digest('hex'));
}

/** @type {import('esbuild').Plugin} */
const vendoredImports = {
  name: 'vendored-imports',
  setup(bundler) {
    bundler.onResolve({ filter: /^[@a-z]/ }, ({ path }) => {
      if (VENDORED.has(path)) return { path: `../vendor/${VENDORED.get(path)}.js`, external: true };
      const isPart = [...VENDORED.keys()].some((name) => path.startsWith(`${name}/`));
      return isPart ? { errors: [{ text: `Add ${path} to scripts/build-vendor.js` }] } : undefined;
    });
  },
};

/**
 * Adds imports to the entries, so that the code they share is not cut into many chunks. The package's other entries, the command
 * line, Pi's extension and each part that is loaded at first use import the whole library. The rest, and the
 * packages that are loaded at first use, import `SHARED_WITH_WORKERS`. Such a package must be an ES module, or be vendored.
 *
 * esbuild's `inject` would add them to every module instead. Those imports run in circles, so a module could run before
 * one that it depends on.
 * @param {string} source
 * @param {string[]} entries
 * @returns {import('esbuild').Plugin}
 */
function fewerChunks(source, entries) {
  const library = resolve(source, 'index.ts');
  const shared = SHARED_WITH_WORKERS.map((path) => resolve(source, path.replace(/\.js$/, '.ts')));
  const addedImports = new Map(entries.map((path) => [resolve(source, path), shared]));
  const programs = ['frontends/cli/main.ts', 'frontends/cli/doctor/check-main.ts', 'frontends/pi/pi-extension.ts'];
  for (const path of ['tools.ts', 'client.ts', ...programs]) addedImports.set(resolve(source, path), [library]);
  for (const path of loadedAtFirstUse(source)) addedImports.set(path, [library]);
  return {
    name: 'fewer-chunks',
    setup(bundler) {
      bundler.onResolve({ filter: /^[^.]/ }, async ({ kind, path, resolveDir }) => {
        if (kind !== 'dynamic-import') return undefined;
        addedImports.set((await bundler.resolve(path, { kind: 'import-statement', resolveDir })).path, shared);
        return undefined;
      });
      bundler.onLoad({ filter: /\.(ts|m?js)$/ }, ({ path }) => {
        const imports = addedImports
          .get(path)
          ?.filter((added) => added !== path)
          .map((added) => `import ${JSON.stringify(added)};\n`);
        return imports && { contents: imports.join('') + readFileSync(path, 'utf8'), loader: 'default' };
      });
    },
  };
}

/**
 * The modules that the source loads with `import()`. They are found beforehand, since esbuild may read one through a static
 * import before it meets the dynamic one.
 * @param {string} source
 * @returns {string[]}
 */
function loadedAtFirstUse(source) {
  const files = readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.ts'));
  return files.flatMap((file) => {
    const calls = readFileSync(resolve(source, file), 'utf8').matchAll(
      /(?<!typeof )\bimport\('(\.[^']+)\.js'\)(?!\.[A-Z])/g,
    );
    return [...calls].map(([, path]) => resolve(source, dirname(file), `${path}.ts`));
  });
}
