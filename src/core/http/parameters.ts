import { type ExecutionContext, createParamDecorator } from '@nestjs/common';
import { bodyJson } from './body-json';
import { bodyText } from './body-reader';
import { Reads } from './ignored-input.guard';
import { type HttpReply, type HttpRequest, queryOf } from './platform';

// Our own decorators, since a host's global ValidationPipe would act on Nest's `@Body()` and
// `@Query()` by its own settings. The services check these values.

const requestOf = (context: ExecutionContext) => context.switchToHttp().getRequest<HttpRequest>();

export const JsonBody = createParamDecorator(
  (_, context) => bodyJson(requestOf(context)),
  [Reads('body')],
);

export const TextBody = createParamDecorator(
  (_, context) => bodyText(requestOf(context)),
  [Reads('body')],
);

/** All of the query string. Empty values are left out, except those of the parameters named. */
export const QueryString = createParamDecorator(
  (kept: string[] | undefined, context) =>
    Object.fromEntries(
      [...queryOf(requestOf(context))].filter(
        ([name, value]) => value !== '' || kept?.includes(name),
      ),
    ),
  [Reads('query')],
);

export const Reply = createParamDecorator((_, context) =>
  context.switchToHttp().getResponse<HttpReply>(),
);
