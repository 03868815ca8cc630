import type { McpApproval } from '../../../calls/approvals/approval';
import type {
  McpElicitation,
  McpElicitationAnswer,
  McpRequestHooks,
} from '../../../core/common/mcp-types';
import { APPROVAL_KEY } from './approval-wait';

/** Nobody should approve what they were not shown, so a call with more is not asked about here. */
const MAX_SHOWN_LENGTH = 8192;
/** What JSON leaves as it is, though a person would not see it or it would reorder the text. */
const INVISIBLE = /[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u007f-\u009f]/gu;

/** The question by which a requester decides their own call, if the call can be shown whole. */
export function approvalForm(approval: McpApproval): McpElicitation | undefined {
  const { id, tool, askReason, toolChanges, url, _meta } = approval;
  const metaLength = _meta ? JSON.stringify(_meta).length : 0;
  if (JSON.stringify(approval.arguments).length + metaLength > MAX_SHOWN_LENGTH) return undefined;
  const paragraphs = [
    `Approval needed: run ${tool} with these arguments?`,
    JSON.stringify(approval.arguments, null, 2).replace(INVISIBLE, escaped),
    _meta &&
      `The server also gets this _meta: ${JSON.stringify(_meta, null, 2).replace(INVISIBLE, escaped)}`,
    askReason && `Why you are asked: ${askReason}`,
    toolChanges.length > 0 && 'This tool has changed since a call of it was last approved.',
    url && `Details: ${url}`,
  ];
  return {
    message: paragraphs.filter(Boolean).join('\n\n'),
    // Some clients accept a form without fields by themselves, so this one needs a value.
    requestedSchema: {
      type: 'object',
      properties: { approve: { type: 'boolean', title: `Run ${tool}` } },
      required: ['approve'],
    },
    _meta: { [APPROVAL_KEY]: { id } },
  };
}

/** Whether the answer to that form approves. Undefined if it decides nothing. */
export function decisionIn({ action, content }: McpElicitationAnswer): boolean | undefined {
  if (action === 'decline') return false;
  return action === 'accept' && typeof content?.approve === 'boolean' ? content.approve : undefined;
}

/** The hooks for a request to `server`, which mark each of its questions. A code tool has no server. */
export function askingAs<Hooks extends McpRequestHooks>(
  server: string | undefined,
  hooks: Hooks,
): Hooks {
  const { onElicitation: ask } = hooks;
  if (!ask) return hooks;
  const asker = server === undefined ? 'The tool' : `The server "${server}"`;
  const onElicitation: typeof ask = (question, signal, key) =>
    ask(marked(question, asker), signal, key);
  return { ...hooks, onElicitation };
}

/** Says who asks, so that neither a person nor a client can take the question for ours or another server's. */
function marked(question: McpElicitation, asker: string): McpElicitation {
  const { [APPROVAL_KEY]: _, ...meta } = question._meta ?? {};
  return {
    ...question,
    message: `${asker} asks: ${question.message}`,
    ...(question._meta && { _meta: meta }),
  };
}

function escaped(character: string): string {
  const units = character.split('').map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'));
  return units.map((unit) => `\\u${unit}`).join('');
}
