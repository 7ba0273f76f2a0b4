import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runScriptIn } from './script-sandbox.js';

const clean = `import { Cell } from './cell';

@inline
export function first(cell: Cell): u32 {
  return <u32>cell.value;
}

@lazy export const limit: i32 = 1;
`;

test('decorated AssemblyScript passes', () => {
  const { status, stderr } = runScriptIn({ 'kernel/a.ts': clean }, 'lint-kernel.js');
  assert.equal(status, 0, stderr);
});

test('a fault in a decorated function is reported at its own line', () => {
  const source = clean.replace('  return', '  const unused = 1;\n  return');
  const { status, stderr } = runScriptIn({ 'kernel/a.ts': source }, 'lint-kernel.js');
  assert.match(stderr, /kernel\/a\.ts:5:9.*noUnusedVariables/);
  assert.equal(status, 1);
});

test('--write formats the source and keeps its decorators', () => {
  const { files } = runScriptIn({ 'kernel/a.ts': clean.replace('return ', 'return    ') }, 'lint-kernel.js', '--write');
  assert.equal(files['kernel/a.ts'], clean);
});
