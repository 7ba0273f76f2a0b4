import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { astEdit, astMatch } from '../../dist/index.js';
import { makeTree } from './tree.js';

/** The text of each match. */
export async function found(lang, source, pattern, options = {}) {
  const { matches } = await astMatch({ lang, source, patterns: [pattern], limit: Infinity, ...options });
  return matches.map(({ text }) => text);
}

/** A file's bytes after a rewrite, and the result. */
export async function rewritten(name, content, rewrites, options = {}) {
  const path = makeTree({ [name]: content });
  const result = await astEdit({ path, rewrites, dryRun: false, ...options });
  return { bytes: readFileSync(join(path, name)), result };
}
