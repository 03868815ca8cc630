import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { TimeSlices } from '../../core/common/time-slices';
import { Database } from '../../core/database/database';
import { requireRole } from '../../core/tenancy/roles';
import { ServerVisibility } from '../../registry/connectors/server-visibility';
import type { Catalog } from '../../remote/catalog/catalog';
import { Catalogs } from '../../remote/catalog/catalogs';
import { ApprovedToolRepository } from './approved-tool.repository';
import { bindRule, readRule } from './new-rule';
import { presentRule } from './present-rule';
import type { McpApprovalRule, McpRuleCheck, Rule, RuleTerms } from './rule';
import { coverageOf } from './rule-coverage';
import type { RuleDto } from './rule.dto';
import { StandingRules } from './standing-rules';
import { type RuleSurroundings, ruleWarnings } from './warnings/rule-warnings';

/** Manages the standing rules that allow, ask about or deny calls. */
@Injectable()
export class McpApprovalRulesService {
  constructor(
    private readonly database: Database,
    private readonly rules: StandingRules,
    private readonly approvedTools: ApprovedToolRepository,
    private readonly catalogs: Catalogs,
    private readonly visibility: ServerVisibility,
  ) {}

  /** The tenant's rules, newest first, each with whether it still applies. */
  async list(caller: McpCaller): Promise<McpApprovalRule[]> {
    requireRole(caller, 'operator');
    const hidden = (await this.visibility.hiddenFrom(caller)).map((name) => name.toLowerCase());
    const isShown = ({ tool, server }: Rule) =>
      !hidden.some(
        (name) => server?.toLowerCase() === name || tool?.toLowerCase().startsWith(`${name}_`),
      );
    const book = await this.rules.of(caller.tenantId);
    const rules = book.rules.filter(isShown);
    const readerCatalog = await this.catalogs.ignoringAccess(caller);
    const shown: McpApprovalRule[] = [];
    await new TimeSlices().each(rules, async (rule) => {
      const catalog = await this.catalogFor(caller, rule);
      shown.push(presentRule(rule, { catalog, readerCatalog, book }));
    });
    return shown;
  }

  /** Makes a rule, or returns the one that already says the same. */
  async create(caller: McpCaller, input: RuleDto): Promise<McpApprovalRule> {
    requireRole(caller, 'admin');
    const terms = readRule(input);
    const surroundings = await this.surroundingsOf(caller, terms);
    const { catalog } = surroundings;
    const rule = bindRule(terms, catalog);
    const stored = await this.rules.inTurn(caller.tenantId, async (tx) => {
      await this.approvedTools.keepCurrent(tx, caller.tenantId, coverageOf(rule, catalog).covered);
      return this.rules.add(tx, caller, rule);
    });
    return presentRule(stored, surroundings);
  }

  /**
   * The warnings that this rule would have. It is refused as `create` would refuse it, and never
   * stored. Another user's personal servers count as missing.
   */
  async check(caller: McpCaller, input: RuleDto): Promise<McpRuleCheck> {
    requireRole(caller, 'admin');
    const terms = readRule(input);
    const surroundings = await this.surroundingsOf(caller, terms);
    const { userId } = terms;
    if (userId !== null && userId !== caller.userId)
      surroundings.catalog = await this.catalogs.withoutPersonal({ ...caller, userId });
    return { warnings: ruleWarnings(bindRule(terms, surroundings.catalog), surroundings) };
  }

  /** Deletes a rule. */
  async remove(caller: McpCaller, id: string): Promise<void> {
    requireRole(caller, 'admin');
    await this.database.transaction((tx) => this.rules.remove(tx, caller, id));
  }

  private async surroundingsOf(caller: McpCaller, terms: RuleTerms): Promise<RuleSurroundings> {
    return {
      catalog: await this.catalogFor(caller, terms),
      readerCatalog: await this.catalogs.ignoringAccess(caller),
      book: await this.rules.of(caller.tenantId),
    };
  }

  /** A rule for one user is about that user's tools, from their personal servers and own sign-ins too. */
  private catalogFor(caller: McpCaller, { userId }: RuleTerms): Promise<Catalog> {
    return this.catalogs.ignoringAccess({ ...caller, userId: userId ?? caller.userId });
  }
}
