import { Layers, Plus } from 'lucide-preact';
import { useState } from 'preact/hooks';
import type { McpToolset } from '../../../../calls/restrictions/toolset';
import { moduleUrl } from '../api/client';
import { useApi } from '../api/queries';
import { useCan } from '../shell/caller';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Copyable } from '../ui/copyable';
import { Empty } from '../ui/empty';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { useParts } from '../ui/table';
import { ToolsetCard } from './toolset-card';
import { ToolsetDialog } from './toolset-dialog';

export function ToolsetsPage() {
  const toolsets = useApi<McpToolset[]>('toolsets');
  const { shown, more } = useParts(toolsets.data ?? []);
  const [editing, setEditing] = useState<{ stored?: McpToolset }>();
  /** If they deleted it, the dialog offers a new one. */
  const reload = async () => {
    const { data } = await toolsets.refetch();
    setEditing({ stored: data?.find(({ name }) => name === editing?.stored?.name) });
  };
  const add = useCan()('admin') && (
    <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
      New toolset
    </Button>
  );
  return (
    <Page
      title="Toolsets"
      description="Give each agent only the tools it needs. Each toolset has its own MCP address."
      actions={add}
    >
      <Card
        title="The whole catalog"
        description="Point any MCP client here for every tool that its key may use."
        actions={<Copyable text={moduleUrl('gateway').href} label="gateway URL" />}
        flush
      />
      <Loaded query={toolsets}>
        {({ length }) =>
          length > 0 ? (
            <>
              {shown.map((stored) => (
                <ToolsetCard
                  key={stored.name}
                  toolset={stored}
                  onEdit={() => setEditing({ stored })}
                />
              ))}
              {more}
            </>
          ) : (
            <Card flush>
              <Empty icon={Layers} title="No toolsets yet">
                A toolset names some tools, such as github_get_*, and resources for the agent's
                context.
              </Empty>
            </Card>
          )
        }
      </Loaded>
      {editing && (
        <ToolsetDialog
          key={editing.stored?.version}
          {...editing}
          onReload={() => void reload()}
          onClose={() => setEditing(undefined)}
        />
      )}
    </Page>
  );
}
