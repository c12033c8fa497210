import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { encodeJson } from "../../../src/otlp/encode-json.ts";
import { freePort } from "../../../src/store/embedded/server.ts";
import { runlight, scratch, useCollector } from "../../support/collector.ts";
import { toProtobuf } from "../../support/protobuf.ts";
import { chatSpan, log, newTraceId } from "../../support/records.ts";

const collector = useCollector();
const folder = scratch();
const file = (name, content) => {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
};
const transcript = (id, agent) => ({
  id,
  agent,
  model: "gpt-4o",
  success: true,
  messages: [
    { role: "user", content: "Où est ma commande ?" },
    { role: "assistant", content: "En route." },
  ],
});
const lines = (values) => values.map((value) => (typeof value === "string" ? value : JSON.stringify(value)));

it("reads transcripts the same however the file was saved, and twice as once", async () => {
  const runs = ["a", "b"].map((id) => transcript(id, "saved"));
  const clean = `${lines(runs).join("\n")}\n`;
  const query = "SELECT * EXCEPT analysed_at FROM runs WHERE agent = 'saved' ORDER BY external_id";
  expect(await collector.cli("import", file("clean.jsonl", clean))).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("2 transcripts"),
  });
  const first = await collector.sql(query);
  expect(first).toMatchObject(
    ["a", "b"].map((external_id) => ({ external_id, source: "import", verdict: "pass", model_calls: 1 })),
  );

  const others = [
    file("windows.jsonl", `\uFEFF${lines(runs).join("\r\n\r\n")}`),
    file("array.json", JSON.stringify(runs, null, 2)),
    file("powershell.jsonl", Buffer.from(`\uFEFF${clean}`, "utf16le")),
    file("no-extension", gzipSync(clean)),
  ];
  const { code, stdout } = await collector.cli("import", "--json", ...others);
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { transcripts: 8, problems: [] }]);
  expect(await collector.sql(query)).toEqual(first);
});

it("reads OTLP in every file form, and marks it as imported", async () => {
  const json = () => encodeJson("span", [chatSpan({ service: "files" })]);
  const framed = (bytes) => Buffer.concat([Buffer.from([0, 0, bytes.length >> 8, bytes.length & 255]), bytes]);
  const traceId = newTraceId();
  const files = [
    file("pretty.json", JSON.stringify(JSON.parse(json()), null, 2)),
    file("lines.jsonl", `\n${json()}\n${encodeJson("log", [log({ traceId, body: "one" })])}\n`),
    file("traces.pb.gz", gzipSync(Buffer.concat([toProtobuf(json()), toProtobuf(json())]))),
    file("exporter.pb", Buffer.concat([framed(toProtobuf(json())), framed(toProtobuf(json()))])),
    file("logs.pb", toProtobuf(encodeJson("log", [log({ traceId, body: "two" })]))),
  ];
  expect(await collector.cli("import", ...files)).toMatchObject({
    code: 0,
    stdout: "Imported 6 spans and 2 log records.\n",
  });
  expect(await collector.sql("SELECT source, count() AS n FROM runs WHERE service = 'files' GROUP BY source")).toEqual([
    { source: "import", n: 6 },
  ]);
});

it("joins Langfuse's traces and observations from two files, and names their service", async () => {
  const times = { startTime: "2026-01-15T10:00:00.000Z", endTime: "2026-01-15T10:00:02.000Z" };
  const call = {
    id: "call",
    traceId: "t-1",
    type: "GENERATION",
    model: "gpt-4.1",
    usageDetails: { input: 9 },
    ...times,
  };
  const files = [
    file("observations.json", JSON.stringify([call])),
    file("traces.csv", `id,timestamp,name,userId,sessionId,tags\nt-1,${times.startTime},triage,u-7,s-1,[]\n`),
  ];
  expect(await collector.cli("import", "--service", "moved", ...files)).toMatchObject({ code: 0 });
  expect(
    await collector.sql("SELECT agent, user_id, has_root, duration_ms, input_tokens FROM runs WHERE service = 'moved'"),
  ).toEqual([{ agent: "triage", user_id: "u-7", has_root: true, duration_ms: 2000, input_tokens: 9 }]);
});

it("names each bad line and its cause, keeps the good ones, and exits with 1", async () => {
  const good = (id) => transcript(id, "mixed");
  const text = lines([
    good("1"),
    '{"id":"cut","messages":[{"role":"us',
    good("2"),
    { ...good("x"), messages: "none" },
    { hello: "world" },
    "plain \x1b[31mwords",
    encodeJson("span", [chatSpan({ traceId: "ab" })]),
    good("3"),
  ]).join("\n");
  const latin1 = Buffer.from(JSON.stringify(good("y")), "latin1");
  const { code, stderr } = await collector.cli(
    "import",
    file("mixed.jsonl", Buffer.concat([Buffer.from(`${text}\n`), latin1])),
  );
  expect(code).toBe(1);
  expect(
    stderr
      .split("\n")
      .filter((line) => line.includes("mixed.jsonl"))
      .map((line) => line.replace(/^.*mixed.jsonl, /, "")),
  ).toEqual([
    expect.stringMatching(/^line 2: not valid JSON/),
    expect.stringMatching(/^line 4: messages: must be a list/),
    expect.stringMatching(/^line 5: neither a transcript/),
    expect.stringMatching(/^line 6: not valid JSON/),
    expect.stringMatching(/^line 7: record 1: the trace id/),
    expect.stringMatching(/^line 9: this is not UTF-8/),
  ]);
  expect(stderr).not.toContain("\x1b");
  expect(await collector.sql("SELECT count() AS n FROM runs WHERE agent = 'mixed'")).toEqual([{ n: 3 }]);
});

describe("exits with 2 when nothing could be imported", () => {
  it("from files that are missing, empty, cut short or something else", async () => {
    const files = [
      join(folder, "missing"),
      folder,
      file("empty", ""),
      file("cut.gz", gzipSync("{}").subarray(0, 12)),
      file("a.zip", "PK\x03\x04\x14\0"),
      file("a.png", "\x89PNG\0"),
      file("metrics.json", '{"resourceMetrics":[]}\n{"resourceSpans":[{"scopeSpans":[]}]}'),
    ];
    const { code, stderr } = await collector.cli("import", ...files);
    expect([code, stderr]).toEqual([
      2,
      expect.stringMatching(
        /no such file.*a folder.*is empty.*cut short.*a zip archive.*neither OTLP.*holds no spans/s,
      ),
    ]);
  });

  it("with no collector there", async () => {
    const env = { RUNLIGHT_URL: `http://127.0.0.1:${await freePort()}` };
    const { code, stderr } = await runlight(["import", "-"], { env, input: JSON.stringify(transcript("a", "b")) });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/no collector answers.*runlight serve/)]);
  });
});
