import { test } from 'node:test';
import { needs } from '../../../support/needs.js';
import { SEED, scaled } from '../../../support/seed.js';
import { runKills } from './run-kills.js';

for (const [script, count] of Object.entries({ turn: 15, day: 3 })) {
  test(
    `a SIGKILL of the host, the sidecar or the orchestrator at any point of a ${script} loses nothing`,
    needs('/proc'),
    () => runKills({ count: scaled(count), script, seed: SEED }),
  );
}
