import type { JsonObject } from '../../../../core/common/json/json';
import { type SchemaField, fieldOf } from '../forms/schema-fields';
import { objectOf, textOf } from '../ui/json';

const MAX_DEPTH = 4;
const MAX_ALTERNATIVES = 8;
const MAX_ARGUMENTS = 500;

/** An argument that a condition can test. */
export interface ToolArgument extends Pick<SchemaField, 'type' | 'choices'> {
  path: string[];
}

/** The schema, with what it refers to and its alternatives merged in. */
function merged(schema: unknown, root: JsonObject, depth = 0): JsonObject {
  const own = objectOf(schema);
  if (depth > 2) return own;
  const [, folder = '', name = ''] = textOf(own.$ref)?.split('/') ?? [];
  const parts = [objectOf(root[folder])[name], own.allOf, own.anyOf, own.oneOf]
    .flatMap((part) => part ?? [])
    .slice(0, MAX_ALTERNATIVES)
    .map((part) => merged(part, root, depth + 1))
    .filter(({ type }) => type !== 'null');
  const properties = [...parts, own].flatMap((part) => Object.entries(objectOf(part.properties)));
  return {
    ...(parts.length === 1 && parts[0]),
    ...own,
    properties: Object.fromEntries(properties),
  };
}

/** The plain values among the arguments of these tools, by their paths as JSON. A condition cannot enter a list. */
export function argumentsOf(schemas: JsonObject[]): Map<string, ToolArgument> {
  const found = new Map<string, ToolArgument>();
  for (const root of schemas) {
    const queue = [{ path: [] as string[], schema: root as unknown }];
    for (const { path, schema } of queue) {
      if (found.size >= MAX_ARGUMENTS) return found;
      const rules = merged(schema, root);
      const inner = Object.entries(objectOf(rules.properties));
      if (path.length < MAX_DEPTH && queue.length < MAX_ARGUMENTS)
        for (const [name, part] of inner.slice(0, MAX_ARGUMENTS))
          queue.push({ path: [...path, name], schema: part });
      const { type, choices } = fieldOf('', rules);
      if (path.length === 0 || inner.length > 0 || type === 'array' || type === 'object') continue;
      const key = JSON.stringify(path);
      const other = found.get(key) ?? { type, choices };
      // Tools that share a name for different things leave the value free.
      found.set(key, {
        path,
        type: other.type === type ? type : undefined,
        choices: choices && other.choices && { ...other.choices, ...choices },
      });
    }
  }
  return found;
}
