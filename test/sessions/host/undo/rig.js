import { execFileSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Session } from '../../../support/host.js';
import { makeTree } from '../../../support/tree.js';

export const read = ({ root }, path) => readFileSync(join(root, path), 'utf8');
export const paths = ({ files }) => files.map(({ path }) => path);
export const write = (path, content) => ['write', { path, content }];

/** A command that goes on when the test says so, and the function that does. */
export function gated(then) {
  const pipe = join(makeTree(), 'pipe');
  execFileSync('mkfifo', [pipe]);
  return { pipe, command: `echo waiting; cat ${pipe}; ${then}`, open: () => writeFileSync(pipe, '') };
}

/** Every entry of a tree but `.git`, as `path: 'mode content'`. A folder's path ends with `/`. */
export function snapshot(root, folder = '', entries = {}) {
  for (const name of readdirSync(join(root, folder), 'latin1').sort()) {
    const location = Buffer.concat([Buffer.from(join(root, folder, '/')), Buffer.from(name, 'latin1')]);
    const stats = lstatSync(location);
    const mode = stats.mode.toString(8);
    if (name === '.git') continue;
    if (stats.isDirectory()) {
      entries[`${folder}${name}/`] = mode;
      snapshot(root, `${folder}${name}/`, entries);
    } else {
      entries[folder + name] = `${mode} ${(stats.isFile() ? readFileSync : readlinkSync)(location, 'latin1')}`;
    }
  }
  return entries;
}

/** A session in `auto` whose turns are whole steps. */
export class UndoSession extends Session {
  static async create(host, root) {
    const { sessionId } = await host.request('session.create', { root, permissionMode: 'auto' });
    return new UndoSession(host, sessionId, root);
  }

  /** Runs one turn. A call is a command, `[name, args]`, or a function that acts meanwhile. Gives the results. */
  async turn(...calls) {
    await this.begin();
    const results = [];
    for (const call of calls)
      results.push(
        await (typeof call === 'string' ? this.bash(call) : Array.isArray(call) ? this.call(...call) : call()),
      );
    await this.end();
    return results;
  }

  async end() {
    await this.request('session.endTurn', { status: 'completed' });
    this.turnId = undefined;
  }

  changes(params) {
    return this.host.request('session.changes', { sessionId: this.sessionId, ...params });
  }

  undo(params) {
    return this.host.request('session.undo', { sessionId: this.sessionId, ...params });
  }

  redo(params) {
    return this.host.request('session.redo', { sessionId: this.sessionId, ...params });
  }

  /** The same session on another host. */
  on(host) {
    return new UndoSession(host, this.sessionId, this.root);
  }
}
