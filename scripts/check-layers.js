// Checks that the imports under the working folder follow scripts/layers/table.js.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { layers } from './layers/table.js';
import { codeFile, violationsIn } from './layers/violations.js';

const topFolders = new Set(layers.map((layer) => layer.path.split('/')[0]));
const files = [...topFolders].filter((folder) => existsSync(folder)).flatMap(codeFilesUnder);
const violations = files.flatMap((file) => violationsIn(file, readFileSync(file, 'utf8')));
if (files.length === 0) violations.push(`No source files under ${process.cwd()}`);

if (violations.length > 0) {
  console.error(violations.join('\n'));
  process.exitCode = 1;
} else {
  console.log(`The imports of ${files.length} files follow the layers.`);
}

/**
 * @param {string} folder
 * @returns {string[]}
 */
function codeFilesUnder(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : codeFilesUnder(path);
    return codeFile.test(path) ? [path] : [];
  });
}
