import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { entriesOf } from "../../../cli/import/file-entries.ts";
import { createFormats } from "../../../cli/import/formats/formats.ts";
import { parsePythonLiteral } from "../../../cli/import/formats/python-literal.ts";
import { encodeJson } from "../../../src/otlp/encode-json.ts";
import { toProtobuf } from "../../support/protobuf.ts";
import { log, span } from "../../support/records.ts";
import { runOf, stepsOf } from "../../support/runs.ts";
import { zstdFrame } from "../../support/zstd.ts";

/** Each file is text, bytes, or a value that is saved as JSON. */
async function importOf(...files) {
  const formats = createFormats();
  const entries = [];
  for (const file of files) {
    const bytes = Buffer.from(typeof file === "string" || Buffer.isBuffer(file) ? file : JSON.stringify(file, null, 1));
    const chunks = (async function* () {
      for (let at = 0; at < bytes.length; at += 97) yield bytes.subarray(at, at + 97);
    })();
    for await (const entry of entriesOf(chunks, formats)) entries.push(entry);
  }
  entries.push(...formats.flatMap((format) => format.finish?.() ?? []));
  return {
    records: entries.flatMap(({ records }) => records),
    problems: entries.flatMap(({ place, problem }) => (problem ? [place, problem].filter(Boolean).join(": ") : [])),
  };
}

const fixture = (name) => readFileSync(new URL(`../../fixtures/${name}`, import.meta.url));
const START = Date.UTC(2026, 0, 15, 10);
const TRACE = "00000000000000001bd0a6f1c5e20a77";
const iso = (ms) => new Date(START + ms).toISOString();
const EXCEPTION = { "exception.type": "LookupError", "exception.message": "No such order" };
const ANSWER = 'It\'s lost,\n"désolé".';

/** One run, which every format below holds. */
const STEPS = [
  { name: "helpdesk", at: 0, ms: 2000, attributes: { "gen_ai.operation.name": "invoke_agent" } },
  { name: "find_order", at: 10, ms: 300, attributes: { "gen_ai.tool.name": "find_order" }, error: "No such order" },
  {
    name: "chat",
    at: 400,
    ms: 900,
    attributes: {
      "gen_ai.request.model": "gpt-4.1",
      "gen_ai.usage.input_tokens": 1000,
      "gen_ai.usage.output_tokens": 100,
    },
  },
].map((step, index) => ({ ...step, id: `0a0000000000000${index}`, parent: index ? "0a00000000000000" : undefined }));

async function expectTheRun(...files) {
  const { records, problems } = await importOf(...files);
  expect(problems).toEqual([]);
  const run = runOf(records);
  const [[tool], [call]] = [stepsOf(run, "tool"), stepsOf(run, "model")];
  expect(run).toMatchObject({ agent: "helpdesk", hasRoot: true, startedAt: START, durationMs: 2000, ending: "normal" });
  expect(run.steps).toHaveLength(3);
  expect(tool).toMatchObject({ name: "find_order", startedAt: START + 10, error: { message: "No such order" } });
  expect(call).toMatchObject({ usage: { input: 1000, output: 100 }, durationMs: 900 });
  expect(run.costUsd).toBeCloseTo(0.0028, 6);
  return { run, tool, call, records };
}

const spans = STEPS.map(({ id, parent, name, at, ms, attributes, error }) =>
  span({
    ...{ traceId: TRACE, spanId: id, parent, name, start: START + at, ms, attributes, error, service: "shop" },
    events: error ? [{ name: "exception", attributes: EXCEPTION }] : [],
  }),
);
const request = encodeJson("span", spans);
const tags = (values) => Object.entries(values).map(([key, value]) => ({ key, value }));

