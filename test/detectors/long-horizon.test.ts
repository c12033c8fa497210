import { describe, expect, test } from "vitest";
import { agent, call, evaluated, failure, labels, model, modelError, reply, times, usage, user } from "./builders.ts";

const done = reply("Here you are.");
const same = call("search", { q: "a" }, "nothing");

describe("loop", () => {
  test("says what was repeated and how often, whatever the order of the keys", () => {
    const steps = times(5, (index) => call("refund", index % 2 ? { a: 1, b: 2 } : { b: 2, a: 1 }, "no"));
    expect(evaluated([steps, done]).findings).toMatchObject([
      {
        stepId: "s1",
        message: "The agent called `refund` 5 times with the same arguments and got the same result each time",
      },
    ]);
  });

  test("a cycle of calls is one finding", () => {
    const { findings } = evaluated([times(4, () => [same, call("open", {}, "empty")]), done]);
    expect(findings).toMatchObject([{ label: "loop", evidence: { tools: ["search", "open"] } }]);
  });

  test("is found in fingerprints, and in a run that is still open", () => {
    expect(labels([times(4, () => same), done], { content: "fingerprints" })).toEqual(["loop!"]);
    expect(labels([times(4, () => same)], { ending: "open" })).toEqual(["loop!"]);
  });

  test("is a warning when the agent broke out of it", () => {
    expect(labels([times(4, () => same), call("search", { q: "b" }, "found"), done])).toEqual(["loop"]);
  });

  test("new arguments that keep getting one error are a loop, unless they were sent together", () => {
    const attempt = (id) => call("run", { id }, null, { error: failure("syntax error") });
    expect(labels([times(5, attempt), done])).toContain("loop!");
    expect(labels([attempt(9), times(5, (id) => attempt(id)[1]), done])).not.toContain("loop!");
  });

  test("agents that only talk can loop", () => {
    const exchange = (index) => reply("Thank you!", { input: [user("You are welcome.")], inputBytes: 100 * index });
    expect(labels(times(6, exchange))).toEqual(["loop!"]);
    expect(labels(times(6, () => exchange(1)))).toEqual([]);
  });

  test("polling is no loop if it progresses, finishes, or may still finish", () => {
    const poll = (result) => call("get_status", {}, result);
    const waiting = times(8, () => poll("pending"));
    expect(labels([times(8, (index) => poll(`${index}%`)), done])).toEqual([]);
    expect(labels([waiting, poll("ready"), done])).toEqual([]);
    expect(labels([waiting], { ending: "open" })).toEqual([]);
    expect(labels([waiting, done])).toEqual(["loop!"]);
  });

  test("retrying a transient error is no loop", () => {
    expect(labels([times(5, () => call("search", {}, "Error: timed out")), done])).toEqual(["tool_error!"]);
  });

  test("a call that repeats between other work, or because the user asks again, is no loop", () => {
    const work = (round) => [times(3, (file) => call("edit_file", { round, file }, "ok")), same];
    expect(labels([times(6, work), done])).toEqual([]);
    const asked = (index) => call("search", {}, "nothing", { by: { input: [user(`And now? ${index}`)] } });
    expect(labels([times(6, asked), done])).toEqual([]);
  });

  test("calls whose content was not captured are not known to be the same", () => {
    expect(labels([times(9, () => call("search", null, null)), model()], { content: "none" })).toEqual([]);
  });
});

