import { Injectable, type PipeTransform, createParamDecorator } from '@nestjs/common';
import { invalid } from '../../core/common/errors';
import { bodyJson } from '../../core/http/body-reader';
import { Reads } from '../../core/http/ignored-input.guard';
import { Settings } from '../../core/options/settings';
import { callerOf } from '../../core/tenancy/tenant.guard';
import { configurationKeyProblems } from './rules/configuration-key-rules';
import { headerProblems } from './rules/header-rules';
import { type Changes, ServerRules } from './rules/server-rules';

/** A pipe cannot see the request, so the tenant travels with the definition. */
export interface Submission {
  tenantId: string;
  definition: Changes;
}

// Whichever pipe refuses a definition names all of its problems, not only those of its own kind.

/** Checks a definition's shape against `ServerDefinitionDto`. */
@Injectable()
class DefinitionShapePipe implements PipeTransform {
  constructor(private readonly rules: ServerRules) {}

  transform(submission: Submission): Submission {
    const { tenantId, definition } = submission;
    return { tenantId, definition: { ...definition, ...this.rules.read(tenantId, definition) } };
  }
}

/** Refuses plain headers that look like credentials, and managed, masked or repeated ones. */
@Injectable()
export class HeaderRulesPipe implements PipeTransform {
  constructor(private readonly rules: ServerRules) {}

  transform(submission: Submission): Submission {
    const { tenantId, definition } = submission;
    if (headerProblems(definition).length === 0) return submission;
    throw invalid(this.rules.problems(tenantId, definition));
  }
}

/** Refuses configuration keys outside the tenant's own key space. */
@Injectable()
export class ConfigurationPrefixPipe implements PipeTransform {
  constructor(
    private readonly rules: ServerRules,
    private readonly settings: Settings,
  ) {}

  transform(submission: Submission): Submission {
    const { tenantId, definition } = submission;
    if (configurationKeyProblems(definition, tenantId, this.settings).length === 0)
      return submission;
    throw invalid(this.rules.problems(tenantId, definition));
  }
}

const SubmittedBody = createParamDecorator(
  (_, context) => ({
    tenantId: callerOf(context).tenantId,
    definition: bodyJson(context.switchToHttp().getRequest()),
  }),
  [Reads('body')],
);

/** The request's body as a server definition that has passed the pipes. */
export const DefinitionBody = () =>
  SubmittedBody(DefinitionShapePipe, HeaderRulesPipe, ConfigurationPrefixPipe, {
    transform: ({ definition }: Submission) => definition,
  });
