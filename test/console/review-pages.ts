/** Tests of reviewing. They share the collector and the browser of `browser.test.ts`, with runs too old for its other tests. */
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { looping, runOf } from "../reports/traffic.ts";
import { soon } from "../support/browser.ts";

export function testReviewPages(collector, open) {
  async function send(agent, count) {
    const start = Date.now() - 20 * 86_400_000;
    const runs = Array.from({ length: count }, () => runOf({ agent, start, steps: looping("track") }));
    await collector.send(runs.flat());
    await collector.flush();
    return runs.map(([root]) => root.traceId);
  }

  describe("reviews", () => {
    it("takes one key on a run's page to mark a finding, to change the mark and to undo it", async () => {
      const [id] = await send("poller", 1);
      const page = await open(`/runs/${id}`);
      const result = () => page.locator(".page-header .result").textContent();
      await soon(result).toBe("suspect");

      await page.keyboard.press("w");
      await page.getByText(/Marked wrong by anonymous/).waitFor();
      expect(await result()).toBe("unchecked");
      expect(await page.getByRole("region", { name: "Findings" }).textContent()).toBe("Marked wrongloop");

      await page.getByRole("button", { name: "Comment" }).click();
      await page.getByRole("textbox", { name: "Comment" }).pressSequentially("runs <b>as</b> we want");
      await page.keyboard.press("Enter");
      await page.locator(".finding .text-block", { hasText: "runs <b>as</b> we want" }).waitFor();

      await page.keyboard.press("r");
      await page.getByText(/Marked right by/).waitFor();
      expect(await result()).toBe("suspect");
      await page.keyboard.press("u");
      await page.getByText(/Marked right by/).waitFor({ state: "detached" });
    });

    it("leads from the labels through the queue to a precision and an export", async () => {
      await send("queued", 3);
      const page = await open("/labels?agent=queued");
      await page.getByRole("button", { name: "Review findings" }).click();
      const queue = page.getByRole("region", { name: "Review queue" });
      const press = async (position, key) => {
        await queue.getByText(`Finding ${position} of 3.`, { exact: true }).waitFor();
        await queue.locator("button:enabled", { hasText: "Right" }).waitFor();
        await page.keyboard.press(key);
      };
      await press(1, "r");
      await press(2, "u");
      await press(1, "w");
      await press(2, "x");
      await press(3, "r");
      await page.getByText("You have reviewed 2 of 3 findings.").waitFor();

      await page.getByRole("link", { name: "See the precision" }).click();
      await page.getByRole("row", { name: /^loop.* 3 1 of 2 50% 9% to 91%/ }).waitFor();
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        page.getByRole("button", { name: "Export reviewed runs" }).click(),
      ]);
      const lines = readFileSync(await download.path(), "utf8")
        .trim()
        .split("\n");
      expect(lines.map((line) => JSON.parse(line).truth.labels.loop).sort()).toEqual([false, true]);
    });
  });
}
