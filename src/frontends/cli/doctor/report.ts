// Runs the doctor's checks, and makes a report that holds no secret and no path of the user's.
import { mkdirSync, mkdtempSync, realpathSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { availableParallelism, homedir, machine, release, tmpdir, totalmem, type } from 'node:os';
import { dirname, join } from 'node:path';
import { runCapturing } from '../../../base/os/processes/run-program.js';
import { buildId, packageVersion } from '../../../base/package-files.js';
import { withCancellation } from '../../../base/runtime/cancellation.js';
import { quoted, systemErrorCode, UnderpinError } from '../../../base/runtime/errors.js';
import { RUN_AS_RUNTIME, scriptCommand } from '../../../base/runtime/own-scripts.js';
import { printable } from '../../../base/runtime/printable.js';
import { describeSystemError } from '../../../base/runtime/system-error.js';
import { apiKeysOf, redact } from '../../../sessions/protocol/secrets.js';
import { columns, formatSize } from '../format.js';
import { abortOn, ProgressBar } from '../terminal.js';
import { CHECKS, type CheckName, type Finding, type Subject } from './checks.js';

const CHECK_TIMEOUT_MS = 60_000;
const MAX_DETAIL_LENGTH = 600;

/** The variables that bear on the checks. None holds a key or a server's address. */
const SETTINGS = `UNDERPIN_NATIVE UNDERPIN_WORKERS PI_WALK_WORKERS UNDERPIN_MAX_WATCHES UNDERPIN_OVERLAY UNDERPIN_MODEL
  UNDERPIN_CACHE_DIR UNDERPIN_CACHE_MAX_BYTES HF_HUB_OFFLINE PI_OFFLINE`.split(/\s+/);

export interface DoctorReport {
  version: string;
  runtime: string;
  system: string;
  settings: Record<string, string>;
  checks: (Finding & { name: CheckName | 'temporary'; ms: number })[];
}

export async function examine(path: string, mayDownload: boolean): Promise<DoctorReport> {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new UnderpinError('NOT_FOUND', `${quoted(path)} is not a folder`);
  const tree = realpathSync(path);
  const places = { [tree]: '<tree>', [homedir()]: '~' };
  let scratch: string;
  try {
    scratch = realpathSync(mkdtempSync(join(tmpdir(), 'underpin-doctor-')));
  } catch (error) {
    const clean = cleaner(places);
    const cause = describeSystemError(systemErrorCode(error));
    const detail = `${tmpdir()} cannot be written (${cause}), so nothing else was tried. Name another folder in TMPDIR (on Windows, TEMP)`;
    return reportOf([{ name: 'temporary', state: 'failed', detail: clean(detail), ms: 0 }], clean);
  }
  const clean = cleaner({ ...places, [scratch]: '<scratch>' });
  const [signal, bar] = [abortOn('SIGINT', 'SIGTERM'), new ProgressBar()];
  const names = Object.keys(CHECKS) as CheckName[];
  const checks: DoctorReport['checks'] = [];
  try {
    for (const name of names) {
      bar.show(checks.length / names.length, name);
      const started = performance.now();
      const { state, detail } = await runCheck(name, { tree, scratch: join(scratch, name), mayDownload }, signal);
      checks.push({ name, state, detail: clean(detail), ms: Math.round(performance.now() - started) });
    }
  } finally {
    bar.close();
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
  return reportOf(checks, clean);
}

function reportOf(checks: DoctorReport['checks'], clean: (text: string) => string): DoctorReport {
  const { bun, deno, node } = process.versions;
  const given = SETTINGS.filter((name) => process.env[name] !== undefined);
  return {
    version: `${packageVersion()} (build ${buildId().slice(0, 12)})`,
    runtime: bun ? `Bun ${bun}` : deno ? `Deno ${deno}` : `Node ${node}`,
    system: `${type()} ${release()}, ${machine()}, ${availableParallelism()} cores, ${formatSize(totalmem())}`,
    settings: Object.fromEntries(given.map((name) => [name, clean(process.env[name] as string)])),
    checks,
  };
}

async function runCheck(name: CheckName, subject: Subject, signal: AbortSignal): Promise<Finding> {
  mkdirSync(subject.scratch);
  const [program, ...args] = scriptCommand(new URL('./check-main.js', import.meta.url));
  const env = { ...process.env, ...RUN_AS_RUNTIME };
  const timeoutMs = name === 'model' && subject.mayDownload ? undefined : CHECK_TIMEOUT_MS;
  try {
    const { status, stdout, stderr } = await withCancellation({ signal, timeoutMs }, (cancellation) =>
      runCapturing(program, [...args, JSON.stringify([name, subject])], { env, cancellation }),
    );
    if (status === 0) return JSON.parse(stdout.toString('utf8', stdout.lastIndexOf('\n') + 1));
    return { state: 'failed', detail: `its process ended ${status ? `with ${status}` : 'by a signal'}: ${stderr}` };
  } catch (error) {
    if (signal.aborted) return { state: 'failed', detail: 'it was interrupted' };
    const detail = error instanceof UnderpinError ? `it took over ${CHECK_TIMEOUT_MS / 1000} s` : String(error);
    return { state: 'failed', detail };
  }
}

/** Returns a function that makes text fit to publish: one line, without keys or passwords, and with folders renamed. */
function cleaner(names: Record<string, string>): (text: string) => string {
  const keys = apiKeysOf({ id: '', env: process.env as Record<string, string> });
  // The longest comes first, since one may lie in another. The root is in every path.
  const folders = Object.keys(names).filter((folder) => folder !== dirname(folder));
  folders.sort((a, b) => b.length - a.length);
  return (text) => {
    const safe = redact(text, keys).replace(/\/\/[^\s/]+@/g, '//');
    const renamed = folders.reduce((rest, folder) => rest.replaceAll(folder, names[folder]), safe);
    return printable(renamed.replace(/\s+/g, ' ').trim().slice(0, MAX_DETAIL_LENGTH));
  };
}

export function describeReport({ version, runtime, system, settings, checks }: DoctorReport): string {
  const assignments = Object.entries(settings).map(([name, value]) => `${name}=${value}`);
  const machineRows = [
    ['underpin', version],
    ['runtime', runtime],
    ['system', system],
    ['settings', assignments.join(' ') || 'none'],
  ];
  return `${columns(machineRows)}\n${columns(checks.map(({ name, state, detail }) => [name, state, detail]))}`;
}
