import type { FieldProblem } from '../../../core/common/errors';
import { KEY_FIELDS, KEY_MAPS, type McpServerDefinition } from '../server-definition';
import { type KeySpace, enteredMarkOf, isEnteredKey, keyProblem } from './key-space';

export const PARAMETER_NAME = /^[A-Za-z0-9$][\w$.~[\]-]{0,127}$/;

/** Every configuration key that a definition names, with the field that names it. */
export function configurationKeysOf(
  definition: Partial<McpServerDefinition>,
): { field: string; key: string }[] {
  const inMaps = KEY_MAPS.flatMap((map) =>
    Object.entries(definition[map] ?? {}).map(([name, key]) => ({
      field: PARAMETER_NAME.test(name) ? `${map}.${name}` : map,
      key,
    })),
  );
  const single = KEY_FIELDS.flatMap((field) =>
    definition[field] ? [{ field, key: definition[field] }] : [],
  );
  return [...inMaps, ...single];
}

/** Checks that every key lies in the tenant's own key space. `entered-values.ts` has more rules for entered ones. */
export function configurationKeyProblems(
  definition: Partial<McpServerDefinition>,
  tenantId: string,
  space: KeySpace,
): FieldProblem[] {
  return configurationKeysOf(definition).flatMap(({ field, key }) => {
    if (isEnteredKey(key) && key.includes(enteredMarkOf(tenantId))) return [];
    const message = keyProblem(key, tenantId, space);
    return message ? [{ field, message }] : [];
  });
}
