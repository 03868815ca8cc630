import { cp, mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import axe from 'axe-core';
import type { Browser, Page } from 'playwright-core';
import { build } from 'vite';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import type { McpCaller } from '../../src';
import { callerHeaders } from '../../src/testing';
import { launchBrowser } from './browser';
import { BUILDS } from './build-once';

const SOURCE = join(__dirname, '../../src/interfaces/console/web');
const SERVED = join(__dirname, '../../dist/interfaces/console/web');

let built: Promise<void> | undefined;

export const buildConsole = () => (built ??= buildAndMove());

/**
 * Each worker builds the console, while another's app may be reading it. Vite empties a file before
 * it writes it, and an app keeps what it first read, so finished files are moved into place instead.
 */
async function buildAndMove(): Promise<void> {
  for (const folder of [BUILDS, SERVED]) await mkdir(folder, { recursive: true });
  const outDir = await mkdtemp(join(BUILDS, 'console-'));
  try {
    // Vite would otherwise make a development build, which is not the one that ships.
    vi.stubEnv('NODE_ENV', 'production');
    await build({ root: SOURCE, logLevel: 'warn', build: { outDir } });
    for (const name of await readdir(outDir)) await rename(join(outDir, name), join(SERVED, name));
  } finally {
    vi.unstubAllEnvs();
    await rm(outDir, { recursive: true, force: true });
  }
}

/** The compiled command looks for the console in a `dist` beside its own folder. */
export async function giveConsoleToCommand(): Promise<void> {
  await buildConsole();
  const dist = join(BUILDS, 'command/dist');
  await rm(dist, { recursive: true, force: true });
  await cp(SERVED, join(dist, 'interfaces/console/web'), { recursive: true });
}

/** Gives a suite a browser. Returns the function that opens the console in a fresh profile. */
export function useConsole(baseUrl: () => string, launch = launchBrowser) {
  let browser: Browser;
  beforeAll(async () => {
    await buildConsole();
    browser = await launch();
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
      /** Presses a button of the open dialog. */
      confirm: (name: string) =>
        page.getByRole('dialog').getByRole('button', { name, exact }).click(),
      /** The note under a field: its error, or else its hint. */
      noteOf: async (label: string) => {
        const id = await page.getByLabel(label, { exact }).getAttribute('aria-describedby');
        return page.locator(`[id="${id}"]`).innerText();
      },
      /** All that the tab holds: its markup, its fields, its address and its storage. */
      traces: () =>
        page.evaluate<string>(`JSON.stringify([
          document.documentElement.outerHTML,
          [...document.querySelectorAll('input, textarea')].map((field) => field.value),
          location.href, history.state, { ...localStorage }, { ...sessionStorage }, document.cookie,
        ])`),
      shows: (text: string) => expect.poll(() => page.locator('main').innerText()).toContain(text),
    };
  };
}

/** Checks that what is on screen fits a desktop and a phone, and passes axe in both themes. */
export async function expectAccessible(page: Page, name: string) {
  if (await page.evaluate('!window.axe')) await page.evaluate(axe.source);
  for (const [width, colorScheme] of [
    [360, 'dark'],
    [1280, 'light'],
  ] as const) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    await expect
      .poll(() => page.evaluate('document.body.scrollWidth'), { message: name })
      .toBe(width);
    const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ preload: false })');
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`);
    expect.soft(found, `${name}, ${colorScheme}`).toEqual([]);
  }
}
