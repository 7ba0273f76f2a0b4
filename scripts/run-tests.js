// Runs the `*.test.js` files under the given paths, or under test/. Arguments that start with `--` go to `node --test`.
// Node 20 takes no glob, and given a folder it would run the support modules too.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';

/** Node applies it to each test, and in older releases to each file as a whole. */
const TIMEOUT_MS = 600_000 * Math.max(1, Number(process.env.TEST_SCALE ?? 1));

/** With no path, the run is a quick one: it leaves out these files, and draws half the random cases. CI gives `test`. */
const LONG = [join('test', 'browser', 'page.test.js'), join('test', 'engines', 'isolation', 'zfs.test.js')];

const args = process.argv.slice(2);
const flags = args.filter((arg) => arg.startsWith('--'));
const paths = args.filter((arg) => !arg.startsWith('--'));
const files =
  paths.length > 0 ? paths.flatMap(testFilesAt) : testFilesAt('test').filter((file) => !LONG.includes(file));
if (paths.length === 0) process.env.TEST_SCALE ??= '0.5';
const reporters = flags.some((flag) => flag.startsWith('--test-reporter=')) ? [] : ['spec'];
if (process.env.TEST_SKIPS !== undefined) reporters.push(new URL('skip-reporter.js', import.meta.url).href);

// Extra certificates slow the start of each of the tests' many Node processes, and no test leaves the machine.
delete process.env.NODE_EXTRA_CA_CERTS;

const reporting = reporters.flatMap((name) => [`--test-reporter=${name}`, '--test-reporter-destination=stdout']);
// Many tests wait for processes, so a small machine is kept busy only by more files than cores. A given flag comes later, and wins.
const concurrency = `--test-concurrency=${Math.max(4, availableParallelism() - 1)}`;
const options = ['--test', concurrency, `--test-timeout=${TIMEOUT_MS}`, ...reporting, ...flags];
const { status } = spawnSync(process.execPath, [...options, ...files], { stdio: 'inherit' });
process.exit(status ?? 1);

/**
 * @param {string} path
 * @returns {string[]}
 */
function testFilesAt(path) {
  const isFolder = existsSync(path) && statSync(path).isDirectory();
  const below = isFolder ? readdirSync(path, { recursive: true, encoding: 'utf8' }) : [];
  const found = [path, ...below.map((name) => join(path, name))].filter((file) => file.endsWith('.test.js'));
  if (found.length === 0 || !existsSync(path)) {
    console.error(`No *.test.js file at ${path}`);
    process.exit(1);
  }
  return found.sort();
}
