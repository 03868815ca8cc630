import { Injectable } from '@nestjs/common';
import { CredentialOwner, TENANT_OWNER } from '../../../core/common/credential-owner';
import { McpCatalogError, describeProblems, misconfigured } from '../../../core/common/errors';
import { basicLogin } from '../../../core/common/scrub';
import { Settings } from '../../../core/options/settings';
import { missingTenantHeaders } from '../../connectors/installation';
import { endpointCredentials, endpointSecrets } from '../../servers/endpoint-masks';
import { isConfiguredCredential, namesCredential } from '../../servers/rules/credential-names';
import { HEADER_VALUE } from '../../servers/rules/header-rules';
import { describeKey } from '../../servers/rules/key-space';
import { ServerRules } from '../../servers/rules/server-rules';
import { looksLikeToken } from '../../servers/rules/token-shapes';
import type { Server } from '../../servers/server.entity';
import { EnteredKeyRepository } from '../entered/entered-key.repository';
import { ENTER_OWN_KEY, refusedKeyAdvice, tenantKeyAdvice } from '../missing-credentials';
import type { ResolvedEndpoint } from '../resolved-endpoint';
import { Secrets } from './secrets';

/** Fills in the headers and query parameters whose values are in the configuration or the secret store. */
@Injectable()
export class ConfiguredCredentials {
  constructor(
    private readonly rules: ServerRules,
    private readonly secrets: Secrets,
    private readonly entered: EnteredKeyRepository,
    private readonly settings: Settings,
  ) {}

  /** Checks the rules again, since the row or the options may have changed since it was saved. */
  async resolve(server: Server, owner: CredentialOwner = TENANT_OWNER): Promise<ResolvedEndpoint> {
    const { tenantId, definition } = server;
    const problems = server.connector
      ? this.rules.requestProblems(definition)
      : this.rules.problems(tenantId, definition);
    if (problems.length > 0) {
      throw misconfigured(describeProblems(problems));
    }
    const headerKeys = await this.headerKeysOf(server, owner);
    const resolved: Required<ResolvedEndpoint> = {
      url: new URL(definition.endpoint),
      headers: { ...definition.headers },
      secrets: [],
      credentials: [
        ...plainCredentials(definition.headers),
        ...endpointCredentials(definition.endpoint),
      ],
      hidden: endpointSecrets(definition.endpoint),
      keyAdvice: refusedKeyAdvice(server, this.settings),
    };
    const keep = (name: string, key: string, value: string) => {
      resolved.secrets.push(value);
      if (isConfiguredCredential(name, key, value)) {
        resolved.credentials.push(value, ...keyAsUserName(value));
      }
    };
    for (const [name, key] of headerKeys) {
      const value = await this.secrets.read(server, key);
      if (!HEADER_VALUE.test(value)) {
        const message = `The value of ${describeKey(key)} must be one line of printable Latin-1 text.`;
        throw misconfigured(message);
      }
      resolved.headers[name] = value;
      keep(name, key, value);
    }
    for (const [name, key] of Object.entries(definition.queryConfigurationKeys)) {
      const value = await this.secrets.read(server, key);
      resolved.url.searchParams.set(name, value);
      keep(name, key, value);
    }
    return resolved;
  }

  /** Each header's key. Throws `authorization_required` while the tenant or the user has one to enter. */
  private async headerKeysOf(server: Server, owner: CredentialOwner): Promise<[string, string][]> {
    const { headerConfigurationKeys, userHeaders } = server.definition;
    const missing = missingTenantHeaders(server);
    if (missing.length > 0)
      throw new McpCatalogError('authorization_required', tenantKeyAdvice(missing));
    const own =
      userHeaders.length === 0
        ? []
        : owner.type === 'user' && (await this.entered.completeSetOf(server, owner.id));
    if (!own) throw new McpCatalogError('authorization_required', ENTER_OWN_KEY);
    return [...Object.entries(headerConfigurationKeys), ...own];
  }
}

/** A save refuses the usual names of credentials, and lets through rarer ones such as `X-Pat`. */
function plainCredentials(headers: Record<string, string>): string[] {
  return Object.entries(headers)
    .filter(([name, value]) => namesCredential(name, value))
    .map(([, value]) => value);
}

/** Some APIs take their key as the user name of a `Basic` login, with no password or an `X`. */
function keyAsUserName(header: string): string[] {
  const [user, password = ''] = basicLogin(header) ?? [];
  return user && (password.length <= 1 || looksLikeToken(user)) ? [user] : [];
}
