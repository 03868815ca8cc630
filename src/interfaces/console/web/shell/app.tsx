import { useQuery } from '@tanstack/preact-query';
import type { McpCaller } from '../../../../core/common/caller';
import type { McpFeatures } from '../../../../core/http/features.controller';
import { isAuthError, pastedKey, request } from '../api/client';
import { useApi } from '../api/queries';
import { Loaded } from '../ui/loaded';
import { Toasts } from '../ui/toasts';
import { CallerContext } from './caller';
import { CurrentPage } from './current-page';
import { FeaturesContext } from './features';
import { Sidebar } from './sidebar';
import { SignIn } from './sign-in';
import { LeaveQuestion } from './unsaved-work';

/** Null for nobody. A key that no longer works is dropped, or it would hide the host's cookies. */
async function findCaller(): Promise<McpCaller | null> {
  try {
    return await request<McpCaller>('GET', 'me');
  } catch (error) {
    if (!isAuthError(error)) throw error;
    pastedKey.clear();
    return null;
  }
}

function Shell() {
  return (
    <Loaded query={useApi<McpFeatures>('features', { staleTime: Infinity })}>
      {(features) => (
        <FeaturesContext.Provider value={features}>
          <div class="shell">
            <button class="skip button" onClick={() => document.querySelector('h1')?.focus()}>
              Skip to content
            </button>
            <Sidebar />
            <main>
              <CurrentPage />
            </main>
          </div>
        </FeaturesContext.Provider>
      )}
    </Loaded>
  );
}

export function App() {
  const me = useQuery({ queryKey: ['me'], queryFn: findCaller });
  if (me.data === null) return <SignIn />;
  return (
    <Loaded query={me}>
      {(caller) =>
        caller && (
          <CallerContext.Provider value={caller}>
            <Shell />
            <LeaveQuestion />
            <Toasts />
          </CallerContext.Provider>
        )
      }
    </Loaded>
  );
}
