import { beforeAll, expect, test } from "vitest";
import { QUERIES } from "../../../src/reports/queries/library.ts";
import { useCollector } from "../../support/collector.ts";
import { approval, check, looping, MINUTE, model, route, runOf, tool } from "../traffic.ts";

const collector = useCollector({ config: { policy: { tools: { forbidden: ["wipe"] } } } });
const run = (name, params = {}, zone = undefined) => collector.api(`/api/v1/queries/${name}`, { params, zone });
const ODD_NAME = "it's a \\ {limit:UInt32} `$agent`\n";

beforeAll(async () => {
  const invalid = { "runlight.tool.invalid_arguments": ["id"] };
  const refund = [approval("refund", "ops"), tool("refund", { effect: "write" })];
  await collector.send([
    ...runOf({ weight: 4, release: "v1", steps: [model({ usd: 0.5 }), ...refund, model({ usd: 0.5 }), check(false)] }),
    ...runOf({ release: "v1", user: "u1", steps: [model({ status: 503 })] }),
    ...runOf({ steps: [route(["gpt-4o"], "mini"), model({ name: "unlisted" })] }),
    ...runOf({ steps: [tool("find", { error: "bad id", attributes: invalid }), tool("wipe"), ...looping("find")] }),
    ...runOf({ agent: ODD_NAME, steps: [model({ name: "unlisted" }), check(false)] }),
    ...runOf({ source: "replay", error: "boom" }),
    ...runOf({ agent: "old", start: Date.parse("2025-03-01T12:30:00Z") }),
  ]);
  await collector.flush();
});

test("the API lists at least 15 queries with typed parameters", async () => {
  const { queries } = await collector.get("/api/v1/queries");
  expect(queries.length).toBeGreaterThanOrEqual(15);
  expect(queries[0].parameters).toContainEqual(expect.objectContaining({ name: "from", type: "time", default: "24h" }));
});

test.each(QUERIES)("$name finds rows, and the SQL that it shows finds the same", async ({ name, parameters }) => {
  const needed = parameters.filter((parameter) => parameter.default === null).map((parameter) => parameter.name);
  const { rows, sql } = await run(
    name,
    Object.fromEntries(needed.map((key) => [key, { user: "u1", text: "BAD" }[key]])),
  );
  expect(rows.length).toBeGreaterThan(0);
  expect(await collector.sql(sql)).toEqual(rows);
});

test("a result that fills its limit warns that there may be more", async () => {
  expect((await run("first-causes", { limit: 2 })).warnings).toEqual([expect.stringContaining("limit of 2")]);
  expect((await run("first-causes")).warnings).toBeUndefined();
});

test("sampled runs count by their weight, an unknown cost stays unknown, and replays are left out", async () => {
  const { rows } = await run("wasted-cost");
  expect(rows[0]).toMatchObject({ first_cause: "false_success", runs: 4, known_cost_usd: 4 });
  expect(rows.find((row) => row.agent === ODD_NAME)).toMatchObject({ known_cost_usd: null, calls_without_a_price: 1 });
  expect(rows.map((row) => row.first_cause)).not.toContain("unexplained_failure");
});

test("a value stays a value, in the SQL that is shown too", async () => {
  const { rows, sql } = await run("blind-spots", { agent: ODD_NAME });
  expect(rows.map((row) => row.agent)).toEqual([ODD_NAME]);
  expect(await collector.sql(sql)).toEqual(rows);
});

test("a time without a zone is read in the zone that is given", async () => {
  const hour = { from: "2025-03-01 13:00", to: "2025-03-01 14:00" };
  const paris = await run("blind-spots", hour, "Europe/Paris");
  expect(paris).toMatchObject({ from: "2025-03-01T12:00:00.000Z", zone: "Europe/Paris", rows: [{ agent: "old" }] });
  expect((await run("blind-spots", hour)).rows).toEqual([]);
  expect((await run("blind-spots", { from: Date.now() - MINUTE })).rows).toEqual([]);
});

test.each([
  ["nope", {}, "no query is named nope; there are failure-rate"],
  ["loops", { agnet: "x" }, "loops has no parameter agnet; it takes from"],
  ["user-runs", {}, "user-runs needs the parameter user"],
  ["loops", { limit: "ten" }, "limit must be a whole number"],
  ["loops", { from: "soon" }, "is not a time"],
])("%s with %j is refused with the cause", async (name, params, message) => {
  await expect(run(name, params)).rejects.toThrow(new RegExp(`^400: .*${message}`));
});

test("the query command lists the library, and states the zone of its times", async () => {
  const [listed, result] = await Promise.all([
    collector.cli("query"),
    collector.cli("query", "changes", "--from", "2h", "--zone", "Asia/Kolkata"),
  ]);
  expect(listed.stdout).toContain("provider-errors");
  expect(result.stdout).toMatch(/Times are in Asia\/Kolkata[\s\S]*support +model +gpt-4o +\d{4}-\d\d-\d\d \d\d:/);
});

test("a query refuses a source that does not exist, rather than finding no rows", async () => {
  await expect(collector.api("/api/v1/queries/loops", { params: { source: "prod" } })).rejects.toThrow(
    /400.*source must be one of live/,
  );
});
