import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { available } from "./programs.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
const CHROMIUM = process.env.TEST_CHROMIUM ?? onPath.find(existsSync);

export const hasChromium = () => available(CHROMIUM, ["--version"], "Chromium, on PATH or in TEST_CHROMIUM");

const DESKTOP = {
  viewport: { width: 1400, height: 900 },
  timezoneId: "UTC",
  permissions: ["clipboard-read", "clipboard-write"],
};

/**
 * One browser for a file or `describe`. Returns `visit(url, options)`, which loads the page afresh. The test fails if
 * the page logs an error that `tolerate` does not match, opens a dialog or sends a request to another host.
 *
 * A new window costs Chromium about a second of CPU time, so visits share one tab and its `localStorage`. A visit with
 * any other option, such as `viewport`, gets a window of its own.
 */
export function useBrowser() {
  let browser;
  let sharedTab;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: CHROMIUM, args: FLAGS });
    sharedTab = await browser.newPage(DESKTOP);
  });
  afterAll(() => browser?.close());

  return async (url, { tolerate, ...options } = {}) => {
    const isShared = Object.keys(options).length === 0;
    const page = isShared ? sharedTab : await browser.newPage({ ...DESKTOP, ...options });
    const problems = [];
    const listeners = Object.entries({
      console: (message) => message.type() === "error" && problems.push(message.text()),
      pageerror: (error) => problems.push(String(error)),
      dialog: (dialog) => problems.push(`a dialog: ${dialog.message()}`) && dialog.dismiss(),
      request: (sent) => new URL(sent.url()).origin === new URL(url).origin || problems.push(sent.url()),
    });
    // Going from one hash to another would not load the page again.
    const unload = () => page.url() === "about:blank" || page.goto("about:blank");
    await unload();
    for (const [event, listener] of listeners) page.on(event, listener);
    onTestFinished(async () => {
      for (const [event, listener] of listeners) page.off(event, listener);
      await page.unrouteAll();
      await (isShared ? unload() : page.close());
      expect(problems.filter((problem) => !tolerate?.test(problem))).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

/** `expect.poll`, with a timeout that is long enough for a busy machine. */
export const soon = (read) => expect.poll(read, { timeout: 30_000 });
