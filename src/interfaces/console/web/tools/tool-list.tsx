import { Wrench } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import type { McpToolInfo } from '../../../../remote/catalog/catalog-tool';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { useApi } from '../api/queries';
import { ServerLink } from '../servers/server-link';
import { Badge } from '../ui/badge';
import { Card } from '../ui/card';
import { Empty } from '../ui/empty';
import { Loaded } from '../ui/loaded';
import { type Column, LongTable } from '../ui/table';

/** Long enough to go from the list to a tool and back without loading thousands of tools again. */
const FRESH_FOR = 30_000;

export const useTools = () =>
  useApi<McpToolInfo[]>('tools', { query: { includeAppOnly: 'true' }, staleTime: FRESH_FOR });

export function ToolBadges({ tool }: { tool: McpToolInfo }) {
  return (
    <>
      {tool.annotations?.readOnlyHint === true && <Badge>Says read-only</Badge>}
      {tool.annotations?.destructiveHint === true && <Badge tone="danger">Says destructive</Badge>}
      {tool.requiresApproval && <Badge tone="info">Needs approval</Badge>}
    </>
  );
}

const TOOL: Column<McpToolInfo> = {
  title: 'Tool',
  kind: 'main',
  cell: (tool) => (
    <>
      <div class="row">
        <a class="name" href={`#/tools/${tool.name}`}>
          {tool.name}
        </a>
        <ToolBadges tool={tool} />
      </div>
      <p class="muted small clamp">{tool.description}</p>
    </>
  ),
};

const SERVER: Column<McpToolInfo> = {
  title: 'Server',
  cell: ({ server }) => (server ? <ServerLink class="name" name={server} /> : 'In code'),
};

const keyOf = ({ name }: McpToolInfo) => name;

export function ToolTable({ tools, empty }: { tools: McpToolInfo[]; empty: ComponentChildren }) {
  return <LongTable columns={[TOOL, SERVER]} rows={tools} keyOf={keyOf} empty={empty} />;
}

/** The server's own tools, and in a second table the `read_resource` that the catalog adds. */
export function ServerTools({ server: { name, status } }: { server: McpServer }) {
  const tools = useTools();
  const all = tools.data?.filter(({ server }) => server === name) ?? [];
  // The count tells the catalog's read_resource from one that the server has itself.
  const added =
    all.length > status.toolCount
      ? all.filter(({ originalName }) => originalName === 'read_resource')
      : [];
  const own = all.filter((tool) => !added.includes(tool));
  const none = (
    <Empty icon={Wrench} title="No tools">
      They appear once the server is ready, if its policy allows them.
    </Empty>
  );
  return (
    <>
      <Card flush>
        <Loaded query={tools}>
          {() => <LongTable columns={[TOOL]} rows={own} keyOf={keyOf} empty={none} />}
        </Loaded>
      </Card>
      {added.length > 0 && (
        <Card title="Added by the catalog" flush>
          <LongTable columns={[TOOL]} rows={added} keyOf={keyOf} />
        </Card>
      )}
    </>
  );
}
