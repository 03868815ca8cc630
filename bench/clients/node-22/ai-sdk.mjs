import { createMCPClient } from '@ai-sdk/mcp';
import { connectionOf } from '../ai-sdk-client.mjs';

/** It is told the era, which spares it the probe. */
export async function connect({ url, era }) {
  const options = { transport: { type: 'http', url }, protocolVersionDiscovery: era === 'modern' };
  return connectionOf(await createMCPClient(options));
}
