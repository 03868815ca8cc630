import { createMCPClient } from '@ai-sdk/mcp';
import { connectionOf } from './ai-sdk-client.mjs';

export async function connect({ url }) {
  return connectionOf(await createMCPClient({ transport: { type: 'http', url } }));
}
