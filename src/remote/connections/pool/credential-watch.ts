import { hasCode } from '../../../core/common/errors';
import { contentHash } from '../../../core/common/json/json';
import type { OwnerCredentials } from '../../../registry/credentials/credentials';
import type { ResolvedEndpoint } from '../../../registry/credentials/resolved-endpoint';

interface CredentialListener {
  /** Called before the new credentials are used, so that idle sessions are ended with the old. */
  onChanged(): void;
  onRemoved(): void;
}

/** Wraps the reading of a server's credentials, and tells when they are not what they were. */
export function watchCredentials(
  sources: OwnerCredentials,
  listener: CredentialListener,
): () => Promise<ResolvedEndpoint> {
  const { authorizer } = sources;
  let known: string | undefined;
  return async () => {
    try {
      const resolved = await sources.resolve();
      const client = authorizer && (await sources.clientCredential());
      // The authorizer remembers this one, since its token outlives the connection.
      const hasOldToken = client !== (authorizer?.clientCredential ?? client);
      const hash = contentHash([resolved.url.href, resolved.headers]);
      if (hasOldToken || hash !== (known ?? hash)) listener.onChanged();
      known = hash;
      if (authorizer) authorizer.clientCredential = client;
      if (hasOldToken) await authorizer?.discard();
      return resolved;
    } catch (error) {
      if (known !== undefined && hasCode(error, 'server_misconfigured')) listener.onRemoved();
      throw error;
    }
  };
}
