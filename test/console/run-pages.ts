import { beforeAll, describe, expect, it } from "vitest";
import { recordsOfTranscript, transcriptSchema } from "../../src/transcripts/transcript.ts";
import { soon } from "../support/browser.ts";
import { useCollector } from "../support/collector.ts";
import { agentSpan, chatSpan, span } from "../support/records.ts";
import { assistant, NO_USAGE, user } from "../support/trace-builder.ts";

const START = Date.now() - 2 * 3_600_000;
const usage = (input, output) => ({ "gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": output });
const said = (input, output) => ({ "gen_ai.input.messages": input, "gen_ai.output.messages": [assistant(output)] });

/** Each call is `[start, attributes, error]`. */
function run(id, calls, attributes = {}) {
  const root = agentSpan({ start: START, ms: 4000, attributes: { "runlight.run.id": id, ...attributes } });
  const place = { traceId: root.traceId, parent: root.spanId, ms: 500 };
  return [
    root,
    ...calls.map(([at, attributes, error]) => chatSpan({ ...place, start: START + at, attributes, error })),
  ];
}

const transcript = (id, messages) =>
  recordsOfTranscript(transcriptSchema.parse({ id, agent: "team", model: "unknown", messages }), START);
const says = (role, content, name) => ({ role, content, name });
const ARABIC = "أين طلبي رقم 17؟ لم يصل بعد.";
const HISTORY = Array.from({ length: 30 }, (_, i) => user(i === 2 ? `${"word ".repeat(2000)}Needle` : `Message ${i}`));

const RECORDS = [
  run("retried", [
    [0, NO_USAGE, "429 Rate limit reached"],
    [1000, usage(100_000, 2000), "the stream broke"],
    [2000, { ...usage(100_000, 10_000), "gen_ai.request.model": "gpt-4.1" }],
  ]),
  run("half-priced", [
    [0, usage(100_000, undefined), "the stream broke"],
    [1000, usage(100_000, 1000)],
  ]),
  run("searched", [
    [
      0,
      {
        ...usage(100_000, 1000),
        "runlight.service_tier": "batch",
        "runlight.usage.hosted_tools": { web_search: 3, code_interpreter: 1 },
      },
    ],
  ]),
  run("agent-only", [], {
    ...usage(100_000, 5000),
    "gen_ai.request.model": "gpt-4o",
    ...said([user(ARABIC)], "It ships today."),
  }),
  run("long-history", [[0, said(HISTORY, "Done.")]], said([HISTORY[29]], "Done.")),
  run("checked-late", [[0, {}]]),
  span({
    start: START + 3_604_000,
    ms: 0,
    name: "delivered",
    attributes: { "runlight.kind": "check", "runlight.check.passed": true, "runlight.target.run_id": "checked-late" },
  }),
  transcript("greeting-1", [
    says("assistant", "How can I help?"),
    says("user", [{ type: "text", text: "Cancel my order." }]),
    { role: "assistant", tool_calls: [{ id: "c1", function: { name: "cancel", arguments: '{"id":1}' } }] },
    { role: "tool", tool_call_id: "c1", content: "ok" },
    says("assistant", "It is cancelled."),
    says("user", "Thanks, goodbye."),
  ]),
  transcript("group-1", [
    says("assistant", "Count the rows.", "Planner"),
    says("user", "exit code 0", "Terminal"),
    says("assistant", "Let me check.", "Planner"),
    says("user", "There are 4 rows.", "Verifier"),
    says("user", "TERMINATE", "Verifier"),
  ]),
].flat();

const property = (scope, title) =>
  scope.locator(`.properties > div:has(> dt:text-is("${title}")) > dd`).first().textContent();
const details = (page) => page.getByRole("region", { name: "Selected step" });
const texts = (page, selector) => soon(() => page.locator(selector).allTextContents());

