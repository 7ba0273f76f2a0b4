// A day's work in an isolated session, with one SIGKILL somewhere in it. The user goes on as a client would.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { describeTree } from '../../../engines/isolation/trees.js';
import { PNG } from '../../../support/images.js';
import { has } from '../../../support/needs.js';
import { isRunning, until } from '../../../support/processes.js';
import { makeTree, writeFiles } from '../../../support/tree.js';
import { checkAcknowledged, checkCalls, checkEnded } from './checks.js';
import { DAY } from './world.js';

const SERVER = { command: process.execPath, args: [fileURLToPath(new URL('mcp-server.js', import.meta.url))] };
const images = [{ mimeType: 'image/png', data: PNG.toString('base64') }];
/** The second joins the first one's turn. The long ones fill the window, so that the last is preceded by a summary. */
const PROMPTS = [
  { messageId: 'first', text: `${DAY.work} first`, images },
  { messageId: 'steering', text: `${DAY.work} meanwhile ${'word '.repeat(4000)}`, steer: true },
  { messageId: 'queued', text: `${DAY.work} then ${'word '.repeat(4000)}`, images },
];
const CONTEXT_WINDOW = 16_000;

/** The steps in their order, each with its share of the kills. The sidecar is at work only in those with turns. */
const STEPS = {
  create: { weight: 1 },
  queue: { weight: 6, hasTurns: true },
  compact: { weight: 1, hasTurns: true },
  edit: { weight: 2, hasTurns: true },
  undo: { weight: 1 },
  redo: { weight: 1 },
  fork: { weight: 1 },
  apply: { weight: 2 },
  discard: { weight: 1 },
  goOn: { weight: 1, hasTurns: true },
  delete: { weight: 1 },
};
/** What each step last took undisturbed, so that a kill falls inside it on a machine of any speed. */
const lengths = Object.fromEntries(['undo', 'redo', 'apply'].map((name) => [name, { count: DAY.files }]));

/** Counts the changes in some folders. `reached` resolves at the one with the number `goal`. */
function watchChanges(folders, goal) {
  const changes = { count: 0, close: () => watchers.map((watcher) => watcher.close()) };
  const watchers = folders.filter((folder) => folder && existsSync(folder)).map((folder) => watch(folder));
  changes.reached = new Promise((resolve) => {
    for (const watcher of watchers) watcher.on('change', () => ++changes.count >= goal && resolve());
  });
  return changes;
}

/** Resolves with the step in which the kill fell. */
export async function runDay(world, plan) {
  const chances = Object.entries(STEPS).flatMap(([name, { weight, hasTurns }]) =>
    hasTurns || plan.victim !== 'agent' ? Array(weight).fill(name) : [],
  );
  const moment = chances[Math.floor(plan.point * chances.length)];
  const day = new Day(world, plan);
  try {
    await day.connect();
    for (const name in STEPS) {
      const { ms = 50, count = 4 } = lengths[name] ?? {};
      const folders = [world.dataDir, join(world.dataDir, 'sessions'), world.views, day.root, day.view];
      const [began, changes] = [performance.now(), watchChanges(folders, plan.share * count)];
      const step = day[name]().finally(changes.close);
      if (name === moment) {
        await Promise.race([step, plan.followsWrite ? changes.reached : setTimeout(plan.share * ms)]);
        await Promise.all([step, day.kill()]);
      }
      await step;
      if (name !== moment) lengths[name] = { ms: performance.now() - began, count: changes.count };
    }
    await until(() => !day.doomed.some(isRunning));
  } finally {
    world.events = day.events;
    day.client?.stream.destroy();
  }
  return { step: moment };
}

class Day {
  events = [];
  root = makeTree({ shared: '1\n2\n3\n', old: 'old' });
  title = randomUUID();
  /** The descriptions of the grants that the host has said it keeps. */
  granted = new Set();

  constructor(world, plan) {
    Object.assign(this, { world, plan });
  }

  async connect() {
    this.client = await this.world.connect({ contextWindow: CONTEXT_WINDOW, vision: true }, { notes: SERVER });
    this.client.onEvent = (event) => {
      this.events.push(event);
      if (event.type === 'permission') void this.allow(event.request);
    };
  }