describe("OTLP in other envelopes", () => {
  const base64 = request.replace(
    /(Id":")([0-9a-f]+)/g,
    (_, key, hex) => key + Buffer.from(hex, "hex").toString("base64"),
  );
  const former = (json) =>
    json
      .replaceAll('"scope"', '"instrumentationLibrary"')
      .replace(/"scope(Spans|Logs)"/g, '"instrumentationLibrary$1"');
  const download = former(request)
    .replace("resourceSpans", "batches")
    .replace('"name":"exception"', '"name":""')
    .replace(/(UnixNano":)"(\d+)"/g, "$1$2");
  const snakeCase = request.replace(/"\w+":/g, (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));

  it.each([
    ["Tempo's API", base64.replace("resourceSpans", "batches")],
    ["Tempo's API v2", `{"trace":${base64},"metrics":{}}`],
    ["Jaeger's API v3", `{"result":${request}}`],
    ["Grafana's download", download],
    ["the names from before OTLP 0.15", former(request)],
    ["snake case", snakeCase],
  ])("reads %s", async (_, file) => {
    const { tool, records } = await expectTheRun(file);
    expect([tool.error.type, records[0].scope.name]).toEqual(["LookupError", "test"]);
  });

  it("reads log records under their former names", async () => {
    const json = former(encodeJson("log", [log({ body: "one" })]));
    const { records } = await importOf(json, json.replace("logRecords", "logs"));
    expect(records).toMatchObject(Array(2).fill({ body: "one", scope: { name: "test" } }));
  });

  it("says that Tempo left spans out", async () => {
    const { records, problems } = await importOf(`{"trace":${base64},"status":"PARTIAL"}`);
    expect([records.length, problems]).toEqual([3, [expect.stringContaining("only a part")]]);
  });
});

describe("the file exporter", () => {
  const json = spans.map((each) => Buffer.from(encodeJson("span", [each])));
  const protobuf = json.map((each) => toProtobuf(String(each)));
  const sized = (bytes) => Buffer.concat([Buffer.from([0, 0, bytes.length >> 8, bytes.length & 255]), bytes]);

  it.each([
    ["JSON, compressed by message", json.map(zstdFrame).map(sized)],
    ["protobuf, compressed by message", protobuf.map(zstdFrame).map(sized)],
    ["JSON, compressed as a stream", json.map((each) => zstdFrame(`${each}\n`))],
    ["protobuf, compressed as a stream", protobuf.map(sized).map(zstdFrame)],
    ["JSON with lengths, compressed as a stream", json.map(sized).map(zstdFrame)],
    ["the same after gzip", [gzipSync(Buffer.concat(json.map(zstdFrame).map(sized)))]],
  ])("writes %s", async (_, parts) => void (await expectTheRun(Buffer.concat(parts))));

  it("keeps what comes before the end of a file that is still being written", async () => {
    const { records, problems } = await importOf(Buffer.concat(json.map(zstdFrame)).subarray(0, -30));
    expect([records.length, problems]).toEqual([2, ["the zstd data is cut short"]]);
  });

  it("loses only the message that is damaged", async () => {
    const good = fixture("compressed/request.zstd");
    const { records, problems } = await importOf(Buffer.concat([Buffer.from(good).fill(0, 40, 44), good].map(sized)));
    expect([records.map(({ name }) => name), problems]).toEqual([["zstd"], ["message 1: the zstd data is damaged"]]);
  });
});

describe("formats with tags", () => {
  const jaeger = {
    processes: { p1: { serviceName: "shop", tags: tags({ "service.version": "7" }) } },
    spans: STEPS.map(({ id, parent, name, at, ms, attributes, error }) => ({
      ...{ traceID: TRACE.slice(16), spanID: id.slice(1), operationName: name, processID: "p1" },
      ...{ startTime: (START + at) * 1000, duration: ms * 1000 },
      references: [
        { refType: "FOLLOWS_FROM", traceID: "ff", spanID: "ee" },
        ...(parent ? [{ refType: "CHILD_OF", traceID: TRACE.slice(16), spanID: parent }] : []),
      ],
      tags: tags({ ...attributes, "otel.scope.name": "app", "span.kind": "client", error: Boolean(error) }),
      logs: error ? [{ timestamp: START * 1000, fields: tags({ event: "exception", ...EXCEPTION }) }] : null,
    })),
  };
  const rows = STEPS.map(({ id, parent, name, at, ms, attributes, error }) => ({
    ...{ traceID: TRACE, spanID: id, parentSpanID: parent ?? "", operationName: name, serviceName: "shop" },
    ...{ kind: "client", statusCode: error ? 2 : 0, instrumentationLibraryName: "app" },
    ...{ startTime: START + at, duration: ms, serviceTags: [], tags: tags(attributes) },
    logs: error ? [{ timestamp: START + 0.25, fields: tags({ message: "exception", ...EXCEPTION }) }] : null,
  }));
  const names = Object.keys(rows[0]);
  const column = (name) => rows.map((row) => row[name]);
  const frame = { schema: { fields: names.map((name) => ({ name })) }, data: { values: names.map(column) } };
  const nodeGraph = { schema: { fields: [{ name: "id" }] }, data: { values: [["a"]] } };
  const asText = (name) => column(name).map((cell) => (typeof cell === "object" ? JSON.stringify(cell) : cell));
  const zipkin = STEPS.map(({ id, parent, name, at, ms, attributes, error }) => ({
    ...{ traceId: TRACE, id, parentId: parent, name, kind: "CLIENT", localEndpoint: { serviceName: "shop" } },
    ...{ timestamp: (START + at) * 1000, duration: ms * 1000 },
    tags: { ...attributes, "otel.library.name": "app", error },
    annotations: error && [{ timestamp: START * 1000, value: `"exception":${JSON.stringify(EXCEPTION)}` }],
  }));

  it.each([
    ["Jaeger's reply", { data: [jaeger], errors: null }],
    ["one Jaeger trace", jaeger],
    ["Jaeger's stored spans", jaeger.spans.map((each) => ({ ...each, process: jaeger.processes.p1 }))],
    ["Grafana's data frames", [frame, nodeGraph]],
    ["Grafana's query inspector", { request: {}, response: { results: { A: { frames: [frame] } } } }],
    ["Grafana's panel data", { series: [{ fields: names.map((name) => ({ name, values: asText(name) })) }] }],
    ["Zipkin's spans", [zipkin]],
  ])("reads %s", async (_, file) => {
    const { run, tool, records } = await expectTheRun(file);
    expect([run.service, tool.error.type]).toEqual(["shop", "LookupError"]);
    expect(records[2]).toMatchObject({ traceId: TRACE, spanId: STEPS[2].id, kind: 3, scope: { name: "app" } });
  });

  it("keeps the other spans of a trace with a bad one, and repeats Jaeger's own error", async () => {
    const damaged = { ...jaeger, spans: [...jaeger.spans, { ...jaeger.spans[0], startTime: "noon" }] };
    const { records, problems } = await importOf(damaged, { data: null, errors: [{ msg: "trace not found" }] });
    expect(records).toHaveLength(3);
    expect(problems).toEqual([
      'line 1: record 4: startTime must be a time such as 2026-03-01T14:30:00Z, not "noon"',
      "line 1: Jaeger answered with an error: trace not found",
    ]);
  });
});

describe("Python's console exporters", () => {
  const output = String(fixture("import/python-console.txt"));

  it("give spans and log records, among the application's own output", async () => {
    const { run, tool } = await expectTheRun(output);
    expect([run.service, run.answer, tool.error.type]).toEqual(["shop", ANSWER, "LookupError"]);
  });

  it("report a record that is damaged", async () => {
    const { records, problems } = await importOf(output.replace('"SpanKind.CLIENT"', "CLIENT"));
    const line = output.split("\n").findIndex((text) => text.includes("SpanKind.CLIENT")) + 1;
    expect([records.length, problems]).toEqual([3, [expect.stringContaining(`line ${line}: not valid JSON`)]]);
  });
});

describe("Phoenix", () => {
  const table = String(fixture("import/phoenix-table.csv"));

  it.each([
    ["CSV", table],
    ["CSV with a title and a byte-order mark", `\uFEFFSpans of January\r\n\r\n${table}\r\n`],
    ["CSV with a decimal comma", table.replace("1000.0", '"1000,0"')],
    ["JSON Lines", fixture("import/phoenix-records.jsonl")],
    ["JSON by column", fixture("import/phoenix-columns.txt")],
  ])("gives its table as %s", async (_, file) => {
    const { run, tool } = await expectTheRun(file);
    expect(run).toMatchObject({ conversationId: "s-1", answer: ANSWER });
    expect(tool).toMatchObject({ arguments: JSON.stringify("{'id': 7}"), error: { type: "LookupError" } });
  });

  it("gives spans from its UI, API and CLI", async () => {
    const own = STEPS.map(({ id, parent = null, name, at, ms, attributes, error }) => ({
      ...{ name, context: { trace_id: TRACE, span_id: id }, parent_id: parent, span_kind: "UNKNOWN", attributes },
      ...{ start_time: iso(at), end_time: iso(at + ms), status_code: error ? "ERROR" : "OK", status_message: error },
    }));
    await expectTheRun(own.map((each) => JSON.stringify(each)).join("\n"));
    await expectTheRun({ data: own, next_cursor: null });
    await expectTheRun({ traceId: TRACE, spans: own, duration: 2000 });
  });

  it.each(["1.000", "1,000", "1 000"])("does not guess at the count %s", async (count) => {
    const { problems } = await importOf(table.replace("1000.0", `"${count}"`));
    expect(problems).toEqual([expect.stringMatching(/^row 4: .*token_count.prompt must be a plain number/)]);
  });

  it("is named once when a table has other columns", async () => {
    expect((await importOf("a,b,c\n1,2,3\n4,5,6\n")).problems).toEqual([expect.stringContaining("columns of Phoenix")]);
  });

  it("names the row that is cut short, and keeps the others", async () => {
    const { records, problems } = await importOf(table.slice(0, table.lastIndexOf("message.role")));
    expect([records.length, problems]).toEqual([2, [expect.stringMatching(/^row 4: a quote is never closed/)]]);
  });

  it.each([
    ["[{'a': None, 'b': [True, -1.5e-07]}, {}]", [{ a: null, b: [true, -1.5e-7] }, {}]],
    [
      `[{'a': array([{'b': "it's"}],\n dtype=object)}\n {'c': '\\x07\\U0001f600\\\\n'}]`,
      [{ a: [{ b: "it's" }] }, { c: "\x07😀\\n" }],
    ],
    ["[INFO] done", undefined],
  ])("reads the cell %j", (cell, value) => expect(parsePythonLiteral(cell)).toEqual(value));
});

describe("Langfuse", () => {
  const traceId = "7b1e0c52-9a51-4c0e-8d55-0d6f3f1f2a10";
  const trace = { id: traceId, timestamp: iso(0), name: "chat", userId: "u-7", sessionId: "s-1", tags: [] };
  const observations = STEPS.map(({ name, parent, at, ms, error }, index) => ({
    ...{ id: `step ${name}`, traceId, parentObservationId: parent ? "step helpdesk" : null, name },
    ...{ type: ["AGENT", "TOOL", "GENERATION"][index], startTime: iso(at), endTime: iso(at + ms) },
    ...{ level: error ? "ERROR" : "DEFAULT", statusMessage: error ?? null, model: index === 2 ? "gpt-4.1" : null },
    usageDetails: index === 2 ? { input: 1000, output: 60, output_reasoning_tokens: 40, total: 1100 } : {},
    output: index === 2 ? { role: "assistant", content: ANSWER } : null,
    metadata: { resourceAttributes: { "service.name": "shop" } },
  }));
  const withUser = observations.map((each) => ({ ...each, userId: "u-7", sessionId: "s-1" }));
  const cell = (value) => `"${(typeof value === "string" ? value : JSON.stringify(value)).replaceAll('"', '""')}"`;
  const csv = (rows, delimiter = ",") =>
    [Object.keys(rows[0]), ...rows.map(Object.values)]
      .map((row) => row.map((each) => cell(each ?? "")).join(delimiter))
      .join("\n");
  const quotedTimes = withUser.map((each) => ({
    ...each,
    startTime: `"${each.startTime}"`,
    endTime: `"${each.endTime}"`,
  }));
  const blob = withUser
    .map((each) => JSON.stringify(each).replace(/T([\d:.]+)Z/g, " $1000"))
    .join("\n")
    .replace(/"(?!resource)\w+":/g, (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`))
    .replaceAll('"model"', '"provided_model_name"');

  it.each([
    ["a trace's download", [{ observations: withUser, scores: [] }]],
    ["an earlier version's download", [{ trace, observations }]],
    ["a trace from the API", [{ ...trace, observations }]],
    ["pages from the API", [{ data: [{ ...trace, observations: ["step chat"] }] }, { data: observations, meta: {} }]],
    ["the table's CSV", [csv(quotedTimes)]],
    ["CSV with a space after each comma", [csv(quotedTimes, ", ")]],
    ["the two tables with semicolons", [csv(observations, ";"), csv([trace], ";")]],
    ["an export to blob storage", [blob]],
  ])("gives %s", async (_, files) => {
    const { run } = await expectTheRun(...files);
    expect(run).toMatchObject({ id: traceId.replaceAll("-", ""), service: "shop", answer: ANSWER });
    expect(run).toMatchObject({ userId: "u-7", conversationId: "s-1" });
  });

  it("makes one run of the calls directly below a trace, and takes zero counts for unknown", async () => {
    const call = { ...observations[2], parentObservationId: null, metadata: null, usageDetails: {} };
    const calls = [
      { ...call, id: "a", usage: { input: 5, output: 1, total: 6, unit: "TOKENS" } },
      { ...call, id: "b", usage: { input: 0, output: 0, total: 0 }, startTime: iso(1400), endTime: iso(1500) },
    ];
    const run = runOf((await importOf({ ...trace, observations: calls })).records);
    expect(run).toMatchObject({ agent: "chat", hasRoot: true, startedAt: START + 400, durationMs: 1100 });
    expect(run.steps.map(({ usage }) => usage?.input)).toEqual([5, null]);
  });

  it("ends a run with the error of its root observation", async () => {
    const root = { ...observations[0], type: "SPAN", level: "ERROR", statusMessage: "crashed" };
    expect(runOf((await importOf([root, observations[2]])).records).ending).toBe("error");
  });

  it("asks for the observations if it is given only traces", async () => {
    expect(await importOf([trace])).toEqual({ records: [], problems: [expect.stringContaining("observations too")] });
  });
});

describe("transcripts", () => {
  const line = (fields) => `{"id": "a", "messages": [{"role": "user", "content": "NaN \\" Infinity"}], ${fields}}`;

  it.each([
    ['"trial": "1", "started_at": "1768471200", "success": "True"', '"trial": 1, "success": true'],
    ['"trial": " 1.0", "started_at": "2026-01-15 11:00:00 +01:00", "success": 0.0', '"trial": 1, "success": false'],
    ['"trial": NaN, "started_at": 1768471200000, "success": "", "reward": -Infinity', '"trial": null'],
  ])("read %s", async (typed, clean) => {
    const expected = await importOf(line(`${clean}, "started_at": "${iso(0)}"`));
    expect(expected.records[0].attributes.text("gen_ai.input.messages")).toContain('NaN \\" Infinity');
    expect(await importOf(line(typed))).toEqual(expected);
  });

  it.each([
    ["a missing comma", '"role": "user",', '"role": "user"', "line 7: not valid JSON: expected a comma"],
    ["a missing quote", '"user",', '"user,', "line 6: not valid JSON: a text has no closing quote"],
    ["a word of Python's", '"user"', "None", "line 6: not valid JSON: expected a JSON value"],
    ["a missing brace", "]\n  },", "]\n  ,", "line 10: not valid JSON"],
  ])("place %s in an indented file on its line, and keep the next one", async (_, good, bad, expected) => {
    const transcripts = ["a", "b"].map((id) => ({ id, messages: [{ role: "user", content: "Hi" }] }));
    const { records, problems } = await importOf(JSON.stringify(transcripts, null, 2).replace(good, bad));
    expect([records.length, problems]).toEqual([2, [expect.stringContaining(expected)]]);
  });
});
