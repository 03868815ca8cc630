import { StateBadge } from '../ui/badge';
import { Card } from '../ui/card';
import { type Installed, TenantKeyButton } from './connector-buttons';
import { hasKeyFor } from './connector-state';

export function TenantKeyCard({ connector, server }: Installed) {
  return (
    <Card
      title="Your organisation's key"
      description="One for everyone who can use this connector."
      actions={<TenantKeyButton connector={connector} server={server} />}
    >
      {connector.tenantHeaders.map((header) => (
        <div key={header} class="row">
          <StateBadge
            look={hasKeyFor(server, header) ? ['Entered', 'success'] : ['Missing', 'danger']}
          />
          Header {header}
        </div>
      ))}
    </Card>
  );
}
