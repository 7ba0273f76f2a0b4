import type { Timed } from '../measure/timing.js';

export interface Line {
  path: string;
  lineNumber: number;
  line: string;
}

/** A contender times its own call, so that converting its answer to this shape is not counted. */
export interface Contender {
  grep(pattern: string, path: string): Promise<Timed<Line[]>>;
  listFiles(path: string): Promise<Timed<string[]>>;
}

/** What each contender's module exports. `location` is where its program or package was set up. */
export interface ContenderModule {
  load(location: string): Contender;
}

export const placeOf = ({ path, lineNumber }: Line): string => `${path}:${lineNumber}`;
export const placeAndTextOf = (match: Line): string => `${placeOf(match)}:${match.line}`;
