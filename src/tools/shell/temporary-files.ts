// Recognises the files that a toolbox's own commands wrote in the temporary folder, so that they can be read although they
// are outside the roots. The system does not say who wrote a file, so this goes by its owner, its times and its name.
import { tmpdir } from 'node:os';
import { relative, sep } from 'node:path';
import { isWithin, statOf, throughLinksIfPossible } from '../../base/os/paths.js';

const MAX_COMMANDS = 100;
/** Of a command's output, this much of the start and of the end is searched for a file's name. */
const KEPT_CHARACTERS = 8000;
/** File times come from a coarser clock than `Date.now`. */
const CLOCK_SLACK_MS = 20;
/** Underpin's own temporary folders hold the files of other conversations. */
const PRIVATE_NAME = /^underpin-(output-|\d+$)/;

class CommandRecord {
  readonly script: string;
  readonly startMs = Date.now() - CLOCK_SLACK_MS;
  endMs = Infinity;
  #head = '';
  #tail = '';

  constructor(script: string) {
    this.script = script;
  }

  addOutput(chunk: string): void {
    if (this.#head.length < KEPT_CHARACTERS) this.#head += chunk.slice(0, KEPT_CHARACTERS);
    this.#tail = (chunk.length < KEPT_CHARACTERS ? this.#tail + chunk : chunk).slice(-KEPT_CHARACTERS);
  }

  end(): void {
    this.endMs = Date.now() + CLOCK_SLACK_MS;
  }

  ranAt(timeMs: number): boolean {
    return timeMs >= this.startMs && timeMs <= this.endMs;
  }

  mentions(name: string): boolean {
    return [this.script, this.#head, this.#tail].some((text) => text.includes(name));
  }

  redirectsTo(name: string): boolean {
    const targets = this.script.matchAll(/(?:>\|?|\btee(?: -a)? |\s-o )[ \t]*([^\s;|&<>()]+)/g);
    return [...targets].some(([, word]) => word.replace(/["']/g, '').split('/').at(-1) === name);
  }
}

export class TemporaryFiles {
  readonly #commands: CommandRecord[] = [];

  /** Call `end` on the result when the command is over. */
  record(script: string): Pick<CommandRecord, 'addOutput' | 'end'> {
    const command = new CommandRecord(script);
    if (this.#commands.push(command) > MAX_COMMANDS) this.#commands.shift();
    return command;
  }

  /**
   * Whether the file was made during a command that named it or its folder, or was rewritten during one that sent output
   * to it. `path` is absolute, with links resolved.
   */
  has(path: string): boolean {
    if (this.#commands.length === 0) return false;
    const folder = [tmpdir(), '/tmp'].map(throughLinksIfPossible).find((one) => isWithin(path, one));
    const stats = folder ? statOf(path) : undefined;
    // A hard link could be another name of any file.
    if (!folder || !stats?.isFile() || stats.nlink > 1 || stats.uid !== (process.getuid?.() ?? stats.uid)) return false;
    const names = relative(folder, path).split(sep);
    if (names.some((name) => PRIVATE_NAME.test(name))) return false;
    const [name, parent = name] = names.toReversed();
    return this.#commands.some(
      (command) =>
        (command.ranAt(stats.birthtimeMs) && (command.mentions(name) || command.mentions(parent))) ||
        (command.ranAt(stats.mtimeMs) && command.redirectsTo(name)),
    );
  }
}
