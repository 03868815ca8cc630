import { SECOND } from '../../../core/common/duration';
import type { JsonObject } from '../../../core/common/json/json';
import type { SchemaChecks } from '../../../remote/catalog/schemas/schema-checks';

const MAX_OUTPUT_SCHEMA_BYTES = 32 * 1024;
/** Limits on the validation code that a client generates, in characters. It compiles about two million a second. */
const MAX_CODE_OF_SCHEMA = 2 ** 19;
const MAX_CODE_OF_LIST = 8 * 2 ** 20;
/** After this long, a list leaves out the schemas that a child process has yet to measure. */
const MAX_WAIT_OF_LIST = 5 * SECOND;

/** The schema without its `$id`, since clients cache by that and could use it for another tool. Undefined if it is too large or has an inner `$id`. */
export function anonymousSchema(schema: JsonObject): JsonObject | undefined {
  const { $id: _id, ...anonymous } = schema;
  const json = JSON.stringify(anonymous);
  return json.length > MAX_OUTPUT_SCHEMA_BYTES || json.includes('"$id":') ? undefined : anonymous;
}

/**
 * The 1.x client compiles every output schema in a list at once, and refuses the list if one fails.
 * So a schema is passed on only if it compiles that way, and while the list stays quick to compile.
 */
export class OutputSchemas {
  private readonly codeSizes = new WeakMap<JsonObject, number>();

  constructor(private readonly schemas: SchemaChecks) {}

  /** A test for the schemas of one list, to be asked of each in turn. */
  forList(tenantId: string): (schema: JsonObject) => Promise<boolean> {
    let room = MAX_CODE_OF_LIST;
    const deadline = performance.now() + MAX_WAIT_OF_LIST;
    return async (schema) => {
      if (room <= 0) return false;
      const size = this.codeSizes.get(schema) ?? (await this.measure(tenantId, schema, deadline));
      return size <= MAX_CODE_OF_SCHEMA && (room -= size) >= 0;
    };
  }

  private async measure(tenantId: string, schema: JsonObject, deadline: number): Promise<number> {
    const size = await this.schemas.clientCodeSize(tenantId, schema, deadline - performance.now());
    if (size !== undefined) this.codeSizes.set(schema, size);
    return size ?? Infinity;
  }
}
