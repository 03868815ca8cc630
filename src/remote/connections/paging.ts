import { hasCode, messageOf } from '../../core/common/errors';
import { type JsonObject, isDeeperThan, isObject } from '../../core/common/json/json';
import { RPC } from '../../core/common/rpc-codes';
import { scrub, scrubJson } from '../../core/common/scrub';
import { excerpt } from '../../core/common/text';
import type { ListKind, Listed } from './connection';
import { ListMemory } from './list-memory';
import type { RemoteCall } from './remote-call';
import type { Session } from './sessions/session';
import { mirrorsOf } from './transport/mirrored-headers';
import { Refusal, castsDoubtOnSession, invalidReply, remoteCode } from './transport/refusal';

export const MAX_ITEMS = 5000;
export const MAX_PAGES = 100;
/** Past this, code that walks an item would overflow the stack. */
const MAX_DEPTH = 256;
const MAX_WARNINGS = 20;

export const LISTS = {
  tools: { method: 'tools/list', capability: 'tools', key: 'name' },
  prompts: { method: 'prompts/list', capability: 'prompts', key: 'name' },
  resources: { method: 'resources/list', capability: 'resources', key: 'uri' },
  resourceTemplates: {
    method: 'resources/templates/list',
    capability: 'resources',
    key: 'uriTemplate',
  },
} as const;

/** Reads every page of a list, up to fixed limits on items, pages and bytes. */
export async function listAll(
  session: Session,
  kind: ListKind,
  call: RemoteCall,
  trace?: JsonObject,
): Promise<Listed> {
  const { endpoint } = session.transport;
  const memory = new ListMemory(endpoint.memory);
  try {
    // Tools are asked for in any case, since some servers have them and do not say so.
    if (kind !== 'tools' && !session.profile.capabilities[LISTS[kind].capability])
      return { items: [], warnings: [], memory };
    const { items, warnings, isCutShort } = await readPages(session, kind, call, memory, trace);
    if (kind === 'tools' && items.length > 0) session.profile.capabilities.tools ??= {};

    // A resource is read by the URI that is listed, so an id in that URI has to stay.
    const secrets = kind === 'tools' ? endpoint.configuredSecrets() : endpoint.credentials();
    const usable: unknown[] = [];
    await memory.turns.each(items, (item) => {
      const problem = problemWith(
        item,
        kind === 'tools' && session.profile.dialect === 'stateless',
      );
      if (!problem) usable.push(scrubJson(item, secrets));
      else if (warnings.length < MAX_WARNINGS) {
        const name = scrub(keyOf(item, kind) ?? '', endpoint.secrets());
        warnings.push(`"${excerpt(name, 80)}" is left out: ${problem}.`);
      }
    });
    return { items: usable, warnings, isCutShort, memory };
  } finally {
    memory.handOver();
  }
}

