import type { Label, Repository } from '../setup/labelled-repositories.js';

export interface Place {
  path: string;
  startLine: number;
  endLine: number;
}

const DEPTH = 10;
const discount = (index: number): number => 1 / Math.log2(index + 2);

/** The mean NDCG@10 of a repository's queries. `answers` has each query's chunks, with paths from its `root`. */
export function ndcgOf({ root, queries }: Repository, answers: Place[][]): number {
  const scores = queries.map(({ relevant, secondary = [] }, at) => {
    const labels = [...relevant, ...secondary];
    const places = answers[at]
      .slice(0, DEPTH)
      .map((place) => ({ ...place, path: root ? `${root}/${place.path}` : place.path }));
    const ranks = new Set(labels.map((label) => places.findIndex((place) => meets(place, label))));
    const gain = [...ranks].reduce((sum, rank) => sum + (rank < 0 ? 0 : discount(rank)), 0);
    return gain / labels.slice(0, DEPTH).reduce((sum: number, _, index) => sum + discount(index), 0);
  });
  return mean(scores);
}

export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function meets(place: Place, label: Label): boolean {
  const {
    path,
    start_line: first = 1,
    end_line: last = Infinity,
  } = typeof label === 'string' ? { path: label } : label;
  return `/${place.path}`.endsWith(`/${path}`) && place.startLine <= last && place.endLine >= first;
}
