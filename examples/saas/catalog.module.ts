import { type McpCaller, type McpConnectorDefinition, McpModule } from 'nestjs-mcp-catalog';

export const connectors: McpConnectorDefinition[] = [
  {
    name: 'product',
    endpoint: 'https://mcp.example.com/mcp',
    installed: true,
    requiresApproval: false,
    headerConfigurationKeys: { Authorization: 'Tracon:McpConnectors:product:Token' },
    identityHeaders: { 'X-Org': 'tenantId', 'X-User': 'userId' },
  },
  {
    name: 'crm',
    endpoint: 'https://crm.example.com/mcp',
    tenantHeaders: ['X-Api-Key'],
    approvers: 'Requester',
  },
  { name: 'wiki', endpoint: 'https://wiki.example.com/mcp', oauthEnabled: true },
];

/** A request that has passed `JwtGuard`. */
export interface SignedIn {
  user: { sub: string; org: string; isOwner?: boolean; teams?: string[] };
}

export const callerOf = ({ user }: SignedIn): McpCaller => ({
  tenantId: user.org,
  userId: user.sub,
  role: user.isOwner ? 'admin' : 'agent',
  groups: user.teams,
});

export const CatalogModule = McpModule.forRoot({
  database: { url: process.env.DATABASE_URL },
  connectors,
  secretStore: 'database',
  oauthCallbackBaseUri: process.env.PUBLIC_URL,
  resolveCaller: callerOf,
});
