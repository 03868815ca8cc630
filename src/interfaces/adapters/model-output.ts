import { describeBinary } from '../../calls/resources/resource-text';
import { parseExactJson, stringifyExactJson } from '../../core/common/json/exact-json';
import { canonicalJson, isDeeperThan, isObject } from '../../core/common/json/json';
import { MAX_RESULT_DEPTH } from '../../core/common/json/value-checks';
import type { McpToolResult } from '../../core/common/mcp-types';
import { trimToBytes } from '../../core/common/text';

const DEFAULT_OUTPUT_BYTES = 65_536;
const DEFAULT_IMAGES = 8;
/**
 * The longest image, in base64 characters. Every major provider accepts this size in the types
 * below.
 */
const MAX_IMAGE_LENGTH = 5_000_000;
const IMAGE_TYPES = new Set<unknown>(['image/png', 'image/jpeg', 'image/gif', 'image/webp']);

export interface McpOutputLimits {
  /** The model gets this much of a result's text, and a note if there was more. Default 65,536. */
  maxOutputBytes?: number;
  /** Further images in a result are described in words. Default 8; 0 suits a text-only model. */
  maxImages?: number;
}

export interface ModelImage {
  /** In base64. */
  data: string;
  mimeType: string;
}

/** A result as a model can take it: all of its text as one, and its images. */
export function modelOutput(
  result: McpToolResult,
  { maxOutputBytes = DEFAULT_OUTPUT_BYTES, maxImages = DEFAULT_IMAGES }: McpOutputLimits,
): { text: string; images: ModelImage[] } {
  const texts: string[] = [];
  const images: ModelImage[] = [];
  // Nothing has validated the server's content blocks, so check the type of each field.
  for (const block of (result.content as unknown[]).filter(isObject)) {
    const { text, blob, data = blob, mimeType } = isObject(block.resource) ? block.resource : block;
    if (typeof text === 'string') texts.push(text);
    else if (typeof data !== 'string') texts.push(stringifyExactJson(block));
    else if (
      images.length < maxImages &&
      IMAGE_TYPES.has(mimeType) &&
      data.length <= MAX_IMAGE_LENGTH
    ) {
      images.push({ data, mimeType: String(mimeType) });
    } else texts.push(describeBinary(data, mimeType));
  }
  const { structuredContent } = result;
  if (structuredContent !== undefined && !repeats(structuredContent, texts, maxOutputBytes))
    texts.push(stringifyExactJson(structuredContent));
  // Some providers refuse an empty text.
  const whole = texts.join('\n\n') || (images.length > 0 ? '[See the image.]' : '[No output.]');
  const start = trimToBytes(whole, maxOutputBytes);
  if (start.length === whole.length) return { text: whole, images };
  const sizes = `${Buffer.byteLength(start)} of ${Buffer.byteLength(whole)} bytes`;
  return {
    text: `${start}\n\n[The output was cut: this is the first ${sizes}.]`,
    images,
  };
}

/**
 * Whether the text already says what the structured content does. Servers repeat it as JSON, and many
 * wrap a plain value or a list in an object with one key. Text that fills the budget leaves no room anyway.
 */
function repeats(structured: unknown, texts: string[], maxOutputBytes: number): boolean {
  if (texts.length === 0) return false;
  if (texts.reduce((sum, { length }) => sum + length, 0) > maxOutputBytes) return true;
  const values = texts.map(parsedOrPlain);
  const said = new Set([...texts, ...values, texts, values].map(canonicalJson));
  const inner = isObject(structured) ? Object.values(structured) : [];
  return [structured, ...(inner.length === 1 ? inner : [])].some((value) =>
    said.has(canonicalJson(value)),
  );
}

function parsedOrPlain(text: string): unknown {
  try {
    const value = parseExactJson(text);
    return isDeeperThan(value, MAX_RESULT_DEPTH) ? text : value;
  } catch {
    return text;
  }
}
