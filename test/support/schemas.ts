import { afterAll } from 'vitest';
import { contentHash } from '../../src/core/common/json/json';
import { SchemaChecks } from '../../src/remote/catalog/schemas/schema-checks';

export function toolWith(schema, kind = 'remote') {
  const definition = { name: 'tool', inputSchema: schema, outputSchema: schema };
  return { kind, definition, version: contentHash(schema) };
}

/** A `SchemaChecks` for one spec file, and a way to ask it for the problems of some arguments. */
export function schemaChecks() {
  const checks = new SchemaChecks({ cacheBytes: 2 ** 24 });
  afterAll(() => checks.onApplicationShutdown());
  const problemsOf = async (schema, args, { tenant = 'acme', kind = 'remote' } = {}) => {
    try {
      await checks.checkArguments(tenant, toolWith(schema, kind), args);
      return [];
    } catch (error) {
      if (error.code !== 'invalid_arguments') throw error;
      return error.details.errors;
    }
  };
  return { checks, problemsOf };
}

/** The same schema, made too heavy for the event loop by a keyword that means nothing. */
export function heavy(schema) {
  return { ...schema, 'x-padding': Array.from({ length: 300 }, () => 0) };
}

/** A schema that applies its innermost part two to the power of `levels` times. */
export function doubling(levels: number) {
  const $defs = { d0: { type: 'object' } };
  for (let level = 1; level <= levels; level++) {
    const below = { $ref: `#/$defs/d${level - 1}` };
    $defs[`d${level}`] = { allOf: [below, below] };
  }
  return { $defs, $ref: `#/$defs/d${levels}` };
}
