import { Allow } from 'class-validator';
import { type JsonObject, isObject } from '../../core/common/json/json';
import { Omittable, Satisfies } from '../../core/common/validation';
import type { McpCallContext } from '../../core/options/interceptor';
import type { McpCompletionRequest } from '../../remote/resources/resource';
import { IsResourceEntries, MAX_URI_LENGTH, isUri } from '../../remote/resources/resource-entries';

const isStringMap = (value: unknown) =>
  isObject(value) && Object.values(value).every((item) => typeof item === 'string');

export class ReadQuery {
  /** A URI that the server lists, or that matches one of its templates. */
  @Satisfies(isUri, `must be a URI of 1 to ${MAX_URI_LENGTH} characters`, {
    minLength: 1,
    maxLength: MAX_URI_LENGTH,
  })
  uri!: string;
}

export class ContextDto {
  /** `{server}:{uri}` entries, the most important first. */
  @IsResourceEntries()
  mcpResourceUris!: string[];

  // `readContext` checks it.
  /** Which agent and run this belongs to. */
  @Allow() context?: McpCallContext;
}

export class PromptDto {
  /** Default `{}`. */
  @Omittable()
  @Satisfies(isStringMap, 'must be an object whose values are strings')
  arguments?: Record<string, string>;

  // `forwardedMeta` checks it.
  /** Your own keys for the request's `_meta`. The server gets those that its `forwardMeta` lists. */
  @Allow() _meta?: JsonObject;

  // `readContext` checks it.
  /** Which agent and run this belongs to. */
  @Allow() context?: McpCallContext;
}

export class CompletionDto implements McpCompletionRequest {
  @Satisfies(
    (ref) =>
      isObject(ref) &&
      ((ref.type === 'ref/prompt' && isUri(ref.name)) ||
        (ref.type === 'ref/resource' && isUri(ref.uri))),
    'must be { type: "ref/prompt", name } or { type: "ref/resource", uri }',
  )
  ref!: McpCompletionRequest['ref'];

  @Satisfies(
    (value) => isObject(value) && typeof value.name === 'string' && typeof value.value === 'string',
    'must be { name, value }, both strings',
  )
  argument!: McpCompletionRequest['argument'];

  @Omittable()
  @Satisfies(
    (value) => isObject(value) && isStringMap(value.arguments ?? {}),
    'must be { arguments }, whose values are strings',
  )
  context?: McpCompletionRequest['context'];
}
