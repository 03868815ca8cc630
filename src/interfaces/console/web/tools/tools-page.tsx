import { Wrench } from 'lucide-preact';
import type { McpToolInfo } from '../../../../remote/catalog/catalog-tool';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { useApi } from '../api/queries';
import { YourQuotas } from '../quotas/quotas';
import { ownToolCount, serverOptions, useMyServers, useServers } from '../servers/server-state';
import { useCan } from '../shell/caller';
import { useFilters } from '../shell/router';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Empty, NoMatch } from '../ui/empty';
import { FilterSelect, SearchBox } from '../ui/filters';
import { formatCount, matches, plural } from '../ui/format';
import { Loaded, type Query } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { Page } from '../ui/page';
import { ToolTable, useTools } from './tool-list';

const MAX_RANKED = 100;

export function ToolsPage() {
  const { filters, bind } = useFilters();
  const { q, server } = filters;
  const can = useCan();
  const tools = useTools();
  const mine = useMyServers().data ?? [];
  const servers = useServers().data?.concat(mine);
  const ranked = useApi<McpToolInfo[]>('tools', {
    query: { q, limit: MAX_RANKED },
    enabled: !!q,
    keepPrevious: true,
  });

  /** The catalog's best matches, as an agent would get them, then all else that holds the words. */
  const found = (all: McpToolInfo[]) => {
    const best = (q && !ranked.error && ranked.data) || [];
    const listed = new Set(best.map(({ name }) => name));
    const rest = q
      ? all.filter(({ name, description }) => !listed.has(name) && matches(q, name, description))
      : all;
    return [...best, ...rest].filter((tool) => !server || tool.server === server);
  };
  const none = (
    <Empty
      icon={Wrench}
      title="No tools yet"
      actions={servers && <Button href="#/servers">Go to the servers</Button>}
    >
      A server's tools appear here as soon as it is ready.
    </Empty>
  );
  const count = tools.data?.length;
  const sources = serverOptions(tools.data?.flatMap((tool) => tool.server ?? []));
  return (
    <Page
      title="Tools"
      description={tools.data?.length ? summaryOf(tools.data, servers) : 'What agents can call.'}
    >
      <div class="filters">
        <SearchBox label="Search tools" {...bind('q')} />
        <FilterSelect label="Server" options={sources} {...bind('server')} />
      </div>
      <Card flush>
        <Loaded query={tools}>
          {(all) =>
            q && count ? (
              <Found tools={found(all)} search={ranked} />
            ) : (
              <ToolTable tools={found(all)} empty={count ? <NoMatch /> : none} />
            )
          }
        </Loaded>
      </Card>
      {can('agent') && !can('operator') && <YourQuotas />}
    </Page>
  );
}

/** Only the search's own answer can say that nothing matches. */
function Found(props: {
  tools: McpToolInfo[];
  search: Query<unknown> & { isPlaceholderData: boolean };
}) {
  const { data, error, refetch, isPlaceholderData } = props.search;
  const answer = { data: isPlaceholderData || error ? undefined : data, error, refetch };
  return (
    <>
      {error && props.tools.length > 0 && (
        <Notice tone="warning" title="The search failed. These tools hold your very words">
          {error.message}
        </Notice>
      )}
      <ToolTable tools={props.tools} empty={<Loaded query={answer}>{() => <NoMatch />}</Loaded>} />
    </>
  );
}

/** Says where the tools come from whenever there are more than the Servers page counts. */
function summaryOf(tools: McpToolInfo[], servers?: McpServer[]): string {
  const total = `${plural(tools.length, 'tool')} that agents can call`;
  const own = servers ? ownToolCount(servers) : tools.length;
  const inCode = tools.filter(({ server }) => server === null).length;
  const added = tools.length - own - inCode;
  if (own >= tools.length || added < 0) return `${total}.`;
  const parts = [
    own > 0 && `${formatCount(own)} from servers`,
    added > 0 && `${formatCount(added)} added to read their resources`,
    inCode > 0 && `${formatCount(inCode)} in code`,
  ];
  return `${total}: ${parts.filter(Boolean).join(', ')}.`;
}
