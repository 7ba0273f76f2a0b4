// AssemblyScript decorates functions and constants, which no TypeScript parser accepts.
const decoratorsOpeningALine = /^([ \t]*)(@\w+(?:\(.*?\))?(?:[ \t]+@\w+(?:\(.*?\))?)*)/gm;

/**
 * Turns the decorators into comments, and keeps every line where it is.
 * @param {string} source
 * @returns {string}
 */
export function hideDecorators(source) {
  return source.replace(decoratorsOpeningALine, '$1/*$2*/');
}

/**
 * Undoes `hideDecorators`.
 * @param {string} source
 * @returns {string}
 */
export function restoreDecorators(source) {
  return source.replace(/\/\*(@\w.*?)\*\//g, '$1');
}
