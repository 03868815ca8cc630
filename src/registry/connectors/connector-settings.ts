import { isDeepStrictEqual } from 'node:util';
import { FieldProblem, McpCatalogError, describeProblems } from '../../core/common/errors';
import { isObject } from '../../core/common/json/json';
import { isAsStrict } from '../../core/tenancy/approvers';
import { McpServerDefinition } from '../servers/server-definition';
import { ConnectorSettings } from '../servers/server.entity';

type Definition = McpServerDefinition;
type Setting = keyof ConnectorSettings;

/** For each field that a tenant may set, the stricter of the host's value and the tenant's. */
const STRICTER: {
  [Field in Setting]-?: (host: Definition[Field], own: Definition[Field]) => Definition[Field];
} = {
  enabled: (host, own) => host && own,
  requiresApproval: (host, own) => host || own,
  approvers: (host, own) => (isAsStrict(own, host) ? own : host),
  pinTools: (host, own) => host || own,
  capturePayloads: (host, own) => host || own,
  blockedTools: (host, own) => [...new Set([...host, ...own])],
  allowedTools: (host, own) => (host && own ? common(host, own) : (own ?? host)),
  access: (host, own) =>
    host && own
      ? { users: common(host.users, own.users), groups: common(host.groups, own.groups) }
      : (own ?? host),
};

/** The host's definition with a tenant's settings. The stricter value wins, also if the host has tightened its own since. */
export function tightened(host: Definition, settings: ConnectorSettings): Definition {
  const stricter = Object.entries(settings).map(
    ([field, own]) =>
      [field, STRICTER[field as Setting](host[field as Setting] as never, own as never)] as const,
  );
  return { ...host, ...Object.fromEntries(stricter) };
}

/**
 * A tenant's settings after a request. Any other field may only repeat what the tenant is `shown`, so
 * that an answer can be sent back. With `resetsOthers`, settings that the request leaves out are dropped.
 * Throws `connector_locked`.
 */
export function settingsAfter(
  settings: ConnectorSettings,
  changes: Partial<Definition>,
  { host, shown, resetsOthers }: { host: Definition; shown: Definition; resetsOthers: boolean },
): ConnectorSettings {
  const next = resetsOthers ? {} : { ...settings };
  const problems: FieldProblem[] = [];
  for (const [field, value] of Object.entries(changes) as [keyof Definition, unknown][]) {
    if (!isSetting(field)) {
      if (!isSame(value, shown[field]))
        problems.push({ field, message: 'is set by the application' });
    } else if (field in settings && isSame(value, shown[field])) {
      // The value that was shown may be the host's. The tenant's own is kept, in case the host relaxes.
      Object.assign(next, { [field]: settings[field] });
    } else if (!isSame(value, tightened(host, { [field]: value })[field])) {
      problems.push({
        field,
        message: 'may be stricter than the application has set it, but not looser',
      });
    } else if (field === 'blockedTools') {
      // A block that only the host has made is left out, so that the host can lift it.
      const own = (value as string[]).filter(
        (tool) => !host.blockedTools.includes(tool) || settings.blockedTools?.includes(tool),
      );
      if (own.length > 0) next.blockedTools = own;
      else delete next.blockedTools;
    } else if (isSame(value, host[field])) {
      delete next[field];
    } else {
      Object.assign(next, { [field]: value });
    }
  }
  if (problems.length > 0) throw locked(describeProblems(problems), problems);
  return next;
}

export function locked(why: string, errors?: FieldProblem[]): McpCatalogError {
  return new McpCatalogError(
    'connector_locked',
    `This connector is provided by the application: ${why}`,
    errors && { errors },
  );
}

function isSetting(field: string): field is Setting {
  return Object.hasOwn(STRICTER, field);
}

function common(host: string[], own: string[]): string[] {
  return own.filter((item) => host.includes(item));
}

/** Lists are the same in any order. */
function isSame(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return isDeepStrictEqual(new Set(a), new Set(b));
  if (!isObject(a) || !isObject(b)) return a === b;
  return Object.keys({ ...a, ...b }).every((key) => isSame(a[key], b[key]));
}
