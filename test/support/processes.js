import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { has } from './needs.js';

/** Waits for a truthy answer, and returns it. */
export async function until(ask) {
  for (const deadline = Date.now() + 30_000; ; await setTimeout(5)) {
    const answer = await ask();
    if (answer) return answer;
    assert.ok(Date.now() < deadline, `Still waiting for ${ask}`);
  }
}

function entryInProc(pid) {
  try {
    const [state, parent, group] = readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ').at(-1).split(' ');
    return { pid: Number(pid), parent: Number(parent), group: Number(group), state };
  } catch {
    return [];
  }
}

/** The processes with these ids, or all, with no help from the code under test. Reading /proc is far quicker than `ps`. */
export function listProcesses(pids) {
  if (has('/proc')) return (pids ?? readdirSync('/proc').filter((name) => /^\d+$/.test(name))).flatMap(entryInProc);
  const columns = ['pid', 'ppid', 'pgid', 'stat'].flatMap((column) => ['-o', `${column}=`]);
  const ps = spawnSync('ps', [...(pids ? ['-p', pids.join()] : ['-A']), ...columns], { encoding: 'utf8' });
  return [...ps.stdout.matchAll(/(\d+) +(\d+) +(\d+) +(\w)/g)]
    .map(([, pid, parent, group, state]) => ({ pid: Number(pid), parent: Number(parent), group: Number(group), state }))
    .filter(({ pid }) => pid !== ps.pid);
}

export function isRunning(pid) {
  return listProcesses([pid]).some(({ state }) => !'ZX'.includes(state));
}

export function commandLineOf(pid) {
  return spawnSync('ps', ['-ww', '-p', String(pid), '-o', 'args='], { encoding: 'utf8' }).stdout.trim();
}

/** The pids of this process's children, zombies included. */
export function ownChildren() {
  return listProcesses().flatMap(({ pid, parent }) => (parent === process.pid ? String(pid) : []));
}

export function openDescriptorCount() {
  return readdirSync('/dev/fd').length;
}

/**
 * Scripts for `sh`. Each prints the pid of a process that is hard to end, and that ends by itself in a minute. Only
 * Linux has `setsid`, and shows every environment.
 */
export const EVASIVE_SCRIPTS = [
  `trap '' TERM; echo $$; exec sleep 60`,
  `setsid sh -c 'echo $$; exec sleep 60' &`,
  `(setsid sh -c 'trap "" TERM HUP; echo $$; exec sleep 60' &)`,
  `(env -i /bin/sh -c 'echo $$; exec /bin/sleep 60' &)`,
  `setsid env -i /bin/sh -c 'trap "" TERM; echo $$; exec /bin/sleep 60' & wait`,
  'echo $$; kill -STOP $$',
].filter((script) => has('Linux') || !script.includes('setsid'));

export function descendantsOf(pid) {
  if (!has('/proc')) {
    const all = listProcesses();
    const below = (id) => all.flatMap((entry) => (entry.parent === id ? [entry.pid, ...below(entry.pid)] : []));
    return below(Number(pid));
  }
  let children = [];
  try {
    const lists = readdirSync(`/proc/${pid}/task`).map((task) => readFileSync(`/proc/${pid}/task/${task}/children`));
    children = lists.join(' ').split(' ').filter(Boolean).map(Number);
  } catch {
    // It has just ended.
  }
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}
