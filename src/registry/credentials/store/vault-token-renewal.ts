import { Logger } from '@nestjs/common';
import { HOUR, MINUTE, SECOND } from '../../../core/common/duration';
import { messageOf } from '../../../core/common/errors';
import { isObject } from '../../../core/common/json/json';
import type { PeriodicTasks } from '../../../core/schedule/periodic-tasks';
import type { VaultClient, VaultReply } from './vault-client';

/** The token is renewed this many times in its life, so that it outlasts a few failed attempts. */
const RENEWALS_PER_LIFE = 4;
/** The pause between attempts until Vault has said how long the token lives. */
const FIRST_INTERVAL = MINUTE;

/** Renews Vault's token for as long as the application runs, so that a periodic one never expires. */
export class VaultTokenRenewal {
  private readonly logger = new Logger('McpSecretStore');
  private stopTask?: () => void;
  private isStopped = false;
  private isFailing = false;

  constructor(
    private readonly client: VaultClient,
    private readonly tasks: PeriodicTasks,
  ) {}

  /** It does not wait for Vault, so that the application starts while Vault is away. */
  start(): void {
    this.repeatEvery(FIRST_INTERVAL);
    void this.renew();
  }

  stop(): void {
    this.isStopped = true;
    this.stopTask?.();
  }

  private async renew(): Promise<void> {
    try {
      const reply = await this.client.send('POST', 'auth/token/renew-self', {});
      if (!this.isStopped) this.follow(reply);
      this.isFailing = false;
    } catch (error) {
      if (!this.isStopped && !this.isFailing)
        this.logger.warn(`The token of secretStore was not renewed: ${messageOf(error)}`);
      this.isFailing = true;
    }
  }

  private follow({ status, body: { auth } }: VaultReply): void {
    const seconds = isObject(auth) ? auth.lease_duration : undefined;
    if (status === 200 && typeof seconds === 'number' && seconds > 0)
      return this.repeatEvery(Math.min((seconds * SECOND) / RENEWALS_PER_LIFE, HOUR));
    // Vault answers 400 for a token that never expires, or was made not to be renewable.
    if (status === 400) return this.stop();
    if (status !== 403) throw this.client.error(`answered ${status}.`);
    this.stop();
    this.logger.warn(
      'The token of secretStore is not renewed: it is wrong or has expired, or its policy does not allow auth/token/renew-self.',
    );
  }

  private repeatEvery(interval: number): void {
    this.stopTask?.();
    this.stopTask = this.tasks.start({ name: 'vault-token', interval, run: () => this.renew() });
  }
}
