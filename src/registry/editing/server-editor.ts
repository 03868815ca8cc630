import { Injectable } from '@nestjs/common';
import { McpCaller } from '../../core/common/caller';
import { SECOND } from '../../core/common/duration';
import { within } from '../../core/common/waiting';
import { Settings } from '../../core/options/settings';
import { EnteredKeys, keyedValues } from '../credentials/entered/entered-keys';
import { UnfinishedWork } from '../credentials/oauth/grants/unfinished-work';
import { McpServerRepository } from '../servers/mcp-server.repository';
import { EnteredValue } from '../servers/rules/entered-values';
import { isEnteredKey } from '../servers/rules/key-space';
import { SecretChanges } from '../servers/secret-changes';
import { ServerWriter } from '../servers/server-writer';
import { Server, ServerKey } from '../servers/server.entity';

/** The longest that the removal of a client's secret waits for the revocations that need it. */
const REVOCATION_WAIT = 5 * SECOND;

/** Changes a server together with its values in the secret store. */
@Injectable()
export class ServerEditor {
  constructor(
    private readonly repository: McpServerRepository,
    private readonly writer: ServerWriter,
    private readonly keys: EnteredKeys,
    private readonly revocations: UnfinishedWork,
    private readonly secretChanges: SecretChanges,
    private readonly settings: Settings,
  ) {}

  /** `change` is as for `ServerWriter`, and must name a key for each entered value. It may run more than once. */
  async write<After extends Server | undefined>(
    { userId }: McpCaller,
    key: ServerKey,
    change: (stored?: Server) => After,
    entered: EnteredValue[] = [],
  ): Promise<After> {
    if (entered.length > 0) this.keys.requireStore();
    // A trial comes first, so that a request which is refused stores nothing.
    const trial = entered.length > 0 ? change(await this.repository.findByKey(key)) : undefined;
    const values = trial ? keyedValues(entered, trial, this.settings) : [];
    let hadClientSecret = false;
    const server = await this.keys.storeFor(key.tenantId, values, () =>
      this.writer.write(userId, key, (stored) => {
        hadClientSecret = isEnteredKey(stored?.definition.oauthClientSecretConfigurationKey ?? '');
        return change(stored);
      }),
    );
    if (hadClientSecret) await within(REVOCATION_WAIT, this.revocations.drain(), () => {});
    await this.keys.removeReleased(key.tenantId);
    if (server) await this.secretChanges.announce([server]);
    return server;
  }

  /** Deletes every server of a tenant and of its users, and all that they have in the secret store. */
  async removeAll(caller: McpCaller): Promise<void> {
    for (const row of await this.repository.list(caller.tenantId))
      await this.write(caller, row, () => undefined);
    await this.keys.removeAll(caller.tenantId);
  }
}
