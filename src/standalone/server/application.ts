import type { Server } from 'node:http';
import { ConsoleLogger, type INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { McpProblemFilter } from '../../core/http/problem.filter';
import type { McpOptions } from '../../core/options/mcp-options';
import { Settings } from '../../core/options/settings';
import { McpHealthIndicator } from '../../interfaces/operations/mcp.health';
import { ApiKeysService } from '../access/api-keys.service';
import { CredentialsGuard } from '../access/credentials.guard';
import { TokenVerifier } from '../access/token-verifier';
import { Administration } from '../administration';
import type { Configuration } from '../configuration';
import { serveControl } from '../control-channel';
import { KeyMover } from '../entered-keys/key-mover';
import { standaloneModule } from '../standalone.module';
import { announce } from './announcement';
import type { Application } from './front-door';
import { withGatewayShortcut } from './gateway-shortcut';
import { type Listener, close } from './listener';
import { type ServeFlags, serverOptions } from './server-options';

/** Starts the module for a port that is already bound, and announces it. */
export async function startApplication(
  configuration: Configuration,
  listener: Listener,
  flags: ServeFlags,
): Promise<Application & { close(): Promise<void> }> {
  const { dataDir } = configuration;
  const demo = flags.demo ? await (await import('../demo/demo')).Demo.start(dataDir) : undefined;
  const servers = [listener.server];
  const extras = { oidc: flags.oidc, demo };
  const options = await serverOptions(configuration, listener, extras);
  const app = await createApp(configuration, options, flags.oidc, servers);
  try {
    await initialise(app, flags.logFormat);
    const settings = app.get(Settings);
    if ('embedded' in settings.database) {
      servers.push(await serveControl(dataDir, app.get(Administration)));
    }
    await demo?.register(app);
    const handle = await withGatewayShortcut(app, app.getHttpAdapter().getInstance());

    // The first key is created last, so that a failed start cannot leave a key that was never
    // shown.
    const adminKey = (await app.get(ApiKeysService).createFirst())?.key;
    const demoKey = await demo?.key(app, adminKey);
    announce({ url: listener.url, dataDir, settings, adminKey, demoKey }, flags.logFormat);
    return {
      handle,
      health: app.get(McpHealthIndicator),
      home: settings.console ? `${settings.routePrefix}/console/` : undefined,
      close: () => app.close(),
    };
  } catch (error) {
    await app.close();
    throw error;
  }
}

async function createApp(
  configuration: Configuration,
  options: McpOptions,
  oidc: ServeFlags['oidc'],
  servers: Server[],
): Promise<INestApplication> {
  const module = await standaloneModule(configuration, options, [
    CredentialsGuard,
    KeyMover,
    { provide: TokenVerifier, useValue: oidc && new TokenVerifier(oidc, configuration.settings) },
  ]);
  // Nest would log a failure here with its stack. The command names the cause in one line.
  const app = await NestFactory.create(module, new BoundAdapter(servers), {
    logger: false,
    abortOnError: false,
    bodyParser: false,
  });
  return app.useGlobalFilters(new McpProblemFilter());
}

async function initialise(app: INestApplication, format: ServeFlags['logFormat']): Promise<void> {
  const json = format === 'json';
  const colors = !json && process.stdout.isTTY === true && process.stdout.hasColors();
  // Start at the level `warn`, so that Nest does not log every route during start-up.
  const logger = new ConsoleLogger({ json, colors, logLevels: ['warn'] });
  app.useLogger(logger);
  await app.init();
  logger.setLogLevels(['log']);
}

/** Lets Nest close our servers at the right moment: after calls drain, before the database closes. */
class BoundAdapter extends ExpressAdapter {
  constructor(private readonly servers: Server[]) {
    super();
    this.disable('x-powered-by');
  }

  override close(): Promise<unknown> {
    return Promise.all(this.servers.map(close));
  }
}
