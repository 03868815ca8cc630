import { Ajv } from 'ajv';
import type { JsonObject } from '../../../core/common/json/json';

/**
 * Larger schemas are left out, because compiling one blocks the event loop, both here and in the
 * client.
 */
const MAX_OUTPUT_SCHEMA_BYTES = 32 * 1024;

/**
 * The 1.x client compiles every output schema in a list with one Ajv, and refuses the list if one
 * fails. So a schema is passed on only if it compiles that way, and without the `$id` by which it
 * could stand in for another tool's. Nothing is ever checked against it here.
 */
export function usableOutputSchema(schema: JsonObject): JsonObject | undefined {
  const { $id: _id, ...anonymous } = schema;
  const json = JSON.stringify(anonymous);
  if (json.length > MAX_OUTPUT_SCHEMA_BYTES || json.includes('"$id":')) return undefined;
  try {
    const options = { strict: false, meta: false, validateSchema: false, inlineRefs: false };
    new Ajv({ ...options, logger: false, code: { optimize: false } }).compile(anonymous);
    return anonymous;
  } catch {
    return undefined;
  }
}
