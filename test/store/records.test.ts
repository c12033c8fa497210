import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseBatch } from "../../collector/spool/encoded-batch.ts";
import { read } from "../../src/dialects/read.ts";
import { annotationTargetOf, assignTraceId } from "../../src/dialects/trace-assignment.ts";
import { textOf } from "../../src/otlp/values.ts";
import { Eraser } from "../../src/store/erasure.ts";
import { SINGLE_SERVER } from "../../src/store/layout.ts";
import { recordIdOf } from "../../src/store/record-id.ts";
import { loadRecords, loadTraces } from "../../src/store/records.ts";
import { writtenCases } from "../dialects/written-cases.ts";
import { chatSpan, log, newTraceId, span } from "../support/records.ts";
import { recordings } from "../support/runs.ts";
import { all, batchOf, encoder, useRecords } from "../support/stored.ts";

const PROMPT = "gen_ai.prompt";
const { database, store } = useRecords();

/** With its text as a decoder gives it: long ones as bytes. */
function prompted(text, fields) {
  const record = chatSpan({ ...fields, attributes: { "gen_ai.completion": "short" } });
  record.attributes.set(PROMPT, textOf(text));
  return record;
}

describe("content in pieces", () => {
  it("comes back as it was sent, however alike the texts are", async () => {
    // One changed character seldom changes a piece's hash, and the wide ones are cut in two at a piece's end.
    const base = "Grüße, 世界! ".repeat(2500);
    const variant = fc
      .tuple(fc.nat(base.length), fc.nat(base.length), fc.constantFrom("", "a", "é"))
      .map(([length, at, put]) => (base.slice(0, at) + put + base.slice(at + put.length)).slice(0, length));
    const traceId = newTraceId();
    const texts = fc.sample(variant, { seed: 4, numRuns: 250 });
    const spans = texts.map((text) => prompted(text, { traceId }));
    await store(batchOf(spans.slice(0, 200)), batchOf([span()]), batchOf(spans.slice(200)));
    const sent = Object.fromEntries(spans.map(({ spanId }, i) => [spanId, [texts[i], "short"]]));

    const rows = await database.rows(`SELECT span_id, attributes FROM spans WHERE trace_id = '${traceId}'`);
    const viewed = rows.map(({ span_id, attributes }) => [
      span_id,
      [attributes[PROMPT], attributes["gen_ai.completion"]],
    ]);
    expect(Object.fromEntries(viewed)).toEqual(sent);
    const [trace] = await all(loadTraces(database, [traceId]));
    const loaded = (await all(loadRecords(database, trace.records))).map(([, { spanId, attributes }]) => [
      spanId,
      [attributes.text(PROMPT), attributes.text("gen_ai.completion")],
    ]);
    expect(Object.fromEntries(loaded)).toEqual(sent);
  });

  it("is spooled once where a request repeats it", () => {
    const rules = Array.from({ length: 2000 }, (_, i) => `rule ${i}`).join(" ");
    const history = [
      { role: "system", content: rules },
      { role: "assistant", content: "Hello" },
    ];
    const calls = Array.from({ length: 50 }, (_, i) =>
      prompted(JSON.stringify([...history, { role: "user", content: `question ${i}` }])),
    );
    expect(encoder.encode(calls, Date.now()).payload.length).toBeLessThan((50 * rules.length) / 5);
  });

  it("lets a query read many huge prompts in little memory", async () => {
    const huge = Array.from({ length: 30_000 }, (_, i) => `word ${i}`).join(" ");
    const traceId = newTraceId();
    const hundred = () => Array.from({ length: 100 }, () => span({ traceId }));
    const withPrompt = (record) => ({ ...record, attributes: record.attributes.set("input.value", Buffer.from(huge)) });
    await store(...Array.from({ length: 6 }, () => batchOf(hundred().map(withPrompt))));
    const rows = await database.rows(`
      SELECT sum(length(attributes['input.value'])) AS bytes FROM spans WHERE trace_id = '${traceId}'
      SETTINGS max_threads = 1, max_memory_usage = 500000000`);
    expect(rows).toEqual([{ bytes: 600 * huge.length }]);
  });

  it.each([
    ["spans", span, useRecords()],
    ["logs", log, useRecords()],
  ])("lets a read-only query go through many %s with one prompt in little memory", async (view, make, own) => {
    const prompt = Buffer.from(Array.from({ length: 1700 }, (_, i) => `word ${i}`).join(" "));
    const record = make({ traceId: newTraceId() });
    record.attributes.set("input.value", prompt);
    await own.store(batchOf([record]));
    await own.database.command(`
      INSERT INTO stored_records
      SELECT stored_records.* REPLACE (toString(number) AS record_id, '{}' AS observation)
      FROM numbers(19999) AS copies CROSS JOIN stored_records`);
    const rows = await own.database.rows(`
      SELECT sum(length(attributes['input.value'])) AS bytes FROM ${view}
      SETTINGS max_threads = 1, max_memory_usage = 300000000, readonly = 1`);
    expect(rows).toEqual([{ bytes: 20_000 * prompt.length }]);
  });

  it("leaves the disk with the last record that held it", async () => {
    const large = Array.from({ length: 2500 }, (_, i) => `secret ${i}`).join(" ");
    const [erased, kept] = [prompted(large), prompted(large.slice(0, 2000))];
    await store(batchOf([erased, kept]));
    const bytes = async () => {
      const [row] = await database.rows(`
        SELECT sum(data_uncompressed_bytes) AS bytes FROM system.parts WHERE active AND database = currentDatabase()`);
      return row.bytes;
    };
    const before = await bytes();
    const holding = { traceId: erased.traceId, runIds: [], shared: false };
    await new Eraser(database, SINGLE_SERVER).records([holding], [], undefined);
    // Its observation held the text as well.
    expect(before - (await bytes())).toBeGreaterThan(1.9 * large.length);
    const rows = await database.rows(
      `SELECT attributes['${PROMPT}'] AS text FROM spans WHERE span_id = '${kept.spanId}'`,
    );
    expect(rows).toEqual([{ text: large.slice(0, 2000) }]);
  });
});

