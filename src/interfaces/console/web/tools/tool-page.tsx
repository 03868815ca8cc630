import { Wrench } from 'lucide-preact';
import type { McpToolInfo } from '../../../../remote/catalog/catalog-tool';
import { ServerLink } from '../servers/server-link';
import { useCan } from '../shell/caller';
import { Card } from '../ui/card';
import { Disclosure } from '../ui/disclosure';
import { Empty } from '../ui/empty';
import { ExactText, JsonBlock } from '../ui/exact-text';
import { Facts } from '../ui/facts';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { ToolBadges, useTools } from './tool-list';
import { TryTool } from './try-tool';

export function ToolPage({ name }: { name: string }) {
  const tools = useTools();
  const tool = tools.data?.find((candidate) => candidate.name === name);
  return (
    <Page
      title={name}
      back={['Tools', '#/tools']}
      badge={tool && <ToolBadges tool={tool} />}
      description={tool?.title}
    >
      <Loaded query={tools}>
        {() =>
          tool ? (
            <Tool tool={tool} />
          ) : (
            <Empty icon={Wrench} title="This tool is not in the catalog">
              Its server may be away or disabled, or the tool may be blocked or held back.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Tool({ tool }: { tool: McpToolInfo }) {
  const definition = <Definition tool={tool} />;
  if (!useCan()('agent')) return definition;
  return (
    <TryTool key={tool.version} tool={tool}>
      {definition}
    </TryTool>
  );
}

function Definition({ tool }: { tool: McpToolInfo }) {
  const { name, server, description, inputSchema, outputSchema } = tool;
  const can = useCan();
  return (
    <Card title="Definition">
      {description && (
        <p class="prose">
          <ExactText text={description} />
        </p>
      )}
      <Facts
        facts={{
          Server: server ? <ServerLink name={server} /> : 'None: it is defined in code',
          'Its own name': server && <code>{tool.originalName}</code>,
          'Offered to': tool.appOnly && "Its server's app, and no model",
          Activity: can('operator') && <a href={`#/activity/calls?tool=${name}`}>See its calls</a>,
        }}
      />
      <div class="stack tight">
        <h3>Input schema</h3>
        <JsonBlock value={inputSchema} />
      </div>
      {outputSchema && (
        <Disclosure label="Output schema">
          <JsonBlock value={outputSchema} />
        </Disclosure>
      )}
    </Card>
  );
}
