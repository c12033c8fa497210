/**
 * Opens every page in both themes, on a desktop and on a phone. To look at them too, name a folder for screenshots:
 *
 *     TEST_SLOW=true TEST_SCREENSHOTS=/tmp/shots npx vitest run test/console/all-pages.test.ts
 */
import { join } from "node:path";
import axe from "axe-core";
import { beforeAll, describe, expect, it } from "vitest";
import { otherSenderSpans } from "../../cli/demo/other-senders.ts";
import { dashboards } from "../../dashboards/dashboards.ts";
import { objectivesSchema } from "../../dashboards/settings.ts";
import { hasChromium, soon, useBrowser } from "../support/browser.ts";
import { useCollector } from "../support/collector.ts";
import { log } from "../support/records.ts";
import { HOSTILE, idOf, TRACES } from "./scenario.ts";

const DASHBOARDS = dashboards({ objectives: objectivesSchema.parse({}), people: {} });
const DESKTOP = { width: 1400, height: 900 };
const PHONE = { width: 390, height: 844 };
/** Only these rules depend on the theme. */
const COLOUR_RULES = ["color-contrast", "link-in-text-block"];

/** A fixed range does not refresh, so no page is dimmed while its contrast is measured. */
const RANGE = `from=${Date.now() - 3 * 3_600_000}&to=${Date.now() + 60_000}`;

/** Each page's address. Some need ids that the collector gives. */
const PAGES = {
  ...Object.fromEntries(DASHBOARDS.map(({ id }) => [id, () => `/dashboards/${id}?${RANGE}`])),
  alerts: () => "/alerts",
  rule: ({ alert }) => `/alerts/${alert.labels.alertname}`,
  silence: ({ alert }) => alert.links.silence.slice(1),
  incidents: () => `/incidents?${RANGE}`,
  report: () => `/incidents/report?${RANGE}`,
  problems: () => `/problems?${RANGE}`,
  problem: ({ problem }) => `/problems/${problem}?${RANGE}`,
  runs: () => `/runs?${RANGE}`,
  run: () => `/runs/${idOf("looping")}`,
  "run-check": () => `/runs/${idOf("falseSuccess")}?spans=true`,
  "run-conversation": () => `/runs/${idOf("hostile")}?view=conversation`,
  conversations: () => `/conversations?${RANGE}`,
  conversation: () => "/conversations/chat-1",
  breakdown: () => `/breakdown?${RANGE}`,
  prompts: () => `/prompts?${RANGE}`,
  prompt: ({ prompts }) => `/prompts/${prompts[0]}?baseline=${prompts[1]}&${RANGE}`,
  labels: () => `/labels?${RANGE}`,
  // The queue draws at random, and only one finding passes these filters.
  "review-queue": () => `/labels/review?agent=refunds&label=wrong_value&${RANGE}`,
  judge: () => "/judge",
  senders: () => `/senders?${RANGE}`,
  audit: () => `/audit?${RANGE}`,
  sql: () => `/sql?sql=${encodeURIComponent("SELECT * FROM runs LIMIT 5")}`,
  "not-found": () => "/nowhere",
};

async function violations(page, runOnly) {
  const found = await page.evaluate((options) => window.axe.run(options).then((results) => results.violations), {
    runOnly,
    preload: false,
    resultTypes: ["violations"],
  });
  return found
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.slice(0, 4).map(({ target, any }) => `${id}: ${target} ${any[0]?.message ?? ""}`),
    );
}

/** Tags and buttons whose text is cut short, or that the edge of the screen or of a box that does not scroll cuts off. */
const cutOff = (page) =>
  page.locator("main :is(.tag, button):visible").evaluateAll((elements) =>
    elements
      .filter((element) => {
        const { right } = element.getBoundingClientRect();
        for (let box = element.parentElement; box; box = box.parentElement) {
          const { overflowX } = getComputedStyle(box);
          if (overflowX === "auto") break;
          if (overflowX === "hidden" && right > box.getBoundingClientRect().right + 1) return true;
        }
        return element.matches(".tag") && element.scrollWidth > element.clientWidth + 1;
      })
      .map((element) => element.textContent),
  );

