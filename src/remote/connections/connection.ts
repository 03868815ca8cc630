import { McpCaller } from '../../core/common/caller';
import type { CredentialOwner } from '../../core/common/credential-owner';
import type { JsonObject } from '../../core/common/json/json';
import type {
  McpRequestHooks,
  McpToolDefinition,
  McpToolResult,
} from '../../core/common/mcp-types';
import type { Server } from '../../registry/servers/server.entity';
import type { ListMemory } from './list-memory';

/** How a server turned out to speak. It is stored, so that `Auto` probes only once. */
export type Dialect = 'streamable-http' | 'sse' | 'stateless';

/** One server, as reached with one owner's credentials. */
export interface ConnectionTarget {
  server: Server;
  owner: CredentialOwner;
  /** The dialect that worked last time, which is tried first. */
  dialect: Dialect | null;
}

/** A target together with the user whose requests go to it. */
export interface UserTarget extends ConnectionTarget {
  caller: McpCaller;
}

/** Whose requests share a session: those of all callers with the same `key`. */
export interface SessionUser {
  key: string;
  caller: McpCaller;
}

/** The one definition of a tool for which a call was permitted. */
export interface ExpectedTool {
  version: string;
  /** The versions of the tools in a server's list. */
  versionsOf(listed: Listed): Promise<ReadonlySet<string>>;
  /** Notes that a session has this version. */
  onFound(toolName: string): void;
  /** Notes that a session lacks it. `unstable` means that the version before it was missed too. */
  onMissing(toolName: string): 'changed' | 'unstable';
  /** Lists the server again for the catalog. */
  relist(): Promise<void>;
  /** Puts a warning in the server's status, and returns the error for the call. */
  reportUnstable(toolName: string): Promise<Error>;
}

/** What a server said of itself when we connected. */
export interface ServerProfile {
  dialect: Dialect;
  protocolVersion: string;
  /** Only the flags that we act on, so that a server cannot make us store more. */
  capabilities: {
    tools?: { listChanged?: boolean };
    resources?: { listChanged?: boolean; subscribe?: boolean };
    prompts?: { listChanged?: boolean };
    completions?: object;
    logging?: object;
    /** Set if a tool call may run as a task. */
    tasks?: object;
  };
}

/** What a server tells a model about its use. */
export interface ServerInstructions {
  text: string;
  /** Set if the text was cut. */
  warning?: string;
}

export interface RequestOptions extends McpRequestHooks {
  /** The caller's own keys for the request's `_meta`. */
  meta?: JsonObject;
  /** In milliseconds. Progress from the server restarts it, up to ten times its length. */
  timeout: number;

  /** Told the size in bytes of each reply, so that nobody has to serialize a result to learn it. */
  onReplySize?: (bytes: number) => void;
  /** Told of something about the reply that belongs on the call's record. */
  onWarning?: (warning: string) => void;
  /**
   * Called just before the request goes out, after any handshake or listing. If it throws or
   * rejects, nothing is sent and the request fails with that error.
   */
  beforeSend?: () => Promise<void> | undefined;
}

export type ListKind = 'tools' | 'resources' | 'resourceTemplates' | 'prompts';

export interface Listed {
  /** Unchecked items from every page. Empty if the server has no such list. */
  items: unknown[];
  /** Why the list may be incomplete. */
  warnings: string[];
  /** True if the server has more pages than were read. */
  isCutShort?: boolean;
  /** Counts the items against the tenant's memory. Work on them inside its `keepDuring`. */
  memory: ListMemory;
}

/** What one listing for the catalog found. */
export interface Discovered extends Listed {
  profile: ServerProfile;
  instructions?: ServerInstructions;
  /** Tells the session which versions it has listed, so that a call in it need not list again. */
  remember: (versions: ReadonlySet<string>) => void;
}

/**
 * A server of any protocol version and transport. It connects on first use and again whenever it
 * must. Every failure is an `McpCatalogError` that is free of secrets.
 */
export interface Connection {
  /**
   * Set if its requests may run in one user's own session. Only connections with the same key may
   * share a cached result.
   */
  readonly sessionKey: string | undefined;
  /** Reads the secrets again, then connects if need be and lists tools. Each gets `connectionTimeout`. */
  discover(): Promise<Discovered>;
  list(kind: ListKind, signal?: AbortSignal): Promise<Listed>;
  /** Does ahead of time what a call with `expected` would wait for: the handshake and the list. */
  prepare(expected: ExpectedTool): Promise<void>;
  /** With `expected`, it fails with `tool_changed` unless the session lists that version. */
  callTool(
    tool: McpToolDefinition,
    args: JsonObject,
    options: RequestOptions,
    expected?: ExpectedTool,
  ): Promise<McpToolResult>;
  request(
    method: 'resources/read' | 'prompts/get' | 'completion/complete',
    params: JsonObject,
    options: RequestOptions,
  ): Promise<JsonObject>;
  /**
   * Resolves once subscribed. It then calls `onUpdate` whenever the resource changes, or may have,
   * until the signal aborts. `onEnd` says that the watch is over before that: the connection was
   * retired, or a new session could not subscribe again.
   */
  watchResource(
    uri: string,
    onUpdate: () => void,
    signal: AbortSignal,
    onEnd?: () => void,
  ): Promise<void>;
}

declare module '../../core/events/event-bus' {
  interface EventMap {
    /** A server said that a list changed, or may have changed it while we were not listening. */
    'list.changed': {
      tenantId: string;
      serverId: string;
      server: string;
      owner: string;
      kind: 'tools' | 'resources' | 'prompts';
    };
  }
}