it("reads a stored record as it read the one that arrived", async () => {
  const traceId = newTraceId();
  // Without their scope and resource, some are known only by what they hold.
  const { scope, resource } = span();
  const sent = [...recordings(), ...writtenCases()].flatMap(({ records }) => records);
  const records = [...sent, ...sent.map((record) => ({ ...record, scope, resource }))].map((record, i) => ({
    ...record,
    traceId,
    spanId: (i + 1).toString(16).padStart(16, "0"),
  }));
  await store(batchOf(records));
  const arrived = new Map(
    records.filter((one) => !annotationTargetOf(one)).map((one) => [one.spanId, read(one, "whole")]),
  );

  // A sender that keeps a whole session in one trace has each turn stored under a trace of its own.
  const traces = await all(loadTraces(database, [...new Set(records.map(assignTraceId))]));
  const stored = await all(
    loadRecords(
      database,
      traces.flatMap((trace) => trace.records),
    ),
  );
  expect(new Map(stored.map(([, one]) => [one.spanId, read(one, "whole")]))).toEqual(arrived);
});

describe("an observation", () => {
  const own = useRecords();

  it("is stored only if it is large, or its record is", async () => {
    const history = (earlier) =>
      JSON.stringify(
        [earlier, "reply", "question"].map((content, i) => ({ role: i % 2 ? "assistant" : "user", content })),
      );
    const texts = [history("short"), history("long ".repeat(15_000)), "large ".repeat(1500)];
    const spans = texts.map((text) => prompted(text));
    await store(batchOf(spans));
    const isStored = async ({ traceId }) => (await all(loadTraces(database, [traceId])))[0].records[0].reader > 0;
    expect(await Promise.all(spans.map(isStored))).toEqual([false, true, true]);
  });

  it("counts towards its trace's size even if it is not stored", async () => {
    const traceId = newTraceId();
    await store(batchOf(Array.from({ length: 2500 }, () => prompted("x".repeat(7000), { traceId }))));
    expect(await all(loadTraces(database, [traceId]))).toMatchObject([{ isLarge: true }]);
    const stored = await database.rows(`SELECT 1 FROM stored_records WHERE trace_id = '${traceId}' AND reader > 0`);
    expect(stored).toEqual([]);
  });

  it("gives the view of messages the same rows whether or not it is stored", async () => {
    const records = [...recordings(), ...writtenCases()]
      .flatMap((each) => each.records)
      .filter((one) => one.traceId !== "" && !annotationTargetOf(one))
      .map((record, i) => ({ ...record, spanId: (i + 1).toString(16).padStart(16, "0") }));
    await own.store(batchOf(records));
    const messages = () => own.database.rows("SELECT * FROM messages ORDER BY ALL");
    const withoutObservations = await messages();
    const [{ unstored }] = await own.database.rows("SELECT countIf(reader = 0) AS unstored FROM stored_records");
    expect(unstored).toBeGreaterThan(records.length / 2);

    await own.database.command("CREATE TABLE observations (id String, json String) ENGINE = Memory");
    const lines = records.map((one) => JSON.stringify([recordIdOf(one), JSON.stringify(read(one, "recent"))]));
    await own.database.insert("observations", {
      format: "JSONCompactEachRow",
      chunks: [Buffer.from(lines.join("\n"))],
    });
    await own.database.command(`
      INSERT INTO stored_records
      SELECT stored.* REPLACE (version + 1 AS version, json AS observation, arrayResize(content_pieces, length(content)) AS content_pieces)
      FROM stored_records AS stored JOIN observations ON id = record_id`);
    expect(withoutObservations.length).toBeGreaterThan(200);
    expect(await messages()).toEqual(withoutObservations);
  });
});