async function inspect(page, name) {
  await page.locator("main :is(h1, .empty:not(.loading))").first().waitFor();
  await page.waitForLoadState("networkidle");
  await soon(() => page.locator("[aria-busy=true], .loading").count()).toBe(0);
  await page.evaluate(axe.source);
  const faults = { errors: await page.locator(".error-message").allTextContents() };
  for (const [viewport, colorScheme, rules] of [
    [DESKTOP, "light"],
    [DESKTOP, "dark", COLOUR_RULES],
    [PHONE, "dark"],
  ]) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
    await page.evaluate(() => Promise.allSettled(document.getAnimations().map(({ finished }) => finished)));
    const variant = `${viewport.width}-${colorScheme}`;
    faults[variant] = await violations(page, rules);
    const folder = process.env.TEST_SCREENSHOTS;
    if (folder && !rules) await page.screenshot({ path: join(folder, `${name}-${variant}.png`), fullPage: true });
  }
  faults.cutOff = await cutOff(page);
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  await page.setViewportSize(DESKTOP);
  expect({
    width,
    faults: Object.entries(faults).flatMap(([kind, all]) => all.map((each) => `${kind}: ${each}`)),
  }).toEqual({
    width: PHONE.width,
    faults: [],
  });
}

describe.runIf(hasChromium())("every page is accessible, and fits a phone", () => {
  const visit = useBrowser();
  const collector = useCollector();

  it("the empty console", async () => {
    const page = await visit(`${collector.url}/#/`);
    await page.getByRole("heading", { name: "Send your first span" }).waitFor();
    await inspect(page, "welcome");
  });

  it("the senders, to which the empty console leads once a log record has arrived", async () => {
    const page = await visit(`${collector.url}/#/`);
    await collector.send([log({ service: "<b>billing</b>", attributes: { "invoice.id": "7" } })]);
    await collector.flush();
    await page.getByRole("link", { name: "See what arrived" }).click();
    await page.getByText("none of it describes an agent").waitFor();
    await page.getByRole("row", { name: /<b>billing<\/b>.*1 log record.*invoice\.id/ }).waitFor();
    await inspect(page, "senders-without-ai");

    await page.getByRole("textbox", { name: "Service" }).fill("absent");
    await page.keyboard.press("Enter");
    await page.getByText("No span or log record has arrived from absent").waitFor();
  });

  describe("with runs", () => {
    const ids = {};
    beforeAll(async () => {
      const { long, ...traces } = TRACES;
      await collector.send([...Object.values(traces).flat(), ...otherSenderSpans(Date.now())]);
      await collector.flush();
      await collector.api("/api/v1/reviews", { run_id: idOf("looping"), label: "loop", correct: true });
      await collector.api("/api/v1/reviews", {
        run_id: idOf("hostile"),
        label: "unknown_tool",
        correct: false,
        comment: HOSTILE,
      });
      const { alerts } = await collector.get("/api/v1/alerts");
      ids.alert = alerts.flatMap(({ instances }) => instances)[0];
      ids.problem = (await collector.get("/api/v1/problems?label=loop")).problems[0].problem_id;
      ids.prompts = (await collector.get("/api/v1/prompts?agent=support")).versions.map((each) => each.prompt_hash);
    });

    it.each(Object.keys(PAGES))("%s", async (name) =>
      inspect(await visit(`${collector.url}/#${PAGES[name](ids)}`), name),
    );

    it("and the navigation leads to no other page", async () => {
      const page = await visit(`${collector.url}/#/sql`);
      await page.getByRole("link", { name: DASHBOARDS.at(-1).title }).waitFor();
      const linked = await page.locator("nav a").evaluateAll((links) => links.map(({ hash }) => hash.slice(1)));
      const tested = Object.values(PAGES).map((address) => address(ids).split("?")[0]);
      expect(["/", ...tested]).toEqual(expect.arrayContaining(linked));
    });
  });
});
