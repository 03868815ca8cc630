import { hash } from 'node:crypto';

const MAX_LENGTH = 64;

/** A parameter's name as every provider accepts it. Anthropic's rule is the strictest. */
export function parameterForModel(name: string): string {
  return /^[\w.-]{1,64}$/.test(name)
    ? name
    : aliasOf(name.replace(/[^A-Za-z0-9]+/g, '_').replace(/^_|_$/g, '') || 'parameter', name);
}

/** A tool's name in the catalog as Gemini accepts it, which must not start with a digit or a dash. */
export function toolForModel(name: string): string {
  return /^[A-Za-z_]/.test(name) ? name : aliasOf(`_${name}`, name);
}

/** The hash keeps two names from sharing an alias, whatever else the schema or the catalog has. */
function aliasOf(stem: string, name: string): string {
  const mark = hash('sha256', name).slice(0, 6);
  return `${stem.slice(0, MAX_LENGTH - mark.length - 1)}_${mark}`;
}
