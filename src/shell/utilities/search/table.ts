import type { Utility } from '../utility.js';

export const SEARCH_UTILITIES: Record<string, Utility> = {};
