import { hash } from 'node:crypto';
import type { McpIdentityHeaders } from '../../core/options/connector';
import {
  type McpEnteredKeys,
  type McpServerDefinition,
  type McpServerInput,
  takesSignIn,
} from '../servers/server-definition';
import type { Server } from '../servers/server.entity';

// The options are declared before a server's definition is, so its fields are added here.
export type { McpConnectorDefinition, McpIdentityHeaders } from '../../core/options/connector';
declare module '../../core/options/connector' {
  interface McpConnectorDefinition extends Omit<McpServerInput, keyof McpEnteredKeys> {}
}

/** One entry of the `connectors` option, once it is checked. */
export interface Connector {
  name: string;
  title: string;
  installed: boolean;
  tenantHeaders: string[];
  identityHeaders: McpIdentityHeaders | undefined;
  definition: McpServerDefinition;
  /** A hash of the whole connector. */
  revision: string;
  /** A hash of the fields that say how it is reached. */
  reach: string;
  /** When this process started, in milliseconds. */
  deployedAt: number;
  /** The server that is listed for all tenants, if they all reach the connector in the same way. */
  sharedCopy: Server | undefined;
}

/** Whether nothing can be listed until a tenant or a user has signed in or entered a key. */
export function needsTenantsCredentials({
  definition,
  tenantHeaders,
}: Pick<Connector, 'definition' | 'tenantHeaders'>): boolean {
  return takesSignIn(definition) || definition.userHeaders.length > 0 || tenantHeaders.length > 0;
}

/** A UUID derived from `parts`, so that replicas agree on the id of something that has no row. */
export function idFrom(...parts: string[]): string {
  const hex = hash('sha256', JSON.stringify(parts));
  return hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}
