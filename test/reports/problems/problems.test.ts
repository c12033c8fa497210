/** One collector serves all these cases. Each has a tool of its own, and so problems of its own. */
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { problemDocument } from "../../../src/reports/problems/problem-document.ts";
import { Database } from "../../../src/store/database.ts";
import { ProblemRollup } from "../../../src/store/problem-rollup.ts";
import { EXPIRING } from "../../../src/store/retention.ts";
import { useCollector } from "../../support/collector.ts";
import { MINUTE, model, runOf, tool } from "../traffic.ts";

const HOUR = 60 * MINUTE;
const collector = useCollector();
let database;
beforeAll(() => {
  database = new Database(collector.address);
});
afterAll(() => database.close());

const ago = (ms) => Date.now() - ms;
const failing = (name, { message = `row ${Math.ceil(Math.random() * 1e6)} is locked`, ...run } = {}) =>
  runOf({ steps: [model({ usd: 0.25 }), tool(name, { error: message })], error: "gave up", ...run });
const recovering = (name, run) =>
  runOf({ steps: [tool(name, { error: "row 7 is locked" }), tool(name), model({ usd: 0.25 })], ...run });
const store = (...runs) => collector.send(runs.flat()).then(() => collector.flush());
const rowOf = async (name, columns = "*") =>
  (
    await collector.sql(`SELECT ${columns} FROM problems WHERE startsWith(title, {name:String})`, { name: `${name}:` })
  )[0];
