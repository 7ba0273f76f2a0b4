// The files that a view started with. Making a file costs far more than writing its bytes, so the base of a plain copy
// keeps its small files joined in a few large ones, and one is taken out when a diff first needs it.
import { chmodSync, closeSync, openSync, readSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type BytePath, toFsPath } from '../../../base/os/byte-path.js';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { ifPresent } from '../../../base/runtime/system-error.js';
import { baseOf, type ViewPaths } from '../backends/backend.js';
import { nameOf, namesAt, parentFolderOf, Tree, type Version, versionAt } from '../tree.js';
import { keptContentOf } from '../undo/contents.js';
import { readStored, writeStored } from '../views/stored.js';

/** Files of one folder that follow one another in an archive. */
export interface ArchivedRun {
  folder: BytePath;
  archive: number;
  offset: number;
  names: BytePath[];
  sizes: number[];
  modes: number[];
}

export const archiveOf = ({ store }: ViewPaths, number: number): string => join(store, `archive-${number}`);
const tableOf = ({ store }: ViewPaths): string => join(store, 'archives.json');

export function saveArchiveTable(view: ViewPaths, runs: ArchivedRun[]): void {
  writeStored(tableOf(view), { runs });
}

export class BaseFiles {
  /** It has every folder, link and `.gitignore`, but may lack other files. */
  readonly tree: Tree;
  private readonly view: ViewPaths;
  private runs: Map<BytePath, ArchivedRun[]> | undefined;
  private readonly archived = new Map<BytePath, Map<BytePath, Archived>>();

  constructor(view: ViewPaths) {
    this.view = view;
    this.tree = new Tree(baseOf(view));
  }

  /** Returns the function that tells whether a folder has a name. */
  testerOf(folder: BytePath): (name: BytePath) => boolean {
    const archived = new Set(this.runsIn(folder).flatMap(({ names }) => names));
    let loose: Set<BytePath> | undefined;
    return (name) => {
      if (archived.has(name)) return true;
      loose ??= new Set(namesAt(this.tree.root + folder));
      return loose.has(name);
    };
  }

  /** Returns undefined if the base lacks the file, or it cannot be read. */
  contentOf(path: BytePath): Buffer | undefined {
    const archived = this.find(path);
    if (archived) return this.read(archived);
    const version = this.tree.version(path);
    return version && keptContentOf(version);
  }

  version(path: BytePath): Version | undefined {
    const [archived, loose] = [this.find(path), this.tree.version(path)];
    // A power cut may have left it empty.
    if (!archived || loose?.stats.size === archived.size) return loose;
    const content = this.read(archived);
    if (!content) throw new UnderpinError('UNREADABLE', `The view's baseline in ${quoted(this.view.store)} is damaged`);
    const draft = join(this.view.store, 'extracting');
    rmSync(draft, { force: true });
    writeFileSync(draft, content);
    chmodSync(draft, archived.mode);
    renameSync(draft, toFsPath(this.tree.root + path));
    return versionAt(this.tree.root + path);
  }

  private read({ archive, offset, size }: Archived): Buffer | undefined {
    const descriptor = ifPresent(() => openSync(archiveOf(this.view, archive), 'r'));
    if (descriptor === undefined) return undefined;
    try {
      const content = Buffer.allocUnsafe(size);
      return readSync(descriptor, content, 0, size, offset) === size ? content : undefined;
    } finally {
      closeSync(descriptor);
    }
  }

  private find(path: BytePath): Archived | undefined {
    const folder = parentFolderOf(path);
    const files = this.archived.get(folder) ?? new Map(this.runsIn(folder).flatMap(filesIn));
    this.archived.set(folder, files);
    return files.get(nameOf(path));
  }

  private runsIn(folder: BytePath): ArchivedRun[] {
    if (!this.runs) {
      const stored = readStored<{ runs: ArchivedRun[] }>(tableOf(this.view));
      this.runs = new Map();
      for (const run of stored?.runs ?? []) if (!this.runs.get(run.folder)?.push(run)) this.runs.set(run.folder, [run]);
    }
    return this.runs.get(folder) ?? [];
  }
}

type Archived = Record<'archive' | 'offset' | 'size' | 'mode', number>;

function filesIn({ archive, offset, names, sizes, modes }: ArchivedRun): [BytePath, Archived][] {
  let end = offset;
  return names.map((name, index) => {
    end += sizes[index];
    return [name, { archive, offset: end - sizes[index], size: sizes[index], mode: modes[index] }];
  });
}