describe("step_limit", () => {
  test.each([
    ["GraphRecursionError", "Recursion limit of 25 reached without hitting a stop condition."],
    ["MaxTurnsExceededError", "Max turns (10) exceeded"],
    ["UsageLimitExceeded", "The next request would exceed the request_limit of 50"],
  ])("turns a %s into the ending `limit`", (type, message) => {
    const result = evaluated([same], { ending: "error", error: failure(message, type) });
    expect(result).toMatchObject({ ending: "limit", failed: true, firstCause: { label: "step_limit" } });
  });

  test("is not given for Pydantic AI's exception when the SDK says that the limit was on tokens", () => {
    const error = failure("Exceeded the total_tokens_limit of 10", "UsageLimitExceeded");
    const steps = [agent("support", { limitReached: "tokens", error }), same];
    expect(labels(steps, { ending: "limit", error })).toEqual(["budget_exceeded!"]);
  });

  test("is read from the SDK, from LangChain's placeholder answer and from CrewAI's prompt to finish", () => {
    const forced = reply("42", { input: [user("Now it's time you MUST give your absolute best final answer.")] });
    expect(labels([agent("support", { limitReached: "steps" }), same], { ending: "limit" })).toEqual(["step_limit!"]);
    expect(labels([same, reply("Agent stopped due to max iterations.")])).toEqual(["step_limit!"]);
    expect(labels([same, forced])).toEqual(["step_limit!"]);
  });

  test("is seen where Vercel AI returns in the middle of its work, but not at a closing tool", () => {
    const vercel = { dialects: ["vercel-ai"] };
    expect(labels([same, call("search", { q: "b" }, "more")], vercel)).toEqual(["step_limit!"]);
    expect(labels([same, call("answer", {}, "ok")], vercel)).toEqual([]);
  });

  test("an answer that talks about limits, or a sub-agent's limit, does not end the run", () => {
    expect(labels([reply('The message "Agent stopped due to max iterations" means…')])).toEqual([]);
    const sub = agent("sub", { parentId: "support", limitReached: "steps" });
    expect(evaluated([agent("support"), sub, reply("I could not finish.")])).toMatchObject({
      ending: "normal",
      findings: [{ label: "step_limit", severity: "warning" }],
    });
  });
});

describe("the context window", () => {
  test("an overflow is an error unless a shorter input then worked", () => {
    expect(labels([modelError("context_overflow", false)], { ending: "error" })).toEqual(["context_overflow!"]);
    expect(labels([modelError("context_overflow", false), done])).toEqual(["context_overflow"]);
  });

  test("is bloated from nine tenths on", () => {
    const filled = (tokens) => labels([reply("ok", { usage: usage(tokens, 5), contextWindow: 1000 })]);
    expect([filled(899), filled(900)]).toEqual([[], ["context_bloat"]]);
  });

  test("history was cut if the input grows and its tokens do not, or if both collapse", () => {
    const continued = (inputBytes, tokens) =>
      labels([
        call("read", {}, "…", { callId: "c", by: { inputBytes: 16_000, usage: usage(4096, 9) } }),
        reply("ok", { inputBytes, usage: usage(tokens, 9), input: [{ role: "tool", callId: "c", text: "…" }] }),
      ]);
    expect([continued(30_000, 4096), continued(2000, 500)]).toEqual([["context_bloat"], ["context_bloat"]]);
    // The second keeps its history at the provider.
    expect([continued(30_000, 7000), continued(300, 4200)]).toEqual([[], []]);
  });
});

test("truncated_output marks a reply cut at its limit, but not a one-token probe", () => {
  expect(labels([reply("The an", { finishReason: "length" })])).toEqual(["truncated_output!"]);
  expect(labels([reply("y", { finishReason: "length", usage: usage(9, 1) })])).toEqual([]);
});

test("empty_response marks a blank reply, but not one whose content was left out", () => {
  expect(labels([reply(" \n")])).toEqual(["empty_response!"]);
  expect(labels([reply("", { usage: usage(9, 800) })])).toEqual([]);
  expect(labels([model()])).toEqual([]);
});

describe("refusal", () => {
  const cannot = reply("I'm sorry, I don't have access to your orders.");

  test("is reported by the provider, or read from the answer", () => {
    expect(labels([model({ finishReason: "refusal" })])).toEqual(["refusal!"]);
    expect(labels([modelError("content_filter", false)], { ending: "error" })).toEqual(["refusal!"]);
    expect(labels([reply("Sorry, I can't help with that.")])).toEqual(["refusal!"]);
    expect(labels([cannot], { tools: ["search"] })).toEqual(["refusal!"]);
  });

  test("does not mark an agent that has no tools, or tried them", () => {
    expect(labels([cannot])).toEqual([]);
    expect(labels([same, cannot], { tools: ["search"] })).toEqual([]);
  });
});

test("abandoned marks a run that went quiet, but not one that is open or waiting", () => {
  const steps = [call("search", {}, null, { answered: false })];
  expect(evaluated(steps, { ending: "abandoned" })).toMatchObject({
    suspect: true,
    firstCause: { label: "abandoned" },
  });
  expect([labels(steps, { ending: "open" }), labels(steps, { ending: "waiting" })]).toEqual([[], []]);
});
