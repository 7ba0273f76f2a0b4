// Imports nothing else, so that the package pays for every built-in module that it loads.
const start = performance.now();
await import('../../../dist/index.js');
console.log(performance.now() - start);
