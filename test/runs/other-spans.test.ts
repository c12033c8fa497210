import { describe, expect, it } from "vitest";
import { read } from "../../src/dialects/read.ts";
import { Prices } from "../../src/pricing/prices.ts";
import { describeSpan } from "../../src/reports/span-detail.ts";
import { nodesByRun } from "../../src/runs/assemble.ts";
import { placeOtherSpans } from "../../src/runs/other-spans.ts";
import { stepsOf } from "../../src/runs/steps.ts";
import { agentSpan, chatSpan, span } from "../support/records.ts";

const START = 1_800_000_000_000;
const prices = new Prices();
const at = (spanId, parent, offset, ms, more = {}) => ({ spanId, parent, start: START + offset, ms, ...more });
const tool = { attributes: { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup" } };
const query = (text) => ({ attributes: { "db.system": "postgresql", "db.statement": text } });
const request = { kind: 3, attributes: { "http.method": "GET", "http.url": "https://erp/a", "http.status_code": 200 } };

const RECORDS = [
  span(at("server", "", -5, 1000)),
  agentSpan(at("agent", "server", 0, 900, { attributes: { "runlight.run.id": "mine" } })),
  span(at("wrapper", "agent", 1, 800)),
  chatSpan(at("call", "wrapper", 2, 100)),
  span(at("tool", "wrapper", 200, 500, tool)),
  span(at("fast", "tool", 201, 2, query("SELECT 1"))),
  span(at("request", "tool", 210, 400, request)),
  span(at("slow", "request", 220, 380, { ...query("SELECT * FROM orders"), service: "erp" })),
  span(at("failed", "tool", 650, 1, { ...query("COMMIT"), error: "deadlock detected" })),
  agentSpan(at("other", "server", 0, 900, { attributes: { "runlight.run.id": "theirs" } })),
  span(at("foreign", "other", 1, 800, query("SELECT 2"))),
];

function placed(choice, records = RECORDS) {
  const observations = records.map((record) => read(record, "whole"));
  const nodes = nodesByRun("trace", observations, undefined).get("mine");
  const { spans, total } = placeOtherSpans(nodes, stepsOf(nodes, {}, prices), { limit: 100, ...choice });
  const recordOf = ({ node }) => records.find(({ spanId }) => spanId === node.observation.id);
  return { total, spans: spans.map((one) => describeSpan(one, recordOf(one), START)) };
}
const places = ({ spans }) => spans.map((one) => [one.step_id, one.parent_span_id, one.span_id].join("/"));

describe("a run's other spans", () => {
  it("are under the step that caused them, without wrappers and the spans of other runs", () => {
    expect(places(placed({}))).toEqual([
      "//server",
      "tool//fast",
      "tool//request",
      "tool/request/slow",
      "tool//failed",
    ]);
    expect(placed({}, RECORDS.toReversed())).toEqual(placed({}));
  });

  it("say what was asked, of whom, and how it went", () => {
    expect(placed({}).spans).toMatchObject([
      { category: "other", offset_ms: -5 },
      { category: "database", summary: "SELECT 1", failed: false },
      { category: "http", summary: "https://erp/a 200", offset_ms: 210, duration_ms: 400 },
      { category: "database", service: "erp" },
      { failed: true, error: "deadlock detected" },
    ]);
  });

  it("keep the failed and the slowest over the limit, and can be those of one step", () => {
    const found = placed({ stepId: "tool", limit: 3 });
    expect([places(found), found.total]).toEqual([["tool//request", "tool/request/slow", "tool//failed"], 4]);
  });

  it("have a bounded size, and count the attributes that they leave out", () => {
    const bodies = Object.fromEntries(["a", "b", "c"].map((key) => [key, "x".repeat(100_000)]));
    const large = span(at("large", "call", 3, 1, { attributes: { ...bodies, small: 1 } }));
    const [one] = placed({ stepId: "call" }, [...RECORDS, large]).spans;
    expect([Object.keys(one.attributes), one.attributes.a?.length, one.omitted_attributes]).toEqual([
      ["a", "small"],
      2001,
      2,
    ]);
  });
});
