import { invalidOptions } from '../common/errors';
import { type JsonObject, isObject } from '../common/json/json';
import type { McpOptions } from './mcp-options';
import { type Settings, resolveSettings } from './settings';

/**
 * The token that a host's test replaces: `overrideProvider(MCP_OPTIONS).useValue({ database })`. Each
 * option that the value names replaces the one from code or configuration, and the others stay.
 */
export const MCP_OPTIONS = Symbol('MCP_OPTIONS');

/** An override that is undefined gives the default, so that it can never fall back to the real thing. */
export function resolveWithOverrides(
  options: McpOptions,
  configured: JsonObject,
  overrides: unknown,
): Settings {
  if (!isObject(overrides)) {
    throw invalidOptions('MCP_OPTIONS must be an object of options.');
  }
  // A database in memory starts empty, so the host's `migrations: "verify"` could only fail.
  const isEmpty = isObject(overrides.database) && overrides.database.embedded === ':memory:';
  const replaced = { ...(isEmpty && { migrations: 'run' as const }), ...overrides };
  const kept = Object.entries(configured).filter(([name]) => !(name in replaced));
  return resolveSettings({ ...options, ...replaced }, Object.fromEntries(kept));
}
