import { LoaderCircle, type LucideIcon } from 'lucide-preact';
import type { ComponentChildren } from 'preact';

export interface ButtonProps {
  variant?: 'primary' | 'danger' | 'quiet';
  icon?: LucideIcon;
  /** Makes it a link. */
  href?: string;
  submit?: boolean;
  busy?: boolean;
  /** Does nothing for the moment, but keeps the focus. */
  paused?: boolean;
  disabled?: boolean;
  onClick?: () => void;
  children: ComponentChildren;
}

/** The second click of a double-click would act on whatever the first has put under the pointer. */
const isRepeat = (event: MouseEvent) => event.detail > 1;

export function Button({ variant, href, submit, busy, ...props }: ButtonProps) {
  const Icon = busy ? LoaderCircle : props.icon;
  const isInert = busy || props.paused;
  const classes = `button ${variant ?? ''}`;
  const content = [Icon && <Icon class={busy ? 'spin' : ''} />, props.children];
  if (href) {
    return (
      <a class={classes} href={href}>
        {content}
      </a>
    );
  }
  // A busy button is not disabled, which would take the keyboard's focus from it.
  return (
    <button
      class={classes}
      type={submit ? 'submit' : 'button'}
      disabled={props.disabled}
      aria-disabled={isInert}
      onClick={(event) => (isInert || isRepeat(event) ? event.preventDefault() : props.onClick?.())}
    >
      {content}
    </button>
  );
}

export function IconButton(props: { icon: LucideIcon; label: string; onClick: () => void }) {
  const { icon: Icon, label, onClick } = props;
  return (
    <button
      class="button quiet icon"
      type="button"
      aria-label={label}
      title={label}
      onClick={(event) => isRepeat(event) || onClick()}
    >
      <Icon />
    </button>
  );
}
