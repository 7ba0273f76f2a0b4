import type { Bytes } from '../bytes.js';
import { ShellError } from '../shell-error.js';
import type { Substitution } from '../syntax/pieces.js';

/** What expansion cannot do at once: a substitution to run, or something to wait for. */
export type Request = Substitution | { kind: 'wait'; start(): Promise<unknown> | undefined };

/**
 * Expansion is written as generators that yield their requests. So it knows nothing of the interpreter, and the usual
 * word, which asks for nothing, costs no promise.
 */
export type Expanding<T> = Generator<Request, T, unknown>;

export function* substitute(substitution: Substitution): Expanding<Bytes> {
  return (yield substitution) as Bytes;
}

export function* waitFor<T>(start: () => Promise<T> | undefined): Expanding<T> {
  return (yield { kind: 'wait', start }) as T;
}

/** For a subscript inside a value, which arithmetic or a nameref came upon. Data never runs a command. */
export function atOnce<T>(expanding: Expanding<T>): T {
  const step = expanding.next();
  if (step.done) return step.value;
  throw new ShellError('a subscript inside a value may not run a command');
}
