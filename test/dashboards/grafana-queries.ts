/** Tests of the committed Grafana dashboards. They run from `panels.test.ts`, to share its collector and scenario. */
import { expect, test } from "vitest";
import { insertAlertEvents } from "../../src/store/alert-events.ts";
import { Database } from "../../src/store/database.ts";
import { dashboardOf, grafanaPage, rowsOf } from "./grafana-page.ts";
import { AWKWARD, FROM, IDS, TO } from "./scenario.ts";

export function testGrafanaQueries(collector) {
  const page = (uid, values) => grafanaPage(collector, uid, values);

  test("three clicks lead from the overview to the failing step", async () => {
    const blames = await page("runlight-overview").panel("Failures by blame");
    const list = await blames.click(blames.rows.find(({ name }) => name === "provider")).panel("Runs");
    expect(list.rows.map((row) => row.run_id)).toEqual([IDS.exhausted]);

    const run = list.click(list.rows[0]);
    expect((await run.panel("Run")).rows).toMatchObject([{ ending: "error", blame: "provider" }]);
    expect((await run.panel("Findings")).rows[0]).toMatchObject({ position: 3, label: "capacity_error" });
    const [agent, route, call] = (await run.panel("Steps")).rows;
    expect([route.parentSpanID, call.parentSpanID]).toEqual([agent.spanID, route.spanID]);
    expect(call).toMatchObject({ operationName: "3. model alpha", duration: 500, statusCode: 2 });
    expect(call.tags).toContainEqual({ key: "error_class", value: "overloaded" });
  });

  test("a hidden column is not drawn", async () => {
    const { rows } = await page("runlight-overview").panel("Runs by result");
    expect(rows[0]).toHaveProperty("Failed");
    expect(rows[0]).not.toHaveProperty("Succeeded");
  });

  test("the list of problems has the API's figures, and each row leads to exactly its runs", async () => {
    const list = await page("runlight-problems", { source: ["live"], status: ["open"] }).panel("Problems");
    const { problems } = await collector.get(`/api/v1/problems?from=${FROM}&to=${TO}&source=live`);
    expect(problems.length).toBeGreaterThan(2);
    expect(list.rows).toHaveLength(problems.length);
    for (const { problem_id, title, runs, failed_runs, users } of problems) {
      const row = list.rows.find((each) => each.problem_id === problem_id);
      expect(row).toMatchObject({ title, run_count: runs, failed_runs, users });
      expect((await list.click(row).panel("Runs")).rows).toHaveLength(runs);
    }
    expect((await page("runlight-problems", { status: ["resolved"] }).panel("Problems")).rows).toEqual([]);
  });

  test("a name with a quote and a backslash is offered, chosen and linked by its key", async () => {
    const variable = dashboardOf("runlight-overview").templating.list.find(({ name }) => name === "agent");
    const options = await rowsOf(collector, variable.query, {});
    expect(options).toEqual([
      { value: `~${Buffer.from(AWKWARD).toString("hex").toUpperCase()}`, label: AWKWARD },
      { value: "support", label: "support" },
    ]);
    const agents = await page("runlight-overview", { agent: [options[0].value] }).panel(
      "Agents against their objectives",
    );
    expect(agents.rows).toMatchObject([{ agent: AWKWARD, runs: 3 }]);
    expect((await agents.click(agents.rows[0]).panel("Runs")).rows).toHaveLength(3);
  });

  test("pages are shaded from their start to their end, for the chosen agents, with names as text", async () => {
    const alert = (agent, startedAt, endedAt, severity = "page") => {
      const labels = { severity, ...(agent && { agent }) };
      const event = { alert: "slow", fingerprint: agent + severity, labels, value: null, startedAt };
      const firing = { ...event, state: "firing", at: startedAt };
      return endedAt ? [firing, { ...event, state: "resolved", at: endedAt }] : [firing];
    };
    await insertAlertEvents(new Database(collector.address), [
      ...alert("support", FROM - 9000, FROM - 8000),
      ...alert("support", FROM - 1000, FROM + 1000),
      ...alert("support", FROM + 2000, FROM + 3000, "ticket"),
      ...alert("<b>", FROM + 4000, TO + 1000),
      ...alert("", FROM + 5000),
    ]);
    const { target } = dashboardOf("runlight-overview").annotations.list.find(({ name }) => name === "Pages");
    const regions = async (values) =>
      (await rowsOf(collector, target, values)).map(({ time, timeEnd, text }) => [
        Date.parse(time),
        Date.parse(timeEnd),
        text,
      ]);
    const [ofAll, ofSupport] = [
      [FROM + 5000, TO, "slow"],
      [FROM - 1000, FROM + 1000, "support: slow"],
    ];
    expect(await regions({})).toEqual([ofAll, [FROM + 4000, TO + 1000, "&lt;b&gt;: slow"], ofSupport]);
    expect(await regions({ agent: ["support"] })).toEqual([ofAll, ofSupport]);
  });

  test("a link to a model passes a value that the model filter offers", async () => {
    const variable = dashboardOf("runlight-runs").templating.list.find(({ name }) => name === "model");
    const offered = (await rowsOf(collector, variable.query, {})).map(({ value }) => value);
    expect(offered).toEqual(expect.arrayContaining(["alpha", "alpha-1"]));
  });

  test.each([
    [{ tool: ["search"] }, [IDS.broken]],
    [{ provider: ["bolt"], error_class: ["rate_limit"] }, [IDS.saved]],
    [{ failed: ["suspect"], model: ["beta"] }, [IDS.injected]],
    [{ label: ["wrong_value"], verdict: ["fail"], ending: ["normal"], cluster: ["outcome"] }, [IDS.wrong]],
    [{ where: ["tenant.id=nobody", `~${Buffer.from(`tenant.id=${AWKWARD}`).toString("hex")}`] }, [IDS.exhausted]],
    [{ with_step: ["kind=tool,outcome=error"] }, [IDS.broken]],
    [{ with_step: ["knid=tool"] }, []],
    [{ q: ["CCCCCCCCCCCC"] }, [IDS.exhausted]],
  ])("the list of runs is narrowed by %j", async (values, ids) => {
    expect((await page("runlight-runs", values).panel("Runs")).rows.map((row) => row.run_id)).toEqual(ids);
  });

  test.each(["agent", "model", "attributes.missing"])(
    "the breakdown by %s agrees with the API, and links to its runs",
    async (by) => {
      const { rows, click } = await page("runlight-breakdown", { by: [by], source: ["live"] }).panel(
        "Figures by group",
      );
      const { groups } = await collector.get(`/api/v1/breakdown?by=${by}&source=live&from=${FROM}&to=${TO}`);
      const near = (value) => (value === null ? null : expect.closeTo(value, 9));
      expect(rows).toMatchObject(
        groups.map((group) => ({
          group_name: group.value,
          run_count: group.runs,
          failure_rate: near(group.failure_rate),
          p95_ms: group.p95_ms,
          cache_hits: near(group.cache_hit_rate),
          cost: near(group.cost_usd),
        })),
      );
      expect((await click(rows[0]).panel("Runs")).rows).toHaveLength(groups[0].stored_runs);
    },
  );

  test.each(["agent", "model"])("the breakdown by %s counts only the calls to a chosen model", async (by) => {
    const { rows } = await page("runlight-breakdown", { by: [by], model: ["alpha"], source: ["live"] }).panel(
      "Figures by group",
    );
    const { groups, total } = await collector.get(
      `/api/v1/breakdown?by=${by}&model=alpha&source=live&from=${FROM}&to=${TO}`,
    );
    expect(total).toMatchObject({ runs: 7, input_tokens: 5000, cost_usd: expect.closeTo(0.12, 9) });
    expect(rows.map((row) => [row.group_name, row.run_count, row.input])).toEqual(
      groups.map((group) => [group.value, group.runs, group.input_tokens]),
    );
  });

  test("the list of runs says how many runs its sampled ones stand for", async () => {
    const { rows } = await page("runlight-runs").panel("Stored runs that match");
    expect(rows).toEqual([{ value: 11, note: expect.stringContaining("about 14 runs") }]);
  });

  test("a run's conversation shows each message once", async () => {
    const { rows } = await page("runlight-run", { run: [IDS.injected] }).panel("Messages");
    expect(rows.map(({ role, text, calls }) => `${role}: ${(text || calls).slice(0, 10)}`)).toEqual([
      "user: When does ",
      "assistant: fetch_page",
      "tool: Opening ho",
      "assistant: send_email",
      "tool: sent",
      "assistant: At 9.",
    ]);
  });
}
