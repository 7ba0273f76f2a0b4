import type { Utility } from '../utility.js';

export const TEXT_UTILITIES: Record<string, Utility> = {};
