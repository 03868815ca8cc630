import { entryOf } from '../../../core/common/collections';
import type { JsonObject } from '../../../core/common/json/json';
import { inlineCapacity } from '../../../remote/catalog/schemas/check-cost';
import type { SchemaChecks } from '../../../remote/catalog/schemas/schema-checks';

const MAX_OUTPUT_SCHEMA_BYTES = 32 * 1024;
/** In characters of the code that a client makes, of which it compiles several million a second. */
const MAX_CODE_OF_SCHEMA = 2 ** 20;
const MAX_CODE_OF_LIST = 16 * 2 ** 20;

/** The schema without the `$id` by which it could stand in for another tool's in a client. */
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
  private readonly codeSizes = new WeakMap<JsonObject, Promise<number | undefined>>();

  constructor(private readonly schemas: SchemaChecks) {}

  /** A test for the schemas of one list, to be asked of each in turn. */
  forList(tenantId: string): (schema: JsonObject) => Promise<boolean> {
    let room = MAX_CODE_OF_LIST;
    let isBusy = false;
    return async (schema) => {
      // After one wait in vain, the list makes do with what is known or quick to find out.
      if (room <= 0 || (isBusy && !this.codeSizes.has(schema) && inlineCapacity(schema) === 0))
        return false;
      const size = await this.codeSizeOf(tenantId, schema);
      isBusy ||= size === undefined;
      if (size === undefined || size > MAX_CODE_OF_SCHEMA) return false;
      return (room -= size) >= 0;
    };
  }

  private async codeSizeOf(tenantId: string, schema: JsonObject): Promise<number | undefined> {
    const size = await entryOf(this.codeSizes, schema, () =>
      this.schemas.clientCodeSize(tenantId, schema),
    );
    if (size === undefined) this.codeSizes.delete(schema);
    return size;
  }
}
