import { describe, expect, test } from "vitest";
import { agent, call, failure, labels, reply, times } from "./builders.ts";

const done = reply("Here you are.");
const handoff = (from, to) => call(`transfer_to_${to}`, {}, "ok", { agent: from });

describe("handoff_loop", () => {
  test("marks agents that pass the task round and do nothing", () => {
    expect(labels([times(3, () => [handoff("sales", "billing"), handoff("billing", "sales")])])).toEqual([
      "handoff_loop!",
    ]);
  });

  test("marks agents that take turns saying the same, with no handoff tool", () => {
    const round = () => [reply("Over to you.", { agent: "a" }), reply("No, to you.", { agent: "b" })];
    expect(labels(times(4, round))).toEqual(["handoff_loop!"]);
  });

  test("does not mark a supervisor whose worker makes progress, and a writer with a critic", () => {
    const work = (page) => [
      handoff("boss", "clerk"),
      call("read", { page }, "text", { agent: "clerk" }),
      handoff("clerk", "boss"),
    ];
    const review = (n) => [reply(`Draft ${n}`, { agent: "writer" }), reply("Again.", { agent: "critic" })];
    expect([labels([times(6, work), done]), labels(times(6, review))]).toEqual([[], []]);
  });
});

describe("duplicate_work", () => {
  const reads = (by, count) => times(count, (page) => call("search", { page }, `page ${page}`, { agent: by }));

  test("marks one write made by two agents, and several shared reads", () => {
    const refund = (by) => call("refund", { order: 1 }, "ok", { agent: by });
    expect(labels([refund("a"), refund("b"), done])).toEqual(["duplicate_work!"]);
    expect(labels([reads("a", 3), reads("b", 3), done])).toEqual(["duplicate_work"]);
  });

  test("does not mark a shared look-up, and a write that takes over from a failed one", () => {
    expect(labels([reads("a", 1), reads("b", 1), done])).toEqual([]);
    const steps = [
      call("refund", {}, "Error: timed out", { agent: "a" }),
      call("refund", {}, "ok", { agent: "b" }),
      done,
    ];
    expect(labels(steps)).toEqual(["tool_error"]);
  });
});

describe("ignored_subagent_failure", () => {
  const failed = [agent("support"), agent("research", { parentId: "support", error: failure("boom") })];

  test("marks an answer that hides a sub-agent's failure", () => {
    expect(labels([failed, done])).toEqual(["ignored_subagent_failure!"]);
  });

  test("does not mark a run that tried again, reported the failure, or is still going", () => {
    expect(labels([failed, agent("research", { id: "again", parentId: "support" }), done])).toEqual([]);
    expect(labels([failed, reply("I could not finish the research.")])).toEqual([]);
    expect(labels([failed, done], { ending: "open" })).toEqual([]);
  });
});
