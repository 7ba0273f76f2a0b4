export type { HighlightColors } from './code/highlight/categories.js';
export { highlightCode } from './code/highlight/highlight-code.js';
export { getSupportedLanguages, supportsLanguage } from './code/highlight/languages.js';
export {
  type SummaryOptions,
  type SummaryResult,
  type SummarySegment,
  summarizeCode,
} from './code/outline/summarize.js';
export { astEdit } from './code/structural/ast-edit.js';
export { astGrep } from './code/structural/ast-grep.js';
export { astMatch } from './code/structural/ast-match.js';
export type {
  AstFindMatch,
  AstFindOptions,
  AstFindResult,
  AstMatchOptions,
  AstMatchResult,
  AstReplaceChange,
  AstReplaceFileChange,
  AstReplaceOptions,
  AstReplaceResult,
} from './code/structural/shapes.js';
export { AstMatchStrictness } from './code/structural/strictness.js';
export { countTokens } from './code/tokens/count-tokens.js';
export { Encoding } from './code/tokens/encoding.js';
export { type FuzzyFindOptions, type FuzzyFindResult, fuzzyFind } from './files/fuzzy-find.js';
export type { FuzzyFindMatch } from './files/fuzzy-ranking.js';
export { type GlobMatch, type GlobOptions, type GlobResult, glob } from './files/glob.js';
export { type ListWorkspaceOptions, type ListWorkspaceResult, listWorkspace } from './files/list-workspace.js';
export { invalidateFsScanCache } from './files/scan-cache.js';
export { isoBackend, isoProbe, isoResolve } from './isolation/backends/table.js';
export { isoIsUnavailableError } from './isolation/errors.js';
export { isoDiff, isolate, isoStart, isoStop } from './isolation/isolate.js';
export {
  IsoBackendKind,
  IsoChangeKind,
  type IsoDiff,
  type IsoFileChange,
  type IsolatedView,
  type IsolateOptions,
  type IsoProbeResult,
  type IsoResolveResult,
} from './isolation/shapes.js';
export { FileType } from './os/file-reader.js';
export { Process, ProcessStatus, type ProcessTerminateOptions, type ProcessWaitOptions } from './process/process.js';
export {
  type PtyArgvStartOptions,
  type PtyRunResult,
  PtySession,
  type PtyStartOptions,
} from './process/pty-session.js';
export { type ErrorCode, UnderpinError } from './runtime/errors.js';
export { getWorkProfile, type WorkProfile } from './runtime/work-profile.js';
export { type GrepOptions, type GrepResult, grep } from './search/grep.js';
export { GrepOutputMode, type SearchOptions } from './search/library-query.js';
export type { ContextLine, GrepMatch } from './search/match-collector.js';
export { hasMatch, type SearchMatch, type SearchResult, search } from './search/search.js';
export type { MatchRange } from './search/shown-line.js';
export type { SemanticMatch } from './semantic/searcher.js';
export {
  type ChunkCallback,
  executeShell,
  Shell,
  type ShellOptions,
  type ShellRunOptions,
  type ShellRunResult,
} from './shell/shell.js';
export type { SemanticSearchOptions, SemanticSearchResult } from './workspace/meaning/shapes.js';
export { openWorkspace, type Workspace, type WorkspaceOptions } from './workspace/open-workspace.js';
export type { WorkspaceStatus } from './workspace/status.js';
