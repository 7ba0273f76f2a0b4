import * as underpin from '../../../dist/index.js';
import type { Contender } from './contender.js';
import { libraryContender } from './library.js';

export function load(): Contender {
  return libraryContender(underpin);
}
