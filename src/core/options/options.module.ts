import {
  type DynamicModule,
  type FactoryProvider,
  type InjectionToken,
  Module,
  type ModuleMetadata,
  type OnModuleInit,
  type Provider,
  Scope,
  type Type,
} from '@nestjs/common';
import { ConfigModule, ConfigService } from '@nestjs/config';
import { ModuleRef } from '@nestjs/core';
import { readConfigurationSection } from './configuration-section';
import { ApprovalPolicy } from './extension-points';
import type { McpOptions } from './mcp-options';
import { Settings, given, resolveSettings } from './settings';

/** The token of the `secretResolver` option's instance, which is null if there is none. */
export const HOST_SECRET_RESOLVER = Symbol('secretResolver');
/** The token of the `secretStore` option's instance or plain value, which is null if there is none. */
export const HOST_SECRET_STORE = Symbol('secretStore');

/** The options that may be a class, with the token of each one's instance. */
const EXTENSIONS = [
  ['secretResolver', HOST_SECRET_RESOLVER],
  ['secretStore', HOST_SECRET_STORE],
  ['approvalPolicy', ApprovalPolicy],
] as const;

/** A `ModuleRef` that can make the host's classes, since it sees the modules given as `imports`. */
export abstract class HostModuleRef extends ModuleRef {}

/** Any option may also stand beside the factory. `http`, and an extension that is a class, must. */
export interface McpAsyncOptions extends McpOptions {
  /** Modules with what the factory, the guards and the extensions inject. */
  imports?: ModuleMetadata['imports'];
  inject?: FactoryProvider['inject'];
  // oxlint-disable-next-line typescript/no-explicit-any -- `inject` decides the types
  useFactory: (...injected: any[]) => McpOptions | Promise<McpOptions>;
}

/** Provides `Settings` and the host's extensions to every other module. */
@Module({})
export class OptionsModule implements OnModuleInit {
  constructor(private readonly moduleRef: ModuleRef) {}

  static register({
    imports = [],
    inject = [],
    useFactory,
    ...fixed
  }: McpAsyncOptions): DynamicModule {
    const provider: FactoryProvider = {
      provide: Settings,
      inject: [ConfigService, ...inject],
      useFactory: async (config: ConfigService, ...injected: unknown[]) => {
        const options = { ...fixed, ...given(await useFactory(...injected)) };
        const settings = resolveSettings(options, readConfigurationSection(config));
        checkFixedOptions(settings, fixed);
        return settings;
      },
    };
    return {
      module: OptionsModule,
      global: true,
      imports: [ConfigModule, ...imports],
      providers: [
        provider,
        {
          provide: HostModuleRef,
          inject: [ModuleRef],
          useFactory: (moduleRef: ModuleRef) => moduleRef,
        },
        ...EXTENSIONS.map(([option, token]) => extension(token, option, fixed)),
      ],
      exports: [Settings, HostModuleRef, ...EXTENSIONS.map(([, token]) => token)],
    };
  }

  /**
   * Refuses a request-scoped extension. Its scope would spread to discovery and the call path,
   * which would then never start.
   */
  onModuleInit(): void {
    for (const [option, token] of EXTENSIONS) {
      if (this.moduleRef.introspect(token as symbol | Type).scope !== Scope.REQUEST) continue;
      throw new Error(
        `Invalid McpModule options: ${option} must not be request-scoped, nor inject what is.`,
      );
    }
  }
}

/** Nest fixes a module's controllers and classes before any factory runs. */
function checkFixedOptions(settings: Settings, fixed: McpOptions): void {
  const late = [
    ...(settings.http === (fixed.http ?? true) ? [] : ['http']),
    ...EXTENSIONS.map(([option]) => option).filter(
      (name) => typeof settings[name] === 'function' && settings[name] !== fixed[name],
    ),
  ];
  if (late.length === 0) return;
  throw new Error(
    `Invalid McpModule options: give ${late.join(' and ')} to forRoot(), or to forRootAsync() beside useFactory.`,
  );
}

/** A class is made by Nest, so that it can inject. An object is used as it is, and none gives null. */
function extension(
  provide: InjectionToken,
  option: (typeof EXTENSIONS)[number][0],
  fixed: McpOptions,
): Provider {
  const useClass = fixed[option];
  if (typeof useClass === 'function') return { provide, useClass: useClass as Type };
  return {
    provide,
    inject: [Settings],
    useFactory: (settings: Settings) => settings[option] ?? null,
  };
}
