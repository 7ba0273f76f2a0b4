// The files that a view started with, as a source of the contents that undo would otherwise copy from the view.
import { dirname } from 'node:path';
import type { BytePath } from '../../../base/os/byte-path.js';
import { tolerating } from '../../../base/runtime/system-error.js';
import { AppliedVersions } from '../apply/applied-versions.js';
import { BaseFiles } from '../changes/base-files.js';
import { TreeListing } from '../changes/listing.js';
import { changedSince, clockSetBackMs } from '../clock.js';
import { Tree } from '../tree.js';
import { readRecord, type ViewRecord } from './records.js';

/** Paths lead from a folder of the view. */
export class ViewBase {
  readonly id: string;
  private readonly record: ViewRecord;
  private readonly prefix: BytePath;
  private readonly files: BaseFiles;
  private start: { listing?: TreeListing; replaced: Map<BytePath, unknown>; time: number } | undefined;

  private constructor(record: ViewRecord, folder: string) {
    this.id = record.id;
    this.record = record;
    this.prefix = new Tree(folder).root.slice(new Tree(record.path).root.length);
    this.files = new BaseFiles(record);
  }

  /** Returns undefined unless the folder is in a session's view. */
  static around(folder: string): ViewBase | undefined {
    for (let path = folder; path !== dirname(path); path = dirname(path)) {
      const record = tolerating(['UNREADABLE', 'EACCES'], () => readRecord(path));
      if (record?.isReady && record.isKept) return new ViewBase(record, folder);
    }
    return undefined;
  }

  /** Returns the function that tells whether a file in this folder is as the base has it, by the rules of a diff. */
  judgeOf(folder: BytePath, inode: number): ((name: BytePath, ctimeMs: number) => boolean) | undefined {
    const { record } = this;
    this.start ??= {
      listing: TreeListing.load(record),
      // A fork was given other versions of these before its start.
      replaced: new AppliedVersions(record).all(),
      time: record.startedAt - clockSetBackMs(record.bootedAt),
    };
    const [{ listing, replaced, time }, path] = [this.start, this.prefix + folder];
    if (listing?.folder(path)?.inode !== inode) return undefined;
    const has = this.files.testerOf(path);
    return (name, ctimeMs) => !changedSince({ ctimeMs }, time) && !replaced.has(path + name) && has(name);
  }

  read(path: BytePath): Buffer | undefined {
    return this.files.contentOf(this.prefix + path);
  }
}
