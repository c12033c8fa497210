/** Tests of what a dashboard says about its figures. They run from `browser.test.ts`, to share its collector and browser. */
import { beforeAll, describe, expect, it } from "vitest";
import { call, HOUR, MINUTE, run, tool } from "../dashboards/traffic.ts";
import { soon } from "../support/browser.ts";

const panel = (page, name) => page.getByRole("article", { name, exact: true }).first();

export function testDashboardFigures(collector, open) {
  describe("a dashboard's figures", () => {
    // The other tests look at the last 30 days.
    const from = Math.floor(Date.now() / HOUR) * HOUR - 40 * 24 * HOUR;
    const range = `from=${from}&to=${from + HOUR}`;
    const start = from + 10 * MINUTE;
    const tools = Array.from({ length: 55 }, (_, i) => tool(`tool_${i}`, { ms: 1 }));
    beforeAll(async () => {
      const mixed = [call("alpha", { tokens: [900, 90], usd: 0.225 }), call("beta", { tokens: [100, 10], usd: 0.025 })];
      await collector.send([
        ...run({ start, steps: mixed }),
        ...run({
          start,
          weight: 4,
          error: "broken",
          steps: [call("gamma", { tokens: [10, 1] }), tool("tool_0", { error: "500" })],
        }),
        ...run({ start, steps: tools }),
      ]);
      await collector.flush();
    });

    it("calls no unchecked run a success, and explains the shorter list behind a sampled count", async () => {
      const page = await open(`/?${range}`);
      await panel(page, "Runs by result").getByRole("link", { name: "Did not fail, unchecked" }).waitFor();
      expect(await panel(page, "Runs by result").textContent()).not.toContain("Succeeded");
      expect(await page.locator("main").textContent()).not.toMatch(/succeeded/i);
      await panel(page, "Agents against their objectives").getByRole("link", { name: "4", exact: true }).click();
      await page.getByText("1 run found").waitFor();
      await page.getByText("this stored run stands for about 4").waitFor();
    });

    it("marks a cost that leaves out unpriced calls, and counts only the chosen model's calls", async () => {
      const page = await open(`/?${range}`);
      await soon(() => panel(page, "Cost").locator(".figure").textContent()).toBe("≥ $0.25");
      await panel(page, "Agents against their objectives").getByRole("cell", { name: "≥ $0.25" }).waitFor();
      await panel(page, "Cost by agent").getByText("at least this much").waitFor();
      const filtered = await open(`/?${range}&model=beta`);
      await soon(() => panel(filtered, "Cost").locator(".figure").textContent()).toBe("$0.025");
    });

    it("says that a table is cut, and shows the filter that a cell's link has set", async () => {
      const page = await open(`/dashboards/tools?${range}`);
      await panel(page, "Tools").getByText("Only the first 50 are shown").waitFor();
      expect(await panel(page, "Calls by tool").getByText("(other)").locator("..").getAttribute("href")).toBeNull();
      await panel(page, "Tools").getByRole("link", { name: "4", exact: true }).click();
      await page.getByText("1 run found").waitFor();
      await page.getByRole("link", { name: "One step: kind=tool, outcome=error, name=tool_0" }).click();
      await page.getByText("3 runs found").waitFor();
    });
  });
}
