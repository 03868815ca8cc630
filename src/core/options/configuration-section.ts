import type { ConfigService } from '@nestjs/config';
import { type JsonObject, isObject } from '../common/json/json';
import { spelledAsIn } from '../common/text';
import { isNumbered, readConnectors } from './configured-connectors';
import { isCustomStore } from './secret-store-option';
import { OPTION_NAMES } from './settings';

const VARIABLE = /^Tracon(?:__|:)Mcp(?:__|:)(.+)$/i;
/** The database's options that are not text. Its driver would take `"false"` for true. */
const TYPED_PART =
  /^(port|poolSize|connectTimeoutMS|maxQueryExecutionTime|logging|ssl|rejectUnauthorized)$/;

/**
 * The `Tracon:Mcp` section as options. Names are read in any letter case, and an environment
 * variable such as `Tracon__Mcp__RefreshInterval` wins over nested configuration.
 */
export function readConfigurationSection(config: ConfigService, env = process.env): JsonObject {
  const root = ['Tracon', 'tracon', 'TRACON']
    .map((name) => config.get<unknown>(name))
    .find(isObject);
  const nested = config.get<unknown>('Tracon:Mcp') ?? root?.Mcp ?? root?.mcp ?? root?.MCP;
  const section = new Map<string, unknown>();
  for (const [name, value] of Object.entries(isObject(nested) ? nested : {})) {
    const option = spelledAsIn(OPTION_NAMES, name);
    section.set(option, nestedValue(option, value));
  }

  const lists = new Map<string, Record<string, string>>();
  let connectors: unknown;
  for (const [variable, value] of Object.entries(env)) {
    const [option, ...path] = optionPathOf(variable);
    if (!option || !value?.trim()) continue;
    if (option === 'connectors') {
      connectors = withPart(connectors, path, value);
      continue;
    }
    const index = path.join();
    const parts = path.map((part) =>
      option === 'secretStore' || option === 'quotas' ? part.toLowerCase() : camelCase(part),
    );
    if (/^\d+$/.test(index)) lists.set(option, { ...lists.get(option), [index]: value });
    else section.set(option, withPart(section.get(option), parts, value, typed));
  }
  for (const [option, items] of lists) section.set(option, Object.values(items));
  const quotas = section.get('quotas');
  if (isNumbered(quotas)) section.set('quotas', Object.values(quotas));
  if (connectors !== undefined || section.has('connectors')) {
    section.set('connectors', readConnectors(section.get('connectors'), connectors));
  }
  return Object.fromEntries(section);
}

/** The names of the environment variables that set this option, or a part of it. */
export function variablesOf(option: string, env = process.env): string[] {
  return Object.keys(env).filter((variable) => optionPathOf(variable)[0] === option);
}

/** The option that a variable sets, followed by the names of its parts. Empty for any other variable. */
function optionPathOf(variable: string): string[] {
  const [name, ...path] = VARIABLE.exec(variable)?.[1]?.split(/__|:/) ?? [];
  return name ? [spelledAsIn(OPTION_NAMES, name), ...path] : [];
}

function nestedValue(option: string, value: unknown): unknown {
  if (option === 'database') return withPartsRead(value);
  // The list becomes an object with numbers for keys, so that variables can add to it.
  if (option === 'quotas' && Array.isArray(value))
    return withLowerCaseNames(Object.fromEntries(value.entries()));
  return option === 'secretStore' && !isCustomStore(value) ? withLowerCaseNames(value) : value;
}

function withLowerCaseNames(whole: unknown): unknown {
  if (!isObject(whole)) return whole;
  return Object.fromEntries(
    Object.entries(whole).map(([name, value]) => [name.toLowerCase(), withLowerCaseNames(value)]),
  );
}

function withPartsRead(whole: unknown): unknown {
  if (!isObject(whole)) return whole;
  const parts = Object.entries(whole).map(([key, value]) => [camelCase(key), value] as const);
  return Object.fromEntries(parts.map(([name, value]) => [name, typed(name, value)]));
}

/** Keeps the other parts, so that a variable can add the password to a nested `Database`. */
function withPart(
  whole: unknown,
  [name, ...path]: string[],
  text: string,
  read: typeof typed = (_, value) => value,
): unknown {
  if (name === undefined) return text;
  const parts = isObject(whole) ? whole : {};
  return { ...parts, [name]: read(name, withPart(parts[name], path, text, read)) };
}

function typed(name: string, value: unknown): unknown {
  if (typeof value !== 'string' || !TYPED_PART.test(name)) return value;
  const text = value.trim().toLowerCase();
  return /^(true|false|0|[1-9]\d*)$/.test(text) ? JSON.parse(text) : value;
}

function camelCase(name: string): string {
  return name.replace(/^[A-Z]+/, (start) => start.toLowerCase());
}
