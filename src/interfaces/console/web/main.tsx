import { QueryClientProvider } from '@tanstack/preact-query';
import { render } from 'preact';
import { queries } from './api/queries';
import { App } from './shell/app';
import { applyStoredTheme } from './shell/theme-switch';
import './styles/index.css';

applyStoredTheme();
render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
  document.body,
);
