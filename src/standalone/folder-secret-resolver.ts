import { readFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { SecretResolver } from '../core/options/extension-points';
import { variableFor } from '../registry/servers/rules/key-space';

/** Reads a key from the file named like its variable, as Docker and Kubernetes mount secrets. */
export class FolderSecretResolver implements SecretResolver {
  constructor(
    private readonly folder: string,
    private readonly fallback: SecretResolver,
  ) {}

  variableFor(key: string): string {
    return variableFor(key);
  }

  async resolve(key: string, tenantId: string): Promise<string | undefined> {
    const name = variableFor(key);
    // Where file names ignore case, opening the file directly would let "ACME" read "acme".
    const isMounted = (await readdir(this.folder)).includes(name);
    return isMounted
      ? readFile(join(this.folder, name), 'utf8')
      : this.fallback.resolve(key, tenantId);
  }
}
