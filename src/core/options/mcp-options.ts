import type { CanActivate, Type } from '@nestjs/common';
import type { DataSourceOptions } from 'typeorm';
import type { McpCaller } from '../common/caller';
import type { Duration } from '../common/duration';
import type { McpApprovalUrl } from './approval-url';
import type { CodeTool } from './code-tool';
import type { McpConnectorDefinition } from './connector';
import type { ApprovalPolicy, SecretResolver, SecretStore } from './extension-points';
import type { McpInterceptor } from './interceptor';
import type { McpQuota } from './quota';

type PostgresOptions = Omit<
  Extract<DataSourceOptions, { type: 'postgres' }>,
  'type' | 'schema' | 'entities' | 'entityPrefix' | 'migrations' | 'synchronize' | 'dropSchema'
>;

/** A value here wins over the `Tracon:Mcp` configuration section, which wins over the default. */
export interface McpOptions {
  /** PostgreSQL, or an embedded one in a folder (`":memory:"` for tests). Required. */
  database?: PostgresOptions | { embedded: string };
  /** `"verify"` refuses to start on an older schema instead of migrating it. Default `"run"`. */
  migrations?: 'run' | 'verify';

  /** Serve the REST API, the gateway and the console. Default true. */
  http?: boolean;
  /** Serve the web console. Default true. */
  console?: boolean;
  /** Where the routes are, below the host's global prefix. Default `"mcp"`. */
  routePrefix?: string;
  /** The host's guards. They run, in order, before the caller is resolved. */
  guards?: (Type<CanActivate> | CanActivate)[];
  /** Says who sent a request; nobody means 401. Required unless `http` is false. */
  // oxlint-disable-next-line typescript/no-explicit-any -- only the host knows its request's type
  resolveCaller?: (request: any) => Awaitable<McpCaller | null | undefined>;
  /** Other sites whose pages may send requests, such as `"https://app.example.com"`. Default none. */
  allowedOrigins?: string[];
  /** Host names that the gateway answers to. Default any, but only loopback names on loopback. */
  allowedHosts?: string[];
  /** Issuers that the gateway's protected-resource metadata names. Default none. */
  authorizationServers?: string[];
  /** The scopes that the gateway's challenge and metadata tell a client to ask for. Default none. */
  gatewayScopes?: string[];
  /** How long a gateway call waits for its approval. Default 45 s. */
  gatewayApprovalWait?: Duration;
  /** A gateway client gets this much of a tool result's text, and a note if there was more. Default all of it. */
  gatewayMaxOutputBytes?: number;

  /** Tools written in code, which every tenant sees. Default none. */
  tools?: CodeTool[];
  /** Reads the secrets that servers name by configuration key. Default `ConfigSecretResolver`. */
  secretResolver?: SecretResolver | Type<SecretResolver>;
  /** Where the keys that customers enter are kept. Default none, so that none can be entered. */
  secretStore?:
    { folder: string } | { vault: VaultOptions } | 'database' | SecretStore | Type<SecretStore>;
  /** Servers that the host offers to its tenants. Default none. */
  connectors?: McpConnectorDefinition[];
  /** When false, tenants have only the connectors. Default true. */
  customServers?: boolean;
  /** Whether each agent may register servers for itself alone. Default false. */
  personalServers?: boolean;
  /** Asked about every call before the standing rules. Default none. */
  approvalPolicy?: ApprovalPolicy | Type<ApprovalPolicy>;
  /** Where messages send people to decide an approval. Default the console. */
  approvalUrl?: McpApprovalUrl;
  /** See, change or refuse every call, read and prompt. `before` runs in this order, and `after` in reverse. Default none. */
  interceptors?: (McpInterceptor | Type<McpInterceptor>)[];
  /** Caps on what each tenant may send, or a function that is asked for a tenant's at each call. Default none. */
  quotas?: McpQuota[] | ((tenantId: string) => Awaitable<McpQuota[] | undefined>);

