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

export const callerOf = ({ user }): McpCaller => ({
  tenantId: user.org,
  userId: user.sub,
  role: user.isOwner ? 'admin' : 'agent',
  groups: user.teams,
});

export const CatalogModule = McpModule.forRoot({
  database: { url: process.env.DATABASE_URL },
  connectors,
  secretStore: 'database',
  encryptionKeys: process.env.ENCRYPTION_KEYS?.split(','),
  oauthCallbackBaseUri: process.env.PUBLIC_URL,
  resolveCaller: callerOf,
});
