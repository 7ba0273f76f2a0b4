import type { Corpus } from './setup/corpus.js';
import type { Ripgrep } from './setup/ripgrep.js';

export interface Bench {
  rounds: number;
  corpus: Corpus;
  ripgrep: Ripgrep;
}

export interface Target {
  goal: string;
  measured: string;
  met: boolean;
}

export interface Report {
  title: string;
  /** Markdown. */
  body: string;
  targets: Target[];
  /** Wrong answers. Any one fails the run. */
  mismatches: string[];
}

export type Section = (bench: Bench) => Promise<Report>;
