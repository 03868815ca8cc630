import { GLOB_LIMITS, MAX_GLOB_CHARACTERS, hasFewGlobs } from '../../core/common/globs';
import { IsText, Omittable, Satisfies, parseDto } from '../../core/common/validation';
import { IsResourceEntries, tidyEntries } from '../../remote/resources/resource-entries';
import type { McpToolsetDefinition } from './toolset';

const MAX_TOOLS = 1000;
const NAME_OR_GLOB = /^[\w*?-]{1,64}$/;

const isPattern = (value: unknown) => typeof value === 'string' && NAME_OR_GLOB.test(value.trim());

const isToolList = (value: unknown) =>
  Array.isArray(value) && value.length <= MAX_TOOLS && value.every(isPattern) && hasFewGlobs(value);

export class ToolsetDto implements McpToolsetDefinition {
  static readonly readOnlyFields = ['name', 'version', 'createdAt', 'updatedAt'];

  @Omittable()
  @IsText(2000)
  description?: string;

  /** Names in the catalog, or globs of `*` and `?`. Default none. */
  @Omittable()
  @Satisfies(
    isToolList,
    `must be a list of at most ${MAX_TOOLS} tool names or globs, each 1 to 64 letters, digits, _, -, * or ?, the globs having at most ${MAX_GLOB_CHARACTERS} characters together`,
    { ...GLOB_LIMITS, maxItems: MAX_TOOLS, items: { pattern: NAME_OR_GLOB.source } },
  )
  tools?: string[];

  /** `{server}:{uri}` entries for the agent's context, the most important first. Default none. */
  @Omittable()
  @IsResourceEntries()
  mcpResourceUris?: string[];
}

/** Checks a definition, fills in its defaults and drops repeats. */
export function readDefinition(input: unknown): Required<McpToolsetDefinition> {
  const { description = '', tools = [], mcpResourceUris = [] } = parseDto(ToolsetDto, input);
  return {
    description,
    tools: [...new Set(tools.map((tool) => tool.trim()))],
    mcpResourceUris: tidyEntries(mcpResourceUris),
  };
}
