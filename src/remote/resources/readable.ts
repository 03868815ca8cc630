import { McpCatalogError } from '../../core/common/errors';
import { excerpt } from '../../core/common/text';

/** Which of a server's resources may be read: any, or only those with these URIs. */
export type Readable = 'all' | ReadonlySet<string>;

export function isReadable(readable: Readable, uri: string): boolean {
  return readable === 'all' || readable.has(uri);
}

export function isAnyReadable(readable: Readable): boolean {
  return readable === 'all' || readable.size > 0;
}

export function requireReadable(readable: Readable, uri: string): void {
  if (isReadable(readable, uri)) return;
  const message = `The resource "${excerpt(uri, 200)}" is not among the toolset's mcpResourceUris.`;
  throw new McpCatalogError('not_found', message);
}
