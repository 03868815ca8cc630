import { useState } from 'preact/hooks';
import { isAuthError, pastedKey, request } from '../api/client';
import { useAction } from '../api/queries';
import { Button } from '../ui/button';
import { TextField } from '../ui/fields';
import { Form } from '../ui/form';
import { Brand } from './brand';

export function SignIn() {
  const [text, setText] = useState('');
  const signIn = useAction(
    async () => {
      const key = text.trim().replace(/^bearer\s+/i, '');
      if (!/^[!-~]+$/.test(key)) throw new Error('A key has no spaces or unusual characters.');
      await request('GET', 'me', { headers: { authorization: `Bearer ${key}` } });
      pastedKey.set(key);
      // A fresh page keeps nothing that the user before could see.
      location.reload();
    },
    { showsError: true },
  );

  return (
    <main class="sign-in">
      <Brand />
      <div class="card card-body stack">
        <div>
          <h1>Sign in</h1>
          <p class="muted">Paste an API key or an access token. It stays in this tab only.</p>
        </div>
        <Form onSubmit={() => signIn.mutate()}>
          <TextField
            label="API key or token"
            type="password"
            required
            autoFocus
            value={text}
            onChange={setText}
            error={isAuthError(signIn.error) ? 'This key was not accepted.' : signIn.error?.message}
          />
          <Button submit variant="primary" busy={signIn.isPending}>
            Sign in
          </Button>
        </Form>
      </div>
      <p class="muted small">
        If your application has a sign-in of its own, sign in there and come back.
      </p>
    </main>
  );
}
