import { procTable } from './proc-table.js';
import type { ProcessTable } from './process-table.js';

export function bestTable(): ProcessTable {
  return procTable;
}