const listed = (query) => collector.get(`/api/v1/problems?${new URLSearchParams(query)}`);
const patch = (path, body) =>
  collector.request(`/api/v1/problems${path}`, {
    method: "PATCH",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
/** Moves every hour into the rollup, as happens by itself ten minutes after an hour's last change. */
const rollUp = () => new ProblemRollup(database).update(0);
const mutate = (change) => database.command(`ALTER TABLE stored_runs ${change}`, {}, { mutations_sync: "2" });

describe("the view problems", () => {
  const FIGURES = "title, runs, failed_runs, users, cost_usd, first_release, agents";
  /** The figures must be the same whether they come from the runs or from the rollup. */
  async function expectFigures(name, expected) {
    const fromRuns = await rowOf(name, FIGURES);
    expect(fromRuns).toMatchObject(expected);
    await rollUp();
    expect(await rowOf(name, FIGURES)).toEqual(fromRuns);
  }

  it("counts each run once through a retry, a late span that moves its hour, a relabel and an erasure", async () => {
    const twice = [tool("ledger", { error: "row 1 is locked" }), tool("ledger", { error: "row 2 is locked" })];
    const first = runOf({
      steps: [model({ usd: 0.25 }), ...twice],
      error: "no",
      start: ago(5 * HOUR),
      user: "ann",
      release: "9",
    });
    const [lateRoot, ...lateSteps] = failing("ledger", {
      start: ago(4 * HOUR),
      ms: 6 * HOUR,
      user: "bob",
      release: "10",
    });
    await store(first, lateSteps, recovering("ledger", { user: "bob", release: "10", agent: "billing" }));
    const whole = { title: "ledger: row <id> is locked", runs: 3, users: 2, cost_usd: 0.75, first_release: "9" };
    await expectFigures("ledger", { runs: 3, users: 2 });

    await store(first, [lateRoot]);
    await expectFigures("ledger", { ...whole, failed_runs: 2, agents: ["billing", "support"] });
    await collector.api("/api/v1/relabel", { from: "1d" });
    await expectFigures("ledger", whole);

    await collector.api("/api/v1/delete", { user: "ann" });
    const hashes = "SELECT 1 FROM problem_hours WHERE has(arrayFlatten(problem.user_hashes), cityHash64('ann'))";
    expect(await database.rows(hashes)).toEqual([]);
    await expectFigures("ledger", { runs: 2, failed_runs: 1, users: 1, first_release: "10" });
    await collector.api("/api/v1/delete", { user: "bob" });
    expect(await rowOf("ledger")).toBeUndefined();
  });

  it("drops what a title quotes with the content, and the problem with its runs", async () => {
    await store(failing("vault", { message: "the diary is private", start: ago(30 * HOUR) }));
    await expectFigures("vault", { title: "vault: the diary is private", users: null });
    const { problem_id } = await rowOf("vault");
    const ofProblem = `WHERE has(problem_ids, '${problem_id}')`;

    const emptied = Object.keys(EXPIRING.stored_runs.content).map((column) => `${column} = []`);
    await mutate(`UPDATE ${emptied} ${ofProblem}`);
    const detail = await collector.get(`/api/v1/problems/${problem_id}`);
    expect(detail).toMatchObject({
      problem: { title: "vault: failed" },
      in_range: { runs: 1 },
      examples: [{ message: "" }],
    });
    expect(JSON.stringify([detail, await listed({ from: "2d" })])).not.toContain("diary");

    await mutate(`DELETE ${ofProblem}`);
    expect(await rowOf("vault")).toBeDefined();
    await new ProblemRollup(database).audit();
    expect(await rowOf("vault")).toBeUndefined();
  });

  it("opens runs that were stored without problems, says so, and gives them problems on relabel", async () => {
    await store(failing("archive", { agent: "old" }));
    const columns = ["ids", "labels", "blames", "names", "titles", "groupings"].map((name) => `problem_${name} = []`);
    await mutate(`UPDATE ${columns}, finding_problem_ids = [] WHERE agent = 'old'`);
    expect(await listed({ agent: "old" })).toMatchObject({ problems: [], ungrouped_runs: 1 });
    const [{ run_id }] = (await collector.get("/api/v1/runs?agent=old")).runs;
    expect(await collector.get(`/api/v1/runs/${run_id}`)).toMatchObject({
      run: { problem_id: "", problems: [] },
      findings: [{ label: "tool_error", problem_id: "", problem_title: "" }],
    });
    await collector.api("/api/v1/relabel", { from: "10m" });
    expect(await listed({ agent: "old" })).toMatchObject({ problems: [{ runs: 1 }], ungrouped_runs: 0 });
  });
});

describe("a problem's status", () => {
  it("regresses only for a live run that started after it was resolved, and keeps its history", async () => {
    await store(failing("index"));
    const { problem_id } = await rowOf("index");
    const status = async () => (await rowOf("index")).status;
    const reply = await patch(`/${problem_id.slice(0, 8)}`, { status: "resolved", comment: "Rebuilt it" });
    expect(await reply.json()).toMatchObject({ problem_id, status: "resolved", status_changed_by: "anonymous" });

    const start = Date.now() + 1;
    await store(failing("index"), failing("index", { start, source: "trial" }));
    expect(await status()).toBe("resolved");
    await store(failing("index", { start }));
    await patch(`/${problem_id}`, { comment: "It is back" });
    await rollUp();
    expect(await status()).toBe("regressed");
    expect((await listed({})).problems[0]).toMatchObject({ problem_id, status: "regressed" });

    await patch("", { ids: [problem_id], status: "ignored" });
    expect((await listed({})).problems.at(-1)).toMatchObject({ problem_id, status: "ignored" });
    expect((await listed({ status: "ignored" })).total).toBe(1);
    expect((await collector.get(`/api/v1/problems/${problem_id}`)).history).toMatchObject([
      { status: "ignored", comment: "" },
      { status: null, comment: "It is back" },
      { status: "resolved", comment: "Rebuilt it", by: "anonymous" },
    ]);
  });

  it("refuses an unknown problem, an empty change and a status that a person cannot set", async () => {
    await store(failing("queue"));
    const { problem_id } = await rowOf("queue");
    expect((await patch("", { ids: [problem_id, "0123456789abcdef"], status: "resolved" })).status).toBe(404);
    for (const body of [{}, { comment: " " }, { status: "regressed" }])
      expect((await patch(`/${problem_id}`, body)).status).toBe(400);
    expect((await rowOf("queue")).status).toBe("open");
  });
});

describe("the problems of one agent's day", () => {
  const agent = "shop";
  const many = (count, build) => Array.from({ length: count }, (_, index) => build(index)).flat();
  const resource = (index, region) => ({ "cloud.region": region, plan: index % 2 ? "free" : "paid" });
  const stack = "Deadlock: ```\n    at post (/app/ledger.js:1:1)";
  const thrown = { "exception.type": "Deadlock", "exception.message": "```", "exception.stacktrace": stack };
  const titles = async (query) => (await listed({ agent, ...query })).problems.map(({ title }) => title.split(":")[0]);

  beforeAll(() =>
    store(
      many(92, (i) => runOf({ agent, start: ago((i / 4 + 0.1) * HOUR), resource: resource(i, i % 8 ? "us" : "eu") })),
      many(26, (i) => failing("steady", { agent, start: ago((i + 0.5) * HOUR), resource: resource(i, "us") })),
      failing("rising", { agent, start: ago(40 * HOUR) }),
      many(20, (i) => failing("rising", { agent, user: `user-${i % 3}`, resource: resource(i, "eu") })),
      runOf({ agent, steps: [tool("fresh", { error: "```", attributes: thrown })], error: "gave up" }),
      recovering("harmless", { agent }),
    ),
  );

  it("are listed with new and rising ones first, and recovered ones only on request", async () => {
    const { problems, traffic } = await listed({ agent });
    expect(problems).toMatchObject([
      { title: "fresh: Deadlock in post", is_new: true, is_rising: false },
      { is_new: false, is_rising: true, runs: 20, users: 3, cost_usd: 5, trend: [...Array(23).fill(0), 20] },
      { is_new: false, is_rising: false, runs: 24, trend: Array(24).fill(1) },
    ]);
    expect(traffic.reduce((sum, runs) => sum + runs)).toBe(92 + 24 + 20 + 2);
    expect(await titles({ all: true, sort: "runs", offset: 1, limit: 1 })).toEqual(["rising"]);
    expect(await titles({ all: true })).toContain("harmless");
    expect(await titles({ where: "cloud.region=eu" })).toEqual(["rising"]);
    for (const { problem_id: problem, runs } of problems)
      expect((await collector.get(`/api/v1/runs?${new URLSearchParams({ agent, problem })}`)).total).toBe(runs);
  });

  it("show what sets their runs apart, and nothing where only chance differs", async () => {
    const detail = async (name) => collector.get(`/api/v1/problems/${(await rowOf(name)).problem_id}`);
    const rising = await detail("rising");
    expect(rising).toMatchObject({
      problem: { runs: 21 },
      in_range: { runs: 20 },
      is_rising: true,
      template: "row <id> is locked",
      healthy_runs: 93,
      contrasts: [{ key: "cloud.region", value: "eu", runs: 20, share: 1, healthy_runs: 12 }],
    });
    expect(rising.components).toContainEqual({ name: "tool", value: "rising" });
    expect(rising.distributions).toContainEqual(expect.objectContaining({ key: "plan", distinct: 2 }));
    expect(rising.examples).toHaveLength(5);
    expect(rising.markdown).toContain("| `cloud.region` | `eu` | 100.0% | 12.9% |");
    expect(rising.markdown).not.toContain("user-");
    const cause = { kind: "attribute", subject: "user.id=user-1" };
    const diagnosis = { cause, candidates: [], ruled_out: [{ ...cause, explanation: "", control: null }] };
    const partlyPriced = { ...rising.in_range, cost_usd: 2, unpriced_runs: 1 };
    const contrasts = ["user.email", "userId", "enduser.full_name"].map((key) => ({
      ...rising.contrasts[0],
      ...{ kind: "attribute", key, value: "user-1" },
    }));
    const ticket = JSON.stringify(problemDocument({ ...rising, in_range: partlyPriced, diagnosis, contrasts }, "UTC"));
    expect(ticket).not.toContain("user-");
    expect(ticket).toContain("at least $2.00 spent");
    expect((await detail("steady")).contrasts).toEqual([]);

    const fresh = await detail("fresh");
    expect(fresh.exception).toEqual({ type: "Deadlock", message: "```", stack });
    expect(fresh.markdown).toContain("\n    Deadlock: ```\n        at post");
  });

  it("can be listed, shown and resolved with runlight problems", async () => {
    const { problem_id } = await rowOf("rising", "problem_id");
    const [listing, shown, resolved] = await Promise.all([
      collector.cli("problems", "--agent", agent),
      collector.cli("problems", "show", problem_id.slice(0, 6)),
      collector.cli("problems", "resolve", (await rowOf("steady")).problem_id, "-m", "Fixed", "--json"),
    ]);
    expect(listing.stdout).toMatch(/\w{16} +RISING +·{11}█ +20 +20 +3 +\$5.00 .* rising: row <id> is locked\n/);
    expect(shown.stdout).toMatch(/^rising: row <id> is locked\n.*cloud.region +eu +100.0% +12.9%.*Grouped by/s);
    expect(JSON.parse(resolved.stdout).problems).toMatchObject([{ status: "resolved" }]);
  });
});
