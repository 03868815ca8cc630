import { Monitor, Moon, Sun } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { IconButton } from '../ui/button';

const ITEM = 'mcp-console-theme';
const THEMES = {
  system: { icon: Monitor, next: 'light' },
  light: { icon: Sun, next: 'dark' },
  dark: { icon: Moon, next: 'system' },
} as const;

function storedTheme(): keyof typeof THEMES {
  const theme = localStorage.getItem(ITEM);
  return theme === 'light' || theme === 'dark' ? theme : 'system';
}

export function applyStoredTheme(): void {
  document.documentElement.dataset.theme = storedTheme();
}

export function ThemeSwitch() {
  const [theme, setTheme] = useState(storedTheme);
  const { icon, next } = THEMES[theme];
  const advance = () => {
    localStorage.setItem(ITEM, next);
    applyStoredTheme();
    setTheme(next);
  };
  return <IconButton icon={icon} label={`Theme: ${theme}. Switch to ${next}`} onClick={advance} />;
}
