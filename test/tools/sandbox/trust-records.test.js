// Confined work is noted before each command, so it must be cheap, and must still miss no trust.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, test } from 'node:test';
import { noteConfinedWork, readTrust, trustFolder, writeTrust } from '../../../dist/tools/trust-records.js';
import { makeTree } from '../../support/tree.js';

const pathIn = (top) => join(top, '.mcp.json');
const confinedIn = (top) => readTrust(pathIn(top)).confined;
const trust = (top) =>
  writeTrust({ version: 1, path: pathIn(top), digest: '', top, files: {}, views: {}, confined: [], edits: [] });

before(() => mkdirSync(trustFolder(), { recursive: true }));

test("work in a view ends the project's trust there, and one that was given in the view itself", () => {
  const [project, view, other] = [makeTree(), makeTree(), makeTree()];
  for (const top of [project, view, other]) trust(top);
  noteConfinedWork(project, view);
  assert.deepEqual([project, view, other].map(confinedIn), [[view], [view], []]);
});

test('the records are read again only once their folder has changed', (t) => {
  const [project, other] = [makeTree(), makeTree()];
  trust(project);
  const file = readdirSync(trustFolder())
    .map((name) => join(trustFolder(), name))
    .find((path) => readFileSync(path, 'utf8').includes(project));
  const unnoted = readFileSync(file);
  noteConfinedWork(project);
  t.mock.timers.enable({ apis: ['Date'], now: Date.now() + 60_000 });
  noteConfinedWork(project);
  // Underpin never writes a record in place, which leaves the folder as it was.
  writeFileSync(file, unnoted);
  noteConfinedWork(project);
  assert.deepEqual(confinedIn(project), []);

  t.mock.timers.reset();
  const changedAt = () => statSync(trustFolder()).ctimeMs;
  for (const earlier = changedAt(); changedAt() === earlier; ) trust(other);
  noteConfinedWork(project);
  assert.deepEqual(confinedIn(project), [project]);
});
