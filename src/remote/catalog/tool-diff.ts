import diff from 'microdiff';
import { type JsonObject, isObject } from '../../core/common/json/json';

/** One difference between two versions of a tool. A side is missing where the value did not exist. */
export interface McpToolDifference {
  /** From the tool's definition down, such as `["inputSchema", "properties", "path"]`. */
  path: (string | number)[];
  before?: unknown;
  after?: unknown;
}

interface Defined {
  definition: JsonObject;
}

export function diffTools(before?: Defined, after?: Defined): McpToolDifference[] {
  return diff(fieldsOf(before), fieldsOf(after), { cyclesFix: false }).map((change) => ({
    path: change.path,
    ...('oldValue' in change && { before: change.oldValue as unknown }),
    ...('value' in change && { after: change.value as unknown }),
  }));
}

/** A copy without prototypes, or microdiff would overlook a new property called `constructor`. */
function fieldsOf(tool?: Defined): JsonObject {
  return JSON.parse(JSON.stringify(tool?.definition ?? {}), (_, value: unknown) =>
    isObject(value) ? Object.setPrototypeOf(value, null) : value,
  ) as JsonObject;
}
