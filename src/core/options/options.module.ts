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
import { readConfigurationSection } from './configuration-section';
import { ApprovalPolicy, SecretResolver } from './extension-points';
import type { McpOptions } from './mcp-options';
import { Settings, given, resolveSettings } from './settings';

/** Any option may also stand beside the factory. `http`, and an extension that is a class, must. */
export interface McpAsyncOptions extends McpOptions {
  /** Modules with what the factory, the guards and the extensions inject. */
  imports?: ModuleMetadata['imports'];
  inject?: FactoryProvider['inject'];
  // oxlint-disable-next-line typescript/no-explicit-any -- `inject` decides the types
  useFactory: (...injected: any[]) => McpOptions | Promise<McpOptions>;
}

/** Provides `Settings`. A module of its own, since the data source and the router need them too. */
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
      imports: [ConfigModule, ...imports],
      providers: [provider],
      exports: [Settings],
    };
  }

  /** The scope would spread to discovery and the call path, which would then silently never start. */
  onModuleInit(): void {
    const extensions = { secretResolver: SecretResolver, approvalPolicy: ApprovalPolicy };
    for (const [option, token] of Object.entries(extensions)) {
      if (this.moduleRef.introspect(token as Type).scope !== Scope.REQUEST) continue;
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
    ...(['secretResolver', 'approvalPolicy'] as const).filter(
      (name) => typeof settings[name] === 'function' && settings[name] !== fixed[name],
    ),
  ];
  if (late.length === 0) return;
  throw new Error(
    `Invalid McpModule options: give ${late.join(' and ')} to forRoot(), or to forRootAsync() beside useFactory.`,
  );
}
