import type { McpSecretStatus } from '../../../../registry/servers/server-definition';
import { useApi } from '../api/queries';
import { StateBadge } from '../ui/badge';
import { Card } from '../ui/card';
import { Copyable } from '../ui/copyable';
import { sentence } from '../ui/format';
import { Loaded } from '../ui/loaded';

export function SecretsCard({ name }: { name: string }) {
  const secrets = useApi<McpSecretStatus[]>(`mcp-servers/${name}/secrets`);
  if (secrets.data?.length === 0) return null;
  return (
    <Card
      title="Secrets"
      description="Read from your configuration, and never stored or shown here."
    >
      <Loaded query={secrets}>
        {(all) => all.map((secret) => <Secret key={secret.field} secret={secret} />)}
      </Loaded>
    </Card>
  );
}

export function Secret({ secret }: { secret: McpSecretStatus & { hint?: string } }) {
  const { key, variable, resolved, hint } = secret;
  return (
    <div class="stack tight">
      <div class="row">
        <StateBadge look={resolved ? ['Set', 'success'] : ['Missing', 'danger']} />
        <code>{key}</code>
      </div>
      {!resolved && variable && (
        <div class="row small muted">
          Set the environment variable
          <Copyable text={variable} label="variable name" />
          {hint && sentence(`its value is ${hint}`)}
        </div>
      )}
    </div>
  );
}
