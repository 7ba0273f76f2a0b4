// Empties the parts of a C or C++ file that do not hold a name. Such files are long and slow to parse, and a name is
// usually in one or two of their functions. Every line keeps its number.

const COMMENT = String.raw`/\*[^]*?(?:\*/|$(?![^]))|//(?:\\\r?\n|.)*`;
const LITERAL = String.raw`"(?:[^"\\\n]|\\\r?[^])*"|'(?:[^'\\\n]|\\.)*'`;
const DIRECTIVE = String.raw`^[ \t]*#(?:[^\\/"\n]+|\\\r?\n|${COMMENT}|${LITERAL}|[^\n])*`;
/** The last choice is the end of a line before a blank one, unless an old-style function's body follows. */
const TOKEN = new RegExp(String.raw`${DIRECTIVE}|${COMMENT}|${LITERAL}|[{}]|;(?=\r?\n\r?\n(?![\r\n{]))`, 'gm');
/** Directives that the rest of the file depends on. */
const KEPT_DIRECTIVE = /^[ \t]*#[ \t]*(?:include|if|el|endif)/;
const ENUM_BODY = /\benum\b[\w\s:]{0,100}(\{[^{}]*)/g;
const MEMBER = /[{,\n][ \t]*(\w+)(\()?/g;
const MACRO_NAME = /#[ \t]*define[ \t]+(\w+)/g;
const BLANK_LINE_FOLLOWS = /\r?\n\r?\n/y;

/** A part ends before a blank line outside all braces. It goes only if its own braces pair up. */
export function narrowC(text: string, name: string): string {
  // A raw string can hold anything.
  if (/R"[^\s()\\"]{0,16}\(/.test(text)) return text;
  // A list and the macro that makes an enum's members of it stand apart, and only one of them holds the name.
  if (hasMacroInEnum(text)) return text;
  const pieces: string[] = [];
  let [start, depth, isBalanced, isOpen, nextUse] = [0, 0, true, false, text.indexOf(name)];
  let kept: [start: number, end: number][] = [];
  let tokenEnd = 0;

  const endPart = (end: number): void => {
    if (nextUse >= 0 && nextUse < start) nextUse = text.indexOf(name, start);
    if (!isBalanced || depth !== 0 || (nextUse >= 0 && nextUse < end)) {
      pieces.push(text.slice(start, end));
    } else {
      for (const [from, to] of kept) {
        pieces.push(lineEndsOf(text, start, from), text.slice(from, to));
        start = to;
      }
      pieces.push(lineEndsOf(text, start, end));
    }
    [start, depth, isBalanced, isOpen, kept] = [end, 0, true, false, []];
  };

  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    // Code since the last part's end may be the start of a declaration, which a directive does not end.
    isOpen ||= /\S/.test(text.slice(tokenEnd, index));
    tokenEnd = index + token.length;
    if (token === '{') depth++;
    if (token === '}' && --depth < 0) isBalanced = false;
    const isDirective = /^[ \t]*#/.test(token);
    if (isDirective && KEPT_DIRECTIVE.test(token)) kept.push([index, tokenEnd]);
    if (depth > 0 || !(token === ';' || token === '}' || (isDirective && !isOpen))) continue;
    BLANK_LINE_FOLLOWS.lastIndex = tokenEnd - (token.endsWith('\r') ? 1 : 0);
    if (BLANK_LINE_FOLLOWS.test(text)) endPart(text[tokenEnd] === '\r' ? tokenEnd + 1 : tokenEnd);
  }
  endPart(text.length);
  return pieces.join('');
}

/** Whether a call, or one of the file's macros, stands in place of an enum's member. */
function hasMacroInEnum(text: string): boolean {
  const members = [...text.matchAll(ENUM_BODY)].flatMap(([, body]) => [...body.matchAll(MEMBER)]);
  if (members.length === 0) return false;
  const macros = new Set(Array.from(text.matchAll(MACRO_NAME), ([, name]) => name));
  return members.some(([, name, call]) => call || macros.has(name));
}

function lineEndsOf(text: string, start: number, end: number): string {
  let count = 0;
  for (let at = text.indexOf('\n', start); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) count++;
  return '\n'.repeat(count);
}
