import { randomUUID } from 'node:crypto';
import { readFile, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Logger, type OnApplicationBootstrap } from '@nestjs/common';
import { MINUTE } from '../../../core/common/duration';
import { messageOf } from '../../../core/common/errors';
import { ignoreMissing, makePrivateFolder, syncFolder } from '../../../core/database/durable-files';
import type { SecretStore } from '../../../core/options/extension-points';
import type { PeriodicTasks } from '../../../core/schedule/periodic-tasks';
import { storageName } from './storage-name';

const DRAFT = /^[0-9a-f]{64}\.[0-9a-f-]{36}\.draft$/;
/** A younger draft may be one that another process, which shares the folder, is still writing. */
const DRAFT_LIFETIME = 10 * MINUTE;

/** Keeps each value in a file that only its owner can read. */
export class FolderSecretStore implements SecretStore, OnApplicationBootstrap {
  private readonly logger = new Logger('McpSecretStore');
  private readonly folder: string;

  constructor(
    folder: string,
    private readonly tasks: PeriodicTasks,
  ) {
    this.folder = resolve(folder);
  }

  async onApplicationBootstrap(): Promise<void> {
    const run = () =>
      this.removeAbandonedDrafts().catch((error: unknown) =>
        this.logger.error(`Could not tidy the folder of secretStore: ${messageOf(error)}`),
      );
    this.tasks.start({ name: 'secret-drafts', interval: DRAFT_LIFETIME, run });
    await run();
  }

  resolve(key: string, tenantId: string): Promise<string | undefined> {
    return readFile(this.pathOf(key, tenantId), 'utf8').catch(ignoreMissing);
  }

  /** The value is written to a draft and then renamed, so that nobody ever reads half of it. */
  async save(key: string, value: string, tenantId: string): Promise<void> {
    const path = this.pathOf(key, tenantId);
    const draft = `${path}.${randomUUID()}.draft`;
    await makePrivateFolder(this.folder);
    try {
      await writeFile(draft, value, { mode: 0o600, flag: 'wx', flush: true });
      await rename(draft, path);
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
    await syncFolder(this.folder);
  }

  async remove(key: string, tenantId: string): Promise<void> {
    await rm(this.pathOf(key, tenantId), { force: true });
    await syncFolder(this.folder).catch(ignoreMissing);
  }

  /** A crash in the middle of a save leaves its draft behind. */
  private async removeAbandonedDrafts(): Promise<void> {
    const names = (await readdir(this.folder).catch(ignoreMissing)) ?? [];
    for (const name of names) {
      if (!DRAFT.test(name)) continue;
      const path = join(this.folder, name);
      const file = await stat(path).catch(ignoreMissing);
      if (file && Date.now() - file.mtimeMs > DRAFT_LIFETIME) await rm(path, { force: true });
    }
  }

  private pathOf(key: string, tenantId: string): string {
    return join(this.folder, storageName(key, tenantId));
  }
}
