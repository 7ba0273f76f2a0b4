import { grep } from '../../../dist/index.js';
import { timed } from '../measure/timing.js';

export interface OneSearch {
  ms: number;
  matches: number;
  limitReached: boolean;
}

const [pattern, path] = process.argv.slice(2);
const { ms, value } = await timed(() => grep({ pattern, path }));
const result: OneSearch = { ms, matches: value.matches.length, limitReached: Boolean(value.limitReached) };
console.log(JSON.stringify(result));
