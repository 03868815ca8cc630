// A model behind OpenAI's Responses API, which both clients speak. It calls one tool if it is
// offered, and ends its turn once it has the result.
import { json } from 'node:stream/consumers';
import { listen } from './listen.mjs';

const USAGE = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
const DONE = {
  type: 'message',
  id: 'msg_1',
  role: 'assistant',
  content: [{ type: 'output_text', text: 'Done.', annotations: [] }],
};

/** `seen` has the tool as the client offered it, and the result that the client sent, as JSON. */
export async function startMockModel(toolName, args) {
  const seen = { tool: undefined, result: undefined };

  function answer({ tools = [], input }) {
    const result = input.findLast(({ type }) => type === 'function_call_output');
    if (result) {
      seen.result = JSON.stringify(result.output);
      return DONE;
    }
    // Each client adds the gateway's name: opencode as a prefix, and Codex as a namespace.
    const tool = tools.flatMap(functionsOf).find(({ name }) => name?.endsWith(toolName));
    if (!tool) return DONE;
    seen.tool = tool;
    const { name, namespace } = tool;
    const call = { name, namespace, arguments: JSON.stringify(args) };
    return { type: 'function_call', id: 'fc_1', call_id: 'call_1', status: 'completed', ...call };
  }

  const listener = await listen(async (request, response) => {
    if (request.url !== '/responses') return void response.writeHead(404).end();
    const item = answer(await json(request));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of eventsOf(item)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  return { ...listener, seen };
}

function functionsOf(tool) {
  if (tool.type !== 'namespace') return [tool];
  return tool.tools.map((member) => ({ ...member, namespace: tool.name }));
}

function eventsOf(item) {
  const response = { id: 'resp_1', created_at: 0, model: 'mock' };
  return [
    { type: 'response.created', response },
    { type: 'response.output_item.added', output_index: 0, item },
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: { ...response, output: [item], usage: USAGE } },
  ];
}
