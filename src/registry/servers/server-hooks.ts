import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import type { Transaction } from '../../core/database/database';
import type { McpServerStatus } from './server-definition';
import type { Server } from './server.entity';

class Hook<Args extends unknown[]> {
  private readonly steps: ((tx: Transaction, ...args: Args) => Promise<void>)[] = [];

  add(step: (tx: Transaction, ...args: Args) => Promise<void>): void {
    this.steps.push(step);
  }

  async run(tx: Transaction, ...args: Args): Promise<void> {
    for (const step of this.steps) await step(tx, ...args);
  }
}

/** Lets higher folders keep their rows in step with a change, in the transaction that makes it. */
@Injectable()
export class ServerHooks {
  /** After a server's row is written, or before it is deleted. */
  readonly write = new Hook<[before: Server | undefined, after: Server | undefined]>();
  /** When an owner signs in to a server, or out of it. */
  readonly grant = new Hook<[server: Server, owner: string, connected: boolean]>();
}

/** What discovery found, as this caller sees it. The catalog implements it. */
export abstract class ServerStatuses {
  abstract load(caller: McpCaller, servers: Server[]): Promise<(server: Server) => McpServerStatus>;
}
