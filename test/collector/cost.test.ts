import { beforeAll, describe, expect, it } from "vitest";
import { Database } from "../../src/store/database.ts";
import { newDatabase, useCollector } from "../support/collector.ts";
import { agentSpan, chatSpan } from "../support/records.ts";

describe("a run with a flex call and a call that is only partly priced", () => {
  const address = newDatabase();
  const collector = useCollector({ address });
  const root = agentSpan({ ms: 1000 });
  const call = (after, attributes) =>
    chatSpan({
      traceId: root.traceId,
      parent: root.spanId,
      start: Number(root.startNs / 1_000_000n) + after,
      attributes,
    });
  const calls = [
    call(10, { "gen_ai.request.model": "gpt-5", "openai.response.service_tier": "flex" }),
    call(200, { "runlight.usage.hosted_tools": { web_search: 1, code_interpreter: 1 } }),
  ];
  const STEPS =
    "SELECT service_tier, cost_usd, cost_is_partial, detail FROM steps WHERE kind = 'model' ORDER BY position";
  const RIGHT = [
    { service_tier: "flex", cost_usd: 0.0001125, cost_is_partial: false, detail: "" },
    { service_tier: "", cost_usd: 0.01035, cost_is_partial: true, detail: '{"cost_leaves_out":["code_interpreter"]}' },
  ];
  const partsOfCalls = async () =>
    (await collector.get(`/api/v1/runs/${root.traceId}`)).steps.slice(1).map((step) => step.cost_parts);

  beforeAll(async () => {
    await collector.send([root, ...calls]);
    await collector.flush();
  });

  it("has a lower bound for its cost in every view, and only for the model concerned", async () => {
    expect(await collector.sql(STEPS)).toEqual(RIGHT);
    expect(await collector.sql("SELECT unpriced_calls, call_unpriced FROM runs_with_calls")).toEqual([
      { unpriced_calls: 1, call_unpriced: [0, 0, 1] },
    ]);
    expect(await collector.sql("SELECT model, unpriced_calls FROM runs_by_model ORDER BY model")).toEqual([
      { model: "gpt-4o", unpriced_calls: 1 },
      { model: "gpt-5", unpriced_calls: 0 },
    ]);
  });

  it("explains the cost in the API, and marks it in the terminal", async () => {
    expect((await partsOfCalls())[1].slice(2)).toEqual([
      { name: "web_search", unit: "uses", count: 1, rate: 10, usd: 0.01 },
      { name: "code_interpreter", unit: "uses", count: 1, rate: null, usd: null },
    ]);
    const { stdout } = await collector.cli("show", root.traceId);
    expect(stdout).toMatch(/gpt-5.*flex tier {2}\$.*\n.*gpt-4o.*at least \$0\.01/);
  });

  it("gets these figures from relabel if it was stored before tiers and tools were read", async () => {
    const database = new Database(address);
    const update = (change) => database.command(`ALTER TABLE ${change} WHERE 1`, {}, { mutations_sync: "1" });
    await update(`stored_runs UPDATE cost_usd = 0.000575, unpriced_calls = 0, \`step.cost_usd\` = [NULL, 0.000225, 0.00035],
      \`step.cost_is_partial\` = [false, false, false], \`step.service_tier\` = ['', '', '']`);
    await database.close();
    expect(await collector.sql(STEPS)).not.toEqual(RIGHT);
    expect(await partsOfCalls()).toEqual([null, null]);

    expect((await collector.cli("relabel", "--from", "2024-01-01")).code).toBe(0);
    expect(await collector.sql(STEPS)).toEqual(RIGHT);
    expect(await collector.sql("SELECT cost_usd, unpriced_calls FROM runs")).toEqual([
      { cost_usd: expect.closeTo(0.0104625, 9), unpriced_calls: 1 },
    ]);
  });
});
