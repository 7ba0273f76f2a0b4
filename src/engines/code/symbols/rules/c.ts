// The symbols of C, C++ and Dart, which one scanner reads.
import type { Imported, SymbolRules } from '../rule-types.js';
import { type Dialect, scanDeclarations } from '../scan/declarations.js';
import { withEveryBranch } from '../scan/forks.js';
import { DEFINE } from '../scan/macros.js';
import { lexC, lexDart } from '../scan/tokens.js';
import { namesFrom, pathImport } from './imports.js';

const INCLUDE = /^#[ \t]*(?:include|import)\w*[ \t]*["<]([^">]*)/;

const C_DIALECT: Dialect = {
  types: { struct: 'struct', union: 'struct', class: 'class', enum: 'enum' },
  afterName: /^:$/,
  imports: /^using$/,
};

const DART_DIALECT: Dialect = {
  types: { class: 'class', mixin: 'interface', enum: 'enum', extension: 'extension' },
  afterName: /^(?:extends|implements|with|on|\(\)|\.)$/,
  imports: /^(?:import|export)$/,
  isDart: true,
};

export const C: SymbolRules = {
  scan(text) {
    const lexed = lexC(text);
    const { statements, ...scanned } = scanDeclarations(text, lexed, C_DIALECT);
    scanned.definitions = withEveryBranch(
      text,
      lexed.forks,
      scanned.definitions,
      (variant) => scanDeclarations(variant, lexC(variant), C_DIALECT).definitions,
    );
    for (const span of lexed.directives) {
      const written = text.slice(span.start, span.end);
      const [head, name, parameters = ''] = DEFINE.exec(written) ?? [];
      if (head) {
        const end = span.start + head.length - parameters.length;
        const bodyStart = parameters ? span.start + head.length : undefined;
        scanned.definitions.push({
          kind: 'macro',
          nameSpan: { start: end - name.length, end },
          bodyStart,
          isFree: true,
          ...span,
        });
      }
      const module = INCLUDE.exec(written)?.[1];
      if (module) scanned.imports.push({ ...span, imported: [{ module }], isProse: true });
    }
    for (const span of statements) {
      const [, all, path] = /^using\s+(namespace\s+)?([^;]*)/.exec(text.slice(span.start, span.end)) ?? [];
      if (path)
        scanned.imports.push({ ...span, imported: [all ? { module: path, name: '*' } : pathImport(path, '::')] });
    }
    return scanned;
  },
};

function dartImports(written: string): Imported[] {
  const module = /['"](.*?)['"]/.exec(written)?.[1] ?? '';
  const rest = written.replace(/['"].*['"]/s, '');
  const [alias, shown] = [/\bas\s+(\w+)/.exec(rest)?.[1], /\bshow\s+([^;]*)/.exec(rest)?.[1]];
  if (alias) return [{ module, alias }];
  return namesFrom(module, shown ?? '*');
}

export const DART: SymbolRules = {
  scan(text) {
    const { statements, ...scanned } = scanDeclarations(text, lexDart(text), DART_DIALECT);
    const imports = statements.map((span) => ({ ...span, imported: dartImports(text.slice(span.start, span.end)) }));
    return { ...scanned, imports };
  },
};
