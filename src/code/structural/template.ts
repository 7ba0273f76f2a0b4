// A rewrite's template, and the text that it gives for one match.
import type { SgNode } from '@ast-grep/napi';
import { quoted, UnderpinError } from '../../runtime/errors.js';
import { loadGrammar } from '../syntax/grammars.js';
import type { Language } from '../syntax/languages.js';
import { anyKind, kindsOf, parseSource } from '../syntax/parse.js';
import type { Layout } from './layout.js';
import { captureOf, type Match, type Span, spanOf } from './matches.js';
import type { Pattern } from './pattern.js';
import { withSigil } from './pattern-tree.js';

const SPECIAL = /\r?\n|\\\$(?=[A-Z$])|\${1,3}([A-Z][A-Z_\d]*)|\${3}(?:_[A-Z_\d]*)?/g;

type Piece =
  | { text: string }
  /** `indents` is false before an empty line and inside a string. */
  | { indents: boolean }
  /** `indent` is that of its line in the template. */
  | { variable: string; indent: string };

export type Template = Piece[];

export function compileTemplate(written: string, pattern: Pattern, language: Language): Template {
  const strings = written.includes('\n') ? stringsInTemplate(written, language) : [];
  const pieces: Piece[] = [];
  const indentFrom = (start: number): string => /^[ \t]*/.exec(written.slice(start))?.[0] ?? '';
  let indent = indentFrom(0);
  let next = 0;
  for (const { 0: special, 1: variable, index } of written.matchAll(SPECIAL)) {
    pieces.push({ text: written.slice(next, index) });
    next = index + special.length;
    if (special.endsWith('\n')) {
      const inString = strings.some(({ start, end }) => start <= index && next < end);
      pieces.push({ indents: !inString && !/^\r?\n/.test(written.slice(next)) });
      indent = indentFrom(next);
    } else if (special.startsWith('\\')) {
      pieces.push({ text: '$' });
    } else if (pattern.variables.has(variable)) {
      pieces.push({ variable, indent });
    } else {
      const message = `The template ${quoted(written)} uses ${special}, which its pattern does not capture. For a plain $, write \\$.`;
      throw new UnderpinError('INVALID_PATTERN', message);
    }
  }
  return [...pieces, { text: written.slice(next) }];
}

function stringsInTemplate(written: string, language: Language): Span[] {
  return stringsIn(parseSource(withSigil(written, loadGrammar(language).sigil), language, 'The template'), language);
}

export function stringsIn(root: SgNode, language: Language): Span[] {
  return root.findAll({ rule: anyKind(kindsOf(language, 'strings')) }).map(spanOf);
}

/** New lines get the line end and the indentation of the line on which the match starts. */
export function expandTemplate(template: Template, match: Match, start: number, layout: Layout): string {
  let expanded = '';
  for (const piece of template) {
    if ('text' in piece) expanded += piece.text;
    else if ('indents' in piece) expanded += layout.lineEndAt(start) + (piece.indents ? layout.indentAt(start) : '');
    else expanded += layout.moved(captureOf(match, piece.variable), () => layout.indentAt(start) + piece.indent);
  }
  return expanded;
}
