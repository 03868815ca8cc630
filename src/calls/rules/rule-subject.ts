import { destinationOf } from '../../registry/servers/server-changes';
import { isPersonal } from '../../registry/servers/server.entity';
import { type CatalogTool, serverNameOf } from '../../remote/catalog/catalog-tool';

/** What rules know of the tool that is called. */
export interface RuleSubject {
  tool: string;
  server: string | null;
  version: string;
  destination: string | null;
}

/** A catalog's tools never change, so each one's destination is hashed only once. */
const subjects = new WeakMap<CatalogTool, RuleSubject>();

export function subjectOf(tool: CatalogTool): RuleSubject {
  let subject = subjects.get(tool);
  if (!subject) {
    const destination = tool.source ? destinationOf(tool.source.server) : null;
    subject = { tool: tool.name, server: serverNameOf(tool), version: tool.version, destination };
    subjects.set(tool, subject);
  }
  return subject;
}

export function isOfPersonalServer({ source }: CatalogTool): boolean {
  return source !== undefined && isPersonal(source.server);
}
