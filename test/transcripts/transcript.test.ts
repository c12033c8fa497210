import { describe, expect, it } from "vitest";
import { excerptOf } from "../../src/runs/excerpt.ts";
import { recordsOfTranscript, transcriptSchema } from "../../src/transcripts/transcript.ts";
import { runOf, stepsOf } from "../support/runs.ts";

const NOW = Date.UTC(2026, 5, 1);
const user = (content, name) => ({ role: "user", content, name });
const assistant = (content, name) => ({ role: "assistant", content, name });
const asks = (id, name) => ({ role: "assistant", tool_calls: [{ id, function: { name, arguments: "{}" } }] });
const result = (id, content, error) => ({ role: "tool", tool_call_id: id, content, error });

const recordsOf = (messages, fields = {}, now = NOW) =>
  recordsOfTranscript(
    transcriptSchema.parse({ id: "t1", agent: "support", model: "gpt-4o", messages, ...fields }),
    now,
  );
const imported = (messages, fields = {}) => runOf(recordsOf(messages, fields), { quiet: false });

describe("a transcript", () => {
  const messages = [
    { role: "system", content: "Be brief" },
    user("Hi"),
    asks("1", "get"),
    result("1", "no", true),
    assistant("Sorry"),
  ];

  it.each(["error", "limit", "cancelled", "waiting", "abandoned"])("may state the ending %s", (ending) => {
    expect(imported(messages, { ending }).ending).toBe(ending);
  });

  it("has its stated error, and stays the same run", () => {
    const crash = { ending: "error", error: "The harness ran out of memory" };
    expect(imported(messages, crash).error.message).toBe(crash.error);
    expect(recordsOf(messages, crash)[0].traceId).toBe(recordsOf(messages)[0].traceId);
  });

  it("ignores fields of these names that mean something else", () => {
    expect(imported(messages, { ending: "happy", error: { code: 0 } })).toMatchObject({
      ending: "normal",
      error: null,
    });
    expect(imported(messages, { error: "none" })).toMatchObject({ ending: "normal", error: null });
  });

  it("yields steps from its whole history, with unknown durations and usage", () => {
    const run = imported(messages, { tools: [{ type: "function", function: { name: "get" } }] });
    expect(run).toMatchObject({
      ending: "normal",
      answer: "Sorry",
      durationMs: null,
      costUsd: null,
      unmeteredCalls: 2,
    });
    expect(run.steps).toMatchObject([
      { kind: "agent", name: "support" },
      {
        id: "m2",
        spanId: "",
        model: "gpt-4o",
        input: [{ role: "system" }, { role: "user" }],
        tools: [{ name: "get" }],
      },
      { id: "m2.0", name: "get", result: "no", error: { message: "no" }, durationMs: null },
      { id: "m4", input: [{ role: "tool" }], usage: { input: null } },
    ]);
  });

  it("gives the run its ids, its time and its verdict, and ignores other fields", () => {
    const fields = {
      task_id: 7,
      trial: 2,
      release: "r1",
      success: false,
      started_at: "2026-01-02 03:04:05",
      truth: {},
    };
    const run = imported(messages, fields);
    expect(run).toMatchObject({ externalId: "t1", taskId: "7", trial: 2, release: "r1", source: "import" });
    expect(run.startedAt).toBe(Date.UTC(2026, 0, 2, 3, 4, 5));
    expect(stepsOf(run, "check")).toMatchObject([{ name: "success", passed: false }]);
  });

  it("is the same run when imported again later", () => {
    const first = recordsOf(messages, { success: true });
    expect(runOf([...recordsOf(messages, { success: true }, NOW + 60_000), ...first])).toEqual(runOf(first));
  });

  it("is another run when only its id is the same", () => {
    expect(recordsOf(messages)[0].traceId).not.toBe(recordsOf([user("Other")])[0].traceId);
  });

  it("pairs a reused call id in order, and keeps a result that closes it", () => {
    const run = imported([asks("1", "a"), result("1", "first"), asks("1", "b"), asks("1", "c"), result("1", "last")]);
    expect(stepsOf(run, "tool").map((use) => [use.name, use.result])).toEqual([
      ["a", "first"],
      ["b", null],
      ["c", "last"],
    ]);
  });

  it("ended normally if it closes with the user, even with no assistant message at all", () => {
    expect(imported([assistant("Hello"), user("Bye")]).ending).toBe("normal");
    expect(imported([user("Hi")])).toMatchObject({ ending: "normal", steps: [{ kind: "agent" }] });
    expect(imported([]).steps).toHaveLength(1);
  });

  it("takes its speakers for agents", () => {
    const run = imported([assistant("Plan", "planner"), user("exit 0", "terminal"), assistant("Done", "coder")]);
    expect(run.agent).toBe("support");
    expect(run.steps.slice(1).map((step) => [step.kind, step.agent])).toEqual([
      ["model", "planner"],
      ["other", "terminal"],
      ["model", "coder"],
    ]);
  });

  it.each([
    ["after a greeting", [assistant("Hello"), user("Q"), assistant("A"), user("Bye")], "Q", "A", 1],
    ["that nothing answered", [assistant("Hello"), user("Q")], "Q", null, 0],
    ["from a person to a team", [user("Q", "human"), assistant("Plan", "lead"), assistant("A", "coder")], "Q", "A", 0],
    [
      "between agents",
      [assistant("Q", "lead"), user("A", "coder"), user("exitcode: 0 (ok)", "shell"), user("TERMINATE", "coder")],
      "Q",
      "A",
      0,
    ],
  ])("finds the request %s", (_, messages, asked, answered, laterMessages) => {
    expect(excerptOf(imported(messages))).toMatchObject({ asked, answered, laterMessages });
  });

  it("takes a user's name in an ordinary chat for no agent", () => {
    expect(imported([user("Hi", "ana"), assistant("Hello")]).steps).toHaveLength(2);
  });

  it("is sent once and in order when it is long", () => {
    const long = Array.from({ length: 300 }, (_, n) => assistant(`${n} ${"x".repeat(2000)}`));
    const sizes = recordsOf(long).map(({ attributes }) => attributes.text("gen_ai.input.messages")?.length ?? 0);
    expect(Math.max(...sizes)).toBeLessThan(210_000);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(JSON.stringify(long).length + 10);
    expect(stepsOf(imported(long), "model").map((call) => call.output.text)).toEqual(
      long.map(({ content }) => content),
    );
  });
});

it.each([
  [{ messages: [] }, "id"],
  [{ id: "a", messages: "Hi" }, "messages"],
  [{ id: "a", messages: [{ content: "Hi" }] }, "messages.0.role"],
  [{ id: "a", messages: [], success: "yes" }, "success"],
  [{ id: "a", messages: [], started_at: "yesterday" }, "started_at"],
])("names the field that is wrong in %j", (line, path) => {
  expect(transcriptSchema.safeParse(line).error.issues.map((issue) => issue.path.join("."))).toEqual([path]);
});
