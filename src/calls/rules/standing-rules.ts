import { Injectable } from '@nestjs/common';
import { AuditRepository } from '../../core/audit/audit.repository';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError, limitExceeded } from '../../core/common/errors';
import type { Transaction } from '../../core/database/database';
import { ChangeFeed } from '../../core/events/change-feed';
import { EventBus } from '../../core/events/event-bus';
import { TenantCache } from '../../core/events/tenant-cache';
import { RuleBook } from './matching/rule-book';
import type { NewRule, Rule } from './rule';
import { RuleRepository } from './rule.repository';

export const MAX_RULES_PER_TENANT = 5000;

/** Each tenant's rules. They are read from memory, and each change is audited and told to every replica. */
@Injectable()
export class StandingRules {
  private readonly books: TenantCache<RuleBook>;

  constructor(
    private readonly repository: RuleRepository,
    private readonly audit: AuditRepository,
    private readonly feed: ChangeFeed,
    events: EventBus,
  ) {
    const load = async (tenantId: string) => RuleBook.of(await repository.list(tenantId));
    this.books = new TenantCache(events, ['rules.changed'], load);
  }

  of(tenantId: string): Promise<RuleBook> {
    return this.books.get(tenantId);
  }

  /** Runs `work` in a transaction in which `add` may be called. */
  inTurn<Result>(tenantId: string, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.repository.inTurn(tenantId, work);
  }

  /** Returns the stored rule if it already says the same, so that deleting it leaves no copy in force. */
  async add(tx: Transaction, caller: McpCaller, rule: NewRule): Promise<Rule> {
    const same = await this.repository.findSame(tx, caller.tenantId, rule);
    if (same) return same;
    if ((await this.repository.pruneAndCount(tx, caller.tenantId)) >= MAX_RULES_PER_TENANT) {
      const message = `This tenant already has ${MAX_RULES_PER_TENANT} rules. Delete one first.`;
      throw limitExceeded(message, 60);
    }
    const added = await this.repository.insert(tx, caller, rule);
    await this.announce(tx, caller, 'rule.created', added);
    return added;
  }

  async remove(tx: Transaction, caller: McpCaller, id: string): Promise<void> {
    const removed = await this.repository.delete(tx, caller.tenantId, id);
    if (!removed) throw new McpCatalogError('not_found', 'There is no rule with this id.');
    await this.announce(tx, caller, 'rule.deleted', removed);
  }

  private async announce(tx: Transaction, caller: McpCaller, action: string, rule: Rule) {
    const { tenantId, userId } = caller;
    const { destination: _, ...details } = rule;
    const target = rule.tool ?? rule.server ?? '';
    await this.audit.record(tx, { tenantId, userId, action, target, details });
    await this.feed.publish(tx, ['rules.changed', { tenantId }]);
  }
}