  kill() {
    this.recovery = (async () => {
      this.doomed = await this.world.kill(this.plan);
      if (this.plan.victim !== 'orchestrator') return;
      await this.client.closed;
      await this.connect();
      if (this.isFollowing) await this.follow();
    })();
    return this.recovery;
  }

  follow() {
    const afterSeq = this.events.findLast(({ seq }) => seq)?.seq;
    return this.client.request('session.subscribe', { sessionId: this.sessionId, afterSeq });
  }

  /** Resolves with undefined if the kill took the answer. The request may then have had its effect, or not. */
  async attempt(method, params) {
    await this.recovery;
    try {
      return await this.client.request(method, { sessionId: this.sessionId, ...params });
    } catch (error) {
      if (error.code !== 'UNAVAILABLE' || !this.recovery) throw error;
      return undefined;
    }
  }

  /** For a request that is safe to repeat. */
  ask(method, params) {
    return until(() => this.attempt(method, params));
  }

  async allow({ requestId, grant }) {
    const answer = await this.attempt('permissions.resolve', { requestId, decision: 'allow-project' }).catch(() => {});
    if (answer && grant) this.granted.add(grant);
  }

  async stored() {
    return this.ask('session.get');
  }

  /** Resolves with how the turn ended. */
  async runTurn(method, params) {
    const { turnId } = await this.ask(method, { messageId: randomUUID(), ...params });
    return until(async () => {
      const { status } = (await this.ask('session.get', { limit: 0 })).turns.find((turn) => turn.turnId === turnId);
      return status !== 'running' && { turnId, status };
    });
  }

  /** Makes a session unless a request whose answer was lost has made it. */
  async make(method, params) {
    const find = async () => (await this.ask('session.list')).sessions.filter(({ title }) => title === params.title);
    await until(async () => (await this.attempt(method, params)) ?? (await find()).length > 0);
    const [session, ...others] = await find();
    assert.deepEqual(others, []);
    return session;
  }

  async create() {
    const { root, title, plan } = this;
    const permissionMode = plan.isConfined && has('a sandbox') ? 'confined' : plan.permissionMode;
    const session = await this.make('session.create', { root, title, permissionMode, isolated: true });
    Object.assign(this, { sessionId: session.sessionId, view: session.viewRoot, project: describeTree(root) });
    assert.deepEqual(describeTree(this.view), this.project);
    await this.ask('session.subscribe');
    this.isFollowing = true;
  }

  async queue() {
    for (const prompt of PROMPTS) await this.ask('queue.add', prompt);
    await until(async () => {
      const { messages, paused } = await this.ask('queue.list');
      if (paused) await this.ask('queue.resume');
      if (messages.length > 0) return false;
      return (await this.ask('session.get', { limit: 0 })).turns.at(-1).status !== 'running';
    });
    const { messages } = await this.stored();
    assert.ok(this.recovery || messages.some(({ role }) => role === 'summary'), 'The window did not fill');
    const prompts = messages.filter(({ role }) => role === 'user');
    // A kill pauses what is waiting, and a message that is added after it runs first.
    const wasOvertaken = this.recovery && prompts[1]?.id === 'queued';
    if (wasOvertaken) prompts.push(...prompts.splice(1, 1));
    assert.deepEqual(
      prompts.map(({ id, content }) => [id, content]),
      PROMPTS.map(({ messageId, text, images }) => [messageId, images ? { text, images } : text]),
      'A queued message is lost, repeated or changed',
    );
  }

  async compact() {
    const isSummarised = async () => (await this.stored()).messages.at(-1).role === 'summary';
    while (!(await isSummarised())) await this.runTurn('session.compact');
  }

  /** However a turn ends, what it has changed by then is what the undo must take back. */
  async edit() {
    this.before = describeTree(this.view);
    this.world.failsNextEdit = true;
    do {
      this.editing = await this.runTurn('turn.start', { text: DAY.edit });
      this.after = describeTree(this.view);
    } while (JSON.stringify(this.after) === JSON.stringify(this.before));
    const failed = (await this.stored()).messages.filter(({ role }) => role === 'usage');
    assert.ok(this.recovery || failed.length > 0, "A failed request's tokens are lost");
    assert.ok(failed.length <= 1, "A failed request's tokens are counted twice");
  }

