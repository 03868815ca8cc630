import { type ArgumentsHost, Catch, type ExceptionFilter } from '@nestjs/common';
import { type HttpReply, rawResponse, sendJson } from './platform';
import { problemOf } from './problem';

/** Answers any error as `application/problem+json`. */
@Catch()
export class McpProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse<HttpReply>(), error);
  }
}

export function sendProblem(reply: HttpReply, error: unknown): void {
  const problem = problemOf(error);
  if (rawResponse(reply).headersSent) return void rawResponse(reply).end();
  // A host's guard may have set a challenge of its own, such as Basic.
  const needsChallenge = problem.status === 401 && !reply.hasHeader('www-authenticate');
  sendJson(reply, problem.status, problem, {
    'content-type': 'application/problem+json; charset=utf-8',
    ...(problem.retryAfter !== undefined && { 'retry-after': Math.ceil(problem.retryAfter) }),
    ...(needsChallenge && { 'www-authenticate': 'Bearer' }),
  });
}
