import { Injectable } from '@nestjs/common';
import type { McpApproval } from '../../../calls/approvals/approval';
import type { McpCallAnswer, McpCallOptions } from '../../../calls/call-path/call';
import { McpToolsService } from '../../../calls/tools/mcp-tools.service';
import type { McpCaller } from '../../../core/common/caller';
import type { JsonObject } from '../../../core/common/json/json';
import { Settings } from '../../../core/options/settings';
import { type ApprovalQuestion, ApprovalQuestions } from './approval-questions';
import { ApprovalWait } from './approval-wait';
import type { ClientHooks } from './held-call';

/** Makes a gateway client's tool call, and sees it through the approval that it may need. */
@Injectable()
export class ApprovedCalls {
  constructor(
    private readonly tools: McpToolsService,
    private readonly questions: ApprovalQuestions,
    private readonly settings: Settings,
  ) {}

  /** Waits for `gatewayApprovalWait`, and beyond that for as long as its user is being asked. */
  async call(
    caller: McpCaller,
    name: string,
    args: JsonObject,
    hooks: ClientHooks,
  ): Promise<McpCallAnswer> {
    const wait = new ApprovalWait(hooks);
    let question: ApprovalQuestion | undefined;
    const ask = (approval: McpApproval) => {
      if (question?.approvalId === approval.id) return;
      question?.close();
      question = this.questions.ask(caller, approval, hooks);
    };

    // On Node 20, an object that starts with a spread and then grows is slow for all who read it.
    const options: McpCallOptions = Object.assign({}, hooks, {
      onProgress: wait.onProgress,
      waitForApproval: this.settings.gatewayApprovalWait,
      onApprovalRequired: (approval: McpApproval) => {
        wait.begin(approval);
        ask(approval);
      },
    });
    try {
      const answer = await this.tools.call(caller, name, args, options);
      if (answer.status === 'completed') return answer;
      ask(answer.approval);
      if (question?.isOpen) wait.begin(answer.approval);
      if (!(await question?.ended)) return answer;
      // A copy is counted anew, since the request that brought the arguments may be over by now.
      return await this.tools.call(
        caller,
        name,
        { ...args },
        { ...options, waitForApproval: false },
      );
    } finally {
      question?.close();
      wait.end();
    }
  }
}
