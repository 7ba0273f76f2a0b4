// Runs Biome on a copy of kernel/ whose decorators are hidden. With `--write`, brings its fixes back.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { hideDecorators, restoreDecorators } from './kernel-decorators.js';

const biome = fileURLToPath(import.meta.resolve('@biomejs/biome/bin/biome'));
const { formatter, javascript, linter } = JSON.parse(readFileSync(new URL('../biome.json', import.meta.url), 'utf8'));
// AssemblyScript has no `import type` or `export type { … }`.
const overrides = [{ linter: { rules: { style: { useImportType: 'off', useExportType: 'off' } } }, includes: ['**'] }];

const fix = process.argv.includes('--write');
const files = readdirSync('kernel', { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => join('kernel', name));
const copy = mkdtempSync(join(tmpdir(), 'underpin-lint-'));
try {
  cpSync('kernel', join(copy, 'kernel'), { recursive: true });
  writeFileSync(join(copy, 'biome.json'), JSON.stringify({ formatter, javascript, linter, overrides }));
  for (const file of files) writeFileSync(join(copy, file), hideDecorators(readFileSync(file, 'utf8')));
  const args = [biome, 'check', '--error-on-warnings', ...(fix ? ['--write'] : []), 'kernel'];
  process.exitCode = spawnSync(process.execPath, args, { cwd: copy, stdio: 'inherit' }).status ?? 1;
  if (fix) for (const file of files) writeFileSync(file, restoreDecorators(readFileSync(join(copy, file), 'utf8')));
} finally {
  rmSync(copy, { recursive: true });
}
