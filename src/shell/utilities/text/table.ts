import type { Utility } from '../utility.js';
import { cat } from './cat.js';
import { cut } from './cut.js';
import { head } from './head.js';
import { nl } from './nl.js';
import { seq } from './seq.js';
import { sort } from './sort/sort.js';
import { tail } from './tail.js';
import { tee } from './tee.js';
import { tr } from './tr/tr.js';
import { uniq } from './uniq.js';
import { wc } from './wc.js';
import { yes } from './yes.js';

export const TEXT_UTILITIES: Record<string, Utility> = { cat, cut, head, nl, seq, sort, tail, tee, tr, uniq, wc, yes };
