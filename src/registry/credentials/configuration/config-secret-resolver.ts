import { Injectable } from '@nestjs/common';
import { ConfigService } from '@nestjs/config';
import { isObject } from '../../../core/common/json/json';
import type { SecretResolver } from '../../../core/options/extension-points';
import { variableFor } from '../../servers/rules/key-space';

/** Reads `A:B:C` from the variable `A__B__C`, or else from nested configuration. */
@Injectable()
export class ConfigSecretResolver implements SecretResolver {
  constructor(private readonly config: ConfigService) {}

  resolve(key: string): string | undefined {
    const candidates = [
      this.fromVariable(variableFor(key)),
      this.fromVariable(key),
      this.nested(key),
    ];
    return candidates.find((value): value is string => typeof value === 'string' && value !== '');
  }

  variableFor(key: string): string {
    return variableFor(key);
  }

  private fromVariable(name: string): unknown {
    // Windows ignores the case of variable names, which would let tenant "ACME" read "acme".
    const isOtherCase =
      process.platform === 'win32' &&
      name in process.env &&
      !Object.keys(process.env).includes(name);
    return isOtherCase ? undefined : this.config.get(name);
  }

  /** Walks own properties only: ConfigService would follow dots, brackets and prototypes. */
  private nested(key: string): unknown {
    const [root = '', ...path] = key.split(':');
    return path.reduce(
      (value, name) => (isObject(value) && Object.hasOwn(value, name) ? value[name] : undefined),
      this.config.get<unknown>(root),
    );
  }
}
