/**
 * @typedef {import('@babel/types').Node} Node
 * @typedef {object} Reference
 * @property {string} specifier For a template, its text up to the first `${`.
 * @property {'module' | 'url'} kind A URL is always relative, and may name data as well as code.
 * @property {number} line
 */

/**
 * Everything that a syntax tree loads or points at, types included.
 * @param {Node} node
 * @returns {Generator<Reference>}
 */
export function* referencesIn(node) {
  const specifier = leadingText(specifierNode(node));
  if (specifier) yield { specifier, kind: node.type === 'NewExpression' ? 'url' : 'module', line: lineOf(node) };
  for (const child of Object.values(node).flat()) {
    if (typeof child?.type === 'string') yield* referencesIn(child);
  }
}

/**
 * @param {Node} node
 * @returns {number}
 */
export function lineOf(node) {
  return node.loc?.start.line ?? 1;
}

/**
 * @param {Node} node
 * @returns {Node | null | undefined}
 */
function specifierNode(node) {
  switch (node.type) {
    case 'ImportDeclaration':
    case 'ImportExpression':
    case 'ExportAllDeclaration':
    case 'ExportNamedDeclaration':
      return node.source;
    case 'TSImportType':
      return node.argument;
    case 'CallExpression':
      return loadsModule(node.callee) ? node.arguments[0] : undefined;
    case 'NewExpression':
      return isNamed(node.callee, 'URL') && isImportMeta(node.arguments[1], 'url') ? node.arguments[0] : undefined;
    default:
      return undefined;
  }
}

/**
 * `require`, `require.resolve`, `createRequire(…)` and `import.meta.resolve`.
 * @param {Node} callee
 * @returns {boolean}
 */
function loadsModule(callee) {
  if (callee.type === 'CallExpression') return isNamed(callee.callee, 'createRequire');
  if (callee.type === 'MemberExpression') return isImportMeta(callee, 'resolve') || loadsModule(callee.object);
  return isNamed(callee, 'require');
}

/**
 * @param {Node | undefined} node
 * @param {string} property
 */
function isImportMeta(node, property) {
  return node?.type === 'MemberExpression' && node.object.type === 'MetaProperty' && isNamed(node.property, property);
}

/**
 * @param {Node} node
 * @param {string} name
 */
function isNamed(node, name) {
  return node.type === 'Identifier' && node.name === name;
}

/**
 * @param {Node | null | undefined} node
 * @returns {string | undefined}
 */
function leadingText(node) {
  if (node?.type === 'StringLiteral') return node.value;
  return node?.type === 'TemplateLiteral' ? node.quasis[0].value.raw : undefined;
}
