import { mkdir, readFile, writeFile } from 'node:fs/promises';
import type { RequestListener } from 'node:http';
import { join } from 'node:path';
import type { INestApplicationContext } from '@nestjs/common';
import type { McpConnectorDefinition } from '../../core/options/connector';
import { McpDiscoveryService } from '../../remote/discovery/mcp-discovery.service';
import { McpServersService } from '../../remote/management/mcp-servers.service';
import { ApiKeysService } from '../access/api-keys.service';
import { Administration } from '../administration';
import { listen } from '../server/listener';
import { sampleConnectorServers, sampleConnectors } from './sample-connectors';
import { sampleServer } from './sample-server';

const NAME = 'demo';
const HOST = '127.0.0.1';
const OUR_ENDPOINT = /^http:\/\/127\.0\.0\.1:\d+\/demo$/;
const KEY_DESCRIPTION = 'Printed by --demo';

/** The sample MCP servers, on a loopback port of their own so that allowing it allows nothing else. */
export class Demo {
  private constructor(readonly host: string) {}

  /**
   * Reuses the previous port if it is free, because a new address would void the sample servers'
   * approvals, rules and entered keys.
   */
  static async start(dataDir: string): Promise<Demo> {
    const portFile = join(dataDir, 'demo.port');
    const [main, others] = [sampleServer(), sampleConnectorServers()];
    const handler: RequestListener = (request, response) =>
      (others.get(request.url ?? '') ?? main)(request, response);
    const { server, url } = await readFile(portFile, 'utf8')
      .then((port) => listen(HOST, Number(port), handler))
      .catch(() => listen(HOST, 0, handler));
    const { host, port } = new URL(url);
    // The sample server stops with the process. Closing it earlier would wait for the stream that
    // the catalog holds open to it.
    server.unref();
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    await writeFile(portFile, port);
    return new Demo(host);
  }

  connectors(hasStore: boolean): McpConnectorDefinition[] {
    return sampleConnectors(this.host, hasStore);
  }

  /** Returns once its tools are listed. What an admin has changed about it stays. */
  async register(app: INestApplicationContext): Promise<void> {
    const servers = app.get(McpServersService);
    const admin = app.get(Administration).adminOf();
    const endpoint = `http://${this.host}/${NAME}`;
    const stored = (await servers.list(admin)).find(({ name }) => name === NAME);
    if (!stored) {
      await servers.save(admin, NAME, { endpoint, description: 'A sample server' });
    } else if (OUR_ENDPOINT.test(stored.endpoint)) {
      await servers.update(admin, NAME, { endpoint, enabled: true });
    } else {
      throw new Error(`You have a server of your own named "${NAME}". Start without --demo.`);
    }
    await app.get(McpDiscoveryService).refresh(admin, NAME);
  }

  /**
   * Creates a key to print. A stored key cannot be shown again, so each start replaces the demo's
   * previous key.
   */
  async key(app: INestApplicationContext, firstKey?: string): Promise<string> {
    if (firstKey) return firstKey;
    const keys = app.get(ApiKeysService);
    for (const { id, description, revokedAt } of await keys.list()) {
      if (description === KEY_DESCRIPTION && !revokedAt) await keys.revoke(id);
    }
    return (await keys.create({ user: 'admin', role: 'admin', description: KEY_DESCRIPTION })).key;
  }
}
