import { messageOf } from '../../core/common/errors';
import { type JsonObject, isObject } from '../../core/common/json/json';
import { McpCall } from '../../core/options/interceptor';
import { isUri } from '../../remote/resources/resource-entries';
import { type CallArguments, readArguments, withReadArguments } from './call-arguments';
import type { CallAddress, CallContext, CallTarget } from './call-context';
import { forwardedMeta } from './forwarded-meta';

/** A mistake in what an interceptor returned. Its message quotes no data. */
export class InterceptorFault extends Error {}

const RESULT_LISTS = { tool: 'content', resource: 'contents', prompt: 'messages' };

/** The call with the arguments that interceptors have left. Throws if they do not suit its kind. */
export function withArguments(call: CallContext, input: JsonObject): CallContext {
  const { request } = withReadArguments(call, readChanged(input));
  const address = changedAddress(request.address, request.args);
  return {
    ...call,
    request: { ...request, address },
    target: address.kind === 'tool' ? call.target : ({ ...call.target, ...address } as CallTarget),
  };
}

/** The call with the `_meta` that interceptors have left, of which the server still gets only its listed keys. */
export function withMeta(call: CallContext, left: unknown): CallContext {
  try {
    const keys = call.target.source?.server.definition.forwardMeta;
    return { ...call, meta: forwardedMeta(left, keys) };
  } catch {
    throw new InterceptorFault('The _meta that it left cannot be sent.');
  }
}

/** Throws if interceptors have removed the field of a result that every interface reads. */
export function requireShape(kind: McpCall['kind'], result: JsonObject): void {
  if (kind === 'completion') {
    if (!isObject(result.completion))
      throw new InterceptorFault('A result must keep its completion.');
  } else if (!Array.isArray(result[RESULT_LISTS[kind]])) {
    throw new InterceptorFault(`A result must keep its list ${RESULT_LISTS[kind]}.`);
  }
}

function readChanged(input: JsonObject): CallArguments {
  try {
    return readArguments(input);
  } catch (error) {
    throw new InterceptorFault(messageOf(error));
  }
}

function changedAddress(address: CallAddress, args: JsonObject): CallAddress {
  if (address.kind === 'tool') return address;
  if (!Object.values(args).every((value) => typeof value === 'string'))
    throw new InterceptorFault(`The arguments of a ${address.kind} must be strings.`);
  if (address.kind === 'prompt') return address;
  if (address.kind === 'resource') {
    if (isUri(args.uri)) return { ...address, uri: args.uri };
    throw new InterceptorFault('The arguments of a resource must be { uri }.');
  }
  const {
    ref,
    argument: { name },
  } = address.request;
  const { [name]: value = '', ...others } = args as Record<string, string>;
  return {
    ...address,
    request: { ref, argument: { name, value }, context: { arguments: others } },
  };
}
