import { stringifyExactJson } from '../../../core/common/json/exact-json';
import type { JsonObject } from '../../../core/common/json/json';
import type { McpToolResult } from '../../../core/common/mcp-types';
import { modelOutput } from '../../adapters/model-output';

/**
 * A result that is larger than the budget, in the form that the adapters give a model: one text,
 * cut if need be, and the images. Half of a structured result would be wrong data, so that is kept
 * whole or only as text.
 */
export function withinBudget(result: JsonObject, maxOutputBytes: number): JsonObject {
  const fits = (value: unknown) =>
    value === undefined || Buffer.byteLength(stringifyExactJson(value)) <= maxOutputBytes;
  if (fits(result)) return result;
  const { content, structuredContent, isError, _meta } = result as McpToolResult;
  const keepsStructure = fits(structuredContent);
  const output = modelOutput(
    {
      content,
      structuredContent: keepsStructure && content.length > 0 ? undefined : structuredContent,
    },
    { maxOutputBytes },
  );
  return {
    content: [
      { type: 'text', text: output.text },
      ...output.images.map((image) => ({ type: 'image', ...image })),
    ],
    structuredContent: keepsStructure ? structuredContent : undefined,
    isError,
    _meta: fits(_meta) ? _meta : undefined,
  };
}
