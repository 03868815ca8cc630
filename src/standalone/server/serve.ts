import { setFlagsFromString } from 'node:v8';
import { setTimeout } from 'node:timers/promises';
import { Logger } from '@nestjs/common';
import { SECOND } from '../../core/common/duration';
import { readConfiguration, withConnectorsFile } from '../configuration';
import { FrontDoor } from './front-door';
import { close, listen } from './listener';
import { collectMetrics } from './metrics';
import type { ServeFlags } from './server-options';
import { stopRequest } from './stop-request';

/** How long a start may go on once the server has been told to stop. */
const TIME_TO_FINISH_STARTING = 5 * SECOND;

/** Runs the server until SIGTERM or SIGINT, then lets calls finish and closes the database. */
export async function serve(flags: ServeFlags): Promise<void> {
  // V8 would put some short-lived objects straight in the old generation, where they keep every
  // request alive until a full collection.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // A log on a full disk must not end the server, which recovers once there is room.
  for (const log of [process.stdout, process.stderr]) log.on('error', () => {});
  const stopRequested = stopRequest();
  const configuration = await withConnectorsFile(await readConfiguration(flags), flags);

  // Bind the port first, so that if it is taken we fail before loading anything or creating a key.
  const door = new FrontDoor(collectMetrics());
  const listener = await listen(flags.host, flags.port, door.handle);
  try {
    const { startApplication } = await import('./application');
    const application = await Promise.race([
      startApplication(configuration, listener, flags),
      stopRequested.then(giveUpStarting),
    ]);
    door.open(application);
    await stopRequested;
    new Logger('McpCatalog').log('Stopping once the calls in flight have finished.');
    await application.close();
  } finally {
    await close(listener.server);
  }
}

/** A start can wait without end, as for another replica's migration, and must still be stoppable. */
async function giveUpStarting(): Promise<never> {
  await setTimeout(TIME_TO_FINISH_STARTING, undefined, { ref: false });
  throw new Error('The server was told to stop before it had finished starting.');
}
