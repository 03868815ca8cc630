import { HOUR, SECOND } from '../../../core/common/duration';
import {
  McpCatalogError,
  type McpErrorCode,
  type McpErrorDetails,
  hasCode,
  messageOf,
} from '../../../core/common/errors';
import { parseExactJson } from '../../../core/common/json/exact-json';
import { type JsonObject, isDeeperThan, isObject } from '../../../core/common/json/json';
import { RPC } from '../../../core/common/rpc-codes';
import { scrub, scrubJson } from '../../../core/common/scrub';
import { excerpt } from '../../../core/common/text';
import { type ResponseHeaders, headerOf } from '../../../core/outbound/exchange';
import { looksLikeToken } from '../../../registry/servers/rules/token-shapes';
import { mayMeanLostSession, saysSessionIsLost, saysSessionIsUnknown } from './lost-session';

const LONGEST_RETRY_AFTER = HOUR;
const MAX_MESSAGE_LENGTH = 2000;
const MAX_DATA_DEPTH = 64;
/** More than fit in the excerpt of an address that a message shows. */
const MAX_PATH_TOKENS = 32;

const ABOUT_THE_HANDSHAKE = /session|not initiali[sz]ed|protocol version/i;

const OAUTH_ADVICE = {
  401: 'It refuses even a fresh token: check oauthScopes, and sign in again',
  403: 'Check what the account may do, and oauthScopes',
};

/** A server's "no" to one request. Unlike a socket's failure, it says that the server is there. */
export class Refusal extends McpCatalogError {
  constructor(
    code: McpErrorCode,
    message: string,
    details: McpErrorDetails,
    readonly status: number,
    /** The request did not run, and may work in a new session. */
    readonly sessionExpired = false,
  ) {
    super(code, message, details);
  }
}

/** An HTTP response that holds no JSON-RPC reply. */
interface RefusedResponse {
  status: number;
  headers: ResponseHeaders;
  body: string;
  redirect: URL | undefined;
  inSession: boolean;
  usesOAuth: boolean;
  keyAdvice: string;
}

function parseJson(text: string): unknown {
  try {
    return parseExactJson(text);
  } catch {
    return undefined;
  }
}

export function remoteCode(error: unknown): number | undefined {
  return error instanceof McpCatalogError ? error.details.remote?.code : undefined;
}

/** A JSON-RPC error, as the caller gets it. */
export function remoteError(error: JsonObject, secrets: string[]): McpCatalogError {
  const remote = readError(error, secrets);
  const message = `The server answered with error ${remote.code}: ${excerpt(remote.message)}`;
  return new McpCatalogError('server_failed', message, { remote });
}

export function invalidReply(what: string): McpCatalogError {
  return new McpCatalogError('server_failed', `The server's reply is not valid MCP: ${what}.`);
}

export function sessionGone(): Refusal {
  const message = 'The session with the server ended before the request was sent. Try again.';
  return new Refusal('server_unreachable', message, {}, 0, true);
}

export function sessionRefused({ message, details }: McpCatalogError): Refusal {
  return new Refusal('server_unreachable', message, details, 200, true);
}

/** Whether a failure may come from a lost session, although it does not prove that. */
export function castsDoubtOnSession(error: unknown): boolean {
  if (error instanceof Refusal && error.status === 500) return true;
  const isAnswer = error instanceof Refusal || remoteCode(error) !== undefined;
  return isAnswer && !hasCode(error, 'server_busy') && mayMeanLostSession(messageOf(error));
}

