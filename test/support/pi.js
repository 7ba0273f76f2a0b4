import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { UNDISTURBED } from './hide-processes.js';
import { startModelServer } from './model-server.js';
import { until } from './processes.js';
import { makeTree } from './tree.js';

export const checkout = fileURLToPath(new URL('../../', import.meta.url));

const [major, minor] = process.versions.node.split('.').map(Number);
const isNodeTooOld = major < 22 || (major === 22 && minor < 19);

/** Why the tests of the real Pi cannot run, or false. */
export const skip =
  (!process.env.PI_COMMAND && "PI_COMMAND does not name Pi's executable") ||
  (isNodeTooOld && 'Pi needs Node 22.19 or later');

function callsInPrompt({ messages }) {
  const { role, content } = messages.findLast((message) => ['user', 'tool'].includes(message.role));
  return role === 'tool' ? 'Done.' : { text: 'Very well.', calls: JSON.parse(content[0].text ?? content) };
}

/** A user of Pi, with a home of their own. By default the model makes the calls which its prompt lists as JSON. */
export async function makePiUser(settings = { packages: [checkout] }, script = callsInPrompt) {
  const model = await startModelServer(script);
  const mock = {
    baseUrl: model.baseUrl,
    api: 'openai-completions',
    apiKey: 'none',
    models: [{ id: 'm', input: ['text', 'image'] }, { id: 'other' }],
  };
  const home = makeTree({
    '.pi/agent/models.json': JSON.stringify({ providers: { mock } }),
    '.pi/agent/settings.json': JSON.stringify({ defaultProvider: 'mock', defaultModel: 'm', ...settings }),
  });
  const ownEnv = {
    TMPDIR: makeTree(),
    PATH: process.env.PATH,
    HOME: home,
    PI_OFFLINE: '1',
    UNDERPIN_MODEL: 'none',
    UNDERPIN_CACHE_DIR: join(home, 'cache'),
  };
  const running = new Set();

  function start(cwd, args, env) {
    const argv = [...UNDISTURBED, process.env.PI_COMMAND, ...args];
    const child = spawn(process.execPath, argv, { cwd, env: { ...ownEnv, ...env } });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const ended = once(child, 'close').then(([status]) => ({ status, ...output }));
    running.add({ child, ended });
    return { child, output, ended };
  }

  return {
    home,
    model,
    /** Runs Pi to its end. */
    run(cwd, args, env) {
      const { child, ended } = start(cwd, args, env);
      child.stdin.end();
      return ended;
    },
    rpc: (cwd, args = [], env = {}) => new RpcPi(start(cwd, ['--mode', 'rpc', ...args], env)),
    async close() {
      for (const { child } of running) child.kill();
      await Promise.all([...running].map(({ ended }) => ended));
      await model.close();
    },
  };
}

/** Pi in RPC mode. A line of its output that is not JSON fails the test. */
class RpcPi {
  events = [];
  #started;
  #lastId = 0;

  constructor(started) {
    this.#started = started;
    this.pid = started.child.pid;
    createInterface(started.child.stdout).on('line', (line) => this.events.push(JSON.parse(line)));
  }

  /** The first event from `from` on that `accepts`. */
  waitFor(accepts, from = 0) {
    return until(() => {
      const { child, output } = this.#started;
      const found = this.events.slice(from).find(accepts);
      assert.ok(found || child.exitCode === null, `Pi has ended: ${output.stderr}`);
      return found;
    });
  }

  async request(type, fields) {
    const id = String(++this.#lastId);
    this.#started.child.stdin.write(`${JSON.stringify({ id, type, ...fields })}\n`);
    const response = await this.waitFor((event) => event.type === 'response' && event.id === id);
    assert.ok(response.success, response.error);
    return response.data;
  }

  /** One turn, in which the model makes these calls, each `[name, args]`. Gives their results, in that order. */
  async turn(...calls) {
    const from = this.events.length;
    await this.request('prompt', { message: JSON.stringify(calls.map(([name, args]) => ({ name, args }))) });
    await this.waitFor(({ type }) => type === 'agent_settled', from);
    const ends = this.events.slice(from).filter(({ type }) => type === 'tool_execution_end');
    return ends
      .sort((a, b) => a.toolCallId.localeCompare(b.toolCallId))
      .map(({ result, isError }) => ({ ...result, isError, text: result.content[0].text }));
  }

  /** Answers the first question that Pi asks from now on, and gives it. */
  async confirm(confirmed) {
    const question = await this.waitFor(({ method }) => method === 'confirm', this.events.length);
    this.#started.child.stdin.write(
      `${JSON.stringify({ type: 'extension_ui_response', id: question.id, confirmed })}\n`,
    );
    return question;
  }

  async call(name, args) {
    return (await this.turn([name, args]))[0];
  }

  /** Runs a slash command, and gives what it tells the user. */
  async command(message) {
    const from = this.events.length;
    await this.request('prompt', { message });
    return (await this.waitFor(({ method }) => method === 'notify', from)).message;
  }

  async footer(pattern, from = 0) {
    return (
      await this.waitFor(({ statusKey, statusText }) => statusKey === 'underpin' && pattern.test(statusText), from)
    ).statusText;
  }

  /** Ends Pi as a client does, and checks that nothing went wrong on the way. */
  async quit() {
    this.#started.child.stdin.end();
    const { status, stderr } = await this.#started.ended;
    const errors = this.events.filter(({ type }) => type === 'extension_error');
    assert.deepEqual({ status, stderr, errors }, { status: 0, stderr: '', errors: [] });
  }
}
