/** What the console shows when the collector, its ClickHouse or the user's input fails. */
import { describe, expect, it, onTestFinished } from "vitest";
import { hasChromium, soon, useBrowser } from "../support/browser.ts";
import { newDatabase, startCollector, urlOf } from "../support/collector.ts";
import { faultyLink } from "../support/faulty-link.ts";
import { agentSpan } from "../support/records.ts";

const RAW_WORDING = /\bE[A-Z]{6,}\b|socket hang up|\{"|Failed to fetch|AbortError|Too (small|big)|Invalid |expected /;
const FAILED_REQUESTS = /status of (40\d|50\d)|ERR_/;
const SLOW_TEST_MS = 180_000;

const text = (page) => page.locator("main").innerText();
const staleBanner = (page) => page.getByRole("alert", { name: "Out of date" });
const runCount = (page) => page.getByRole("article", { name: "Runs", exact: true }).first().locator(".figure");
const headline = (page) => page.getByRole("region", { name: "Firing now" }).textContent();
/** Returning to the tab refreshes at once, which saves waiting for the next poll. */
const returnToTab = (page) => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
const isIdle = async (page) => (await page.locator("[aria-busy=true], .loading").count()) === 0;
const afterTimeouts = (read) => expect.poll(read, { timeout: 90_000, interval: 500 });

async function collectorWithRun(options) {
  const collector = await startCollector(options);
  onTestFinished(() => collector.stop("SIGKILL"));
  await collector.send([agentSpan({ agent: "support", start: Date.now() - 60_000 })]);
  await collector.flush();
  return collector;
}

describe.runIf(hasChromium())("the console during a failure", () => {
  const visit = useBrowser();

  async function healthyOverview(collector) {
    const page = await visit(`${collector.url}/#/`, { tolerate: FAILED_REQUESTS });
    await afterTimeouts(() => headline(page)).toBe("No alert is firing.");
    await afterTimeouts(() => isIdle(page)).toBe(true);
    expect(await runCount(page).textContent()).toBe("1");
    return page;
  }

  async function expectOldFigures(page, reason) {
    await afterTimeouts(() => staleBanner(page).allTextContents()).toEqual([expect.stringMatching(reason)]);
    await afterTimeouts(() => headline(page)).toContain("unknown");
    expect(await runCount(page).textContent()).toBe("1");
    expect(await text(page)).not.toMatch(RAW_WORDING);
  }

  async function expectRecovery(page) {
    await afterTimeouts(() => returnToTab(page).then(() => headline(page))).toBe("No alert is firing.");
    await page.getByRole("button", { name: "Refresh" }).click();
    await afterTimeouts(() => staleBanner(page).count()).toBe(0);
  }

  it("warns by itself while the collector is paused, and calls no alert or rule fine", {
    timeout: SLOW_TEST_MS,
  }, async () => {
    const collector = await collectorWithRun();
    const page = await healthyOverview(collector);

    process.kill(collector.pid, "SIGSTOP");
    await expectOldFigures(page, /some data on this page is from .* or earlier.*The collector is not answering/);
    await page.getByRole("navigation").getByRole("link", { name: "Alerts unknown" }).click();
    await page.getByText("The state of the alerts is unknown").waitFor();
    expect(await text(page)).not.toContain("No alert is firing");
    const states = await page.getByRole("region", { name: "Rules" }).locator(".result").allTextContents();
    expect([...new Set(states)]).toEqual(["unknown"]);
    await page.goBack();

    process.kill(collector.pid, "SIGCONT");
    await expectRecovery(page);
  });

  it.each([
    ["refuses connections", "closed", /ClickHouse cannot be reached, because it (refuses|closed)/],
    ["hangs", "paused", /ClickHouse is not answering/],
  ])("keeps its figures and blames ClickHouse while that %s", { timeout: SLOW_TEST_MS }, async (_, state, reason) => {
    const link = await faultyLink(newDatabase());
    const collector = await collectorWithRun({ address: null, args: ["--clickhouse", urlOf(link.address)] });
    const page = await healthyOverview(collector);

    link.set(state);
    await page.getByRole("button", { name: "Refresh" }).click();
    await expectOldFigures(page, reason);

    // A page that has no data yet shows the error in its place.
    await page.getByRole("navigation").getByRole("link", { name: "Runs", exact: true }).click();
    await afterTimeouts(() => page.locator(".error-message").allTextContents()).toEqual([
      expect.stringMatching(reason),
    ]);
    expect(await text(page)).not.toMatch(RAW_WORDING);

    link.set("up");
    await page.goBack();
    await expectRecovery(page);
  });

  it("keeps the data of every page that has a Refresh button", { timeout: SLOW_TEST_MS }, async () => {
    const collector = await collectorWithRun();
    const page = await visit(`${collector.url}/#/sql`, { tolerate: FAILED_REQUESTS });
    const badGateway = (route) =>
      route.fulfill({ status: 502, contentType: "text/html", body: "<h1>Bad Gateway</h1>" });
    const content = () => page.locator(".page .card").allTextContents();
    for (const path of ["runs", "problems", "conversations", "breakdown", "prompts", "incidents", "dashboards/tools"]) {
      const loaded = page.waitForResponse(/api\/v1\/(?!health|alerts)/);
      await page.goto(`${collector.url}/#/${path}`);
      await loaded;
      await soon(() => isIdle(page)).toBe(true);
      const before = await content();

      await page.route(/api\/v1\/(?!health|alerts)/, badGateway);
      await page.getByRole("button", { name: "Refresh" }).click();
      await soon(() => staleBanner(page).textContent()).toContain("Check the proxy");
      await soon(() => isIdle(page)).toBe(true);
      expect(await content(), path).toEqual(before);

      await page.unrouteAll();
      await staleBanner(page).getByRole("button", { name: "Try again" }).click();
      await soon(() => staleBanner(page).count()).toBe(0);
    }
  });

  it("says what is wrong with a range, a filter or a query in plain words", async () => {
    const collector = await collectorWithRun();
    const page = await visit(`${collector.url}/#/alerts`, { tolerate: FAILED_REQUESTS });
    for (const [hash, message] of [
      ["/?from=1900-01-01", /between the years 1970 and 2100/],
      ["/problems?to=9999-01-01", /between the years 1970 and 2100/],
      ["/?from=1h&to=2h", /is after the end/],
      ["/runs?slower_than_ms=slow", /slower_than_ms: must be a number/],
      ["/runs?failed=perhaps", /failed: must be true or false/],
    ]) {
      await page.goto(`${collector.url}/#${hash}`);
      await soon(() => text(page)).toMatch(message);
      expect(await text(page)).not.toMatch(RAW_WORDING);
    }
  });

  it("tells a person with a wrong key how to sign in", async () => {
    const collector = await startCollector({ env: { RUNLIGHT_READ_KEYS: "reader", RUNLIGHT_INGEST_KEYS: "sender" } });
    for (const key of ["mistyped", "sender"]) {
      const reply = await collector.request("/", { headers: { accept: "text/html", authorization: `Bearer ${key}` } });
      expect([reply.status, reply.headers.get("www-authenticate")]).toEqual([401, expect.stringMatching(/^Basic/)]);
      expect(await reply.text()).toMatch(/^Runlight needs a key.*as the password/s);
    }

    const httpCredentials = { username: "anyone", password: "reader" };
    const page = await visit(`${collector.url}/#/alerts`, { httpCredentials, tolerate: FAILED_REQUESTS });
    await page.getByRole("region", { name: "Rules" }).waitFor();
    // The key is withdrawn while the page is open.
    const json = await (await collector.request("/api/v1/alerts")).json();
    await page.route("**/api/v1/**", (route) => route.fulfill({ status: 401, json }));
    await page.getByRole("button", { name: "Refresh" }).click();
    await soon(() => staleBanner(page).textContent()).toContain("does not accept your key. Reload the page");
  });
});
