import assert from 'node:assert/strict';
import { test } from 'node:test';
import { resultLines, usageLine } from '../../../dist/frontends/cli/sessions/text.js';
import { addUsage, noUsage } from '../../../dist/sessions/agent/stored-content.js';

test('the cost stands beside the tokens, and says if some had no price', () => {
  const line = (...usages) => usageLine(usages.reduce((total, usage) => addUsage(total, usage), noUsage()));
  const free = { input: 100, output: 20, cacheRead: 1000, cacheWrite: 50 };
  const priced = { ...free, cost: 0.06 };
  assert.equal(line(undefined, 'other'), undefined);
  assert.equal(line(free), '1,150 tokens in (1,000 cached), 20 out');
  assert.equal(line(priced, undefined, priced), '2,300 tokens in (2,000 cached), 40 out, $0.12');
  for (const mixed of [line(free, priced), line(priced, free)]) assert.match(mixed, /, at least \$0\.0600$/);
});

test('a result says if its call ran outside the sandbox', () => {
  const lines = (details) => resultLines({ name: 'mcp__own__pid', text: '7', details });
  assert.deepEqual(lines({}), ['← mcp__own__pid: 7']);
  assert.deepEqual(lines({ outsideSandbox: true }), ['← mcp__own__pid [outside the sandbox]: 7']);
});
