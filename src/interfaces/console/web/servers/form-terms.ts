/** The API's messages name its fields. These are the words for them on screen. */
const TERMS: [pattern: RegExp, words: string][] = [
  [/set oauthEnabled: true/g, 'turn on "Use OAuth"'],
  [/oauthEnabled is true/g, '"Use OAuth" is on'],
  [/\boauthEnabled\b/g, '"Use OAuth"'],
  [/\bsecretHeaders\b/g, '"API keys"'],
  [/\bsecretQuery\b/g, '"Keys in the address"'],
  [/\bheaderConfigurationKeys\b/g, '"Secret headers"'],
  [/\bqueryConfigurationKeys\b/g, '"Secret query parameters"'],
  [/\buserHeaders\b/g, '"Headers that each user fills in"'],
  [/^or oauthPrivateKeyConfigurationKey is/g, 'a client secret or a private key is'],
  [/\bClientCredentials\b/g, 'client credentials'],
];

export const inFormTerms = (message: string) =>
  TERMS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
