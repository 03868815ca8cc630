import { boot, callerOf, mcp } from '../harness/app.mjs';
import { textOf } from '../harness/echo.mjs';

let app;

export async function open(options) {
  app = await boot(options);
}

export async function connect({ tenant, name, url, requiresApproval = false }) {
  await app.register({ tenant, name, url, requiresApproval });
  const agent = callerOf(tenant, 'agent');
  const echo = async (args, options) =>
    textOf((await app.tools.call(agent, `${name}_echo`, args, options)).result);
  const approve = ({ id }) =>
    app.get(mcp.McpApprovalsService).decide(callerOf(tenant), id, { approved: true });
  return {
    // The module holds the tools, so its host need not.
    toolCount: (await app.tools.list(agent)).length,
    echo,
    echoOnceApproved: (args, decided) =>
      echo(args, {
        waitForApproval: true,
        onApprovalRequired: (approval) => void decided.then(() => approve(approval)),
      }),
  };
}

export const close = () => app.close();
