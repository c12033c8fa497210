import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { start } from "../../sdk/support/app.ts";
import { runlight, scratch, useCollector } from "../../support/collector.ts";
import { startProvider } from "../../support/provider.ts";

const AGENT = [process.execPath, fileURLToPath(new URL("agent.mjs", import.meta.url))];
const collector = useCollector();
const folder = scratch();
const file = join(folder, "run.jsonl");
let provider;
let runId;
let ledgers = 0;

function script({ results, attempt }) {
  if (results === 0 && attempt === 1) return { status: 503, body: { error: { message: "Overloaded" } } };
  if (results === 0) return { calls: [{ name: "lookup", args: { orderId: "A-17" } }] };
  if (results === 1) return { calls: [{ name: "refund", args: { orderId: "A-17", dollars: 40 } }] };
  return { text: "Refunded." };
}

/** `done` is what the agent's tools and approver really did. */
async function withLedger(work) {
  const LEDGER = join(folder, `ledger-${ledgers++}`);
  writeFileSync(LEDGER, "");
  const result = await work({ LEDGER, PROVIDER: provider.url });
  return { ...result, done: readFileSync(LEDGER, "utf8").split("\n").filter(Boolean) };
}

const replay = (words, env = {}, command = AGENT) =>
  withLedger((own) => runlight(["replay", ...words, "--", ...command], { env: { ...own, ...env } }));

beforeAll(async () => {
  provider = await startProvider(script);
  const recorded = await withLedger(
    (env) => start(AGENT[0], [AGENT[1]], { env: { ...env, RUNLIGHT_URL: collector.url } }).ended,
  );
  expect(recorded.stderr).toContain("Refunded 40 cents");
  expect(recorded.done).toEqual(["lookup", "approval", "refund"]);
  await collector.flush();
  [{ run_id: runId }] = await collector.sql("SELECT run_id FROM runs");
  expect(await collector.cli("export", runId.slice(0, 12), "--out", file)).toMatchObject({ code: 0 });
  await provider.stop();
});
afterAll(() => provider.stop().catch(() => {}));

test.concurrent("a failed run replays to the same failure with the provider off, and no tool or approver runs", async () => {
  const { code, stdout, stderr, done } = await replay([runId], { RUNLIGHT_URL: collector.url });
  expect(stdout).toContain("The replay matched the recording: 9 steps.");
  expect(stderr).toContain("Refunded 40 cents");
  expect({ code, done }).toEqual({ code: 0, done: [] });

  await collector.flush();
  const [live, replayed] = await collector.sql(
    "SELECT source, ending, verdict, labels, model_calls, tool_calls, input_tokens FROM runs ORDER BY started_at",
  );
  expect(live).toMatchObject({ source: "live", ending: "error", verdict: "fail" });
  expect(replayed).toEqual({ ...live, source: "replay" });
});

test.concurrent("the fixed agent diverges at the refund, from a file with no collector, though it catches errors", async () => {
  const { code, stdout, done } = await replay([file, "--json"], { VARIANT: "fixed" });
  expect(JSON.parse(stdout)).toMatchObject({
    result: "diverged",
    matched: 5,
    divergence: { step: 6, title: "tool refund", path: "arguments.cents", expected: "40", actual: "4000" },
  });
  expect({ code, done }).toEqual({ code: 1, done: [] });
});

test.concurrent("an agent that no longer wraps a tool is stopped before it gets the reply that asks for it", async () => {
  const { code, stderr, done } = await replay([file], { VARIANT: "unwrapped" });
  expect(stderr).toContain('the tool "refund", which is not wrapped');
  expect({ code, done }).toEqual({ code: 2, done: [] });
});

test("with a live model the provider is asked, and the tools stay recorded", async () => {
  provider = await startProvider(script);
  const { code, stdout, done } = await replay([file, "--live-model"]);
  expect(stdout).toContain("The replay matched the recording: 4 steps, with a live model.");
  expect({ code, done, asked: provider.requests.length }).toEqual({ code: 0, done: [], asked: 4 });
});

test("a command without the SDK is stopped before its model call leaves, and is never called the same", async () => {
  const before = provider.requests.length;
  const call = 'fetch(process.env.PROVIDER + "/v1/chat/completions", { method: "POST", body: "{}" })';
  const [calling, idle] = await Promise.all(
    [call, ""].map((code) => replay([file], {}, [process.execPath, "-e", code])),
  );
  expect(calling).toMatchObject({ code: 2, stderr: expect.stringContaining("without the SDK") });
  expect(provider.requests).toHaveLength(before);
  expect(idle).toMatchObject({ code: 2, stderr: expect.stringContaining("without loading @runlight/sdk") });
});

test.concurrent("an SDK that is in a replay but has no player does not let the agent start", async () => {
  const alone = (env) =>
    start(AGENT[0], [AGENT[1]], { env: { ...env, RUNLIGHT_REPLAY: folder, RUNLIGHT_URL: collector.url } }).ended;
  expect(await withLedger(alone)).toMatchObject({ code: 1, done: [], stderr: expect.stringContaining("no player") });
});

test.concurrent("an exported run is imported as the same run", async () => {
  const row = () =>
    collector.sql("SELECT failed, labels, model_calls FROM runs WHERE run_id = {runId:String}", { runId });
  const before = await row();
  await collector.api("/api/v1/delete", { run: runId });
  expect(await row()).toEqual([]);
  expect(await collector.cli("import", file)).toMatchObject({ code: 0 });
  expect(await row()).toEqual(before);
});
