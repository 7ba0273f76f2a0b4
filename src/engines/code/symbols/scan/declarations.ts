// Reads the declarations of C, C++ and Dart from their tokens. The grammars of the first two lose their way at macros
// in a declaration, and Dart's at newer syntax. This never enters a function's body, so it is several times faster too.
import { partitionPoint } from '../../../../base/runtime/binary-search.js';
import { covering, type Span } from '../../syntax/nodes.js';
import { endByLayout } from '../layout.js';
import type { Found, Scanned } from '../rule-types.js';
import type { SymbolKind } from '../types.js';
import { type Declared, functionIn, looksLikeMacro, qualified, valueStart, variablesIn } from './declarators.js';
import { Macros } from './macros.js';
import { type Lexed, type Token, TokenReader } from './tokens.js';

export interface Dialect {
  /** The keywords of the types that have a body. */
  types: Record<string, SymbolKind>;
  /** The words after which a type's head no longer holds its name. */
  afterName: RegExp;
  /** The first words of the statements that are imports. */
  imports: RegExp;
  /** It has annotations with `@`, getters, and bodies after `=>`. */
  isDart?: boolean;
}

type Scope = { name?: string; isType?: boolean; isPrivate?: boolean; isOneStatement?: boolean };

/** A statement that is being read. */
interface Statement {
  tokens: Token[];
  start: number;
  /** The type whose body it holds. It has no name yet if a `typedef` is to give it one. */
  type?: { kind: SymbolKind; bodyStart: number; declared?: Declared };
  /** The indexes of the tokens `<` that may open a list of arguments. */
  angles: number[];
  hasValue?: boolean;
}