  /** When false, no server is connected to and only code tools are listed. Default true. */
  enabled?: boolean;
  /** How often each server's tools are listed again. Default 5 min. */
  refreshInterval?: Duration;
  /** The deadline for connecting and listing, 1 ms to 49.7 days. Default 30 s. */
  connectionTimeout?: Duration;
  /** How long the last good list outlives failed refreshes. Default 15 min. */
  staleToolRetention?: Duration;
  /** The deadline for a call. Progress restarts it, up to ten times its length. Default 60 s. */
  toolCallTimeout?: Duration;
  /** For how long after a call the sockets to an https server are kept open. 0 is off. Default 10 min. */
  keepWarm?: Duration;
  /** A user's session with a server is closed once it has been unused for this long. Default 30 min. */
  sessionIdleTimeout?: Duration;
  /** How many users' sessions one replica keeps open with one server. Default 1,000. */
  maxUserSessionsPerServer?: number;
  /** How many users' sessions one replica keeps open with all servers. Default 10,000. */
  maxUserSessions?: number;

  /** Tools past this many are dropped, with a warning. Default 100. */
  maxToolsPerServer?: number;
  /** The most bytes of one resource that go into a model's context. Default 65,536. */
  maxResourceBytesPerResource?: number;
  /** The most bytes of all resources together that go into a model's context. Default 262,144. */
  maxResourceBytesTotal?: number;
  /** The largest message from a server, after decompression. Default 16 MiB. */
  maxResponseBytes?: number;
  /** The heap that all tenants together can make this process hold. Default 64% of the heap's limit. */
  maxMemoryBytes?: number;
  /** Calls to one server at once, per replica. Default 64. */
  maxCallsInFlightPerServer?: number;
  /** Calls that may queue for a busy server, per replica. Default 256. */
  maxQueuedCallsPerServer?: number;
  /** Calls to one server in a minute, counted per replica. Default unlimited. */
  maxCallsPerMinutePerServer?: number;
  /** One tenant's calls in a minute, counted per replica. Default unlimited. */
  maxCallsPerMinutePerTenant?: number;
  /** How many servers one tenant may register. Default 1,000. */
  maxServersPerTenant?: number;
  /** How many approvals may wait for a decision in one tenant. Default 1,000. */
  maxPendingApprovalsPerTenant?: number;

  /** How long calls and approvals are kept. Default 90 days. */
  callRetention?: Duration;
  /** How long audit entries are kept. Default for ever. */
  auditRetention?: Duration;
  /** How long the arguments and results of servers with `capturePayloads` are kept. Default 7 days. */
  payloadRetention?: Duration;

  /** The public address of this app, for OAuth callbacks. Needs `encryptionKeys`. Default none. */
  oauthCallbackBaseUri?: string;
  /**
   * Keys for all that is stored encrypted, such as OAuth grants, captured payloads and webhooks.
   * Each is 32 bytes in base64, and the first one encrypts. Default none.
   */
  encryptionKeys?: string[];
  /** Every configuration key that a tenant names starts with this. Default `"Tracon:McpSecrets:"`. */
  allowedConfigurationPrefix?: string;
  /** The tenant that owns the keys directly under the prefix. Default `"default"`. */
  defaultTenantId?: string;
  /** Hosts (with or without a port) and CIDR ranges that may be private. Default none. */
  allowedPrivateHosts?: string[];
  /** The URL of an HTTP proxy for every outgoing request. Default none. */
  proxy?: string;
  /** Hosts, domains and CIDR ranges that are reached without the proxy, written as in `NO_PROXY`. Default none. */
  noProxy?: string[];
}

/** HashiCorp Vault's key-value engine, version 2. */
export interface VaultOptions {
  /** Such as `"https://vault.example.com:8200"`. */
  url: string;
  /** Where the engine is mounted. Default `"secret"`. */
  mount?: string;
  /** Its policy must cover `mcp-catalog/*` in the mount, as `docs/secrets.md` shows. */
  token: string;
}

type Awaitable<Value> = Value | Promise<Value>;
