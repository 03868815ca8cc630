import { IsChoice, IsFlag, IsText, Omittable } from '../../core/common/validation';
import { SearchQuery } from './search.dto';
import { TOOL_FORMATS, type ToolFormat } from './tool-formats';

export class ToolsQuery extends SearchQuery {
  /** Only the tools of this stored toolset. */
  @Omittable()
  @IsText(64)
  toolset?: string;

  /** As a model provider's API takes tools. */
  @Omittable()
  @IsChoice(Object.keys(TOOL_FORMATS))
  format?: 'openai' | 'anthropic' | 'gemini';

  /** Also the tools that only an MCP App may call. Not with `q` or `format`. Default false. */
  @Omittable()
  @IsFlag()
  includeAppOnly?: boolean;
}

export class ProviderDto {
  @Omittable()
  @IsChoice(Object.keys(TOOL_FORMATS))
  provider?: ToolFormat;
}

export class InstructionsQuery {
  /** Only those of the servers that this stored toolset reaches. */
  @Omittable()
  @IsText(64)
  toolset?: string;

  /** Only this server's, as it wrote them. */
  @Omittable()
  @IsText(64)
  server?: string;
}
