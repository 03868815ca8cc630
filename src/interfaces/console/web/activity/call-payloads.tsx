import type { McpCallDetails } from '../../../../calls/log/call-record';
import { useCan } from '../shell/caller';
import { Card } from '../ui/card';
import { CodeBlock, JsonBlock } from '../ui/exact-text';
import { Notice } from '../ui/notice';

const EXPIRED = 'Expired. This was captured, but is older than the application keeps payloads.';
const NOT_CAPTURED = 'Not captured. A server keeps this only while its capture is turned on.';

function whyNoArguments({ outcome, payloadsExpired }: McpCallDetails): string {
  if (payloadsExpired) return EXPIRED;
  const wasNotSent = outcome === 'refused' || outcome === 'denied';
  return wasNotSent ? 'Not captured, since nothing was sent.' : NOT_CAPTURED;
}

function whyNoResult({ outcome, payloadsExpired }: McpCallDetails): string {
  if (outcome === 'running') return 'There is no result yet.';
  if (outcome === 'withheld') return 'The result was withheld, so it was not captured.';
  if (outcome !== 'ok' && outcome !== 'tool_error') return 'No result was recorded.';
  return payloadsExpired ? EXPIRED : NOT_CAPTURED;
}

export function CallPayloads({ call }: { call: McpCallDetails }) {
  if (!useCan()('admin')) {
    return (
      <Notice tone="neutral">
        Only an admin can see a call's arguments and result, if they were captured.
      </Notice>
    );
  }
  return (
    <>
      <Payload
        title="Arguments"
        description="As they were sent."
        value={call.arguments}
        isCut={call.argumentsTruncated}
        whyMissing={whyNoArguments(call)}
      />
      <Payload
        title="Result"
        description="As it was delivered."
        value={call.result}
        isCut={call.resultTruncated}
        whyMissing={whyNoResult(call)}
      />
    </>
  );
}

interface PayloadProps {
  title: string;
  description: string;
  /** If it was cut, the start of its JSON as text. */
  value: unknown;
  isCut?: boolean;
  whyMissing: string;
}

function Payload({ title, description, value, isCut, whyMissing }: PayloadProps) {
  if (value === undefined) {
    return (
      <Card title={title}>
        <p class="muted">{whyMissing}</p>
      </Card>
    );
  }
  return (
    <Card title={title} description={`${description} The audit trail records that you looked.`}>
      {isCut && <Notice tone="warning">Cut at 64 KiB. The rest was not kept.</Notice>}
      {isCut ? <CodeBlock text={value as string} exact /> : <JsonBlock value={value} exact />}
    </Card>
  );
}
