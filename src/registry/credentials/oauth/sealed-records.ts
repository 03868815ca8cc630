import type { SealedTable } from '../../../core/encryption/ciphertext.repository';
import type { SealedKind } from '../../../core/encryption/keyring';

export const SIGN_IN: SealedKind = {
  name: 'OAuth sign-in',
  remedy: 'disconnect everyone from the server and sign in again',
};

const ISSUER_CONTEXT = ['tenant_id', 'server_id', 'binding', 'issuer'];

/** The tables that move to a new encryption key. Flows do not, since they expire within minutes. */
export const SEALED_TABLES: SealedTable[] = [
  {
    name: 'oauth_grants',
    primaryKey: ['server_id', 'owner'],
    context: [...ISSUER_CONTEXT, 'owner'],
  },
  { name: 'oauth_clients', primaryKey: ['server_id'], context: ISSUER_CONTEXT },
];