  async restore(direction, from, to) {
    const { turnId } = this.editing;
    await until(async () => {
      await this.attempt(`session.${direction}`, { turnId, uncertain: 'include' });
      const { turns } = await this.ask('session.changes', { turnId, diffs: false });
      const isDone = turns[0].isUndone === (direction === 'undo');
      assert.deepEqual(describeTree(this.view), isDone ? to : from, `The ${direction} is half done`);
      return isDone;
    });
  }

  undo() {
    return this.restore('undo', this.after, this.before);
  }

  async redo() {
    await this.restore('redo', this.before, this.after);
    const [{ files }, work] = [await this.ask('session.changes'), await this.ask('session.unapplied')];
    const pathsOf = (list) => list.map(({ path }) => path).sort();
    assert.deepEqual(pathsOf(files), pathsOf(work.files), 'Undo has not recorded what the view has');
  }

  async fork() {
    this.forked = await this.make('session.fork', { title: `${this.title} fork` });
    assert.deepEqual(describeTree(this.forked.viewRoot), this.after);
  }

  async apply() {
    assert.deepEqual(describeTree(this.root), this.project, 'The project has changed before the apply');
    writeFiles(this.root, { shared: '1\n2\nuser\n' });
    const before = describeTree(this.root);
    const merged = { ...this.after, shared: this.after.shared.replace('\n3\n', '\nuser\n') };
    await until(async () => {
      await this.attempt('session.apply');
      const isDone = (await this.ask('session.unapplied')).files.length === 0;
      assert.deepEqual(describeTree(this.root), isDone ? merged : before, 'The apply is half done');
      return isDone;
    });
  }

  async discard() {
    await this.ask('session.discard');
    assert.ok(!existsSync(this.view));
  }

  async goOn() {
    while ((await this.runTurn('turn.start', { text: 'Continue' })).status !== 'completed');
    assert.deepEqual(describeTree(this.view), describeTree(this.root));
  }

  /** The checks of the transcripts come first, and may meet the kill too. */
  async delete() {
    const stored = await this.stored();
    await until(() => this.events.findLast(({ seq }) => seq).seq >= stored.messages.at(-1).seq);
    checkAcknowledged(this.events, stored.messages);
    checkCalls(this.root, stored.messages);
    checkEnded(this.world, stored.turns);
    const fork = await this.ask('session.get', { sessionId: this.forked.sessionId });
    const told = ({ messages }) =>
      messages.flatMap(({ id, content }) => (id.startsWith('undo:') ? content.split(' ')[1] : []));
    assert.deepEqual([told(stored), told(fork).at(-1)], [['undid', 'redid', 'discarded'], 'forked']);
    const summary = stored.messages.findLast(({ role }) => role === 'summary');
    assert.ok(summary.content.firstPrompt.startsWith(PROMPTS[0].text), 'The summary has lost the first prompt');
    const kept = (await this.ask('grants.list')).grants.map(({ description }) => description).join('\n');
    assert.deepEqual(
      [...this.granted].filter((grant) => !kept.includes(grant)),
      [],
      'A grant is lost',
    );

    this.isFollowing = false;
    const ids = [this.sessionId, this.forked.sessionId];
    for (const sessionId of ids) {
      const isGone = (error) => (error.code === 'NOT_FOUND' && this.recovery) || Promise.reject(error);
      await this.ask('session.delete', { sessionId, force: true }).catch(isGone);
    }
    const { views, dataDir } = this.world;
    await until(() => !existsSync(views) || readdirSync(views).length === 0).catch(() => assert.fail('A view is left'));
    const leftovers = () =>
      readdirSync(dataDir, { recursive: true }).filter((path) => ids.some((id) => path.includes(id)));
    await until(() => leftovers().length === 0).catch(() => assert.deepEqual(leftovers(), []));
  }
}
