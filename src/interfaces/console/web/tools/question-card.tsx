import { useMemo } from 'preact/hooks';
import type { JsonObject } from '../../../../core/common/json/json';
import { problemOf, refusal, request } from '../api/client';
import { useAction } from '../api/queries';
import { fieldsOf } from '../forms/schema-fields';
import { SchemaForm } from '../forms/schema-form';
import { Card } from '../ui/card';
import { DecidingButton } from '../ui/deciding-button';
import { ExactText } from '../ui/exact-text';
import { FormError } from '../ui/form';
import { asText } from '../ui/json';
import { Notice } from '../ui/notice';
import { OutsideLink } from '../ui/outside-link';
import type { Question } from './tool-call';

interface QuestionProps extends Question {
  server: string | null;
  onAnswered: () => void;
}

/** A field that is merely left out would get its default back. */
function withEmptied(schema: unknown, content: JsonObject): JsonObject {
  const prefilled = fieldsOf(schema).filter(({ initial }) => initial !== '');
  return { ...Object.fromEntries(prefilled.map(({ name }) => [name, null])), ...content };
}

/** The form knows its fields as `arguments`. */
function asFormError(error: Error | null): Error | null {
  const problems = problemOf(error)?.errors;
  if (!problems) return error;
  const renamed = problems.map((it) => ({
    ...it,
    field: it.field.replace(/^content/, 'arguments'),
  }));
  return refusal(renamed, error?.message);
}

/** What a server asks the user in the middle of a call. */
export function QuestionCard({ id, question, server, onAnswered }: QuestionProps) {
  const answer = useAction(
    (body: { action: 'accept' | 'decline'; content?: JsonObject }) =>
      request('POST', `elicitations/${id}`, { body }),
    { onSuccess: onAnswered, showsError: true },
  );
  const error = useMemo(() => asFormError(answer.error), [answer.error]);
  const decline = (
    <DecidingButton onClick={() => answer.mutate({ action: 'decline' })}>Decline</DecidingButton>
  );
  return (
    <Card
      title={`${server ?? 'The tool'} asks`}
      description="Never give a server a password or a key here."
    >
      <p class="prose">{asText(question.message)}</p>
      {question.mode === 'url' ? (
        <>
          <OutsideLink href={asText(question.url)}>
            <ExactText text={asText(question.url)} />
          </OutsideLink>
          <LinkSite url={asText(question.url)} />
          <div class="row">
            <DecidingButton variant="primary" onClick={() => answer.mutate({ action: 'accept' })}>
              Continue
            </DecidingButton>
            {decline}
          </div>
          <FormError error={error} />
        </>
      ) : (
        <SchemaForm
          schema={question.requestedSchema}
          fieldsOnly
          error={error}
          notice={<FormError error={error} />}
          onSubmit={(values) =>
            answer.mutate({
              action: 'accept',
              content: withEmptied(question.requestedSchema, values),
            })
          }
        >
          <DecidingButton submit variant="primary" busy={answer.isPending}>
            Answer
          </DecidingButton>
          {decline}
        </SchemaForm>
      )}
    </Card>
  );
}

/** A long address can hide where it leads, and letters of other scripts can imitate a known name. */
function LinkSite({ url }: { url: string }) {
  const host = URL.canParse(url) ? new URL(url).hostname : url;
  const mayImitate = /(^|\.)xn--/.test(host);
  return (
    <Notice tone={mayImitate ? 'warning' : 'info'} title={`This link opens ${host}`}>
      {mayImitate && 'Its name has international characters, which can imitate another site.'}
    </Notice>
  );
}