async function readPages(
  session: Session,
  kind: ListKind,
  call: RemoteCall,
  memory: ListMemory,
  trace?: JsonObject,
): Promise<Omit<Listed, 'memory'>> {
  const { maxBytes } = session.transport.endpoint;
  const items: unknown[] = [];
  const earlier = new Set<string | undefined>();
  const cursors = new Set<string>();
  const cut = (why: string) => ({
    items,
    warnings: [`The list of ${kind} may be incomplete: ${why}.`],
    isCutShort: true,
  });
  call.bytesReceived = 0;

  for (let cursor: unknown, pages = 1; ; pages++) {
    const bytesBefore = call.bytesReceived;
    let page, listed;
    try {
      const params = { cursor, _meta: trace && { ...trace } };
      page = await session.request(LISTS[kind].method, params, call);
      listed = itemsOf(page, kind, pages === 1);
    } catch (error) {
      if (pages === 1) return { items, warnings: warningsForNoList(error, session, kind) };
      const isBadCursor = remoteCode(error) === RPC.invalidParams;
      if (isBadCursor && isBlank(cursor)) return { items, warnings: [] };
      const isRefused = isBadCursor || (isBlank(cursor) && isRefusalOfRequest(error));
      if (isRefused) return cut('the server refused its own cursor');
      throw error;
    }

    // The protocol allows an empty cursor, but many servers use it for the end of the list, and
    // answer it with the first page again.
    const fresh = listed.filter((item) => !earlier.has(keyOf(item, kind)));
    const hasNewItems = fresh.some((item) => keyOf(item, kind) !== undefined);
    if (isBlank(cursor) && listed.length > 0 && !hasNewItems) return { items, warnings: [] };
    const room = MAX_ITEMS - items.length;
    items.push(...fresh.slice(0, room));
    await memory.add(listed, call.bytesReceived - bytesBefore);
    if (fresh.length > room) return cut(`only the first ${MAX_ITEMS} are read`);

    const next: unknown = page.nextCursor ?? page.next_cursor ?? false;
    if (next === false) return { items, warnings: [] };
    if (isDeeperThan(next, MAX_DEPTH)) return cut('its cursor is nested too deeply');
    // A server that tracks the position itself may give the same cursor for every page.
    const name = JSON.stringify(next);
    if (cursors.has(name) && !hasNewItems) {
      return isBlank(next) ? { items, warnings: [] } : cut('the server repeated a cursor');
    }
    cursors.add(name);
    if (pages >= MAX_PAGES) return cut(`only ${MAX_PAGES} pages are read`);
    if (call.bytesReceived >= maxBytes) return cut(`no page is read after ${maxBytes} bytes`);
    for (const item of fresh) earlier.add(keyOf(item, kind));
    earlier.delete(undefined);
    cursor = next;
    await memory.requireRoomForMore();
  }
}

/** Servers written in Go often send null for an empty list, or leave it out of the last page. */
function itemsOf(page: JsonObject, kind: ListKind, isFirst: boolean): unknown[] {
  const listed = page[kind];
  if (Array.isArray(listed)) return listed;
  if (listed === null || (listed === undefined && !isFirst)) return [];
  throw invalidReply(`it has no list of ${kind}`);
}

function isBlank(cursor: unknown): boolean {
  return cursor === '' || cursor === 0;
}

/** Throws the error of a first page, unless it means that the server has no such list. */
function warningsForNoList(error: unknown, { profile }: Session, kind: ListKind): string[] {
  const { tools, resources, prompts } = profile.capabilities;
  // Servers often declare resources, and then have no method for their templates.
  if (remoteCode(error) === RPC.methodNotFound) {
    return kind === 'tools' && tools ? ['The server declares tools, but has no tools/list.'] : [];
  }
  if (kind !== 'tools' || tools) throw error;
  // A server that declares only resources or prompts may fail in any way when asked for tools.
  const isWithoutTools =
    (resources ?? prompts) && hasCode(error, 'server_failed', 'server_timeout');
  if (!isWithoutTools && !isRefusalOfRequest(error)) throw error;
  return [`The server declares no tools, and did not list any. ${messageOf(error)}`];
}

/** Whether the server refused only this request, and neither the session nor our credentials. */
function isRefusalOfRequest(error: unknown): boolean {
  if (castsDoubtOnSession(error)) return false;
  if (!(error instanceof Refusal)) return remoteCode(error) !== undefined;
  const isClientError = error.status >= 400 && error.status < 500 && !error.sessionExpired;
  return isClientError && hasCode(error, 'server_failed', 'server_unreachable');
}

function keyOf(item: unknown, kind: ListKind): string | undefined {
  const key = isObject(item) ? item[LISTS[kind].key] : undefined;
  return typeof key === 'string' ? key : undefined;
}

function problemWith(item: unknown, mirrorsArguments: boolean): string | undefined {
  if (isDeeperThan(item, MAX_DEPTH)) return `it is nested more than ${MAX_DEPTH} levels deep`;
  if (mirrorsArguments && isObject(item) && !mirrorsOf(item.inputSchema)) {
    return 'its input schema has an invalid x-mcp-header';
  }
  return undefined;
}
