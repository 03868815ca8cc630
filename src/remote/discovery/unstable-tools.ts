import { excerpt } from '../../core/common/text';

const OPENING = 'The server keeps changing the definition of';

/** Both the error of a call and the warning in the server's status. */
export function unstableToolMessage(toolName: string): string {
  return `${OPENING} "${excerpt(toolName, 64)}", so no approval, allow rule or pin holds for it. Have the server leave times and counters out of it, or set sessionScope: "Shared" if it differs in each session. Then refresh the server.`;
}

export function isUnstableToolMessage(warning: string): boolean {
  return warning.startsWith(OPENING);
}
