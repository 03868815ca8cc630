import type { ComponentChildren } from 'preact';

interface CardProps {
  title?: string;
  description?: ComponentChildren;
  actions?: ComponentChildren;
  /** For a table or a list, which reaches the edges. */
  flush?: boolean;
  children?: ComponentChildren;
}

export function Card({ title, description, actions, flush, children }: CardProps) {
  return (
    <section class="card">
      {title && (
        <header class="card-header">
          <div>
            <h2>{title}</h2>
            {description && <p class="muted small">{description}</p>}
          </div>
          {actions && <div class="row">{actions}</div>}
        </header>
      )}
      {flush ? children : <div class="card-body stack">{children}</div>}
    </section>
  );
}
