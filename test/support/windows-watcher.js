// Stands in for `fs.watch` on Windows: one recursive watch, whose events keep their order but come late, and whose buffer
// overflows. It finds the changes by comparing snapshots, whenever a file is written in `.git` from this thread.

import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { chooser } from './workspace.js';

/** Longer than a query waits for its cookie. */
const STALL_MS = 300;

function snapshot(folder) {
  const entries = new Map();
  for (const name of fs.readdirSync(folder)) {
    const stats = fs.lstatSync(folder + name, { bigint: true });
    entries.set(name, {
      identity: `${stats.ino} ${stats.birthtimeNs} ${stats.mode}`,
      version: `${stats.ctimeNs} ${stats.size}`,
      isShared: stats.isFile() && stats.nlink > 1,
      inner: stats.isDirectory() && name !== '.git' ? snapshot(`${folder}${name}/`) : undefined,
    });
  }
  return entries;
}

function* differences(before, after, path = '') {
  for (const name of new Set([...before.keys(), ...after.keys()])) {
    const [old, now] = [before.get(name), after.get(name)];
    // Nothing is told of what a moved folder holds, nor of a write that may have gone through another hard link.
    if (old?.identity !== now?.identity) yield ['rename', path + name];
    else {
      if (now.inner) yield* differences(old.inner, now.inner, `${path}${name}/`);
      if (old.version !== now.version && !(old.isShared && now.isShared)) yield ['change', path + name];
    }
  }
}

/**
 * Makes the workspaces that open during this test watch as on Windows. `capacity` is how many events the buffer holds.
 * Whether it fills depends on timing, so one delivery in `floodsOneIn` overflows in any case.
 * The result has counts of what happened, `respell`, which a test may replace to change the names in events, and `hold`,
 * which keeps all events back until the function that it returns is called.
 */
export function simulateWindowsWatcher(
  t,
  { seed = 1, capacity = Infinity, stallsOneIn = Infinity, floodsOneIn = Infinity } = {},
) {
  const { below } = chooser(seed);
  const watches = new Set();
  const counts = { cookies: 0, deliveries: 0, overflows: 0, stalls: 0 };
  const simulation = { counts, respell: (name) => name, hold };
  let isHeld = false;

  function hold() {
    isHeld = true;
    return () => {
      isHeld = false;
      for (const watch of watches) for (const event of watch.queue.splice(0)) watch.listener(...event);
    };
  }

  t.mock.method(fs, 'watch', (root, _options, listener) => {
    const watch = { root, listener, known: snapshot(root), queue: [], timer: undefined };
    watches.add(watch);
    const close = () => watches.delete(watch) && clearTimeout(watch.timer);
    return Object.assign(new EventEmitter(), { close });
  });

  const deliver = (watch) => {
    watch.timer = undefined;
    if (isHeld) return;
    if (watch.isFlooded || watch.queue.length > capacity) {
      watch.isFlooded = false;
      counts.overflows++;
      watch.queue = [];
      watch.listener('change', null);
    }
    for (const event of watch.queue.splice(0, 1 + below(6))) watch.listener(...event);
    if (watch.queue.length > 0) watch.timer = setTimeout(deliver, 0, watch);
  };

  const write = fs.writeFileSync;
  t.mock.method(fs, 'writeFileSync', (path, ...rest) => {
    write(path, ...rest);
    for (const watch of watches) {
      if (!String(path).startsWith(`${watch.root}.git/`)) continue;
      const before = watch.known;
      watch.known = snapshot(watch.root);
      for (const [kind, name] of differences(before, watch.known)) watch.queue.push([kind, simulation.respell(name)]);
      watch.queue.push(['rename', path.slice(watch.root.length)]);
      counts.cookies++;
      if (watch.timer) continue;
      const stalls = ++counts.deliveries % stallsOneIn === 0;
      counts.stalls += stalls;
      watch.isFlooded = counts.deliveries % floodsOneIn === 0;
      watch.timer = setTimeout(deliver, stalls ? STALL_MS : below(3), watch);
    }
  });
  syncBuiltinESMExports();

  // Only the choice of a watcher is told that this is Windows, since paths and programs are still this system's.
  const platform = Object.getOwnPropertyDescriptor(process, 'platform');
  const get = () => (/\bopenWatcher\b/.test(new Error().stack) ? 'win32' : platform.value);
  Object.defineProperty(process, 'platform', { get, configurable: true });
  t.after(() => {
    Object.defineProperty(process, 'platform', platform);
    t.mock.restoreAll();
    syncBuiltinESMExports();
  });
  return simulation;
}
