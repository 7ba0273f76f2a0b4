// Keeps servers' secrets out of what the built-in tools show, and keeps the model from writing their placeholder back.
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import { hash } from '../../../base/runtime/hash.js';
import type { ToolResult } from '../../../tools/details.js';
import { decodeText } from '../../../tools/files/encoding.js';
import { withNotes } from '../../../tools/text/page.js';
import type { PlannedWrite, PreparedCall, RunOptions } from '../../../tools/types.js';
import { HIDDEN, type SecretFilter } from '../../settings/secret-filter.js';
import { MAX_STREAMED } from '../output.js';

export const HIDDEN_NOTE = `${HIDDEN} stands for a secret of an MCP server. The real text has the secret there, so leave that part as it is.`;
const ADVICE = 'Use edit on the text around it, or a command that copies the real text.';

/** Filters a built-in tool's output, preview and result: `env` or a search may well show a server's key. */
export function hidingSecrets(prepared: PreparedCall, filter: SecretFilter): PreparedCall {
  if (filter.isEmpty) return prepared;
  const filtered = (result: ToolResult): ToolResult => {
    const text = filter.text(result.text);
    const details = filter.json(result.details);
    return { ...result, details, text: text === result.text ? text : withNotes(text, [HIDDEN_NOTE]) };
  };
  const reviewFor = (options: RunOptions | null | undefined) => (writes: PlannedWrite[]) => {
    for (const write of writes) requireSecretsKept(write, filter);
    options?.review?.(writes);
  };
  return {
    ...prepared,
    async preview(options) {
      const onFailure = (result: ToolResult) => options?.onFailure?.(filtered(result));
      return filter.json(await prepared.preview({ ...options, onFailure, review: reviewFor(options) }));
    },
    async run(options) {
      const hide = filter.stream();
      let shown = 0;
      const show = (text: string) => {
        shown += text.length;
        return text && options?.onOutput?.(text);
      };
      // The host drops the rest of the live output, which may be gigabytes.
      const onOutput = options?.onOutput && ((chunk: string) => shown <= MAX_STREAMED && show(hide(chunk)));
      const result = await prepared.run({ ...options, onOutput, review: reviewFor(options) });
      show(hide());
      return filtered(result);
    },
  };
}

/** Throws if a file would lose a secret and gain a placeholder. */
function requireSecretsKept({ path, before, after }: PlannedWrite, filter: SecretFilter): void {
  if (!before) return;
  const [old, planned] = [before, after].map(decodeText);
  if (planned.split(HIDDEN).length <= old.split(HIDDEN).length || filter.count(planned) >= filter.count(old)) return;
  const loss = `${quoted(path)} has a secret where you were shown ${HIDDEN}, and this would replace it`;
  throw new UnderpinError('INVALID_ARGUMENT', `Nothing was written: ${loss}. ${ADVICE}`);
}

/**
 * Stops a call that may write and has the placeholder in its arguments, as when the model moves a text to a new file or
 * writes it with a command. A text may have that word for a reason of its own, so the same call runs when it is made again.
 */
export class PlaceholderGuard {
  private readonly refused = new Set<string>();
  private readonly hasHidden: () => Promise<boolean>;

  /** `hasHidden` tells whether the model was shown a placeholder at some earlier time. */
  constructor(hasHidden: () => Promise<boolean>) {
    this.hasHidden = hasHidden;
  }

  async check({ name, args, risk }: PreparedCall, filter: SecretFilter): Promise<void> {
    const call = risk === 'read' ? '' : JSON.stringify([name, args]);
    if (!call.includes(HIDDEN) || this.refused.has(hash('sha256', call))) return;
    if (filter.isEmpty && !(await this.hasHidden())) return;
    this.refused.add(hash('sha256', call));
    const cause = `${HIDDEN} in what you were shown stands for a secret, and is not the real text. ${ADVICE}`;
    throw new UnderpinError(
      'INVALID_ARGUMENT',
      `The call did not run: ${cause} If you do mean that very word, repeat the call.`,
    );
  }
}
