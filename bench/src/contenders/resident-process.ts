// The process behind a `Resident`. A failure is left uncaught: it is printed, and the exit rejects the pending call.
import type { Contender, ContenderModule } from './contender.js';

const [name, location] = process.argv.slice(2);
const loading = import(`./${name}.js`).then((module: ContenderModule) => module.load(location));

process.on('message', async ([method, ...args]: [keyof Contender, string, string]) => {
  const contender = await loading;
  process.send?.(await Reflect.apply(contender[method], contender, args));
});
process.on('disconnect', () => process.exit());
