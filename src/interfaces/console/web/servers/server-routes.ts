import type { McpServer } from '../../../../registry/servers/server-definition';

/** What tells one server from another: a user's own may have the name of one of the tenant's. */
export type ServerName = Pick<McpServer, 'name' | 'userId'>;

/** Where one kind of server is, in the API and in the console. */
export interface ServerKind {
  isPersonal: boolean;
  api: string;
  list: [label: string, href: string];
  editHref: string;
}

export const SHARED: ServerKind = {
  isPersonal: false,
  api: 'mcp-servers',
  list: ['Servers', '#/servers'],
  editHref: '#/edit-server',
};

export const PERSONAL: ServerKind = {
  isPersonal: true,
  api: 'my/mcp-servers',
  list: ['My servers', '#/my-servers'],
  editHref: '#/edit-my-server',
};

export const kindOf = ({ userId }: ServerName) => (userId === null ? SHARED : PERSONAL);

export const routeOf = (server: ServerName) => `${kindOf(server).api}/${server.name}`;

export const hrefOf = (server: ServerName) => `${kindOf(server).list[1]}/${server.name}`;
