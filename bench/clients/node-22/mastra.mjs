import { MCPClient } from '@mastra/mcp';
import { textOf } from '../../harness/echo.mjs';

/** It is told the era, which spares it the probe. */
export async function connect({ name, url, era }) {
  const server = { url: new URL(url), protocolVersion: era === 'modern' ? '2026-07-28' : 'legacy' };
  const client = new MCPClient({ id: url, servers: { [name]: server } });
  const tools = await client.listTools();
  return {
    tools,
    toolCount: Object.keys(tools).length,
    close: () => client.disconnect(),
    echo: async (args) => textOf(await tools[`${name}_echo`].execute(args, {})),
  };
}
