export const calls = JSON.stringify(new URL('../../../dist/engines/isolation/calls.js', import.meta.url).href);

/** A script that runs `action` once, just before the rename whose target ends with `ending`. Taking a file out of the base's archive does not count. */
export const interlude = (ending, action) => `
  const fs = (await import('node:fs')).default;
  let hasRun = false;
  for (const [owner, name] of [[fs, 'renameSync'], [fs.promises, 'rename']]) {
    const rename = owner[name];
    owner[name] = (from, to) => {
      if (!hasRun && !String(from).endsWith('extracting') && String(to).endsWith('${ending}')) { hasRun = true; ${action}; }
      return rename(from, to);
    };
  }
  (await import('node:module')).syncBuiltinESMExports();`;

/** The same, followed by an apply whose error is printed. */
export const applyWithInterlude = (view, ending, action) => `${interlude(ending, action)}
  const error = await (await import(${calls})).apply('${view}').catch((error) => error);
  console.log(JSON.stringify([error.code, error.message]));`;
