/** Tests of the pages for problems. They run last in `browser.test.ts`, to share its collector and its browser. */
import { beforeAll, describe, expect, it } from "vitest";
import { MAIL_WITHOUT_TEXT } from "../../cli/demo/exceptions.ts";
import { SDK_SCOPE } from "../../src/contract/attributes.ts";
import { soon } from "../support/browser.ts";
import { agentSpan } from "../support/records.ts";
import { user } from "../support/trace-builder.ts";
import { HOSTILE } from "./scenario.ts";

const rows = (page) => page.locator("table.problems tbody tr");
const titles = (page) => rows(page).locator(".summary > a").allTextContents();
const region = (page, name) => page.getByRole("region", { name, exact: true });
const button = (page, name) => page.getByRole("button", { name, exact: true });
const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

const { type, message, stack } = MAIL_WITHOUT_TEXT;
const attributes = { "exception.type": type, "exception.message": message, "exception.stacktrace": stack };
const crash = (start) =>
  agentSpan({
    agent: "mail",
    scope: SDK_SCOPE,
    attributes: { "gen_ai.input.messages": [user("Any mail?")] },
    start,
    error: message,
    events: [{ name: "exception", attributes }],
  });

export function testProblemPages(collector, open) {
  describe("problems", () => {
    const oldCrash = crash(Date.now() - 3 * 86_400_000);
    const store = (span) => collector.send([span]).then(() => collector.flush());
    beforeAll(() => store(oldCrash));

    it("leads from the overview to a problem, what sets its runs apart, and exactly those runs", async () => {
      const page = await open("/?agent=support");
      await region(page, "Top problems").getByRole("link", { name: "support: loops on track_parcel" }).click();
      const release = region(page, "What sets these runs apart").getByRole("row", { name: /Release 2\.4\.0/ });
      await soon(() => release.getByRole("cell").allTextContents()).toEqual(["Release 2.4.0", "100%", "0%"]);
      await soon(() => region(page, "Cause").textContent()).toContain("Likely cause: release 2.4.0");

      await button(page, "Copy as Markdown").click();
      expect(await clipboard(page)).toMatch(/track\\?_parcel.*2\.4\.0.*#\/runs\//s);
      expect(await region(page, "Example runs").textContent()).toContain("None of these examples can be replayed");

      await release.getByRole("link").click();
      await page.getByText("21 runs found").waitFor();
      await page.getByRole("link", { name: "Group by problem" }).click();
      await soon(() => titles(page)).toEqual(["support: loops on track_parcel"]);
    });

    it("resolves several problems by keyboard, shows hostile titles as text, and reopens them", async () => {
      const page = await open("/problems");
      await rows(page).first().waitFor();
      const all = await titles(page);
      expect(all.join()).toContain(HOSTILE.slice(0, 30));
      expect(await page.locator("main img, main script, main a[href]:not([href^='#/'])").count()).toBe(0);

      for (const key of ["j", "x", "j", "x"]) await page.keyboard.press(key);
      await button(page, "Resolve").click();
      await page.getByText("2 problems resolved").waitFor();
      await soon(() => titles(page)).toEqual(all.slice(2));

      await page.getByRole("link", { name: "Resolved", exact: true }).click();
      await soon(() => titles(page)).toEqual(all.slice(0, 2));
      await page.getByRole("checkbox", { name: "Select all" }).check();
      await button(page, "Reopen").click();
      await page.getByText(/No problem matches among \d+ runs/).waitFor();
    });

    it("shows an old run's exception and its problem, which regresses after it is resolved", async () => {
      const page = await open(`/runs/${oldCrash.traceId}`);
      const shownFrames = () => region(page, "Exception").locator(".frame:visible > strong").allTextContents();
      await soon(shownFrames).toEqual(["strip_quotes", "tool_message", "triage"]);

      await page.getByRole("link", { name: /AttributeError in strip_quotes/ }).click();
      await region(page, "Example runs").waitFor();
      expect(await shownFrames()).toHaveLength(3);
      await button(page, "Copy command").click();
      expect(await clipboard(page)).toContain(`runlight export ${oldCrash.traceId} --out `);
      await page.getByRole("textbox", { name: "Comment" }).fill(HOSTILE);
      await button(page, "Comment and resolve").click();
      await soon(() => region(page, "History").locator(".text-block").allTextContents()).toEqual([HOSTILE]);
      await button(page, "Reopen").waitFor();

      await store(crash(Date.now() + 1000));
      await page.getByRole("navigation").getByRole("link", { name: "Problems" }).click();
      await soon(() => rows(page).first().textContent()).toMatch(/AttributeError.*regressed/);
    });

    it("keeps a comment that could not be saved, and says why", async () => {
      const page = await open("/problems?label=loop", { tolerate: /status of 403/ });
      await rows(page).first().getByText("loops on").click();
      await page.getByRole("textbox", { name: "Comment" }).fill("See the ticket");
      const json = { message: "this key lacks the permission write" };
      await page.route("**/api/v1/problems", (route) => route.fulfill({ status: 403, json }), { times: 1 });
      await button(page, "Comment").click();
      await soon(() => page.getByRole("alert").textContent()).toContain(json.message);
      expect(await page.getByRole("textbox", { name: "Comment" }).inputValue()).toBe("See the ticket");
    });
  });
}
