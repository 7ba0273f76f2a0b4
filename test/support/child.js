import { spawnSync } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { makeTree } from './tree.js';

const checkout = fileURLToPath(new URL('../../', import.meta.url));

/** Runs a module in a new process, with `underpin` and `dist` (a URL) in scope, and parses what it gives to `report`. */
export function runScript(body, { env = {}, flags = [], root = checkout, wrapper = [] } = {}) {
  const source = `
    const dist = ${JSON.stringify(pathToFileURL(join(root, 'dist/')).href)};
    const underpin = await import(dist + 'index.js');
    const report = (value) => console.log(JSON.stringify(value));
    ${body}`;
  const [program, ...args] = [...wrapper, process.execPath, ...flags, '--input-type=module', '-e', source];
  const { status, stdout, stderr } = spawnSync(program, args, {
    env: { ...process.env, ...env },
    encoding: 'utf8',
    timeout: 120_000,
  });
  if (status !== 0) throw new Error(`The script ended with ${status}: ${stderr}`);
  return JSON.parse(stdout);
}

/** A copy of the built package, for a test to damage. */
export function copyPackage() {
  const root = makeTree();
  for (const name of ['dist', 'package.json']) cpSync(join(checkout, name), join(root, name), { recursive: true });
  symlinkSync(join(checkout, 'node_modules'), join(root, 'node_modules'));
  return root;
}
