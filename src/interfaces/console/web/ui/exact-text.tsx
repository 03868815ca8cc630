import { useState } from 'preact/hooks';
import { Button } from './button';
import { formatCount } from './format';

/** Characters that show as nothing, pass for a plain space, or reorder the text around them. */
const INVISIBLE = /((?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
const CHARACTERS_AT_A_TIME = 20_000;

export const hasInvisible = (text: string) => INVISIBLE.test(text);

function codeOf(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
}

/** Text that someone must judge, with each invisible character shown as its code point. */
export function ExactText({ text }: { text: string }) {
  const parts = text
    .split(INVISIBLE)
    .map((part, index) => (index % 2 ? <mark class="invisible">{codeOf(part)}</mark> : part));
  return <>{parts}</>;
}

/** A long text says how much of it is not drawn yet. */
export function CodeBlock({ text, exact }: { text: string; exact?: boolean }) {
  const [limit, setLimit] = useState(CHARACTERS_AT_A_TIME);
  const shown = text.slice(0, limit);
  return (
    <>
      <pre class={`code ${exact ? 'exact' : ''}`} tabIndex={exact ? undefined : 0}>
        {exact ? <ExactText text={shown} /> : shown}
      </pre>
      {text.length > limit && (
        <Button onClick={() => setLimit(limit * 4)}>
          Show more ({formatCount(text.length - limit)} characters are hidden)
        </Button>
      )}
    </>
  );
}

export function JsonBlock({ value, exact }: { value: unknown; exact?: boolean }) {
  return <CodeBlock text={JSON.stringify(value, null, 2)} exact={exact} />;
}
