import { destinationOf } from '../../registry/servers/server-changes';
import { type CatalogTool, serverNameOf } from '../../remote/catalog/catalog-tool';

/** A tool, as far as rules can tell it from another. */
export interface RuleSubject {
  tool: string;
  server: string | null;
  version: string;
  reach: string | null;
}

/** Catalogs are immutable, so a call need not hash its server's definition again. */
const subjects = new WeakMap<CatalogTool, RuleSubject>();

export function subjectOf(tool: CatalogTool): RuleSubject {
  let subject = subjects.get(tool);
  if (!subject) {
    const reach = tool.source ? destinationOf(tool.source.server) : null;
    subject = { tool: tool.name, server: serverNameOf(tool), version: tool.version, reach };
    subjects.set(tool, subject);
  }
  return subject;
}