const ATTRIBUTE = /^(?:__attribute(?:__)?|__declspec|alignas|_Alignas|_Pragma|__pragma)$/;
const ACCESS = /^(?:public|protected|private|signals|slots|Q_SIGNALS|Q_SLOTS)$/;
/** Macros that stand alone on a line and are no part of the next declaration. */
const LONE_MACRO = /^Q_(?:OBJECT|GADGET)|DECLS|BEGIN|END|NAMESPACE|PUSH|POP/;
const AFTER_PARAMETERS = /^(?:const|noexcept|override|final|try|throw|requires|async|sync|__\w+)$/;
/** Macros whose first argument is the name that they define. */
const DEFINING_MACRO = /DEFINE|DECLARE_(?!EVENT)|LIST_HEAD$|^BPF_CALL_\d$|^PHP_FUNCTION$/;
const INDENTED_TYPE =
  /(\n[ \t]+)(?:typedef\b|using \w+ =|(?:struct|class|union|enum) [\w ]{1,100}(?::[^;{}()]{0,200})?\s{0,80}\{)/g;
/** The start of a statement in Dart that defines a function. With `=>` it needs a type, or it could be a `switch`'s pattern. */
const LOCAL_FUNCTION =
  /(?<=[;{}\n][ \t]{0,80})(?!(?:const|return|await|else|new|throw|yield|case)\b)([\w$.]+(?:<[\w<>?,. ]{1,200}>)?\?? +)?(?!(?:if|for|while|switch|catch|when)\b)[\w$]+(?:<[\w<>?, ]{1,80}>)?\((?:[^();]|\([^();]{0,200}\)){0,1000}\)\s{0,80}(?:a?sync\*?\s{0,80})?(\{|=>)/g;
/** A head of more tokens is a table or the like, and only its start is kept. */
const MAX_TOKENS = 2000;
/** A statement is looked over at each of its blocks, so a longer one ends with the next. */
const MAX_BLOCK_TOKENS = 400;

export function scanDeclarations(text: string, lexed: Lexed, dialect: Dialect): Scanned & { statements: Span[] } {
  const scanner = new Scanner(text, lexed, dialect);
  // A stray `}` ends a scope early.
  while (scanner.readScope({}));
  if (dialect.isDart) scanner.readLocalFunctions(lexed.prose);
  return { definitions: scanner.found, statements: scanner.imports, imports: [], prose: lexed.prose };
}

class Scanner {
  readonly found: (Found & Span)[] = [];
  readonly imports: Span[] = [];
  private readonly text: string;
  private readonly reader: TokenReader;
  private readonly blocks: Lexed['blocks'];
  private readonly dialect: Dialect;
  private readonly macros: Macros;
  /** Where an indented line starts to define a type. */
  private readonly typeStarts: number[];

  constructor(text: string, lexed: Lexed, dialect: Dialect) {
    this.text = text;
    this.reader = new TokenReader(text, lexed);
    this.blocks = lexed.blocks;
    this.dialect = dialect;
    this.macros = new Macros(text, lexed.directives);
    this.typeStarts = Array.from(text.matchAll(INDENTED_TYPE), ({ 1: indent, index }) => index + indent.length).filter(
      (start) =>
        !covering(lexed.prose, { start, end: start + 1 }) && !covering(lexed.directives, { start, end: start + 1 }),
    );
  }

  /** Reads statements up to the scope's `}`. Returns false at the end of the text. */
  readScope(scope: Scope): boolean {
    let statement: Statement | undefined;
    for (let token = this.reader.next(); token; token = this.reader.next()) {
      if (token.text === '}') return true;
      statement ??= { tokens: [], start: token.start, angles: [] };
      if (token.text === ';') this.declare(statement, scope);
      const isOver = token.text === '{' ? this.readBlock(statement, token, scope) : this.add(statement, token, scope);
      if (isOver || token.text === ';' || token.text === '#stop') statement = undefined;
      if (!statement && scope.isOneStatement) return true;
    }
    return false;
  }

  /** Adds a token to a statement. Returns true if that was a label or a macro, after which a new one starts. */
  private add(statement: Statement, token: Token, scope: Scope): boolean {
    const { tokens, angles } = statement;
    const previous = tokens.at(-1);
    if (token.text === ':' && scope.isType && ACCESS.test(previous?.text ?? '')) {
      scope.isPrivate = tokens.some(({ text }) => text === 'private');
      return true;
    }
    if (token.text === ';' || tokens.length > MAX_TOKENS) return false;
    if (token.text === '@' && this.dialect.isDart) this.skipAnnotation();
    else if (token.text === '()' && ATTRIBUTE.test(previous?.text ?? '')) tokens.pop();
    else if (token.text === 'operator' && !statement.hasValue) tokens.push(this.readOperator(token));
    else if (token.text === '>' && angles.length > 0) {
      const [{ start }] = tokens.splice(angles.pop() as number);
      tokens.push({ text: '<>', start, end: token.end });
    } else if (token.text !== '[]' || token.inner?.[0]?.text !== '[]') {
      if (token.text === '<' && previous?.isWord) angles.push(tokens.length);
      if ((token.text === '=' || token.text === '=>') && angles.length === 0) statement.hasValue = true;
      tokens.push(token);
    }
    return !this.dialect.isDart && tokens.length <= 2 && this.isMacroLine(statement, scope);
  }

  /** Whether the statement so far is a macro that needs no semicolon. */
  private isMacroLine(statement: Statement, scope: Scope): boolean {
    const [first, group] = statement.tokens;
    if (!first?.isWord || !looksLikeMacro(first.text) || first.text === scope.name) return false;
    if (group ? group.text !== '()' : !LONE_MACRO.test(first.text)) return false;
    const next = this.reader.peek();
    if (!next?.isWord || AFTER_PARAMETERS.test(next.text)) return false;
    if (!this.text.slice(this.reader.position, next.start).includes('\n')) return false;
    if (group) this.declare(statement, scope);
    return true;
  }

  private skipAnnotation(): void {
    do this.reader.next();
    while (this.text[this.reader.position] === '.' && this.reader.next());
    if (this.text[this.reader.position] === '(') this.reader.next();
  }

  /** Reads `operator==`, `operator()` or `operator bool` as one word. */
  private readOperator(keyword: Token): Token {
    const rest = /^\s*(?:\(\s*\)(?=\s*\()|[^\s(;,{][^(;{\n]{0,80}?(?=\s*\()|,(?=\s*\())/;
    const written = rest.exec(this.text.slice(keyword.end, keyword.end + 100))?.[0] ?? '';
    this.reader.position += written.length;
    const text = `operator${written
      .replace(/\/\/.*/, '')
      .replace(/\s+/g, ' ')
      .replace(/ (?!\w)/g, '')}`;
    return { ...keyword, text, end: this.reader.position };
  }

  /** Reads what a `{` opens. Returns true if the statement ends with it. */
  private readBlock(statement: Statement, brace: Token, scope: Scope): boolean {
    const { tokens, start } = statement;
    const last = tokens.at(-1);
    if (tokens.some(({ text }) => text === 'namespace') && !this.dialect.isDart && !statement.hasValue) {
      const name = tokens.findLastIndex(
        ({ isWord }, index) => isWord && /^(?:namespace|::)$/.test(tokens[index - 1]?.text),
      );
      this.readScope({ isPrivate: name < 0 || scope.isPrivate });
      if (name >= 0) this.push('module', qualified(tokens, name), start, { bodyStart: brace.start });
      return true;
    }
    if (last?.text === '"' && tokens.at(-2)?.text === 'extern') {
      this.readScope(scope);
      return true;
    }
    const type = statement.hasValue || statement.type ? undefined : this.typeIn(tokens, brace);
    if (type) return this.readType(statement, type, scope);

    const declared = statement.type ? undefined : functionIn(tokens);
    const hasInitializers = declared && tokens.some(({ text }, index) => text === ':' && index > declared.parameters);
    this.reader.position =
      this.blocks.get(brace.start) ?? Math.max(brace.end, endByLayout(this.text, this.headLine(statement, brace)));
    const goesOn = /^[,;{.)]$/.test(this.reader.peek()?.text ?? '');
    const isValue = hasInitializers
      ? goesOn && /^(?:[\w=?]|<>)/.test(last?.text ?? '')
      : statement.hasValue || (statement.angles.length > 0 && goesOn);
    if (!isValue && this.declareFunction(statement, scope, brace.start)) {
      if (!this.dialect.isDart) this.readLocalTypes(brace.start);
      return true;
    }
    if (tokens.length === 0) this.completeOldStyle(brace);
    tokens.push({ text: '{}', start: brace.start, end: this.reader.position });
    return (!isValue && (!goesOn || tokens.length === 1)) || tokens.length > MAX_BLOCK_TOKENS;
  }

  /** Reads the types that are defined in the body that the reader has just passed. */
  private readLocalTypes(bodyStart: number): void {
    const [end, first] = [this.reader.position, this.found.length];
    let next = partitionPoint(this.typeStarts.length, (index) => this.typeStarts[index] < bodyStart);
    for (let read = bodyStart; this.typeStarts[next] < end; next++) {
      if (this.typeStarts[next] < read) continue;
      this.reader.position = this.typeStarts[next];
      this.readScope({ isPrivate: true, isOneStatement: true });
      read = this.reader.position;
    }
    const locals = this.found.splice(first).filter((found) => found.kind !== 'variable' && found.end <= end);
    for (const found of locals) this.found.push(Object.assign(found, { isLocal: true }));
    this.reader.position = end;
  }

  /** Reads Dart's functions inside bodies, once all else has been read. Without paired braces, their ends are unknown. */
  readLocalFunctions(prose: Span[]): void {
    const known = new Set(this.found.map(({ nameSpan }) => nameSpan.start));
    for (const { 1: type, 2: body, index: start } of this.blocks.size > 0 ? this.text.matchAll(LOCAL_FUNCTION) : []) {
      if ((!type && body === '=>') || covering(prose, { start, end: start + 1 })) continue;
      const first = this.found.length;
      this.reader.position = start;
      this.readScope({ isOneStatement: true });
      const [found] = this.found.splice(first);
      if (found?.kind === 'function' && !known.has(found.nameSpan.start)) this.found.push({ ...found, isLocal: true });
    }
  }

  /** An index in the line whose indentation is that of a block's end. */
  private headLine({ start }: Statement, brace: Token): number {
    return /\n[ \t]*$/.test(this.text.slice(Math.max(start, brace.start - 80), brace.start)) ? brace.start : start;
  }

  /** The type that a head defines, if it is no function that returns one. */
  private typeIn(tokens: Token[], brace: Token): (Statement['type'] & { index: number; isClass: boolean }) | undefined {
    const { types, afterName } = this.dialect;
    const stop = tokens.findIndex(({ text }) => afterName.test(text));
    const head = stop < 0 ? tokens : tokens.slice(0, stop);
    let index = head.findLastIndex(({ text }) => Object.hasOwn(types, text));
    if (index < 0) return undefined;
    const rest = head.slice(index + 1);
    const isExtension = head[index].text === 'extension';
    const isPart = ({ text, isWord }: Token, at: number): boolean =>
      isWord ||
      text === '::' ||
      text === '<>' ||
      (text === '()' && at < rest.length - 1 && looksLikeMacro(rest[at - 1]?.text ?? ''));
    if (!isExtension && !rest.every(isPart)) return undefined;
    const isName = ({ text, isWord }: Token, at: number): boolean =>
      at > index && isWord === true && text !== 'final' && head[at + 1]?.text !== '()';
    const plain = head.findLastIndex((token, at) => isName(token, at) && !looksLikeMacro(token.text));
    const name = plain >= 0 ? plain : head.findLastIndex(isName);
    if (head[index - 1]?.text === 'enum') index--;
    const declared = name < 0 ? undefined : qualified(head, name);
    return {
      kind: types[head[index].text],
      bodyStart: brace.start,
      declared,
      index,
      isClass: head[index].text === 'class',
    };
  }

  private readType(statement: Statement, type: NonNullable<ReturnType<Scanner['typeIn']>>, scope: Scope): boolean {
    const inner = { name: type.declared?.name, isType: true, isPrivate: type.isClass && !this.dialect.isDart };
    if (type.kind !== 'enum' || this.readConstants()) this.readScope(inner);
    statement.type = type;
    // The names in a template's constraint are no variables of the type.
    const head = statement.tokens.findIndex(({ text }, at) => text === 'requires' || at === type.index);
    statement.tokens.splice(head, Infinity, { text: '{}', start: type.bodyStart, end: this.reader.position });
    // Its semicolon may be missing, and the next line then starts another declaration.
    const after = this.text.slice(this.reader.position, this.reader.position + 200);
    const isTypedef = statement.tokens.some(({ text }) => text === 'typedef');
    if (!this.dialect.isDart && (isTypedef || !/^[ \t\r]*\n\s*(?![\s;]|\w+\s*[;=[])/.test(after))) return false;
    this.declare(statement, scope);
    return true;
  }

  /** Reads an enum's constants. Returns true if members follow them, as they may in Dart. */
  private readConstants(): boolean {
    let constant: Span | undefined;
    for (let token = this.reader.next(); token && token.text !== '}'; token = this.reader.next()) {
      if (token.text === ';') return true;
      if (token.text === '{') this.reader.position = this.blocks.get(token.start) ?? token.end;
      if (token.text === ',') constant = undefined;
      else if (token.text === '@') this.skipAnnotation();
      else if (constant) constant.end = this.reader.position;
      else if (token.isWord) {
        const isCall = !this.dialect.isDart && this.reader.peek()?.text === '(';
        if (isCall) this.reader.next();
        constant =
          isCall || this.macros.isList(token)
            ? this.readMacroConstants(token)
            : this.push('constant', qualified([token], 0), token.start);
      }
    }
    return false;
  }

  /** Records the constants that the macro which the reader has just passed gives an enum. Returns one whose value follows. */
  private readMacroConstants(macro: Token): Span | undefined {
    const call = { start: macro.start, end: this.reader.position };
    const constants = this.macros.membersOf(call).map((member) => {
      const { start, end } = member.start >= call.start ? member : macro;
      return this.push('constant', qualified([{ ...member, start, end }], 0), call.start);
    });
    return this.reader.peek()?.text === '=' ? (constants.at(-1) ?? call) : undefined;
  }

  /** Records a function with a body, or without `bodyStart` a prototype. Returns false if the statement is neither. */
  private declareFunction(statement: Statement, scope: Scope, bodyStart?: number): boolean {
    const { tokens, start } = statement;
    const value = valueStart(tokens);
    const getter = this.dialect.isDart && tokens[value - (tokens[value - 1]?.text === 'async' ? 3 : 2)]?.text === 'get';
    const declared = getter
      ? {
          ...qualified(tokens, tokens.findLastIndex(({ text }, at) => text === 'get' && at < value) + 1),
          parameters: -1,
          isMacroCall: false,
        }
      : functionIn(tokens);
    if (!declared) return false;
    const isExported = !scope.isPrivate && (scope.isType || !tokens.some(({ text }) => text === 'static'));
    const argument = tokens[declared.parameters]?.inner?.[0];
    const isMember = declared.container !== undefined || declared.name.replace('~', '') === scope.name;
    const isMacroCall = declared.isMacroCall && !isMember && !this.dialect.isDart;
    if (isMacroCall && argument?.isWord && DEFINING_MACRO.test(declared.name)) {
      const defined = qualified([argument], 0);
      // Linux names the function of a system call by a prefix.
      const prefix = /^(COMPAT_)?SYSCALL_DEFINE\d$/.exec(declared.name);
      if (prefix) defined.name = `${prefix[1]?.toLowerCase() ?? ''}sys_${defined.name}`;
      const isDeclaration = declared.name.includes('DECLARE') && isExported && !scope.isType;
      this.push(bodyStart === undefined ? 'variable' : 'function', defined, start, {
        bodyStart,
        isExported,
        isDeclaration,
      });
      return true;
    }
    const arrow = tokens[value]?.text === '=>' ? tokens[value].start : undefined;
    const hasBody = bodyStart !== undefined || arrow !== undefined;
    if (!hasBody && !this.dialect.isDart) {
      const hasNoType = declared.index === 0 || (declared.index === 1 && tokens[0].text === 'static');
      if (hasNoType && !isMember && !declared.name.startsWith('operator')) return true;
      // `Lock lock(1)` and `int size __aligned(8)` are variables.
      if (isMacroCall || /^["\d&]/.test(argument?.text ?? '')) return false;
    }
    const isComplete = this.dialect.isDart ? isMember : /^(?:default|delete)$/.test(tokens[value + 1]?.text ?? '');
    this.push(declared.container ? 'method' : 'function', declared, start, {
      bodyStart: bodyStart ?? arrow,
      isDeclaration: !hasBody && !isComplete,
      isExported: isExported && !isMacroCall,
      namesOther: isMacroCall,
      title: isMacroCall ? this.titleOf(tokens[declared.parameters]) : undefined,
    });
    return true;
  }

  /** Names a body by its macro's arguments: a string, as in `TEST_CASE("grows")`, or else the one or two words. */
  private titleOf({ inner = [] }: Token): string | undefined {
    const [first, comma, second] = inner;
    if (first?.text === '"') return this.text.slice(first.start, first.end);
    if (!first?.isWord || (comma && comma.text !== ',')) return undefined;
    // A short second word is a parameter, as in `PYBIND11_MODULE(example, m)`.
    return second?.isWord && second.text.length > 2 ? `${first.text}.${second.text}` : first.text;
  }

  /** Records what a statement declares that ends with a semicolon. */
  private declare(statement: Statement, scope: Scope): void {
    const { start, type } = statement;
    const template = statement.tokens.findLastIndex(
      ({ text }, at) => text === '<>' && statement.tokens[at - 1]?.text === 'template',
    );
    const tokens = statement.tokens.slice(template + 1);
    const has = (word: string): boolean => tokens.some(({ text }) => text === word);
    const isExported = !scope.isPrivate && (scope.isType || !has('static'));
    if (tokens.length === 0 || /^(?:friend|template|namespace|library|part|return)$/.test(tokens[0].text)) return;
    const alias =
      /^(?:using|concept|typedef)$/.test(tokens[0].text) &&
      tokens[1]?.isWord &&
      tokens[tokens[2]?.text === '<>' ? 3 : 2]?.text === '=';
    if (alias) {
      this.push('type', qualified(tokens, 1), start, { isExported });
    } else if (this.dialect.imports.test(tokens[0].text)) {
      this.imports.push({ start, end: this.reader.position });
    } else if (has('typedef')) {
      const named = type ? undefined : functionIn(tokens);
      for (const declared of named && !named.isMacroCall ? [named] : variablesIn(tokens)) {
        if (declared.name === type?.declared?.name) continue;
        this.push(type && !type.declared ? type.kind : 'type', declared, start, { isExported });
      }
    } else if (type || !this.declareFunction({ ...statement, tokens }, scope)) {
      const head = tokens.slice(0, valueStart(tokens));
      const constant = head.findLastIndex(({ text }) => /^(?:const|constexpr|\*|&)$/.test(text));
      const isConstant = head[constant]?.isWord && (!scope.isType || has('static'));
      const isLambda = !this.dialect.isDart && tokens[head.length + 1]?.text === '[]' && has('{}');
      const kind = isLambda ? 'function' : isConstant ? 'constant' : scope.isType ? 'field' : 'variable';
      for (const declared of variablesIn(tokens))
        this.push(kind, declared, start, { isExported, isDeclaration: has('extern') });
    }
    if (type?.declared)
      this.push(type.kind === 'extension' ? 'class' : type.kind, type.declared, start, {
        bodyStart: type.bodyStart,
        isExported: !scope.isPrivate,
      });
  }

  /** In `int f(a) int a; {`, what looked like a prototype and variables is the head of this body. */
  private completeOldStyle(brace: Token): void {
    const recent = this.found.slice(-20);
    const index = recent.findLastIndex(({ kind }) => kind === 'function');
    if (!recent[index]?.isDeclaration) return;
    this.found.length -= recent.length - index - 1;
    Object.assign(recent[index], { isDeclaration: false, bodyStart: brace.start, end: this.reader.position });
  }

  /** Records a definition that ends where the reader is. */
  private push(
    kind: SymbolKind,
    { name, nameSpan, container }: Declared,
    start: number,
    more?: Partial<Found>,
  ): Found & Span {
    const { bodyStart, isDeclaration, namesOther, title } = more ?? {};
    const isExported = this.dialect.isDart ? !name.startsWith('_') : (more?.isExported ?? true);
    const end = this.reader.position;
    const found = {
      kind,
      name,
      nameSpan,
      container,
      start,
      end,
      bodyStart,
      isDeclaration,
      isExported,
      namesOther,
      title,
    };
    this.found.push(found);
    return found;
  }
}
