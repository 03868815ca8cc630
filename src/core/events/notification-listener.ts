import { Client, type Pool } from 'pg';
import type { DataSource } from 'typeorm';
import { SECOND } from '../common/duration';

export const CHANNEL = 'mcp_changes';

/** Holds a LISTEN on a connection outside the pool, and renews it whenever it is lost. */
export class NotificationListener {
  private client?: Client;
  private retry?: NodeJS.Timeout;

  constructor(
    private readonly dataSource: DataSource,
    private readonly onNotification: (payload?: string) => void,
  ) {
    this.listen();
  }

  async close(): Promise<void> {
    clearTimeout(this.retry);
    const { client } = this;
    this.client = undefined;
    await client?.end();
  }

  private listen(): void {
    const pool = (this.dataSource.driver as unknown as { master?: Pool }).master;
    if (!pool) return;
    const client = (this.client = new Client(pool.options));
    const renew = () => {
      if (this.client !== client) return;
      this.close().catch(() => {});
      this.retry = setTimeout(() => this.listen(), SECOND).unref();
    };
    client.on('error', renew).on('notification', ({ payload }) => this.onNotification(payload));
    client
      .connect()
      .then(() => client.query(`LISTEN ${CHANNEL}`))
      .catch(renew);
  }
}
