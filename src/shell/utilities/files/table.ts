import type { Utility } from '../utility.js';

export const FILE_UTILITIES: Record<string, Utility> = {};
