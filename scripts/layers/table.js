/**
 * @typedef {object} Layer
 * @property {string} path A folder, or one file.
 * @property {string[]} [only] Of the layers after it, the only ones it may import.
 * @property {string[]} [never] Layers after it that it may not import.
 */

/** The package's root module, which only re-exports. */
export const entryPoint = 'src/index.ts';

/**
 * A layer imports only layers listed after it.
 * @type {Layer[]}
 */
export const layers = [
  { path: 'web', only: ['src/protocol'] },
  { path: 'src/cli' },
  { path: 'src/mcp' },
  { path: 'src/pi' },
  { path: entryPoint },
  { path: 'src/orchestrator' },
  { path: 'src/host', never: ['src/agent'] },
  { path: 'src/agent' },
  { path: 'src/protocol' },
  { path: 'src/tools' },
  { path: 'src/shell' },
  { path: 'src/process' },
  { path: 'src/isolation' },
  { path: 'src/workspace' },
  { path: 'src/semantic' },
  { path: 'src/code' },
  { path: 'src/search' },
  { path: 'src/files' },
  { path: 'src/regex' },
  { path: 'src/os' },
  { path: 'src/runtime' },
  { path: 'kernel' },
];

/** Packages that one layer alone may load. */
export const packageOwners = new Map([['koffi', 'src/os']]);

/**
 * @param {string} path Relative to the repository, with `/`.
 * @returns {Layer | undefined}
 */
export function layerOf(path) {
  return layers.find((layer) => path === layer.path || path.startsWith(`${layer.path}/`));
}

/**
 * @param {Layer} from
 * @param {Layer} to
 * @returns {boolean}
 */
export function mayImport(from, to) {
  if (from === to) return true;
  if (from.never?.includes(to.path) || from.only?.includes(to.path) === false) return false;
  return layers.indexOf(from) < layers.indexOf(to);
}
