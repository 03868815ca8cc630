import { Module } from '@nestjs/common';
import { DatabaseModule } from '../database/database.module';
import { CiphertextRepository } from './ciphertext.repository';
import { KeyRotation } from './key-rotation';
import { Keyring } from './keyring';

/** Encrypts what features store, and moves it to a new key when `encryptionKeys` changes. */
@Module({
  imports: [DatabaseModule],
  providers: [Keyring, KeyRotation, CiphertextRepository],
  exports: [Keyring, KeyRotation],
})
export class EncryptionModule {}
