import { type CanActivate, type ExecutionContext, UseGuards } from '@nestjs/common';
import { type FieldProblem, invalid } from '../../common/errors';
import { isObject } from '../../common/json';
import { excerpt } from '../../common/text';
import { bodyJson } from './body-reader';
import { type HttpRequest, rawRequest } from './platform';

const MAX_PROBLEMS = 20;

type Input = 'query' | 'body';

/**
 * Says which inputs a route reads, and refuses what it would otherwise ignore: any other input, and
 * a parameter that is empty or repeated. A bare `?dryRun` must not pass for no dry run. It goes
 * above `@Route`.
 */
export function Takes(...inputs: Input[]): MethodDecorator {
  const guard: CanActivate = {
    canActivate(context: ExecutionContext) {
      const request = context.switchToHttp().getRequest<HttpRequest>();
      const problems = [
        ...queryProblems(request, inputs.includes('query')),
        ...(inputs.includes('body') ? [] : bodyProblems(request)),
      ];
      if (problems.length > 0) throw invalid(problems.slice(0, MAX_PROBLEMS));
      return true;
    },
  };
  return UseGuards(guard);
}

function queryProblems(request: HttpRequest, isRead: boolean): FieldProblem[] {
  const { url = '' } = rawRequest(request);
  const seen = new Set<string>();
  return [...new URLSearchParams(/\?.*/s.exec(url)?.[0])].flatMap(([name, value]) => {
    const field = excerpt(name, 60);
    if (!isRead) return { field, message: 'is not a known parameter; this route takes none' };
    if (seen.has(name)) return { field, message: 'must be given only once' };
    seen.add(name);
    return value === '' ? { field, message: 'must have a value' } : [];
  });
}

function bodyProblems(request: HttpRequest): FieldProblem[] {
  const body = bodyJson(request) ?? {};
  if (!isObject(body)) return [{ field: 'body', message: 'must be empty' }];
  return Object.keys(body)
    .slice(0, MAX_PROBLEMS)
    .map((field) => ({
      field: excerpt(field, 60),
      message: 'is not a known field; this route takes no body',
    }));
}