export function testRunPages(visit) {
  describe("a run's page", () => {
    const collector = useCollector();
    const open = (path) => visit(`${collector.url}/#/runs/${path}`);
    beforeAll(async () => {
      await collector.send(RECORDS);
      await collector.flush();
    });

    it("shows how a call's cost was calculated, and what it leaves out", async () => {
      const page = await open("searched");
      await page.getByRole("treeitem").last().click();
      await soon(() => property(details(page), "Cost")).toBe("≥ $0.16 (list price)");
      expect(await property(details(page), "Service tier")).toBe("batch");
      await texts(page, ".cost-details td:last-child").toEqual(["$0.125", "$0.005", "$0.03", "unknown"]);
      await texts(page, ".cost-details p").toEqual(["No price is known for code interpreter."]);
      expect(await page.getByRole("treeitem").last().textContent()).toContain("≥ $0.16");
    });

    it("has steps that add up to each run, and to its models", async () => {
      const sums = (view) =>
        collector.sql(`SELECT run_id, round(sum(cost_usd), 6) AS cost, sum(input_tokens) AS tokens,
          ${view === "steps" ? "" : "sum(unpriced_calls) AS unpriced, "} 1 FROM ${view} GROUP BY run_id ORDER BY run_id`);
      const runs = await sums("runs");
      expect(runs).toMatchObject(await sums("steps"));
      expect(await sums("runs_by_model")).toEqual(runs);
      expect(runs.filter(({ cost }) => cost > 0.2)).toHaveLength(3);
    });

    it("shows what each attempt cost, and what the retries lost, as the CLI does", async () => {
      const page = await open("retried");
      await texts(page, ".step .cost").toEqual(["", "", "$0.27", "$0.28"]);
      expect(await property(page, "Cost")).toBe("$0.55");
      expect(await property(page, "Lost to retries")).toBe("2 s and $0.27, in 2 failed calls");
      await page.getByRole("treeitem").nth(2).click();
      await soon(() => property(details(page), "Input tokens")).toBe("100K");
      await page.getByRole("button", { name: "Collapse or expand" }).click();
      await texts(page, ".step .cost").toEqual(["$0.55"]);
      expect((await collector.cli("show", "retried")).stdout).toContain(
        "Lost to retries: 2 s and $0.27, in 2 failed calls",
      );
    });

    it("marks a cost that leaves out a failed call's tokens as a lower bound", async () => {
      const page = await open("half-priced");
      expect(await property(page, "Cost")).toBe("≥ $0.26");
      expect(await property(page, "Lost to retries")).toBe("1 s and an unknown cost, in 1 failed call");
      expect((await collector.cli("show", "half-priced")).stdout).toContain("at least $0.26");
    });

    it("shows the usage, question and answer that only the agent's span has, with Arabic from right to left", async () => {
      const page = await open("agent-only");
      expect(await property(details(page), "Cost")).toBe("$0.30 (list price)");
      await page.getByRole("button", { name: "Conversation" }).click();
      await texts(page, ".conversation .text-block").toEqual([ARABIC, "It ships today."]);
      const directions = await page
        .locator(".conversation .text-block, .request-summary dd")
        .evaluateAll((all) => all.map((element) => getComputedStyle(element).direction));
      expect(directions).toEqual(["rtl", "ltr", "rtl", "ltr"]);
    });

    it("finds a user's words in any case, and reveals them behind both kinds of Show more", async () => {
      const page = await open("long-history");
      await page.getByRole("searchbox", { name: "Find steps" }).fill("needle");
      await soon(() => page.getByRole("treeitem").count()).toBe(1);
      await page.keyboard.press("Enter");
      await texts(page, "mark").toEqual(["Needle"]);
      await page.getByRole("button", { name: "Conversation" }).click();
      await soon(() =>
        page
          .locator(".conversation")
          .getByText(/^(Done\.|Message 29)$/)
          .count(),
      ).toBe(2);
    });

    it("keeps a late check off the time axis, and picks up later checks and comments", async () => {
      const page = await visit(`${collector.url}/#/runs/checked-late`, { locale: "en" });
      await page.clock.install();
      await page.reload();
      await texts(page, ".axis span").toEqual(["0", "4 s"]);
      expect(await page.getByRole("treeitem", { name: /delivered/ }).textContent()).toContain("1 h after the run");

      await collector.api("/api/v1/feedback", { run_id: "checked-late", comment: "It came too late." });
      await collector.flush();
      await page.getByRole("button", { name: "Refresh" }).click();
      await page.getByRole("region", { name: "Feedback" }).getByText("It came too late.").waitFor();

      await collector.api("/api/v1/checks", { run_id: "checked-late", name: "paid", passed: false });
      await collector.flush();
      await page.clock.fastForward(15_000);
      await soon(() => property(page, "Verdict")).toBe("fail");
    });

    it("shows every message of a transcript that opens with a greeting, as `messages` does", async () => {
      const page = await open("greeting-1?view=conversation");
      const spoken = ["How can I help?", "Cancel my order.", "It is cancelled.", "Thanks, goodbye."];
      await texts(page, ".conversation .message .text-block").toEqual(spoken);
      await texts(page, ".request-summary dd").toEqual(["Cancel my order.", "It is cancelled."]);
      expect(await property(page, "Transcript id")).toBe("greeting-1");

      const { run } = await collector.get("/api/v1/runs/greeting-1");
      const rows = await collector.sql(
        "SELECT role, text, tool_calls.arguments AS calls FROM messages WHERE trace_id = {id:String} ORDER BY position",
        { id: run.trace_id },
      );
      expect(rows.map(({ text }) => text)).toEqual(spoken.toSpliced(2, 0, "", "ok"));
      expect(rows[2]).toEqual({ role: "assistant", text: "", calls: ['{"id":1}'] });
    });

    it("names the speakers of a chat between agents, and shows each message once", async () => {
      const page = await open("group-1?view=conversation");
      await texts(page, ".step .name").toEqual(["team", "Planner", "Terminal", "Planner", "Verifier", "Verifier"]);
      await texts(page, ".conversation .text-block").toEqual([
        "Count the rows.",
        "exit code 0",
        "Let me check.",
        "There are 4 rows.",
        "TERMINATE",
      ]);
      await texts(page, ".request-summary dd").toEqual(["Count the rows.", "There are 4 rows."]);
    });
  });
}
