import { Quotas } from '../quotas/quotas';
import { Page } from '../ui/page';
import { Tabs } from '../ui/tabs';
import { Webhooks } from '../webhooks/webhooks';
import { AuditTrail } from './audit-trail';
import { CallLog } from './call-log';
import { Usage } from './usage';

export function ActivityPage({ tab }: { tab?: string }) {
  return (
    <Page title="Activity" description="What agents called, how it went, and who changed what.">
      <Tabs
        base="#/activity"
        current={tab}
        tabs={[
          { id: '', label: 'Usage', content: <Usage /> },
          { id: 'calls', label: 'Calls', content: <CallLog /> },
          { id: 'quotas', label: 'Quotas', content: <Quotas /> },
          { id: 'audit', label: 'Audit trail', role: 'admin', content: <AuditTrail /> },
          { id: 'webhooks', label: 'Webhooks', role: 'admin', content: <Webhooks /> },
        ]}
      />
    </Page>
  );
}
