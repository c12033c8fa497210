import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { as, fillProject, keyOf, keysOf, QUOTING_RULES } from "../collector/auth/marked-project.ts";
import { hasChromium, soon, useBrowser } from "../support/browser.ts";
import { useCollector } from "../support/collector.ts";

describe.skipIf(!hasChromium())("the console of an admin who is denied content", () => {
  const collector = useCollector({
    key: keyOf("default", "admin"),
    config: { alerting: { interval: "1h", rules: QUOTING_RULES }, projects: { default: keysOf("default") } },
  });
  const visit = useBrowser();
  let ids;
  beforeAll(async () => {
    ids = await fillProject(collector, "default");
  });

  // A refused request is logged as an error, and so fails the test.
  it("says on each page that content is hidden, asks for none, and shows the audit log", async () => {
    const page = await visit(`${collector.url}/#/runs`, { extraHTTPHeaders: as("default", "admin-denied") });
    const text = () => page.locator("main").innerText();
    async function expectPage(name, hash, words) {
      if (hash) await page.goto(`${collector.url}/#${hash}`);
      await soon(text).toContain(words);
      expect(await text()).toContain("Content is hidden from you.");
      expect(await text()).not.toMatch(new RegExp(`${ids.content}|not captured|expired|retention period`));
      if (process.env.TEST_SCREENSHOTS)
        await page.screenshot({ path: join(process.env.TEST_SCREENSHOTS, `hidden-${name}.png`) });
    }

    await expectPage("runs", "", "tool_error");
    await page.getByLabel("Search runs").fill("a phrase");
    await page.keyboard.press("Enter");
    await expectPage("search", "", "Ids, names and findings (0)");
    await expectPage("run", `/runs/${ids.run}?spans=true`, "The content of this step is hidden from you.");
    await expectPage("chat", `/runs/${ids.run}?view=conversation`, "This content is hidden from you.");
    await expectPage("turns", "/conversations/chat", "The messages of this turn are hidden from you.");
    await expectPage("prompt", `/prompts/${ids.prompt}`, "The text is hidden from you.");
    await expectPage("problem", `/problems/${ids.problem}`, "An export holds the run's content");
    await expectPage("alerts", "/alerts", `${ids.name} met [hidden]`);
    await collector.sql("SELECT 'private'");
    await expectPage("audit", "/audit", `agent: ${ids.name}, ends at:`);

    await page.getByLabel("Action").selectOption("run_sql");
    // The queries that the list of runs has sent are not among them.
    await soon(() => page.locator("tbody .text-block").allTextContents()).toEqual(["SELECT ?"]);
  });
});
