import type { JsonObject } from '../../../../core/common/json/json';

// A remote server's JSON may have any shape, whatever its type says.

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown) => (typeof value === 'string' ? value : undefined);

/** A string as it is, and anything else as JSON. */
export const asText = (value: unknown, indent?: number) =>
  textOf(value) ?? JSON.stringify(value, null, indent);
