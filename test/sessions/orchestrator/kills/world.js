// An orchestrator in a process of its own, with its children, a model and a client. Kills share one, so that each
// costs only the restart of its victim.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { connectLocally } from '../../../../dist/base/os/local-socket.js';
import { isSummaryRequest, startModelServer } from '../../../support/model-server.js';
import { descendantsOf, isRunning, until } from '../../../support/processes.js';
import { makeTree } from '../../../support/tree.js';
import { clientOn, textOf } from '../client.js';
import { checkpointsIn, numbersIn, QUICK_RESTARTS, waitingCommand, watchedCommand } from '../folder.js';
import { startOwner } from '../owner.js';

export const WORK = 'Work';
/** The words that start a day's prompts, and how many files its edit makes: enough for a kill to fall among their renames. */
export const DAY = { work: 'Toil', edit: 'Edit', files: 60 };

const bash = (label) => ({ name: 'bash', args: { command: waitingCommand(label) } });
export const REPLIES = [
  { text: ['First ', 'I run ', 'a command.'], calls: [bash('one')] },
  {
    text: ['Now a file ', 'and another.'],
    calls: [{ name: 'write', args: { path: 'made', content: 'x' } }, bash('two')],
  },
  { text: ['All ', 'is ', 'done.'], calls: [] },
];

export class World {
  dataDir = makeTree();
  root = makeTree();
  timeouts = { ...QUICK_RESTARTS, abortGraceMs: 20_000 };
  /** The first reply waits, before its last piece, until the rest is in a checkpoint. */
  stalls = false;
  /** The next request for a day's edit fails, with a count of tokens. */
  failsNextEdit = false;
  /** What the client of the latest kill was told. */
  events = [];
  #labels = 0;

  constructor() {
    this.children = watchedCommand();
    // A sidecar would optimize the HTTP parser's WebAssembly, and be killed before that paid.
    writeFileSync(this.children.scriptPath('agent'), 'exec "$node" --liftoff-only "$bin" "$@"');
    const home = makeTree();
    this.views = join(home, 'underpin-views');
    writeFileSync(this.children.scriptPath('host'), `export XDG_DATA_HOME='${home}'`);
  }

  async open() {
    this.server = await startModelServer((request) => this.reply(request));
    await this.startOrchestrator();
  }

  async startOrchestrator() {
    this.owner = await startOwner(this);
    this.client = await this.connect();
  }

  async connect(traits, mcpServers) {
    const model = { id: 'm', baseUrl: this.server.baseUrl, ...traits };
    return clientOn(await connectLocally(this.dataDir), { model, mcpServers });
  }

  /** Resolves, once there is an orchestrator that knows of the death, with the processes that must end. */
  async kill({ victim, hasEagerSuccessor }) {
    const { owner, client } = this;
    const pid = this.pidOf(victim);
    const doomed = [pid, ...descendantsOf(pid)];
    const logged = owner.log.length;
    process.kill(pid, 'SIGKILL');
    this.stalls = false;
    if (victim !== 'orchestrator') {
      await until(() => owner.log.includes('was ended by SIGKILL', logged));
      return doomed;
    }
    await Promise.all([owner.exited, client.closed]);
    if (!hasEagerSuccessor) await until(() => ![...doomed, ...numbersIn(join(this.root, 'pids'))].some(isRunning));
    await this.startOrchestrator();
    return doomed;
  }

  pidOf(victim) {
    return victim === 'orchestrator' ? this.owner.pid : this.children.pid(victim);
  }

  async close() {
    const family = this.owner ? descendantsOf(this.owner.pid) : [];
    this.client?.stream.destroy();
    this.owner?.stdin.end();
    await this.owner?.exited;
    await this.server?.close();
    await until(() => !family.some(isRunning));
  }

  /** Each call has a label of its own, so that one which the model makes again is not taken for a repeat. */
  dayCalls(prompt) {
    const label = () => `call-${++this.#labels}`;
    const script = (command) => ({ name: 'bash', args: { command: `echo ${label()} >> runs; ${command}` } });
    const write = { name: 'write', args: { path: `made/${label()}`, content: 'x' } };
    const edit = `sed -i s/1/edited/ shared; for n in {1..${DAY.files}}; do echo $n > $n; done; sleep 0.02; rm old`;
    if (prompt.includes(DAY.edit)) return [script(edit), write];
    return [script('sleep 0.02'), { name: 'mcp__notes__note', args: { label: label() } }, write];
  }

  reply(request) {
    if (isSummaryRequest(request)) return { text: ['In ', () => setTimeout(5), 'short.'] };
    const { messages } = request;
    const prompt = JSON.stringify(messages.findLast(({ role }) => role === 'user').content);
    if (this.failsNextEdit) {
      this.failsNextEdit = false;
      return { finishReason: 'network_error', headers: { 'retry-after': '0' } };
    }
    if (messages.at(-1).role === 'user' && new RegExp(`"(${DAY.work} |${DAY.edit})`).test(prompt))
      return { text: 'At once.', calls: this.dayCalls(prompt) };
    if (!prompt.includes(WORK)) return 'Continued.';
    const step = messages.filter(({ role }) => role === 'assistant').length;
    const { text, calls } = REPLIES[step];
    const pieces = text.flatMap((piece) => [piece, () => setTimeout(2)]);
    const isSaved = () => checkpointsIn(this.dataDir).some((each) => textOf(each) === text.slice(0, -1).join(''));
    if (step === 0 && this.stalls) pieces.splice(-2, 0, () => until(() => !this.stalls || isSaved()).catch(() => {}));
    return { text: pieces, calls };
  }
}
