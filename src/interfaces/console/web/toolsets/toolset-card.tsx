import { Pencil } from 'lucide-preact';
import type { McpToolset } from '../../../../calls/restrictions/toolset';
import { ifMatch, path, request } from '../api/client';
import { useAction } from '../api/queries';
import { useCan } from '../shell/caller';
import { useFeatures } from '../shell/features';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Chips } from '../ui/chips';
import { DeleteButton } from '../ui/confirm-button';
import { Copyable } from '../ui/copyable';
import { Facts } from '../ui/facts';
import { ConnectClientButton, gatewayUrl } from './client-setup';
import { PatternMatches } from './pattern-matches';

export function ToolsetCard({ toolset, onEdit }: { toolset: McpToolset; onEdit: () => void }) {
  const { name, description, tools, mcpResourceUris } = toolset;
  const route = path`toolsets/${name}`;
  const remove = useAction(
    (seen: McpToolset) => request('DELETE', route, { headers: ifMatch(seen) }),
    { changes: ['toolsets', 'api-keys'] },
  );
  const { apiKeys } = useFeatures();
  const actions = useCan()('admin') && (
    <>
      <DeleteButton name={name} busy={remove.isPending} onConfirm={() => remove.mutate(toolset)}>
        Its address stops working, and whoever is confined to it loses all tools.
        {apiKeys && ' The API keys that are confined to it are revoked for good.'}
      </DeleteButton>
      <Button icon={Pencil} onClick={onEdit}>
        Edit
      </Button>
    </>
  );
  return (
    <Card title={name} description={description} actions={actions}>
      <Facts
        facts={{
          'Gateway URL': (
            <div class="row">
              <Copyable text={gatewayUrl(name)} label={`gateway URL of ${name}`} />
              <ConnectClientButton toolset={name} />
            </div>
          ),
          Tools: tools.length > 0 ? <PatternMatches patterns={tools} /> : 'None',
          Resources: mcpResourceUris.length > 0 && <Chips items={mcpResourceUris} />,
        }}
      />
    </Card>
  );
}
