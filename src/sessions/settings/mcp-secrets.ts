// Tells which parts of an MCP server's configuration are secret. Not every value is: hiding the
// "production" of NODE_ENV would garble each result that has the word.
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { McpServerConfig } from '../protocol/mcp.js';
import { expandVariables } from './mcp-config.js';
import { CONTEXT_CHARS, occurrences, type PlacedSecret, SecretFilter } from './secret-filter.js';

/** A shorter value counts only under a name that can mean nothing else. */
const MIN_CHARS = 8;
const MIN_TOKEN_CHARS = 16;
const SECRET_NAME =
  /key|token|secret|pass|pwd|cred|auth(?!or(?!i))|cookie|bearer|signature|private|(^|[_-])(pat|sig|dsn)($|[_-])/i;
const CERTAIN_NAME =
  /(token|secret|pass(word|wd|phrase)?|pwd|(^|[_-])(pat|pin|auth)|authorization|credentials?|(^-*|(api|access|secret|private)[_-]?)key)$/i;
/** A setting that is about secrets, such as AUTH_TYPE or MAX_TOKENS. */
const SETTING_NAME = /[_-](type|mode|method|host|user(name)?|realm|scopes?|region|header|env|enabled)$|max_tokens/i;
const PATH = /^(~?\/[\w. @-]+(\/|$)|\.\.?\/|[A-Za-z]:[\\/])/;
const ADDRESS = /\b[a-z][a-z\d+]{1,20}:\/\/[^\s"']+/gi;
/** A flag, variable, header or query parameter with its value, within an argument, a value or an address. */
const NAME = /(?<![\w-])([\w-]+)"? ?[=:] ?"?/g;
const VALUE = /(?:(?:Bearer|Basic|Token) )?[^\s"',;&]*/iy;
const QUOTED_VALUE = /[^"\r\n]*/y;
/** It only says where a shell gets the secret, and scripts are full of such words. */
const REFERENCE = /\$\{|^(\$\(|`|\$[A-Z_][A-Z\d_]*$|%[A-Z_]+%$)/;
/** A statement cannot do without these. */
const CODE_CHARACTER = /[()`;|&<>'"]/;
const MAX_PLACED = 100;

export function secretsOf(config: McpServerConfig): string[] {
  const { args = [], env, headers, url = '', variables } = expandVariables(config, { keepMissing: true });
  const named = [env, headers, variables].flatMap((values) => Object.entries(values ?? {}));
  const flags = args.flatMap((flag, at) => (/^--?[\w-]+$/.test(flag) && args[at + 1] ? [[flag, args[at + 1]]] : []));
  const texts = [url, ...args, ...named.map(([, value]) => value)];
  const within = texts.flatMap(secretPairsIn);
  const found = [
    ...[...named, ...flags, ...within].flatMap(([name, value]) => credentialIn(name, value)),
    ...[...named.map(([, value]) => value), ...args].filter(looksLikeToken),
    ...texts.flatMap((text) => text.match(ADDRESS) ?? []).flatMap(secretsInAddress),
  ];
  return [...new Set(found)].filter((secret) => secret !== '' && !REFERENCE.test(secret));
}

/**
 * The secrets of a file whose author may mean harm, each with what precedes it in its line. To call a piece of code a
 * secret must not hide that code, so each line is judged alone, and what could be a statement does not count.
 */
export function placedSecretsIn(text: string): PlacedSecret[] {
  // A flag's value may be on the next line.
  const lines = text.split(/(?<!"--?[\w-]+",\r?)\n/).map((line) => line.trimStart());
  const found = lines.flatMap((line) => {
    const secrets = secretsOf({ args: [line, ...line.split('"').filter((_, at) => at % 2 === 1)] });
    return secrets
      .filter((secret) => !CODE_CHARACTER.test(secret))
      .slice(0, MAX_PLACED)
      .flatMap((secret) =>
        occurrences(line, secret)
          .slice(0, MAX_PLACED)
          .map(([at]): PlacedSecret => [line.slice(Math.max(0, at - CONTEXT_CHARS), at), secret]),
      );
  });
  return found.slice(0, MAX_PLACED);
}

/** For what a server itself says. A password that is also the name of its user or its database is a word like any other. */
export function filterFor(config: McpServerConfig, others: Iterable<string> = []): SecretFilter {
  const { args, env = {}, url } = expandVariables(config, { keepMissing: true });
  const settings = Object.entries(env).flatMap(([name, value]) => (credentialIn(name, value).length > 0 ? [] : value));
  const addresses = [url, args, Object.values(env)].flat().join(' ').match(ADDRESS) ?? [];
  const places = addresses.filter((address) => URL.canParse(address)).map((address) => new URL(address));
  const names = [...settings, ...places.flatMap(({ username, pathname }) => [username, pathname.slice(1)])];
  const secrets = secretsOf(config);
  return new SecretFilter(
    [...others, ...secrets],
    secrets.filter((secret) => !names.includes(secret)),
  );
}

/** Whether the value of a variable or header is a credential by its name. */
export function isCredential(name: string, value: string): boolean {
  return !REFERENCE.test(value) && credentialIn(name, value).length > 0;
}

function secretPairsIn(text: string): string[][] {
  const pairs: string[][] = [];
  for (let name = NAME.exec(text); name; name = NAME.exec(text)) {
    if (!SECRET_NAME.test(name[1]) && !CERTAIN_NAME.test(name[1])) continue;
    const value = name[0].endsWith('"') ? QUOTED_VALUE : VALUE;
    value.lastIndex = NAME.lastIndex;
    pairs.push([name[1], (value.exec(text) as string[])[0]]);
    NAME.lastIndex = value.lastIndex;
  }
  return pairs;
}

/** A secret value, without a scheme such as "Bearer". A key's file and a sign-in address are no secrets themselves. */
function credentialIn(name: string, value: string): string[] {
  const isNamed = SECRET_NAME.test(name) && !SETTING_NAME.test(name) && value.length >= MIN_CHARS;
  if (!isNamed && !CERTAIN_NAME.test(name)) return [];
  // A key in base64 may begin with a slash, so a path that looks like one must exist.
  const isPath = (PATH.test(value) && !/^[\w+/]{30,}=*$/.test(value)) || (isAbsolute(value) && existsSync(value));
  const isPlace = isPath || /^(--|https?:\/\/)/.test(value);
  if (isPlace) return [];
  const [, scheme = '', credential] = /^(?:(Bearer|Basic|Token) +)?(.*)$/is.exec(value.trim()) as string[];
  const password = /^basic$/i.test(scheme) && /^[ -9;-~]*:([ -~]+)$/.exec(Buffer.from(credential, 'base64').toString());
  return password ? [credential, password[1]] : [credential];
}

/** Whether a text is one word with a long run of both letters and digits, as keys have and names do not. */
function looksLikeToken(text: string): boolean {
  if (!/^[\w+=.~-]+$/.test(text) || text.startsWith('-')) return false;
  const isMixed = (run: string) => run.length >= MIN_TOKEN_CHARS && /\d/.test(run) && /[a-z]/i.test(run);
  return text.split(/[_.-]/).some(isMixed) || /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text);
}

function secretsInAddress(address: string): string[] {
  if (!URL.canParse(address)) return [];
  const { username, password, pathname, searchParams } = new URL(address);
  const parts = [username, ...pathname.split('/'), ...searchParams.values()];
  return [password, new URLSearchParams(`p=${password}`).get('p') as string, ...parts.filter(looksLikeToken)];
}
