import { unescape } from 'node:querystring';
import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { entryOf } from '../../core/common/collections';

export const MAX_TEMPLATE_LENGTH = 512;
/** How many of the templates that start as the URI does are tried. It bounds the work of one read. */
const MAX_TEMPLATES_TRIED = 100;
/** The most work for one template, as the URI's characters times the pattern's instructions. */
const MAX_MATCH_WORK = 500_000;
const MAX_DECODINGS = 3;

const EXPRESSION = /\{([+#./;?&]?)([^{}]+)\}/;
/** A character of a value, which cannot end its path segment or query parameter. */
const VALUE = String.raw`[^/\\?#&]`;

const compiled = new LRUCache<string, RE2JS>({ max: 200 });

/** Whether a URI is an expansion of one of these RFC 6570 templates that stays inside it. */
export async function matchesTemplate(uri: string, templates: readonly string[]): Promise<boolean> {
  if (climbsOut(uri)) return false;
  const candidates = templates.filter((template) =>
    uri.startsWith(template.split('{', 1)[0] ?? ''),
  );
  for (const template of candidates.slice(0, MAX_TEMPLATES_TRIED)) {
    // The template is the server's, so it runs on an engine that never backtracks.
    const pattern = entryOf(compiled, template, () => RE2JS.compile(patternOf(template)));
    // Unlike `testExact`, a matcher builds no automaton that would grow with every URI.
    const isAffordable = uri.length * pattern.programSize() <= MAX_MATCH_WORK;
    if (isAffordable && pattern.matcher(uri).matches()) return true;
    await setImmediate();
  }
  return false;
}

/** A server decodes a value, perhaps twice, and may then resolve `..` or stop at a NUL. */
function climbsOut(uri: string): boolean {
  let decoded = uri;
  for (let round = 0; round < MAX_DECODINGS; round++) decoded = unescape(decoded);
  // URL parsers drop tabs and line breaks, which turns `.\t.` into `..`.
  const segments = decoded.replace(/[\t\r\n]/g, '').split(/[/\\?#&=;:,]/);
  return (
    /\p{Cc}/u.test(uri) ||
    decoded.includes('\0') ||
    segments.some((segment) => segment.trim() === '..')
  );
}

function patternOf(template: string): string {
  // Splitting on two groups gives: literal, operator, variables, literal, and so on.
  const parts = template.split(EXPRESSION);
  let pattern = '';
  for (let index = 0; index < parts.length; index += 3) {
    const [literal = '', operator = '', variables] = parts.slice(index, index + 3);
    pattern += RE2JS.quote(literal) + (variables ? expansionOf(operator, variables) : '');
  }
  return pattern;
}

function expansionOf(operator: string, variables: string): string {
  const names = variables.split(',').map((name) => RE2JS.quote(name.replace(/:\d+$/, '').trim()));
  const isExploded = variables.includes('*');
  const name = isExploded ? `${VALUE}+` : `(?:${names.join('|')})`;
  const parameter = `${name}=[^&#]*`;
  switch (operator) {
    case '+':
      return '.+';
    case '#':
      return '(?:#.*)?';
    case '.':
      return String.raw`(?:\.${VALUE}*)?`;
    case '/':
      return `(?:/${VALUE}*)${isExploded ? '*' : `{0,${names.length}}`}`;
    case ';':
      return String.raw`(?:;${name}(?:=[^/\\?#&;]*)?)*`;
    case '?':
      return String.raw`(?:\?${parameter}(?:&${parameter})*)?`;
    case '&':
      return `(?:&${parameter})*`;
    default:
      // Not in the RFC, but FastMCP's servers write `{path*}` for the rest of a path.
      return isExploded ? '[^?#]+' : `${VALUE}+`;
  }
}
