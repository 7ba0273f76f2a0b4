// How each tool's call and result look. They trust the shape of `details`, and the card catches what they throw.
import type { ReactNode } from 'react';
import { MCP_PREFIX } from '../../../src/sessions/protocol/limits.js';
import type { ToolDetails, ToolName, WriteDetails } from '../../../src/sessions/protocol/records.js';
import type { IconName } from '../base/icon.js';
import { DiffStat, Diffs } from '../code/diff.js';
import { fieldsOf } from '../conversation/content.js';
import { counted, digits } from '../text/format.js';
import { FileText, Matches, Notes, Passages, Paths, ReadPage } from './results.js';

export interface ToolView<Details = unknown> {
  label: string;
  icon: IconName;
  /** The argument that the closed card shows. */
  subject: string;
  outcome?(details: Details): ReactNode;
  /** Renders the result. If it is absent or gives nothing, the card shows the text that the model got. */
  body?(details: Details, text: string): ReactNode;
}

const found = (count: number, limitReached: boolean, one: string, many?: string) =>
  limitReached ? `first ${counted(count, one, many)}` : counted(count, one, many);

const withNotes = (content: ReactNode, notes: string[]) => (
  <>
    {content}
    <Notes notes={notes} />
  </>
);

const CHANGES = {
  icon: 'edit' as const,
  subject: 'path',
  outcome: ({ changes }: WriteDetails) => <DiffStat changes={changes} />,
  body: ({ changes }: WriteDetails) => changes.length > 0 && <Diffs changes={changes} />,
};

const VIEWS: { [Name in ToolName]?: ToolView<ToolDetails[Name]> } = {
  grep: {
    label: 'Search',
    icon: 'search',
    subject: 'pattern',
    outcome: ({ matches, files, limitReached }) =>
      files ? found(files.length, limitReached, 'file') : found(matches.length, limitReached, 'match', 'matches'),
    body: ({ matches, notes }) => matches.length > 0 && withNotes(<Matches matches={matches} />, notes),
  },
  find: {
    label: 'Find',
    icon: 'folder',
    subject: 'pattern',
    outcome: ({ paths, limitReached }) => found(paths.length, limitReached, 'path'),
    body: ({ paths, notes }) => paths.length > 0 && withNotes(<Paths paths={paths} />, notes),
  },
  ls: {
    label: 'List',
    icon: 'folder',
    subject: 'path',
    outcome: ({ entries, limitReached }) => found(entries.length, limitReached, 'entry', 'entries'),
    body: ({ entries }) => entries.length > 0 && <Paths paths={entries} />,
  },
  read: {
    label: 'Read',
    icon: 'file',
    subject: 'path',
    outcome: ({ kind, startLine = 1, endLine = 0, totalLines }) => {
      if (kind !== 'text') return kind;
      const isWhole = startLine === 1 && endLine === totalLines;
      return isWhole ? counted(endLine, 'line') : `lines ${digits(startLine)}–${digits(endLine)}`;
    },
    body: (details, text) =>
      ['text', 'notebook', 'pdf'].includes(details.kind) && <ReadPage details={details} text={text} />,
  },
  edit: { label: 'Edit', ...CHANGES },
  write: { label: 'Write', ...CHANGES },
  bash: {
    label: 'Run',
    icon: 'terminal',
    subject: 'command',
    outcome: ({ exitCode, timedOut, cancelled, jobId }) => {
      if (timedOut) return 'timed out';
      if (cancelled) return 'stopped';
      return [exitCode !== undefined && `exit ${exitCode}`, jobId && `job ${jobId}`].filter(Boolean).join(', ');
    },
  },
  job: {
    label: 'Job',
    icon: 'terminal',
    subject: 'text',
    outcome: ({ jobs }) => {
      if (jobs.length !== 1) return counted(jobs.length, 'job');
      const [{ id, state, exitCode }] = jobs;
      return `job ${id}, ${exitCode === undefined ? state : `exit ${exitCode}`}`;
    },
  },
  semantic_search: {
    label: 'Search by meaning',
    icon: 'search',
    subject: 'query',
    outcome: ({ results, status }) => counted(results.length, 'passage') + (status === 'ready' ? '' : ', indexing'),
    body: ({ results, notes }) => results.length > 0 && withNotes(<Passages passages={results} />, notes),
  },
  fuzzy_find: {
    label: 'Find by name',
    icon: 'folder',
    subject: 'query',
    outcome: ({ matches, limitReached }) => found(matches.length, limitReached, 'path'),
    body: ({ matches }) => matches.length > 0 && <Paths paths={matches.map(({ path }) => path)} />,
  },
  outline: {
    label: 'Outline',
    icon: 'file',
    subject: 'path',
    outcome: ({ totalLines, files = 0 }) =>
      totalLines === undefined ? `map of ${counted(files, 'file')}` : counted(totalLines, 'line'),
    body: ({ path }, text) => <FileText path={path} text={text} />,
  },
  symbol: {
    label: 'Symbol',
    icon: 'code',
    subject: 'name',
    outcome: ({ totalDefinitions, totalReferences }) =>
      `${counted(totalDefinitions, 'definition')}, ${counted(totalReferences, 'use')}`,
  },
  ast_grep: {
    label: 'Search syntax',
    icon: 'code',
    subject: 'pattern',
    outcome: ({ matches, limitReached }) => found(matches.length, limitReached, 'match', 'matches'),
    body: ({ matches, notes }) => matches.length > 0 && withNotes(<Passages passages={matches} />, notes),
  },
  ast_edit: {
    label: 'Rewrite syntax',
    icon: 'code',
    subject: 'pattern',
    outcome: ({ replacements, applied }) => counted(replacements, 'replacement') + (applied ? '' : ', not applied'),
    body: ({ changes, notes }) => changes.length > 0 && withNotes(<Diffs changes={changes} />, notes),
  },
};

export function wantsOutside({ name, args }: { name: string; args: unknown }): boolean {
  return name === 'bash' && fieldsOf(args).outsideSandbox === true;
}

/** A tool's name, which for `mcp__SERVER__TOOL` is "SERVER: TOOL". */
export function labelOf(name: string): string {
  return name.startsWith(MCP_PREFIX) ? name.slice(MCP_PREFIX.length).replace('__', ': ') : name;
}

/** A tool with no view of its own shows its name, its first text argument, and its text or the files that it changed. */
export function viewOf(name: string, args: Record<string, unknown>): ToolView {
  const own = Object.hasOwn(VIEWS, name) && VIEWS[name as ToolName];
  const firstText = Object.keys(args).find((key) => typeof args[key] === 'string') ?? '';
  // The model may have given the subject under another agent's name for it, such as `file_path`.
  if (own) return own.subject in args ? own : { ...own, subject: firstText };
  const changesIn = (details: unknown) => (details as Partial<WriteDetails>).changes ?? [];
  return {
    label: labelOf(name),
    icon: name.startsWith(MCP_PREFIX) ? 'plug' : 'code',
    subject: firstText,
    body: (details) => CHANGES.body({ changes: changesIn(details) }),
  };
}
