import {
  type DynamicModule,
  type FactoryProvider,
  Module,
  type ModuleMetadata,
  type OnModuleInit,
  Scope,
  type Type,
} from '@nestjs/common';
import { ConfigModule, ConfigService } from '@nestjs/config';
import { ModuleRef } from '@nestjs/core';
import { given } from '../common/collections';
import { invalidOptions } from '../common/errors';
import { readConfigurationSection } from './configuration-section';
import { ApprovalPolicy } from './extension-points';
import { type Extension, extensionProvider } from './extension-provider';
import type { McpOptions } from './mcp-options';
import { missingMethods } from './option-values';
import { MCP_OPTIONS, resolveWithOverrides } from './overrides';
import { STORE_METHODS } from './secret-store-option';
import { Settings } from './settings';

/** The token of the `secretResolver` option's instance, which is null if there is none. */
export const HOST_SECRET_RESOLVER = Symbol('secretResolver');
/** The token of the `secretStore` option's instance or plain value, which is null if there is none. */
export const HOST_SECRET_STORE = Symbol('secretStore');

const EXTENSIONS: Extension[] = [
  {
    option: 'secretResolver',
    token: HOST_SECRET_RESOLVER,
    methods: ['resolve'],
    optionalMethods: ['variableFor'],
  },
  { option: 'secretStore', token: HOST_SECRET_STORE, methods: STORE_METHODS },
  { option: 'approvalPolicy', token: ApprovalPolicy, methods: ['decide'] },
];

/** A `ModuleRef` that can make the host's classes, since it sees the modules given as `imports`. */
export abstract class HostModuleRef extends ModuleRef {}

/**
 * Any option may be given here instead of by the factory. `http` must be, and so must a
 * `secretResolver`, `secretStore` or `approvalPolicy` that is a class.
 */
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
  constructor(
    private readonly moduleRef: ModuleRef,
    private readonly settings: Settings,
  ) {}

  static register({
    imports = [],
    inject = [],
    useFactory,
    ...fixed
  }: McpAsyncOptions): DynamicModule {
    const provider: FactoryProvider = {
      provide: Settings,
      inject: [ConfigService, MCP_OPTIONS, ...inject],
      useFactory: async (config: ConfigService, overrides: McpOptions, ...injected: unknown[]) => {
        const options = { ...fixed, ...given(await useFactory(...injected)) };
        const settings = resolveWithOverrides(options, readConfigurationSection(config), overrides);
        checkFixedOptions(settings, fixed, overrides);
        return settings;
      },
    };
    return {
      module: OptionsModule,
      global: true,
      imports: [ConfigModule, ...imports],
      providers: [
        provider,
        { provide: MCP_OPTIONS, useValue: {} },
        {
          provide: HostModuleRef,
          inject: [ModuleRef],
          useFactory: (moduleRef: ModuleRef) => moduleRef,
        },
        ...EXTENSIONS.map((extension) => extensionProvider(extension, fixed)),
      ],
      exports: [Settings, HostModuleRef, ...EXTENSIONS.map(({ token }) => token)],
    };
  }

  /** Checks each extension's scope and methods, which are known only once Nest has made it. */
  onModuleInit(): void {
    for (const { option, token, methods } of EXTENSIONS) {
      // This scope would spread to discovery and the call path, which would then never start.
      if (this.moduleRef.introspect(token as symbol | Type).scope === Scope.REQUEST) {
        throw invalidOptions(`${option} must not be request-scoped, nor inject what is.`);
      }
      if (typeof this.settings[option] !== 'function') continue;
      const problem = missingMethods(this.moduleRef.get(token), methods);
      if (problem) throw invalidOptions(`${option} ${problem}.`);
    }
  }
}

/** Nest fixes a module's controllers and classes before any factory runs. */
function checkFixedOptions(settings: Settings, fixed: McpOptions, overrides: McpOptions): void {
  const late = [
    ...(settings.http === (fixed.http ?? true) ? [] : ['http']),
    ...EXTENSIONS.map(({ option }) => option).filter((name) =>
      typeof settings[name] === 'function'
        ? settings[name] !== fixed[name]
        : typeof fixed[name] === 'function' && settings[name] === undefined,
    ),
  ];
  if (late.length === 0) return;
  const overridden = late.find((name) => name in overrides);
  if (overridden === 'http') throw invalidOptions('MCP_OPTIONS cannot change http.');
  if (overridden) throw invalidOptions(`in MCP_OPTIONS, give ${overridden} as an object.`);
  throw invalidOptions(
    `give ${late.join(' and ')} to forRoot(), or to forRootAsync() beside useFactory.`,
  );
}
