import { Module } from '@nestjs/common';
import { Keyring } from './keyring';

/** The keys under which anything is stored as ciphertext. */
@Module({ providers: [Keyring], exports: [Keyring] })
export class EncryptionModule {}
