import { useQuery } from '@tanstack/preact-query';
import { useEffect } from 'preact/hooks';
import type { McpCallDetails, McpCallRecord } from '../../../../calls/log/call-record';
import { path, queryString, request } from '../api/client';
import { useList } from '../api/queries';
import { useFilters } from '../shell/router';
import { StateBadge } from '../ui/badge';
import { Card } from '../ui/card';
import { CodeBlock, ExactText } from '../ui/exact-text';
import { Facts } from '../ui/facts';
import { formatBytes, formatDuration } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { Page } from '../ui/page';
import { Timestamp } from '../ui/time';
import { KINDS, MEANINGS, OUTCOMES, nameOf } from './call-looks';
import { CallPayloads } from './call-payloads';

/**
 * Each request for a captured call is an entry in the audit trail. So the call is fetched once, and
 * again when it ends. Its end is seen in the list of running calls, which is not audited.
 */
function useCall(id: string) {
  const call = useQuery({
    queryKey: ['call', id],
    queryFn: ({ signal }) => request<McpCallDetails>('GET', path`calls/${id}`, { signal }),
    staleTime: Infinity,
    gcTime: 0,
  });
  const { outcome, userId, tool } = call.data ?? {};
  const running = useList<McpCallRecord>('calls', {
    query: { outcome: 'running', userId, tool },
    enabled: outcome === 'running',
  });
  const hasEnded =
    outcome === 'running' &&
    running.isFetchedAfterMount &&
    !running.data?.items.some((other) => other.id === id);
  useEffect(() => void (hasEnded && call.refetch()), [hasEnded]);
  return call;
}

export function CallPage({ id }: { id: string }) {
  const call = useCall(id);
  const { filters } = useFilters();
  return (
    <Page
      narrow
      title={call.data ? KINDS[call.data.kind] : 'Call'}
      badge={call.data && <StateBadge look={OUTCOMES[call.data.outcome]} />}
      description={call.data && MEANINGS[call.data.outcome]}
      back={['Calls', `#/activity/calls${queryString(filters)}`]}
    >
      <Loaded query={call}>
        {(data) => (
          <>
            {data.warning && <Notice tone="warning">{data.warning}</Notice>}
            {(data.errorCode || data.errorMessage) && (
              <Card title="What went wrong" description={data.errorCode}>
                <CodeBlock text={data.errorMessage ?? 'No message was recorded.'} />
              </Card>
            )}
            <Details call={data} />
            <CallPayloads call={data} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

/** A link to all the calls that have this value. */
const callsLink = (filter: string, value?: string | null) =>
  value && (
    <a href={`#/activity/calls${queryString({ [filter]: value })}`}>
      <ExactText text={value} />
    </a>
  );

function Details({ call }: { call: McpCallRecord }) {
  const { context, client } = call;
  const labels = {
    Agent: callsLink('agentId', context.agentId),
    Run: callsLink('runId', context.runId),
    'Tool call ID': callsLink('toolCallId', context.toolCallId),
    Client: client && <ExactText text={client} />,
  };
  return (
    <>
      <Card title="Details">
        <Facts
          facts={{
            Name: callsLink('tool', call.tool) || nameOf(call),
            Server: callsLink('server', call.server),
            User: callsLink('userId', call.userId),
            Started: <Timestamp at={call.startedAt} />,
            Took: call.durationMs !== null && formatDuration(call.durationMs),
            Request: formatBytes(call.requestBytes),
            Response: call.responseBytes !== null && formatBytes(call.responseBytes),
            Approval: call.approvalId && <code>{call.approvalId}</code>,
            ID: <code>{call.id}</code>,
          }}
        />
      </Card>
      {Object.values(labels).some(Boolean) && (
        <Card title="Context" description="The caller chose these labels. Nobody has checked them.">
          <Facts facts={labels} />
        </Card>
      )}
    </>
  );
}
