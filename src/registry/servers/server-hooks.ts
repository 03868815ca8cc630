import { Injectable } from '@nestjs/common';
import { Transaction } from '../../core/database/database';
import { Server } from './server.entity';

/**
 * What follows a change to a stored server, in this order and in the change's own transaction:
 *
 * 1. `grants` removes the sign-ins that the new definition must not use.
 * 2. `enteredKeys` keeps the entered keys that the new definition names, and lets go of the others.
 * 3. `listings` drops the tools that were found the old way, and makes the server due.
 * 4. `pins` accepts or forgets tools, from the listings that are left.
 * 5. `approvedTools` forgets what was approved on a deleted server.
 * 6. `sessions` ends the stored sessions that were opened the old way.
 */
const WRITE_STEPS = [
  'grants',
  'enteredKeys',
  'listings',
  'pins',
  'approvedTools',
  'sessions',
] as const;

/** `after` is undefined for a server that is about to be deleted. */
type WriteStep = (tx: Transaction, before: Server, after: Server | undefined) => Promise<void>;

type CreateStep = (tx: Transaction, servers: Server[]) => Promise<void>;

type GrantStep = (
  tx: Transaction,
  server: Server,
  ownerId: string,
  connected: boolean,
) => Promise<void>;

/** Lets the modules that keep rows about a server change them together with it. */
@Injectable()
export class ServerHooks {
  private readonly writeSteps = new Map<(typeof WRITE_STEPS)[number], WriteStep>();
  private readonly createSteps: CreateStep[] = [];
  private readonly grantSteps: GrantStep[] = [];

  onWrite(name: (typeof WRITE_STEPS)[number], step: WriteStep): void {
    this.writeSteps.set(name, step);
  }

  /** For new servers, which come many at a time. No step may depend on another. */
  onCreate(step: CreateStep): void {
    this.createSteps.push(step);
  }

  /** For when an owner gains or loses credentials for a server, by a sign-in or by entering keys. */
  onGrant(step: GrantStep): void {
    this.grantSteps.push(step);
  }

  async runWriteSteps(...change: Parameters<WriteStep>): Promise<void> {
    for (const name of WRITE_STEPS) await this.writeSteps.get(name)?.(...change);
  }

  async runCreateSteps(...change: Parameters<CreateStep>): Promise<void> {
    for (const step of this.createSteps) await step(...change);
  }

  async runGrantSteps(...change: Parameters<GrantStep>): Promise<void> {
    for (const step of this.grantSteps) await step(...change);
  }
}
