import { type CanActivate, type ExecutionContext, Injectable, SetMetadata } from '@nestjs/common';
import { type FieldProblem, invalid } from '../common/errors';
import { isObject } from '../common/json/json';
import { excerpt } from '../common/text';
import { bodyJson } from './body-json';
import { type HttpRequest, queryOf, rawRequest } from './platform';

const MAX_PROBLEMS = 20;

type Input = 'query' | 'body';

const STRICT = 'mcp:strict';

/**
 * Makes a GET route refuse unknown input, as write routes do. Other GET routes accept it, since a
 * host may add parameters of its own. Put it above `@Route`.
 */
export const RefusesIgnoredInput = () => SetMetadata(STRICT, true);

/**
 * Marks a route as one that reads the query or the body. Each parameter decorator that reads them
 * applies it.
 */
export function Reads(input: Input): ParameterDecorator {
  return (target, handler = '') =>
    Reflect.defineMetadata(`mcp:reads:${input}`, true, target, handler);
}

/**
 * Refuses input that a write would otherwise ignore: a query or body that its route does not read,
 * and a parameter that is empty or repeated. A stray `?dryRun` must not pass for a dry run.
 */
@Injectable()
export class IgnoredInputGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const request = context.switchToHttp().getRequest<HttpRequest>();
    const { method, url = '' } = rawRequest(request);
    const isRead = method === 'GET' || method === 'HEAD';
    if (isRead && !Reflect.hasMetadata(STRICT, context.getHandler())) return true;
    const reads = (input: Input) =>
      Reflect.hasMetadata(
        `mcp:reads:${input}`,
        context.getClass().prototype as object,
        context.getHandler().name,
      );
    const problems = [
      ...(url.includes('?') ? queryProblems(request, reads('query')) : []),
      ...(reads('body') ? [] : bodyProblems(request)),
    ];
    if (problems.length > 0) throw invalid(problems.slice(0, MAX_PROBLEMS));
    return true;
  }
}

function queryProblems(request: HttpRequest, isRead: boolean): FieldProblem[] {
  const seen = new Set<string>();
  return [...queryOf(request)].flatMap(([name, value]) => {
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
