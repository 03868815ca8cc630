import type { FieldProblem } from '../../../core/common/errors';
import type { McpServerDefinition } from '../server-definition';

export const SCOPES = /^[\x20\x21\x23-\x5b\x5d-\x7e]*$/;

/** Checks that the OAuth fields of a whole definition describe one workable client. */
export function oauthProblems(definition: McpServerDefinition): FieldProblem[] {
  const problems: FieldProblem[] = [];
  const refuse = (field: keyof McpServerDefinition, message: string) =>
    problems.push({ field, message });

  if (!SCOPES.test(definition.oauthScopes ?? '')) {
    refuse('oauthScopes', 'must be scope names separated by spaces');
  }
  if (!definition.oauthEnabled) return problems;

  const secret = definition.oauthClientSecretConfigurationKey;
  const privateKey = definition.oauthPrivateKeyConfigurationKey;
  const isMachine = definition.oauthAuthorizationMode === 'ClientCredentials';
  if (definition.userHeaders.length > 0) {
    refuse('userHeaders', 'cannot be set together with oauthEnabled');
  }
  if (secret && privateKey) {
    refuse('oauthPrivateKeyConfigurationKey', 'cannot be set together with a client secret');
  }
  if ((secret || privateKey || isMachine) && !definition.oauthClientId) {
    refuse('oauthClientId', 'is required with a client secret, a private key or ClientCredentials');
  }
  if (isMachine && !secret && !privateKey) {
    refuse(
      'oauthClientSecretConfigurationKey',
      'or oauthPrivateKeyConfigurationKey is required with ClientCredentials',
    );
  }
  if (isMachine && definition.oauthGrantOwner === 'User') {
    refuse('oauthGrantOwner', 'must be Tenant with ClientCredentials, where no user signs in');
  }
  return problems;
}
