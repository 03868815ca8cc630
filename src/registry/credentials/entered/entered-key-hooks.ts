import { Injectable } from '@nestjs/common';
import { Transaction } from '../../../core/database/database';
import { configurationKeysOf } from '../../servers/rules/configuration-key-rules';
import { isEnteredFor } from '../../servers/rules/entered-values';
import { isEnteredKey } from '../../servers/rules/key-space';
import { ServerHooks } from '../../servers/server-hooks';
import { Server } from '../../servers/server.entity';
import { EnteredKey } from './entered-key.entity';
import { EnteredKeyRepository } from './entered-key.repository';
import { EnteredKeys } from './entered-keys';

/** Keeps a server's entered keys in step with its definition, in the transaction that changes it. */
@Injectable()
export class EnteredKeyHooks {
  constructor(
    private readonly keys: EnteredKeys,
    private readonly repository: EnteredKeyRepository,
    private readonly hooks: ServerHooks,
  ) {
    hooks.onCreate(async (tx, servers) => {
      for (const server of servers) await keys.attach(tx, server, enteredKeysOf(server));
    });
    hooks.onWrite('enteredKeys', async (tx, before, after) => {
      const [had, has] = [enteredKeysOf(before), enteredKeysOf(after)];
      if (after)
        await keys.attach(
          tx,
          after,
          has.filter((key) => !had.includes(key)),
        );

      await keys.detach(
        tx,
        before.tenantId,
        had.filter((key) => !has.includes(key)),
      );
      // The host may undo a change to a connector, so its users' keys stay for as long as it is installed.
      const mayLoseUsers = before.connector
        ? !after
        : asksUsers(before) && before.connectionId !== after?.connectionId;
      if (mayLoseUsers) await this.dropUsersKeys(tx, before, after);
      if (after?.connector && !asksUsers(before) && asksUsers(after))
        await this.listUsersAgain(tx, after);
    });
  }

  /** A connector that stops asking for users' keys keeps them, but drops their listings. When it asks again, those are made anew. */
  private async listUsersAgain(tx: Transaction, server: Server): Promise<void> {
    const entered = await this.repository.ofUsers(server, undefined, tx);
    for (const owner of new Set(entered.map(({ ownerId }) => ownerId)))
      await this.hooks.runGrantSteps(tx, server, owner, true);
  }

  /** A user's keys go when the server moves to another origin, or no longer asks for their header. */
  private async dropUsersKeys(tx: Transaction, before: Server, after?: Server): Promise<void> {
    const { endpoint = '', userHeaders = [] } = after?.definition ?? {};
    const wanted = userHeaders.map((name) => name.toLowerCase());
    const entered = await this.repository.ofUsers(before, undefined, tx);
    const [kept, dropped] = [new Set<string>(), [] as EnteredKey[]];
    for (const row of entered) {
      if (isEnteredFor(row.key, endpoint) && wanted.includes(row.header ?? ''))
        kept.add(row.ownerId);
      else dropped.push(row);
    }
    await this.keys.detach(
      tx,
      before.tenantId,
      dropped.map(({ key }) => key),
    );
    if (!after) return;
    for (const owner of new Set(dropped.map(({ ownerId }) => ownerId))) {
      if (!kept.has(owner)) await this.hooks.runGrantSteps(tx, before, owner, false);
    }
  }
}

function asksUsers({ definition }: Server): boolean {
  return definition.userHeaders.length > 0;
}

function enteredKeysOf(server?: Server): string[] {
  if (server?.connector) return Object.values(server.connector.keys);
  return configurationKeysOf(server?.definition ?? {})
    .map(({ key }) => key)
    .filter(isEnteredKey);
}