describe("a request", () => {
  const namesIn = async (traceId) =>
    (await database.rows(`SELECT name FROM spans WHERE trace_id = '${traceId}' ORDER BY name`)).map(({ name }) => name);

  it("keeps its other records when one cannot be processed", async () => {
    const traceId = newTraceId();
    const broken = { ...span({ traceId, name: "broken" }), links: [{ attributes: null }] };
    const { payload, failures } = encoder.encode(
      [span({ traceId, name: "a" }), broken, span({ traceId, name: "b" })],
      Date.now(),
    );
    await store(parseBatch(payload), batchOf([broken]));
    expect([failures.length, await namesIn(traceId)]).toEqual([1, ["a", "b"]]);
  });

  it("with two records of one id gives the analysis the one that the view shows", async () => {
    const first = prompted("first");
    const { traceId, spanId } = first;
    await store(batchOf([first, prompted("second", { traceId, spanId })]));
    const rows = await database.rows(`SELECT attributes['${PROMPT}'] AS text FROM spans WHERE trace_id = '${traceId}'`);
    const [{ records }] = await all(loadTraces(database, [traceId]));
    expect(rows).toEqual([{ text: "second" }]);
    const loaded = await all(loadRecords(database, records));
    expect(loaded.map(([, { attributes }]) => attributes.text(PROMPT))).toEqual(["second"]);
  });

  it("that is too large leaves nothing behind for the next", async () => {
    const traceId = newTraceId();
    const values = Array.from({ length: 250 }, (_, i) => [`key${i}`, "a b ".repeat(1000)]);
    const heavy = span({ traceId, name: "heavy", resource: Object.fromEntries(values) });
    expect(() => batchOf(Array(300).fill(heavy))).toThrow(/more than 256 MiB/);
    await store(batchOf([span({ traceId, name: "next" })]));
    expect(await namesIn(traceId)).toEqual(["next"]);
  });
});

it("gives a log the id that the first release gave it", () => {
  const fields = { spanId: "ab".repeat(8), eventName: "said", severityNumber: 9, severityText: "INFO", flags: 1 };
  const attributes = { [PROMPT]: "x".repeat(600), plain: 1 };
  const record = log({ ...fields, time: 1e12, droppedAttributes: 2, body: "é", attributes });
  expect(recordIdOf(record)).toBe("fcd3f4c9f2ca3b04cbce315735509e0be3dfc5e3");
});

describe("a day that is over", () => {
  const own = useRecords();

  it("is merged into one part", async () => {
    await own.database.command("ALTER TABLE stored_records MODIFY SETTING min_age_to_force_merge_seconds = 1");
    const insert = (receivedAt) => own.store(batchOf([span()], receivedAt));
    for (let part = 0; part < 3; part++) await insert(Date.now() - 86_400_000);
    const partsOfYesterday = async () => {
      // An insert makes the server look for merges at once.
      await insert(Date.now());
      return (await own.database.rows("SELECT DISTINCT _part FROM stored_records WHERE received_at < now() - 3600"))
        .length;
    };
    await expect.poll(partsOfYesterday, { interval: 500, timeout: 30_000 }).toBe(1);
  });
});
