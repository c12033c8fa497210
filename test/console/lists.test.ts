/** The lists and the SQL page. They need more rows than fit on a page, so they have a collector of their own. */
import { readFile } from "node:fs/promises";
import { beforeAll, describe, expect, it } from "vitest";
import { VIEWS } from "../../src/store/views.ts";
import { check, model, runOf } from "../reports/traffic.ts";
import { hasChromium, soon, useBrowser } from "../support/browser.ts";
import { useCollector } from "../support/collector.ts";
import { agentSpan, runSpans } from "../support/records.ts";
import { system, user } from "../support/trace-builder.ts";

const HOUR = 3_600_000;
const ORDER = "Order-ABC123xyz";
const word = (i) => String.fromCharCode(97 + (i % 26), 97 + Math.floor(i / 26));

/** Each is a conversation, a user and a problem of its own. */
const crashes = Array.from({ length: 110 }, (_, i) =>
  agentSpan({
    agent: `agent-${word(i)}`,
    start: Date.now() - HOUR - i * 1000,
    error: `the ${word(i)} part is missing`,
    attributes: { "gen_ai.conversation.id": `chat-${word(i)}`, "user.id": `user-${word(i)}` },
  }),
);
const falseSuccess = runOf({
  steps: [model({ attributes: { "gen_ai.input.messages": [system("Be brief."), user("Hello")] } }), check(false)],
});
const order = runSpans({ agent: "orders", attributes: { "runlight.run.id": ORDER } });
const old = runSpans({
  agent: "archive",
  start: Date.now() - 72 * HOUR,
  attributes: { "runlight.run.id": "Old-Run-4711" },
});

const queryOf = (url) => Object.fromEntries(new URLSearchParams(url.split("?")[1]));
const rows = (page) => page.locator("main tbody tr");
const editor = (page) => page.getByRole("textbox", { name: "Query" });
const field = (page, name) => page.getByRole("textbox", { name, exact: true });
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const cells = (page) => page.locator(".results td").allTextContents();
const scrolled = (page) => page.evaluate(() => scrollY);
const copiedLink = (page) => press(page, "Copy link").then(() => page.evaluate(() => navigator.clipboard.readText()));

async function search(page, term) {
  await page.locator("main input.wide[type=search]").fill(term);
  await page.keyboard.press("Enter");
}

