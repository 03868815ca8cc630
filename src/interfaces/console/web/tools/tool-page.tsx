import { Wrench } from 'lucide-preact';
import { useRef } from 'preact/hooks';
import type { McpToolInfo } from '../../../../remote/catalog/catalog-tool';
import { ServerLink } from '../servers/server-link';
import { useCan } from '../shell/caller';
import { Card } from '../ui/card';
import { Disclosure } from '../ui/disclosure';
import { Empty } from '../ui/empty';
import { ExactText, JsonBlock } from '../ui/exact-text';
import { Facts } from '../ui/facts';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { Page } from '../ui/page';
import { useOpenCall } from './open-calls';
import { ToolBadges, useTools } from './tool-list';
import { TryTool, type TryToolProps } from './try-tool';

const WHY_MISSING = 'Its server may be away or disabled, or the tool may be blocked or held back.';

export function ToolPage({ name }: { name: string }) {
  const tools = useTools();
  const listed = tools.data?.find((candidate) => candidate.name === name);
  const open = useOpenCall(name);
  // The form and its call stay while the tool changes, or leaves the catalog.
  const seen = useRef<{ first?: McpToolInfo; last?: McpToolInfo }>({}).current;
  seen.first ??= open.tool ?? listed;
  const tool = (seen.last = listed ?? seen.last ?? open.tool);
  const notice = !listed ? (
    <Notice tone="warning" title="This tool has left the catalog">
      {WHY_MISSING}
    </Notice>
  ) : (
    listed.version !== seen.first?.version && (
      <Notice tone="warning" title="This tool has just changed">
        Read its definition again before you run it.
      </Notice>
    )
  );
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
            <Tool tool={tool} open={open} notice={notice} />
          ) : (
            <Empty icon={Wrench} title="This tool is not in the catalog">
              {WHY_MISSING}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Tool(props: TryToolProps) {
  const definition = <Definition tool={props.tool} />;
  if (useCan()('agent')) return <TryTool {...props}>{definition}</TryTool>;
  return (
    <>
      {props.notice}
      {definition}
    </>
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
