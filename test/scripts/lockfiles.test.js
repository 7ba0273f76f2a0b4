import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

for (const path of ['package-lock.json', 'bench/package-lock.json']) {
  test(`${path} pins packages by hash and names no registry or local path`, () => {
    const { packages } = JSON.parse(readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8'));
    const unportable = Object.entries(packages).filter(([key, entry]) => key && (entry.resolved || !entry.integrity));
    assert.deepEqual(unportable, []);
  });
}