describe.runIf(hasChromium())("the console in Chromium", () => {
  const visit = useBrowser();
  const collector = useCollector();
  const open = (hash, options) => visit(`${collector.url}/#${hash}`, options);
  const openSql = (sql, more = {}) => open(`/sql?${new URLSearchParams({ sql, ...more })}`);
  beforeAll(async () => {
    await collector.send([...crashes, ...falseSuccess, ...order, ...old]);
    await collector.flush();
  });

  describe("a list", () => {
    it.each(["runs", "problems", "conversations"])(
      "of %s numbers the old rows until the next page arrives",
      async (list) => {
        const page = await open(`/${list}`);
        const footer = () => page.locator("footer.pagination").textContent();
        await soon(footer).toContain("1 to 50 ");
        const held = [];
        await page.route(/api\/v1\/.*offset=50/, (route) => held.push(route));
        await page.getByRole("link", { name: "Next", exact: true }).click();
        await soon(() => held.length).toBe(1);
        expect(await footer()).toMatch(/^1 to 50 /);
        await held[0].continue();
        await soon(footer).toMatch(/^51 to 100 /);
      },
    );

    it("says that its costs are of whole runs only while a model is chosen", async () => {
      const [{ name }] = await collector.sql("SELECT models[1] AS name FROM runs WHERE failed AND notEmpty(models)");
      const note = (page) => page.getByText("These costs are of whole runs");
      for (const list of ["runs", "problems", ""]) await note(await open(`/${list}?model=${name}`)).waitFor();
      const page = await open("/runs");
      await rows(page).first().waitFor();
      expect(await note(page).count()).toBe(0);
    });

    it("opens a run by a prefix, and then refreshes it by its whole id", async () => {
      const page = await open("/runs/Order-ABC");
      const refresh = page.getByRole("button", { name: "Refresh" });
      await refresh.waitFor();
      const [request] = await Promise.all([page.waitForRequest(/api\/v1\/runs\/Order[^/]*$/), refresh.click()]);
      expect(request.url()).toContain(ORDER);
    });

    it.each(["runs", "problems", "conversations", "prompts", "breakdown"])(
      "of %s keeps every filter when its range is widened",
      async (list) => {
        const filters = { q: "nobody", agent: "support", failed: "true", where: "tenant.id=acme" };
        const page = await open(`/${list}?${new URLSearchParams({ ...filters, from: "3h", to: "2h" })}`);
        const widen = page.getByRole("link", { name: "Search the last 30 days" });
        await widen.click();
        await soon(() => queryOf(page.url())).toEqual({ ...filters, from: "30d" });
        await soon(() => widen.count()).toBe(0);
      },
    );

    it.each(["runs", "problems", "conversations"])(
      "of %s opens its next page at the top, and Back returns to the row that was opened",
      async (list) => {
        const page = await open(`/${list}`);
        await page.getByRole("link", { name: "Next", exact: true }).click();
        await page.getByText(/^51 to 100 of/).waitFor();
        await page.locator(".card[aria-busy=false]").waitFor();
        expect(await scrolled(page)).toBe(0);

        const link = rows(page).nth(40).getByRole("link").first();
        await link.scrollIntoViewIfNeeded();
        const { y } = await link.boundingBox();
        await link.click();
        await page.waitForURL(new RegExp(`#/${list}/`));
        await page.goBack();
        await soon(() => link.evaluate((element) => element === document.activeElement)).toBe(true);
        expect((await link.boundingBox()).y).toBeCloseTo(y, -1);

        await page.goBack();
        await page.getByText(/^1 to 50 of/).waitFor();
        await soon(() => scrolled(page)).toBeGreaterThan(500);
      },
    );

    it("returns to a row that was behind Show more", async () => {
      const page = await openSql(`SELECT '${ORDER}' AS run_id, number FROM numbers(300)`);
      await press(page, "Show more");
      const link = rows(page).nth(250).getByRole("link");
      await link.click();
      await page.getByRole("heading", { name: "orders", level: 1 }).waitFor();
      await page.goBack();
      await soon(() => link.evaluate((element) => element === document.activeElement)).toBe(true);
      expect((await link.boundingBox()).y).toBeLessThan(900);
    });

    it.each([
      ["runs", "false success", "false_success"],
      ["runs", "False_Success", "false_success"],
      ["runs", "order-abc", "Order-ABC"],
      ["problems", "FALSE-SUCCESS", "false_success"],
    ])("of %s finds what is typed as %s", async (list, typed, stored) => {
      const page = await open(`/${list}`);
      await search(page, typed);
      await page.getByText(/^1 (run|problem) found/).waitFor();
      await soon(() => queryOf(page.url()).q).toBe(stored);
      expect(await page.locator("main input.wide[type=search]").inputValue()).toBe(typed);
      expect(await page.getByRole("alert").count()).toBe(0);
    });

    it("finds an id that is older than the range once the range is widened", async () => {
      const page = await open("/runs");
      await search(page, "old-run-47");
      await page.getByRole("link", { name: "Search the last 30 days" }).click();
      await soon(() => rows(page).allTextContents()).toEqual([expect.stringContaining("archive")]);
    });
  });

  it("warns of an unknown label on every page that filters by it", async () => {
    const [{ problem_id, prompt_hash }] = await collector.sql("SELECT * FROM runs WHERE prompt_hash != ''");
    const lists = ["runs?", "problems?", "conversations?", "breakdown?", "prompts?", "sql?query=findings&"];
    const page = await open("/sql");
    for (const path of [...lists, `problems/${problem_id}?`, `prompts/${prompt_hash}?`]) {
      const label = `no_${path.replace(/\W/g, "")}`;
      await page.goto(`${collector.url}/#/${path}label=${label}`);
      await page.getByText(`no label is named "${label}"`).waitFor();
    }
  });

  describe("the SQL page", () => {
    it("runs a library query with the parameters on the screen, also after its text is edited", async () => {
      const page = await open("/sql?query=user-runs");
      await page.getByText('Fill in "user" and press Run').waitFor();
      for (const name of ["aa", "ba"]) {
        await field(page, "user").fill(`user-${name}`);
        await press(page, "Run");
        await soon(() => cells(page)).toContain(`agent-${name}`);
      }

      await editor(page).fill(`SELECT agent FROM (${await editor(page).inputValue()})`);
      await field(page, "user").fill("user-ca");
      await page.getByText("The results are from before your changes").waitFor();
      const link = await copiedLink(page);
      expect(Date.parse(queryOf(link).to) - Date.parse(queryOf(link).from)).toBeCloseTo(24 * HOUR, -4);
      await press(page, "Run");
      await soon(() => cells(page)).toEqual(["agent-ca"]);

      const pasted = await visit(link);
      await soon(() => cells(pasted)).toEqual(["agent-ca"]);
    });

    it("copies a draft, and keeps it through Back and a reload", async () => {
      const page = await openSql("SELECT 'first'");
      await editor(page).fill("SELECT 'draft'");
      expect(queryOf(await copiedLink(page))).toEqual({ sql: "SELECT 'draft'" });
      for (const name of ["Runs", "first-causes"]) {
        await page.getByRole("link", { name, exact: true }).click();
        await page.getByText(/runs found|Copy SQL with/).waitFor();
        await page.goBack();
        await soon(() => editor(page).inputValue()).toBe("SELECT 'draft'");
      }
      await page.reload();
      await soon(() => editor(page).inputValue()).toBe("SELECT 'draft'");

      await press(page, "Run");
      await soon(() => cells(page)).toEqual(["draft"]);
      await page.goBack();
      await soon(() => cells(page)).toEqual(["first"]);
      expect(await editor(page).inputValue()).toBe("SELECT 'first'");
    });

    it("shows and exports every digit of a long number", async () => {
      const page = await openSql("SELECT {id:UInt64} AS id, -toInt128(id) AS negative", {
        params: '{"id": 2603192927274642682}',
      });
      await soon(() => cells(page)).toEqual(["2603192927274642682", "-2603192927274642682"]);
      const saving = page.waitForEvent("download");
      await press(page, "Export CSV");
      expect(await readFile(await (await saving).path(), "utf8")).toContain(
        "\n2603192927274642682,-2603192927274642682\r",
      );
    });

    it("lists every view, and links the ids of traces, runs, problems and conversations", async () => {
      const page = await openSql(`SELECT trace_id, any(run_id), any(problem_ids) AS their_problem_ids,
        any(conversation_id) AS conversation_id, 'a title' AS problem FROM runs WHERE agent = 'agent-aa' GROUP BY trace_id`);
      await soon(() => page.locator(".sidebar summary").allTextContents()).toEqual(Object.keys(VIEWS).sort());
      const links = page.locator(".results td a[href]");
      await soon(() => links.count()).toBe(4);
      for (const [index, heading] of ["agent-aa", "agent-aa", /part is missing/, "Conversation"].entries()) {
        await links.nth(index).click();
        await page.getByRole("heading", { name: heading, level: 1 }).waitFor();
        await page.goBack();
      }
    });
  });
});
