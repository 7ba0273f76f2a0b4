import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem, type } from 'node:os';
import { join } from 'node:path';
import { fffPackage } from '../contenders/fff.js';
import { piNativesPackage } from '../contenders/pi-natives.js';
import { packageRoot } from '../product.js';
import type { Bench } from '../section.js';
import { npmPeerVersion } from '../setup/npm-peers.js';

export function describeMachine({ corpus, ripgrep, rounds }: Bench): string {
  const { version } = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8'));
  const commit = spawnSync('git', ['describe', '--always', '--dirty'], {
    cwd: packageRoot,
    encoding: 'utf8',
  }).stdout?.trim();
  const workers = process.env.UNDERPIN_WORKERS ?? process.env.PI_WALK_WORKERS;
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return [
    `- Machine: ${cpus()[0].model}, ${availableParallelism()} cores, ${memory}, ${type()} ${process.arch}`,
    `- Underpin ${version}${commit ? ` (${commit})` : ''} on Node ${process.versions.node}${workers ? `, workers set to ${workers}` : ''}`,
    `- Peers: ripgrep ${ripgrep.version} ${ripgrep.origin}; pi-natives ${npmPeerVersion(piNativesPackage)}; fff ${npmPeerVersion(fffPackage)}`,
    `- Corpus: Linux ${corpus.version}, in the page cache`,
    `- Rounds: ${rounds}`,
  ].join('\n');
}
