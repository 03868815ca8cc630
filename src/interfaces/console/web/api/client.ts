import type { FieldProblem } from '../../../../core/common/errors';
import type { McpProblem } from '../../../../core/http/problem';
import { parseExactJson } from './exact-json';
import type { McpPage } from '../../../../core/database/history';

export type Parameters = Record<string, string | number | boolean | null | undefined>;

export interface RequestOptions {
  query?: Parameters;
  /** A string is sent as it is, anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export class ApiError extends Error {
  constructor(readonly problem: Pick<McpProblem, 'status' | 'detail'> & Partial<McpProblem>) {
    super(problem.detail);
  }
}

/** Problems with fields, in the shape in which the API refuses them, so that a form shows both alike. */
export const refusal = (
  errors: FieldProblem[],
  detail = errors.map(({ message }) => message).join(' '),
) => new ApiError({ status: 400, detail, errors });

export const problemOf = (error: unknown) =>
  error instanceof ApiError ? error.problem : undefined;

/** Whether the credentials were refused. A host's guard that returns false answers 403 rather than 401. */
export const isAuthError = (error: unknown) => [401, 403].includes(problemOf(error)?.status ?? 0);

/** An address below the route prefix, found from this script's own, whatever the prefix is. */
export const moduleUrl = (path: string) => new URL(`../${path}`, String(import.meta.url));

const KEY_ITEM = `key:${moduleUrl('').pathname}`;

/** A pasted key lasts as long as its tab. Without one, the host's cookies sign the user in. */
export const pastedKey = {
  get: () => sessionStorage.getItem(KEY_ITEM),
  set: (key: string) => sessionStorage.setItem(KEY_ITEM, key),
  clear: () => sessionStorage.removeItem(KEY_ITEM),
};

/** A template whose values each stay one segment of the path. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export function queryString(parameters: Parameters = {}): string {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? '') !== '');
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text && `?${text}`;
}

/** The response, if it is a success. */
export async function send(method: string, route: string, options: RequestOptions = {}) {
  const { query, body, signal } = options;
  const key = pastedKey.get();
  const isText = typeof body === 'string';
  const headers = {
    ...(key && { authorization: `Bearer ${key}` }),
    ...(body !== undefined && { 'content-type': isText ? 'text/plain' : 'application/json' }),
    ...options.headers,
  };
  const url = moduleUrl(`api/${route}${queryString(query)}`);
  const init = { method, headers, signal, body: isText ? body : JSON.stringify(body) };
  const response = await fetch(url, init).catch((error: unknown) => {
    if (signal?.aborted) throw error;
    throw new Error('The catalog cannot be reached. Check your connection and try again.');
  });
  if (response.ok) return response;
  // A proxy or a host's own guard may answer with something other than a problem.
  const problem = (await response
    .text()
    .then(parseExactJson)
    .catch(() => ({}))) as Partial<McpProblem>;
  const { status } = response;
  throw new ApiError({ detail: `The request failed with status ${status}.`, ...problem, status });
}

export async function request<Answer = void>(
  method: string,
  route: string,
  options?: RequestOptions,
): Promise<Answer> {
  const response = await send(method, route, options);
  return (response.status === 204 ? undefined : parseExactJson(await response.text())) as Answer;
}

/** A route that answers a bare list says in its headers whether that is all. */
export async function requestList<Item>(route: string, options?: RequestOptions) {
  const response = await send('GET', route, options);
  const body = parseExactJson(await response.text()) as Item[] | McpPage<Item>;
  const next = /[?&]cursor=([\w-]+)/.exec(response.headers.get('link') ?? '')?.[1];
  const page = Array.isArray(body) ? { items: body, nextCursor: next ?? null } : body;
  return {
    ...page,
    hasMore: page.nextCursor !== null || response.headers.has('x-list-incomplete'),
  };
}

export const ifMatch = ({ version }: { version: number }) => ({ 'if-match': `"${version}"` });

/** For a save that must neither replace what has this name nor undo another's edit. */
export const unlessChanged = (stored?: { version: number }) =>
  stored ? ifMatch(stored) : { 'if-none-match': '*' };

export const isConflict = (error: unknown) => problemOf(error)?.code === 'precondition_failed';
