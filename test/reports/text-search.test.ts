import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readAll } from "node:stream/consumers";
import fc from "fast-check";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { PROGRESS_TYPE } from "../../src/input/progress-lines.ts";
import { searchRuns } from "../../src/reports/text-search.ts";
import { RUN_ORDERS, runFilterSchema } from "../../src/runs/run-filter.ts";
import { phrasePattern } from "../../src/search/phrase.ts";
import { Database } from "../../src/store/database.ts";
import { BIN, cleanEnv, useCollector } from "../support/collector.ts";
import { agentSpan, chatSpan, newTraceId, span } from "../support/records.ts";
import { assistant, system, user } from "../support/trace-builder.ts";

const HOUR = 3_600_000;
const NOW = Date.now();
const SECRET = `sk-ant-api03-${"aB3dE6gH9j".repeat(9)}`;

function run(id, { said, replied, result, hoursAgo = 1, ms = 900, traceId = newTraceId(), ...root }) {
  const start = NOW - hoursAgo * HOUR;
  const top = agentSpan({ traceId, start, ms, ...root, attributes: { "runlight.run.id": id, ...root.attributes } });
  const below = { traceId, parent: top.spanId };
  const messages = {
    "gen_ai.input.messages": said && [system("Follow the house rules"), user(said)],
    "gen_ai.output.messages": replied && [assistant(replied)],
  };
  const tool = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup" };
  return [
    top,
    chatSpan({ ...below, start, attributes: messages }),
    ...(result
      ? [span({ ...below, start: start + 200, attributes: { ...tool, "gen_ai.tool.call.result": result } })]
      : []),
  ];
}

const batch = newTraceId();
const RUNS = [
  run("promise", {
    said: "Hello",
    replied: `${"Well. ".repeat(30)}I Promised\n a refund, didn’t I?${" Yes.".repeat(30)}`,
  }),
  run("order", {
    traceId: batch,
    result: String.raw`{"id":"A-30958","note":"{\"text\":\"\\u8fd4\\u91d1 \\ud83d\\ude00 \\\"now\\\"\"}"}`,
  }),
  run("neighbour", {
    traceId: batch,
    said: "Is 50% off (really) [true]?",
    replied: String.raw`See C:\temp\new_file.txt`,
  }),
  run("europe", { said: "Θέλω επιστροφή χρημάτων, κύριος", replied: "ВОЗВРАТ средств, Straße, İstanbul, cafe\u0301" }),
  run("secret", { said: `My key is ${SECRET}` }),
  run("bare", { agent: "silent" }),
  ...[2, 3, 4, 5, 6].map((hoursAgo) =>
    run(`parcel-${hoursAgo}`, {
      ...{ said: "My parcel is late", hoursAgo, ms: 1000 * (hoursAgo % 3) + 500, agent: "shipping" },
      error: hoursAgo % 2 ? "gave up" : undefined,
    }),
  ),
].flat();

const collector = useCollector();
const search = (text, filter = {}) => collector.get(`/api/v1/runs?${new URLSearchParams({ text, ...filter })}`);
const idsOf = ({ runs }) => runs.map((each) => each.run_id);

beforeAll(async () => {
  await collector.send(RUNS);
  await collector.flush();
});

it.each([
  ["PROMISED A REFUND", "promise"],
  ["refund, didn't", "promise"],
  ["a-30958", "order"],
  ['返金 😀 "now"', "order"],
  [String.raw`\u8fd4\u91d1`, "order"],
  ["50% OFF (really) [true]?", "neighbour"],
  [String.raw`c:\temp\new_file`, "neighbour"],
  ["ΕΠΙΣΤΡΟΦΗ ΧΡΗΜΑΤΩΝ, ΚΎΡΙΟΣ", "europe"],
  ["возврат СРЕДСТВ, STRASSE, istanbul, CAFÉ", "europe"],
])("finds %s in its own run, and in no other run of the trace", async (phrase, id) => {
  const list = await search(phrase);
  expect([idsOf(list), list.total]).toEqual([[id], 1]);
  expect(list.runs[0].match.text).not.toBe("");
});

