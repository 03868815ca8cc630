import { Injectable, Logger } from '@nestjs/common';
import { SECOND } from '../../core/common/duration';
import { McpCatalogError, invalidOptions } from '../../core/common/errors';
import { type JsonObject, isObject } from '../../core/common/json/json';
import { excerpt } from '../../core/common/text';
import { within } from '../../core/common/waiting';
import { hostInstance } from '../../core/options/host-instances';
import {
  McpCall,
  McpCallDenied,
  type McpInterceptor,
  isInterceptor,
} from '../../core/options/interceptor';
import { HostModuleRef } from '../../core/options/options.module';
import { Settings } from '../../core/options/settings';
import { type CallContext, type CallResult, nameOf } from './call-context';
import { InterceptorFault, requireShape, withArguments, withMeta } from './intercepted-call';

const TIMEOUT = 5 * SECOND;

/** A call after `before`, with what `after` is to be given. */
export interface Intercepted {
  call: CallContext;
  shown: McpCall;
}

/** Runs the `interceptors` option. Whatever goes wrong in one stops the call, so that nothing passes unchecked. */
@Injectable()
export class Interceptors {
  readonly areSet: boolean;
  private readonly logger = new Logger('McpInterceptors');
  private instances?: McpInterceptor[];
  private preparing?: Promise<McpInterceptor[]>;

  constructor(
    private readonly settings: Settings,
    private readonly moduleRef: HostModuleRef,
  ) {
    this.areSet = settings.interceptors.length > 0;
  }

  async onModuleInit(): Promise<void> {
    await this.prepare();
  }

  /** The call as it is to be sent. Interceptors get a copy of the arguments, and may also change that in place. */
  async before(call: CallContext): Promise<Intercepted> {
    const json = JSON.stringify(call.request.args);
    const shown = describe(call, JSON.parse(json) as JsonObject);
    try {
      for (const interceptor of this.instances ?? (await this.prepare())) {
        const answer = interceptor.before?.(shown);
        const changed = changeIn(isPending(answer) ? await inTime(answer) : answer, 'arguments');
        if (changed) shown.arguments = changed;
      }
      const sent = call.meta ? withMeta(call, shown._meta) : call;
      if (JSON.stringify(shown.arguments) === json) return { call: sent, shown };
      const changed = withArguments(sent, shown.arguments);
      return { call: changed, shown: describe(changed, shown.arguments) };
    } catch (error) {
      throw this.refusal(error, shown, 'This call was refused');
    }
  }

  /** The result as it is to be delivered. */
  async after(shown: McpCall, given: CallResult): Promise<CallResult> {
    let result: JsonObject = given;
    try {
      for (const interceptor of (this.instances ?? []).toReversed()) {
        const answer = interceptor.after?.(shown, result);
        result = changeIn(isPending(answer) ? await inTime(answer) : answer, 'result') ?? result;
      }
      requireShape(shown.kind, result);
      return result as CallResult;
    } catch (error) {
      throw this.refusal(error, shown, 'The call was made, but its result is withheld');
    }
  }

  /** A module of the host's may make a call before this one is initialised. */
  private prepare(): Promise<McpInterceptor[]> {
    const making = () =>
      this.settings.interceptors.map(async (entry, index) => {
        const instance =
          typeof entry === 'function' ? await hostInstance(this.moduleRef, entry) : entry;
        if (isInterceptor(instance)) return instance;
        const problem = instance
          ? 'must have before() or after()'
          : 'must not be request-scoped, nor inject what is';
        throw invalidOptions(`interceptors.${index} ${problem}.`);
      });
    return (this.preparing ??= Promise.all(making()).then((all) => (this.instances = all)));
  }

  private refusal(error: unknown, { kind }: McpCall, what: string): McpCatalogError {
    if (error instanceof McpCallDenied)
      return new McpCatalogError('call_denied', `${what}: ${excerpt(String(error.reason), 2000)}`);
    // The message may quote the very data that the interceptor was to keep back, so only its place is logged.
    const { name = 'A value', stack = '' } = isObject(error) ? (error as Partial<Error>) : {};
    const why =
      error instanceof InterceptorFault
        ? error.message
        : `It threw ${name} ${/^\s+(at .*)$/m.exec(stack)?.[1] ?? ''}`;
    this.logger.error(`An interceptor failed on a ${kind}. ${why}`);
    return new McpCatalogError('call_denied', `${what}, since a check of this application failed.`);
  }
}

function describe(
  { request: { caller, context }, target, meta }: CallContext,
  args: JsonObject,
): McpCall {
  const { kind, source } = target;
  const annotations = (kind === 'tool' && target.tool.definition.annotations) || {};
  return {
    caller: { ...caller },
    kind,
    server: source?.server.name ?? null,
    name: nameOf(target),
    annotations,
    arguments: args,
    ...(meta && { _meta: structuredClone(meta) }),
    context,
  };
}

function isPending(answer: unknown): answer is PromiseLike<unknown> {
  return typeof (answer as Partial<PromiseLike<unknown>> | undefined)?.then === 'function';
}

function inTime(answer: PromiseLike<unknown>): Promise<unknown> {
  return within(TIMEOUT, answer, () => {
    throw new InterceptorFault(`It did not answer within ${TIMEOUT / SECOND} s.`);
  });
}

/** An answer of another shape, such as the bare arguments, must not pass for "no change". */
function changeIn(answer: unknown, field: 'arguments' | 'result'): JsonObject | undefined {
  if (answer === undefined || answer === null) return undefined;
  if (isObject(answer) && isObject(answer[field])) return answer[field];
  throw new InterceptorFault(`It must return nothing, or { ${field} } with an object.`);
}
