import { useState } from 'preact/hooks';
import { Button } from './button';
import { formatCount } from './format';
import { piecesOf } from './text-pieces';

const CHARACTERS_AT_A_TIME = 20_000;

/** Whether a `JsonBlock` draws all of this value without being asked for more. */
export const isShownWhole = (value: unknown) =>
  JSON.stringify(value, null, 2).length <= CHARACTERS_AT_A_TIME;

function codeOf(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
}

/**
 * Text that someone must judge. Each invisible character is shown as its code point. A phrase in
 * Hebrew or Arabic reads from right to left, but cannot reorder what stands around it.
 */
export function ExactText({ text }: { text: string }) {
  const parts = piecesOf(text).map(({ kind, text: part }) => {
    if (kind === 'invisible') return <mark class="invisible">{codeOf(part)}</mark>;
    return kind === 'right-to-left' ? <bdi dir="rtl">{part}</bdi> : part;
  });
  return <>{parts}</>;
}

/** A user's id, in full: two long ones may differ only at their ends. */
export function UserName({ id }: { id: string }) {
  return (
    <span class="user-name">
      <ExactText text={id} />
    </span>
  );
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
