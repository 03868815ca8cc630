import { type JsonObject, isObject } from '../../core/common/json/json';

// In MCP Apps, a tool's `_meta` names a page that the client shows, and says who may call the tool.

export const APP_SCHEME = 'ui://';

/** Where `_meta` named the page before `ui.resourceUri`. Servers still send these too. */
export const OLDER_URI_KEYS = ['ui/resourceUri', 'openai/outputTemplate'];

interface Defined {
  definition: { _meta?: JsonObject };
}

export function isAppUri(uri: unknown): uri is `ui://${string}` {
  return typeof uri === 'string' && uri.startsWith(APP_SCHEME);
}

/** The pages that a tool names. */
export function appUrisOf({ definition: { _meta } }: Defined): string[] {
  if (!_meta) return [];
  return [uiOf(_meta).resourceUri, ...OLDER_URI_KEYS.map((key) => _meta[key])].filter(isAppUri);
}

export function hasApp(tool: Defined): boolean {
  return appUrisOf(tool).length > 0;
}

export function isForModel({ definition: { _meta } }: Defined): boolean {
  return !_meta || (isVisibleTo('model', _meta) && _meta['openai/visibility'] !== 'private');
}

export function isForApp({ definition: { _meta } }: Defined): boolean {
  return !_meta || isVisibleTo('app', _meta);
}

export function uiOf({ ui }: JsonObject): JsonObject {
  return isObject(ui) ? ui : {};
}

function isVisibleTo(audience: string, meta: JsonObject): boolean {
  return [uiOf(meta).visibility ?? audience]
    .flat()
    .some((named) => typeof named === 'string' && named.trim().toLowerCase() === audience);
}
