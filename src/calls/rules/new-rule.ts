import { McpCatalogError, invalid } from '../../core/common/errors';
import { parseDto } from '../../core/common/validation';
import { tidyApprovers } from '../../core/tenancy/approvers';
import { isServerName } from '../../registry/servers/rules/server-rules';
import { requireServer } from '../../registry/servers/server-access';
import type { Catalog } from '../../remote/catalog/catalog';
import { isToolName } from '../../remote/catalog/tool-names';
import { readConditions } from './condition.dto';
import { requireTakesAllowRules } from './connector-lock';
import type { NewRule, RuleTerms } from './rule';
import { subjectOf } from './rule-subject';
import { RememberDto, RuleDto } from './rule.dto';

/** Checks a rule as an admin sent it. */
export function readRule(input: RuleDto): RuleTerms {
  const dto = parseDto(RuleDto, input);
  const { effect, tool = null, server = null, userId = null, versions = null } = dto;
  if ((tool === null) === (server === null)) {
    throw refusal('tool', 'or server must be given, but not both; a tool is named with its prefix');
  }
  if (tool !== null && !isToolName(tool)) {
    throw refusal('tool', 'must be the name of one tool in the catalog, without wildcards');
  }
  if (server !== null && !isServerName(server)) {
    throw refusal('server', 'must be the name of one server, without wildcards');
  }
  if (versions && (effect !== 'allow' || versions.length === 0)) {
    throw refusal('versions', 'is for allow rules only, and must not be empty');
  }
  if (dto.approvers && effect !== 'ask') throw refusal('approvers', 'is for ask rules only');
  const approvers = effect === 'ask' ? tidyApprovers(dto.approvers ?? 'Operator') : null;
  const reason = dto.reason || null;
  return { effect, tool, server, userId, ...limitsOf(dto), reason, versions, approvers };
}

/** Binds an allow rule to the tools that it names, as the catalog has them now. */
export function bindRule(terms: RuleTerms, catalog: Catalog): NewRule {
  const { effect, tool, server } = terms;
  if (effect !== 'allow') return { ...terms, destination: null };

  const tools =
    server === null
      ? [catalog.require(tool ?? '')]
      : requireServer(server, catalog.servers.get(server)).tools;
  if (!tools[0]) {
    const message = `The server "${server}" has no tools in the catalog, so there is nothing to allow yet.`;
    throw new McpCatalogError('conflict', message);
  }
  requireTakesAllowRules(tools[0]);
  const current = new Set(tools.map(({ version }) => version));
  if (terms.versions?.some((version) => !current.has(version))) {
    const message = 'A tool has changed since you read it. Read it again, then repeat the request.';
    throw new McpCatalogError('conflict', message);
  }
  const versions = [...new Set(terms.versions ?? current)].toSorted();
  return { ...terms, versions, destination: subjectOf(tools[0]).destination };
}

/** Checks the conditions and the expiry. `prefix` goes before the names of invalid fields. */
export function limitsOf({ conditions, expiresAt }: RuleDto | RememberDto, prefix = '') {
  const end = expiresAt ? new Date(expiresAt) : null;
  if (end && (end.getTime() <= Date.now() || end.getUTCFullYear() > 9999)) {
    throw refusal(`${prefix}expiresAt`, 'must be in the future, before the year 10000');
  }
  return {
    conditions: readConditions(conditions, `${prefix}conditions`),
    expiresAt: end?.toISOString() ?? null,
  };
}

function refusal(field: string, message: string): McpCatalogError {
  return invalid([{ field, message }]);
}
