import type { JsonObject } from '../../../../core/common/json/json';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { SchemaForm } from '../forms/schema-form';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { ExactText } from '../ui/exact-text';
import { asText } from '../ui/json';
import { Notice } from '../ui/notice';
import { OutsideLink } from '../ui/outside-link';
import type { Question } from './tool-call';

interface QuestionProps extends Question {
  server: string | null;
  onAnswered: () => void;
}

/** What a server asks the user in the middle of a call. */
export function QuestionCard({ id, question, server, onAnswered }: QuestionProps) {
  const answer = useAction(
    (body: { action: 'accept' | 'decline'; content?: JsonObject }) =>
      request('POST', `elicitations/${id}`, { body }),
    { onSuccess: onAnswered },
  );
  const decline = <Button onClick={() => answer.mutate({ action: 'decline' })}>Decline</Button>;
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
            <Button variant="primary" onClick={() => answer.mutate({ action: 'accept' })}>
              Continue
            </Button>
            {decline}
          </div>
        </>
      ) : (
        <SchemaForm
          schema={question.requestedSchema}
          onSubmit={(content) => answer.mutate({ action: 'accept', content })}
        >
          <Button submit variant="primary" busy={answer.isPending}>
            Answer
          </Button>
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
