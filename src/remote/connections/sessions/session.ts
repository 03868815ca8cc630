import { SECOND } from '../../../core/common/duration';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { McpToolDefinition } from '../../../core/common/mcp-types';
import type { ServerInstructions, ServerProfile } from '../connection';
import type { RemoteCall } from '../remote-call';
import type { HttpTransport } from '../transport/http-transport';

/** How long a stream for the server's own messages may take to open before we go on without it. */
export const OPENING_WAIT = SECOND;

/** The callbacks through which a session reports to its connection. */
export interface SessionListener {
  onOpened(session: Session): void;
  onNotification(method: string, params: unknown): void;
  /** The stream of notifications has dropped, and may be opened again. */
  onInterrupted(): void;
  /** The stream is open again, and notifications may have been missed in between. */
  onGap(): void;
  /** The session on this transport can no longer bring notifications. */
  onLost(transport: HttpTransport): void;
}

/** A connection to a server after a successful handshake, in any protocol version. */
export interface Session {
  readonly transport: HttpTransport;
  readonly profile: ServerProfile;
  /** Kept only in the session that discovery uses. */
  instructions?: ServerInstructions;
  /** Whether we would find out if the server were replaced: by a lost session or a broken stream. */
  readonly noticesRestart: boolean;
  /** Operations under way. A session that has been replaced is closed when the last one ends. */
  operations: number;
  /** Sends one request. It may change `params`, so the caller must not use that object again. */
  request(
    method: string,
    params: JsonObject,
    call: RemoteCall,
    tool?: McpToolDefinition,
  ): Promise<JsonObject>;
  /**
   * Reads the server's instructions again, if it could have restarted without ending this session.
   */
  revisit(call: RemoteCall): Promise<void>;
  /** Starts to receive `list_changed`, if the server advertises it. It never rejects. */
  listen(): Promise<void>;
  /** Resolves to the function that unsubscribes. */
  subscribe(uri: string, call: RemoteCall): Promise<() => void>;
  close(): void;
}

export const LIST_KINDS = ['tools', 'resources', 'prompts'] as const;

export function changingLists({ capabilities }: ServerProfile): (typeof LIST_KINDS)[number][] {
  return LIST_KINDS.filter((kind) => capabilities[kind]?.listChanged);
}

/** The flags that we act on, out of whatever a server declared. */
export function capabilitiesOf(declared: unknown): ServerProfile['capabilities'] {
  const capabilities: Record<string, Record<string, true>> = {};
  for (const name of [...LIST_KINDS, 'completions', 'logging']) {
    const value = isObject(declared) ? declared[name] : undefined;
    if (!value) continue;
    const flags = ['listChanged', 'subscribe'].filter((flag) => isObject(value) && value[flag]);
    capabilities[name] = Object.fromEntries(flags.map((flag) => [flag, true]));
  }
  const taskCalls = ['tasks', 'requests', 'tools', 'call'].reduce(
    (node, key) => (isObject(node) ? node[key] : undefined),
    declared,
  );
  if (taskCalls) capabilities.tasks = {};
  return capabilities;
}