it.each([
  ["a wildcard", "50%off"],
  ["a regular expression", "pro.ised|parcel"],
  ["the keys of stored messages", '"role"'],
  ["a system prompt", "house rules"],
  ["words of two messages", "Hello Well"],
  ["a masked secret", SECRET.slice(13, 40)],
  ["quotes and a null character", "') OR 1 -- \0"],
  ["the longest phrase", "ι ".repeat(250)],
])("finds nothing for %s", async (_, phrase) => expect(await search(phrase)).toMatchObject({ runs: [], total: 0 }));

// ClickHouse takes a pattern apart to look for its fixed parts first, so only ClickHouse can say what it matches.
it("matches any part of any text, in either letter case, and nothing that differs from it", async () => {
  const unit = fc.constantFrom(..."abisS.*+?|()[]{}^$\\-'\" \néßΣςάЖ返😀");
  const words = fc.string({ unit, maxLength: 6 });
  const cases = fc
    .sample(fc.tuple(words, words, words, fc.boolean()), { seed: 1, numRuns: 150 })
    .filter(([, part]) => part.trim() !== "")
    .map(([before, part, after, isUpper]) => ({
      text: before + part + after,
      phrase: isUpper ? part.toUpperCase() : part.toLowerCase(),
    }));
  const checks = cases.map((_, i) => {
    const [text, same, other] = ["t", "s", "o"].map((name) => `{${name}${i}:String}`);
    return `match(materialize(${text}), ${same}) AND extract(materialize(${text}), ${same}) != '' AND NOT match(materialize(${text}), ${other})`;
  });
  const params = cases.flatMap(({ text, phrase }, i) => [
    [`t${i}`, text],
    [`s${i}`, phrasePattern(phrase)],
    [`o${i}`, phrasePattern(`${phrase}z`)],
  ]);
  const [{ holds }] = await collector.sql(`SELECT [${checks}] AS holds`, Object.fromEntries(params));
  expect(cases.filter((_, i) => !holds[i])).toEqual([]);
});

