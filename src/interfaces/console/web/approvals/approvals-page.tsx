import { Page } from '../ui/page';
import { Tabs } from '../ui/tabs';
import { ApprovalHistory } from './approval-history';
import { useHeldTools } from './held-tools';
import { Inbox, usePendingApprovals } from './inbox';
import { Rules } from './rules';
import { ToolChanges } from './tool-changes';

export function ApprovalsPage({ tab }: { tab?: string }) {
  const { items = [], hasMore } = usePendingApprovals().data ?? {};
  const waiting = hasMore ? `${items.length}+` : items.length;
  const held = useHeldTools();
  return (
    <Page title="Approvals" description="Decide what agents may do before anything is sent.">
      <Tabs
        base="#/approvals"
        current={tab}
        tabs={[
          { id: '', label: 'Inbox', count: waiting, content: <Inbox /> },
          {
            id: 'changes',
            label: 'Changed tools',
            role: 'admin',
            count: held.data?.length,
            content: <ToolChanges held={held} />,
          },
          { id: 'rules', label: 'Rules', role: 'operator', content: <Rules /> },
          { id: 'history', label: 'History', content: <ApprovalHistory /> },
        ]}
      />
    </Page>
  );
}
