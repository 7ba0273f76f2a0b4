import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fuzzyFind, glob, grep, openWorkspace } from '../../dist/index.js';
import { needs } from './needs.js';
import { profiled } from './profile.js';
import { SEED } from './seed.js';
import { makeTree } from './tree.js';

const COLD = { grep, glob, fuzzyFind };

export const onlyOnLinux = needs('Linux');

/** Opens with a cache folder of its own unless given one, and closes when the test ends. */
export async function open(t, root, cacheDir = makeTree()) {
  const workspace = await openWorkspace(root, { cacheDir });
  t.after(() => workspace.close());
  return workspace;
}

export async function openReady(t, root, cacheDir) {
  const workspace = await open(t, root, cacheDir);
  await workspace.ready();
  return workspace;
}

/** Changes a tree from another process. This one's event loop does not turn meanwhile. */
export function shell(cwd, script) {
  const identity = { GIT_AUTHOR_NAME: 'test', GIT_AUTHOR_EMAIL: 'test@example.com' };
  const env = { ...process.env, ...identity, GIT_COMMITTER_NAME: 'test', GIT_COMMITTER_EMAIL: 'test@example.com' };
  return execFileSync('bash', ['--norc', '-c', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' });
}

/** Until a file's stamp can be trusted. */
export const settle = () => setTimeout(600);

export function indexFilesIn(cacheDir) {
  const folder = join(cacheDir, 'workspaces');
  return readdirSync(folder).map((name) => join(folder, name));
}

/** Asks the workspace, then walks, and requires equal results. Tells whether the workspace did without a walk. */
export async function compareWithCold(workspace, call, options, context = '') {
  const { result, stacks } = await profiled(() => workspace[call](options));
  const cold = await COLD[call]({ ...options, path: join(workspace.root, options.path ?? '.') });
  const prefix = options.path ? `${options.path}/` : '';
  const matches = cold.matches.map((match) => ({ ...match, path: prefix + match.path }));
  // Notes name paths as they were given, and one only has to be true, not to be there.
  const message = `${call} ${JSON.stringify(options)} ${context}`;
  assert.deepEqual(
    result.matches,
    matches,
    `${message}\n${JSON.stringify(result.matches)}\n${JSON.stringify(matches)}`,
  );
  const stopsEarly = result.limitReached ? { filesSearched: 0, skipped: 0, skippedOversized: 0 } : {};
  assert.deepEqual(
    { ...result, ...stopsEarly, matches: 0, notes: 0 },
    { ...cold, ...stopsEarly, matches: 0, notes: 0 },
    message,
  );
  return /^(grep;index;scan|(glob|fuzzyFind);live list)/m.test(stacks) || !/^\w+;walk/m.test(stacks);
}

export async function places(workspace, pattern, options = {}) {
  const { matches } = await workspace.grep({ pattern, ...options });
  return matches.map(({ path, lineNumber }) => `${path}:${lineNumber}`);
}

/** Resolves with the first status from now on that passes the test. */
export function nextStatus(workspace, test) {
  return new Promise((resolve, reject) => {
    // It also keeps the process alive, which a workspace does not.
    const timer = globalThis.setTimeout(() => reject(new Error(`Still ${JSON.stringify(workspace.status)}`)), 60_000);
    workspace.on('status', (status) => {
      if (!test(status)) return;
      clearTimeout(timer);
      resolve(status);
    });
  });
}

/** A seeded source of choices. */
export function chooser(seed) {
  let state = seed * 7919 + SEED;
  const below = (count) => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    return (Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 8) % count;
  };
  return { below, pick: (choices) => choices[below(choices.length)] };
}

/** Lines that are all different, so that the index has something to rule out. */
export function filler(seed, lines) {
  const { below } = chooser(seed);
  return Array.from({ length: lines }, () => `v${below(1 << 20)} = f${below(1 << 20)}(x${below(99)});\n`).join('');
}
