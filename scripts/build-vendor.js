// Bundles the large libraries into dist/vendor, so that users install only the code that runs: no sources, maps or
// second module formats, no install scripts, and no warnings about engines. It changes only with the lockfile.
import { cpSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { writeLicenses } from './licenses.js';

/** Each specifier that the source imports, with its module in dist/vendor. */
export const VENDORED = new Map([
  ['@agentclientprotocol/sdk', 'acp'],
  ['@earendil-works/pi-agent-core', 'pi-agent-core'],
  ['@earendil-works/pi-ai', 'pi-ai'],
  ['@earendil-works/pi-ai/api/openai-completions.lazy', 'pi-ai-completions'],
  ['@earendil-works/pi-ai/lazy-bedrock-provider', 'pi-ai-bedrock'],
  ['@earendil-works/pi-ai/providers/all', 'pi-ai-providers'],
  ['@huggingface/hub', 'huggingface-hub'],
  ['@modelcontextprotocol/client', 'mcp-client'],
  ['@modelcontextprotocol/client/stdio', 'mcp-client-stdio'],
  ['@modelcontextprotocol/server', 'mcp-server'],
  ['@modelcontextprotocol/server/stdio', 'mcp-stdio'],
  // It looks for its binaries one folder up.
  ['@photostructure/sqlite', 'sqlite/lib/index'],
  ['iconv-lite', 'iconv-lite'],
  ['jsonc-parser', 'jsonc-parser'],
  ['unpdf', 'unpdf'],
  ['zod', 'zod'],
]);

/** No module may await at its top level: V8 aborts the whole process if a thread is stopped while such a module starts. */
export const SYNTAX = { target: 'node20.19', supported: { 'top-level-await': false } };

/** Bundled CommonJS calls `require` for Node's own modules. */
export const REQUIRE_BANNER =
  "import { createRequire as requireFrom } from 'node:module'; const require = (id) => requireFrom(import.meta.url)(id);";

/**
 * @param {URL} root
 * @param {URL} folder
 * @returns {Promise<void>}
 */
export async function buildVendor(root, folder) {
  /** @satisfies {import('esbuild').BuildOptions} */
  const common = {
    absWorkingDir: fileURLToPath(root),
    outdir: fileURLToPath(folder),
    bundle: true,
    platform: 'node',
    ...SYNTAX,
    // Names stay, since the SDKs tell errors apart by them and stack traces need them.
    minifyWhitespace: true,
    minifySyntax: true,
    metafile: true,
    logLevel: 'warning',
  };
  const modules = await build({
    ...common,
    entryPoints: [...VENDORED].map(([specifier, out]) => ({ in: specifier, out })),
    // Its main file hides its imports from a bundler.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    format: 'esm',
    splitting: true,
    banner: { js: REQUIRE_BANNER },
  });
  // Synchronous calls load these, so they are CommonJS. npm picks koffi's binary from the optional dependencies.
  const required = await build({
    ...common,
    entryPoints: [
      { in: 'node_modules/koffi/index.cjs', out: 'koffi' },
      { in: '@babel/parser', out: 'babel-parser' },
    ],
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    external: ['@koromix/*'],
  });
  cpSync(new URL('node_modules/@photostructure/sqlite/prebuilds', root), new URL('sqlite/prebuilds', folder), {
    recursive: true,
  });
  writeLicenses(root, [modules.metafile, required.metafile], new URL('LICENSES.txt', folder));
}
