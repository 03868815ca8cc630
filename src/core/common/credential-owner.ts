/**
 * Whose credentials reach a server: the whole tenant's, or those of one user who has signed in.
 * Connections and tool lists are kept apart for each owner. Rows and events hold the `id`.
 */
export type CredentialOwner = typeof TENANT_OWNER | { readonly type: 'user'; readonly id: string };

/** No user can have the empty id. */
export const TENANT_OWNER = { type: 'tenant', id: '' } as const;

export function userOwner(userId: string): CredentialOwner {
  return { type: 'user', id: userId };
}

/** The owner that a row or an event names. */
export function ownerWithId(id: string): CredentialOwner {
  return id === TENANT_OWNER.id ? TENANT_OWNER : userOwner(id);
}
