import {
  Activity,
  Blocks,
  House,
  KeyRound,
  Layers,
  type LucideIcon,
  Server,
  ShieldCheck,
  Wrench,
} from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import type { McpRole } from '../../../../core/common/caller';
import type { McpFeatures } from '../../../../core/http/features.controller';
import { ActivityPage } from '../activity/activity-page';
import { CallPage } from '../activity/call-page';
import { ApiKeysPage } from '../api-keys/api-keys-page';
import { ApprovalsPage } from '../approvals/approvals-page';
import { ConnectorsPage } from '../connectors/connectors-page';
import { ImportPage } from '../import/import-page';
import { HomePage } from '../personal/home-page';
import { MyServersPage } from '../personal/my-servers-page';
import { PersonalServersPage } from '../personal/personal-servers-page';
import { AddServerPage, EditServerPage } from '../servers/server-form-pages';
import { ServerPage } from '../servers/server-page';
import { PERSONAL, SHARED } from '../servers/server-routes';
import { ServersPage } from '../servers/servers-page';
import { ToolPage } from '../tools/tool-page';
import { ToolsPage } from '../tools/tools-page';
import { ToolsetsPage } from '../toolsets/toolsets-page';
import { useCaller, useCan, useSeesServers } from './caller';
import { useFeatures } from './features';
import { useRoute } from './router';

interface Section {
  label: string;
  icon: LucideIcon;
}

interface Route {
  section: keyof typeof SECTIONS;
  role: McpRole;
  feature?: keyof McpFeatures;
  /** Takes the segments of the address after the first. */
  page: (...segments: (string | undefined)[]) => ComponentChildren;
}

const SECTIONS = {
  home: { label: 'Home', icon: House },
  connectors: { label: 'Connectors', icon: Blocks },
  servers: { label: 'Servers', icon: Server },
  tools: { label: 'Tools', icon: Wrench },
  toolsets: { label: 'Toolsets', icon: Layers },
  approvals: { label: 'Approvals', icon: ShieldCheck },
  activity: { label: 'Activity', icon: Activity },
  'api-keys': { label: 'API keys', icon: KeyRound },
} satisfies Record<string, Section>;

const OUTSIDE_TOOLSETS = ['home', 'connectors', 'servers', 'approvals'];
const OWN_SERVERS = { section: 'servers', role: 'agent', feature: 'personalServers' } as const;

/** By the first segment of the address. */
const ROUTES = new Map<string, Route>(
  Object.entries({
    home: { section: 'home', role: 'reader', page: () => <HomePage /> },
    connectors: {
      section: 'connectors',
      role: 'reader',
      feature: 'connectors',
      page: () => <ConnectorsPage />,
    },
    servers: {
      section: 'servers',
      role: 'reader',
      page: (name, tab) =>
        name ? <ServerPage key={name} kind={SHARED} name={name} tab={tab} /> : <ServersPage />,
    },
    'add-server': {
      section: 'servers',
      role: 'admin',
      feature: 'customServers',
      page: () => <AddServerPage kind={SHARED} />,
    },
    'edit-server': {
      section: 'servers',
      role: 'admin',
      page: (name = '') => <EditServerPage key={name} kind={SHARED} name={name} />,
    },
    import: {
      section: 'servers',
      role: 'admin',
      feature: 'customServers',
      page: () => <ImportPage />,
    },
    'my-servers': {
      ...OWN_SERVERS,
      page: (name, tab) =>
        name ? <ServerPage key={name} kind={PERSONAL} name={name} tab={tab} /> : <MyServersPage />,
    },
    'add-my-server': { ...OWN_SERVERS, page: () => <AddServerPage kind={PERSONAL} /> },
    'edit-my-server': {
      ...OWN_SERVERS,
      page: (name = '') => <EditServerPage key={name} kind={PERSONAL} name={name} />,
    },
    'personal-servers': { ...OWN_SERVERS, role: 'admin', page: () => <PersonalServersPage /> },
    tools: {
      section: 'tools',
      role: 'reader',
      page: (name) => (name ? <ToolPage key={name} name={name} /> : <ToolsPage />),
    },
    toolsets: { section: 'toolsets', role: 'reader', page: () => <ToolsetsPage /> },
    'api-keys': {
      section: 'api-keys',
      role: 'admin',
      feature: 'apiKeys',
      page: () => <ApiKeysPage />,
    },
    approvals: {
      section: 'approvals',
      role: 'agent',
      page: (tab) => <ApprovalsPage tab={tab} />,
    },
    activity: {
      section: 'activity',
      role: 'operator',
      page: (tab, id) =>
        tab === 'calls' && id ? <CallPage key={id} id={id} /> : <ActivityPage tab={tab} />,
    },
  } satisfies Record<string, Route>),
);

/** The page at the address, the one to start on, the sections to offer, and why the caller may not open a page. */
export function usePages() {
  const { role } = useCaller();
  const can = useCan();
  const seesServers = useSeesServers();
  const features = useFeatures();
  const hasOnlyGallery = features.connectors && !features.customServers;
  const adminHome = hasOnlyGallery ? 'connectors' : 'servers';
  const home = !seesServers ? 'tools' : can('admin') ? adminHome : 'home';
  const [id = home, ...rest] = useRoute().segments;
  const refusalOf = (page: string): [title: string, reason: string] | undefined => {
    const route = ROUTES.get(page);
    if (!route) return undefined;
    if (route.feature && !features[route.feature]) {
      return ['This page is switched off', 'This application does not offer it.'];
    }
    if (!seesServers && (OUTSIDE_TOOLSETS.includes(route.section) || !can(route.role))) {
      return ['This page is outside your toolset', 'Your sign-in is confined to one toolset.'];
    }
    if (can(route.role)) return undefined;
    return [`This page needs the ${route.role} role`, `You are signed in as ${role}.`];
  };
  const sections = Object.entries(SECTIONS).filter(
    ([it]) => !refusalOf(it) && (it !== 'home' || it === home),
  );
  return { id, rest, route: ROUTES.get(id), home, refusalOf, sections };
}
