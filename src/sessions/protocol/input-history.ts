// What was typed in earlier conversations. Each entry is a line that is appended, so several terminals can share the file.
import { appendFileSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { writeAtomicallySync } from '../../base/os/atomic-write.js';
import { ifPresent } from '../../base/runtime/system-error.js';
import { makePrivateFolder, PRIVATE_FILE } from './data-folder.js';

const FILE = 'input-history.jsonl';
const VERSION = 1;
const MAX_ENTRIES = 1000;
/** A longer entry is kept only until the conversation ends. */
const MAX_STORED_LENGTH = 16_384;

export class InputHistory {
  /** Oldest first. */
  readonly entries: string[] = [];

  private readonly path: string;
  private readonly sessionId: string;
  private readonly warn: (message: string) => void;
  private hasFailed = false;

  constructor(dataDir: string, sessionId: string, warn: (message: string) => void) {
    this.path = join(dataDir, FILE);
    this.sessionId = sessionId;
    this.warn = warn;
    this.useFile(() => {
      const lines = linesOf(this.path);
      const kept = lines.slice(-MAX_ENTRIES);
      this.entries.push(...kept.flatMap((line) => textIn(line) ?? []));
      if (lines.length > 2 * MAX_ENTRIES) replace(this.path, kept);
    });
  }

  /** As in a shell, what begins with a space is not stored. */
  add(text: string): void {
    if (text === this.entries.at(-1)) return;
    this.entries.push(text);
    if (text.startsWith(' ') || text.length > MAX_STORED_LENGTH) return;
    this.useFile(() => {
      makePrivateFolder(dirname(this.path));
      const line = JSON.stringify({ version: VERSION, sessionId: this.sessionId, text });
      // The line feed comes first, so that a torn line costs only itself.
      appendFileSync(this.path, `\n${line}`, { mode: PRIVATE_FILE });
    });
  }

  private useFile(work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!this.hasFailed) this.warn(`The history of what you type is not kept: ${(error as Error).message}`);
      this.hasFailed = true;
    }
  }
}

/** Deletes what was typed in a session. Its lines are told by their text, so that torn ones go too. */
export function eraseInputHistory(dataDir: string, sessionId: string): void {
  const path = join(dataDir, FILE);
  const lines = linesOf(path);
  const kept = lines.filter((line) => !line.includes(`"sessionId":${JSON.stringify(sessionId)}`));
  if (kept.length < lines.length) replace(path, kept);
}

function linesOf(path: string): string[] {
  return (ifPresent(() => readFileSync(path, 'utf8')) ?? '').split('\n').filter(Boolean);
}

function replace(path: string, lines: string[]): void {
  writeAtomicallySync(path, `${lines.join('\n')}\n`, `${path}.${process.pid}.new`, PRIVATE_FILE);
}

/** A line that is damaged, or of a later version, is passed over. */
function textIn(line: string): string | undefined {
  try {
    const { version, text } = JSON.parse(line.trim());
    return version === VERSION && typeof text === 'string' ? text : undefined;
  } catch {
    return undefined;
  }
}
