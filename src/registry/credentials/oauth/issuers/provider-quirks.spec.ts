import { describe, expect, it } from 'vitest';
import { quirksOf } from './provider-quirks';

describe('quirksOf', () => {
  it.each([
    'https://accounts.google.com/',
    'https://login.microsoftonline.com/organizations/v2.0',
    'https://cognito-idp.us-gov-west-1.amazonaws.com/pool',
    'https://acme.okta.com/oauth2/default',
  ])('knows %s, and no host that only resembles it', (issuer) => {
    expect(quirksOf(issuer)).not.toEqual({});
    const { host } = new URL(issuer);
    for (const other of [`${host}.example`, `${host}@a.example`, `a.example/${host}`]) {
      expect(quirksOf(`https://${other}`)).toEqual({});
    }
  });

  it('does not take a storage bucket for Cognito', () => {
    expect(quirksOf('https://cognito-idp.s3-us-west-2.amazonaws.com')).toEqual({});
  });
});
