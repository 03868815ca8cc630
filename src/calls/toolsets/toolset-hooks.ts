import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import type { Transaction } from '../../core/database/database';

type DeleteStep = (tx: Transaction, caller: McpCaller, name: string) => Promise<void>;

/** Lets a module that keeps rows about a toolset change them in the transaction that deletes it. */
@Injectable()
export class ToolsetHooks {
  private readonly deleteSteps: DeleteStep[] = [];

  onDelete(step: DeleteStep): void {
    this.deleteSteps.push(step);
  }

  async runDeleteSteps(...deletion: Parameters<DeleteStep>): Promise<void> {
    for (const step of this.deleteSteps) await step(...deletion);
  }
}
