import { type ArgumentMetadata, Injectable, type PipeTransform } from '@nestjs/common';
import { type FieldProblem, McpCatalogError, invalid } from '../../../core/common/errors';
import { isObject } from '../../../core/common/json/json';
import { Settings } from '../../../core/options/settings';
import { asHttpRefusal } from '../../../core/tenancy/refusal';
import { McpServerRepository } from '../mcp-server.repository';
import { configurationKeyProblems } from '../rules/configuration-key-rules';
import { headerProblems } from '../rules/header-rules';
import {
  type Changes,
  type DefinitionWrite,
  ServerRules,
  inspectDefinition,
} from '../rules/server-rules';
import { FIELDS, KEY_FIELDS, KEY_MAPS } from '../server-definition';
import { callerInterceptor } from './caller.interceptor';

/** A definition that was sent to one of our own routes. No JSON body can pass for one. */
export class Submission {
  constructor(readonly write: DefinitionWrite) {}
}

/**
 * Refuses a definition that breaks one kind of rule, and otherwise passes it on unchanged. The
 * refusal names every invalid field, so that a client can correct them all at once.
 */
@Injectable()
export abstract class DefinitionPipe implements PipeTransform {
  /** The fields that this pipe is about. It also refuses them if they have the wrong type. */
  protected abstract readonly fields: readonly string[];

  constructor(
    private readonly rules: ServerRules,
    private readonly servers: McpServerRepository,
    protected readonly settings: Settings,
  ) {}

  async transform<Value>(value: Value, { type, data }: ArgumentMetadata): Promise<Value> {
    if (value instanceof Submission) await this.checkSubmission(value);
    // With `@UsePipes()` on a route, Nest also sends its path and query parameters here.
    else if (type === 'body' || (type === 'custom' && isObject(value))) {
      // As in `@Body('headers', HeaderRulesPipe)`.
      const isOneField = typeof data === 'string' && Object.hasOwn(FIELDS, data);
      this.checkHostBody(isOneField ? { [data]: value } : value);
    }
    return value;
  }

  protected abstract problemsOf(changes: Changes, tenantId: string): FieldProblem[];

  private async checkSubmission({ write }: Submission): Promise<void> {
    if (this.accepts(write.tenantId, write.body)) return;
    const stored = await this.servers.find(write.tenantId, write.name ?? '');
    throw invalid(this.rules.problemsOfWrite(write, stored?.definition));
  }

  /** A host's body may be part of a definition, and may have fields of the host's own. */
  private checkHostBody(value: unknown): void {
    try {
      const tenantId = callerInterceptor.caller?.tenantId;
      if (tenantId === undefined) {
        const message = 'The caller is unknown, since this route is not behind TenantGuard.';
        throw new McpCatalogError('unauthenticated', message);
      }
      const body = definitionFieldsOf(value);
      if (this.accepts(tenantId, body)) return;
      const { changes, problems } = inspectDefinition(body);
      throw invalid([...problems, ...this.rules.problems(tenantId, changes)]);
    } catch (error) {
      throw asHttpRefusal(error);
    }
  }

  private accepts(tenantId: string, body: unknown): boolean {
    const { changes, problems } = inspectDefinition(body);
    const isWellFormed = !problems.some(({ field }) => this.fields.includes(field));
    return isWellFormed && this.problemsOf(changes, tenantId).length === 0;
  }
}

/** Refuses plain headers that look like credentials, and managed, masked or repeated ones. */
@Injectable()
export class HeaderRulesPipe extends DefinitionPipe {
  protected readonly fields = ['headers', 'headerConfigurationKeys', 'userHeaders'];

  protected problemsOf(changes: Changes): FieldProblem[] {
    return headerProblems(changes);
  }
}

/** Refuses configuration keys that do not belong to the tenant that `TenantGuard` resolved. */
@Injectable()
export class ConfigurationPrefixPipe extends DefinitionPipe {
  protected readonly fields = [...KEY_MAPS, ...KEY_FIELDS];

  protected problemsOf(changes: Changes, tenantId: string): FieldProblem[] {
    return configurationKeyProblems(changes, tenantId, this.settings);
  }
}

function definitionFieldsOf(body: unknown): unknown {
  if (!isObject(body)) return body;
  return Object.fromEntries(Object.entries(body).filter(([field]) => Object.hasOwn(FIELDS, field)));
}
