import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { firefox } from 'playwright-bidi';
import { type Browser, chromium } from 'playwright-core';

const onPath = (...names: string[]) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path));

const CHROMIUM = process.env.CHROMIUM || onPath('chromium', 'chromium-browser', 'google-chrome');
const FIREFOX = process.env.FIREFOX || onPath('firefox');

/** For `skipIf`. In CI nothing is skipped, so a missing browser fails there. */
export const NO_BROWSER = !CHROMIUM && process.env.CI !== 'true';
export const NO_FIREFOX = !FIREFOX && process.env.CI !== 'true';

/** Playwright already turns off updates and safe browsing. Without DNS, what is left finds no host. */
const OFFLINE_PREFERENCES = {
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.proxy.type': 0,
  'network.captive-portal-service.enabled': false,
  'browser.region.network.url': '',
  'dom.push.connection.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'app.normandy.enabled': false,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
  'toolkit.telemetry.unified': false,
  'toolkit.telemetry.server': '',
};

export function launchBrowser(): Promise<Browser> {
  if (!CHROMIUM) throw new Error('Chromium is not on PATH. Install it, or set CHROMIUM.');
  return chromium.launch({ executablePath: CHROMIUM });
}

/**
 * Starts a stock Firefox, driven over WebDriver BiDi. `playwright-bidi` is Playwright 1.64, since
 * later versions need `emulation.setMediaFeaturesOverride`, which Firefox 157 does not have.
 */
export function launchFirefox(): Promise<Browser> {
  if (!FIREFOX) throw new Error('Firefox is not on PATH. Install it, or set FIREFOX.');
  return firefox.launch({
    channel: 'moz-firefox',
    executablePath: FIREFOX,
    firefoxUserPrefs: OFFLINE_PREFERENCES,
    // With this, Firefox stops rather than connect to an outside address.
    env: { ...process.env, MOZ_DISABLE_NONLOCAL_CONNECTIONS: '1' },
  });
}
