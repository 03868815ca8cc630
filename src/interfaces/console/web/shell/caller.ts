import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { McpCaller, McpRole } from '../../../../core/common/caller';

const RANK: Record<McpRole, number> = { reader: 0, agent: 1, operator: 2, admin: 3 };

export const CallerContext = createContext<McpCaller>({ tenantId: '', userId: '', role: 'reader' });

export const useCaller = () => useContext(CallerContext);

/** Only decides what to show. The API checks every request itself. */
export function useCan(): (role: McpRole) => boolean {
  const caller = useCaller();
  const rank = Math.min(RANK[caller.role], caller.toolset ? RANK.agent : Infinity);
  return (role) => rank >= RANK[role];
}

/** The API shows a caller that is confined to a toolset no servers. */
export const useSeesServers = () => useCaller().toolset === undefined;
