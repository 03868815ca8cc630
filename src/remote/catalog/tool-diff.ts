import diff from 'microdiff';
import { type JsonObject, canonicalJson, isObject } from '../../core/common/json/json';
import { heldSize } from '../../core/memory/held-size';

/** Of the heap, for both sides of one field of a definition. */
const MAX_COMPARED_SIZE = 2 ** 20;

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
  const [was, now] = [{ ...before?.definition }, { ...after?.definition }];
  const whole: McpToolDifference[] = [];
  // Comparing the inside of a huge field would hold the event loop, so it is shown as a whole.
  for (const field of new Set([...Object.keys(was), ...Object.keys(now)])) {
    if (heldSize(was[field]) + heldSize(now[field]) < MAX_COMPARED_SIZE) continue;
    if (canonicalJson(was[field]) !== canonicalJson(now[field])) {
      whole.push({
        path: [field],
        ...(field in was && { before: was[field] }),
        ...(field in now && { after: now[field] }),
      });
    }
    delete was[field];
    delete now[field];
  }
  const inside = diff(bare(was), bare(now), { cyclesFix: false }).map((change) => ({
    path: change.path,
    ...('oldValue' in change && { before: change.oldValue as unknown }),
    ...('value' in change && { after: change.value as unknown }),
  }));
  return [...inside, ...whole];
}

/** A copy without prototypes, or microdiff would overlook a new property called `constructor`. */
function bare(fields: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(fields), (_, value: unknown) =>
    isObject(value) ? Object.setPrototypeOf(value, null) : value,
  ) as JsonObject;
}
