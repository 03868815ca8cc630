import type { McpCaller } from '../common/caller';

/** Header names with the field of the caller that each carries, or a function that makes the headers. */
export type McpIdentityHeaders =
  | Record<string, 'tenantId' | 'userId' | 'role' | 'groups'>
  | ((caller: McpCaller) => IdentityValues | Promise<IdentityValues>);

type IdentityValues = Record<string, string | undefined>;

/** A server that the host offers to its tenants. It also takes every field of a server's definition. */
export interface McpConnectorDefinition {
  /** The name of the server in each tenant, and so the prefix of its tools. */
  name: string;
  /** What the gallery calls it. Default the name. */
  title?: string;
  endpoint: string;
  /** Whether every tenant has it without installing it. Default false. */
  installed?: boolean;
  /** The headers that an installing admin must supply in `secretHeaders`. Default none. */
  tenantHeaders?: string[];
  /** Tells the server who is calling. Default none. */
  identityHeaders?: McpIdentityHeaders;
}
