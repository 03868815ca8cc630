/** Only the start of a text is searched, since a page may mention a session anywhere. */
const SEARCHED_LENGTH = 1000;

const UNKNOWN_SESSION = new RegExp(
  [
    /session\b.{0,80}\b(not found|not exist|n't exist|unknown|invalid|not valid|expired)/,
    /\b(invalid|unknown|expired|stale|missing|no|not find|n't find)( valid| such| active| or \w+)? (mcp )?session/,
    /no transport found|transport not found/,
    /(server|session) (is |was |has )?not (been |yet )?initiali[sz]ed/,
    /(before|during session) initiali[sz]ation|expect(ed)? initiali[sz]e request/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);
const ENDED_SESSION = /session\b.{0,80}\b(terminated|closed|ended|timed out|gone|no longer)/i;
const ABOUT_THE_SESSION = /session|initiali[sz]|transport/i;
/** What the Python SDK answers to every request in a session that it has not seen initialized. */
const UNINITIALIZED_PYTHON = /Invalid request parameters/;

/** Whether a text says that the server did not know the session when the request arrived. */
export function saysSessionIsUnknown(text: string): boolean {
  return UNKNOWN_SESSION.test(wordsOf(text));
}

/** Whether a text says that the session is over, which may have happened while the request ran. */
export function saysSessionIsLost(text: string): boolean {
  return saysSessionIsUnknown(text) || ENDED_SESSION.test(wordsOf(text));
}

/** Whether an error's text is reason enough to test the session. It may be a tool's own error. */
export function mayMeanLostSession(text: string): boolean {
  return ABOUT_THE_SESSION.test(text) || UNINITIALIZED_PYTHON.test(text);
}

/** Turns codes such as `SESSION_NOT_FOUND` and `SessionNotFound` into words. */
function wordsOf(text: string): string {
  return text.slice(0, SEARCHED_LENGTH).replace(/[_-]|(?<=[a-z])(?=[A-Z])/g, ' ');
}
