import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { isUUID } from 'class-validator';
import { Raw, type Repository } from 'typeorm';
import { uuidv7 } from 'uuidv7';
import type { McpCaller } from '../../core/common/caller';
import { contentHash } from '../../core/common/json/json';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database, Transaction } from '../../core/database/database';
import { ApprovalRule } from './approval-rule.entity';
import type { NewRule, Rule } from './rule';

/** An expired rule stays in the list for a week, so that an admin can see why calls ask again. */
const EXPIRED_LONG_AGO = Raw((expiresAt) => `${expiresAt} < now() - interval '7 days'`);

/** The stored rules. Every query names its tenant. */
@Injectable()
export class RuleRepository {
  constructor(
    @InjectRepository(ApprovalRule, DATA_SOURCE) private readonly rules: Repository<ApprovalRule>,
    private readonly database: Database,
  ) {}

  /** Newest first. */
  async list(tenantId: string): Promise<Rule[]> {
    const rows = await this.database.using(this.rules, (rules) =>
      rules.find({ where: { tenantId }, order: { id: 'DESC' } }),
    );
    return rows.map(ruleFrom);
  }

  /** Makes a tenant's new rules take turns, so that none is stored twice and the cap holds. */
  inTurn<Result>(tenantId: string, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.database.transactionInTurn(`rules:${tenantId}`, work);
  }

  /** The stored rule that says exactly the same as this one. */
  findSame(tx: Transaction, tenantId: string, rule: NewRule): Promise<Rule | undefined> {
    return this.findBy(tx, { tenantId, fingerprint: fingerprintOf(rule) });
  }

  /** Deletes the rules that expired long ago, and counts the rest. */
  pruneAndCount(tx: Transaction, tenantId: string): Promise<number> {
    return tx.using(this.rules, async (rules) => {
      await rules.delete({ tenantId, expiresAt: EXPIRED_LONG_AGO });
      return rules.countBy({ tenantId });
    });
  }

  insert(tx: Transaction, { tenantId, userId }: McpCaller, rule: NewRule): Promise<Rule> {
    const key = { tenantId, id: uuidv7() };
    const expiresAt = rule.expiresAt === null ? null : new Date(rule.expiresAt);
    return tx.using(this.rules, async (rules) => {
      await rules.insert({
        ...key,
        ...rule,
        expiresAt,
        fingerprint: fingerprintOf(rule),
        createdBy: userId,
      });
      return ruleFrom(await rules.findOneByOrFail(key));
    });
  }

  /** Returns the rule that was deleted, if there was one. */
  async delete(tx: Transaction, tenantId: string, id: string): Promise<Rule | undefined> {
    if (!isUUID(id)) return undefined;
    const rule = await this.findBy(tx, { tenantId, id });
    const { affected } = await tx.using(this.rules, (rules) => rules.delete({ tenantId, id }));
    return affected ? rule : undefined;
  }

  private async findBy(
    tx: Transaction,
    where: { tenantId: string } & ({ id: string } | { fingerprint: string }),
  ) {
    const row = await tx.using(this.rules, (rules) => rules.findOneBy(where));
    return row ? ruleFrom(row) : undefined;
  }
}

/**
 * It must match the fingerprints that older releases stored. They hashed the destination as `reach`,
 * and had no approvers, so the default ones are left out.
 */
function fingerprintOf({ destination, approvers, ...terms }: NewRule): string {
  const isDefault = approvers === null || approvers === 'Operator';
  return contentHash({ ...terms, reach: destination, ...(!isDefault && { approvers }) });
}

function ruleFrom(row: ApprovalRule): Rule {
  const { id, effect, tool, server, userId, conditions, reason, versions, destination, createdBy } =
    row;
  const expiresAt = row.expiresAt?.toISOString() ?? null;
  const createdAt = row.createdAt.toISOString();
  return {
    id,
    effect,
    tool,
    server,
    userId,
    conditions,
    expiresAt,
    reason,
    versions,
    approvers: effect === 'ask' ? (row.approvers ?? 'Operator') : null,
    destination,
    createdBy,
    createdAt,
  };
}
