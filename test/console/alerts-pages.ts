/** Tests of the alert pages. They run from `browser.test.ts`, to share its browser. */
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { run } from "../dashboards/traffic.ts";
import { soon } from "../support/browser.ts";
import { startCollector } from "../support/collector.ts";
import { HOSTILE } from "./scenario.ts";

const region = (page, name) => page.getByRole("region", { name, exact: true });

export const testAlertsPages = (visit) =>
  describe("the alert pages", () => {
    const refusing = createServer((_, response) => response.writeHead(503).end());
    let collector;
    beforeAll(async () => {
      await new Promise((listening) => refusing.listen(0, "127.0.0.1", listening));
      const rules = [
        { name: "busy", severity: "page", sql: "SELECT agent, count() AS value FROM runs GROUP BY agent" },
        { name: "fragile", sql: "SELECT throwIf(count() > 0, 'cannot tell') AS value FROM runs" },
      ];
      const receivers = { oncall: { type: "webhook", url: `http://127.0.0.1:${refusing.address().port}` } };
      collector = await startCollector({ config: { alerting: { rules, receivers } } });
      await collector.send(["support", HOSTILE].flatMap((agent) => run({ agent, start: Date.now() - 5000 })));
      await collector.flush();
      await collector.get("/api/v1/alerts");
    });
    afterAll(() => collector?.stop("SIGKILL").then(() => refusing.close()));

    it("show what fires, who was not told, a failing rule as unknown, and a rule's history", async () => {
      await soon(async () => (await collector.get("/api/v1/receivers")).receivers[0].state).toBe("failing");
      await soon(async () => (await collector.get("/api/v1/alerts/history?alert=busy")).events.length).toBe(2);
      const page = await visit(`${collector.url}/#/alerts`);
      await soon(() => region(page, "Active alerts").textContent()).toMatch(
        /1 rule is unknown.*Not yet sent to oncall/,
      );
      await soon(() => page.getByRole("alert").textContent()).toMatch(/not reaching oncall.*503/);
      expect(await region(page, "Rules").locator("li", { hasText: "fragile" }).textContent()).toMatch(
        /^unknown.*cannot tell/,
      );
      expect(await page.locator("main img, main script").count()).toBe(0);

      await region(page, "Rules").getByRole("link", { name: "busy" }).click();
      await soon(() => region(page, "Rule").textContent()).toContain("GROUP BY agent");
      await soon(() => region(page, "History").locator("li", { hasText: "firing" }).count()).toBe(2);
    });

    it("silence an alert from a notification's link on a phone, and end the silence", async () => {
      const { alerts } = await collector.get("/api/v1/alerts");
      const { links } = alerts.flatMap(({ instances }) => instances).find(({ labels }) => labels.agent === HOSTILE);
      const page = await visit(`${collector.url}/${links.silence}`, { viewport: { width: 390, height: 800 } });
      const form = page.getByRole("form", { name: "New silence" });
      await soon(() => form.textContent()).toContain("It matches 1 active alert.");
      await form.getByRole("checkbox", { name: /^agent/ }).click();
      await soon(() => form.textContent()).toContain("It matches 2 active alerts.");
      await form.getByRole("checkbox", { name: /^agent/ }).click();
      await form.getByRole("button", { name: "1 day" }).click();
      await form.getByLabel("Why").fill("known, and being fixed");
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
      await form.getByLabel("Why").press("Enter");

      const silenced = page.getByRole("article").getByText("silenced", { exact: true });
      await soon(() => region(page, "Silences").textContent()).toMatch(/known, and being fixed By \S+/);
      await soon(() => silenced.count()).toBe(1);
      const [{ match, starts_at, ends_at }] = (await collector.get("/api/v1/silences")).silences;
      expect(match).toEqual({ alertname: "busy", agent: HOSTILE });
      expect((Date.parse(ends_at) - Date.parse(starts_at)) / 3_600_000).toBeCloseTo(24, 1);

      await page.getByRole("button", { name: "End now" }).click();
      await soon(() => silenced.count()).toBe(0);
      await page.goto(`${collector.url}/#/alerts?silence={"agent":"sup`);
      await soon(() => form.textContent()).toContain("cannot be read");
    });
  });
