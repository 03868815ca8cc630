import { ArrayNotEmpty } from 'class-validator';
import type { JsonObject } from '../../core/common/json/json';
import { IsTextList } from '../../core/common/validation';
import type { McpToolDifference } from '../catalog/tool-diff';

const MAX_VERSIONS = 10_000;

/** A version of a tool that `pinTools` keeps out of the catalog until an admin accepts it. */
export interface McpHeldTool {
  /** The name that it will have in the catalog, or `{server} instructions`. */
  name: string;
  /** True if this is no tool but the server's instructions. Its `definition` is then `{ instructions }`. */
  isInstructions?: boolean;
  originalName: string;
  kind: 'added' | 'changed';
  /** What to send in order to accept it. */
  version: string;
  /** All that the server says about the tool. */
  definition: JsonObject;
  /** From the version that was accepted last. */
  diff: McpToolDifference[];
}

export class AcceptToolsDto {
  /** The `version` of each held tool, as you saw it. */
  @ArrayNotEmpty({ message: 'must not be empty' })
  @IsTextList(MAX_VERSIONS, 64)
  versions!: string[];
}
