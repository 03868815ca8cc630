import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import { excerpt } from '../../core/common/text';

/** The only URIs of a server that may be read. Undefined when any may be. */
export type Readable = ReadonlySet<string> | undefined;

/** What a caller's toolset leaves it of a server's resources. The toolsets implement it. */
export abstract class Confinement {
  abstract readable(caller: McpCaller, server: string): Promise<Readable>;
}

export function requireReadable(readable: Readable, uri: string): void {
  if (!readable || readable.has(uri)) return;
  const message = `The resource "${excerpt(uri, 200)}" is not among the toolset's mcpResourceUris.`;
  throw new McpCatalogError('not_found', message);
}
