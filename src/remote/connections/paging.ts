import { type JsonObject, isDeeperThan, isObject } from '../../core/common/json/json';
import { RPC } from '../../core/common/rpc-codes';
import { scrub, scrubJson } from '../../core/common/scrub';
import { excerpt } from '../../core/common/text';
import type { ListKind, Listed } from './connection';
import { ListMemory } from './list-memory';
import type { RemoteCall } from './remote-call';
import type { Session } from './sessions/session';
import { mirrorsOf } from './transport/mirrored-headers';
import { invalidReply, remoteCode } from './transport/refusal';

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

/** Every page of a list, within limits that no server can talk its way past. */
export async function listAll(
  session: Session,
  kind: ListKind,
  call: RemoteCall,
  trace?: JsonObject,
): Promise<Listed> {
  const { endpoint } = session.transport;
  const memory = new ListMemory(endpoint.memory);
  try {
    if (!session.profile.capabilities[LISTS[kind].capability])
      return { items: [], warnings: [], memory };
    const { items, warnings, isCutShort } = await readPages(session, kind, call, memory, trace);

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

  for (let cursor: string | undefined; ;) {
    const bytesBefore = call.bytesReceived;
    const page = await session
      .request(LISTS[kind].method, { cursor, _meta: trace && { ...trace } }, call)
      .catch((error: unknown) => {
        // Servers often declare resources, and then have no method for their templates.
        if (cursor === undefined && remoteCode(error) === RPC.methodNotFound) return { [kind]: [] };
        throw error;
      });
    // Servers written in Go often send null for an empty list.
    const listed = page[kind] === null ? [] : page[kind];
    if (!Array.isArray(listed)) throw invalidReply(`it has no list of ${kind}`);

    const fresh = listed.filter((item) => !earlier.has(keyOf(item, kind)));
    const room = MAX_ITEMS - items.length;
    items.push(...fresh.slice(0, room));
    await memory.add(listed, call.bytesReceived - bytesBefore);
    if (fresh.length > room) return cut(`only the first ${MAX_ITEMS} are read`);

    const next: unknown = page.nextCursor;
    if (typeof next !== 'string' || next === '') return { items, warnings: [] };
    if (cursors.has(next)) return cut('the server repeated a cursor');
    if (cursors.add(next).size >= MAX_PAGES) return cut(`only ${MAX_PAGES} pages are read`);
    if (call.bytesReceived >= maxBytes) return cut(`no page is read after ${maxBytes} bytes`);
    for (const item of fresh) earlier.add(keyOf(item, kind));
    earlier.delete(undefined);
    cursor = next;
    await memory.requireRoomForMore();
  }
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