it("shows the words around the phrase, and the step that holds it", async () => {
  const [promise] = (await search("promised a refund")).runs;
  expect(promise.match).toEqual({
    step_id: RUNS[1].spanId,
    step_name: "gpt-4o",
    kind: "assistant",
    before: `…${"Well. ".repeat(13)}I `,
    text: "Promised\n a refund",
    after: `${`, didn’t I?${" Yes.".repeat(30)}`.slice(0, 80)}…`,
    count: 1,
  });
  const { stdout } = await collector.cli("runs", "--text", "返金");
  expect(stdout).toMatch(/\norder .*\n {2}result of lookup, step \w+: {"id":"A-30958","note":"{"text":"»返金« 😀/);
});

it("combines with other filters and with paging", async () => {
  expect(idsOf(await search("parcel", { failed: true, from: "4h" }))).toEqual(["parcel-3"]);
  const page = await search("parcel", { agent: "shipping", offset: 1, limit: 2 });
  expect([idsOf(page), page.total]).toEqual([["parcel-3", "parcel-4"], 5]);
  expect(await search("parcel", { offset: 10 })).toMatchObject({ runs: [], total: 5 });
});

it("filters the reports that select runs in the same way", async () => {
  const runsWith = async (text) =>
    (await collector.get(`/api/v1/problems?text=${text}`)).problems.map(({ runs }) => runs);
  expect([await runsWith("PARCEL"), await runsWith("refund")]).toEqual([[2], []]);
});

it.each([
  [" ", "the phrase is empty"],
  ["a".repeat(501), "at most 500 characters"],
])("refuses a phrase that is empty or too long", (phrase, message) => expect(search(phrase)).rejects.toThrow(message));

describe("a long search", () => {
  /** Makes each hour look large enough for a slice of its own. */
  const sql = async (query, parameters) => {
    const rows = await collector.sql(query, parameters);
    return { rows: rows.map((row) => ("hour" in row ? { ...row, steps: 1e6 } : row)) };
  };

  it.each(RUN_ORDERS)("lists the same page as one query does, in the order %s", async (sort) => {
    const filter = { agent: "shipping", sort, offset: 1, limit: 3 };
    const reports = [];
    const given = runFilterSchema.parse({ ...filter, text: "parcel" });
    const list = await searchRuns(sql, given, Date.now(), (soFar) =>
      reports.push([soFar.coverage.searched, soFar.total]),
    );
    expect(idsOf(list)).toEqual(idsOf(await collector.get(`/api/v1/runs?${new URLSearchParams(filter)}`)));
    expect([list.total, reports]).toEqual([5, [0, 1, 2, 3, 4].map((done) => [done, done])]);
  });

  it("reports its progress to a caller who accepts that, and still refuses a bad request with a status", async () => {
    const get = (query) => collector.request(`/api/v1/runs?${query}`, { headers: { accept: PROGRESS_TYPE } });
    const lines = (await (await get("text=parcel&agent=shipping")).text()).trimEnd().split("\n");
    expect(lines.map((line) => JSON.parse(line))).toMatchObject([
      { progress: { total: 0, coverage: { runs: 5, searched: 0 } } },
      { result: { total: 5, coverage: { runs: 5, searched: 5 } } },
    ]);
    expect((await get("text=parcel&from=soon")).status).toBe(400);
  });

  it("prints what it has found when Ctrl-C stops it", async () => {
    const found = await search("parcel", { limit: 1 });
    const progress = { ...found, coverage: { ...found.coverage, runs: 900, searched: 300 } };
    // This collector never finishes. Its padding is more than a socket holds, so the write ends after the first line is read.
    const server = createServer((_, response) => {
      const lines = [progress, { ...progress, padding: " ".repeat(2 ** 24) }].map((each) =>
        JSON.stringify({ progress: each }),
      );
      response.writeHead(200, { "content-type": PROGRESS_TYPE }).write(lines.join("\n"), () => child.kill("SIGINT"));
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const env = { ...cleanEnv(), RUNLIGHT_URL: `http://127.0.0.1:${server.address().port}` };
    const child = spawn(process.execPath, [BIN, "runs", "--text", "parcel"], { env });
    const [stdout, stderr, [code]] = await Promise.all([
      readAll(child.stdout),
      readAll(child.stderr),
      once(child, "close"),
    ]);
    expect([code, stdout]).toEqual([130, expect.stringContaining("My »parcel« is late")]);
    expect(stderr).toContain("stopped after 300 of 900 runs");
  });
});

it("says which runs it could not search, and searches an earlier release's runs after relabel", async () => {
  expect((await search("parcel")).warnings).toBeUndefined();
  expect((await search("parcel", { agent: "silent" })).warnings).toEqual([expect.stringContaining("not captured")]);

  const database = new Database(collector.address);
  onTestFinished(() => database.close());
  await database.command(`
    INSERT INTO stored_runs
    SELECT * REPLACE (version + 1 AS version, [] AS texts, [] AS text_kinds, [] AS text_positions,
      if(run_id = 'parcel-2', NULL, text_count) AS text_count)
    FROM stored_runs FINAL WHERE run_id IN ('parcel-2', 'parcel-3')`);
  expect(await search("parcel", { agent: "shipping" })).toMatchObject({
    total: 3,
    coverage: { needs_relabel: 1, expired: 1 },
    warnings: [expect.stringMatching(/1 of 5 runs.*runlight relabel/), expect.stringContaining("retention")],
  });
  await collector.api("/api/v1/relabel", { from: "24h" });
  expect((await search("parcel")).total).toBe(5);
});
