import type { McpSecretStatus, McpServer } from '../../../../registry/servers/server-definition';
import { useApi } from '../api/queries';
import { Card } from '../ui/card';
import { Loaded } from '../ui/loaded';
import { Secret } from './secret';

export function SecretsCard({ server }: { server: McpServer }) {
  const secrets = useApi<McpSecretStatus[]>(`mcp-servers/${server.name}/secrets`);
  if (secrets.data?.length === 0) return null;
  return (
    <Card title="Secrets" description="The keys that this server needs. No value is ever shown.">
      <Loaded query={secrets}>
        {(all) =>
          all.map((secret) => <Secret key={secret.field} secret={secret} server={server} />)
        }
      </Loaded>
    </Card>
  );
}
