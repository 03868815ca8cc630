import { textOf } from '../harness/echo.mjs';

/** What versions 1 and 2 of `@ai-sdk/mcp` have in common. */
export async function connectionOf(client) {
  const tools = await client.tools();
  const options = { toolCallId: 'bench', messages: [] };
  return {
    tools,
    toolCount: Object.keys(tools).length,
    close: () => client.close(),
    echo: async (args) => textOf(await tools.echo.execute(args, options)),
  };
}
