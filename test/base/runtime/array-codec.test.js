import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { decode, encode } from '../../../dist/base/runtime/array-codec.js';
import { checkProperty } from '../../support/property.js';

const copy = (value, shift = 0) => decode(Buffer.concat([new Uint8Array(shift), ...encode(value)]).subarray(shift));

test('data comes back equal, wherever its bytes lie', () => {
  const leaves = [
    fc.constantFrom(undefined, null, true, Number.NaN, Infinity, -Infinity, 2n ** 70n, '\ud800', '\0\xff', 0.1),
    fc.string({ unit: 'binary' }),
    fc.uint8Array().map((bytes) => Buffer.from(bytes).subarray(1)),
    ...[fc.uint8Array, fc.uint16Array, fc.int32Array, fc.uint32Array, fc.float64Array].map((make) => make()),
  ];
  const key = fc.constantFrom('a', 'of', '7', '1', '', '__proto__');
  const anything = fc.anything({ values: leaves, key, withMap: true, withSet: true, maxDepth: 3 });
  checkProperty(
    fc.property(anything, fc.nat(8), (value, shift) => assert.deepEqual(copy([value, value], shift), [value, value])),
    200,
  );
});

test('an object that occurs twice is one object again', () => {
  const [part, words] = [{ name: 'part' }, new Int32Array(3)];
  const whole = { later: part, 1: new Map([[words, part]]), set: new Set([part]), words };
  whole.self = whole;
  const copied = copy(whole);
  assert.equal(copied.self, copied);
  assert.equal(copied[1].get(copied.words), copied.later);
  assert.ok(copied.set.has(copied.later));
});

test('what would not come back equal is refused', () => {
  for (const value of [/a/, new Date(), new ArrayBuffer(1), { '\0': 'seen' }])
    assert.throws(() => encode({ value }), /cannot be encoded/);
});
