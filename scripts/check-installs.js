// Installs the last commit in each supported way, outside the checkout and with no compiler, and searches with it.
import { fileURLToPath, pathToFileURL } from 'node:url';
import { checkSearches, checkTypes } from './installs/consumer.js';
import { Sandbox } from './installs/sandbox.js';

const checkout = fileURLToPath(new URL('../', import.meta.url));

/** @type {Record<string, (sandbox: Sandbox) => void>} Each starts with a fresh clone in `clone`. */
const installs = {
  'the tarball of npm pack'(sandbox) {
    const tarball = sandbox.run('clone', 'npm', 'pack', '--pack-destination', '..').trim().split('\n').at(-1);
    installAsDependency(sandbox, `../${tarball}`);
    checkTypes(sandbox, 'project');
  },
  'a git URL'(sandbox) {
    installAsDependency(sandbox, `git+${pathToFileURL(sandbox.root)}/clone`);
  },
  'a clone, by npm install --omit=dev'(sandbox) {
    sandbox.run('clone', 'npm', 'install', '--omit=dev');
    sandbox.run('clone', 'git', 'diff', '--exit-code', 'package.json');
    checkSearches(sandbox, 'clone', ['node', 'bin/underpin.js']);
  },
};

for (const [source, install] of Object.entries(installs)) {
  const sandbox = new Sandbox();
  try {
    sandbox.run('.', 'git', 'clone', '--quiet', checkout, 'clone');
    install(sandbox);
    console.log(`Installed from ${source}, with npm ${sandbox.run('.', 'npm', '--version').trim()}, and searched.`);
  } finally {
    sandbox.close();
  }
}

/**
 * @param {Sandbox} sandbox
 * @param {string} spec
 */
function installAsDependency(sandbox, spec) {
  sandbox.write('project/package.json', '{ "private": true }');
  sandbox.run('project', 'npm', 'install', spec);
  // The installed copy must not lean on the one it came from.
  sandbox.run('.', 'rm', '-rf', 'clone');
  checkSearches(sandbox, 'project', ['node_modules/.bin/underpin']);
}
