// Turns one match into an edit: the span to replace, and its new text.
import type { SgNode } from '@ast-grep/napi';
import { commentsIn, isComment, type Span, spanOf } from '../syntax/nodes.js';
import type { SourceLines } from '../syntax/source-lines.js';
import { align, capturedNodes, type Match } from './matcher.js';
import { NAME, type Occurrence } from './names.js';
import { type GroupedEdit, isStatement, roleOfReplacement, type Unit } from './parentheses.js';
import { isGuessed } from './regrouping.js';
import { expandTemplate, type Template } from './template.js';

/** Statements whose body may be one statement without braces. */
const CONTROL_STATEMENT = /^(if|else|for|enhanced_for|while|do|labeled)_/;
const CONTROL_EXPRESSION = /^(if|for|while)_expression$/;

export interface Edit extends GroupedEdit {
  /** Set if the edit must not be made, as when it would delete a comment. */
  skipReason?: 'dropsComment' | 'dropsCode' | 'member' | 'unranked';
}

/**
 * Builds the edit for a match. It covers only the part of the node that the pattern mentions, since `if ($A) $B` also
 * matches a statement with an `else`, and `def $F` one with `async`.
 */
export function editFor(text: string, found: Match, whole: Span, template: Template, lines: SourceLines): Edit {
  if (found.occurrence) return editForName(found, found.occurrence, template, lines);
  const alignment = found.alignment ?? align(found.node, found.pattern);
  // The addon skipped a node that our matcher does not, such as a heredoc's body, and the edit would delete it.
  if (!alignment) return { ...whole, replacement: '', skipReason: 'dropsCode' };
  if ([found.node, ...alignment.uncaptured, ...[...alignment.captures.values()].flat()].some(isGuessed))
    return { ...whole, replacement: '', skipReason: 'unranked' };
  const match = { ...found, alignment };
  const { first, last, skipped, uncaptured } = alignment;
  let { start } = spanOf(first);
  let { end } = spanOf(last);
  let { replacement, captures } = expandTemplate(template, match, { start, end }, lines);
  const deletes = replacement === '';

  // A modifier that the pattern left out stays, unless the template repeats it or deletes what it modifies.
  const opening: string[] = /^[\w ]*\S?/.exec(replacement)?.[0].match(/\w+|\S/g) ?? [];
  const repeated = skipped.find((node) => spanOf(node).start < start && opening.includes(node.text()));
  if (deletes) start = whole.start;
  else if (repeated) start = spanOf(repeated).start;
  // The same holds for a final `;`.
  if (text.slice(end, whole.end) === ';' && (deletes || replacement.endsWith(';'))) end++;
  if (deletes && end === whole.end && isBracelessBody(match.node, whole)) replacement = ';';
  // A C directive's node includes its line end, which must stay.
  if (text[end - 1] === '\n' && !deletes && !replacement.endsWith('\n')) end--;

  const inside = skipped.filter((node) => spanOf(node).start >= start && spanOf(node).end <= end);
  const unused = [...match.pattern.variables.keys()].filter((name) => !template.variables.has(name));
  const dropped = [inside, uncaptured, ...unused.map((name) => capturedNodes(match, name))].flat();
  const isLostComment = (comment: string): boolean =>
    !template.literal.includes(comment) && !match.pattern.tree.text.includes(comment);
  const isLostCode = (node: SgNode): boolean => {
    if (isComment(node) || node.kind() === 'line_continuation') return false;
    const own = node.text().trim();
    return node.isNamed() || !(deletes || /^[,;'"]?$/.test(own) || template.literal.includes(own));
  };
  const isWhole = start === whole.start && /^[\s;]*$/.test(text.slice(end, whole.end));
  const unit = isWhole && !deletes ? unitOfReplacement(match.node, whole, replacement, template, lines) : undefined;
  const edit = { start, end: Math.max(start, lines.withoutCarriageReturn(end)), replacement, captures, whole: unit };
  if ([...commentsIn(dropped)].some(isLostComment)) return { ...edit, skipReason: 'dropsComment' };
  return inside.some(isLostCode) ? { ...edit, skipReason: 'dropsCode' } : edit;
}

/** A rename changes every identifier alike. Other code, such as `a.b` or a call, can only replace a variable or a type. */
function editForName(match: Match, { start, end, role }: Occurrence, template: Template, lines: SourceLines): Edit {
  const { replacement } = expandTemplate(template, match, { start, end }, lines);
  if (NAME.test(replacement)) return { start, end, replacement };
  if (role === 'name')
    return {
      start,
      end,
      replacement,
      whole: unitOfReplacement(match.node, { start, end }, replacement, template, lines),
    };
  if (role === 'member') return { start, end, replacement, skipReason: 'member' };
  return { start, end, replacement: replacement && `${match.pattern.name}: ${replacement}` };
}

/** Describes how a node's replacement must fit into the code around it. Returns undefined if it need not be checked. */
function unitOfReplacement(
  node: SgNode,
  span: Span,
  replacement: string,
  { language }: Template,
  lines: SourceLines,
): Unit | undefined {
  const followedBy = lines.nextMark(span.end);
  // Finding a parent takes a descent from the root, so it is done only where a statement may end.
  const parent = followedBy === ';' || lines.endsLine(span.end) ? node.parent() : null;
  const statement = parent?.is('expression_statement') ? parent : node;
  const role = roleOfReplacement(
    node,
    language,
    isStatement(statement) && isBracelessBody(statement, spanOf(statement)),
  );
  return role && { role, start: 0, end: replacement.length, followedBy };
}

/** Whether a statement is a body without braces. Deleting `b();` from `if (a) b(); c();` would make `c();` the body. */
function isBracelessBody(node: SgNode, { start, end }: Span): boolean {
  const parent = node.parent();
  if (!parent) return false;
  const around = spanOf(parent);
  // In Kotlin and Scala, any expression can be such a body.
  if (node.is('control_structure_body') || CONTROL_EXPRESSION.test(parent.kind() as string)) {
    if (!node.text().startsWith('{') && !node.is('indented_block')) return around.end === end;
  }
  if (around.start === start && around.end === end) return isBracelessBody(parent, around);
  return (
    isStatement(node) &&
    CONTROL_STATEMENT.test(parent.kind() as string) &&
    (around.end === end || node.text().endsWith(';'))
  );
}
