import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { build } from 'vite';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import type { McpCaller } from '../../src';
import { callerHeaders } from '../../src/testing';
import { launchBrowser } from './browser';

let built: Promise<void> | undefined;

export const buildConsole = () => (built ??= runVite());

/** Leaves the folder's files in place, since another spec may be serving them. */
async function runVite(): Promise<void> {
  const root = join(__dirname, '../../src/interfaces/console/web');
  // Vite would otherwise make a development build, which is not the one that ships.
  vi.stubEnv('NODE_ENV', 'production');
  await build({ root, logLevel: 'warn', build: { emptyOutDir: false } }).finally(vi.unstubAllEnvs);
}

/** Gives a suite a browser. Returns the function that opens the console in a fresh profile. */
export function useConsole(baseUrl: () => string) {
  let browser: Browser;
  beforeAll(async () => {
    await buildConsole();
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  /** The test fails if the page throws, breaks its security policy or asks another origin. */
  return async (caller: McpCaller | undefined, route = '') => {
    const context = await browser.newContext({ extraHTTPHeaders: caller && callerHeaders(caller) });
    const page = await context.newPage();
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => {
      if (/Content Security Policy|Trusted/.test(message.text())) faults.push(message.text());
    });
    page.on('request', (request) => {
      if (new URL(request.url()).origin !== new URL(baseUrl()).origin) faults.push(request.url());
    });
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });

    const address = (to: string) => `${baseUrl()}#/${to}`;
    await page.goto(address(route));
    const exact = true;
    return {
      page,
      go: (to: string) => page.goto(address(to)),
      field: (label: string) => page.getByLabel(label, { exact }),
      press: (name: string) => page.getByRole('button', { name, exact }).last().click(),
      follow: (name: string | RegExp) => page.getByRole('link', { name, exact }).last().click(),
      shows: (text: string) => expect.poll(() => page.locator('main').innerText()).toContain(text),
    };
  };
}
