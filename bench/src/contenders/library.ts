import { timed } from '../measure/timing.js';
import type { Contender, Line } from './contender.js';

/** The calls that Underpin and pi-natives share. */
export interface Library<FileType> {
  FileType: { File: FileType };
  grep(options: { pattern: string; path: string }): Promise<{ matches: Line[] }>;
  glob(options: {
    pattern: string;
    path: string;
    hidden: boolean;
    fileType: FileType;
  }): Promise<{ matches: { path: string }[] }>;
}

export function libraryContender<FileType>(library: Library<FileType>): Contender {
  return {
    async grep(pattern, path) {
      const { ms, value } = await timed(() => library.grep({ pattern, path }));
      return { ms, value: value.matches.map(({ path, lineNumber, line }) => ({ path, lineNumber, line })) };
    },
    async listFiles(path) {
      const options = { pattern: '**/*', path, hidden: true, fileType: library.FileType.File };
      const { ms, value } = await timed(() => library.glob(options));
      return { ms, value: value.matches.map((match) => match.path) };
    },
  };
}
