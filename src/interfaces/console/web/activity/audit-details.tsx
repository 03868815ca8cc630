import type { JsonObject } from '../../../../core/common/json/json';
import type { McpToolDifference } from '../../../../remote/catalog/tool-diff';
import { Differences } from '../approvals/differences';
import { withoutEnteredNames } from '../keys/entered-keys';
import { labelOf } from '../servers/form-terms';
import { ExactText } from '../ui/exact-text';
import { Facts } from '../ui/facts';
import { asText, isObject, listOf, objectOf } from '../ui/json';

/** Where the server form's labels, or a field's own name in words, would mislead. */
const LABELS = new Map(
  Object.entries({
    mcpResourceUris: 'Resources',
    userId: 'User',
    approvalId: 'Approval',
    callId: 'Call',
    id: 'ID',
    previous: 'Previous version',
  }),
);

const NOT_SET = 'not set';

function inWords(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  const nested = (part: unknown) => (isObject(part) ? `(${inWords(part)})` : inWords(part));
  if (Array.isArray(value)) return value.map(nested).join(', ') || 'none';
  if (!isObject(value)) return asText(value ?? '') || NOT_SET;
  return (
    Object.entries(value)
      .map(([name, part]) => `${name}: ${nested(part)}`)
      .join('; ') || 'none'
  );
}

/** The database does not keep the order of headers, and another order is no change. */
function fieldsOf(side: unknown): JsonObject {
  const fields = objectOf(side);
  return 'headers' in fields
    ? { ...fields, headers: listOf(fields.headers).map(String).toSorted() }
    : fields;
}

const withText = (fields: JsonObject) =>
  Object.entries(fields).map(([field, value]) => [field, inWords(value)] as const);

/** An edit as its changed fields. What was made or deleted, as the fields that had a value. */
function linesOf({ before, after, replacedHeaders, urlChanged, ...others }: JsonObject) {
  const old = fieldsOf(withoutEnteredNames(before));
  const now = fieldsOf(withoutEnteredNames(after, before));
  const isEdit = isObject(before) && isObject(after);
  const changes = withText(isEdit ? now : {}).flatMap(([field, text]) => {
    const replaced = field === 'headers' ? listOf(replacedHeaders) : [];
    const parts = [
      text !== inWords(old[field]) && `${inWords(old[field])} → ${text}`,
      replaced.length > 0 && `new value for ${inWords(replaced)}`,
    ].filter(Boolean);
    // An older entry lists the headers of such a change, but not which of them got a new value.
    if (parts.length === 0 && field === 'headers') parts.push(`new value for one of ${text}`);
    return parts.length > 0 ? [[field, parts.join('; ')] as const] : [];
  });
  const rest = withText({
    ...(!isEdit && { ...old, ...now }),
    ...others,
    ...(urlChanged === true && { address: 'replaced' }),
  });
  const isSaid = ([field, text]: readonly [string, string]) =>
    field.startsWith('oauth')
      ? (now.oauthEnabled ?? old.oauthEnabled) === true && text !== NOT_SET
      : text !== NOT_SET && (text !== 'none' || field === 'allowedTools');
  return [...changes, ...rest.filter(isSaid)];
}

export function AuditDetails({ details: { diff, diffOmitted, ...rest } }: { details: JsonObject }) {
  const facts = linesOf(rest).map(
    ([field, text]) =>
      [LABELS.get(field) ?? labelOf(field), <ExactText key={field} text={text} />] as const,
  );
  return (
    <div class="stack tight small">
      {diffOmitted === true && <p class="muted">The difference was too large to keep.</p>}
      <Differences diff={listOf(diff) as McpToolDifference[]} />
      {facts.length > 0 && <Facts facts={Object.fromEntries(facts)} />}
    </div>
  );
}
