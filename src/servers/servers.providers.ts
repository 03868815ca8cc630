import { McpServerRepository } from './mcp-server.repository';
import { McpServersService } from './mcp-servers.service';
import { SecretChanges } from './secret-changes';
import { ServerCredentials } from './server-credentials';
import { ServerHooks } from './server-hooks';
import { ServerRules } from './server-rules';
import { ServerWriter } from './server-writer';

export const serverProviders = [
  McpServerRepository,
  McpServersService,
  SecretChanges,
  ServerCredentials,
  ServerHooks,
  ServerRules,
  ServerWriter,
];
