import { Injectable, Logger } from '@nestjs/common';
import { HOST } from '../../../core/common/caller';
import { McpCatalogError, hasCode, misconfigured } from '../../../core/common/errors';
import { SecretResolver } from '../../../core/options/extension-points';
import { Settings } from '../../../core/options/settings';
import { configurationKeysOf } from '../../servers/rules/configuration-key-rules';
import { isEnteredFor } from '../../servers/rules/entered-values';
import {
  connectorKeyProblem,
  describeKey,
  enteredMarkOf,
  isConnectorKey,
  isEnteredKey,
  keyProblem,
} from '../../servers/rules/key-space';
import { McpSecretStatus } from '../../servers/server-definition';
import { Server } from '../../servers/server.entity';
import { EnteredKeys } from '../entered/entered-keys';

/** The only way to a secret's value. The resolver and the store see only keys that their server may name. */
@Injectable()
export class Secrets {
  private readonly logger = new Logger('McpSecrets');
  private readonly reportedMissing = new Set<string>();

  constructor(
    private readonly resolver: SecretResolver,
    private readonly entered: EnteredKeys,
    private readonly settings: Settings,
  ) {}

  /** Throws `server_misconfigured`, saying what to do, if there is no value. */
  async read(server: KeyReader, key: string): Promise<string> {
    const problem = this.problemWith(server, key);
    if (problem) throw misconfigured(`A key ${problem}.`);

    let value: unknown;
    try {
      value = await (isEnteredKey(key)
        ? this.entered.read(server.tenantId, key)
        : this.resolver.resolve(key, server.connector ? HOST : server.tenantId));
    } catch (error) {
      // The store "database" says so when none of `encryptionKeys` opens a value. A retry cannot mend that.
      if (
        this.settings.secretStore === 'database' &&
        isEnteredKey(key) &&
        hasCode(error, 'server_misconfigured')
      )
        throw error;
      // The resolver's own message may quote the value, or the credentials of its store.
      throw new McpCatalogError(
        'server_unreachable',
        `The secret store failed to read ${describeKey(key)}.`,
      );
    }
    if (typeof value === 'string' && value.trim() !== '') return value.trim();
    throw misconfigured(this.adviceOnMissing(key));
  }

  /** Which of the keys that a tenant may see have a value on this replica. */
  statusesOf(server: KeyReader): Promise<McpSecretStatus[]> {
    const keys = configurationKeysOf(server.definition).filter(({ key }) => !isConnectorKey(key));
    return Promise.all(
      keys.map(async ({ field, key }) => ({
        field,
        key,
        variable: this.variableOf(key),
        resolved: await this.read(server, key).then(Boolean, () => false),
      })),
    );
  }

  private problemWith(server: KeyReader, key: string): string | undefined {
    if (isEnteredKey(key)) {
      const isOwn =
        key.includes(enteredMarkOf(server.tenantId)) &&
        isEnteredFor(key, server.definition.endpoint);
      return isOwn ? undefined : 'was entered for another address';
    }
    if (server.connector) return connectorKeyProblem(key);
    return server.userId === ''
      ? keyProblem(key, server.tenantId, this.settings)
      : 'of a personal server must be entered';
  }

  private adviceOnMissing(key: string): string {
    if (isEnteredKey(key))
      return 'The key that was entered is no longer in the secret store. Enter the key again.';
    const variable = this.variableOf(key);
    const missing = `The configuration key ${key} has no value.`;
    const forHost = variable ? `${missing} Set the environment variable ${variable}.` : missing;
    if (!isConnectorKey(key))
      return this.settings.secretStore ? `${missing} Enter the key.` : forHost;
    if (!this.reportedMissing.has(key)) this.logger.error(forHost);
    this.reportedMissing.add(key);
    return 'The application has not set the key of this connector.';
  }

  private variableOf(key: string): string | null {
    return isEnteredKey(key) ? null : (this.resolver.variableFor?.(key) ?? null);
  }
}

/** What decides which keys a server may read. */
type KeyReader = Pick<Server, 'tenantId' | 'userId' | 'connector' | 'definition'>;
