/** A first call from start to finish, to paste into a POSIX shell. It needs only curl. */
export function demoCommands(api: string, key: string): string {
  const curl = 'curl -s -w "\\n" -H "Authorization: Bearer $KEY"';
  const call = `${curl} $API/tools/demo_echo/call -d '{"arguments":{"message":"hello"}}'`;
  // The printed commands have no `#` comments, because an interactive zsh would try to run them.
  return `A sample server is registered as "demo". In another terminal, list its tools:

  KEY=${key} API=${api}
  ${curl} $API/tools

Call one. It needs approval, so nothing is sent yet:

  ANSWER=$(${call}); echo "$ANSWER"

Approve the call, and repeat it to get the result:

  ID=$(echo "$ANSWER" | grep -o '"id":"[^"]*"' | head -1 | cut -d'"' -f4)
  ${curl} $API/approvals/$ID/decide -d '{"approved":true}'
  ${call}`;
}

/** The key of the sample connector "Shop". It is no secret, and never changes, so that it is entered only once. */
export const SAMPLE_KEY = 'sample-key-1234';

/** Points to the sample connectors. `key` is undefined if there is no store to enter it in. */
export function demoGallery(key?: string): string {
  const gallery = 'Sample connectors wait to be installed in the console, and at $API/connectors.';
  return key
    ? `${gallery}\n"Shop" asks for a key, which is ${key}`
    : `${gallery}\nFor one that asks for a key, set Tracon__Mcp__SecretStore.`;
}