export function refusalOf(response: RefusedResponse, secrets: string[]): Refusal {
  const { status, headers, body, redirect } = response;
  const refuse = (code: McpErrorCode, message: string, details = {}, expired = false) =>
    new Refusal(code, message, details, status, expired);

  if (redirect && status >= 300 && status < 400) {
    // The new address may have a token of its own in its path.
    const address = redirect.origin + redirect.pathname;
    const target = excerpt(scrub(address, [...secrets, ...pathTokens(redirect)]));
    return refuse(
      'server_misconfigured',
      `The endpoint redirects to ${target} (HTTP ${status}), which is not followed. If that is the right server, make it the endpoint.`,
    );
  }

  const parsed = parseJson(body);
  const isRpcError = isObject(parsed) && isObject(parsed.error) && 'code' in parsed.error;
  const details: McpErrorDetails = isRpcError
    ? { remote: readError(parsed.error as JsonObject, secrets) }
    : {};
  const isPage = /html/i.test(headerOf(headers, 'content-type') ?? '') || /^\s*</.test(body);
  const said = excerpt(details.remote?.message ?? (isPage ? '' : scrub(body, secrets)), 200);
  const answer = `HTTP ${status}${isPage ? ' with a web page' : said && ` ("${said}")`}`;

  const isSessionRefused = refusesSession(response) && !isHandlersError(parsed);

  if (status === 401 || status === 403) {
    const advice = response.usesOAuth ? OAUTH_ADVICE[status] : response.keyAdvice;
    return refuse(
      'authorization_required',
      `The server answered ${answer}. ${advice}.`,
      {},
      isSessionRefused,
    );
  }
  // A bare 503 may come from a proxy that lost the server after passing the request on.
  const retryAfter = retryAfterOf(headers);
  if (status === 429 || (status === 503 && retryAfter !== undefined)) {
    const message = `The server is busy: it answered ${answer}. Try again later.`;
    return refuse('server_busy', message, retryAfter === undefined ? {} : { retryAfter });
  }
  if (isSessionRefused) {
    const message = `The server refused the session: it answered ${answer}.`;
    return refuse('server_unreachable', message, details, true);
  }
  if (details.remote) return refuse('server_failed', `The server answered ${answer}.`, details);

  const message = `The address answered ${answer}, so it is not an MCP endpoint, or the server behind it is failing. Check the endpoint's path and the server.`;
  if (status >= 300 && status < 500) return refuse('server_unreachable', message);
  return refuse(status === 502 || status === 504 ? 'outcome_unknown' : 'server_failed', message);
}

/** Whether the request was turned away for its session. A 5xx never proves that it did not run. */
function refusesSession({ status, headers, body, inSession }: RefusedResponse): boolean {
  if (status === 400 && ABOUT_THE_HANDSHAKE.test(body)) return true;
  if (!inSession || status >= 500) return false;
  if (status === 404 || status === 410) return true;
  // With such a challenge, "session" means the sign-in.
  if (/\berror=/.test(headerOf(headers, 'www-authenticate') ?? '')) return false;
  return status < 300 ? saysSessionIsUnknown(body) : saysSessionIsLost(body);
}

function pathTokens({ pathname }: URL): string[] {
  return pathname.split('/').filter(looksLikeToken).slice(0, MAX_PATH_TOKENS);
}

/** Some servers give a handler's error an HTTP status. That request has run, so it is not repeated. */
function isHandlersError(reply: unknown): boolean {
  if (!isObject(reply) || typeof reply.id !== 'number' || !isObject(reply.error)) return false;
  const { code, message } = reply.error;
  const isAboutVersion = typeof message === 'string' && /protocol ?version/i.test(message);
  return (code === RPC.invalidParams || code === RPC.methodNotFound) && !isAboutVersion;
}

function readError({ code, message, data }: JsonObject, secrets: string[]) {
  return {
    code: Number.isSafeInteger(code) ? (code as number) : RPC.internal,
    message: scrub(typeof message === 'string' ? message : '', secrets).slice(
      0,
      MAX_MESSAGE_LENGTH,
    ),
    ...(data !== undefined &&
      !isDeeperThan(data, MAX_DATA_DEPTH) && { data: scrubJson(data, secrets) }),
  };
}

function retryAfterOf(headers: ResponseHeaders): number | undefined {
  const value = headerOf(headers, 'retry-after')?.trim() ?? '';
  const wait = /^[\d.]+$/.test(value) ? Number(value) * SECOND : Date.parse(value) - Date.now();
  if (Number.isNaN(wait)) return undefined;
  return Math.ceil(Math.min(Math.max(wait, 0), LONGEST_RETRY_AFTER) / SECOND);
}
