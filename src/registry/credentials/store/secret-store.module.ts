import { Module } from '@nestjs/common';
import { SecretStore } from '../../../core/options/extension-points';
import { HOST_SECRET_STORE } from '../../../core/options/options.module';

/** Provides the `SecretStore` that the `secretStore` option describes, or null without that option. */
@Module({
  providers: [{ provide: SecretStore, useExisting: HOST_SECRET_STORE }],
  exports: [SecretStore],
})
export class SecretStoreModule {}
