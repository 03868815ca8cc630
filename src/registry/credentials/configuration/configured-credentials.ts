import { Injectable } from '@nestjs/common';
import { describeProblems, misconfigured } from '../../../core/common/errors';
import { basicLogin } from '../../../core/common/scrub';
import { endpointCredentials, endpointSecrets } from '../../servers/endpoint-masks';
import { isConfiguredCredential, namesCredential } from '../../servers/rules/credential-names';
import { HEADER_VALUE } from '../../servers/rules/header-rules';
import { ServerRules } from '../../servers/rules/server-rules';
import { looksLikeToken } from '../../servers/rules/token-shapes';
import type { Server } from '../../servers/server.entity';
import type { ResolvedEndpoint } from '../resolved-endpoint';
import { Secrets } from './secrets';

/** Fills in the headers and query parameters whose values a definition names by configuration key. */
@Injectable()
export class ConfiguredCredentials {
  constructor(
    private readonly rules: ServerRules,
    private readonly secrets: Secrets,
  ) {}

  /** Checks the rules again, since the row or the options may have changed since it was saved. */
  async resolve({ tenantId, definition }: Server): Promise<ResolvedEndpoint> {
    const problems = this.rules.problems(tenantId, definition);
    if (problems.length > 0) {
      throw misconfigured(describeProblems(problems));
    }
    const resolved: Required<ResolvedEndpoint> = {
      url: new URL(definition.endpoint),
      headers: { ...definition.headers },
      secrets: [],
      credentials: [
        ...plainCredentials(definition.headers),
        ...endpointCredentials(definition.endpoint),
      ],
      hidden: endpointSecrets(definition.endpoint),
    };
    const keep = (name: string, key: string, value: string) => {
      resolved.secrets.push(value);
      if (isConfiguredCredential(name, key, value)) {
        resolved.credentials.push(value, ...keyAsUserName(value));
      }
    };
    for (const [name, key] of Object.entries(definition.headerConfigurationKeys)) {
      const value = await this.secrets.read(tenantId, key);
      if (!HEADER_VALUE.test(value)) {
        const message = `The value of ${key} must be one line of printable Latin-1 text.`;
        throw misconfigured(message);
      }
      resolved.headers[name] = value;
      keep(name, key, value);
    }
    for (const [name, key] of Object.entries(definition.queryConfigurationKeys)) {
      const value = await this.secrets.read(tenantId, key);
      resolved.url.searchParams.set(name, value);
      keep(name, key, value);
    }
    return resolved;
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
