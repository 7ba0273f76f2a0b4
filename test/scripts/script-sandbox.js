import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Runs one of scripts/ in a temporary folder that holds `files`. Returns its outcome, and those files afterwards. */
export function runScriptIn(files, script, ...args) {
  const cwd = mkdtempSync(join(tmpdir(), 'underpin-script-'));
  // With this variable, a nested `node --test` would report to the outer run.
  const { NODE_TEST_CONTEXT: _, ...env } = process.env;
  try {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    }
    const scriptPath = fileURLToPath(new URL(`../../scripts/${script}`, import.meta.url));
    const outcome = spawnSync(process.execPath, [scriptPath, ...args], { cwd, env, encoding: 'utf8' });
    const after = Object.keys(files).map((path) => [path, readFileSync(join(cwd, path), 'utf8')]);
    return { ...outcome, files: Object.fromEntries(after) };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
