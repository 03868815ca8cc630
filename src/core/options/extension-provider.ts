import { Inject, type InjectionToken, type Provider, type Type } from '@nestjs/common';
import { PARAMTYPES_METADATA, SELF_DECLARED_DEPS_METADATA } from '@nestjs/common/constants';
import { isObject } from '../common/json/json';
import type { McpOptions } from './mcp-options';
import { Settings } from './settings';

/** An option that may be a class or an object. */
export interface Extension {
  option: 'secretResolver' | 'secretStore' | 'approvalPolicy';
  /** The token of its instance. */
  token: InjectionToken;
  methods: readonly string[];
  optionalMethods?: readonly string[];
}

/** A class is made by Nest, so that it can inject. An object is used as it is, and none gives null. */
export function extensionProvider(extension: Extension, fixed: McpOptions): Provider {
  const { option, token } = extension;
  const type = fixed[option];
  if (typeof type === 'function' && type.prototype) {
    return { provide: token, useClass: replaceable(type as Type<object>, extension) };
  }
  return {
    provide: token,
    inject: [Settings],
    useFactory: (settings: Settings) => settings[option] ?? null,
  };
}

/** An object with only these methods, each of which calls the method of that name on `target`. */
export function forwardingTo<Target extends object>(
  target: Target,
  methods: readonly string[],
): Target {
  const source = target as Record<string, (...args: unknown[]) => unknown>;
  const entries = methods.map((name) => [name, (...args: unknown[]) => source[name]?.(...args)]);
  return Object.fromEntries(entries) as Target;
}

/**
 * Nest must be given the class before the final options are known, and a test may then replace it
 * with an object. So Nest gets a constructor that injects what the class does, and `Settings` too.
 * A replaced class is never constructed, and so cannot connect to anything.
 */
function replaceable(type: Type<object>, extension: Extension): Type {
  const { option, methods, optionalMethods = [] } = extension;
  function Replaceable(...injected: unknown[]): object {
    const chosen: unknown = (injected.pop() as Settings)[option];
    if (typeof chosen === 'function') return new type(...injected);
    // `secretStore: "database"` is made elsewhere, and nothing uses this instance.
    if (!isObject(chosen)) return {};
    // Nest writes the class's injected properties to what we return, so it is not the object itself.
    return forwardingTo(chosen, [...methods, ...optionalMethods.filter((name) => chosen[name])]);
  }
  Replaceable.prototype = type.prototype as object;
  Object.defineProperty(Replaceable, 'name', { value: type.name });
  for (const key of Reflect.getMetadataKeys(type)) {
    Reflect.defineMetadata(key, Reflect.getMetadata(key, type), Replaceable);
  }
  Inject(Settings)(Replaceable, undefined, injectedCount(type));
  return Replaceable as unknown as Type;
}

function injectedCount(type: Type): number {
  const byType = (Reflect.getMetadata(PARAMTYPES_METADATA, type) ?? []) as unknown[];
  const byToken = (Reflect.getMetadata(SELF_DECLARED_DEPS_METADATA, type) ?? []) as {
    index: number;
  }[];
  return Math.max(byType.length, ...byToken.map(({ index }) => index + 1));
}
