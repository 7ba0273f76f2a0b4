// The pool job that lists, reads and searches. Only what matched leaves the thread.
import type { Slice } from '../files/parallel-walk.js';
import type { WalkRules } from '../files/walk-rules.js';
import { type SliceTask, type Visitor, Walker } from '../files/walker.js';
import type { BytePath } from '../os/byte-path.js';
import { fastestReader } from '../os/fastest-reader.js';
import type { FileType } from '../os/file-reader.js';
import { portableReader } from '../os/portable-reader.js';
import type { CompiledPattern } from '../regex/compile.js';
import type { Transferring } from '../runtime/job.js';
import { PhaseTimer } from '../runtime/profiler.js';
import { type FileScan, scanFile } from './file-scan.js';
import { buffersOf, type HitBatch, HitWriter } from './hits.js';
import type { Progress } from './line-reporter.js';
import type { ScanOptions } from './scan-options.js';
import { TextScanner } from './text-scanner.js';

const MAX_BATCH_BYTES = 1 << 20;

export interface SearchSetup {
  /** The name of the call, for the profile. */
  label: string;
  rules: WalkRules;
  pattern: CompiledPattern;
  options: ScanOptions;
  /** A slice with more matches than this ends, since the caller may want no more. */
  wantedMatches?: number;
  /** So does one that has opened this many files. */
  wantedFiles?: number;
}

export interface SearchOutput extends HitBatch {
  searched: number;
  bytesSearched: number;
  binary: number;
  oversized: BytePath[];
}

interface Resumption {
  progress: Progress;
  /** Where reading starts again. */
  position: number;
}

export function start(setup: SearchSetup): (task: SliceTask) => Slice<SearchOutput> & Transferring {
  // A thread stuck in a RegExp gets terminated, and only Node's own descriptors are closed then.
  const reader = setup.pattern.backtracker ? portableReader : fastestReader();
  const walker = new Walker(setup.rules, reader, true);
  const writer = new HitWriter();
  const scanner = new TextScanner(setup.pattern, setup.options, writer);
  const phases = ['walk;list folders', 'walk;ignore rules', 'files;read', 'files;match'].map(
    (phase) => `${setup.label};${phase}`,
  );
  return (task) => {
    const timer = new PhaseTimer(phases);
    const visitor = new FileSearcher(setup, walker, writer, {
      reader,
      scanner,
      timer,
      maxFileBytes: setup.options.maxFileBytes,
    });
    const report = walker.walk(task, visitor, timer);
    const { bytes } = writer;
    const batch = writer.take();
    timer.close();
    return { ...report, output: { ...batch, ...visitor.tally }, bytes, transfer: buffersOf(batch) };
  };
}

class FileSearcher implements Visitor {
  readonly tally = { searched: 0, bytesSearched: 0, binary: 0, oversized: [] as BytePath[] };
  private readonly setup: SearchSetup;
  private readonly walker: Walker;
  private readonly writer: HitWriter;
  private readonly scan: FileScan;
  private readonly pause: { atBytes: number; atMatches: number };

  constructor(setup: SearchSetup, walker: Walker, writer: HitWriter, scan: FileScan) {
    this.setup = setup;
    this.walker = walker;
    this.writer = writer;
    this.scan = scan;
    this.pause = { atBytes: MAX_BATCH_BYTES, atMatches: (setup.wantedMatches ?? Infinity) + setup.options.after };
  }

  isFull(): boolean {
    const { searched, binary, oversized } = this.tally;
    const hasEnoughFiles = searched + binary + oversized.length === this.setup.wantedFiles;
    return this.writer.bytes > MAX_BATCH_BYTES || this.pause.atMatches < 0 || hasEnoughFiles;
  }

  visit(folder: BytePath, name: BytePath, _type: FileType, resume: unknown): Resumption | undefined {
    const { scanner, reader } = this.scan;
    const earlier = resume as Resumption | undefined;
    const handle = this.walker.openFolder(folder);
    const descriptor = handle.openFile(name);
    let decoded: boolean;
    try {
      scanner.begin(this.pause, earlier?.progress, earlier?.position);
      decoded = scanFile(this.scan, descriptor, handle.shortReadMeansEnd());
    } catch (error) {
      // What was found before a timeout or a failed read is still true.
      scanner.cutShort();
      throw error;
    } finally {
      reader.close(descriptor);
      if (scanner.hasHits) this.addHits(folder + name);
    }
    const progress = scanner.resumption;
    if (progress) return { progress, position: decoded || !this.setup.pattern.perLine ? 0 : progress.offset };
    if (scanner.state === 'binary') this.tally.binary++;
    else if (scanner.state === 'oversized') this.tally.oversized.push(folder + name);
    else this.tally.searched++;
    this.tally.bytesSearched += scanner.position;
    return undefined;
  }

  private addHits(path: BytePath): void {
    const file = this.scan.scanner.summary(path);
    this.writer.addFile(file);
    this.pause.atMatches -= this.setup.options.report === 'lines' ? file.matches : 1;
  }
}
