import { Pencil } from 'lucide-preact';
import type { McpToolset } from '../../../../calls/restrictions/toolset';
import { ifMatch, moduleUrl, path, request } from '../api/client';
import { useAction } from '../api/queries';
import { useCan } from '../shell/caller';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Chips } from '../ui/chips';
import { DeleteButton } from '../ui/confirm-button';
import { Copyable } from '../ui/copyable';
import { Facts } from '../ui/facts';

export function ToolsetCard({ toolset, onEdit }: { toolset: McpToolset; onEdit: () => void }) {
  const { name, description, tools, mcpResourceUris } = toolset;
  const route = path`toolsets/${name}`;
  const remove = useAction(() => request('DELETE', route, { headers: ifMatch(toolset) }), {
    changes: ['toolsets'],
  });
  const actions = useCan()('admin') && (
    <>
      <DeleteButton name={name} busy={remove.isPending} onConfirm={() => remove.mutate()}>
        Its address stops working, and so do the keys that are confined to it.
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
            <Copyable text={moduleUrl(`gateway/${route}`).href} label={`gateway URL of ${name}`} />
          ),
          Tools: tools.length > 0 ? <Chips items={tools} /> : 'None',
          Resources: mcpResourceUris.length > 0 && <Chips items={mcpResourceUris} />,
        }}
      />
    </Card>
  );
}
