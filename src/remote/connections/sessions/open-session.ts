import type { LRUCache } from 'lru-cache';
import { SECOND } from '../../../core/common/duration';
import { McpCatalogError, hasCode, messageOf, neverRan } from '../../../core/common/errors';
import { RPC } from '../../../core/common/rpc-codes';
import { scrub } from '../../../core/common/scrub';
import { excerpt } from '../../../core/common/text';
import type { McpServerDefinition } from '../../../registry/servers/server-definition';
import type { Identity } from '../../../registry/connectors/identity-headers';
import type { Dialect } from '../connection';
import { RemoteCall } from '../remote-call';
import type { Endpoint } from '../transport/endpoint';
import { HttpTransport } from '../transport/http-transport';
import { Refusal, remoteCode } from '../transport/refusal';
import type { Session, SessionListener } from './session';
import { StatefulSession } from './stateful-session';
import { StatelessSession, offersStateless } from './stateless-session';

/** The dialects to try. The newest comes first, so that a server that speaks both needs no session. */
const DIALECTS: Record<McpServerDefinition['transport'], Dialect[]> = {
  Auto: ['stateless', 'streamable-http', 'sse'],
  StreamableHttp: ['stateless', 'streamable-http'],
  Sse: ['sse'],
};

/**
 * Some servers never answer what they do not understand, so an unlikely dialect gets only this
 * long.
 */
const GUESS_TIMEOUT = 5 * SECOND;

export interface SessionPlan {
  endpoint: Endpoint;
  transport: McpServerDefinition['transport'];
  remembered: Dialect | null;
  /** Origins that have just refused 2026-07-28. Tenants often have a URL each on the same one. */
  olderOrigins: LRUCache<string, true>;
  timeout: number;
  signal: AbortSignal;
  listener: SessionListener;
  identity: Identity | undefined;
}

/**
 * Finds out which dialect a server speaks, and makes the handshake. A failure means that nothing
 * ran.
 */
export async function openSession(plan: SessionPlan): Promise<Session> {
  const { endpoint, olderOrigins, signal } = plan;
  const remembered =
    plan.remembered ?? (olderOrigins.has(endpoint.origin) ? 'streamable-http' : null);
  const deadline = Date.now() + plan.timeout;
  const allowed = DIALECTS[plan.transport];
  const queue = allowed.toSorted((a, b) => Number(b === remembered) - Number(a === remembered));
  const likeliest = remembered && allowed.includes(remembered) ? remembered : (allowed[1] ?? 'sse');
  const failures = new Map<Dialect, unknown>();
  let confirmed: Dialect | undefined;

  for (let dialect; (dialect = queue.shift()) && Date.now() < deadline;) {
    const left = deadline - Date.now();
    const isGuess = dialect !== likeliest && dialect !== confirmed && dialect !== 'streamable-http';
    const timeout = isGuess ? Math.min(GUESS_TIMEOUT, plan.timeout / 3, left) : left;
    const transport = new HttpTransport(endpoint, dialect, plan.identity);
    const session = new (dialect === 'stateless' ? StatelessSession : StatefulSession)(
      transport,
      plan.listener,
    );
    const call = new RemoteCall({ timeout, signal });
    try {
      await session.open(call);
      if (dialect === 'streamable-http' && failures.has('stateless'))
        olderOrigins.set(endpoint.origin, true);
      return session;
    } catch (error) {
      session.close();
      const isLate = call.stopped === 'timeout';
      if (!isLate && !mayBeWrongDialect(error)) throw error;
      failures.set(dialect, isLate ? noAnswer(plan.timeout) : error);
      if (offersStateless(error) && !confirmed) queue.unshift((confirmed = 'stateless'));
    } finally {
      call.finish();
    }
  }
  const failure = failures.get(confirmed ?? likeliest) ?? noAnswer(plan.timeout);
  throw asFailureToConnect(failure, endpoint);
}

/**
 * False for a failure that any dialect would meet: no route, a redirect, a sign-in or a busy
 * server.
 */
function mayBeWrongDialect(error: unknown): boolean {
  // Gateways answer 403 to a method that they have no route for.
  if (error instanceof Refusal && error.status === 403) return true;
  if (hasCode(error, 'server_unreachable')) return error instanceof Refusal;
  return !neverRan(error) && !hasCode(error, 'cancelled', 'oauth_failed');
}

function noAnswer(timeout: number): McpCatalogError {
  const message = `The server did not answer within ${timeout} ms. Check that it is running.`;
  return new McpCatalogError('server_unreachable', message);
}

function asFailureToConnect(error: unknown, endpoint: Endpoint): McpCatalogError {
  if (hasCode(error, 'authorization_required')) return error;
  const details = error instanceof McpCatalogError ? error.details : {};
  const cause =
    remoteCode(error) === RPC.unsupportedVersion
      ? 'The server speaks none of the protocol versions from 2024-11-05 to 2026-07-28.'
      : excerpt(scrub(messageOf(error), endpoint.secrets()), 500);
  const message = `Could not connect. ${cause}`;
  if (error instanceof Refusal)
    return new Refusal('server_unreachable', message, details, error.status);
  // A JSON-RPC error is a refusal too, although it came with HTTP 200.
  if (remoteCode(error) !== undefined)
    return new Refusal('server_unreachable', message, details, 200);
  return new McpCatalogError('server_unreachable', message, details);
}
