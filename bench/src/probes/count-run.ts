// Counts copies of a text in a process's first call. Arguments: library, text, copies.
import { loadTextLibrary } from '../contenders/text-library.js';
import { timed } from '../measure/timing.js';

const [location, unit, copies] = process.argv.slice(2);
const text = unit.repeat(Number(copies));
const { countTokens } = await loadTextLibrary(location);
console.log(JSON.stringify(await timed(async () => countTokens(text))));
