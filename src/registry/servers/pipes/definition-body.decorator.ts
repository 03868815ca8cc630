import { createParamDecorator } from '@nestjs/common';
import { isObject } from '../../../core/common/json/json';
import { bodyJson } from '../../../core/http/body-json';
import { Reads } from '../../../core/http/ignored-input.guard';
import { type HttpRequest, rawRequest } from '../../../core/http/platform';
import { callerOf } from '../../../core/tenancy/tenant.guard';
import { isServerName } from '../rules/server-rules';
import { ConfigurationPrefixPipe, HeaderRulesPipe, Submission } from './definition.pipes';

const OWN_CONTROLLER = Symbol('takes submissions');

const SubmittedBody = createParamDecorator(
  (_, context) => {
    const request = context
      .switchToHttp()
      .getRequest<HttpRequest & { params: { name?: string } }>();
    const body = bodyJson(request);
    // A test has no name in its path, and may give one in its body.
    const nameInBody = isObject(body) && isServerName(body.name) ? body.name : undefined;
    return new Submission({
      tenantId: callerOf(context).tenantId,
      name: request.params.name ?? nameInBody,
      body,
      isPartial: rawRequest(request).method === 'PATCH',
    });
  },
  [Reads('body'), ({ constructor }) => Reflect.defineMetadata(OWN_CONTROLLER, true, constructor)],
);

/** The request's body as a server definition that has passed the pipes. */
export const DefinitionBody = () =>
  SubmittedBody(HeaderRulesPipe, ConfigurationPrefixPipe, {
    transform: ({ write }: Submission) => write.body,
  });

/** Whether a controller uses `@DefinitionBody()`, which tells the pipes the tenant by itself. */
export function takesSubmissions(controller: object): boolean {
  return Reflect.hasMetadata(OWN_CONTROLLER, controller);
}
