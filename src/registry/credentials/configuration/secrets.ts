import { Injectable } from '@nestjs/common';
import { McpCatalogError, misconfigured } from '../../../core/common/errors';
import { SecretResolver } from '../../../core/options/extension-points';
import { Settings } from '../../../core/options/settings';
import { keyProblem, variableFor } from '../../servers/rules/key-space';

/** The only way to a secret's value. Whichever resolver is in use, it sees only permitted keys. */
@Injectable()
export class Secrets {
  constructor(
    private readonly resolver: SecretResolver,
    private readonly settings: Settings,
  ) {}

  /** Throws `server_misconfigured`, naming the variable to set, if there is no value. */
  async read(tenantId: string, key: string): Promise<string> {
    const problem = keyProblem(key, tenantId, this.settings);
    if (problem) throw misconfigured(`A key ${problem}.`);

    let value: unknown;
    try {
      value = await this.resolver.resolve(key, tenantId);
    } catch {
      // The resolver's own message may quote the value, or the credentials of its store.
      throw new McpCatalogError('server_unreachable', `The secret store failed to read ${key}.`);
    }
    if (typeof value === 'string' && value.trim() !== '') return value.trim();
    throw misconfigured(
      `The configuration key ${key} has no value. Set the environment variable ${variableFor(key)}.`,
    );
  }
}
