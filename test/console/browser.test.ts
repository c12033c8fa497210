import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { beforeAll, describe, expect, it } from "vitest";
import { Database } from "../../src/store/database.ts";
import { hasChromium, soon, useBrowser } from "../support/browser.ts";
import { startCollector, useCollector } from "../support/collector.ts";
import { available, PYTHON } from "../support/programs.ts";
import { testAlertsPages } from "./alerts-pages.ts";
import { testDashboardFigures } from "./dashboard-figures.ts";
import { testProblemPages } from "./problem-pages.ts";
import { testReviewPages } from "./review-pages.ts";
import { testRunPages } from "./run-pages.ts";
import { HOSTILE, idOf, LONG_RUN_STEPS, TRACES } from "./scenario.ts";

const panel = (page, name) => page.getByRole("article", { name, exact: true }).first();
const selectedRow = (page) => page.getByRole("treeitem", { selected: true });
const selectedStep = (page) => page.getByRole("region", { name: "Selected step" });
const runRows = (page) => page.locator("table.runs tbody tr");
const queryOf = (page) => new URLSearchParams(page.url().split("?")[1]);
const cellsOf = (table) =>
  table.locator("tr").evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

describe.runIf(hasChromium())("the console in Chromium", () => {
  const visit = useBrowser();
  const collector = useCollector();
  const open = (hash, options) => visit(`${collector.url}/#${hash}`, options);
  beforeAll(async () => {
    await collector.send(Object.values(TRACES).flat());
    await collector.flush();
  });

  it("leads from the alert to the failing step in three clicks", async () => {
    const page = await open("/dashboards/tools");
    await page.getByRole("link", { name: "Overview" }).click();
    await soon(() => panel(page, "Runs").locator(".figure").textContent()).toBe("80");

    await page.getByRole("link", { name: /Runs are failing/ }).click();
    await soon(() => runRows(page).count()).toBe(21);

    await runRows(page).first().getByText("same arguments").click();
    await soon(() => selectedRow(page).textContent()).toMatch(/track_parcel.*loop/);
    expect(await selectedStep(page).textContent()).toMatch(/called track_parcel 10 times.*"status":"in_transit"/);
    expect(await page.getByRole("region", { name: "Findings" }).textContent()).toContain("Blame: agent");
  });

  it("filters by a suggested attribute, keeps the filter across pages, and links back from a run", async () => {
    const page = await open("/runs");
    const { values } = await collector.get("/api/v1/attributes/values?key=tenant.id");
    const { value, runs } = values.findLast((each) => each.value !== "" && each.runs > 1);
    await page.getByRole("button", { name: "Attribute" }).click();
    await page.getByRole("button", { name: /^tenant\.id/ }).click();
    await page.getByRole("checkbox", { name: value }).check();
    await page.getByText(`${runs} runs found`).waitFor();

    await page.getByRole("link", { name: "Overview" }).click();
    await soon(() => panel(page, "Runs").locator(".figure").textContent()).toBe(String(runs));

    const { run } = await collector.get(`/api/v1/runs/${idOf("looping")}`);
    await page.goto(`${collector.url}/#/runs/${run.run_id}`);
    await page.getByRole("link", { name: /^tenant\.id/ }).click();
    await soon(() => queryOf(page).getAll("where")).toEqual([`tenant.id=${run.attributes["tenant.id"]}`]);
  });

  it("shows the request that a tool made under that tool", async () => {
    const page = await open(`/runs/${idOf("healthy")}`);
    await page.getByRole("treeitem", { name: /^track_parcel/ }).click();
    await page.keyboard.press("s");
    await page.getByRole("treeitem", { name: /api\.carrier\.example/, level: 3 }).waitFor();
    await page.keyboard.press("j");
    await soon(() => selectedStep(page).textContent()).toMatch(
      /GET.*http span.*server\.address.*api\.carrier\.example/,
    );
  });

  testAlertsPages(visit);
  testRunPages(visit);

  it("says when a link filters by a label that does not exist", async () => {
    const page = await open("/runs?label=lop&label=loop");
    await runRows(page).first().waitFor();
    expect(await page.getByRole("alert").allTextContents()).toEqual([
      expect.stringContaining('no label is named "lop"'),
    ]);
  });

  it("leads from a dashboard's range to what was different about it, and from there to its runs", async () => {
    const page = await open(`/?from=3h&to=${new Date().toISOString()}`);
    await page.getByRole("link", { name: "What was different about this time?" }).click();
    const link = page.getByRole("region", { name: "What was different about this time" }).getByRole("link").first();
    const count = await link.textContent();
    await link.click();
    await page.getByText(`${count} runs found`).waitFor();
  });

  it("draws every panel of every dashboard", async () => {
    const page = await open("/");
    for (const { title, sections } of (await collector.get("/api/v1/dashboards")).dashboards) {
      await page.getByRole("navigation").getByRole("link", { name: title }).click();
      await page.getByRole("heading", { name: title, level: 1 }).waitFor();
      const drawn = page.locator("article[aria-busy=false]");
      await soon(() => drawn.count()).toBe(sections.flatMap(({ panels }) => panels).length);
      expect(await page.getByRole("alert").allTextContents()).toEqual([]);
    }
  });

  it("narrows the range by a drag on a chart, and lists a bar's runs on a click", async () => {
    const page = await open("/?from=3h");
    const chart = panel(page, "Runs by result").locator(".u-over");
    await chart.waitFor();
    const { x, y, width, height } = await chart.boundingBox();
    await page.mouse.move(x + width * 0.3, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.6, y + 20, { steps: 4 });
    await page.mouse.up();
    await soon(() => panel(page, "Runs").locator(".figure").textContent()).toBe("55");

    await soon(() => page.locator("article[aria-busy=true]").count()).toBe(0);
    const [from, to] = ["from", "to"].map((name) => Date.parse(queryOf(page).get(name)));
    const middle = Number(TRACES.healthy[TRACES.healthy.length >> 1].endNs / 1_000_000n);
    await page.mouse.click(x + (width * (middle - from)) / (to - from), y + height - 2);
    await runRows(page).first().waitFor();
    expect(Date.parse(queryOf(page).get("to")) - Date.parse(queryOf(page).get("from"))).toBe(59_999);
    expect(await runRows(page).count()).toBeLessThan(25);
  });

  it("keeps the filters, the search and the page in the URL", async () => {
    const page = await open("/runs");
    await page.getByRole("button", { name: "Release" }).click();
    await page.getByRole("checkbox", { name: "2.3.1" }).check();
    await page.getByRole("searchbox", { name: "Search runs" }).fill("support");
    await page.keyboard.press("Enter");
    await page.getByText("55 runs found").waitFor();
    await page.getByRole("link", { name: "Next" }).click();
    await soon(() => runRows(page).count()).toBe(5);

    await page.getByRole("button", { name: "Copy link" }).click();
    const link = await page.evaluate(() => navigator.clipboard.readText());
    const rows = await runRows(page).allTextContents();
    await page.goBack();
    await soon(() => runRows(page).count()).toBe(50);

    const pasted = await visit(link);
    await soon(() => runRows(pasted).allTextContents()).toEqual(rows);
    expect(Date.parse(queryOf(pasted).get("to")) - Date.parse(queryOf(pasted).get("from"))).toBeCloseTo(86_400_000, -4);
  });

  it("takes what is typed into the search box as a user's id, a phrase or a finding's words", async () => {
    const page = await open("/runs?from=2d");
    const scope = () => page.locator(".search-scopes [aria-current=true]").textContent();
    const search = async (term) => {
      await page.getByRole("searchbox", { name: "Search runs" }).fill(term);
      await page.keyboard.press("Enter");
    };
    await search("user-9");
    await soon(scope).toBe("User (1)");
    expect(await page.locator("td.user").allTextContents()).toEqual(["user-9"]);
    await page.getByRole("link", { name: "Ids, names and findings (3)" }).waitFor();

    await search("same arguments");
    await soon(scope).toBe("Ids, names and findings (21)");

    await search("返金 <B>NOW");
    await soon(scope).toBe("Messages and tool calls (1)");
    expect(await runRows(page).last().textContent()).toMatch(/^result of read_ticket …[a-z ]+","note":"返金 <b>now/);
    await runRows(page).locator("mark").click();
    await soon(() => selectedStep(page).locator("mark").allTextContents()).toEqual(["返金 <b>now"]);
  });

  it("shows the progress of a long search, and keeps its results when it is stopped", async () => {
    const found = await collector.get("/api/v1/runs?text=refunded");
    const progress = { ...found, coverage: { ...found.coverage, runs: 900, searched: 300 } };
    const page = await open("/runs");
    // The search never finishes, and ends when it is aborted, as a real one does.
    await page.evaluate(
      (line) => {
        const realFetch = window.fetch;
        window.fetch = async (url, init) => {
          if (!url.includes("text=")) return realFetch(url, init);
          const start = (body) => {
            body.enqueue(new TextEncoder().encode(line));
            init.signal.addEventListener("abort", () => body.error(init.signal.reason));
          };
          return new Response(new ReadableStream({ start }), { headers: { "content-type": init.headers.accept } });
        };
        location.hash = "#/runs?text=refunded";
      },
      `${JSON.stringify({ progress })}\n`,
    );
    await page.getByText("Searched 300 of 900 runs").waitFor();
    await page.getByRole("button", { name: "Stop" }).click();
    await page.getByText("stopped after 300 of 900 runs, so this list is incomplete").waitFor();
    await page.getByText("1 run found so far").waitFor();
    expect(await runRows(page).locator("mark").allTextContents()).toEqual(["refunded"]);
  });

  it("works by keyboard from the list to a step, which a reload opens again", async () => {
    const page = await open("/runs?label=loop");
    await runRows(page).first().waitFor();
    for (const key of ["j", "j", "Enter"]) await page.keyboard.press(key);
    await soon(() => selectedRow(page).textContent()).toContain("loop");

    for (const key of ["Home", "ArrowLeft"]) await page.keyboard.press(key);
    await soon(() => page.getByRole("treeitem").count()).toBe(1);
    for (const key of ["p", "c"]) await page.keyboard.press(key);
    await soon(() => selectedRow(page).textContent()).toContain("step_limit");

    await page.waitForURL(/view=conversation/);
    await page.reload();
    await soon(() => selectedRow(page).textContent()).toContain("step_limit");
    expect(await selectedStep(page).locator(".from-user").allTextContents()).toEqual(["user Where is T-1?"]);
  });

  it("shows a failed check as before, expected and after, beside the answer", async () => {
    const page = await open(`/runs/${idOf("falseSuccess")}`);
    await soon(() => cellsOf(selectedStep(page).getByRole("table"))).toEqual([
      ["Field", "Before", "Expected", "After"],
      ["paidwrong_value", "0", "20", "2"],
    ]);
    expect(await page.locator(".request-summary dd").allTextContents()).toEqual(["Refund A-1.", "It is refunded."]);
  });

  it("marks retries and fallbacks, and shows an unknown cost as unknown", async () => {
    const page = await open(`/runs/${idOf("fallback")}`);
    await soon(() => page.getByRole("treeitem").allTextContents()).toEqual([
      expect.stringMatching(/^router/),
      expect.stringMatching(/^large\W*(529 )?overloaded/),
      expect.stringMatching(/^largeretry/),
      expect.stringMatching(/^smallfallback/),
    ]);
    expect(await page.locator(".properties").first().textContent()).toContain("TokensunknownCostunknown");
  });

  it("shows hostile text as text on every page, and filters by it", async () => {
    const page = await open("/");
    await panel(page, "Agents against their objectives").getByRole("link", { name: HOSTILE }).click();
    await soon(() => runRows(page).count()).toBe(1);
    await runRows(page).getByRole("link").first().click();
    await soon(() => page.getByRole("heading", { level: 1 }).textContent()).toBe(HOSTILE);

    await page.getByRole("button", { name: "Conversation" }).click();
    expect(await page.locator(".from-user .text-block").textContent()).toBe(`${HOSTILE} ‹U+202E›gnp.exe ‹U+E0041›`);
    expect(await page.locator("main img, main script, main a:not([href^='#/'])").count()).toBe(0);
  });

  it("has a policy under which no string can become markup", async () => {
    const page = await open("/alerts", { tolerate: /TrustedHTML/ });
    await expect(page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<b>x</b>"))).rejects.toThrow(
      /TrustedHTML/,
    );
    const { headers } = await collector.request("/");
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(await page.getByText("Simulated").count()).toBe(0);
  });

  it("draws only what is in view of a run of 5,000 steps, and reaches all of it", async () => {
    const page = await open(`/runs/${idOf("long")}?view=conversation`);
    await soon(() => selectedRow(page).textContent()).toContain("tool_4321");
    const [row, tree] = await Promise.all([selectedRow(page).boundingBox(), page.getByRole("tree").boundingBox()]);
    expect(row.y).toBeGreaterThan(tree.y);
    expect(row.y).toBeLessThan(tree.y + tree.height);
    expect(await page.locator("*").count()).toBeLessThan(2000);

    await page.keyboard.press("End");
    await soon(() => selectedRow(page).textContent()).toContain(`tool_${LONG_RUN_STEPS - 1}`);
    await page.getByRole("tree").evaluate((list) => list.scrollTo(0, list.scrollHeight / 2));
    await page.getByRole("treeitem", { name: /tool_2510/ }).click();
    await soon(() => selectedStep(page).locator("[aria-current=true]").textContent()).toContain("tool_2510");

    await page.keyboard.press("/");
    await page.keyboard.type("unavailable");
    await soon(() => page.getByRole("treeitem").allTextContents()).toEqual([expect.stringContaining("tool_4321")]);
  });

  it("runs SQL, names its errors, and exports a CSV that holds no formula", async () => {
    const page = await open("/sql", { tolerate: /status of 400/ });
    const run = async (sql) => {
      await page.getByRole("textbox", { name: "Query" }).fill(sql);
      await page.keyboard.press("Control+Enter");
    };
    await run("SELECT nonsense FROM runs");
    await soon(() => page.getByRole("alert").textContent()).toContain("nonsense");

    await run("SELECT '=1+1' AS text, -2 AS number, NULL AS nothing");
    await page.getByRole("cell", { name: "NULL" }).waitFor();
    const saving = page.waitForEvent("download");
    await page.getByRole("button", { name: "Export CSV" }).click();
    expect(await readFile(await (await saving).path(), "utf8")).toBe(
      `\ufeff"text","number","nothing"\r\n"'=1+1",-2,\r\n`,
    );

    await page.getByRole("link", { name: "first-causes" }).click();
    await page.getByRole("textbox", { name: "agent" }).fill("refunds");
    await page.keyboard.press("Enter");
    await soon(() => page.getByRole("status").allTextContents()).toEqual([expect.stringMatching(/^1 row /)]);
    await page.getByRole("link", { name: idOf("falseSuccess") }).waitFor();
  });

  it("groups runs, opens exactly the runs of a row, and exports every row", async () => {
    const page = await open("/breakdown?sort=runs");
    await page.getByRole("button", { name: /Group by/ }).click();
    await page.keyboard.type("model");
    await page.keyboard.press("Enter");
    const table = page.locator("table.groups");
    await soon(async () => (await cellsOf(table)).map((cells) => cells.slice(0, 2).join(" "))).toEqual([
      "Model Runs",
      "Total of 4 groups 80",
      "gpt-4o 78",
      "(no named model) 1",
      "large 1",
      "small 1",
    ]);

    const saving = page.waitForEvent("download");
    await page.getByRole("button", { name: "Export CSV" }).click();
    expect(await readFile(await (await saving).path(), "utf8")).toMatch(
      /^\ufeff"model",.*\r\n"gpt-4o",78,(.*\r\n){4}$/,
    );
    await page.getByRole("link", { name: "(no named model)" }).click();
    await soon(() => runRows(page).allTextContents()).toEqual([expect.stringContaining("marathon")]);
  });

  it("leads from a run to its turn of a long conversation, and from the prompt versions to what changed", async () => {
    const page = await open(`/runs/${idOf("looping")}`);
    await page.getByRole("link", { name: "chat-1" }).click();
    const turn = page.locator("article[aria-current=true]");
    await soon(() => turn.textContent()).toMatch(/^Turn 76.*Where is T-1\?No answer was recorded.loop/);
    await page.getByRole("link", { name: "First" }).first().click();
    await soon(() => panel(page, "Turn 1").textContent()).toContain("It is on its way.");

    await page.getByRole("link", { name: "Prompts" }).click();
    await page.getByRole("link", { name: "What changed" }).click();
    const added = page.getByRole("region", { name: "Difference" }).locator(".text-block ins");
    await soon(() => added.allTextContents()).toEqual([expect.stringContaining("Never give a delivery date")]);
  });

  it("says what is wrong with a URL", async () => {
    const page = await open("/runs/no-such-run", { tolerate: /status of 404/ });
    await soon(() => page.getByRole("alert").textContent()).toContain('no run has the id "no-such-run"');
    await page.goto(`${collector.url}/#/?from=soon`);
    await soon(() => page.getByRole("alert").textContent()).toContain('"soon" is not a time');
    await page.goto(`${collector.url}/#/%E0%A4`);
    await page.getByText("There is no page at this address").waitFor();
  });

  it("follows the system's theme and zone until others are chosen, and fits a phone", async () => {
    const phone = { viewport: { width: 380, height: 700 }, colorScheme: "dark", timezoneId: "Asia/Tokyo" };
    const page = await open(`/runs/${idOf("hostile")}`, phone);
    const started = async () => Date.parse(`${await page.locator(".properties dd").first().textContent()}Z`);
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const [inTokyo, dark] = [await started(), await background()];
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(380);

    await page.getByRole("button", { name: "Use the light theme" }).click();
    await page.getByRole("button", { name: "Times in Asia/Tokyo" }).click();
    await page.reload();
    expect(inTokyo - (await started())).toBe(9 * 3_600_000);
    expect(await background()).not.toBe(dark);
  });

  it("says on every page that nothing is stored, even while queries fail, until that is over", async () => {
    const empty = await startCollector();
    await empty.flush();
    const database = new Database(empty.address);
    await database.command("RENAME TABLE failed_analyses TO moved_analyses");
    await soon(async () => (await empty.get("/api/v1/health")).conditions[0]?.cause).toBe("missing_table");

    const page = await visit(`${empty.url}/#/`, { tolerate: /status of (400|503)/ });
    const banner = () => page.getByRole("region", { name: "Collector health", includeHidden: true }).textContent();
    await soon(banner).toMatch(/Action needed.*New runs are not being stored.*failed_analyses.*Restore it/);
    await page.getByText("No run can appear until the collector stores spans").waitFor();

    await database.command("RENAME TABLE stored_runs TO moved_runs");
    for (const hash of ["/sql", "/runs/abcdef", "/dashboards/tools"]) {
      await page.goto(`${empty.url}/#${hash}`);
      expect(await banner()).toContain("New runs are not being stored");
    }
    await page.getByRole("alert").first().waitFor();
    await page.goto(`${empty.url}/#/sql`);

    await database.command("RENAME TABLE moved_runs TO stored_runs, moved_analyses TO failed_analyses");
    await database.close();
    // Returning to the tab asks at once, which saves waiting for the next poll.
    const returnToTab = () => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await soon(() => returnToTab().then(banner)).not.toContain("not being stored");
  });

  it.runIf(available("curl", ["--version"]))(
    "asks for a key, guides the first span, and reports an outage",
    async () => {
      const guarded = await startCollector({ env: { RUNLIGHT_READ_KEYS: "reader", RUNLIGHT_INGEST_KEYS: "sender" } });
      expect((await guarded.request("/")).status).toBe(401);
      expect((await guarded.request("/", { headers: { authorization: "Bearer sender" } })).status).toBe(403);

      const httpCredentials = { username: "anyone", password: "reader" };
      const page = await visit(`${guarded.url}/#/runs`, { httpCredentials, tolerate: /ERR_CONNECTION/ });
      const command = await page.locator("pre", { hasText: "curl" }).textContent();
      await promisify(execFile)("sh", ["-c", command], { env: { PATH: process.env.PATH, RUNLIGHT_API_KEY: "sender" } });
      await guarded.post("/api/v1/flush", {}, { authorization: "Bearer sender" });
      await soon(() => runRows(page).count()).toBe(1);
      expect(await runRows(page).textContent()).toContain("$0.006");

      await guarded.stop("SIGKILL");
      await page.getByRole("button", { name: "Refresh" }).click();
      await soon(() => page.getByRole("alert").textContent()).toMatch(/Out of date.*cannot reach the collector/);
      await soon(() => page.locator("[aria-busy=true]").count()).toBe(0);
      expect(await runRows(page).count()).toBe(1);

      // The old rows would not match another filter.
      await page.goto(`${guarded.url}/#/runs?failed=true`);
      await soon(() => page.locator(".error-message").textContent()).toContain("cannot reach the collector");
      expect(await runRows(page).count()).toBe(0);
    },
  );

  it.runIf(available(PYTHON, ["-c", "import opentelemetry.exporter.otlp.proto.http"], "Python with OpenTelemetry"))(
    "shows a set-up for Python that brings the first run",
    async () => {
      const empty = await startCollector();
      const page = await visit(`${empty.url}/#/runs`, { tolerate: /ERR_CONNECTION/ });
      const blocks = page.getByRole("region", { name: "Python without the SDK" }).locator("pre");
      await blocks.first().waitFor();
      const [shell, setUp] = await blocks.allTextContents();
      const agent = `trace.get_tracer("app").start_span("a", attributes={"gen_ai.operation.name": "invoke_agent"}).end()`;
      const script = `${shell.replace(/^pip .*\n/, "")}\n"$0" -c "$1"`;
      await promisify(execFile)("sh", ["-c", script, PYTHON, `${setUp}\n${agent}`], {
        env: { PATH: process.env.PATH },
      });
      await empty.flush();
      await soon(() => runRows(page).count()).toBe(1);
      expect(await empty.sql("SELECT service FROM runs")).toEqual([{ service: "my-agent" }]);
      await empty.stop("SIGKILL");
    },
  );

  testProblemPages(collector, open);
  testDashboardFigures(collector, open);
  testReviewPages(collector, open);
});
