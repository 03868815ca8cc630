import { IsChoice, IsText, Omittable } from '../../core/common/validation';
import { SearchQuery } from './search.dto';
import { TOOL_FORMATS } from './tool-formats';

export class ToolsQuery extends SearchQuery {
  /** Only the tools of this stored toolset. */
  @Omittable()
  @IsText(64)
  toolset?: string;

  /** As a model provider's API takes tools. */
  @Omittable()
  @IsChoice(Object.keys(TOOL_FORMATS))
  format?: 'openai' | 'anthropic' | 'gemini';
}
