// The job tool: reads, types in and stops the background jobs that shell/jobs.ts keeps.
import { z } from 'zod';
import { UnderpinError } from '../base/runtime/errors.js';
import type { BackgroundJob, JobState } from './shell/jobs.js';
import { ResultPage, withNotes } from './text/page.js';
import { defineTool, type ToolAnswer, type ToolContext } from './tool.js';

const MAX_WAIT_SECONDS = 600;
/** How long `input` waits for the program's reply, unless `wait` is given. */
const REPLY_SECONDS = 2;
const MAX_INPUT_LENGTH = 100_000;
/** What Linux keeps of a typed line, while the program reads whole lines. */
const MAX_LINE_BYTES = 4095;
// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches keys such as Enter, Ctrl-C and the arrows.
const ENDS_WITH_KEY = /([\x00-\x1f\x7f]|\x1b[[O][\d;]*[A-Z~])$/;

export interface JobDetails {
  /** The job that the call names, or all of them. */
  jobs: { id: number; command: string; state: JobState; exitCode?: number }[];
  fullOutputPath?: string;
  /** The call was confined, and the user let it type into a job outside the sandbox. */
  outsideSandbox?: boolean;
}

const schema = z.strictObject({
  id: z.int().min(1).optional(),
  action: z.enum(['output', 'input', 'stop']).default('output'),
  text: z
    .string()
    .max(MAX_INPUT_LENGTH)
    .optional()
    .describe('For input. Enter is added, unless it ends with \\n. \\u0003 is Ctrl-C'),
  wait: z.number().min(0).optional().describe('Seconds to wait for new output or the end'),
});
type Args = z.infer<typeof schema>;

export const jobTool = defineTool({
  name: 'job',
  description:
    "Read a background job's new output, type in its terminal or stop it and its children with SIGTERM. With no id, list the jobs.",
  risk: 'execute',
  schema,
  repair: (args) => (args.action == null && args.text ? { ...args, action: 'input' } : args),
  // Stopping ends only what an allowed command began.
  riskOf: ({ action }) => (action === 'input' ? 'execute' : 'read'),
  command: (args) =>
    args.action === 'input' ? { script: args.text ?? '', timeoutMs: waitMs(args), inputTo: args.id ?? 0 } : undefined,
  async run(args, call): Promise<ToolAnswer<JobDetails>> {
    const { id, action } = args;
    const { jobs } = call.shell;
    const replaced = call.shell.takeReplacementNote();
    if (id === undefined && action === 'output') return list(jobs.list(), replaced);
    if (id === undefined) throw new UnderpinError('INVALID_ARGUMENT', `${action} needs the id of a job.`);
    const job = jobs.get(id, replaced);
    const actionNote = await ACTIONS[action](job, args, call);
    call.signal.throwIfAborted();
    const { text, note, path } = job.read();
    const status = `Job ${id} ${job.status}.${text === '' ? ' No new output.' : ''}`;
    const stops = job.isConfined ? (call.shell.sandbox?.takeNotes('', text, job.exitCode !== 0) ?? []) : [];
    return {
      text: withNotes(text, [actionNote, note, ...stops, status]),
      details: {
        jobs: [detailsOf(job)],
        ...(path && { fullOutputPath: path }),
        ...(call.confinement?.isOutside && { outsideSandbox: true }),
      },
    };
  },
});

/** What each action does. It may return a note, and the job's new output is read after it. */
const ACTIONS: Record<
  Args['action'],
  (job: BackgroundJob, args: Args, call: ToolContext) => Promise<string | undefined>
> = {
  async output(job, args, { signal }) {
    await job.wait(waitMs(args), signal);
    return args.text ? 'text was not typed. That needs action: "input".' : undefined;
  },
  async input(job, args, { signal, confinement }) {
    const { text } = args;
    if (text === undefined)
      throw new UnderpinError('INVALID_ARGUMENT', 'input needs text. An empty one presses Enter.');
    if (job.state !== 'running')
      throw new UnderpinError('CLOSED', `Job ${job.id} ${job.status}, so nothing was typed.`);
    if (!job.hasTerminal) {
      const message = `Job ${job.id} was started with &, so it has no input. Start it with background: true.`;
      throw new UnderpinError('INVALID_ARGUMENT', message);
    }
    if (confinement && !confinement.isOutside && !job.isConfined)
      throw new UnderpinError('CONFLICT', `Job ${job.id} runs outside the sandbox, so nothing was typed. Try again.`);
    job.type((ENDS_WITH_KEY.test(text) ? text : `${text}\n`).replace(/\r?\n/g, '\r'));
    await job.wait(waitMs(args), signal);
    const isLong = text.split('\n').some((line) => Buffer.byteLength(line) > MAX_LINE_BYTES);
    return isLong ? `A terminal may cut a line at ${MAX_LINE_BYTES} bytes. Pass long text in a file.` : undefined;
  },
  stop: (job) => job.stop().then(() => undefined),
};

/** Whole thousands are past the limit as seconds, and were meant as milliseconds. */
function waitMs({ action, wait = action === 'input' ? REPLY_SECONDS : 0 }: Args): number {
  return Math.min(wait % 1000 === 0 ? wait : wait * 1000, MAX_WAIT_SECONDS * 1000);
}

function list(jobs: BackgroundJob[], replaced: string | undefined): ToolAnswer<JobDetails> {
  const page = new ResultPage();
  const rowOf = (job: BackgroundJob) =>
    `Job ${job.id} ${job.status}${job.hasOutput ? ', with new output' : ''}: ${job.title}`;
  const shown = page.addEach(jobs, rowOf);
  const notes = [
    replaced,
    jobs.length === 0 && 'There are no jobs. bash starts one with background: true.',
    page.isFull && `The ids go on to ${jobs.at(-1)?.id}.`,
  ];
  return { text: withNotes(page.toString(), notes), details: { jobs: shown.map(detailsOf) } };
}

function detailsOf({ id, title, state, exitCode }: BackgroundJob): JobDetails['jobs'][number] {
  return { id, command: title, state, ...(exitCode !== undefined && { exitCode }) };
}
