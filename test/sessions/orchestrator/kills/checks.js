// What must hold after any kill.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { linesIn } from '../folder.js';
import { REPLIES, WORK } from './world.js';

const wordsOf = ({ content }) => content.parts.map(({ text = '' }) => text).join('');
const callsOf = ({ content }) => content.parts?.filter(({ type }) => type === 'toolCall') ?? [];
const labelOf = ({ label, command = '' }) => label ?? /echo (\S+) >> runs/.exec(command)?.[1];

export function checkTranscript(world, plan, round, { messages, turns }) {
  checkAcknowledged(round.events, messages);
  checkOrder(messages);
  checkReplies(plan, round, messages);
  checkCalls(world.root, messages);
  checkEnded(world, turns);
}

export function checkEnded(world, turns) {
  assert.deepEqual(
    turns.filter(({ status }) => status === 'running'),
    [],
    'A turn is left open',
  );
  assert.ok(!existsSync(join(world.dataDir, 'dead-letters.jsonl')), 'A message was refused');
}

/** Across the kill, the client was told exactly what is stored, but for partial messages that were superseded. */
export function checkAcknowledged(events, messages) {
  const told = events.filter(({ type }) => type === 'message').map(({ message }) => message);
  assert.ok(
    told.every(({ seq }, at) => at === 0 || seq > told[at - 1].seq),
    'Messages were told twice or out of order',
  );
  const isSuperseded = ({ id, partial }, at) => partial && told.slice(at + 1).some((later) => later.id === id);
  assert.deepEqual(
    told.filter((message, at) => !isSuperseded(message, at)),
    messages,
  );
  assert.equal(new Set(messages.map(({ id }) => id)).size, messages.length, 'A message is stored twice');
}

/** The prompt, a beginning of the script with each call answered right after its message, and the next turn. */
function checkOrder(messages) {
  assert.deepEqual(
    [messages[0].content, messages.at(-2).content, wordsOf(messages.at(-1))],
    [WORK, 'Continue', 'Continued.'],
  );
  const rest = messages.slice(1, -2).filter(({ role }) => role !== 'usage');
  for (let step = 0; rest.length > 0; step++) {
    const reply = rest.shift();
    assert.equal(reply.role, 'assistant');
    assert.ok(REPLIES[step].text.join('').startsWith(wordsOf(reply)), `Reply ${step} is not the model's`);
    const asked = callsOf(reply).map(({ callId }) => callId);
    const answered = rest.splice(0, asked.length).map(({ content }) => content.callId);
    assert.deepEqual(answered.sort(), asked.sort(), 'A call has no answer');
  }
}

/** While the orchestrator lives, even the text after the last checkpoint is kept. */
function checkReplies({ victim }, { events, checkpoints }, messages) {
  const seen = new Map();
  for (const { type, messageId, text } of victim === 'orchestrator' ? [] : events) {
    if (type === 'delta') seen.set(messageId, (seen.get(messageId) ?? '') + text);
  }
  for (const [id, text] of [...seen, ...checkpoints.map((checkpoint) => [checkpoint.id, wordsOf(checkpoint)])]) {
    const stored = messages.find((message) => message.id === id);
    assert.ok(stored && wordsOf(stored).startsWith(text), `The reply "${text}" is lost`);
  }
}

/** Each call has one answer, and each command or MCP tool that has noted its label in `runs` ran once. */
export function checkCalls(root, messages) {
  const calls = messages.flatMap(callsOf);
  const answers = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
  const idsOf = (list) => list.map(({ callId }) => callId).sort();
  assert.deepEqual(idsOf(answers), idsOf(calls), 'A call has no answer, or two');
  const runs = linesIn(join(root, 'runs'));
  assert.equal(new Set(runs).size, runs.length, `A command ran twice: ${runs}`);
  for (const label of runs) {
    const call = calls.find(({ args }) => labelOf(args) === label);
    assert.ok(call, `The command "${label}" ran, and no message asks for it`);
    const { text } = messages.find(({ content }) => content.callId === call.callId).content;
    assert.doesNotMatch(text, /never ran|did not run/);
  }
  for (const { callId, args } of calls.filter(({ args }) => labelOf(args))) {
    const { isError } = answers.find((answer) => answer.callId === callId);
    assert.ok(isError || runs.includes(labelOf(args)), `"${labelOf(args)}" has a result, and did not run`);
  }
}
