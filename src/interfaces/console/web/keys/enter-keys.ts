import type { McpEnteredKeys, McpServer } from '../../../../registry/servers/server-definition';
import { ifMatch, request } from '../api/client';
import { movesOrigin } from './entered-keys';

/** A server of the tenant, with the address that the user was told a key would go to. */
export type KeyTarget = Pick<McpServer, 'name' | 'endpoint'>;

/** The server as it is now. Throws if someone has pointed it at another origin. */
export async function unmovedServer({ name, endpoint }: KeyTarget): Promise<McpServer> {
  const server = await request<McpServer>('GET', `mcp-servers/${name}`);
  if (!movesOrigin(server, endpoint)) return server;
  throw new Error(`Nothing was saved: someone has just moved ${name} to another address.`);
}

export async function enterKeys(target: KeyTarget, body: McpEnteredKeys): Promise<void> {
  const headers = ifMatch(await unmovedServer(target));
  await request('PATCH', `mcp-servers/${target.name}`, { headers, body });
}
