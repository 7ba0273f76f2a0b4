import { posix } from 'node:path';
import { parse } from '@babel/parser';
import { hideDecorators } from '../kernel-decorators.js';
import { lineOf, referencesIn } from './references.js';
import { entryPoint, layerOf, mayImport, packageOwners } from './table.js';

export const codeFile = /\.[cm]?[jt]sx?$/;

/**
 * @param {string} path Relative to the repository, with `/`.
 * @param {string} source
 * @returns {string[]} One `path:line: reason` for each broken rule.
 */
export function violationsIn(path, source) {
  const layer = layerOf(path);
  if (!layer) return [`${path}:1: belongs to no layer in scripts/layers/table.js`];
  const { program } = parse(layer.path === 'kernel' ? hideDecorators(source) : source, {
    sourceType: 'module',
    plugins: path.endsWith('x') ? ['typescript', 'jsx'] : ['typescript'],
    createImportExpressions: true,
    // Whether the code is valid is the compiler's business.
    errorRecovery: true,
  });
  const violations = [];
  for (const reference of referencesIn(program)) {
    const reason = objectionTo(reference, path, layer);
    if (reason) violations.push(`${path}:${reference.line}: ${reason}`);
  }
  if (path === entryPoint) {
    const others = program.body.filter((statement) => !isReExport(statement));
    violations.push(...others.map((statement) => `${path}:${lineOf(statement)}: may only re-export`));
  }
  return violations;
}

/**
 * @param {import('./references.js').Reference} reference
 * @param {string} path
 * @param {import('./table.js').Layer} layer
 * @returns {string | undefined}
 */
function objectionTo({ specifier, kind }, path, layer) {
  const isPackage = kind === 'module' && !specifier.startsWith('.');
  if (isPackage && specifier !== 'underpin') {
    const [name] = specifier.split('/');
    const owner = packageOwners.get(name);
    return owner && owner !== layer.path ? `only ${owner} may load ${name}` : undefined;
  }
  const target = isPackage ? entryPoint : posix.join(posix.dirname(path), specifier).replace(/\.js$/, '.ts');
  const targetLayer = layerOf(target);
  if (targetLayer) {
    return mayImport(layer, targetLayer) ? undefined : `${layer.path} may not import ${targetLayer.path}`;
  }
  // Data such as package.json and the built kernel lies outside the layers.
  const isData = target.endsWith('.json') || (kind === 'url' && !codeFile.test(target));
  return isData ? undefined : `${specifier} is in no layer`;
}

/** @param {import('@babel/types').Statement} statement */
function isReExport(statement) {
  return (
    statement.type === 'ExportAllDeclaration' || (statement.type === 'ExportNamedDeclaration' && !!statement.source)
  );
}
