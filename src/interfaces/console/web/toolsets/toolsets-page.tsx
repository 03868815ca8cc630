import { Layers, Plus } from 'lucide-preact';
import type { McpToolset } from '../../../../calls/restrictions/toolset';
import { useApi } from '../api/queries';
import { useCan } from '../shell/caller';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Copyable } from '../ui/copyable';
import { useEditing } from '../ui/editing';
import { Empty } from '../ui/empty';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { useParts } from '../ui/table';
import { ConnectClientButton, gatewayUrl } from './client-setup';
import { ToolsetCard } from './toolset-card';
import { ToolsetDialog } from './toolset-dialog';

export function ToolsetsPage() {
  const toolsets = useApi<McpToolset[]>('toolsets');
  const { shown, more } = useParts(toolsets.data ?? []);
  const { form, edit } = useEditing(toolsets.data);
  const add = useCan()('admin') && (
    <Button variant="primary" icon={Plus} onClick={() => edit()}>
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
        actions={
          <>
            <Copyable text={gatewayUrl()} label="gateway URL" />
            <ConnectClientButton />
          </>
        }
        flush
      />
      <Loaded query={toolsets}>
        {({ length }) =>
          length > 0 ? (
            <>
              {shown.map((stored) => (
                <ToolsetCard key={stored.name} toolset={stored} onEdit={() => edit(stored.name)} />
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
      {form && <ToolsetDialog {...form} names={toolsets.data?.map(({ name }) => name) ?? []} />}
    </Page>
  );
}
