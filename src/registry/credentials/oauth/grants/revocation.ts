import { Injectable, Logger, type LoggerService } from '@nestjs/common';
import { SECOND } from '../../../../core/common/duration';
import { messageOf } from '../../../../core/common/errors';
import { Settings } from '../../../../core/options/settings';
import { withoutEndpointSecrets } from '../../../servers/endpoint-masks';
import type { Server } from '../../../servers/server.entity';
import { ClientAuthentication } from '../issuers/client-authentication';
import { TokenEndpoint } from '../issuers/token-endpoint';
import { type Grant, GrantRepository, type GrantRow } from './grant.repository';
import { UnfinishedWork } from './unfinished-work';

/** The time limit for revoking all the grants that one disconnection removes. */
const REVOCATION_TIMEOUT = 5 * SECOND;
const REVOCATIONS_AT_ONCE = 16;

/** Asks issuers to revoke grants that we have removed. A failure is only logged, since the removal stands. */
@Injectable()
export class Revocation {
  /** A module that is switched off stays away from the network. */
  contactsIssuers: boolean;
  /** Is told when grants could not be revoked. */
  logger: Pick<LoggerService, 'warn'> = new Logger('McpOAuth');

  constructor(
    private readonly grants: GrantRepository,
    private readonly authentication: ClientAuthentication,
    private readonly endpoint: TokenEndpoint,
    private readonly work: UnfinishedWork,
    settings: Settings,
  ) {
    this.contactsIssuers = settings.enabled;
  }

  async revoke(server: Server, grants: (Grant | GrantRow)[]): Promise<void> {
    if (!this.contactsIssuers) return;
    const signal = AbortSignal.timeout(REVOCATION_TIMEOUT);
    const queue = grants.values();
    const failures: unknown[] = [];
    const drain = async () => {
      for (const grant of queue) {
        await this.revokeOne(server, grant, signal).catch((error) => failures.push(error));
      }
    };
    await this.work.track(Promise.all(Array.from({ length: REVOCATIONS_AT_ONCE }, drain)));
    if (failures.length === 0) return;
    this.logger.warn(
      `${failures.length} of the removed sign-ins to server ${server.id} could not be revoked: ` +
        withoutEndpointSecrets(messageOf(failures[0]), server.definition.endpoint),
    );
  }

  private async revokeOne(server: Server, stored: Grant | GrantRow, signal: AbortSignal) {
    const { authority, client, tokens } =
      'sealed' in stored ? this.grants.open(server, stored) : stored;
    const address = authority.revocation_endpoint;
    if (!address) return;
    const revoke = async (token: string) => {
      const proof = await this.authentication.prove(server, authority, client, address);
      return (await this.endpoint.post(address, proof, { token }, signal)).ok;
    };
    const accepted = await revoke(tokens.refresh ?? tokens.access.value);
    // Some issuers keep an access token alive after its refresh token is revoked, so try it too.
    // Not all can revoke one, so a refusal is ignored.
    if (tokens.refresh) await revoke(tokens.access.value);
    if (!accepted) throw new Error('The issuer refused.');
  }
}
